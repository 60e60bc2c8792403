//! What each opcode's name stands for.

use rustc_hash::FxHashMap;

use crate::op;
use crate::opcode::{Effects, Opcode, OpcodeInfo, OperandKind};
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
        self.intrinsics.get(name).copied().unwrap_or_else(|| {
            let declared = declarations(target).find(|(_, info)| info.intrinsic == Some(name));
            *self.intrinsics.entry(name.into()).or_insert(declared)
        })
    }
}

fn declarations(target: &Target) -> impl Iterator<Item = (Opcode, &'static OpcodeInfo)> + use<> {
    (0..).map(Opcode).zip(target.rules.opcodes.iter().copied())
}

/// The declarations whose names MIR spells. The others exist only in rules.
fn spelled(target: &Target) -> impl Iterator<Item = (Opcode, &'static OpcodeInfo)> + use<> {
    declarations(target)
        .filter(|(_, info)| info.intrinsic.is_none() && (info.name.starts_with("G_") || info.name == "COPY"))
}

#[cold]
fn look_up(name: &str, target: &Target) -> Result<Mnemonic> {
    let declared = spelled(target).find(|(_, info)| info.name == name);
    let undeclared = target.undeclared(name);
    let effects = match name {
        "G_INTRINSIC" | "G_INTRINSIC_CONVERGENT" => Effects::empty(),
        "G_INTRINSIC_W_SIDE_EFFECTS" | "G_INTRINSIC_CONVERGENT_W_SIDE_EFFECTS" => Effects::all(),
        _ => match (declared, undeclared) {
            (Some((_, info)), _) => info.effects,
            _ if !name.starts_with("G_") => Effects::all(),
            (_, Some(undeclared)) => undeclared.effects,
            _ => refuse!(
                name,
                "unknown opcode `{name}`{}",
                did_you_mean(name, spelled(target).map(|(_, info)| info.name))
            ),
        },
    };
    let opaque = match effects {
        _ if name.starts_with("DBG_") => op::DEBUG,
        _ if effects.intersects(Effects::READS | Effects::WRITES) => op::OTHER,
        _ if effects.contains(Effects::STAYS) => op::OTHER_STAYS,
        _ => op::OTHER_PURE,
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
