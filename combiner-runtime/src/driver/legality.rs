//! After the legalizer a rule may build only what is legal, and after bank selection only on the right banks.

use rustc_hash::FxHashMap;

use super::Refusal;
use super::draft::{Draft, Drafts};
use crate::ir::{Access, Class};
use crate::lang::require;
use crate::opcode::Opcode;
use crate::target::{Action, MemoryQuery, Query};
use crate::{Combiner, Ty, op};

/// A subtarget, and a query's types and memory.
type Question = (u32, [Ty; 4], Option<MemoryQuery>);

/// The legality tables' answers so far.
#[derive(Default)]
pub(super) struct Actions {
    all: FxHashMap<(Opcode, Question), Action>,
    /// The last one for each opcode, which is usually the next one too.
    last: Vec<Option<(Question, Action)>>,
}

impl Combiner<'_> {
    /// What the legalizer does with `query`, which is about `opcode`.
    #[inline]
    pub fn action(&mut self, opcode: Opcode, query: Query) -> Action {
        let question = (self.subtarget.legality_id(), query.types, query.memory);
        match self.engine.actions.last.get(usize::from(opcode.0)) {
            Some(Some((last, action))) if *last == question => *action,
            _ => self.look_up_action(opcode, question, &query),
        }
    }

    #[inline(never)]
    fn look_up_action(&mut self, opcode: Opcode, question: Question, query: &Query) -> Action {
        let Actions { all, last } = &mut self.engine.actions;
        let action = *all.entry((opcode, question)).or_insert_with(|| self.subtarget.action(query));
        last.resize(last.len().max(self.opcodes.len()), None);
        last[usize::from(opcode.0)] = Some((question, action));
        action
    }

    pub(super) fn check_legality(&mut self) -> Option<()> {
        for index in 0..self.engine.drafts.insts.len() {
            let Draft { opcode, types, memory, is_live, .. } = self.engine.drafts.insts[index];
            // The legalizer never looks at copies, hints or at a target's own opcodes.
            let is_copy = matches!(opcode, op::COPY | op::G_ASSERT_ZEXT | op::G_ASSERT_SEXT | op::G_ASSERT_ALIGN);
            if !is_live || is_copy || usize::from(opcode.0) >= crate::generated::OPCODES.len() {
                continue;
            }
            let info = self.info(opcode);
            let memory = memory.map(|access| MemoryQuery {
                ty: access.ty,
                align: access.align(),
                is_atomic: access.access.contains(Access::ATOMIC),
            });
            let query = Query { opcode: info.name, types, memory };
            let is_legal = match self.action(opcode, query) {
                Action::Legal => true,
                Action::Custom => self.selects_custom(index),
                // The tables do not cover every type, and the root has been through the legalizer.
                Action::Other => {
                    opcode == self.opcode(self.root)
                        && memory.is_none()
                        && info.types(self.operands(self.root), self) == Ok(types)
                }
            };
            if !is_legal {
                return self.refuse(|_| Refusal::Illegal(query));
            }
        }
        Some(())
    }

    /// Asks the target, which may look at the constants that other drafts define.
    fn selects_custom(&mut self, index: usize) -> bool {
        let drafts = &self.engine.drafts;
        for draft in drafts.insts[..index].iter().filter(|draft| draft.opcode == op::G_CONSTANT) {
            self.function.preview_constant(&drafts.operands[draft.operands.clone()]);
        }
        let draft = &drafts.insts[index];
        self.hooks().selects_custom(
            self.subtarget,
            draft.opcode,
            &drafts.operands[draft.operands.clone()],
            &self.function,
        )
    }

    /// Whether a `COPY` may go between two banks or classes.
    pub(super) fn may_copy(&self, from: Class, to: Class) -> bool {
        let is_bank = |class: Class| (1..=self.subtarget.target().banks.len()).contains(&class.0.into());
        !is_bank(from) || !is_bank(to) || self.hooks().can_copy(from, to)
    }

    /// Gives every drafted value a bank, and copies the operands that are on another.
    pub(super) fn assign_banks(&mut self) -> Option<()> {
        let root_bank = self.class(self.operands(self.root).iter().find_map(|operand| operand.as_value())?);
        if root_bank == Class::NONE {
            return Some(());
        }
        let Drafts { insts, spare, .. } = &mut self.engine.drafts;
        spare.clear();
        spare.extend(insts.drain(..).rev().filter(|draft| draft.is_live));
        while let Some(draft) = self.engine.drafts.spare.pop() {
            let mut may_read_across = true;
            for (index, slot) in draft.operands.clone().enumerate() {
                let Some(value) = self.engine.drafts.operands[slot].as_value() else { continue };
                let (bank, actual) =
                    (self.hooks().bank_of(draft.opcode, index, self.ty(value), root_bank)?, self.class(value));
                if index < draft.results.into() {
                    self.function.set_class(value, bank);
                } else if actual != bank && draft.opcode != op::COPY {
                    if may_read_across && self.hooks().reads_one_across(draft.opcode, self.ty(value), actual, bank) {
                        may_read_across = false;
                        continue;
                    }
                    require(self.may_copy(actual, bank))?;
                    let copy = self.new_value(self.ty(value), bank);
                    self.engine.drafts.copy(copy, value, draft.anchor);
                    self.engine.drafts.operands[slot] = copy.into();
                }
            }
            self.engine.drafts.insts.push(draft);
        }
        Some(())
    }
}
