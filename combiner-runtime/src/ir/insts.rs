//! Questions about a function's blocks and instructions.

use super::Function;
use super::{Block, Inst, MemOperand, Operand, Value};
use crate::opcode::Opcode;
use crate::{Flags, Ty, op};
use std::iter::successors;
use std::ops::Range;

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
