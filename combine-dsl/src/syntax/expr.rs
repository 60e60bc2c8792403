//! Expressions and instructions.

use std::sync::LazyLock;

use pest::iterators::Pairs;
use pest::pratt_parser::{Assoc, Op, PrattParser};

use super::ast::{Binding, Expr, ExprKind, Flag, Generator, Inst, Operand};
use super::errors::{MAX_NESTING, too_deep};
use super::{Builder, Pair, Parts, Rule, first, only};
use crate::Diagnostic;

/// C's precedence, except that `&`, `^` and `|` bind tighter than a comparison.
static OPERATORS: LazyLock<PrattParser<Rule>> = LazyLock::new(|| {
    use Rule::{and, bit_and, bit_or, bit_xor, compare, or, product, shift, sum};
    [or, and, compare, bit_or, bit_xor, bit_and, shift, sum, product]
        .into_iter()
        .fold(PrattParser::new(), |parser, level| parser.op(Op::infix(level, Assoc::Left)))
        .op(Op::prefix(Rule::prefix))
        .op(Op::postfix(Rule::field) | Op::postfix(Rule::index))
});

impl Builder {
    pub(super) fn expr(&self, pair: Pair<'_>) -> Expr {
        let (span, mut parts) = (self.span(&pair), Parts::of(pair));
        let mut chain = parts.next().into_inner();
        if chain.len() > 2 * MAX_NESTING {
            self.error(too_deep(span));
            return Expr { span, kind: ExprKind::Int(0) };
        }
        let condition = if chain.len() == 1 { self.primary(only(chain.next())) } else { self.operators(chain) };
        let Some(then) = parts.take(Rule::expr) else { return condition };
        let (then, otherwise) = (self.expr(then), self.expr(parts.next()));
        Expr { span: span.to(otherwise.span), kind: ExprKind::Conditional(Box::new([condition, then, otherwise])) }
    }

    fn operators(&self, chain: Pairs<'_, Rule>) -> Expr {
        OPERATORS
            .map_primary(|pair| self.primary(pair))
            .map_prefix(|operator, operand: Expr| self.prefixed(&operator, operand))
            .map_postfix(|base, suffix| {
                let span = base.span.to(self.span(&suffix));
                let kind = match suffix.as_rule() {
                    Rule::field => ExprKind::Field(Box::new(base), self.name(&first(suffix))),
                    _ => ExprKind::Index(Box::new([base, self.expr(first(suffix))])),
                };
                Expr { span, kind }
            })
            .map_infix(|left, operator, right| Expr {
                span: left.span.to(right.span),
                kind: ExprKind::Binary(self.name(&operator), Box::new([left, right])),
            })
            .parse(chain)
    }

    fn prefixed(&self, operator: &Pair<'_>, operand: Expr) -> Expr {
        let mut name = self.name(operator);
        name.text.truncate(1);
        let span = name.span.to(operand.span);
        let kind = match (name.text.as_str(), &operand.kind) {
            ("-", ExprKind::Int(value)) => ExprKind::Int(-value),
            ("-", ExprKind::Float(value)) => ExprKind::Float(-value),
            _ => ExprKind::Unary(name, Box::new(operand)),
        };
        Expr { span, kind }
    }

    pub(super) fn primary(&self, pair: Pair<'_>) -> Expr {
        let (span, text, shape) = (self.span(&pair), pair.as_str(), pair.as_rule());
        let kind = match shape {
            Rule::name => ExprKind::Name(text.to_owned()),
            Rule::string => ExprKind::Text(self.name(&pair).text),
            Rule::float => ExprKind::Float(text.parse().unwrap_or(f64::INFINITY)),
            Rule::integer => ExprKind::Int(self.integer(&pair)),
            Rule::negative => return self.prefixed(&pair, self.primary(first(pair.clone()))),
            Rule::inst => {
                let inst = self.inst(pair);
                return Expr { span: inst.span, kind: ExprKind::Inst(Box::new(inst)) };
            }
            Rule::register | Rule::hash => {
                let mut parts = Parts::of(pair);
                let inner = parts.next();
                let bare = span.to(self.span(&inner));
                let kind = match shape {
                    Rule::register => ExprKind::Name(format!("${}", inner.as_str())),
                    _ => ExprKind::Hash(Box::new(self.primary(inner))),
                };
                let Some(annotation) = parts.take(Rule::annotation) else { return Expr { span, kind } };
                ExprKind::Typed(Box::new([Expr { span: bare, kind }, self.primary(first(annotation))]))
            }
            Rule::call => {
                let mut parts = Parts::of(pair);
                ExprKind::Call(self.name(&parts.next()), self.elements(parts.next()))
            }
            Rule::tuple | Rule::list => match <[Expr; 1]>::try_from(self.elements(pair)) {
                Ok([one]) if shape == Rule::tuple || matches!(one.kind, ExprKind::Generator(_)) && one.span == span => {
                    one.kind
                }
                Ok(one) => ExprKind::List(one.into()),
                Err(many) if shape == Rule::tuple => ExprKind::Tuple(many),
                Err(many) => ExprKind::List(many),
            },
            Rule::block => {
                let mut parts = Parts::of(pair);
                ExprKind::Block(
                    parts.all(&[Rule::binding], |pair| self.binding(pair)),
                    Box::new(self.expr(parts.next())),
                )
            }
            _ => {
                let mut parts = Parts::of(pair);
                ExprKind::Vector(Box::new([self.primary(parts.next()), self.primary(parts.next())]))
            }
        };
        Expr { span, kind }
    }

