//! What the runtime knows about a target: its tables, which `cargo xtask tables` takes from LLVM, and its hooks.

mod features;
mod hooks;
mod legality;
mod names;
mod subtarget;
mod table;
mod triple;
pub mod witnesses;

pub use features::Features;
pub use hooks::{Hooks, InlineLimits, SignBits};
pub use legality::{Action, MemoryQuery, Query};
pub use subtarget::Subtarget;
pub use table::{Table, Tables};
pub use triple::{Platform, Triple};

use crate::Flags;
use crate::opcode::{Effects, Opcode};
use crate::pass::RuleSet;

/// One of LLVM's back ends.
pub struct Target {
    /// The prefix of the target's passes: `aarch64`, `riscv` or `amdgpu`.
    pub name: &'static str,
    /// The register banks, as MIR spells them. The first is [`crate::ir::Class`] 1.
    pub banks: &'static [&'static str],
    /// The target's opcodes, passes and groups.
    pub rules: &'static RuleSet,
    /// The target's answers to generic rules.
    pub hooks: &'static dyn Hooks,
    /// What a triple settles, or `None` if it is another target's.
    pub platform: fn(Triple<'_>) -> Option<Platform>,
    /// The generated tables.
    pub tables: Tables,
}

/// What LLVM says of a target's instruction that no `opcode` declaration describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Undeclared {
    /// What it does besides computing its results.
    pub effects: Effects,
    /// For each operand that LLVM declares, the digit of its type index, or `-` if it has none.
    pub type_indices: &'static str,
    /// Whether control never falls through it.
    pub is_barrier: bool,
}

impl Target {
    /// Whether `triple` names this target, in any spelling that llc takes.
    pub fn accepts(&self, triple: &str) -> bool {
        (self.platform)(Triple(triple)).is_some()
    }

    /// The subtarget that llc makes of `-mtriple`, `-mcpu` and `-mattr`. An empty `cpu` is the triple's default.
    ///
    /// # Errors
    /// If the triple is another target's, or the CPU or a feature is unknown.
    pub fn subtarget(&'static self, triple: &str, cpu: &str, features: &str) -> Result<Subtarget, String> {
        Subtarget::new(self, Triple(triple), cpu, features)
    }

    /// Whether `opcode` takes the fast-math flags, as those with a floating-point operand do.
    pub fn is_floating_point(&self, opcode: Opcode) -> bool {
        self.rules.opcodes[usize::from(opcode.0)].flags.contains(Flags::NNAN)
    }

    /// Describes one of the target's own `G_*` opcodes, or one of its barrier instructions.
    pub fn undeclared(&self, name: &str) -> Option<Undeclared> {
        let mut words = self.tables.opcodes.get(name)?.split(' ');
        let mut found = Undeclared { effects: Effects::empty(), type_indices: words.next()?, is_barrier: false };
        for word in words {
            match word {
                "reads" => found.effects |= Effects::READS,
                "writes" => found.effects |= Effects::WRITES,
                "stays" => found.effects |= Effects::STAYS,
                "unique" => found.effects |= Effects::UNIQUE,
                "barrier" => found.is_barrier = true,
                _ => unreachable!("the opcode table has no property `{word}`"),
            }
        }
        Some(found)
    }
}

impl std::fmt::Debug for Target {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(self.name)
    }
}
