//! A function's arenas: how a host fills them, and how everything else reads them.

use std::iter::successors;
use std::ops::Range;

use super::arena::{Arena, NO_INDEX, Vacant};
use super::operand::Tag;
use super::{Attributes, Block, Class, Inst, MemOperand, Operand, Place, Symbol, Value};
use crate::opcode::Opcode;
use crate::sieve::Kind;
use crate::{Bits, Flags, Ty, op};

/// One machine function in SSA form. [`Self::clear`] keeps the arenas, so one `Function` serves a whole module.
#[derive(Clone, Debug, Default)]
pub struct Function {
    /// What is known about the function as a whole.
    pub attributes: Attributes,
    pub(crate) insts: Arena<InstData>,
    pub(crate) values: Arena<ValueData>,
    /// For each value, its [`Kind`].
    pub(crate) kinds: Arena<Kind>,
    pub(super) cold: Arena<ColdInstData>,
    pub(super) blocks: Vec<BlockData>,
    pub(crate) operands: Arena<Operand>,
    /// For each entry of `operands`, its place among the uses of its value.
    pub(super) links: Arena<UseLink>,
    successors: Vec<Block>,
    pub(super) constants: Arena<Bits>,
    /// Each mask is its length, then its lanes.
    masks: Vec<i32>,
    symbols: Vec<Symbol>,
    pub(super) memory: Arena<MemOperand>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct InstData {
    pub opcode: Opcode,
    pub results: u16,
    pub first_operand: u32,
    pub end_operand: u32,
    pub flags: Flags,
    pub block: Block,
    pub previous: Inst,
    /// An erased instruction keeps this, so that a walk can go on from it.
    pub next: Inst,
    pub is_erased: bool,
    pub is_changed: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct ColdInstData {
    pub origin: u32,
    /// Never falls along a block. An inserted instruction shares the number of the one after it.
    pub order: u32,
    pub first_memory: u32,
    pub memory_count: u16,
    pub is_new: bool,
}

/// All that a matcher asks about a value, in half a cache line.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(crate) struct ValueData {
    pub ty: Ty,
    pub def: Inst,
    /// Debug instructions are not counted.
    pub uses: u32,
    pub first_use: u32,
    /// For `G_CONSTANT` and `G_FCONSTANT`, the index of the constant.
    pub constant: u32,
    /// The driver's list of instructions to visit again when this value or its users change.
    pub first_watcher: u32,
    pub opcode: Opcode,
    pub class: Class,
}

impl ValueData {
    /// Whether the value is defined and never read, in one comparison of two neighbouring fields.
    #[inline(always)]
    pub fn is_unused(&self) -> bool {
        (u64::from(self.uses) << 32 | u64::from(self.def.0)) < u64::from(Inst::NONE.0)
    }

