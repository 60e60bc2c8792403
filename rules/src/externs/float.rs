//! What the floating-point rules ask.

use combiner_runtime::ir::Stage;
use combiner_runtime::lang::{Combiner, require};
use combiner_runtime::opcode::Opcode;
use combiner_runtime::{Bits, Ty, float, op};

pub fn binary_logarithm(constant: Bits, _: &mut Combiner<'_>) -> Option<Bits> {
    let double = f64::from_bits(float::convert(constant, 64)?.low() as u64);
    require(constant.width() <= 64 && double > 0.0)?;
    float::convert(Bits::new(double.log2().to_bits().into(), 64), constant.width())
}

pub fn fuses(opcode: Opcode, ty: Ty, cx: &mut Combiner<'_>) -> Option<bool> {
    // The legalizer may take a `G_FMAD` apart again, so that one waits.
    let wants = |opcode| cx.hooks().fuses(cx.subtarget(), &cx.attributes, opcode, ty);
    let wants_unfused = cx.stage() >= Stage::Legalized && wants(op::G_FMAD);
    Some(if opcode == op::G_FMAD { wants_unfused } else { !wants_unfused && wants(opcode) })
}

pub fn fuses_extension(opcode: Opcode, narrow: Ty, wide: Ty, cx: &mut Combiner<'_>) -> Option<bool> {
    Some(fuses(opcode, wide, cx)? && cx.hooks().fuses_extension(cx.subtarget(), &cx.attributes, opcode, narrow, wide))
}
