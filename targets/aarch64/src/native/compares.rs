//! Compares that an earlier instruction has all but done.

use combiner_runtime::lang::{Combiner, Flags, Inst, require};
use combiner_runtime::op;

/// How many instructions back a difference is looked for. An older one would have to be kept in a register.
const MAX_DISTANCE: usize = 16;

pub fn test_difference(compare: Inst, cx: &mut Combiner<'_>) -> Option<()> {
    let (a, b) = (cx.value(compare, 2), cx.value(compare, 3));
    let constant = cx.scalar_constant(b).and_then(|constant| constant.signed());
    require(constant != Some(0))?;
    let subtracts = |&inst: &Inst| match cx.opcode(inst) {
        op::G_SUB => cx.sources(inst) == [a.into(), b.into()] || cx.sources(inst) == [b.into(), a.into()],
        op::G_ADD if cx.value(inst, 1) == a => {
            let added = cx.scalar_constant(cx.value(inst, 2)).and_then(|added| added.signed());
            added.is_some_and(|added| Some(-added) == constant)
        }
        _ => false,
    };
    let difference =
        cx.before(compare).take(MAX_DISTANCE).take_while(|&inst| cx.opcode(inst) != op::OTHER).find(subtracts)?;
    let zero = cx.integer(cx.ty(a), 0)?;
    // The compare has an answer even where the difference wraps.
    cx.set_flags(difference, Flags::empty());
    cx.set_flags(compare, Flags::empty());
    cx.set_operand(compare, 2, cx.value(difference, 0));
    cx.set_operand(compare, 3, zero);
    cx.commit()
}
