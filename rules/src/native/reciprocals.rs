//! Divisions that share a divisor.

use combiner_runtime::lang::{Combiner, Flags, Inst, List, require};
use combiner_runtime::{float, op};

pub fn fdiv_repeated_divison(root: Inst, cx: &mut Combiner<'_>) -> Option<()> {
    let divisor = cx.value(root, 2);
    require(cx.use_count(divisor) <= super::MAX_USERS)?;
    let ty = cx.ty(divisor);
    let one = float::literal(1.0, ty.bits())?;
    let is_unit = |inst| {
        cx.splat(cx.value(inst, 1), true).is_some_and(|c| c == one || Some(c) == float::literal(-1.0, ty.bits()))
    };
    let shares = |&inst: &Inst| {
        cx.opcode(inst) == op::G_FDIV
            && cx.value(inst, 1) != divisor
            && cx.block(inst) == cx.block(root)
            && cx.flags(inst).contains(Flags::ARCP)
            && !is_unit(inst)
    };
    let divisions: List<Inst> = cx.users(divisor).filter(shares).collect();
    require(divisions.len() >= cx.hooks().divisions_worth_a_reciprocal() && divisions.contains(&root))?;

    let first = divisions.iter().copied().reduce(|a, b| if cx.precedes(a, b) { a } else { b })?;
    // A reciprocal may overflow where no quotient does, so it promises nothing about its value.
    let promises = Flags::NNAN | Flags::NINF | Flags::NSZ;
    let shared = divisions.iter().fold(!promises, |flags, &division| flags & cx.flags(division));
    cx.insert_before(first);
    let one = cx.constant(ty, &[one], true)?;
    let reciprocal = cx.draft(op::G_FDIV, &[ty], &[one.into(), divisor.into()], shared)?.get(0);
    for division in divisions {
        cx.insert_before(division);
        let product = cx.draft(op::G_FMUL, &[ty], &[cx.operand(division, 1), reciprocal.into()], cx.flags(division))?;
        cx.replace(cx.value(division, 0), product.get(0))?;
        cx.remove(division);
    }
    cx.commit()
}
