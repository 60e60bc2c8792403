//! The keys before the body: copied, but for comments, the list of registers and what was renumbered.

use super::Printer;
use crate::ir::{Inst, Value};
use crate::text::listing::{Hole, RegisterDetails};
use crate::text::syntax::yaml::{self, Entry};
use crate::text::syntax::{lines, offset_in, push_index, push_number};

/// Spaces to bring a value to the column that llc puts it in.
const PADDING: &str = "                ";

impl Printer<'_> {
    pub(super) fn header(&mut self) {
        let entries = &self.listing.entries;
        let is_scalar =
            |entry: &Entry<'_>| entry.key != "body" && entry.inline.starts_with(|first| first != '[' && first != '{');
        let registers = entries.iter().position(|entry| entry.key == "registers");
        let registers = registers.unwrap_or_else(|| entries.iter().take_while(|entry| is_scalar(entry)).count());
        let (before, after) = entries.split_at(registers);
        let mut holes = Holes { rest: &self.listing.holes, positions: Vec::new() };
        before.iter().for_each(|entry| self.entry(entry, &mut holes));
        self.register_list();
        after.iter().for_each(|entry| self.entry(entry, &mut holes));
    }

    fn entry(&mut self, &Entry { key, inline, nested, indent, is_dense, .. }: &Entry<'_>, holes: &mut Holes<'_>) {
        if matches!(key, "registers" | "body") {
            return;
        }
        self.out.push_str(key);
        self.out.push(':');
        if !inline.is_empty() {
            self.out.push_str(&PADDING[key.len().min(PADDING.len() - 1)..]);
            self.fill(inline, holes);
        }
        self.out.push('\n');
        if nested.is_empty() || (is_dense && indent == 0 && memchr::memchr(b'#', nested.as_bytes()).is_none()) {
            return self.fill(nested, holes);
        }
        for line in lines(nested).filter(|line| yaml::has_content(line)) {
            let uncommented = yaml::strip_comment(line);
            let content = if uncommented == line { line.trim_end_matches('\n') } else { uncommented.trim_ascii_end() };
            let content = content.trim_ascii_start();
            let depth = offset_in(line, content).saturating_sub(indent);
            self.out.extend(std::iter::repeat_n(' ', depth));
            self.fill(content, holes);
            self.out.push('\n');
        }
    }

    /// Copies `text`, with the holes that lie in it filled.
    #[inline]
    fn fill(&mut self, mut text: &str, holes: &mut Holes<'_>) {
        while let [(place, hole), rest @ ..] = holes.rest
            && text.as_bytes().as_ptr_range().contains(&place.as_ptr())
        {
            holes.rest = rest;
            let start = offset_in(text, place);
            self.out.push_str(&text[..start]);
            text = text.get(start + place.len()..).unwrap_or_default();
            match *hole {
                Hole::Register(value) => self.register_name(value),
                Hole::Block(block) => self.block_name(block),
                Hole::BlockNumber(block) => push_number(self.out, block.0),
                Hole::Position(line) => {
                    let position = self.position(Inst(line), &mut holes.positions);
                    push_number(self.out, position);
                }
            }
        }
        self.out.push_str(text);
    }

    fn position(&self, inst: Inst, positions: &mut Vec<u32>) -> u32 {
        if positions.is_empty() {
            positions.resize(self.function.inst_count(), 0);
            for block in self.function.blocks() {
                self.function.insts(block).zip(0..).for_each(|(inst, position)| positions[inst.index()] = position);
            }
        }
        positions[inst.index()]
    }

    fn register_list(&mut self) {
        self.out.push_str("registers:");
        let start = self.out.len();
        let mut details = self.listing.register_details.iter().peekable();
        for value in (0..self.function.value_count() as u32).map(Value) {
            let Some(number) = self.number(value) else { continue };
            self.out.push_str("\n  - { id: ");
            push_index(self.out, number);
            self.out.push_str(", class: ");
            self.class_name(value);
            match details.next_if(|details| details.value == value) {
                Some(details) => self.register_details(details),
                None if self.simplify => self.out.push_str(" }"),
                None => self.out.push_str(", preferred-register: '', flags: [  ] }"),
            }
        }
        self.out.push_str(if self.out.len() == start { "       []\n" } else { "\n" });
    }

    fn register_details(&mut self, details: &RegisterDetails<'_>) {
        self.out.push_str(", preferred-register: '");
        match details.preferred_value {
            Some(value) => self.register_name(value),
            None => self.out.push_str(details.preferred),
        }
        self.out.push_str("', flags: [ ");
        self.out.push_str(&details.flags.join(", "));
        self.out.push_str(" ] }");
    }
}

struct Holes<'p> {
    /// The holes that are still to be filled.
    rest: &'p [(&'p str, Hole)],
    /// Each instruction's position in its block, once a call site asks.
    positions: Vec<u32>,
}
