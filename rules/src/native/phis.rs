//! Phis.

use combiner_runtime::lang::{Combiner, Inst, List, Value};
use combiner_runtime::op;

/// More extensions than this would cost more than the one that they replace.
const MAX_INPUTS: usize = 2;

pub fn extend_through_phis(root: Inst, cx: &mut Combiner<'_>) -> Option<()> {
    let (extension, wide, phi) = (cx.opcode(root), cx.value(root, 0), cx.def(cx.value(root, 1)));
    let mut inputs: List<Value> = List::new();
    for input in cx.sources(phi).iter().filter_map(|operand| operand.as_value()) {
        let folds = matches!(
            cx.def_opcode(input),
            op::G_LOAD | op::G_TRUNC | op::G_SEXT | op::G_ZEXT | op::G_ANYEXT | op::G_CONSTANT
        );
        // An extension with any bits is free wherever it stands.
        let is_worth_it = extension == op::G_ANYEXT && inputs.len() < 64 || folds && inputs.len() < MAX_INPUTS;
        if !inputs.contains(&input) {
            if !is_worth_it || !cx.is_defined(input) || cx.def(input) == phi || cx.def_opcode(input) == op::OTHER {
                cx.watch(input);
                return None;
            }
            inputs.push(input);
        }
    }
    // An address takes in the extension of its offset.
    if extension != op::G_ANYEXT
        && cx.use_count(wide) == 1
        && cx.users(wide).all(|user| cx.opcode(user) == op::G_PTR_ADD)
    {
        cx.watch(wide);
        return None;
    }
    let ty = cx.ty(wide);
    let mut extended: List<Value> = List::new();
    for &input in &inputs {
        if let Some(constant) = cx.scalar_constant(input) {
            cx.insert_before(cx.def(input));
            let wide = if extension == op::G_SEXT { constant.sext(ty.bits()) } else { constant.zext(ty.bits()) };
            extended.push(cx.constant(ty, &[wide], false)?);
            continue;
        }
        cx.insert_at(cx.place_after(cx.def(input))?);
        extended.push(cx.build(extension, ty, &[input])?);
    }
    let result =
        cx.convert_phi(phi, ty, |input, _| Some(extended[inputs.iter().position(|&known| known == input)?]))?;
    cx.replace(wide, result)?;
    cx.remove(root);
    cx.commit()
}
