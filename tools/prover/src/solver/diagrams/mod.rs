//! Settles the easy questions before z3 sees them.
//!
//! Most questions are about sums, masks and shifts. z3 takes milliseconds to start on one, and seconds over a wide
//! shift, while their decision diagrams are small at any width. What outgrows its allowance of steps is left to z3.

mod bdd;
mod blast;
mod order;
mod sums;

use bdd::Bdd;
use blast::{Blaster, is_product, is_shift, number};
use combine_dsl::semantics::{Node, Op, Term, Terms};
use combine_values::Bits;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{MAX_CASES, Outcome};

/// The code that answers, so that a cache forgets its answers when it changes.
pub const SOURCE: [&str; 5] = [
    include_str!("mod.rs"),
    include_str!("bdd.rs"),
    include_str!("blast.rs"),
    include_str!("order.rs"),
    include_str!("sums.rs"),
];

/// The steps for a case's plain conditions, for those with shifts and products, for a case that has only plain ones
/// and nothing else to try, and for a whole question.
const PLAIN_STEPS: usize = 250_000;
const HARD_STEPS: usize = 500_000;
const LAST_STEPS: usize = 2_000_000;
const ALL_STEPS: usize = 80_000_000;
/// How many conditions are tried both ways.
const MAX_SELECTORS: usize = 4;

/// Whether `goal` can hold. A `glance` does not try each value of a term.
pub fn check(terms: &mut Terms, goal: Term, glance: bool) -> Outcome {
    let mut search = Search { terms, steps: ALL_STEPS, glance, depth: 0 };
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
    let (premise, _) = Search { terms, steps: ALL_STEPS, glance: true, depth: 0 }.conjoin(
        &mut blaster,
        Bdd::TRUE,
        &conditions,
        HARD_STEPS,
    );
    blaster.diagrams.steps = HARD_STEPS;
    Some(blaster.values(terms, premise, term, limit)?.into_iter().map(|(value, _)| value).collect())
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
    is_product(node.op) || is_shift(node.op) || matches!(node.op, Op::Float(_))
}

fn is_open_product(node: &Node) -> bool {
    is_hard(node) && !is_shift(node.op) && node.args.iter().skip(1).any(|arg| arg.known().is_none())
}

/// The operands that are another way to write an older one, each with that one. Their operations then become one.
fn twins(terms: &Terms, blaster: &mut Blaster, operands: Vec<Term>) -> FxHashMap<Term, Term> {
    let mut oldest = FxHashMap::default();
    blaster.diagrams.steps = PLAIN_STEPS;
    let ordered = terms.cone(operands.iter().copied()).into_iter().filter(|term| operands.contains(term));
    let pairs = ordered.filter_map(|term| Some((term, *oldest.entry(blaster.word(terms, term)?).or_insert(term))));
    pairs.filter(|(term, twin)| term != twin && !terms.is_variable(*term)).collect()
}

