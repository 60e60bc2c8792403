//! Uses of registers.
//!
//! Each lane of a register is a set of values, and each use picks one anew. So a use of a result computes it again,
//! down to the inputs. The new code's picks are variables that the claim holds for all values of. The matched code's
//! are [`Choice`]s: it picks among what the new code saw, since those are known to be in the set.

use std::rc::Rc;

use combine_dsl::program::{Opcode, OperandKind};
use combine_dsl::semantics::{Answer, Def, Evaluator, FloatOp, Instruction, Lane, Op, Open, Reg, Term, Value};
use combine_values::Flags;
use rustc_hash::FxHashMap;

/// Whose use it is.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Side {
    /// The matched code's.
    Source,
    /// The new code's, or anyone else's.
    Target,
}

/// Something that the matched code may choose.
pub struct Choice {
    /// Any bits, or the index of an option.
    pub variable: Term,
    /// The options, unless it is any bits.
    pub options: Vec<Term>,
}

type Lanes = Rc<[Lane]>;

/// Evaluates the uses of a graph's registers.
pub struct Reader<'e, 'p> {
    pub evaluator: &'e mut Evaluator<'p, Open>,
    pub root: usize,
    pub first_built: usize,
    /// Each use of each register; of an input, only those that are not choices among the others.
    pub uses: Vec<Vec<(Side, Lanes)>>,
    pub choices: Vec<Choice>,
    pub facts: Vec<Term>,
    pub source_traps: Term,
    pub faults: Vec<(Term, &'static str)>,
    /// For each matched access, the register that stands for the memory.
    pub memory: FxHashMap<usize, usize>,
    /// The new accesses, with their addresses.
    pub new_addresses: Vec<(usize, Lane, Term)>,
    /// When the use being evaluated takes place at all.
    pub path: Term,
    /// The results that every use sees alike.
    settled: FxHashMap<(usize, Side), Lanes>,
    shared: FxHashMap<(usize, usize), Lanes>,
    /// The floats that are a product of two others, and whether an addition may skip their rounding.
    products: FxHashMap<Term, (Term, Term, Term)>,
    picks: usize,
}

impl<'e, 'p> Reader<'e, 'p> {
    pub fn new(evaluator: &'e mut Evaluator<'p, Open>, root: usize, first_built: usize) -> Self {
        Self {
            uses: vec![Vec::new(); evaluator.graph.regs.len()],
            evaluator,
            root,
            first_built,
            choices: Vec::new(),
            facts: Vec::new(),
            source_traps: false.into(),
            faults: Vec::new(),
            memory: FxHashMap::default(),
            new_addresses: Vec::new(),
            path: true.into(),
            settled: FxHashMap::default(),
            shared: FxHashMap::default(),
            products: FxHashMap::default(),
            picks: 0,
        }
    }

    pub fn opcode(&self, inst: usize) -> &'p Opcode {
        &self.evaluator.program[self.evaluator.graph.insts[inst].opcode]
    }

    /// Notes that the new code does something that it must not.
    pub fn fault(&mut self, condition: Term, what: &'static str) {
        if !condition.is_zero() {
            self.faults.push((self.evaluator.terms.and(self.path, condition), what));
        }
    }

    /// A new use of a register.
    pub fn read(&mut self, reg: usize, side: Side) -> Answer<Lanes> {
        self.read_in(reg, side, &mut FxHashMap::default())
    }

