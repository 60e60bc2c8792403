//! The prelude's `extern fn`s, which are documented where they are declared.

#![allow(missing_docs)]

use crate::ir::{Class, Denormals, Stage, Value};
use crate::opcode::Opcode;
use crate::target::Action;
use crate::{Bits, Combiner, Ty, op};

/// How many users of an address are looked at. Past that, nothing is promised.
const MAX_ADDRESS_USERS: u32 = 64;

macro_rules! externs {
    ($cx:ident; $($name:ident($($parameter:ident: $sort:ty),*) -> $result:ty = $body:expr;)*) => {$(
        #[inline]
        #[allow(clippy::needless_question_mark)]
        pub fn $name($($parameter: $sort,)* $cx: &mut Combiner<'_>) -> Option<$result> {
            Some($body)
        }
    )*};
}

externs! { cx;
    one_use(x: Value) -> bool = cx.has_uses(x, 1);
    unused(x: Value) -> bool = cx.has_uses(x, 0);
    interchangeable(d: Value, x: Value) -> bool = cx.class(d) == Class::NONE || cx.class(d) == cx.class(x);
    is_touched(x: Value) -> bool = cx.is_changed(cx.def(x));
    is_constant(x: Value) -> bool = cx.is_constant(x);

    sign_bits(x: Value) -> i128 = cx.sign_bits(x).into();
    known_pow2(x: Value) -> bool = cx.is_known_pow2(x);
    never_nan(x: Value) -> bool = cx.is_never_nan(x, false);
    never_signalling(x: Value) -> bool = cx.is_never_nan(x, true);
    never_poison(x: Value) -> bool = cx.is_never_poison(x);
    never_undef(x: Value) -> bool = cx.is_never_undef(x);
    source_of(x: Value, offset: i128, ty: Ty) -> Value = cx.source_of(x, offset.try_into().ok()?, ty)?;
    has_source(x: Value, offset: i128, ty: Ty) -> bool = cx.has_source(x, offset.try_into().ok()?, ty);
    has_origin(x: Value) -> bool = cx.has_origin(x);
    whole_of(parts: &[Value], ty: Ty) -> Value = cx.whole_of(parts, ty)?;
    lane_origin(x: Value) -> (Value, i128) = cx.lane_origin(x).map(|(vector, lane)| (vector, lane.into()))?;
    is_undefined(x: Value) -> bool = cx.def_opcode(x) == op::G_IMPLICIT_DEF;

    legalized() -> bool = cx.stage() >= Stage::Legalized;
    optimize_for_size() -> bool = cx.attributes.optimize_for_size;
    minimize_size() -> bool = cx.attributes.minimize_size;
    keeps_subnormals(ty: Ty) -> bool =
        Denormals::Ieee == if ty.bits() == 32 { cx.attributes.denormals_f32 } else { cx.attributes.denormals };

    big_endian() -> bool = cx.subtarget().is_big_endian();
    vector_true_is_all_ones() -> bool = cx.hooks().vector_true_is_all_ones(cx.subtarget());
    tests_low_bit() -> bool = cx.hooks().tests_low_bit();
    has_feature(name: &str) -> bool = cx.subtarget().has(name);
    is_legal(opcode: Opcode, types: &[Ty]) -> bool = action(opcode, types, cx)? == Action::Legal;
    is_supported(opcode: Opcode, types: &[Ty]) -> bool = action(opcode, types, cx)? != Action::Other;
    is_truncation_free(from: Ty, to: Ty) -> bool = cx.hooks().is_truncation_free(cx.subtarget(), from, to);
    is_zero_extension_free(from: Ty, to: Ty) -> bool = cx.hooks().is_zero_extension_free(cx.subtarget(), from, to);
    prefers_sign_extension(from: Ty, to: Ty) -> bool = cx.hooks().prefers_sign_extension(from, to);
    prefers_narrow_shifts() -> bool = cx.hooks().prefers_narrow_shifts();
    is_fast_access(ty: Ty, align: i128, address_space: i128) -> bool =
        cx.hooks().is_fast_access(cx.subtarget(), ty, align.try_into().ok()?, address_space.try_into().ok()?);
    shift_amount_type(ty: Ty) -> Ty = if ty.is_vector() { ty } else { cx.hooks().shift_amount_type(cx.subtarget(), ty) };
    index_type() -> Ty = cx.hooks().index_type(cx.subtarget());
    pointer(address_space: i128) -> Ty = {
        let address_space = u32::try_from(address_space).ok().filter(|space| *space <= Ty::MAX_ADDRESS_SPACE)?;
        Ty::pointer(address_space, cx.subtarget().pointer_bits(address_space))
    };
}

/// In line, a rule does its arithmetic on the answer in registers.
#[inline(always)]
pub fn known_bits(x: Value, cx: &mut Combiner<'_>) -> Option<(Bits, Bits)> {
    let (known, width) = (cx.known_bits(x), cx.ty(x).bits());
    Some((Bits::new(known.zero, width), Bits::new(known.one, width)))
}

/// It is known only when the program runs.
pub fn vscale(_: &mut Combiner<'_>) -> Option<i128> {
    None
}

pub fn keeps_addressing(p: Value, old: i128, new: i128, cx: &mut Combiner<'_>) -> Option<bool> {
    let (old, new) = (old.try_into().ok()?, new.try_into().ok()?);
    let keeps = cx.use_count(p) <= MAX_ADDRESS_USERS
        && cx.users(p).all(|user| {
            let is_access = matches!(cx.opcode(user), op::G_LOAD | op::G_ZEXTLOAD | op::G_SEXTLOAD | op::G_STORE);
            let Some(access) = cx.access(user).filter(|_| is_access && cx.value(user, 1) == p) else { return true };
            let folds = |offset| cx.hooks().is_legal_offset(cx.subtarget(), offset, access.ty, access.address_space);
            folds(new) || !folds(old)
        });
    if !keeps {
        cx.watch(p);
    }
    Some(keeps)
}

fn action(opcode: Opcode, given: &[Ty], cx: &mut Combiner<'_>) -> Option<Action> {
    let mut types = [Ty::NONE; 4];
    types.get_mut(..given.len())?.copy_from_slice(given);
    Some(cx.action(opcode, types, None))
}
