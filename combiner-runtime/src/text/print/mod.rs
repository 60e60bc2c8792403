//! From a function's IR and its [`Listing`] to the text that llc would print.

mod header;
mod instruction;

use super::listing::{BlockText, Listing};
use super::syntax::push_index;
use crate::ir::{Block, Class, Function, Inst, Value};
use crate::target::Target;

pub struct Printer<'p> {
    function: &'p Function,
    listing: &'p Listing<'p>,
    target: &'p Target,
    simplify: bool,
    /// Whether `killed` and `dead` still hold, which they do only if nothing changed.
    keeps_liveness_marks: bool,
    /// The number of each register that a pass added, or `None` if it is gone again.
    new_numbers: Vec<Option<u32>>,
    out: &'p mut String,
}

impl<'p> Printer<'p> {
    pub fn new(
        function: &'p Function,
        listing: &'p Listing<'p>,
        target: &'p Target,
        simplify: bool,
        out: &'p mut String,
    ) -> Self {
        let is_touched = |inst: Inst| function.is_changed(inst) || function.is_erased(inst);
        let keeps_liveness_marks =
            listing.has_liveness_marks && !(0..function.inst_count() as u32).map(Inst).any(is_touched);
        let (loaded, count) = (listing.registers.len() as u32, function.value_count() as u32);
        let mut numbers = listing.registers.iter().map(|register| register.number + 1).fold(loaded, u32::max)..;
        let number =
            |value: Value| (function.is_defined(value) || function.use_count(value) > 0).then(|| numbers.next())?;
        let new_numbers = (loaded..count).map(Value).map(number).collect();
        Self { function, listing, target, simplify, keeps_liveness_marks, new_numbers, out }
    }

    pub fn print(mut self) {
        self.out.push_str("---\n");
        self.header();
        self.out.push_str("body:             |\n");
        for (block, text) in self.function.blocks().zip(&self.listing.blocks) {
            self.block(block, text);
        }
        self.out.push_str("...\n");
    }

    fn block(&mut self, block: Block, text: &BlockText<'_>) {
        self.out.push_str(if block.index() == 0 { "  bb." } else { "  \n  bb." });
        push_index(self.out, block.0);
        self.out.push_str(text.name);
        if !text.attributes.is_empty() {
            self.out.push(' ');
            self.out.push_str(text.attributes);
        }
        self.out.push_str(":\n");
        let start = self.out.len();
        if !text.has_predictable_successors || !(self.simplify || text.successors.is_empty()) {
            self.successors(text);
        }
        if !text.live_ins.is_empty() {
            for (index, live_in) in self.listing.live_ins[text.live_ins.clone()].iter().enumerate() {
                self.out.push_str(if index == 0 { "    liveins: " } else { ", " });
                self.out.push_str(live_in);
            }
            self.out.push('\n');
        }
        if self.out.len() > start && self.function.first(block).is_some() {
            self.out.push_str("  \n");
        }
        for inst in self.function.insts(block) {
            self.instruction(inst);
        }
    }

    /// No rule adds or removes an edge, so these are the ones that were read.
    fn successors(&mut self, text: &BlockText<'_>) {
        self.out.push_str("    successors:");
        for (index, successor) in self.listing.successors[text.successors.clone()].iter().enumerate() {
            self.out.push_str(if index == 0 { " " } else { ", " });
            self.block_name(successor.block);
            self.out.push_str("(0x");
            let digit =
                |place: u32| char::from(b"0123456789abcdef"[(successor.probability >> (4 * place)) as usize % 16]);
            self.out.extend((0..8).rev().map(digit));
            self.out.push(')');
        }
        self.out.push('\n');
    }

    #[inline]
    fn block_name(&mut self, block: Block) {
        self.out.push_str("%bb.");
        push_index(self.out, block.0);
    }

    /// The number of a register that has no name and is not gone.
    #[inline]
    fn number(&self, value: Value) -> Option<u32> {
        match self.listing.registers.get(value.index()) {
            Some(register) => register.name.is_empty().then_some(register.number),
            None => self.new_numbers[value.index() - self.listing.registers.len()],
        }
    }

    #[inline]
    fn register_name(&mut self, value: Value) {
        self.out.push('%');
        match self.number(value) {
            Some(number) => push_index(self.out, number),
            None => self.out.push_str(self.listing.registers[value.index()].name),
        }
    }

    #[inline(always)]
    fn class_name(&mut self, value: Value) {
        match self.function.class(value) {
            Class::NONE => self.out.push('_'),
            class => self.out.push_str(self.listing.class_name(class, self.target)),
        }
    }
}
