//! Instructions that compute the same thing.

use combiner_runtime::lang::{Combiner, Flags, Inst, require};
use combiner_runtime::{Reach, op};

pub fn equal_operations(root: Inst, cx: &mut Combiner<'_>) -> Option<()> {
    merge_duplicate(root, Reach::Function, cx)
}

pub fn equal_cheap_operations(root: Inst, cx: &mut Combiner<'_>) -> Option<()> {
    merge_duplicate(root, Reach::Block, cx)
}

fn merge_duplicate(root: Inst, reach: Reach, cx: &mut Combiner<'_>) -> Option<()> {
    let (kept, removed) = cx.duplicates(root, reach).into_iter().find_map(|other| {
        [(other, root), (root, other)].into_iter().find(|&(upper, lower)| cx.dominates(upper, lower))
    })?;
    let flags = cx.flags(kept) & cx.flags(removed);
    if flags != cx.flags(kept) {
        cx.set_flags(kept, flags);
    }
    for index in 0..cx.results(kept).len() {
        cx.replace(cx.value(removed, index), cx.value(kept, index))?;
    }
    cx.remove(removed);
    if kept == root {
        // Other rules have yet to see the root.
        cx.watch(cx.value(root, 0));
    }
    cx.commit()
}

pub fn div_rem_to_divrem(root: Inst, cx: &mut Combiner<'_>) -> Option<()> {
    let (both, division, remainder) = match cx.opcode(root) {
        op::G_UDIV | op::G_UREM => (op::G_UDIVREM, op::G_UDIV, op::G_UREM),
        _ => (op::G_SDIVREM, op::G_SDIV, op::G_SREM),
    };
    let operands = [cx.operand(root, 1), cx.operand(root, 2)];
    let rarer = operands.into_iter().map(|operand| operand.value()).min_by_key(|&value| cx.use_count(value))?;
    require(cx.use_count(rarer) <= super::MAX_USERS)?;
    let find = |opcode| {
        cx.users(rarer)
            .find(|&user| cx.opcode(user) == opcode && cx.block(user) == cx.block(root) && cx.sources(user) == operands)
    };
    let pair = [find(division)?, find(remainder)?];
    let ty = cx.ty(rarer);
    cx.insert_before(if cx.precedes(pair[0], pair[1]) { pair[0] } else { pair[1] });
    let results = cx.draft(both, &[ty, ty], &operands, Flags::empty())?;
    for (old, new) in pair.into_iter().zip(results.list()) {
        cx.replace(cx.value(old, 0), new)?;
        cx.remove(old);
    }
    cx.commit()
}
