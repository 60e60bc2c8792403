//! Terms as diagrams, one for each bit.

use std::rc::Rc;

use combine_dsl::semantics::{Node, Op, Term, Terms};
use combine_values::Bits;
use rustc_hash::FxHashMap;

use super::bdd::{Bdd, Diagrams};
use super::order;
use crate::solver::{COMMUTING, Model};

/// A product of two unknowns has a diagram of bearable size while it depends on no more bits than these.
const MAX_PRODUCT_BITS: u32 = 12;

/// The same for a remainder by a constant.
const MAX_DIVIDEND_BITS: u32 = 24;

/// The bits of a term, the lowest first.
type Word = Rc<[Bdd]>;

/// Makes the diagrams of the terms of one formula.
pub struct Blaster {
    pub diagrams: Diagrams,
    /// Whether an operation was taken for an unknown function, so that what satisfies a diagram may be no real input.
    pub is_loose: bool,
    /// The variables and the opaque operations, oldest first.
    leaves: Vec<Term>,
    levels: FxHashMap<Term, Vec<u32>>,
    words: FxHashMap<Term, Word>,
    /// The opaque operations so far: equal arguments give equal results.
    applied: Vec<(Op, Vec<Word>, Word)>,
}

pub fn is_product(op: Op) -> bool {
    matches!(op, Op::Mul | Op::UDiv | Op::URem | Op::SDiv | Op::SRem)
}

pub fn is_shift(op: Op) -> bool {
    matches!(op, Op::Shl | Op::LShr | Op::AShr)
}

/// Whether the order of an opaque operation's first two arguments does not matter.
pub fn commutes(terms: &Terms, term: Term) -> bool {
    terms.node(term).is_some_and(|node| node.op.commutes())
        || terms.name(term).is_some_and(|name| name.starts_with(COMMUTING))
}

fn is_leaf(terms: &Terms, term: Term, node: &Node) -> bool {
    let digits = |term: Term| match terms.node(term) {
        Some(Node { op: Op::Concat, args, .. }) if args[1].is_zero() => args[0].width(),
        _ => term.width(),
    };
    let is_wide = || terms.variables([term]).iter().map(|variable| variable.width()).sum::<u32>() > MAX_PRODUCT_BITS;
    matches!(node.op, Op::Unknown(_) | Op::Float(_))
        || node.op == Op::URem && digits(node.args[0]) > MAX_DIVIDEND_BITS && is_wide()
        || is_product(node.op) && node.width > 6 && node.args[1].known().is_none() && is_wide()
}

fn constant(bits: Bits) -> Word {
    let chunk = |start: u32| {
        let (width, low) = ((bits.width() - start).min(128), bits.lshr(start).low());
        (0..width).map(move |bit| Bdd::from(low >> bit & 1 == 1))
    };
    (0..bits.width()).step_by(128).flat_map(chunk).collect()
}

/// The constant with these bits, the lowest first.
pub fn number(bits: &[bool]) -> Bits {
    let chunk =
        |bits: &[bool]| Bits::new(bits.iter().rfold(0, |high, bit| high << 1 | u128::from(*bit)), bits.len() as u32);
    bits.chunks(128).map(chunk).reduce(Bits::concat).expect("a term has at least one bit")
}

impl Blaster {
    /// For the terms of `cone`.
    pub fn new(terms: &Terms, cone: &[Term]) -> Self {
        let is_leaf = |term: &Term| terms.node(*term).is_some_and(|node| is_leaf(terms, *term, node));
        let leaves: Vec<_> = cone.iter().copied().filter(is_leaf).collect();
        let (levels, (words, applied)) = (order::levels(terms, cone, &leaves), Default::default());
        let diagrams = Diagrams::new(leaves.iter().map(|leaf| leaf.width()).sum());
        Self { diagrams, is_loose: false, leaves, levels, words, applied }
    }

    /// The diagrams of a term, unless the steps run out.
    pub fn word(&mut self, terms: &Terms, term: Term) -> Option<Word> {
        if let Some(word) = self.words.get(&term) {
            return Some(word.clone());
        }
        let word = match (terms.node(term), term.known()) {
            (Some(node), _) => {
                let args = node.args.iter().map(|arg| self.word(terms, *arg)).collect::<Option<Vec<_>>>()?;
                if let Some(levels) = self.levels.get(&term) {
                    let fresh: Word = levels.iter().map(|level| self.diagrams.variable(*level)).collect();
                    match (node.op, &node.args[..]) {
                        (_, []) => fresh,
                        (Op::URem, &[_, Term::Known(divisor)]) if divisor.count_ones() > 0 => {
                            let rest = self.limited(&fresh, divisor)?;
                            self.apply(node.op, false, args, rest)
                        }
                        (op, _) => self.apply(op, commutes(terms, term), args, fresh),
                    }
                } else {
                    self.operation(node, &args)?.into()
                }
            }
            (None, bits) => constant(bits?),
        };
        self.words.insert(term, word.clone());
        Some(word)
    }

