//! Hover, go to definition, and references.

use std::collections::BTreeSet;

use anyhow::Result;
use combine_dsl::Sources;
use serde_json::{Value, json};

use super::names::{Item, Symbol, contains};
use super::{Cursor, protocol};

/// A longer declaration is cut short.
const MAX_LINES: usize = 24;

pub fn hover(cursor: &Cursor<'_>) -> Option<Value> {
    let (symbol, word) = cursor.index.symbol_at(cursor.file, cursor.offset)?;
    let analysis = cursor.index.analysis;
    let (sources, span) = (&analysis.program.sources, word.with_sigil());
    let markdown = match symbol {
        Symbol::Local(..) => {
            // Variants may differ, and each answer is shown.
            let notes = analysis.notes.iter().filter(|note| note.name == sources.text(span));
            let notes = notes.filter(|note| contains(note.scope, cursor.file, cursor.offset));
            let lines: BTreeSet<_> = notes.map(|note| format!("{}: {}", note.name, note.description)).collect();
            fenced(Some(&lines).filter(|lines| !lines.is_empty())?.iter().map(String::as_str))
        }
        _ => documentation(sources, cursor.index.declaration(symbol)?),
    };
    let range = protocol::range(&sources.file(span).text, span.range());
    Some(json!({ "contents": { "kind": "markdown", "value": markdown }, "range": range }))
}

/// A declaration and its comment, as Markdown.
pub fn documentation(sources: &Sources, item: &Item<'_>) -> String {
    format!("{}\n\n{}", fenced(sources.text(item.span).lines()), sources.doc(item.span)).trim_end().to_owned()
}

fn fenced<'a>(mut lines: impl Iterator<Item = &'a str>) -> String {
    let mut shown: Vec<_> = lines.by_ref().take(MAX_LINES).collect();
    shown.extend(lines.next().map(|_| "..."));
    format!("```gicombine\n{}\n```", shown.join("\n"))
}

pub fn definition(cursor: &Cursor<'_>) -> Result<Value> {
    let Cursor { index, workspace, .. } = cursor;
    let span = index.symbol_at(cursor.file, cursor.offset).and_then(|(symbol, _)| index.definition(symbol));
    span.map_or(Ok(Value::Null), |span| workspace.location(&index.analysis.program.sources, span))
}

pub fn references(cursor: &Cursor<'_>) -> Result<Value> {
    let Cursor { index, workspace, .. } = cursor;
    let words = index.symbol_at(cursor.file, cursor.offset).into_iter().flat_map(|(symbol, _)| index.mentions(symbol));
    words.map(|word| workspace.location(&index.analysis.program.sources, word.span)).collect()
}
