//! Expressions: names, literals, conditionals, lists and generators.

use combine_values::{Flags, Predicate, Ty};

use super::body::{Binding, Body, Place, Typed};
use super::{Checked, MAX_EXPRESSIONS, Reported, Symbol};
use crate::program::{Expr, Loop, LoopKind, MemoryField, Needs, Operator, Over, Sort};
use crate::syntax::ast::{self, ExprKind, Name};
use crate::{Diagnostic, Span};

/// Syntax nests 64 deep and chains 64 operators; only names that stand for each other get further.
const MAX_DEPTH: usize = 200;

/// What the place of an expression says about it.
#[derive(Clone, Copy)]
pub enum Hint<'h> {
    None,
    /// A register, or a list of them, is wanted; of this type, if that is known.
    Register {
        ty: Option<&'h Typed>,
        is_float: bool,
    },
    /// A constant of this width is wanted, so an integer or a float literal becomes one.
    Const(&'h Expr),
}

const MEMORY_FIELDS: [(&str, MemoryField, Sort); 4] = [
    ("size", MemoryField::Size, Sort::Int),
    ("align", MemoryField::Align, Sort::Int),
    ("atomic", MemoryField::Atomic, Sort::Bool),
    ("simple", MemoryField::Simple, Sort::Bool),
];

