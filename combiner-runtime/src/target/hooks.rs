//! What a target tells the runtime and the generic rules, beyond its tables.

use super::Subtarget;
use crate::ir::{Attributes, Class, Function, Operand};
use crate::opcode::Opcode;
use crate::{Bits, Ty};

/// A target's answers to the questions that generic rules ask. None of them may change what a rule means.
pub trait Hooks: Sync {
    /// The type that a constant amount should have when it shifts a scalar of type `shifted`.
    fn shift_amount_type(&self, subtarget: &Subtarget, shifted: Ty) -> Ty;

    /// The type of a lane index.
    fn index_type(&self, subtarget: &Subtarget) -> Ty;

    /// Roughly how many instructions put the constant in a register: none if a register always holds it.
    fn constant_cost(&self, constant: Bits) -> u32 {
        constant.width().div_ceil(32)
    }

    /// Whether truncating costs no instruction.
    fn is_truncation_free(&self, subtarget: &Subtarget, from: Ty, to: Ty) -> bool;

    /// Whether extending with zeros costs no instruction.
    fn is_zero_extension_free(&self, subtarget: &Subtarget, from: Ty, to: Ty) -> bool;

    /// Whether extending with the sign is cheaper than extending with zeros.
    fn prefers_sign_extension(&self, _from: Ty, _to: Ty) -> bool {
        false
    }

    /// Whether a narrow shift and an extension are cheaper than a wide shift.
    fn prefers_narrow_shifts(&self) -> bool {
        false
    }

    /// Whether a product and a sum are better off as `opcode`, which is `G_FMA` or `G_FMAD`.
    fn fuses(&self, _: &Subtarget, _: &Attributes, _opcode: Opcode, _: Ty) -> bool {
        false
    }

    /// Whether `opcode`, which is `G_FMA` or `G_FMAD`, widens narrow factors at no cost.
    fn fuses_extension(&self, _: &Subtarget, _: &Attributes, _opcode: Opcode, _narrow: Ty, _wide: Ty) -> bool {
        false
    }

    /// How many floating-point divisions by one value it takes for its reciprocal to pay.
    fn divisions_worth_a_reciprocal(&self) -> usize {
        2
    }

    /// Whether a true lane of a vector compare is all ones, as opposed to 1.
    fn vector_true_is_all_ones(&self, subtarget: &Subtarget) -> bool;

    /// Whether `G_SELECT` and `G_BRCOND` test only bit 0 of a wide condition, as opposed to all of it.
    fn tests_low_bit(&self) -> bool {
        true
    }

    /// What is known of the sign bits of a result of one of the target's own opcodes.
    fn sign_bits(&self, _opcode: Opcode, _result: Ty) -> Option<SignBits> {
        None
    }

    /// How many low bits of the result of one of the target's own opcodes may be set, if not all.
    fn unsigned_width(&self, _opcode: Opcode) -> Option<u32> {
        None
    }

    /// Whether MIR text states a function's subnormal modes itself, so that IR attributes and flags do not count.
    fn has_mode_register(&self) -> bool {
        false
    }

    /// Whether an access of type `accessed` can fold a constant `offset` into its address.
    fn is_legal_offset(&self, subtarget: &Subtarget, offset: i64, accessed: Ty, address_space: u32) -> bool;

    /// Whether a load or a store can also add `step` to its pointer.
    fn is_legal_step(&self, _step: i64) -> bool {
        false
    }

    /// Whether an access of type `accessed` is allowed and fast at an alignment of `align` bytes.
    fn is_fast_access(&self, subtarget: &Subtarget, accessed: Ty, align: u64, address_space: u32) -> bool;

    /// How a copy or a fill of `size` bytes may become loads and stores, or `None` if it is left to the legalizer.
    fn inline_limits(&self, _: &Subtarget, _: &Attributes, _opcode: Opcode, _size: u32) -> Option<InlineLimits> {
        None
    }

    /// Whether instruction selection takes, as it stands, an instruction whose legality is `Custom`.
    fn selects_custom(&self, subtarget: &Subtarget, opcode: Opcode, operands: &[Operand], function: &Function) -> bool;

    /// After bank selection, the bank for operand `index` of a new instruction that stands in for a value on
    /// `root_bank`, or `None` if the instruction cannot stand there.
    fn bank_of(&self, opcode: Opcode, index: usize, ty: Ty, root_bank: Class) -> Option<Class>;

    /// Whether `opcode` can read one of its operands, of type `ty`, from the bank `from` in place of `wanted`.
    fn reads_one_across(&self, _opcode: Opcode, _ty: Ty, _from: Class, _wanted: Class) -> bool {
        false
    }

    /// Whether a `COPY` may move a value between these banks.
    fn can_copy(&self, from: Class, to: Class) -> bool;
}

/// What is known of the sign bits of an opcode's result.
#[derive(Clone, Copy, Debug)]
pub struct SignBits {
    /// It always has this many.
    pub at_least: u32,
    /// It is one of the operands, so it has as many as the operand with the fewest.
    pub picks_an_operand: bool,
}

/// How a copy or a fill of a known size becomes loads and stores.
#[derive(Clone, Copy, Debug)]
pub struct InlineLimits {
    /// The most stores that still beat a call.
    pub stores: usize,
    /// The size of the widest access, a power of two.
    pub widest_bytes: u32,
    /// How many loads go together in front of their stores, so that the target can pair them.
    pub batch: usize,
}
