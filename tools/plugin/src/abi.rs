//! All that crosses between C++ and Rust. `host/abi.h` mirrors this file.
//!
//! Both directions are flat arrays. A record holds a count, and its items are the next so many of their own array.

#![allow(unsafe_code, missing_docs)]

use std::borrow::Cow;
use std::ffi::c_void;
use std::marker::PhantomData;
use std::ops::Deref;

use combiner_runtime::{Bits, Predicate, Ty};

/// A borrowed slice, laid out as C++ expects.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Slice<'a, T> {
    data: *const T,
    size: usize,
    items: PhantomData<&'a [T]>,
}

impl<'a, T> Slice<'a, T> {
    #[inline]
    pub fn items(&self) -> &'a [T] {
        // SAFETY: it was made from a slice, or by C++ from a vector that outlives the call. That may be null if empty.
        if self.size == 0 { &[] } else { unsafe { std::slice::from_raw_parts(self.data, self.size) } }
    }
}

impl<T> Deref for Slice<'_, T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        self.items()
    }
}

impl<'a, T> From<&'a [T]> for Slice<'a, T> {
    fn from(items: &'a [T]) -> Self {
        Self { data: items.as_ptr(), size: items.len(), items: PhantomData }
    }
}

/// Bytes that are mostly UTF-8.
pub type Text<'a> = Slice<'a, u8>;

impl<'a> Text<'a> {
    pub fn of(text: &'a str) -> Self {
        text.as_bytes().into()
    }

    pub fn read(self) -> Cow<'a, str> {
        String::from_utf8_lossy(self.items())
    }
}

pub const NO_INDEX: u32 = u32::MAX;
pub const NO_OPCODE: u16 = u16::MAX;
/// A register's class is 0 for none, one more than the number of a bank, or this more than that of a class.
pub const FIRST_REGISTER_CLASS: u32 = 16;

#[repr(u8)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Generic,
    Legalized,
    BanksSelected,
    /// For a pass that follows the function.
    Any,
}

/// What an operand's payload is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An index into the registers.
    Register,
    /// The index of one word.
    Immediate,
    /// The index of a word with the width. The constant's words follow, the lowest first.
    Integer,
    /// As for an integer.
    Float,
    /// LLVM's number for the predicate.
    Predicate,
    /// A position in the layout.
    Block,
    /// The index of a word with the length. Each lane follows in a word.
    Mask,
    /// The index of three words: a handle, the offset, and the size if it is addressed directly or else all ones.
    Symbol,
}

/// A kind in the top three bits, then a payload.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand(u32);

impl Operand {
    /// `$noreg`.
    pub const NO_REGISTER: Self = Self((1 << 29) - 1);

    #[inline]
    pub fn new(kind: Kind, payload: usize) -> Self {
        Self((kind as u32) << 29 | payload as u32)
    }

    #[inline]
    pub fn kind(self) -> Kind {
        use Kind::*;
        [Register, Immediate, Integer, Float, Predicate, Block, Mask, Symbol][(self.0 >> 29) as usize]
    }

    #[inline]
    pub fn payload(self) -> usize {
        (self.0 & Self::NO_REGISTER.0) as usize
    }
}

/// LLVM numbers these from 32. Its numbers for the floating-point predicates are our codes.
const INTEGER_PREDICATES: [Predicate; 10] = {
    use Predicate as P;
    [P::EQ, P::NE, P::UGT, P::UGE, P::ULT, P::ULE, P::SGT, P::SGE, P::SLT, P::SLE]
};

pub fn read_predicate(number: usize) -> Predicate {
    Predicate::from_code(number as u8).unwrap_or_else(|| INTEGER_PREDICATES[number - 32])
}

pub fn predicate_number(predicate: Predicate) -> usize {
    INTEGER_PREDICATES.iter().position(|&known| known == predicate).map_or(predicate.code().into(), |index| index + 32)
}

#[inline]
pub fn read_constant(words: &[u64]) -> Bits {
    let width = words[0] as u32;
    if width <= 64 {
        return Bits::new(words[1].into(), width);
    }
    let parts = words[1..=width.div_ceil(64) as usize].iter().map(|&word| Bits::new(word.into(), 64));
    parts.reduce(Bits::concat).expect("a constant has a word").extract(0, width)
}

pub fn push_constant(words: &mut Vec<u64>, constant: Bits) {
    words.extend([constant.width().into(), constant.low() as u64]);
    words.extend((64..constant.width()).step_by(64).map(|offset| constant.lshr(offset).low() as u64));
}

/// No type has 0 bits, and no vector 0 lanes.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Type {
    pub bits: u32,
    pub lanes: u32,
    pub address_space: u32,
    pub is_pointer: bool,
    pub is_scalable: bool,
}

impl From<Ty> for Type {
    fn from(ty: Ty) -> Self {
        Self {
            bits: ty.bits(),
            lanes: if ty.is_vector() { ty.lanes() } else { 0 },
            address_space: ty.address_space(),
            is_pointer: ty.is_pointer(),
            is_scalable: ty.is_scalable(),
        }
    }
}

impl From<Type> for Ty {
    fn from(ty: Type) -> Self {
        let lane = match ty.bits {
            0 => return Self::NONE,
            bits if ty.is_pointer => Self::pointer(ty.address_space, bits),
            bits => Self::scalar(bits),
        };
        if ty.is_scalable { lane.scalable_vector(ty.lanes) } else { lane.vector(ty.lanes.max(1)) }
    }
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Register {
    /// As LLVM prints it.
    pub number: u32,
    /// An index into the types.
    pub ty: u32,
    pub class: u32,
}

/// An instruction with a declared opcode that may not fit its declaration.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Doubt {
    pub instruction: u32,
    pub first_operand: u32,
}

