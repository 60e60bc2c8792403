//! The few edits that all rewrites are made of. Each keeps the def-use links right.

use super::arena::NO_INDEX;
use super::operand::Tag;
use super::records::{ColdInstData, InstData, UseLink, ValueData};
use super::{Block, Function, Inst, MemOperand, Operand, Value};
use crate::opcode::Opcode;
use crate::{Flags, op, sieve};

/// Where an instruction can go: in front of another, or at the end of a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    block: Block,
    next: Inst,
}

impl Place {
    /// After the last instruction of `block`.
    pub fn end_of(block: Block) -> Self {
        Self { block, next: Inst::NONE }
    }

    /// The block that the place is in.
    pub fn block(self) -> Block {
        self.block
    }
}

impl Function {
    /// The place in front of `inst`.
    #[inline]
    pub fn place_before(&self, inst: Inst) -> Place {
        Place { block: self.block(inst), next: inst }
    }

    /// The first place where the results of `inst` can be read. Past phis there is none if a label may come next,
    /// since control that lands on a label skips what stands in front of it.
    pub fn place_after(&self, inst: Inst) -> Option<Place> {
        const MAX_PHIS: usize = 256;
        let mut rest = self.after(inst);
        let next = rest.by_ref().take(MAX_PHIS).find(|&next| self.opcode(next) != op::G_PHI);
        let Some(next) = next else { return rest.next().is_none().then(|| Place::end_of(self.block(inst))) };
        let may_be_label = matches!(self.opcode(next), op::OTHER | op::OTHER_STAYS) && self.operands(next).is_empty();
        (self.opcode(inst) != op::G_PHI || !may_be_label).then(|| self.place_before(next))
    }

    /// Adds an instruction that counts as erased until it is put at `place`. The caller writes its operands.
    #[inline(always)]
    pub(crate) fn add_unplaced(
        &mut self,
        place: Place,
        opcode: Opcode,
        results: u16,
        operands: u32,
        flags: Flags,
        origin: u32,
    ) -> Inst {
        let (first_operand, Place { block, next }) = (self.operands.add(operands), place);
        self.links.add(operands);
        self.cold.push(ColdInstData {
            origin,
            order: 0,
            first_memory: self.memory.len(),
            memory_count: 0,
            is_new: true,
        });
        let (end_operand, previous) = (first_operand + operands, Inst::NONE);
        Inst(self.insts.push(InstData {
            opcode,
            results,
            first_operand,
            end_operand,
            flags,
            block,
            previous,
            next,
            is_erased: true,
            is_changed: true,
        }))
    }

    /// Gives the last instruction one more memory operand.
    #[inline]
    pub(crate) fn add_access(&mut self, last: Inst, access: MemOperand) {
        self.memory.push(access);
        self.cold[last.0].memory_count += 1;
    }

    /// Has `inst`, which is not placed yet, go in front of `next`.
    #[inline]
    pub(crate) fn redirect(&mut self, inst: Inst, next: Inst) {
        (self.insts[inst.0].block, self.insts[inst.0].next) = (self.block(next), next);
    }

    #[inline]
    pub(crate) fn set_origin(&mut self, inst: Inst, origin: u32) {
        self.cold[inst.0].origin = origin;
    }

    /// Takes back the instructions from `first` up, none of which is placed.
    pub(crate) fn remove_unplaced(&mut self, first: Inst) {
        let first_operand = self.insts[first.0].first_operand;
        self.memory.truncate(self.cold[first.0].first_memory);
        self.operands.truncate(first_operand);
        self.links.truncate(first_operand);
        self.cold.truncate(first.0);
        self.insts.truncate(first.0);
    }

    /// Puts `inst` where it was meant to go. It takes over any result that another instruction defined.
    #[inline(always)]
    pub(crate) fn place(&mut self, inst: Inst, rename: impl Fn(Operand) -> Operand, used: impl FnMut(&mut ValueData)) {
        let InstData { block, next, .. } = self.insts[inst.0];
        let (slot, order) = match next.get() {
            Some(next) => (&mut self.insts[next.0].previous, self.cold[next.0].order),
            None => (&mut self.blocks[block.index()].last, inst.0),
        };
        let previous = std::mem::replace(slot, inst);
        *self.slot_after(block, previous) = inst;
        self.cold[inst.0].order = order;
        let data = &mut self.insts[inst.0];
        (data.previous, data.is_erased) = (previous, false);
        let data = *data;
        self.connect(inst, &data, rename, used);
    }

    /// Makes `inst` the definition of its results and a user of its sources, after passing each through `rename`.
    /// `used` is told of each value that it reads.
    #[inline(always)]
    pub(super) fn connect(
        &mut self,
        inst: Inst,
        data: &InstData,
        rename: impl Fn(Operand) -> Operand,
        mut used: impl FnMut(&mut ValueData),
    ) {
        let &InstData { opcode, first_operand, end_operand, .. } = data;
        let (mut constant, mut kind) = (NO_INDEX, sieve::kind_of(opcode));
        if let op::G_CONSTANT | op::G_FCONSTANT = opcode {
            constant = self.operands[first_operand + 1].payload(Tag::Constant).map_or(NO_INDEX, |index| index as u32);
            let is_zero = (opcode == op::G_CONSTANT) & self.constants.any(constant).may_be_zero();
            kind = if is_zero { sieve::ZERO } else { kind };
        } else if opcode == op::COPY {
            let source = rename(self.operands[first_operand + 1]).as_value();
            let is_other = source.is_some_and(|source| self.is_defined(source) && !self.may_be_constant(source));
            kind = if is_other { sieve::COPY_OF_OTHER } else { kind };
        }
        for slot in first_operand..end_operand {
            let operand = rename(self.operands[slot]);
            self.operands[slot] = operand;
            let Some(value) = operand.as_value() else { continue };
            if slot - first_operand < data.results.into() {
                let data = &mut self.values[value.0];
                (data.def, data.opcode, data.constant) = (inst, opcode, constant);
                self.kinds[value.0] = kind;
            } else {
                self.link(slot, value, inst, opcode);
                used(&mut self.values[value.0]);
            }
        }
    }

