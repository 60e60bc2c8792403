//! The language's integers. An open one is a signed term that is just wide enough for the range it can lie in.

use super::{Answer, Evaluator, Op, Stop, Term, Terms, World};
use crate::program::Arithmetic;

/// An integer of at most 128 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Int {
    /// This one.
    Known(i128),
    /// A term, read as signed, with its least and its greatest value.
    Open(Term, i128, i128),
}

fn signed_width(low: i128, high: i128) -> u32 {
    let width = |value: i128| 129 - (if value < 0 { !value } else { value }).leading_zeros();
    width(low).max(width(high))
}

fn signed_range(width: u32) -> (i128, i128) {
    (i128::MIN >> (128 - width), i128::MAX >> (128 - width))
}

impl Int {
    /// The signed `term`, which lies in the range wherever its value matters.
    pub fn within(terms: &mut Terms, term: Term, (low, high): (i128, i128)) -> Self {
        match terms.resize(term, true, signed_width(low, high)) {
            _ if low >= high => Self::Known(low),
            Term::Known(bits) => Self::Known(bits.signed().unwrap_or(low)),
            open => Self::Open(open, low, high),
        }
    }

    /// The integer, if it is known.
    pub fn known(self) -> Option<i128> {
        if let Self::Known(value) = self { Some(value) } else { None }
    }

    /// The integer, or a request to try each of its values in turn.
    pub fn concrete(self) -> Answer<i128> {
        match self {
            Self::Known(value) => Ok(value),
            Self::Open(term, ..) => Err(Stop::Split(term)),
        }
    }

    /// The least and the greatest value.
    pub fn range(self) -> (i128, i128) {
        match self {
            Self::Known(value) => (value, value),
            Self::Open(_, low, high) => (low, high),
        }
    }

    /// The bits that hold it as signed.
    pub fn width(self) -> u32 {
        signed_width(self.range().0, self.range().1)
    }

    /// Its low bits.
    pub fn at(self, terms: &mut Terms, width: u32) -> Term {
        match self {
            Self::Known(value) => Term::number(value, width),
            Self::Open(term, ..) => terms.resize(term, true, width),
        }
    }

    /// `self < other`.
    pub fn less(self, terms: &mut Terms, other: Self) -> Term {
        if self.range().1 < other.range().0 || self.range().0 >= other.range().1 {
            return (self.range().1 < other.range().0).into();
        }
        self.compare(terms, Op::Less, other)
    }

    /// `self == other`.
    pub fn equal(self, terms: &mut Terms, other: Self) -> Term {
        if self == other || self.range().1 < other.range().0 || other.range().1 < self.range().0 {
            return (self == other).into();
        }
        self.compare(terms, Op::Equal, other)
    }

    fn compare(self, terms: &mut Terms, op: Op, other: Self) -> Term {
        let width = self.width().max(other.width());
        let (a, b) = (self.at(terms, width), other.at(terms, width));
        terms.binary(op, a, b)
    }

    /// `condition ? self : other`.
    pub fn or_else(self, terms: &mut Terms, condition: Term, other: Self) -> Self {
        if condition.known().is_some() {
            return if condition.is_ones() { self } else { other };
        }
        let range = (self.range().0.min(other.range().0), self.range().1.max(other.range().1));
        let [a, b] = [self, other].map(|side| side.at(terms, signed_width(range.0, range.1)));
        let chosen = terms.ite(condition, a, b);
        Self::within(terms, chosen, range)
    }
}

fn fold(operation: Arithmetic, a: i128, b: i128) -> Option<i128> {
    match operation {
        Arithmetic::Add => a.checked_add(b),
        Arithmetic::Sub => a.checked_sub(b),
        Arithmetic::Mul => a.checked_mul(b),
        Arithmetic::Div => a.checked_div(b),
        Arithmetic::Rem => a.checked_rem(b),
        Arithmetic::And => Some(a & b),
        Arithmetic::Or => Some(a | b),
        Arithmetic::Xor => Some(a ^ b),
        Arithmetic::Shl => a.checked_shl(b.try_into().ok()?).filter(|shifted| shifted >> b == a),
        Arithmetic::Shr => (b >= 0).then(|| a >> b.min(127)),
    }
}

