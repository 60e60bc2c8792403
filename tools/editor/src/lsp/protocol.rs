//! The protocol's spellings of paths and places. Its columns count UTF-16 units.

use std::ops::Range;
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::{Value, json};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// The canonical path of a URI. One that names no file, as for a buffer that was never saved, stands for itself.
pub fn path(uri: &str) -> PathBuf {
    let Some(path) = uri.strip_prefix("file://") else { return uri.into() };
    canonical(Path::new(&*percent_decode_str(path).decode_utf8_lossy()))
}

pub fn canonical(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

pub fn uri(path: &Path) -> String {
    format!("file://{}", utf8_percent_encode(&path.to_string_lossy(), ESCAPED))
}

/// The offset of a position. One past the end of its line, or of the text, stands for that end.
pub fn offset(text: &str, position: &Value) -> Option<usize> {
    let (line, mut column) = (position["line"].as_u64()? as usize, position["character"].as_u64()? as usize);
    let start = text.split_inclusive('\n').take(line).map(str::len).sum();
    let mut is_there = |letter: char| {
        let Some(rest) = column.checked_sub(letter.len_utf16()) else { return true };
        column = rest;
        letter == '\n'
    };
    Some(text[start..].char_indices().find(|(_, letter)| is_there(*letter)).map_or(text.len(), |(at, _)| start + at))
}

pub fn range(text: &str, range: Range<usize>) -> Value {
    let position = |offset: usize| {
        let before = &text[..offset];
        let line = before.rsplit('\n').next().unwrap_or(before);
        json!({ "line": before.matches('\n').count(), "character": line.encode_utf16().count() })
    };
    json!({ "start": position(range.start), "end": position(range.end) })
}
