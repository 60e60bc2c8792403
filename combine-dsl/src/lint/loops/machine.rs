//! A small combiner. Equal instructions are one, so a loop shows as an instruction that is met while it is rewritten.

use std::rc::Rc;

use combine_values::Ty;
use rustc_hash::FxHashMap;

use super::matching::matches;
use super::world::Plain;
use crate::program::{Action, Group, OpcodeId, Program, RuleId, Variant};
use crate::semantics::{Access, Def, Evaluator, Graph, Instruction, Reg, Term, Value};

/// A chain of this many rewrites, each of what the last one built, counts as endless.
const MAX_CHAIN: usize = 200;
/// After this many instructions a run is given up.
const MAX_INSTRUCTIONS: usize = 5000;

/// A list's rules by the opcode of their root, in order of priority.
pub struct Schedule(FxHashMap<OpcodeId, Vec<RuleId>>);

impl Schedule {
    pub fn new(program: &Program, list: &Group) -> Self {
        let mut rules = FxHashMap::<_, Vec<_>>::default();
        for &(id, _) in &list.rules {
            for variant in program[id].variants.iter().filter(|variant| !matches!(variant.action, Action::Native)) {
                let rivals = rules.entry(variant.root().opcode).or_default();
                if rivals.last() != Some(&id) {
                    rivals.push(id);
                }
            }
        }
        Self(rules)
    }
}

/// Rules that fire for ever, starting on the instruction `input`.
pub struct Cycle {
    pub input: usize,
    pub rules: Vec<RuleId>,
}

/// What takes the place of an instruction.
pub struct Rewrite {
    results: Vec<Reg>,
    /// The new instructions that have no result.
    effects: Vec<usize>,
}

pub struct Machine<'p> {
    pub evaluator: Evaluator<'p, Plain>,
    /// Each instruction, with types in the place of its results.
    instructions: FxHashMap<Instruction, usize>,
    /// For each register that was built, the one that stands for all that are equal to it.
    shared: FxHashMap<usize, Reg>,
    rewrites: FxHashMap<(usize, RuleId), Option<Rc<Rewrite>>>,
    /// In this run, what each finished instruction became, and the rewrites under way.
    finished: FxHashMap<usize, Rc<[Reg]>>,
    chain: Vec<(usize, usize)>,
    /// The rules that have fired in this run. Each link of the chain has its place here.
    fired: Vec<RuleId>,
}

/// What a pseudo-instruction may become; of two, the second is for a narrower result.
pub fn real_opcodes(pseudo: &str) -> &'static [&'static str] {
    match pseudo {
        "ZEXT_OR_TRUNC" => &["G_ZEXT", "G_TRUNC"],
        "SEXT_OR_TRUNC" => &["G_SEXT", "G_TRUNC"],
        "ANYEXT_OR_TRUNC" => &["G_ANYEXT", "G_TRUNC"],
        "BITCAST_OR_SAME" => &["G_BITCAST"],
        "FROZEN" => &["G_FREEZE"],
        _ => &[],
    }
}

impl<'p> Machine<'p> {
    pub fn new(program: &'p Program) -> Self {
        let (instructions, shared, rewrites, finished, chain, fired) = Default::default();
        Self {
            evaluator: Evaluator::new(program, Plain::new(program)),
            instructions,
            shared,
            rewrites,
            finished,
            chain,
            fired,
        }
    }

    /// Starts again with an instruction of `graph`, in which every term is known.
    pub fn load(&mut self, graph: Graph, root: usize, says_yes: bool) -> usize {
        (self.evaluator.graph, self.evaluator.world.says_yes) = (graph, says_yes);
        self.instructions.clear();
        self.shared.clear();
        self.rewrites.clear();
        self.share_instruction(root)
    }

    fn intern(&mut self, key: Instruction) -> usize {
        let Evaluator { program, graph, .. } = &mut self.evaluator;
        *self.instructions.entry(key).or_insert_with_key(|key| {
            let (opcode, mut inst) = (&program[key.opcode], key.clone());
            for result in &mut inst.operands[..opcode.results] {
                *result = map_regs(result, &mut |reg| graph.add(reg.ty, Def::Input));
            }
            graph.define(opcode, inst)
        })
    }

