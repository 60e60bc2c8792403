//! Settles the easy questions before z3 sees them.
//!
//! Most questions are about sums, masks and shifts. z3 takes milliseconds to start on one, and seconds over a wide
//! shift, while their decision diagrams are small at any width. What outgrows its allowance of steps is left to z3.

mod bdd;
mod blast;
mod order;

use bdd::Bdd;
use blast::{Blaster, is_product, number};
use combine_dsl::semantics::{Node, Op, Term, Terms};
use combine_values::Bits;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{MAX_CASES, Outcome};

/// The code that answers, so that a cache forgets its answers when it changes.
pub const SOURCE: [&str; 4] =
    [include_str!("mod.rs"), include_str!("bdd.rs"), include_str!("blast.rs"), include_str!("order.rs")];

/// The steps for a case's plain conditions, for those with shifts and products, for a case that has only plain ones
/// and nothing else to try, and for a whole question.
const PLAIN_STEPS: usize = 100_000;
const HARD_STEPS: usize = 500_000;
const LAST_STEPS: usize = 2_000_000;
const ALL_STEPS: usize = 30_000_000;
/// How many terms are looked at for one with few values.
const MAX_CANDIDATES: usize = 4;
/// How many conditions are tried both ways.
const MAX_SELECTORS: usize = 4;

/// Whether `goal` can hold.
pub fn check(terms: &mut Terms, goal: Term) -> Outcome {
    let mut search = Search { terms, steps: ALL_STEPS };
    let negated = search.terms.not(goal);
    for excluded in conjuncts(search.terms, negated) {
        let way = search.terms.not(excluded);
        match search.solve(way, false) {
            Outcome::Impossible => {}
            Outcome::Satisfied(model) if model.holds(search.terms, goal) => return Outcome::Satisfied(model),
            _ => return Outcome::Unknown,
        }
    }
    Outcome::Impossible
}

/// At most `limit` values, among which is each that `term` takes where `premise` holds.
pub fn values(terms: &mut Terms, premise: Term, term: Term, limit: usize) -> Option<Vec<Bits>> {
    let conditions = conjuncts(terms, premise);
    let mut blaster = Blaster::new(terms, &terms.cone([premise, term]));
    let (premise, _) = Search { terms, steps: ALL_STEPS }.conjoin(&mut blaster, Bdd::TRUE, &conditions, HARD_STEPS);
    blaster.diagrams.steps = HARD_STEPS;
    blaster.values(terms, premise, term, limit)
}

/// Conditions that all hold exactly when `goal` does.
fn conjuncts(terms: &mut Terms, goal: Term) -> Vec<Term> {
    let (mut pending, mut seen, mut found) = (vec![(goal, true)], FxHashSet::default(), Vec::new());
    while let Some((term, holds)) = pending.pop() {
        match terms.node(term).map(|node| (node.op, &node.args)) {
            _ if !seen.insert((term, holds)) => {}
            Some((Op::Not, args)) => pending.push((args[0], !holds)),
            Some((op, args)) if op == if holds { Op::And } else { Op::Or } => {
                pending.extend(args.iter().rev().map(|arg| (*arg, holds)));
            }
            _ => found.push(if holds { term } else { terms.not(term) }),
        }
    }
    found
}

/// Whether the operation becomes much easier once its second operand is known.
fn is_hard(node: &Node) -> bool {
    is_product(node.op) || matches!(node.op, Op::Shl | Op::LShr | Op::AShr)
}

struct Search<'t> {
    terms: &'t mut Terms,
    steps: usize,
}

