//! What the selector will fold into one instruction. The answers decide only whether a rule is worth firing.

use combiner_runtime::lang::{Combiner, Inst, Value};
use combiner_runtime::op;

use crate::MAX_USERS;

/// Whether `value` has few users, all of which pass `test`. The root is visited again when they change.
fn all_users(value: Value, cx: &mut Combiner<'_>, test: impl Fn(Inst, &Combiner<'_>) -> bool) -> bool {
    cx.watch(value);
    cx.use_count(value) <= MAX_USERS && cx.users(value).all(|user| test(user, cx))
}

pub fn is_only_stored(value: Value, cx: &mut Combiner<'_>) -> Option<bool> {
    Some(all_users(value, cx, |user, cx| cx.opcode(user) == op::G_STORE && cx.value(user, 1) != value))
}

pub fn is_accumulated(value: Value, cx: &mut Combiner<'_>) -> Option<bool> {
    let adds = |user, cx: &Combiner<'_>| matches!(cx.opcode(user), op::G_ADD | op::G_SUB | op::G_PTR_ADD);
    Some(all_users(value, cx, adds) && cx.use_count(value) == 1)
}

pub fn is_widened(value: Value, cx: &mut Combiner<'_>) -> Option<bool> {
    cx.watch(value);
    Some(matches!(cx.def_opcode(value), op::G_SEXT | op::G_ZEXT | op::G_SEXT_INREG) && cx.use_count(value) == 1)
}

/// Whether `value` is an extension that an add or a compare can do to its second operand.
fn is_extension(value: Value, cx: &Combiner<'_>) -> bool {
    let mask = || cx.splat(cx.value(cx.def(value), 2), false).and_then(|mask| mask.unsigned());
    match cx.def_opcode(value) {
        op::G_SEXT_INREG | op::G_SEXT | op::G_ZEXT => true,
        op::G_AND => matches!(mask(), Some(0xff | 0xffff | 0xffff_ffff)),
        _ => false,
    }
}

#[inline]
pub fn folded_as_second(value: Value, is_equality: bool, cx: &mut Combiner<'_>) -> Option<i128> {
    use op::*;
    let may_fold =
        matches!(cx.def_opcode(value), G_SUB | G_SHL | G_LSHR | G_ASHR | G_SEXT_INREG | G_SEXT | G_ZEXT | G_AND);
    Some(if may_fold { folded(value, is_equality, cx) } else { 0 })
}

fn folded(mut value: Value, is_equality: bool, cx: &Combiner<'_>) -> i128 {
    let operand = |value, index| cx.value(cx.def(value), index);
    if is_equality && cx.def_opcode(value) == op::G_SUB && cx.constant_below(operand(value, 1), 1).is_some() {
        value = operand(value, 2);
    }
    match cx.def_opcode(value) {
        _ if cx.use_count(value) != 1 => 0,
        op::G_SHL | op::G_LSHR | op::G_ASHR => match cx.constant_below(operand(value, 2), cx.ty(value).bits()) {
            Some(..=4) if is_extension(operand(value, 1), cx) => 2,
            amount => amount.is_some().into(),
        },
        _ => is_extension(value, cx).into(),
    }
}

/// The size in bytes of what `inst` loads or stores straight through `pointer`.
fn bytes_through(inst: Inst, pointer: Value, cx: &Combiner<'_>) -> Option<u32> {
    let is_access = matches!(cx.opcode(inst), op::G_LOAD | op::G_ZEXTLOAD | op::G_SEXTLOAD | op::G_STORE);
    let access = cx.access(inst).filter(|_| is_access && cx.value(inst, 0) != pointer)?;
    Some(access.ty.size() / 8)
}

pub fn is_address_computed(pointer: Value, cx: &mut Combiner<'_>) -> Option<bool> {
    let block = cx.block(cx.def(pointer));
    let mut users = cx.users(pointer).take(MAX_USERS as usize);
    Some(users.any(|user| cx.block(user) == block && bytes_through(user, pointer, cx).is_none()))
}

pub fn is_shift_foldable(shifted: Value, cx: &mut Combiner<'_>) -> Option<bool> {
    if cx.use_count(shifted) == 1 {
        return Some(false);
    }
    let scale = 1 << cx.constant_below(cx.value(cx.def(shifted), 2), 32)?;
    let folds = |user, cx: &Combiner<'_>| match cx.opcode(user) {
        // An address scales its index only by the size of the access.
        op::G_PTR_ADD => {
            let pointer = cx.value(user, 0);
            let mut readers = cx.users(pointer).take(MAX_USERS as usize);
            readers.any(|reader| bytes_through(reader, pointer, cx).is_none_or(|bytes| bytes == scale))
        }
        opcode @ (op::G_ADD | op::G_SUB | op::G_AND | op::G_OR | op::G_XOR) => {
            let other = cx.value(user, if opcode == op::G_SUB || cx.value(user, 2) == shifted { 1 } else { 2 });
            !matches!(cx.def_opcode(other), op::G_SHL | op::G_MUL) && (opcode == op::G_SUB || !cx.is_constant(other))
        }
        _ => false,
    };
    Some(all_users(shifted, cx, folds))
}
