//! What the selector will fold into one instruction. The answers decide only whether a rule is worth firing.

use combiner_runtime::lang::{Combiner, Inst, Value};
use combiner_runtime::op;

/// A question about the users of a value looks at no more than this many.
const MAX_USERS: u32 = 64;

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

pub fn folded_as_second(mut value: Value, is_equality: bool, cx: &mut Combiner<'_>) -> Option<i128> {
    let operand = |value, index| cx.value(cx.def(value), index);
    if is_equality && cx.def_opcode(value) == op::G_SUB && cx.constant_below(operand(value, 1), 1).is_some() {
        value = operand(value, 2);
    }
    Some(match cx.def_opcode(value) {
        _ if cx.use_count(value) != 1 => 0,
        op::G_SHL | op::G_LSHR | op::G_ASHR => match cx.constant_below(operand(value, 2), cx.ty(value).bits()) {
            Some(..=4) if is_extension(operand(value, 1), cx) => 2,
            amount => amount.is_some().into(),
        },
        _ => is_extension(value, cx).into(),
    })
}
