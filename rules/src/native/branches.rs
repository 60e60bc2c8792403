//! Branches.

use combiner_runtime::ir::Block;
use combiner_runtime::lang::{Combiner, Inst, require};
use combiner_runtime::op;

pub fn opt_brcond_by_inverting_cond(conditional: Inst, cx: &mut Combiner<'_>) -> Option<()> {
    let (taken, next_block) = (cx.operand(conditional, 1), Block(cx.block(conditional).0 + 1));
    require(taken == next_block.into())?;
    let otherwise =
        cx.after(conditional).next().filter(|&inst| cx.opcode(inst) == op::G_BR && cx.operand(inst, 0) != taken)?;
    let condition = cx.value(conditional, 0);
    if matches!(cx.def_opcode(condition), op::G_ICMP | op::G_FCMP) && cx.use_count(condition) == 1 {
        let compare = cx.def(condition);
        cx.set_operand(compare, 1, cx.operand(compare, 1).as_predicate()?.inverse());
    } else {
        // Flipping bit 0 of a wider condition is right only if no other bit is looked at.
        let ty = cx.ty(condition);
        require(ty.bits() == 1 || cx.hooks().tests_low_bit())?;
        let one = cx.integer(ty, 1)?;
        let opposite = cx.build(op::G_XOR, ty, &[condition, one])?;
        cx.set_operand(conditional, 0, opposite);
    }
    cx.set_operand(conditional, 1, cx.operand(otherwise, 0));
    cx.set_operand(otherwise, 0, taken);
    cx.commit()
}
