//! Questions about a function's values and operands.

use super::Function;
use super::arena::NO_INDEX;
use super::operand::Tag;
use super::{Class, Inst, Operand, Symbol, Value};
use crate::opcode::Opcode;
use crate::{Bits, Ty, op};
use std::iter::successors;

impl Function {
    /// How many registers were ever added.
    #[inline]
    pub fn value_count(&self) -> usize {
        self.values.len() as usize
    }

    /// The type of `value`.
    #[inline]
    pub fn ty(&self, value: Value) -> Ty {
        self.values[value.0].ty
    }

    /// The bank or class of `value`.
    #[inline]
    pub fn class(&self, value: Value) -> Class {
        self.values[value.0].class
    }

    /// Whether an instruction defines `value`.
    #[inline]
    pub fn is_defined(&self, value: Value) -> bool {
        self.values[value.0].def != Inst::NONE
    }

    /// The instruction that defines `value`, which must have one.
    #[inline]
    pub fn def(&self, value: Value) -> Inst {
        self.values[value.0].def
    }

    /// The opcode that defines `value`; `OTHER` if nothing does.
    #[inline]
    pub fn def_opcode(&self, value: Value) -> Opcode {
        self.values[value.0].opcode
    }

    /// How many operands read `value`, leaving out debug instructions.
    #[inline]
    pub fn use_count(&self, value: Value) -> u32 {
        self.values[value.0].uses
    }

    /// The instruction of each operand that reads `value`, leaving out debug instructions.
    #[inline]
    pub fn users(&self, value: Value) -> impl Iterator<Item = Inst> {
        self.uses(value).map(|(user, _)| user)
    }

    /// The same, each with its opcode.
    #[inline]
    pub fn uses(&self, value: Value) -> impl Iterator<Item = (Inst, Opcode)> {
        let (links, mut next) = (&self.links, self.values[value.0].first_use);
        std::iter::from_fn(move || {
            loop {
                let link = links.get(next)?;
                next = link.next;
                if link.opcode != op::DEBUG {
                    return Some((link.user, link.opcode));
                }
            }
        })
    }

    /// The same, each with the index of the operand, counting results.
    #[inline]
    pub fn use_operands(&self, value: Value) -> impl Iterator<Item = (Inst, usize)> {
        let link = |slot: u32| (slot != NO_INDEX).then_some(slot);
        let slots = successors(link(self.values[value.0].first_use), move |&slot| link(self.links[slot].next));
        slots.filter(|&slot| self.links[slot].opcode != op::DEBUG).map(|slot| {
            let user = self.links[slot].user;
            (user, (slot - self.slots(user).start) as usize)
        })
    }

    /// The user at `slot` of a list of uses, its opcode and the next slot, unless the list has ended.
    #[inline(always)]
    pub(crate) fn use_at(&self, slot: u32) -> Option<(Inst, Opcode, u32)> {
        self.links.get(slot).map(|link| (link.user, link.opcode, link.next))
    }

    /// The constant of the `G_CONSTANT` or `G_FCONSTANT` that defines `value`.
    #[inline]
    pub fn scalar_constant(&self, value: Value) -> Option<Bits> {
        self.constants.get(self.values[value.0].constant).copied()
    }

    /// The same, where one of those opcodes is known to define it.
    #[inline]
    pub(crate) fn constant_of(&self, value: Value) -> &Bits {
        &self.constants[self.values[value.0].constant]
    }

    /// The constant or plain integer that `operand` is.
    #[inline]
    pub fn as_constant(&self, operand: Operand) -> Option<Bits> {
        operand.payload(Tag::Constant).map(|index| self.constants[index as u32])
    }

    /// The plain integer that `operand` is.
    #[inline]
    pub fn as_immediate(&self, operand: Operand) -> Option<i64> {
        self.as_constant(operand).map(|constant| constant.low() as i64)
    }

    /// The shuffle mask that `operand` is.
    pub fn as_mask(&self, operand: Operand) -> Option<&[i32]> {
        operand.payload(Tag::Mask).map(|index| &self.masks[index + 1..][..self.masks[index] as usize])
    }

    /// The symbol that `operand` is.
    pub fn as_symbol(&self, operand: Operand) -> Option<Symbol> {
        operand.payload(Tag::Symbol).map(|index| self.symbols[index])
    }
}
