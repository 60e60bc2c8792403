//! The constants that registers hold.

use crate::ir::{Function, Operand, Value};
use crate::lang::List;
use crate::opcode::Opcode;
use crate::{Bits, op};

/// The opcodes whose result can be a constant, `G_CONSTANT` first.
pub(crate) const CONSTANT_HOLDERS: [Opcode; 6] =
    [op::G_CONSTANT, op::G_FCONSTANT, op::COPY, op::G_BUILD_VECTOR, op::G_BUILD_VECTOR_TRUNC, op::G_SPLAT_VECTOR];

/// Whether the opcode is one of those, but for `G_CONSTANT`.
#[inline]
fn may_hold_constant(opcode: Opcode) -> bool {
    let [_, a, b, c, d, e] = CONSTANT_HOLDERS;
    opcode == a || opcode == b || opcode == c || opcode == d || opcode == e
}

#[inline]
fn cut(constant: Bits, width: u32) -> Bits {
    if constant.width() == width {
        constant
    } else {
        std::hint::cold_path();
        constant.zext(width)
    }
}

impl Function {
    /// The constant that every lane of `value` holds. A `G_FCONSTANT` counts only if `is_float_too`.
    #[inline]
    pub fn splat(&self, value: Value, is_float_too: bool) -> Option<Bits> {
        // Only `G_BUILD_VECTOR_TRUNC` and `G_SPLAT_VECTOR` have lanes that are narrower than their source.
        Some(cut(*self.splat_source(value, is_float_too)?, self.ty(value).bits()))
    }

    /// Whether [`Self::splat`] has an answer. Decision trees ask this more than anything but opcodes.
    #[inline]
    pub fn is_splat(&self, value: Value, is_float_too: bool) -> bool {
        self.splat_source(value, is_float_too).is_some()
    }

    #[inline(always)]
    fn splat_source(&self, value: Value, is_float_too: bool) -> Option<&Bits> {
        match self.def_opcode(value) {
            op::G_CONSTANT => Some(self.constant_of(value)),
            op::G_FCONSTANT if is_float_too => Some(self.constant_of(value)),
            opcode if may_hold_constant(opcode) => self.splat_behind(value, is_float_too),
            _ => None,
        }
    }

    /// A first look at whether `value` is a constant other than by `G_CONSTANT`. Most copies and vectors are not.
    #[inline(always)]
    fn may_hide_constant(&self, value: Value) -> bool {
        let opcode = self.def_opcode(value);
        may_hold_constant(opcode) && (opcode == op::G_FCONSTANT || self.may_be_constant(self.value(self.def(value), 1)))
    }

    /// A first look at whether [`Self::lane_constants`] has an answer.
    #[inline]
    pub fn may_be_constant(&self, value: Value) -> bool {
        self.def_opcode(value) == op::G_CONSTANT || may_hold_constant(self.def_opcode(value))
    }

    /// The constant of [`Self::splat`], read as unsigned.
    #[inline(always)]
    pub fn unsigned_splat(&self, value: Value, is_float_too: bool) -> Option<i128> {
        match self.narrow_integer(value) {
            Some(constant) => constant.unsigned(),
            None if self.may_be_constant(value) => self.read_splat(value, is_float_too, Bits::unsigned),
            None => None,
        }
    }

    /// The constant of [`Self::splat`], read as signed.
    #[inline(always)]
    pub fn signed_splat(&self, value: Value, is_float_too: bool) -> Option<i128> {
        match self.narrow_integer(value) {
            Some(constant) => constant.signed(),
            None if self.may_be_constant(value) => self.read_splat(value, is_float_too, Bits::signed),
            None => None,
        }
    }

    /// The constant of a `G_CONSTANT` that fits one word, as nearly all do.
    #[inline(always)]
    fn narrow_integer(&self, value: Value) -> Option<Bits> {
        (self.def_opcode(value) == op::G_CONSTANT)
            .then(|| *self.constant_of(value))
            .filter(|constant| constant.width() <= 64)
    }

    #[inline(never)]
    fn read_splat(&self, value: Value, is_float_too: bool, read: fn(Bits) -> Option<i128>) -> Option<i128> {
        read(self.splat(value, is_float_too)?)
    }