    /// The instruction that is like this one but for the registers that it reads.
    fn remake(&mut self, inst: usize, mut source: impl FnMut(&mut Self, &Reg) -> Reg) -> usize {
        let mut key = self.evaluator.graph.insts[inst].clone();
        let results = self.evaluator.program[key.opcode].results;
        for (index, operand) in key.operands.iter_mut().enumerate() {
            *operand = map_regs(operand, &mut |reg| if index < results { unnamed(reg.ty) } else { source(self, reg) });
        }
        key.flags.retain(|(_, is_set)| is_set.is_ones());
        key.access = key.access.map(|access| Access { origin: 0, offset: 0, ..access });
        self.intern(key)
    }

    fn share_instruction(&mut self, inst: usize) -> usize {
        self.remake(inst, Self::share)
    }

    fn results(&self, inst: usize) -> impl Iterator<Item = &Reg> {
        let inst = &self.evaluator.graph.insts[inst];
        inst.results(&self.evaluator.program[inst.opcode])
    }

    fn result(&self, inst: usize, index: usize) -> Reg {
        self.results(inst).nth(index).expect("an equal instruction has as many results").clone()
    }

    fn unary(&mut self, opcode: OpcodeId, ty: Ty, operand: Value) -> Reg {
        let operands = vec![Value::Reg(unnamed(ty)), operand];
        let inst = self.intern(Instruction { opcode, operands, flags: Vec::new(), access: None });
        self.result(inst, 0)
    }

    /// The register that stands for all that are computed as this one is, with only real instructions.
    fn share(&mut self, reg: &Reg) -> Reg {
        if let Some(shared) = self.shared.get(&reg.id) {
            return shared.clone();
        }
        let program = self.evaluator.program;
        let shared = match self.evaluator.graph.regs[reg.id].1.clone() {
            Def::Input | Def::Either(..) => reg.clone(),
            Def::Constant { lanes, is_float } => self.constant(reg.ty, &lanes, is_float),
            Def::Result(inst, index) => match &self.evaluator.graph.insts[inst] {
                Instruction { opcode, operands, .. } if program[*opcode].is_pseudo => {
                    let (choices, source) = (real_opcodes(&program[*opcode].name), operands[1].reg().clone());
                    let source = self.share(&source);
                    let is_needless = match choices {
                        ["G_FREEZE"] => self.evaluator.world.is_defined(&self.evaluator.graph, &source),
                        _ => source.ty == reg.ty,
                    };
                    let real = if reg.ty.bits() < source.ty.bits() { choices.last() } else { choices.first() };
                    match real.and_then(|name| program.opcode(name)).filter(|_| !is_needless) {
                        Some(real) => self.unary(real, reg.ty, Value::Reg(source)),
                        None => source,
                    }
                }
                _ => {
                    let inst = self.share_instruction(inst);
                    self.result(inst, index)
                }
            },
        };
        self.shared.extend([(reg.id, shared.clone()), (shared.id, shared.clone())]);
        shared
    }

    fn constant(&mut self, ty: Ty, lanes: &[Term], is_float: bool) -> Reg {
        let Plain { integer, float, vector, .. } = self.evaluator.world;
        let opcode = if is_float { float } else { integer };
        let mut lanes = lanes.iter().map(|lane| self.unary(opcode, ty.elem(), Value::Bits(*lane)));
        if !ty.is_vector() {
            return lanes.next().expect("a scalar has one lane");
        }
        let lanes = Value::List(lanes.map(Value::Reg).collect());
        self.unary(vector, ty, lanes)
    }

