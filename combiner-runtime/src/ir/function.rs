//! A function's arenas, and how a host fills them.

use super::arena::{Arena, Vacant};
use super::operand::Tag;
use super::records::{BlockData, ColdInstData, InstData, UseLink, ValueData};
use super::{Attributes, Block, Class, Inst, MemOperand, Operand, Place, Symbol, Value};
use crate::opcode::Opcode;
use crate::sieve::Kind;
use crate::{Bits, Flags, Ty};

/// One machine function in SSA form. [`Self::clear`] keeps the arenas, so one `Function` serves a whole module.
#[derive(Clone, Debug, Default)]
pub struct Function {
    /// What is known about the function as a whole.
    pub attributes: Attributes,
    /// Whether a pass has changed the function since it was loaded.
    pub(crate) is_edited: bool,
    pub(crate) insts: Arena<InstData>,
    pub(crate) values: Arena<ValueData>,
    /// For each value, its [`Kind`].
    pub(crate) kinds: Arena<Kind>,
    pub(super) cold: Arena<ColdInstData>,
    pub(super) blocks: Vec<BlockData>,
    pub(crate) operands: Arena<Operand>,
    /// For each entry of `operands`, its place among the uses of its value.
    pub(super) links: Arena<UseLink>,
    pub(super) successors: Vec<Block>,
    pub(super) constants: Arena<Bits>,
    /// Each mask is its length, then its lanes.
    pub(super) masks: Vec<i32>,
    pub(super) symbols: Vec<Symbol>,
    pub(super) memory: Arena<MemOperand>,
}

/// An instruction to add to a function.
#[derive(Clone, Copy, Debug)]
pub struct NewInst<'a> {
    /// The opcode. An instruction that no declaration describes has one of the `OTHER` opcodes, or `DEBUG`.
    pub opcode: Opcode,
    /// How many of the operands are results.
    pub results: u16,
    /// The operands, results first. For an undeclared instruction, only its virtual registers.
    pub operands: &'a [Operand],
    /// The flags.
    pub flags: Flags,
    /// The memory operands.
    pub memory: &'a [MemOperand],
    /// The host's handle for the instruction. One that a rule builds takes the handle of the one that it replaces.
    pub origin: u32,
}

impl Function {
    /// Empties the function.
    pub fn clear(&mut self) {
        (self.attributes, self.is_edited) = (Attributes::default(), false);
        self.insts.clear();
        self.values.clear();
        self.kinds.clear();
        self.cold.clear();
        self.blocks.clear();
        self.operands.clear();
        self.links.clear();
        self.successors.clear();
        self.constants.clear();
        self.masks.clear();
        self.symbols.clear();
        self.memory.clear();
    }

    /// Adds a block at the end of the layout. The first block is the entry.
    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData { first: Inst::NONE, last: Inst::NONE, successors: 0..0 });
        Block(self.blocks.len() as u32 - 1)
    }

    /// Sets the blocks that control may reach from `block`.
    pub fn set_successors(&mut self, block: Block, successors: impl IntoIterator<Item = Block>) {
        let start = self.successors.len() as u32;
        self.successors.extend(successors);
        self.blocks[block.index()].successors = start..self.successors.len() as u32;
    }

    /// Adds a register, which may be used before it is defined.
    #[inline]
    pub fn add_value(&mut self, ty: Ty, class: Class) -> Value {
        self.kinds.push(Kind::VACANT);
        Value(self.values.push(ValueData::new(ty, class)))
    }

    /// Takes back the registers from `first` up, which no instruction has.
    #[inline]
    pub(crate) fn remove_values(&mut self, first: Value) {
        self.values.truncate(first.0);
        self.kinds.truncate(first.0);
    }

    /// Gives a register the type that was not known when it was added.
    #[inline]
    pub fn set_ty(&mut self, value: Value, ty: Ty) {
        self.values[value.0].ty = ty;
    }

    /// Gives a register a bank or a class.
    #[inline]
    pub fn set_class(&mut self, value: Value, class: Class) {
        self.values[value.0].class = class;
    }

    /// An operand for an integer or floating-point constant.
    #[inline]
    pub fn add_constant(&mut self, constant: Bits) -> Operand {
        Operand::new(Tag::Constant, self.constants.push(constant) as usize)
    }

    /// An operand for a plain integer.
    #[inline]
    pub fn add_immediate(&mut self, immediate: i64) -> Operand {
        self.add_constant(Bits::from_signed(immediate.into(), 64))
    }

    /// An operand for a shuffle mask, in which -1 is an undefined lane.
    pub fn add_mask(&mut self, lanes: &[i32]) -> Operand {
        let operand = Operand::new(Tag::Mask, self.masks.len());
        self.masks.push(lanes.len() as i32);
        self.masks.extend_from_slice(lanes);
        operand
    }

    /// An operand for a symbol.
    pub fn add_symbol(&mut self, symbol: Symbol) -> Operand {
        self.symbols.push(symbol);
        Operand::new(Tag::Symbol, self.symbols.len() - 1)
    }

    /// Adds an instruction at the end of `block`. Blocks are filled in layout order.
    #[inline]
    pub fn append(&mut self, block: Block, new: NewInst<'_>) -> Inst {
        let NewInst { opcode, results, operands, flags, memory, origin } = new;
        let inst = self.add_unplaced(Place::end_of(block), opcode, results, operands.len() as u32, flags, origin);
        (self.insts[inst.0].is_changed, self.cold[inst.0].is_new) = (false, false);
        operands
            .iter()
            .zip(self.insts[inst.0].first_operand..)
            .for_each(|(&operand, slot)| self.operands[slot] = operand);
        memory.iter().for_each(|access| self.add_access(inst, *access));
        self.place(inst, |operand| operand, |_| ());
        inst
    }
}
