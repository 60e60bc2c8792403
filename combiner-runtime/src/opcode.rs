//! What the runtime knows about an opcode. The tables are generated from `opcode` declarations.

use crate::ir::{Function, Operand};
use crate::{Flags, Ty, op};

/// An index into a target's opcode table. The generic opcodes come first, and have the same index in every target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Opcode(pub u16);

impl Opcode {
    /// Whether every target has this opcode.
    #[inline]
    pub fn is_generic(self) -> bool {
        usize::from(self.0) < crate::generated::OPCODES.len()
    }

    /// Whether this stands in for an instruction of which the IR has only the registers.
    #[inline]
    pub fn is_opaque(self) -> bool {
        matches!(self, op::OTHER | op::OTHER_STAYS | op::OTHER_PURE | op::DEBUG)
    }

    /// This opaque opcode, for an instruction that defines something whose uses the IR does not count.
    #[inline]
    pub fn pinned(self) -> Self {
        if self == op::OTHER_PURE { op::OTHER_STAYS } else { self }
    }
}

/// One opcode declaration.
#[derive(Debug)]
pub struct OpcodeInfo {
    /// The name in rules, and in MIR unless this is an intrinsic.
    pub name: &'static str,
    /// The intrinsic that MIR spells as `G_INTRINSIC intrinsic(@name), ...`.
    pub intrinsic: Option<&'static str>,
    /// The declared operands, results first.
    pub operands: &'static [OperandInfo],
    /// How many of `operands` are results.
    pub results: usize,
    /// Which of `operands` stands for one or more operands.
    pub variadic: Option<usize>,
    /// The two operands that may be exchanged.
    pub commutes: Option<(usize, usize)>,
    /// The flags that mean something on this opcode.
    pub flags: Flags,
    /// What the opcode does besides computing its results.
    pub effects: Effects,
    /// The declaration's `requires` clause, and its text.
    pub requires: Option<(Requirement, &'static str)>,
    /// [`Self::check`], compiled for this one opcode.
    pub admits: fn(&[Operand], usize, &Function, &mut [Ty; 4]) -> bool,
}

/// Checks operands whose number, kinds and shared types are already known to be right.
pub type Requirement = fn(&[Operand], &Function) -> Option<bool>;

/// One declared operand.
#[derive(Clone, Copy, Debug)]
pub struct OperandInfo {
    /// What may stand here.
    pub kind: OperandKind,
    /// Registers with the same index have the same type. It is also the index that LLVM's legalizer uses.
    pub type_index: u8,
}

/// What may stand as an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperandKind {
    /// A virtual register.
    Register,
    /// A plain integer: `8`.
    Immediate,
    /// An integer with a width: `i32 8`.
    Constant,
    /// A floating-point constant: `float 1.0`.
    Float,
    /// `intpred(eq)` or `floatpred(oeq)`.
    Predicate,
    /// `shufflemask(0, undef)`.
    Mask,
    /// `%bb.1`.
    Block,
    /// Something that only the host understands: a global, a stack object, a jump table.
    Symbol,
    /// A register and a block in turn, as in a phi.
    Incoming,
}

bitflags::bitflags! {
    /// What an instruction does besides computing its results.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Effects: u8 {
        /// It reads memory.
        const READS = 1;
        /// It writes memory.
        const WRITES = 1 << 1;
        /// It must stay, even if nothing uses its results.
        const STAYS = 1 << 2;
        /// Its results depend on more than its operands, so two of a kind are not one value.
        const UNIQUE = 1 << 3;
    }
}

impl Effects {
    /// The opaque opcode with at least these effects.
    pub fn opaque(self) -> Opcode {
        match self {
            _ if self.intersects(Self::READS | Self::WRITES) => op::OTHER,
            _ if self.contains(Self::STAYS) => op::OTHER_STAYS,
            _ => op::OTHER_PURE,
        }
    }
}

impl OpcodeInfo {
    /// The declaration of the operand at `index`, in an instruction with `count` operands.
    #[inline(always)]
    pub fn operand(&self, index: usize, count: usize) -> OperandInfo {
        match self.variadic {
            Some(list) if index > list => self.operands[list.max((index + self.operands.len()).saturating_sub(count))],
            _ => self.operands[index],
        }
    }

    /// Whether an instruction may have this many results, and this many operands in all.
    #[inline(always)]
    pub fn takes(&self, results: usize, count: usize) -> bool {
        match self.variadic {
            None => results == self.results && count == self.operands.len(),
            Some(list) if list < self.results => results > 0 && count - results == self.operands.len() - self.results,
            Some(list) if self.operands[list].kind == OperandKind::Incoming => results == 1 && count % 2 == 1,
            Some(_) => results == self.results && count >= self.operands.len(),
        }
    }

    /// The type at each type index of `operands`, or the index of a register whose type is missing or differs.
    #[inline(always)]
    pub fn types(&self, operands: &[Operand], function: &Function) -> Result<[Ty; 4], usize> {
        let mut types = [Ty::NONE; 4];
        for (index, operand) in operands.iter().enumerate() {
            let Some(value) = operand.as_value() else { continue };
            let (ty, type_index) = (function.ty(value), self.operand(index, operands.len()).type_index);
            let earlier = std::mem::replace(&mut types[usize::from(type_index) % 4], ty);
            if ty == Ty::NONE || earlier != Ty::NONE && earlier != ty {
                return Err(index);
            }
        }
        Ok(types)
    }

    /// Whether an instruction meets all of the declaration. If so, `types` gets the type at each type index.
    #[inline(always)]
    pub fn check(&self, operands: &[Operand], results: usize, function: &Function, types: &mut [Ty; 4]) -> bool {
        self.takes(results, operands.len())
            && self.types(operands, function).map(|found| *types = found).is_ok()
            && self.accepts(operands, function)
    }

    /// Whether `operands`, which [`Self::types`] accepts, meet the `requires` clause.
    #[inline(always)]
    pub fn accepts(&self, operands: &[Operand], function: &Function) -> bool {
        self.requires.is_none_or(|(holds, _)| holds(operands, function) == Some(true))
    }
}