    #[inline]
    pub(super) const fn new(ty: Ty, class: Class) -> Self {
        Self {
            ty,
            class,
            def: Inst::NONE,
            opcode: op::OTHER,
            uses: 0,
            first_use: NO_INDEX,
            constant: NO_INDEX,
            first_watcher: NO_INDEX,
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct BlockData {
    pub first: Inst,
    pub last: Inst,
    successors: Range<u32>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct UseLink {
    pub user: Inst,
    /// The user's, since most walks look no further.
    pub opcode: Opcode,
    pub previous: u32,
    pub next: u32,
}

impl Vacant for InstData {
    const VACANT: Self = Self {
        opcode: op::OTHER,
        results: 0,
        first_operand: 0,
        end_operand: 0,
        flags: Flags::empty(),
        block: Block(0),
        previous: Inst::NONE,
        next: Inst::NONE,
        is_erased: false,
        is_changed: false,
    };
}

impl Vacant for ColdInstData {
    const VACANT: Self = Self { origin: 0, order: 0, first_memory: 0, memory_count: 0, is_new: false };
}

impl Vacant for ValueData {
    const VACANT: Self = Self::new(Ty::NONE, Class::NONE);
}

impl Vacant for UseLink {
    const VACANT: Self = Self { user: Inst::NONE, opcode: op::OTHER, previous: NO_INDEX, next: NO_INDEX };
}

impl Vacant for Ty {
    const VACANT: Self = Self::NONE;
}

impl Vacant for Value {
    const VACANT: Self = Self(NO_INDEX);
}

impl Vacant for Inst {
    const VACANT: Self = Self::NONE;
}

impl Vacant for Operand {
    const VACANT: Self = Self::NONE;
}

impl Vacant for Bits {
    const VACANT: Self = Self::FALSE;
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

/// Loading.
impl Function {
    /// Empties the function.
    pub fn clear(&mut self) {
        self.attributes = Attributes::default();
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

/// Reading blocks and instructions.
impl Function {
    /// The blocks in layout order.
    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = Block> + ExactSizeIterator + use<> {
        (0..self.blocks.len() as u32).map(Block)
    }

    /// The blocks that control may reach from `block`.
    pub fn successors(&self, block: Block) -> &[Block] {
        let range = &self.blocks[block.index()].successors;
        &self.successors[range.start as usize..range.end as usize]
    }

    /// The instructions of `block` in order, debug instructions among them.
    pub fn insts(&self, block: Block) -> impl Iterator<Item = Inst> {
        successors(self.first(block), |&inst| self.next(inst))
    }

    /// The instructions after `inst` in its block, without debug instructions.
    pub fn after(&self, inst: Inst) -> impl Iterator<Item = Inst> {
        successors(self.next(inst), |&inst| self.next(inst)).filter(|&inst| self.opcode(inst) != op::DEBUG)
    }

    /// The instructions before `inst` in its block, nearest first, without debug instructions.
    pub fn before(&self, inst: Inst) -> impl Iterator<Item = Inst> {
        let previous = |inst: &Inst| self.insts[inst.0].previous.get();
        successors(previous(&inst), previous).filter(|&inst| self.opcode(inst) != op::DEBUG)
    }

    /// The instructions of `block` from the last to the first, without debug instructions.
    pub fn insts_backward(&self, block: Block) -> impl Iterator<Item = Inst> {
        let last = self.blocks[block.index()].last.get();
        last.into_iter()
            .filter(|&last| self.opcode(last) != op::DEBUG)
            .chain(last.into_iter().flat_map(|last| self.before(last)))
    }

    /// The first instruction of `block`.
    #[inline]
    pub fn first(&self, block: Block) -> Option<Inst> {
        self.blocks[block.index()].first.get()
    }

    /// The instruction after `inst` in its block.
    #[inline]
    pub fn next(&self, inst: Inst) -> Option<Inst> {
        self.insts[inst.0].next.get()
    }

    /// Whether `first` stands before `second`, which is in the same block.
    pub fn precedes(&self, first: Inst, second: Inst) -> bool {
        let order = |inst: Inst| self.cold[inst.0].order;
        order(first) < order(second)
            || self.after(first).take_while(|&inst| order(inst) <= order(second)).any(|inst| inst == second)
    }

    /// The place of `inst` along the layout, as of the last [`Self::renumber`] or else as loaded.
    #[inline]
    pub(crate) fn position(&self, inst: Inst) -> u32 {
        self.cold[inst.0].order
    }

    /// Lists the instructions in layout order, and makes each one's place in that list its [`Self::position`].
    pub(crate) fn renumber(&mut self, layout: &mut Vec<Inst>) {
        for block in &self.blocks {
            let mut next = block.first;
            while let Some(inst) = next.get() {
                self.cold[inst.0].order = layout.len() as u32;
                layout.push(inst);
                next = self.insts[inst.0].next;
            }
        }
    }

    /// Whether the instructions' handles rise along the layout, as they do until a rule builds one.
    pub(crate) fn is_in_layout_order(&self) -> bool {
        self.cold.items().last().is_none_or(|last| !last.is_new)
    }

    /// How many instructions were ever added, erased ones included.
    #[inline]
    pub fn inst_count(&self) -> usize {
        self.insts.len() as usize
    }

    /// The block that `inst` is in.
    #[inline]
    pub fn block(&self, inst: Inst) -> Block {
        self.insts[inst.0].block
    }

    /// The opcode of `inst`.
    #[inline]
    pub fn opcode(&self, inst: Inst) -> Opcode {
        self.insts[inst.0].opcode
    }

    /// The flags of `inst`.
    #[inline]
    pub fn flags(&self, inst: Inst) -> Flags {
        self.insts[inst.0].flags
    }

    /// All operands of `inst`, results first.
    #[inline]
    pub fn operands(&self, inst: Inst) -> &[Operand] {
        self.operands.slice(self.slots(inst))
    }

    /// How many operands `inst` has, counting results.
    #[inline]
    pub fn operand_count(&self, inst: Inst) -> usize {
        let data = &self.insts[inst.0];
        (data.end_operand - data.first_operand) as usize
    }

    /// The operand at `index`, counting results.
    #[inline]
    pub fn operand(&self, inst: Inst, index: usize) -> Operand {
        debug_assert!(index < self.operands(inst).len());
        self.operands[self.insts[inst.0].first_operand + index as u32]
    }

    /// The register at `index`, counting results.
    #[inline]
    pub fn value(&self, inst: Inst, index: usize) -> Value {
        self.operand(inst, index).value()
    }

    /// The results of `inst`.
    #[inline]
    pub fn results(&self, inst: Inst) -> &[Operand] {
        self.operands.slice(self.result_slots(inst))
    }

    /// The operands of `inst` that are not results.
    #[inline]
    pub fn sources(&self, inst: Inst) -> &[Operand] {
        self.operands.slice(self.source_slots(inst))
    }

    /// Where the operands of `inst` are in the arena, for a walk that changes the function as it goes.
    #[inline]
    pub(crate) fn slots(&self, inst: Inst) -> Range<u32> {
        self.insts[inst.0].first_operand..self.insts[inst.0].end_operand
    }

    /// Where the results of `inst` are in the arena.
    #[inline]
    pub(crate) fn result_slots(&self, inst: Inst) -> Range<u32> {
        let data = &self.insts[inst.0];
        data.first_operand..data.first_operand + u32::from(data.results)
    }

    /// Where the sources of `inst` are in the arena.
    #[inline]
    pub(crate) fn source_slots(&self, inst: Inst) -> Range<u32> {
        self.result_slots(inst).end..self.insts[inst.0].end_operand
    }

    /// The memory operands of `inst`.
    #[inline]
    pub fn memory(&self, inst: Inst) -> &[MemOperand] {
        let cold = &self.cold[inst.0];
        self.memory.slice(cold.first_memory..cold.first_memory + u32::from(cold.memory_count))
    }

    /// The one memory operand of `inst`, if its size is known.
    #[inline]
    pub fn access(&self, inst: Inst) -> Option<MemOperand> {
        let cold = &self.cold[inst.0];
        let access = self.memory.any(cold.first_memory);
        (cold.memory_count == 1 && access.ty != Ty::NONE && !access.ty.is_scalable()).then_some(*access)
    }

    /// The host's handle for `inst`, or for the instruction that it replaced. That gives its debug location.
    #[inline]
    pub fn origin(&self, inst: Inst) -> u32 {
        self.cold[inst.0].origin
    }

    /// Whether a rule built `inst`.
    #[inline]
    pub fn is_new(&self, inst: Inst) -> bool {
        self.cold[inst.0].is_new
    }

    /// Whether `inst` is new, or has other operands or flags than it was loaded with.
    #[inline]
    pub fn is_changed(&self, inst: Inst) -> bool {
        self.insts[inst.0].is_changed
    }

    /// Those of the first `count` instructions that are changed or erased, found with no branch on each one.
    pub fn touched(&self, count: usize) -> impl Iterator<Item = Inst> {
        self.insts.slice(0..count as u32).chunks(64).zip((0..).step_by(64)).flat_map(move |(chunk, first)| {
            let word =
                chunk.iter().rev().fold(0u64, |word, data| word << 1 | u64::from(data.is_changed | data.is_erased));
            let words = successors(Some(word), |word| Some(word & word.wrapping_sub(1))).take_while(|word| *word != 0);
            words.map(move |word| Inst(first + word.trailing_zeros()))
        })
    }

    /// Whether `inst` was erased.
    #[inline]
    pub fn is_erased(&self, inst: Inst) -> bool {
        self.insts[inst.0].is_erased
    }
}

/// Reading values and operands.
impl Function {
    /// How many registers were ever added.
    #[inline]
    pub fn value_count(&self) -> usize {
        self.values.len() as usize
    }

    /// The type of `value`.
    #[inline]
    pub fn ty(&self, value: Value) -> Ty {
        self.values[value.0].ty
    }

    /// The bank or class of `value`.
    #[inline]
    pub fn class(&self, value: Value) -> Class {
        self.values[value.0].class
    }

    /// Whether an instruction defines `value`.
    #[inline]
    pub fn is_defined(&self, value: Value) -> bool {
        self.values[value.0].def != Inst::NONE
    }

    /// The instruction that defines `value`, which must have one.
    #[inline]
    pub fn def(&self, value: Value) -> Inst {
        self.values[value.0].def
    }

    /// The opcode that defines `value`; `OTHER` if nothing does.
    #[inline]
    pub fn def_opcode(&self, value: Value) -> Opcode {
        self.values[value.0].opcode
    }

    /// How many operands read `value`, leaving out debug instructions.
    #[inline]
    pub fn use_count(&self, value: Value) -> u32 {
        self.values[value.0].uses
    }

    /// The instruction of each operand that reads `value`, leaving out debug instructions.
    #[inline]
    pub fn users(&self, value: Value) -> impl Iterator<Item = Inst> {
        self.uses(value).map(|(user, _)| user)
    }

    /// The same, each with its opcode.
    #[inline]
    pub fn uses(&self, value: Value) -> impl Iterator<Item = (Inst, Opcode)> {
        let (links, mut next) = (&self.links, self.values[value.0].first_use);
        std::iter::from_fn(move || {
            loop {
                let link = links.get(next)?;
                next = link.next;
                if link.opcode != op::DEBUG {
                    return Some((link.user, link.opcode));
                }
            }
        })
    }

    /// The same, each with the index of the operand, counting results.
    #[inline]
    pub fn use_operands(&self, value: Value) -> impl Iterator<Item = (Inst, usize)> {
        let link = |slot: u32| (slot != NO_INDEX).then_some(slot);
        let slots = successors(link(self.values[value.0].first_use), move |&slot| link(self.links[slot].next));
        slots.filter(|&slot| self.links[slot].opcode != op::DEBUG).map(|slot| {
            let user = self.links[slot].user;
            (user, (slot - self.slots(user).start) as usize)
        })
    }

    /// The user at `slot` of a list of uses, its opcode and the next slot, unless the list has ended.
    #[inline(always)]
    pub(crate) fn use_at(&self, slot: u32) -> Option<(Inst, Opcode, u32)> {
        self.links.get(slot).map(|link| (link.user, link.opcode, link.next))
    }

    /// The constant of the `G_CONSTANT` or `G_FCONSTANT` that defines `value`.
    #[inline]
    pub fn scalar_constant(&self, value: Value) -> Option<Bits> {
        self.constants.get(self.values[value.0].constant).copied()
    }

    /// The same, where one of those opcodes is known to define it.
    #[inline]
    pub(crate) fn constant_of(&self, value: Value) -> &Bits {
        &self.constants[self.values[value.0].constant]
    }

    /// The constant or plain integer that `operand` is.
    #[inline]
    pub fn as_constant(&self, operand: Operand) -> Option<Bits> {
        operand.payload(Tag::Constant).map(|index| self.constants[index as u32])
    }

    /// The plain integer that `operand` is.
    #[inline]
    pub fn as_immediate(&self, operand: Operand) -> Option<i64> {
        self.as_constant(operand).map(|constant| constant.low() as i64)
    }

    /// The shuffle mask that `operand` is.
    pub fn as_mask(&self, operand: Operand) -> Option<&[i32]> {
        operand.payload(Tag::Mask).map(|index| &self.masks[index + 1..][..self.masks[index] as usize])
    }

    /// The symbol that `operand` is.
    pub fn as_symbol(&self, operand: Operand) -> Option<Symbol> {
        operand.payload(Tag::Symbol).map(|index| self.symbols[index])
    }
}
