//! Memory operands.

use super::arena::Vacant;
use crate::Ty;

bitflags::bitflags! {
    /// What kind of access a memory operand describes.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Access: u8 {
        /// It reads.
        const LOAD = 1;
        /// It writes.
        const STORE = 1 << 1;
        /// It is volatile.
        const VOLATILE = 1 << 2;
        /// It has an atomic ordering, even `unordered`.
        const ATOMIC = 1 << 3;
        /// It covers bytes that its origin did not, so the origin's aliasing metadata and promises do not hold.
        const WIDENED = 1 << 4;
    }
}

/// One memory access. What rules need not know (the IR pointer, aliasing, the ordering) stays with the host.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemOperand {
    /// The type in memory, or [`Ty::NONE`] if the size is unknown.
    pub ty: Ty,
    /// The distance in bytes from the pointer that the host knows.
    pub offset: i64,
    /// The alignment in bytes of that pointer.
    pub base_align: u64,
    /// The address space.
    pub address_space: u32,
    /// The host's handle for the memory operand that this one is, or was made from.
    pub origin: u32,
    /// The kind of access.
    pub access: Access,
    /// Whether the type or the offset differs from the origin's, so that a `!range` no longer holds.
    pub is_derived: bool,
}

impl Vacant for MemOperand {
    const VACANT: Self = Self {
        ty: Ty::NONE,
        offset: 0,
        base_align: 1,
        address_space: 0,
        origin: 0,
        access: Access::empty(),
        is_derived: false,
    };
}

impl MemOperand {
    /// The alignment of the access in bytes.
    #[inline]
    pub fn align(&self) -> u64 {
        1 << (self.base_align | self.offset as u64).trailing_zeros()
    }

    /// Whether the access is neither volatile nor atomic.
    #[inline]
    pub fn is_simple(&self) -> bool {
        !self.access.intersects(Access::VOLATILE | Access::ATOMIC)
    }

    /// An access of `ty` that also covers the neighbouring accesses that it replaces.
    #[inline]
    pub fn widen(&self, ty: Ty) -> Self {
        Self { access: self.access | Access::WIDENED, ..self.derive(ty, 0) }
    }

    /// An access of `ty`, `offset` bytes further on.
    #[inline]
    pub fn derive(&self, ty: Ty, offset: i64) -> Self {
        let is_derived = self.is_derived || ty != self.ty || offset != 0;
        Self { ty, offset: self.offset.wrapping_add(offset), is_derived, ..*self }
    }
}
