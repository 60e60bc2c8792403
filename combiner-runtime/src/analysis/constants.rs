//! The constants that registers hold.

use crate::ir::{Function, Value};
use crate::lang::List;
use crate::opcode::Opcode;
use crate::{Bits, op};

/// The opcodes besides `G_CONSTANT` whose result can be a constant.
#[inline]
fn may_hold_constant(opcode: Opcode) -> bool {
    matches!(opcode, op::G_FCONSTANT | op::COPY | op::G_BUILD_VECTOR | op::G_BUILD_VECTOR_TRUNC | op::G_SPLAT_VECTOR)
}

impl Function {
    /// The constant that every lane of `value` holds. A `G_FCONSTANT` counts only if `is_float_too`.
    #[inline]
    pub fn splat(&self, value: Value, is_float_too: bool) -> Option<Bits> {
        match self.def_opcode(value) {
            op::G_CONSTANT => self.scalar_constant(value),
            opcode if may_hold_constant(opcode) => self.splat_behind(value, is_float_too),
            _ => None,
        }
    }

    /// Whether [`Self::splat`] has an answer. Decision trees ask this more than anything but opcodes.
    #[inline]
    pub fn is_splat(&self, value: Value, is_float_too: bool) -> bool {
        let opcode = self.def_opcode(value);
        opcode == op::G_CONSTANT || may_hold_constant(opcode) && self.splat_behind(value, is_float_too).is_some()
    }

    /// A first look at whether [`Self::lane_constants`] has an answer.
    #[inline]
    pub fn may_be_constant(&self, value: Value) -> bool {
        self.def_opcode(value) == op::G_CONSTANT || may_hold_constant(self.def_opcode(value))
    }

    /// The constant of [`Self::splat`], read as unsigned.
    #[inline]
    pub fn unsigned_splat(&self, value: Value, is_float_too: bool) -> Option<i128> {
        match self.narrow_integer(value) {
            Some((word, _)) => Some(word.into()),
            None => self.read_splat(value, is_float_too, Bits::unsigned),
        }
    }

    /// The constant of [`Self::splat`], read as signed.
    #[inline]
    pub fn signed_splat(&self, value: Value, is_float_too: bool) -> Option<i128> {
        match self.narrow_integer(value) {
            Some((word, width)) => Some(((word << (64 - width)) as i64 >> (64 - width)).into()),
            None => self.read_splat(value, is_float_too, Bits::signed),
        }
    }

    /// The bits and the width of a `G_CONSTANT` that fits one word, as nearly all do.
    #[inline]
    fn narrow_integer(&self, value: Value) -> Option<(u64, u32)> {
        let constant = self.scalar_constant(value).filter(|_| self.def_opcode(value) == op::G_CONSTANT)?;
        (constant.width() <= 64).then(|| (constant.low() as u64, constant.width()))
    }

    #[inline(never)]
    fn read_splat(&self, value: Value, is_float_too: bool, read: fn(Bits) -> Option<i128>) -> Option<i128> {
        read(self.splat(value, is_float_too)?)
    }

    #[inline(never)]
    fn splat_behind(&self, value: Value, is_float_too: bool) -> Option<Bits> {
        let mut lanes = self.lane_values(value, is_float_too)?;
        let first = lanes.next()??;
        lanes.all(|lane| lane == Some(first)).then_some(first)
    }

    /// The constant in each lane of `value`, if all are constants.
    pub fn lane_constants(&self, value: Value, is_float_too: bool) -> Option<List<Bits>> {
        if self.def_opcode(value) == op::G_CONSTANT {
            let mut lanes = List::new();
            lanes.push(self.scalar_constant(value)?);
            return Some(lanes);
        }
        self.lane_values(value, is_float_too).filter(|_| !self.ty(value).is_scalable())?.collect()
    }

    #[inline]
    fn lane_values(&self, value: Value, is_float_too: bool) -> Option<impl Iterator<Item = Option<Bits>>> {
        let (width, value) = (self.ty(value).bits(), self.behind_copies(value));
        let lanes = match self.def_opcode(value) {
            op::G_BUILD_VECTOR | op::G_BUILD_VECTOR_TRUNC | op::G_SPLAT_VECTOR => self.sources(self.def(value)),
            op::G_CONSTANT | op::G_FCONSTANT => self.results(self.def(value)),
            _ => return None,
        };
        Some(lanes.iter().map(move |lane| {
            let lane = self.behind_copies(lane.value());
            let constant =
                self.scalar_constant(lane).filter(|_| is_float_too || self.def_opcode(lane) == op::G_CONSTANT);
            constant.map(|constant| constant.zext(width))
        }))
    }

    /// Whether `value` is a constant, a vector of constants, or a constant that is hidden from folding.
    #[inline]
    pub fn is_constant(&self, value: Value) -> bool {
        matches!(self.def_opcode(value), op::G_CONSTANT | op::G_CONSTANT_FOLD_BARRIER)
            || self.may_be_constant(value) && self.has_constant_lanes(value)
    }

    fn has_constant_lanes(&self, value: Value) -> bool {
        self.lane_values(value, true).is_some_and(|mut lanes| lanes.all(|lane| lane.is_some()))
    }

    /// The pointer that `address` is a constant distance from, and that distance.
    pub fn base_and_offset(&self, address: Value) -> (Value, i64) {
        let step = (self.def_opcode(address) == op::G_PTR_ADD).then(|| self.def(address));
        let offset = |step| self.signed_splat(self.value(step, 2), false)?.try_into().ok();
        step.and_then(|step| Some((self.value(step, 1), offset(step)?))).unwrap_or((address, 0))
    }

    /// The register that `value` is a copy of, a few copies back at most.
    #[inline]
    pub fn behind_copies(&self, mut value: Value) -> Value {
        for _ in 0..4 {
            if self.def_opcode(value) != op::COPY || self.ty(self.value(self.def(value), 1)) != self.ty(value) {
                break;
            }
            value = self.value(self.def(value), 1);
        }
        value
    }

    /// The constant of `value` as a number below `limit`, such as a shift amount or a lane index.
    #[inline]
    pub fn constant_below(&self, value: Value, limit: u32) -> Option<u32> {
        u32::try_from(self.unsigned_splat(value, false)?).ok().filter(|constant| *constant < limit)
    }
}
