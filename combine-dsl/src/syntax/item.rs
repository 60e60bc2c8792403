//! The items of a file.

use super::ast::{
    self, Action, Arm, Case, Clause, Declared, Function, FunctionKind, Item, ItemKind, Name, Setting, Sort, Step,
};
use super::{Builder, Pair, Parts, Rule, first};
use crate::Diagnostic;
use crate::program::Proof;

impl Builder {
    pub(super) fn item(&self, pair: Pair<'_>) -> Item {
        let (span, shape, mut parts) = (self.span(&pair), pair.as_rule(), Parts::of(pair));
        let modifiers =
            parts.all(&[Rule::required, Rule::native, Rule::builtin, Rule::external], |pair| pair.as_rule());
        let name = self.name(&parts.next());
        let kind = match shape {
            Rule::constant => ItemKind::Constant(self.expr(parts.next())),
            Rule::group => ItemKind::Group(self.names(&mut parts)),
            Rule::combiner => ItemKind::Combiner(parts.all(&[Rule::setting], |pair| {
                let mut parts = Parts::of(pair);
                Setting { key: self.name(&parts.next()), values: self.names(&mut parts) }
            })),
            Rule::pattern => {
                ItemKind::Pattern(ast::Pattern { parameters: self.names(&mut parts), arms: self.arms(parts) })
            }
            Rule::rule => ItemKind::Rule(ast::Rule {
                is_required: modifiers.contains(&Rule::required),
                is_native: modifiers.contains(&Rule::native),
                each: parts.all(&[Rule::each], |pair| self.binding(pair)),
                proof: parts.take_any(&[Rule::bounded, Rule::unproved]).map_or(Proof::Full, |pair| self.proof(pair)),
                arms: self.arms(parts),
            }),
            Rule::function => ItemKind::Function(self.function(modifiers.first(), parts)),
            _ => ItemKind::Opcode(ast::Opcode {
                operands: parts.all(&[Rule::declared], |pair| self.declared(pair)),
                each: parts.all(&[Rule::each], |pair| self.binding(pair)),
                clauses: parts.0.map(|pair| self.clause(pair)).collect(),
            }),
        };
        Item { name, span, kind }
    }

    fn names(&self, parts: &mut Parts<'_>) -> Vec<Name> {
        parts.all(&[Rule::name, Rule::register], |pair| self.name(&pair))
    }

    fn proof(&self, pair: Pair<'_>) -> Proof {
        match pair.as_rule() {
            Rule::bounded => Proof::UpTo(self.integer(&first(pair)).try_into().unwrap_or(u32::MAX)),
            _ => Proof::Unproved(self.name(&first(pair)).text),
        }
    }

    fn arms(&self, parts: Parts<'_>) -> Vec<Arm> {
        let arm = |pair: Pair<'_>| {
            let (span, mut parts) = (self.span(&pair), Parts::of(pair));
            Arm {
                span,
                insts: parts.all(&[Rule::inst], |pair| self.inst(pair)),
                each: parts.all(&[Rule::each], |pair| self.binding(pair)),
                steps: self.steps(&mut parts),
                cases: parts.0.map(|pair| self.case(pair)).collect(),
            }
        };
        parts.0.map(arm).collect()
    }

    fn steps(&self, parts: &mut Parts<'_>) -> Vec<Step> {
        parts.all(&[Rule::expr, Rule::guard, Rule::binding], |pair| match pair.as_rule() {
            Rule::expr => Step::Guard(self.expr(pair)),
            Rule::guard => Step::Guard(self.expr(first(pair))),
            _ => Step::Let(self.binding(pair)),
        })
    }

    fn case(&self, pair: Pair<'_>) -> Case {
        let (steps, apply) = if pair.as_rule() == Rule::apply {
            (Vec::new(), pair)
        } else {
            let mut parts = Parts::of(pair);
            (self.steps(&mut parts), parts.next())
        };
        let action = |pair: Pair<'_>| match pair.as_rule() {
            Rule::erase => Action::Erase(self.span(&pair)),
            Rule::binding => Action::Let(self.binding(pair)),
            Rule::inst => Action::Build(self.inst(pair)),
            _ => {
                let mut parts = Parts::of(pair);
                Action::Replace(self.name(&parts.next()), self.expr(parts.next()))
            }
        };
        let span = self.span(&apply);
        let span = crate::Span { end: span.start + "apply".len() as u32, ..span };
        Case { span, steps, actions: apply.into_inner().map(action).collect() }
    }

    fn function(&self, modifier: Option<&Rule>, mut parts: Parts<'_>) -> Function {
        let parameter = |pair: Pair<'_>| {
            let mut parts = Parts::of(pair);
            let name = self.name(&parts.next());
            let register = Sort::Named(Name { text: "reg".to_owned(), span: name.span });
            let sort = match parts.0.next() {
                None => register,
                Some(spread) if spread.as_rule() == Rule::spread => Sort::List(Box::new(register)),
                Some(sort) => self.sort(sort),
            };
            (name, sort)
        };
        let result = |pair: Pair<'_>| {
            let mut parts = Parts::of(pair);
            (parts.take(Rule::name).map(|pair| self.name(&pair)), self.sort(parts.next()))
        };
        Function {
            kind: match modifier {
                Some(Rule::builtin) => FunctionKind::Builtin,
                Some(_) => FunctionKind::Extern,
                None => FunctionKind::Defined,
            },
            parameters: parts.all(&[Rule::parameter], parameter),
            results: parts.next().into_inner().map(result).collect(),
            body: parts.take(Rule::body).map(|pair| self.expr(first(pair))),
            contract: parts.take(Rule::contract).map(|pair| self.expr(first(pair))),
        }
    }

    fn sort(&self, pair: Pair<'_>) -> Sort {
        let inner = first(pair);
        if inner.as_rule() == Rule::name {
            Sort::Named(self.name(&inner))
        } else {
            Sort::List(Box::new(self.sort(inner)))
        }
    }

    fn declared(&self, pair: Pair<'_>) -> Declared {
        let mut parts = Parts::of(pair);
        let (is_result, is_float) = (parts.take(Rule::out).is_some(), parts.take(Rule::floating).is_some());
        let operand = self.primary(parts.next());
        let (bare, annotation) = operand.split_type();
        let as_name = |expr: &ast::Expr| Some(Name { text: expr.name()?.to_owned(), span: expr.span });
        let name = super::only(as_name(bare));
        let ty = parts.take(Rule::name).map(|kind| self.name(&kind)).or_else(|| as_name(annotation?));
        let ty = ty.unwrap_or_else(|| {
            let help = "write `$a:T`; registers of one type share the name, and `requires` relates the others";
            self.error(Diagnostic::new(operand.span, "a register operand needs a type name").help(help));
            name.clone()
        });
        let is_variadic = parts.take(Rule::spread).is_some();
        Declared {
            name,
            ty,
            is_result,
            is_float,
            is_variadic,
            default: parts.take(Rule::expr).map(|pair| self.expr(pair)),
        }
    }

    fn clause(&self, pair: Pair<'_>) -> Clause {
        if pair.as_rule() == Rule::binding {
            return Clause::Let(self.binding(pair));
        }
        let (shape, mut parts) = (pair.as_rule(), Parts::of(pair));
        let name = self.name(&parts.next());
        match shape {
            Rule::result => Clause::Result(name, self.expr(parts.next())),
            _ => Clause::Other(name, parts.0.map(|pair| self.expr(pair)).collect()),
        }
    }
}
