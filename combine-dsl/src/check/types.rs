//! Which types are known to be equal, whatever a pattern matches.

use rustc_hash::FxHashMap;

use crate::program::{Expr, FunctionId, Operator, VarId};

/// A set of types that are known to be equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Class(usize);

/// An argument of a function that gives a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Argument {
    Type(Class),
    Int(i128),
}

/// A union-find over types.
#[derive(Default)]
pub struct TypeClasses {
    parents: Vec<Class>,
    /// Whether the class holds a matched register's type or a literal one. Two such classes that the rule does not
    /// equate differ on some input; about computed types nothing can be said.
    is_plain: Vec<bool>,
    computed: FxHashMap<(FunctionId, Vec<Argument>), Class>,
}

impl TypeClasses {
    pub fn add(&mut self, is_plain: bool) -> Class {
        self.parents.push(Class(self.parents.len()));
        self.is_plain.push(is_plain);
        Class(self.parents.len() - 1)
    }

    fn find(&self, mut class: Class) -> Class {
        while self.parents[class.0] != class {
            class = self.parents[class.0];
        }
        class
    }

    pub fn equate(&mut self, a: Option<Class>, b: Option<Class>) {
        if let (Some(a), Some(b)) = (a, b) {
            let (a, b) = (self.find(a), self.find(b));
            self.parents[a.0] = b;
            self.is_plain[b.0] |= self.is_plain[a.0];
        }
    }

    pub fn are_equal(&self, a: Class, b: Class) -> bool {
        self.find(a) == self.find(b)
    }

    /// The first call that gave this type.
    pub fn call_of(&self, class: Class) -> Option<(FunctionId, &[Argument])> {
        let calls = self.computed.iter().filter(|(_, given)| self.are_equal(**given, class));
        calls.min_by_key(|(_, given)| given.0).map(|((function, arguments), _)| (*function, &arguments[..]))
    }

    /// Whether the two types differ on some input that the pattern matches.
    pub fn may_differ(&self, a: Option<Class>, b: Option<Class>) -> bool {
        let (Some(a), Some(b)) = (a, b) else { return false };
        let (a, b) = (self.find(a), self.find(b));
        a != b && self.is_plain[a.0] && self.is_plain[b.0]
    }

    /// The class of a call that gives a type.
    pub fn of_call(&mut self, function: FunctionId, arguments: Vec<Argument>) -> Class {
        let is_literal = !arguments.is_empty() && arguments.iter().all(|argument| matches!(argument, Argument::Int(_)));
        let canonical = |argument| match argument {
            Argument::Type(class) => Argument::Type(self.find(class)),
            literal => literal,
        };
        let key = (function, arguments.into_iter().map(canonical).collect());
        if let Some(&class) = self.computed.get(&key) {
            return class;
        }
        let class = self.add(is_literal);
        self.computed.insert(key, class);
        class
    }

    /// Equates the types that `condition` says are equal, given the classes of its variables.
    pub fn assume(&mut self, condition: &Expr, class_of: &dyn Fn(VarId) -> Option<Class>) {
        for conjunct in condition.conjuncts() {
            if let Expr::Op(Operator::Equal, sides) = conjunct {
                let (left, right) = (self.of_expr(&sides[0], class_of), self.of_expr(&sides[1], class_of));
                self.equate(left, right);
            }
        }
    }

    fn of_expr(&mut self, expr: &Expr, class_of: &dyn Fn(VarId) -> Option<Class>) -> Option<Class> {
        match expr {
            Expr::Var(var) => class_of(*var),
            Expr::Op(Operator::TypeOfReg | Operator::Index, operands) => self.of_expr(&operands[0], class_of),
            Expr::Call(function, arguments) => {
                let argument = |expr: &Expr| match expr {
                    Expr::Int(value) => Some(Argument::Int(*value)),
                    _ => self.of_expr(expr, class_of).map(Argument::Type),
                };
                let arguments = arguments.iter().map(argument).collect::<Option<_>>()?;
                Some(self.of_call(*function, arguments))
            }
            _ => None,
        }
    }
}
