//! AArch64's answers to the questions that generic rules ask.

use combiner_runtime::ir::{Attributes, Class, Function, Operand};
use combiner_runtime::opcode::Opcode;
use combiner_runtime::target::{Hooks, InlineLimits, Subtarget};
use combiner_runtime::{Bits, Predicate, Ty, op};

const GPR: Class = Class(1);
const FPR: Class = Class(2);

pub(crate) struct AArch64;

impl Hooks for AArch64 {
    fn shift_amount_type(&self, _: &Subtarget, _: Ty) -> Ty {
        // Only a 64-bit constant is selected as an immediate.
        Ty::scalar(64)
    }

    fn divisions_worth_a_reciprocal(&self) -> usize {
        3
    }

    fn constant_cost(&self, constant: Bits) -> u32 {
        if constant.is(0) { 0 } else { crate::externs::moves(constant) }
    }

    fn index_type(&self, _: &Subtarget) -> Ty {
        Ty::scalar(64)
    }

    fn is_truncation_free(&self, _: &Subtarget, from: Ty, to: Ty) -> bool {
        from.is_scalar() && to.is_scalar() && from.bits() > to.bits()
    }

    fn is_zero_extension_free(&self, _: &Subtarget, from: Ty, to: Ty) -> bool {
        from == Ty::scalar(32) && to == Ty::scalar(64)
    }

    fn vector_true_is_all_ones(&self, _: &Subtarget) -> bool {
        true
    }

    fn is_legal_offset(&self, _: &Subtarget, offset: i64, accessed: Ty, _: u32) -> bool {
        if accessed.is_scalable() {
            return offset == 0;
        }
        // Nine signed bits as they are, or twelve unsigned bits scaled by the size.
        let bytes = i64::from(accessed.size() / 8);
        let is_scaled = bytes > 0 && accessed.size().is_power_of_two() && offset % bytes == 0;
        (-256..256).contains(&offset) || is_scaled && (0..4096).contains(&(offset / bytes))
    }

    fn is_legal_step(&self, step: i64) -> bool {
        (-256..256).contains(&step)
    }

    fn is_fast_access(&self, subtarget: &Subtarget, accessed: Ty, align: u64, _: u32) -> bool {
        if align * 8 >= u64::from(accessed.size().min(128)) {
            return true;
        }
        // An alignment of 1 or 2 is how vector code asks for its access to be left whole.
        let is_split = accessed.size() == 128 && align > 2 && accessed != Ty::scalar(64).vector(2);
        !(subtarget.has("strict-align") || is_split && subtarget.has("slow-misaligned-128store"))
    }

    fn inline_limits(
        &self,
        target: &Subtarget,
        function: &Attributes,
        opcode: Opcode,
        size: u32,
    ) -> Option<InlineLimits> {
        // On Apple's systems `-Os` may not cost speed.
        let saves_size = if target.is_darwin() { function.minimize_size } else { function.optimize_for_size };
        let stores = if saves_size || target.has("strict-align") { 4 } else { 16 };
        let is_fill = opcode == op::G_MEMSET;
        // A short fill does not repay moving its value to a vector register.
        let has_vectors = if is_fill { size >= 32 && target.has("neon") } else { target.has("fp-armv8") };
        let widest_bytes = if has_vectors && !function.no_implicit_float { 16 } else { 8 };
        Some(InlineLimits { stores: if is_fill { 2 * stores } else { stores }, widest_bytes, batch: 2 })
    }

    fn selects_custom(&self, _: &Subtarget, opcode: Opcode, operands: &[Operand], function: &Function) -> bool {
        let ty = |index: usize| function.ty(operands[index].value());
        let constant = |index: usize| function.scalar_constant(operands[index].value());
        match opcode {
            // The legalizer only widens a constant amount.
            op::G_SHL | op::G_LSHR | op::G_ASHR => true,
            op::G_UBFX | op::G_SBFX => constant(2).is_some() && constant(3).is_some(),
            op::G_EXTRACT_VECTOR_ELT => !ty(1).is_scalable() && constant(2).is_some(),
            op::G_FSHR => {
                let amount = constant(3).and_then(|amount| amount.unsigned());
                ty(3).bits() == 64 && amount.is_some_and(|amount| (1..ty(0).bits().into()).contains(&amount))
            }
            op::G_ICMP => {
                let fits =
                    ty(0) == ty(2) && !ty(0).is_scalable() && ty(0).bits() >= 8 && matches!(ty(0).size(), 64 | 128);
                fits && operands[1].as_predicate() != Some(Predicate::NE)
            }
            _ => false,
        }
    }

    fn bank_of(&self, opcode: Opcode, _: usize, ty: Ty, root_bank: Class) -> Option<Class> {
        let fits = match opcode {
            op::COPY | op::G_IMPLICIT_DEF | op::G_FREEZE | op::G_FCONSTANT => true,
            op::G_FADD | op::G_FSUB | op::G_FMUL | op::G_FDIV | op::G_FMA | op::G_FNEG | op::G_FABS => root_bank == FPR,
            _ if ty.is_vector() => root_bank == FPR,
            _ => root_bank == GPR && ty.bits() <= 64 && !crate::TARGET.is_floating_point(opcode),
        };
        fits.then_some(root_bank)
    }

    fn can_copy(&self, from: Class, to: Class) -> bool {
        from == to || [from, to].iter().all(|&bank| bank == GPR || bank == FPR)
    }
}
