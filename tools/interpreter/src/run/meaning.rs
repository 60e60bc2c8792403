//! One instruction's results, from its declared meaning.

use combine_dsl::program::{FunctionId, MeaningStep, OpcodeId};
use combine_dsl::semantics::{Answer, Evaluator, FloatFormat, Lane, Reg, Stop, Term, Terms, Value, World};
use combiner_runtime::ir::{self, Attributes, Function, Inst};
use combiner_runtime::target::Subtarget;
use combiner_runtime::{Bits, Combiner, Flags, Switches, Ty, op};
use fastrand::Rng;
use gicombine_prover::sample::interesting;
use rustc_hash::FxHashMap;

use super::{Cell, Ending, Interpreter, Side};
use crate::bridge::{self, Handles};

/// The flags that let a result be other than the rounded one.
const INEXACT: Flags = Flags::CONTRACT.union(Flags::REASSOC).union(Flags::ARCP).union(Flags::AFN);

/// Evaluates meanings on cells.
pub struct Meanings<'a>(pub Evaluator<'a, Surroundings<'a>>);

pub struct Surroundings<'a> {
    subtarget: &'a Subtarget,
    attributes: Attributes,
    side: Side,
    rng: Rng,
    variables: usize,
    answers: FxHashMap<(FunctionId, Vec<Value>), Answer<Value>>,
}

impl Surroundings<'_> {
    fn variable(&mut self, terms: &mut Terms, width: u32) -> Term {
        self.variables += 1;
        terms.variable(self.variables.to_string(), width)
    }

    fn lane(&mut self, terms: &mut Terms, cell: Cell) -> Lane {
        let mut value = Term::Known(cell.bits);
        if !cell.open.is(0) {
            let any = self.variable(terms, cell.open.width());
            let open = terms.and(any, Term::Known(cell.open));
            value = terms.or(open, value);
        }
        Lane { value, poison: cell.is_poison.into() }
    }
}

impl World for Surroundings<'_> {
    /// A meaning asks only about the subtarget and the function's modes.
    fn external(evaluator: &mut Evaluator<'_, Self>, id: FunctionId, args: &[Value]) -> Answer<Value> {
        let (declared, Self { subtarget, attributes, answers, .. }) = (&evaluator.program[id], &mut evaluator.world);
        let ask = || {
            // Meanings take a scalable vector at its shortest.
            if declared.name == "vscale" {
                return Some(Value::number(1));
            }
            let (pass, mut function) = (subtarget.target().rules.passes.first()?, Function::default());
            function.attributes = *attributes;
            let switches = Switches::all(pass);
            let mut cx = Combiner::new(function, subtarget, pass, &switches);
            let data = args.iter().zip(&declared.frame.vars).map(|(arg, var)| bridge::to_datum(arg, &var.sort, &Plain));
            let answer = bridge::call_extern(&declared.name, &data.collect::<Option<Vec<_>>>()?, &mut cx)?;
            Some(bridge::from_datum(&answer, &cx, &mut Plain))
        };
        answers.entry((id, args.to_vec())).or_insert_with(|| ask().ok_or(Stop::Unknown(Default::default()))).clone()
    }

    fn choose(&mut self, terms: &mut Terms, width: u32) -> Term {
        match self.side {
            Side::Before => self.variable(terms, width),
            Side::After => Term::Known(interesting(&mut self.rng, width)),
        }
    }

    fn may_differ(&mut self, _: &mut Terms, _: &Reg) -> Term {
        false.into()
    }
}

/// Registers go by their own numbers.
pub struct Plain;

impl Handles for Plain {
    fn reg(&mut self, value: ir::Value, function: &Function) -> Reg {
        Reg { id: value.index(), ty: function.ty(value), lanes: None }
    }
}

impl<'a> Meanings<'a> {
    pub fn new(interpreter: Interpreter<'a>, attributes: Attributes, side: Side, seed: u64) -> Self {
        let (subtarget, rng, answers) = (interpreter.subtarget, Rng::with_seed(seed), FxHashMap::default());
        Self(Evaluator::new(
            interpreter.program,
            Surroundings { subtarget, attributes, side, rng, variables: 0, answers },
        ))
    }

    fn reset(&mut self) {
        if std::mem::take(&mut self.0.world.variables) > 0 {
            self.0.terms = Terms::default();
        }
        self.0.graph.insts.clear();
        self.0.fails = false.into();
    }

    /// `value`, with each register holding its cells.
    pub fn fill(&mut self, value: &Value, registers: &[Vec<Cell>]) -> Value {
        let Evaluator { terms, world, .. } = &mut self.0;
        let mut fill =
            |reg: &Reg| Ok(reg.holding(registers[reg.id].iter().map(|cell| world.lane(terms, *cell)).collect()));
        value.map_regs(&mut fill).expect("filling cannot fail")
    }

