//! The types at which a pattern can match: a search that the opcodes' declarations and the rule's guards prune.

use std::ops::ControlFlow;

use combine_values::Ty;
use rustc_hash::FxHashMap;

use super::{Answer, Evaluator, FloatFormat, Reg, Stop, Term, Terms, Value, World, stand_in};
use crate::Program;
use crate::program::{Expr, FunctionId, OperandKind, Slot, Sort, Step, VarId, Variant};

/// The lengths tried for a list of registers.
const LENGTHS: &[u32] = &[2, 3, 4, 8, 16, 1];
/// The widths tried for a lane in memory; 0 stands for the register's own.
const MEMORY_WIDTHS: &[u32] = &[0, 8, 16, 32, 1, 24, 64];

/// Something about a match that terms cannot leave open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dimension {
    /// The type of this register, and of all that share it.
    Type(VarId),
    /// The length of this list.
    Length(VarId),
    /// The width in memory of a lane that this instruction of the pattern accesses.
    Memory(usize),
}

/// For each dimension, the index of one of its options.
pub type Typing = Vec<u8>;

/// The typings of one variant.
pub struct Typings<'p> {
    /// The variant.
    pub variant: &'p Variant,
    /// The dimensions.
    pub dimensions: Vec<Dimension>,
    /// The options of a dimension for a type.
    pub types: &'p [Ty],
    /// The dimension that gives each register variable's type.
    classes: Vec<Option<usize>>,
    constraints: Vec<Constraint<'p>>,
    evaluator: Evaluator<'p, TypesOnly>,
}

struct Constraint<'p> {
    test: Test<'p>,
    /// The dimensions that it reads, as bits.
    reads: u128,
    verdicts: FxHashMap<Typing, bool>,
}

type Bindings<'p> = Vec<(VarId, &'p Expr)>;

#[derive(Clone)]
enum Test<'p> {
    Float(usize),
    Access(usize),
    /// A part of what the opcode of this instruction of the pattern requires.
    Requires(usize, &'p Expr),
    /// A guard, after the bindings that it reads.
    Guard(Bindings<'p>, &'p Expr),
}

/// Knows the stand-in types, and nothing else.
struct TypesOnly;

impl World for TypesOnly {
    fn external(evaluator: &mut Evaluator<'_, Self>, function: FunctionId, args: &[Value]) -> Answer<Value> {
        stand_in(&evaluator.program[function], args).unwrap_or_else(|| Err(Stop::Unknown(Default::default())))
    }

    fn choose(&mut self, _: &mut Terms, width: u32) -> Term {
        Term::number(0, width)
    }

    fn are_same(evaluator: &mut Evaluator<'_, Self>, _: &Reg, _: &Reg) -> Term {
        evaluator.terms.variable("same", 1)
    }
}

/// The bit for a dimension. Those past the last bit share it, and `Typings::order` keeps them last.
fn bit(dimension: usize) -> u128 {
    1 << dimension.min(127)
}

impl<'p> Typings<'p> {
    /// The typings that take their types from `types`, of which there are at most 255.
    pub fn new(program: &'p Program, variant: &'p Variant, types: &'p [Ty]) -> Self {
        let (classes, evaluator) = (vec![None; variant.frame.vars.len()], Evaluator::new(program, TypesOnly));
        let mut typings = Self { variant, dimensions: Vec::new(), types, classes, constraints: Vec::new(), evaluator };
        typings.find_dimensions(program);
        typings.constrain_instructions(program);
        typings.constrain_guards();
        typings
    }

