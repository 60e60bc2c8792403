//! One rule tried on one instruction, by a plain walk of the checked rule: no tree, and every operand order.
//!
//! It says why a rule does not fire, and it is what the generated matchers are tested against.

use combine_dsl::program::{
    Action, ConstantKind, ConstantShape, Expr, FunctionId, Matched, MatchedConstant, OpcodeId, OperandKind, Slot, Sort,
    Step, VarId, Variant,
};
use combine_dsl::semantics::{Answer, Def, Evaluator, Graph, Instance, Reg, Stop, Term, Terms, Value, World};
use combine_dsl::{Program, Span};
use combiner_runtime::ir::{self, Function, Inst, Operand};
use combiner_runtime::lang::dynamic::Datum;
use combiner_runtime::{Combiner, Predicate};
use indexmap::IndexSet;

use crate::bridge::{self, Handles};

/// How far a variant came on an instruction, in the operand order that came furthest.
#[derive(Clone, Debug)]
pub struct Walk {
    /// How many of its tests and steps passed.
    pub progress: usize,
    /// What failed first. With none, the rule goes on to the driver's checks, or to its Rust.
    pub miss: Option<Miss>,
}

impl Walk {
    /// The place of the guard that stopped `variant`, which is the one that was walked.
    pub fn failed_guard(&self, variant: &Variant) -> Option<Span> {
        let Some(Miss::Step { index, .. }) = self.miss else { return None };
        if let Step::Require(_, span) = variant.steps[index] { Some(span) } else { None }
    }
}

/// Why a variant does not apply.
#[derive(Clone, Debug)]
pub enum Miss {
    /// This register is not defined by that opcode.
    Opcode(ir::Value, OpcodeId),
    /// This instruction does not have that many registers in its list.
    Count(Inst, usize),
    /// A variable stands for both of these.
    Differ(VarId, Datum, Datum),
    /// The predicate is the first, and not the second.
    Predicate(Predicate, Predicate),
    /// This register is not such a constant.
    Constant(ir::Value, ConstantShape),
    /// A guard is false, or a step has no answer.
    Step {
        /// Its index among the variant's steps.
        index: usize,
        /// Whether it is false, as opposed to having no answer.
        is_false: bool,
        /// The variables that it reads.
        variables: Vec<(VarId, Datum)>,
        /// What it asked of externs.
        calls: Vec<Call>,
    },
    /// The rewrite has no answer, or an instruction of this opcode in it would be ill-formed.
    Rewrite(Option<OpcodeId>, Vec<Call>),
}

/// A question to an extern.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// The extern.
    pub function: FunctionId,
    /// The arguments.
    pub arguments: Vec<Datum>,
    /// The answer.
    pub answer: Option<Datum>,
}

/// Tries `variant` on `root`, unless that has another opcode. The function stays as it is.
pub fn walk(program: &Program, variant: &Variant, root: Inst, cx: &mut Combiner<'_>) -> Option<Walk> {
    if usize::from(cx.opcode(root).0) != variant.root().opcode.0 {
        return None;
    }
    let commuting = variant.commuting(program);
    let mut best: Option<Walk> = None;
    for swaps in 0..1u32 << commuting.len() {
        let is_swapped = |index| commuting.iter().position(|at| *at == index).is_some_and(|bit| swaps >> bit & 1 == 1);
        let evaluator = Evaluator::new(program, Real { cx, table: Table::default(), calls: Vec::new() });
        let mut walker = Walker { variant, evaluator, vars: vec![Value::Unset; variant.frame.vars.len()], progress: 0 };
        let miss = walker.match_pattern(root, is_swapped).and_then(|()| walker.take_steps()).err();
        let walk = Walk { progress: walker.progress, miss };
        cx.forget_drafts();
        if walk.miss.is_none() {
            return Some(walk);
        }
        best = best.filter(|best| best.progress >= walk.progress).or(Some(walk));
    }
    best
}

/// The world in which externs are the real ones.
struct Real<'c, 'a> {
    cx: &'c mut Combiner<'a>,
    table: Table,
    calls: Vec<Call>,
}

/// What the graph's numbers stand for. What a rewrite builds stands for nothing.
#[derive(Default)]
struct Table {
    regs: Vec<(usize, ir::Value)>,
    insts: Vec<Inst>,
    operands: IndexSet<Operand>,
}

