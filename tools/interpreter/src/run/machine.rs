//! Control flow, memory, and the instructions that have no stated meaning.

use combine_dsl::program::{MemoryAccess, Opcode, OpcodeId};
use combiner_runtime::ir::{Block, Function, Inst, Value};
use combiner_runtime::opcode::Effects;
use combiner_runtime::{Bits, Ty, op};
use fastrand::Rng;
use gicombine_prover::sample::interesting;

use super::meaning::Meanings;
use super::memory::{from_bytes, to_bytes};
use super::{Cell, Ending, Event, EventKind, Interpreter, Memory, Run, Side, keyed};
use crate::bridge::plain_access;

/// How many blocks a run passes through.
const MAX_BLOCKS: usize = 128;
/// The longest copy or fill that is carried out.
const MAX_BYTES: u32 = 4096;
/// Many pointers are made to lie just above this, so that accesses overlap.
const CROWDED: u128 = 0x4000;

pub struct Machine<'a> {
    interpreter: Interpreter<'a>,
    function: &'a Function,
    meanings: Meanings<'a>,
    side: Side,
    seed: u64,
    registers: Vec<Vec<Cell>>,
    memory: Memory,
    events: Vec<Event>,
    /// How many blocks were entered. With an instruction's origin, it names one execution of it on either side.
    turn: usize,
}

impl<'a> Machine<'a> {
    pub fn new(interpreter: Interpreter<'a>, function: &'a Function, side: Side, seed: u64, memory: Memory) -> Self {
        let meanings = Meanings::new(interpreter, function.attributes, side, seed);
        let registers = vec![Vec::new(); function.value_count()];
        Self { interpreter, function, meanings, side, seed, registers, memory, events: Vec::new(), turn: 0 }
    }

    pub fn run(mut self) -> Run {
        let ending = self.run_blocks().err().unwrap_or(Ending::Finished);
        Run { events: self.events, ending, registers: self.registers, memory: self.memory }
    }

    fn run_blocks(&mut self) -> Result<(), Ending> {
        let (mut previous, mut next) = (None, self.function.blocks().next());
        while let Some(block) = next.filter(|_| self.turn < MAX_BLOCKS) {
            self.turn += 1;
            self.event(EventKind::Enter(block), None, Vec::new());
            self.take_phis(block, previous)?;
            (previous, next) = (Some(block), self.run_block(block)?);
        }
        self.events.push(Event {
            kind: EventKind::End,
            inst: None,
            operands: Vec::new(),
            memory: Some(self.memory.clone()),
        });
        Ok(())
    }

    fn event(&mut self, kind: EventKind, inst: Option<Inst>, operands: Vec<Vec<Cell>>) {
        self.events.push(Event { kind, inst, operands, memory: None });
    }

    /// All the phis of a block read before any of them writes.
    fn take_phis(&mut self, block: Block, previous: Option<Block>) -> Result<(), Ending> {
        let function = self.function;
        let mut taken = Vec::new();
        for phi in function.insts(block).filter(|&inst| function.opcode(inst) == op::G_PHI) {
            let incoming = function.sources(phi).chunks(2).find(|pair| pair[1].as_block() == previous);
            taken
                .push((function.value(phi, 0), self.read(incoming.ok_or(Ending::Unsettled(phi))?[0].value()).to_vec()));
        }
        taken.into_iter().for_each(|(value, lanes)| self.registers[value.index()] = lanes);
        Ok(())
    }

