//! Fixed-width constants.

use std::cmp::Ordering;
use std::sync::{LazyLock, Mutex, PoisonError};
use std::{fmt, ops};

use indexmap::IndexSet;
use num_bigint::{BigInt, BigUint};
use num_traits::{One, ToPrimitive};

/// A constant of any fixed width, with wrapping arithmetic and no sign of its own.
///
/// Both operands of an arithmetic operator must have the same width.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Bits {
    /// The value, or for a width over 128 its index in [`WIDE`]. Two words, since a `u128` would pad this to 32 bytes.
    words: [u64; 2],
    width: u32,
}

/// Values over 128 bits are rare. Interning them keeps `Bits` free of destructors and comparable by its fields.
static WIDE: LazyLock<Mutex<IndexSet<BigUint>>> = LazyLock::new(Mutex::default);

/// The low `width` bits, or all of them from 128 up. Loading one is cheaper than shifting two words.
#[inline]
pub fn low_mask(width: u32) -> u128 {
    static MASKS: [u128; 129] = {
        let (mut masks, mut width) = ([u128::MAX; 129], 0);
        while width < 128 {
            masks[width] = (1 << width) - 1;
            width += 1;
        }
        masks
    };
    MASKS[width.min(128) as usize]
}

/// Keeps the work on a wide constant out of line. Otherwise every caller is large, and saves all its registers.
#[cold]
#[inline(never)]
fn rarely<T>(work: impl FnOnce() -> T) -> T {
    work()
}

impl Bits {
    /// One bit that is not set.
    pub const FALSE: Self = Self::pack(0, 1);

    /// `value`, cut or zero-extended to `width` bits.
    #[inline]
    pub fn new(value: u128, width: u32) -> Self {
        if width > 128 {
            rarely(move || Self::from_big(value.into(), width))
        } else {
            Self::pack(value & low_mask(width), width)
        }
    }

    /// `value`, cut or sign-extended to `width` bits.
    #[inline]
    pub fn from_signed(value: i128, width: u32) -> Self {
        if width > 128 { rarely(move || Self::from_big(value.into(), width)) } else { Self::new(value as u128, width) }
    }

    /// `value` modulo two to the `width`.
    #[cold]
    pub fn from_big(value: BigInt, width: u32) -> Self {
        let (_, value) = (value & ((BigInt::one() << width) - 1u8)).into_parts();
        match value.to_u128() {
            Some(value) if width <= 128 => Self::pack(value, width),
            _ => Self::pack(WIDE.lock().unwrap_or_else(PoisonError::into_inner).insert_full(value).0 as u128, width),
        }
    }

    /// No bit set.
    #[inline]
    pub fn zero(width: u32) -> Self {
        Self::new(0, width)
    }

    /// The low `count` bits set.
    #[inline]
    pub fn mask(count: u32, width: u32) -> Self {
        if width > 128 {
            return rarely(move || Self::from_big((BigInt::one() << count.min(width)) - 1u8, width));
        }
        Self::pack(low_mask(count.min(width)), width)
    }

    #[inline]
    const fn pack(value: u128, width: u32) -> Self {
        Self { words: [value as u64, (value >> 64) as u64], width }
    }

    #[inline]
    const fn word(self) -> u128 {
        self.words[0] as u128 | (self.words[1] as u128) << 64
    }

    #[inline]
    const fn signed_word(self) -> i128 {
        if self.width <= 64 {
            return ((self.words[0] << (64 - self.width)) as i64 >> (64 - self.width)) as i128;
        }
        (self.word() << (128 - self.width)) as i128 >> (128 - self.width)
    }

    #[inline]
    const fn is_wide(self) -> bool {
        self.width > 128
    }

    /// The number of bits.
    #[inline]
    pub const fn width(self) -> u32 {
        self.width
    }

    /// The value read as unsigned.
    #[cold]
    pub fn to_big(self) -> BigInt {
        if self.is_wide() {
            return WIDE.lock().unwrap_or_else(PoisonError::into_inner)[self.word() as usize].clone().into();
        }
        self.word().into()
    }

    /// The value read as two's complement.
    #[cold]
    pub fn to_signed_big(self) -> BigInt {
        if self.is_negative() { self.to_big() - (BigInt::one() << self.width) } else { self.to_big() }
    }

    /// The low 128 bits.
    #[inline]
    pub fn low(self) -> u128 {
        if self.is_wide() { rarely(move || Self::from_big(self.to_big(), 128).word()) } else { self.word() }
    }

    /// The value read as unsigned, if it fits.
    #[inline]
    pub fn unsigned(self) -> Option<i128> {
        if self.is_wide() { rarely(move || self.to_big().to_i128()) } else { self.word().try_into().ok() }
    }