    /// Where the instruction after `previous` is recorded.
    #[inline(always)]
    fn slot_after(&mut self, block: Block, previous: Inst) -> &mut Inst {
        match previous.get() {
            Some(previous) => &mut self.insts[previous.0].next,
            None => &mut self.blocks[block.index()].first,
        }
    }

    /// Makes `slot`, which belongs to `user`, the first use of `value`.
    #[inline(always)]
    pub(super) fn link(&mut self, slot: u32, value: Value, user: Inst, opcode: Opcode) {
        let data = &mut self.values[value.0];
        data.uses += u32::from(opcode != op::DEBUG);
        let next = std::mem::replace(&mut data.first_use, slot);
        self.links.or_spare(next).previous = slot;
        self.links[slot] = UseLink { user, opcode, previous: NO_INDEX, next };
    }

    #[inline(always)]
    pub(super) fn unlink(&mut self, slot: u32, value: Value) -> &mut ValueData {
        let UseLink { previous, next, .. } = self.links[slot];
        self.links.or_spare(previous).next = next;
        self.links.or_spare(next).previous = previous;
        let data = &mut self.values[value.0];
        data.uses -= 1;
        data.first_use = std::hint::select_unpredictable(previous == NO_INDEX, next, data.first_use);
        data
    }

    /// Makes every operand that reads `old`, debug operands too, read `new`, and tells `changed` of each user.
    #[inline(always)]
    pub(crate) fn replace_uses(&mut self, old: Value, new: Operand, mut changed: impl FnMut(Inst, Opcode, &mut Self)) {
        debug_assert!(new != old.into());
        let data = &mut self.values[old.0];
        let mut slot = std::mem::replace(&mut data.first_use, NO_INDEX);
        data.uses = 0;
        while let Some((user, opcode, next)) = self.use_at(slot) {
            self.operands[slot] = new;
            self.insts[user.0].is_changed = true;
            if let Some(new) = new.as_value() {
                self.link(slot, new, user, opcode);
            }
            changed(user, opcode, self);
            slot = next;
        }
    }

    /// Changes the operand at `index`, which is not a result, and gives the old one.
    #[inline]
    pub(crate) fn set_operand(&mut self, inst: Inst, index: u32, new: Operand) -> Operand {
        let data = &mut self.insts[inst.0];
        data.is_changed = true;
        let (slot, opcode) = (data.first_operand + index, data.opcode);
        let old = std::mem::replace(&mut self.operands[slot], new);
        if let Some(old) = old.as_value() {
            self.unlink(slot, old);
        }
        if let Some(new) = new.as_value() {
            self.link(slot, new, inst, opcode);
        }
        old
    }

    /// Lets [`Self::scalar_constant`] see the `G_CONSTANT` `inst` before it is placed.
    pub(crate) fn preview_constant(&mut self, inst: Inst) {
        let (value, constant) = (self.value(inst, 0), self.operand(inst, 1).payload(Tag::Constant));
        self.values[value.0].constant = constant.map_or(NO_INDEX, |index| index as u32);
    }

    pub(crate) fn set_flags(&mut self, inst: Inst, flags: Flags) {
        let data = &mut self.insts[inst.0];
        (data.flags, data.is_changed) = (flags, true);
    }

    /// Takes `inst` out of its block, and tells `dropped` of each value that loses a use. Only debug instructions may
    /// still read the results that it defines.
    #[inline(always)]
    pub(crate) fn erase(&mut self, inst: Inst, mut dropped: impl FnMut(Value, &mut ValueData)) {
        let data = &mut self.insts[inst.0];
        data.is_erased = true;
        let InstData { block, previous, next, .. } = *data;
        let (results, sources) = (self.result_slots(inst), self.source_slots(inst));
        *self.slot_after(block, previous) = next;
        match next.get() {
            Some(next) => self.insts[next.0].previous = previous,
            None => self.blocks[block.index()].last = previous,
        }
        for slot in sources {
            if let Some(value) = self.operands[slot].as_value() {
                dropped(value, self.unlink(slot, value));
            }
        }
        for slot in results {
            let value = self.operands[slot].value();
            let data = &mut self.values[value.0];
            if data.def == inst {
                debug_assert_eq!(data.uses, 0);
                (data.def, data.opcode, data.constant) = (Inst::NONE, op::OTHER, NO_INDEX);
                if data.first_use != NO_INDEX {
                    self.drop_debug_uses(value);
                }
            }
        }
    }

    #[cold]
    fn drop_debug_uses(&mut self, value: Value) {
        self.replace_uses(value, Operand::NONE, |_, _, _| ());
    }
}
