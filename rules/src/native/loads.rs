//! Loads whose users, or whose neighbours, decide what they become.

use combiner_runtime::lang::{Combiner, Flags, Inst, List, Opcode, Ty, Value, require};
use combiner_runtime::{Takeover, externs, op};

use super::MAX_USERS;

/// The load that does the work of `extension` after `load`.
fn fused(extension: Opcode, load: Opcode) -> Option<Opcode> {
    match (extension, load) {
        (op::G_ANYEXT, _) | (op::G_ZEXT | op::G_SEXT, op::G_ZEXTLOAD) | (op::G_SEXT, op::G_SEXTLOAD) => Some(load),
        (op::G_ZEXT, op::G_LOAD) => Some(op::G_ZEXTLOAD),
        (op::G_SEXT, op::G_LOAD) => Some(op::G_SEXTLOAD),
        _ => None,
    }
}

pub fn extend_shared_load(root: Inst, cx: &mut Combiner<'_>) -> Option<()> {
    let narrow = cx.value(root, 1);
    let load = cx.def(narrow);
    require(cx.use_count(narrow) <= MAX_USERS && fused(cx.opcode(root), cx.opcode(load)).is_some())?;
    let extensions: List<_> =
        cx.users(narrow).filter_map(|user| Some((user, fused(cx.opcode(user), cx.opcode(load))?))).collect();
    // A sign costs the most to extend afterwards, and any bits the least.
    let merit = |&(user, opcode): &(Inst, Opcode)| {
        (cx.opcode(user) != op::G_ANYEXT, opcode == op::G_SEXTLOAD, cx.ty(cx.value(user, 0)).bits())
    };
    let (best, opcode) = extensions.iter().copied().max_by_key(merit)?;
    let (ty, size) = (cx.ty(cx.value(best, 0)), cx.access(load)?.ty.size());

    cx.insert_before(load);
    let wide = cx.build(opcode, ty, &[cx.value(load, 1)])?;
    cx.take_over(Takeover { access: load, size, offset: 0 })?;
    let low = cx.build(op::G_TRUNC, cx.ty(narrow), &[wide])?;
    for (user, _) in extensions.into_iter().filter(|&(_, wanted)| wanted == opcode || wanted == op::G_LOAD) {
        let resize = match opcode {
            _ if cx.opcode(user) == op::G_ANYEXT => op::ANYEXT_OR_TRUNC,
            op::G_SEXTLOAD => op::SEXT_OR_TRUNC,
            _ => op::ZEXT_OR_TRUNC,
        };
        let old = cx.value(user, 0);
        cx.insert_before(user);
        let new = cx.build(resize, cx.ty(old), &[wide])?;
        cx.replace(old, new)?;
        cx.remove(user);
    }
    cx.replace(narrow, low)?;
    cx.remove(load);
    cx.commit()
}

/// A narrow load, and where it lands in a wider value.
struct Piece {
    load: Inst,
    /// Its distance in bytes from the pointer that all pieces share.
    offset: i64,
    size: u32,
    shift: u32,
}

/// The pieces that `root` joins, lowest address first.
fn pieces(root: Inst, cx: &mut Combiner<'_>) -> Option<List<Piece>> {
    let width = cx.ty(cx.value(root, 0)).bits();
    let mut open: List<Value> = List::from_slice(&[cx.value(root, 1), cx.value(root, 2)]);
    let (mut pieces, mut shared_base) = (List::new(), None);
    while let Some(value) = open.pop() {
        require(
            matches!(cx.def_opcode(value), op::G_OR | op::G_SHL | op::G_ZEXTLOAD) && open.len() + pieces.len() < 16,
        )?;
        require(cx.has_uses(value, 1))?;
        let inst = cx.def(value);
        let (loaded, shift) = match cx.opcode(inst) {
            op::G_OR => {
                open.extend([cx.value(inst, 1), cx.value(inst, 2)]);
                continue;
            }
            op::G_SHL => (cx.value(inst, 1), cx.constant_below(cx.value(inst, 2), width)?),
            _ => (value, 0),
        };
        require(cx.def_opcode(loaded) == op::G_ZEXTLOAD && cx.has_uses(loaded, 1))?;
        let load = cx.def(loaded);
        let (access, pointer) = (cx.access(load).filter(|access| access.is_simple())?, cx.value(load, 1));
        let (base, offset) = cx.base_and_offset(pointer);
        require(*shared_base.get_or_insert(base) == base && access.ty.size().is_multiple_of(8))?;
        pieces.push(Piece { load, offset, size: access.ty.size(), shift });
    }
    pieces.sort_by_key(|piece| piece.offset);
    Some(pieces)
}

pub fn load_or_combine(root: Inst, cx: &mut Combiner<'_>) -> Option<()> {
    let pieces = pieces(root, cx)?;
    let (result, lowest) = (cx.value(root, 0), &pieces[0]);
    let (ty, size) = (cx.ty(result), pieces.iter().map(|piece| piece.size).sum::<u32>());
    require(pieces.array_windows().all(|[a, b]| a.offset.checked_add(i64::from(a.size / 8)) == Some(b.offset)))?;
    require(size.is_power_of_two() && size <= ty.bits())?;
    let start = |piece: &Piece| (piece.offset - lowest.offset) as u32 * 8;
    let rises = pieces.iter().all(|piece| piece.shift == start(piece));
    let falls = pieces.iter().all(|piece| piece.shift == size - start(piece) - piece.size);
    let (is_straight, is_reversed) = if cx.subtarget().is_big_endian() { (falls, rises) } else { (rises, falls) };
    // Swapping the bytes would also swap them within a wider piece.
    require(is_straight || is_reversed && size == ty.bits() && pieces.iter().all(|piece| piece.size == 8))?;
    // Where a target has no instruction for it, LLVM 22 expands a swap of 64 bits with a wrong mask.
    require(is_straight || size < 64 || externs::is_legal(op::G_BSWAP, &[ty], cx)?)?;

    require(pieces.iter().all(|piece| cx.block(piece.load) == cx.block(lowest.load)))?;
    let last =
        pieces.iter().map(|piece| piece.load).reduce(|last, load| if cx.precedes(last, load) { load } else { last })?;
    require(pieces.iter().all(|piece| piece.load == last || cx.is_memory_unchanged(piece.load, last)))?;
    let access = cx.access(lowest.load)?.widen(Ty::scalar(size));
    require(cx.hooks().is_fast_access(cx.subtarget(), access.ty, access.align(), access.address_space))?;

    cx.insert_before(last);
    let opcode = if size == ty.bits() { op::G_LOAD } else { op::G_ZEXTLOAD };
    let loaded = cx.draft(opcode, &[ty], &[cx.operand(lowest.load, 1)], Flags::empty())?.get(0);
    cx.with_memory(access)?;
    let value = if is_straight { loaded } else { cx.build(op::G_BSWAP, ty, &[loaded])? };
    cx.replace(result, value)?;
    cx.remove(root);
    cx.commit()
}
