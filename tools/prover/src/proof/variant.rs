//! Proving one variant: typing by typing, and case by case.

use std::collections::BTreeSet;

use combine_dsl::Program;
use combine_dsl::program::{Proof, Variant};
use combine_dsl::semantics::{Evaluator, Op, Open, Stop, Term, TypeMenu, Typing, Typings};
use combine_values::{Bits, Ty};

use super::claim::Claim;
use super::counterexample::explain;
use super::decide::Decider;
use super::plan::{Plan, pool, widest};
use super::{Evidence, Verdict, has_contract};
use crate::solver::{MAX_CASES, Model, Outcome, Solver};

/// Only a pointer of more than 64 bits takes a narrower offset.
const WIDE_POINTER: Ty = Ty::pointer(8, 128);
/// The most cases that one typing is split into.
const MAX_SPLITS: usize = 4096;
/// How many smaller typings are searched for a simpler counterexample.
const MAX_SMALLER: usize = 60;

/// What came of one typing.
enum Finding {
    /// The rule cannot fire, and whether it took the solver to see that.
    Idle(bool),
    Proved,
    /// It was right on so many inputs.
    Sampled(usize),
    Refuted(String),
    Undecided(String),
}

/// The cases of one typing that are still to be looked at.
pub struct Cases<'t, 'p> {
    pub evaluator: Evaluator<'p, Open>,
    typings: &'t Typings<'p>,
    typing: &'t Typing,
    pending: Vec<Vec<(Term, Bits)>>,
    /// How many cases there have been, those that were split again included.
    pub count: usize,
}

impl<'t, 'p> Cases<'t, 'p> {
    pub fn new(program: &'p Program, typings: &'t Typings<'p>, typing: &'t Typing) -> Self {
        Self {
            evaluator: Evaluator::new(program, Open::default()),
            typings,
            typing,
            pending: vec![Vec::new()],
            count: 0,
        }
    }

    /// The next case in which the rule may fire, or why it cannot be stated.
    pub fn next(&mut self, solver: &mut Solver<'_>) -> anyhow::Result<Option<Result<Claim, String>>> {
        while let Some(pins) = self.pending.pop() {
            let evaluator = &mut self.evaluator;
            evaluator.terms.pins.clone_from(&pins);
            let instance = evaluator.instantiate(self.typings, self.typing);
            let claim = instance.and_then(|instance| Claim::new(evaluator, self.typings.variant, instance));
            let is_this_case = evaluator.terms.take_pins();
            self.count += 1;
            match claim {
                Ok(claim) => {
                    return Ok(Some(Ok(Claim { fires: evaluator.terms.and(claim.fires, is_this_case), ..claim })));
                }
                Err(Stop::NoAnswer) => {}
                Err(Stop::Unknown(reason)) => return Ok(Some(Err(reason.to_string()))),
                Err(Stop::Split(term)) => {
                    let premise = evaluator.terms.unless(is_this_case, evaluator.fails);
                    let values = match term.width() {
                        1 => Some(vec![Bits::new(0, 1), Bits::new(1, 1)]),
                        _ => solver.values(&mut evaluator.terms, premise, term, MAX_CASES)?,
                    };
                    let Some(values) = values.filter(|_| self.count < MAX_SPLITS) else {
                        return Ok(Some(Err(
                            "a type, a length or an access depends on a value that has too many cases".into(),
                        )));
                    };
                    self.pending.extend(values.into_iter().rev().map(|value| [&pins[..], &[(term, value)]].concat()));
                }
            }
        }
        Ok(None)
    }
}

struct Prover<'a, 'c, 'p> {
    program: &'p Program,
    solver: &'a mut Solver<'c>,
    typings: &'a Typings<'p>,
    trusted: BTreeSet<String>,
}

