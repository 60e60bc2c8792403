//! Overflow checks.

use combiner_runtime::lang::{Combiner, Flags, Inst, List, Predicate, require};
use combiner_runtime::op;

pub fn widen_checked_add(add: Inst, cx: &mut Combiner<'_>) -> Option<()> {
    let (sum, carry) = (cx.value(add, 0), cx.value(add, 1));
    let [a, b] = [2, 3].map(|index| cx.value(cx.def(cx.value(add, index)), 1));
    let branch = cx.users(carry).next().filter(|&user| cx.opcode(user) == op::G_BRCOND)?;
    let failure = cx.operand(branch, 1).as_block()?;
    require(cx.block(branch) == cx.block(add) && cx.successors(failure).is_empty())?;
    // Every other block is reached only where the sum has not carried.
    let users: List<Inst> = cx.users(sum).collect();
    require(users.iter().all(|&user| ![cx.block(add), failure].contains(&cx.block(user))))?;

    let ty = cx.ty(a);
    let wide = cx.build(op::G_ADD, ty, &[a, b])?;
    let (bit, zero) = (cx.integer(ty, 1 << cx.ty(sum).bits())?, cx.integer(ty, 0)?);
    let tested = cx.build(op::G_AND, ty, &[wide, bit])?;
    let carried =
        cx.draft(op::G_ICMP, &[cx.ty(carry)], &[Predicate::NE.into(), tested.into(), zero.into()], Flags::empty())?;
    let narrow = cx.build(op::G_TRUNC, cx.ty(sum), &[wide])?;
    for user in users {
        if cx.opcode(user) == op::G_ZEXT {
            cx.insert_before(user);
            let extended = cx.build(op::ZEXT_OR_TRUNC, cx.ty(cx.value(user, 0)), &[wide])?;
            cx.replace(cx.value(user, 0), extended)?;
            cx.remove(user);
        }
    }
    cx.replace(sum, narrow)?;
    cx.replace(carry, carried.get(0))?;
    cx.remove(add);
    cx.commit()
}
