//! From a function's text to its [`Listing`] and its IR.
//!
//! The text is read whole before any instruction is loaded, since a later line may be the first to give a register its
//! type, and only the last line settles which blocks exist.

mod body;
mod cycles;
mod header;
mod line;
mod load;
mod mnemonics;
mod numbers;
mod registers;
mod successors;

use rustc_hash::FxHashMap;

pub use self::header::Header;
pub use self::mnemonics::{Mnemonics, prints_every_type};
use self::numbers::NumberMap;
use super::error::Result;
use super::listing::Listing;
use super::module::IrModule;
use crate::ir::{Class, Function, Inst, Operand, Symbol, Value};
use crate::target::Subtarget;

/// Tables that only reading needs. They are kept from one function to the next for their memory.
#[derive(Default)]
pub struct Scratch<'a> {
    numbered_registers: NumberMap,
    named_registers: FxHashMap<&'a str, Value>,
    classes: FxHashMap<&'a str, Class>,
    blocks: NumberMap,
    symbols: FxHashMap<&'a str, Symbol>,
    /// How many registers `registers:` lists.
    listed_registers: usize,
    operands: Vec<Operand>,
    /// The instructions, phis aside, that read a register which a later one defines.
    early_users: Vec<Inst>,
}

pub struct FunctionReader<'r, 'a> {
    pub function: &'r mut Function,
    pub listing: &'r mut Listing<'a>,
    pub scratch: &'r mut Scratch<'a>,
    pub mnemonics: &'r mut Mnemonics,
    pub subtarget: &'r Subtarget,
    /// The module, if code may address its variables directly.
    pub module: Option<&'a IrModule<'a>>,
}

impl<'a> FunctionReader<'_, 'a> {
    /// Reads the rest of a function whose text is `length` bytes long.
    pub fn read(mut self, header: &Header<'a>, length: usize) -> Result<()> {
        self.scratch.numbered_registers.reset(length);
        self.scratch.blocks.reset(length);
        numbers::reset(&mut self.scratch.named_registers);
        numbers::reset(&mut self.scratch.classes);
        numbers::reset(&mut self.scratch.symbols);
        self.scratch.early_users.clear();

        self.read_register_list(header.registers)?;
        self.read_live_ins(header.live_ins)?;
        self.read_body(header.body)?;
        self.load()?;
        self.check_cycles()?;
        self.resolve_successors()?;
        self.find_holes()?;
        self.number_registers();
        Ok(())
    }
}
