//! Running terms on chosen inputs.

use combine_dsl::semantics::{FloatFormat, Op, Term, Terms};
use combine_values::{Bits, float};
use fastrand::Rng;
use rustc_hash::FxHashMap;

use crate::solver::Model;

/// A value of this width, often one at which operations change their behaviour.
pub fn interesting(rng: &mut Rng, width: u32) -> Bits {
    let number = |value: i128| Bits::from_signed(value, width);
    let any = |rng: &mut Rng| {
        let words = (0..width.div_ceil(128)).map(|_| Bits::new(rng.u128(..), 128));
        words.reduce(Bits::concat).map_or(number(0), |words| words.zext(width))
    };
    let power = number(1) << rng.u32(..width);
    match (rng.u8(..14), FloatFormat::of(width)) {
        (0, _) => number(0),
        (1, _) => number(rng.i128(-2..=2)),
        (2 | 3, _) => number(rng.i128(0..=width.into())),
        (4, _) => power,
        (5, _) => power + number(rng.i128(-1..=1)),
        (6, _) => -power,
        (7, _) => Bits::mask(width - 1, width) + number(rng.i128(-1..=2)),
        (8, _) => any(rng).lshr(rng.u32(..width)),
        (9, _) => any(rng).ashr(rng.u32(..width)),
        (10, Some(format)) => {
            let small = float::literal(f64::from(rng.u8(..9)) / 2.0, width).unwrap_or(power);
            let special = [format.infinity(), format.quiet_nan(), format.infinity() | number(1), small, small];
            special[rng.usize(..special.len())] | number(rng.i128(0..=1)) << (width - 1)
        }
        _ => any(rng),
    }
}

/// Some terms, laid out to be evaluated many times.
pub struct Circuit {
    /// The variables; their values come first in `slots`.
    pub variables: Vec<Term>,
    slots: Vec<Bits>,
    gates: Vec<(Op, [usize; 3], usize, usize)>,
    outputs: Vec<usize>,
}

impl Circuit {
    /// The circuit that computes `outputs`, unless they depend on an unknown function.
    pub fn new(terms: &Terms, outputs: &[Term]) -> Option<Self> {
        let (variables, operations): (Vec<_>, Vec<_>) =
            terms.cone(outputs.iter().copied()).into_iter().partition(|term| terms.is_variable(*term));
        let (mut slots, mut places) = (Vec::new(), FxHashMap::default());
        let mut place = |term: Term| {
            *places.entry(term).or_insert_with(|| {
                slots.push(term.known().unwrap_or(Bits::zero(term.width())));
                slots.len() - 1
            })
        };
        variables.iter().for_each(|variable| _ = place(*variable));
        let mut gates = Vec::new();
        for term in operations {
            let node = terms.node(term).filter(|node| !matches!(node.op, Op::Unknown(_)))?;
            let inputs = [0, 1, 2].map(|index| node.args.get(index).map_or(0, |arg| place(*arg)));
            gates.push((node.op, inputs, node.args.len(), place(term)));
        }
        let outputs = outputs.iter().map(|output| place(*output)).collect();
        Some(Self { variables, slots, gates, outputs })
    }

    /// The number of operations.
    pub fn size(&self) -> usize {
        self.gates.len()
    }

    /// The outputs under a model.
    pub fn run(&mut self, model: &Model) -> Vec<Bits> {
        for (slot, variable) in self.slots.iter_mut().zip(&self.variables) {
            *slot = model.get(*variable);
        }
        for &(op, inputs, arity, output) in &self.gates {
            let (args, width) = (inputs.map(|input| self.slots[input]), self.slots[output].width());
            self.slots[output] = op.fold(&args[..arity], width).unwrap_or(Bits::zero(width));
        }
        self.outputs.iter().map(|output| self.slots[*output]).collect()
    }
}

impl Model {
    /// The value of a term; zero if it depends on an unknown function.
    pub fn value(&self, terms: &Terms, term: Term) -> Bits {
        Circuit::new(terms, &[term]).map_or(Bits::zero(term.width()), |mut circuit| circuit.run(self)[0])
    }

    /// Whether a condition holds.
    pub fn holds(&self, terms: &Terms, condition: Term) -> bool {
        self.value(terms, condition).low() == 1
    }
}
