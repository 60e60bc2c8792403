//! A graph as the body of a MIR function.

use std::fmt::Write;

use combine_values::{Bits, Flags, Predicate, Ty, float};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Def, Graph, Int, Term, Value};
use crate::Program;
use crate::program::{MemoryAccess, OperandKind};

/// Writes instructions, each after those that it reads. An input is a `COPY` of a register that nothing defines.
pub struct Listing<'a> {
    program: &'a Program,
    graph: &'a Graph,
    /// Gives open terms their values.
    value: &'a mut dyn FnMut(Term) -> Bits,
    /// The names that registers go by, without `%`. The others are numbered.
    pub names: FxHashMap<usize, String>,
    /// The lines so far.
    pub lines: Vec<String>,
    written: FxHashSet<usize>,
    temporaries: usize,
}

impl<'a> Listing<'a> {
    /// An empty listing.
    pub fn new(program: &'a Program, graph: &'a Graph, value: &'a mut dyn FnMut(Term) -> Bits) -> Self {
        let (names, written) = Default::default();
        Self { program, graph, value, names, lines: Vec::new(), written, temporaries: 0 }
    }

    fn temporary(&mut self) -> String {
        self.temporaries += 1;
        format!("t{}", self.temporaries)
    }

    fn name(&mut self, id: usize) -> String {
        if !self.names.contains_key(&id) {
            let name = self.temporary();
            self.names.insert(id, name);
        }
        format!("%{}", self.names[&id])
    }

    fn holds(&mut self, condition: Term) -> bool {
        (self.value)(condition).low() == 1
    }

    fn int(&mut self, int: Int) -> i128 {
        match int {
            Int::Known(value) => value,
            Int::Open(term, ..) => (self.value)(term).signed().unwrap_or_default(),
        }
    }

    /// Writes what defines the register, unless that is done, and gives its name.
    pub fn register(&mut self, id: usize) -> String {
        let (ty, def) = &self.graph.regs[id];
        match def {
            Def::Either(condition, first, second) => {
                let chosen = if self.holds(*condition) { first } else { second };
                return self.register(*chosen);
            }
            _ if self.written.contains(&id) => {}
            Def::Result(inst, _) => self.instruction(*inst),
            Def::Input => {
                let name = self.name(id);
                self.lines.push(format!("{name}:_({ty}) = COPY $noreg"));
            }
            Def::Constant { lanes, is_float } => {
                let (name, lanes): (_, Vec<_>) =
                    (self.name(id), lanes.iter().map(|lane| (self.value)(*lane)).collect());
                self.constant(&name, *ty, &lanes, *is_float);
            }
        }
        self.written.insert(id);
        self.name(id)
    }

    fn constant(&mut self, name: &str, ty: Ty, lanes: &[Bits], is_float: bool) {
        if !ty.is_vector() {
            let float = float_literal(lanes[0]).filter(|_| is_float).map(|float| format!("G_FCONSTANT {float}"));
            let definition = float.unwrap_or_else(|| format!("G_CONSTANT {}", lanes[0]));
            return self.lines.push(format!("{name}:_({ty}) = {definition}"));
        }
        let mut names: Vec<String> = Vec::new();
        for (index, lane) in lanes.iter().enumerate() {
            names.push(lanes[..index].iter().position(|same| same == lane).map(|at| names[at].clone()).unwrap_or_else(
                || {
                    let name = format!("%{}", self.temporary());
                    self.constant(&name, ty.elem(), &[*lane], is_float);
                    name
                },
            ));
        }
        self.lines.push(match ty.is_scalable() {
            true => format!("{name}:_({ty}) = G_SPLAT_VECTOR {}", names[0]),
            false => format!("{name}:_({ty}) = G_BUILD_VECTOR {}", names.join(", ")),
        });
    }

