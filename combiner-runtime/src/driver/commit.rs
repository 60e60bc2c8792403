//! Turns drafts into edits of the function, all of them or none.

use super::Refusal;
use super::draft::{Draft, Drafts, Edit};
use crate::ir::{Class, Inst, NewInst, Stage, Value};
use crate::lang::{List, require};
use crate::opcode::Effects;
use crate::{Combiner, op};

/// How many instructions an access may be moved past.
const MAX_DISTANCE: usize = 32;

impl Drafts {
    fn sources(&self, draft: &Draft) -> impl Iterator<Item = Value> {
        self.operands[draft.operands.clone()][draft.results.into()..].iter().filter_map(|operand| operand.as_value())
    }

    /// Sets `is_live` for the drafts that a live draft or a wanted value is computed from.
    fn spread_liveness(&mut self) {
        let first = self.first_value.unwrap_or(u32::MAX);
        for draft in self.insts.iter_mut().rev() {
            let (results, sources) = self.operands[draft.operands.clone()].split_at(draft.results.into());
            draft.is_live |= results.iter().any(|result| self.is_wanted[(result.value().0 - first) as usize]);
            for source in sources.iter().filter_map(|source| source.as_value()?.0.checked_sub(first)) {
                self.is_wanted[source as usize] |= draft.is_live;
            }
        }
    }

    /// Wants the values that take the place of others.
    fn want_replacements(&mut self) {
        let first = self.first_value.unwrap_or(u32::MAX);
        let mut want = |value: Value| {
            if let Some(index) = value.0.checked_sub(first) {
                self.is_wanted[index as usize] = true;
            }
        };
        self.replacements.iter().for_each(|(_, new)| want(*new));
        for edit in &self.edits {
            if let Edit::Operand(_, _, new) = edit {
                new.as_value().into_iter().for_each(&mut want);
            }
        }
    }
}

