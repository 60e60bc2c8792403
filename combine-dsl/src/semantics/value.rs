//! What an expression evaluates to.

use std::rc::Rc;

use combine_values::Ty;

use super::{Int, Term, Terms};

/// A result, or why there is none.
pub type Answer<T> = Result<T, Stop>;

/// Why an evaluation ended early.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The expression has no answer, so the rule does not fire.
    NoAnswer,
    /// A type or a length depends on this term: pin it to each of its values, and start again.
    Split(Term),
    /// The semantics cannot say.
    Unknown(Rc<str>),
}

/// One lane of a register, as one use sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lane {
    /// The bits, which mean nothing if it is poison.
    pub value: Term,
    /// Whether it is poison.
    pub poison: Term,
}

impl Lane {
    /// A lane that is not poison.
    pub fn plain(value: Term) -> Self {
        Self { value, poison: false.into() }
    }

    /// `condition ? self : other`.
    pub fn or_else(self, terms: &mut Terms, condition: Term, other: Self) -> Self {
        let value = terms.ite(condition, self.value, other.value);
        Self { value, poison: terms.ite(condition, self.poison, other.poison) }
    }
}

/// A register.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Reg {
    /// Its place in the graph.
    pub id: usize,
    /// Its type.
    pub ty: Ty,
    /// What is in it. Meanings and contracts see that; rules do not.
    pub lanes: Option<Rc<[Lane]>>,
}

impl Reg {
    /// The register as a use that sees `lanes`.
    pub fn holding(&self, lanes: Rc<[Lane]>) -> Self {
        Self { id: self.id, ty: self.ty, lanes: Some(lanes) }
    }

    pub(super) fn read(&self) -> Answer<&[Lane]> {
        self.lanes.as_deref().ok_or_else(|| Stop::Unknown("a rule cannot read a register's value".into()))
    }
}

/// A value of any sort.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Value {
    /// A variable that is not bound yet.
    #[default]
    Unset,
    /// A constant, or a condition.
    Bits(Term),
    /// An integer; also a predicate's code, an opcode's number, or a number for an operand that is only passed on.
    Int(Int),
    /// A type.
    Type(Ty),
    /// A string.
    Text(Rc<str>),
    /// A register.
    Reg(Reg),
    /// An instruction of the graph.
    Inst(usize),
    /// A list or a tuple.
    List(Rc<[Value]>),
}

/// The checker has seen to the sorts, so asking for the wrong one is a bug of ours.
impl Value {
    /// A known integer.
    pub fn number(value: impl Into<i128>) -> Self {
        Self::Int(Int::Known(value.into()))
    }

    /// The constant or the condition.
    pub fn bits(&self) -> Term {
        if let Self::Bits(term) = self { *term } else { unreachable!("{self:?} is no constant") }
    }

    /// The integer.
    pub fn int(&self) -> Int {
        if let Self::Int(int) = self { *int } else { unreachable!("{self:?} is no integer") }
    }

    /// The type.
    pub fn ty(&self) -> Ty {
        if let Self::Type(ty) = self { *ty } else { unreachable!("{self:?} is no type") }
    }

    /// The register.
    pub fn reg(&self) -> &Reg {
        if let Self::Reg(reg) = self { reg } else { unreachable!("{self:?} is no register") }
    }

    /// The instruction.
    pub fn inst(&self) -> usize {
        if let Self::Inst(inst) = self { *inst } else { unreachable!("{self:?} is no instruction") }
    }

    /// The elements of a list, or else the value alone.
    pub fn items(&self) -> &[Value] {
        if let Self::List(items) = self { items } else { std::slice::from_ref(self) }
    }

    /// The register, or those of a list.
    pub fn regs(&self) -> impl Iterator<Item = &Reg> {
        self.items().iter().filter_map(|item| if let Self::Reg(reg) = item { Some(reg) } else { None })
    }

    /// The value with each register changed.
    pub fn map_regs(&self, change: &mut dyn FnMut(&Reg) -> Answer<Reg>) -> Answer<Self> {
        Ok(match self {
            Self::Reg(reg) => Self::Reg(change(reg)?),
            Self::List(items) => Self::List(items.iter().map(|item| item.map_regs(change)).collect::<Answer<_>>()?),
            other => other.clone(),
        })
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self::Bits(truth.into())
    }
}
