//! Loading a whole function at once, for a host that has it in flat arrays. It gives what [`Function::append`] would.

use super::arena::NO_INDEX;
use super::records::{ColdInstData, InstData, ValueData};
use super::{Class, Function, Inst, MemOperand, Operand};
use crate::opcode::Opcode;
use crate::{Flags, Ty, op, sieve};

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
    pub fn add_values(&mut self, values: impl ExactSizeIterator<Item = (Ty, Class)>) {
        self.kinds.extend(std::iter::repeat_n(sieve::kind_of(op::OTHER), values.len()));
        self.values.extend(values.map(|(ty, class)| ValueData::new(ty, class)));
    }

    /// Adds the operands and the memory operands of all the instructions that [`Self::fill`] will add.
    #[inline]
    pub fn add_operands(
        &mut self,
        operands: impl ExactSizeIterator<Item = Operand>,
        memory: impl ExactSizeIterator<Item = MemOperand>,
    ) {
        assert!(self.operands.is_empty() && self.memory.is_empty());
        self.links.add(operands.len() as u32);
        self.operands.extend(operands);
        self.memory.extend(memory);
    }

    /// Changes one of the operands that [`Self::add_operands`] added, before [`Self::fill`].
    #[inline]
    pub fn amend_operand(&mut self, position: u32, operand: Operand) {
        assert!(self.insts.is_empty() && position < self.operands.len());
        self.operands[position] = operand;
    }

    /// Fills the blocks, which are there and empty, with so many instructions each. An instruction's origin is its
    /// position.
    #[inline]
    pub fn fill(&mut self, lengths: impl Iterator<Item = u32>, mut insts: impl ExactSizeIterator<Item = FlatInst>) {
        assert!(self.insts.add(insts.len() as u32) == 0 && self.cold.add(insts.len() as u32) == 0);
        let (mut start, mut first_operand, mut first_memory) = (0, 0, 0);
        for (length, block) in lengths.zip(self.blocks()).filter(|(length, _)| *length > 0) {
            let end = start + length;
            for (index, FlatInst { opcode, results, operands, accesses, flags }) in (start..end).zip(&mut insts) {
                let end_operand = first_operand + operands;
                let (previous, next) = (Inst(index.wrapping_sub(1)), Inst(index + 1));
                let data = InstData {
                    opcode,
                    results,
                    first_operand,
                    end_operand,
                    flags,
                    block,
                    previous,
                    next,
                    is_erased: false,
                    is_changed: false,
                };
                self.cold[index] =
                    ColdInstData { origin: index, order: index, first_memory, memory_count: accesses, is_new: false };
                self.insts[index] = data;
                self.connect(Inst(index), &data, |operand| operand, |_| ());
                (first_operand, first_memory) = (end_operand, first_memory + u32::from(accesses));
            }
            (self.insts[start].previous, self.insts[end - 1].next) = (Inst::NONE, Inst::NONE);
            let data = &mut self.blocks[block.index()];
            (data.first, data.last, start) = (Inst(start), Inst(end - 1), end);
        }
    }

    /// Hides all of `inst` but its registers behind an opaque opcode, once it turns out not to fit its declaration.
    pub fn make_opaque(&mut self, inst: Inst, opcode: Opcode) {
        let slots = self.source_slots(inst);
        let mut end = slots.start;
        for slot in slots {
            let Some(value) = self.operands[slot].as_value() else { continue };
            self.unlink(slot, value);
            self.operands[end] = value.into();
            self.link(end, value, inst, opcode);
            end += 1;
        }
        let data = &mut self.insts[inst.0];
        (data.opcode, data.end_operand) = (opcode, end);
        for index in 0..data.results.into() {
            let value = self.value(inst, index);
            let data = &mut self.values[value.0];
            (data.opcode, data.constant) = (opcode, NO_INDEX);
            self.kinds[value.0] = sieve::kind_of(opcode);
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
            filled.add_operands(all.into_iter(), [].into_iter());
            filled.fill(lengths.into_iter(), flat.into_iter());
            hidden.into_iter().for_each(|inst| filled.make_opaque(inst, op::OTHER));
            assert_eq!(view(&filled), view(&appended));
        }
    }
}
