//! The types of generic virtual registers.

use std::fmt;

/// A low-level type, such as `s32`, `p0`, `<4 x s16>` or `<vscale x 2 x s64>`, packed into one word.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Ty(u64);

const ADDRESS_SPACE_SHIFT: u32 = 22;
const POINTER: u64 = 1 << 46;
const SCALABLE: u64 = 1 << 47;
const LANES_SHIFT: u32 = 48;
const ELEMENT: u64 = SCALABLE - 1;

impl Ty {
    /// The type of a register that has only a register class.
    pub const NONE: Self = Self(0);
    /// The widest scalar.
    pub const MAX_BITS: u32 = 65_535;
    /// The longest vector.
    pub const MAX_LANES: u32 = 65_535;
    /// The highest address space.
    pub const MAX_ADDRESS_SPACE: u32 = (1 << 24) - 1;

    /// `s<bits>`, for `bits` from 1 to [`Self::MAX_BITS`].
    #[inline]
    pub const fn scalar(bits: u32) -> Self {
        debug_assert!(bits > 0 && bits <= Self::MAX_BITS);
        Self(bits as u64)
    }

    /// `p<address_space>`, which is `bits` wide on the target at hand.
    #[inline]
    pub const fn pointer(address_space: u32, bits: u32) -> Self {
        debug_assert!(address_space <= Self::MAX_ADDRESS_SPACE);
        Self(Self::scalar(bits).0 | (address_space as u64) << ADDRESS_SPACE_SHIFT | POINTER)
    }

    /// A fixed vector of this type's element. One lane gives the element itself.
    #[inline]
    pub const fn vector(self, lanes: u32) -> Self {
        debug_assert!(lanes > 0 && lanes <= Self::MAX_LANES);
        Self(self.elem().0 | if lanes > 1 { (lanes as u64) << LANES_SHIFT } else { 0 })
    }

    /// A vector of `vscale * lanes` of this type's element.
    pub const fn scalable_vector(self, lanes: u32) -> Self {
        Self(self.elem().0 | (lanes as u64) << LANES_SHIFT | SCALABLE)
    }

    /// The type of one lane.
    #[inline]
    pub const fn elem(self) -> Self {
        Self(self.0 & ELEMENT)
    }

    /// The same shape with another element.
    #[inline]
    pub const fn with_elem(self, elem: Self) -> Self {
        Self(self.0 & !ELEMENT | elem.elem().0)
    }

    /// The same shape with integer lanes of another width.
    #[inline]
    pub const fn with_bits(self, bits: u32) -> Self {
        self.with_elem(Self::scalar(bits))
    }

    /// The width of one lane.
    #[inline]
    pub const fn bits(self) -> u32 {
        self.0 as u32 & ((1 << ADDRESS_SPACE_SHIFT) - 1)
    }

    /// The number of lanes: 1 for a scalar, and the least number for a scalable vector.
    #[inline]
    pub const fn lanes(self) -> u32 {
        if self.is_vector() { (self.0 >> LANES_SHIFT) as u32 } else { 1 }
    }

    /// The width of all lanes together; the least width for a scalable vector.
    #[inline]
    pub const fn size(self) -> u32 {
        self.bits() * self.lanes()
    }

    /// Whether this is a vector, fixed or scalable.
    #[inline]
    pub const fn is_vector(self) -> bool {
        self.0 >> LANES_SHIFT != 0
    }

    /// Whether the number of lanes is known only at run time.
    #[inline]
    pub const fn is_scalable(self) -> bool {
        self.0 & SCALABLE != 0
    }

    /// Whether this is a pointer or a vector of pointers.
    #[inline]
    pub const fn is_pointer(self) -> bool {
        self.0 & POINTER != 0
    }

    /// Whether this is a plain `s<bits>`.
    #[inline]
    pub const fn is_scalar(self) -> bool {
        self.0 != 0 && self.0 < POINTER
    }

    /// Whether both types have the same lanes, whatever their elements.
    #[inline]
    pub const fn has_shape_of(self, other: Self) -> bool {
        (self.0 ^ other.0) & !ELEMENT == 0
    }

    /// The address space of a pointer; 0 for any other type.
    #[inline]
    pub const fn address_space(self) -> u32 {
        (self.0 >> ADDRESS_SPACE_SHIFT) as u32 & Self::MAX_ADDRESS_SPACE
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            ty if ty.is_scalable() => write!(out, "<vscale x {} x {}>", ty.lanes(), ty.elem()),
            ty if ty.is_vector() => write!(out, "<{} x {}>", ty.lanes(), ty.elem()),
            ty if ty.is_pointer() => write!(out, "p{}", ty.address_space()),
            ty => write!(out, "s{}", ty.bits()),
        }
    }
}

impl fmt::Debug for Ty {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}
