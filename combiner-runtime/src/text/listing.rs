//! What the text of a function says beyond its IR. The reader fills it, and the printer fills the IR into it.

use std::ops::Range;

use super::syntax::memory::MemoryTexts;
use super::syntax::yaml::Entry;
use crate::Flags;
use crate::ir::{Block, Class, MemOperand, Value};
use crate::target::Target;

/// One function's text. Its vectors are kept from one function to the next.
#[derive(Default)]
pub struct Listing<'a> {
    /// The value of `name:`, as written.
    pub name: &'a str,
    /// Whether passes must leave the function alone.
    pub passes_through: bool,
    /// `tracksRegLiveness`. Without it, llc lets a register that has a class and a type go undefined.
    pub tracks_liveness: bool,
    pub entries: Vec<Entry<'a>>,
    /// The places in `entries` that renumbering changes, in order.
    pub holes: Vec<(&'a str, Hole)>,
    /// Indexed by [`Value`].
    pub registers: Vec<Register<'a>>,
    /// The few registers that `registers:` says more about than their class, in order.
    pub register_details: Vec<RegisterDetails<'a>>,
    /// The classes, whose numbers follow the target's banks.
    pub classes: Vec<&'a str>,
    /// Indexed by [`Block`].
    pub blocks: Vec<BlockText<'a>>,
    pub successors: Vec<Successor<'a>>,
    pub live_ins: Vec<&'a str>,
    /// Indexed by an instruction's origin.
    pub lines: Vec<Line<'a>>,
    pub arguments: Vec<Argument<'a>>,
    pub memory: Vec<MemOperand>,
    pub memory_texts: MemoryTexts<'a>,
    /// Indexed by a symbol's origin.
    pub symbols: Vec<&'a str>,
    /// Whether any virtual register is marked `killed` or `dead`.
    pub has_liveness_marks: bool,
}

impl<'a> Listing<'a> {
    pub fn clear(&mut self) {
        (self.name, self.passes_through, self.tracks_liveness, self.has_liveness_marks) = ("", false, false, false);
        self.entries.clear();
        self.holes.clear();
        self.registers.clear();
        self.register_details.clear();
        self.classes.clear();
        self.blocks.clear();
        self.successors.clear();
        self.live_ins.clear();
        self.lines.clear();
        self.arguments.clear();
        self.memory.clear();
        self.memory_texts.clear();
        self.symbols.clear();
    }

    #[inline]
    pub fn arguments_of(&self, line: &Line<'_>) -> &[Argument<'a>] {
        &self.arguments[line.arguments.clone()]
    }

    #[inline]
    pub fn class_name(&self, class: Class, target: &Target) -> &'a str {
        match usize::from(class.0).checked_sub(1) {
            None => "_",
            Some(index) => target.banks.get(index).copied().unwrap_or_else(|| self.classes[index - target.banks.len()]),
        }
    }
}

/// Something in a function's header that is printed anew.
#[derive(Clone, Copy)]
pub enum Hole {
    Register(Value),
    /// `%bb.1`.
    Block(Block),
    /// The `bb:` of a call site.
    BlockNumber(Block),
    /// The `offset:` of a call site: the position in its block of the call on this line.
    Position(u32),
}

#[derive(Default)]
pub struct Register<'a> {
    /// Without the `%`. Empty for a register that has only a number.
    pub name: &'a str,
    /// The number as written, and once the function is read, as it will be printed.
    pub number: u32,
    /// Whether the text gave a class, a bank or `_`.
    pub has_class: bool,
    /// Whether the type is `s0`, which the IR holds as no type.
    pub is_token: bool,
    pub definitions: u8,
    /// For a register with several definitions, whether loading has met one yet.
    pub has_loaded_definition: bool,
    /// Whether `liveins:` binds it to a physical register, so that it needs no instruction to define it.
    pub is_live_in: bool,
}

pub struct RegisterDetails<'a> {
    pub value: Value,
    /// A physical register, or empty.
    pub preferred: &'a str,
    pub preferred_value: Option<Value>,
    pub flags: Vec<&'a str>,
}

pub struct BlockText<'a> {
    /// `.entry`, or empty.
    pub name: &'a str,
    /// `(%ir-block.1, align 16)`, or empty.
    pub attributes: &'a str,
    pub lines: Range<usize>,
    pub live_ins: Range<usize>,
    pub successors: Range<usize>,
    /// Whether the text has a `successors:` line, if only an empty one.
    pub states_successors: bool,
    /// Whether a reader would guess the successors and their probabilities.
    pub has_predictable_successors: bool,
}

#[derive(Clone, Copy)]
pub struct Successor<'a> {
    pub place: &'a str,
    /// Holds the number as written until all blocks are known.
    pub block: Block,
    /// Out of two to the 31.
    pub probability: u32,
}

/// One instruction.
pub struct Line<'a> {
    pub mnemonic: &'a str,
    /// Everything on both sides of the `=`.
    pub arguments: Range<usize>,
    pub memory: Range<usize>,
    /// `debug-location !7`, or empty.
    pub debug_location: &'a str,
    /// For an instruction that is kept as text, the digits that say which operands share a type.
    pub type_indices: TypeIndices,
    /// How many arguments stand before the `=`.
    pub results: u16,
    /// How many arguments are implicit registers or annotations, which no declaration counts.
    pub extras: u32,
    pub flags: Flags,
    /// Whether it has nothing that a declaration cannot describe: physical registers, implicit operands and the like.
    pub is_plain: bool,
    pub is_phi: bool,
    pub is_barrier: bool,
    /// Whether it names blocks that control may go to.
    pub names_targets: bool,
    pub is_in_bundle: bool,
}

/// For each of an opcode's first operands, the digit of its type index, or `-`. llc prints each shared type once.
pub type TypeIndices = [u8; 8];

pub const NO_TYPE_INDICES: TypeIndices = [b'-'; 8];

/// One operand as written.
#[derive(Clone, Copy)]
pub struct Argument<'a> {
    /// Words such as `implicit killed` before a register or a block, or empty.
    pub prefix: &'a str,
    /// For a virtual register, its name and its subregister.
    pub text: &'a str,
    pub kind: ArgumentKind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ArgumentKind {
    Register {
        value: Value,
        is_def: bool,
        is_undef: bool,
        has_subregister: bool,
        tied_to: Option<u8>,
    },
    /// Holds the number as written until all blocks are known.
    Block(Block),
    Physical {
        is_def: bool,
    },
    Other,
}