/// With an opaque opcode, the operands are only the virtual registers.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    pub flags: u32,
    pub operands: u32,
    pub opcode: u16,
    pub results: u16,
    pub accesses: u16,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Block {
    pub instructions: u32,
    pub successors: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub offset: i64,
    /// An index into the types.
    pub ty: u32,
    pub address_space: u32,
    pub log_base_align: u8,
    pub is_load: bool,
    pub is_store: bool,
    pub is_volatile: bool,
    pub is_atomic: bool,
}

#[repr(u8)]
#[derive(Clone, Copy, Debug)]
pub enum Denormals {
    Ieee,
    Flushed,
    Other,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Attributes {
    pub stage: Stage,
    pub optimize_for_size: bool,
    pub minimize_size: bool,
    pub optimize_none: bool,
    pub no_implicit_float: bool,
    pub denormals_f32: Denormals,
    pub denormals: Denormals,
    pub ieee_mode: bool,
    pub clamp_nan_to_zero: bool,
}

/// One function. The position of a register, an instruction or an access is its handle in the runtime too.
#[repr(C)]
pub struct Snapshot<'a> {
    pub name: Text<'a>,
    /// The same for a whole session, except that it grows.
    pub types: Slice<'a, Type>,
    pub registers: Slice<'a, Register>,
    pub blocks: Slice<'a, Block>,
    pub successors: Slice<'a, u32>,
    pub instructions: Slice<'a, Instruction>,
    pub operands: Slice<'a, Operand>,
    pub words: Slice<'a, u64>,
    pub accesses: Slice<'a, Access>,
    /// The positions of the operands that are not registers.
    pub literals: Slice<'a, u32>,
    pub doubts: Slice<'a, Doubt>,
    pub subtarget: u32,
    pub attributes: Attributes,
    /// Whether a register has a type that the runtime cannot hold, which makes every instruction doubtful.
    pub has_foreign_types: bool,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NewRegister {
    pub ty: Type,
    pub value: u32,
    pub class: u32,
}

/// A memory operand made from the access at `origin`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NewAccess {
    pub offset: i64,
    pub ty: Type,
    pub origin: u32,
    pub is_derived: bool,
    pub is_widened: bool,
}

#[repr(u8)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Add the instruction to `block`, in front of `before` or at the end.
    Build,
    /// Give a declared instruction these flags, and these operands after its results.
    Rewrite,
    /// Have any other instruction read these operands in place of its virtual registers.
    Reread,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edit {
    pub instruction: u32,
    /// The loaded instruction that gives the debug location.
    pub origin: u32,
    pub block: u32,
    pub before: u32,
    pub flags: u32,
    pub operands: u32,
    pub opcode: u16,
    pub results: u16,
    pub accesses: u16,
    pub action: Action,
}

/// How to make LLVM's function what the passes made of it. The edits apply in order, and the erasures after them.
#[repr(C)]
pub struct Edits<'a> {
    pub registers: Slice<'a, NewRegister>,
    pub instructions: Slice<'a, Edit>,
    pub operands: Slice<'a, Operand>,
    pub words: Slice<'a, u64>,
    pub accesses: Slice<'a, NewAccess>,
    pub erased: Slice<'a, u32>,
    /// Every handle is below these.
    pub register_count: u32,
    pub instruction_count: u32,
}

/// The runtime's opcodes for one of LLVM's.
#[repr(C)]
pub struct Mnemonic {
    /// [`NO_OPCODE`] if there is no declaration.
    pub declared: u16,
    /// For an instruction that does not fit it.
    pub opaque: u16,
    /// For one that also defines a physical register, and so must stay.
    pub pinned: u16,
    /// Whether each instruction with the declared opcode is a [`Doubt`].
    pub is_doubtful: bool,
}

#[repr(C)]
pub struct Spelling {
    pub name: Text<'static>,
    /// Empty unless it is one.
    pub intrinsic: Text<'static>,
}

#[repr(C)]
pub struct Pass {
    pub name: Text<'static>,
    pub stage: Stage,
}

/// A question for LLVM's legalizer.
#[repr(C)]
pub struct Query<'a> {
    pub opcode: Text<'a>,
    pub types: Slice<'a, Type>,
    pub memory_type: Type,
    pub align: u64,
    pub is_atomic: bool,
}

/// One of the host's objects, which only its own functions look into.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Context(pub *const c_void);

// SAFETY: a session, with all that it holds, stays on the thread of its pipeline.
unsafe impl Send for Context {}
// SAFETY: as above.
unsafe impl Sync for Context {}

#[repr(C)]
pub struct Subtarget<'a> {
    /// Those that are on.
    pub features: Slice<'a, Text<'a>>,
    /// In the order of LLVM's numbers.
    pub banks: Slice<'a, Text<'a>>,
    pub context: Context,
    pub is_legal: extern "C" fn(Context, &Query<'_>) -> bool,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Host {
    pub context: Context,
    /// Raises a compiler error, or else a warning.
    pub report: extern "C" fn(Context, bool, Text<'_>),
    pub mnemonic_of: extern "C" fn(Context, u32) -> Text<'static>,
    /// The text lasts until the next call.
    pub symbol_name: extern "C" fn(Context, u32) -> Text<'static>,
}

const _: () = assert!(
    size_of::<Instruction>() == 16
        && size_of::<Access>() == 24
        && size_of::<Snapshot<'_>>() == 192
        && size_of::<NewRegister>() == 24
        && size_of::<NewAccess>() == 32
        && size_of::<Edit>() == 32
        && size_of::<Edits<'_>>() == 104
        && size_of::<Query<'_>>() == 64
);
