//! Rules.

use combine_values::Predicate;

use super::{Expr, Frame, OpcodeId, VarId};
use crate::Span;

/// A named rule: one switch, and one place in the order of priority.
#[derive(Clone, Debug)]
pub struct Rule {
    /// The name.
    pub name: String,
    /// The place of the name.
    pub name_span: Span,
    /// The whole rule.
    pub span: Span,
    /// Whether Rust does the rewriting.
    pub is_native: bool,
    /// Whether instruction selection fails without it.
    pub is_required: bool,
    /// How far it is to be proved.
    pub proof: Proof,
    /// One for each `match`, `for` instance, sub-pattern alternative and `case`, in the order they are tried.
    pub variants: Vec<Variant>,
}

/// How far a rule is to be proved.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Proof {
    /// At every type that the prover tries.
    Full,
    /// `prove up to N bits`: wider types are only run on many inputs.
    UpTo(u32),
    /// `unproved "reason"`.
    Unproved(String),
}

/// One pattern with its guards and its rewrite.
#[derive(Clone, Debug)]
pub struct Variant {
    /// What tells it from the rule's other variants, such as `OP = G_ADD`; it may be empty.
    pub label: String,
    /// Its `match`, with all that follows.
    pub span: Span,
    /// The variables.
    pub frame: Frame,
    /// The matched instructions: the root, then each after one that reads its result.
    /// A register that stands in several slots is the same register in all of them.
    pub pattern: Vec<Matched>,
    /// The registers that must hold constants.
    pub constants: Vec<MatchedConstant>,
    /// The predicate operands that were written as literals.
    pub predicates: Vec<(VarId, Predicate)>,
    /// What is computed and required once the pattern has matched, in order.
    pub steps: Vec<Step>,
    /// The rewrite.
    pub action: Action,
}

/// One matched instruction.
#[derive(Clone, Debug)]
pub struct Matched {
    /// The variable for the instruction itself.
    pub var: VarId,
    /// The opcode.
    pub opcode: OpcodeId,
    /// One slot for each declared operand, results first.
    pub slots: Vec<Slot>,
    /// Whether commuting operands match only as written.
    pub is_ordered: bool,
}

/// What a declared operand is bound to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Slot {
    /// A variable of the operand's sort, which for a variadic operand is a list.
    Whole(VarId),
    /// A variadic operand of exactly these registers.
    Each(Vec<VarId>),
}

impl Slot {
    /// The variables in the slot.
    pub fn vars(&self) -> &[VarId] {
        match self {
            Self::Whole(var) => std::slice::from_ref(var),
            Self::Each(vars) => vars,
        }
    }
}

/// A register that must hold a constant.
#[derive(Clone, Copy, Debug)]
pub struct MatchedConstant {
    /// The register.
    pub reg: VarId,
    /// How the constant must be spelled.
    pub kind: ConstantKind,
    /// What it must be.
    pub shape: ConstantShape,
}

/// How a matched constant must be spelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ConstantKind {
    /// `G_CONSTANT`.
    Integer,
    /// `G_FCONSTANT`, or `G_CONSTANT` with the same bits.
    Any,
}

/// What a matched constant must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConstantShape {
    /// The same in every lane, and bound to this variable.
    Splat(VarId),
    /// This in every lane: read as signed if it is negative, and as unsigned otherwise.
    Literal(i128),
    /// Any constant in each lane, bound as a list to this variable.
    Lanes(VarId),
}

/// Something computed or required after the pattern has matched.
#[derive(Clone, Debug)]
pub enum Step {
    /// Binds a variable.
    Let(VarId, Expr),
    /// The rule goes on only if this is true. Annotations such as `$x:T` and `one_use` come down to these too.
    Require(Expr, Span),
}

/// What a rule does.
#[derive(Clone, Debug)]
pub enum Action {
    /// Evaluates the bindings, which build instructions; replaces the root's results; and erases the root.
    Rewrite {
        /// The bindings, in order.
        bindings: Vec<(VarId, Expr)>,
        /// For each variable in the root's result slots, in order, the register or list that replaces it.
        /// The rule does not fire unless their types and number agree.
        results: Vec<(VarId, Expr)>,
    },
    /// Calls the Rust function that has the rule's name.
    Native,
}

impl Variant {
    /// The instruction that is rewritten.
    pub fn root(&self) -> &Matched {
        &self.pattern[0]
    }

    /// The expressions of the steps, in order.
    pub fn step_exprs(&self) -> impl Iterator<Item = &Expr> {
        self.steps.iter().map(|(Step::Let(_, expr) | Step::Require(expr, _))| expr)
    }

    /// The expressions of the action, in order.
    pub fn action_exprs(&self) -> impl Iterator<Item = &Expr> {
        let (bindings, results): (&[_], &[_]) = match &self.action {
            Action::Rewrite { bindings, results } => (bindings, results),
            Action::Native => (&[], &[]),
        };
        bindings.iter().chain(results).map(|(_, expr)| expr)
    }
}