    /// A use of a register in a list of operands. One list sees each register once, so that a splat has equal lanes.
    fn read_in(&mut self, reg: usize, side: Side, seen: &mut FxHashMap<usize, (Lanes, bool)>) -> Answer<Lanes> {
        let def = self.evaluator.graph.regs[reg].1.clone();
        let earlier = seen.get(&reg).filter(|_| side == Side::Target || def == Def::Input).cloned();
        // What may go wrong is evaluated again, since that counts under each path that leads to it.
        if let Some((lanes, false)) = earlier {
            return Ok(lanes);
        }
        let risks = self.faults.len() + self.new_addresses.len();
        let lanes = match def {
            Def::Input => {
                let mut lanes = self.pick(reg, side);
                if let Some(is_undefined) = self.says_undefined(reg).filter(|_| side == Side::Source) {
                    let any: Vec<_> =
                        lanes.iter().map(|lane| Lane::plain(self.choose_bits(lane.value.width()))).collect();
                    let terms = &mut self.evaluator.terms;
                    let is_poison = terms.any(lanes.iter().map(|lane| lane.poison));
                    let is_both = terms.and(is_undefined, is_poison);
                    self.facts.push(terms.not(is_both));
                    lanes = self.merge(is_undefined, &any, &lanes);
                }
                for (other, _, is_same) in self.aliases_of(reg) {
                    let other = self.read_in(other, side, seen)?;
                    lanes = self.merge(is_same, &other, &lanes);
                }
                lanes
            }
            Def::Constant { lanes, .. } => self.record(reg, side, lanes.iter().copied().map(Lane::plain).collect()),
            Def::Result(inst, index) => self.result(reg, inst, index, side)?,
            Def::Either(condition, first, second) => {
                let outer = self.path;
                self.path = self.evaluator.terms.and(outer, condition);
                let first = self.read_in(first, side, seen)?;
                self.path = self.evaluator.terms.unless(outer, condition);
                let second = self.read_in(second, side, seen)?;
                self.path = outer;
                let lanes = self.merge(condition, &first, &second);
                self.record(reg, side, lanes)
            }
        };
        let lanes = earlier.map_or(lanes, |(lanes, _)| lanes);
        seen.insert(reg, (lanes.clone(), self.faults.len() + self.new_addresses.len() > risks));
        Ok(lanes)
    }

    /// The answer, if the rule asked whether the register is a `G_IMPLICIT_DEF`.
    fn says_undefined(&self, reg: usize) -> Option<Term> {
        let Evaluator { program, graph, world, .. } = &*self.evaluator;
        let mut calls = world.calls.iter().filter(|call| program[call.function].name == "is_undefined");
        calls.find(|call| call.args == [Value::Reg(graph.reg(reg))]).map(|call| call.results[0].bits())
    }

    fn choose_bits(&mut self, width: u32) -> Term {
        let variable = self.evaluator.terms.variable(format!("choice of undefined {}", self.choices.len()), width);
        self.choices.push(Choice { variable, options: Vec::new() });
        self.picks += 1;
        variable
    }

    /// The earlier inputs that the rule asked whether this one is.
    pub fn aliases_of(&self, reg: usize) -> Vec<(usize, usize, Term)> {
        let is_input = |other: usize| self.evaluator.graph.regs[other].1 == Def::Input;
        self.evaluator.world.aliases.iter().filter(|(other, own, _)| *own == reg && is_input(*other)).copied().collect()
    }

    fn merge(&mut self, condition: Term, first: &[Lane], second: &[Lane]) -> Lanes {
        first.iter().zip(second).map(|(a, b)| a.or_else(&mut self.evaluator.terms, condition, *b)).collect()
    }

    fn record(&mut self, reg: usize, side: Side, lanes: Lanes) -> Lanes {
        if !self.uses[reg].contains(&(side, lanes.clone())) {
            self.uses[reg].push((side, lanes.clone()));
        }
        lanes
    }

    /// A use of an input. If poison is in a lane's set, the matched code may always pick it, so one flag serves all uses.
    fn pick(&mut self, reg: usize, side: Side) -> Lanes {
        let (ty, count) = (self.evaluator.graph.regs[reg].0, self.uses[reg].len());
        if side == Side::Target || count == 0 {
            let terms = &mut self.evaluator.terms;
            let lane = |lane| Lane {
                value: terms.variable(format!("input {reg} {lane} {count}"), ty.bits()),
                poison: terms.variable(format!("poison {reg} {lane}"), 1),
            };
            let lanes = (0..ty.lanes()).map(lane).collect();
            self.picks += 1;
            return self.record(reg, Side::Target, lanes);
        }
        let lane = |lane: usize| {
            let options = self.uses[reg].iter().map(|(_, lanes)| lanes[lane].value).collect();
            Lane { value: self.choose(options), ..self.uses[reg][0].1[lane] }
        };
        (0..ty.lanes() as usize).map(lane).collect()
    }

