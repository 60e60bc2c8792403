//! From a snapshot to a [`Function`].

use combiner_runtime::ir::{
    Access, Attributes, Block, Denormals, FlatInst, Function, Inst, MemOperand, Operand, Stage, Symbol, Value,
};
use combiner_runtime::opcode::{Opcode, OpcodeInfo, OperandKind};
use combiner_runtime::{Flags, Ty, op};

use crate::abi::{self, Kind, Snapshot};
use crate::subtarget::LiveSubtarget;

/// Keeps its buffers from one function to the next.
#[derive(Default)]
pub struct Loader {
    types: Vec<Ty>,
}

impl Loader {
    pub fn load(&mut self, snapshot: &Snapshot<'_>, live: &LiveSubtarget, function: &mut Function) {
        function.clear();
        function.attributes = attributes(snapshot.attributes);
        self.types.extend(snapshot.types[self.types.len()..].iter().map(|&ty| Ty::from(ty)));
        let types = &self.types[..];
        function.add_values(snapshot.registers.iter().map(|it| (types[it.ty as usize], live.class(it.class))));
        function.add_operands(
            snapshot.operands.iter().map(|operand| Operand::from(Value(operand.payload() as u32))),
            snapshot.accesses.iter().enumerate().map(|(origin, it)| access(it, origin as u32, types)),
        );
        for &slot in snapshot.literals.items() {
            let operand = literal(snapshot.operands[slot as usize], &snapshot.words, live, function);
            function.amend_operand(slot, operand);
        }
        let mut successors = snapshot.successors.iter().copied().map(Block);
        for counts in snapshot.blocks.items() {
            let block = function.add_block();
            function.set_successors(block, successors.by_ref().take(counts.successors as usize));
        }
        let insts = snapshot.instructions.iter().map(|inst| FlatInst {
            opcode: Opcode(inst.opcode),
            results: inst.results,
            operands: inst.operands,
            accesses: inst.accesses,
            flags: Flags::from_bits_retain(inst.flags),
        });
        let lengths = snapshot.blocks.iter().map(|block| block.instructions);
        function.fill(lengths, insts);

        let target = live.subtarget.target();
        let mut check = |inst: Inst, first_operand: u32| {
            let (opcode, given) = (function.opcode(inst), &snapshot.operands[first_operand as usize..]);
            let is_unfit = !opcode.is_opaque() && !fits(inst, given, target.info(opcode), function);
            if is_unfit {
                function.make_opaque(inst, target.info(opcode).effects.opaque());
            }
            is_unfit
        };
        snapshot.doubts.iter().for_each(|doubt| _ = check(Inst(doubt.instruction), doubt.first_operand));
        if snapshot.has_foreign_types || cfg!(debug_assertions) {
            let mut first_operand = 0;
            for (inst, given) in (0..).map(Inst).zip(snapshot.instructions.items()) {
                let is_unfit = check(inst, first_operand);
                assert!(!is_unfit || snapshot.has_foreign_types, "LLVM made an unforeseen form of {given:?}");
                first_operand += given.operands;
            }
        }
    }
}

/// Whether LLVM allows forms of `opcode` that its declaration does not, and that mean nothing to the rules.
pub fn is_doubtful(opcode: Opcode, info: &OpcodeInfo) -> bool {
    use op::*;
    // These are common, and LLVM's translator and verifier hold them to what the declarations say.
    const VERIFIED: [Opcode; 12] =
        [G_CONSTANT, G_TRUNC, G_ZEXT, G_SEXT, G_ANYEXT, G_ICMP, G_LOAD, G_STORE, G_PTR_ADD, G_SHL, G_LSHR, G_ASHR];
    !opcode.is_generic() || opcode == COPY || info.requires.is_some() && !VERIFIED.contains(&opcode)
}

/// Whether an instruction, whose operands `given` starts with, is as its declaration says.
fn fits(inst: Inst, given: &[abi::Operand], info: &OpcodeInfo, function: &Function) -> bool {
    let operands = function.operands(inst);
    let results = function.results(inst).len();
    info.takes(results, operands.len())
        && has_kinds(&given[..operands.len()], info)
        && (info.admits)(operands, results, function, &mut [Ty::NONE; 4])
}

fn has_kinds(given: &[abi::Operand], info: &OpcodeInfo) -> bool {
    let declares_registers = info.operands.iter().all(|operand| operand.kind == OperandKind::Register);
    if declares_registers {
        return given.iter().all(|operand| operand.kind() == Kind::Register);
    }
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
