//! Checks drafts as a whole, and has them applied: all of them or none.

use super::Refusal;
use super::draft::{Draft, Drafts, Edit};
use crate::ir::{Class, Function, Operand, Stage, Value};
use crate::lang::require;
use crate::opcode::Effects;
use crate::{Combiner, op};

impl Drafts {
    #[inline(always)]
    fn want(&mut self, operand: Operand) {
        if let Some(index) = self.index_of(operand) {
            self.values[index].is_wanted = true;
        }
    }

    /// Makes live the drafts that a live draft or a wanted value is computed from.
    #[inline(always)]
    fn spread_liveness(&mut self, function: &Function) {
        for index in (0..self.insts.len()).rev() {
            let Draft { inst, is_live, .. } = self.insts[index];
            let is_wanted = |slot| self.index_of(function.operands[slot]).is_some_and(|at| self.values[at].is_wanted);
            if is_live || function.result_slots(inst).any(is_wanted) {
                // The first draft reads no other.
                let sources = if index == 0 { 0..0 } else { function.source_slots(inst) };
                sources.for_each(|slot| self.want(function.operands[slot]));
                self.insts[index].is_live = true;
            }
        }
    }

    /// Wants the values that take the place of others.
    #[inline(always)]
    fn want_replacements(&mut self) {
        (0..self.replacements.len()).for_each(|index| self.want(self.replacements[index].1.into()));
        for index in 0..self.edits.len() {
            if let Edit::Operand(_, _, new) = self.edits[index] {
                self.want(new);
            }
        }
    }
}

impl Combiner<'_> {
    /// Commits a rule that is written in the language: the root goes, and so does any load that was taken over.
    pub fn commit_rule(&mut self) -> Option<()> {
        let (root, drafts) = (self.root, &self.engine.drafts);
        let is_root_result = |value: Value| self.def(value) == root;
        require(!drafts.replacements.iter().any(|(_, new)| is_root_result(*new)))?;
        if !drafts.insts.is_empty() {
            let mut slots = self.source_slots(drafts.insts[0].inst).start..self.operands.len();
            require(!slots.any(|slot| self.operands[slot].as_value().is_some_and(is_root_result)))?;
        }
        self.remove(root);
        if !self.engine.drafts.takeovers.is_empty()
            || self.info(self.opcode(root)).effects.intersects(Effects::READS | Effects::WRITES)
        {
            self.settle_accesses().or_else(|| self.refuse(|_| Refusal::Memory))?;
        }
        self.commit_inline()
    }

    /// Makes the drafted changes, unless something that they build is illegal or has no register bank.
    pub fn commit(&mut self) -> Option<()> {
        self.commit_inline()
    }

    #[inline(always)]
    fn commit_inline(&mut self) -> Option<()> {
        if !self.engine.drafts.insts.is_empty() {
            self.check_drafts()?;
        }
        for index in 0..self.engine.drafts.replacements.len() {
            self.plan_replacement(index)?;
        }
        self.apply();
        self.engine.drafts.clear();
        Some(())
    }

    #[inline(never)]
    fn check_drafts(&mut self) -> Option<()> {
        self.engine.drafts.want_replacements();
        self.engine.drafts.spread_liveness(&self.function);
        if self.stage() >= Stage::Legalized {
            self.check_legality()?;
        }
        if self.stage() == Stage::BanksSelected {
            self.assign_banks().or_else(|| self.refuse(|_| Refusal::Bank))?;
        }
        Some(())
    }

    /// Lets a draft define the value that it replaces if it can, which keeps that value's name and uses.
    #[inline(always)]
    fn plan_replacement(&mut self, index: u32) -> Option<()> {
        let (old, mut new) = self.engine.drafts.replacements[index];
        if let Some(draft) = self.engine.drafts.index_of(new.into()) {
            let is_free = self.engine.drafts.values[draft].name == new;
            let suits = self.class(new) == Class::NONE || self.class(new) == self.class(old);
            if is_free && suits && self.is_removed(self.def(old)) {
                self.engine.drafts.values[draft].name = old;
            }
            new = self.engine.drafts.values[draft].name;
            self.engine.drafts.replacements[index].1 = new;
        }
        let keeps_class = self.class(old) == Class::NONE || self.class(old) == self.class(new);
        if keeps_class { Some(()) } else { self.replace_by_copy(index) }
    }

    /// Makes a copy of a replacement that would lose a register class or change a bank.
    #[inline(never)]
    fn replace_by_copy(&mut self, index: u32) -> Option<()> {
        let (old, new) = self.engine.drafts.replacements[index];
        if self.use_count(old) == 0 {
            return Some(());
        }
        if !self.may_copy(self.class(new), self.class(old)) || self.def_opcode(old) == op::G_PHI {
            return self.refuse(|_| Refusal::Bank);
        }
        let copy = if self.is_removed(self.def(old)) { old } else { self.new_value(self.ty(old), self.class(old)) };
        self.draft_copy(copy, new, self.def(old));
        self.engine.drafts.replacements[index].1 = copy;
        Some(())
    }
}
