//! Patterns, matched against a graph.

use combine_values::Predicate;

use super::world::Plain;
use crate::program::{ConstantKind, ConstantShape, OperandKind, Slot, VarId, Variant};
use crate::semantics::{Def, Evaluator, Instance, Value};

/// The variant's matches at `root`, one for each order of commuting operands that fits.
pub fn matches(evaluator: &Evaluator<'_, Plain>, variant: &Variant, root: usize) -> Vec<Instance> {
    let mut found = Vec::new();
    Matcher { evaluator, variant, found: &mut found }.instruction(0, root, &[]);
    found
}

struct Matcher<'a> {
    evaluator: &'a Evaluator<'a, Plain>,
    variant: &'a Variant,
    found: &'a mut Vec<Instance>,
}

type Bindings = Vec<(VarId, Value)>;

fn lookup(bindings: &[(VarId, Value)], var: VarId) -> Option<&Value> {
    bindings.iter().find(|(bound, _)| *bound == var).map(|(_, value)| value)
}

fn bind(bindings: &mut Bindings, var: VarId, value: &Value) -> bool {
    lookup(bindings, var).map(|earlier| earlier == value).unwrap_or_else(|| {
        bindings.push((var, value.clone()));
        true
    })
}

impl Matcher<'_> {
    /// Matches `inst` as the pattern's instruction with this index, and then the rest of the pattern.
    fn instruction(&mut self, index: usize, inst: usize, bound: &[(VarId, Value)]) {
        let (matched, operands) = (&self.variant.pattern[index], &self.evaluator.graph.insts[inst].operands);
        let opcode = &self.evaluator.program[matched.opcode];
        if self.evaluator.graph.insts[inst].opcode != matched.opcode {
            return;
        }
        for is_swapped in
            [false, true].into_iter().take(if matched.is_ordered || opcode.commutes.is_none() { 1 } else { 2 })
        {
            let mut bindings = [bound, &[(matched.var, Value::Inst(inst))]].concat();
            let fits = matched.slots.iter().enumerate().all(|(at, slot)| {
                let operand = &operands[if is_swapped { opcode.exchanged(at) } else { at }];
                match slot {
                    Slot::Whole(var) if is_swapped && opcode.operands[at].kind == OperandKind::Predicate => {
                        let predicate = operand.int().known().and_then(|code| Predicate::from_code(code as u8));
                        predicate
                            .is_some_and(|written| bind(&mut bindings, *var, &Value::number(written.swapped().code())))
                    }
                    Slot::Whole(var) => bind(&mut bindings, *var, operand),
                    Slot::Each(vars) => {
                        let mut pairs = vars.iter().zip(operand.items());
                        vars.len() == operand.items().len() && pairs.all(|(var, reg)| bind(&mut bindings, *var, reg))
                    }
                }
            });
            if fits {
                self.rest(index + 1, bindings);
            }
        }
    }

    fn rest(&mut self, index: usize, bindings: Bindings) -> Option<()> {
        let Evaluator { program, graph, world, .. } = self.evaluator;
        if let Some(matched) = self.variant.pattern.get(index) {
            let mut results = matched.slots[..program[matched.opcode].results].iter().flat_map(Slot::vars);
            let result = results.find_map(|var| lookup(&bindings, *var))?.regs().next()?;
            if let Def::Result(inst, _) = graph.regs[result.id].1 {
                self.instruction(index, inst, &bindings);
            }
            return None;
        }
        let mut bindings = bindings;
        for constant in &self.variant.constants {
            let lanes =
                world.constant(graph, lookup(&bindings, constant.reg)?.reg(), constant.kind == ConstantKind::Any)?;
            let is_splat = lanes.iter().all(|lane| *lane == lanes[0]);
            let fits = match constant.shape {
                ConstantShape::Literal(value) => is_splat && lanes[0].bits().known()?.is(value),
                ConstantShape::Splat(var) => is_splat && bind(&mut bindings, var, &lanes[0]),
                ConstantShape::Lanes(var) => bind(&mut bindings, var, &Value::List(lanes.into())),
            };
            fits.then_some(())?;
        }
        let mut predicates = self.variant.predicates.iter();
        predicates.all(|(var, wanted)| bind(&mut bindings, *var, &Value::number(wanted.code()))).then_some(())?;
        let mut vars = vec![Value::Unset; self.variant.frame.vars.len()];
        bindings.into_iter().for_each(|(var, value)| vars[var.0] = value);
        self.found.push(Instance { vars });
        Some(())
    }
}
