//! After the legalizer a rule may build only what is legal, and after bank selection only on the right banks.

use super::Refusal;
use super::draft::Draft;
use crate::ir::{Access, Class, Inst};
use crate::lang::require;
use crate::target::{Action, MemoryQuery, Query};
use crate::{Combiner, op};

impl Combiner<'_> {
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
