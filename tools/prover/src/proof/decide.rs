//! Whether a claim holds.
//!
//! A counterexample must defeat every choice of the matched code, which is a quantified question, and solvers are poor
//! at those. So the choices are first guessed, then learnt from the inputs that defeat the guesses.

use combine_dsl::semantics::{Op, Term, Terms};
use combine_values::Bits;
use fastrand::Rng;
use rustc_hash::{FxHashMap, FxHashSet};

use super::claim::Claim;
use super::reader::Choice;
use super::search::{is_plainly_impossible, satisfy};
use crate::sample::{Circuit, interesting};
use crate::solver::{Effort, Model, Outcome, Solver};

/// How many guesses `Decider::guess` knows.
const GUESSES: usize = 7;
/// How many choices are learnt before the quantified question is asked.
const LESSONS: usize = 12;
/// The operations that one run on many inputs may take.
const SAMPLING_BUDGET: usize = 600_000;

/// Some outputs that share no choice with the others, and so can be decided apart.
struct Part<'a> {
    /// When they are wrong.
    is_wrong: Term,
    choices: Vec<&'a Choice>,
    /// The new code's values.
    targets: Vec<Term>,
}

/// Decides one claim.
pub struct Decider<'a, 'c> {
    solver: &'a mut Solver<'c>,
    terms: &'a mut Terms,
    claim: &'a Claim,
    parts: Vec<Part<'a>>,
    /// The rule fires, on an input that can be real.
    pub premise: Term,
}

impl<'a, 'c> Decider<'a, 'c> {
    pub fn new(solver: &'a mut Solver<'c>, terms: &'a mut Terms, claim: &'a Claim) -> Self {
        let faults = terms.any(claim.faults.iter().map(|(fault, _)| *fault));
        let mut pieces = vec![(faults, None)];
        pieces.extend(claim.outputs.iter().map(|output| (output.differs(terms), Some(output.target.value))));
        let choices_in = |terms: &Terms, term| {
            let used =
                FxHashSet::from_iter(if claim.choices.is_empty() { Vec::new() } else { terms.variables([term]) });
            claim.choices.iter().filter(|choice| used.contains(&choice.variable)).collect::<Vec<_>>()
        };
        let mut parts: Vec<Part<'_>> = Vec::new();
        for (is_wrong, target) in pieces.into_iter().filter(|(is_wrong, _)| !is_wrong.is_zero()) {
            let mut part = Part { is_wrong, choices: choices_in(terms, is_wrong), targets: Vec::from_iter(target) };
            let own: Vec<_> = part.choices.iter().map(|choice| choice.variable).collect();
            for other in parts.extract_if(.., |other| other.choices.iter().any(|choice| own.contains(&choice.variable)))
            {
                part.is_wrong = terms.or(part.is_wrong, other.is_wrong);
                part.targets.extend(other.targets);
                part.choices.extend(other.choices);
            }
            parts.push(part);
        }
        // A choice that traps excuses every part, so parts may share those.
        let is_defined = terms.unless(claim.facts, claim.source_traps);
        let applies = terms.and(claim.fires, is_defined);
        for part in &mut parts {
            part.is_wrong = terms.and(applies, part.is_wrong);
            part.choices = choices_in(terms, part.is_wrong);
        }
        let zeros = claim.choices.iter().map(|choice| (choice.variable, Term::number(0, choice.variable.width())));
        let facts = terms.substitute(claim.facts, &zeros.collect());
        Self { premise: terms.and(claim.fires, facts), solver, terms, claim, parts }
    }

    /// An input on which the rule fires. Unless it `is_needed`, z3 is not asked.
    pub fn witness(&mut self, is_needed: bool) -> anyhow::Result<Outcome> {
        if let Some(mut circuit) = Circuit::new(self.terms, &[self.premise]) {
            let mut rng = Rng::with_seed(1);
            for attempt in 0..if is_needed { 8 } else { 60 } {
                // Conditions are mostly "the extern answers" and "it says yes", and analyses may know nothing.
                let mut value = |variable: Term| match variable.width() {
                    1 if attempt % 2 == 0 => Bits::new(1, 1),
                    width if attempt < 2 => Bits::zero(width),
                    width => interesting(&mut rng, width),
                };
                let model = Model(circuit.variables.iter().map(|variable| (*variable, value(*variable))).collect());
                if circuit.run(&model)[0].low() == 1 {
                    return Ok(Outcome::Satisfied(model));
                }
            }
        }
        if is_needed {
            self.solver.check(self.terms, self.premise, &[], Effort::PATIENT)
        } else {
            Ok(self.solver.check_easy(self.terms, self.premise, true))
        }
    }

