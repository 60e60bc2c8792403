//! Which unit runs an instruction that is built after bank selection.
//!
//! Bank selection also splits, widens and wraps instructions in loops. One that it would rewrite gets no bank here,
//! so the rule that builds it does not fire.

use combiner_runtime::Ty;
use combiner_runtime::ir::Class;
use combiner_runtime::opcode::Opcode;

use crate::generated::op;

/// The scalar unit's registers, which hold one value for the whole wave.
pub(crate) const SGPR: Class = Class(1);
/// The vector unit's registers.
pub(crate) const VGPR: Class = Class(2);
/// The matrix unit's registers.
pub(crate) const AGPR: Class = Class(3);
/// Conditions of the vector unit, a bit for each lane of the wave.
const VCC: Class = Class(4);

#[inline]
pub(crate) fn bank_of(opcode: Opcode, index: usize, ty: Ty, root_bank: Class) -> Option<Class> {
    let unit = if root_bank == VCC { VGPR } else { root_bank };
    if ty == Ty::scalar(1) {
        return (unit == VGPR && is_mask_operand(opcode, index)).then_some(VCC);
    }
    let runs = match (opcode, unit) {
        (op::COPY | op::G_IMPLICIT_DEF | op::G_FREEZE, _) => true,
        _ if is_mask_operand(opcode, index) && !is_bitwise(opcode) => false,
        (_, SGPR) => only_moves_bits(opcode) || is_scalar_instruction(opcode, ty),
        (_, VGPR) => only_moves_bits(opcode) || is_vector_instruction(opcode, ty),
        _ => false,
    };
    runs.then_some(unit)
}

/// Whether the vector unit's instruction can read a scalar register, as one of its operands.
///
/// The selector does not count such operands, so this lists only opcodes that it never merges with each other.
pub(crate) fn takes_scalar_operand(opcode: Opcode, ty: Ty) -> bool {
    matches!(opcode, op::G_FADD | op::G_FMUL | op::G_FMA | op::G_FCMP | op::G_ICMP)
        && ty.is_scalar()
        && matches!(ty.bits(), 32 | 64)
}

/// Whether this operand of a vector instruction can be a condition.
fn is_mask_operand(opcode: Opcode, index: usize) -> bool {
    match opcode {
        op::G_ICMP | op::G_FCMP | op::G_IS_FPCLASS => index == 0,
        op::G_SELECT | op::G_UADDO | op::G_USUBO => index == 1,
        op::G_UADDE | op::G_USUBE => index == 1 || index == 4,
        _ => is_bitwise(opcode),
    }
}

/// Whether the opcode works on conditions and on numbers alike.
fn is_bitwise(opcode: Opcode) -> bool {
    matches!(opcode, op::G_CONSTANT | op::G_IMPLICIT_DEF | op::G_FREEZE | op::G_AND | op::G_OR | op::G_XOR)
}

#[rustfmt::skip]
fn only_moves_bits(opcode: Opcode) -> bool {
    matches!(opcode,
        op::G_CONSTANT | op::G_FCONSTANT | op::G_MERGE_VALUES | op::G_UNMERGE_VALUES | op::G_BITCAST | op::G_TRUNC
        | op::G_PTRTOINT | op::G_INTTOPTR | op::G_CONCAT_VECTORS | op::G_BUILD_VECTOR | op::G_BUILD_VECTOR_TRUNC)
}

/// Whether the scalar unit runs `opcode` with an operand of type `ty`.
fn is_scalar_instruction(opcode: Opcode, ty: Ty) -> bool {
    match opcode {
        op::G_AND | op::G_OR | op::G_XOR | op::G_SHL | op::G_LSHR | op::G_ASHR | op::G_SEXT_INREG | op::G_PTR_ADD => {
            !ty.is_vector() && matches!(ty.bits(), 32 | 64)
        }
        op::G_ADD | op::G_SUB | op::G_MUL | op::G_SMIN | op::G_SMAX | op::G_UMIN | op::G_UMAX => ty == Ty::scalar(32),
        op::G_ZEXT | op::G_SEXT | op::G_ANYEXT => ty.is_scalar() && ty.bits() <= 64,
        _ => false,
    }
}

/// Whether the vector unit runs `opcode` with an operand of type `ty`, all of its operands in vector registers.
#[inline]
#[rustfmt::skip]
fn is_vector_instruction(opcode: Opcode, ty: Ty) -> bool {
    match opcode {
        op::G_SHL | op::G_LSHR | op::G_ASHR | op::G_PTR_ADD | op::G_ICMP | op::G_IS_FPCLASS
        | op::G_AMDGPU_LOAD_D16_LO | op::G_AMDGPU_LOAD_D16_LO_U8 | op::G_AMDGPU_LOAD_D16_LO_I8
        | op::G_AMDGPU_LOAD_D16_HI | op::G_AMDGPU_LOAD_D16_HI_U8 | op::G_AMDGPU_LOAD_D16_HI_I8 => true,
        op::G_EXTRACT_VECTOR_ELT | op::G_INSERT_VECTOR_ELT | op::G_LOAD | op::G_ZEXTLOAD | op::G_SEXTLOAD | op::G_STORE
        | op::G_ABS | op::G_SADDE | op::G_SSUBE => false,
        _ => ty.size() <= 32 || crate::TARGET.is_floating_point(opcode) && opcode != op::G_SELECT,
    }
}
