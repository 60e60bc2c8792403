//! Refuses a value that depends on itself without a phi. The analyses and the driver rely on there being none.

use super::FunctionReader;
use crate::Ty;
use crate::text::error::{Result, refuse};

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    Never,
    Open,
    Closed,
}

impl FunctionReader<'_, '_> {
    /// Any cycle holds a use that stands before its definition, so the search starts only from those.
    pub(super) fn check_cycles(&self) -> Result<()> {
        if self.scratch.early_users.is_empty() || self.listing.passes_through {
            return Ok(());
        }
        let function = &*self.function;
        let mut visits = vec![Visit::Never; function.inst_count()];
        let mut path = Vec::new();
        for &root in &self.scratch.early_users {
            if visits[root.index()] == Visit::Never {
                visits[root.index()] = Visit::Open;
                path.push((root, function.sources(root).iter()));
            }
            while let Some((user, sources)) = path.last_mut() {
                let Some(source) = sources.next() else {
                    visits[user.index()] = Visit::Closed;
                    path.pop();
                    continue;
                };
                // A register without a type may be defined many times, and no analysis looks through it.
                let is_followed = |&value: &_| function.is_defined(value) && function.ty(value) != Ty::NONE;
                let Some(def) = source.as_value().filter(is_followed).map(|value| function.def(value)) else {
                    continue;
                };
                let line = &self.listing.lines[def.index()];
                match visits[def.index()] {
                    Visit::Never if !line.is_phi => {
                        visits[def.index()] = Visit::Open;
                        path.push((def, function.sources(def).iter()));
                    }
                    Visit::Open => {
                        refuse!(line.mnemonic, "this instruction depends on its own result, with no phi between")
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }
}
