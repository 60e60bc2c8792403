//! The predicates of `G_ICMP` and `G_FCMP`.

/// A compare predicate: the set of outcomes for which the compare is true, and how it reads its operands.
///
/// Bit 0 is "equal", bit 1 "greater" and bit 2 "less". Bit 4 marks an integer predicate. Bit 3 is "signed" for an
/// integer predicate and "unordered" for a floating-point one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Predicate(u8);

/// MIR's spelling for each code; a code that is no predicate has none.
#[rustfmt::skip]
const SPELLINGS: [&str; 32] = [
    "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule", "une", "true",
    "", "eq", "ugt", "uge", "ult", "ule", "ne", "", "", "", "sgt", "sge", "slt", "sle", "", "",
];

#[allow(missing_docs)]
impl Predicate {
    pub const EQ: Self = Self(17);
    pub const UGT: Self = Self(18);
    pub const UGE: Self = Self(19);
    pub const ULT: Self = Self(20);
    pub const ULE: Self = Self(21);
    pub const NE: Self = Self(22);
    pub const SGT: Self = Self(26);
    pub const SGE: Self = Self(27);
    pub const SLT: Self = Self(28);
    pub const SLE: Self = Self(29);
}

impl Predicate {
    /// Every predicate, the floating-point ones first.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..32).filter_map(Self::from_code)
    }

    /// The predicate with this code.
    #[inline]
    pub const fn from_code(code: u8) -> Option<Self> {
        const VALID: u32 = 0x3c7e_ffff;
        if code < 32 && VALID >> code & 1 == 1 { Some(Self(code)) } else { None }
    }

    /// The predicate that [`Self::code`] gave `code` for, without the check of [`Self::from_code`].
    #[inline]
    pub const fn from_own_code(code: u8) -> Self {
        debug_assert!(Self::from_code(code).is_some());
        Self(code)
    }

    /// The predicate's five bits.
    #[inline]
    pub const fn code(self) -> u8 {
        self.0
    }

    /// Whether this is a predicate of `G_ICMP`.
    #[inline]
    pub const fn is_integer(self) -> bool {
        self.0 & 16 != 0
    }

    /// The predicate that gives the same answer for exchanged operands.
    #[inline]
    pub const fn swapped(self) -> Self {
        Self(self.0 & !6 | (self.0 & 2) << 1 | (self.0 & 4) >> 1)
    }

    /// The predicate that gives the opposite answer.
    #[inline]
    pub const fn inverse(self) -> Self {
        Self(self.0 ^ if self.is_integer() { 7 } else { 15 })
    }

    /// The word inside MIR's `intpred(...)` or `floatpred(...)`.
    pub const fn spelling(self) -> &'static str {
        SPELLINGS[self.0 as usize]
    }

    /// The predicate for the word inside `intpred(...)`, or inside `floatpred(...)`.
    pub fn parse(word: &str, integer: bool) -> Option<Self> {
        Self::all().find(|predicate| predicate.is_integer() == integer && predicate.spelling() == word)
    }

    /// The name in a rule. Floating-point predicates start with `f`, since both kinds have an `ult`.
    pub fn rule_name(self) -> String {
        format!("{}{}", if self.is_integer() { "" } else { "f" }, self.spelling())
    }

    /// The predicate that a rule names.
    pub fn from_rule_name(name: &str) -> Option<Self> {
        Self::parse(name, true).or_else(|| Self::parse(name.strip_prefix('f')?, false))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_code_with_a_spelling_is_a_predicate_and_stays_one() {
        for code in 0..32 {
            assert_eq!(Predicate::from_code(code).is_some(), !SPELLINGS[code as usize].is_empty());
        }
        for predicate in Predicate::all() {
            assert!(Predicate::all().any(|other| other == predicate.swapped()));
            assert!(Predicate::all().any(|other| other == predicate.inverse()));
            assert_eq!(Predicate::from_rule_name(&predicate.rule_name()), Some(predicate));
        }
        assert_eq!(Predicate::SLT.swapped(), Predicate::SGT);
        assert_eq!(Predicate::SLT.inverse(), Predicate::SGE);
    }
}