    /// Writes an instruction.
    pub fn instruction(&mut self, index: usize) {
        let inst = &self.graph.insts[index];
        let opcode = &self.program[inst.opcode];
        let mut operands: Vec<_> = opcode.intrinsic.iter().map(|name| format!("intrinsic(@{name})")).collect();
        for (declared, operand) in opcode.operands.iter().zip(&inst.operands).skip(opcode.results) {
            operands.push(self.operand(declared.kind, operand));
        }
        self.written.extend(inst.results(opcode).map(|result| result.id));
        let results: Vec<_> = inst.results(opcode).map(|reg| format!("{}:_({})", self.name(reg.id), reg.ty)).collect();
        let flags: Flags = inst.flags.iter().filter(|(_, is_set)| self.holds(*is_set)).map(|(flag, _)| *flag).collect();
        let mut line = if results.is_empty() { String::new() } else { results.join(", ") + " = " };
        flags.spellings().for_each(|flag| line += &format!("{flag} "));
        line += if opcode.intrinsic.is_some() { "G_INTRINSIC" } else { &opcode.name };
        _ = write!(line, " {}", operands.join(", "));
        if let (Some(access), Some((value, pointer))) = (&inst.access, opcode.accessed()) {
            let (ty, space) = (inst.operands[value].reg().ty, inst.operands[pointer].reg().ty.address_space());
            let ty = if access.size == ty.size() { ty } else { ty.with_bits(access.size / ty.lanes()) };
            let (is_atomic, is_simple) = (self.holds(access.is_atomic), self.holds(access.is_simple));
            let volatile = if is_atomic || is_simple { "" } else { "volatile " };
            let kind = if matches!(opcode.memory, Some(MemoryAccess::Load { .. })) { "load" } else { "store" };
            let ordering = if is_atomic { " monotonic" } else { "" };
            let space = if space == 0 { String::new() } else { format!(", addrspace {space}") };
            _ = write!(line, " :: ({volatile}{kind}{ordering} ({ty}), align {}{space})", self.int(access.align));
        }
        self.lines.push(line.trim_end().to_owned());
    }

    fn operand(&mut self, kind: OperandKind, operand: &Value) -> String {
        match kind {
            OperandKind::Register => operand.regs().map(|reg| self.register(reg.id)).collect::<Vec<_>>().join(", "),
            OperandKind::Immediate => self.int(operand.int()).to_string(),
            OperandKind::Constant => (self.value)(operand.bits()).to_string(),
            OperandKind::Float => float_literal((self.value)(operand.bits())).unwrap_or_default(),
            OperandKind::Predicate => {
                let predicate = Predicate::from_code(self.int(operand.int()) as u8).unwrap_or(Predicate::EQ);
                format!("{}pred({})", if predicate.is_integer() { "int" } else { "float" }, predicate.spelling())
            }
            OperandKind::Mask => {
                let picks = operand.items().iter().map(|pick| self.int(pick.int()));
                let picks: Vec<_> =
                    picks.map(|pick| if pick < 0 { "undef".into() } else { pick.to_string() }).collect();
                format!("shufflemask({})", picks.join(", "))
            }
            OperandKind::Block => "%bb.0".into(),
            OperandKind::Symbol | OperandKind::Incoming => "&symbol".into(),
        }
    }
}

fn float_literal(bits: Bits) -> Option<String> {
    Some(match bits.width() {
        16 => format!("half 0xH{:04X}", bits.low()),
        // A single is spelled as the double of the same value; converting would make a signalling NaN quiet.
        32 if bits.extract(23, 8).is(255) => {
            format!("float 0x{:016X}", bits.low() >> 31 << 63 | 0x7ff << 52 | (bits.low() & 0x7f_ffff) << 29)
        }
        32 => format!("float 0x{:016X}", float::convert(bits, 64)?.low()),
        64 => format!("double 0x{:016X}", bits.low()),
        128 => format!("fp128 0xL{:016X}{:016X}", bits.low() as u64, bits.low() >> 64),
        _ => return None,
    })
}
