//! The sieve of one root opcode: what its patterns need of the two operands that tell the most.

use std::collections::{BTreeMap, BTreeSet};

use combine_dsl::program::{Combiner, Definition, Expr, Phase, Position, Question, Step, VarId};
use combine_dsl::{PRELUDE, Program};
use proc_macro2::TokenStream;
use quote::quote;

use super::expr::number;
use super::names::ident;
use crate::tree::Candidate;

/// A sieve looks at none of the operands past these.
const OPERANDS: usize = 5;

/// As the runtime's `Need`, from the least telling to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    Anything,
    Constant,
    Zero,
    Opcode(usize),
}

type Way = [BTreeSet<Need>; 2];

/// An expression for the sieve that lets through whatever one of `candidates` matches.
pub fn sieve(program: &Program, combiner: &Combiner, candidates: &[Candidate<'_>]) -> TokenStream {
    let wanted = candidates.iter().filter(|candidate| !waits_for_change(program, combiner, candidate));
    let needs: BTreeSet<_> = wanted.map(needs).collect();
    let pairs = (0..OPERANDS).flat_map(|second| (0..second).map(move |first| [first, second]));
    let blind_spots = |pair: &[usize; 2]| {
        let blind = |count| {
            needs.iter().filter(|own| pair.iter().filter(|&&at| own[at] == Need::Anything).count() == count).count()
        };
        (blind(2), blind(1))
    };
    let Some(pair) = pairs.min_by_key(blind_spots).filter(|pair| blind_spots(pair).0 == 0) else {
        return quote!(Sieve::OPEN);
    };
    let ways = needs.iter().map(|own| pair.map(|operand| BTreeSet::from([own[operand]])));
    let spell = |need: &Need| match *need {
        Need::Anything => quote!(Need::Anything),
        Need::Constant => quote!(Need::Constant),
        Need::Zero => quote!(Need::Zero),
        Need::Opcode(opcode) => {
            let name = ident(&program.opcodes[opcode].name);
            quote!(Need::Opcode(op::#name))
        }
    };
    let ways = merge(merge(ways.collect(), 1), 0).into_iter().map(|[first, second]| {
        let (first, second) = (first.iter().map(spell), second.iter().map(spell));
        quote!([&[#(#first),*], &[#(#second),*]])
    });
    let [first, second] = pair.map(number);
    quote!(&Sieve::new([#first, #second], &[#(#ways),*]))
}

/// Makes one way of all those that agree on the side `shared`.
fn merge(ways: Vec<Way>, shared: usize) -> Vec<Way> {
    let mut merged = BTreeMap::<_, Way>::new();
    for way in ways {
        let all = merged.entry(way[shared].clone()).or_default();
        all.iter_mut().zip(way).for_each(|(all, own)| all.extend(own));
    }
    merged.into_values().collect()
}

/// What the candidate needs of each of the root's first operands.
fn needs(candidate: &Candidate<'_>) -> [Need; OPERANDS] {
    let mut needs = [Need::Anything; OPERANDS];
    for test in &candidate.order.tests {
        let (path, need) = match &test.question {
            Question::Opcode(path) => (path, Need::Opcode(test.answer as usize)),
            Question::Unsigned(path, _) | Question::Signed(path, _) if test.answer == 0 => (path, Need::Zero),
            Question::IsConstant(path, _) | Question::MayBeConstant(path) => (path, Need::Constant),
            _ => continue,
        };
        if let [Position::FromStart(operand @ ..OPERANDS)] = path[..] {
            needs[operand] = need.max(needs[operand]);
        }
    }
    needs
}

/// Whether the guards refuse every root that no rule has touched. A touched one needs no sieve.
fn waits_for_change(program: &Program, combiner: &Combiner, candidate: &Candidate<'_>) -> bool {
    let variant = &candidate.rule.variants[candidate.variant];
    let results = &variant.root().slots[..program[variant.root().opcode].results];
    let results = results.iter().flat_map(|slot| slot.vars()).copied().collect();
    let untouched =
        Untouched { program, is_legalized: matches!(combiner.phase, Phase::Legalized | Phase::BanksSelected), results };
    variant.steps.iter().any(|step| matches!(step, Step::Require(guard, _) if untouched.truth(guard) == Some(false)))
}

/// What is known where the root is untouched.
struct Untouched<'p> {
    program: &'p Program,
    is_legalized: bool,
    /// The variables that are results of the root.
    results: Vec<VarId>,
}

impl Untouched<'_> {
    /// The value of `expr`, if that alone decides it.
    fn truth(&self, expr: &Expr) -> Option<bool> {
        let is_result = |argument: &Expr| matches!(argument, Expr::Var(var) if self.results.contains(var));
        match expr {
            Expr::Bool(value) => Some(*value),
            Expr::Op(combine_dsl::program::Operator::Not, operands) => self.truth(&operands[0]).map(|value| !value),
            Expr::If(parts) => self.truth(&parts[if self.truth(&parts[0])? { 1 } else { 2 }]),
            Expr::Call(function, arguments) => {
                let function = &self.program[*function];
                let is_prelude = self.program.sources.file(function.span).library.as_deref() == Some(PRELUDE);
                match (&function.definition, function.name.as_str()) {
                    (_, "is_touched") if is_prelude => is_result(&arguments[0]).then_some(false),
                    (_, "legalized") if is_prelude => self.is_legalized.then_some(true),
                    (Definition::Body(body), _) => {
                        let results = (0..arguments.len()).filter(|&at| is_result(&arguments[at])).map(VarId).collect();
                        Self { results, ..*self }.truth(body)
                    }
                    _ => None,
                }
            }
            _ => None,
        }
    }
}
