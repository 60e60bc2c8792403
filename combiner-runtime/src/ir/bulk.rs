//! Loading a whole function at once, for a host that has it in flat arrays. It gives what [`Function::append`] would.

use super::function::{ColdInstData, InstData, NO_INDEX, UseLink, ValueData};
use super::operand::Tag;
use super::{Block, Class, Function, Inst, MemOperand, Operand};
use crate::opcode::Opcode;
use crate::{Flags, Ty, op};

/// An instruction whose operands and memory operands are the next so many of the function's.
#[derive(Clone, Copy, Debug)]
pub struct FlatInst {
    /// The opcode.
    pub opcode: Opcode,
    /// How many of the operands are results.
    pub results: u16,
    /// How many operands there are.
    pub operands: u32,
    /// How many memory operands there are.
    pub accesses: u16,
    /// The flags.
    pub flags: Flags,
}

impl Function {
    /// Adds registers.
    pub fn add_values(&mut self, values: impl Iterator<Item = (Ty, Class)>) {
        self.values.extend(values.map(|(ty, class)| ValueData::new(ty, class)));
    }

    /// Fills the blocks, which are there and empty, with so many instructions each. An instruction's origin is its
    /// position. The two vectors are exchanged for empty ones, so that nothing is copied.
    #[inline]
    pub fn fill(
        &mut self,
        lengths: impl Iterator<Item = u32>,
        insts: impl Iterator<Item = FlatInst> + Clone,
        operands: &mut Vec<Operand>,
        memory: &mut Vec<MemOperand>,
    ) {
        assert!(self.insts.is_empty() && self.operands.is_empty() && self.memory.is_empty());
        std::mem::swap(&mut self.operands, operands);
        std::mem::swap(&mut self.memory, memory);
        let mut next_memory = 0;
        self.cold.extend(insts.clone().enumerate().map(|(index, inst)| {
            let (origin, first_memory) = (index as u32, next_memory);
            next_memory += u32::from(inst.accesses);
            ColdInstData { origin, order: origin, first_memory, memory_count: inst.accesses, is_new: false }
        }));

        let unused = UseLink { user: Inst::NONE, opcode: op::OTHER, previous: NO_INDEX, next: NO_INDEX };
        self.links.resize(self.operands.len(), unused);
        let (values, links, operands) = (&mut self.values[..], &mut self.links[..], &self.operands[..]);
        let mut next_operand = 0;
        self.insts.extend(insts.enumerate().map(|(index, flat)| {
            let (inst, first_operand, opcode) = (Inst(index as u32), next_operand, flat.opcode);
            next_operand += flat.operands;
            let (results, sources) =
                operands[first_operand as usize..next_operand as usize].split_at(flat.results.into());
            let constant = match opcode {
                op::G_CONSTANT | op::G_FCONSTANT => sources[0].payload(Tag::Constant).map_or(NO_INDEX, |at| at as u32),
                _ => NO_INDEX,
            };
            for result in results {
                let data = &mut values[result.value().index()];
                (data.def, data.opcode, data.constant) = (inst, opcode, constant);
            }
            for (source, slot) in sources.iter().zip(first_operand + u32::from(flat.results)..) {
                let mut next = NO_INDEX;
                if let Some(value) = source.as_value() {
                    let data = &mut values[value.index()];
                    data.uses += u32::from(opcode != op::DEBUG);
                    next = std::mem::replace(&mut data.first_use, slot);
                }
                // Without a next use this writes to the new link, which is overwritten below. That spares a branch.
                links[next.min(slot) as usize].previous = slot;
                links[slot as usize] = UseLink { user: inst, opcode, previous: NO_INDEX, next };
            }
            InstData {
                opcode,
                results: flat.results,
                first_operand,
                operand_count: flat.operands,
                flags: flat.flags,
                block: Block(0),
                previous: Inst(inst.0.wrapping_sub(1)),
                next: Inst(inst.0 + 1),
                is_erased: false,
                is_changed: false,
            }
        }));

        let mut start = 0;
        for ((length, data), block) in lengths.zip(&mut self.blocks).zip(0..).filter(|((length, _), _)| *length > 0) {
            (data.first, data.last) = (Inst(start), Inst(start + length - 1));
            let insts = &mut self.insts[start as usize..][..length as usize];
            insts.iter_mut().for_each(|inst| inst.block = Block(block));
            (insts[0].previous, insts[length as usize - 1].next) = (Inst::NONE, Inst::NONE);
            start += length;
        }
    }