    /// Whether a condition holds, unless that depends on open bits.
    pub fn decide(&self, condition: Term) -> Option<bool> {
        Cell::of(condition, &self.0.terms).exact().map(|bit| !bit.is(0))
    }

    /// Whether a branch on `condition` is taken.
    pub fn is_taken(&mut self, condition: Cell) -> Option<bool> {
        self.reset();
        let lane = self.0.world.lane(&mut self.0.terms, condition);
        let is_true = self.0.call("is_true", &[Value::Bits(lane.value)]).ok()?;
        self.decide(is_true.bits())
    }

    /// Whether a rounded result may be a subnormal that the function does not keep.
    fn may_flush(&mut self, float: Term) -> bool {
        let mut ask =
            |name, argument| self.0.call(name, &[argument]).ok().and_then(|answer| self.decide(answer.bits()));
        ask("keeps_subnormals", Value::Type(Ty::scalar(float.width()))) != Some(true)
            && ask("is_subnormal", Value::Bits(float)) != Some(false)
    }

    /// A meaning allows any NaN, and says nothing of flushing. Processors make quiet NaNs, and do flush.
    fn as_processors_do(&mut self, float: Bits) -> Bits {
        match FloatFormat::of(float.width()) {
            Some(format) if format.is_nan(float) => float | format.quiet_nan(),
            _ if self.may_flush(Term::Known(float)) => float & !Bits::mask(float.width() - 1, float.width()),
            _ => float,
        }
    }

    /// The lanes of each result of `inst`. `loaded` is what a load finds in memory.
    pub fn results(
        &mut self,
        inst: Inst,
        function: &Function,
        registers: &[Vec<Cell>],
        loaded: &[Cell],
    ) -> Result<Vec<Vec<Cell>>, Ending> {
        self.reset();
        let (opcode, side) = (&self.0.program[OpcodeId(function.opcode(inst).0.into())], self.0.world.side);
        let instruction = bridge::instruction(inst, opcode, function, &mut Plain);
        let mut operands = instruction.operands.clone();
        operands[opcode.results..].iter_mut().for_each(|operand| *operand = self.fill(operand, registers));
        let loaded: Vec<_> = loaded.iter().map(|cell| self.0.world.lane(&mut self.0.terms, *cell)).collect();
        self.0.graph.insts.push(instruction.clone());
        let mut results = Vec::new();
        for (index, result) in instruction.results(opcode).enumerate() {
            let unknown = Cell::unknown(side, result.ty.bits());
            let computed = self.0.compute(0, &operands, index, &loaded).ok();
            let mut steps = opcode.meaning.iter().flat_map(|meaning| &meaning.steps);
            match computed.as_ref().map(|computed| self.decide(computed.traps)) {
                Some(Some(true)) => return Err(Ending::Undefined(inst)),
                Some(None) => return Err(Ending::Unsettled(inst)),
                None if steps.any(|step| matches!(step, MeaningStep::Traps(_))) => return Err(Ending::Unsettled(inst)),
                _ => {}
            }
            let Some(mut computed) = computed.filter(|computed| self.decide(computed.is_meaningless) == Some(false))
            else {
                results.push(vec![unknown; result.ty.lanes() as usize]);
                continue;
            };
            let is_float = opcode.rounds && FloatFormat::of(result.ty.bits()).is_some();
            for lane in computed.lanes.iter_mut().filter(|_| is_float && side == Side::Before) {
                if function.flags(inst).intersects(INEXACT) || self.may_flush(lane.value) {
                    lane.value = self.0.world.variable(&mut self.0.terms, result.ty.bits());
                }
            }
            self.0.loosen(&instruction, &operands, index, &mut computed.lanes);
            for lane in computed.lanes.iter_mut().filter(|_| is_float && side == Side::After) {
                lane.value = lane.value.known().map_or(lane.value, |float| Term::Known(self.as_processors_do(float)));
            }
            // A lane that a mask leaves out is poison, and may so be anything. Rules put such lanes for those of a
            // `G_IMPLICIT_DEF`, which stands for poison as well.
            if side == Side::After && function.opcode(inst) == op::G_SHUFFLE_VECTOR {
                let picks = function.as_mask(function.operand(inst, 3)).unwrap_or_default();
                for (lane, _) in computed.lanes.iter_mut().zip(picks).filter(|(_, pick)| **pick < 0) {
                    *lane = Lane::plain(self.0.world.choose(&mut self.0.terms, result.ty.bits()));
                }
            }
            let cell = |lane: &Lane| match self.decide(lane.poison) {
                Some(is_poison) => Cell { is_poison, ..Cell::of(lane.value, &self.0.terms) },
                None => unknown,
            };
            results.push(computed.lanes.iter().map(cell).collect());
        }
        Ok(results)
    }
}
