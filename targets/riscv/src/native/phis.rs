//! Phis.

use combiner_runtime::lang::{Combiner, Inst, List, Ty, Value, require};
use combiner_runtime::op;

pub fn widen_phi(phi: Inst, cx: &mut Combiner<'_>) -> Option<()> {
    let (narrow, wide) = (cx.value(phi, 0), Ty::scalar(64));
    // A float stays as it is, since its bank is chosen by its neighbours.
    let is_extended = cx.uses(narrow).take(64).any(|(_, user)| matches!(user, op::G_SEXT | op::G_ZEXT | op::G_ANYEXT));
    let is_truncated = |input: Value| cx.def_opcode(input) == op::G_TRUNC;
    require(is_extended || cx.sources(phi).iter().filter_map(|input| input.as_value()).any(is_truncated))?;
    let result = cx.convert_phi(phi, wide, |input, cx| {
        let source = cx.is_defined(input).then(|| cx.def(input))?;
        if cx.opcode(source) == op::G_TRUNC && cx.ty(cx.value(source, 1)) == wide {
            return Some(cx.value(source, 1));
        }
        require(source != phi)?;
        cx.insert_at(cx.place_after(source)?);
        cx.build(op::G_ANYEXT, wide, &[input])
    })?;
    cx.insert_at(cx.place_after(phi)?);
    let low = cx.build(op::G_TRUNC, cx.ty(narrow), &[result])?;
    // Those that an earlier phi reads are not visited again.
    for (user, _) in cx.uses(narrow).take(64).filter(|(_, opcode)| *opcode == op::G_ANYEXT).collect::<List<_>>() {
        if cx.ty(cx.value(user, 0)) == wide {
            cx.replace(cx.value(user, 0), result)?;
            cx.remove(user);
        }
    }
    cx.replace(narrow, low)?;
    cx.remove(phi);
    cx.commit()
}
