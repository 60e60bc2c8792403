//! Completion. The item at the cursor is half written and seldom parses, so its tokens decide what is offered.

use std::collections::BTreeSet;

use combine_dsl::syntax::{KEYWORDS, MODIFIERS, Rule, TokenKind, tokens};
use combine_values::{Flags, Predicate};
use serde_json::{Value, json};

use super::names::Symbol;
use super::{Cursor, describe, protocol};

/// The protocol's numbers for kinds of completions.
#[derive(Clone, Copy)]
enum Kind {
    Function = 3,
    Constructor = 4,
    Field = 5,
    Variable = 6,
    Module = 9,
    Keyword = 14,
    Constant = 21,
}

pub fn complete(cursor: &Cursor<'_>) -> Option<Vec<Value>> {
    let Cursor { index, offset, .. } = cursor;
    let sources = &index.analysis.program.sources;
    let text = &sources.0.get(cursor.file as usize)?.text;
    let stem = text[..*offset].trim_end_matches(|letter: char| letter.is_ascii_alphanumeric() || letter == '_');
    let start = stem.strip_suffix('$').unwrap_or(stem).len();
    let item = index.item_at(cursor.file, *offset).map_or(start..*offset, |item| item.span.range());
    let written: Vec<_> = tokens(&text[item.clone()]).collect();
    let is_typed_in =
        |token: &&combine_dsl::syntax::Token<'_>| (token.start..=token.end()).contains(&(offset - item.start));
    if written.iter().filter(is_typed_in).any(|token| matches!(token.kind, TokenKind::Comment | TokenKind::Text)) {
        return None;
    }

    let range = protocol::range(text, start..*offset);
    let offer = |label: &str, kind: Kind| json!({ "label": label, "kind": kind as u8, "textEdit": { "range": range, "newText": label } });
    let others = written.iter().filter(|token| token.kind == TokenKind::Word && !is_typed_in(token));
    let locals: BTreeSet<_> = others.map(|token| token.text).collect();
    if stem.ends_with('$') {
        return Some(
            locals.iter().filter(|name| name.starts_with('$')).map(|name| offer(name, Kind::Variable)).collect(),
        );
    }
    if stem.ends_with('.') && !stem.ends_with("..") {
        let flags = Flags::all().spellings().filter(|flag| !flag.contains('-'));
        return Some(flags.chain(["size", "align", "simple", "atomic"]).map(|name| offer(name, Kind::Field)).collect());
    }

    let lists_rules = written.first().is_some_and(|token| matches!(token.text, "group" | "combiner"));
    let mut offers = Vec::new();
    for (symbol, &declaration) in &index.declarations {
        let declaration = &index.items[declaration];
        let mut declared = match (symbol, declaration.kind) {
            (Symbol::Switch(name), _) if lists_rules => offer(name, Kind::Module),
            (Symbol::Term(name), Rule::function) if !lists_rules => offer(name, Kind::Function),
            (Symbol::Term(name), Rule::constant) if !lists_rules => offer(name, Kind::Constant),
            (Symbol::Term(name), _) if !lists_rules => offer(name, Kind::Constructor),
            _ => continue,
        };
        declared["documentation"] =
            json!({ "kind": "markdown", "value": describe::documentation(sources, declaration) });
        offers.push(declared);
    }
    if !lists_rules {
        let keywords = || KEYWORDS.into_iter().chain(MODIFIERS);
        let is_variable = |name: &&str| {
            name.starts_with(|first: char| first.is_ascii_alphabetic())
                && !index.declarations.contains_key(&Symbol::Term(name))
                && !keywords().any(|keyword| keyword == *name)
        };
        offers.extend(locals.into_iter().filter(is_variable).map(|name| offer(name, Kind::Variable)));
        offers.extend(keywords().map(|keyword| offer(keyword, Kind::Keyword)));
        offers.extend(Predicate::all().map(|predicate| offer(&predicate.rule_name(), Kind::Constant)));
    }
    offers.sort_by(|a, b| a["label"].as_str().cmp(&b["label"].as_str()));
    Some(offers)
}