    /// A word that can have every value below `bound`, and no other.
    fn limited(&mut self, word: &[Bdd], bound: Bits) -> Option<Word> {
        let (mut word, zero) = (word.to_vec(), vec![Bdd::FALSE; word.len()]);
        word[(bound.width() - bound.leading_zeros()) as usize..].fill(Bdd::FALSE);
        let (_, is_too_large) = self.add(&word, &constant(bound), Bdd::TRUE)?;
        self.select(is_too_large, &zero, &word).map(Word::from)
    }

    /// An opaque operation: what it gave for equal arguments, and otherwise `result`.
    fn apply(&mut self, op: Op, commutes: bool, args: Vec<Word>, mut result: Word) -> Word {
        self.is_loose = true;
        let widths = |args: &[Word]| Vec::from_iter(args.iter().map(|arg| arg.len()));
        let is_alike = |(other, theirs, word): &&(Op, Vec<Word>, Word)| {
            *other == op && word.len() == result.len() && widths(theirs) == widths(&args)
        };
        let earlier: Vec<_> = self.applied.iter().filter(is_alike).cloned().collect();
        // Leaving one out only loses knowledge, so none may use up the steps.
        for (_, theirs, word) in earlier.into_iter().rev() {
            let spare = self.diagrams.steps - self.diagrams.steps / 4;
            self.diagrams.steps -= spare;
            let mut linked = || {
                let mut is_same = self.all_equal(&args, &theirs)?;
                if commutes {
                    let is_swapped =
                        self.all_equal(&args, &[&[theirs[1].clone(), theirs[0].clone()], &theirs[2..]].concat())?;
                    is_same = self.diagrams.or(is_same, is_swapped)?;
                }
                self.select(is_same, &word, &result)
            };
            result = linked().map_or(result, Word::from);
            self.diagrams.steps += spare;
        }
        self.applied.push((op, args, result.clone()));
        result
    }

    fn all_equal(&mut self, a: &[Word], b: &[Word]) -> Option<Bdd> {
        a.iter().zip(b).try_fold(Bdd::TRUE, |all, (a, b)| {
            let is_equal = self.equal(a, b)?;
            self.diagrams.and(all, is_equal)
        })
    }

    fn operation(&mut self, node: &Node, args: &[Word]) -> Option<Vec<Bdd>> {
        let (a, b, width) = (&*args[0], &*args[args.len() - 1], node.width as usize);
        let mut bitwise = |op: fn(&mut Diagrams, Bdd, Bdd) -> Option<Bdd>| {
            a.iter().zip(b).map(|(a, b)| op(&mut self.diagrams, *a, *b)).collect()
        };
        Some(match node.op {
            Op::Not => a.iter().map(|bit| !*bit).collect(),
            Op::And => return bitwise(Diagrams::and),
            Op::Or => return bitwise(Diagrams::or),
            Op::Xor => return bitwise(Diagrams::xor),
            Op::Add | Op::Sub => self.add(a, b, (node.op == Op::Sub).into())?.0,
            Op::Mul => self.multiply(a, b)?,
            Op::UDiv => self.divide(a, b)?.0,
            Op::URem => self.divide(a, b)?.1,
            Op::SDiv | Op::SRem => {
                let (a_sign, b_sign, zero) = (a[width - 1], b[width - 1], vec![Bdd::FALSE; width]);
                let (a, b) = (self.add(&zero, a, a_sign)?.0, self.add(&zero, b, b_sign)?.0);
                let ((quotient, rest), signs_differ) = (self.divide(&a, &b)?, self.diagrams.xor(a_sign, b_sign)?);
                let (result, sign) = if node.op == Op::SDiv { (quotient, signs_differ) } else { (rest, a_sign) };
                self.add(&zero, &result, sign)?.0
            }
            Op::Shl | Op::LShr | Op::AShr => self.shift(node.op, a, b)?,
            Op::Equal => vec![self.equal(a, b)?],
            Op::Below | Op::Less => {
                let mut is_less = Bdd::FALSE;
                for bit in 0..a.len() {
                    let (differ, is_sign) =
                        (self.diagrams.xor(a[bit], b[bit])?, node.op == Op::Less && bit + 1 == a.len());
                    is_less = self.diagrams.ite(differ, if is_sign { a[bit] } else { b[bit] }, is_less)?;
                }
                vec![is_less]
            }
            Op::Ite => self.select(a[0], &args[1], b)?,
            Op::Extract(offset) => a[offset as usize..][..width].to_vec(),
            Op::Concat => [a, b].concat(),
            Op::SignExtend => (0..width).map(|bit| a[bit.min(a.len() - 1)]).collect(),
            Op::Unknown(_) | Op::Float(_) => unreachable!("these are leaves"),
        })
    }

    fn select(&mut self, condition: Bdd, a: &[Bdd], b: &[Bdd]) -> Option<Vec<Bdd>> {
        a.iter().zip(b).map(|(a, b)| self.diagrams.ite(condition, *a, *b)).collect()
    }