impl Search<'_> {
    /// A model is only a candidate, for the caller to try.
    fn solve(&mut self, goal: Term, is_narrowed: bool) -> Outcome {
        let conditions = conjuncts(self.terms, goal);
        if goal.is_zero() {
            return Outcome::Impossible;
        }
        let definitions = self.definitions(&conditions);
        if !definitions.is_empty() {
            return self.solve_with(goal, &definitions, is_narrowed);
        }
        let cone = self.terms.cone(conditions.iter().copied());
        let setup = cone.iter().map(|term| 8 + term.width() as usize / 4).sum();
        let Some(left) = self.steps.checked_sub(setup) else { return Outcome::Unknown };
        self.steps = left;

        if let Some(condition) = self.selector(&cone) {
            return self.split(goal, condition, vec![Bits::new(0, 1), Bits::new(1, 1)]);
        }
        let mut hard = FxHashSet::default();
        for &term in &cone {
            if self.terms.node(term).is_some_and(|node| is_hard(node) || node.args.iter().any(|arg| hard.contains(arg)))
            {
                hard.insert(term);
            }
        }
        let (hard, plain): (Vec<_>, Vec<_>) = conditions.into_iter().partition(|condition| hard.contains(condition));
        let mut blaster = Blaster::new(self.terms, &cone);
        let (premise, has_all_plain) = self.conjoin(
            &mut blaster,
            Bdd::TRUE,
            &plain,
            if hard.is_empty() && is_narrowed { LAST_STEPS } else { PLAIN_STEPS },
        );
        if premise == Bdd::FALSE {
            return Outcome::Impossible;
        }
        if !is_narrowed && (!hard.is_empty() || !has_all_plain) {
            let definitions = self.narrowed(&blaster, premise);
            if !definitions.is_empty() || hard.is_empty() {
                return self.solve_with(goal, &definitions, true);
            }
        }
        let (all, has_all_hard) = self.conjoin(&mut blaster, premise, &hard, HARD_STEPS);
        if all == Bdd::FALSE {
            return Outcome::Impossible;
        }
        let model = blaster.model(self.terms, all);
        if has_all_plain && has_all_hard && !blaster.is_loose || model.holds(self.terms, goal) {
            return Outcome::Satisfied(model);
        }
        for candidate in self.candidates(&cone, &plain).into_iter().take(MAX_CANDIDATES) {
            blaster.diagrams.steps = HARD_STEPS;
            let is_input = self.terms.name(candidate).is_some_and(|name| name.starts_with("input"));
            let limit = if is_input { 2 * candidate.width() as usize } else { MAX_CASES };
            let values = blaster.values(self.terms, premise, candidate, limit);
            self.steps = self.steps.saturating_sub(HARD_STEPS - blaster.diagrams.steps);
            if let Some(values) = values {
                return self.split(goal, candidate, values);
            }
        }
        Outcome::Unknown
    }

    /// A condition that picks an operand of a product or of an opaque operation, if there are only a few.
    fn selector(&self, cone: &[Term]) -> Option<Term> {
        let node = |term: &Term| self.terms.node(*term);
        let is_atom = |term: &Term| term.known().is_some() || self.terms.is_variable(*term);
        let costly = cone.iter().filter_map(node).filter(|node| is_product(node.op) || matches!(node.op, Op::Float(_)));
        let picked = costly.flat_map(|node| &node.args).filter_map(node);
        let picked = picked.filter(|arg| arg.op == Op::Ite && arg.args[1..].iter().all(is_atom));
        let conditions: Vec<_> = picked.map(|arg| arg.args[0]).collect();
        conditions.first().copied().filter(|_| FxHashSet::from_iter(&conditions).len() <= MAX_SELECTORS)
    }

    fn split(&mut self, goal: Term, term: Term, values: Vec<Bits>) -> Outcome {
        for value in values.into_iter().map(Term::Known) {
            let definition = FxHashMap::from_iter([(term, value)]);
            let outcome = if self.terms.is_variable(term) {
                self.solve_with(goal, &definition, false)
            } else {
                let (simpler, is_this_case) = (self.terms.substitute(goal, &definition), self.terms.equal(term, value));
                let goal = self.terms.and(simpler, is_this_case);
                self.solve(goal, false)
            };
            if !matches!(outcome, Outcome::Impossible) {
                return outcome;
            }
        }
        Outcome::Impossible
    }

    /// Solves `goal` with these terms for these variables.
    fn solve_with(&mut self, goal: Term, definitions: &FxHashMap<Term, Term>, is_narrowed: bool) -> Outcome {
        let goal = self.terms.substitute(goal, definitions);
        let mut outcome = self.solve(goal, is_narrowed);
        if let Outcome::Satisfied(model) = &mut outcome {
            let values = definitions.iter().map(|(variable, term)| (*variable, model.value(self.terms, *term)));
            model.0.extend(values.collect::<Vec<_>>());
        }
        outcome
    }

    /// The variables that a condition equates with something, in which no such variable occurs.
    fn definitions(&self, conditions: &[Term]) -> FxHashMap<Term, Term> {
        let (mut definitions, mut read) = (FxHashMap::default(), FxHashSet::default());
        for &condition in conditions {
            let (variable, value) = match self.terms.node(condition).map(|node| (node.op, &node.args[..])) {
                Some((Op::Not, &[inner])) => (inner, false.into()),
                Some((Op::Equal, &[a, b])) if self.terms.is_variable(b) => (b, a),
                Some((Op::Equal, &[a, b])) => (a, b),
                _ => (condition, true.into()),
            };
            if self.terms.is_variable(variable) && !read.contains(&variable) && !definitions.contains_key(&variable) {
                let sources = self.terms.variables([value]);
                if sources.iter().all(|source| *source != variable && !definitions.contains_key(source)) {
                    definitions.insert(variable, value);
                    read.extend(sources);
                }
            }
        }
        definitions
    }

    /// The variables of which `premise` decides some bits, each with a term that has those in place.
    fn narrowed(&mut self, blaster: &Blaster, premise: Bdd) -> FxHashMap<Term, Term> {
        let forced: Vec<_> = blaster.variables(self.terms, &blaster.diagrams.forced(premise)).collect();
        let narrow = |(variable, bits): (Term, Vec<Option<bool>>)| {
            let mut offset = 0;
            let run = |run: &[Option<bool>]| {
                offset += run.len() as u32;
                match run.iter().copied().collect::<Option<Vec<_>>>() {
                    Some(known) => Term::Known(number(&known)),
                    None => self.terms.extract(variable, offset - run.len() as u32, run.len() as u32),
                }
            };
            let runs: Vec<_> = bits.chunk_by(|a, b| a.is_some() == b.is_some()).map(run).collect();
            (variable, self.terms.join(runs))
        };
        forced.into_iter().filter(|(_, bits)| bits.iter().any(Option::is_some)).map(narrow).collect()
    }

    /// `start` and as many of the conditions as the steps allow, and whether that is all of them.
    fn conjoin(&mut self, blaster: &mut Blaster, start: Bdd, conditions: &[Term], steps: usize) -> (Bdd, bool) {
        let (mut allowance, mut is_whole) = (steps.min(self.steps), true);
        // One that is too large leaves a share to the others.
        let mut attempt = |blaster: &mut Blaster, work: &dyn Fn(&mut Blaster) -> Option<Bdd>| {
            let share = allowance - allowance / 4;
            blaster.diagrams.steps = share;
            let result = work(blaster);
            allowance -= share - blaster.diagrams.steps;
            is_whole &= result.is_some();
            result
        };
        let mut diagrams = Vec::new();
        for &condition in conditions {
            diagrams.extend(attempt(blaster, &|blaster| Some(blaster.word(self.terms, condition)?[0])));
            if diagrams.last() == Some(&Bdd::FALSE) {
                diagrams = vec![Bdd::FALSE];
                break;
            }
        }
        let and = |all, next| attempt(blaster, &|blaster| blaster.diagrams.and(all, next)).unwrap_or(all);
        let all = diagrams.into_iter().fold(start, and);
        self.steps -= steps.min(self.steps) - allowance;
        (all, is_whole)
    }

    /// The terms whose being known would help: the factors that may have few values, then the shift amounts.
    fn candidates(&self, cone: &[Term], plain: &[Term]) -> Vec<Term> {
        let hard = || cone.iter().filter_map(|term| self.terms.node(*term)).filter(|node| is_hard(node));
        let products = hard().filter(|node| is_product(node.op) && node.args[1].known().is_none());
        let mut candidates = self.terms.variables(products.flat_map(|node| node.args.iter().copied()));
        let guarded = self.terms.variables(plain.iter().copied());
        candidates.retain(|factor| factor.width() > 1 && (factor.width() <= 8 || guarded.contains(factor)));
        candidates.sort_by_key(|factor| !self.terms.name(*factor).is_some_and(|name| name.starts_with("constant")));
        candidates.truncate(MAX_CANDIDATES - 1);
        candidates.extend(hard().filter(|node| !is_product(node.op)).map(|node| node.args[1]));
        candidates
    }
}

#[cfg(test)]
mod tests;