impl<W: World> Evaluator<'_, W> {
    /// An integer variable that lies in the range.
    pub fn int_variable(&mut self, name: String, (low, high): (i128, i128)) -> Answer<Int> {
        if low >= high {
            return if low == high { Ok(Int::Known(low)) } else { Err(Stop::NoAnswer) };
        }
        let width = signed_width(low, high);
        let variable = self.terms.variable(name, width);
        let unbounded = Int::within(&mut self.terms, variable, signed_range(width));
        self.bounded(unbounded, low, high)
    }

    /// The integer, which has no answer outside the range.
    pub(super) fn bounded(&mut self, int: Int, low: i128, high: i128) -> Answer<Int> {
        for outside in [int.less(&mut self.terms, Int::Known(low)), Int::Known(high).less(&mut self.terms, int)] {
            self.fail_if(outside)?;
        }
        Ok(match int {
            Int::Known(_) => int,
            Int::Open(term, least, most) => Int::within(&mut self.terms, term, (low.max(least), high.min(most))),
        })
    }

    /// The value of a term, which has no answer past 128 bits.
    pub(super) fn int_of(&mut self, term: Term, signed: bool) -> Answer<Int> {
        if let Term::Known(bits) = term {
            return (if signed { bits.signed() } else { bits.unsigned() }).map(Int::Known).ok_or(Stop::NoAnswer);
        }
        let term = if signed { term } else { self.terms.resize(term, false, term.width() + 1) };
        if term.width() > 128 {
            let low = self.terms.extract(term, 0, 128);
            let extended = self.terms.resize(low, true, term.width());
            let fits = self.terms.equal(extended, term);
            self.require(fits)?;
        }
        let (low, high) = signed_range(term.width().min(128));
        Ok(Int::within(&mut self.terms, term, (if signed { low } else { 0 }, high)))
    }

    /// A count of bits, of which any from `limit` up is as good as `limit`.
    pub(super) fn amount(&mut self, amount: Int, limit: u32) -> Answer<Int> {
        let (amount, limit) = (self.bounded(amount, 0, i128::MAX)?, Int::Known(limit.into()));
        let is_small = amount.less(&mut self.terms, limit);
        Ok(match amount.or_else(&mut self.terms, is_small, limit) {
            Int::Open(term, low, _) => Int::within(&mut self.terms, term, (low, limit.range().0)),
            known => known,
        })
    }

    pub(super) fn arithmetic(&mut self, operation: Arithmetic, a: Int, mut b: Int) -> Answer<Int> {
        use Arithmetic::{Add, And, Div, Mul, Or, Rem, Shl, Shr, Sub, Xor};
        if let (Int::Known(a), Int::Known(b)) = (a, b) {
            return fold(operation, a, b).map(Int::Known).ok_or(Stop::NoAnswer);
        }
        match operation {
            Shl => b = self.bounded(b, 0, 127)?,
            Shr => b = self.amount(b, 127)?,
            Div | Rem => {
                let is_zero = b.equal(&mut self.terms, Int::Known(0));
                self.fail_if(is_zero)?;
            }
            _ => {}
        }
        let ((a_low, a_high), (b_low, b_high)) = (a.range(), b.range());
        let corners = || {
            let [w, x, y, z] = [(a_low, b_low), (a_low, b_high), (a_high, b_low), (a_high, b_high)]
                .map(|(a, b)| fold(operation, a, b));
            Some((w?.min(x?).min(y?).min(z?), w?.max(x?).max(y?).max(z?)))
        };
        let widest = a.width().max(b.width());
        let (op, width, range) = match operation {
            Add => (Op::Add, widest + 1, corners()),
            Sub => (Op::Sub, widest + 1, corners()),
            Mul => (Op::Mul, a.width() + b.width(), corners()),
            Shl => (Op::Shl, widest + b_high as u32, corners()),
            Shr => (Op::AShr, widest, corners()),
            Div if a_low >= 0 && b_low > 0 => (Op::UDiv, widest, corners()),
            Rem if a_low >= 0 && b_low > 0 => (Op::URem, widest, Some((0, a_high.min(b_high - 1)))),
            Div => (Op::SDiv, widest + 1, None),
            Rem => (Op::SRem, widest, Some((a_low.min(0), a_high.max(0)))),
            And => {
                let bounds = [(a_low, a_high), (b_low, b_high)].into_iter().filter(|(low, _)| *low >= 0);
                (Op::And, widest, bounds.map(|(_, high)| (0, high)).min())
            }
            Or | Xor => {
                let range = (a_low >= 0 && b_low >= 0).then(|| (0, signed_range(widest).1));
                (if operation == Or { Op::Or } else { Op::Xor }, widest, range)
            }
        };
        let (a, b) = (a.at(&mut self.terms, width), b.at(&mut self.terms, width));
        let result = self.terms.binary(op, a, b);
        match range {
            Some(range) => Ok(Int::within(&mut self.terms, result, range)),
            None => self.int_of(result, true),
        }
    }
}
