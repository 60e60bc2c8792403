//! Checked rules: what the generator compiles and the prover proves.

mod expr;
mod opcode;
mod order;
mod rule;

use std::ops::Index;

pub use expr::{
    Arithmetic, Build, Constant, Expr, FlagSource, Loop, LoopKind, MemoryField, MemoryUse, Operator, Over, Sort,
};
pub use opcode::{Effect, Meaning, MeaningStep, MemoryAccess, Opcode, OperandDecl, OperandKind};
pub use order::{Order, Path, Position, Question, Test};
pub use rule::{Action, ConstantKind, ConstantShape, Matched, MatchedConstant, Proof, Rule, Slot, Step, Variant};

use crate::{Sources, Span};

/// Everything that a set of files declares, the prelude included.
#[derive(Clone, Debug, Default)]
pub struct Program {
    /// The files.
    pub sources: Sources,
    /// The opcodes, the generic ones first.
    pub opcodes: Vec<Opcode>,
    /// The functions.
    pub functions: Vec<Function>,
    /// The rules.
    pub rules: Vec<Rule>,
    /// The groups.
    pub groups: Vec<Group>,
    /// The passes.
    pub combiners: Vec<Combiner>,
}

macro_rules! ids {
    ($($(#[$doc:meta])* $id:ident: $owner:ident . $field:ident -> $item:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $id(pub usize);

        impl Index<$id> for $owner {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$field[id.0]
            }
        }
    )*};
}

ids! {
    /// An opcode of a [`Program`]. The runtime numbers opcodes the same way.
    OpcodeId: Program.opcodes -> Opcode;
    /// A function of a [`Program`].
    FunctionId: Program.functions -> Function;
    /// A rule of a [`Program`].
    RuleId: Program.rules -> Rule;
    /// A variable of a [`Frame`].
    VarId: Frame.vars -> Var;
}

/// The variables of one rule variant, function or opcode. Each is bound in one place.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    /// The variables.
    pub vars: Vec<Var>,
}

/// A variable.
#[derive(Clone, Debug)]
pub struct Var {
    /// The name as written, `$` included, or one that the checker made up. Names may repeat.
    pub name: String,
    /// What it holds.
    pub sort: Sort,
}

/// A function.
#[derive(Clone, Debug)]
pub struct Function {
    /// The name.
    pub name: String,
    /// The whole declaration.
    pub span: Span,
    /// The variables; the parameters come first.
    pub frame: Frame,
    /// How many parameters there are.
    pub arity: usize,
    /// What it returns.
    pub result: Sort,
    /// How it is defined.
    pub definition: Definition,
    /// What calling it takes, counting what it calls.
    pub needs: Needs,
}

/// How a function is defined.
#[derive(Clone, Debug)]
pub enum Definition {
    /// By the language itself; known by its name.
    Builtin,
    /// In Rust. The contract is true of every answer; it reads the results from `results`, one for each.
    Extern {
        /// The variables that stand for the results.
        results: Vec<VarId>,
        /// The `ensures` clause.
        contract: Option<Expr>,
    },
    /// By an expression.
    Body(Expr),
}

/// What evaluating an expression takes beyond its variables.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Needs {
    /// It asks about the function being combined, or the target.
    pub runtime: bool,
    /// It builds instructions, so it belongs in `apply`.
    pub builder: bool,
    /// It reads the values in registers, so it belongs in a meaning or a contract, and no code is generated for it.
    pub values: bool,
}

/// A named list of rules.
#[derive(Clone, Debug)]
pub struct Group {
    /// The name.
    pub name: String,
    /// The place of the name.
    pub span: Span,
    /// The rules in order of priority, each once, with the place in this group that brings it in.
    pub rules: Vec<(RuleId, Span)>,
}

/// A pass.
#[derive(Clone, Debug)]
pub struct Combiner {
    /// The name and the rules.
    pub group: Group,
    /// The earliest stage of the pass's input.
    pub phase: Phase,
    /// `mode = lowering`: each instruction is visited once, and again only what was built.
    pub is_one_shot: bool,
    /// `runs = always`: also at `-O0`.
    pub always_runs: bool,
}

/// How far instruction selection has come when a pass runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// Wherever the function says that it is.
    Any,
    /// Before the legalizer, which will make legal whatever is built.
    Generic,
    /// After the legalizer.
    Legalized,
    /// After bank selection.
    BanksSelected,
}

impl Program {
    /// The opcode of this name.
    pub fn opcode(&self, name: &str) -> Option<OpcodeId> {
        self.opcodes.iter().position(|opcode| opcode.name == name).map(OpcodeId)
    }

    /// The groups, and the rule lists of the passes.
    pub fn rule_lists(&self) -> impl Iterator<Item = &Group> {
        self.groups.iter().chain(self.combiners.iter().map(|combiner| &combiner.group))
    }

    /// What evaluating `expr` takes.
    pub fn needs(&self, expr: &Expr) -> Needs {
        let mut needs = Needs::default();
        expr.walk(&mut |part| match part {
            Expr::Call(function, _) => {
                let callee = self[*function].needs;
                needs.runtime |= callee.runtime;
                needs.builder |= callee.builder;
                needs.values |= callee.values;
            }
            Expr::Build(_) | Expr::Constant(_) => (needs.runtime, needs.builder) = (true, true),
            Expr::Op(Operator::TypeOfReg | Operator::HasFlag(_) | Operator::Memory(_), _) => needs.runtime = true,
            Expr::Op(Operator::Lane | Operator::CurrentLane, _) => needs.values = true,
            _ => {}
        });
        needs
    }
}
