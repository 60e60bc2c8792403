//! The Rust side of the `extern fn`s, which are documented where they are declared.

use combiner_runtime::ir::{Denormals, Inst};
use combiner_runtime::lang::{Combiner, List, Value, prelude};
use combiner_runtime::{Bits, Ty};

use crate::banks::{SGPR, VGPR};
use crate::generated::op;

/// How many users, or how many definitions, a question looks at before it gives up.
const BUDGET: usize = 16;

pub fn ieee_mode(cx: &mut Combiner<'_>) -> Option<bool> {
    Some(cx.attributes.ieee_mode)
}

pub fn clamps_nan_to_zero(cx: &mut Combiner<'_>) -> Option<bool> {
    // From gfx12 on there is no bit to say otherwise.
    Some(cx.attributes.clamp_nan_to_zero || cx.subtarget().has("gfx12-insts"))
}

pub fn float_constant(x: Value, cx: &mut Combiner<'_>) -> Option<Bits> {
    cx.watch(x);
    cx.splat(x, true)
}

pub fn is_inline(constant: Bits, cx: &mut Combiner<'_>) -> Option<bool> {
    // The floats are 0.5, 1, 2 and 4 with either sign, and 1 / (2 pi).
    let (fraction_bits, half, inverse_turn) = match constant.width() {
        16 => (10, 0xe, 0x3118),
        32 => (23, 0x7e, 0x3e22_f983),
        64 => (52, 0x3fe, 0x3fc4_5f30_6dc9_c882),
        _ => return Some(false),
    };
    let word = constant.low() as u64;
    let magnitude = word & !(1 << (constant.width() - 1));
    Some(
        (-16..=64).contains(&constant.signed()?)
            || magnitude.trailing_zeros() >= fraction_bits && (half..half + 4).contains(&(magnitude >> fraction_bits))
            || word == inverse_turn && cx.subtarget().has("inv-2pi-inline-imm"),
    )
}

pub fn is_negation_free(x: Value, cx: &mut Combiner<'_>) -> Option<bool> {
    // Only the long encoding has modifiers, and these have no short one.
    let is_long = |user: Inst| cx.sources(user).len() > 2 || cx.ty(x).bits() == 64;
    let has_modifiers = |user: Inst| match cx.opcode(user) {
        op::G_FDIV | op::G_FREM | op::G_SELECT => false,
        opcode => crate::TARGET.is_floating_point(opcode),
    };
    let is_free = cx.use_count(x) as usize <= BUDGET && cx.users(x).all(|user| has_modifiers(user) && is_long(user));
    cx.watch(x);
    Some(is_free)
}

pub fn is_canonical(x: Value, cx: &mut Combiner<'_>) -> Option<bool> {
    let width = cx.ty(x).bits();
    let keeps_subnormals = prelude::keeps_subnormals(cx.ty(x), cx)?;
    // Before gfx9, a minimum hands a subnormal on whatever the mode.
    let is_minimum_canonical = cx.attributes.ieee_mode && (keeps_subnormals || cx.subtarget().has("gfx9-insts"));
    let mut pending = List::from_slice(&[x]);
    for _ in 0..BUDGET {
        let Some(value) = pending.pop() else { return Some(true) };
        cx.watch(value);
        if let Some(constant) = cx.splat(value, true) {
            if prelude::is_signalling(constant)? || !keeps_subnormals && prelude::is_subnormal(constant)? {
                return Some(false);
            }
            continue;
        }
        let inherited = match cx.def_opcode(value) {
            opcode if ROUNDING.contains(&opcode) => continue,
            op::G_FMINNUM_IEEE | op::G_FMAXNUM_IEEE if is_minimum_canonical => continue,
            op::G_FMINNUM | op::G_FMAXNUM | op::G_FMINNUM_IEEE | op::G_FMAXNUM_IEEE => 0..2,
            op::G_FMINIMUM | op::G_FMAXIMUM => 0..2,
            op::G_AMDGPU_FMED3 => 0..3,
            op::G_FNEG | op::G_FABS | op::G_FCOPYSIGN | op::COPY => 0..1,
            op::G_SELECT => 1..3,
            op::G_BUILD_VECTOR => 0..cx.sources(cx.def(value)).len(),
            _ => match cx.lane_origin(value).filter(|&(vector, _)| cx.ty(vector).bits() == width) {
                Some((vector, _)) => {
                    pending.push(vector);
                    continue;
                }
                None => return Some(false),
            },
        };
        for source in &cx.sources(cx.def(value))[inherited] {
            pending.push(source.as_value().filter(|&source| cx.ty(source).bits() == width)?);
        }
    }
    Some(false)
}

/// The opcodes whose result the hardware rounds, and so makes canonical.
#[rustfmt::skip]
const ROUNDING: &[combiner_runtime::opcode::Opcode] = &[
    op::G_FADD, op::G_FSUB, op::G_FMUL, op::G_FDIV, op::G_FREM, op::G_FMA, op::G_FMAD, op::G_FSQRT, op::G_FLDEXP,
    op::G_FCANONICALIZE, op::G_FPEXT, op::G_FPTRUNC, op::G_SITOFP, op::G_UITOFP, op::G_FCEIL, op::G_FFLOOR, op::G_FRINT,
    op::G_FNEARBYINT, op::G_INTRINSIC_TRUNC, op::G_INTRINSIC_ROUNDEVEN, op::G_INTRINSIC_FPTRUNC_ROUND, op::G_FPOW,
    op::G_FEXP2, op::G_FLOG, op::G_FLOG2, op::G_FLOG10, op::G_AMDGPU_RCP_IFLAG, op::G_AMDGPU_CVT_F32_UBYTE0,
    op::G_AMDGPU_CVT_F32_UBYTE1, op::G_AMDGPU_CVT_F32_UBYTE2, op::G_AMDGPU_CVT_F32_UBYTE3, op::AMDGCN_RCP,
    op::AMDGCN_RCP_LEGACY, op::AMDGCN_RSQ, op::AMDGCN_SQRT, op::AMDGCN_SIN, op::AMDGCN_COS, op::AMDGCN_LOG,
    op::AMDGCN_EXP2, op::AMDGCN_FRACT, op::AMDGCN_FREXP_MANT, op::AMDGCN_DIV_FIXUP, op::AMDGCN_FMUL_LEGACY,
    op::AMDGCN_FMA_LEGACY,
];

pub fn flushes_subnormals(ty: Ty, cx: &mut Combiner<'_>) -> Option<bool> {
    Some(Denormals::Flushed == if ty.bits() == 32 { cx.attributes.denormals_f32 } else { cx.attributes.denormals })
}

#[inline]
pub fn is_vgpr(x: Value, cx: &mut Combiner<'_>) -> Option<bool> {
    Some(cx.class(x) == VGPR)
}

#[inline]
pub fn is_sgpr(x: Value, cx: &mut Combiner<'_>) -> Option<bool> {
    Some(cx.class(x) == SGPR)
}

pub fn feeds_packed_arithmetic(x: Value, cx: &mut Combiner<'_>) -> Option<bool> {
    let is_packed = |user| matches!(cx.opcode(user), op::G_FADD | op::G_FMUL | op::G_FMA);
    let is_copy_for_packed = |user| {
        cx.opcode(user) == op::COPY
            && cx.results(user).first().is_some_and(|copy| cx.users(copy.value()).all(is_packed))
    };
    let feeds = cx.users(x).all(|user| is_packed(user) || is_copy_for_packed(user));
    cx.watch(x);
    Some(feeds)
}
