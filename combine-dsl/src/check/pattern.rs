//! The `match` of a rule, and its guards.

use combine_values::Predicate;

use super::body::{Binding, Body, Scope, Typed, scope_of};
use super::operator::equal;
use super::types::Class;
use super::{Checked, Reported, Symbol};
use crate::program::{
    Action, ConstantKind, ConstantShape, Expr, Frame, Matched, MatchedConstant, OpcodeId, OperandDecl, OperandKind,
    Program, Slot, Sort, Step, VarId, Variant,
};
use crate::syntax::ast::{self, ExprKind};
use crate::{Diagnostic, Span};

/// How many instructions one pattern may hold, which also stops a sub-pattern that holds itself.
const MAX_INSTS: usize = 64;

/// Which alternative each use of a sub-pattern takes. A variant is checked once for each combination.
#[derive(Default)]
pub struct Choices {
    /// For each use in the order met: the alternative, and how many there are.
    made: Vec<(usize, usize)>,
    next: usize,
}

impl Choices {
    fn choose(&mut self, count: usize) -> usize {
        if self.next == self.made.len() {
            self.made.push((0, count));
        }
        self.next += 1;
        self.made[self.next - 1].0
    }

    /// Goes on to the next combination, if there is one.
    pub fn advance(&mut self) -> bool {
        self.next = 0;
        while let Some((chosen, count)) = self.made.pop() {
            if chosen + 1 < count {
                self.made.push((chosen + 1, count));
                return true;
            }
        }
        false
    }
}

