//! Questions about what surrounds a value. They decide only whether a rule is worth firing.

use combiner_runtime::lang::{Combiner, List, Opcode, Predicate, Value, prelude};
use combiner_runtime::{Known, Reach, op};

pub fn is_read_by(value: Value, opcode: Opcode, cx: &mut Combiner<'_>) -> Option<bool> {
    cx.watch(value);
    Some(cx.uses(value).take(64).any(|(_, found)| found == opcode))
}

#[inline]
pub fn is_result_of(value: Value, opcode: Opcode, cx: &mut Combiner<'_>) -> Option<bool> {
    Some(cx.def_opcode(value) == opcode)
}

#[inline]
pub fn may_be_duplicate(value: Value, in_block: bool, cx: &mut Combiner<'_>) -> Option<bool> {
    Some(cx.may_have_duplicates(cx.def(value), if in_block { Reach::Block } else { Reach::Function }))
}

#[inline]
pub fn is_only_accessed(address: Value, cx: &mut Combiner<'_>) -> Option<bool> {
    cx.watch(address);
    let is_access = |(user, opcode)| match opcode {
        op::G_STORE => cx.value(user, 0) != address,
        _ => matches!(opcode, op::G_LOAD | op::G_ZEXTLOAD | op::G_SEXTLOAD),
    };
    Some(cx.use_count(address) > 64 || cx.uses(address).all(is_access))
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

pub fn may_decide_compare(predicate: Predicate, x: Value, y: Value, cx: &mut Combiner<'_>) -> Option<bool> {
    if cx.ty(x).is_pointer() && !cx.may_be_constant(x) {
        return Some(false);
    }
    let width = cx.ty(x).bits();
    if width > 64 {
        return Some(true);
    }
    let right = cx.known_word(y);
    if right == Known::NOTHING {
        return Some(false);
    }
    let left = cx.known_word(x);
    Some(match predicate {
        Predicate::EQ | Predicate::NE => {
            left.zero & right.one | left.one & right.zero != 0
                || left == right && (left.zero | left.one).count_ones() == width
        }
        _ => {
            // With the sign flipped, signed values are ordered as unsigned ones.
            let flip = u64::from(prelude::is_signed(predicate)?) << (width - 1);
            let range = |Known::<u64> { zero, one }| {
                let (zero, one) = (zero & !flip | one & flip, one & !flip | zero & flip);
                (one, !zero & u64::MAX >> (64 - width))
            };
            let ((x_least, x_most), (y_least, y_most)) = (range(left), range(right));
            // `x < y` and `x >= y` are one question, and `x > y` and `x <= y` the other.
            match prelude::if_less(predicate)? != prelude::if_equal(predicate)? {
                true => x_most < y_least || x_least >= y_most,
                false => x_least > y_most || x_most <= y_least,
            }
        }
    })
}