    /// The value read as two's complement, if it fits.
    #[inline]
    pub fn signed(self) -> Option<i128> {
        if self.is_wide() { rarely(move || self.to_signed_big().to_i128()) } else { Some(self.signed_word()) }
    }

    /// Whether the constant is `literal`: read as signed if that is negative, and as unsigned otherwise.
    #[inline]
    pub fn is(self, literal: i128) -> bool {
        match literal {
            _ if self.is_wide() => {
                rarely(move || Some(literal) == if literal < 0 { self.signed() } else { self.unsigned() })
            }
            -1 => self.word() == low_mask(self.width),
            ..0 => self.signed_word() == literal,
            _ => self.word() == literal as u128,
        }
    }

    /// A quick look at whether the constant is zero, which errs toward yes.
    #[inline]
    pub fn may_be_zero(self) -> bool {
        (self.words[0] == 0) | self.is_wide()
    }

    /// Whether the top bit is set.
    #[inline]
    pub fn is_negative(self) -> bool {
        if self.is_wide() { self.leading_zeros() == 0 } else { self.word() > low_mask(self.width - 1) }
    }

    /// The zeros above the highest one.
    #[inline]
    pub fn leading_zeros(self) -> u32 {
        self.width
            - if self.is_wide() {
                rarely(move || self.to_big().bits() as u32)
            } else {
                128 - self.word().leading_zeros()
            }
    }

    /// The zeros below the lowest one.
    #[inline]
    pub fn trailing_zeros(self) -> u32 {
        if self.is_wide() {
            return rarely(move || self.to_big().trailing_zeros().map_or(self.width, |zeros| zeros as u32));
        }
        self.word().trailing_zeros().min(self.width)
    }

    /// The number of bits set.
    #[inline]
    pub fn count_ones(self) -> u32 {
        if self.is_wide() {
            rarely(move || self.to_big().magnitude().count_ones() as u32)
        } else {
            self.word().count_ones()
        }
    }

    /// Cut or zero-extended to `width`.
    #[inline]
    pub fn zext(self, width: u32) -> Self {
        if self.is_wide() {
            rarely(move || Self::from_big(self.to_big(), width))
        } else {
            Self::new(self.word(), width)
        }
    }

    /// Cut or sign-extended to `width`.
    #[inline]
    pub fn sext(self, width: u32) -> Self {
        if self.is_wide() {
            return rarely(move || Self::from_big(self.to_signed_big(), width));
        }
        Self::from_signed(self.signed_word(), width)
    }

    /// The `width` bits from bit `offset` up.
    #[inline]
    pub fn extract(self, offset: u32, width: u32) -> Self {
        self.lshr(offset).zext(width)
    }

    /// These bits, with `high` above them.
    pub fn concat(self, high: Self) -> Self {
        let width = self.width + high.width;
        self.zext(width) | high.zext(width) << self.width
    }

    /// Shifted right with zeros. An amount past the width gives zero.
    #[inline]
    pub fn lshr(self, amount: u32) -> Self {
        if self.is_wide() {
            return rarely(move || Self::from_big(self.to_big() >> amount, self.width));
        }
        Self::pack(self.word().unbounded_shr(amount), self.width)
    }

    /// Shifted right with copies of the sign.
    #[inline]
    pub fn ashr(self, amount: u32) -> Self {
        if self.is_wide() {
            return rarely(move || Self::from_big(self.to_signed_big() >> amount, self.width));
        }
        Self::from_signed(self.signed_word() >> amount.min(127), self.width)
    }

    /// Orders the values as unsigned, whatever their widths.
    #[inline]
    pub fn unsigned_cmp(self, other: Self) -> Ordering {
        if self.is_wide() || other.is_wide() {
            return rarely(move || self.to_big().cmp(&other.to_big()));
        }
        self.word().cmp(&other.word())
    }

    /// Orders the values as signed, whatever their widths.
    #[inline]
    pub fn signed_cmp(self, other: Self) -> Ordering {
        if self.is_wide() || other.is_wide() {
            return rarely(move || self.to_signed_big().cmp(&other.to_signed_big()));
        }
        self.signed_word().cmp(&other.signed_word())
    }

    /// The unsigned quotient, unless the divisor is zero.
    pub fn udiv(self, divisor: Self) -> Option<Self> {
        (!divisor.is(0)).then(|| self.combine(divisor, |a, b| a / b, |a, b| a / b))
    }

    /// The unsigned remainder, unless the divisor is zero.
    pub fn urem(self, divisor: Self) -> Option<Self> {
        Some(self - self.udiv(divisor)? * divisor)
    }

