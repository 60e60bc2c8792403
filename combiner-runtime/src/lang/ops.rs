//! The operators of the rule language, and the small steps that generated code is made of.

#![allow(missing_docs)]

use std::ops::Range;

use super::{List, SHORT};
use crate::driver::{Refusal, Results, Takeover};
use crate::ir::{Function, Inst, Operand, Value};
use crate::opcode::Opcode;
use crate::{Bits, Combiner, Flags, Predicate, Ty};

/// A generator runs at most this many times, so that no constant in the input can stall a rule.
const MAX_TURNS: i128 = 1 << 16;

/// The width of a constant. A product of the widest registers needs twice their width, and a little more.
#[inline]
pub(super) fn width(bits: i128) -> Option<u32> {
    (1..=4 * i128::from(Ty::MAX_BITS)).contains(&bits).then_some(bits as u32)
}

#[inline]
pub(super) fn amount(bits: i128) -> Option<u32> {
    (bits >= 0).then_some(bits.min(u32::MAX.into()) as u32)
}

#[inline(never)]
fn wide_mul(a: i128, b: i128) -> Option<i128> {
    a.checked_mul(b)
}

/// Multiplying and dividing 128 bits is slow, and nearly always they are lane numbers.
#[inline]
fn small(a: i128, b: i128) -> Option<(u32, u32)> {
    a.try_into().ok().zip(b.try_into().ok())
}

macro_rules! operators {
    ($($name:ident($a:ident: $left:ty, $b:ident: $right:ty) = $body:expr;)*) => {$(
        #[inline]
        pub fn $name($a: $left, $b: $right) -> Option<$left> {
            $body
        }
    )*};
}

operators! {
    int_add(a: i128, b: i128) = a.checked_add(b);
    int_sub(a: i128, b: i128) = a.checked_sub(b);
    int_mul(a: i128, b: i128) = small(a, b).map_or_else(|| wide_mul(a, b), |(a, b)| Some((u64::from(a) * u64::from(b)).into()));
    int_div(a: i128, b: i128) = small(a, b).map_or_else(|| a.checked_div(b), |(a, b)| a.checked_div(b).map(i128::from));
    int_rem(a: i128, b: i128) = small(a, b).map_or_else(|| a.checked_rem(b), |(a, b)| a.checked_rem(b).map(i128::from));
    int_shl(a: i128, b: i128) = a.checked_shl(amount(b)?).filter(|shifted| shifted >> b == a);
    int_shr(a: i128, b: i128) = Some(a >> amount(b)?.min(127));
    const_add(a: Bits, b: Bits) = (a.width() == b.width()).then(|| a + b);
    const_sub(a: Bits, b: Bits) = (a.width() == b.width()).then(|| a - b);
    const_mul(a: Bits, b: Bits) = (a.width() == b.width()).then(|| a * b);
    const_and(a: Bits, b: Bits) = (a.width() == b.width()).then(|| a & b);
    const_or(a: Bits, b: Bits) = (a.width() == b.width()).then(|| a | b);
    const_xor(a: Bits, b: Bits) = (a.width() == b.width()).then(|| a ^ b);
    const_shl(a: Bits, b: i128) = Some(a << amount(b)?);
}

pub fn float(double: u64, bits: i128) -> Option<Bits> {
    crate::float::literal(f64::from_bits(double), width(bits)?)
}

#[inline]
pub fn range(start: i128, end: i128) -> Option<Range<i128>> {
    (end.checked_sub(start)? <= MAX_TURNS).then_some(start..end)
}

#[inline]
pub fn len<T>(list: &[T]) -> i128 {
    list.len() as i128
}

#[inline]
pub fn index<T: Clone>(list: &[T], index: i128) -> Option<T> {
    list.get(usize::try_from(index).ok()?).cloned()
}

pub fn concat<T: Clone>(first: &[T], second: &[T]) -> List<T> {
    first.iter().chain(second).cloned().collect()
}

pub fn matches_mask(mask: &[i128], wanted: &[i128]) -> bool {
    mask.len() == wanted.len() && mask.iter().zip(wanted).all(|(pick, wanted)| *pick < 0 || pick == wanted)
}

#[inline]
pub fn type_of(value: Value, function: &Function) -> Ty {
    function.ty(value)
}

