//! The addresses of globals.

use combiner_runtime::ir::Symbol;
use combiner_runtime::lang::{Combiner, Flags, Inst, List, require};
use combiner_runtime::op;

/// Every object format can hold an offset below this in the relocation of an `adrp`.
const OFFSET_LIMIT: i64 = 1 << 20;

pub fn fold_global_offset(root: Inst, cx: &mut Combiner<'_>) -> Option<()> {
    let (base, global) = (cx.value(root, 0), cx.as_symbol(cx.operand(root, 1))?);
    let size = global.direct_size?;
    cx.watch(base);
    let offset_of = |user| {
        require(cx.opcode(user) == op::G_PTR_ADD)?;
        let offset = i64::try_from(cx.splat(cx.value(user, 2), false)?.signed()?).ok()?;
        (offset > 0).then_some((user, offset))
    };
    let users = cx.users(base).map(offset_of).collect::<Option<List<_>>>()?;
    let least = users.iter().map(|&(_, offset)| offset).min()?;
    // The code model promises only that addresses within the object are in reach.
    let offset = global.offset.checked_add(least).filter(|offset| (0..OFFSET_LIMIT).contains(offset))?;
    require(offset as u64 <= size)?;

    let moved = cx.symbol(Symbol { offset, ..global });
    cx.set_operand(root, 1, moved);
    for (user, offset) in users {
        cx.insert_before(user);
        let rest = cx.integer(cx.ty(cx.value(user, 2)), (offset - least).into())?;
        cx.set_operand(user, 2, rest);
        cx.set_flags(user, Flags::empty());
    }
    cx.commit()
}
