//! The answers of externs, where the instructions alone decide them. Any other question keeps a rule from firing.

use combine_values::Bits;
use rustc_hash::FxHashSet;

use crate::program::{FunctionId, OpcodeId, Program, Sort};
use crate::semantics::{Answer, Def, Evaluator, Graph, Instruction, Reg, Stop, Term, Terms, Value, World, stand_in};

/// A function of whose inputs nothing is known, for a target that gives one answer to every question.
pub struct Plain {
    /// The target's answer.
    pub says_yes: bool,
    /// The instruction being rewritten. Nothing but it reads what leads to it.
    pub root: usize,
    /// Whether a question had no answer here.
    pub is_stumped: bool,
    /// The opcodes that constants are made of.
    pub integer: OpcodeId,
    pub float: OpcodeId,
    pub vector: OpcodeId,
    freeze: OpcodeId,
}

fn definition<'g>(graph: &'g Graph, reg: &Reg) -> Option<&'g Instruction> {
    if let Def::Result(inst, _) = graph.regs[reg.id].1 { Some(&graph.insts[inst]) } else { None }
}

impl Plain {
    pub fn new(program: &Program) -> Self {
        let [integer, float, vector, freeze] = ["G_CONSTANT", "G_FCONSTANT", "G_BUILD_VECTOR", "G_FREEZE"]
            .map(|name| program.opcode(name).expect("the prelude declares it"));
        Self { says_yes: true, root: 0, is_stumped: false, integer, float, vector, freeze }
    }

    /// The lanes of a constant.
    pub fn constant(&self, graph: &Graph, reg: &Reg, may_be_float: bool) -> Option<Vec<Value>> {
        let lane = |reg: &Reg| {
            let is_constant =
                |inst: &&Instruction| inst.opcode == self.integer || may_be_float && inst.opcode == self.float;
            Some(definition(graph, reg).filter(is_constant)?.operands[1].clone())
        };
        match definition(graph, reg)? {
            inst if inst.opcode == self.vector => inst.operands[1].regs().map(lane).collect(),
            _ => Some(vec![lane(reg)?]),
        }
    }

    /// Whether the register is plainly neither undefined nor poison.
    pub fn is_defined(&self, graph: &Graph, reg: &Reg) -> bool {
        definition(graph, reg).is_some_and(|inst| inst.opcode == self.freeze)
            || self.constant(graph, reg, true).is_some()
    }
}

fn count_uses(program: &Program, graph: &Graph, root: usize, reg: &Reg) -> usize {
    let (mut pending, mut seen, mut count) = (vec![root], FxHashSet::default(), 0);
    while let Some(inst) = pending.pop() {
        for source in graph.insts[inst].sources(&program[graph.insts[inst].opcode]) {
            count += usize::from(source == reg);
            if let Def::Result(inner, _) = graph.regs[source.id].1 {
                pending.extend(seen.insert(inner).then_some(inner));
            }
        }
    }
    count
}

impl World for Plain {
    fn external(evaluator: &mut Evaluator<'_, Self>, id: FunctionId, args: &[Value]) -> Answer<Value> {
        let Evaluator { program, graph, world, .. } = &*evaluator;
        let function = &program[id];
        let Some(reg) = args.iter().flat_map(Value::regs).next() else {
            let plain = (function.result == Sort::Bool).then(|| world.says_yes.into());
            return stand_in(function, args).unwrap_or(plain.ok_or(Stop::NoAnswer));
        };
        let made_by = |reg: &Reg| definition(graph, reg).map(|inst| program[inst.opcode].name.as_str());
        let (constant, is_input) = (world.constant(graph, reg, true), made_by(reg).is_none());
        Ok(match function.name.as_str() {
            "one_use" => (count_uses(program, graph, world.root, reg) == 1).into(),
            "unused" => false.into(),
            "interchangeable" | "keeps_addressing" => true.into(),
            "is_constant" => (constant.is_some() || made_by(reg) == Some("G_CONSTANT_FOLD_BARRIER")).into(),
            "is_undefined" => (made_by(reg) == Some("G_IMPLICIT_DEF")).into(),
            "never_poison" | "never_undef" if world.is_defined(graph, reg) => true.into(),
            "never_poison" | "never_undef" | "never_nan" | "never_signalling" if is_input => world.says_yes.into(),
            "sign_bits" if is_input => Value::number(1),
            "known_bits" if is_input || constant.is_some() => {
                let lanes = || constant.iter().flatten().filter_map(|lane| lane.bits().known());
                let common = [lanes().map(|lane| !lane).reduce(|a, b| a & b), lanes().reduce(|a, b| a & b)];
                Value::List(
                    common.map(|bits| Value::Bits(Term::Known(bits.unwrap_or(Bits::zero(reg.ty.bits()))))).into(),
                )
            }
            _ => {
                evaluator.world.is_stumped = true;
                return Err(Stop::NoAnswer);
            }
        })
    }

    fn choose(&mut self, _: &mut Terms, width: u32) -> Term {
        Term::number(0, width)
    }
}
