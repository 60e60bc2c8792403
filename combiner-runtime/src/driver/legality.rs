//! After the legalizer a rule may build only what is legal, and after bank selection only on the right banks.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Refusal;
use super::draft::Draft;
use crate::ir::{Access, Class, Inst};
use crate::lang::require;
use crate::opcode::Opcode;
use crate::target::{Action, MemoryQuery, Query};
use crate::{Combiner, Ty, op};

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
type Banks = [Class; 4];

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
    fn first_banks(&mut self, draft: u32, root_bank: Class) -> Banks {
        let Draft { inst, types, .. } = self.engine.drafts.insts[draft];
        let question = self.question(self.opcode(inst), types, Ty::NONE, root_bank.0);
        self.engine.answers.recent_banks.get(&question).unwrap_or_else(|| {
            let banks = std::array::from_fn(|index| self.wanted_bank(inst, index, root_bank));
            self.engine.answers.recent_banks.put(question, banks)
        })
    }

    #[inline(never)]
    fn wanted_bank(&self, inst: Inst, index: usize, root_bank: Class) -> Class {
        let value = self.operands(inst).get(index).and_then(|operand| operand.as_value());
        value
            .and_then(|value| self.hooks().bank_of(self.opcode(inst), index, self.ty(value), root_bank))
            .unwrap_or(Class::NONE)
    }

    #[inline(always)]
    pub(super) fn check_legality(&mut self) -> Option<()> {
        for index in 0..self.engine.drafts.insts.len() {
            let Draft { inst, types, is_live } = self.engine.drafts.insts[index];
            let opcode = self.opcode(inst);
            // The legalizer never looks at copies, hints or at a target's own opcodes.
            let is_copy = matches!(opcode, op::COPY | op::G_ASSERT_ZEXT | op::G_ASSERT_SEXT | op::G_ASSERT_ALIGN);
            if !is_live || is_copy || !opcode.is_generic() {
                continue;
            }
            let memory = self.memory(inst).first().map(|access| MemoryQuery {
                ty: access.ty,
                align: access.align(),
                is_atomic: access.access.contains(Access::ATOMIC),
            });
            let is_legal = match self.action(opcode, types, memory) {
                Action::Legal => true,
                Action::Custom => self.selects_custom(inst),
                // The tables do not cover every type, and the root has been through the legalizer.
                Action::Other => {
                    opcode == self.opcode(self.root)
                        && memory.is_none()
                        && self.info(opcode).types(self.operands(self.root), self) == Ok(types)
                }
            };
            if !is_legal {
                return self.refuse(|cx| Refusal::Illegal(Query { opcode: cx.info(opcode).name, types, memory }));
            }
        }
        Some(())
    }

    /// Asks the target, which may look at the constants that other drafts define.
    #[inline(never)]
    fn selects_custom(&mut self, inst: Inst) -> bool {
        for earlier in (self.engine.drafts.insts[0].inst.0..inst.0).map(Inst) {
            if self.opcode(earlier) == op::G_CONSTANT {
                self.function.preview_constant(earlier);
            }
        }
        self.hooks().selects_custom(self.subtarget, self.opcode(inst), self.operands(inst), &self.function)
    }

    /// Whether a `COPY` may go between two banks or classes.
    pub(super) fn may_copy(&self, from: Class, to: Class) -> bool {
        let is_bank = |class: Class| (1..=self.subtarget.target().banks.len()).contains(&class.0.into());
        !is_bank(from) || !is_bank(to) || self.hooks().can_copy(from, to)
    }

    /// Gives every drafted value a bank, and copies the operands that are on another.
    #[inline(never)]
    pub(super) fn assign_banks(&mut self) -> Option<()> {
        let root_bank = self.class(self.operands(self.root).iter().find_map(|operand| operand.as_value())?);
        if root_bank == Class::NONE {
            return Some(());
        }
        let hooks = self.hooks();
        for index in 0..self.engine.drafts.insts.len() {
            let Draft { inst, is_live, .. } = self.engine.drafts.insts[index];
            let (opcode, first_source, mut may_read_across) = (self.opcode(inst), self.source_slots(inst).start, true);
            if !is_live {
                continue;
            }
            // With a list among the operands, the types do not say which operand has which.
            let known = self.info(opcode).variadic.is_none().then(|| self.first_banks(index, root_bank));
            for (index, slot) in self.slots(inst).enumerate() {
                let Some(value) = self.operands[slot].as_value() else { continue };
                let bank = known.and_then(|known| known.get(index).copied());
                let (bank, actual) =
                    (bank.unwrap_or_else(|| self.wanted_bank(inst, index, root_bank)), self.class(value));
                require(bank != Class::NONE)?;
                if slot < first_source {
                    self.function.set_class(value, bank);
                } else if actual != bank && opcode != op::COPY {
                    if may_read_across && hooks.reads_one_across(opcode, self.ty(value), actual, bank) {
                        may_read_across = false;
                        continue;
                    }
                    require(self.may_copy(actual, bank))?;
                    let copy = self.new_value(self.ty(value), bank);
                    self.draft_copy(copy, value, inst);
                    self.function.operands[slot] = copy.into();
                }
            }
        }
        Some(())
    }
}
