//! Bit-vector terms, shared and folded as they are made. A condition is a term of one bit.

use combine_values::{Bits, float};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::FloatFormat;

/// A fixed-width value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    /// A constant.
    Known(Bits),
    /// Something that depends on variables.
    Open {
        /// Its node in [`Terms`]. A node's arguments come before it.
        id: u32,
        /// Its width.
        width: u32,
    },
}

impl Term {
    /// The low bits of `value`.
    pub fn number(value: i128, width: u32) -> Self {
        Self::Known(Bits::from_signed(value, width))
    }

    /// The number of bits.
    pub fn width(self) -> u32 {
        match self {
            Self::Known(bits) => bits.width(),
            Self::Open { width, .. } => width,
        }
    }

    /// The constant, if it is one.
    pub fn known(self) -> Option<Bits> {
        if let Self::Known(bits) = self { Some(bits) } else { None }
    }

    /// Whether no bit is set; of a condition, whether it is known to be false.
    pub fn is_zero(self) -> bool {
        self.known().is_some_and(|bits| bits == Bits::zero(bits.width()))
    }

    /// Whether every bit is set; of a condition, whether it is known to be true.
    pub fn is_ones(self) -> bool {
        self.known().is_some_and(|bits| !bits == Bits::zero(bits.width()))
    }

    fn rank(self) -> u32 {
        if let Self::Open { id, .. } = self { id } else { u32::MAX }
    }
}

impl From<bool> for Term {
    fn from(truth: bool) -> Self {
        Self::Known(Bits::new(truth.into(), 1))
    }
}

/// An operation, with SMT-LIB's meaning: shifts saturate, and a division by zero has a fixed answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Op {
    /// An unknown function, by the index of its name. With no arguments it is a variable.
    Unknown(u32),
    Not,
    And,
    Or,
    Xor,
    Add,
    Sub,
    Mul,
    UDiv,
    URem,
    SDiv,
    SRem,
    Shl,
    LShr,
    AShr,
    Equal,
    Below,
    Less,
    Ite,
    /// The bits from this one up.
    Extract(u32),
    /// The low part, then the high part.
    Concat,
    SignExtend,
    Float(FloatOp),
}

/// An operation on the bits of floats. Every NaN that it gives is the plain quiet one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum FloatOp {
    Add,
    Mul,
    Div,
    Fma,
    Sqrt,
    Convert,
    FromInteger {
        signed: bool,
    },
    /// Any value where the integer does not fit.
    ToInteger {
        signed: bool,
    },
}

impl FloatOp {
    /// The result as the runtime computes it, NaN payloads included.
    pub fn compute(self, args: &[Bits], width: u32) -> Option<Bits> {
        match self {
            Self::Add => float::add(args[0], args[1]),
            Self::Mul => float::mul(args[0], args[1]),
            Self::Div => float::div(args[0], args[1]),
            Self::Fma => float::fma(args[0], args[1], args[2]),
            Self::Sqrt => float::sqrt(args[0]),
            Self::Convert => float::convert(args[0], width),
            Self::FromInteger { signed } => float::from_integer(args[0], signed, width),
            Self::ToInteger { signed } => float::to_integer(args[0], signed, width),
        }
    }
}

impl Op {
    /// The result on constants, unless the operation is unknown.
    pub fn fold(self, args: &[Bits], width: u32) -> Option<Bits> {
        let (a, b) = (*args.first()?, *args.last()?);
        let truth = |truth: bool| Bits::new(truth.into(), 1);
        let amount = || b.unsigned().map_or(width, |amount| amount.min(width.into()) as u32);
        Some(match self {
            Self::Unknown(_) => return None,
            Self::Not => !a,
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::Add => a + b,
            Self::Sub => a - b,
            Self::Mul => a * b,
            Self::UDiv => a.udiv(b).unwrap_or_else(|| !b),
            Self::URem => a.urem(b).unwrap_or(a),
            Self::SDiv => a.sdiv(b).unwrap_or_else(|| Bits::from_signed(if a.is_negative() { 1 } else { -1 }, width)),
            Self::SRem => a.srem(b).unwrap_or(a),
            Self::Shl => a << amount(),
            Self::LShr => a.lshr(amount()),
            Self::AShr => a.ashr(amount()),
            Self::Equal => truth(a == b),
            Self::Below => truth(a.unsigned_cmp(b).is_lt()),
            Self::Less => truth(a.signed_cmp(b).is_lt()),
            Self::Ite => {
                if a.low() == 1 {
                    args[1]
                } else {
                    b
                }
            }
            Self::Extract(offset) => a.extract(offset, width),
            Self::Concat => a.concat(b),
            Self::SignExtend => a.sext(width),
            Self::Float(op @ FloatOp::ToInteger { .. }) => op.compute(args, width).unwrap_or(Bits::zero(width)),
            Self::Float(op) => {
                let (result, format) = (op.compute(args, width)?, FloatFormat::of(width)?);
                if format.is_nan(result) { format.quiet_nan() } else { result }
            }
        })
    }

