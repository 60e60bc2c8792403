//! The formatter. It decides spaces, indentation and blank lines; where a long line breaks is left to the author.

mod piece;
mod spacing;

use std::path::Path;

use combine_dsl::syntax::{self, Rule};
use combine_dsl::{Diagnostics, check_syntax, normalize};

use piece::Piece;

const INDENT: usize = 2;
/// A rule that is written on one line stays there if it fits this many columns.
const WIDTH: usize = 120;

/// The text of a rule file in the standard style. Its comments, line ends and byte order mark are kept.
///
/// ```
/// let formatted = gicombine_editor::format("my.rules", "group  all=[a,b] ;// why").unwrap();
/// assert_eq!(formatted, "group all = [a, b]; // why\n");
/// ```
///
/// # Errors
/// If it has a syntax error. `path` only names the file there.
pub fn format(path: impl AsRef<Path>, text: &str) -> Result<String, Diagnostics> {
    check_syntax(path, text)?;
    let plain = normalize(text);
    let mut pieces = piece::split(&plain, syntax::items(&plain, 0).into_iter().flatten());
    for item in pieces.chunk_by_mut(|_, next| !next.starts_item) {
        break_body(item);
    }
    let lines = write(&pieces);
    let mark = if text.starts_with('\u{feff}') { "\u{feff}" } else { "" };
    let is_crlf = text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
    Ok(format!("{mark}{}", if is_crlf { lines.replace('\n', "\r\n") } else { lines }))
}

/// An item's body is all on one line, or else its braces and each `match` get lines of their own.
fn break_body(item: &mut [Piece<'_>]) {
    let Some(open) = item.iter().position(Piece::is_body_brace) else { return };
    let close = item.iter().rposition(Piece::is_body_brace).unwrap_or(open);
    let is_broken = item[open + 1..=close].iter().any(|piece| piece.breaks > 0);
    let is_too_wide = || write(&item[..=close]).lines().last().is_some_and(|line| line.chars().count() > WIDTH);
    if !is_broken && (item[open].owner != Rule::rule || !is_too_wide()) {
        return;
    }
    let first = item[open + 1..].iter().position(|piece| !piece.is_comment()).map_or(close, |at| open + 1 + at);
    for (index, piece) in item.iter_mut().enumerate() {
        let is_clause = piece.text == "match" || !is_broken && ["case", "where", "apply"].contains(&piece.text);
        if index == first || index == close || is_clause {
            piece.breaks = piece.breaks.max(1);
        }
    }
}

/// The text within one bracket, or outside all.
struct Level<'a> {
    bracket: Option<&'a str>,
    /// The indentation of the bracket's own line.
    outside: usize,
    /// The indentation of the last line that did not start with an operator.
    expression: usize,
}

impl Level<'_> {
    /// The indentation of a new line, given the code on both sides of its start.
    fn start_line(&mut self, around: Option<(&Piece<'_>, &Piece<'_>)>) -> usize {
        if around.is_some_and(|(_, first)| spacing::is_operator(first)) {
            return self.expression + INDENT;
        }
        let continues = around.is_some_and(|(last, first)| spacing::continues(last, first, self.bracket));
        self.expression = self.outside + INDENT * (usize::from(self.bracket.is_some()) + usize::from(continues));
        self.expression
    }
}

fn write(pieces: &[Piece<'_>]) -> String {
    let mut text = String::new();
    let (mut open, mut innermost) = (Vec::new(), Level { bracket: None, outside: 0, expression: 0 });
    let (mut indent, mut last_code) = (0, None);
    // A comment is indented as the code after it is.
    let mut next_code = 0;
    for (index, piece) in pieces.iter().enumerate() {
        while next_code < index || pieces.get(next_code).is_some_and(Piece::is_comment) {
            next_code += 1;
        }
        if let Some(previous) = index.checked_sub(1).map(|index| &pieces[index]) {
            if piece.breaks == 0 {
                text += if spacing::is_spaced(previous, piece) { " " } else { "" };
            } else {
                let keeps_blank = piece.breaks > 1 && !previous.opens() && !piece.closes();
                let code = pieces.get(next_code).filter(|code| !code.closes());
                indent = if piece.closes() { innermost.outside } else { innermost.start_line(last_code.zip(code)) };
                text += if keeps_blank { "\n\n" } else { "\n" };
                text.extend(std::iter::repeat_n(' ', indent));
            }
        }
        text += piece.text.trim_end();
        if piece.opens() {
            let outside = if piece.is_body_brace() { 0 } else { indent };
            open.push(std::mem::replace(
                &mut innermost,
                Level { bracket: Some(piece.text), outside, expression: outside },
            ));
        } else if let Some(outer) = open.pop_if(|_| piece.closes()) {
            innermost = outer;
        }
        last_code = if piece.is_comment() { last_code } else { Some(piece) };
    }
    if text.is_empty() { text } else { text + "\n" }
}
