//! From a snapshot to a [`Function`].

use combiner_runtime::ir::{
    Access, Attributes, Block, Denormals, Function, MemOperand, NewInst, Operand, Stage, Symbol, Value,
};
use combiner_runtime::opcode::{Opcode, OpcodeInfo, OperandKind};
use combiner_runtime::{Flags, Ty, op};

use crate::abi::{self, Kind, Snapshot};
use crate::subtarget::LiveSubtarget;

/// Keeps its buffers from one function to the next.
#[derive(Default)]
pub struct Loader {
    types: Vec<Ty>,
    operands: Vec<Operand>,
    memory: Vec<MemOperand>,
}

impl Loader {
    pub fn load(&mut self, snapshot: &Snapshot<'_>, live: &LiveSubtarget, function: &mut Function) {
        function.clear();
        function.attributes = attributes(snapshot.attributes);
        self.types.extend(snapshot.types[self.types.len()..].iter().map(|&ty| Ty::from(ty)));
        for register in snapshot.registers.items() {
            function.add_value(self.types[register.ty as usize], live.class(register.class));
        }
        self.memory.clear();
        self.memory.extend((0..).zip(snapshot.accesses.items()).map(|(origin, it)| access(it, origin, &self.types)));
        self.operands.clear();
        self.operands.extend(snapshot.operands.iter().map(|&operand| match operand.as_register() {
            Some(value) => Value(value).into(),
            None => literal(operand, &snapshot.words, live, function),
        }));

        let (mut instructions, mut successors) = (snapshot.instructions.items(), snapshot.successors.items());
        let (mut operands, mut given, mut memory) = (&self.operands[..], snapshot.operands.items(), &self.memory[..]);
        let (target, mut origin) = (live.subtarget.target(), 0);
        for counts in snapshot.blocks.items() {
            let block = function.add_block();
            function.set_successors(block, take(&mut successors, counts.successors).iter().copied().map(Block));
            for inst in take(&mut instructions, counts.instructions) {
                let new = NewInst {
                    opcode: Opcode(inst.opcode),
                    results: inst.results,
                    operands: take(&mut operands, inst.operands),
                    flags: Flags::from_bits_retain(inst.flags),
                    memory: take(&mut memory, inst.accesses.into()),
                    origin,
                };
                let (given, info) = (take(&mut given, inst.operands), target.info(new.opcode));
                if !inst.is_declared || fits(&new, given, info, function) {
                    function.append(block, new);
                } else {
                    append_opaque(function, block, new, info);
                }
                origin += 1;
            }
        }
    }
}

#[inline]
fn take<'a, T>(rest: &mut &'a [T], count: u32) -> &'a [T] {
    rest.split_off(..count as usize).expect("a snapshot's counts add up")
}

/// Whether an instruction is as its declaration says. LLVM allows some forms that mean nothing to the rules.
#[inline]
fn fits(new: &NewInst<'_>, given: &[abi::Operand], info: &OpcodeInfo, function: &Function) -> bool {
    // LLVM fixes the kinds and the shared types of a generic opcode's operands just as the declarations do.
    let is_fixed = new.opcode.is_generic() && new.opcode != op::COPY;
    let has_form = || has_kinds(given, info) && info.types(new.operands, function).is_ok();
    let takes = info.takes(new.results.into(), given.len());
    debug_assert!(!takes || !is_fixed || has_form(), "LLVM made a `{}` of another form", info.name);
    takes && (is_fixed || has_form()) && info.accepts(new.operands, function)
}

fn has_kinds(given: &[abi::Operand], info: &OpcodeInfo) -> bool {
    given.iter().enumerate().all(|(index, operand)| {
        operand.kind()
            == match info.operand(index, given.len()).kind {
                OperandKind::Register => Kind::Register,
                OperandKind::Incoming if index % 2 == 1 => Kind::Register,
                OperandKind::Incoming | OperandKind::Block => Kind::Block,
                OperandKind::Immediate => Kind::Immediate,
                OperandKind::Constant => Kind::Integer,
                OperandKind::Float => Kind::Float,
                OperandKind::Predicate => Kind::Predicate,
                OperandKind::Mask => Kind::Mask,
                OperandKind::Symbol => Kind::Symbol,
            }
    })
}

#[cold]
fn append_opaque(function: &mut Function, block: Block, new: NewInst<'_>, info: &OpcodeInfo) {
    let registers: Vec<_> = new.operands.iter().copied().filter(|operand| operand.as_value().is_some()).collect();
    function.append(block, NewInst { opcode: info.effects.opaque(), operands: &registers, ..new });
}

#[inline]
fn literal(operand: abi::Operand, words: &[u64], live: &LiveSubtarget, function: &mut Function) -> Operand {
    let at = operand.payload();
    match operand.kind() {
        Kind::Register => Value(at as u32).into(),
        Kind::Immediate => function.add_immediate(words[at].cast_signed()),
        Kind::Integer | Kind::Float => function.add_constant(abi::read_constant(&words[at..])),
        Kind::Predicate => abi::read_predicate(at).into(),
        Kind::Block => Block(at as u32).into(),
        Kind::Mask => {
            let lanes: Vec<_> = words[at + 1..][..words[at] as usize].iter().map(|&lane| lane as i32).collect();
            function.add_mask(&lanes)
        }
        Kind::Symbol => {
            let direct_size = Some(words[at + 2]).filter(|&size| size != u64::MAX && !live.tags_globals);
            function.add_symbol(Symbol { origin: words[at] as u32, offset: words[at + 1].cast_signed(), direct_size })
        }
    }
}

#[inline]
fn access(given: &abi::Access, origin: u32, types: &[Ty]) -> MemOperand {
    let mut access = Access::empty();
    access.set(Access::LOAD, given.is_load);
    access.set(Access::STORE, given.is_store);
    access.set(Access::VOLATILE, given.is_volatile);
    access.set(Access::ATOMIC, given.is_atomic);
    MemOperand {
        ty: types[given.ty as usize],
        offset: given.offset,
        base_align: 1 << given.log_base_align,
        address_space: given.address_space,
        origin,
        access,
        is_derived: false,
    }
}

fn attributes(given: abi::Attributes) -> Attributes {
    let denormals = |mode| match mode {
        abi::Denormals::Ieee => Denormals::Ieee,
        abi::Denormals::Flushed => Denormals::Flushed,
        abi::Denormals::Other => Denormals::Other,
    };
    Attributes {
        stage: match given.stage {
            abi::Stage::Generic | abi::Stage::Any => Stage::Generic,
            abi::Stage::Legalized => Stage::Legalized,
            abi::Stage::BanksSelected => Stage::BanksSelected,
        },
        optimize_for_size: given.optimize_for_size,
        minimize_size: given.minimize_size,
        optimize_none: given.optimize_none,
        no_implicit_float: given.no_implicit_float,
        denormals_f32: denormals(given.denormals_f32),
        denormals: denormals(given.denormals),
        ieee_mode: given.ieee_mode,
        clamp_nan_to_zero: given.clamp_nan_to_zero,
    }
}
