//! IEEE arithmetic on bit patterns, rounding to nearest. The width picks the format: half, single, double or quad.
//!
//! Every function gives `None` for any other width, and for operands of different widths.

use std::cmp::Ordering;

use rustc_apfloat::ieee::{Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round, Status};

use crate::Bits;

/// Evaluates `$body` with `$format` naming the format that is `$width` bits wide.
macro_rules! in_format {
    ($width:expr, $format:ident => $body:expr) => {
        in_format!($width, $format => $body, 16 Half, 32 Single, 64 Double, 128 Quad)
    };
    ($width:expr, $format:ident => $body:expr, $($bits:literal $ty:ty),*) => {
        match $width {
            $($bits => {
                type $format = $ty;
                Some($body)
            })*
            _ => None,
        }
    };
}

fn read<F: Float>(bits: Bits) -> Option<F> {
    (bits.width() as usize == F::BITS).then(|| F::from_bits(bits.low()))
}

fn write<F: Float>(float: F) -> Bits {
    Bits::new(float.to_bits(), F::BITS as u32)
}

/// `a + b`.
pub fn add(a: Bits, b: Bits) -> Option<Bits> {
    in_format!(a.width(), F => write((read::<F>(a)? + read(b)?).value))
}

/// `a - b`.
pub fn sub(a: Bits, b: Bits) -> Option<Bits> {
    in_format!(a.width(), F => write((read::<F>(a)? - read(b)?).value))
}

/// `a * b`.
pub fn mul(a: Bits, b: Bits) -> Option<Bits> {
    in_format!(a.width(), F => write((read::<F>(a)? * read(b)?).value))
}

/// `a / b`.
pub fn div(a: Bits, b: Bits) -> Option<Bits> {
    in_format!(a.width(), F => write((read::<F>(a)? / read(b)?).value))
}

/// `a * b + c`, rounded once.
pub fn fma(a: Bits, b: Bits, c: Bits) -> Option<Bits> {
    in_format!(a.width(), F => write(read::<F>(a)?.mul_add(read(b)?, read(c)?).value))
}

/// The square root, up to 64 bits. A double is precise enough that rounding its root again gives the right single.
pub fn sqrt(a: Bits) -> Option<Bits> {
    let root = f64::from_bits(convert(a, 64).filter(|_| a.width() <= 64)?.low() as u64).sqrt();
    // Hosts differ in the sign of the NaN that they make.
    let root = if root.is_nan() { write(Double::NAN) } else { Bits::new(root.to_bits().into(), 64) };
    convert(root, a.width())
}

/// `a` in the format that is `width` bits wide.
pub fn convert(a: Bits, width: u32) -> Option<Bits> {
    in_format!(a.width(), From => in_format!(width, To => write::<To>(read::<From>(a)?.convert(&mut false).value)))?
}

/// `value` in the format that is `width` bits wide, if that holds it exactly.
pub fn literal(value: f64, width: u32) -> Option<Bits> {
    let double = Bits::new(value.to_bits().into(), 64);
    // Guards compare with literals all the time, and the processor converts one far sooner.
    match width {
        64 => Some(double),
        32 if f64::from(value as f32) == value => Some(Bits::new((value as f32).to_bits().into(), 32)),
        _ => convert(double, width).filter(|&converted| convert(converted, 64) == Some(double)),
    }
}

/// The integer `a`, of at most 128 bits, rounded to the format that is `width` bits wide.
pub fn from_integer(a: Bits, signed: bool, width: u32) -> Option<Bits> {
    if a.width() > 128 {
        return None;
    }
    in_format!(width, F => write(if signed { F::from_i128(a.signed()?) } else { F::from_u128(a.low()) }.value))
}

/// `a` rounded toward zero, if an integer of `width` bits, at most 128, holds that.
pub fn to_integer(a: Bits, signed: bool, width: u32) -> Option<Bits> {
    if width > 128 {
        return None;
    }
    let whole = in_format!(a.width(), F => {
        // The library cannot give a signed integer of one bit, so the range is checked here.
        let (float, bits, round) = (read::<F>(a)?, 128, Round::TowardZero);
        match signed {
            true => float.to_i128_r(bits, round, &mut false).map(|value| value as u128),
            false => float.to_u128_r(bits, round, &mut false),
        }
    })?;
    let cut = Bits::new(whole.value, width);
    let fits = if signed { cut.sext(128) } else { cut }.low() == whole.value;
    (fits && !whole.status.contains(Status::INVALID_OP)).then_some(cut)
}

/// How `a` compares with `b`: `Some(None)` if either is a NaN.
pub fn compare(a: Bits, b: Bits) -> Option<Option<Ordering>> {
    in_format!(a.width(), F => read::<F>(a)?.partial_cmp(&read(b)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn singles_agree_with_the_host() {
        let mut rng = fastrand::Rng::with_seed(1);
        let bits = |value: f32| Some(Bits::new(value.to_bits().into(), 32));
        for _ in 0..1000 {
            let [a, b, c] = [(); 3].map(|()| (rng.f32() - 0.5) * 1000.0);
            let [x, y, z] = [a, b, c].map(|value| bits(value).unwrap());
            assert_eq!(sub(x, y), bits(a - b));
            assert_eq!(div(x, y), bits(a / b));
            assert_eq!(fma(x, y, z), bits(a.mul_add(b, c)));
            assert_eq!(sqrt(bits(a.abs()).unwrap()), bits(a.abs().sqrt()));
            assert_eq!(to_integer(x, true, 16), Some(Bits::from_signed(a as i128, 16)));
        }
        assert_eq!(literal(0.1, 32), None);
        assert_eq!(literal(1.0, 16), Some(Bits::new(0x3c00, 16)));
    }

    #[test]
    fn a_signed_bit_holds_zero_and_minus_one() {
        let bit = |value| to_integer(literal(value, 32).unwrap(), true, 1).map(Bits::low);
        assert_eq!([-2.0, -1.5, -0.5, 0.5, 1.0].map(bit), [None, Some(1), Some(0), Some(0), None]);
    }
}
