//! As much YAML as MIR needs: documents, the keys at their top, and the scalars nested under a key.
//!
//! A general parser would cost more than all the rest of the reader, and most of what it built would only be copied.

use super::cursor::Cursor;
use super::{lines, offset_in};
use crate::text::error::{Result, refuse};

/// Whether `line` holds more than spaces and a comment.
#[inline]
pub fn has_content(line: &str) -> bool {
    !matches!(line.trim_ascii_start().bytes().next(), None | Some(b'#'))
}

/// The first line of `text`, and the later ones that have no space at `column`, each with its line feed.
fn lines_starting_by(text: &str, column: usize) -> impl Iterator<Item = &str> {
    let line_at = move |start: usize| lines(&text[start..]).next();
    std::iter::successors(line_at(0), move |line| {
        let line_feed = offset_in(text, line) + line.len() - 1;
        line_at(line_feed + find_shallow_line(&text.as_bytes()[line_feed..], column)?)
    })
}

/// Where the first line starts that follows a line feed and has no space at `column`.
fn find_shallow_line(bytes: &[u8], column: usize) -> Option<usize> {
    const STRIDE: usize = 64;
    let is_shallow = |(&byte, &later): (&u8, &u8)| (byte == b'\n') & (later != b' ');
    let later = bytes.get(column + 1..)?;
    // Nearly all lines are indented. Testing a stride at once, with no early exit, lets the compiler use vectors.
    let strides = bytes.as_chunks::<STRIDE>().0.iter().zip(later.as_chunks::<STRIDE>().0);
    let is_clear = |&(bytes, later): &(&[u8; STRIDE], &[u8; STRIDE])| {
        bytes.iter().zip(later).fold(0, |found, pair| found | u8::from(is_shallow(pair))) == 0
    };
    let skipped = if bytes.iter().zip(later).next().is_some_and(is_shallow) {
        0
    } else {
        STRIDE * strides.take_while(is_clear).count()
    };
    Some(skipped + bytes[skipped..].iter().zip(&later[skipped..]).position(is_shallow)? + 1)
}

/// The documents of a file that hold anything, without their `---` and `...` markers.
pub fn documents(file: &str) -> impl Iterator<Item = &str> {
    const LENGTH: usize = "---".len();
    let is_marker = |line: &&str| {
        (line.starts_with("---") || line.starts_with("..."))
            && line.as_bytes().get(LENGTH).is_none_or(u8::is_ascii_whitespace)
    };
    let ends = lines_starting_by(file, 0).filter(is_marker).map(|marker| offset_in(file, marker)).chain([file.len()]);
    let documents = ends.scan(0, |start, end| Some(&file[std::mem::replace(start, end + LENGTH)..end]));
    // A line such as `%YAML 1.2` is a directive.
    documents.filter(|document| lines(document).any(|line| has_content(line) && !line.starts_with("%YAML")))
}

/// A key at the top of a document, and its value.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub key: &'a str,
    /// All from the colon to the next key.
    pub value: &'a str,
    /// The part of the value on the key's line, without a comment.
    pub inline: &'a str,
    /// The lines under the key.
    pub nested: &'a str,
    /// The indentation of the key.
    pub indent: usize,
    /// Whether the lines under the key are whole, and none is empty.
    pub is_dense: bool,
}

impl Entry<'_> {
    /// Takes a scalar that stands on a line of its own as if it followed the key.
    pub fn pull_up_scalar(&mut self) {
        if self.inline.is_empty()
            && let Some(line) = lines(self.nested).find(|line| has_content(line))
        {
            self.inline = strip_properties(strip_comment(line));
            self.nested = &self.nested[offset_in(self.nested, line) + line.len()..];
        }
    }
}

/// Adds the entries of `document` to `entries`.
pub fn read_entries<'a>(document: &'a str, entries: &mut Vec<Entry<'a>>) -> Result<()> {
    let indent_of = |line: &str| line.bytes().take_while(|&byte| byte == b' ').count();
    let Some(first) = lines(document).find(|line| has_content(strip_properties(line))) else { return Ok(()) };
    let indent = indent_of(first);
    let mut lines = lines_starting_by(&document[offset_in(document, first)..], indent);
    let mut next = lines.next();
    while let Some(line) = next {
        let mut cursor = Cursor::new(&line[indent_of(line)..]);
        let quote = [b'"', b'\''].into_iter().find(|&quote| cursor.eat(quote));
        let key = cursor.word();
        let is_closed = quote.is_none_or(|quote| cursor.eat(quote));
        cursor.skip_spaces();
        if key.is_empty() || !is_closed || indent_of(line) != indent || !cursor.eat(b':') {
            refuse!(key, "expected a key such as `name:` or `body:`, or an indented line");
        }
        let mut is_dense = document.ends_with('\n');
        next = lines.find(|line| {
            let is_blank = !has_content(line);
            is_dense &= !is_blank;
            // A sequence may stand at its key's own indentation.
            !is_blank && !line.trim_ascii_start().starts_with("- ")
        });
        let end = next.map_or(document.len(), |next| offset_in(document, next));
        let value = &document[offset_in(document, cursor.rest())..end];
        let (inline, nested) = value.split_at(cursor.rest().len());
        entries.push(Entry { key, value, inline: strip_properties(strip_comment(inline)), nested, indent, is_dense });
    }
    Ok(())
}

/// `text`, trimmed and without the anchors and tags in front, such as `&a` and `!!str`. They mean nothing to llc.
#[inline]
fn strip_properties(text: &str) -> &str {
    let mut text = text.trim_ascii();
    while text.starts_with(['&', '!']) {
        text = text[text.find([' ', '\t']).unwrap_or(text.len())..].trim_ascii_start();
    }
    text
}