    /// Gives the block that comes next.
    fn run_block(&mut self, block: Block) -> Result<Option<Block>, Ending> {
        let function = self.function;
        let mut falls_through = true;
        for inst in function.insts(block) {
            match function.opcode(inst) {
                op::G_PHI | op::DEBUG => {}
                op::G_BR => return Ok(function.operand(inst, 0).as_block()),
                op::G_BRCOND => {
                    let condition = self.defined(inst, 0)?;
                    if self.meanings.is_taken(condition).ok_or(Ending::Unsettled(inst))? {
                        return Ok(function.operand(inst, 1).as_block());
                    }
                }
                opcode => {
                    falls_through &= !matches!(opcode, op::G_BRJT | op::G_BRINDIRECT);
                    self.execute(inst)?;
                }
            }
        }
        let (next, successors) = (Block(block.0 + 1), function.successors(block));
        Ok(match falls_through && successors.contains(&next) {
            true => Some(next),
            false => keyed((self.seed, self.turn)).choice(successors).copied(),
        })
    }

    /// A register that nothing has defined is an argument.
    fn read(&mut self, value: Value) -> &[Cell] {
        if self.registers[value.index()].is_empty() {
            self.registers[value.index()] = self.made_up(value, keyed((self.seed, value)));
        }
        &self.registers[value.index()]
    }

    /// An operand that must not be poison.
    fn defined(&mut self, inst: Inst, index: usize) -> Result<Cell, Ending> {
        let cell = self.read(self.function.value(inst, index))[0];
        if cell.is_poison { Err(Ending::Undefined(inst)) } else { Ok(cell) }
    }

    fn exact(&mut self, inst: Inst, index: usize) -> Result<Bits, Ending> {
        self.defined(inst, index)?.exact().ok_or(Ending::Unsettled(inst))
    }

    fn ty(&self, value: Value) -> Ty {
        Some(self.function.ty(value)).filter(|ty| *ty != Ty::NONE).unwrap_or(Ty::scalar(64))
    }

    /// Some runs have only small values, which keep promises and loop bounds; some have poison.
    fn made_up(&self, value: Value, mut rng: Rng) -> Vec<Cell> {
        let ty = self.ty(value);
        let lane = |_| {
            let bits = match self.seed % 4 {
                _ if ty.is_pointer() && rng.bool() => Bits::new(CROWDED + (rng.u128(..8) << rng.u8(..4)), ty.bits()),
                0 if !ty.is_pointer() => Bits::new(rng.u128(..4), ty.bits()),
                _ => interesting(&mut rng, ty.bits()),
            };
            Cell { is_poison: self.seed % 8 == 7 && rng.u8(..6) == 0, ..Cell::exactly(bits) }
        };
        (0..ty.lanes()).map(lane).collect()
    }

    fn define(&mut self, inst: Inst, mut lanes: impl FnMut(&Self, usize, Value) -> Vec<Cell>) {
        for (index, result) in self.function.results(inst).iter().enumerate() {
            self.registers[result.value().index()] = lanes(self, index, result.value());
        }
    }

    fn define_unknown(&mut self, inst: Inst) {
        self.define(inst, |this, _, value| {
            vec![Cell::unknown(this.side, this.ty(value).bits()); this.ty(value).lanes() as usize]
        });
    }

