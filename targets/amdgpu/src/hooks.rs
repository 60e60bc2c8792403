//! AMDGPU's answers to the questions that generic rules ask.

use std::ops::Range;

use combiner_runtime::Ty;
use combiner_runtime::ir::{Attributes, Class, Denormals, Function, Operand};
use combiner_runtime::opcode::Opcode;
use combiner_runtime::target::{Hooks, SignBits, Subtarget};

use crate::banks::{self, AGPR, SGPR, VGPR};
use crate::generated::op;

/// The address spaces.
const FLAT: u32 = 0;
const GLOBAL: u32 = 1;
const REGION: u32 = 2;
const LOCAL: u32 = 3;
const CONSTANT: u32 = 4;
const PRIVATE: u32 = 5;
const CONSTANT_32_BIT: u32 = 6;

pub(crate) struct AmdGpu;

impl Hooks for AmdGpu {
    fn shift_amount_type(&self, subtarget: &Subtarget, shifted: Ty) -> Ty {
        shifted.with_bits(if shifted.bits() <= 16 && subtarget.has("16-bit-insts") { 16 } else { 32 })
    }

    fn prefers_narrow_shifts(&self) -> bool {
        true
    }

    fn fuses(&self, subtarget: &Subtarget, attributes: &Attributes, opcode: Opcode, ty: Ty) -> bool {
        // The unfused instructions flush subnormal numbers whatever the mode.
        let has_unfused = match ty.bits() {
            16 => {
                subtarget.has("16-bit-insts")
                    && !subtarget.has("gfx10-insts")
                    && attributes.denormals == Denormals::Flushed
            }
            32 => subtarget.has("mad-mac-f32-insts") && attributes.denormals_f32 == Denormals::Flushed,
            _ => false,
        };
        match ty.bits() {
            _ if opcode == op::G_FMAD => has_unfused && ty.is_scalar(),
            16 => subtarget.has("16-bit-insts") && attributes.denormals != Denormals::Flushed,
            32 if has_unfused => subtarget.has("fast-fmaf") && subtarget.has("dl-insts"),
            32 => subtarget.has("fast-fmaf") || subtarget.has("dl-insts"),
            bits => bits == 64,
        }
    }

    fn fuses_extension(
        &self,
        subtarget: &Subtarget,
        attributes: &Attributes,
        opcode: Opcode,
        narrow: Ty,
        wide: Ty,
    ) -> bool {
        (narrow.bits(), wide.bits(), attributes.denormals_f32) == (16, 32, Denormals::Flushed)
            && subtarget.has(if opcode == op::G_FMAD { "mad-mix-insts" } else { "fma-mix-insts" })
    }

    fn index_type(&self, _: &Subtarget) -> Ty {
        Ty::scalar(32)
    }

    fn is_truncation_free(&self, _: &Subtarget, from: Ty, to: Ty) -> bool {
        to.size() < from.size() && to.size().is_multiple_of(32)
    }

    fn is_zero_extension_free(&self, _: &Subtarget, from: Ty, to: Ty) -> bool {
        from.is_scalar() && matches!((from.bits(), to.bits()), (16, 32 | 64) | (32, 64))
    }

    fn vector_true_is_all_ones(&self, _: &Subtarget) -> bool {
        false
    }

    /// A scalar condition reaches `scc` by a compare with zero.
    fn tests_low_bit(&self) -> bool {
        false
    }

    fn sign_bits(&self, opcode: Opcode, result: Ty) -> Option<SignBits> {
        let value_bits = match opcode {
            op::G_AMDGPU_SMED3 | op::G_AMDGPU_UMED3 => return Some(SignBits { at_least: 1, picks_an_operand: true }),
            op::G_AMDGPU_BUFFER_LOAD_SBYTE | op::G_AMDGPU_S_BUFFER_LOAD_SBYTE => 7,
            op::G_AMDGPU_BUFFER_LOAD_SSHORT | op::G_AMDGPU_S_BUFFER_LOAD_SSHORT => 15,
            _ => return None,
        };
        Some(SignBits { at_least: result.bits().checked_sub(value_bits)?, picks_an_operand: false })
    }

    fn unsigned_width(&self, opcode: Opcode) -> Option<u32> {
        match opcode {
            op::G_AMDGPU_BUFFER_LOAD_UBYTE | op::G_AMDGPU_S_BUFFER_LOAD_UBYTE => Some(8),
            op::G_AMDGPU_BUFFER_LOAD_USHORT | op::G_AMDGPU_S_BUFFER_LOAD_USHORT => Some(16),
            // A workgroup has at most 1,024 items.
            op::AMDGCN_WORKITEM_ID_X | op::AMDGCN_WORKITEM_ID_Y | op::AMDGCN_WORKITEM_ID_Z => Some(10),
            _ => None,
        }
    }

