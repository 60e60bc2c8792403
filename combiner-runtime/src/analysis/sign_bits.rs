//! How many top bits of every lane of a value are copies of its sign.

use super::HAS_SIGN_BITS;
use crate::ir::{Inst, Value};
use crate::lang::List;
use crate::{Combiner, op};

impl Combiner<'_> {
    /// How many top bits of each lane of `value` are known to be equal; at least 1.
    pub fn sign_bits(&mut self, value: Value) -> u32 {
        let count = self.sign_bits_at(value, 0);
        if self.engine.analyses.too_deep.is_none() {
            return count;
        }
        self.mark(value, 0);
        self.finish_deep_query(value, HAS_SIGN_BITS);
        self.sign_bits_at(value, 0)
    }

    pub(super) fn sign_bits_at(&mut self, value: Value, depth: u32) -> u32 {
        if self.engine.analyses.has(value, HAS_SIGN_BITS) {
            return self.engine.analyses.sign_bits[value.index()];
        }
        if !self.may_descend(value, HAS_SIGN_BITS, depth) {
            return 1;
        }
        let count = self.sign_bits_from(value, Some(depth + 1));
        if self.engine.analyses.too_deep.is_none() {
            self.mark(value, HAS_SIGN_BITS);
            self.engine.analyses.sign_bits[value.index()] = count;
        }
        count
    }

    /// With no `depth`, only the value's own instruction and constant operands are looked at.
    fn sign_bits_from(&mut self, value: Value, depth: Option<u32>) -> u32 {
        let width = self.ty(value).bits();
        let known = |cx: &mut Self| match depth {
            Some(depth) if width <= 64 => cx.known_bits_at::<u64>(value, depth - 1).sign_bits(width),
            Some(depth) => cx.known_bits_at::<u128>(value, depth - 1).sign_bits(width),
            None => cx.glance_at_bits::<u128>(value).sign_bits(width),
        };
        match self.copied_sign_bits(value, self.def(value), depth) {
            _ if width == 0 => 1,
            Some(count)
                if matches!(
                    self.def_opcode(value),
                    op::G_SEXT | op::G_SEXT_INREG | op::G_SEXTLOAD | op::G_PHI | op::G_ASHR
                ) =>
            {
                count.clamp(1, width)
            }
            count => count.unwrap_or(1).max(known(self)).min(width),
        }
    }

    /// A phi holds one of the values that enter the phis around its loop.
    fn phi_sign_bits(&mut self, phi: Inst, depth: u32) -> u32 {
        const MAX_PHIS: usize = 8;
        let (mut phis, mut next, mut least) = (List::from_slice(&[phi]), 0, u32::MAX);
        while let Some(&inst) = phis.get(next) {
            next += 1;
            for index in (1..self.operands(inst).len()).step_by(2) {
                let input = self.value(inst, index);
                least = least.min(match self.is_forward_input(phi, input) {
                    _ if least <= 1 || !self.is_defined(input) => return 1,
                    true => self.sign_bits_at(input, depth),
                    false if phis.contains(&self.def(input)) => continue,
                    false if self.def_opcode(input) == op::G_PHI && phis.len() < MAX_PHIS => {
                        phis.push(self.def(input));
                        continue;
                    }
                    false => self.sign_bits_from(input, None),
                });
            }
        }
        least
    }

    fn copied_sign_bits(&mut self, value: Value, inst: Inst, depth: Option<u32>) -> Option<u32> {
        let ty = self.ty(value);
        let width = ty.bits();
        let source_width = |cx: &Self, index| cx.ty(cx.value(inst, index)).bits();
        let operand = |cx: &mut Self, index| match (cx.scalar_constant(cx.value(inst, index)), depth) {
            (Some(constant), _) => constant.leading_zeros().max((!constant).leading_zeros()),
            (None, Some(depth)) => cx.sign_bits_at(cx.value(inst, index), depth),
            (None, None) => 1,
        };
        let least = |cx: &mut Self, operands: std::ops::Range<usize>| {
            operands.fold(u32::MAX, |least, index| if least > 1 { least.min(operand(cx, index)) } else { 1 })
        };
        let amount = |cx: &Self| cx.constant_below(cx.value(inst, 2), width);
        let count = self.operands(inst).len();
        Some(match self.def_opcode(value) {
            op::G_CONSTANT => operand(self, 0),
            op::COPY if self.ty(self.value(inst, 1)) == ty => operand(self, 1),
            op::G_EXTRACT_VECTOR_ELT => operand(self, 1),
            op::G_FREEZE if depth.is_some() && self.is_never_poison(self.value(inst, 1)) => operand(self, 1),
            op::G_SEXT => operand(self, 1) + width - source_width(self, 1),
            op::G_TRUNC | op::G_BUILD_VECTOR_TRUNC | op::G_SPLAT_VECTOR => {
                least(self, 1..count).checked_sub(source_width(self, 1) - width)?
            }
            op::G_SEXT_INREG | op::G_ASSERT_SEXT => {
                let (own, source) = (width + 1 - self.as_immediate(self.operand(inst, 2))? as u32, operand(self, 1));
                own.max(source)
            }
            op::G_SBFX => width + 1 - self.constant_below(self.value(inst, 3), width + 1).filter(|count| *count > 0)?,
            op::G_SEXTLOAD => (width + 1).checked_sub(self.access(inst)?.ty.size() / ty.lanes())?,
            // A constant that is no valid amount makes poison, of which anything holds.
            op::G_ASHR if amount(self).is_none() && self.scalar_constant(self.value(inst, 2)).is_some() => width,
            op::G_ASHR => operand(self, 1) + amount(self).unwrap_or(0),
            op::G_SHL => operand(self, 1).checked_sub(amount(self)?)?,
            op::G_AND
            | op::G_OR
            | op::G_XOR
            | op::G_SMIN
            | op::G_SMAX
            | op::G_UMIN
            | op::G_UMAX
            | op::G_INSERT_VECTOR_ELT => least(self, 1..3),
            op::G_ADD | op::G_SUB => least(self, 1..3) - 1,
            op::G_MUL => (operand(self, 1) + operand(self, 2)).checked_sub(width + 1)?,
            op::G_SREM => operand(self, 1),
            // With `nsz`, a zero may come out with either sign.
            op::G_SELECT if !self.flags(inst).contains(crate::Flags::NSZ) => least(self, 2..4),
            op::G_BUILD_VECTOR | op::G_CONCAT_VECTORS => least(self, 1..count),
            op::G_SHUFFLE_VECTOR if self.as_mask(self.operand(inst, 3))?.iter().all(|pick| *pick >= 0) => {
                least(self, 1..3)
            }
            op::G_ICMP | op::G_FCMP if ty.is_vector() && self.hooks().vector_true_is_all_ones(self.subtarget()) => {
                width
            }
            op::G_PHI => self.phi_sign_bits(inst, depth?),
            opcode => {
                let rule = self.hooks().sign_bits(opcode, ty)?;
                rule.at_least.max(if rule.picks_an_operand { least(self, 1..count) } else { 1 })
            }
        })
    }
}
