//! What each opcode's name stands for.

use rustc_hash::FxHashMap;

use crate::op;
use crate::opcode::{Opcode, OpcodeInfo, OperandKind};
use crate::suggest::did_you_mean;
use crate::target::Target;
use crate::text::error::{Result, refuse};
use crate::text::listing::{NO_TYPE_INDICES, TypeIndices};
use crate::text::syntax::literal::argument;

#[derive(Clone, Copy)]
pub struct Mnemonic {
    /// The declaration, if there is one.
    pub declared: Option<(Opcode, &'static OpcodeInfo)>,
    /// The opcode that stands in when the instruction is kept as text.
    pub opaque: Opcode,
    pub type_indices: TypeIndices,
    /// How many memory operands the instruction must have, if that is fixed.
    pub memory_operands: Option<u8>,
    pub is_intrinsic: bool,
    pub is_barrier: bool,
    pub is_phi: bool,
}

/// The names met so far. Filling it on demand keeps the start of the command short.
#[derive(Default)]
pub struct Mnemonics {
    names: FxHashMap<Box<str>, Mnemonic>,
    intrinsics: FxHashMap<Box<str>, Option<(Opcode, &'static OpcodeInfo)>>,
}

impl Mnemonics {
    #[inline]
    pub fn get(&mut self, name: &str, target: &Target) -> Result<Mnemonic> {
        match self.names.get(name) {
            Some(&known) => Ok(known),
            None => Ok(*self.names.entry(name.into()).or_insert(look_up(name, target)?)),
        }
    }

    /// The declaration for an operand such as `intrinsic(@llvm.name)`.
    pub fn intrinsic(&mut self, operand: &str, target: &Target) -> Option<(Opcode, &'static OpcodeInfo)> {
        let name = argument(operand, "intrinsic")?.strip_prefix('@')?;
        let known = self.intrinsics.get(name).copied();
        known.unwrap_or_else(|| *self.intrinsics.entry(name.into()).or_insert(target.intrinsic(name)))
    }
}

#[cold]
fn look_up(name: &str, target: &Target) -> Result<Mnemonic> {
    let (declared, undeclared) = (target.declared(name), target.undeclared(name));
    let Some(opaque) = target.opaque(name) else {
        refuse!(name, "unknown opcode `{name}`{}", did_you_mean(name, target.spelled().map(|(_, info)| info.name)));
    };
    let mut type_indices = declared.map_or(NO_TYPE_INDICES, declared_type_indices);
    if let (None, Some(undeclared)) = (declared, undeclared) {
        type_indices.iter_mut().zip(undeclared.type_indices.bytes()).for_each(|(index, digit)| *index = digit);
    }
    let memory_operands = match name {
        "G_LOAD" | "G_SEXTLOAD" | "G_ZEXTLOAD" | "G_STORE" | "G_MEMSET" | "G_BZERO" => Some(1),
        "G_MEMCPY" | "G_MEMCPY_INLINE" | "G_MEMMOVE" => Some(2),
        _ => None,
    };
    Ok(Mnemonic {
        declared,
        opaque,
        type_indices,
        memory_operands,
        is_intrinsic: name == "G_INTRINSIC",
        is_barrier: matches!(name, "G_BR" | "G_BRINDIRECT" | "G_BRJT")
            || undeclared.is_some_and(|found| found.is_barrier),
        is_phi: matches!(name, "G_PHI" | "PHI"),
    })
}

/// Whether llc prints the type of every operand, as opposed to each shared type once.
#[inline]
pub fn prints_every_type(opcode: Opcode, info: &OpcodeInfo) -> bool {
    opcode == op::COPY || info.variadic.is_some() || info.intrinsic.is_some()
}

fn declared_type_indices((opcode, info): (Opcode, &OpcodeInfo)) -> TypeIndices {
    let mut type_indices = NO_TYPE_INDICES;
    for (index, operand) in type_indices.iter_mut().zip(info.operands) {
        if operand.kind == OperandKind::Register && !prints_every_type(opcode, info) {
            *index = b'0' + operand.type_index;
        }
    }
    type_indices
}
