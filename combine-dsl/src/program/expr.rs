//! Typed expressions.
//!
//! An expression may have no answer: a division by zero, an index out of range, constants of different widths, an
//! integer past 128 bits at run time. The rule then does not fire.

use std::fmt;

use combine_values::{Flags, Predicate};

use super::{FunctionId, OpcodeId, VarId};

/// The type of an expression. (The word "type" is taken by the types of registers.)
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Sort {
    /// True or false.
    Bool,
    /// An unbounded integer.
    Int,
    /// A fixed-width constant.
    Const,
    /// The type of a register.
    Type,
    /// A compare predicate.
    Predicate,
    /// An opcode, as an argument.
    Opcode,
    /// A string, as an argument.
    Text,
    /// A register.
    Reg,
    /// A matched instruction.
    Inst,
    /// An operand that a rule can only pass on: a block or a symbol.
    Opaque,
    /// A list.
    List(Box<Sort>),
    /// Several results.
    Tuple(Vec<Sort>),
}

impl Sort {
    /// A list of this sort.
    pub fn list(self) -> Self {
        Self::List(Box::new(self))
    }
}

impl fmt::Display for Sort {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Bool => "bool",
            Self::Int => "int",
            Self::Const => "const",
            Self::Type => "type",
            Self::Predicate => "pred",
            Self::Opcode => "opcode",
            Self::Text => "text",
            Self::Reg => "reg",
            Self::Inst => "instruction",
            Self::Opaque => "operand",
            Self::List(element) => return write!(out, "[{element}]"),
            Self::Tuple(parts) => {
                return write!(out, "({})", parts.iter().map(Self::to_string).collect::<Vec<_>>().join(", "));
            }
        })
    }
}

/// An expression whose names are resolved and whose sorts are right.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Expr {
    /// `true` or `false`.
    Bool(bool),
    /// An integer.
    Int(i128),
    /// A predicate.
    Predicate(Predicate),
    /// An opcode.
    Opcode(OpcodeId),
    /// A string.
    Text(String),
    /// A variable.
    Var(VarId),
    /// No answer.
    Fail(Sort),
    /// An operator and its operands.
    Op(Operator, Vec<Expr>),
    /// A function and its arguments.
    Call(FunctionId, Vec<Expr>),
    /// `condition ? then : otherwise`, which also stands for `&&` and `||`. Only one branch is evaluated.
    If(Box<[Expr; 3]>),
    /// Bindings, evaluated in order, and a result.
    Block(Vec<(VarId, Expr)>, Box<Expr>),
    /// A list of these elements.
    List(Vec<Expr>),
    /// Several results.
    Tuple(Vec<Expr>),
    /// A generator.
    Loop(Box<Loop>),
    /// A new instruction. It gives its result, a list if that is variadic, or a tuple if it has none or several.
    Build(Box<Build>),
    /// A new register that holds a constant.
    Constant(Box<Constant>),
}

/// An operation that has syntax of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    /// `!a`.
    Not,
    /// `a == b`, for any sort but `const`.
    Equal,
    /// `a < b` on integers.
    Less,
    /// Arithmetic on integers. Division rounds toward zero, and a negative shift has no answer.
    Int(Arithmetic),
    /// Wrapping arithmetic on constants of one width. `Shl` takes an integer, and gives zero past the width.
    Const(Arithmetic),
    /// `-c`.
    ConstNegate,
    /// `~c`.
    ConstNot,
    /// Whether two constants, of any widths, have the same unsigned value.
    ConstEqual,
    /// Whether a constant is this literal: read as signed if that is negative, and as unsigned otherwise.
    ConstIs(i128),
    /// The double with these bits, in the format of the given width. It has no answer unless that is exact.
    Float(u64),
    /// `mask ~= list`: the same length, and equal wherever the mask is not negative.
    MatchesMask,
    /// The type of a register.
    TypeOfReg,
    /// The scalar type as wide as a constant.
    TypeOfConst,
    /// The length of a list.
    Len,
    /// `list[index]`.
    Index,
    /// `a ++ b` on lists.
    Concat,
    /// One part of a tuple.
    Field(usize),
    /// `$x[index]`: the value in a lane of a register.
    Lane,
    /// In a meaning, the lane of a register that the result's lane is computed from; a scalar has only one.
    CurrentLane,
    /// Whether an instruction has a flag.
    HasFlag(Flags),
    /// A fact about an instruction's memory operand.
    Memory(MemoryField),
}

/// A binary arithmetic operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Arithmetic {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    And,
    Or,
    Xor,
    Shl,
    Shr,
}

/// A fact about a memory operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MemoryField {
    /// The bits accessed, over all lanes.
    Size,
    /// The alignment in bytes.
    Align,
    /// Whether it is atomic.
    Atomic,
    /// Whether it is neither volatile nor atomic.
    Simple,
}

/// `body for var in over if filter`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Loop {
    /// What becomes of the values.
    pub kind: LoopKind,
    /// The variable.
    pub var: VarId,
    /// What it runs over.
    pub over: Over,
    /// Only [`LoopKind::First`] has one.
    pub filter: Option<Expr>,
    /// The value for each turn.
    pub body: Expr,
}

/// What becomes of a generator's values. `All`, `Any` and `First` stop as soon as they know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LoopKind {
    /// A list of them.
    Collect,
    /// Whether all are true.
    All,
    /// Whether one is true.
    Any,
    /// The sum of integers.
    Sum,
    /// The first that passes the filter; no answer if none does.
    First,
}

