//! Rename. It is refused unless the rules would mean what they did.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use combine_dsl::Span;
use combine_dsl::syntax::{Rule, is_reserved, tokens};
use serde_json::{Map, Value, json};

use super::names::{Role, Symbol, contains};
use super::workspace::editable;
use super::{Cursor, protocol};

pub fn rename(cursor: &Cursor<'_>, name: &str) -> Result<Value> {
    let Cursor { index, workspace, .. } = cursor;
    let (symbol, word) = index.symbol_at(cursor.file, cursor.offset).context("there is no name here")?;
    let name = name.strip_prefix('$').unwrap_or(name);
    ensure_free(cursor, symbol, word.text, name)?;
    let mut places: BTreeMap<u32, Vec<Span>> = BTreeMap::new();
    index.mentions(symbol).for_each(|word| places.entry(word.span.file).or_default().push(word.span));

    let (mut buffers, mut changes) = (workspace.buffers.clone(), Map::new());
    for spans in places.values() {
        let file = index.analysis.program.sources.file(spans[0]);
        let path =
            editable(file).with_context(|| format!("`{}` is built in, in {}", word.text, file.path.display()))?;
        let edit = |span: &Span| json!({ "range": protocol::range(&file.text, span.range()), "newText": name });
        changes.insert(workspace.uri(&path), spans.iter().map(edit).collect());
        let mut text = file.text.clone();
        spans.iter().rev().for_each(|span| text.replace_range(span.range(), name));
        buffers.insert(path, text);
    }
    let (before, (after, _)) = (&index.analysis.errors, workspace.analyze_with(&cursor.path, &buffers));
    let is_new = |error: &&combine_dsl::Diagnostic| before.iter().all(|old| old.message != error.message);
    if let Some(error) = after.errors.iter().find(is_new).filter(|_| after.errors.len() > before.len()) {
        bail!("that would be an error: {}", error.message);
    }
    Ok(json!({ "changes": changes }))
}

/// Refuses a name that could capture another, or be captured.
fn ensure_free(cursor: &Cursor<'_>, symbol: Symbol<'_>, old: &str, name: &str) -> Result<()> {
    let index = &cursor.index;
    let is_word = name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    ensure!(is_word, "`{name}` is no name: use letters, digits and `_`");
    ensure!(!is_reserved(name), "`{name}` is a word of the language");

    let is_term = index.declarations.contains_key(&Symbol::Term(name));
    let is_taken = match symbol {
        Symbol::Switch(_) => index.declarations.contains_key(&Symbol::Switch(name)),
        Symbol::Term(_) => index.items.iter().flat_map(|item| &item.words).any(|word| word.text == name),
        Symbol::Local(_, scope) => {
            let item = index.item_at(cursor.file, cursor.offset).context("there is no name here")?;
            let mut seen = item.words.iter().filter(|word| {
                word.role != Role::Title
                    && (word.scope == item.span || contains(scope, cursor.file, word.span.start as usize))
            });
            is_term || seen.any(|word| word.text == name)
        }
    };
    ensure!(!is_taken, "`{name}` is already in use");

    let sources = &index.analysis.program.sources;
    let mut broken = index.items.iter().filter(|item| item.kind == Rule::broken);
    let hides_a_use = !matches!(symbol, Symbol::Local(..))
        && broken.any(|item| tokens(sources.text(item.span)).any(|token| token.text == old));
    ensure!(!hides_a_use, "an item that uses `{old}` has a syntax error; mend that first");
    Ok(())
}