    fn choose(&mut self, options: Vec<Term>) -> Term {
        if let [only] = options[..] {
            return only;
        }
        let (terms, width) = (&mut self.evaluator.terms, (options.len() - 1).ilog2() + 1);
        let variable = terms.variable(format!("option {}", self.choices.len()), width);
        let chosen = options.iter().zip(0..).skip(1).fold(options[0], |rest, (option, index)| {
            let is_this = terms.equal(variable, Term::number(index, width));
            terms.ite(is_this, *option, rest)
        });
        self.choices.push(Choice { variable, options });
        self.picks += 1;
        chosen
    }

    /// The use of a register with this number, made now if there is none yet.
    pub fn nth_use(&mut self, reg: usize, index: usize) -> Answer<Lanes> {
        self.uses[reg].get(index).map(|(_, lanes)| lanes.clone()).map_or_else(|| self.read(reg, Side::Target), Ok)
    }

    /// As `nth_use` of an input, or of an earlier one where that is the same register.
    pub fn nth_aliased_use(&mut self, reg: usize, index: usize) -> Answer<Lanes> {
        while self.uses[reg].len() <= index {
            self.pick(reg, Side::Target);
        }
        self.aliases_of(reg).into_iter().try_fold(self.uses[reg][index].1.clone(), |lanes, (other, _, is_same)| {
            let other = self.nth_aliased_use(other, index)?;
            Ok(self.merge(is_same, &other, &lanes))
        })
    }

    /// A use that all who ask with this number share. It stands for readers of separate bits of the register.
    pub fn shared_use(&mut self, reg: usize, index: usize) -> Answer<Lanes> {
        if !self.shared.contains_key(&(reg, index)) {
            let lanes = self.read(reg, Side::Target)?;
            self.shared.insert((reg, index), lanes);
        }
        Ok(self.shared[&(reg, index)].clone())
    }

    /// A matched freeze has made its choice before the rule is asked, and other instructions may have seen it.
    pub fn settle_matched_freezes(&mut self) -> Answer<()> {
        for inst in (0..self.first_built).filter(|inst| *inst != self.root).collect::<Vec<_>>() {
            let opcode = self.opcode(inst);
            for result in self.evaluator.graph.insts[inst].clone().results(opcode).filter(|_| opcode.is_once) {
                self.read(result.id, Side::Target)?;
            }
        }
        Ok(())
    }

    /// States that a register which cannot differ is the same at all its uses.
    pub fn state_sameness(&mut self) {
        let terms = &mut self.evaluator.terms;
        for &(reg, differs) in &self.evaluator.world.differing {
            for pair in self.uses[reg].windows(2) {
                for (a, b) in pair[0].1.iter().zip(pair[1].1.iter()) {
                    let (same_value, same_poison) = (terms.equal(a.value, b.value), terms.equal(a.poison, b.poison));
                    let same_value = terms.or(same_value, a.poison);
                    let is_same = terms.and(same_value, same_poison);
                    self.facts.push(terms.or(differs, is_same));
                }
            }
        }
    }

    fn result(&mut self, reg: usize, inst: usize, index: usize, side: Side) -> Answer<Lanes> {
        let is_once = self.opcode(inst).is_once && inst != self.root;
        let side = if is_once { Side::Target } else { side };
        if let Some(lanes) = self.settled.get(&(reg, side)) {
            return Ok(lanes.clone());
        }
        let progress = |this: &Self| this.picks + this.evaluator.world.choices.len();
        let (before, outer) = (progress(self), self.path);
        // It is evaluated once for all its uses, so not under the path of the first.
        self.path = if is_once { true.into() } else { outer };
        let choices = self.choices.len();
        let mut lanes = self.execute(reg, inst, index, side)?;
        // Lanes are separate sets, so an undefined lane that a mask picks twice need not come out the same.
        let is_shuffle = self.opcode(inst).operands.iter().any(|operand| operand.kind == OperandKind::Mask);
        if side == Side::Source && is_shuffle && self.choices.len() > choices {
            let lane = |lane| Ok(self.execute(reg, inst, index, side)?[lane]);
            lanes = (0..lanes.len()).map(lane).collect::<Answer<_>>()?;
        }
        self.path = outer;
        if is_once || progress(self) == before && outer.is_ones() && !self.opcode(inst).operands[0].is_variadic {
            self.settled.insert((reg, side), lanes.clone());
        }
        Ok(self.record(reg, side, lanes))
    }