    /// Whether the order of its two arguments does not matter.
    pub fn commutes(self) -> bool {
        use FloatOp::{Add, Mul};
        matches!(self, Self::And | Self::Or | Self::Xor | Self::Add | Self::Mul | Self::Equal | Self::Float(Add | Mul))
    }
}

/// An operation and its arguments.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    /// The operation.
    pub op: Op,
    /// The width of the result.
    pub width: u32,
    /// The arguments.
    pub args: Vec<Term>,
}

/// The nodes of all open terms.
#[derive(Default)]
pub struct Terms {
    nodes: IndexSet<Node, FxBuildHasher>,
    names: IndexSet<String, FxBuildHasher>,
    /// The case being looked at: making one of these terms again gives its value.
    pub pins: Vec<(Term, Bits)>,
}

impl Terms {
    /// The node of an open term.
    pub fn node(&self, term: Term) -> Option<&Node> {
        self.nodes.get_index(term.rank() as usize)
    }

    /// The name of a variable or an unknown function.
    pub fn name(&self, term: Term) -> Option<&str> {
        if let Op::Unknown(name) = self.node(term)?.op { Some(&self.names[name as usize]) } else { None }
    }

    /// Every variable that was made, the oldest first.
    pub fn all_variables(&self) -> impl Iterator<Item = Term> {
        let variables = self.nodes.iter().zip(0..).filter(|(node, _)| node.args.is_empty());
        variables.map(|(node, id)| Term::Open { id, width: node.width })
    }

    /// Whether the term is a variable.
    pub fn is_variable(&self, term: Term) -> bool {
        self.node(term).is_some_and(|node| node.args.is_empty())
    }

    /// The variable of this name and width.
    pub fn variable(&mut self, name: impl Into<String>, width: u32) -> Term {
        self.unknown(name, &[], width)
    }

    /// A function of which nothing is known but that it is one.
    pub fn unknown(&mut self, name: impl Into<String>, args: &[Term], width: u32) -> Term {
        let name = self.names.insert_full(name.into()).0 as u32;
        self.intern(Op::Unknown(name), args, width)
    }

    fn intern(&mut self, op: Op, args: &[Term], width: u32) -> Term {
        let id = self.nodes.insert_full(Node { op, width, args: args.to_vec() }).0 as u32;
        let term = Term::Open { id, width };
        self.pins.iter().find(|(pinned, _)| *pinned == term).map_or(term, |(_, value)| Term::Known(*value))
    }

    /// The condition that `pins` states. It forgets them, since it has to speak of the terms themselves.
    pub fn take_pins(&mut self) -> Term {
        let pins = std::mem::take(&mut self.pins);
        let equal: Vec<_> = pins.into_iter().map(|(term, value)| self.equal(term, Term::Known(value))).collect();
        self.all(equal)
    }

    /// The operation on these arguments.
    pub fn make(&mut self, op: Op, args: &[Term], width: u32) -> Term {
        let folded = match *args {
            [Term::Known(a)] => op.fold(&[a], width),
            [Term::Known(a), Term::Known(b)] => op.fold(&[a, b], width),
            [Term::Known(a), Term::Known(b), Term::Known(c)] => op.fold(&[a, b, c], width),
            [a, b] if op.commutes() && a.rank() > b.rank() => return self.make(op, &[b, a], width),
            _ => None,
        };
        folded
            .map(Term::Known)
            .or_else(|| self.simplify(op, args, width))
            .unwrap_or_else(|| self.intern(op, args, width))
    }

    fn parts(&self, term: Term) -> Option<(Op, Term, Term)> {
        let node = self.node(term)?;
        Some((node.op, *node.args.first()?, *node.args.last()?))
    }