    /// When the part is wrong under one way to choose.
    fn guess(&mut self, part: usize, style: usize) -> Term {
        let Part { is_wrong, choices, targets } = &self.parts[part];
        if choices.is_empty() {
            return *is_wrong;
        }
        if style >= 5 {
            return self.guess_cast(part, style == 6);
        }
        let seen = FxHashSet::from_iter(self.terms.variables(targets.iter().copied()));
        let (mut values, mut turns) = (FxHashMap::default(), FxHashMap::default());
        for Choice { variable, options } in choices {
            let width = variable.width();
            let turn = *turns.entry((width, options.first())).and_modify(|turn| *turn += 1).or_insert(0);
            let value = if let Some(last) = options.len().checked_sub(1) {
                let used: Vec<_> = (0..options.len()).filter(|index| seen.contains(&options[*index])).collect();
                let index = match style {
                    0 => used.first().copied().unwrap_or(last.min(1)),
                    1 => used.last().copied().unwrap_or(last),
                    2 => 0,
                    3 => turn.min(last),
                    _ => used.get(turn).copied().unwrap_or(0),
                };
                Term::number(index as i128, width)
            } else {
                let mut alike =
                    self.claim.foreign_choices.iter().filter(|other| other.width() == width && seen.contains(other));
                let target = targets.first().filter(|target| target.width() >= width);
                let target =
                    target.map(|target| self.terms.flip_sign(*target, (self.claim.negates && style == 0).into()));
                let mut top = || target.map(|target| self.terms.extract(target, target.width() - width, width));
                match style {
                    0 | 1 => top(),
                    2 => None,
                    3 => Some(Term::number(-1, width)),
                    _ => alike.nth(turn).copied().or_else(top),
                }
                .unwrap_or(Term::number(0, width))
            };
            values.insert(*variable, value);
        }
        self.terms.substitute(*is_wrong, &values)
    }

    /// When the part is wrong if the choices are the new lanes, cut up another way in one of the byte orders.
    fn guess_cast(&mut self, part: usize, is_big_endian: bool) -> Term {
        let Part { is_wrong, choices, targets } = &self.parts[part];
        let (mut lanes, mut pieces) = (targets.clone(), Vec::from_iter(choices.iter().map(|choice| choice.variable)));
        let size = |terms: &[Term]| terms.iter().map(|term| term.width()).sum::<u32>();
        if lanes.len() == pieces.len() || size(&lanes) != size(&pieces) {
            return true.into();
        }
        // A part has its last lane first.
        if is_big_endian {
            pieces.reverse()
        } else {
            lanes.reverse()
        }
        let (whole, mut values, mut offset) = (self.terms.join(lanes), FxHashMap::default(), 0);
        for piece in pieces {
            values.insert(piece, self.terms.extract(whole, offset, piece.width()));
            offset += piece.width();
        }
        self.terms.substitute(*is_wrong, &values)
    }

    /// When the part is wrong under all of the first guesses.
    fn guesses(&mut self, part: usize, count: usize) -> Term {
        let mut guesses: Vec<_> = (0..count).map(|style| self.guess(part, style)).collect();
        guesses.dedup();
        self.terms.all(guesses)
    }

    fn any_part_wrong(&mut self, guesses: usize) -> Term {
        let parts: Vec<_> = (0..self.parts.len()).map(|part| self.guesses(part, guesses)).collect();
        self.terms.any(parts)
    }