    /// The operands of an instruction, with a new use of each register that it reads.
    pub fn operands(&mut self, inst: usize, side: Side) -> Answer<Vec<Value>> {
        let mut operands = self.evaluator.graph.insts[inst].operands.clone();
        for operand in &mut operands[self.opcode(inst).results..] {
            let mut seen = FxHashMap::default();
            *operand = operand.map_regs(&mut |reg| Ok(reg.holding(self.read_in(reg.id, side, &mut seen)?)))?;
        }
        Ok(operands)
    }

    fn execute(&mut self, reg: usize, inst: usize, index: usize, side: Side) -> Answer<Lanes> {
        let (opcode, mut instruction) = (self.opcode(inst), self.evaluator.graph.insts[inst].clone());
        let operands = match &instruction.operands[..] {
            // The parts hold separate bits, so one use of each is one use of the whole.
            [parts, Value::Reg(whole)] if side == Side::Target && opcode.operands[0].is_variadic => {
                let turn = self.uses[reg].iter().filter(|(by, _)| *by == side).count();
                vec![parts.clone(), Value::Reg(whole.holding(self.shared_use(whole.id, turn)?))]
            }
            _ => self.operands(inst, side)?,
        };
        let loaded = if opcode.memory.is_some() { self.load(inst, &operands, side)? } else { Vec::new() };
        let first_choice = self.evaluator.world.choices.len();
        let mut lanes = if opcode.meaning.is_some() {
            let computed = self.evaluator.compute(inst, &operands, index, &loaded)?;
            self.trap(inst, computed.traps);
            if inst >= self.first_built {
                self.fault(computed.is_meaningless, "has no meaning at these types");
            } else {
                self.facts.push(self.evaluator.terms.not(computed.is_meaningless));
            }
            computed.lanes
        } else {
            self.uninterpreted(inst, &operands, index, &self.evaluator.graph.reg(reg))
        };
        let unrounded = if side == Side::Source { self.fuse(&instruction, &operands, &mut lanes) } else { Vec::new() };
        if side == Side::Source && opcode.flags.contains(Flags::NSZ) && !self.minds_zeros(reg, inst) {
            instruction.flags.retain(|(flag, _)| *flag != Flags::NSZ);
        }
        self.evaluator.loosen(&instruction, &operands, index, &mut lanes);
        if side == Side::Source && inst == self.root && opcode.rounds {
            self.allow_flushing(&mut lanes)?;
        }
        self.products.extend(lanes.iter().zip(unrounded).filter_map(|(lane, product)| Some((lane.value, product?))));
        if side == Side::Source {
            let made = self.evaluator.world.choices[first_choice..].iter();
            self.choices.extend(made.map(|&variable| Choice { variable, options: Vec::new() }));
        }
        Ok(lanes.into())
    }

    /// Whether a matched instruction may need the freedom that `nsz` gives it. Using none leaves less to guess.
    fn minds_zeros(&self, reg: usize, inst: usize) -> bool {
        let Evaluator { terms, graph, fails, .. } = &*self.evaluator;
        let is_float = |inst| self.opcode(inst).operands.iter().any(|operand| operand.is_float);
        let relying = graph.insts[self.first_built..].iter().map(|built| built.flag(Flags::NSZ)).chain([*fails]);
        inst == self.root && (0..graph.insts.len()).any(is_float)
            || self.uses[reg].iter().any(|(side, _)| *side == Side::Target)
            || terms.variables(relying).contains(&graph.insts[inst].flag(Flags::NSZ))
    }

    /// Arithmetic may flush a subnormal result where the function does that. It matters only if the new code must.
    fn allow_flushing(&mut self, lanes: &mut [Lane]) -> Answer<()> {
        let flushes = |inst| self.opcode(inst).name == "G_FCANONICALIZE";
        if (self.first_built..self.evaluator.graph.insts.len()).any(flushes) {
            for lane in lanes {
                let flushed = self.evaluator.call("flushed", &[Value::Bits(lane.value)])?.bits();
                lane.value = self.choose(vec![lane.value, flushed]);
            }
        }
        Ok(())
    }

