//! The blocks of a function's body.

use super::FunctionReader;
use super::numbers::MAX_NUMBER;
use crate::ir::Block;
use crate::text::error::{Result, refuse};
use crate::text::listing::{BlockText, Successor};
use crate::text::syntax::cursor::Cursor;

impl<'a> FunctionReader<'_, 'a> {
    pub(super) fn read_body(&mut self, body: &'a str) -> Result<()> {
        let mut cursor = Cursor::new(body);
        let mut open_bundle = None;
        while !cursor.is_done() {
            cursor.eat_text("    ");
            cursor.skip_spaces();
            let start = cursor;
            match cursor.peek() {
                b'\n' | b';' | b'#' => cursor.next_line(),
                b'b' if open_bundle.is_none() && cursor.eat_text("bb.") => self.read_label(&mut cursor)?,
                _ if self.listing.blocks.is_empty() => return Err(cursor.expected("a block, such as `bb.0:`")),
                b's' if cursor.eat_text("successors") => self.read_list(&mut cursor, Self::read_successor, true)?,
                b'l' if cursor.eat_text("liveins") => self.read_list(&mut cursor, Self::read_live_in, false)?,
                b'}' if open_bundle.take().is_some() && cursor.eat(b'}') => {}
                _ => {
                    self.read_line(&mut cursor, open_bundle.is_some())?;
                    if open_bundle.is_none() && cursor.eat(b'{') {
                        (open_bundle, self.listing.passes_through) = (Some(start.rest()), true);
                    } else if open_bundle.is_none() || cursor.peek() != b'}' {
                        cursor.end_line()?;
                    }
                }
            }
            if let Some(block) = self.listing.blocks.last_mut() {
                block.lines.end = self.listing.lines.len();
            }
        }
        open_bundle.map_or(Ok(()), |place| refuse!(place, "this bundle is not closed"))
    }

    /// What follows `bb.` in `bb.1.name (attributes):`.
    fn read_label(&mut self, cursor: &mut Cursor<'a>) -> Result<()> {
        let place = cursor.rest();
        let number = cursor.number("a block's number", MAX_NUMBER)?;
        let name = if cursor.peek() == b'.' { cursor.word() } else { "" };
        cursor.skip_spaces();
        let attributes = if cursor.peek() == b'(' { cursor.parenthesized()? } else { "" };
        cursor.expect(b':')?;
        if self.scratch.blocks.get(number).is_some() {
            refuse!(place, "`bb.{number}` is defined twice");
        }
        self.scratch.blocks.insert(number, self.function.add_block().0);
        let empty_at = |start: usize| start..start;
        self.listing.blocks.push(BlockText {
            name,
            attributes,
            lines: empty_at(self.listing.lines.len()),
            live_ins: empty_at(self.listing.live_ins.len()),
            successors: empty_at(self.listing.successors.len()),
            states_successors: false,
            has_predictable_successors: false,
        });
        Ok(())
    }

    /// What follows `successors` or `liveins`.
    fn read_list(
        &mut self,
        cursor: &mut Cursor<'a>,
        read_item: impl Fn(&mut Self, &mut Cursor<'a>) -> Result<()>,
        is_successors: bool,
    ) -> Result<()> {
        cursor.expect(b':')?;
        if !cursor.is_at_line_end() {
            while read_item(self, cursor).map(|()| cursor.eat_token(b','))? {}
        }
        if let Some(block) = self.listing.blocks.last_mut() {
            (block.successors.end, block.live_ins.end) = (self.listing.successors.len(), self.listing.live_ins.len());
            block.states_successors |= is_successors;
        }
        cursor.end_line()
    }

    fn read_successor(&mut self, cursor: &mut Cursor<'a>) -> Result<()> {
        let place = cursor.rest();
        let block = read_block_reference(cursor)?;
        let mut probability = 0;
        if cursor.eat_token(b'(') {
            let digits = cursor.word();
            match digits.strip_prefix("0x").map_or_else(|| digits.parse(), |hex| u32::from_str_radix(hex, 16)) {
                Ok(weight) => probability = weight,
                Err(_) => refuse!(digits, "expected a probability that fits in 32 bits"),
            }
            cursor.expect(b')')?;
        }
        self.listing.successors.push(Successor { place, block, probability });
        Ok(())
    }

    /// `$x0`, perhaps with a mask of lanes.
    fn read_live_in(&mut self, cursor: &mut Cursor<'a>) -> Result<()> {
        let start = *cursor;
        if !cursor.eat(b'$') || cursor.word().is_empty() || (cursor.eat(b':') && cursor.word().is_empty()) {
            return Err(start.expected("a physical register"));
        }
        self.listing.live_ins.push(cursor.since(start));
        Ok(())
    }

    /// The block that has `number` in the text.
    #[inline]
    pub(super) fn block(&self, number: u32, place: &str) -> Result<Block> {
        match self.scratch.blocks.get(number) {
            Some(position) => Ok(Block(position)),
            None => refuse!(place, "this function has no block `bb.{number}`"),
        }
    }
}

/// The number in `%bb.1` or `%bb.1.name`.
#[inline]
pub fn read_block_reference(cursor: &mut Cursor<'_>) -> Result<Block> {
    if !cursor.eat_text("%bb.") {
        return Err(cursor.expected("a block, such as `%bb.1`"));
    }
    let number = cursor.number("a block's number", MAX_NUMBER)?;
    if cursor.peek() == b'.' {
        cursor.word();
    }
    Ok(Block(number))
}
