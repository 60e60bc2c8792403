//! Types, constants, predicates, masks and offsets.

use std::fmt::Write;

use num_bigint::BigInt;
use rustc_apfloat::Float;
use rustc_apfloat::ieee::Double;

use super::cursor::Cursor;
use super::push_number;
use crate::target::Subtarget;
use crate::text::error::{Result, refuse};
use crate::{Bits, Predicate, Ty, float};

/// A low-level type. `s0`, the type of a token, gives [`Ty::NONE`].
#[inline(always)]
pub fn read_type(cursor: &mut Cursor<'_>, subtarget: &Subtarget) -> Result<Ty> {
    if cursor.peek() != b'<' {
        return read_element(cursor, subtarget);
    }
    let ty;
    (ty, *cursor) = read_vector(*cursor, subtarget)?;
    Ok(ty)
}

#[inline(always)]
fn read_element(cursor: &mut Cursor<'_>, subtarget: &Subtarget) -> Result<Ty> {
    if cursor.eat(b's') {
        let bits = cursor.number("a scalar's width", Ty::MAX_BITS)?;
        Ok(if bits == 0 { Ty::NONE } else { Ty::scalar(bits) })
    } else if cursor.eat(b'p') {
        let address_space = cursor.number("an address space", Ty::MAX_ADDRESS_SPACE)?;
        Ok(Ty::pointer(address_space, subtarget.pointer_bits(address_space)))
    } else {
        Err(cursor.expected("a type such as `s32`, `p0` or `<4 x s16>`"))
    }
}

fn read_vector<'a>(mut cursor: Cursor<'a>, subtarget: &Subtarget) -> Result<(Ty, Cursor<'a>)> {
    let place = cursor.rest();
    cursor.expect(b'<')?;
    let is_scalable = cursor.eat_text("vscale");
    if is_scalable {
        cursor.expect(b'x')?;
    }
    let lanes = cursor.number("the number of lanes", Ty::MAX_LANES)?;
    cursor.expect(b'x')?;
    let element = read_element(&mut cursor, subtarget)?;
    cursor.expect(b'>')?;
    match (lanes, is_scalable) {
        _ if element == Ty::NONE => refuse!(place, "a lane needs at least one bit"),
        (0, _) | (1, false) => refuse!(place, "a vector needs at least two lanes; one lane is a scalar"),
        (_, true) => Ok((element.scalable_vector(lanes), cursor)),
        (_, false) => Ok((element.vector(lanes), cursor)),
    }
}

/// Appends `ty` in parentheses.
#[inline]
pub fn push_type(out: &mut String, ty: Ty) {
    const POINTER: Ty = Ty::pointer(0, 64);
    match ty {
        _ if ty == Ty::scalar(32) => out.push_str("(s32)"),
        _ if ty == Ty::scalar(64) => out.push_str("(s64)"),
        POINTER => out.push_str("(p0)"),
        _ => push_any_type(out, ty),
    }
}

fn push_any_type(out: &mut String, ty: Ty) {
    out.push('(');
    if ty.is_vector() {
        out.push_str(if ty.is_scalable() { "<vscale x " } else { "<" });
        push_number(out, ty.lanes());
        out.push_str(" x ");
    }
    out.push(if ty.is_pointer() { 'p' } else { 's' });
    push_number(out, if ty.is_pointer() { ty.address_space() } else { ty.bits() });
    out.push_str(if ty.is_vector() { ">)" } else { ")" });
}

/// `i32 -5` or `i1 true`. Like llc, it cuts a number that is too wide.
pub fn read_integer(text: &str) -> Result<Bits> {
    let mut cursor = Cursor::new(text);
    if !cursor.eat(b'i') {
        return Err(cursor.expected("an integer with its width, such as `i32 5`"));
    }
    let width = cursor.number("an integer's width", Ty::MAX_BITS)?;
    cursor.skip_spaces();
    let digits = cursor.rest();
    if width == 0 {
        refuse!(text, "an integer needs at least one bit");
    }
    if let Ok(small) = digits.parse::<i64>() {
        return Ok(Bits::from_signed(small.into(), width));
    }
    match digits {
        "true" | "false" if width == 1 => Ok(Bits::new((digits == "true").into(), 1)),
        _ if digits.len() > Ty::MAX_BITS as usize => refuse!(digits, "this number is too long"),
        _ => match digits.parse::<BigInt>() {
            Ok(big) if !digits.contains('_') => Ok(Bits::from_big(big, width)),
            _ => Err(cursor.expected("a decimal integer")),
        },
    }
}

