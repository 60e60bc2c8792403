//! Neighbouring stores of constants.

use combiner_runtime::lang::{Bits, Combiner, Effects, Flags, Inst, Ty, Value, require};
use combiner_runtime::op;

/// How many instructions may lie between two stores that are merged.
const MAX_DISTANCE: usize = 48;

/// The bytes that a simple access touches.
#[derive(Clone, Copy)]
struct Span {
    inst: Inst,
    base: Value,
    start: i128,
    end: i128,
}

fn span(inst: Inst, cx: &Combiner<'_>) -> Option<Span> {
    require(matches!(cx.opcode(inst), op::G_STORE | op::G_LOAD | op::G_ZEXTLOAD | op::G_SEXTLOAD))?;
    let size = cx.access(inst).filter(|access| access.is_simple())?.ty.size();
    require(size.is_multiple_of(8))?;
    let (base, start) = cx.base_and_offset(cx.value(inst, 1));
    Some(Span { inst, base, start: start.into(), end: i128::from(start) + i128::from(size / 8) })
}

fn stored_constant(span: Span, cx: &Combiner<'_>) -> Option<Bits> {
    require(cx.opcode(span.inst) == op::G_STORE)?;
    cx.scalar_constant(cx.value(span.inst, 0))
        .filter(|constant| i128::from(constant.width()) == 8 * (span.end - span.start))
}

pub fn merge_constant_stores(root: Inst, cx: &mut Combiner<'_>) -> Option<()> {
    let later = span(root, cx)?;
    let bytes = later.end - later.start;
    let touches_memory = |inst: &Inst| cx.info(cx.opcode(*inst)).effects.intersects(Effects::READS | Effects::WRITES);
    // Everything on the way must stay clear of the neighbour, which moves down to the root.
    let (mut is_below_free, mut is_above_free, mut pair) = (true, true, None);
    for other in cx.before(root).take(MAX_DISTANCE).filter(touches_memory) {
        let other = span(other, cx).filter(|other| other.base == later.base)?;
        let (low, high) = if other.start < later.start { (other, later) } else { (later, other) };
        let is_free = if other.start < later.start { is_below_free } else { is_above_free };
        if is_free && other.end - other.start == bytes && low.end == high.start {
            let access = cx.access(low.inst)?.widen(Ty::scalar(16 * bytes as u32));
            if cx.hooks().is_fast_access(cx.subtarget(), access.ty, access.align(), access.address_space) {
                pair = Some((other, low, high, access));
                break;
            }
        }
        is_below_free &= other.end <= later.start - bytes || other.start >= later.start;
        is_above_free &= other.end <= later.end || other.start >= later.end + bytes;
    }
    let (earlier, low, high, access) = pair?;
    let (first, second) = (stored_constant(low, cx)?, stored_constant(high, cx)?);
    let both = if cx.subtarget().is_big_endian() { second.concat(first) } else { first.concat(second) };
    let cost = |constant| cx.hooks().constant_cost(constant);
    require(cost(both) <= cost(first) + if first == second { 0 } else { cost(second) })?;
    let value = cx.constant(access.ty, &[both], false)?;
    cx.draft(op::G_STORE, &[], &[value.into(), cx.operand(low.inst, 1)], Flags::empty())?;
    cx.with_memory(access)?;
    cx.remove(earlier.inst);
    cx.remove(root);
    cx.commit()
}