    fn has_mode_register(&self) -> bool {
        true
    }

    fn is_legal_offset(&self, subtarget: &Subtarget, offset: i64, accessed: Ty, address_space: u32) -> bool {
        let offsets = match address_space {
            CONSTANT | CONSTANT_32_BIT if offset % 4 == 0 && accessed.size() >= 32 => scalar_offsets(subtarget),
            GLOBAL | CONSTANT | CONSTANT_32_BIT if subtarget.has("flat-global-insts") => signed_offsets(subtarget),
            GLOBAL | CONSTANT | CONSTANT_32_BIT if !subtarget.has("flat-for-global") => 0..1 << 12,
            LOCAL | REGION => 0..1 << 16,
            PRIVATE if has_flat_scratch(subtarget) => signed_offsets(subtarget),
            FLAT | GLOBAL | CONSTANT | CONSTANT_32_BIT => flat_offsets(subtarget),
            _ if subtarget.has("gfx12") => 0..1 << 23,
            _ => 0..1 << 12,
        };
        offsets.contains(&offset)
    }

    fn is_fast_access(&self, subtarget: &Subtarget, accessed: Ty, align: u64, address_space: u32) -> bool {
        // Two aligned halves of up to 64 bits make one LDS instruction.
        let (enough_bits, feature) = match address_space {
            LOCAL | REGION => (if accessed.size() > 64 { 64 } else { 32 }, "unaligned-ds-access"),
            FLAT | PRIVATE => (32, "unaligned-scratch-access"),
            _ => (32, "unaligned-buffer-access"),
        };
        align * 8 >= u64::from(accessed.size().min(enough_bits))
            || subtarget.has("unaligned-access-mode") && subtarget.has(feature)
    }

    fn selects_custom(&self, _: &Subtarget, opcode: Opcode, operands: &[Operand], function: &Function) -> bool {
        let attributes = &function.attributes;
        let ty = |index: usize| function.ty(operands[index].value());
        // A constant index becomes an unmerge, and wider lanes are first cast to integers.
        let is_dynamic = |index: usize| function.scalar_constant(operands[index].value()).is_none();
        match opcode {
            op::G_FMINNUM | op::G_FMAXNUM => !attributes.ieee_mode,
            op::G_FMAD if ty(0).bits() == 32 => attributes.denormals_f32 == Denormals::Flushed,
            op::G_FMAD => attributes.denormals == Denormals::Flushed,
            op::G_EXTRACT_VECTOR_ELT => is_dynamic(2) && ty(1).bits() <= 64,
            op::G_INSERT_VECTOR_ELT => is_dynamic(3) && ty(1).bits() <= 64,
            _ => false,
        }
    }

    fn bank_of(&self, opcode: Opcode, index: usize, ty: Ty, root_bank: Class) -> Option<Class> {
        banks::bank_of(opcode, index, ty, root_bank)
    }

    fn reads_one_across(&self, opcode: Opcode, ty: Ty, from: Class, wanted: Class) -> bool {
        (from, wanted) == (SGPR, VGPR) && banks::takes_scalar_operand(opcode, ty)
    }

    fn can_copy(&self, from: Class, to: Class) -> bool {
        from == to || matches!((from, to), (SGPR | VGPR | AGPR, VGPR | AGPR))
    }
}

fn has_flat_scratch(subtarget: &Subtarget) -> bool {
    subtarget.has("architected-flat-scratch")
        || subtarget.has("enable-flat-scratch") && subtarget.has("flat-scratch-insts")
}

/// The offsets of global and scratch instructions.
fn signed_offsets(subtarget: &Subtarget) -> Range<i64> {
    let bits = match () {
        () if subtarget.has("gfx12") => 23,
        () if subtarget.has("gfx10") => 11,
        () => 12,
    };
    -(1 << bits)..1 << bits
}

/// The offsets of flat instructions.
fn flat_offsets(subtarget: &Subtarget) -> Range<i64> {
    match signed_offsets(subtarget) {
        _ if !subtarget.has("flat-inst-offsets") || subtarget.has("flat-segment-offset-bug") => 0..1,
        signed if subtarget.has("gfx12") => signed,
        signed => 0..signed.end,
    }
}

/// The offsets of scalar loads.
fn scalar_offsets(subtarget: &Subtarget) -> Range<i64> {
    match () {
        () if subtarget.has("gfx12") => 0..1 << 23,
        () if subtarget.has("gfx8-insts") => 0..1 << 20,
        () if subtarget.has("ci-insts") => 0..1 << 34,
        () => 0..1 << 10,
    }
}
