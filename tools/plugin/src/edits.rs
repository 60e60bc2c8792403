//! From what the passes made of a [`Function`] to a list of edits. An untouched instruction is not in it.

use combiner_runtime::ir::{Access, Function, Inst, Operand};
use combiner_runtime::opcode::OperandKind;

use crate::abi::{self, Action, Edit, Kind, NO_INDEX, NewAccess, NewRegister, Snapshot};
use crate::subtarget::LiveSubtarget;

/// Keeps its buffers from one function to the next.
#[derive(Default)]
pub struct EditList {
    registers: Vec<NewRegister>,
    instructions: Vec<Edit>,
    operands: Vec<abi::Operand>,
    words: Vec<u64>,
    accesses: Vec<NewAccess>,
    erased: Vec<u32>,
    /// For each new instruction, whether it is in the list.
    is_listed: Vec<bool>,
}

impl EditList {
    /// Lists how `function` differs from `snapshot`, which it was loaded from.
    pub fn fill(&mut self, function: &Function, snapshot: &Snapshot<'_>, live: &LiveSubtarget) {
        self.registers.clear();
        self.instructions.clear();
        self.operands.clear();
        self.words.clear();
        self.accesses.clear();
        self.erased.clear();
        let loaded = snapshot.instructions.len();
        function.touched(loaded).for_each(|inst| {
            if function.is_erased(inst) {
                self.erased.push(inst.0);
            } else {
                let action = if function.opcode(inst).is_opaque() { Action::Reread } else { Action::Rewrite };
                self.push(inst, action, None, function, live);
            }
        });

        self.is_listed.clear();
        self.is_listed.resize(function.inst_count() - loaded, false);
        for first in (loaded as u32..function.inst_count() as u32).map(Inst).filter(|&inst| !function.is_erased(inst)) {
            // A run of new instructions goes in front of the next one that LLVM will have by then.
            let onward = || std::iter::successors(Some(first), |&inst| function.next(inst));
            let anchor = onward().find(|inst| inst.index() < loaded || self.is_listed[inst.index() - loaded]);
            for inst in onward().take_while(|&inst| Some(inst) != anchor) {
                self.is_listed[inst.index() - loaded] = true;
                for value in function.results(inst).iter().map(|result| result.value()) {
                    if value.index() >= snapshot.registers.len() {
                        let (ty, class) = (function.ty(value).into(), live.code(function.class(value)));
                        self.registers.push(NewRegister { ty, value: value.0, class });
                    }
                }
                self.push(inst, Action::Build, anchor, function, live);
            }
        }
    }

    pub fn as_edits(&self, function: &Function) -> abi::Edits<'_> {
        abi::Edits {
            registers: self.registers[..].into(),
            instructions: self.instructions[..].into(),
            operands: self.operands[..].into(),
            words: self.words[..].into(),
            accesses: self.accesses[..].into(),
            erased: self.erased[..].into(),
            register_count: function.value_count() as u32,
            instruction_count: function.inst_count() as u32,
        }
    }

    fn push(&mut self, inst: Inst, action: Action, before: Option<Inst>, function: &Function, live: &LiveSubtarget) {
        let (opcode, operands, results) =
            (function.opcode(inst), function.operands(inst), function.results(inst).len());
        let (skipped, memory) = if action == Action::Build { (0, function.memory(inst)) } else { (results, &[][..]) };
        for (index, &operand) in operands.iter().enumerate().skip(skipped) {
            let encoded = match operand.as_value() {
                Some(value) => abi::Operand::new(Kind::Register, value.index()),
                None if opcode.is_opaque() => self.literal(operand, OperandKind::Constant, function),
                None => {
                    let declared = live.subtarget.target().info(opcode).operand(index, operands.len());
                    self.literal(operand, declared.kind, function)
                }
            };
            self.operands.push(encoded);
        }
        self.accesses.extend(memory.iter().map(|access| NewAccess {
            offset: access.offset,
            ty: access.ty.into(),
            origin: access.origin,
            is_derived: access.is_derived,
            is_widened: access.access.contains(Access::WIDENED),
        }));
        self.instructions.push(Edit {
            instruction: inst.0,
            origin: function.origin(inst),
            block: function.block(inst).0,
            before: before.map_or(NO_INDEX, |before| before.0),
            flags: function.flags(inst).bits(),
            operands: (operands.len() - skipped) as u32,
            opcode: opcode.0,
            results: results as u16,
            accesses: memory.len() as u16,
            action,
        });
    }

    fn literal(&mut self, operand: Operand, declared: OperandKind, function: &Function) -> abi::Operand {
        let at = self.words.len();
        if let Some(constant) = function.as_constant(operand) {
            if declared == OperandKind::Immediate {
                self.words.push(constant.low() as u64);
                return abi::Operand::new(Kind::Immediate, at);
            }
            abi::push_constant(&mut self.words, constant);
            abi::Operand::new(if declared == OperandKind::Float { Kind::Float } else { Kind::Integer }, at)
        } else if let Some(block) = operand.as_block() {
            abi::Operand::new(Kind::Block, block.index())
        } else if let Some(predicate) = operand.as_predicate() {
            abi::Operand::new(Kind::Predicate, abi::predicate_number(predicate))
        } else if let Some(symbol) = function.as_symbol(operand) {
            self.words.extend([symbol.origin.into(), symbol.offset.cast_unsigned()]);
            abi::Operand::new(Kind::Symbol, at)
        } else if let Some(lanes) = function.as_mask(operand) {
            self.words.push(lanes.len() as u64);
            self.words.extend(lanes.iter().map(|&lane| i64::from(lane).cast_unsigned()));
            abi::Operand::new(Kind::Mask, at)
        } else {
            abi::Operand::NO_REGISTER
        }
    }
}
