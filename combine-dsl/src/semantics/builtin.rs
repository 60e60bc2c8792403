//! The functions that the prelude declares `builtin`.

use combine_values::{Bits, Predicate, Ty, float};

use super::{Answer, Evaluator, FloatFormat, FloatOp, Int, Lane, Op, Stop, Term, Value, World};
use crate::program::Arithmetic;

fn within(value: &Value, low: u32, high: u32) -> Answer<u32> {
    let value = u32::try_from(value.int().concrete()?).ok();
    value.filter(|value| (low..=high).contains(value)).ok_or(Stop::NoAnswer)
}

fn truth(value: &Value) -> Answer<bool> {
    value.bits().known().map(|bits| bits.low() == 1).ok_or(Stop::Split(value.bits()))
}

fn format_of(width: u32) -> Answer<FloatFormat> {
    FloatFormat::of(width).ok_or(Stop::NoAnswer)
}

impl<W: World> Evaluator<'_, W> {
    pub(super) fn builtin(&mut self, name: &str, args: &[Value]) -> Answer<Value> {
        let ty = || args[0].ty();
        Ok(match name {
            "bits" => Value::number(ty().bits()),
            // Meanings take a scalable vector at its shortest.
            "lanes" if ty().is_scalable() && self.lane.is_none() => return Err(Stop::NoAnswer),
            "lanes" => Value::number(ty().lanes()),
            "is_vector" => ty().is_vector().into(),
            "is_scalable" => ty().is_scalable().into(),
            "is_pointer" => ty().is_pointer().into(),
            "address_space" => Value::number(ty().address_space()),
            "elem" => Value::Type(ty().elem()),
            "scalar" => Value::Type(Ty::scalar(self.width(&args[0])?)),
            "vector" => Value::Type(args[1].ty().elem().vector(within(&args[0], 1, Ty::MAX_LANES)?)),
            "with_elem" => Value::Type(ty().with_elem(args[1].ty().elem())),
            "uint" | "sint" => Value::Int(self.int_of(args[0].bits(), name == "sint")?),
            "leading_zeros" | "trailing_zeros" | "count_ones" => Value::Int(self.count(name, args[0].bits())),
            "code" => args[0].clone(),
            "predicate" => Value::Int(self.predicate(args[0].int())?),
            _ => Value::Bits(self.constant_builtin(name, args)?),
        })
    }

    fn constant_builtin(&mut self, name: &str, args: &[Value]) -> Answer<Term> {
        let (a, b) = (|| args[0].bits(), || args[1].bits());
        Ok(match name {
            "wrap" | "fit" => {
                let (width, mut value) = (self.width(&args[1])?, args[0].int());
                if name == "fit" && width < 128 {
                    value = self.bounded(value, -1 << (width - 1), i128::MAX >> (127 - width))?;
                }
                value.at(&mut self.terms, width)
            }
            "low_bits" => {
                let above = self.shift(Op::Shl, Term::number(-1, self.width(&args[1])?), args[0].int())?;
                self.terms.not(above)
            }
            "zext" | "sext" => self.terms.resize(a(), name == "sext", self.width(&args[1])?),
            "lshr" => self.shift(Op::LShr, a(), args[1].int())?,
            "ashr" => self.shift(Op::AShr, a(), args[1].int())?,
            "below" => self.same_width(Op::Below, a(), b())?,
            "less" => self.same_width(Op::Less, a(), b())?,
            "udiv" => self.divide(Op::UDiv, a(), b())?,
            "urem" => self.divide(Op::URem, a(), b())?,
            "sdiv" => self.divide(Op::SDiv, a(), b())?,
            "srem" => self.divide(Op::SRem, a(), b())?,
            "reverse" => match self.width(&args[1])? {
                chunk if a().width().is_multiple_of(chunk) => self.terms.reverse(a(), chunk),
                _ => return Err(Stop::NoAnswer),
            },
            "poison" => self.read(Lane { value: Term::number(0, args[0].ty().bits()), poison: true.into() }),
            "undef" => self.world.choose(&mut self.terms, args[0].ty().bits()),
            "is_poison" => self.lane_of(args[0].reg(), args[1].int())?.poison,
            "may_differ" => self.world.may_differ(&mut self.terms, args[0].reg()),
            "slice" | "slice_mirrored" => {
                self.slice(&args[0], args[1].int(), self.width(&args[2])?, name != "slice")?
            }
            _ => self.float_builtin(name, args)?,
        })
    }

    fn float_builtin(&mut self, name: &str, args: &[Value]) -> Answer<Term> {
        let a = args[0].bits();
        let floats = || {
            let floats: Vec<_> = args.iter().map(Value::bits).collect();
            format_of(a.width())?;
            if floats.iter().all(|float| float.width() == a.width()) { Ok(floats) } else { Err(Stop::NoAnswer) }
        };
        let op = match name {
            "fadd" => FloatOp::Add,
            "fmul" => FloatOp::Mul,
            "fdiv" => FloatOp::Div,
            "fma" => FloatOp::Fma,
            "fsqrt" if a.width() > 64 => return Err(Stop::NoAnswer),
            "fsqrt" => FloatOp::Sqrt,
            "fsub" => {
                let b = floats()?[1];
                if let (Term::Known(a), Term::Known(b)) = (a, b) {
                    return float::sub(a, b).map(Term::Known).ok_or(Stop::NoAnswer);
                }
                let negated = self.terms.flip_sign(b, true.into());
                return self.rounded(FloatOp::Add, &[a, negated], a.width());
            }
            "fless" => return Ok(self.terms.float_less(a, floats()?[1], format_of(a.width())?)),
            "fconvert" => {
                format_of(a.width())?;
                return self.rounded(FloatOp::Convert, &[a], self.width(&args[1])?);
            }
            "float_of" if a.width() > 128 => return Err(Stop::NoAnswer),
            "float_of" => {
                return self.rounded(FloatOp::FromInteger { signed: truth(&args[1])? }, &[a], self.width(&args[2])?);
            }
            "fits_integer" | "integer_of" => {
                let (signed, width) = (truth(&args[1])?, within(&args[2], 1, 128)?);
                let fits = self.terms.fits_integer(a, signed, width, format_of(a.width())?);
                if name == "fits_integer" {
                    return Ok(fits);
                }
                self.require(fits)?;
                return Ok(self.terms.make(Op::Float(FloatOp::ToInteger { signed }), &[a], width));
            }
            _ => return Err(Stop::Unknown(format!("the builtin `{name}` has no semantics").into())),
        };
        self.rounded(op, &floats()?, a.width())
    }

    fn rounded(&mut self, op: FloatOp, args: &[Term], width: u32) -> Answer<Term> {
        let format = format_of(width)?;
        if let Some(known) = args.iter().map(|arg| arg.known()).collect::<Option<Vec<_>>>() {
            return op.compute(&known, width).map(Term::Known).ok_or(Stop::NoAnswer);
        }
        let result = self.terms.make(Op::Float(op), args, width);
        if self.lane.is_some() {
            return Ok(result);
        }
        // A rule computes with the runtime's arithmetic, whose NaNs have payloads that terms do not model.
        let payload = self.terms.variable(format!("payload {result:?}"), width);
        Ok(self.terms.any_nan(result, payload, format))
    }

    pub(super) fn width(&self, value: &Value) -> Answer<u32> {
        within(value, 1, Ty::MAX_BITS)
    }

    pub(super) fn same_width(&mut self, op: Op, a: Term, b: Term) -> Answer<Term> {
        if a.width() == b.width() { Ok(self.terms.binary(op, a, b)) } else { Err(Stop::NoAnswer) }
    }

    pub(super) fn shift(&mut self, op: Op, a: Term, amount: Int) -> Answer<Term> {
        let amount = self.amount(amount, a.width())?.at(&mut self.terms, a.width());
        Ok(self.terms.binary(op, a, amount))
    }

    fn divide(&mut self, op: Op, a: Term, b: Term) -> Answer<Term> {
        let is_zero = self.terms.equal(b, Term::number(0, b.width()));
        self.fail_if(is_zero)?;
        self.same_width(op, a, b)
    }

    pub(super) fn predicate(&mut self, code: Int) -> Answer<Int> {
        let code = self.bounded(code, 0, 29)?;
        for invalid in (0..30).filter(|code| Predicate::from_code(*code).is_none()) {
            let is_invalid = code.equal(&mut self.terms, Int::Known(invalid.into()));
            self.fail_if(is_invalid)?;
        }
        Ok(code)
    }

    fn count(&mut self, name: &str, a: Term) -> Int {
        let width = a.width();
        if let Term::Known(bits) = a {
            return Int::Known(i128::from(match name {
                "leading_zeros" => bits.leading_zeros(),
                "trailing_zeros" => bits.trailing_zeros(),
                _ => bits.count_ones(),
            }));
        }
        let digits = Int::Known(width.into()).width();
        let number = |value: u32| Term::number(value.into(), digits);
        let mut count = number(if name == "count_ones" { 0 } else { width });
        for zeros in (0..width).rev() {
            let bit = self.terms.bit(a, if name == "leading_zeros" { width - 1 - zeros } else { zeros });
            count = if name == "count_ones" {
                let one = self.terms.resize(bit, false, digits);
                self.terms.binary(Op::Add, count, one)
            } else {
                self.terms.ite(bit, number(zeros), count)
            };
        }
        Int::within(&mut self.terms, count, (0, width.into()))
    }

    fn slice(&mut self, parts: &Value, offset: Int, width: u32, is_mirrored: bool) -> Answer<Term> {
        let mut lanes = Vec::new();
        for reg in parts.regs() {
            lanes.extend_from_slice(reg.read()?);
        }
        let size: u32 = lanes.iter().map(|lane| lane.value.width()).sum();
        let offset = self.bounded(offset, 0, i128::from(size) - i128::from(width))?;
        let end = self.arithmetic(Arithmetic::Add, offset, Int::Known(width.into()))?;
        let (mut start, mut first, mut touched) = (0, None, Vec::new());
        for lane in lanes {
            let next = start + i128::from(lane.value.width());
            let sides = [offset.less(&mut self.terms, Int::Known(next)), Int::Known(start).less(&mut self.terms, end)];
            let overlaps = self.terms.all(sides);
            if !overlaps.is_zero() {
                let poison = self.terms.and(overlaps, lane.poison);
                let value = self.read(Lane { poison, ..lane });
                touched.push(if is_mirrored { self.terms.reverse(value, 1) } else { value });
                first.get_or_insert(start);
            }
            start = next;
        }
        let offset = self.arithmetic(Arithmetic::Sub, offset, Int::Known(first.ok_or(Stop::NoAnswer)?))?;
        let whole = self.terms.join(touched);
        let shifted = self.shift(Op::LShr, whole, offset)?;
        Ok(self.terms.resize(shifted, false, width))
    }
}

/// The constant that a pattern's literal stands for at this width, if there is one.
pub(super) fn literal(value: i128, width: u32) -> Answer<Term> {
    Some(Bits::from_signed(value, width)).filter(|bits| bits.is(value)).map(Term::Known).ok_or(Stop::NoAnswer)
}