    fn find_dimensions(&mut self, program: &Program) {
        let variant = self.variant;
        let mut leaders: Vec<_> = (0..variant.frame.vars.len()).collect();
        let mut registers = Vec::new();
        for matched in &variant.pattern {
            let mut firsts = [None; 4];
            for (declared, slot) in program[matched.opcode].operands.iter().zip(&matched.slots) {
                for &var in slot.vars().iter().filter(|_| declared.kind == OperandKind::Register) {
                    let first: VarId = *firsts[declared.type_index].get_or_insert(var);
                    let (kept, merged) = (leaders[first.0], leaders[var.0]);
                    leaders.iter_mut().filter(|leader| **leader == merged).for_each(|leader| *leader = kept);
                    registers.push(var);
                }
            }
        }
        for var in registers {
            let shares =
                |known: &Dimension| matches!(known, Dimension::Type(first) if leaders[first.0] == leaders[var.0]);
            self.classes[var.0] = Some(self.dimensions.iter().position(shares).unwrap_or_else(|| {
                self.dimensions.push(Dimension::Type(var));
                self.dimensions.len() - 1
            }));
            if variant.frame[var].sort != Sort::Reg && self.find(Dimension::Length(var)).is_none() {
                self.dimensions.push(Dimension::Length(var));
            }
        }
        let accesses =
            variant.pattern.iter().enumerate().filter(|(_, matched)| program[matched.opcode].memory.is_some());
        self.dimensions.extend(accesses.map(|(index, _)| Dimension::Memory(index)));
    }

    fn find(&self, wanted: Dimension) -> Option<usize> {
        self.dimensions.iter().position(|dimension| *dimension == wanted)
    }

    fn reads_of(&self, var: VarId) -> u128 {
        self.classes[var.0].map_or(0, bit) | self.find(Dimension::Length(var)).map_or(0, bit)
    }

    fn constrain(&mut self, test: Test<'p>, reads: u128) {
        if reads != 0 {
            self.constraints.push(Constraint { test, reads, verdicts: FxHashMap::default() });
        }
    }

    fn constrain_instructions(&mut self, program: &'p Program) {
        for (index, matched) in self.variant.pattern.iter().enumerate() {
            let opcode = &program[matched.opcode];
            let mut reads = vec![0; opcode.frame.vars.len()];
            for (declared, slot) in opcode.operands.iter().zip(&matched.slots) {
                let Some(class) = self.classes[slot.vars()[0].0] else { continue };
                reads[opcode.types[declared.type_index].0] = bit(class);
                reads[declared.var.0] = self.reads_of(slot.vars()[0]);
                if declared.is_float {
                    self.constrain(Test::Float(class), bit(class));
                }
            }
            for conjunct in opcode.requires.iter().flat_map(|(requires, _)| requires.conjuncts()) {
                let mut all = 0;
                conjunct.for_each_var(&mut |var| all |= reads[var.0]);
                self.constrain(Test::Requires(index, conjunct), all);
            }
            if let (Some((value, _)), Some(memory)) = (opcode.accessed(), self.find(Dimension::Memory(index))) {
                self.constrain(Test::Access(index), reads[opcode.operands[value].var.0] | bit(memory));
            }
        }
    }

