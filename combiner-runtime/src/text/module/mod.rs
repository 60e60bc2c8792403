//! The LLVM IR module at the top of a MIR file. It is copied through, and read only for a few facts.

mod attributes;
mod layout;

use std::borrow::Cow;

use rustc_hash::FxHashMap;

pub use self::attributes::IrAttributes;
use self::attributes::{Attribute, attributes};
use self::layout::Layouts;
use super::error::{Result, refuse};
use super::syntax::cursor::Cursor;
use super::syntax::{lines, offset_in, yaml};

/// A name in IR or in YAML, with its escapes undone.
pub type Name<'a> = Cow<'a, [u8]>;

#[derive(Default)]
pub struct IrModule<'a> {
    /// The module's lines, in runs between the comments that are dropped.
    pub text: Vec<&'a str>,
    pub triple: Option<&'a str>,
    /// For each function, all the text after its name.
    functions: FxHashMap<Name<'a>, &'a str>,
    attribute_groups: FxHashMap<&'a str, Vec<Attribute<'a>>>,
    pub layouts: Layouts<'a>,
}

impl<'a> IrModule<'a> {
    /// Reads `document` if it is a block of text, as opposed to a machine function.
    pub fn read(document: &'a str) -> Result<Option<Self>> {
        let Some(bar) = lines(document).find(|line| yaml::has_content(line)) else { return Ok(None) };
        if !bar.trim_ascii_start().starts_with('|') {
            return Ok(None);
        }
        let text = &document[offset_in(document, bar) + bar.len()..];
        let mut module = Self::default();
        let (mut run_start, mut open_function) = (0, None);
        for line in lines(text) {
            let (start, content) = (offset_in(text, line), line.trim_ascii());
            match content.bytes().next() {
                Some(b'#' | b';') if is_users_comment(content) => {
                    module.text.push(&text[run_start..start]);
                    run_start = start + line.len();
                    continue;
                }
                Some(b'd') if opens(content, "define") || opens(content, "declare") => {
                    open_function = content.starts_with("define").then_some(content);
                    module.add_function(content, &text[offset_in(text, content)..])?;
                }
                Some(b'a') if opens(content, "attributes") => {
                    if let Some((number, list)) = content["attributes".len()..].split_once('=') {
                        let list = list.trim_ascii_start().trim_start_matches('{');
                        module.attribute_groups.insert(number.trim_ascii(), attributes(list).collect());
                    }
                }
                Some(b't')
                    if opens(content, "target") && content["target".len()..].trim_ascii().starts_with("triple") =>
                {
                    module.triple = content.split('"').nth(1);
                }
                Some(b'@') => module.layouts.add(content),
                Some(b'%') if open_function.is_none() => module.layouts.add(content),
                _ => {}
            }
            if content.starts_with('}') || content.ends_with('}') {
                open_function = None;
            }
        }
        if let Some(definition) = open_function.filter(|&definition| !text[offset_in(text, definition)..].contains('}'))
        {
            refuse!(definition, "this function is not closed");
        }
        module.text.push(&text[run_start..]);
        Ok(Some(module))
    }

    fn add_function(&mut self, line: &'a str, text: &'a str) -> Result<()> {
        let Some(sigil) = text.find('@') else { refuse!(line, "this function has no name") };
        let mut cursor = Cursor::new(&text[sigil + 1..]);
        let name = ir_name(&mut cursor);
        self.functions.insert(name, cursor.rest());
        Ok(())
    }

    /// The attributes of the function that a machine function's `name:` names, or `None` if there is none.
    pub fn attributes_of(&self, name: &Name<'_>) -> Option<IrAttributes<'a>> {
        let mut found = IrAttributes::default();
        for attribute in attributes(self.functions.get(&**name)?) {
            let group = attribute.key.starts_with('#').then(|| self.attribute_groups.get(attribute.key)).flatten();
            group.map_or(&[attribute][..], Vec::as_slice).iter().for_each(|&attribute| found.add(attribute));
        }
        Some(found)
    }
}

/// Whether `line` starts with `keyword`, which is not a label.
fn opens(line: &str, keyword: &str) -> bool {
    line.strip_prefix(keyword).is_some_and(|rest| rest.is_empty() || rest.starts_with([' ', '\t', '#']))
}

/// llc drops comments and writes its own. An echoed `; CHECK` line would confuse FileCheck.
fn is_users_comment(line: &str) -> bool {
    !["#dbg_", "; ModuleID", "; Function Attrs"].iter().any(|start| line.starts_with(start))
}

/// The name after an `@` or a `%`.
fn ir_name<'a>(cursor: &mut Cursor<'a>) -> Name<'a> {
    let start = *cursor;
    if cursor.peek() == b'"' && cursor.skip_quoted().is_ok() {
        unescape(yaml::unquote(cursor.since(start)), "")
    } else {
        cursor.word().as_bytes().into()
    }
}

/// The name that a YAML scalar spells.
pub fn yaml_name(scalar: &str) -> Name<'_> {
    match scalar.bytes().next() {
        Some(b'"') => unescape(yaml::unquote(scalar), "x"),
        Some(b'\'') => yaml::unquote(scalar).replace("''", "'").into_bytes().into(),
        _ => scalar.as_bytes().into(),
    }
}

/// Undoes backslash escapes. `hex_prefix` stands between a backslash and two hexadecimal digits.
fn unescape<'a>(mut text: &str, hex_prefix: &str) -> Name<'a> {
    let mut name = Vec::new();
    while let Some((plain, escape)) = text.split_once('\\') {
        name.extend(plain.bytes());
        let digits = escape.strip_prefix(hex_prefix).and_then(|digits| digits.split_at_checked(2));
        let coded = digits.and_then(|(digits, rest)| Some((u8::from_str_radix(digits, 16).ok()?, rest)));
        let (byte, rest) = coded.unwrap_or_else(|| match escape.as_bytes() {
            [b't', ..] => (b'\t', &escape[1..]),
            [b'n', ..] => (b'\n', &escape[1..]),
            [byte @ (b'\\' | b'"'), ..] => (*byte, &escape[1..]),
            _ => (b'\\', escape),
        });
        name.push(byte);
        text = rest;
    }
    name.extend(text.bytes());
    name.into()
}