    pub(super) fn integer(&self, pair: &Pair<'_>) -> i128 {
        let text = pair.as_str().replace('_', "");
        let (digits, radix) = match text.split_at_checked(2) {
            Some(("0x", digits)) => (digits, 16),
            Some(("0b", digits)) => (digits, 2),
            _ => (text.as_str(), 10),
        };
        i128::from_str_radix(digits, radix).unwrap_or_else(|cause| {
            let help = "write decimal, 0x or 0b digits, below 2^127; `low_bits` and `<<` make wider constants";
            self.error(Diagnostic::new(self.span(pair), format!("syntax error: bad integer: {cause}")).help(help));
            0
        })
    }

    /// The expressions between brackets, or the one generator there.
    fn elements(&self, pair: Pair<'_>) -> Vec<Expr> {
        let (span, mut parts) = (self.span(&pair), Parts::of(pair));
        let mut elements = parts.all(&[Rule::expr], |pair| self.expr(pair));
        if let Some(mut parts) = parts.take(Rule::generator).map(Parts::of) {
            let generator = Generator {
                body: elements.remove(0),
                name: self.name(&parts.next()),
                source: self.expr(parts.next()),
                end: parts.take(Rule::expr).map(|pair| self.expr(pair)),
                filter: parts.take(Rule::filter).map(|pair| self.expr(first(pair))),
            };
            elements.push(Expr { span, kind: ExprKind::Generator(Box::new(generator)) });
        }
        elements
    }

    pub(super) fn binding(&self, pair: Pair<'_>) -> Binding {
        let mut parts = Parts::of(pair);
        Binding {
            names: parts.next().into_inner().map(|name| self.name(&name)).collect(),
            value: self.expr(parts.next()),
        }
    }

    pub(super) fn inst(&self, pair: Pair<'_>) -> Inst {
        // The pair runs on over the space in which a suffix was looked for.
        let mut span = self.span(&pair);
        span.end -= (pair.as_str().len() - pair.as_str().trim_end().len()) as u32;
        let mut parts = Parts::of(pair);
        let modifiers = parts.all(&[Rule::modifier], |pair| self.name(&pair));
        let mut head = Parts::of(parts.next());
        let opcode = self.name(&head.next());
        let ty = head.take(Rule::annotation).map(|pair| self.primary(first(pair)));
        let operands = parts.all(&[Rule::operand], |pair| {
            let mut parts = Parts::of(pair);
            Operand { expr: self.expr(parts.next()), is_spread: parts.take(Rule::spread).is_some() }
        });
        let mut inst =
            Inst { span, modifiers, opcode, ty, operands, label: None, flags: Vec::new(), memory: Vec::new() };
        for suffix in parts.0 {
            match suffix.as_rule() {
                Rule::label => inst.label = Some(self.name(&first(suffix))),
                Rule::flags => inst.flags.extend(suffix.into_inner().map(|pair| self.flag(pair))),
                _ => inst.memory = suffix.into_inner().map(|pair| self.expr(pair)).collect(),
            }
        }
        inst
    }

    fn flag(&self, pair: Pair<'_>) -> Flag {
        let mut parts = Parts::of(pair);
        match parts.take(Rule::name) {
            Some(name) => Flag::Named(self.name(&name), parts.take(Rule::expr).map(|pair| self.expr(pair))),
            None => Flag::Common(parts.all(&[Rule::register], |pair| self.name(&pair))),
        }
    }
}
