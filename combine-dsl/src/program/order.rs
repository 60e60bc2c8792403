//! The operand orders of a pattern, each as a set of questions about the instructions around a root.

use super::{ConstantKind, ConstantShape, Opcode, OperandKind, Program, Slot, Sort, VarId, Variant};

/// Where an operand stands in its instruction, results included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Position {
    /// This many operands come before it.
    FromStart(usize),
    /// This many operands come after it.
    FromEnd(usize),
}

/// The way from the root to an operand: each step but the last goes on to the instruction that defines the register.
/// It also names that instruction, and the empty path names the root.
pub type Path = Vec<Position>;

/// Something that a matcher asks about the instructions around a root.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Question {
    /// The opcode that defines a register.
    Opcode(Path),
    /// How many operands an instruction has.
    OperandCount(Path),
    /// Whether a register holds the same constant in every lane.
    IsConstant(Path, ConstantKind),
    /// Whether the opcode that defines a register is one that can give a constant in each lane.
    MayBeConstant(Path),
    /// The constant of every lane, read as unsigned.
    Unsigned(Path, ConstantKind),
    /// That constant, read as signed.
    Signed(Path, ConstantKind),
    /// The code of a predicate operand.
    Predicate(Path),
    /// Whether two operands are the same register.
    Same(Path, Path),
}

/// A question and the answer that a pattern needs; 1 is "yes".
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Test {
    /// The question.
    pub question: Question,
    /// The answer.
    pub answer: i128,
}

/// One way to read a pattern's commuting operands.
#[derive(Clone, Debug)]
pub struct Order {
    /// Bit `n` is set if the operands of the `n`th of [`Variant::commuting`] are exchanged.
    pub swaps: u32,
    /// What must hold, each test after those that make it safe to ask. Of lists, only the first registers are
    /// compared, and of constants that are bound lane by lane only the opcode is looked at.
    pub tests: Vec<Test>,
    /// Where each variable of the pattern is first found.
    pub paths: Vec<(VarId, Path)>,
}

impl Opcode {
    /// Where the `element`th register of a declared operand stands. Past a variadic one, that counts from the end.
    pub fn position(&self, operand: usize, element: usize) -> Position {
        if self.operands[..operand].iter().any(|earlier| earlier.is_variadic) {
            Position::FromEnd(self.operands.len() - 1 - operand)
        } else {
            Position::FromStart(operand + element)
        }
    }

    /// Where a declared operand is found when the commuting ones are exchanged.
    pub fn exchanged(&self, operand: usize) -> usize {
        match self.commutes {
            Some((a, b)) if operand == a => b,
            Some((a, b)) if operand == b => a,
            _ => operand,
        }
    }
}

impl Variant {
    /// The indices in `pattern` of the instructions whose operands are tried both ways round.
    pub fn commuting(&self, program: &Program) -> Vec<usize> {
        let commutes =
            |&index: &usize| !self.pattern[index].is_ordered && program[self.pattern[index].opcode].commutes.is_some();
        (0..self.pattern.len()).filter(commutes).collect()
    }

    /// Every order worth trying, the written one first. An order that asks the same questions as an earlier one, and
    /// gives the rule's expressions the same values, is left out.
    pub fn orders(&self, program: &Program) -> Vec<Order> {
        let mut is_read = vec![false; self.frame.vars.len()];
        self.step_exprs()
            .chain(self.action_exprs())
            .for_each(|expr| expr.for_each_var(&mut |var| is_read[var.0] = true));
        let commuting = self.commuting(program);
        let mut seen = rustc_hash::FxHashSet::default();
        let mut orders = Vec::new();
        for swaps in 0..1 << commuting.len() {
            let (order, mut places) = self.order(program, &commuting, swaps);
            let mut tests = order.tests.clone();
            tests.sort();
            places.retain(|(var, ..)| is_read[var.0]);
            places.sort();
            if seen.insert((tests, places)) {
                orders.push(order);
            }
        }
        orders
    }

    /// One order, and every place of every variable in it, with whether it is read there as a swapped predicate.
    fn order(&self, program: &Program, commuting: &[usize], swaps: u32) -> (Order, Vec<(VarId, Path, bool)>) {
        let mut order = Order { swaps, tests: Vec::new(), paths: Vec::new() };
        let mut places: Vec<(VarId, Path, bool)> = Vec::new();
        let first_place = |places: &[(VarId, Path, bool)], var| {
            places.iter().filter(|(found, ..)| *found == var).map(|(_, path, _)| path.clone()).min()
        };
        for (index, matched) in self.pattern.iter().enumerate() {
            let opcode = &program[matched.opcode];
            let is_swapped = commuting.iter().position(|&at| at == index).is_some_and(|bit| swaps >> bit & 1 == 1);
            let mut results = matched.slots[..opcode.results].iter().flat_map(Slot::vars);
            let inst_path = results.find_map(|&var| first_place(&places, var)).unwrap_or_default();
            let mut test = |question, answer| order.tests.push(Test { question, answer });
            if index > 0 {
                test(Question::Opcode(inst_path.clone()), matched.opcode.0 as i128);
            }
            if matched.slots.iter().any(|slot| matches!(slot, Slot::Each(_))) {
                let count = matched.slots.iter().flat_map(Slot::vars).count();
                test(Question::OperandCount(inst_path.clone()), count as i128);
            }
            places.push((matched.var, inst_path.clone(), false));
            let has_one_result = opcode.results == 1 && !opcode.operands[0].is_variadic;
            for (operand, slot) in matched.slots.iter().enumerate().skip(usize::from(index > 0 && has_one_result)) {
                for (element, &var) in slot.vars().iter().enumerate() {
                    let position =
                        opcode.position(if is_swapped { opcode.exchanged(operand) } else { operand }, element);
                    let path = [&inst_path[..], &[position]].concat();
                    if let Some(first) = first_place(&places, var) {
                        test(Question::Same(first.clone().min(path.clone()), first.max(path.clone())), 1);
                    }
                    if let Some((_, wanted)) = self.predicates.iter().find(|(literal, _)| *literal == var) {
                        let wanted = if is_swapped { wanted.swapped() } else { *wanted };
                        test(Question::Predicate(path.clone()), wanted.code().into());
                    }
                    places.push((var, path, is_swapped && opcode.operands[operand].kind == OperandKind::Predicate));
                }
            }
        }
        for constant in &self.constants {
            let (path, kind) = (first_place(&places, constant.reg).unwrap_or_default(), constant.kind);
            let mut test = |question, answer| order.tests.push(Test { question, answer });
            match constant.shape {
                ConstantShape::Lanes(_) => test(Question::MayBeConstant(path.clone()), 1),
                _ => test(Question::IsConstant(path.clone(), kind), 1),
            }
            match constant.shape {
                ConstantShape::Literal(value) if value < 0 => test(Question::Signed(path, kind), value),
                ConstantShape::Literal(value) => test(Question::Unsigned(path, kind), value),
                ConstantShape::Splat(var) | ConstantShape::Lanes(var) => places.push((var, path, false)),
            }
        }
        for (var, path, is_swapped) in &places {
            let is_plain = !is_swapped || self.frame[*var].sort != Sort::Predicate;
            if is_plain && order.paths.iter().all(|(seen, _)| seen != var) {
                order.paths.push((*var, path.clone()));
            }
        }
        (order, places)
    }
}