struct Search<'t> {
    terms: &'t mut Terms,
    steps: usize,
    glance: bool,
    /// How many terms are being tried value by value.
    depth: usize,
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
        let definitions = self.consequences(&cone, &conditions);
        if !definitions.is_empty() {
            return self.solve_with(goal, &definitions, is_narrowed);
        }
        let setup = cone.iter().map(|term| 8 + term.width() as usize / 4).sum();
        let Some(left) = self.steps.checked_sub(setup) else { return Outcome::Unknown };
        self.steps = left;

        if let Some(condition) = self.selector(&cone) {
            let mut outcomes =
                [false, true].into_iter().map(|value| self.case(goal, condition, value.into(), FxHashMap::default()));
            return outcomes.find(|outcome| !matches!(outcome, Outcome::Impossible)).unwrap_or(Outcome::Impossible);
        }
        let mut hard = FxHashSet::default();
        for &term in &cone {
            if self.terms.node(term).is_some_and(|node| is_hard(node) || node.args.iter().any(|arg| hard.contains(arg)))
            {
                hard.insert(term);
            }
        }
        let operands = cone
            .iter()
            .filter_map(|term| self.terms.node(*term))
            .filter(|node| is_hard(node))
            .flat_map(|node| &node.args);
        let operands: Vec<_> = operands.copied().filter(|operand| !hard.contains(operand) && self.depth == 0).collect();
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
        let twins = twins(self.terms, &mut blaster, operands);
        if !twins.is_empty() {
            return self.solve_with(goal, &twins, is_narrowed);
        }
        // A case that still has an unknown factor is most likely to be split again.
        let has_product = cone.iter().filter_map(|term| self.terms.node(*term)).any(is_open_product);
        let steps = if self.depth > 0 && has_product { HARD_STEPS / 8 } else { HARD_STEPS };
        let (all, has_all_hard) = self.conjoin(&mut blaster, premise, &hard, steps);
        if all == Bdd::FALSE {
            return Outcome::Impossible;
        }
        let model = blaster.model(self.terms, all);
        if has_all_plain && has_all_hard && !blaster.is_loose || model.holds(self.terms, goal) {
            return Outcome::Satisfied(model);
        }
        let candidates = if self.glance { Vec::new() } else { self.candidates(&cone, &plain, &hard) };
        for candidate in candidates {
            blaster.diagrams.steps = LAST_STEPS;
            let is_input = self.terms.name(candidate).is_some_and(|name| name.starts_with("input"));
            let limit = if is_input { 2 * candidate.width() as usize } else { MAX_CASES };
            let values = blaster.values(self.terms, premise, candidate, limit);
            self.steps = self.steps.saturating_sub(LAST_STEPS - blaster.diagrams.steps);
            if let Some(values) = values {
                self.depth += 1;
                let mut outcomes = values.into_iter().map(|(value, premise)| {
                    let definitions = self.narrowed(&blaster, premise);
                    self.case(goal, candidate, Term::Known(value), definitions)
                });
                let outcome = outcomes.find(|outcome| !matches!(outcome, Outcome::Impossible));
                self.depth -= 1;
                return outcome.unwrap_or(Outcome::Impossible);
            }
        }
        Outcome::Unknown
    }

    /// A condition that picks an operand of a hard operation, if there are only a few.
    fn selector(&self, cone: &[Term]) -> Option<Term> {
        let node = |term: &Term| self.terms.node(*term);
        let hard = cone.iter().filter_map(node).filter(|node| is_hard(node));
        let sources = self.terms.cone(hard.flat_map(|node| node.args.iter().copied()));
        let picks_variables = |arg: &&Node| arg.args[1..].iter().all(|side| self.terms.is_variable(*side));
        let picked =
            sources.iter().filter_map(node).filter(|arg| arg.op == Op::Ite && arg.width > 1).filter(picks_variables);
        let conditions: Vec<_> = picked.map(|arg| arg.args[0]).collect();
        conditions.first().copied().filter(|_| FxHashSet::from_iter(&conditions).len() <= MAX_SELECTORS)
    }

    /// Solves `goal` where `term` has this value, from which the `definitions` follow.
    fn case(&mut self, mut goal: Term, term: Term, value: Term, mut definitions: FxHashMap<Term, Term>) -> Outcome {
        if self.terms.is_variable(term) {
            definitions.insert(term, value);
        } else {
            let simpler = self.terms.substitute(goal, &FxHashMap::from_iter([(term, value)]));
            let is_this_case = self.terms.equal(term, value);
            goal = self.terms.and(simpler, is_this_case);
        }
        self.solve_with(goal, &definitions, false)
    }

    /// Solves `goal` with these terms for those.
    fn solve_with(&mut self, goal: Term, definitions: &FxHashMap<Term, Term>, is_narrowed: bool) -> Outcome {
        let goal = self.terms.substitute(goal, definitions);
        let mut outcome = self.solve(goal, is_narrowed);
        if let Outcome::Satisfied(model) = &mut outcome {
            let variables = definitions.iter().filter(|(term, _)| self.terms.is_variable(**term));
            let values = variables.map(|(variable, term)| (*variable, model.value(self.terms, *term)));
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

    /// The comparisons of equal sums, and the flags of which one value can only help: each with that value.
    fn consequences(&self, cone: &[Term], conditions: &[Term]) -> FxHashMap<Term, Term> {
        // For each condition, whether its being false can help, and whether its being true can.
        let mut helps = FxHashMap::from_iter(conditions.iter().map(|condition| (*condition, [false, true])));
        let mut found = FxHashMap::default();
        for (term, node) in cone.iter().rev().filter_map(|term| Some((*term, self.terms.node(*term)?))) {
            let [if_false, if_true] = helps.get(&term).copied().unwrap_or([true; 2]);
            let is_sum = |arg: &Term| {
                self.terms
                    .node(*arg)
                    .is_some_and(|node| matches!(node.op, Op::Add | Op::Sub | Op::Mul | Op::Extract(0)))
            };
            if node.args.is_empty() && if_false != if_true {
                found.insert(term, if_true.into());
            } else if node.op == Op::Equal
                && node.args.iter().any(is_sum)
                && sums::are_equal(self.terms, node.args[0], node.args[1])
            {
                found.insert(term, true.into());
            }
            for (index, arg) in node.args.iter().enumerate().filter(|(_, arg)| arg.width() == 1) {
                let own = match node.op {
                    Op::Not => [if_true, if_false],
                    Op::And | Op::Or => [if_false, if_true],
                    Op::Ite if index > 0 => [if_false, if_true],
                    _ => [true; 2],
                };
                helps.entry(*arg).and_modify(|known| *known = [known[0] | own[0], known[1] | own[1]]).or_insert(own);
            }
        }
        found
    }

    /// The variables of which `premise` decides some bits, each with a term that has those in place.
    fn narrowed(&mut self, blaster: &Blaster, premise: Bdd) -> FxHashMap<Term, Term> {
        let forced: Vec<_> = blaster.variables(self.terms, &blaster.diagrams.forced(premise)).collect();
        let narrow = |(variable, bits): (Term, Vec<Option<bool>>)| {
            let (name, mut offset) = (self.terms.name(variable).unwrap_or_default().to_owned(), 0);
            let run = |run: &[Option<bool>]| {
                offset += run.len() as u32;
                match run.iter().copied().collect::<Option<Vec<_>>>() {
                    Some(known) => Term::Known(number(&known)),
                    None => self.terms.variable(format!("{name} below bit {offset}"), run.len() as u32),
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

    /// The terms whose being known would help: what factors are made of, the factors, then the shift amounts.
    fn candidates(&self, cone: &[Term], plain: &[Term], hard: &[Term]) -> Vec<Term> {
        let nodes = || cone.iter().filter_map(|term| self.terms.node(*term)).filter(|node| is_hard(node));
        let products = nodes().filter(|node| is_open_product(node));
        let mut factors: Vec<_> = products.flat_map(|node| node.args.iter().copied()).collect();
        let is_named = |term: &Term, kind: &str| self.terms.name(*term).is_some_and(|name| name.starts_with(kind));
        let guarded = self.terms.variables(plain.iter().copied());
        let mut sources = self.terms.variables(factors.iter().copied());
        sources.retain(|source| source.width() > 1 && (source.width() <= 8 || guarded.contains(source)));
        let (mut constants, others): (Vec<_>, Vec<_>) =
            sources.into_iter().partition(|source| is_named(source, "constant"));
        factors.retain(|factor| {
            let is_open = factor.known().is_none() && !self.terms.is_variable(*factor);
            is_open && !self.terms.variables([*factor]).iter().any(|source| is_named(source, "input"))
        });
        factors.reverse();
        let mut amounts: Vec<_> = nodes().filter(|node| is_shift(node.op)).map(|node| node.args[1]).collect();
        // The lane that is in question has more conditions than the others.
        let cones: Vec<_> = hard.iter().map(|condition| FxHashSet::from_iter(self.terms.cone([*condition]))).collect();
        for kind in [&mut constants, &mut amounts] {
            kind.sort_by_cached_key(|term| cones.iter().filter(|cone| !cone.contains(term)).count());
        }
        // A constant that is itself an amount has been narrowed by now. A wide one is a mask whose bits are counted.
        let mut counted = self.terms.variables(amounts.iter().copied());
        counted.retain(|source| is_named(source, "constant") && source.width() > 8);
        counted.sort_by_cached_key(|term| cones.iter().filter(|cone| !cone.contains(term)).count());
        let kinds = [(constants, 2), (counted, 1), (factors, 1), (others, 1), (amounts, 2)];
        kinds.into_iter().flat_map(|(kind, most)| kind.into_iter().take(most)).collect()
    }
}

#[cfg(test)]
mod tests;