    /// Hides all of `inst` but its registers behind an opaque opcode, once it turns out not to fit its declaration.
    pub fn make_opaque(&mut self, inst: Inst, opcode: Opcode) {
        let slots = self.source_slots(inst);
        let mut end = slots.start;
        for slot in slots {
            let Some(value) = self.operands[slot].as_value() else { continue };
            self.unlink(slot as u32, value, true);
            (self.operands[end], self.links[end].opcode) = (value.into(), opcode);
            self.link(end as u32, value, true);
            end += 1;
        }
        let data = &mut self.insts[inst.index()];
        (data.opcode, data.operand_count) = (opcode, end as u32 - data.first_operand);
        for index in 0..data.results.into() {
            let value = self.value(inst, index);
            let data = &mut self.values[value.index()];
            (data.opcode, data.constant) = (opcode, NO_INDEX);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{NewInst, Value};

    /// All that can be asked about a function.
    fn view(function: &Function) -> Vec<String> {
        let insts = function.blocks().flat_map(|block| function.insts(block)).map(|inst| {
            let around = (Vec::from_iter(function.before(inst)), Vec::from_iter(function.after(inst)));
            let place = (function.block(inst), function.origin(inst), around);
            format!("{inst:?} {:?} {:?} {place:?}", function.opcode(inst), function.operands(inst))
        });
        let values = (0..function.value_count() as u32).map(Value).map(|value| {
            let uses = std::collections::BTreeSet::from_iter(function.uses(value));
            let def = (function.def(value), function.def_opcode(value), function.scalar_constant(value));
            format!("{def:?} {} {uses:?}", function.use_count(value))
        });
        insts.chain(values).collect()
    }

    #[test]
    fn filling_gives_what_appending_does() {
        let mut random = fastrand::Rng::with_seed(9);
        for _ in 0..200 {
            let lengths: Vec<_> = (0..4).map(|_| random.u32(..5)).collect();
            let (count, mut appended) = (lengths.iter().sum::<u32>(), Function::default());
            appended.add_values((0..count).map(|_| (Ty::scalar(8), Class::NONE)));
            let seven = appended.add_immediate(7);
            lengths.iter().for_each(|_| _ = appended.add_block());
            let (mut filled, mut flat, mut all, mut hidden) = (appended.clone(), Vec::new(), Vec::new(), Vec::new());
            for block in appended.blocks().flat_map(|block| vec![block; lengths[block.index()] as usize]) {
                let (origin, flags) = (flat.len() as u32, Flags::empty());
                let mut opcode = [op::G_CONSTANT, op::G_ADD, op::G_ICMP, op::DEBUG][random.usize(..4)];
                let mut operands = vec![Value(origin).into(), seven];
                operands.extend((0..random.u8(..4)).map(|_| Operand::from(Value(random.u32(..count)))));
                flat.push(FlatInst { opcode, results: 1, operands: operands.len() as u32, accesses: 0, flags });
                all.extend(&operands);
                if opcode != op::DEBUG && random.bool() {
                    hidden.push(Inst(origin));
                    (opcode, _) = (op::OTHER, operands.remove(1));
                }
                appended.append(block, NewInst { opcode, results: 1, operands: &operands, flags, memory: &[], origin });
            }
            filled.fill(lengths.into_iter(), flat.into_iter(), &mut all, &mut Vec::new());
            hidden.into_iter().for_each(|inst| filled.make_opaque(inst, op::OTHER));
            assert_eq!(view(&filled), view(&appended));
        }
    }
}
