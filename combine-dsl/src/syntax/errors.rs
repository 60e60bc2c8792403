//! What to say about text that does not parse.

use pest::Parser;
use pest::error::InputLocation;

use super::ast::{Item, ItemKind, Name};
use super::{Grammar, Rule};
use crate::{Diagnostic, Span};

/// How deeply brackets may nest, and how many operators one expression may chain. Every later phase recurses on both.
pub const MAX_NESTING: usize = 64;

const KEYWORDS: [&str; 17] = [
    "apply", "case", "combiner", "erase", "extern", "for", "group", "include", "let", "match", "native", "opcode",
    "pattern", "replace", "rule", "where", "with",
];

pub fn too_deep(span: Span) -> Diagnostic {
    Diagnostic::new(span, format!("this nests more than {MAX_NESTING} deep")).help("name some parts with `let`")
}

/// Refuses deep nesting before the parser recurses on it.
pub fn check_nesting(text: &str, file: u32) -> Result<(), Diagnostic> {
    let (mut depth, mut offset) = (0, 0);
    for line in text.split_inclusive('\n') {
        for (column, byte) in line.split("//").next().unwrap_or(line).bytes().enumerate() {
            match byte {
                b'(' | b'[' | b'{' => depth += 1,
                b')' | b']' | b'}' => depth -= usize::from(depth > 0),
                _ => {}
            }
            if depth > MAX_NESTING {
                let start = (offset + column) as u32;
                return Err(too_deep(Span { file, start, end: start + 1 }));
            }
        }
        offset += line.len();
    }
    Ok(())
}

/// Parses the item at `span` once more, to learn how far it gets and what would have to come next.
pub fn explain(text: &str, span: Span) -> Diagnostic {
    let item = &text[span.range()];
    pest::set_error_detail(true);
    let error = Grammar::parse(Rule::one_item, item).err();
    pest::set_error_detail(false);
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
    let rest = &item[reached..];
    let found = match rest.chars().next() {
        Some(first) if is_word(first) => rest.split(|c| !is_word(c)).next().unwrap_or(rest),
        first => &rest[..first.map_or(0, char::len_utf8)],
    };
    let tokens: Vec<_> =
        attempts.iter().flat_map(|found| found.expected_tokens()).map(|token| token.to_string()).collect();
    let expects = |token: &str| tokens.iter().any(|expected| expected == token);
    let mut expected: Vec<_> =
        [",", ")", "]", "}", ";", "{", "=", "->"].into_iter().filter(|token| expects(token)).collect();
    expected.extend(Some("(").filter(|token| expects(token) && expected.is_empty()));
    let mut expected: Vec<_> = expected.iter().map(|token| format!("`{token}`")).collect();
    if expects("#") {
        expected = vec!["an operand or an expression".to_owned()];
    }
    let advice = match reached {
        _ if !expected.is_empty() => format!("expected {}", expected.join(" or ")),
        0 => {
            "an item starts with `rule`, `group`, `combiner`, `pattern`, `fn`, `opcode`, `let` or `include`".to_owned()
        }
        _ => "a rule reads `rule name { match ... where ... apply ... }`".to_owned(),
    };
    let start = span.start + if found.is_empty() { item.trim_end().len() } else { reached } as u32;
    let message = if found.is_empty() { "the item ends too soon".to_owned() } else { format!("unexpected `{found}`") };
    Diagnostic::new(Span { start, end: start + found.len() as u32, ..span }, format!("syntax error: {message}"))
        .suggest(found, KEYWORDS.into_iter().filter(|_| found.len() > 2), &advice)
}

/// The name that a broken item was meant to declare.
pub fn broken_item(text: &str, span: Span) -> Option<Item> {
    let mut words = text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty()).skip(1);
    let name = words.find(|word| !["native", "rule", "fn"].contains(word))?;
    Some(Item { name: Name { text: name.to_owned(), span }, span, kind: ItemKind::Broken })
}