    fn execute(&mut self, inst: Inst) -> Result<(), Ending> {
        let (function, opcode) = (self.function, self.function.opcode(inst));
        let declared = &self.interpreter.program[OpcodeId(opcode.0.into())];
        let sources = || function.sources(inst).iter().filter_map(|operand| operand.as_value());
        sources().for_each(|value| _ = self.read(value));
        let operands = |this: &Self| sources().map(|value| this.registers[value.index()].clone()).collect::<Vec<_>>();
        let (effects, origin) =
            (self.interpreter.subtarget.target().rules.opcodes[usize::from(opcode.0)].effects, function.origin(inst));
        match opcode {
            op::G_MEMCPY | op::G_MEMCPY_INLINE | op::G_MEMMOVE | op::G_MEMSET | op::G_BZERO => {
                self.copy_or_fill(inst)?
            }
            op::G_GLOBAL_VALUE | op::G_FRAME_INDEX | op::G_CONSTANT_POOL | op::G_BLOCK_ADDR | op::G_JUMP_TABLE => {
                let symbol = function.as_symbol(function.operand(inst, 1)).ok_or(Ending::Unsettled(inst))?;
                let address = ((i128::from(symbol.origin) + 1) << 20) + i128::from(symbol.offset);
                self.define(inst, |this, _, value| {
                    vec![
                        Cell::exactly(Bits::from_signed(address, this.ty(value).bits()));
                        this.ty(value).lanes() as usize
                    ]
                });
            }
            op::G_INDEXED_LOAD | op::G_INDEXED_SEXTLOAD | op::G_INDEXED_ZEXTLOAD | op::G_INDEXED_STORE => {
                self.indexed_access(inst)?
            }
            _ if declared.memory.is_some() => self.plain_access(inst, declared)?,
            _ if declared.meaning.is_some() => self.compute(inst, &[])?,
            // The other side has no such instruction to compare it with.
            _ if effects.intersects(Effects::STAYS | Effects::WRITES) && function.is_new(inst) => {
                return Err(Ending::Unsettled(inst));
            }
            _ if effects.intersects(Effects::STAYS | Effects::WRITES) => {
                let after = keyed((self.seed, self.turn, origin)).u64(..);
                let memory =
                    effects.contains(Effects::WRITES).then(|| std::mem::replace(&mut self.memory, Memory::new(after)));
                self.events.push(Event {
                    kind: EventKind::Effect(origin),
                    inst: Some(inst),
                    operands: operands(self),
                    memory,
                });
                self.define(inst, |this, index, value| this.made_up(value, keyed((after, index))));
            }
            // No rule can see into it, so any function of its operands will do.
            op::OTHER_PURE if operands(self).concat().iter().all(|cell| cell.exact().is_some()) => {
                let key = (self.seed, self.turn, origin, operands(self));
                self.define(inst, |this, index, value| this.made_up(value, keyed((&key, index))));
            }
            _ => self.define_unknown(inst),
        }
        Ok(())
    }

    fn compute(&mut self, inst: Inst, loaded: &[Cell]) -> Result<(), Ending> {
        let mut results = self.meanings.results(inst, self.function, &self.registers, loaded)?;
        self.define(inst, |_, index, _| std::mem::take(&mut results[index]));
        Ok(())
    }

    fn plain_access(&mut self, inst: Inst, declared: &Opcode) -> Result<(), Ending> {
        let (value, pointer) = declared.accessed().ok_or(Ending::Unsettled(inst))?;
        let (address, is_store) =
            (self.exact(inst, pointer)?, matches!(declared.memory, Some(MemoryAccess::Store { .. })));
        let loaded = self.access(inst, [value, pointer], address, is_store)?;
        if is_store { Ok(()) } else { self.compute(inst, &loaded) }
    }

    fn indexed_access(&mut self, inst: Inst) -> Result<(), Ending> {
        let (function, opcode) = (self.function, self.function.opcode(inst));
        let (value, moved) = if opcode == op::G_INDEXED_STORE { (1, 0) } else { (0, 1) };
        let (base, offset) = (self.exact(inst, 2)?, self.exact(inst, 3)?);
        let sum = base + offset.sext(base.width());
        let address = if function.as_immediate(function.operand(inst, 4)) == Some(0) { base } else { sum };
        let loaded = self.access(inst, [value, 2], address, opcode == op::G_INDEXED_STORE)?;
        let width = function.ty(function.value(inst, value)).bits();
        let extend = |lane: &Cell| match opcode {
            op::G_INDEXED_SEXTLOAD => lane.map(|bits| bits.sext(width)),
            op::G_INDEXED_ZEXTLOAD => lane.map(|bits| bits.zext(width)),
            _ => lane.concat(Cell::unknown(Side::After, width)).map(|bits| bits.zext(width)),
        };
        self.define(
            inst,
            |_, index, _| if index == moved { vec![Cell::exactly(sum)] } else { loaded.iter().map(extend).collect() },
        );
        Ok(())
    }