    /// Brings products into one form, since no solver sees through a wide multiplier.
    fn simplify_product(&mut self, op: Op, a: Term, b: Term) -> Option<Term> {
        let factors = |term| self.parts(term).filter(|(op, ..)| *op == Op::Mul).map(|(_, x, y)| (x, y));
        if op == Op::And {
            let mask = factors(a).and(b.known()).filter(|mask| *mask == Bits::mask(mask.count_ones(), mask.width()))?;
            let low = self.extract(a, 0, mask.count_ones());
            return Some(self.resize(low, false, a.width()));
        }
        if op == Op::Add {
            let ((w, x), (y, z)) = factors(a).zip(factors(b))?;
            let orders = [(w, x, y, z), (w, x, z, y), (x, w, y, z), (x, w, z, y)];
            let (common, first, _, second) = orders.into_iter().find(|(one, _, other, _)| one == other)?;
            let sum = self.binary(Op::Add, first, second);
            return Some(self.binary(Op::Mul, common, sum));
        }
        if let (Some((x, signed)), Some((y, is_also_signed))) = (self.extension(a), self.extension(b))
            && signed == is_also_signed
            && x.width() + y.width() < a.width()
        {
            let [x, y] = [x, y].map(|factor| self.resize(factor, signed, x.width() + y.width()));
            let exact = self.binary(Op::Mul, x, y);
            return Some(self.resize(exact, signed, a.width()));
        }
        let (other, (inner, x, y)) = [(a, b), (b, a)].into_iter().find_map(|(other, factor)| {
            let is_outer = |&(inner, x, y): &(Op, Term, Term)| match inner {
                Op::Sub => x.is_zero(),
                Op::Mul => other.rank() < y.rank() && [other, x, y].iter().all(|factor| factors(*factor).is_none()),
                _ => inner == Op::Shl,
            };
            Some((other, self.parts(factor).filter(is_outer)?))
        })?;
        // A negation, a shift, or the youngest of three factors comes last.
        let product = self.binary(Op::Mul, other, if inner == Op::Sub { y } else { x });
        Some(if inner == Op::Sub { self.negate(product) } else { self.binary(inner, product, y) })
    }

    /// What the term is an extension of, and whether with the sign.
    fn extension(&self, term: Term) -> Option<(Term, bool)> {
        let (op, low, high) = self.parts(term)?;
        (op == Op::SignExtend || op == Op::Concat && high.is_zero()).then_some((low, op == Op::SignExtend))
    }