    fn equal(&mut self, a: &[Bdd], b: &[Bdd]) -> Option<Bdd> {
        a.iter().zip(b).try_fold(Bdd::TRUE, |all, (a, b)| {
            let differ = self.diagrams.xor(*a, *b)?;
            self.diagrams.and(!differ, all)
        })
    }

    /// `a + b`, or `a - b` where `subtracts` holds, and the carry.
    fn add(&mut self, a: &[Bdd], b: &[Bdd], subtracts: Bdd) -> Option<(Vec<Bdd>, Bdd)> {
        let (mut sum, mut carry) = (Vec::with_capacity(a.len()), subtracts);
        for (a, b) in a.iter().zip(b) {
            let b = self.diagrams.xor(subtracts, *b)?;
            let differ = self.diagrams.xor(*a, b)?;
            sum.push(self.diagrams.xor(differ, carry)?);
            carry = self.diagrams.ite(differ, carry, *a)?;
        }
        Some((sum, carry))
    }

    fn multiply(&mut self, a: &[Bdd], b: &[Bdd]) -> Option<Vec<Bdd>> {
        let mut product = vec![Bdd::FALSE; a.len()];
        for (place, bit) in b.iter().enumerate().filter(|(_, bit)| **bit != Bdd::FALSE) {
            let (sum, _) = self.add(&product[place..], a, Bdd::FALSE)?;
            let upper = self.select(*bit, &sum, &product[place..])?;
            product[place..].copy_from_slice(&upper);
        }
        Some(product)
    }

    /// The unsigned quotient and remainder, by long division.
    fn divide(&mut self, a: &[Bdd], b: &[Bdd]) -> Option<(Vec<Bdd>, Vec<Bdd>)> {
        let (mut quotient, mut rest) = (a.to_vec(), vec![Bdd::FALSE; a.len()]);
        for place in (0..a.len()).rev() {
            // The remainder is at most the bits taken so far, so its top bit is zero here.
            rest.rotate_right(1);
            rest[0] = a[place];
            let (difference, fits) = self.add(&rest, b, Bdd::TRUE)?;
            (quotient[place], rest) = (fits, self.select(fits, &difference, &rest)?);
        }
        Some((quotient, rest))
    }

    fn shift(&mut self, op: Op, a: &[Bdd], amount: &[Bdd]) -> Option<Vec<Bdd>> {
        let (mut word, filler) = (a.to_vec(), if op == Op::AShr { a[a.len() - 1] } else { Bdd::FALSE });
        let (stages, rest) = amount.split_at((a.len().ilog2() as usize + 1).min(amount.len()));
        for (stage, bit) in stages.iter().enumerate() {
            let source = |at: usize| if op == Op::Shl { at.checked_sub(1 << stage) } else { Some(at + (1 << stage)) };
            let moved: Vec<_> =
                (0..a.len()).map(|at| *source(at).and_then(|at| word.get(at)).unwrap_or(&filler)).collect();
            word = self.select(*bit, &moved, &word)?;
        }
        let is_huge = rest.iter().try_fold(Bdd::FALSE, |any, bit| self.diagrams.or(*bit, any))?;
        self.select(is_huge, &vec![filler; a.len()], &word)
    }

    /// Each variable with what `by_level` says of its bits.
    pub fn variables<'a, T: Copy>(
        &'a self,
        terms: &'a Terms,
        by_level: &'a [T],
    ) -> impl Iterator<Item = (Term, Vec<T>)> {
        let variables = self.leaves.iter().filter(|leaf| terms.is_variable(**leaf));
        variables.map(|leaf| (*leaf, self.levels[leaf].iter().map(|level| by_level[*level as usize]).collect()))
    }

    /// Values for the variables that satisfy `f`, which is not false.
    pub fn model(&self, terms: &Terms, f: Bdd) -> Model {
        Model(self.variables(terms, &self.diagrams.example(f)).map(|(leaf, bits)| (leaf, number(&bits))).collect())
    }

    /// Every value that `term` can take where `premise` holds, each with when it does, if they are at most `limit`.
    pub fn values(&mut self, terms: &Terms, mut premise: Bdd, term: Term, limit: usize) -> Option<Vec<(Bits, Bdd)>> {
        let (word, mut values) = (self.word(terms, term)?, Vec::new());
        while premise != Bdd::FALSE {
            if values.len() == limit {
                return None;
            }
            let example = self.diagrams.example(premise);
            let value = number(&Vec::from_iter(word.iter().map(|bit| self.diagrams.evaluate(*bit, &example))));
            let is_this = self.equal(&word, &constant(value))?;
            values.push((value, self.diagrams.and(premise, is_this)?));
            premise = self.diagrams.and(premise, !is_this)?;
        }
        values.sort_by(|a, b| a.0.unsigned_cmp(b.0));
        Some(values)
    }
}