    #[inline(never)]
    fn splat_behind(&self, value: Value, is_float_too: bool) -> Option<&Bits> {
        // After bank selection, most constants are behind a copy, and most copies are of something else.
        let source = if self.def_opcode(value) == op::COPY { self.value(self.def(value), 1) } else { value };
        match self.def_opcode(source) {
            op::G_FCONSTANT if !is_float_too => None,
            op::G_CONSTANT | op::G_FCONSTANT => (self.ty(source) == self.ty(value)).then(|| self.constant_of(source)),
            opcode if may_hold_constant(opcode) && self.may_hide_constant(source) => {
                self.splat_of_lanes(value, is_float_too)
            }
            _ => None,
        }
    }

    #[inline(never)]
    fn splat_of_lanes(&self, value: Value, is_float_too: bool) -> Option<&Bits> {
        let (first, rest) = self.lane_registers(value)?.split_first()?;
        let constant = self.lane_constant(*first, value, is_float_too)?;
        let is_alike =
            |lane: &Operand| lane == first || self.lane_constant(*lane, value, is_float_too) == Some(constant);
        rest.iter().all(is_alike).then(|| self.constant_of(self.behind_copies(first.value())))
    }

    /// The constant in each lane of `value`, if all are constants.
    #[inline(always)]
    pub fn lane_constants(&self, value: Value, is_float_too: bool) -> Option<List<Bits>> {
        let mut lanes = List::new();
        self.push_lane_constants(value, is_float_too, &mut lanes)?;
        Some(lanes)
    }

    /// The list is large, so it is filled where it will stay.
    fn push_lane_constants(&self, value: Value, is_float_too: bool, lanes: &mut List<Bits>) -> Option<()> {
        for lane in self.lane_registers(value).filter(|_| !self.ty(value).is_scalable())? {
            lanes.push(self.lane_constant(*lane, value, is_float_too)?);
        }
        Some(())
    }

    /// The registers in the lanes of `value`, if they may be constants.
    #[inline]
    fn lane_registers(&self, value: Value) -> Option<&[Operand]> {
        let value = self.behind_copies(value);
        match self.def_opcode(value) {
            op::G_BUILD_VECTOR | op::G_BUILD_VECTOR_TRUNC | op::G_SPLAT_VECTOR => Some(self.sources(self.def(value))),
            op::G_CONSTANT | op::G_FCONSTANT => Some(self.results(self.def(value))),
            _ => None,
        }
    }

    /// The constant in the register `lane`, cut to the lanes of `whole`.
    #[inline]
    fn lane_constant(&self, lane: Operand, whole: Value, is_float_too: bool) -> Option<Bits> {
        let (lane, width) = (self.behind_copies(lane.value()), self.ty(whole).bits());
        let constant =
            self.scalar_constant(lane).filter(|_| is_float_too || self.def_opcode(lane) == op::G_CONSTANT)?;
        Some(cut(constant, width))
    }

    /// Whether `value` is a constant, a vector of constants, or a constant that is hidden from folding.
    #[inline]
    pub fn is_constant(&self, value: Value) -> bool {
        matches!(self.def_opcode(value), op::G_CONSTANT | op::G_CONSTANT_FOLD_BARRIER)
            || self.may_hide_constant(value) && self.has_constant_lanes(value)
    }

    #[inline(never)]
    fn has_constant_lanes(&self, value: Value) -> bool {
        let is_constant = |lane: &Operand| self.scalar_constant(self.behind_copies(lane.value())).is_some();
        self.lane_registers(value).is_some_and(|lanes| lanes.iter().all(is_constant))
    }

    /// The pointer that `address` is a constant distance from, and that distance.
    #[inline]
    pub fn base_and_offset(&self, address: Value) -> (Value, i64) {
        let step = (self.def_opcode(address) == op::G_PTR_ADD).then(|| self.def(address));
        let offset = |step| self.signed_splat(self.value(step, 2), false)?.try_into().ok();
        step.and_then(|step| Some((self.value(step, 1), offset(step)?))).unwrap_or((address, 0))
    }

    /// The register that `value` is a copy of, a few copies back at most.
    #[inline]
    pub fn behind_copies(&self, value: Value) -> Value {
        if self.def_opcode(value) == op::COPY { self.follow_copies(value) } else { value }
    }

    #[inline(never)]
    fn follow_copies(&self, mut value: Value) -> Value {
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