impl<'a> Body<'_, 'a> {
    pub fn expr(&mut self, expr: &'a ast::Expr) -> Checked<Typed> {
        self.hinted(expr, Hint::None)
    }

    /// Checks an expression that must have `sort`. A register or a constant may stand for its type.
    pub fn expect(&mut self, expr: &'a ast::Expr, sort: &Sort) -> Checked<Typed> {
        let found = match (&expr.kind, sort) {
            (ExprKind::Name(name), Sort::Type) if self.definitions.matched(name).is_some() => {
                self.definitions.matched(name).cloned().ok_or(Reported)?
            }
            (ExprKind::List(elements), Sort::List(element)) => {
                let elements: Vec<_> = elements.iter().map(|expr| self.expect(expr, element)).collect();
                let elements = elements.into_iter().map(|element| Ok(element?.expr)).collect::<Checked<_>>()?;
                Typed::new(Expr::List(elements), sort.clone())
            }
            _ => self.expr(expr)?,
        };
        self.coerce(found, sort, expr.span)
    }

    pub fn coerce(&mut self, found: Typed, sort: &Sort, span: Span) -> Checked<Typed> {
        let help = match (&found.sort, sort) {
            (actual, wanted) if actual == wanted => return Ok(found),
            (Sort::Const, Sort::Type) => {
                return Ok(Typed::new(Expr::Op(Operator::TypeOfConst, vec![found.expr]), Sort::Type));
            }
            (actual, Sort::Type) if *actual == Sort::Reg || *actual == Sort::Reg.list() => {
                self.permit(Needs { runtime: true, ..Needs::default() }, span)?;
                return Ok(found.register_type());
            }
            (Sort::Int | Sort::Const, Sort::Bool) => "compare it, as in `... != 0`".to_owned(),
            (Sort::Const, Sort::Int) => "say how it is read: `uint(...)` or `sint(...)`".to_owned(),
            (Sort::Int, Sort::Const) => "give it a width: `wrap(..., bits(T))`".to_owned(),
            (Sort::Int | Sort::Const, Sort::Reg) => "a constant operand is written `#c` or `#(...)`".to_owned(),
            (Sort::Reg, Sort::Int | Sort::Const) => "match a constant operand with `#c`, and use `c`".to_owned(),
            _ => format!("write an expression that is `{sort}`"),
        };
        Err(self.error(span, format!("expected `{sort}`, but this is `{}`", found.sort), help))
    }

    pub fn hinted(&mut self, expr: &'a ast::Expr, hint: Hint<'_>) -> Checked<Typed> {
        // An item runs out of fuel only after a mistake has been reported.
        self.all.fuel.set(self.all.fuel.get().checked_sub(1).ok_or(Reported)?);
        if self.depth > MAX_DEPTH {
            self.all.fuel.set(0);
            return Err(self.error(expr.span, "this nests too deeply", "a `let` or `for` may not stand for itself"));
        }
        if self.all.fuel.get() == 0 {
            let message = format!("this expands into more than {MAX_EXPRESSIONS} expressions");
            return Err(self.error(expr.span, message, "a top-level `let` is written out at each use; use a `fn`"));
        }
        self.depth += 1;
        let checked = self.by_kind(expr, hint);
        self.depth -= 1;
        match (checked?, hint) {
            (Typed { expr, sort: Sort::Int, .. }, Hint::Const(width)) => {
                Ok(Typed::new(self.prelude("wrap", vec![expr, width.clone()]), Sort::Const))
            }
            (checked, _) => Ok(checked),
        }
    }

    fn by_kind(&mut self, expr: &'a ast::Expr, hint: Hint<'_>) -> Checked<Typed> {
        let span = expr.span;
        match &expr.kind {
            ExprKind::Int(value) => Ok(Typed::new(Expr::Int(*value), Sort::Int)),
            ExprKind::Text(text) => Ok(Typed::new(Expr::Text(text.clone()), Sort::Text)),
            ExprKind::Float(value) => match hint {
                Hint::Const(width) => {
                    Ok(Typed::new(Expr::Op(Operator::Float(value.to_bits()), vec![width.clone()]), Sort::Const))
                }
                _ => Err(self.error(
                    span,
                    "this float has no width",
                    "compare it with a constant, or write `#1.0` as an operand",
                )),
            },
            ExprKind::Name(name) => self.name(name, span, hint),
            ExprKind::Hash(value) => self.constant(value, hint, span),
            ExprKind::Typed(parts) => {
                let ty = self.expect(&parts[1], &Sort::Type)?;
                let is_float = matches!(hint, Hint::Register { is_float: true, .. });
                self.register(&parts[0], Some(&ty), is_float)
            }
            ExprKind::Vector(parts) => match parts[0].kind {
                ExprKind::Int(lanes) if (1..=Ty::MAX_LANES.into()).contains(&lanes) => {
                    self.call_named("vector", span, &parts[..])
                }
                _ => {
                    let help = format!("a vector has from 1 to {} lanes", Ty::MAX_LANES);
                    Err(self.error(parts[0].span, "no vector has this many lanes", help))
                }
            },
            ExprKind::Unary(operator, operand) => self.unary(operator, operand),
            ExprKind::Binary(operator, sides) => self.binary(operator, &sides[0], &sides[1]),
            ExprKind::Conditional(parts) => self.conditional(parts, hint),
            ExprKind::Call(name, arguments) => self.call_named(&name.text, name.span, arguments),
            ExprKind::Field(base, field) => self.field(base, field),
            ExprKind::Index(parts) => self.index(&parts[0], &parts[1]),
            ExprKind::Tuple(parts) => {
                let parts = parts.iter().map(|part| self.expr(part)).collect::<Checked<Vec<_>>>()?;
                let (exprs, sorts) = parts.into_iter().map(|part| (part.expr, part.sort)).unzip();
                Ok(Typed::new(Expr::Tuple(exprs), Sort::Tuple(sorts)))
            }
            ExprKind::List(elements) => self.list(elements, hint, span),
            ExprKind::Generator(generator) => self.generator(generator, LoopKind::Collect, hint),
            ExprKind::Block(bindings, result) => self.in_block(|body| {
                bindings.iter().try_for_each(|binding| body.let_binding(binding))?;
                body.hinted(result, hint)
            }),
            ExprKind::Inst(inst) => self.nested_build(inst, hint),
        }
    }

    fn name(&mut self, name: &'a str, span: Span, hint: Hint<'_>) -> Checked<Typed> {
        match (self.lookup(name).cloned(), self.all.terms.get(name)) {
            (Some(Binding::Value(value)), _) => return Ok(value),
            (Some(Binding::Syntax(value)), _) | (None, Some(Symbol::Constant(value))) => {
                return self.hinted(value, hint);
            }
            (Some(Binding::Defined(action)), _) => return self.defined(action, name, span, hint),
            (Some(Binding::Broken), _) | (None, Some(Symbol::Broken)) => return Err(Reported),
            (None, Some(Symbol::Opcode(opcode))) => return Ok(Typed::new(Expr::Opcode(opcode), Sort::Opcode)),
            _ => {}
        }
        if let Some(literal) = self.literal(name) {
            return Ok(literal);
        }
        self.refuse_false_type(name, span)?;
        let other_spelling = name.strip_prefix('$').map_or_else(|| format!("${name}"), str::to_owned);
        let error = Diagnostic::new(span, format!("unknown variable `{name}`"));
        Err(self.report(match self.lookup(&other_spelling) {
            Some(_) => error.help(format!("did you mean `{other_spelling}`?")),
            None => {
                let locals = self.scope.iter().map(|(name, _)| name.as_str());
                let globals =
                    self.all.terms.matching(|symbol| matches!(symbol, Symbol::Constant(_) | Symbol::Opcode(_)));
                error.suggest(name, locals.chain(globals), "bind it in `match`, or with `let`")
            }
        }))
    }

    /// `true`, `false`, a predicate, or a type such as `s32` or `p0`.
    pub fn literal(&mut self, name: &str) -> Option<Typed> {
        if let Ok(truth) = name.parse() {
            return Some(Typed::new(Expr::Bool(truth), Sort::Bool));
        }
        if let Some(predicate) = Predicate::from_rule_name(name) {
            return Some(Typed::new(Expr::Predicate(predicate), Sort::Predicate));
        }
        let (kind, digits) = name.split_at_checked(1)?;
        let (function, number) = match (kind, digits.parse().ok()?) {
            ("s", width @ 1..=Ty::MAX_BITS) => ("scalar", width),
            ("p", address_space @ ..=Ty::MAX_ADDRESS_SPACE) => ("pointer", address_space),
            _ => return None,
        };
        Some(self.typed_call(self.all.prelude(function), vec![Typed::new(Expr::Int(number.into()), Sort::Int)]))
    }

    /// Refuses a name that is no literal but looks like a type. As a new name it would quietly match every type.
    pub fn refuse_false_type(&mut self, name: &str, span: Span) -> Checked<()> {
        let is_number = |digits: &str| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
        let help = match name.split_at_checked(1) {
            Some(("s", width)) if is_number(width) => format!("a scalar has from 1 to {} bits", Ty::MAX_BITS),
            Some(("p", space)) if is_number(space) => format!("an address space is at most {}", Ty::MAX_ADDRESS_SPACE),
            Some(("i" | "f", width)) if is_number(width) => format!("did you mean `s{width}`?"),
            Some(("v", rest)) => match rest.split_once(['i', 'f', 's']) {
                Some((lanes, width)) if is_number(lanes) && is_number(width) => {
                    format!("did you mean `<{lanes} x s{width}>`?")
                }
                _ => return Ok(()),
            },
            _ => return Ok(()),
        };
        Err(self.error(span, format!("`{name}` is no type"), help))
    }

    fn conditional(&mut self, [condition, then, otherwise]: &'a [ast::Expr; 3], hint: Hint<'_>) -> Checked<Typed> {
        let condition = self.expect(condition, &Sort::Bool)?.expr;
        if let Expr::Bool(known) = condition {
            return self.hinted(if known { then } else { otherwise }, hint);
        }
        let first = self.in_block(|body| body.hinted(then, hint));
        let second = self.in_block(|body| body.hinted(otherwise, hint))?;
        let first = first?;
        let second = self.coerce(second, &first.sort, otherwise.span)?;
        let class = first.class.filter(|_| first.class == second.class);
        Ok(Typed { expr: Expr::choose(condition, first.expr, second.expr), sort: first.sort, class })
    }

    fn field(&mut self, base: &'a ast::Expr, field: &Name) -> Checked<Typed> {
        let inst = self.expect(base, &Sort::Inst)?.expr;
        let opcode =
            self.labels.iter().find(|(var, _)| Expr::Var(*var) == inst).map(|(_, opcode)| &self.all.program[*opcode]);
        if let Some(flag) = Flags::parse(&field.text) {
            return Ok(Typed::new(Expr::Op(Operator::HasFlag(flag), vec![inst]), Sort::Bool));
        }
        match MEMORY_FIELDS.into_iter().find(|(name, ..)| *name == field.text) {
            Some((_, fact, sort)) if opcode.is_some_and(|opcode| opcode.memory.is_some()) => {
                Ok(Typed::new(Expr::Op(Operator::Memory(fact), vec![inst]), sort))
            }
            Some(_) => {
                Err(self.error(field.span, "this instruction accesses no memory", "label the load or the store"))
            }
            None => {
                let known = Flags::all().spellings().chain(MEMORY_FIELDS.map(|(name, ..)| name));
                let advice =
                    "an instruction has flags such as `nuw`; an access has `size`, `align`, `simple` and `atomic`";
                let error = Diagnostic::new(field.span, format!("unknown flag `{}`", field.text));
                Err(self.report(error.suggest(&field.text, known, advice)))
            }
        }
    }

    fn index(&mut self, base: &'a ast::Expr, index: &'a ast::Expr) -> Checked<Typed> {
        let (list, index) = (self.expr(base)?, self.expect(index, &Sort::Int)?.expr);
        match list.sort {
            Sort::List(element) => {
                Ok(Typed { expr: Expr::Op(Operator::Index, vec![list.expr, index]), sort: *element, ..list })
            }
            Sort::Reg if self.place == Place::Folding => Ok(Typed::new(Expr::Fail(Sort::Const), Sort::Const)),
            Sort::Reg => {
                self.permit(Needs { values: true, ..Needs::default() }, base.span)?;
                Ok(Typed::new(Expr::Op(Operator::Lane, vec![list.expr, index]), Sort::Const))
            }
            sort => Err(self.error(base.span, format!("`{sort}` cannot be indexed"), "only a list has elements")),
        }
    }

    fn list(&mut self, elements: &'a [ast::Expr], hint: Hint<'_>, span: Span) -> Checked<Typed> {
        let Some((first, rest)) = elements.split_first() else {
            return Err(self.error(span, "an empty list has no sort", "give it an element"));
        };
        let first = self.hinted(first, hint)?;
        let mut exprs = vec![first.expr];
        for element in rest {
            let found = self.hinted(element, hint)?;
            exprs.push(self.coerce(found, &first.sort, element.span)?.expr);
        }
        Ok(Typed { expr: Expr::List(exprs), sort: first.sort.list(), class: first.class })
    }

    pub fn generator(&mut self, generator: &'a ast::Generator, kind: LoopKind, hint: Hint<'_>) -> Checked<Typed> {
        let ast::Generator { body: element, name, source, end, filter } = generator;
        let (over, sort, class) = match end {
            Some(end) => (
                Over::Range(self.expect(source, &Sort::Int)?.expr, self.expect(end, &Sort::Int)?.expr),
                Sort::Int,
                None,
            ),
            None => match self.expr(source)? {
                Typed { expr, sort: Sort::List(sort), class } => (Over::List(expr), *sort, class),
                Typed { sort, .. } => {
                    return Err(self.error(
                        source.span,
                        format!("`for` cannot run over `{sort}`"),
                        "write a list, or a range `0..n`",
                    ));
                }
            },
        };
        if let Some(filter) = filter.as_ref().filter(|_| kind != LoopKind::First) {
            return Err(self.error(
                filter.span,
                "only `first(...)` takes an `if`",
                "move the condition into the value",
            ));
        }
        let names = self.scope.len();
        let var = self.declare(&name.text, sort, class);
        let filter = filter.as_ref().map(|filter| self.in_block(|body| body.expect(filter, &Sort::Bool))).transpose();
        let value = self.in_block(|body| match kind {
            LoopKind::All | LoopKind::Any => body.expect(element, &Sort::Bool),
            LoopKind::Sum => body.expect(element, &Sort::Int),
            LoopKind::Collect | LoopKind::First => body.hinted(element, hint),
        });
        self.scope.truncate(names);
        let (filter, Typed { expr: body, sort, class }) = (filter?.map(|filter| filter.expr), value?);
        let sort = if kind == LoopKind::Collect { sort.list() } else { sort };
        Ok(Typed { expr: Expr::Loop(Box::new(Loop { kind, var, over, filter, body })), sort, class })
    }
}
