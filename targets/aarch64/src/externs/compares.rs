//! What surrounds a compare.

use combiner_runtime::lang::{Combiner, Value, require};
use combiner_runtime::op;

use crate::MAX_USERS;

/// The selector gives up on a tree of compares with more levels of `&` and `|` than this.
const MAX_CHAIN_DEPTH: u32 = 6;

/// How a tree of compares fits into a chain, which can only `&` one compare at a time to what came before.
#[derive(Clone, Copy)]
struct Link {
    /// Its opposite is a chain as well.
    can_negate: bool,
    /// It needs the flags inverted afterwards, which works only at the start.
    must_lead: bool,
}

fn link(value: Value, is_negated: bool, depth: u32, cx: &Combiner<'_>) -> Option<Link> {
    require(depth == 0 || cx.use_count(value) == 1)?;
    let is_or = match cx.def_opcode(value) {
        op::G_ICMP | op::G_FCMP => return Some(Link { can_negate: true, must_lead: false }),
        op::G_AND | op::G_OR if depth <= MAX_CHAIN_DEPTH => cx.def_opcode(value) == op::G_OR,
        _ => return None,
    };
    let side = |index| link(cx.value(cx.def(value), index), is_or, depth + 1, cx);
    let (left, right) = (side(1)?, side(2)?);
    require(!(left.must_lead && right.must_lead))?;
    if !is_or {
        return Some(Link { can_negate: false, must_lead: left.must_lead || right.must_lead });
    }
    require(left.can_negate || right.can_negate)?;
    let can_negate = is_negated && left.can_negate && right.can_negate;
    Some(Link { can_negate, must_lead: !can_negate })
}

pub fn is_compare_chain(value: Value, cx: &mut Combiner<'_>) -> Option<bool> {
    let is_chain = |value| link(value, false, 0, cx).is_some();
    let continues = |user| match cx.opcode(user) {
        op::G_SELECT => cx.value(user, 1) == value,
        op::G_AND | op::G_OR => is_chain(cx.value(user, 0)),
        _ => false,
    };
    Some(is_chain(value) && !(cx.use_count(value) == 1 && cx.users(value).all(continues)))
}

pub fn is_shared_condition(condition: Value, select: Value, cx: &mut Combiner<'_>) -> Option<bool> {
    let is_near = cx.use_count(condition) > 1 && cx.block(cx.def(condition)) == cx.block(cx.def(select));
    Some(is_near && cx.users(condition).take(MAX_USERS as usize).any(|user| cx.opcode(user) != op::G_SELECT))
}
