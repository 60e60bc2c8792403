//! RISC-V's answers to the questions that generic rules ask.

use combiner_runtime::Bits;
use combiner_runtime::Ty;
use combiner_runtime::ir::{Attributes, Class, Function, Operand};
use combiner_runtime::opcode::Opcode;
use combiner_runtime::target::{Hooks, InlineLimits, SignBits, Subtarget};

use crate::generated::op;

const GPR: Class = Class(1);
const FPR: Class = Class(2);
const VECTOR: Class = Class(3);

pub(crate) struct RiscV;

impl Hooks for RiscV {
    fn shift_amount_type(&self, _: &Subtarget, shifted: Ty) -> Ty {
        shifted
    }

    fn prefers_sign_extension(&self, from: Ty, to: Ty) -> bool {
        (from, to) == (Ty::scalar(32), Ty::scalar(64))
    }

    fn tests_low_bit(&self) -> bool {
        false
    }

    fn constant_cost(&self, constant: Bits) -> u32 {
        let Some(value) = constant.signed().filter(|value| *value != 0) else { return 0 };
        let word = |value: i128| if (-2048..2048).contains(&value) || value.trailing_zeros() >= 12 { 1 } else { 2 };
        match (i32::try_from(value), i32::try_from(value >> value.trailing_zeros())) {
            (Ok(_), _) => word(value),
            (_, Ok(shifted)) => word(shifted.into()) + 1,
            _ => 4,
        }
    }

    fn index_type(&self, subtarget: &Subtarget) -> Ty {
        Ty::scalar(subtarget.pointer_bits(0))
    }

    fn is_truncation_free(&self, _: &Subtarget, from: Ty, to: Ty) -> bool {
        from == Ty::scalar(64) && to == Ty::scalar(32)
    }

    fn is_zero_extension_free(&self, _: &Subtarget, _: Ty, _: Ty) -> bool {
        false
    }

    fn vector_true_is_all_ones(&self, subtarget: &Subtarget) -> bool {
        subtarget.has("zve32x")
    }

    fn is_legal_offset(&self, subtarget: &Subtarget, offset: i64, accessed: Ty, _: u32) -> bool {
        if accessed.is_vector() && subtarget.has("zve32x") { offset == 0 } else { (-2048..2048).contains(&offset) }
    }

    fn is_fast_access(&self, subtarget: &Subtarget, accessed: Ty, align: u64, _: u32) -> bool {
        let feature = if accessed.is_vector() { "unaligned-vector-mem" } else { "unaligned-scalar-mem" };
        align * 8 >= u64::from(accessed.bits()) || subtarget.has(feature)
    }

    fn sign_bits(&self, opcode: Opcode, _: Ty) -> Option<SignBits> {
        matches!(opcode, op::G_SLLW | op::G_SRLW | op::G_SRAW | op::G_DIVW | op::G_DIVUW | op::G_REMUW)
            .then_some(SignBits { at_least: 33, picks_an_operand: false })
    }

    fn inline_limits(&self, target: &Subtarget, function: &Attributes, opcode: Opcode, _: u32) -> Option<InlineLimits> {
        // A call takes five instructions, and the registers that it clobbers cost more.
        let stores = if opcode == op::G_MEMSET { 8 } else { 4 };
        let stores = if function.optimize_for_size { stores / 2 } else { stores };
        Some(InlineLimits { stores, widest_bytes: target.pointer_bits(0) / 8, batch: 4 })
    }

    fn selects_custom(&self, subtarget: &Subtarget, opcode: Opcode, operands: &[Operand], function: &Function) -> bool {
        match opcode {
            // The legalizer may prefer the constant pool, but the selector can build any value.
            op::G_CONSTANT => true,
            op::G_SEXT_INREG => match function.as_immediate(operands[2]) {
                Some(32) => true,
                Some(8 | 16) => subtarget.has("zbb"),
                _ => false,
            },
            _ => false,
        }
    }

    fn bank_of(&self, opcode: Opcode, _: usize, ty: Ty, root_bank: Class) -> Option<Class> {
        let fits = match opcode {
            op::COPY | op::G_IMPLICIT_DEF | op::G_FREEZE => true,
            _ if ty.is_vector() => root_bank == VECTOR,
            op::G_FCONSTANT
            | op::G_FADD
            | op::G_FSUB
            | op::G_FMUL
            | op::G_FDIV
            | op::G_FMA
            | op::G_FNEG
            | op::G_FABS => root_bank == FPR,
            _ => root_bank == GPR && !crate::TARGET.is_floating_point(opcode),
        };
        fits.then_some(root_bank)
    }

    fn can_copy(&self, from: Class, to: Class) -> bool {
        from == to || [from, to].iter().all(|&bank| bank == GPR || bank == FPR)
    }
}
