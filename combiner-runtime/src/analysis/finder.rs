//! The value finder: follows a range of bits back to the register that it came from.

use crate::ir::{Stage, Value};
use crate::lang::{List, require};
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

/// What can stand for a range of bits.
enum Source {
    Register(Value),
    Constant(Bits),
    Undefined,
}

/// The opcodes that the finder can see behind.
#[inline(always)]
#[rustfmt::skip]
fn moves_bits(opcode: crate::opcode::Opcode) -> bool {
    use op::*;
    matches!(opcode,
        G_IMPLICIT_DEF | G_CONSTANT | G_FCONSTANT | COPY | G_BITCAST | G_MERGE_VALUES | G_CONCAT_VECTORS | G_BUILD_VECTOR
        | G_BUILD_VECTOR_TRUNC | G_UNMERGE_VALUES | G_EXTRACT | G_INSERT | G_INSERT_VECTOR_ELT | G_EXTRACT_VECTOR_ELT
        | G_SHUFFLE_VECTOR | G_TRUNC | G_LSHR | G_ASHR | G_ZEXT | G_SEXT | G_ANYEXT)
}

impl Combiner<'_> {
    /// A register of type `ty` that holds the bits of `value` from `offset` up, and lies further back than `value`.
    pub fn source_of(&mut self, value: Value, offset: u32, ty: Ty) -> Option<Value> {
        match self.find(value, offset, ty)? {
            Source::Register(found) => Some(found),
            Source::Undefined => self.build(op::G_IMPLICIT_DEF, ty, &[]),
            Source::Constant(bits) if !ty.is_vector() => self.constant(ty, &[bits], false),
            Source::Constant(bits) => {
                let lanes: List<_> = (0..ty.lanes()).map(|lane| bits.extract(lane * ty.bits(), ty.bits())).collect();
                self.constant(ty, &lanes, false)
            }
        }
    }

    /// Whether [`Self::source_of`] has an answer. Nothing is drafted.
    pub fn has_source(&mut self, value: Value, offset: u32, ty: Ty) -> bool {
        self.find(value, offset, ty).is_some()
    }

    /// A first look at whether any of the bits of `value` can be followed further back.
    #[inline]
    pub fn has_origin(&self, value: Value) -> bool {
        moves_bits(self.def_opcode(value))
    }

    /// A register that holds exactly `parts` end to end, of type `ty` if there is one.
    #[inline]
    pub fn whole_of(&mut self, parts: &[Value], ty: Ty) -> Option<Value> {
        // Most parts are computed, not cut from anything.
        require(parts.len() == 1 || parts.iter().all(|&part| moves_bits(self.def_opcode(part))))?;
        self.find_whole(parts, ty)
    }

    fn find_whole(&mut self, parts: &[Value], ty: Ty) -> Option<Value> {
        let (&first, size) = (parts.first()?, self.ty(*parts.first()?).size());
        require(!ty.is_scalable() && size.checked_mul(parts.len().try_into().ok()?)? == ty.size())?;
        if parts.iter().all(|&part| self.def_opcode(part) == op::G_IMPLICIT_DEF) {
            return self.build(op::G_IMPLICIT_DEF, ty, &[]);
        }
        let mut found = None;
        for (whole, offset) in self.trail(first, size) {
            let holds = |(index, &part): (u32, &Value)| self.trail(part, size).any(|at| at == (whole, index * size));
            if offset == 0 && self.ty(whole).size() == ty.size() && (0..).zip(parts).skip(1).all(holds) {
                if self.ty(whole) == ty {
                    return Some(whole);
                }
                found = found.or(Some(whole));
            }
        }
        found
    }

    /// The nearest vector, and the lane of it, whose low bits the scalar `value` was taken from.
    pub fn lane_origin(&self, value: Value) -> Option<(Value, u32)> {
        let width = Some(self.ty(value)).filter(|ty| !ty.is_vector())?.bits();
        let (vector, offset) = self.trail(value, width).find(|&(holder, _)| self.ty(holder).is_vector())?;
        let lane = self.ty(vector).bits();
        (lane >= width && offset % lane == 0).then_some((vector, offset / lane))
    }

    /// The registers that the low `size` bits of `value` passed through, nearest first, and where they lay in each.
    fn trail(&self, value: Value, size: u32) -> impl Iterator<Item = (Value, u32)> {
        // Unlike `successors`, this works out no step before it is asked for.
        let mut at = (value, 0);
        (0..MAX_STEPS).map_while(move |step| {
            at = if step == 0 { at } else { Some(self.step_back(at, size)).filter(|earlier| *earlier != at)? };
            Some(at)
        })
    }

    /// One register further back, or else the same one.
    #[inline(never)]
    fn step_back(&self, (value, offset): (Value, u32), size: u32) -> (Value, u32) {
        match self.origin_of(value, offset, size) {
            Some(Origin::Register(source, at)) if !self.ty(source).is_scalable() => (source, at),
            _ => (value, offset),
        }
    }

    #[inline(always)]
    fn find(&mut self, mut value: Value, mut offset: u32, ty: Ty) -> Option<Source> {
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
                    return Some(Source::Undefined);
                }
                Some(Origin::Constant(bits))
                    if !ty.is_pointer() && (!is_exact || self.scalar_constant(value).is_none()) =>
                {
                    return Some(Source::Constant(bits));
                }
                _ => break,
            }
        }
        if found.is_none() {
            self.watch(value);
        }
        found.map(Source::Register)
    }

    #[inline(always)]
    fn origin_of(&self, value: Value, offset: u32, size: u32) -> Option<Origin> {
        require(moves_bits(self.def_opcode(value)))?;
        let (inst, ty) = (self.def(value), self.ty(value));
        let (source, end) = (|index| self.value(inst, index), offset + size);
        // The piece that holds the whole range, among pieces of this size, and the offset within that piece.
        let piece =
            |width: u32| (offset % width + size <= width).then_some(((offset / width) as usize, offset % width));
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
