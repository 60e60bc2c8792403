//! The prelude's `builtin fn`s, which are documented where they are declared.

#![allow(missing_docs)]

use super::ops::{amount, width};
use crate::{Bits, Predicate, Ty, float};

/// Defines functions that always have an answer, or that give theirs with `?`.
macro_rules! builtins {
    ($($name:ident($($parameter:ident: $sort:ty),*) -> $result:ty = $body:expr;)*) => {$(
        #[inline]
        #[allow(clippy::needless_question_mark)]
        pub fn $name($($parameter: $sort),*) -> Option<$result> {
            Some($body)
        }
    )*};
}

#[inline]
fn same_width(a: Bits, b: Bits) -> Option<Bits> {
    (a.width() == b.width()).then_some(a)
}

#[inline]
fn within(value: i128, most: u32) -> Option<u32> {
    (1..=most.into()).contains(&value).then_some(value as u32)
}

builtins! {
    bits(ty: Ty) -> i128 = ty.bits().into();
    lanes(ty: Ty) -> i128 = (!ty.is_scalable()).then_some(ty.lanes())?.into();
    is_vector(ty: Ty) -> bool = ty.is_vector();
    is_scalable(ty: Ty) -> bool = ty.is_scalable();
    is_pointer(ty: Ty) -> bool = ty.is_pointer();
    address_space(ty: Ty) -> i128 = ty.address_space().into();
    elem(ty: Ty) -> Ty = ty.elem();
    scalar(bits: i128) -> Ty = Ty::scalar(within(bits, Ty::MAX_BITS)?);
    vector(count: i128, ty: Ty) -> Ty = ty.vector(within(count, Ty::MAX_LANES)?);
    with_elem(ty: Ty, element: Ty) -> Ty = ty.with_elem(element);

    uint(c: Bits) -> i128 = c.unsigned()?;
    sint(c: Bits) -> i128 = c.signed()?;
    wrap(value: i128, bits: i128) -> Bits = Bits::from_signed(value, width(bits)?);
    fit(value: i128, bits: i128) -> Bits = wrap(value, bits).filter(|wrapped| wrapped.is(value))?;
    low_bits(count: i128, bits: i128) -> Bits = Bits::mask(amount(count)?, width(bits)?);
    zext(c: Bits, bits: i128) -> Bits = c.zext(width(bits)?);
    sext(c: Bits, bits: i128) -> Bits = c.sext(width(bits)?);
    lshr(c: Bits, by: i128) -> Bits = c.lshr(amount(by)?);
    ashr(c: Bits, by: i128) -> Bits = c.ashr(amount(by)?);
    below(a: Bits, b: Bits) -> bool = same_width(a, b)?.unsigned_cmp(b).is_lt();
    less(a: Bits, b: Bits) -> bool = same_width(a, b)?.signed_cmp(b).is_lt();
    udiv(a: Bits, b: Bits) -> Bits = same_width(a, b)?.udiv(b)?;
    urem(a: Bits, b: Bits) -> Bits = same_width(a, b)?.urem(b)?;
    sdiv(a: Bits, b: Bits) -> Bits = same_width(a, b)?.sdiv(b)?;
    srem(a: Bits, b: Bits) -> Bits = same_width(a, b)?.srem(b)?;
    leading_zeros(c: Bits) -> i128 = c.leading_zeros().into();
    trailing_zeros(c: Bits) -> i128 = c.trailing_zeros().into();
    count_ones(c: Bits) -> i128 = c.count_ones().into();
    reverse(c: Bits, chunk: i128) -> Bits = c.reverse(width(chunk).filter(|chunk| c.width().is_multiple_of(*chunk))?);

    fadd(a: Bits, b: Bits) -> Bits = float::add(a, b)?;
    fsub(a: Bits, b: Bits) -> Bits = float::sub(a, b)?;
    fmul(a: Bits, b: Bits) -> Bits = float::mul(a, b)?;
    fdiv(a: Bits, b: Bits) -> Bits = float::div(a, b)?;
    fma(a: Bits, b: Bits, c: Bits) -> Bits = float::fma(a, b, c)?;
    fsqrt(a: Bits) -> Bits = float::sqrt(a)?;
    fconvert(a: Bits, bits: i128) -> Bits = float::convert(a, width(bits)?)?;
    float_of(c: Bits, signed: bool, bits: i128) -> Bits = float::from_integer(c, signed, width(bits)?)?;
    integer_of(a: Bits, signed: bool, bits: i128) -> Bits = float::to_integer(a, signed, width(bits)?)?;
    fits_integer(a: Bits, signed: bool, bits: i128) -> bool =
        float::compare(a, a).and(within(bits, 128)).map(|bits| float::to_integer(a, signed, bits).is_some())?;
    fless(a: Bits, b: Bits) -> bool = float::compare(a, b)?.is_some_and(|order| order.is_lt());

    code(p: Predicate) -> i128 = p.code().into();
    predicate(code: i128) -> Predicate = Predicate::from_code(code.try_into().ok()?)?;
}