pub fn push_integer(out: &mut String, constant: Bits) {
    match constant.signed().and_then(|value| i64::try_from(value).ok()) {
        Some(small) if constant.width() > 1 => {
            out.push('i');
            push_number(out, constant.width());
            out.push(' ');
            push_number(out, small);
        }
        _ => _ = write!(out, "{constant}"),
    }
}

/// The bits that a double's fraction has beyond a single's.
const EXTRA_FRACTION: u32 = 29;

/// `float 1.5` or `half 0xH3C00`. A format that rules cannot compute in gives `None`.
pub fn read_float(text: &str) -> Result<Option<Bits>> {
    let mut cursor = Cursor::new(text);
    let format = cursor.word();
    let width = match format {
        "half" => 16,
        "float" => 32,
        "double" => 64,
        "fp128" => 128,
        "bfloat" | "x86_fp80" | "ppc_fp128" => return Ok(None),
        _ => refuse!(text, "expected a floating-point constant, such as `float 1.0`"),
    };
    cursor.skip_spaces();
    let digits = cursor.rest();
    let hexadecimal = |prefix: &str, bits: u32| {
        u128::from_str_radix(digits.strip_prefix(prefix)?, 16).ok().filter(|value| 128 - value.leading_zeros() <= bits)
    };
    let is_decimal = digits.contains('.') && digits.ends_with(|last: char| last == '.' || last.is_ascii_digit());
    let decimal = || digits.parse::<f64>().ok().filter(|_| is_decimal).map(|value| value.to_bits().into());
    let constant = match (width, hexadecimal("0xH", 16), hexadecimal("0xL", 128)) {
        (16, Some(half), _) => Some(Bits::new(half, 16)),
        // The low half of a quad is written first.
        (128, _, quad) => quad.filter(|_| digits.len() == 35).map(|quad| Bits::new(quad.rotate_left(64), 128)),
        _ => hexadecimal("0x", 64).or_else(decimal).and_then(|double| narrow(double as u64, width)),
    };
    match constant {
        Some(constant) => Ok(Some(constant)),
        None => refuse!(digits, "expected a number that a `{format}` holds exactly"),
    }
}

/// The float of `width` bits that is exactly `double`. A single keeps a signalling NaN, which converting would quiet.
fn narrow(double: u64, width: u32) -> Option<Bits> {
    match width {
        64 => Some(Bits::new(double.into(), 64)),
        32 => {
            let value = f64::from_bits(double);
            let nan = (double >> 32) as u32 & 0xff80_0000 | (double >> EXTRA_FRACTION) as u32 & 0x007f_ffff;
            let single = if value.is_nan() { nan } else { (value as f32).to_bits() };
            (widen(single) == double).then(|| Bits::new(single.into(), 32))
        }
        _ => float::literal(f64::from_bits(double), width),
    }
}

fn widen(single: u32) -> u64 {
    let (value, bits) = (f32::from_bits(single), u64::from(single));
    let nan = bits >> 31 << 63 | 0x7ff << 52 | (bits & 0x007f_ffff) << EXTRA_FRACTION;
    if value.is_nan() { nan } else { f64::from(value).to_bits() }
}

pub fn push_float(out: &mut String, constant: Bits) {
    let bits = constant.low();
    _ = match constant.width() {
        16 => write!(out, "half 0xH{bits:04X}"),
        32 => write!(out, "float {}", spell_double(widen(bits as u32))),
        64 => write!(out, "double {}", spell_double(bits as u64)),
        _ => write!(out, "fp128 0xL{:032X}", bits.rotate_left(64)),
    };
}

/// Six digits if they read back as the same number, or else hexadecimal.
fn spell_double(bits: u64) -> String {
    let reads_back = |decimal: &String| decimal.parse::<f64>().is_ok_and(|value| value.to_bits() == bits);
    // LLVM's digits are slow to make and not always the nearest, so they cannot read back unless the nearest do.
    let value = f64::from_bits(bits);
    let may_read_back = value.is_finite() && reads_back(&format!("{value:.5e}"));
    let decimal = may_read_back.then(|| format!("{:#1$.6}", Double::from_bits(bits.into()), 0));
    decimal.filter(reads_back).unwrap_or_else(|| format!("0x{bits:X}"))
}

/// What `function(...)` holds.
pub fn argument<'a>(text: &'a str, function: &str) -> Option<&'a str> {
    Some(text.strip_prefix(function)?.trim_ascii_start().strip_prefix('(')?.strip_suffix(')')?.trim_ascii())
}

