//! Rules out most roots before their matcher is called, by what defines two of their operands.
//!
//! Calling a matcher and walking its tree are jumps that the processor cannot foresee. A sieve has none.

use crate::analysis::CONSTANT_HOLDERS;
use crate::ir::Function;
use crate::ir::InstData;
use crate::op;
use crate::opcode::Opcode;

/// What defines a value, in one byte. Opcodes may share a kind, which only lets more through.
pub(crate) type Kind = u8;

/// The kind of a `G_CONSTANT` that may be zero. Many patterns want that one, and few operands are.
pub(crate) const ZERO: Kind = Kind::MAX;

/// The kind of a `COPY` of what cannot be a constant. After bank selection, a third of all operands are copies.
pub(crate) const COPY_OF_OTHER: Kind = ZERO - 1;

#[inline]
pub(crate) const fn kind_of(opcode: Opcode) -> Kind {
    if opcode.0 < COPY_OF_OTHER as u16 { opcode.0 as Kind } else { opcode.0 as Kind / 2 + 126 }
}

/// What a pattern needs of one of its root's operands.
#[derive(Clone, Copy, Debug)]
pub enum Need {
    /// Nothing.
    Anything,
    /// That this opcode defines it.
    Opcode(Opcode),
    /// That it is a constant.
    Constant,
    /// That it is the constant zero.
    Zero,
}

/// The sieve of one root opcode. What a rule has built or changed is visited without asking it.
#[derive(Debug)]
pub struct Sieve {
    /// The two operands, counted from the first result.
    operands: [u8; 2],
    /// For each operand and kind, a bit for each way to pass that the kind suits.
    ways: [[u8; 256]; 2],
}

impl Sieve {
    /// The sieve of an opcode that is the root of no rule.
    pub const CLOSED: &Self = &Self::new([0, 0], &[]);
    /// The sieve that lets everything through.
    pub const OPEN: &Self = &Self::new([0, 0], &[[&[Need::Anything], &[Need::Anything]]]);

    /// A root passes if, in one of `ways`, each of the two `operands` meets one of its needs.
    pub const fn new(operands: [u8; 2], ways: &[[&[Need]; 2]]) -> Self {
        Self { operands, ways: [Self::side(ways, 0), Self::side(ways, 1)] }
    }

    const fn side(ways: &[[&[Need]; 2]], side: usize) -> [u8; 256] {
        let (mut table, mut way) = ([0; 256], 0);
        while way < ways.len() {
            // Ways that share a bit only let more through.
            let (bit, mut needs) = (1 << (way % 8), ways[way][side]);
            while let [need, rest @ ..] = needs {
                let (mut opcodes, is_zero_enough): (&[Opcode], _) = match need {
                    Need::Anything => (&[], true),
                    Need::Opcode(opcode) => (std::slice::from_ref(opcode), opcode.0 == op::G_CONSTANT.0),
                    Need::Constant => (&CONSTANT_HOLDERS, true),
                    Need::Zero => (CONSTANT_HOLDERS.split_at(1).1, true),
                };
                while let [opcode, rest @ ..] = opcodes {
                    table[kind_of(*opcode) as usize] |= bit;
                    opcodes = rest;
                }
                if matches!(need, Need::Opcode(op::COPY)) {
                    table[COPY_OF_OTHER as usize] |= bit;
                }
                let mut kind = if matches!(need, Need::Anything) { 0 } else { ZERO as usize };
                while is_zero_enough && kind < table.len() {
                    table[kind] |= bit;
                    kind += 1;
                }
                needs = rest;
            }
            way += 1;
        }
        table
    }

    /// Whether a pattern may match at the root `inst`. An operand that is no register has just any kind.
    #[inline(always)]
    pub(crate) fn passes(&self, inst: &InstData, function: &Function) -> bool {
        let ways = |side: usize| {
            let operand = function.operands.any(inst.first_operand + u32::from(self.operands[side]));
            self.ways[side][usize::from(*function.kinds.any(operand.word()))]
        };
        ways(0) & ways(1) != 0
    }
}