struct Numbering<'t>(&'t mut Table, &'t mut Graph);

impl Handles for Numbering<'_> {
    fn reg(&mut self, value: ir::Value, function: &Function) -> Reg {
        let Self(table, graph) = self;
        table.regs.iter().find(|(_, known)| *known == value).map(|(id, _)| graph.reg(*id)).unwrap_or_else(|| {
            table.regs.push((graph.regs.len(), value));
            graph.add(function.ty(value), Def::Input)
        })
    }

    fn opaque(&mut self, operand: Operand) -> usize {
        self.0.operands.insert_full(operand).0
    }

    fn datum(&self, value: &Value, sort: &Sort) -> Option<Datum> {
        match sort {
            Sort::Reg => self.0.regs.iter().find(|(id, _)| *id == value.reg().id).map(|(_, value)| Datum::Reg(*value)),
            Sort::Inst => self.0.insts.get(value.inst()).copied().map(Datum::Inst),
            _ => self.0.operands.get_index(value.int().known()? as usize).copied().map(Datum::Opaque),
        }
    }
}

impl World for Real<'_, '_> {
    fn external(evaluator: &mut Evaluator<'_, Self>, function: FunctionId, args: &[Value]) -> Answer<Value> {
        let (declared, Self { cx, table, calls }) = (&evaluator.program[function], &mut evaluator.world);
        let mut handles = Numbering(table, &mut evaluator.graph);
        let data = args.iter().zip(&declared.frame.vars).map(|(arg, var)| bridge::to_datum(arg, &var.sort, &handles));
        let arguments = data.collect::<Option<Vec<_>>>().ok_or(Stop::Unknown("it is not built yet".into()))?;
        let answer = bridge::call_extern(&declared.name, &arguments, cx);
        let value = answer.as_ref().map(|answer| bridge::from_datum(answer, cx, &mut handles));
        calls.push(Call { function, arguments, answer });
        value.ok_or(Stop::NoAnswer)
    }

    fn choose(&mut self, _: &mut Terms, width: u32) -> Term {
        Term::number(0, width)
    }
}

struct Walker<'w, 'c, 'a> {
    variant: &'w Variant,
    evaluator: Evaluator<'w, Real<'c, 'a>>,
    vars: Vec<Value>,
    progress: usize,
}