/// What a pattern asks for that can be checked only once all its names are bound.
enum Condition<'a> {
    /// `$x:T`.
    Type(Typed, &'a ast::Expr),
    /// `#(value)`.
    Equals(Typed, &'a ast::Expr),
    Holds(Expr, Span),
    /// A use of a sub-pattern: its own names, conditions and steps, then the values that it hands back.
    Within(Scope<'a>, Vec<Condition<'a>>, &'a [ast::Step], Vec<(&'a ast::Name, &'a ast::Expr)>),
}

pub struct Matcher<'m, 'c, 'a> {
    body: &'m mut Body<'c, 'a>,
    choices: &'m mut Choices,
    insts: Vec<(Matched, Span)>,
    constants: Vec<(MatchedConstant, Span)>,
    predicates: Vec<(VarId, Predicate)>,
    conditions: Vec<Condition<'a>>,
    /// The register of each `#c`, which `$c` names unless the pattern binds that itself.
    constant_registers: Vec<(String, Typed)>,
    /// The registers that are handed to sub-patterns, each with the parameter and the alternative that get it.
    handed: Vec<(VarId, &'a str, Span)>,
    classes: Vec<(VarId, Class)>,
    steps: Vec<Step>,
    budget: usize,
    /// Whether a guard is false before anything is matched.
    pub is_impossible: bool,
}

fn var_of(value: &Typed) -> Checked<VarId> {
    if let Expr::Var(var) = value.expr { Ok(var) } else { Err(Reported) }
}

/// The results of a matched instruction, and its other operands.
fn split<'m>(program: &Program, matched: &'m Matched) -> (&'m [Slot], &'m [Slot]) {
    matched.slots.split_at(program[matched.opcode].results)
}

impl<'m, 'c, 'a> Matcher<'m, 'c, 'a> {
    pub fn new(body: &'m mut Body<'c, 'a>, choices: &'m mut Choices) -> Self {
        let (insts, constants, predicates, conditions, constant_registers, handed, classes, steps) = Default::default();
        let (budget, is_impossible) = (MAX_INSTS, false);
        Self {
            body,
            choices,
            insts,
            constants,
            predicates,
            conditions,
            constant_registers,
            handed,
            classes,
            steps,
            budget,
            is_impossible,
        }
    }

    /// Checks the instructions of a `match`, of which the last is the root.
    pub fn pattern(&mut self, insts: &'a [ast::Inst]) -> Checked<()> {
        let checked: Vec<_> =
            insts.iter().enumerate().map(|(index, inst)| self.inst(inst, None, index + 1 == insts.len())).collect();
        checked.into_iter().collect::<Checked<()>>()?;
        self.name_constant_registers(0);
        self.connect()?;
        self.check_handed()?;
        for (matched, _) in &self.insts {
            let opcode = &self.body.all.program[matched.opcode];
            let Some((requires, _)) = &opcode.requires else { continue };
            let class_of = |var| {
                let is_typed = |operand: &OperandDecl| {
                    operand.kind == OperandKind::Register && opcode.types[operand.type_index] == var
                };
                let register = matched.slots[opcode.operands.iter().position(is_typed)?].vars()[0];
                self.classes.iter().find(|(found, _)| *found == register).map(|(_, class)| *class)
            };
            self.body.types.assume(requires, &class_of);
        }
        let conditions = std::mem::take(&mut self.conditions);
        self.conditions(conditions)
    }

    pub fn finish(self, span: Span) -> Variant {
        Variant {
            label: String::new(),
            span,
            frame: Frame::default(),
            pattern: self.insts.into_iter().map(|(matched, _)| matched).collect(),
            constants: self.constants.into_iter().map(|(constant, _)| constant).collect(),
            predicates: self.predicates,
            steps: self.steps,
            action: Action::Native,
        }
    }

    /// Refuses a register that a sub-pattern was to find, and that no instruction has.
    fn check_handed(&mut self) -> Checked<()> {
        let slots = || self.insts.iter().flat_map(|(matched, _)| &matched.slots).flat_map(Slot::vars);
        let Some(&(_, name, span)) = self.handed.iter().find(|(var, ..)| slots().all(|found| found != var)) else {
            return Ok(());
        };
        let message = format!("this alternative does not match `{name}`");
        Err(self.body.error(span, message, "each alternative of a sub-pattern must hold all of its registers"))
    }

    fn name_constant_registers(&mut self, first: usize) {
        for (name, register) in self.constant_registers.split_off(first) {
            if self.body.lookup(&name).is_none() {
                self.body.define(&name, register);
            }
        }
    }

    /// Checks one instruction. A nested one is given its result.
    fn inst(&mut self, inst: &'a ast::Inst, result: Option<Typed>, is_root: bool) -> Checked<()> {
        self.budget = self.budget.checked_sub(1).ok_or_else(|| {
            let message = format!("this pattern has more than {MAX_INSTS} instructions");
            self.body.error(inst.span, message, "split the rule; a sub-pattern may not hold itself")
        })?;
        if !inst.flags.is_empty() || !inst.memory.is_empty() {
            let help = "label the instruction, as in `(...):$add`, and write `where $add.nuw`";
            return Err(self.body.error(inst.span, "`flags` and `memory` belong in `apply`", help));
        }
        let result = match self.body.all.terms.get(self.body.resolve(&inst.opcode.text)) {
            Some(Symbol::Pattern(pattern)) => self.sub_pattern(inst, pattern, result, is_root)?,
            _ => {
                let opcode = self.body.opcode(&inst.opcode)?;
                self.real_inst(inst, opcode, result, is_root)?
            }
        };
        for modifier in inst.modifiers.iter().filter(|modifier| modifier.text == "one_use") {
            let result = result.as_ref().filter(|result| result.sort == Sort::Reg).ok_or_else(|| {
                self.body.error(
                    modifier.span,
                    "`one_use` needs an instruction with one result",
                    "ask about a register in `where`",
                )
            })?;
            self.conditions
                .push(Condition::Holds(self.body.prelude("one_use", vec![result.expr.clone()]), modifier.span));
        }
        self.conditions.extend(result.zip(inst.ty.as_ref()).map(|(result, ty)| Condition::Type(result, ty)));
        Ok(())
    }

    /// Gives the first result.
    fn real_inst(
        &mut self,
        inst: &'a ast::Inst,
        id: OpcodeId,
        result: Option<Typed>,
        is_root: bool,
    ) -> Checked<Option<Typed>> {
        let opcode = &self.body.all.program[id];
        if opcode.is_pseudo {
            let message = format!("`{}` stands for no one instruction, so it cannot be matched", opcode.name);
            return Err(self.body.error(inst.opcode.span, message, "match the real opcode"));
        }
        if result.is_some() && opcode.results != 1 {
            let message =
                format!("`{}` has {} results, so it cannot stand for a register", opcode.name, opcode.results);
            return Err(self.body.error(inst.opcode.span, message, "write it on its own, in front of its user"));
        }
        let mut written = self.body.distribute(inst, id, result.is_some())?.into_iter();
        let mut values: Vec<Vec<Typed>> = result.into_iter().map(|result| vec![result]).collect();
        let is_constant = !is_root && matches!(opcode.name.as_str(), "G_CONSTANT" | "G_FCONSTANT");
        let mut outcome = Ok(());
        for declared in &opcode.operands[values.len()..if is_constant { 1 } else { opcode.operands.len() }] {
            let operands = written.next().unwrap_or_default().iter().map(|operand| self.operand(operand, declared));
            values.push(operands.filter_map(|value| value.map_err(|reported| outcome = Err(reported)).ok()).collect());
        }
        outcome?;
        let result = values.first().filter(|_| opcode.results > 0).map(|results| results[0].clone());
        if let (Some(register), Some([value])) = (result.as_ref().filter(|_| is_constant), written.next()) {
            self.constant(register, &value.expr, opcode.name == "G_FCONSTANT")?;
            return Ok(result);
        }
        let mut shared = [None; 4];
        let mut slots = Vec::new();
        for (declared, values) in opcode.operands.iter().zip(&values) {
            for class in values.iter().filter_map(|value| value.class) {
                self.body.types.equate(Some(*shared[declared.type_index].get_or_insert(class)), Some(class));
            }
            let vars = values.iter().map(var_of).collect::<Checked<Vec<_>>>()?;
            slots.push(if values[0].sort == declared.sort() { Slot::Whole(vars[0]) } else { Slot::Each(vars) });
        }
        let var = match &inst.label {
            Some(label) if self.body.lookup(&label.text).is_some() => {
                return Err(self.body.error(
                    label.span,
                    format!("the name `{}` is declared twice", label.text),
                    "rename the label",
                ));
            }
            Some(label) => self.body.declare(&label.text, Sort::Inst, None),
            None => self.body.new_var(opcode.name.trim_start_matches("G_").to_lowercase().as_str(), Sort::Inst),
        };
        self.body.labels.push((var, id));
        let is_ordered = inst.modifiers.iter().any(|modifier| modifier.text == "ordered");
        self.insts.push((Matched { var, opcode: id, slots, is_ordered }, inst.span));
        Ok(result)
    }

    fn sub_pattern(
        &mut self,
        inst: &'a ast::Inst,
        pattern: &'a ast::Pattern,
        result: Option<Typed>,
        is_root: bool,
    ) -> Checked<Option<Typed>> {
        let names: Vec<_> = pattern.parameters.iter().map(|name| name.text.as_str()).collect();
        let wanted = names.len() - usize::from(result.is_some());
        if inst.operands.len() != wanted {
            let message = format!("`{}` takes {wanted} operands here, not {}", inst.opcode.text, inst.operands.len());
            return Err(self.body.error(inst.span, message, format!("its operands are {}", names.join(", "))));
        }
        let mut alternatives = Vec::new();
        for arm in &pattern.arms {
            if let Some(case) = arm.cases.first() {
                return Err(self.body.error(case.span, "a sub-pattern has no `apply`", "write it in the rule"));
            }
            let instances = self.body.all.instances(&arm.each).map_err(|error| self.body.report(error))?;
            alternatives.extend(instances.into_iter().map(|instance| (arm, instance)));
        }
        let (arm, instance) = &alternatives[self.choices.choose(alternatives.len())];

        let (mut registers, mut exports): (Vec<_>, Vec<_>) =
            (result.into_iter().map(|result| (names[0], result)).collect(), Vec::new());
        for (parameter, operand) in pattern.parameters[registers.len()..].iter().zip(&inst.operands) {
            if parameter.text.starts_with('$') {
                registers.push((&parameter.text, self.register(&operand.expr, Sort::Reg, false)?));
            } else {
                exports.push((parameter, &operand.expr));
            }
        }
        for (name, register) in &registers {
            self.handed.push((var_of(register)?, name, arm.insts[0].span));
        }
        let mut scope = scope_of(instance);
        scope.extend(registers.iter().map(|(name, register)| ((*name).to_owned(), Binding::Value(register.clone()))));
        let (conditions, constants) = (self.conditions.len(), self.constant_registers.len());
        std::mem::swap(&mut self.body.scope, &mut scope);
        let last = arm.insts.len() - 1;
        let checked =
            arm.insts.iter().enumerate().try_for_each(|(index, inst)| self.inst(inst, None, is_root && index == last));
        self.name_constant_registers(constants);
        std::mem::swap(&mut self.body.scope, &mut scope);
        checked?;
        let inner = self.conditions.split_off(conditions);
        self.conditions.push(Condition::Within(scope, inner, &arm.steps, exports));
        Ok(registers.into_iter().next().map(|(_, register)| register))
    }

    fn operand(&mut self, operand: &'a ast::Operand, declared: &OperandDecl) -> Checked<Typed> {
        if declared.kind == OperandKind::Register {
            let sort = if operand.is_spread { Sort::Reg.list() } else { Sort::Reg };
            return self.register(&operand.expr, sort, declared.is_float);
        }
        let expr = if let ExprKind::Hash(inner) = &operand.expr.kind { inner } else { &operand.expr };
        let name = expr.name().filter(|name| !name.starts_with('$'));
        let var = self.body.new_var(name.unwrap_or("operand"), declared.sort());
        let value = Typed::new(Expr::Var(var), declared.sort());
        match name.and_then(|name| Predicate::from_rule_name(self.body.resolve(name))) {
            Some(predicate) if declared.kind == OperandKind::Predicate => self.predicates.push((var, predicate)),
            _ if expr.name().is_some_and(|name| name.starts_with('$')) => {
                let message = format!("this operand is `{}`, not a register", declared.sort());
                return Err(self.body.error(
                    expr.span,
                    message,
                    "write `#k` for an immediate, and a plain name for the rest",
                ));
            }
            _ => self.bind_or_compare(value.clone(), expr),
        }
        Ok(value)
    }

    /// Whether `expr` is a name that means nothing yet.
    fn fresh_name(&mut self, expr: &'a ast::Expr) -> Option<&'a str> {
        let is_constant = |name| matches!(self.body.all.terms.get(name), Some(Symbol::Constant(_) | Symbol::Opcode(_)));
        let name = expr.name().filter(|name| self.body.lookup(name).is_none() && !is_constant(name))?;
        self.body.literal(name).is_none().then_some(name)
    }

    fn bind_or_compare(&mut self, value: Typed, expr: &'a ast::Expr) {
        match self.fresh_name(expr) {
            Some("_") => {}
            Some(name) => self.body.define(name, value),
            None => self.conditions.push(Condition::Equals(value, expr)),
        }
    }

    fn new_register(&mut self, name: &str, sort: Sort) -> Typed {
        let (var, class) = (self.body.new_var(name, sort.clone()), self.body.types.add(true));
        self.classes.push((var, class));
        Typed { expr: Expr::Var(var), sort, class: Some(class) }
    }

    fn register(&mut self, expr: &'a ast::Expr, sort: Sort, is_float: bool) -> Checked<Typed> {
        let (bare, ty) = self.body.expand(expr).split_type();
        let register = match &bare.kind {
            ExprKind::Name(name) if name == "_" => self.new_register("$any", sort),
            ExprKind::Name(name) if name.starts_with('$') => match self.body.lookup(name).cloned() {
                Some(Binding::Value(known)) if known.sort == sort => known,
                Some(_) => {
                    let message = format!("`{name}` stands for something else in this pattern");
                    return Err(self.body.error(
                        bare.span,
                        message,
                        "a register, a list and a label each need their own name",
                    ));
                }
                None => {
                    let register = self.new_register(name, sort);
                    self.body.define(name, register.clone());
                    register
                }
            },
            ExprKind::Hash(value) if sort == Sort::Reg => {
                let register = self.new_register(&format!("${}", value.name().unwrap_or("constant")), sort);
                self.constant(&register, bare, is_float)?;
                register
            }
            ExprKind::Inst(inst) if sort == Sort::Reg => {
                let register = self.new_register("$inner", sort);
                self.inst(inst, Some(register.clone()), false)?;
                register
            }
            _ => {
                let help = "write a register as `$x`, a constant as `#c` or `#1`, or a nested instruction";
                return Err(self.body.error(bare.span, "this operand is a register", help));
            }
        };
        self.conditions.extend(ty.map(|ty| Condition::Type(register.clone(), ty)));
        Ok(register)
    }

    fn constant(&mut self, register: &Typed, expr: &'a ast::Expr, is_float: bool) -> Checked<()> {
        let written = if let ExprKind::Hash(inner) = &expr.kind { inner } else { expr };
        let value = self.body.expand(written);
        let (name, sort) = match &value.kind {
            ExprKind::List(names) if names.len() == 1 => (&names[0], Sort::Const.list()),
            _ => (value, Sort::Const),
        };
        let shape = if let ExprKind::Int(literal) = value.kind {
            ConstantShape::Literal(literal)
        } else {
            let var = self.body.new_var(name.name().unwrap_or("constant"), sort.clone());
            self.constant_registers.extend(name.name().map(|name| (format!("${name}"), register.clone())));
            self.bind_or_compare(Typed::new(Expr::Var(var), sort.clone()), name);
            if sort == Sort::Const { ConstantShape::Splat(var) } else { ConstantShape::Lanes(var) }
        };
        let kind = if is_float || matches!(value.kind, ExprKind::Float(_)) {
            ConstantKind::Any
        } else {
            ConstantKind::Integer
        };
        self.constants.push((MatchedConstant { reg: var_of(register)?, kind, shape }, expr.span));
        Ok(())
    }

    /// Orders the instructions from the root down, and refuses a pattern that is not one piece of SSA.
    fn connect(&mut self) -> Checked<()> {
        let program = &self.body.all.program;
        let mut defined: Vec<(VarId, Span)> =
            self.constants.iter().map(|(constant, span)| (constant.reg, *span)).collect();
        defined.extend(self.insts.iter().flat_map(|(matched, span)| {
            split(program, matched).0.iter().flat_map(Slot::vars).map(|var| (*var, *span))
        }));
        defined.sort_by_key(|(var, span)| (*var, *span));
        if let Some([(var, first), (_, again)]) = defined.array_windows().find(|[a, b]| a.0 == b.0) {
            let error = Diagnostic::new(*again, format!("`{}` is defined twice", self.body.frame[*var].name));
            return Err(self
                .body
                .report(error.related(*first, "first defined here").help("give each result its own name")));
        }
        // Taking an instruction only once all that read it are taken finds cycles too.
        let mut rest = std::mem::take(&mut self.insts);
        let reads = |reader: &Matched, definer: &Matched| {
            let mut results = split(program, definer).0.iter().flat_map(Slot::vars);
            results.any(|var| split(program, reader).1.iter().any(|slot| slot.vars().contains(var)))
        };
        let mut next =
            rest.len().checked_sub(1).filter(|&root| !rest.iter().any(|(other, _)| reads(other, &rest[root].0)));
        while let Some(index) = next {
            self.insts.push(rest.remove(index));
            next = rest.iter().position(|(inst, _)| {
                self.insts.iter().any(|(taken, _)| reads(taken, inst))
                    && !rest.iter().any(|(other, _)| reads(other, inst))
            });
        }
        let is_read = |var| {
            self.insts
                .iter()
                .any(|(matched, _)| split(program, matched).1.iter().any(|slot| slot.vars().contains(&var)))
        };
        let is_unread = |(inst, _): &&(Matched, Span)| !rest.iter().any(|(other, _)| reads(other, inst));
        let stray = rest.iter().find(is_unread).map(|(_, span)| *span);
        if let (None, Some((inst, span))) = (stray, rest.last()) {
            let message = format!(
                "`{}` is used to define itself",
                split(program, inst).0.first().map_or("", |slot| &self.body.frame[slot.vars()[0]].name)
            );
            return Err(self.body.error(*span, message, "results come first; give the operand another name"));
        }
        match stray
            .or_else(|| self.constants.iter().find(|(constant, _)| !is_read(constant.reg)).map(|(_, span)| *span))
        {
            Some(span) => Err(self.body.error(
                span,
                "disconnected pattern: the root does not depend on this",
                "the root is the last instruction; every other one must define an operand that leads to it",
            )),
            None => Ok(()),
        }
    }

    fn conditions(&mut self, conditions: Vec<Condition<'a>>) -> Checked<()> {
        // Bare type names go first, so that `$x:(elem(T))` may stand before `$v:T`.
        let (names, others): (Vec<_>, Vec<_>) = conditions
            .into_iter()
            .partition(|condition| matches!(condition, Condition::Type(_, ty) if ty.name().is_some()));
        let checked: Vec<_> = names.into_iter().chain(others).map(|condition| self.condition(condition)).collect();
        checked.into_iter().collect()
    }

    fn condition(&mut self, condition: Condition<'a>) -> Checked<()> {
        match condition {
            Condition::Holds(condition, span) => self.require(condition, span),
            Condition::Type(register, ty) => {
                if let Some(name) = self.fresh_name(ty) {
                    self.body.refuse_false_type(name, ty.span)?;
                    let ty = self.body.bind(name, register.register_type());
                    self.body.define(name, ty);
                    self.flush();
                    return Ok(());
                }
                let wanted = self.body.expect(ty, &Sort::Type)?;
                self.body.types.equate(register.class, wanted.class);
                self.require(equal(register.register_type(), wanted.expr), ty.span);
            }
            Condition::Equals(value, expr) => {
                let condition = self.body.equal_to(value, expr)?;
                self.require(condition, expr.span);
            }
            Condition::Within(mut scope, conditions, steps, exports) => {
                std::mem::swap(&mut self.body.scope, &mut scope);
                let checked = self.conditions(conditions).and_then(|()| self.steps(steps.iter()));
                std::mem::swap(&mut self.body.scope, &mut scope);
                checked?;
                for (parameter, argument) in exports {
                    let Some((_, Binding::Value(value))) = scope.iter().rev().find(|(name, _)| *name == parameter.text)
                    else {
                        let message = format!("an alternative does not bind `{}`", parameter.text);
                        return Err(self.body.error(parameter.span, message, "bind it in each `match`, or with `let`"));
                    };
                    self.bind_or_compare(
                        value.clone(),
                        if let ExprKind::Hash(inner) = &argument.kind { inner } else { argument },
                    );
                    let compared = std::mem::take(&mut self.conditions);
                    self.conditions(compared)?;
                }
            }
        }
        Ok(())
    }

    pub fn steps(&mut self, steps: impl Iterator<Item = &'a ast::Step>) -> Checked<()> {
        let mut outcome = Ok(());
        for step in steps {
            let checked = match step {
                _ if self.is_impossible => break,
                ast::Step::Let(binding) => self.body.let_binding(binding),
                ast::Step::Guard(guard) => self.guard(guard),
            };
            self.flush();
            outcome = outcome.and(checked);
        }
        outcome
    }

    fn guard(&mut self, guard: &'a ast::Expr) -> Checked<()> {
        if let ExprKind::Binary(operator, sides) = &guard.kind
            && operator.text == "&&"
        {
            let first = self.guard(&sides[0]);
            return if self.is_impossible { first } else { self.guard(&sides[1]).and(first) };
        }
        let condition = self.body.expr(guard)?;
        if condition.sort != Sort::Bool {
            let message = format!("a predicate must be boolean, but this is `{}`", condition.sort);
            return Err(self.body.error(guard.span, message, "compare it, as in `... != 0`"));
        }
        let values = self
            .body
            .scope
            .iter()
            .filter_map(|(_, binding)| if let Binding::Value(value) = binding { Some(value) } else { None });
        let class_of = |var| values.clone().find(|value| value.expr == Expr::Var(var))?.class;
        self.body.types.assume(&condition.expr, &class_of);
        self.require(condition.expr, guard.span);
        Ok(())
    }

    fn flush(&mut self) {
        self.steps.extend(self.body.blocks[0].drain(..).map(|(var, value)| Step::Let(var, value)));
    }

    fn require(&mut self, condition: Expr, span: Span) {
        self.flush();
        match condition {
            Expr::Bool(holds) => self.is_impossible |= !holds,
            _ => self.steps.push(Step::Require(condition, span)),
        }
    }
}
