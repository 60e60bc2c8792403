//! Ways to get an answer from a solver that would give up on the plain question.

use combine_dsl::semantics::{FloatFormat, FloatOp, Node, Op, Term, Terms};

use crate::solver::{COMMUTING, Effort, MAX_CASES, Outcome, Solver};

/// How many terms are looked at for one with few values.
const MAX_CANDIDATES: usize = 3;

/// Whether `goal`, which implies `premise`, can hold. A hard goal is tried for each value of a term that has few.
pub fn satisfy(solver: &mut Solver<'_>, terms: &mut Terms, premise: Term, goal: Term) -> anyhow::Result<Outcome> {
    if is_plainly_impossible(solver, terms, goal)? {
        return Ok(Outcome::Impossible);
    }
    let outcome = solver.check(terms, goal, &[], Effort::QUICK)?;
    if !matches!(outcome, Outcome::Unknown) {
        return Ok(outcome);
    }
    for candidate in candidates(terms, premise, goal).into_iter().take(MAX_CANDIDATES) {
        let Some(values) = solver.values(terms, premise, candidate, MAX_CASES)? else { continue };
        for value in values.into_iter().map(Term::Known) {
            let is_this_case = terms.equal(candidate, value);
            let [premise, goal] = [premise, goal].map(|formula| {
                let simpler = terms.rewrite(formula, |_, term, _| (term == candidate).then_some(value));
                terms.and(simpler, is_this_case)
            });
            // A predicate or a flag may leave a question that is still worth splitting.
            let outcome = match is_plainly_impossible(solver, terms, goal)? {
                true => Outcome::Impossible,
                false if candidate.width() == 1 => satisfy(solver, terms, premise, goal)?,
                false => solver.check(terms, goal, &[], Effort::PATIENT)?,
            };
            if !matches!(outcome, Outcome::Impossible) {
                return Ok(outcome);
            }
        }
        return Ok(Outcome::Impossible);
    }
    solver.check(terms, goal, &[], Effort::PATIENT)
}

/// The terms whose being known would help most: factors and divisors that the guards speak of, then shift amounts.
fn candidates(terms: &Terms, premise: Term, goal: Term) -> Vec<Term> {
    let guarded = terms.variables([premise]);
    let (mut factors, mut amounts) = (Vec::new(), Vec::new());
    for node in terms.cone([goal]).into_iter().filter_map(|term| terms.node(term)) {
        if is_costly(node) {
            let variables = terms.variables(node.args.iter().copied());
            factors.extend(variables.into_iter().filter(|variable| guarded.contains(variable) && variable.width() > 1));
        } else if matches!(node.op, Op::Shl | Op::LShr | Op::AShr) {
            amounts.push(node.args[1]);
        }
    }
    factors.sort_by_key(|variable| terms.name(*variable).is_some_and(|name| name.starts_with("input")));
    let mut candidates = Vec::new();
    for term in factors.into_iter().take(MAX_CANDIDATES * 8).chain(amounts) {
        if !candidates.contains(&term) && !terms.name(term).is_some_and(|name| name.starts_with("input")) {
            candidates.push(term);
        }
    }
    candidates
}

fn is_costly(node: &Node) -> bool {
    let is_product = matches!(node.op, Op::Mul | Op::UDiv | Op::URem | Op::SDiv | Op::SRem) && node.width > 4;
    is_product || matches!(node.op, Op::Float(_))
}

/// Whether `goal` is easily seen to be impossible, or is so even if products, quotients and rounding could be almost any
/// functions.
pub fn is_plainly_impossible(solver: &mut Solver<'_>, terms: &mut Terms, goal: Term) -> anyhow::Result<bool> {
    match solver.check_easy(terms, goal, false) {
        Outcome::Unknown => {}
        outcome => return Ok(matches!(outcome, Outcome::Impossible)),
    }
    let mut outlined = |sorts| {
        terms.rewrite(goal, |terms, _, node| {
            let is_open = node.args.iter().any(|arg| arg.known().is_none());
            (is_open && is_costly(node)).then(|| outline(terms, node, sorts))
        })
    };
    // The diagrams know from its name that a function commutes, where z3 needs the operands sorted.
    let (plain, sorted) = (outlined(false), outlined(true));
    let is_impossible = |outcome| matches!(outcome, Outcome::Impossible);
    Ok(plain != goal
        && (is_impossible(solver.check_easy(terms, plain, true))
            || is_impossible(solver.ask_z3(terms, sorted, &[], Effort::QUICK)?)))
}

/// The operation in terms of an unknown function. What remains known is the order of operands that does not matter,
/// how signs carry through, and that a NaN gives a NaN.
fn outline(terms: &mut Terms, node: &Node, sorts: bool) -> Term {
    let commutes = node.op.commutes() || node.op == Op::Float(FloatOp::Fma);
    let (name, args, width) =
        (format!("{}{:?}", if commutes { COMMUTING } else { "" }, node.op), &node.args[..], node.width);
    let sorted = |terms: &mut Terms, a, b| {
        let is_below = if sorts { terms.binary(Op::Below, a, b) } else { true.into() };
        [terms.ite(is_below, a, b), terms.ite(is_below, b, a)]
    };
    let (op, format) = match (node.op, FloatFormat::of(width)) {
        (Op::Mul, _) => {
            let factors = sorted(terms, args[0], args[1]);
            return terms.unknown(name, &factors, width);
        }
        (Op::Float(op), Some(format)) if !matches!(op, FloatOp::FromInteger { .. } | FloatOp::ToInteger { .. }) => {
            (op, format)
        }
        _ => return terms.unknown(name, args, width),
    };
    let (signs, magnitudes): (Vec<_>, Vec<_>) = args.iter().map(|arg| terms.sign_and_magnitude(*arg)).unzip();
    let sign = if let [first, second, ..] = signs[..] { terms.binary(Op::Xor, first, second) } else { signs[0] };
    let (operands, sign) = match op {
        FloatOp::Add => (sorted(terms, args[0], args[1]).to_vec(), false.into()),
        FloatOp::Mul => (sorted(terms, magnitudes[0], magnitudes[1]).to_vec(), sign),
        FloatOp::Fma => ([sorted(terms, magnitudes[0], magnitudes[1]), [sign, args[2]]].concat(), false.into()),
        FloatOp::Div | FloatOp::Convert => (magnitudes, sign),
        _ => (args.to_vec(), false.into()),
    };
    let unsigned = terms.unknown(name, &operands, width);
    let result = terms.flip_sign(unsigned, sign);
    let floats = args.iter().chain([&result]).filter_map(|float| Some((*float, FloatFormat::of(float.width())?)));
    let nans: Vec<_> = floats.map(|(float, format)| terms.is_nan(float, format)).collect();
    let is_nan = terms.any(nans);
    terms.ite(is_nan, Term::Known(format.quiet_nan()), result)
}
