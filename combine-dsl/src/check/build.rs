//! New instructions and constants, and the inference of their types.

use combine_values::Flags;

use super::body::{Binding, Body, Scope, Typed};
use super::expr::Hint;
use super::{Checked, Reported, Symbol};
use crate::program::{
    Build, Constant, Expr, FlagSource, MemoryField, MemoryUse, Needs, OpcodeId, OperandDecl, OperandKind, Operator,
    Sort, VarId,
};
use crate::syntax::ast::{self, ExprKind, Name};
use crate::{Diagnostic, Span};

const BUILDS: Needs = Needs { runtime: true, builder: true, values: false };

/// What is known of each of an opcode's type names.
type Types = [Option<Typed>; 4];

impl<'a> Body<'_, 'a> {
    pub fn opcode(&mut self, name: &'a Name) -> Checked<OpcodeId> {
        let text = self.resolve(&name.text);
        match self.all.terms.get(text) {
            Some(Symbol::Opcode(opcode)) => Ok(opcode),
            Some(Symbol::Broken) => Err(Reported),
            _ => {
                let span =
                    if let Some(Binding::Syntax(listed)) = self.lookup(&name.text) { listed.span } else { name.span };
                let known = self.all.terms.matching(|symbol| matches!(symbol, Symbol::Opcode(_) | Symbol::Pattern(_)));
                let error = Diagnostic::new(span, format!("unknown opcode `{text}`"));
                Err(self.report(error.suggest(
                    text,
                    known,
                    "declare it with `opcode`, or `include` the file that does",
                )))
            }
        }
    }

    /// The written operands that belong to each declared one. A nested instruction does not write its results.
    pub fn distribute(
        &mut self,
        inst: &'a ast::Inst,
        id: OpcodeId,
        is_nested: bool,
    ) -> Checked<Vec<&'a [ast::Operand]>> {
        let opcode = &self.all.program[id];
        let declared = &opcode.operands[if is_nested { opcode.results } else { 0 }..];
        let (found, is_variadic) = (inst.operands.len(), declared.iter().any(|operand| operand.is_variadic));
        if found < declared.len() || found > declared.len() && !is_variadic {
            let spell = |operand: &OperandDecl| {
                format!("{}{}", opcode.frame[operand.var].name, if operand.is_variadic { "..." } else { "" })
            };
            let form: Vec<_> = declared.iter().map(spell).collect();
            let wanted = format!("{}{}", if is_variadic { "at least " } else { "" }, declared.len());
            let message = format!("wrong operand count: `{}` takes {wanted}, not {found}", opcode.name);
            let note = if is_nested { "nested, it leaves out its result" } else { "results come first" };
            return Err(self.error(
                inst.span,
                message,
                format!("write `({} {})`; {note}", opcode.name, form.join(", ")),
            ));
        }
        let (mut rest, mut written) = (&inst.operands[..], Vec::new());
        for operand in declared {
            let own;
            (own, rest) = rest.split_at(if operand.is_variadic { 1 + found - declared.len() } else { 1 });
            if let Some(list) = own.iter().find(|own| own.is_spread && !operand.is_variadic) {
                return Err(self.error(list.expr.span, "this operand is not a list", "remove the `...`"));
            }
            written.push(own);
        }
        Ok(written)
    }

    /// A register, or a list of them, that must have the type `ty`.
    pub fn registers(
        &mut self,
        expr: &'a ast::Expr,
        sort: &Sort,
        ty: Option<&Typed>,
        is_float: bool,
    ) -> Checked<Typed> {
        let found = self.hinted(expr, Hint::Register { ty, is_float })?;
        let found = self.coerce(found, sort, expr.span)?;
        self.agree(found.class, ty, expr.span)?;
        Ok(Typed { class: found.class.or(ty.and_then(|ty| ty.class)), ..found })
    }

    pub fn register(&mut self, expr: &'a ast::Expr, ty: Option<&Typed>, is_float: bool) -> Checked<Typed> {
        self.registers(expr, &Sort::Reg, ty, is_float)
    }

    fn agree(&mut self, found: Option<super::types::Class>, wanted: Option<&Typed>, span: Span) -> Checked<()> {
        if !self.types.may_differ(found, wanted.and_then(|wanted| wanted.class)) {
            return Ok(());
        }
        let message = format!("ill-typed: `{}` need not have the type that this place takes", self.text(span));
        Err(self.error(span, message, "give both the same type name in `match`, as in `$x:T`, or convert it"))
    }

    fn cannot_infer(&mut self, span: Span, form: &str) -> Reported {
        self.error(span, "ill-typed: nothing here says what type this has", format!("state it, as in `{form}`"))
    }

    /// `#value` as an operand.
    pub fn constant(&mut self, value: &'a ast::Expr, hint: Hint<'_>, span: Span) -> Checked<Typed> {
        self.permit(BUILDS, span)?;
        let Hint::Register { ty: Some(ty), is_float } = hint else { return Err(self.cannot_infer(span, "#1:T")) };
        let is_float = is_float || matches!(self.expand(value).kind, ExprKind::Float(_));
        let (value, is_per_lane) = self.lane_constants(value, ty)?;
        let constant = Constant { ty: ty.expr.clone(), value, is_per_lane, is_float };
        Ok(Typed { expr: Expr::Constant(Box::new(constant)), sort: Sort::Reg, class: ty.class })
    }

    /// A constant as wide as a lane of `ty`, or a list of them.
    fn lane_constants(&mut self, value: &'a ast::Expr, ty: &Typed) -> Checked<(Expr, bool)> {
        let width = self.prelude("bits", vec![ty.expr.clone()]);
        let is_literal = matches!(self.expand(value).kind, ExprKind::Float(_));
        let found = self.hinted(value, if is_literal { Hint::Const(&width) } else { Hint::None })?;
        let (element, is_per_lane) =
            if let Sort::List(element) = &found.sort { (&**element, true) } else { (&found.sort, false) };
        let fit = match element {
            Sort::Int => "fit",
            Sort::Const => "refit",
            _ => return self.coerce(found, &Sort::Const, value.span).map(|found| (found.expr, false)),
        };
        if !is_per_lane {
            return Ok((self.prelude(fit, vec![found.expr, width]), false));
        }
        let var = self.new_var("lane", element.clone());
        let (kind, over) = (crate::program::LoopKind::Collect, crate::program::Over::List(found.expr));
        let body = self.prelude(fit, vec![Expr::Var(var), width]);
        Ok((Expr::Loop(Box::new(crate::program::Loop { kind, var, over, filter: None, body })), true))
    }

    /// An instruction as an expression, which stands for its result.
    pub fn nested_build(&mut self, inst: &'a ast::Inst, hint: Hint<'_>) -> Checked<Typed> {
        let id = self.opcode(&inst.opcode)?;
        let written = self.distribute(inst, id, true)?;
        let mut types = Types::default();
        types[0] = match (&inst.ty, hint) {
            (Some(ty), _) => Some(self.expect(ty, &Sort::Type)?),
            (None, Hint::Register { ty, .. }) => ty.cloned(),
            _ => None,
        };
        let mut results = self.build(inst, id, &written, types)?;
        Ok(match results.len() {
            1 => results.remove(0),
            _ => {
                let (exprs, sorts) = results.into_iter().map(|result| (result.expr, result.sort)).unzip();
                Typed::new(Expr::Tuple(exprs), Sort::Tuple(sorts))
            }
        })
    }

    /// Whether `expr` has a type of its own, as opposed to taking one from its place.
    fn has_own_type(&self, expr: &'a ast::Expr, fuel: &mut usize) -> bool {
        let Some(left) = fuel.checked_sub(1) else { return true };
        *fuel = left;
        match &self.expand(expr).kind {
            ExprKind::Hash(_) => false,
            ExprKind::Conditional(parts) => parts[1..].iter().all(|part| self.has_own_type(part, fuel)),
            ExprKind::Block(_, result) => self.has_own_type(result, fuel),
            ExprKind::Generator(generator) => self.has_own_type(&generator.body, fuel),
            ExprKind::List(elements) => elements.iter().all(|element| self.has_own_type(element, fuel)),
            ExprKind::Inst(inst) => inst.ty.is_some() || self.infers_result(inst, 0, fuel),
            ExprKind::Name(name) => match self.lookup(name) {
                Some(&Binding::Defined(action)) => {
                    self.definitions.untyped(action).is_none_or(|inst| self.infers_result(inst, 1, fuel))
                }
                _ => true,
            },
            _ => true,
        }
    }

    /// Whether the operands of `inst`, after the results that it writes, give its result's type.
    fn infers_result(&self, inst: &'a ast::Inst, written_results: usize, fuel: &mut usize) -> bool {
        let Some(Symbol::Opcode(id)) = self.all.terms.get(self.resolve(&inst.opcode.text)) else { return true };
        let (opcode, (syntax, _)) = (&self.all.program[id], &self.all.opcode_syntax[id.0]);
        let mut sources = opcode.operands[opcode.results..].iter().zip(inst.operands.iter().skip(written_results));
        opcode.results != 1
            || syntax.operands[0].default.is_some()
            || sources.any(|(declared, operand)| {
                declared.kind == OperandKind::Register
                    && declared.type_index == 0
                    && self.has_own_type(&operand.expr, fuel)
            })
    }

    /// The type of the operand `index`: the one known so far, or else its declaration's default.
    fn known_or_default(&mut self, id: OpcodeId, index: usize, types: &mut Types) -> Checked<Option<Typed>> {
        let (opcode, (syntax, _)) = (&self.all.program[id], &self.all.opcode_syntax[id.0]);
        let type_index = opcode.operands[index].type_index;
        let shares_type = |declared: &&ast::Declared| declared.ty.text == syntax.operands[index].ty.text;
        let default = syntax.operands.iter().filter(shares_type).find_map(|declared| declared.default.as_ref());
        if let (None, Some(default)) = (&types[type_index], default) {
            let named = opcode.types.iter().zip(types.iter());
            let binding = |ty: &Option<Typed>| ty.clone().map_or(Binding::Broken, Binding::Value);
            let mut scope: Scope<'a> = named.map(|(var, ty)| (opcode.frame[*var].name.clone(), binding(ty))).collect();
            types[type_index] = self.in_scope(&mut scope, |body| body.expect(default, &Sort::Type)).ok();
        }
        Ok(types[type_index].clone())
    }

    /// Checks a new instruction whose `written` operands leave out its results, and gives those results.
    pub fn build(
        &mut self,
        inst: &'a ast::Inst,
        id: OpcodeId,
        written: &[&'a [ast::Operand]],
        mut types: Types,
    ) -> Checked<Vec<Typed>> {
        self.permit(BUILDS, inst.span)?;
        if let Some(name) = inst.modifiers.first().or(inst.label.as_ref()) {
            return Err(self.error(name.span, format!("`{}` belongs in `match`", name.text), "remove it"));
        }
        let opcode = &self.all.program[id];
        if let ("G_CONSTANT" | "G_FCONSTANT", [[value]]) = (opcode.name.as_str(), written) {
            let value = if let ExprKind::Hash(inner) = &value.expr.kind { inner } else { &value.expr };
            let hint = Hint::Register { ty: types[0].as_ref(), is_float: opcode.name == "G_FCONSTANT" };
            let constant = self.constant(value, hint, inst.span)?;
            return Ok(vec![self.bind("$constant", constant)]);
        }

        // Operands that know their type go first, and the others learn it from them.
        let mut pieces: Vec<Vec<Option<Expr>>> = written.iter().map(|own| vec![None; own.len()]).collect();
        let mut outcome = Ok(());
        for is_last_round in [false, true] {
            for (source, own) in written.iter().enumerate() {
                for (position, operand) in own.iter().enumerate() {
                    let index = opcode.results + source;
                    let is_ready = || {
                        opcode.operands[index].kind == OperandKind::Register
                            && self.has_own_type(&operand.expr, &mut 256)
                    };
                    if pieces[source][position].is_none()
                        && (is_last_round || is_ready())
                        && (outcome.is_ok() || !is_last_round)
                    {
                        let piece = self.build_operand(operand, id, index, &mut types, is_last_round);
                        pieces[source][position] = piece.map_err(|reported| outcome = Err(reported)).ok();
                    }
                }
            }
        }
        outcome?;
        let join = |(declared, (own, pieces)): (&OperandDecl, (&&[ast::Operand], Vec<Option<Expr>>))| {
            let lists = own.iter().zip(pieces.into_iter().flatten()).map(|(operand, piece)| {
                match declared.is_variadic && !operand.is_spread {
                    true => Expr::List(vec![piece]),
                    false => piece,
                }
            });
            lists.reduce(|first, second| match (first, second) {
                (Expr::List(first), Expr::List(second)) => Expr::List([first, second].concat()),
                (first, second) => Expr::Op(Operator::Concat, vec![first, second]),
            })
        };
        let operands =
            opcode.operands[opcode.results..].iter().zip(written.iter().zip(pieces)).filter_map(join).collect();

        let mut result_types = Vec::new();
        for index in 0..opcode.results {
            let form = format!("({}:T ...)` or `$t:T", opcode.name);
            result_types.push(
                self.known_or_default(id, index, &mut types)?.ok_or_else(|| self.cannot_infer(inst.span, &form))?,
            );
        }
        let (flags, memory) = (self.flags(inst, id), self.memory(inst, id));
        let exprs = result_types.iter().map(|ty| ty.expr.clone()).collect();
        let build =
            Expr::Build(Box::new(Build { opcode: id, result_types: exprs, operands, flags: flags?, memory: memory? }));
        let mut sorts: Vec<_> = opcode.operands[..opcode.results].iter().map(OperandDecl::sort).collect();
        let name = format!("${}", opcode.name.trim_start_matches("G_").to_lowercase());
        if let [ty] = &result_types[..] {
            return Ok(vec![self.bind(&name, Typed { expr: build, sort: sorts.remove(0), class: ty.class })]);
        }
        let whole = self.bind(&name, Typed::new(build, Sort::Tuple(sorts.clone()))).expr;
        let part = |(index, (sort, ty)): (usize, (Sort, &Typed))| Typed {
            expr: Expr::Op(Operator::Field(index), vec![whole.clone()]),
            sort,
            class: ty.class,
        };
        Ok(sorts.into_iter().zip(&result_types).enumerate().map(part).collect())
    }

    fn build_operand(
        &mut self,
        operand: &'a ast::Operand,
        id: OpcodeId,
        index: usize,
        types: &mut Types,
        needs_type: bool,
    ) -> Checked<Expr> {
        let declared = &self.all.program[id].operands[index];
        if declared.kind != OperandKind::Register {
            let expr = if let ExprKind::Hash(inner) = &operand.expr.kind { inner } else { &operand.expr };
            return match (declared.sort(), &types[0]) {
                (Sort::Const, Some(ty)) => {
                    let (value, is_list) = self.lane_constants(expr, ty)?;
                    let sort = if is_list { Sort::Const.list() } else { Sort::Const };
                    Ok(self.coerce(Typed::new(value, sort), &Sort::Const, expr.span)?.expr)
                }
                (sort, _) => Ok(self.expect(expr, &sort)?.expr),
            };
        }
        let ty = if needs_type { self.known_or_default(id, index, types)? } else { types[declared.type_index].clone() };
        let sort = if operand.is_spread { Sort::Reg.list() } else { Sort::Reg };
        let value = self.registers(&operand.expr, &sort, ty.as_ref(), declared.is_float)?;
        let value = self.bind("$operand", value);
        types[declared.type_index].get_or_insert_with(|| value.register_type());
        Ok(value.expr)
    }

    fn label(&mut self, name: &str, span: Span) -> Checked<(VarId, OpcodeId)> {
        let found = match self.lookup(name) {
            Some(Binding::Value(value)) => self.labels.iter().find(|(var, _)| value.expr == Expr::Var(*var)).copied(),
            _ => None,
        };
        found.ok_or_else(|| {
            self.error(span, format!("unknown label `{name}`"), format!("label a matched instruction: `(...):{name}`"))
        })
    }

    fn flags(&mut self, inst: &'a ast::Inst, id: OpcodeId) -> Checked<Vec<FlagSource>> {
        let opcode = &self.all.program[id];
        let source = |flag: &'a ast::Flag| match flag {
            ast::Flag::Common(labels) => labels
                .iter()
                .map(|label| Ok(self.label(&label.text, label.span)?.0))
                .collect::<Checked<_>>()
                .map(FlagSource::Common),
            ast::Flag::Named(name, condition) => {
                let text = self.resolve(&name.text);
                let Some(flag) = Flags::parse(text).filter(|flag| opcode.flags.contains(*flag)) else {
                    let error = Diagnostic::new(name.span, format!("`{}` has no flag `{text}`", opcode.name));
                    return Err(self.report(error.suggest(text, opcode.flags.spellings(), "remove it")));
                };
                let condition = condition.as_ref().map(|condition| self.expect(condition, &Sort::Bool)).transpose()?;
                Ok(FlagSource::If(flag, condition.map_or(Expr::Bool(true), |condition| condition.expr)))
            }
        };
        inst.flags.iter().map(source).collect()
    }

    fn memory(&mut self, inst: &'a ast::Inst, id: OpcodeId) -> Checked<Option<MemoryUse>> {
        use crate::program::Effect::{Reads, Writes};
        let program = &self.all.program;
        let opcode = &program[id];
        let Some((label, extents)) = inst.memory.split_first() else {
            if opcode.effects.contains(&Reads) || opcode.effects.contains(&Writes) {
                let help = "label the matched access, as in `(...):$load`, and add `memory($load)`";
                return Err(self.error(inst.span, format!("`{}` must take over a matched access", opcode.name), help));
            }
            return Ok(None);
        };
        let (access, matched) = self.label(label.name().unwrap_or(self.text(label.span)), label.span)?;
        let kind = |id: OpcodeId| program[id].memory.as_ref().map(std::mem::discriminant);
        if kind(id).is_none() || kind(id) != kind(matched) {
            let message = format!("`{}` cannot take over the access of `{}`", opcode.name, program[matched].name);
            return Err(self.error(label.span, message, "a load takes over a load, and a store a store"));
        }
        let mut extent = |index: usize, default| {
            extents.get(index).map_or(Ok(default), |expr| Ok(self.expect(expr, &Sort::Int)?.expr))
        };
        let size = extent(0, Expr::Op(Operator::Memory(MemoryField::Size), vec![Expr::Var(access)]))?;
        Ok(Some(MemoryUse { access, size, offset: extent(1, Expr::Int(0))? }))
    }
}
