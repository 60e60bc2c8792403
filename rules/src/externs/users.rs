//! Questions about what surrounds a value. They decide only whether a rule is worth firing.

use combiner_runtime::lang::{Combiner, List, Predicate, Value};
use combiner_runtime::{Known, op};

pub fn is_stored(value: Value, cx: &mut Combiner<'_>) -> Option<bool> {
    let is_stored = cx.users(value).take(64).any(|user| cx.opcode(user) == op::G_STORE);
    if is_stored {
        cx.watch(value);
    }
    Some(is_stored)
}

pub fn is_compare_tree(root: Value, cx: &mut Combiner<'_>) -> Option<bool> {
    let mut open: List<Value> = List::from_slice(&[root]);
    for _ in 0..64 {
        let Some(value) = open.pop() else { return Some(true) };
        cx.watch(value);
        match cx.def_opcode(value) {
            _ if cx.use_count(value) != 1 => break,
            op::G_AND | op::G_OR => open.extend(cx.sources(cx.def(value)).iter().map(|operand| operand.value())),
            op::G_ICMP | op::G_FCMP => {}
            _ => break,
        }
    }
    Some(false)
}

#[inline]
pub fn may_decide_compare(predicate: Predicate, x: Value, y: Value, cx: &mut Combiner<'_>) -> Option<bool> {
    let right = cx.known_bits(y);
    if right == Known::NOTHING {
        return Some(false);
    }
    let (left, width) = (cx.known_bits(x), cx.ty(x).bits());
    Some(match predicate {
        Predicate::EQ | Predicate::NE => {
            left.zero & right.one | left.one & right.zero != 0
                || left == right && (left.zero | left.one).count_ones() == width
        }
        // With no high bit of one side known, only a bound at the very end of the range decides.
        _ => {
            let sign = 1u128 << (width.min(128) - 1);
            (left.zero | left.one) & sign != 0
                || [right.zero, right.one].iter().any(|bits| (bits | sign).trailing_ones() >= width.min(128))
        }
    })
}
