//! The state for checking one rule variant, function or opcode.

use super::apply::Definitions;
use super::types::{Class, TypeClasses};
use super::{Checked, Declarations, Instance, Reported, Symbol};
use crate::program::{Expr, Frame, Needs, Operator, Sort, Var, VarId};
use crate::syntax::ast::{self, Name};
use crate::{Diagnostic, Span};

/// Finding a suggestion is slow, so a mistake counts as this many expressions.
const COST_OF_MISTAKE: usize = 500;

/// A checked expression.
#[derive(Clone, Debug)]
pub struct Typed {
    pub expr: Expr,
    pub sort: Sort,
    /// For a type, what is known of it; for a register or a list of them, what is known of their type.
    pub class: Option<Class>,
}

impl Typed {
    pub fn new(expr: Expr, sort: Sort) -> Self {
        Self { expr, sort, class: None }
    }

    /// The type of this register, or of the registers in this list.
    pub fn register_type(&self) -> Self {
        let register = match self.sort {
            Sort::Reg => self.expr.clone(),
            _ => Expr::Op(Operator::Index, vec![self.expr.clone(), Expr::Int(0)]),
        };
        Self { expr: Expr::Op(Operator::TypeOfReg, vec![register]), sort: Sort::Type, class: self.class }
    }
}

/// What a local name stands for.
#[derive(Clone, Debug)]
pub enum Binding<'a> {
    Value(Typed),
    /// What a `for` put there. It is checked where it is used.
    Syntax(&'a ast::Expr),
    /// A register that the `apply` action with this index defines.
    Defined(usize),
    Broken,
}

/// Local names, the innermost last.
pub type Scope<'a> = Vec<(String, Binding<'a>)>;

pub fn scope_of<'a>(instance: &Instance<'a>) -> Scope<'a> {
    instance.iter().map(|&(name, value)| (name.to_owned(), Binding::Syntax(value))).collect()
}

/// Where an expression stands, which decides what it may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// A function's body, which may do anything; its callers are held to what it does.
    Function,
    Guard,
    Apply,
    /// An opcode's meaning or an extern's contract.
    Meaning,
    /// An opcode's meaning, evaluated on constants. What only a register could answer has no answer.
    Folding,
    /// An opcode's `requires`, which the MIR reader evaluates too.
    Requirement,
}

pub struct Body<'c, 'a> {
    pub all: &'c Declarations<'a>,
    pub errors: &'c mut Vec<Diagnostic>,
    pub place: Place,
    pub frame: Frame,
    pub scope: Scope<'a>,
    pub types: TypeClasses,
    /// The bindings of each block being checked, the innermost last.
    pub blocks: Vec<Vec<(VarId, Expr)>>,
    /// The opcode of each variable that is a matched instruction.
    pub labels: Vec<(VarId, crate::program::OpcodeId)>,
    pub definitions: Definitions<'a>,
    /// How deeply expressions are nested here, counting those that names stand for.
    pub depth: usize,
}

impl<'c, 'a> Body<'c, 'a> {
    pub fn new(all: &'c Declarations<'a>, place: Place, scope: Scope<'a>, errors: &'c mut Vec<Diagnostic>) -> Self {
        let (frame, types, labels, definitions) = Default::default();
        Self { all, errors, place, frame, scope, types, blocks: vec![Vec::new()], labels, definitions, depth: 0 }
    }

    pub fn report(&mut self, error: Diagnostic) -> Reported {
        self.all.fuel.set(self.all.fuel.get().saturating_sub(COST_OF_MISTAKE));
        self.errors.push(error);
        Reported
    }

    pub fn error(&mut self, span: Span, message: impl Into<String>, help: impl Into<String>) -> Reported {
        self.report(Diagnostic::new(span, message).help(help))
    }