impl Combiner<'_> {
    /// Commits a rule that is written in the language: the root goes, and so does any load that was taken over.
    pub fn commit_rule(&mut self) -> Option<()> {
        let (root, drafts) = (self.root, &self.engine.drafts);
        let is_root_result = |value: Value| !drafts.is_draft(value) && self.def(value) == root;
        require(!drafts.operands.iter().any(|operand| operand.as_value().is_some_and(is_root_result)))?;
        require(!drafts.replacements.iter().any(|(_, new)| is_root_result(*new)))?;
        if self.info(self.opcode(root)).effects.intersects(Effects::READS | Effects::WRITES) {
            let is_simple = !self.memory(root).is_empty() && self.memory(root).iter().all(|access| access.is_simple());
            if !is_simple && drafts.insts.iter().all(|draft| draft.source != Some(root)) {
                return self.refuse(|_| Refusal::Memory);
            }
        }
        self.remove(root);
        for index in 0..self.engine.drafts.insts.len() {
            if let Some(load) = self.engine.drafts.insts[index].source.filter(|source| *source != root) {
                self.keep_order(index, load).or_else(|| self.refuse(|_| Refusal::Memory))?;
                self.remove(load);
            }
        }
        self.commit()
    }

    /// Puts a new load where the old one stood if its operands exist there, or else checks that it may move.
    fn keep_order(&mut self, index: usize, load: Inst) -> Option<()> {
        let (drafts, function) = (&mut self.engine.drafts, &self.function);
        drafts.insts.iter_mut().enumerate().for_each(|(other, draft)| draft.is_live = other == index);
        drafts.spread_liveness();
        drafts.is_wanted.fill(false);
        let exists = |value: Value| drafts.is_draft(value) || function.sources(load).contains(&value.into());
        if drafts.insts.iter().all(|draft| !draft.is_live || drafts.sources(draft).all(exists)) {
            let needed = drafts.insts.iter_mut().filter(|draft| draft.is_live);
            needed.for_each(|draft| draft.anchor = function.place_before(load));
            return Some(());
        }
        require(drafts.insts[..index].iter().all(|earlier| earlier.memory.is_none() || earlier.results > 0))?;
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

    /// Makes the drafted changes, unless something that they build is illegal or has no register bank.
    pub fn commit(&mut self) -> Option<()> {
        let drafts = &mut self.engine.drafts;
        if !drafts.insts.is_empty() {
            for draft in &mut drafts.insts {
                let effects = self.opcodes[usize::from(draft.opcode.0)].effects;
                draft.is_live = draft.memory.is_some() || effects.contains(Effects::STAYS);
            }
            drafts.want_replacements();
            drafts.spread_liveness();
            if self.stage() >= Stage::Legalized {
                self.check_legality()?;
            }
            if self.stage() == Stage::BanksSelected {
                self.assign_banks().or_else(|| self.refuse(|_| Refusal::Bank))?;
            }
        }
        self.plan_replacements().or_else(|| self.refuse(|_| Refusal::Bank))?;
        self.apply();
        self.engine.drafts.clear();
        Some(())
    }

    /// Lets drafts define the values that they replace, which keeps those values' names and uses. A replacement
    /// that would lose a register class or change a bank becomes a copy.
    fn plan_replacements(&mut self) -> Option<()> {
        let mut renamed: List<(Value, Value)> = List::new();
        for index in 0..self.engine.drafts.replacements.len() {
            let (old, mut new) = self.engine.drafts.replacements[index];
            if !self.engine.drafts.is_draft(new)
                && (self.class(old) == Class::NONE || self.class(old) == self.class(new))
            {
                continue;
            }
            new = renamed.iter().take(64).find(|(draft, _)| *draft == new).map_or(new, |(_, name)| *name);
            let is_removed = self.engine.drafts.removals.contains(&self.def(old));
            let is_fresh = self.engine.drafts.is_draft(new) && renamed.len() < 64;
            let (from, to) = (self.class(new), self.class(old));
            if is_fresh && is_removed && (from == Class::NONE || from == to) {
                renamed.push((new, old));
                new = old;
            } else if to != Class::NONE && from != to && self.use_count(old) > 0 {
                require(self.may_copy(from, to))?;
                let copy = if is_removed { old } else { self.new_value(self.ty(old), to) };
                require(self.def_opcode(old) != op::G_PHI)?;
                let anchor = self.place_before(self.def(old));
                self.engine.drafts.copy(copy, new, anchor);
                new = copy;
            }
            self.engine.drafts.replacements[index].1 = new;
        }
        for &(draft, name) in &renamed {
            let drafts = &mut self.engine.drafts;
            let edited = drafts.edits.iter_mut().filter_map(|edit| match edit {
                Edit::Operand(_, _, operand) => Some(operand),
                Edit::Flags(..) => None,
            });
            let operands = drafts.operands.iter_mut().chain(edited);
            operands.filter(|operand| **operand == draft.into()).for_each(|operand| *operand = name.into());
        }
        Some(())
    }

    #[inline(never)]
    fn apply(&mut self) {
        for index in 0..self.engine.drafts.replacements.len() {
            self.value_changed(self.engine.drafts.replacements[index].0);
        }
        let first_built = self.inst_count() as u32;
        let drafts = &self.engine.drafts;
        for draft in drafts.insts.iter().filter(|draft| draft.is_live) {
            let (opcode, results, flags, operands) =
                (draft.opcode, draft.results, draft.flags, &drafts.operands[draft.operands.clone()]);
            let origin = self.function.origin(draft.source.unwrap_or(self.root));
            self.function.insert_built(
                draft.anchor,
                NewInst { opcode, results, operands, flags, memory: draft.memory.as_slice(), origin },
            );
        }
        for inst in (first_built..self.inst_count() as u32).rev().map(Inst) {
            self.engine.worklist.built.push(inst);
            for slot in self.source_slots(inst) {
                self.operand_at(slot).as_value().into_iter().for_each(|value| self.wake_watchers(value));
            }
        }
        for index in 0..self.engine.drafts.edits.len() {
            self.edit(self.engine.drafts.edits[index]);
        }
        for index in 0..self.engine.drafts.replacements.len() {
            let (old, new) = self.engine.drafts.replacements[index];
            if old != new {
                self.note(|visit, _| visit.replaced.push((old, new)));
                self.function.replace_uses(old, new.into());
                self.wake_watchers(new);
                self.use_dropped(old);
            }
            self.use_dropped(new);
        }
        for index in 0..self.engine.drafts.removals.len() {
            // What lay between two removed instructions goes first.
            let inst = self.engine.drafts.removals[index];
            if !self.is_erased(inst) {
                self.erase(inst);
            }
            self.erase_dead();
        }
        self.erase_dead();
    }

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
                let old = self.operand(inst, index);
                self.function.set_operand(inst, index, new);
                new.as_value().into_iter().for_each(|value| self.wake_watchers(value));
                old.as_value().into_iter().for_each(|value| self.use_dropped(value));
                // No pattern looks at where a branch goes.
                if new.as_block().is_some() {
                    return;
                }
            }
        }
        self.inst_changed(inst);
    }
}
