//! Turns drafts into edits of the function, all of them or none.

use super::Refusal;
use super::draft::{Draft, Drafts, Edit};
use crate::ir::{Class, Inst, NewInst, Operand, Stage, Value};
use crate::lang::{List, require};
use crate::opcode::Effects;
use crate::{Combiner, Flags, op};

/// How many instructions an access may be moved past.
const MAX_DISTANCE: usize = 32;

impl Drafts {
    fn results(&self, draft: &Draft) -> &[Operand] {
        &self.operands[draft.operands.clone()][..draft.results.into()]
    }

    fn sources(&self, draft: &Draft) -> impl Iterator<Item = Value> {
        self.operands[draft.operands.clone()][draft.results.into()..].iter().filter_map(|operand| operand.as_value())
    }

    /// Which drafts the values in `wanted`, and the drafts that `is_root` picks, are computed from.
    fn cone(
        &self,
        wanted: impl Iterator<Item = Value>,
        value_count: usize,
        is_root: impl Fn(usize, &Draft) -> bool,
    ) -> List<bool> {
        let first = self.first_value.map_or(value_count, |first| first as usize);
        let mut is_wanted = smallvec::SmallVec::<[bool; 32]>::from_elem(false, value_count - first);
        let want = |is_wanted: &mut [bool], value: Value| {
            if let Some(index) = value.index().checked_sub(first) {
                is_wanted[index] = true;
            }
        };
        wanted.for_each(|value| want(&mut is_wanted, value));
        let mut cone = List::from_elem(false, self.insts.len());
        for (index, draft) in self.insts.iter().enumerate().rev() {
            cone[index] = is_root(index, draft)
                || self.results(draft).iter().any(|result| is_wanted[result.value().index() - first]);
            if cone[index] {
                self.sources(draft).for_each(|value| want(&mut is_wanted, value));
            }
        }
        cone
    }
}

impl Combiner<'_> {
    /// Commits a rule that is written in the language: the root goes, and so does any load that was taken over.
    pub fn commit_rule(&mut self) -> Option<()> {
        let (root, drafts) = (self.root, &self.engine.drafts);
        let is_root_result = |value: Value| !drafts.is_draft(value) && self.def(value) == root;
        let read = drafts.insts.iter().flat_map(|draft| drafts.sources(draft));
        require(!read.chain(drafts.replacements.iter().map(|(_, new)| *new)).any(is_root_result))?;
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
        let drafts = &self.engine.drafts;
        let cone = drafts.cone([].into_iter(), self.value_count(), |other, _| other == index);
        let mut inputs =
            drafts.insts.iter().zip(&cone).filter(|(_, needed)| **needed).flat_map(|(draft, _)| drafts.sources(draft));
        if inputs.all(|value| drafts.is_draft(value) || self.sources(load).contains(&value.into())) {
            drop(inputs);
            self.engine
                .drafts
                .insts
                .iter_mut()
                .zip(cone)
                .filter(|(_, needed)| *needed)
                .for_each(|(draft, _)| draft.anchor = self.function.place_before(load));
            return Some(());
        }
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
        let drafts = &self.engine.drafts;
        if !drafts.insts.is_empty() {
            let edited = drafts
                .edits
                .iter()
                .filter_map(|edit| if let Edit::Operand(_, _, new) = edit { new.as_value() } else { None });
            let wanted = drafts.replacements.iter().map(|(_, new)| *new).chain(edited);
            let stays =
                |_, draft: &Draft| draft.memory.is_some() || self.info(draft.opcode).effects.contains(Effects::STAYS);
            let live = drafts.cone(wanted, self.value_count(), stays);
            self.engine.drafts.insts.iter_mut().zip(live).for_each(|(draft, is_live)| draft.is_live = is_live);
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
                let (anchor, drafts) = (self.place_before(self.def(old)), &mut self.engine.drafts);
                let operands = drafts.operands.len()..drafts.operands.len() + 2;
                drafts.operands.extend([Operand::from(copy), new.into()]);
                let (flags, memory, source) = (Flags::empty(), None, None);
                drafts.insts.push(Draft {
                    opcode: op::COPY,
                    results: 1,
                    operands,
                    flags,
                    memory,
                    source,
                    anchor,
                    is_live: true,
                });
                new = copy;
            }
            self.engine.drafts.replacements[index].1 = new;
        }
        for operand in &mut self.engine.drafts.operands {
            *operand = renamed
                .iter()
                .find(|(draft, _)| *operand == (*draft).into())
                .map_or(*operand, |(_, name)| (*name).into());
        }
        for edit in &mut self.engine.drafts.edits {
            if let Edit::Operand(_, _, operand) = edit {
                *operand = renamed
                    .iter()
                    .find(|(draft, _)| *operand == (*draft).into())
                    .map_or(*operand, |(_, name)| (*name).into());
            }
        }
        Some(())
    }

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
            for index in self.results(inst).len()..self.operands(inst).len() {
                self.operand(inst, index).as_value().into_iter().for_each(|value| self.wake_watchers(value));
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
            }
        }
        self.inst_changed(inst);
    }
}