    /// The signed quotient, rounded toward zero and wrapped, unless the divisor is zero.
    pub fn sdiv(self, divisor: Self) -> Option<Self> {
        let quotient = self.abs().udiv(divisor.abs())?;
        Some(if self.is_negative() == divisor.is_negative() { quotient } else { -quotient })
    }

    /// The remainder of [`Self::sdiv`], which has the sign of the dividend.
    pub fn srem(self, divisor: Self) -> Option<Self> {
        Some(self - self.sdiv(divisor)? * divisor)
    }

    /// The magnitude of the signed value, to be read as unsigned.
    pub fn abs(self) -> Self {
        if self.is_negative() { -self } else { self }
    }

    /// The groups of `group` bits in the opposite order: 1 reverses the bits, and 8 the bytes.
    pub fn reverse(self, group: u32) -> Self {
        (0..self.width / group).fold(Self::zero(self.width), |reversed, index| {
            reversed << group | self.extract(index * group, group).zext(self.width)
        })
    }

    #[inline]
    fn combine(self, other: Self, narrow: impl Fn(u128, u128) -> u128, wide: fn(BigInt, BigInt) -> BigInt) -> Self {
        debug_assert_eq!(self.width, other.width);
        if self.is_wide() {
            return rarely(move || Self::from_big(wide(self.to_big(), other.to_big()), self.width));
        }
        Self::pack(narrow(self.word(), other.word()) & low_mask(self.width), self.width)
    }
}

macro_rules! operators {
    ($($operator:ident :: $method:ident = $narrow:expr;)*) => {$(
        impl ops::$operator for Bits {
            type Output = Self;

            #[inline]
            fn $method(self, other: Self) -> Self {
                self.combine(other, $narrow, ops::$operator::$method)
            }
        }
    )*};
}

operators! {
    Add::add = u128::wrapping_add;
    Sub::sub = u128::wrapping_sub;
    Mul::mul = u128::wrapping_mul;
    BitAnd::bitand = ops::BitAnd::bitand;
    BitOr::bitor = ops::BitOr::bitor;
    BitXor::bitxor = ops::BitXor::bitxor;
}

impl ops::Shl<u32> for Bits {
    type Output = Self;

    /// An amount past the width gives zero.
    #[inline]
    fn shl(self, amount: u32) -> Self {
        if self.is_wide() {
            return rarely(move || Self::from_big(self.to_big() << amount.min(self.width), self.width));
        }
        Self::new(self.word().unbounded_shl(amount), self.width)
    }
}

impl ops::Not for Bits {
    type Output = Self;

    #[inline]
    fn not(self) -> Self {
        self ^ Self::mask(self.width, self.width)
    }
}

impl ops::Neg for Bits {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self::zero(self.width) - self
    }
}

/// As MIR spells a constant: `i32 -1`, or `i1 true`.
impl fmt::Display for Bits {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.width {
            1 => write!(out, "i1 {}", self.is(1)),
            width => write!(out, "i{width} {}", self.to_signed_big()),
        }
    }
}

impl fmt::Debug for Bits {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arithmetic_agrees_with_unbounded_integers_at_every_width() {
        let mut rng = fastrand::Rng::with_seed(1);
        for width in [1, 2, 7, 32, 63, 64, 65, 127, 128, 129, 200, 256] {
            for _ in 0..200 {
                let mut random = || {
                    let value = (BigInt::from(rng.i128(..)) << 128u8) + rng.u128(..);
                    Bits::from_big(value >> rng.u32(..256), width)
                };
                let (a, b, amount) = (random(), random(), rng.u32(..width + 2));
                let wrap = |value| Bits::from_big(value, width);
                assert_eq!(a + b, wrap(a.to_big() + b.to_big()));
                assert_eq!(a - b, wrap(a.to_big() - b.to_big()));
                assert_eq!(a * b, wrap(a.to_big() * b.to_big()));
                assert_eq!(a << amount, wrap(a.to_big() << amount));
                assert_eq!(a.ashr(amount), wrap(a.to_signed_big() >> amount));
                assert_eq!(a.sext(width + 70).to_signed_big(), a.to_signed_big());
                assert_eq!(a.concat(b).extract(width, width), b);
                assert_eq!(a.reverse(1).leading_zeros(), a.trailing_zeros());
                assert_eq!(a.signed_cmp(b), a.to_signed_big().cmp(&b.to_signed_big()));
                assert_eq!(a.urem(b), (!b.is(0)).then(|| wrap(a.to_big() % b.to_big())));
                assert_eq!(a.sdiv(b), (!b.is(0)).then(|| wrap(a.to_signed_big() / b.to_signed_big())));
                assert_eq!(a.srem(b), (!b.is(0)).then(|| wrap(a.to_signed_big() % b.to_signed_big())));
            }
        }
    }
}
