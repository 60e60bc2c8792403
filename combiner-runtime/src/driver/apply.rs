//! Makes the drafted changes, once they have been checked, and erases the code that they leave dead.

use super::draft::Edit;
use crate::Combiner;
use crate::ir::Inst;
use crate::opcode::Effects;

impl Combiner<'_> {
    #[inline(always)]
    pub(super) fn apply(&mut self) {
        if !self.engine.drafts.insts.is_empty() {
            self.insert_drafts();
        }
        for index in 0..self.engine.drafts.edits.len() {
            self.edit(self.engine.drafts.edits[index]);
        }
        for index in 0..self.engine.drafts.replacements.len() {
            let (old, new) = self.engine.drafts.replacements[index];
            if old == new {
                self.value_changed(old);
            } else {
                self.note(|visit, _| visit.replaced.push((old, new)));
                self.replace_uses(old, new);
                // What is removed need not be found dead.
                if !self.is_removed(self.def(old)) {
                    self.use_dropped(old);
                }
            }
            self.use_dropped(new);
        }
        for index in 0..self.engine.drafts.removals.len() {
            // What lay between two removed instructions goes first.
            self.erase_with_dead(self.engine.drafts.removals[index]);
        }
        self.erase_dead();
    }

    #[inline(never)]
    fn insert_drafts(&mut self) {
        let (super::Memory { drafts, worklist, .. }, function) = (&mut self.engine, &mut self.function);
        let mut top = worklist.built.add(drafts.insts.len()) + drafts.insts.len();
        for draft in drafts.insts.iter() {
            if draft.is_live {
                function.place(draft.inst, |operand| drafts.name(operand), |data| worklist.wake_watchers(data));
            }
            top -= 1;
            worklist.built[top] = draft.inst;
        }
    }

    #[inline(never)]
    fn edit(&mut self, edit: Edit) {
        let (Edit::Operand(inst, ..) | Edit::Flags(inst, _)) = edit;
        self.note(|visit, function| {
            if visit.edited.last().is_none_or(|(last, ..)| *last != inst) {
                visit.edited.push((inst, function.operands(inst).to_vec(), function.flags(inst)));
            }
        });
        match edit {
            Edit::Flags(_, flags) => self.function.set_flags(inst, flags),
            Edit::Operand(_, index, new) => {
                let new = self.engine.drafts.name(new);
                let old = self.function.set_operand(inst, index, new);
                // No pattern looks at where a branch goes.
                if new.as_block().is_some() {
                    return;
                }
                new.as_value().into_iter().for_each(|value| self.wake_watchers(value));
                old.as_value().into_iter().for_each(|value| self.use_dropped(value));
            }
        }
        self.inst_changed(inst);
    }

    /// Erases the instructions that have lost their last use, and those that only they used.
    #[inline(always)]
    pub(super) fn erase_dead(&mut self) {
        if let Some(dead) = self.next_dead() {
            self.erase_with_dead(dead);
        }
    }

    /// Erases `inst` unless it is gone already, and then all that is dead.
    #[inline(never)]
    fn erase_with_dead(&mut self, inst: Inst) {
        self.outcome.changed = true;
        let mut next = Some(inst).filter(|&inst| !self.is_erased(inst));
        while let Some(inst) = next.or_else(|| self.next_dead()) {
            self.note(|visit, _| visit.erased.push(inst));
            self.function.erase(inst, |value, data| self.engine.worklist.use_dropped(value, data));
            next = None;
        }
    }

    #[inline(always)]
    fn next_dead(&mut self) -> Option<Inst> {
        loop {
            let value = self.engine.worklist.doubtful.pop()?;
            if self.is_defined(value) && self.is_dead(self.def(value)) {
                return Some(self.def(value));
            }
        }
    }

    #[inline(always)]
    fn is_dead(&self, inst: Inst) -> bool {
        let effects = self.info(self.opcode(inst)).effects;
        !effects.intersects(Effects::STAYS | Effects::WRITES)
            && self.result_slots(inst).all(|slot| self.use_count(self.operands[slot].value()) == 0)
            && (!effects.contains(Effects::READS) || self.is_simple_access(inst))
    }

    /// Whether `inst` says what memory it touches, and is neither volatile nor atomic.
    #[inline]
    pub(super) fn is_simple_access(&self, inst: Inst) -> bool {
        !self.memory(inst).is_empty() && self.memory(inst).iter().all(|access| access.is_simple())
    }
}