    /// A simpler term for the same value. The prover trusts these identities, so a test runs them on random inputs.
    fn simplify(&mut self, op: Op, args: &[Term], width: u32) -> Option<Term> {
        let (a, b) = (*args.first()?, *args.last()?);
        let zero = || Term::number(0, width);
        let power = b.known().filter(|b| b.count_ones() == 1).map(Bits::trailing_zeros);
        let are_opposite = || matches!(self.parts(b), Some((Op::Not, inner, _)) if inner == a);
        Some(match op {
            Op::Not => self.parts(a).filter(|(op, ..)| *op == Op::Not)?.1,
            Op::And if b.is_zero() || are_opposite() => zero(),
            Op::Or if b.is_ones() || are_opposite() => Term::number(-1, width),
            Op::And | Op::Or if a == b => a,
            Op::And if b.is_ones() => a,
            Op::Or | Op::Xor | Op::Add | Op::Sub | Op::Shl | Op::LShr | Op::AShr if b.is_zero() => a,
            Op::Xor | Op::Sub | Op::Below | Op::Less if a == b => zero(),
            Op::Xor if b.is_ones() => self.not(a),
            Op::Mul | Op::Below if b.is_zero() => zero(),
            Op::Shl | Op::LShr | Op::AShr | Op::URem | Op::SRem if a.is_zero() => a,
            Op::UDiv | Op::SDiv if a.is_zero() => {
                let is_by_zero = self.equal(b, a);
                self.resize(is_by_zero, true, width)
            }
            Op::Mul | Op::UDiv if power.is_some() => {
                let shift = if op == Op::Mul { Op::Shl } else { Op::LShr };
                self.binary(shift, a, Term::number(power?.into(), width))
            }
            Op::Mul if b.is_ones() => self.negate(a),
            Op::Mul | Op::Add | Op::And => self.simplify_product(op, a, b)?,
            Op::URem => self.and(a, Term::Known(Bits::mask(power?, width))),
            // A solver would build a whole divider.
            Op::SDiv | Op::SRem => {
                let divisor = b.known().filter(|b| b.abs().count_ones() == 1)?;
                let (is_negative, negated) = (self.bit(a, width - 1), self.negate(a));
                let magnitude = self.ite(is_negative, negated, a);
                let unsigned = if op == Op::SDiv { Op::UDiv } else { Op::URem };
                let result = self.binary(unsigned, magnitude, Term::Known(divisor.abs()));
                let flips = self.binary(Op::Xor, is_negative, (op == Op::SDiv && divisor.is_negative()).into());
                let negated = self.negate(result);
                self.ite(flips, negated, result)
            }
            // There and back again is a mask, which a solver finds far easier than two shifters.
            Op::Shl | Op::LShr | Op::AShr if b.known().is_none() => {
                let is_back =
                    |inner| if op == Op::Shl { matches!(inner, Op::LShr | Op::AShr) } else { inner == Op::Shl };
                let (_, value, _) = self.parts(a).filter(|&(inner, _, amount)| is_back(inner) && amount == b)?;
                let mask = self.binary(if op == Op::Shl { op } else { Op::LShr }, Term::number(-1, width), b);
                let kept = self.and(value, mask);
                if op != Op::AShr {
                    return Some(kept);
                }
                let lower = self.binary(Op::LShr, mask, Term::number(1, width));
                let (sign, above) = (self.unless(kept, lower), self.not(mask));
                let (is_positive, filled) = (self.equal(sign, zero()), self.or(value, above));
                self.ite(is_positive, kept, filled)
            }
            Op::Shl | Op::LShr | Op::AShr => {
                let limit = width - u32::from(op == Op::AShr);
                let amount = b.known()?.unsigned().map_or(limit, |amount| amount.min(limit.into()) as u32);
                if amount == width {
                    return Some(zero());
                }
                let kept = self.extract(a, if op == Op::Shl { 0 } else { amount }, width - amount);
                match op {
                    Op::Shl => self.concat(Term::number(0, amount), kept),
                    _ => self.resize(kept, op == Op::AShr, width),
                }
            }
            Op::Float(op @ (FloatOp::Add | FloatOp::Mul)) => self.simplify_float(op, a, b.known()?)?,
            Op::Concat if b.is_zero() => {
                self.extension(a).filter(|(_, signed)| !signed).map(|(low, _)| self.resize(low, false, width))?
            }
            Op::Equal if a == b => true.into(),
            Op::Equal if a.width() == 1 && b.known().is_some() => {
                if b.is_ones() {
                    a
                } else {
                    self.not(a)
                }
            }
            Op::Ite if a.is_ones() || args[1] == b => args[1],
            Op::Ite if a.is_zero() => b,
            Op::Ite if width == 1 && b.is_zero() => self.and(a, args[1]),
            Op::Ite if width == 1 && args[1].is_ones() => self.or(a, b),
            Op::Ite if width == 1 && args[1].is_zero() => self.unless(b, a),
            Op::Ite if width == 1 && b.is_ones() => {
                let fails = self.unless(a, args[1]);
                self.not(fails)
            }
            Op::Extract(_) | Op::SignExtend if width == a.width() => a,
            Op::SignExtend => self.extension(a).map(|(low, signed)| self.resize(low, signed, width))?,
            Op::Extract(offset) => match self.parts(a)? {
                (Op::Extract(first), inner, _) => self.extract(inner, first + offset, width),
                (Op::Concat | Op::SignExtend, low, _) if offset + width <= low.width() => {
                    self.extract(low, offset, width)
                }
                (Op::Concat, low, high) if offset >= low.width() => self.extract(high, offset - low.width(), width),
                (Op::Concat | Op::SignExtend, low, _) if offset == 0 => self.resize(low, self.extension(a)?.1, width),
                // Low bits depend on low bits alone, so a narrow product and a wide one become one term.
                (Op::Mul, left, right) if offset == 0 => {
                    let [left, right] = [left, right].map(|factor| self.extract(factor, 0, width));
                    self.binary(Op::Mul, left, right)
                }
                _ => return None,
            },
            _ => return None,
        })
    }

    /// An operation on two terms of one width.
    pub fn binary(&mut self, op: Op, a: Term, b: Term) -> Term {
        self.make(op, &[a, b], if matches!(op, Op::Equal | Op::Below | Op::Less) { 1 } else { a.width() })
    }

    /// `~a`.
    pub fn not(&mut self, a: Term) -> Term {
        self.make(Op::Not, &[a], a.width())
    }

    /// `-a`.
    pub fn negate(&mut self, a: Term) -> Term {
        self.binary(Op::Sub, Term::number(0, a.width()), a)
    }

    /// `a & b`.
    pub fn and(&mut self, a: Term, b: Term) -> Term {
        self.binary(Op::And, a, b)
    }

    /// `a & ~b`.
    pub fn unless(&mut self, a: Term, b: Term) -> Term {
        let b = self.not(b);
        self.and(a, b)
    }

