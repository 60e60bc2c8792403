//! The flags of a machine instruction.

bitflags::bitflags! {
    /// The flags of a machine instruction. The bits rise in the order that MIR prints them.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u32 {
        /// Part of the prologue.
        const FRAME_SETUP = 1;
        /// Part of the epilogue.
        const FRAME_DESTROY = 1 << 1;
        /// A NaN operand or result makes poison.
        const NNAN = 1 << 2;
        /// An infinite operand or result makes poison.
        const NINF = 1 << 3;
        /// The sign of a zero does not matter.
        const NSZ = 1 << 4;
        /// A division may become a multiplication by the reciprocal.
        const ARCP = 1 << 5;
        /// The operation may be fused with another, which skips a rounding.
        const CONTRACT = 1 << 6;
        /// The function may be approximated.
        const AFN = 1 << 7;
        /// The operation may be reassociated.
        const REASSOC = 1 << 8;
        /// Unsigned wrapping makes poison.
        const NUW = 1 << 9;
        /// Signed wrapping makes poison.
        const NSW = 1 << 10;
        /// A remainder, or a one shifted out, makes poison.
        const EXACT = 1 << 11;
        /// The operation raises no floating-point exception.
        const NOFPEXCEPT = 1 << 12;
        /// The call must not be merged with another.
        const NOMERGE = 1 << 13;
        /// The condition is hard to predict.
        const UNPREDICTABLE = 1 << 14;
        /// The instruction is not convergent, whatever its opcode says.
        const NOCONVERGENT = 1 << 15;
        /// A negative operand makes poison.
        const NNEG = 1 << 16;
        /// A bit set in both operands makes poison.
        const DISJOINT = 1 << 17;
        /// Wrapping of an unsigned address by a signed offset makes poison.
        const NUSW = 1 << 18;
        /// Operands of different signs make poison.
        const SAMESIGN = 1 << 19;
        /// Leaving the object that a pointer points into makes poison.
        const INBOUNDS = 1 << 20;
    }
}

impl Flags {
    /// The fast-math flags.
    pub const FAST_MATH: Self = Self::from_bits_retain(0x7f << 2);
    /// The flags that never change what an instruction computes.
    pub const HINTS: Self = Self::NOFPEXCEPT.union(Self::UNPREDICTABLE);

    #[rustfmt::skip]
    const SPELLINGS: [&str; 21] = [
        "frame-setup", "frame-destroy", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc", "nuw", "nsw",
        "exact", "nofpexcept", "nomerge", "unpredictable", "noconvergent", "nneg", "disjoint", "nusw", "samesign",
        "inbounds",
    ];

    /// The flag that MIR and rules spell as `word`.
    pub fn parse(word: &str) -> Option<Self> {
        Self::SPELLINGS.iter().position(|spelling| *spelling == word).map(|bit| Self::from_bits_retain(1 << bit))
    }

    /// How each flag that is set is spelled, in MIR's order.
    pub fn spellings(self) -> impl Iterator<Item = &'static str> {
        self.iter().map(|flag| Self::SPELLINGS[flag.bits().trailing_zeros() as usize])
    }
}