    /// What the variant makes of the instruction, if it fires.
    pub fn fire(&mut self, variant: &Variant, inst: usize) -> Option<Rewrite> {
        self.evaluator.world.root = inst;
        let (first_built, replacements) = matches(&self.evaluator, variant, inst).into_iter().find_map(|instance| {
            let first_built = self.evaluator.graph.insts.len();
            let rewritten = self.evaluator.guard(variant, &instance, |evaluator| evaluator.rewrite(variant, &instance));
            // The driver refuses a rewrite that keeps the root.
            Some((first_built, rewritten.ok()?))
                .filter(|(_, replacements)| replacements.iter().all(|(old, new)| old != new))
        })?;
        let built = first_built..self.evaluator.graph.insts.len();
        let effects: Vec<_> = built.filter(|inst| self.results(*inst).next().is_none()).collect();
        Some(Rewrite {
            results: replacements.iter().map(|(_, new)| self.share(new)).collect(),
            effects: effects.into_iter().map(|inst| self.share_instruction(inst)).collect(),
        })
    }

    /// Rewrites `root` and all that leads to it until no rule fires.
    pub fn run(&mut self, schedule: &Schedule, root: usize) -> Result<(), Cycle> {
        self.finished.clear();
        self.chain.clear();
        self.fired.clear();
        self.finish(schedule, root).map(drop)
    }

    fn finish_register(&mut self, schedule: &Schedule, reg: &Reg) -> Result<Reg, Cycle> {
        let Def::Result(inst, index) = self.evaluator.graph.regs[reg.id].1 else { return Ok(reg.clone()) };
        Ok(self.finish(schedule, inst)?[index].clone())
    }

    fn finish(&mut self, schedule: &Schedule, original: usize) -> Result<Rc<[Reg]>, Cycle> {
        if let Some(results) = self.finished.get(&original) {
            return Ok(results.clone());
        }
        let inst = &self.evaluator.graph.insts[original];
        let (opcode, mut sources) =
            (inst.opcode, Vec::from_iter(inst.sources(&self.evaluator.program[inst.opcode]).cloned()));
        let mut is_changed = false;
        for source in &mut sources {
            let new = self.finish_register(schedule, source)?;
            (is_changed, *source) = (is_changed || new != *source, new);
        }
        let mut sources = sources.into_iter();
        let inst =
            if is_changed { self.remake(original, |_, old| sources.next().unwrap_or(old.clone())) } else { original };
        let start = self.chain.iter().position(|(earlier, _)| *earlier == inst);
        if let Some(start) = start.or((self.chain.len() == MAX_CHAIN).then_some(0)) {
            let (input, first) = self.chain[start];
            return Err(Cycle { input, rules: self.fired[first..].to_vec() });
        }
        let mut rules = schedule.0.get(&opcode).into_iter().flatten();
        let results: Rc<[Reg]> = match rules.find_map(|rule| Some((*rule, self.rewrite(*rule, inst)?))) {
            None => self.results(inst).cloned().collect(),
            Some((rule, rewrite)) => {
                self.chain.push((inst, self.fired.len()));
                self.fired.push(rule);
                rewrite.effects.iter().try_for_each(|effect| self.finish(schedule, *effect).map(drop))?;
                let results =
                    rewrite.results.iter().map(|new| self.finish_register(schedule, new)).collect::<Result<_, _>>()?;
                self.chain.pop();
                results
            }
        };
        self.finished.extend([(original, results.clone()), (inst, results.clone())]);
        Ok(results)
    }

    fn rewrite(&mut self, rule: RuleId, inst: usize) -> Option<Rc<Rewrite>> {
        if let Some(known) = self.rewrites.get(&(inst, rule)) {
            return known.clone();
        }
        let (program, graph) = (self.evaluator.program, &self.evaluator.graph);
        let (opcode, may_grow) = (graph.insts[inst].opcode, graph.insts.len() < MAX_INSTRUCTIONS);
        let mut variants = program[rule].variants.iter().filter(|variant| may_grow && variant.root().opcode == opcode);
        let rewrite = variants.find_map(|variant| self.fire(variant, inst)).map(Rc::new);
        self.rewrites.insert((inst, rule), rewrite.clone());
        rewrite
    }
}

fn unnamed(ty: Ty) -> Reg {
    Reg { id: 0, ty, lanes: None }
}

fn map_regs(value: &Value, change: &mut dyn FnMut(&Reg) -> Reg) -> Value {
    value.map_regs(&mut |reg| Ok(change(reg))).unwrap_or_default()
}
