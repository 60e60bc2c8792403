//! A whole file: its bytes, its IR module and its functions.

use std::borrow::Cow;
use std::sync::Arc;

use super::error::Error;
use super::module::IrModule;
use super::syntax::yaml;

/// The text that `bytes` hold, without a byte order mark or carriage returns.
///
/// # Errors
/// If the bytes are not UTF-8 text.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Error> {
    let not_text = |at: usize| {
        let message = format!("the byte {:#04x} is not UTF-8 text", bytes[at]);
        Error::between(&String::from_utf8_lossy(&bytes[..at]), "", message)
    };
    let text = str::from_utf8(bytes).map_err(|error| not_text(error.valid_up_to()))?;
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    if memchr::memchr2(b'\0', b'\r', bytes).is_none() {
        return Ok(text.into());
    }
    match memchr::memchr(b'\0', bytes) {
        Some(at) => Err(not_text(at)),
        None => Ok(text.replace("\r\n", "\n").replace('\r', "\n").into()),
    }
}

/// A MIR file, split into documents that threads can read on their own.
pub struct MirFile<'a> {
    pub(super) text: &'a str,
    pub(super) module: Option<Arc<IrModule<'a>>>,
    functions: Vec<&'a str>,
}

impl<'a> MirFile<'a> {
    /// Splits `text`, which [`decode`] gave.
    ///
    /// # Errors
    /// If the IR module is damaged.
    pub fn split(text: &'a str) -> Result<Self, Error> {
        let mut functions: Vec<_> = yaml::documents(text).collect();
        let module = IrModule::read(functions.first().unwrap_or(&text)).map_err(|fault| fault.locate(text))?;
        if module.is_some() {
            functions.remove(0);
        }
        Ok(Self { text, module: module.map(Arc::new), functions })
    }

    /// More functions of the same module. Errors count lines from the start of `text`.
    pub fn continued(&self, text: &'a str) -> Self {
        Self { text, module: self.module.clone(), functions: yaml::documents(text).collect() }
    }

    /// The text that was split.
    pub fn text(&self) -> &'a str {
        self.text
    }

    /// The IR module's `target triple`.
    pub fn triple(&self) -> Option<&'a str> {
        self.module.as_ref()?.triple
    }

    /// The text of each machine function, for [`super::Reader::read`].
    pub fn functions(&self) -> &[&'a str] {
        &self.functions
    }

    /// What to print before the functions, in pieces, so that the IR module is never copied.
    pub fn preamble(&self) -> impl Iterator<Item = &'a str> {
        self.module.iter().flat_map(|module| {
            let pieces = module.text.iter().copied().filter(|piece| !piece.is_empty());
            let is_line_open = pieces.clone().next_back().is_some_and(|last| !last.ends_with('\n'));
            ["--- |\n"].into_iter().chain(pieces).chain([if is_line_open { "\n...\n" } else { "...\n" }])
        })
    }
}