    fn constrain_guards(&mut self) {
        let variant = self.variant;
        // For each variable that types alone decide: the dimensions, and the steps, that it reads.
        let mut reads: Vec<Option<(u128, Bindings<'_>)>> = (0..self.classes.len())
            .map(|var| self.classes[var].map(|_| (self.reads_of(VarId(var)), Vec::new())))
            .collect();
        for step in &variant.steps {
            let (bound, parts) = match step {
                Step::Let(var, value) => (Some(*var), vec![value]),
                Step::Require(condition, _) => (None, condition.conjuncts()),
            };
            for part in parts {
                let (mut dimensions, mut bindings) = (0, Vec::new());
                part.for_each_var(&mut |var| {
                    if let Some((own, needed)) = &reads[var.0] {
                        dimensions |= own;
                        bindings.extend(needed);
                    }
                });
                bindings.sort_by_key(|(var, _): &(VarId, &Expr)| {
                    variant.steps.iter().position(|step| matches!(step, Step::Let(bound, _) if bound == var))
                });
                bindings.dedup_by_key(|(var, _)| *var);
                match bound {
                    Some(var) => reads[var.0] = Some((dimensions, [bindings, vec![(var, part)]].concat())),
                    None => self.constrain(Test::Guard(bindings, part), dimensions),
                }
            }
        }
    }

    /// How many options a dimension has.
    pub fn options(&self, dimension: usize) -> u8 {
        (match self.dimensions[dimension] {
            Dimension::Type(_) => self.types.len(),
            Dimension::Length(_) => LENGTHS.len(),
            Dimension::Memory(_) => MEMORY_WIDTHS.len(),
        }) as u8
    }

    /// The type that a dimension has, if it is one for types.
    pub fn ty(&self, typing: &Typing, dimension: usize) -> Option<Ty> {
        matches!(self.dimensions[dimension], Dimension::Type(_)).then(|| self.types[usize::from(typing[dimension])])
    }

    /// The pattern's registers with their types and, for lists, their lengths.
    pub fn registers<'a>(&'a self, typing: &'a Typing) -> impl Iterator<Item = (VarId, Ty, Option<u32>)> + 'a {
        self.classes.iter().enumerate().filter_map(|(var, class)| {
            let length = self.find(Dimension::Length(VarId(var))).map(|at| LENGTHS[usize::from(typing[at])]);
            Some((VarId(var), self.ty(typing, (*class)?)?, length))
        })
    }

    fn accessed_type(&self, typing: &Typing, index: usize) -> Option<Ty> {
        let matched = &self.variant.pattern[index];
        let (value, _) = self.evaluator.program[matched.opcode].accessed()?;
        self.ty(typing, self.classes[matched.slots[value].vars()[0].0]?)
    }

    /// The bits that this instruction of the pattern accesses.
    pub fn accessed_bits(&self, typing: &Typing, index: usize) -> Option<u32> {
        let width = MEMORY_WIDTHS[usize::from(typing[self.find(Dimension::Memory(index))?])];
        self.accessed_type(typing, index).map(|ty| if width == 0 { ty.size() } else { width * ty.lanes() })
    }

    /// Whether the test may pass. It reads only dimensions that `typing` has settled.
    fn passes(&mut self, test: &Test<'p>, typing: &Typing) -> bool {
        let (program, variant) = (self.evaluator.program, self.variant);
        let mut vars = vec![Value::Unset; self.classes.len()];
        for (var, ty, len) in self.registers(typing) {
            let reg = |index| Value::Reg(Reg { id: var.0 * 32 + index as usize, ty, lanes: None });
            vars[var.0] = len.map_or_else(|| reg(0), |len| Value::List((0..len).map(reg).collect()));
        }
        let holds = match *test {
            Test::Float(class) => {
                return self
                    .ty(typing, class)
                    .is_some_and(|ty| !ty.is_pointer() && FloatFormat::of(ty.bits()).is_some());
            }
            Test::Access(index) => {
                let (ty, size) = (self.accessed_type(typing, index), self.accessed_bits(typing, index));
                let is_own_width = self.find(Dimension::Memory(index)).is_some_and(|at| typing[at] == 0);
                return ty.zip(size).is_some_and(|(ty, size)| {
                    program[variant.pattern[index].opcode].can_access(ty, size)
                        && (is_own_width || size < ty.size() && !ty.is_pointer())
                });
            }
            Test::Requires(index, conjunct) => {
                let opcode = &program[variant.pattern[index].opcode];
                let operand = |slot: &Slot| match slot {
                    Slot::Whole(var) => vars[var.0].clone(),
                    Slot::Each(each) => Value::List(each.iter().map(|var| vars[var.0].clone()).collect()),
                };
                let operands: Vec<_> = variant.pattern[index].slots.iter().map(operand).collect();
                let evaluate = |this: &mut Evaluator<'_, _>| {
                    this.bind_operands(opcode, &operands).and_then(|()| this.eval(conjunct))
                };
                self.evaluator.in_frame(&opcode.frame, &[], evaluate)
            }
            Test::Guard(ref bindings, condition) => self.evaluator.in_frame(&variant.frame, &vars, |this| {
                bindings.iter().try_for_each(|(var, value)| this.eval(value).map(|value| this.set(*var, value)))?;
                this.eval(condition)
            }),
        };
        holds.map_or_else(|stop| stop != Stop::NoAnswer, |holds| !holds.bits().is_zero())
    }

