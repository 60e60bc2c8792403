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
    /// The subtarget, the opcode, and the access's alignment and atomicity.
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

/// The legality tables' answers so far.
#[derive(Default)]
pub(super) struct Actions {
    all: FxHashMap<Question, Action>,
    /// Some of those, each at a place that is quick to work out.
    recent: Vec<(Question, Action)>,
}

const RECENT: usize = 128;

impl Combiner<'_> {
    /// What the legalizer does with `opcode` at these types.
    #[inline(always)]
    pub fn action(&mut self, opcode: Opcode, types: [Ty; 4], memory: Option<MemoryQuery>) -> Action {
        let access =
            memory.map_or(0, |memory| memory.align.trailing_zeros() << 2 | u32::from(memory.is_atomic) << 1 | 1);
        let rest = u64::from(self.subtarget.legality_id()) << 32 | u64::from(access << 16 | u32::from(opcode.0));
        let question = Question { types, accessed: memory.map_or(Ty::NONE, |memory| memory.ty), rest };
        let place = (FxBuildHasher.hash_one((rest, types[0], types[1], question.accessed)) as usize) % RECENT;
        match self.engine.actions.recent.get(place) {
            Some((recent, action)) if recent.is(&question) => *action,
            _ => self.look_up_action(question, place, Query { opcode: self.info(opcode).name, types, memory }),
        }
    }

    #[inline(never)]
    fn look_up_action(&mut self, question: Question, place: usize, query: Query) -> Action {
        let Actions { all, recent } = &mut self.engine.actions;
        let action = *all.entry(question).or_insert_with(|| self.subtarget.action(&query));
        recent.resize(RECENT, (question, action));
        recent[place] = (question, action);
        action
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
            for (index, slot) in if is_live { self.slots(inst) } else { 0..0 }.enumerate() {
                let Some(value) = self.operands[slot].as_value() else { continue };
                let (bank, actual) = (hooks.bank_of(opcode, index, self.ty(value), root_bank)?, self.class(value));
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
