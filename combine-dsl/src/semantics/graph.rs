//! The instructions that a rule looks at and builds, as a dataflow graph with no order and no blocks.

use std::rc::Rc;

use combine_values::{Flags, Ty};

use super::{Int, Reg, Term, Value};
use crate::program::{Opcode, OpcodeId};

/// Registers and instructions. Nothing is ever removed.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    /// Each register's type and origin.
    pub regs: Vec<(Ty, Def)>,
    /// The instructions.
    pub insts: Vec<Instruction>,
}

/// Where a register's value comes from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Def {
    /// From outside.
    Input,
    /// It is a constant.
    Constant {
        /// The lanes.
        lanes: Rc<[Term]>,
        /// Whether it is spelled `G_FCONSTANT`.
        is_float: bool,
    },
    /// From an instruction, as the result with this index.
    Result(usize, usize),
    /// It is the first register if the condition holds, and otherwise the second.
    Either(Term, usize, usize),
}

/// An instruction.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Instruction {
    /// The opcode.
    pub opcode: OpcodeId,
    /// A value for each declared operand, results first.
    pub operands: Vec<Value>,
    /// The flags that it may have, each with whether it does.
    pub flags: Vec<(Flags, Term)>,
    /// Its memory operand.
    pub access: Option<Access>,
}

/// A memory operand.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// The bits accessed, over all lanes.
    pub size: u32,
    /// The alignment in bytes.
    pub align: Int,
    /// Whether it is atomic.
    pub is_atomic: Term,
    /// Whether it is neither volatile nor atomic.
    pub is_simple: Term,
    /// The instruction that first made the access, which may be this one.
    pub origin: usize,
    /// The distance in bytes from that access.
    pub offset: i128,
}

impl Graph {
    /// A new register.
    pub fn add(&mut self, ty: Ty, def: Def) -> Reg {
        self.regs.push((ty, def));
        self.reg(self.regs.len() - 1)
    }

    /// The register with this index.
    pub fn reg(&self, id: usize) -> Reg {
        Reg { id, ty: self.regs[id].0, lanes: None }
    }

    /// Adds an instruction, which from now on defines its results.
    pub fn define(&mut self, opcode: &Opcode, inst: Instruction) -> usize {
        for (index, result) in inst.results(opcode).enumerate() {
            self.regs[result.id].1 = Def::Result(self.insts.len(), index);
        }
        self.insts.push(inst);
        self.insts.len() - 1
    }
}

impl Instruction {
    /// Whether it has the flag.
    pub fn flag(&self, flag: Flags) -> Term {
        self.flags.iter().find(|(known, _)| *known == flag).map_or(false.into(), |(_, is_set)| *is_set)
    }

    /// The registers that it defines.
    pub fn results<'a>(&'a self, opcode: &Opcode) -> impl Iterator<Item = &'a Reg> + use<'a> {
        self.operands[..opcode.results].iter().flat_map(Value::regs)
    }

    /// The registers that it reads.
    pub fn sources<'a>(&'a self, opcode: &Opcode) -> impl Iterator<Item = &'a Reg> + use<'a> {
        self.operands[opcode.results..].iter().flat_map(Value::regs)
    }
}