    /// The dimensions in an order that lets constraints prune early, each with the constraints that it completes.
    fn order(&self, first: Option<usize>) -> Vec<(usize, Vec<usize>)> {
        let (mut settled, mut order) = (0, Vec::new());
        let mut rest: Vec<_> = (0..self.dimensions.len()).collect();
        while !rest.is_empty() {
            let completed = |dimension: usize| {
                let is_last_of_its_bit = dimension < 127 || rest.len() == 1;
                let constraints = self.constraints.iter().enumerate().filter(move |_| is_last_of_its_bit);
                constraints.filter(move |(_, constraint)| constraint.reads & !settled == bit(dimension))
            };
            let worth = |&(_, &dimension): &(usize, &usize)| {
                let links = completed(dimension).filter(|(_, constraint)| constraint.reads.count_ones() > 1).count();
                (dimension < 127, Some(dimension) == first, links, std::cmp::Reverse(dimension))
            };
            let Some((at, &next)) = rest.iter().enumerate().max_by_key(worth) else { break };
            order.push((next, completed(next).map(|(index, _)| index).collect()));
            settled |= if next < 127 { bit(next) } else { 0 };
            rest.remove(at);
        }
        order
    }

    /// Visits typings until `visit` breaks or `budget` options have been tried, and says whether it saw them all.
    ///
    /// `fixed` holds one dimension at one option. `start` says which option of a dimension to try first.
    pub fn search(
        &mut self,
        fixed: Option<(usize, u8)>,
        start: &mut dyn FnMut(u8) -> u8,
        mut budget: usize,
        visit: &mut dyn FnMut(&Self, &Typing) -> ControlFlow<()>,
    ) -> bool {
        let order = self.order(fixed.map(|(dimension, _)| dimension));
        let mut typing = vec![0; order.len()];
        let mut untried: Vec<Vec<u8>> = Vec::new();
        let mut descends = true;
        loop {
            if descends {
                match order.get(untried.len()) {
                    None if visit(self, &typing).is_break() => return false,
                    None => {}
                    Some(&(dimension, _)) => untried.push(match fixed {
                        Some((held, option)) if held == dimension => vec![option],
                        _ => {
                            let count = self.options(dimension);
                            let first = start(count);
                            (first..count).chain(0..first).rev().collect()
                        }
                    }),
                }
            }
            let Some(options) = untried.last_mut() else { return true };
            let Some(option) = options.pop() else {
                untried.pop();
                descends = false;
                continue;
            };
            let Some(left) = budget.checked_sub(1) else { return false };
            let (dimension, completed) = &order[untried.len() - 1];
            (typing[*dimension], budget) = (option, left);
            descends = completed.iter().all(|&constraint| self.allows(constraint, &typing));
        }
    }

    fn allows(&mut self, index: usize, typing: &Typing) -> bool {
        let Constraint { test, reads, verdicts } = &self.constraints[index];
        let key: Typing = (0..typing.len()).filter(|&at| reads & bit(at) != 0).map(|at| typing[at]).collect();
        if let Some(verdict) = verdicts.get(&key) {
            return *verdict;
        }
        let verdict = self.passes(&test.clone(), typing);
        self.constraints[index].verdicts.insert(key, verdict);
        verdict
    }

    /// The typing as a reader would write it: `$d: s8, $x: <2 x s4>`.
    pub fn describe(&self, typing: &Typing) -> String {
        let name = |var: VarId| &self.variant.frame[var].name;
        let part = |(at, dimension): (usize, &Dimension)| match *dimension {
            Dimension::Type(var) => format!("{}: {}", name(var), self.types[usize::from(typing[at])]),
            Dimension::Length(var) => format!("len({}) = {}", name(var), LENGTHS[usize::from(typing[at])]),
            Dimension::Memory(index) => format!("{} bits in memory", self.accessed_bits(typing, index).unwrap_or(0)),
        };
        self.dimensions.iter().enumerate().map(part).collect::<Vec<_>>().join(", ")
    }
}
