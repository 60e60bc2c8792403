//! Proofs trust the diagrams and the simplification of terms, so both are compared with plain arithmetic.

use combine_dsl::semantics::{Op, Term, Terms};
use combine_values::Bits;
use fastrand::Rng;

use crate::sample::{Circuit, interesting};
use crate::solver::{Model, Outcome};

const NAMES: [&str; 3] = ["input a", "input b", "constant c"];
const WORD_OPS: [Op; 16] = {
    use Op::*;
    [And, Or, Xor, Add, Add, Sub, Mul, Mul, Mul, UDiv, URem, SDiv, SRem, Shl, LShr, AShr]
};

/// A random term, with its value under each model, computed without the term.
struct Maker<'a> {
    rng: Rng,
    terms: &'a mut Terms,
    variables: [Term; 3],
    models: &'a [Model],
    /// Parts are used again, since that is what simplifications look for.
    made: Vec<Made>,
}

type Made = (Term, Vec<Bits>);

impl Maker<'_> {
    fn apply(&mut self, op: Op, args: &[Made], width: u32) -> Made {
        let value = |at: usize| op.fold(&Vec::from_iter(args.iter().map(|(_, values)| values[at])), width).unwrap();
        let term = self.terms.make(op, &Vec::from_iter(args.iter().map(|(term, _)| *term)), width);
        (term, (0..self.models.len()).map(value).collect())
    }

    fn word(&mut self, depth: u32) -> Made {
        let width = self.variables[0].width();
        let made = match self.rng.u8(..if depth == 0 { 5 } else { 16 }) {
            0 => {
                let bits = interesting(&mut self.rng, width);
                (Term::Known(bits), vec![bits; self.models.len()])
            }
            1 | 2 if !self.made.is_empty() => self.made[self.rng.usize(..self.made.len())].clone(),
            1..5 => {
                let variable = self.variables[self.rng.usize(..3)];
                (variable, self.models.iter().map(|model| model.get(variable)).collect())
            }
            5 => {
                let args = [self.condition(depth - 1), self.word(depth - 1), self.word(depth - 1)];
                self.apply(Op::Ite, &args, width)
            }
            6 | 7 => {
                let (low, extra) = (self.word(depth - 1), self.rng.u32(1..width));
                let (offset, high) = (self.rng.u32(..=extra) * self.rng.u32(..2), self.word(0));
                let high = self.apply(Op::Extract(0), &[high], extra);
                let wide = match self.rng.bool() {
                    true => self.apply(Op::SignExtend, &[low], width + extra),
                    false => self.apply(Op::Concat, &[low, high], width + extra),
                };
                let wide = self.apply(Op::SignExtend, &[wide], width + extra + 1);
                let cut = self.apply(Op::Extract(0), &[wide], width + extra);
                self.apply(Op::Extract(offset), &[cut], width)
            }
            _ => {
                let (op, args) =
                    (WORD_OPS[self.rng.usize(..WORD_OPS.len())], [self.word(depth - 1), self.word(depth - 1)]);
                self.apply(op, &args, width)
            }
        };
        self.made.push(made.clone());
        made
    }

    fn condition(&mut self, depth: u32) -> Made {
        match self.rng.usize(..if depth == 0 { 3 } else { 8 }) {
            kind @ 0..3 => {
                let args = [self.word(depth), self.word(depth)];
                self.apply([Op::Equal, Op::Below, Op::Less][kind], &args, 1)
            }
            kind => {
                let (op, arity) = [(Op::Not, 1), (Op::Or, 2), (Op::And, 2), (Op::And, 2), (Op::Ite, 3)][kind - 3];
                let args: Vec<_> = (0..arity).map(|_| self.condition(depth - 1)).collect();
                self.apply(op, &args, 1)
            }
        }
    }
}

fn for_random_conditions(
    width: u32,
    count: u64,
    inputs: impl Fn(&mut Rng) -> Vec<[Bits; 3]>,
    mut test: impl FnMut(&mut Terms, &[Model], Made),
) {
    for seed in 0..count {
        let (mut rng, mut terms) = (Rng::with_seed(seed), Terms::default());
        let variables = NAMES.map(|name| terms.variable(name, width));
        let models = inputs(&mut rng).into_iter().map(|values| Model(variables.into_iter().zip(values).collect()));
        let models: Vec<_> = models.collect();
        let made = Maker { rng, terms: &mut terms, variables, models: &models, made: Vec::new() }.condition(3);
        test(&mut terms, &models, made);
    }
}

#[test]
fn simplified_terms_keep_their_values() {
    for width in [2, 3, 8, 65] {
        let inputs = |rng: &mut Rng| (0..24).map(|_| [(); 3].map(|()| interesting(rng, width))).collect();
        for_random_conditions(width, 1500, inputs, |terms, models, (term, values)| {
            let mut circuit = Circuit::new(terms, &[term]).unwrap();
            assert_eq!(Vec::from_iter(models.iter().map(|model| circuit.run(model)[0])), values);
        });
    }
}

#[test]
fn narrow_conditions_are_decided_as_trying_every_input_does() {
    let inputs = |_: &mut Rng| (0..512).map(|all| [0, 3, 6].map(|shift| Bits::new(all >> shift & 7, 3))).collect();
    let mut impossible = 0;
    for_random_conditions(3, 400, inputs, |terms, _, (term, values)| {
        let can_hold = values.iter().any(|value| value.low() == 1);
        impossible += usize::from(!can_hold && term.known().is_none());
        match super::check(terms, term, false) {
            Outcome::Impossible => assert!(!can_hold),
            Outcome::Satisfied(model) => assert!(model.holds(terms, term)),
            Outcome::Unknown => panic!("nine bits are few enough to decide"),
        }
    });
    assert!(impossible > 10);
}

/// Wide products are opaque, and are split into cases. The bounds leave one input, or a few, that must not be lost.
#[test]
fn a_wide_condition_that_holds_somewhere_is_never_impossible() {
    let inputs = |rng: &mut Rng| vec![[(); 3].map(|()| interesting(rng, 9))];
    for_random_conditions(9, 250, inputs, |terms, models, (term, values)| {
        let mut goal = terms.equal(term, Term::Known(values[0]));
        for (variable, value) in NAMES.map(|name| terms.variable(name, 9)).map(|it| (it, models[0].get(it))) {
            let distance = terms.binary(Op::Sub, variable, Term::Known(value));
            let is_near = terms.binary(Op::Below, distance, Term::number(2, 9));
            goal = terms.and(goal, is_near);
        }
        assert!(!matches!(super::check(terms, goal, false), Outcome::Impossible));
    });
}