/// `intpred(eq)` or `floatpred(oeq)`.
pub fn read_predicate(text: &str) -> Result<Predicate> {
    let is_integer = text.starts_with('i');
    let word = argument(text, if is_integer { "intpred" } else { "floatpred" });
    match word.and_then(|word| Predicate::parse(word, is_integer)) {
        Some(predicate) => Ok(predicate),
        None => refuse!(text, "expected a predicate, such as `intpred(eq)` or `floatpred(oeq)`"),
    }
}

pub fn push_predicate(out: &mut String, predicate: Predicate) {
    out.push_str(if predicate.is_integer() { "intpred(" } else { "floatpred(" });
    out.push_str(predicate.spelling());
    out.push(')');
}

/// `shufflemask(0, undef)`, in which -1 also stands for `undef`.
pub fn read_mask(text: &str) -> Result<Vec<i32>> {
    let Some(lanes) = argument(text, "shufflemask") else { refuse!(text, "expected `shufflemask(...)`") };
    let read_lane = |lane: &str| match lane.parse() {
        Ok(lane @ -1..) => Ok(lane),
        _ if lane == "undef" => Ok(-1),
        _ => refuse!(lane, "expected a lane number or `undef`"),
    };
    lanes.split(',').map(str::trim_ascii).map(read_lane).collect()
}

pub fn push_mask(out: &mut String, lanes: &[i32]) {
    out.push_str("shufflemask(");
    for (index, &lane) in lanes.iter().enumerate() {
        out.push_str(if index > 0 { ", " } else { "" });
        if lane < 0 { out.push_str("undef") } else { push_number(out, lane) }
    }
    out.push(')');
}

/// Splits `@table + 8` into the symbol and its offset.
#[inline]
pub fn split_offset(text: &str) -> Result<(&str, i64)> {
    let before_digits = text.trim_end_matches(|last: char| last.is_ascii_digit());
    let digits = &text[before_digits.len()..];
    let before_space = before_digits.trim_ascii_end();
    // A name may hold a hyphen, so a minus needs a space before it.
    let (symbol, sign) = match (before_space.strip_suffix('+'), before_space.strip_suffix(" -")) {
        (Some(symbol), _) => (symbol, 1),
        (_, Some(symbol)) => (symbol, -1),
        _ => return Ok((text, 0)),
    };
    match digits.parse::<i128>().ok().and_then(|size| i64::try_from(sign * size).ok()) {
        Some(offset) => Ok((symbol.trim_ascii_end(), offset)),
        None => refuse!(digits, "expected an offset that fits in 64 bits"),
    }
}

#[inline]
pub fn push_offset(out: &mut String, offset: i64) {
    if offset != 0 {
        out.push_str(if offset < 0 { " - " } else { " + " });
        push_number(out, offset.unsigned_abs());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reprint(text: &str) -> String {
        let mut out = String::new();
        push_float(&mut out, read_float(text).unwrap().unwrap());
        out
    }

    #[test]
    fn floats_print_as_llc_prints_them() {
        for (written, printed) in [
            ("float 0.0", "float 0.000000e+00"),
            ("float -0.0", "float -0.000000e+00"),
            ("float 0x3FF8000000000000", "float 1.500000e+00"),
            ("double 1.0e100", "double 1.000000e+100"),
            ("double 0.000001", "double 0x3EB0C6F7A0B5ED8D"),
            ("double 1.234567", "double 0x3FF3C0C9539B8887"),
            ("float 0x7FF4000000000000", "float 0x7FF4000000000000"),
            ("half 1.0", "half 0xH3C00"),
            ("fp128 0xL00000000000000013FFF000000000000", "fp128 0xL00000000000000013FFF000000000000"),
        ] {
            assert_eq!(reprint(written), printed);
        }
        let one = read_float("fp128 0xL00000000000000003FFF000000000000").unwrap();
        assert_eq!(one, float::literal(1.0, 128));
    }

    #[test]
    fn every_constant_reads_back() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let bits = rng.u128(..) << rng.u32(..128) >> rng.u32(..128);
            let (float, integer) = (Bits::new(bits, 16 << rng.u32(..4)), Bits::new(bits, rng.u32(1..200)));
            let (mut float_text, mut integer_text) = (String::new(), String::new());
            push_float(&mut float_text, float);
            push_integer(&mut integer_text, integer);
            assert_eq!(read_float(&float_text).unwrap(), Some(float), "{float_text}");
            assert_eq!(read_integer(&integer_text).unwrap(), integer, "{integer_text}");
        }
    }
}
