//! Calls: of functions, of `len`, `all` and their kin, and of an opcode on constants.

use super::body::{Body, Place, Typed, scope_of};
use super::expr::Hint;
use super::types::Argument;
use super::{Checked, Reported, Symbol};
use crate::program::{Expr, FunctionId, LoopKind, MeaningStep, OpcodeId, OperandKind, Operator, Sort};
use crate::syntax::ast::{self, ExprKind};
use crate::{Diagnostic, Span};

const AGGREGATES: [(&str, LoopKind); 4] =
    [("all", LoopKind::All), ("any", LoopKind::Any), ("sum", LoopKind::Sum), ("first", LoopKind::First)];

impl<'a> Body<'_, 'a> {
    pub fn call_named(&mut self, name: &'a str, span: Span, arguments: &'a [ast::Expr]) -> Checked<Typed> {
        let name = self.resolve(name);
        if let Some((_, kind)) = AGGREGATES.iter().find(|(aggregate, _)| *aggregate == name) {
            let [ast::Expr { kind: ExprKind::Generator(generator), .. }] = arguments else {
                return Err(self.error(
                    span,
                    format!("`{name}` takes a generator"),
                    format!("write `{name}(... for i in 0..n)`"),
                ));
            };
            return self.generator(generator, *kind, Hint::None);
        }
        match self.all.terms.get(name) {
            Some(Symbol::Function(function)) => self.call(function, span, arguments),
            Some(Symbol::Opcode(opcode)) => self.in_block(|body| body.fold(opcode, span, arguments)),
            Some(Symbol::Broken) => Err(Reported),
            _ if name == "len" => {
                self.count_arguments(name, 1, span, arguments, "`len(list)`")?;
                match self.expr(&arguments[0])? {
                    Typed { expr, sort: Sort::List(_), .. } => {
                        Ok(Typed::new(Expr::Op(Operator::Len, vec![expr]), Sort::Int))
                    }
                    other => self.coerce(other, &Sort::Reg.list(), arguments[0].span),
                }
            }
            _ => {
                let functions = self.all.terms.matching(|symbol| matches!(symbol, Symbol::Function(_)));
                let known = functions.chain(AGGREGATES.map(|(name, _)| name)).chain(["len"]);
                let error = Diagnostic::new(span, format!("unknown function `{name}`"));
                Err(self.report(error.suggest(name, known, "define it with `fn`, or declare it with `extern fn`")))
            }
        }
    }

    fn count_arguments(
        &mut self,
        name: &str,
        wanted: usize,
        span: Span,
        found: &[ast::Expr],
        form: &str,
    ) -> Checked<()> {
        if found.len() == wanted {
            return Ok(());
        }
        let message =
            format!("`{name}` takes {wanted} argument{}, not {}", if wanted == 1 { "" } else { "s" }, found.len());
        Err(self.error(span, message, format!("it is called as {form}")))
    }

    fn call(&mut self, id: FunctionId, span: Span, arguments: &'a [ast::Expr]) -> Checked<Typed> {
        let function = &self.all.program[id];
        let parameters = &function.frame.vars[..function.arity];
        if arguments.len() != parameters.len() {
            let form: Vec<_> = parameters.iter().map(|var| format!("{}: {}", var.name, var.sort)).collect();
            let form = format!("`{}({})`", function.name, form.join(", "));
            self.count_arguments(&function.name, parameters.len(), span, arguments, &form)?;
        }
        let checked: Vec<_> =
            arguments.iter().zip(parameters).map(|(found, var)| self.expect(found, &var.sort)).collect();
        let mut checked = checked.into_iter().collect::<Checked<Vec<_>>>()?;
        if self.place == Place::Folding && function.needs.values {
            return Ok(Typed::new(Expr::Fail(function.result.clone()), function.result.clone()));
        }
        self.permit(function.needs, span)?;
        Ok(if function.name == "type" { checked.remove(0) } else { self.typed_call(id, checked) })
    }

    pub fn typed_call(&mut self, function: FunctionId, arguments: Vec<Typed>) -> Typed {
        let sort = self.all.program[function].result.clone();
        let key = |argument: &Typed| match argument.expr {
            Expr::Int(value) => Some(Argument::Int(value)),
            _ => argument.class.filter(|_| argument.sort == Sort::Type).map(Argument::Type),
        };
        let key = if sort == Sort::Type { arguments.iter().map(key).collect() } else { None };
        let class = key.map(|key| self.types.of_call(function, key));
        Typed { expr: Expr::Call(function, arguments.into_iter().map(|argument| argument.expr).collect()), sort, class }
    }

    /// `G_ADD(a, b)`: the opcode's own meaning, on constants. It has no answer where that would be poison or trap.
    fn fold(&mut self, id: OpcodeId, span: Span, arguments: &'a [ast::Expr]) -> Checked<Typed> {
        let (opcode, (syntax, instance)) = (&self.all.program[id], &self.all.opcode_syntax[id.0]);
        let is_per_lane = !opcode.operands.iter().any(|operand| operand.is_variadic) && opcode.memory.is_none();
        if !is_per_lane || !syntax.clauses.iter().any(|clause| matches!(clause, ast::Clause::Result(..))) {
            let message = format!("`{}` cannot be computed on constants", opcode.name);
            return Err(self.error(span, message, "only an opcode with a lane-by-lane meaning can be called"));
        }
        // A result type that no operand shares is given first.
        let sources = &opcode.operands[opcode.results..];
        let is_shared =
            |index| sources.iter().any(|operand| operand.kind == OperandKind::Register && operand.type_index == index);
        let given: Vec<_> = (0..opcode.types.len()).filter(|&index| !is_shared(index)).collect();
        let names = given.iter().map(|&index| opcode.types[index]).chain(sources.iter().map(|operand| operand.var));
        let names: Vec<_> = names.map(|var| opcode.frame[var].name.trim_start_matches('$')).collect();
        self.count_arguments(
            &opcode.name,
            names.len(),
            span,
            arguments,
            &format!("`{}({})`", opcode.name, names.join(", ")),
        )?;

        let mut scope = scope_of(instance);
        let sorts = given.iter().map(|_| Sort::Type).chain(sources.iter().map(|operand| match operand.sort() {
            Sort::Reg => Sort::Const,
            other => other,
        }));
        let mut values = Vec::new();
        for ((argument, sort), name) in arguments.iter().zip(sorts).zip(&names) {
            let value = self.expect(argument, &sort)?;
            values.push(self.bind(name, value));
        }
        let place = std::mem::replace(&mut self.place, Place::Folding);
        let meaning = self.in_scope(&mut scope, |body| {
            names.iter().zip(&values).for_each(|(name, value)| body.define(name, value.clone()));
            for (operand, value) in sources.iter().zip(&values[given.len()..]).rev() {
                if operand.kind == OperandKind::Register {
                    let ty = Typed::new(Expr::Op(Operator::TypeOfConst, vec![value.expr.clone()]), Sort::Type);
                    body.define(&opcode.frame[opcode.types[operand.type_index]].name, ty);
                    body.define(&opcode.frame[operand.var].name, Typed::new(Expr::Fail(Sort::Reg), Sort::Reg));
                }
            }
            body.define("lane", Typed::new(Expr::Int(0), Sort::Int));
            opcode.flags.spellings().for_each(|flag| body.define(flag, Typed::new(Expr::Bool(false), Sort::Bool)));
            body.meaning(syntax)
        });
        self.place = place;
        let (steps, mut results) = meaning?;
        for step in steps {
            let binding = match step {
                MeaningStep::Let(var, value) => (var, value),
                MeaningStep::Poison(Expr::Bool(false)) => continue,
                MeaningStep::Poison(condition) | MeaningStep::Traps(condition) => (
                    self.new_var("defined", Sort::Bool),
                    Expr::choose(condition, Expr::Fail(Sort::Bool), Expr::Bool(true)),
                ),
            };
            self.blocks.last_mut().ok_or(Reported)?.push(binding);
        }
        Ok(match results.len() {
            1 => Typed::new(results.remove(0), Sort::Const),
            count => Typed::new(Expr::Tuple(results), Sort::Tuple(vec![Sort::Const; count])),
        })
    }
}
