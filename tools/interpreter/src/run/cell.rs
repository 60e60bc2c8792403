//! What is known of one lane, or one byte of memory.

use std::fmt;

use combine_dsl::semantics::{Op, Term, Terms};
use combiner_runtime::Bits;
use rustc_hash::FxHashMap;

use super::Side;

/// A lane of a register, or a byte of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cell {
    /// The value, with zeros where it is open.
    pub bits: Bits,
    /// The bits that may be anything.
    pub open: Bits,
    /// Whether it is poison.
    pub is_poison: bool,
}

impl Cell {
    /// Exactly these bits.
    pub fn exactly(bits: Bits) -> Self {
        Self { bits, open: Bits::zero(bits.width()), is_poison: false }
    }

    /// A value of which nothing is known, not even whether it is poison.
    pub(super) fn unknown(side: Side, width: u32) -> Self {
        Self { is_poison: side == Side::Before, ..Self::partly(Bits::zero(width), !Bits::zero(width)) }
    }

    pub(super) fn partly(bits: Bits, open: Bits) -> Self {
        Self { bits: bits & !open, open, is_poison: false }
    }

    /// The value, if it is neither open nor poison.
    pub fn exact(self) -> Option<Bits> {
        (!self.is_poison && self.open.is(0)).then_some(self.bits)
    }

    /// Whether `other`, of a [`Side::After`] run, may stand in for this.
    pub fn allows(self, other: Self) -> bool {
        self.is_poison || !other.is_poison && ((self.bits ^ other.bits) & !self.open & !other.open).is(0)
    }

    pub(super) fn map(self, change: impl Fn(Bits) -> Bits) -> Self {
        Self { bits: change(self.bits), open: change(self.open), ..self }
    }

    /// This, with `high` above it.
    pub(super) fn concat(self, high: Self) -> Self {
        let (bits, open) = (self.bits.concat(high.bits), self.open.concat(high.open));
        Self { bits, open, is_poison: self.is_poison || high.is_poison }
    }

    /// The bits of `term` that do not depend on its variables, as far as a quick look shows.
    pub(super) fn of(term: Term, terms: &Terms) -> Self {
        let mut cells = FxHashMap::default();
        let get = |cells: &FxHashMap<Term, Self>, term: Term| term.known().map_or_else(|| cells[&term], Self::exactly);
        for part in if term.known().is_some() { Vec::new() } else { terms.cone([term]) } {
            let node = terms.node(part).expect("a cone holds open terms");
            let args: Vec<_> = node.args.iter().map(|arg| get(&cells, *arg)).collect();
            let cell = Self::apply(node.op, &args, node.width);
            cells.insert(part, cell.unwrap_or_else(|| Self::unknown(Side::After, node.width)));
        }
        get(&cells, term)
    }

    fn apply(op: Op, args: &[Self], width: u32) -> Option<Self> {
        let (a, b) = (*args.first()?, *args.last()?);
        let fold = |part: fn(&Self) -> Bits| op.fold(&args.iter().map(part).collect::<Vec<_>>(), width);
        let (least, most) = (|cell: &Self| cell.bits, |cell: &Self| cell.bits | cell.open);
        let truth = |truth: bool| Self::exactly(Bits::new(truth.into(), 1));
        Some(match op {
            _ if args.iter().all(|arg| arg.open.is(0)) => Self::exactly(fold(least)?),
            // Each bit of these only rises with the bits of the operands.
            Op::And | Op::Or | Op::Extract(_) | Op::Concat | Op::SignExtend => {
                Self::partly(fold(least)?, fold(least)? ^ fold(most)?)
            }
            Op::Shl | Op::LShr | Op::AShr if b.open.is(0) => Self::partly(fold(least)?, fold(least)? ^ fold(most)?),
            Op::Not | Op::Xor => Self::partly(fold(least)?, a.open | b.open),
            Op::Add | Op::Sub | Op::Mul => {
                Self::partly(fold(least)?, !Bits::mask((a.open | b.open).trailing_zeros(), width))
            }
            Op::Equal if !a.allows(b) => truth(false),
            Op::Below if most(&a).unsigned_cmp(least(&b)).is_lt() => truth(true),
            Op::Below if least(&a).unsigned_cmp(most(&b)).is_ge() => truth(false),
            Op::Ite if a.open.is(0) => args[if a.bits.is(0) { 2 } else { 1 }],
            Op::Ite => Self::partly(b.bits, args[1].open | b.open | (args[1].bits ^ b.bits)),
            _ => return None,
        })
    }
}

/// In hexadecimal, with `?` for a digit that has an open bit.
impl fmt::Display for Cell {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_poison {
            return out.write_str("poison");
        }
        out.write_str("0x")?;
        let digits = self.bits.width().div_ceil(4);
        (0..digits).rev().map(|digit| self.map(|bits| bits.zext(4 * digits).extract(4 * digit, 4))).try_for_each(
            |digit| if digit.open.is(0) { write!(out, "{:x}", digit.bits.low()) } else { out.write_str("?") },
        )
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    #[test]
    fn settled_bits_hold_whatever_the_open_ones_are() {
        use Op::{AShr, Add, And, Below, Equal, Ite, LShr, Less, Mul, Not, Or, Shl, SignExtend, Sub, Xor};
        let mut rng = Rng::with_seed(1);
        let binary = [And, Or, Xor, Add, Sub, Mul, Shl, LShr, AShr].map(|op| (op, vec![4, 4], 4));
        let compares = [Equal, Below, Less].map(|op| (op, vec![4, 4], 1));
        let others =
            [(Not, vec![4], 4), (SignExtend, vec![3], 5), (Ite, vec![1, 4, 4], 4), (Op::Extract(1), vec![4], 2)];
        for (op, widths, width) in binary.into_iter().chain(compares).chain(others) {
            for _ in 0..2000 {
                let mut any = |width| Bits::new(rng.u128(..), width);
                let values: Vec<_> = widths.iter().map(|&width| any(width)).collect();
                let open = |value: &Bits| Cell::partly(*value, any(value.width()) & any(value.width()));
                let cells: Vec<_> = values.iter().map(open).collect();
                let real = Cell::exactly(op.fold(&values, width).unwrap());
                assert!(Cell::apply(op, &cells, width).is_none_or(|cell| cell.allows(real)), "{op:?} {cells:?}");
            }
        }
    }
}
