//! What is known of each bit of a word, and the arithmetic on that.

use num_traits::{ConstZero, PrimInt, WrappingAdd};

/// A word that holds known bits. Nearly all values fit a `u64`, which is twice as fast.
pub trait Word: PrimInt + ConstZero + WrappingAdd + Into<u128> {
    const BITS: u32;
    const ONES: Self;

    /// The low bits of `value`.
    fn of(value: u128) -> Self;

    /// The low `count` bits set, or all of them.
    #[inline]
    fn low(count: u32) -> Self {
        Self::of(combine_values::low_mask(count))
    }
}

macro_rules! words {
    ($($word:ty),*) => {$(
        impl Word for $word {
            const BITS: u32 = Self::BITS;
            const ONES: Self = Self::MAX;

            #[inline]
            fn of(value: u128) -> Self {
                value as Self
            }
        }
    )*};
}

words!(u64, u128);

/// The bits that are known to be zero, and known to be one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Known<W = u128> {
    /// The bits that are known to be zero.
    pub zero: W,
    /// The bits that are known to be one.
    pub one: W,
}

impl<W: Word> Known<W> {
    /// No bit is known.
    pub const NOTHING: Self = Self { zero: W::ZERO, one: W::ZERO };
    /// What all of no values have in common.
    pub(super) const EVERYTHING: Self = Self { zero: W::ONES, one: W::ONES };

    #[inline]
    pub(super) fn exactly(value: W) -> Self {
        Self { zero: !value, one: value }
    }

    /// The low bits, or these with nothing known above them.
    #[inline]
    pub(super) fn resize<V: Word>(self) -> Known<V> {
        Known { zero: V::of(self.zero.into()), one: V::of(self.one.into()) }
    }

    /// A value that fits `count` bits.
    #[inline]
    pub(super) fn fits(count: u32) -> Self {
        Self { zero: !W::low(count), one: W::ZERO }
    }

    #[inline]
    pub(super) fn at_most(limit: W) -> Self {
        Self::fits(W::BITS - limit.leading_zeros())
    }

    #[inline]
    pub(super) fn map(self, function: impl Fn(W) -> W) -> Self {
        Self { zero: function(self.zero), one: function(self.one) }
    }

    #[inline]
    pub(super) fn common(self, other: Self) -> Self {
        Self { zero: self.zero & other.zero, one: self.one & other.one }
    }

    #[inline]
    pub(super) fn not(self) -> Self {
        Self { zero: self.one, one: self.zero }
    }

    #[inline]
    pub(super) fn truncate(self, width: u32) -> Self {
        self.map(|bits| bits & W::low(width))
    }

    #[inline]
    pub(super) fn zext(self, from: u32) -> Self {
        Self { zero: self.zero | !W::low(from), one: self.one & W::low(from) }
    }

    #[inline]
    pub(super) fn sext(self, from: u32) -> Self {
        self.map(|bits| bits.unsigned_shl(W::BITS - from).signed_shr(W::BITS - from))
    }

    #[inline]
    pub(super) fn max(self, width: u32) -> W {
        !self.zero & W::low(width)
    }

    /// How many top bits are known to be equal.
    #[inline]
    pub fn sign_bits(self, width: u32) -> u32 {
        if width > W::BITS {
            return 1;
        }
        let Self { zero, one } = self.map(|bits| bits.unsigned_shl(W::BITS - width));
        zero.leading_ones().max(one.leading_ones()).max(1)
    }

    /// `self + other + carry`. A bit of the sum is known where both operands' bits and the carry into it are.
    #[inline]
    pub(super) fn add(self, other: Self, carry: bool) -> Self {
        let largest = (!self.zero).wrapping_add(&!other.zero).wrapping_add(&W::of(carry.into()));
        let smallest = self.one.wrapping_add(&other.one).wrapping_add(&W::of(carry.into()));
        let carry_is_known = !(largest ^ self.zero ^ other.zero) | (smallest ^ self.one ^ other.one);
        let is_known = (self.zero | self.one) & (other.zero | other.one) & carry_is_known;
        Self { zero: !largest & is_known, one: smallest & is_known }
    }
}
