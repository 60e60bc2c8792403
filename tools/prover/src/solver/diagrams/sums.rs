//! Sums that are equal term by term. A long sum in another order, or a word plus its own shift, has no small diagram.

use combine_dsl::semantics::{Op, Term, Terms};
use combine_values::Bits;
use rustc_hash::FxHashMap;

/// How many parts of a sum are looked at.
const BUDGET: usize = 2000;

/// A sum modulo 2^width: how often it holds each term, read as signed or not, and under `None` its constant.
struct Sum {
    factors: FxHashMap<Option<(Term, bool)>, Bits>,
    budget: usize,
}

/// Whether two words are the same sum.
pub fn are_equal(terms: &Terms, a: Term, b: Term) -> bool {
    let (mut difference, one) = (Sum { factors: FxHashMap::default(), budget: BUDGET }, Bits::new(1, a.width()));
    difference.add(terms, a, one);
    difference.add(terms, b, -one);
    difference.factors.values().all(|factor| *factor == Bits::zero(a.width()))
}

impl Sum {
    fn count(&mut self, part: Option<(Term, bool)>, factor: Bits) {
        self.factors.entry(part).and_modify(|sum| *sum = *sum + factor).or_insert(factor);
    }

    /// Adds `factor` times the unsigned value of `term`.
    fn add(&mut self, terms: &Terms, term: Term, factor: Bits) {
        // The factor shifts the term's higher bits out, so what wraps above these is of no account.
        let width = factor.width();
        let may_wrap = term.width() >= width - factor.trailing_zeros();
        let Some(node) = terms.node(term) else {
            return term.known().into_iter().for_each(|bits| self.count(None, bits.zext(width) * factor));
        };
        self.budget = self.budget.saturating_sub(1);
        match (node.op, &node.args[..]) {
            _ if self.budget == 0 => self.count(Some((term, false)), factor),
            (Op::Add | Op::Sub, &[a, b]) if may_wrap => {
                self.add(terms, a, factor);
                self.add(terms, b, if node.op == Op::Add { factor } else { -factor });
            }
            (Op::Mul, &[a, Term::Known(times)]) if may_wrap => self.add(terms, a, factor * times.zext(width)),
            (Op::Extract(0), &[whole]) if may_wrap => self.add(terms, whole, factor),
            (Op::SignExtend, &[low]) if low.width() >= width - factor.trailing_zeros() => self.add(terms, low, factor),
            (Op::SignExtend, &[low]) if may_wrap => self.count(Some((low, true)), factor),
            (Op::Concat, &[low, high]) => {
                self.add(terms, low, factor);
                self.add(terms, high, factor << low.width().min(width));
            }
            _ => self.count(Some((term, false)), factor),
        }
    }
}
