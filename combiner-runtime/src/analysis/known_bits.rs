//! The bits that are the same in every lane of a value, on every run on which the lane is not poison.
//!
//! Only the low 128 bits of a lane are tracked. No fact depends on a flag, so dropping one falsifies nothing.

use super::HAS_KNOWN_BITS;
use super::known::{Known, Word};
use crate::ir::{Inst, Value};
use crate::{Bits, Combiner, Ty, op};

impl Combiner<'_> {
    /// What is known of the low 128 bits of each lane of `value`.
    #[inline]
    pub fn known_bits(&mut self, value: Value) -> Known {
        if self.ty(value).bits() <= 64 { self.known_word(value).resize() } else { self.known_from_top(value) }
    }

    /// What is known of the low 64 bits of each lane of `value`.
    #[inline(never)]
    pub fn known_word(&mut self, value: Value) -> Known<u64> {
        match self.known_at_once(value) {
            Some(known) => known,
            None => self.known_from_top(value),
        }
    }

    #[inline(never)]
    fn known_from_top<W: Word>(&mut self, value: Value) -> Known<W> {
        let known = self.work_out_known_bits(value, 0);
        if self.engine.analyses.too_deep.is_none() {
            return known;
        }
        self.mark(value, 0);
        self.finish_deep_query(value, HAS_KNOWN_BITS);
        self.known_bits_at(value, 0)
    }

    #[inline(always)]
    pub(super) fn known_bits_at<W: Word>(&mut self, value: Value, depth: u32) -> Known<W> {
        if W::BITS == 64 { self.narrow_bits_at(value, depth).resize() } else { self.work_out_known_bits(value, depth) }
    }

    #[inline(never)]
    fn narrow_bits_at(&mut self, value: Value, depth: u32) -> Known<u64> {
        match self.known_at_once(value) {
            Some(known) => known,
            None => self.work_out_known_bits(value, depth),
        }
    }

    /// The answer for a value of up to 64 bits, if it takes no work.
    #[inline(always)]
    fn known_at_once(&self, value: Value) -> Option<Known<u64>> {
        if let Some(constant) = self.scalar_constant(value) {
            return (constant.width() <= 64).then(|| Known::exactly(constant.low() as u64).truncate(constant.width()));
        }
        // These are half of all that is asked about.
        if matches!(self.def_opcode(value), op::G_LOAD | op::OTHER | op::OTHER_PURE | op::OTHER_STAYS) {
            return Some(Known::NOTHING);
        }
        self.engine.analyses.has(value, HAS_KNOWN_BITS).then(|| self.engine.analyses.known[value.index()])
    }

    #[inline(never)]
    fn work_out_known_bits<W: Word>(&mut self, value: Value, depth: u32) -> Known<W> {
        if self.ty(value).bits() > 64 {
            return self.work_out_wide_bits(value, depth).resize();
        }
        if W::BITS > 64 {
            return self.narrow_bits_at(value, depth).resize();
        }
        if !self.may_descend(value, HAS_KNOWN_BITS, depth) {
            return Known::NOTHING;
        }
        let known = self.known_bits_from(value, Some(depth + 1));
        self.remember_known_bits(value, known);
        known.resize()
    }

    #[cold]
    fn work_out_wide_bits(&mut self, value: Value, depth: u32) -> Known {
        if self.engine.analyses.has(value, HAS_KNOWN_BITS) {
            return self.engine.analyses.known_wide[&value];
        }
        if !self.may_descend(value, HAS_KNOWN_BITS, depth) {
            return Known::NOTHING;
        }
        let known: Known = self.known_bits_from(value, Some(depth + 1));
        self.engine.analyses.known_wide.insert(value, known);
        self.remember_known_bits(value, known.resize());
        known
    }

    #[inline(always)]
    fn remember_known_bits(&mut self, value: Value, known: Known<u64>) {
        if self.engine.analyses.too_deep.is_none() {
            self.mark(value, HAS_KNOWN_BITS);
            self.engine.analyses.known[value.index()] = known;
        }
    }

    /// What the instruction of `value` and its constant operands say of it.
    pub(super) fn glance_at_bits<W: Word>(&mut self, value: Value) -> Known<W> {
        if self.ty(value).bits() <= 64 {
            self.known_bits_from::<u64>(value, None).resize()
        } else {
            self.known_bits_from::<u128>(value, None).resize()
        }
    }

    /// What is known of an operand. With no `depth`, only constants are.
    #[inline(always)]
    fn known_operand<W: Word>(&mut self, inst: Inst, index: usize, depth: Option<u32>) -> Known<W> {
        let value = self.value(inst, index);
        match depth {
            Some(depth) => self.known_bits_at(value, depth),
            None => self.known_if_constant(value),
        }
    }

    #[inline(never)]
    fn known_if_constant<W: Word>(&self, value: Value) -> Known<W> {
        self.splat(value, false)
            .map_or(Known::NOTHING, |constant| Known::exactly(W::of(constant.low())).truncate(constant.width()))
    }

    fn known_in_common<W: Word>(
        &mut self,
        inst: Inst,
        operands: std::ops::Range<usize>,
        depth: Option<u32>,
    ) -> Known<W> {
        let mut common = Known::EVERYTHING;
        for index in operands {
            common = common.common(self.known_operand(inst, index, depth));
            if common == Known::NOTHING {
                break;
            }
        }
        common
    }

    fn known_bits_from<W: Word>(&mut self, value: Value, depth: Option<u32>) -> Known<W> {
        let (inst, ty) = (self.def(value), self.ty(value));
        let known =
            self.known_moved_bits(value, inst, ty, depth).or_else(|| self.known_computed_bits(value, inst, ty, depth));
        // Bits that are both zero and one are those of a value that is always poison.
        known
            .map(|known| known.truncate(ty.bits()))
            .filter(|known| known.zero & known.one == W::ZERO)
            .unwrap_or(Known::NOTHING)
    }

    /// The opcodes that work at any width.
    #[inline]
    fn known_moved_bits<W: Word>(&mut self, value: Value, inst: Inst, ty: Ty, depth: Option<u32>) -> Option<Known<W>> {
        let operand = |cx: &mut Self, index| cx.known_operand::<W>(inst, index, depth);
        let source = |cx: &Self| cx.ty(cx.value(inst, 1));
        Some(match self.def_opcode(value) {
            op::G_CONSTANT | op::G_FCONSTANT => Known::exactly(W::of(self.scalar_constant(value)?.low())),
            op::COPY if source(self).has_shape_of(ty) => operand(self, 1),
            op::G_TRUNC | op::G_ANYEXT | op::G_SPLAT_VECTOR | op::G_EXTRACT_VECTOR_ELT => operand(self, 1),
            op::G_ZEXT | op::G_PTRTOINT | op::G_INTTOPTR => operand(self, 1).zext(source(self).bits()),
            op::G_SEXT => operand(self, 1).sext(source(self).bits().min(W::BITS)),
            op::G_FREEZE if depth.is_some() && self.is_never_poison(self.value(inst, 1)) => operand(self, 1),
            op::G_AND | op::G_PTRMASK if self.ty(self.value(inst, 2)).bits() == ty.bits() => {
                let (a, b) = (operand(self, 1), operand(self, 2));
                Known { zero: a.zero | b.zero, one: a.one & b.one }
            }
            op::G_OR => {
                let (a, b) = (operand(self, 1), operand(self, 2));
                Known { zero: a.zero & b.zero, one: a.one | b.one }
            }
            op::G_XOR => {
                let a = Some(operand(self, 1)).filter(|a| *a != Known::NOTHING)?;
                let b = operand(self, 2);
                Known { zero: a.zero & b.zero | a.one & b.one, one: a.zero & b.one | a.one & b.zero }
            }
            // With `nsz`, a zero may come out with either sign.
            op::G_SELECT if !self.flags(inst).contains(crate::Flags::NSZ) => self.known_in_common(inst, 2..4, depth),
            op::G_SMIN | op::G_SMAX | op::G_INSERT_VECTOR_ELT => self.known_in_common(inst, 1..3, depth),
            op::G_BUILD_VECTOR | op::G_BUILD_VECTOR_TRUNC | op::G_CONCAT_VECTORS => {
                self.known_in_common(inst, 1..self.operands(inst).len(), depth)
            }
            op::G_SHUFFLE_VECTOR => {
                let (mask, lanes) = (self.as_mask(self.operand(inst, 3))?, source(self).lanes() as i32);
                let (least, most) = (mask.iter().min().filter(|pick| **pick >= 0)?, mask.iter().max()?);
                self.known_in_common(inst, if *least < lanes { 1 } else { 2 }..if *most < lanes { 2 } else { 3 }, depth)
            }
            op::G_PHI => self.known_phi_bits(inst, depth?),
            op::G_ZEXTLOAD => Known::fits(self.access(inst)?.ty.size() / ty.lanes()),
            op::G_UNMERGE_VALUES => {
                let whole = self.sources(inst)[0].value();
                let (part, whole_ty) = (self.result_index(value)?, self.ty(whole));
                let offset =
                    if whole_ty.is_vector() { (whole_ty.bits() == ty.bits()).then_some(0)? } else { part * ty.bits() };
                self.known_operand::<u128>(inst, self.results(inst).len(), depth)
                    .map(|bits| bits.unbounded_shr(offset))
                    .resize()
            }
            op::G_MERGE_VALUES => {
                let width = source(self).bits();
                (0..(ty.bits() / width).min(W::BITS.div_ceil(width))).fold(Known::NOTHING, |all, part| {
                    let known = operand(self, 1 + part as usize).map(|bits| bits.unsigned_shl(part * width));
                    Known { zero: all.zero | known.zero, one: all.one | known.one }
                })
            }
            _ => return None,
        })
    }

    fn known_phi_bits<W: Word>(&mut self, phi: Inst, depth: u32) -> Known<W> {
        let mut common = Known::EVERYTHING;
        // Inputs that come round a loop are the cheapest to look at, and the likeliest to be unknown.
        for wants_forward in [false, true] {
            for index in (1..self.operands(phi).len()).step_by(2) {
                let input = self.value(phi, index);
                if common != Known::NOTHING && self.is_forward_input(phi, input) == wants_forward {
                    common = common.common(match wants_forward {
                        true => self.known_bits_at(input, depth),
                        false if self.is_defined(input) && self.ty(input) != Ty::NONE => self.glance_at_bits(input),
                        false => Known::NOTHING,
                    });
                }
            }
        }
        common
    }

    /// The opcodes whose high bits matter to their low ones, or that count on seeing all of them.
    #[inline]
    fn known_computed_bits<W: Word>(
        &mut self,
        value: Value,
        inst: Inst,
        ty: Ty,
        depth: Option<u32>,
    ) -> Option<Known<W>> {
        let width = Some(ty.bits()).filter(|width| *width <= W::BITS)?;
        let operand = |cx: &mut Self, index| cx.known_operand::<W>(inst, index, depth);
        let something = |cx: &mut Self, index| Some(operand(cx, index)).filter(|known| *known != Known::NOTHING);
        let immediate = |cx: &Self| u32::try_from(cx.as_immediate(cx.operand(inst, 2))?).ok();
        let amount = |cx: &Self, index| cx.constant_below(cx.value(inst, index), width);
        // A shift by the width or more makes poison, of which anything holds.
        let shift = |by: W| by.into().min((W::BITS - 1).into()) as u32;
        let truth = |cx: &Self| {
            (!ty.is_vector() || !cx.hooks().vector_true_is_all_ones(cx.subtarget())).then(|| Known::fits(1))
        };
        Some(match self.def_opcode(value) {
            op::G_ADD => something(self, 1)?.add(operand(self, 2), false),
            op::G_PTR_ADD if self.ty(self.value(inst, 2)).bits() == width => {
                something(self, 1)?.add(operand(self, 2), false)
            }
            op::G_SUB => something(self, 1)?.add(operand(self, 2).not(), true),
            op::G_MUL => {
                let (a, b) = (operand(self, 1), operand(self, 2));
                let high = a.max(width).checked_mul(&b.max(width)).map_or(Known::NOTHING, Known::at_most);
                Known {
                    zero: high.zero | W::low(a.zero.trailing_ones() + b.zero.trailing_ones()),
                    one: a.one & b.one & W::one(),
                }
            }
            op::G_UMULH if width <= 64 => {
                let (a, b): (u128, u128) = (operand(self, 1).max(width).into(), operand(self, 2).max(width).into());
                Known::at_most(W::of((a * b) >> width))
            }
            op::G_UDIV => Known::at_most(operand(self, 1).max(width) / operand(self, 2).one.max(W::one())),
            op::G_UREM => {
                Known::at_most(operand(self, 1).max(width).min(operand(self, 2).max(width).saturating_sub(W::one())))
            }
            op::G_UMIN | op::G_UMAX => {
                let (a, b) = (operand(self, 1), operand(self, 2));
                let limit = if self.def_opcode(value) == op::G_UMIN { a.max(width).min(b.max(width)) } else { W::ONES };
                Known { zero: a.zero & b.zero | Known::at_most(limit).zero, one: a.one & b.one }
            }
            op::G_SHL => match (operand(self, 1), amount(self, 2)) {
                (a, Some(by)) => Known { zero: a.zero.unsigned_shl(by) | W::low(by), one: a.one.unsigned_shl(by) },
                (a, None) => {
                    let by = operand(self, 2);
                    let most = shift(by.max(self.ty(self.value(inst, 2)).bits()));
                    let high = Known::<W>::fits(W::BITS - a.max(width).leading_zeros() + most);
                    Known { zero: high.zero | W::low(a.zero.trailing_ones() + shift(by.one)), one: W::ZERO }
                }
            },
            op::G_LSHR => match (operand(self, 1), amount(self, 2)) {
                (a, Some(by)) => a.map(|bits| bits.unsigned_shr(by)).zext(width - by),
                (a, None) => Known::at_most(a.max(width).unsigned_shr(shift(operand(self, 2).one))),
            },
            op::G_ASHR => match (something(self, 1)?, amount(self, 2)) {
                (a, Some(by)) => a.map(|bits| bits.unsigned_shr(by)).sext(width - by),
                (a, None) => a.truncate(width).map(|bits| bits & !W::low(width - a.sign_bits(width))),
            },
            op::G_SEXT_INREG | op::G_ASSERT_SEXT => operand(self, 1).sext(immediate(self)?),
            op::G_ASSERT_ZEXT => operand(self, 1).zext(immediate(self)?),
            op::G_ASSERT_ALIGN => {
                let (a, below) =
                    (operand(self, 1), W::of((immediate(self).filter(|align| align.is_power_of_two())? - 1).into()));
                Known { zero: a.zero | below, one: a.one & !below }
            }
            op::G_UBFX | op::G_SBFX => {
                let count = self.constant_below(self.value(inst, 3), width + 1).filter(|count| *count > 0)?;
                let field =
                    amount(self, 2).map_or(Known::NOTHING, |lsb| operand(self, 1).map(|bits| bits.unsigned_shr(lsb)));
                if self.def_opcode(value) == op::G_UBFX { field.zext(count) } else { field.sext(count) }
            }
            op::G_ICMP | op::G_FCMP => truth(self)?,
            op::G_UADDO
            | op::G_SADDO
            | op::G_USUBO
            | op::G_SSUBO
            | op::G_UMULO
            | op::G_SMULO
            | op::G_UADDE
            | op::G_SADDE
            | op::G_USUBE
            | op::G_SSUBE => truth(self).filter(|_| self.value(inst, 1) == value)?,
            op::G_CTLZ | op::G_CTLZ_ZERO_UNDEF | op::G_CTTZ | op::G_CTTZ_ZERO_UNDEF | op::G_CTPOP => {
                Known::at_most(W::of(self.ty(self.value(inst, 1)).bits().into()))
            }
            op::G_BSWAP => something(self, 1)?.map(|bits| W::of(Bits::new(bits.into(), width).reverse(8).low())),
            op::G_BITREVERSE => something(self, 1)?.map(|bits| bits.reverse_bits().unsigned_shr(W::BITS - width)),
            opcode => Known::fits(self.hooks().unsigned_width(opcode)?),
        })
    }

    /// Which result of its instruction `value` is, among the first few.
    pub(super) fn result_index(&self, value: Value) -> Option<u32> {
        self.results(self.def(value))
            .iter()
            .take(256)
            .position(|result| result.value() == value)
            .map(|index| index as u32)
    }

    /// Whether every lane of `value` is known to have exactly one bit set.
    pub fn is_known_pow2(&mut self, mut value: Value) -> bool {
        if self.def_opcode(value) == op::G_ZEXT {
            value = self.value(self.def(value), 1);
        }
        // A single bit that is shifted from the very end stays in the value unless the shift is poison.
        let shifted = |cx: &Self| cx.splat(cx.value(cx.def(value), 1), false);
        match self.def_opcode(value) {
            op::G_SHL => shifted(self).is_some_and(|constant| constant.is(1)),
            op::G_LSHR => shifted(self).is_some_and(|constant| constant.is_negative() && constant.count_ones() == 1),
            _ => self.lane_constants(value, false).is_some_and(|lanes| lanes.iter().all(|lane| lane.count_ones() == 1)),
        }
    }
}