#[inline]
pub fn type_of_const(constant: Bits) -> Option<Ty> {
    (constant.width() <= Ty::MAX_BITS).then(|| Ty::scalar(constant.width()))
}

#[inline]
pub fn access_size(inst: Inst, cx: &Combiner<'_>) -> Option<i128> {
    Some(cx.access(inst)?.ty.size().into())
}

#[inline]
pub fn from_end(operands: &[Operand], after: usize) -> Operand {
    operands[operands.len() - 1 - after]
}

#[inline]
pub fn registers(operands: &[Operand], before: usize, after: usize) -> List<Value> {
    // Pushing is cheaper than collecting for the two or three that there usually are.
    let mut registers = List::new();
    operands[before..operands.len() - after].iter().for_each(|operand| registers.push(operand.value()));
    registers
}

/// The same of an instruction in the function, where a few too many can be copied in one go.
#[inline(always)]
pub fn registers_of(inst: Inst, before: usize, after: usize, function: &Function) -> List<Value> {
    let count = function.operand_count(inst) - before - after;
    match function.operands.chunk::<SHORT>(function.slots(inst).start + before as u32) {
        Some(chunk) if count <= SHORT => List::from_buf_and_len(chunk.map(|operand| Value(operand.word())), count),
        _ => many_registers(function.operands(inst), before, after),
    }
}

#[cold]
fn many_registers(operands: &[Operand], before: usize, after: usize) -> List<Value> {
    registers(operands, before, after)
}

#[inline(always)]
pub fn picks(mask: &[i32]) -> List<i128> {
    match mask.len() {
        // One short loop, where collecting would ask for room at every step.
        ..=SHORT => {
            let mut picks = [0; SHORT];
            picks.iter_mut().zip(mask).for_each(|(wide, &pick)| *wide = pick.into());
            List::from_buf_and_len(picks, mask.len())
        }
        _ => mask.iter().map(|&pick| pick.into()).collect(),
    }
}

#[inline]
pub fn predicate(operand: Operand, is_swapped: bool) -> Option<Predicate> {
    operand.as_predicate().map(|predicate| if is_swapped { predicate.swapped() } else { predicate })
}

#[inline]
pub fn operands(registers: &[Value]) -> List<Operand> {
    registers.iter().map(|&register| register.into()).collect()
}

pub fn join(parts: &[&[Operand]]) -> List<Operand> {
    parts.iter().copied().flatten().copied().collect()
}

#[inline]
pub fn immediate(value: i128, cx: &mut Combiner<'_>) -> Option<Operand> {
    Some(cx.function.add_immediate(value.try_into().ok()?))
}

#[inline]
pub fn constant_operand(value: Bits, cx: &mut Combiner<'_>) -> Operand {
    cx.function.add_constant(value)
}

pub fn mask(picks: &[i128], cx: &mut Combiner<'_>) -> Option<Operand> {
    Some(cx.function.add_mask(&picks.iter().map(|&pick| pick.try_into().ok()).collect::<Option<List<_>>>()?))
}

#[inline]
pub fn flag_if(flag: Flags, condition: bool) -> Flags {
    if condition { flag } else { Flags::empty() }
}

#[inline]
pub fn takeover(access: Inst, size: i128, offset: i128) -> Option<Takeover> {
    Some(Takeover { access, size: size.try_into().ok()?, offset: offset.try_into().ok()? })
}

#[inline]
pub fn constant(ty: Ty, lanes: &[Bits], is_float: bool, cx: &mut Combiner<'_>) -> Option<Value> {
    cx.constant(ty, lanes, is_float)
}

#[inline(always)]
pub fn build(
    opcode: Opcode,
    types: &[Ty],
    sources: &[Operand],
    flags: Flags,
    takeover: Option<Takeover>,
    cx: &mut Combiner<'_>,
) -> Option<Results> {
    let results = cx.draft(opcode, types, sources, flags)?;
    takeover.map_or(Some(()), |takeover| cx.take_over(takeover).or_else(|| cx.refuse(|_| Refusal::Memory)))?;
    Some(results)
}

#[inline(always)]
pub fn replace(old: &[Value], new: &[Value], cx: &mut Combiner<'_>) -> Option<()> {
    super::require(old.len() == new.len())?;
    for (&old, &new) in old.iter().zip(new) {
        cx.replace(old, new)?;
    }
    Some(())
}