    /// `a | b`.
    pub fn or(&mut self, a: Term, b: Term) -> Term {
        self.binary(Op::Or, a, b)
    }

    /// Whether all the conditions hold.
    pub fn all(&mut self, conditions: impl IntoIterator<Item = Term>) -> Term {
        conditions.into_iter().fold(true.into(), |all, condition| self.and(all, condition))
    }

    /// Whether one of the conditions holds.
    pub fn any(&mut self, conditions: impl IntoIterator<Item = Term>) -> Term {
        conditions.into_iter().fold(false.into(), |any, condition| self.or(any, condition))
    }

    /// `a == b`.
    pub fn equal(&mut self, a: Term, b: Term) -> Term {
        self.binary(Op::Equal, a, b)
    }

    /// `condition ? then : otherwise`.
    pub fn ite(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        self.make(Op::Ite, &[condition, then, otherwise], then.width())
    }

    /// The `width` bits from `offset` up.
    pub fn extract(&mut self, a: Term, offset: u32, width: u32) -> Term {
        self.make(Op::Extract(offset), &[a], width)
    }

    /// One bit.
    pub fn bit(&mut self, a: Term, index: u32) -> Term {
        self.extract(a, index, 1)
    }

    /// `low`, with `high` above it.
    pub fn concat(&mut self, low: Term, high: Term) -> Term {
        match (low.width(), high.width()) {
            (0, _) => high,
            (_, 0) => low,
            (below, above) => self.make(Op::Concat, &[low, high], below + above),
        }
    }

    /// The parts end to end, the first lowest.
    pub fn join(&mut self, parts: impl IntoIterator<Item = Term>) -> Term {
        parts.into_iter().reduce(|low, high| self.concat(low, high)).expect("a value has at least one part")
    }

    /// `a`, cut or extended.
    pub fn resize(&mut self, a: Term, signed: bool, width: u32) -> Term {
        match a {
            Term::Known(bits) => Term::Known(if signed { bits.sext(width) } else { bits.zext(width) }),
            _ if width <= a.width() => self.extract(a, 0, width),
            _ if signed => self.make(Op::SignExtend, &[a], width),
            _ => self.concat(a, Term::number(0, width - a.width())),
        }
    }

    /// The chunks of `a` in the opposite order.
    pub fn reverse(&mut self, a: Term, chunk: u32) -> Term {
        if let Term::Known(bits) = a {
            return Term::Known(bits.reverse(chunk));
        }
        let chunks: Vec<_> = (0..a.width() / chunk).rev().map(|index| self.extract(a, index * chunk, chunk)).collect();
        self.join(chunks)
    }

    /// The open terms that `roots` are made of, each after its arguments.
    pub fn cone(&self, roots: impl IntoIterator<Item = Term>) -> Vec<Term> {
        let (mut pending, mut seen, mut cone) = (Vec::from_iter(roots), FxHashSet::default(), Vec::new());
        while let Some(term) = pending.pop() {
            if let Some(node) = self.node(term).filter(|_| seen.insert(term.rank())) {
                pending.extend(&node.args);
                cone.push(term);
            }
        }
        cone.sort_unstable_by_key(|term| term.rank());
        cone
    }

    /// The variables that `roots` depend on, the oldest first.
    pub fn variables(&self, roots: impl IntoIterator<Item = Term>) -> Vec<Term> {
        self.cone(roots).into_iter().filter(|term| self.is_variable(*term)).collect()
    }

    /// Makes `root` again from the bottom up. `replace` sees each term with its new arguments, and may give another.
    pub fn rewrite(&mut self, root: Term, mut replace: impl FnMut(&mut Self, Term, &Node) -> Option<Term>) -> Term {
        let mut made = FxHashMap::default();
        for term in self.cone([root]) {
            let mut node = self.nodes[term.rank() as usize].clone();
            let mut is_changed = false;
            for arg in &mut node.args {
                if let Some(&new) = made.get(&arg.rank()) {
                    (*arg, is_changed) = (new, true);
                }
            }
            if let Some(new) = replace(self, term, &node) {
                made.insert(term.rank(), new);
            } else if is_changed {
                made.insert(term.rank(), self.make(node.op, &node.args, node.width));
            }
        }
        made.get(&root.rank()).copied().unwrap_or(root)
    }

    /// `root`, with these terms for these variables.
    pub fn substitute(&mut self, root: Term, values: &FxHashMap<Term, Term>) -> Term {
        if values.is_empty() { root } else { self.rewrite(root, |_, term, _| values.get(&term).copied()) }
    }
}
