//! What to say about text that does not parse.

use std::sync::Mutex;

use pest::Parser;
use pest::error::InputLocation;

use super::ast::{Item, ItemKind, Name};
use super::{Grammar, KEYWORDS, MODIFIERS, Rule, TokenKind, tokens};
use crate::{Diagnostic, Span};

/// How deeply brackets may nest, and how many operators one expression may chain. Every later phase recurses on both.
pub const MAX_NESTING: usize = 64;

/// pest's switch for detailed errors belongs to the whole process.
static ERROR_DETAIL: Mutex<()> = Mutex::new(());

pub fn too_deep(span: Span) -> Diagnostic {
    Diagnostic::new(span, format!("this nests more than {MAX_NESTING} deep")).help("name some parts with `let`")
}

/// Refuses what the parser would recurse on too deeply, or read to the end of the file again and again.
pub fn check_tokens(text: &str, file: u32) -> Result<(), Diagnostic> {
    // For each open bracket and for the top level, the `?`s of the expression that is being read there.
    let mut levels = vec![0];
    let mut conditionals = 0;
    for token in tokens(text) {
        let span = |length: usize| Span { file, start: token.start as u32, end: (token.start + length) as u32 };
        let innermost = levels.len() - 1;
        match token.text.as_bytes() {
            [b'(' | b'[' | b'{'] => levels.push(0),
            [b')' | b']' | b'}'] if innermost > 0 => conditionals -= levels.pop().unwrap_or_default(),
            [b'?'] => (levels[innermost], conditionals) = (levels[innermost] + 1, conditionals + 1),
            b"," | b";" | b"where" | b"let" | b"case" | b"apply" | b"match" => {
                conditionals -= std::mem::take(&mut levels[innermost]);
            }
            [b'/', b'*', rest @ ..] if !rest.ends_with(b"*/") => {
                return Err(Diagnostic::new(span(2), "syntax error: this comment never ends").help("end it with `*/`"));
            }
            _ => {}
        }
        if levels.len() - 1 + conditionals > MAX_NESTING {
            return Err(too_deep(span(1)));
        }
    }
    Ok(())
}

/// Parses the item at `span` once more, to learn how far it gets and what would have to come next.
pub fn explain(text: &str, span: Span) -> Diagnostic {
    let item = &text[span.range()];
    let detail = ERROR_DETAIL.lock();
    pest::set_error_detail(true);
    let error = Grammar::parse(Rule::one_item, item).err();
    pest::set_error_detail(false);
    drop(detail);
    let attempts = error.as_ref().and_then(pest::error::Error::parse_attempts);
    let reached = match error.map(|error| error.location) {
        Some(InputLocation::Pos(position) | InputLocation::Span((position, _))) => position,
        None => 0,
    };
    let reached = attempts.as_ref().map_or(reached, |attempts| attempts.max_position);
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    // A keyword that is only the start of a word leaves the position inside that word.
    let reached =
        if item[reached..].starts_with(is_word) { item[..reached].trim_end_matches(is_word).len() } else { reached };
    // So does a keyword that stands where a name could, just after itself.
    let last_word = &item[item[..reached].trim_end_matches(is_word).len()..reached];
    let is_keyword = KEYWORDS.contains(&last_word) && item[reached..].starts_with(char::is_whitespace);
    let reached = if is_keyword { reached - last_word.len() } else { reached };
    let found = match tokens(&item[reached..]).next() {
        Some(token) if token.start == 0 => token.text.lines().next().unwrap_or_default(),
        _ => item[reached..].get(..1).unwrap_or_default(),
    };
    let tried: Vec<_> =
        attempts.iter().flat_map(|found| found.expected_tokens()).map(|token| token.to_string()).collect();
    let expects = |token: &str| tried.iter().any(|expected| expected == token);
    let mut expected: Vec<_> =
        [",", ")", "]", "}", ";", "{", "=", "->"].into_iter().filter(|token| expects(token)).collect();
    expected.extend(Some("(").filter(|token| expects(token) && expected.is_empty()));
    let mut expected: Vec<_> = expected.iter().map(|token| format!("`{token}`")).collect();
    if expects("#") {
        expected = vec!["an operand or an expression".to_owned()];
    }
    let advice = match reached {
        _ if is_keyword => format!("something is missing before `{found}`, which is a keyword and cannot be a name"),
        _ if !expected.is_empty() => format!("expected {}", expected.join(" or ")),
        0 => {
            "an item starts with `rule`, `group`, `combiner`, `pattern`, `fn`, `opcode`, `let` or `include`".to_owned()
        }
        _ => "a rule reads `rule name { match ... where ... apply ... }`".to_owned(),
    };
    let start = span.start + if found.is_empty() { end_of_code(item) } else { reached } as u32;
    let message = match found {
        "" => "the item ends too soon".to_owned(),
        " " | "\n" | "\t" => "unexpected space".to_owned(),
        _ => format!("unexpected `{}`", found.replace(char::is_control, "\u{fffd}")),
    };
    Diagnostic::new(Span { start, end: start + found.len() as u32, ..span }, format!("syntax error: {message}"))
        .suggest(found, KEYWORDS.into_iter().chain(MODIFIERS).filter(|word| word.len().min(found.len()) > 2), &advice)
}

/// Where an item's last token ends. The comments after that belong to the next item.
fn end_of_code(item: &str) -> usize {
    tokens(item).filter(|token| token.kind != TokenKind::Comment).last().map_or(0, |token| token.end())
}

/// The name that a broken item was meant to declare.
pub fn broken_item(text: &str, span: Span) -> Option<Item> {
    let mut words = text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty()).skip(1);
    let name = words.find(|word| !["native", "rule", "fn"].contains(word))?;
    Some(Item { name: Name { text: name.to_owned(), span }, span, kind: ItemKind::Broken })
}
