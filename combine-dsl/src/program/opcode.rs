//! Opcode declarations.

use combine_values::Flags;

use super::{Expr, Frame, Sort, VarId};
use crate::Span;

/// The one declaration of an opcode.
#[derive(Clone, Debug)]
pub struct Opcode {
    /// The name.
    pub name: String,
    /// The whole declaration.
    pub span: Span,
    /// The variables of `requires` and of the meaning.
    pub frame: Frame,
    /// The operands, results first.
    pub operands: Vec<OperandDecl>,
    /// How many of the operands are results.
    pub results: usize,
    /// The variable for each type index.
    pub types: Vec<VarId>,
    /// The two operands that may be exchanged. Exchanging them also swaps the opcode's predicate, if it has one.
    pub commutes: Option<(usize, usize)>,
    /// The flags that mean something on it.
    pub flags: Flags,
    /// What it does besides computing its results.
    pub effects: Vec<Effect>,
    /// What a well-formed instruction meets, and where that is written.
    pub requires: Option<(Expr, Span)>,
    /// How it accesses memory, if rules may take the access over.
    pub memory: Option<MemoryAccess>,
    /// The intrinsic that it stands for.
    pub intrinsic: Option<String>,
    /// Whether it stands only in `apply`, for a real opcode or for nothing.
    pub is_pseudo: bool,
    /// Whether all uses of the result see one value, whatever was undefined in computing it.
    pub is_once: bool,
    /// Whether a NaN result is any NaN.
    pub rounds: bool,
    /// What it computes. A rule that holds an opcode with results and no meaning cannot be proved.
    pub meaning: Option<Meaning>,
}

/// One declared operand.
#[derive(Clone, Debug)]
pub struct OperandDecl {
    /// Its variable in the opcode's frame.
    pub var: VarId,
    /// What may stand here.
    pub kind: OperandKind,
    /// For a register, the index into [`Opcode::types`].
    pub type_index: usize,
    /// Whether it stands for one or more registers.
    pub is_variadic: bool,
    /// Whether the register holds floats.
    pub is_float: bool,
}

/// What may stand as an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperandKind {
    /// A register.
    Register,
    /// A plain integer.
    Immediate,
    /// An integer as wide as the result.
    Constant,
    /// A float as wide as the result.
    Float,
    /// A compare predicate.
    Predicate,
    /// A shuffle mask.
    Mask,
    /// A basic block.
    Block,
    /// A global, a stack object, a jump table.
    Symbol,
    /// The register and block pairs of a phi.
    Incoming,
}

impl OperandDecl {
    /// What a variable for this operand holds.
    pub fn sort(&self) -> Sort {
        match self.kind {
            OperandKind::Register if self.is_variadic => Sort::Reg.list(),
            OperandKind::Register => Sort::Reg,
            OperandKind::Immediate => Sort::Int,
            OperandKind::Constant | OperandKind::Float => Sort::Const,
            OperandKind::Predicate => Sort::Predicate,
            OperandKind::Mask => Sort::Int.list(),
            OperandKind::Block | OperandKind::Symbol | OperandKind::Incoming => Sort::Opaque,
        }
    }
}

/// Something that an opcode does besides computing its results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// It reads memory.
    Reads,
    /// It writes memory.
    Writes,
    /// It stays even if nothing uses its results.
    Stays,
    /// Two of a kind are not one value.
    Unique,
}

/// A plain access, by the indices of its operands. The memory holds as many lanes as the register, of equal width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryAccess {
    /// `loads $pointer`.
    Load {
        /// The address.
        pointer: usize,
    },
    /// `stores $value, $pointer`: the low bits of each lane.
    Store {
        /// What is written.
        value: usize,
        /// The address.
        pointer: usize,
    },
}

/// What an opcode computes, for one lane of one result.
///
/// A value is poison if computing it read a poison lane.
#[derive(Clone, Debug)]
pub struct Meaning {
    /// The instruction itself, which flags are asked of.
    pub inst: VarId,
    /// The index of the lane.
    pub lane: VarId,
    /// The index of the result among variadic ones.
    pub part: VarId,
    /// For a load, the lane of what is in memory.
    pub loaded: VarId,
    /// What comes before the results, in order.
    pub steps: Vec<MeaningStep>,
    /// The lane of each declared result. Where a step has made poison or trapped, it need have no answer.
    pub results: Vec<Expr>,
}

/// A clause of a meaning.
#[derive(Clone, Debug)]
pub enum MeaningStep {
    /// Binds a variable.
    Let(VarId, Expr),
    /// The lane is poison if this is true, or is poison itself.
    Poison(Expr),
    /// Behaviour is undefined if this is true, or is poison.
    Traps(Expr),
}
