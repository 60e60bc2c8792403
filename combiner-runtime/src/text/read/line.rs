//! The syntax of one instruction: `results = flags OPCODE operands, debug-location !1 :: memory operands`.

use super::FunctionReader;
use super::body::read_block_reference;
use crate::Flags;
use crate::text::error::{Result, refuse};
use crate::text::listing::{Argument, ArgumentKind, Line, NO_TYPE_INDICES};
use crate::text::syntax::cursor::Cursor;

bitflags::bitflags! {
    /// What the words before an operand say.
    #[derive(Clone, Copy, PartialEq)]
    struct Marks: u8 {
        const DEF = 1;
        const UNDEF = 1 << 1;
        /// `killed` or `dead`, which combining makes stale.
        const LIVENESS = 1 << 2;
        /// Anything that the IR has no place for.
        const SPECIAL = 1 << 3;
        /// An implicit register or an annotation.
        const EXTRA = 1 << 4;
    }
}

impl Marks {
    fn of(word: &str) -> Option<Self> {
        Some(match word {
            "implicit" => Self::EXTRA,
            "implicit-def" => Self::DEF | Self::EXTRA,
            "internal" | "early-clobber" | "debug-use" | "renamable" => Self::SPECIAL,
            "def" => Self::DEF | Self::SPECIAL,
            "undef" => Self::UNDEF | Self::SPECIAL,
            "killed" | "dead" => Self::LIVENESS,
            _ => return None,
        })
    }
}

/// Whether `text` is one of the annotations that may follow an instruction's operands.
fn is_annotation(text: &str) -> bool {
    matches!(text.bytes().next(), Some(b'p' | b'h' | b'm' | b'c' | b'd'))
        && matches!(
            Cursor::new(text).word(),
            "pre-instr-symbol"
                | "post-instr-symbol"
                | "heap-alloc-marker"
                | "pcsections"
                | "mmra"
                | "cfi-type"
                | "deactivation-symbol"
                | "debug-instr-number"
        )
}

/// Whether a virtual register is next, as opposed to the other things that start with `%`.
#[inline]
fn is_at_register(mut cursor: Cursor<'_>) -> bool {
    cursor.eat(b'%')
        && (cursor.peek().is_ascii_digit()
            || !matches!(
                (cursor.register_name(), cursor.peek()),
                ("bb" | "stack" | "fixed-stack" | "const" | "jump-table" | "ir" | "ir-block" | "subreg", b'.')
            ))
}