    pub fn text(&self, span: Span) -> &'c str {
        self.all.program.sources.text(span)
    }

    pub fn new_var(&mut self, name: &str, sort: Sort) -> VarId {
        self.frame.vars.push(Var { name: name.to_owned(), sort });
        VarId(self.frame.vars.len() - 1)
    }

    pub fn define(&mut self, name: &str, value: Typed) {
        self.scope.push((name.to_owned(), Binding::Value(value)));
    }

    /// A new variable that `name` stands for from here on.
    pub fn declare(&mut self, name: &str, sort: Sort, class: Option<Class>) -> VarId {
        let var = self.new_var(name, sort.clone());
        self.define(name, Typed { expr: Expr::Var(var), sort, class });
        var
    }

    pub fn lookup(&self, name: &str) -> Option<&Binding<'a>> {
        self.scope.iter().rev().find(|(bound, _)| bound == name).map(|(_, binding)| binding)
    }

    /// The name that `name` stands for, through `for` and top-level `let`.
    pub fn resolve(&self, name: &'a str) -> &'a str {
        let alias = |name: &&'a str| match (self.lookup(name), self.all.terms.get(name)) {
            (Some(&Binding::Syntax(value)), _) | (None, Some(Symbol::Constant(value))) => value.name(),
            _ => None,
        };
        std::iter::successors(Some(name), alias).take(8).last().unwrap_or(name)
    }

    /// The syntax that `expr` stands for, if it is a name that `for` binds; else `expr`.
    pub fn expand(&self, expr: &'a ast::Expr) -> &'a ast::Expr {
        match expr.name().and_then(|name| self.lookup(name)) {
            Some(Binding::Syntax(value)) => value,
            _ => expr,
        }
    }

    /// Evaluates `value` once, in the current block, and gives the variable that holds it.
    pub fn bind(&mut self, name: &str, value: Typed) -> Typed {
        if matches!(value.expr, Expr::Var(_) | Expr::Bool(_) | Expr::Int(_) | Expr::Opcode(_) | Expr::Predicate(_)) {
            return value;
        }
        let var = self.new_var(name, value.sort.clone());
        self.blocks.last_mut().expect("there is always a block").push((var, value.expr));
        Typed { expr: Expr::Var(var), ..value }
    }

    /// Checks something whose names and bindings must not outlive it.
    pub fn in_block(&mut self, check: impl FnOnce(&mut Self) -> Checked<Typed>) -> Checked<Typed> {
        let names = self.scope.len();
        self.blocks.push(Vec::new());
        let checked = check(self);
        let bindings = self.blocks.pop().unwrap_or_default();
        self.scope.truncate(names);
        checked.map(|value| match bindings.is_empty() {
            true => value,
            false => Typed { expr: Expr::Block(bindings, Box::new(value.expr)), ..value },
        })
    }

    /// Checks something that was written elsewhere, and sees only `scope`.
    pub fn in_scope<T>(&mut self, scope: &mut Scope<'a>, check: impl FnOnce(&mut Self) -> T) -> T {
        std::mem::swap(&mut self.scope, scope);
        let checked = check(self);
        std::mem::swap(&mut self.scope, scope);
        checked
    }

    /// Checks a `let`, and binds its names in the current block.
    pub fn let_binding(&mut self, binding: &'a ast::Binding) -> Checked<()> {
        let values = self.expr(&binding.value).and_then(|value| self.destructure(binding, value));
        for (index, name) in binding.names.iter().enumerate() {
            let value = values.as_ref().map_or(Binding::Broken, |values| Binding::Value(values[index].clone()));
            self.scope.push((name.text.clone(), value));
        }
        values.map(drop)
    }

    fn destructure(&mut self, binding: &ast::Binding, value: Typed) -> Checked<Vec<Typed>> {
        let sorts = match (&value.sort, &binding.names[..]) {
            (_, [name]) => return Ok(vec![self.bind(&name.text, value)]),
            (Sort::Tuple(sorts), names) if sorts.len() == names.len() => sorts.clone(),
            (sort, names) => {
                let message = format!("`let` binds {} names, but this is `{sort}`", names.len());
                return Err(self.error(binding.value.span, message, "write one name for each part"));
            }
        };
        let whole = self.bind("parts", value).expr;
        let part = |(index, (name, sort)): (usize, (&Name, Sort))| {
            self.bind(&name.text, Typed::new(Expr::Op(Operator::Field(index), vec![whole.clone()]), sort))
        };
        Ok(binding.names.iter().zip(sorts).enumerate().map(part).collect())
    }

    /// Refuses what may not be done in this place.
    pub fn permit(&mut self, needs: Needs, span: Span) -> Checked<()> {
        let (message, help) = match self.place {
            Place::Function => return Ok(()),
            place if needs.builder && place != Place::Apply => {
                ("instructions can be built only in `apply`", "move this after `apply`")
            }
            Place::Guard | Place::Apply | Place::Requirement if needs.values => (
                "the value in a register is not known when a rule runs",
                "match a constant with `#c`, or ask `known_bits`",
            ),
            Place::Requirement if needs.runtime => {
                ("`requires` can look only at types and immediates", "use the operands' type names")
            }
            _ => return Ok(()),
        };
        Err(self.error(span, message, help))
    }

    /// A call of a function of the prelude.
    pub fn prelude(&self, name: &str, arguments: Vec<Expr>) -> Expr {
        Expr::Call(self.all.prelude(name), arguments)
    }
}
