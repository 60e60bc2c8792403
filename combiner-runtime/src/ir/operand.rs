//! Handles into a function's arenas, and the operands made of them.

use crate::Predicate;

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub u32);

        impl $name {
            /// The position in the function's arena. Handles count up from 0 in the order that they were added.
            #[inline]
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

handles! {
    /// A virtual register.
    Value;
    /// An instruction.
    Inst;
    /// A basic block.
    Block;
}

impl Inst {
    pub(crate) const NONE: Self = Self(u32::MAX);

    #[inline]
    pub(crate) fn get(self) -> Option<Self> {
        (self != Self::NONE).then_some(self)
    }
}

/// The register bank or register class of a value.
///
/// `1..=banks.len()` are the target's banks, in the order of [`crate::target::Target::banks`]. Higher numbers are
/// register classes, which only the host can tell apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Class(pub u16);

impl Class {
    /// Neither a bank nor a class.
    pub const NONE: Self = Self(0);
}

/// An operand that the host understands and rules pass on: a global, a stack object, a jump table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symbol {
    /// The host's handle for everything but the offset. Equal handles are equal symbols.
    pub origin: u32,
    /// The offset in bytes from a global.
    pub offset: i64,
    /// The size in bytes of a global variable that code can address directly, not through a table or per thread.
    pub direct_size: Option<u64>,
}

/// One operand in one word: a kind in the top three bits, then a handle, a code or an index into a pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operand(u32);

#[derive(Clone, Copy)]
pub(super) enum Tag {
    Value,
    Constant,
    Predicate,
    Block,
    Mask,
    Symbol,
}

impl Operand {
    /// How many values, constants or blocks a function may have.
    pub const LIMIT: usize = 1 << 29;
    /// What a debug instruction is left with when its register is gone: `$noreg`.
    pub const NONE: Self = Self(u32::MAX);

    #[inline]
    pub(super) const fn new(tag: Tag, payload: usize) -> Self {
        Self((tag as u32) << 29 | payload as u32)
    }

    #[inline]
    pub(super) const fn payload(self, tag: Tag) -> Option<usize> {
        if self.0 >> 29 == tag as u32 { Some(self.0 as usize % Self::LIMIT) } else { None }
    }

    /// For a register its number, and for any other operand a number above all registers'.
    #[inline]
    pub(crate) fn word(self) -> u32 {
        self.0
    }

    /// The register, where the opcode says that this is one.
    #[inline]
    pub fn value(self) -> Value {
        debug_assert!(self.as_value().is_some());
        Value(self.0)
    }

    /// The register, if this is one.
    #[inline]
    pub fn as_value(self) -> Option<Value> {
        self.payload(Tag::Value).map(|_| Value(self.0))
    }

    /// The block, if this is one.
    #[inline]
    pub fn as_block(self) -> Option<Block> {
        self.payload(Tag::Block).map(|index| Block(index as u32))
    }

    /// The compare predicate, if this is one.
    #[inline]
    pub fn as_predicate(self) -> Option<Predicate> {
        Some(Predicate::from_own_code(self.payload(Tag::Predicate)? as u8))
    }
}

impl From<Value> for Operand {
    #[inline]
    fn from(value: Value) -> Self {
        Self(value.0)
    }
}

impl From<Block> for Operand {
    #[inline]
    fn from(block: Block) -> Self {
        Self::new(Tag::Block, block.index())
    }
}

impl From<Predicate> for Operand {
    #[inline]
    fn from(predicate: Predicate) -> Self {
        Self::new(Tag::Predicate, predicate.code().into())
    }
}
