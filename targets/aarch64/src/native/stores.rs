//! Runs of stores.

use combiner_runtime::lang::{Combiner, Inst, List, Value, require};
use combiner_runtime::op;

/// A pair reaches this many elements past its base.
const PAIR_REACH: usize = 64;
/// Fewer stores than this make too few pairs to repay a new base.
const SHORTEST_RUN: usize = 4;

/// The base and the constant offset of the address that `store` writes to.
fn address(store: Inst, cx: &Combiner<'_>) -> Option<(Value, i128)> {
    let step = Some(cx.def(cx.value(store, 1))).filter(|&step| cx.opcode(step) == op::G_PTR_ADD)?;
    Some((cx.value(step, 1), cx.splat(cx.value(step, 2), false)?.signed()?))
}

pub fn rebase_consecutive_stores(first: Inst, cx: &mut Combiner<'_>) -> Option<()> {
    let ((base, start), ty) = (address(first, cx)?, cx.access(first)?.ty);
    let bytes = i128::from(ty.size() / 8);
    let stores = cx.after(first).take(8 * PAIR_REACH).filter(|&inst| cx.opcode(inst) == op::G_STORE);
    let follows = |&(index, store): &(i128, Inst)| {
        cx.access(store).is_some_and(|access| access.is_simple() && access.ty == ty)
            && address(store, cx) == Some((base, start + index * bytes))
    };
    let rest: List<_> = (1..).zip(stores).take(PAIR_REACH - 1).take_while(follows).collect();
    require(rest.len() + 1 >= SHORTEST_RUN)?;

    let (rebased, offset_ty) = (cx.value(first, 1), cx.ty(cx.value(cx.def(cx.value(first, 1)), 2)));
    for (index, store) in rest {
        cx.insert_before(store);
        let offset = cx.integer(offset_ty, index * bytes)?;
        let pointer = cx.build(op::G_PTR_ADD, cx.ty(rebased), &[rebased, offset])?;
        cx.set_operand(store, 1, pointer);
    }
    cx.commit()
}
