//! Remembers what the target has said of legality and banks.

use super::draft::Draft;
use crate::ir::{Class, Inst};
use crate::opcode::Opcode;
use crate::target::{Action, MemoryQuery, Query};
use crate::{Combiner, Ty};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::BuildHasher;

/// A query of one subtarget, in words that compare quickly.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Question {
    types: [Ty; 4],
    accessed: Ty,
    /// The subtarget and the opcode, with the access's alignment and atomicity or else the root's bank.
    rest: u64,
}

impl Question {
    /// Word by word, since one that was just written in words is slow to read in vectors.
    #[inline(always)]
    fn is(&self, other: &Self) -> bool {
        self.rest == other.rest
            && self.accessed == other.accessed
            && self.types.iter().zip(&other.types).all(|(a, b)| a == b)
    }
}

/// Some answers, each at a place that is quick to work out.
struct Recent<T>(Vec<(Question, T)>);

impl<T> Default for Recent<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Copy> Recent<T> {
    const SIZE: usize = 64;

    #[inline(always)]
    fn place(question: &Question) -> usize {
        let Question { types, accessed, rest } = question;
        FxBuildHasher.hash_one((rest, types[0], types[1], accessed)) as usize % Self::SIZE
    }

    #[inline(always)]
    fn get(&self, question: &Question) -> Option<T> {
        self.0.get(Self::place(question)).filter(|(asked, _)| asked.is(question)).map(|(_, answer)| *answer)
    }

    fn put(&mut self, question: Question, answer: T) -> T {
        self.0.resize(Self::SIZE, (question, answer));
        self.0[Self::place(&question)] = (question, answer);
        answer
    }
}

/// The bank of each of an instruction's first operands, or [`Class::NONE`] where it can have none.
pub(super) type Banks = [Class; 4];

/// The target's answers so far.
#[derive(Default)]
pub(super) struct Answers {
    actions: FxHashMap<Question, Action>,
    recent_actions: Recent<Action>,
    recent_banks: Recent<Banks>,
}

impl Combiner<'_> {
    #[inline(always)]
    fn question(&self, opcode: Opcode, types: [Ty; 4], accessed: Ty, detail: u16) -> Question {
        let rest = u64::from(self.subtarget.legality_id()) << 32 | u64::from(detail) << 16 | u64::from(opcode.0);
        Question { types, accessed, rest }
    }

    /// What the legalizer does with `opcode` at these types.
    #[inline(always)]
    pub fn action(&mut self, opcode: Opcode, types: [Ty; 4], memory: Option<MemoryQuery>) -> Action {
        let detail = memory
            .map_or(0, |memory| (memory.align.trailing_zeros() as u16) << 2 | u16::from(memory.is_atomic) << 1 | 1);
        let question = self.question(opcode, types, memory.map_or(Ty::NONE, |memory| memory.ty), detail);
        let recent = self.engine.answers.recent_actions.get(&question);
        recent.unwrap_or_else(|| self.look_up_action(question, Query { opcode: self.info(opcode).name, types, memory }))
    }

    #[inline(never)]
    fn look_up_action(&mut self, question: Question, query: Query) -> Action {
        let Answers { actions, recent_actions, .. } = &mut self.engine.answers;
        recent_actions.put(question, *actions.entry(question).or_insert_with(|| self.subtarget.action(&query)))
    }

    /// The banks that the target wants for the first operands of `draft`, whose types decide them.
    #[inline(always)]
    pub(super) fn first_banks(&mut self, draft: u32, root_bank: Class) -> Banks {
        let Draft { inst, types, .. } = self.engine.drafts.insts[draft];
        let question = self.question(self.opcode(inst), types, Ty::NONE, root_bank.0);
        self.engine.answers.recent_banks.get(&question).unwrap_or_else(|| {
            let banks = std::array::from_fn(|index| self.wanted_bank(inst, index, root_bank));
            self.engine.answers.recent_banks.put(question, banks)
        })
    }

    #[inline(never)]
    pub(super) fn wanted_bank(&self, inst: Inst, index: usize, root_bank: Class) -> Class {
        let value = self.operands(inst).get(index).and_then(|operand| operand.as_value());
        value
            .and_then(|value| self.hooks().bank_of(self.opcode(inst), index, self.ty(value), root_bank))
            .unwrap_or(Class::NONE)
    }
}