    /// An input that refutes the claim.
    pub fn refute(&mut self) -> anyhow::Result<Outcome> {
        let mut goals = vec![self.any_part_wrong(1), self.any_part_wrong(GUESSES)];
        goals.dedup();
        for goal in &goals {
            if goal.is_zero() || is_plainly_impossible(self.solver, self.terms, *goal)? {
                return Ok(Outcome::Impossible);
            }
        }
        if self.parts.iter().any(|part| !part.choices.is_empty()) || self.parts.len() > 1 {
            for goal in goals {
                if let Outcome::Impossible = self.solver.check(self.terms, goal, &[], Effort::QUICK)? {
                    return Ok(Outcome::Impossible);
                }
            }
        }
        for part in 0..self.parts.len() {
            match self.refute_part(part)? {
                Outcome::Impossible => {}
                Outcome::Satisfied(model) => return Ok(Outcome::Satisfied(self.simplest(part, model)?)),
                Outcome::Unknown => return Ok(Outcome::Unknown),
            }
        }
        Ok(Outcome::Impossible)
    }

    fn refute_part(&mut self, part: usize) -> anyhow::Result<Outcome> {
        let mut goal = self.guesses(part, GUESSES);
        for _ in 0..LESSONS + self.parts[part].targets.len() {
            let model = match satisfy(self.solver, self.terms, self.premise, goal)? {
                Outcome::Satisfied(model) if !self.parts[part].choices.is_empty() => model,
                outcome => return Ok(outcome),
            };
            if self.defeats_all_choices(part, &model)? {
                return Ok(Outcome::Satisfied(model));
            }
            let Some(lesson) = self.learn(part, &model)? else { break };
            goal = self.terms.and(goal, lesson);
        }
        let bound: Vec<_> = self.parts[part].choices.iter().map(|choice| choice.variable).collect();
        let goal = self.terms.and(goal, self.parts[part].is_wrong);
        self.solver.check(self.terms, goal, &bound, Effort::PATIENT)
    }

    /// `term`, with the model's values for all but the `free` variables.
    fn fix(&mut self, term: Term, model: &Model, free: &[Term]) -> Term {
        let fixed = self.terms.variables([term]).into_iter().filter(|variable| !free.contains(variable));
        self.terms.substitute(term, &fixed.map(|variable| (variable, Term::Known(model.get(variable)))).collect())
    }

    fn defeats_all_choices(&mut self, part: usize, model: &Model) -> anyhow::Result<bool> {
        let free: Vec<_> = self.parts[part].choices.iter().map(|choice| choice.variable).collect();
        let is_wrong = self.fix(self.parts[part].is_wrong, model, &free);
        let is_right = self.terms.not(is_wrong);
        Ok(matches!(self.solver.check(self.terms, is_right, &[], Effort::PATIENT)?, Outcome::Impossible))
    }

    /// When the part is wrong under some choices, written in terms of the input, that are right for `model`.
    fn learn(&mut self, part: usize, model: &Model) -> anyhow::Result<Option<Term>> {
        let Part { is_wrong, choices, targets } = &self.parts[part];
        let (is_wrong, mut values, mut free) = (*is_wrong, FxHashMap::default(), Vec::new());
        let is_given =
            |variable: &Term| variable.width() > 1 && choices.iter().all(|choice| choice.variable != *variable);
        let given: Vec<_> = self.terms.variables([is_wrong]).into_iter().filter(is_given).take(12).collect();
        for (number, Choice { variable, options }) in choices.iter().enumerate() {
            if !options.is_empty() {
                free.push(*variable);
                continue;
            }
            let selector = self.terms.variable(format!("lesson {number}"), 8);
            let candidates = candidates(self.terms, variable.width(), targets, &given).into_iter().zip(1..256);
            let value = candidates.fold(Term::number(0, variable.width()), |rest, (candidate, index)| {
                let is_this = self.terms.equal(selector, Term::number(index, 8));
                self.terms.ite(is_this, candidate, rest)
            });
            values.insert(*variable, value);
            free.push(selector);
        }
        let general = self.terms.substitute(is_wrong, &values);
        let particular = self.fix(general, model, &free);
        let is_right = self.terms.not(particular);
        let Outcome::Satisfied(chosen) = self.solver.check(self.terms, is_right, &[], Effort::QUICK)? else {
            return Ok(None);
        };
        let chosen = free.into_iter().map(|variable| (variable, Term::Known(chosen.get(variable))));
        Ok(Some(self.terms.substitute(general, &chosen.collect())))
    }

