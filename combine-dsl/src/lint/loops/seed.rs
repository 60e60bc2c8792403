//! Inputs on which a variant fires.

use std::ops::ControlFlow;

use combine_values::Bits;

use super::machine::Machine;
use crate::program::{ConstantKind, ConstantShape, Expr, Operator, Variant};
use crate::semantics::{Def, Evaluator, Graph, Open, Term, TypeMenu, Typings};

/// How many typings are tried for one at which the variant fires, and how many options that search may look at.
const MAX_TYPINGS: usize = 2;
const SEARCH_BUDGET: usize = 1500;
/// The constants that every variant is tried with, before those that lie around the numbers in its guards.
const CONSTANTS: [i128; 6] = [2, 3, 1, -1, 0, 255];
const MAX_CONSTANTS: usize = 24;

/// Loads inputs that the variant fires on, and calls `visit` with the root of each: `count` with common constants, as
/// many with those of its guards, and one in which every operand is a constant.
pub fn for_each<'p>(
    machine: &mut Machine<'p>,
    variant: &Variant,
    count: usize,
    visit: &mut dyn FnMut(&mut Machine<'p>, usize),
) {
    let program = machine.evaluator.program;
    let (menu, constants) = (TypeMenu::new(program, variant), constants(variant));
    let mut asks_target = false;
    variant.step_exprs().for_each(|expr| {
        expr.walk(&mut |part| {
            asks_target |=
                matches!(part, Expr::Call(id, _) if program[*id].needs.runtime && program[*id].name != "one_use");
        });
    });
    let (mut evaluator, mut typings_left) = (Evaluator::new(program, Open::default()), MAX_TYPINGS);
    Typings::new(program, variant, &menu.types).search(None, &mut |_| 0, SEARCH_BUDGET, &mut |typings, typing| {
        evaluator.terms = Default::default();
        _ = evaluator.instantiate(typings, typing);
        let variables: Vec<_> = evaluator.terms.all_variables().collect();
        let (mut tried, mut fired) = (Vec::new(), [0, 0]);
        for turn in 0..constants.len() {
            let kind = usize::from(turn >= CONSTANTS.len());
            if fired[kind] == count {
                continue;
            }
            let pins = pins(&evaluator, &variables, &constants, turn);
            if tried.contains(&pins) {
                continue;
            }
            evaluator.terms.pins.clone_from(&pins);
            tried.push(pins);
            let Ok(instance) = evaluator.instantiate(typings, typing) else { continue };
            let mut fires = |machine: &mut Machine<'p>, graph: &Graph, says_yes| {
                let root = machine.load(graph.clone(), instance.inst(variant.root()), says_yes);
                machine.evaluator.world.is_stumped = false;
                machine.fire(variant, root).map(|_| visit(machine, root)).is_some()
            };
            let (graph, mut has_fired) = (&mut evaluator.graph, false);
            for says_yes in [true, false].into_iter().take(1 + usize::from(asks_target)) {
                has_fired |= fires(machine, graph, says_yes);
            }
            if !has_fired && machine.evaluator.world.is_stumped {
                return ControlFlow::Break(());
            }
            // Two constants are what makes a rule that moves one to its side go on for ever.
            if has_fired && fired == [0, 0] && count > 1 {
                for (index, (ty, def)) in graph.regs.iter_mut().enumerate().filter(|(_, (_, def))| *def == Def::Input) {
                    let lanes = vec![Term::number(5 + index as i128, ty.bits()); ty.lanes() as usize].into();
                    *def = Def::Constant {
                        lanes,
                        is_float: variant.constants.iter().any(|it| it.kind == ConstantKind::Any),
                    };
                }
                fires(machine, graph, true);
            }
            fired[kind] += usize::from(has_fired);
        }
        typings_left -= 1;
        if fired != [0, 0] || typings_left == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
}

fn constants(variant: &Variant) -> Vec<i128> {
    let mut constants = indexmap::IndexSet::<_>::from_iter(CONSTANTS);
    if variant.constants.iter().any(|constant| !matches!(constant.shape, ConstantShape::Literal(_))) {
        let mut note = |part: &Expr| {
            if let Expr::Int(number) | Expr::Op(Operator::ConstIs(number), _) = *part {
                constants.extend([number, number.saturating_add(1), number.saturating_sub(1)]);
            }
        };
        variant.step_exprs().for_each(|expr| expr.walk(&mut note));
    }
    constants.into_iter().take(MAX_CONSTANTS).collect()
}

/// A value for each variable of the pattern. Constants differ from each other on some turns, and are equal on others.
fn pins(evaluator: &Evaluator<'_, Open>, variables: &[Term], constants: &[i128], turn: usize) -> Vec<(Term, Bits)> {
    const PREDICATES: [i128; 6] = [17, 20, 4, 26, 22, 11];
    let mut count = 0;
    let pin = |&variable: &Term| {
        let name = evaluator.terms.name(variable).unwrap_or_default();
        let value = match name.split(' ').next() {
            Some("flag") => i128::from(turn % 2 == 1),
            Some("predicate") => PREDICATES[turn % PREDICATES.len()],
            Some("constant" | "operand") => {
                count += 1;
                constants[if turn % 3 == 1 && count > 1 { (turn + count - 1) % CONSTANTS.len() } else { turn }]
            }
            _ => 0,
        };
        (variable, Bits::from_signed(value, variable.width()))
    };
    variables.iter().map(pin).collect()
}