/// Proves a variant as far as `proof` asks.
pub fn prove(program: &Program, variant: &Variant, proof: &Proof, solver: &mut Solver<'_>) -> anyhow::Result<Verdict> {
    let mut menu = TypeMenu::new(program, variant);
    if variant.pattern.iter().any(|matched| program[matched.opcode].name == "G_PTR_ADD") {
        menu.types.insert(menu.common, WIDE_POINTER);
        menu.common += 1;
    }
    let mut typings = Typings::new(program, variant, &menu.types);
    let pool = pool(&mut typings);
    let mut plan = Plan::new(&typings, pool, menu.common);
    let mut prover = Prover { program, solver, typings: &typings, trusted: BTreeSet::new() };
    let mut limit = if let Proof::UpTo(bits) = proof { *bits } else { u32::MAX };
    let (mut evidence, mut doubt) = (Evidence::default(), None);
    while let Some(index) = plan.next() {
        let typing = &plan.pool[index].clone();
        let (width, types) = (widest(&typings, typing), typings.registers(typing).map(|(_, ty, _)| ty));
        match prover.at(typing, width <= limit)? {
            Finding::Idle(took_solver) => {
                if took_solver {
                    plan.missed();
                }
                continue;
            }
            Finding::Proved => {
                evidence.typings.push(typings.describe(typing));
                evidence.proved_at.extend(types);
            }
            Finding::Sampled(inputs) => {
                evidence.inputs += inputs;
                evidence.run_at.extend(types.filter(|ty| ty.bits() > limit));
            }
            Finding::Refuted(counterexample) => {
                for smaller in plan.pool[..index].iter().take(MAX_SMALLER) {
                    if let Finding::Refuted(simpler) = prover.at(smaller, widest(&typings, smaller) <= limit.min(16))? {
                        return Ok(Verdict::Refuted(simpler));
                    }
                }
                return Ok(Verdict::Refuted(counterexample));
            }
            // The rest is only run, which is quick and may still refute it.
            Finding::Undecided(reason) => {
                doubt.get_or_insert(format!("at {}: {reason}", typings.describe(typing)));
                limit = limit.min(width - 1).min(8);
            }
        }
        plan.fired(index);
    }
    evidence.trusted = prover.trusted;
    Ok(match doubt {
        Some(doubt) => Verdict::Undecided(doubt),
        None if !evidence.typings.is_empty() => Verdict::Proved(evidence),
        None if evidence.run_at.is_empty() => Verdict::NeverFires,
        None => Verdict::Undecided(format!("it fires at no type of up to {limit} bits, so nothing was proved")),
    })
}

impl Prover<'_, '_, '_> {
    fn at(&mut self, typing: &Typing, must_prove: bool) -> anyhow::Result<Finding> {
        let mut cases = Cases::new(self.program, self.typings, typing);
        let (mut has_fired, mut took_solver, mut inputs) = (false, false, 0);
        while let Some(claim) = cases.next(self.solver)? {
            let claim = match claim {
                Ok(claim) => claim,
                Err(reason) => return Ok(Finding::Undecided(reason)),
            };
            let mut decider = Decider::new(self.solver, &mut cases.evaluator.terms, &claim);
            took_solver = true;
            let witness = match decider.witness(must_prove)? {
                Outcome::Impossible => continue,
                Outcome::Satisfied(model) => model,
                Outcome::Unknown if must_prove => {
                    return Ok(Finding::Undecided("the solver cannot tell whether it fires".into()));
                }
                Outcome::Unknown => continue,
            };
            has_fired = true;
            let outcome = if must_prove { decider.refute()? } else { Outcome::Unknown };
            let counterexample = match outcome {
                Outcome::Impossible => None,
                Outcome::Satisfied(model) => Some(model),
                Outcome::Unknown => match decider.sample(witness)? {
                    Err(model) => Some(model),
                    Ok(count) if !must_prove => {
                        inputs += count;
                        None
                    }
                    Ok(count) => {
                        let advice = "if that is for its width, add `prove up to N bits`";
                        return Ok(Finding::Undecided(format!(
                            "the solver gave up, though it is right on {count} inputs; {advice}"
                        )));
                    }
                },
            };
            if let Some(model) = counterexample {
                return Ok(self.refuted(&cases.evaluator, &claim, typing, &model));
            }
            let externs = cases.evaluator.world.calls.iter().map(|call| &self.program[call.function]);
            self.trusted
                .extend(externs.filter(|function| has_contract(function)).map(|function| function.name.clone()));
        }
        Ok(match has_fired {
            false => Finding::Idle(took_solver || cases.count > 1),
            true if must_prove => Finding::Proved,
            true => Finding::Sampled(inputs),
        })
    }

    fn refuted(&self, evaluator: &Evaluator<'_, Open>, claim: &Claim, typing: &Typing, model: &Model) -> Finding {
        let terms = &evaluator.terms;
        let lanes = claim.outputs.iter().flat_map(|output| [output.source.value, output.target.value]);
        let is_unknown = |term: &Term| {
            terms.node(*term).is_some_and(|node| matches!(node.op, Op::Unknown(_)) && !node.args.is_empty())
        };
        match terms.cone(lanes).into_iter().find(is_unknown).and_then(|term| terms.name(term)?.split(' ').next()) {
            Some(opcode) => Finding::Undecided(format!("it depends on what `{opcode}` computes, which has no meaning")),
            None => Finding::Refuted(explain(evaluator, self.typings, typing, claim, model)),
        }
    }
}
