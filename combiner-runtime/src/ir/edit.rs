//! The few edits that all rewrites are made of. Each keeps the def-use links right.

use super::function::{ColdInstData, InstData, NO_INDEX, UseLink};
use super::operand::Tag;
use super::{Block, Function, Inst, NewInst, Operand, Value};
use crate::{Flags, op};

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

    /// Adds what a rule built. It takes over any result that another instruction defined.
    pub(crate) fn insert_built(&mut self, place: Place, new: NewInst<'_>) -> Inst {
        self.insert(place, new, true)
    }

    #[inline]
    pub(super) fn insert(&mut self, Place { block, next }: Place, new: NewInst<'_>, is_new: bool) -> Inst {
        let (inst, first_operand) = (Inst(self.insts.len() as u32), self.operands.len() as u32);
        let (slot, order) = match next.get() {
            Some(next) => (&mut self.insts[next.index()].previous, self.cold[next.index()].order),
            None => (&mut self.blocks[block.index()].last, inst.0),
        };
        let previous = std::mem::replace(slot, inst);
        *self.slot_after(block, previous) = inst;
        self.insts.push(InstData {
            opcode: new.opcode,
            results: new.results,
            first_operand,
            operand_count: new.operands.len() as u32,
            flags: new.flags,
            block,
            previous,
            next,
            is_erased: false,
            is_changed: is_new,
        });
        let (first_memory, memory_count) = (self.memory.len() as u32, new.memory.len() as u16);
        self.cold.push(ColdInstData { origin: new.origin, order, first_memory, memory_count, is_new });
        new.memory.iter().for_each(|access| self.memory.push(*access));
        let constant = match new.opcode {
            op::G_CONSTANT | op::G_FCONSTANT => new.operands[1].payload(Tag::Constant).map_or(NO_INDEX, |at| at as u32),
            _ => NO_INDEX,
        };
        for (index, &operand) in new.operands.iter().enumerate() {
            let mut link = UseLink { user: inst, opcode: new.opcode, previous: NO_INDEX, next: NO_INDEX };
            if index < new.results.into() {
                let data = &mut self.values[operand.value().index()];
                (data.def, data.opcode, data.constant) = (inst, new.opcode, constant);
            } else if let Some(value) = operand.as_value() {
                link.next = self.put_first(first_operand + index as u32, value, new.opcode != op::DEBUG);
            }
            self.operands.push(operand);
            self.links.push(link);
        }
        inst
    }

    /// Where the instruction after `previous` is recorded.
    #[inline]
    fn slot_after(&mut self, block: Block, previous: Inst) -> &mut Inst {
        match previous.get() {
            Some(previous) => &mut self.insts[previous.index()].next,
            None => &mut self.blocks[block.index()].first,
        }
    }

    /// Makes `slot` the first use of `value`, and gives the use that must follow it.
    #[inline]
    fn put_first(&mut self, slot: u32, value: Value, counts: bool) -> u32 {
        let data = &mut self.values[value.index()];
        data.uses += u32::from(counts);
        let next = std::mem::replace(&mut data.first_use, slot);
        if let Some(next) = self.links.get_mut(next as usize) {
            next.previous = slot;
        }
        next
    }

    #[inline]
    pub(super) fn link(&mut self, slot: u32, value: Value, counts: bool) {
        let next = self.put_first(slot, value, counts);
        let link = &mut self.links[slot as usize];
        (link.previous, link.next) = (NO_INDEX, next);
    }

    #[inline]
    pub(super) fn unlink(&mut self, slot: u32, value: Value, counts: bool) {
        let UseLink { previous, next, .. } = self.links[slot as usize];
        let data = &mut self.values[value.index()];
        data.uses -= u32::from(counts);
        *self.links.get_mut(previous as usize).map_or(&mut data.first_use, |link| &mut link.next) = next;
        if let Some(next) = self.links.get_mut(next as usize) {
            next.previous = previous;
        }
    }

    /// Makes every operand that reads `old`, debug operands too, read `new`.
    pub(crate) fn replace_uses(&mut self, old: Value, new: Operand) {
        debug_assert!(new != old.into());
        let data = &mut self.values[old.index()];
        let (mut slot, uses) = (std::mem::replace(&mut data.first_use, NO_INDEX), std::mem::take(&mut data.uses));
        while let Some(&UseLink { user, next, .. }) = self.links.get(slot as usize) {
            self.operands[slot as usize] = new;
            self.insts[user.index()].is_changed = true;
            if let Some(new) = new.as_value() {
                self.link(slot, new, false);
            }
            slot = next;
        }
        if let Some(new) = new.as_value() {
            self.values[new.index()].uses += uses;
        }
    }

    /// Changes the operand at `index`, which is not a result.
    pub(crate) fn set_operand(&mut self, inst: Inst, index: usize, new: Operand) {
        let data = &mut self.insts[inst.index()];
        data.is_changed = true;
        let slot = data.first_operand + index as u32;
        if let Some(old) = std::mem::replace(&mut self.operands[slot as usize], new).as_value() {
            self.unlink(slot, old, true);
        }
        if let Some(new) = new.as_value() {
            self.link(slot, new, true);
        }
    }

    /// Lets [`Self::scalar_constant`] see a `G_CONSTANT` with these operands before it is inserted.
    pub(crate) fn preview_constant(&mut self, operands: &[Operand]) {
        self.values[operands[0].value().index()].constant =
            operands[1].payload(Tag::Constant).map_or(NO_INDEX, |index| index as u32);
    }

    pub(crate) fn set_flags(&mut self, inst: Inst, flags: Flags) {
        let data = &mut self.insts[inst.index()];
        (data.flags, data.is_changed) = (flags, true);
    }

    /// Takes `inst` out of its block. Only debug instructions may still read the results that it defines.
    pub(crate) fn erase(&mut self, inst: Inst) {
        let InstData { block, previous, next, first_operand, operand_count, results, .. } = self.insts[inst.index()];
        self.insts[inst.index()].is_erased = true;
        *self.slot_after(block, previous) = next;
        match next.get() {
            Some(next) => self.insts[next.index()].previous = previous,
            None => self.blocks[block.index()].last = previous,
        }
        for slot in first_operand..first_operand + operand_count {
            let Some(value) = self.operands[slot as usize].as_value() else { continue };
            if slot >= first_operand + u32::from(results) {
                self.unlink(slot, value, true);
            } else if self.def(value) == inst {
                debug_assert_eq!(self.use_count(value), 0);
                if self.values[value.index()].first_use != NO_INDEX {
                    self.replace_uses(value, Operand::NONE);
                }
                let data = &mut self.values[value.index()];
                (data.def, data.opcode, data.constant) = (Inst::NONE, op::OTHER, NO_INDEX);
            }
        }
    }
}
