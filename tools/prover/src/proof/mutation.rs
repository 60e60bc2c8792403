//! Rules with one small mistake each. The prover should refute every one that is wrong.

use std::borrow::Cow;

use combine_dsl::Program;
use combine_dsl::program::{
    Action, Build, ConstantShape, Expr, FlagSource, OperandKind, Operator, Proof, Step, Variant,
};
use combine_values::Flags;
use fastrand::Rng;

use super::Subject;

/// The flags that a rule may not take without reason; the others only allow later rewrites.
const FLAGS: Flags = Flags::all().difference(Flags::ARCP.union(Flags::AFN).union(Flags::REASSOC));

/// Up to `count` mutants of the rules that are to be proved, spread evenly over those, and the same on every run.
pub fn mutants<'p>(program: &Program, rules: &[Subject<'p>], count: usize) -> Vec<Subject<'p>> {
    let (mut rng, mut all) = (Rng::with_seed(5), Vec::new());
    for rule in rules.iter().filter(|rule| rule.is_rule && matches!(rule.proof, Some(Proof::Full | Proof::UpTo(_)))) {
        let mut own: Vec<_> = rule.variants.iter().flat_map(|variant| mutations(program, variant)).collect();
        rng.shuffle(&mut own);
        for (turn, (change, variant)) in own.into_iter().enumerate().take(count) {
            let label = if variant.label.is_empty() { String::new() } else { format!(" for {}", variant.label) };
            let name = format!("{}, line {}{label}, {change}", rule.name, program.sources.line(variant.span));
            let (span, proof, variants) = (rule.span, rule.proof.clone(), Cow::Owned(vec![variant]));
            all.push(((turn, rng.u32(..)), Subject { name, span, is_rule: true, proof, variants }));
        }
    }
    all.sort_by_key(|(place, _)| *place);
    all.into_iter().take(count).map(|(_, mutant)| mutant).collect()
}

/// Every mutant of a variant, with what was changed.
fn mutations(program: &Program, variant: &Variant) -> Vec<(String, Variant)> {
    let mut found = Vec::new();
    let mut add = |change: String, edit: &dyn Fn(&mut Variant)| {
        let mut mutant = variant.clone();
        edit(&mut mutant);
        found.push((change, mutant));
    };
    for (at, step) in variant.steps.iter().enumerate() {
        let Step::Require(condition, span) = step else { continue };
        let text = program.sources.file(*span).text[span.range()].split_whitespace().collect::<Vec<_>>().join(" ");
        let parts = condition.conjuncts();
        for dropped in (0..parts.len()).filter(|part| !is_advice(program, parts[*part])) {
            let kept = parts.iter().enumerate().filter(|(part, _)| *part != dropped);
            let rest =
                kept.rfold(Expr::Bool(true), |rest, (_, part)| Expr::choose((*part).clone(), rest, Expr::Bool(false)));
            let change = format!("without condition {} of `{text}`", dropped + 1);
            add(change, &|mutant| mutant.steps[at] = Step::Require(rest.clone(), *span));
        }
    }
    for (at, constant) in variant.constants.iter().enumerate() {
        if let ConstantShape::Literal(value) = constant.shape {
            for new in [value.wrapping_sub(1), value.wrapping_add(1)] {
                add(format!("matching {new} for {value}"), &|mutant| {
                    mutant.constants[at].shape = ConstantShape::Literal(new)
                });
            }
        }
    }
    let mut parts = Vec::new();
    for_each_part(&mut variant.clone(), &mut |part| parts.push(part.clone()));
    let mut numbers = 0;
    for (at, part) in parts.iter().enumerate() {
        let changed = match part {
            Expr::Int(value) | Expr::Op(Operator::ConstIs(value), _) => {
                numbers += 1;
                let with = |new: i128| {
                    let operands = if let Expr::Op(_, operands) = part { Some(operands.clone()) } else { None };
                    let expr = operands.map_or(Expr::Int(new), |operands| Expr::Op(Operator::ConstIs(new), operands));
                    (format!("with {new} for {value}, its number {numbers}"), expr)
                };
                vec![with(value.wrapping_sub(1)), with(value.wrapping_add(1))]
            }
            Expr::Build(build) => rebuilt(program, build),
            _ => Vec::new(),
        };
        for (change, new) in changed {
            add(change, &|mutant| {
                let mut index = 0;
                for_each_part(mutant, &mut |part| {
                    if index == at {
                        *part = new.clone();
                    }
                    index += 1;
                });
            });
        }
    }
    found
}

/// Whether the condition only asks about uses, which cannot decide whether a rewrite is right.
fn is_advice(program: &Program, condition: &Expr) -> bool {
    matches!(condition, Expr::Call(function, _) if program[*function].name == "one_use")
}

/// The instruction with two operands exchanged, or with one more flag.
fn rebuilt(program: &Program, build: &Build) -> Vec<(String, Expr)> {
    let (opcode, mut found) = (&program[build.opcode], Vec::new());
    let declared = &opcode.operands[opcode.results..];
    for second in (1..declared.len()).filter(|at| build.operands[at - 1] != build.operands[*at]) {
        let commutes = opcode.commutes == Some((opcode.results + second - 1, opcode.results + second));
        // Exchanging a compare's operands takes another predicate.
        let is_harmless = commutes && declared.iter().all(|operand| operand.kind != OperandKind::Predicate);
        if declared[second - 1].sort() == declared[second].sort() && !is_harmless {
            let mut swapped = build.clone();
            swapped.operands.swap(second - 1, second);
            found.push((format!("with operands {second} and {} of {} exchanged", second + 1, opcode.name), swapped));
        }
    }
    for flag in opcode.flags & FLAGS {
        let mut flagged = build.clone();
        flagged.flags.push(FlagSource::If(flag, Expr::Bool(true)));
        found.extend(flag.spellings().next().map(|name| (format!("with {name} on {}", opcode.name), flagged)));
    }
    found.into_iter().map(|(change, build)| (change, Expr::Build(Box::new(build)))).collect()
}

fn for_each_part(variant: &mut Variant, visit: &mut dyn FnMut(&mut Expr)) {
    for Step::Let(_, expr) | Step::Require(expr, _) in &mut variant.steps {
        expr.walk_mut(visit);
    }
    if let Action::Rewrite { bindings, results } = &mut variant.action {
        bindings.iter_mut().chain(results).for_each(|(_, expr)| expr.walk_mut(visit));
    }
}