/// What a generator runs over.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Over {
    /// The integers from the first up to, and without, the second.
    Range(Expr, Expr),
    /// A list.
    List(Expr),
}

/// A new instruction. The rule does not fire unless it meets its opcode's declaration.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Build {
    /// The opcode.
    pub opcode: OpcodeId,
    /// The type of each declared result. Variadic results split the last operand, so its size gives their number.
    pub result_types: Vec<Expr>,
    /// One expression for each declared operand that is not a result; a list for a variadic one.
    pub operands: Vec<Expr>,
    /// Where its flags come from. It has no others.
    pub flags: Vec<FlagSource>,
    /// The access that it takes over.
    pub memory: Option<MemoryUse>,
}

/// Where some flags of a new instruction come from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum FlagSource {
    /// These flags, if the condition is true.
    If(Flags, Expr),
    /// Those that all these matched instructions have, and that the new opcode takes.
    Common(Vec<VarId>),
}

/// `memory($access, size, offset)`.
///
/// A matched load that is taken over goes away: the checker has made every value between it and the root single-use.
/// The runtime keeps the access in its place among other accesses, and declines to resize or repeat one that is
/// volatile or atomic.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MemoryUse {
    /// The matched load or store.
    pub access: VarId,
    /// The bits accessed.
    pub size: Expr,
    /// The distance in bytes from the matched access.
    pub offset: Expr,
}

/// A new register that holds a constant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Constant {
    /// The register's type.
    pub ty: Expr,
    /// A constant as wide as a lane, for every lane; or, if `is_per_lane`, a list with one for each.
    pub value: Expr,
    /// Whether `value` is a list.
    pub is_per_lane: bool,
    /// Whether it is spelled `G_FCONSTANT`.
    pub is_float: bool,
}

/// Calls `$visit` on each direct part of `$expr`, through a shared or a mutable reference.
macro_rules! for_each_part {
    ($expr:expr, $visit:expr, $($mutable:tt)?) => {
        match $expr {
            Expr::Bool(_) | Expr::Int(_) | Expr::Predicate(_) | Expr::Opcode(_) | Expr::Text(_) => {}
            Expr::Var(_) | Expr::Fail(_) => {}
            Expr::Op(_, parts) | Expr::Call(_, parts) | Expr::List(parts) | Expr::Tuple(parts) => {
                parts.into_iter().for_each($visit)
            }
            Expr::If(parts) => (&$($mutable)? **parts).into_iter().for_each($visit),
            Expr::Block(bindings, result) => {
                bindings.into_iter().map(|(_, value)| value).chain([&$($mutable)? **result]).for_each($visit)
            }
            Expr::Loop(generator) => {
                let Loop { over, filter, body, .. } = &$($mutable)? **generator;
                let (first, end) = match over {
                    Over::Range(start, end) => (start, Some(end)),
                    Over::List(list) => (list, None),
                };
                [first].into_iter().chain(end).chain(filter).chain([body]).for_each($visit)
            }
            Expr::Build(build) => {
                let Build { result_types, operands, flags, memory, .. } = &$($mutable)? **build;
                let conditions = flags.into_iter().filter_map(|flag| match flag {
                    FlagSource::If(_, condition) => Some(condition),
                    FlagSource::Common(_) => None,
                });
                let extents = memory.into_iter().flat_map(|MemoryUse { size, offset, .. }| [size, offset]);
                result_types.into_iter().chain(operands).chain(conditions).chain(extents).for_each($visit)
            }
            Expr::Constant(constant) => {
                let Constant { ty, value, .. } = &$($mutable)? **constant;
                [ty, value].into_iter().for_each($visit)
            }
        }
    };
}

impl Expr {
    /// Calls `visit` on this expression and on all that it is made of.
    pub fn walk<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr)) {
        visit(self);
        for_each_part!(self, |part| part.walk(visit),);
    }

    /// As [`Self::walk`], letting `visit` change each expression before its parts are visited.
    pub fn walk_mut(&mut self, visit: &mut dyn FnMut(&mut Expr)) {
        visit(self);
        for_each_part!(self, |part| part.walk_mut(visit), mut);
    }

    /// Calls `visit` on every variable that the expression reads.
    pub fn for_each_var(&self, visit: &mut dyn FnMut(VarId)) {
        self.walk(&mut |part| match part {
            Expr::Var(var) => visit(*var),
            Expr::Build(build) => {
                build.memory.iter().for_each(|memory| visit(memory.access));
                for flag in &build.flags {
                    if let FlagSource::Common(insts) = flag {
                        insts.iter().for_each(|inst| visit(*inst));
                    }
                }
            }
            _ => {}
        });
    }

    /// `condition ? then : otherwise`, decided at once if the condition is a literal.
    pub fn choose(condition: Expr, then: Expr, otherwise: Expr) -> Expr {
        match condition {
            Expr::Bool(known) => {
                if known {
                    then
                } else {
                    otherwise
                }
            }
            _ => Expr::If(Box::new([condition, then, otherwise])),
        }
    }

    /// The two sides, if this is `a && b`.
    pub fn as_conjunction(&self) -> Option<(&Expr, &Expr)> {
        match self {
            Expr::If(parts) if parts[2] == Expr::Bool(false) => Some((&parts[0], &parts[1])),
            _ => None,
        }
    }

    /// The parts of a chain of `&&`, in order.
    pub fn conjuncts(&self) -> Vec<&Expr> {
        self.as_conjunction().map_or_else(|| vec![self], |(left, right)| [left.conjuncts(), right.conjuncts()].concat())
    }
}