impl Walker<'_, '_, '_> {
    fn datum(&mut self, var: VarId, value: &Value) -> Option<Datum> {
        let handles = Numbering(&mut self.evaluator.world.table, &mut self.evaluator.graph);
        bridge::to_datum(value, &self.variant.frame[var].sort, &handles)
    }

    /// The register that a variable stands for, or the first of its list.
    fn register(&self, var: VarId) -> Option<ir::Value> {
        let id = self.vars[var.0].regs().next()?.id;
        self.evaluator.world.table.regs.iter().find(|(known, _)| *known == id).map(|(_, value)| *value)
    }

    fn match_pattern(&mut self, root: Inst, is_swapped: impl Fn(usize) -> bool) -> Result<(), Miss> {
        let variant = self.variant;
        for (index, matched) in variant.pattern.iter().enumerate() {
            let mut results =
                matched.slots[..self.evaluator.program[matched.opcode].results].iter().flat_map(Slot::vars);
            let cx = &self.evaluator.world.cx;
            let inst = match results.find_map(|var| self.register(*var)) {
                None => root,
                Some(value) if usize::from(cx.def_opcode(value).0) == matched.opcode.0 => cx.def(value),
                Some(value) => return Err(Miss::Opcode(value, matched.opcode)),
            };
            self.progress += 1;
            self.match_operands(matched, inst, is_swapped(index))?;
        }
        for (var, wanted) in &variant.predicates {
            match self.datum(*var, &self.vars[var.0].clone()) {
                Some(Datum::Predicate(found)) if found != *wanted => return Err(Miss::Predicate(found, *wanted)),
                _ => self.progress += 1,
            }
        }
        variant.constants.iter().try_for_each(|constant| self.match_constant(constant))
    }

    fn match_operands(&mut self, matched: &Matched, inst: Inst, is_swapped: bool) -> Result<(), Miss> {
        let Evaluator { program, graph, world: Real { cx, table, .. }, .. } = &mut self.evaluator;
        let opcode = &(*program)[matched.opcode];
        let instruction = bridge::instruction(inst, opcode, cx, &mut Numbering(table, graph));
        let operands = instruction.operands.clone();
        table.insts.push(inst);
        self.vars[matched.var.0] = Value::Inst(graph.define(opcode, instruction));
        for (index, slot) in matched.slots.iter().enumerate() {
            let operand = &operands[if is_swapped { opcode.exchanged(index) } else { index }];
            match slot {
                Slot::Whole(var) if is_swapped && opcode.operands[index].kind == OperandKind::Predicate => {
                    let found = operand.int().known().and_then(|code| Predicate::from_code(code as u8));
                    self.bind(*var, &Value::number(found.expect("it was read from a predicate").swapped().code()))?;
                }
                Slot::Whole(var) => self.bind(*var, operand)?,
                Slot::Each(vars) if vars.len() != operand.items().len() => return Err(Miss::Count(inst, vars.len())),
                Slot::Each(vars) => {
                    vars.iter().zip(operand.items()).try_for_each(|(var, item)| self.bind(*var, item))?
                }
            }
        }
        Ok(())
    }

    fn bind(&mut self, var: VarId, value: &Value) -> Result<(), Miss> {
        let old = std::mem::replace(&mut self.vars[var.0], value.clone());
        if old != Value::Unset && old != *value {
            let [first, second] = [&old, value].map(|value| self.datum(var, value).expect("it was matched"));
            return Err(Miss::Differ(var, first, second));
        }
        self.progress += 1;
        Ok(())
    }

    fn match_constant(&mut self, &MatchedConstant { reg, kind, shape }: &MatchedConstant) -> Result<(), Miss> {
        let register = self.register(reg).expect("the pattern holds every constant's register");
        let (cx, is_float_too) = (&self.evaluator.world.cx, kind == ConstantKind::Any);
        let (splat, known) = (cx.splat(register, is_float_too), |bits| Value::Bits(Term::Known(bits)));
        let found = match shape {
            ConstantShape::Literal(literal) => splat.filter(|bits| bits.is(literal)).map(known),
            ConstantShape::Splat(_) => splat.map(known),
            ConstantShape::Lanes(_) => cx
                .lane_constants(register, is_float_too)
                .map(|lanes| Value::List(lanes.into_iter().map(known).collect())),
        };
        let found = found.ok_or(Miss::Constant(register, shape))?;
        self.progress += 1;
        match shape {
            ConstantShape::Literal(_) => Ok(()),
            ConstantShape::Splat(var) | ConstantShape::Lanes(var) => self.bind(var, &found),
        }
    }

    /// What the semantics cannot say, such as an analysis of what is not built yet, is taken to pass.
    fn take_steps(&mut self) -> Result<(), Miss> {
        let variant = self.variant;
        for (index, step) in variant.steps.iter().enumerate() {
            let (Step::Let(_, expr) | Step::Require(expr, _)) = step;
            self.evaluator.world.calls.clear();
            match (step, self.evaluator.in_frame(&variant.frame, &self.vars, |this| this.eval(expr))) {
                (_, Err(Stop::NoAnswer)) => return Err(self.failed_step(index, expr, false)),
                (_, Err(_)) => return Ok(()),
                (Step::Let(var, _), Ok(value)) => self.vars[var.0] = value,
                (_, Ok(holds)) if holds.bits().is_zero() => return Err(self.failed_step(index, expr, true)),
                _ => {}
            }
            self.progress += 1;
        }
        if matches!(variant.action, Action::Native) {
            return Ok(());
        }
        self.evaluator.world.calls.clear();
        let instance = Instance { vars: std::mem::take(&mut self.vars) };
        match self.evaluator.in_frame(&variant.frame, &instance.vars, |this| this.rewrite(variant, &instance)) {
            Err(Stop::NoAnswer) => {
                Err(Miss::Rewrite(self.evaluator.ill_formed, std::mem::take(&mut self.evaluator.world.calls)))
            }
            _ => Ok(()),
        }
    }

    fn failed_step(&mut self, index: usize, expr: &Expr, is_false: bool) -> Miss {
        let mut read = IndexSet::new();
        expr.for_each_var(&mut |var| _ = read.insert(var));
        let variables = read.into_iter().filter_map(|var| Some((var, self.datum(var, &self.vars[var.0].clone())?)));
        let variables = variables.collect();
        Miss::Step { index, is_false, variables, calls: std::mem::take(&mut self.evaluator.world.calls) }
    }
}