    /// Notes when an instruction has undefined behaviour.
    pub fn trap(&mut self, inst: usize, condition: Term) {
        if inst >= self.first_built {
            self.fault(condition, "has undefined behaviour");
        } else {
            // Whoever made the picks that lead here, the matched code could have made them too.
            self.source_traps = self.evaluator.terms.or(self.source_traps, condition);
        }
    }

    /// The result of an opcode with no meaning: some function of its operands and flags.
    fn uninterpreted(&mut self, inst: usize, operands: &[Value], index: usize, result: &Reg) -> Vec<Lane> {
        let opcode = self.opcode(inst);
        let Evaluator { terms, graph, .. } = self.evaluator;
        // Its effects may make each instruction a function of its own.
        let identity = if opcode.effects.is_empty() { -1 } else { inst as i128 };
        let mut args = vec![Term::number(identity, 16)];
        for (declared, operand) in opcode.operands.iter().zip(operands).skip(opcode.results) {
            for item in operand.items() {
                match declared.kind {
                    OperandKind::Register => {
                        for lane in item.reg().lanes.iter().flat_map(|lanes| lanes.iter()) {
                            args.extend([
                                lane.poison,
                                terms.ite(lane.poison, Term::number(0, lane.value.width()), lane.value),
                            ]);
                        }
                    }
                    OperandKind::Constant | OperandKind::Float => args.push(item.bits()),
                    _ => args.push(item.int().at(terms, 128)),
                }
            }
        }
        args.extend(opcode.flags.difference(Flags::FAST_MATH).iter().map(|flag| graph.insts[inst].flag(flag)));
        let types: Vec<_> = operands.iter().flat_map(Value::regs).map(|reg| reg.ty).collect();
        let lane = |lane| {
            let name = format!("{} {types:?} {index} {lane}", opcode.name);
            Lane {
                poison: terms.unknown(format!("{name} poison"), &args, 1),
                value: terms.unknown(name, &args, result.ty.bits()),
            }
        };
        (0..result.ty.lanes()).map(lane).collect()
    }

    /// Lets an addition with `contract` skip the rounding of a product with `contract`. Says which lanes are products.
    fn fuse(&mut self, inst: &Instruction, operands: &[Value], lanes: &mut [Lane]) -> Vec<Option<(Term, Term, Term)>> {
        let name = self.evaluator.program[inst.opcode].name.as_str();
        if !matches!(name, "G_FMUL" | "G_FNEG" | "G_FPEXT" | "G_FADD" | "G_FSUB") {
            return Vec::new();
        }
        let may_contract = inst.flag(Flags::CONTRACT);
        let fuse_lane = |(index, lane): (usize, &mut Lane)| {
            let floats: Vec<_> =
                operands[1..].iter().filter_map(|operand| Some(operand.reg().lanes.as_ref()?[index].value)).collect();
            let (terms, width) = (&mut self.evaluator.terms, lane.value.width());
            match name {
                "G_FMUL" => return Some((floats[0], floats[1], may_contract)),
                "G_FNEG" => {
                    return self.products.get(&floats[0]).map(|&(a, b, may)| (terms.flip_sign(a, true.into()), b, may));
                }
                "G_FPEXT" => {
                    let mut extend = |float| terms.make(Op::Float(FloatOp::Convert), &[float], width);
                    return self.products.get(&floats[0]).map(|&(a, b, may)| (extend(a), extend(b), may));
                }
                _ => {}
            }
            let mut options = vec![lane.value];
            for side in 0..2 {
                let Some(&(a, b, may)) = self.products.get(&floats[side]) else { continue };
                let a = terms.flip_sign(a, (name == "G_FSUB" && side == 1).into());
                let addend = terms.flip_sign(floats[1 - side], (name == "G_FSUB" && side == 0).into());
                let (fused, may) =
                    (terms.make(Op::Float(FloatOp::Fma), &[a, b, addend], width), terms.and(may, may_contract));
                options.push(terms.ite(may, fused, lane.value));
            }
            lane.value = self.choose(options);
            None
        };
        lanes.iter_mut().enumerate().map(fuse_lane).collect()
    }
}