/// `line` up to its `#` comment.
#[inline]
pub fn strip_comment(line: &str) -> &str {
    if !line.bytes().any(|byte| byte == b'#') {
        return line;
    }
    let mut tokens = Tokens::new(line);
    tokens.by_ref().for_each(drop);
    &line[..tokens.last_comment.unwrap_or(line.len())]
}

/// A scalar without its quotes.
#[inline]
pub fn unquote(scalar: &str) -> &str {
    match scalar.as_bytes() {
        [b'\'', .., b'\''] | [b'"', .., b'"'] => &scalar[1..scalar.len() - 1],
        _ => scalar,
    }
}

pub fn read_bool(scalar: &str) -> Result<bool> {
    match unquote(scalar) {
        "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "y" | "Y" | "on" | "On" | "ON" => Ok(true),
        "false" | "False" | "FALSE" | "no" | "No" | "NO" | "n" | "N" | "off" | "Off" | "OFF" => Ok(false),
        _ => refuse!(scalar, "expected `true` or `false`"),
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token<'a> {
    /// A bracket or a brace.
    Open(&'a str),
    Close(&'a str),
    /// The dash before an item of a sequence.
    Dash,
    Key(&'a str),
    /// With its quotes.
    Scalar(&'a str),
}

/// The tokens of a value, in block or flow style.
#[derive(Clone)]
pub struct Tokens<'a> {
    text: &'a str,
    at: usize,
    last_comment: Option<usize>,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, at: 0, last_comment: None }
    }

    fn is_space_at(&self, at: usize) -> bool {
        self.text.as_bytes().get(at).is_none_or(u8::is_ascii_whitespace)
    }

    fn scalar(&mut self) -> Token<'a> {
        let (bytes, start) = (self.text.as_bytes(), self.at - 1);
        if let quote @ (b'\'' | b'"') = bytes[start] {
            while let Some(&byte) = bytes.get(self.at) {
                let is_escape = match quote {
                    b'"' => byte == b'\\',
                    _ => bytes[self.at..].starts_with(b"''"),
                };
                self.at = bytes.len().min(self.at + 1 + usize::from(is_escape));
                if byte == quote && !is_escape {
                    break;
                }
            }
            return Token::Scalar(&self.text[start..self.at]);
        }
        while let Some(&byte) = bytes.get(self.at) {
            match byte {
                b',' | b']' | b'}' | b'\n' => break,
                b'#' if self.is_space_at(self.at - 1) => break,
                b':' if self.is_space_at(self.at + 1) => {
                    self.at += 1;
                    return Token::Key(self.text[start..self.at - 1].trim_ascii_end());
                }
                _ => self.at += 1,
            }
        }
        Token::Scalar(self.text[start..self.at].trim_ascii_end())
    }

    /// Each key that has a scalar for its value, with that scalar unquoted.
    pub fn fields(self) -> impl Iterator<Item = (&'a str, &'a str)> {
        let pair = |previous: &mut Token<'a>, token| match (std::mem::replace(previous, token), token) {
            (Token::Key(key), Token::Scalar(scalar)) => Some(Some((key, unquote(scalar)))),
            _ => Some(None),
        };
        self.scan(Token::Dash, pair).flatten()
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        loop {
            let (start, byte) = (self.at, *self.text.as_bytes().get(self.at)?);
            self.at += 1;
            match byte {
                b' ' | b'\t' | b'\n' | b'\r' | b'\x0c' | b',' => {}
                b'#' => {
                    self.last_comment = Some(start);
                    self.at = self.text[start..].find('\n').map_or(self.text.len(), |length| start + length);
                }
                b'&' | b'!' => {
                    self.at +=
                        self.text[self.at..].find([' ', '\t', '\n', ',', ']', '}']).unwrap_or(self.text.len() - self.at)
                }
                b'[' | b'{' => return Some(Token::Open(&self.text[start..self.at])),
                b']' | b'}' => return Some(Token::Close(&self.text[start..self.at])),
                b'-' if self.is_space_at(self.at) => return Some(Token::Dash),
                _ => return Some(self.scalar()),
            }
        }
    }
}

/// Refuses a value with a bracket or a quote that is not closed, as in a line that was cut off.
pub fn check_closed(value: &str) -> Result<()> {
    let (mut opened, mut closed, mut quotes) = (0_u32, 0_u32, 0_u32);
    // Counting is many times faster than reading tokens, and is enough to tell that nothing was cut off.
    for chunk in value.as_bytes().chunks(u8::MAX.into()) {
        let count = |a: u8, b: u8| chunk.iter().fold(0_u8, |sum, &byte| sum + u8::from(byte == a || byte == b));
        opened = opened.wrapping_add(count(b'{', b'[').into());
        closed = closed.wrapping_add(count(b'}', b']').into());
        quotes = quotes.wrapping_add(count(b'\'', b'"').into());
    }
    if opened == closed && quotes % 2 == 0 && memchr::memchr(b'#', value.as_bytes()).is_none() {
        return Ok(());
    }
    let mut open = Vec::new();
    for token in Tokens::new(value) {
        match token {
            Token::Open(bracket) => open.push(bracket),
            Token::Close(bracket) if open.pop().is_none() => refuse!(bracket, "this `{bracket}` closes nothing"),
            Token::Scalar(scalar) if scalar.starts_with(['\'', '"']) && unquote(scalar) == scalar => {
                refuse!(scalar, "this string is not closed")
            }
            _ => {}
        }
    }
    open.pop().map_or(Ok(()), |bracket| refuse!(bracket, "this `{bracket}` is not closed"))
}
