//! Copies and fills of a known size become loads and stores.

use combiner_runtime::ir::MemOperand;
use combiner_runtime::lang::{Access, Bits, Combiner, Flags, Inst, List, Ty, Value, ops, require};
use combiner_runtime::op;
use combiner_runtime::target::InlineLimits;

/// Without optimization, no more bytes than this are copied or filled in line.
const UNOPTIMIZED_BYTES: u32 = 32;
/// Even a copy that may not call the library is left to the legalizer past this many stores.
const MAX_FORCED_STORES: usize = 1 << 16;

/// One access of an inlined intrinsic.
#[derive(Clone, Copy)]
struct Chunk {
    offset: u32,
    bytes: u32,
}

/// Covers `size` bytes with as few accesses as may be. The last may overlap the one before, unless that is observable.
fn chunks(size: u32, accesses: &[MemOperand], limits: InlineLimits, cx: &Combiner<'_>) -> Option<List<Chunk>> {
    let is_fast = |Chunk { offset, bytes }| {
        accesses.iter().map(|access| access.derive(Ty::scalar(bytes * 8), offset.into())).all(|part| {
            bytes == 1 || cx.hooks().is_fast_access(cx.subtarget(), part.ty, part.align(), part.address_space)
        })
    };
    let may_overlap = accesses.iter().all(MemOperand::is_simple);
    let (mut chunks, mut offset, mut bytes) = (List::new(), 0, limits.widest_bytes);
    while offset < size {
        let left = size - offset;
        while bytes > left || !is_fast(Chunk { offset, bytes }) {
            let overlapping = size.checked_sub(bytes).map(|offset| Chunk { offset, bytes });
            if may_overlap && offset > 0 && left < bytes && bytes / 2 < left && overlapping.is_some_and(is_fast) {
                offset = size - bytes;
                break;
            }
            bytes /= 2;
        }
        require(chunks.len() < limits.stores)?;
        chunks.push(Chunk { offset, bytes });
        offset += bytes;
    }
    Some(chunks)
}

fn address(base: Value, chunk: Chunk, cx: &mut Combiner<'_>) -> Option<Value> {
    if chunk.offset == 0 {
        return Some(base);
    }
    let ty = cx.ty(base);
    let offset = cx.integer(Ty::scalar(ty.bits()), chunk.offset.into())?;
    Some(cx.draft(op::G_PTR_ADD, &[ty], &[base.into(), offset.into()], Flags::NUW | Flags::INBOUNDS)?.get(0))
}

fn store(value: Value, base: Value, chunk: Chunk, whole: MemOperand, cx: &mut Combiner<'_>) -> Option<()> {
    let pointer = address(base, chunk, cx)?;
    cx.draft(op::G_STORE, &[], &[value.into(), pointer.into()], Flags::empty())?;
    cx.with_memory(whole.derive(cx.ty(value), chunk.offset.into()))
}

/// Copies `batch` chunks at a time: first their loads, then their stores.
fn copy(root: Inst, chunks: &[Chunk], batch: usize, cx: &mut Combiner<'_>) -> Option<()> {
    let &[written, read] = cx.memory(root) else { return None };
    require(written.access.contains(Access::STORE) && read.access.contains(Access::LOAD))?;
    let (to, from) = (cx.value(root, 0), cx.value(root, 1));
    for batch in chunks.chunks(batch) {
        let mut values: List<Value> = List::new();
        for &chunk in batch {
            let (ty, pointer) = (Ty::scalar(chunk.bytes * 8), address(from, chunk, cx)?);
            values.push(cx.build(op::G_LOAD, ty, &[pointer])?);
            cx.with_memory(read.derive(ty, chunk.offset.into()))?;
        }
        batch.iter().zip(values).try_for_each(|(&chunk, value)| store(value, to, chunk, written, cx))?;
    }
    Some(())
}

/// A scalar of up to eight bytes, each of which is `byte`.
fn repeated(byte: Value, bytes: u32, cx: &mut Combiner<'_>) -> Option<Value> {
    const ONES: u128 = 0x0101_0101_0101_0101;
    let ty = Ty::scalar(bytes * 8);
    match cx.splat(byte, false) {
        _ if bytes == 1 => Some(byte),
        Some(byte) => cx.constant(ty, &[Bits::new(byte.low() * ONES, ty.bits())], false),
        None => {
            let (wide, ones) = (cx.build(op::G_ZEXT, ty, &[byte])?, cx.integer(ty, ONES as i128)?);
            cx.build(op::G_MUL, ty, &[wide, ones])
        }
    }
}

fn fill(root: Inst, chunks: &[Chunk], cx: &mut Combiner<'_>) -> Option<()> {
    let (&[written], to, byte) = (cx.memory(root), cx.value(root, 0), cx.value(root, 1)) else { return None };
    require(cx.ty(byte) == Ty::scalar(8))?;
    let Some(widest) = chunks.first() else { return Some(()) };
    let word = repeated(byte, widest.bytes.min(8), cx)?;
    for run in chunks.chunk_by(|a, b| a.bytes == b.bytes) {
        let value = match run[0].bytes {
            bytes @ ..=8 => cx.build(op::ZEXT_OR_TRUNC, Ty::scalar(bytes * 8), &[word])?,
            bytes => {
                let words = List::from_elem(word, bytes as usize / 8);
                cx.draft(
                    op::G_BUILD_VECTOR,
                    &[Ty::scalar(64).vector(bytes / 8)],
                    &ops::operands(&words),
                    Flags::empty(),
                )?
                .get(0)
            }
        };
        run.iter().try_for_each(|&chunk| store(value, to, chunk, written, cx))?;
    }
    Some(())
}

pub fn inline_memory_intrinsic(root: Inst, cx: &mut Combiner<'_>) -> Option<()> {
    let (opcode, size) = (cx.opcode(root), u32::try_from(cx.splat(cx.value(root, 2), false)?.unsigned()?).ok()?);
    let mut limits = cx.hooks().inline_limits(cx.subtarget(), &cx.attributes, opcode, size)?;
    if opcode == op::G_MEMCPY_INLINE {
        limits.stores = MAX_FORCED_STORES;
    } else {
        // A volatile copy promises no width of access, only that each byte is touched once.
        require(cx.memory(root).iter().all(|access| !access.access.contains(Access::ATOMIC)))?;
        require(size <= UNOPTIMIZED_BYTES || !cx.attributes.optimize_none)?;
    }
    let chunks = chunks(size, cx.memory(root), limits, cx)?;
    match opcode {
        op::G_MEMSET => fill(root, &chunks, cx),
        // The two ranges may overlap, so nothing is written until all is read.
        op::G_MEMMOVE => copy(root, &chunks, usize::MAX, cx),
        _ => copy(root, &chunks, limits.batch, cx),
    }?;
    cx.remove(root);
    cx.commit()
}

pub use inline_memory_intrinsic as inline_forced_copy;
pub use inline_memory_intrinsic as inline_small_memory_intrinsic;
