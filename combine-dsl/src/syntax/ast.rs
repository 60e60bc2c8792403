//! Rule files as they are written: nothing is resolved yet.

use crate::Span;

/// A word or a string. The name of a register keeps its `$`.
#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Debug)]
pub struct Item {
    pub name: Name,
    pub span: Span,
    pub kind: ItemKind,
}

#[derive(Debug)]
pub enum ItemKind {
    Constant(Expr),
    Opcode(Opcode),
    Function(Function),
    Pattern(Pattern),
    Rule(Rule),
    Group(Vec<Name>),
    Combiner(Vec<Setting>),
    /// It has a syntax error. Its name is kept, so that its uses are not errors too.
    Broken,
}

#[derive(Debug)]
pub struct Setting {
    pub key: Name,
    pub values: Vec<Name>,
}

#[derive(Debug)]
pub struct Rule {
    pub is_required: bool,
    pub is_native: bool,
    pub proof: crate::program::Proof,
    pub each: Vec<Binding>,
    pub arms: Vec<Arm>,
}

#[derive(Debug)]
pub struct Pattern {
    pub parameters: Vec<Name>,
    pub arms: Vec<Arm>,
}

/// One `match`, and what follows it.
#[derive(Debug)]
pub struct Arm {
    pub span: Span,
    pub insts: Vec<Inst>,
    pub each: Vec<Binding>,
    pub steps: Vec<Step>,
    pub cases: Vec<Case>,
}

/// An `apply`, with the steps that belong to it alone.
#[derive(Debug)]
pub struct Case {
    pub span: Span,
    pub steps: Vec<Step>,
    pub actions: Vec<Action>,
}

#[derive(Debug)]
pub enum Step {
    Guard(Expr),
    Let(Binding),
}

/// `let names = value`, or `for names in value`.
#[derive(Debug)]
pub struct Binding {
    pub names: Vec<Name>,
    pub value: Expr,
}

#[derive(Debug)]
pub enum Action {
    Replace(Name, Expr),
    Erase(Span),
    Let(Binding),
    Build(Inst),
}

#[derive(Debug)]
pub struct Inst {
    pub span: Span,
    pub modifiers: Vec<Name>,
    pub opcode: Name,
    pub ty: Option<Expr>,
    pub operands: Vec<Operand>,
    pub label: Option<Name>,
    pub flags: Vec<Flag>,
    pub memory: Vec<Expr>,
}

#[derive(Debug)]
pub struct Operand {
    pub expr: Expr,
    pub is_spread: bool,
}

#[derive(Debug)]
pub enum Flag {
    Named(Name, Option<Expr>),
    /// The flags that all of these matched instructions have.
    Common(Vec<Name>),
}

#[derive(Debug)]
pub struct Function {
    pub parameters: Vec<(Name, Sort)>,
    pub results: Vec<(Option<Name>, Sort)>,
    pub kind: FunctionKind,
    pub body: Option<Expr>,
    pub contract: Option<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionKind {
    Builtin,
    Extern,
    Defined,
}

#[derive(Debug)]
pub enum Sort {
    Named(Name),
    List(Box<Sort>),
}

#[derive(Debug)]
pub struct Opcode {
    pub operands: Vec<Declared>,
    pub each: Vec<Binding>,
    pub clauses: Vec<Clause>,
}

#[derive(Debug)]
pub struct Declared {
    pub name: Name,
    /// A register's type name, or the kind of any other operand.
    pub ty: Name,
    pub is_result: bool,
    pub is_float: bool,
    pub is_variadic: bool,
    pub default: Option<Expr>,
}

#[derive(Debug)]
pub enum Clause {
    Let(Binding),
    Result(Name, Expr),
    Other(Name, Vec<Expr>),
}

#[derive(Debug)]
pub struct Expr {
    pub span: Span,
    pub kind: ExprKind,
}

#[derive(Debug)]
pub enum ExprKind {
    Int(i128),
    Float(f64),
    Text(String),
    /// A name, or with its `$` a register.
    Name(String),
    /// `#value`.
    Hash(Box<Expr>),
    /// `value:type`.
    Typed(Box<[Expr; 2]>),
    /// `<lanes x element>`.
    Vector(Box<[Expr; 2]>),
    Unary(Name, Box<Expr>),
    Binary(Name, Box<[Expr; 2]>),
    Conditional(Box<[Expr; 3]>),
    Call(Name, Vec<Expr>),
    Field(Box<Expr>, Name),
    Index(Box<[Expr; 2]>),
    Tuple(Vec<Expr>),
    List(Vec<Expr>),
    Generator(Box<Generator>),
    Block(Vec<Binding>, Box<Expr>),
    Inst(Box<Inst>),
}

/// `body for name in source..end if filter`.
#[derive(Debug)]
pub struct Generator {
    pub body: Expr,
    pub name: Name,
    pub source: Expr,
    pub end: Option<Expr>,
    pub filter: Option<Expr>,
}

impl Expr {
    /// The name or register that this is.
    pub fn name(&self) -> Option<&str> {
        if let ExprKind::Name(name) = &self.kind { Some(name) } else { None }
    }

    /// The expression without its `:type`, and that type.
    pub fn split_type(&self) -> (&Expr, Option<&Expr>) {
        if let ExprKind::Typed(parts) = &self.kind { (&parts[0], Some(&parts[1])) } else { (self, None) }
    }
}