    /// Stores a register, or gives the lanes in memory that a load of it reads. Both operands are given by index.
    fn access(
        &mut self,
        inst: Inst,
        [value, pointer]: [usize; 2],
        address: Bits,
        is_store: bool,
    ) -> Result<Vec<Cell>, Ending> {
        let (function, is_big_endian) = (self.function, self.interpreter.subtarget.is_big_endian());
        let (value, space) = (function.value(inst, value), function.ty(function.value(inst, pointer)).address_space());
        let ty = function.ty(value);
        let fits = |bits: u32| bits > 0 && bits.is_multiple_of(ty.lanes()) && bits <= ty.size();
        let access =
            plain_access(inst, function).filter(|access| fits(access.ty.size())).ok_or(Ending::Unsettled(inst))?;
        let (bits, mut seen) = (access.ty.size(), vec![vec![Cell::exactly(address)]]);
        let stored = ty.with_bits(bits / ty.lanes());
        within_memory(inst, address, bits.div_ceil(8))?;
        if is_store {
            let lanes: Vec<_> = self.read(value).iter().map(|lane| lane.map(|bits| bits.zext(stored.bits()))).collect();
            seen.push(self.write(space, address, to_bytes(&lanes, stored, is_big_endian)));
        }
        if !access.is_simple() {
            self.event(EventKind::Access { is_store, bits }, Some(inst), seen);
        }
        let count = if is_store { 0 } else { bits.div_ceil(8) };
        Ok(from_bytes(&self.memory.read(space, address, count), stored, is_big_endian))
    }

    /// Gives what was written. Real memory holds bits, and rules rely on that, so storing poison leaves any bits.
    fn write(&mut self, space: u32, address: Bits, mut bytes: Vec<Cell>) -> Vec<Cell> {
        let mut rng = keyed((self.seed, self.turn, address));
        for byte in bytes.iter_mut().filter(|byte| byte.is_poison && self.side == Side::After) {
            *byte = Cell::exactly(Bits::new(rng.u8(..).into(), 8));
        }
        self.memory.write(space, address, &bytes);
        bytes
    }

    fn copy_or_fill(&mut self, inst: Inst) -> Result<(), Ending> {
        let (function, opcode) = (self.function, self.function.opcode(inst));
        let size = self.exact(inst, if opcode == op::G_BZERO { 1 } else { 2 })?.unsigned();
        // A volatile one may be split into any accesses.
        let is_simple = function.memory(inst).iter().all(|access| access.is_simple());
        let size = size.filter(|size| is_simple && *size <= MAX_BYTES.into()).ok_or(Ending::Unsettled(inst))? as u32;
        if size == 0 {
            return Ok(());
        }
        let (to, space) = (self.exact(inst, 0)?, |index| function.ty(function.value(inst, index)).address_space());
        within_memory(inst, to, size)?;
        let bytes = match opcode {
            op::G_BZERO => vec![Cell::exactly(Bits::zero(8)); size as usize],
            op::G_MEMSET => vec![self.read(function.value(inst, 1))[0].map(|bits| bits.zext(8)); size as usize],
            _ => {
                let from = self.exact(inst, 1)?;
                within_memory(inst, from, size)?;
                let overlaps = space(0) == space(1) && (1..size.into()).contains(&(to - from).abs().low());
                if overlaps && opcode != op::G_MEMMOVE {
                    return Err(Ending::Undefined(inst));
                }
                self.memory.read(space(1), from, size)
            }
        };
        self.write(space(0), to, bytes);
        Ok(())
    }
}

/// No object reaches the end of its address space.
fn within_memory(inst: Inst, address: Bits, size: u32) -> Result<(), Ending> {
    let wraps = (address + Bits::new(size.into(), address.width())).unsigned_cmp(address).is_lt();
    if wraps { Err(Ending::Undefined(inst)) } else { Ok(()) }
}
