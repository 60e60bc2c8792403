//! What can be said of a float from its bits alone, which a solver finds far easier than float arithmetic.

use combine_values::Bits;

use super::{FloatOp, Op, Term, Terms};

/// A binary floating-point format.
#[derive(Clone, Copy, Debug)]
pub struct FloatFormat {
    /// All its bits.
    pub width: u32,
    /// The bits of the fraction.
    pub fraction: u32,
}

impl FloatFormat {
    /// The format of this width.
    pub fn of(width: u32) -> Option<Self> {
        let formats = [(16, 10), (32, 23), (64, 52), (128, 112)];
        formats.into_iter().find(|format| format.0 == width).map(|(width, fraction)| Self { width, fraction })
    }

    /// Positive infinity.
    pub fn infinity(self) -> Bits {
        Bits::mask(self.width - 1, self.width) ^ Bits::mask(self.fraction, self.width)
    }

    /// The quiet NaN with no payload.
    pub fn quiet_nan(self) -> Bits {
        self.infinity() | Bits::new(1 << (self.fraction - 1), self.width)
    }

    /// Whether these bits are a NaN.
    pub fn is_nan(self, bits: Bits) -> bool {
        (bits & Bits::mask(self.width - 1, self.width)).low() > self.infinity().low()
    }

    /// Two to this power, or infinity.
    pub fn power(self, exponent: u32) -> Bits {
        let bias = (1 << (self.width - self.fraction - 2)) - 1;
        Bits::new(u128::from((bias + exponent).min(2 * bias + 1)) << self.fraction, self.width)
    }
}

impl Terms {
    /// A float's sign bit, and the float without it.
    pub fn sign_and_magnitude(&mut self, a: Term) -> (Term, Term) {
        let rest = self.extract(a, 0, a.width() - 1);
        (self.bit(a, a.width() - 1), self.resize(rest, false, a.width()))
    }

    /// The float, negated if `condition` holds.
    pub fn flip_sign(&mut self, a: Term, condition: Term) -> Term {
        let sign = self.concat(Term::number(0, a.width() - 1), condition);
        self.binary(Op::Xor, a, sign)
    }

    /// Whether the float is a NaN.
    pub fn is_nan(&mut self, a: Term, format: FloatFormat) -> Term {
        let (_, magnitude) = self.sign_and_magnitude(a);
        self.binary(Op::Below, Term::Known(format.infinity()), magnitude)
    }

    /// `a`, or if that is a NaN, whichever NaN `choice` picks.
    pub fn any_nan(&mut self, a: Term, choice: Term, format: FloatFormat) -> Term {
        let (is_nan, picks_nan) = (self.is_nan(a, format), self.is_nan(choice, format));
        let nan = self.ite(picks_nan, choice, Term::Known(format.quiet_nan()));
        self.ite(is_nan, nan, a)
    }

    /// A sum with a zero, or a product with 1 or -1, neither of which rounds.
    pub(super) fn simplify_float(&mut self, op: FloatOp, a: Term, b: Bits) -> Option<Term> {
        let format = FloatFormat::of(a.width())?;
        let (sign, magnitude) = self.sign_and_magnitude(Term::Known(b));
        let number = match op {
            FloatOp::Mul if magnitude == Term::Known(format.power(0)) => self.flip_sign(a, sign),
            FloatOp::Add if magnitude.is_zero() => {
                let negative_zero = self.flip_sign(magnitude, true.into());
                let is_negative_zero = self.equal(a, negative_zero);
                self.ite(is_negative_zero, Term::Known(b), a)
            }
            _ => return None,
        };
        let is_nan = self.is_nan(a, format);
        Some(self.ite(is_nan, Term::Known(format.quiet_nan()), number))
    }

    pub(super) fn float_less(&mut self, a: Term, b: Term, format: FloatFormat) -> Term {
        let [left, right] = [a, b].map(|float| {
            let (sign, magnitude) = self.sign_and_magnitude(float);
            let negated = self.negate(magnitude);
            self.ite(sign, negated, magnitude)
        });
        let nans = [a, b].map(|float| self.is_nan(float, format));
        let (less, is_unordered) = (self.binary(Op::Less, left, right), self.any(nans));
        self.unless(less, is_unordered)
    }

    pub(super) fn fits_integer(&mut self, a: Term, signed: bool, width: u32, format: FloatFormat) -> Term {
        let digits = width - u32::from(signed);
        let above = format.power(digits);
        // The least magnitude that is too negative: one more than the least integer's, rounded up.
        let below = match signed {
            false => format.power(0),
            true if above == format.infinity() => above,
            true => above + Bits::new(1 << format.fraction.saturating_sub(digits), format.width),
        };
        let (sign, magnitude) = self.sign_and_magnitude(a);
        let limit = self.ite(sign, Term::Known(below), Term::Known(above));
        self.binary(Op::Below, magnitude, limit)
    }
}
