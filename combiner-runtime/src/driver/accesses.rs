//! Drafts that read or write memory, and the checks that keep accesses whole and in order.

use crate::ir::{Access, Inst, MemOperand, Operand};
use crate::lang::{List, require};
use crate::opcode::Effects;
use crate::{Combiner, op};

/// How many instructions an access may be moved past.
const MAX_DISTANCE: usize = 32;

/// The part of a matched access that a new instruction takes over.
#[derive(Clone, Copy, Debug)]
pub struct Takeover {
    /// The matched load or store.
    pub access: Inst,
    /// The bits accessed.
    pub size: u32,
    /// The distance in bytes from the matched access.
    pub offset: i64,
}

impl Combiner<'_> {
    /// Gives the last draft a memory operand.
    #[inline]
    pub fn with_memory(&mut self, access: MemOperand) -> Option<()> {
        let draft = self.engine.drafts.last()?;
        draft.is_live = true;
        let inst = draft.inst;
        self.function.add_access(inst, access);
        let register = self.ty(self.value(inst, 0));
        require(match self.opcode(inst) {
            op::G_ZEXTLOAD | op::G_SEXTLOAD => access.ty.size() < register.size() && !register.is_pointer(),
            op::G_LOAD | op::G_STORE => access.ty.size() <= register.size(),
            _ => true,
        })
    }

    /// Gives the last draft the debug location of `inst`, instead of the root's.
    #[inline]
    pub fn stand_for(&mut self, inst: Inst) {
        if let Some(draft) = self.engine.drafts.last() {
            self.function.set_origin(draft.inst, self.function.origin(inst));
        }
    }

    /// Gives the last draft a part of a matched access, which must then go away.
    pub fn take_over(&mut self, Takeover { access: source, size, offset }: Takeover) -> Option<()> {
        let (old, inst) = (self.access(source)?, self.engine.drafts.last()?.inst);
        let (opcode, register) = (self.opcode(inst), self.ty(self.value(inst, 0)));
        let is_whole = size == old.ty.size() && offset == 0;
        if !is_whole {
            let is_inside = offset >= 0 && offset.checked_mul(8)?.checked_add(size.into())? <= old.ty.size().into();
            require(
                old.is_simple() && is_inside && size > 0 && size.is_multiple_of(8) && old.ty.size().is_multiple_of(8),
            )?;
        }
        require(old.is_simple() || !self.engine.drafts.takeovers.iter().any(|&(_, taken)| taken == source))?;
        require(size.is_multiple_of(register.lanes()) && !old.access.contains(Access::LOAD | Access::STORE))?;
        // A target's own load may fill only a part of its register.
        let ty = match register.size() == size {
            true => register,
            false if is_whole && (old.ty.has_shape_of(register) || !opcode.is_generic()) => old.ty,
            false => register.with_bits(size / register.lanes()),
        };
        self.engine.drafts.takeovers.push((inst, source));
        self.stand_for(source);
        self.with_memory(old.derive(ty, offset))
    }

    /// Checks that no access is lost or reordered, and has those removed that drafts take over.
    #[inline(never)]
    pub(super) fn settle_accesses(&mut self) -> Option<()> {
        let root = self.root;
        if self.info(self.opcode(root)).effects.intersects(Effects::READS | Effects::WRITES) {
            require(
                self.engine.drafts.takeovers.iter().any(|&(_, taken)| taken == root) || self.is_simple_access(root),
            )?;
        }
        for index in 0..self.engine.drafts.takeovers.len() {
            let (draft, load) = self.engine.drafts.takeovers[index];
            if load != root {
                self.keep_order(draft, load)?;
                self.remove(load);
            }
        }
        Some(())
    }

    /// Puts a new load where the old one stood if its operands exist there, or else checks that it may move.
    #[inline(always)]
    fn keep_order(&mut self, draft: Inst, load: Inst) -> Option<()> {
        let earlier = (self.engine.drafts.insts[0].inst.0..draft.0).map(Inst);
        let mut needed = List::new();
        needed.push(draft);
        for other in earlier.clone().rev() {
            if needed.iter().any(|&later| self.sources(later).iter().any(|source| self.results(other).contains(source)))
            {
                needed.push(other);
            }
        }
        let exists = |source: &Operand| {
            source.as_value().is_none()
                || self.engine.drafts.index_of(*source).is_some()
                || self.sources(load).contains(source)
        };
        if needed.iter().all(|&draft| self.sources(draft).iter().all(exists)) {
            needed.iter().for_each(|&draft| self.function.redirect(draft, load));
            return Some(());
        }
        require(earlier.into_iter().all(|other| self.memory(other).is_empty() || !self.results(other).is_empty()))?;
        require(self.access(load)?.is_simple() && self.is_memory_unchanged(load, self.root))
    }

    /// Whether `last` follows `first` closely in one block, with nothing between that writes or orders memory.
    pub fn is_memory_unchanged(&self, first: Inst, last: Inst) -> bool {
        let is_harmless = |&inst: &Inst| {
            !self.info(self.opcode(inst)).effects.contains(Effects::WRITES)
                && self.memory(inst).iter().all(|access| access.is_simple())
        };
        self.after(first).take(MAX_DISTANCE).find(|inst| *inst == last || !is_harmless(inst)) == Some(last)
    }
}