    /// A counterexample like `model` with no needless flag or poison, and with small numbers.
    fn simplest(&mut self, part: usize, mut model: Model) -> anyhow::Result<Model> {
        let mut goal = self.guesses(part, GUESSES);
        let mut variables = self.terms.variables([goal]);
        variables.sort_by_key(|variable| variable.width() > 1);
        for variable in variables.into_iter().take(48) {
            for digits in [0, 1, 3, 8].into_iter().filter(|digits| *digits < variable.width()) {
                let is_small = self.terms.binary(Op::Below, variable, Term::number(1 << digits, variable.width()));
                let narrowed = self.terms.and(goal, is_small);
                if !model.holds(self.terms, is_small) {
                    match self.solver.check(self.terms, narrowed, &[], Effort::QUICK)? {
                        Outcome::Satisfied(smaller) if self.defeats_all_choices(part, &smaller)? => model = smaller,
                        _ => continue,
                    }
                }
                goal = narrowed;
                break;
            }
        }
        Ok(model)
    }

    /// Runs the rule on many inputs, each a small step from one on which it fired. Gives their number, or one that
    /// refutes the claim.
    pub fn sample(&mut self, mut model: Model) -> anyhow::Result<Result<usize, Model>> {
        let outputs = [self.premise, self.any_part_wrong(GUESSES)];
        let Some(mut circuit) = Circuit::new(self.terms, &outputs) else { return Ok(Ok(0)) };
        let (mut rng, mut fired, mut doubts) = (Rng::with_seed(2), 0, 0);
        for _ in 0..(SAMPLING_BUDGET / (circuit.size() + 1)).clamp(100, 5000) {
            let (mut next, odds) = (model.clone(), rng.usize(1..=circuit.variables.len().max(1)));
            for &variable in &circuit.variables {
                if rng.usize(..odds) == 0 {
                    // Poison, and the flags that make it, hide wrong values, so they are kept rare.
                    let is_rare = self
                        .terms
                        .name(variable)
                        .is_some_and(|name| name.starts_with("poison") || name.starts_with("flag"));
                    let value = if is_rare {
                        Bits::new((rng.u8(..6) == 0).into(), 1)
                    } else {
                        interesting(&mut rng, variable.width())
                    };
                    next.0.insert(variable, value);
                }
            }
            match circuit.run(&next)[..] {
                [fires, _] if fires.low() == 0 => continue,
                [_, is_wrong] if is_wrong.low() == 1 && doubts < 20 => {
                    for part in 0..self.parts.len() {
                        if self.defeats_all_choices(part, &next)? {
                            return Ok(Err(next));
                        }
                    }
                    doubts += 1;
                }
                [_, is_wrong] => fired += usize::from(is_wrong.low() == 0),
                _ => {}
            }
            model = next;
        }
        Ok(Ok(fired))
    }
}

/// What undefined bits are commonly chosen to be.
fn candidates(terms: &mut Terms, width: u32, targets: &[Term], given: &[Term]) -> Vec<Term> {
    let largest = Bits::mask(width - 1, width);
    let mut found = vec![Term::number(-1, width), Term::number(1, width), Term::Known(largest), Term::Known(!largest)];
    let mut fitted = |values: &[Term]| {
        let ends = values.iter().flat_map(|value| match value.width().checked_sub(width) {
            Some(spare) => [terms.extract(*value, spare, width), terms.extract(*value, 0, width)],
            None => [terms.resize(*value, false, width), terms.resize(*value, true, width)],
        });
        let mut ends: Vec<_> = ends.collect();
        ends.dedup();
        ends
    };
    let (targets, given) = (fitted(targets), fitted(given));
    found.extend(targets.iter().chain(&given));
    for &target in targets.iter().take(2) {
        found.extend([terms.not(target), terms.negate(target), terms.binary(Op::Xor, target, Term::Known(!largest))]);
        for &other in &given {
            let pairs = [
                (Op::Sub, target, other),
                (Op::Sub, other, target),
                (Op::Add, target, other),
                (Op::Xor, target, other),
            ];
            found.extend(pairs.map(|(op, a, b)| terms.binary(op, a, b)));
        }
    }
    found
}
