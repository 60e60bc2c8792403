//! What a function's arenas hold.

use super::arena::{NO_INDEX, Vacant};
use super::{Block, Class, Inst, Operand, Value};
use crate::opcode::Opcode;
use crate::{Bits, Flags, Ty, op};
use std::ops::Range;

#[derive(Clone, Copy, Debug)]
pub(crate) struct InstData {
    pub opcode: Opcode,
    pub results: u16,
    pub first_operand: u32,
    pub end_operand: u32,
    pub flags: Flags,
    pub block: Block,
    pub previous: Inst,
    /// An erased instruction keeps this, so that a walk can go on from it.
    pub next: Inst,
    pub is_erased: bool,
    pub is_changed: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct ColdInstData {
    pub origin: u32,
    /// Never falls along a block. An inserted instruction shares the number of the one after it.
    pub order: u32,
    pub first_memory: u32,
    pub memory_count: u16,
    pub is_new: bool,
}

/// All that a matcher asks about a value, in half a cache line.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(crate) struct ValueData {
    pub ty: Ty,
    pub def: Inst,
    /// Debug instructions are not counted.
    pub uses: u32,
    pub first_use: u32,
    /// For `G_CONSTANT` and `G_FCONSTANT`, the index of the constant.
    pub constant: u32,
    /// The driver's list of instructions to visit again when this value or its users change.
    pub first_watcher: u32,
    pub opcode: Opcode,
    pub class: Class,
}

impl ValueData {
    /// Whether the value is defined and never read, in one comparison of two neighbouring fields.
    #[inline(always)]
    pub fn is_unused(&self) -> bool {
        (u64::from(self.uses) << 32 | u64::from(self.def.0)) < u64::from(Inst::NONE.0)
    }

    #[inline]
    pub(super) const fn new(ty: Ty, class: Class) -> Self {
        Self {
            ty,
            class,
            def: Inst::NONE,
            opcode: op::OTHER,
            uses: 0,
            first_use: NO_INDEX,
            constant: NO_INDEX,
            first_watcher: NO_INDEX,
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct BlockData {
    pub first: Inst,
    pub last: Inst,
    pub successors: Range<u32>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct UseLink {
    pub user: Inst,
    /// The user's, since most walks look no further.
    pub opcode: Opcode,
    pub previous: u32,
    pub next: u32,
}

impl Vacant for InstData {
    const VACANT: Self = Self {
        opcode: op::OTHER,
        results: 0,
        first_operand: 0,
        end_operand: 0,
        flags: Flags::empty(),
        block: Block(0),
        previous: Inst::NONE,
        next: Inst::NONE,
        is_erased: false,
        is_changed: false,
    };
}

impl Vacant for ColdInstData {
    const VACANT: Self = Self { origin: 0, order: 0, first_memory: 0, memory_count: 0, is_new: false };
}

impl Vacant for ValueData {
    const VACANT: Self = Self::new(Ty::NONE, Class::NONE);
}

impl Vacant for UseLink {
    const VACANT: Self = Self { user: Inst::NONE, opcode: op::OTHER, previous: NO_INDEX, next: NO_INDEX };
}

impl Vacant for Ty {
    const VACANT: Self = Self::NONE;
}

impl Vacant for Value {
    const VACANT: Self = Self(NO_INDEX);
}

impl Vacant for Inst {
    const VACANT: Self = Self::NONE;
}

impl Vacant for Operand {
    const VACANT: Self = Self::NONE;
}

impl Vacant for Bits {
    const VACANT: Self = Self::FALSE;
}
