//! The value finder: follows a range of bits back to the register that it came from.

use crate::ir::{Stage, Value};
use crate::{Bits, Combiner, Ty, op};

/// How far back the bits are followed. Each step goes to an operand, so the walk cannot loop; this only keeps many
/// walks along one long chain from taking quadratic time.
const MAX_STEPS: usize = 128;

/// Where a range of bits was one instruction earlier.
enum Origin {
    /// In this register, from this bit up.
    Register(Value, u32),
    Constant(Bits),
    Undefined,
}

impl Combiner<'_> {
    /// A register of type `ty` that holds the bits of `value` from `offset` up, and lies further back than `value`.
    pub fn source_of(&mut self, mut value: Value, mut offset: u32, ty: Ty) -> Option<Value> {
        if ty.is_scalable() || self.ty(value).is_scalable() || offset.checked_add(ty.size())? > self.ty(value).size() {
            return None;
        }
        let mut found = None;
        for step in 0..MAX_STEPS {
            // A constant that is all that is asked for is no news, unless it was found further back.
            let is_exact = self.ty(value) == ty;
            found = if is_exact && step > 0 { Some(value) } else { found };
            match self.origin_of(value, offset, ty.size()) {
                Some(Origin::Register(source, at)) if !self.ty(source).is_scalable() => (value, offset) = (source, at),
                Some(Origin::Undefined) if !is_exact || self.def_opcode(value) != op::G_IMPLICIT_DEF => {
                    return self.build(op::G_IMPLICIT_DEF, ty, &[]);
                }
                Some(Origin::Constant(bits))
                    if !ty.is_pointer() && (!is_exact || self.scalar_constant(value).is_none()) =>
                {
                    let lanes: Vec<_> = (0..ty.lanes()).map(|lane| bits.extract(lane * ty.bits(), ty.bits())).collect();
                    return self.constant(ty, &lanes, false);
                }
                _ => break,
            }
        }
        if found.is_none() {
            self.watch(value);
        }
        found
    }

    fn origin_of(&self, value: Value, offset: u32, size: u32) -> Option<Origin> {
        let (inst, ty) =
            (Some(value).filter(|&value| self.is_defined(value)).map(|value| self.def(value))?, self.ty(value));
        let (source, end) = (|index| self.value(inst, index), offset + size);
        // The piece that holds the whole range, among pieces of this size, and the offset within that piece.
        let piece =
            |width: u32| (offset / width == (end - 1) / width).then_some(((offset / width) as usize, offset % width));
        let inserted = |start: u32, new: Value| match start + self.ty(new).size() {
            stop if start <= offset && end <= stop => Some(Origin::Register(new, offset - start)),
            stop => (end <= start || stop <= offset).then(|| Origin::Register(source(1), offset)),
        };
        let immediate = |index| u32::try_from(self.as_immediate(self.operand(inst, index))?).ok();
        Some(match self.def_opcode(value) {
            op::G_IMPLICIT_DEF => Origin::Undefined,
            op::G_CONSTANT | op::G_FCONSTANT => Origin::Constant(self.scalar_constant(value)?.extract(offset, size)),
            op::COPY
                if self.ty(source(1)) == ty
                    && (self.stage() < Stage::BanksSelected || self.class(source(1)) == self.class(value)) =>
            {
                Origin::Register(source(1), offset)
            }
            op::G_BITCAST if !self.subtarget().is_big_endian() => Origin::Register(source(1), offset),
            op::G_MERGE_VALUES | op::G_CONCAT_VECTORS | op::G_BUILD_VECTOR | op::G_BUILD_VECTOR_TRUNC => {
                let (index, at) = piece(ty.size() / self.sources(inst).len() as u32)?;
                Origin::Register(source(1 + index), at)
            }
            op::G_UNMERGE_VALUES => {
                Origin::Register(self.sources(inst)[0].value(), self.result_index(value)? * ty.size() + offset)
            }
            op::G_EXTRACT => Origin::Register(source(1), immediate(2)? + offset),
            op::G_INSERT => inserted(immediate(3)?, source(2))?,
            op::G_INSERT_VECTOR_ELT => inserted(self.constant_below(source(3), ty.lanes())? * ty.bits(), source(2))?,
            op::G_EXTRACT_VECTOR_ELT => Origin::Register(
                source(1),
                self.constant_below(source(2), self.ty(source(1)).lanes())? * ty.bits() + offset,
            ),
            op::G_SHUFFLE_VECTOR => {
                let ((index, at), lanes) = (piece(ty.bits())?, self.ty(source(1)).lanes());
                match u32::try_from(self.as_mask(self.operand(inst, 3))?[index]) {
                    Ok(pick) => Origin::Register(source(1 + (pick / lanes) as usize), pick % lanes * ty.bits() + at),
                    Err(_) => Origin::Undefined,
                }
            }
            op::G_TRUNC if !ty.is_vector() => Origin::Register(source(1), offset),
            op::G_LSHR | op::G_ASHR if !ty.is_vector() => {
                Origin::Register(source(1), offset + self.constant_below(source(2), ty.bits() - end + 1)?)
            }
            opcode @ (op::G_ZEXT | op::G_SEXT | op::G_ANYEXT) if !ty.is_vector() => {
                match (self.ty(source(1)).bits(), opcode) {
                    (width, _) if end <= width => Origin::Register(source(1), offset),
                    (width, op::G_ZEXT) if offset >= width => Origin::Constant(Bits::zero(size)),
                    (width, op::G_ANYEXT) if offset >= width => Origin::Undefined,
                    _ => return None,
                }
            }
            _ => return None,
        })
    }
}
