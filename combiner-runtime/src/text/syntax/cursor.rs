//! A position in text, and the tokens that can be taken from it. No token crosses the end of a line.

use crate::text::error::{Fault, Result, refuse};

const WORD: u8 = 1;
const REGISTER_NAME: u8 = 1 << 1;
/// A byte that [`Cursor::operand`] steps over without a second look.
const PLAIN: u8 = 1 << 2;

const CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = b' ';
    while byte <= b'~' {
        classes[byte as usize] = match byte {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'-' | b'$' => WORD | REGISTER_NAME | PLAIN,
            b'.' => WORD | PLAIN,
            b',' | b'(' | b')' | b';' | b':' | b'=' | b'{' | b'}' | b'"' | b'`' | b'/' => 0,
            _ => PLAIN,
        };
        byte += 1;
    }
    classes[b'\t' as usize] = PLAIN;
    classes
};

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Cursor<'a> {
    #[inline]
    pub fn new(text: &'a str) -> Self {
        Self { text, at: 0 }
    }

    #[inline(always)]
    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    /// The text between `start` and here.
    #[inline(always)]
    pub fn since(&self, start: Self) -> &'a str {
        &self.text[start.at..self.at]
    }

    #[inline]
    pub fn is_done(&self) -> bool {
        self.at >= self.text.len()
    }

    /// The next byte. The end of the text reads as the end of a line.
    #[inline]
    pub fn peek(&self) -> u8 {
        self.peek_at(0)
    }

    #[inline]
    pub fn peek_at(&self, distance: usize) -> u8 {
        self.text.as_bytes().get(self.at + distance).copied().unwrap_or(b'\n')
    }

    #[inline]
    pub fn eat(&mut self, byte: u8) -> bool {
        let is_next = self.peek() == byte;
        if is_next {
            self.at += 1;
        }
        is_next
    }

    #[inline(always)]
    pub fn starts_with(&self, prefix: &str) -> bool {
        self.text.as_bytes().get(self.at..self.at + prefix.len()) == Some(prefix.as_bytes())
    }

    #[inline(always)]
    pub fn eat_text(&mut self, prefix: &str) -> bool {
        let is_next = self.starts_with(prefix);
        if is_next {
            self.at += prefix.len();
        }
        is_next
    }

    /// Takes `byte` if only spaces stand before it, and the spaces after it.
    #[inline(always)]
    pub fn eat_token(&mut self, byte: u8) -> bool {
        if self.peek() != byte {
            self.skip_spaces();
        }
        let is_next = self.eat(byte);
        if is_next {
            self.skip_spaces();
        }
        is_next
    }

    #[inline(always)]
    pub fn expect(&mut self, byte: u8) -> Result<()> {
        if self.eat_token(byte) { Ok(()) } else { Err(self.expected_byte(byte)) }
    }

    #[cold]
    fn expected_byte(self, byte: u8) -> Fault {
        self.expected(&format!("`{}`", char::from(byte)))
    }

    #[cold]
    pub fn expected(self, what: &str) -> Fault {
        match self.rest().chars().next().filter(|&next| next != '\n') {
            Some(next) => Fault::at(self.rest(), format_args!("expected {what}, found `{}`", next.escape_debug())),
            None => Fault::at(self.rest(), format_args!("expected {what}, but the line ends")),
        }
    }

    /// Steps over spaces, and over any `/* comment */` among them.
    #[inline(always)]
    pub fn skip_spaces(&mut self) {
        while matches!(self.peek(), b' ' | b'\t') {
            self.at += 1;
        }
        if self.peek() == b'/' {
            *self = self.after_comments();
        }
    }

    #[cold]
    fn after_comments(mut self) -> Self {
        loop {
            let mut ahead = self;
            if !ahead.starts_with("/*") || ahead.skip_comment().is_err() {
                return self;
            }
            self.at = self.text.len() - ahead.rest().trim_start_matches([' ', '\t']).len();
        }
    }

    /// Whether only a comment, or nothing, is left on the line.
    #[inline]
    pub fn is_at_line_end(&self) -> bool {
        matches!(self.peek(), b'\n' | b';')
    }

    #[inline]
    pub fn next_line(&mut self) {
        let rest = &self.text.as_bytes()[self.at..];
        self.at += match rest.first() {
            Some(b'\n') => 1,
            _ => memchr::memchr(b'\n', rest).map_or(rest.len(), |end| end + 1),
        };
    }

    /// Goes on to the next line, if nothing but a comment is left on this one.
    #[inline]
    pub fn end_line(&mut self) -> Result<()> {
        self.skip_spaces();
        if !self.is_at_line_end() {
            return Err(self.expected("the end of the line"));
        }
        self.next_line();
        Ok(())
    }

    #[inline(always)]
    fn skip_class(&mut self, class: u8) {
        let rest = &self.text.as_bytes()[self.at..];
        self.at += rest.iter().position(|&byte| CLASSES[usize::from(byte)] & class == 0).unwrap_or(rest.len());
    }

    /// A keyword, an opcode or a name; empty if none is next.
    #[inline(always)]
    pub fn word(&mut self) -> &'a str {
        let start = *self;
        self.skip_class(WORD);
        self.since(start)
    }

    /// Like [`Self::word`], but a dot ends it.
    #[inline]
    pub fn register_name(&mut self) -> &'a str {
        let start = *self;
        self.skip_class(REGISTER_NAME);
        self.since(start)
    }

    /// A decimal number of at most `limit`. `what` names it in an error.
    #[inline(always)]
    pub fn number(&mut self, what: &str, limit: u32) -> Result<u32> {
        let (start, mut number) = (*self, 0);
        while let digit @ b'0'..=b'9' = self.peek() {
            number = number * 10 + u64::from(digit - b'0');
            if number > limit.into() {
                return Err(start.too_large(what, limit));
            }
            self.at += 1;
        }
        if self.at == start.at { Err(self.expected(what)) } else { Ok(number as u32) }
    }

    #[cold]
    fn too_large(self, what: &str, limit: u32) -> Fault {
        Fault::at(self.rest(), format_args!("{what} may be at most {limit}"))
    }

    /// Steps over a string, from its opening quote.
    pub fn skip_quoted(&mut self) -> Result<()> {
        let (quote, rest) = (self.peek(), &self.text.as_bytes()[self.at + 1..]);
        match memchr::memchr2(quote, b'\n', rest).filter(|&end| rest[end] == quote) {
            Some(end) => self.at += end + 2,
            None => refuse!(self.rest(), "this string is not closed"),
        }
        Ok(())
    }

    /// Any one operand, which is not empty: all up to the next separator outside parentheses, strings and comments.
    #[inline]
    pub fn operand(&mut self) -> Result<&'a str> {
        let (start, mut depth) = (*self, 0_usize);
        loop {
            self.skip_class(PLAIN);
            match self.peek() {
                b',' | b')' | b'\n' | b';' | b':' | b'=' | b'{' | b'}' if depth == 0 => break,
                b'\n' | b';' => return Err(self.expected("`)`")),
                b'(' => depth += 1,
                b')' => depth -= 1,
                b'"' | b'`' => {
                    self.skip_quoted()?;
                    continue;
                }
                b'/' if self.peek_at(1) == b'*' => {
                    self.skip_comment()?;
                    continue;
                }
                b'!'..=b'~' => {}
                _ => return Err(self.expected("an operand")),
            }
            self.at += 1;
        }
        match self.since(start).trim_ascii_end() {
            "" => Err(self.expected("an operand")),
            operand => Ok(operand),
        }
    }

    #[cold]
    fn skip_comment(&mut self) -> Result<()> {
        let start = *self;
        self.at += 2;
        while !self.eat_text("*/") {
            if self.peek() == b'\n' {
                refuse!(start.rest(), "this comment is not closed");
            }
            self.at += 1;
        }
        Ok(())
    }

    /// The text from an opening parenthesis to its partner.
    pub fn parenthesized(&mut self) -> Result<&'a str> {
        let start = *self;
        self.expect(b'(')?;
        while self.operand().map(|_| self.eat_token(b','))? {}
        if self.eat(b')') { Ok(self.since(start)) } else { Err(self.expected("`)`")) }
    }
}