impl<'a> FunctionReader<'_, 'a> {
    pub(super) fn read_line(&mut self, cursor: &mut Cursor<'a>, is_in_bundle: bool) -> Result<()> {
        let (first_argument, first_memory) = (self.listing.arguments.len(), self.listing.memory.len());
        let mut marks = Marks::empty();
        if matches!(cursor.peek(), b'%' | b'$' | b'_')
            || (cursor.peek() >= b'a' && Marks::of({ *cursor }.word()).is_some())
        {
            loop {
                marks |= self.read_argument(cursor, true)?;
                if !cursor.eat_token(b',') {
                    break;
                }
            }
            cursor.expect(b'=')?;
        }
        let Ok(results) = u16::try_from(self.listing.arguments.len() - first_argument) else {
            refuse!(cursor.rest(), "an instruction may have at most {} results", u16::MAX);
        };
        let (flags, mnemonic) = read_mnemonic(cursor)?;
        let (mut debug_location, mut extras) = ("", 0);
        let mut has_operand = !matches!(cursor.peek(), b'\n' | b';' | b':' | b'{' | b'}');
        while has_operand {
            if cursor.starts_with("debug-location") {
                debug_location = cursor.operand()?;
                if !debug_location.ends_with(|last: char| last.is_ascii_digit() || last == ')' || last == '>') {
                    return Err(cursor.expected("a location, such as `!7`"));
                }
                break;
            }
            let own = self.read_argument(cursor, false)?;
            marks |= own;
            extras += u32::from(own.contains(Marks::EXTRA));
            has_operand = cursor.eat_token(b',');
        }
        if cursor.eat_text("::") {
            loop {
                self.listing.memory.push(self.listing.memory_texts.read(cursor, self.subtarget)?);
                if !cursor.eat_token(b',') {
                    break;
                }
            }
            if self.listing.memory.len() - first_memory > u16::MAX.into() {
                refuse!(mnemonic, "an instruction may have at most {} memory operands", u16::MAX);
            }
        }
        self.listing.lines.push(Line {
            mnemonic,
            arguments: first_argument..self.listing.arguments.len(),
            memory: first_memory..self.listing.memory.len(),
            debug_location,
            type_indices: NO_TYPE_INDICES,
            results,
            flags,
            extras,
            is_plain: !marks.intersects(Marks::SPECIAL | Marks::EXTRA),
            is_phi: false,
            is_barrier: false,
            names_targets: false,
            is_in_bundle,
        });
        Ok(())
    }

    #[inline(always)]
    fn read_argument(&mut self, cursor: &mut Cursor<'a>, is_result: bool) -> Result<Marks> {
        if cursor.peek() == b'%' && cursor.peek_at(1).is_ascii_digit() {
            // A copy whose address no call takes can stay in the processor's registers.
            let mut ahead = *cursor;
            let marks = self.read_register(&mut ahead, "", is_result, Marks::empty())?;
            *cursor = ahead;
            Ok(marks)
        } else {
            self.read_any_argument(cursor, is_result)
        }
    }

    fn read_any_argument(&mut self, cursor: &mut Cursor<'a>, is_result: bool) -> Result<Marks> {
        let start = *cursor;
        let (prefix, mut marks) = match (cursor.peek(), cursor.peek_at(1)) {
            (b'i', b'a'..) | (b'd' | b'k' | b'u' | b'e' | b'r' | b't', _) => read_prefix(cursor)?,
            _ => ("", Marks::empty()),
        };
        let is_def = is_result || marks.contains(Marks::DEF);
        let argument = if is_at_register(*cursor) {
            return self.read_register(cursor, prefix, is_def, marks);
        } else if cursor.peek() == b'$' || { *cursor }.eat(b'_') && { *cursor }.word() == "_" {
            marks |= Marks::SPECIAL;
            Argument { prefix, text: read_physical_register(cursor)?, kind: ArgumentKind::Physical { is_def } }
        } else if is_result || !marks.is_empty() {
            return Err(cursor.expected("a register"));
        } else if cursor.starts_with("%bb.") {
            marks.set(Marks::SPECIAL, !prefix.is_empty());
            Argument { prefix, text: cursor.rest(), kind: ArgumentKind::Block(read_block_reference(cursor)?) }
        } else {
            *cursor = start;
            let text = cursor.operand()?;
            marks.set(Marks::EXTRA, is_annotation(text));
            Argument { prefix: "", text, kind: ArgumentKind::Other }
        };
        self.listing.arguments.push(argument);
        Ok(marks)
    }

    /// `%7.subregister:class(tied-def 0)(type)`.
    #[inline(always)]
    fn read_register(
        &mut self,
        cursor: &mut Cursor<'a>,
        prefix: &'a str,
        is_def: bool,
        mut marks: Marks,
    ) -> Result<Marks> {
        let start = *cursor;
        let value = self.read_register_name(cursor)?;
        let has_subregister = cursor.eat(b'.');
        if has_subregister && cursor.word().is_empty() {
            return Err(cursor.expected("a subregister"));
        }
        let text = cursor.since(start);
        cursor.skip_spaces();
        if cursor.peek() == b':' && cursor.peek_at(1) != b':' {
            cursor.eat_token(b':');
            match cursor.word() {
                "" => return Err(cursor.expected("a register class, a bank or `_`")),
                class => self.give_class(value, class)?,
            }
            cursor.skip_spaces();
        }
        let mut tied_to = None;
        while cursor.eat(b'(') {
            cursor.skip_spaces();
            if cursor.peek() == b't' && cursor.eat_text("tied-def") {
                cursor.skip_spaces();
                tied_to = Some(cursor.number("the index of a tied operand", u8::MAX.into())? as u8);
            } else {
                self.read_register_type(value, cursor)?;
            }
            cursor.expect(b')')?;
        }
        let definitions = &mut self.listing.registers[value.index()].definitions;
        *definitions = definitions.saturating_add(is_def.into());
        self.listing.has_liveness_marks |= marks.contains(Marks::LIVENESS);
        if has_subregister || tied_to.is_some() {
            marks |= Marks::SPECIAL;
        }
        let is_undef = marks.contains(Marks::UNDEF);
        let kind = ArgumentKind::Register { value, is_def, is_undef, has_subregister, tied_to };
        self.listing.arguments.push(Argument { prefix, text, kind });
        Ok(marks)
    }
}

/// The words that may stand before a register or a block.
fn read_prefix<'a>(cursor: &mut Cursor<'a>) -> Result<(&'a str, Marks)> {
    let (start, mut marks) = (*cursor, Marks::empty());
    while cursor.peek().is_ascii_lowercase() {
        let mut ahead = *cursor;
        match ahead.word() {
            "target-flags" => _ = ahead.parenthesized()?,
            word => match Marks::of(word) {
                Some(mark) => marks |= mark,
                None => break,
            },
        }
        ahead.skip_spaces();
        *cursor = ahead;
    }
    Ok((cursor.since(start).trim_ascii_end(), marks))
}

/// `$x0`, `$x0(tied-def 1)`, or `_` for no register.
#[inline]
fn read_physical_register<'a>(cursor: &mut Cursor<'a>) -> Result<&'a str> {
    let start = *cursor;
    match cursor.word() {
        "_" => return Ok("$noreg"),
        "$" => return Err(cursor.expected("a register's name")),
        _ if cursor.starts_with("(tied-def") => _ = cursor.parenthesized()?,
        _ => {}
    }
    Ok(cursor.since(start))
}

#[inline]
fn read_mnemonic<'a>(cursor: &mut Cursor<'a>) -> Result<(Flags, &'a str)> {
    let mut flags = Flags::empty();
    loop {
        let start = *cursor;
        let word = cursor.word();
        cursor.skip_spaces();
        match (start.peek(), word) {
            (b'A'..=b'Z', _) => return Ok((flags, word)),
            (b'a'..=b'z', _) => match Flags::parse(word) {
                Some(flag) => flags |= flag,
                None => refuse!(word, "`{word}` is neither an opcode nor a flag"),
            },
            _ => return Err(start.expected("an opcode")),
        }
    }
}
