//! Source files: where they come from, and places in them.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Component, Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::Diagnostic;
use crate::syntax::{self, ast};

/// How deeply files may include each other.
const MAX_INCLUDE_DEPTH: usize = 64;

/// How large one file may be.
const MAX_FILE_BYTES: u64 = 4 << 20;

macro_rules! prelude {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../prelude/", $name)))),*] };
}

/// The library that every file sees without an `include`. Its code is generated into the runtime.
pub const PRELUDE: &str = "prelude";

const PRELUDE_FILES: &[(&str, &str)] = prelude![
    "builtins.rules",
    "functions.rules",
    "analyses.rules",
    "value_opcodes.rules",
    "integer_opcodes.rules",
    "float_opcodes.rules",
    "other_opcodes.rules"
];

/// The rule files of other crates. `include "generic/all.rules";` reads `all.rules` of the library `generic`.
#[derive(Clone, Debug, Default)]
pub struct Libraries(pub Vec<Library>);

/// The rule files of one crate.
#[derive(Clone, Debug)]
pub struct Library {
    /// The first part of the paths that include its files.
    pub name: String,
    /// Where its files are.
    pub files: LibraryFiles,
}

/// Where a library's files are.
#[derive(Clone, Debug)]
pub enum LibraryFiles {
    /// In this folder.
    Folder(PathBuf),
    /// In the program, by their paths within the library.
    Embedded(&'static [(&'static str, &'static str)]),
}

/// One loaded file.
#[derive(Clone, Debug)]
pub struct SourceFile {
    /// The path to show, and for a file on disk the path to read.
    pub path: PathBuf,
    /// The text, with Unix line ends.
    pub text: String,
    /// The library that it belongs to, unless it is one of the files being compiled.
    pub library: Option<String>,
    /// Whether it was read from disk.
    pub is_on_disk: bool,
}

/// All loaded files, each before the files that it includes.
#[derive(Clone, Debug, Default)]
pub struct Sources(pub Vec<SourceFile>);

/// A range of bytes in a source file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    /// The file's index in [`Sources`].
    pub file: u32,
    /// The first byte.
    pub start: u32,
    /// The byte after the last.
    pub end: u32,
}

impl Span {
    /// The bytes of the file.
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// From the start of this span to the end of `last`.
    pub(crate) fn to(self, last: Self) -> Self {
        Self { end: last.end, ..self }
    }
}

impl Sources {
    /// The file that `span` is in.
    pub fn file(&self, span: Span) -> &SourceFile {
        &self.0[span.file as usize]
    }

    /// The text of `span`.
    pub fn text(&self, span: Span) -> &str {
        &self.file(span).text[span.range()]
    }

    /// The line that `span` starts on, counted from 1.
    pub fn line(&self, span: Span) -> usize {
        self.file(span).text[..span.start as usize].bytes().filter(|&byte| byte == b'\n').count() + 1
    }

    /// The `///` comment just above `span`.
    pub fn doc(&self, span: Span) -> String {
        let above = self.file(span).text[..span.start as usize].trim_end_matches([' ', '\t']).lines().rev();
        let mut lines: Vec<_> = above.map_while(|line| line.trim_start().strip_prefix("///")).map(str::trim).collect();
        lines.reverse();
        lines.join("\n")
    }
}

/// The text of files that an editor holds, by their canonical paths. It is read in place of what is on disk.
pub type Buffers = FxHashMap<PathBuf, String>;

/// The bytes of a rule file.
///
/// # Errors
/// If it cannot be read, is too large, or is UTF-16.
pub fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    match bytes[..] {
        _ if bytes.len() as u64 > MAX_FILE_BYTES => {
            Err(io::Error::other(format!("it is larger than {} MB; split it with `include`", MAX_FILE_BYTES >> 20)))
        }
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Err(io::Error::other("it is UTF-16; save it as UTF-8")),
        _ => Ok(bytes),
    }
}

/// The text that spans count in: with no byte order mark, and with Unix line ends.
pub fn normalize(text: &str) -> String {
    let text = text.trim_start_matches('\u{feff}');
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.to_owned() }
}

/// Reads and parses files, each once. An included file's items come before those of the file that includes it.
pub(crate) struct Loader<'a> {
    libraries: &'a Libraries,
    pub buffers: Option<&'a Buffers>,
    seen: FxHashSet<PathBuf>,
    pub sources: Sources,
    pub items: Vec<ast::Item>,
    pub errors: Vec<Diagnostic>,
}

impl<'a> Loader<'a> {
    pub fn new(libraries: &'a Libraries) -> Self {
        let (seen, sources, items, errors) = Default::default();
        let mut loader = Self { libraries, buffers: None, seen, sources, items, errors };
        for (name, text) in PRELUDE_FILES {
            loader.add(Path::new(PRELUDE).join(name), text, Some(PRELUDE), false, 0);
        }
        loader
    }

    pub fn load_root(&mut self, path: &Path) {
        if let Err(cause) = self.read(path, None, 0) {
            self.errors.push(Diagnostic::without_place(cause));
        }
    }

    pub fn load_text(&mut self, path: &Path, text: &str) {
        self.add(path.to_owned(), text, None, false, 0);
    }

    fn read(&mut self, path: &Path, library: Option<&str>, depth: usize) -> Result<(), String> {
        let failure = |error| format!("cannot read {}: {error}", path.display());
        // A pipe, or a file that has not been saved yet, has no canonical path.
        let canonical = std::fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        if self.seen.contains(&canonical) {
            return Ok(());
        }
        let text = match self.buffers.and_then(|buffers| buffers.get(&canonical)) {
            Some(text) => text.clone(),
            // Bytes that are not UTF-8 are harmless in a comment, and a syntax error elsewhere.
            None => String::from_utf8_lossy(&read_file(path).map_err(failure)?).into_owned(),
        };
        self.seen.insert(canonical);
        self.add(path.to_owned(), &text, library, true, depth);
        Ok(())
    }

    fn add(&mut self, path: PathBuf, text: &str, library: Option<&str>, is_on_disk: bool, depth: usize) {
        let (file, text) = (self.sources.0.len(), normalize(text));
        let (includes, items) = syntax::parse(&text, file as u32, &mut self.errors);
        self.sources.0.push(SourceFile { path, text, library: library.map(str::to_owned), is_on_disk });
        for include in includes {
            if let Err(cause) = self.include(file, Path::new(&include.text), depth + 1) {
                let help = "a path starts from this file's folder, or with the name of a library such as `generic/`";
                self.errors.push(Diagnostic::new(include.span, cause).help(help));
            }
        }
        self.items.extend(items);
    }

    fn include(&mut self, from: usize, path: &Path, depth: usize) -> Result<(), String> {
        if depth > MAX_INCLUDE_DEPTH {
            return Err(format!("includes are nested more than {MAX_INCLUDE_DEPTH} deep"));
        }
        let SourceFile { path: from, library: own, is_on_disk, .. } = &self.sources.0[from];
        let (beside, own) = (from.with_file_name(path), own.clone());
        let is_embedded = own.is_some() && !is_on_disk;
        if !is_embedded && beside.exists() {
            return self.read(&beside, own.as_deref(), depth);
        }
        let within = |path: &Path| {
            let mut libraries = self.libraries.0.iter();
            libraries.find_map(|library| Some((library, path.strip_prefix(&library.name).ok()?.to_owned())))
        };
        let Some((library, rest)) = within(path).or_else(|| within(&beside).filter(|_| is_embedded)) else {
            return self.read(&beside, own.as_deref(), depth);
        };
        match &library.files {
            LibraryFiles::Folder(folder) => self.read(&folder.join(rest), Some(&library.name), depth),
            LibraryFiles::Embedded(files) => {
                let rest = without_dots(&rest);
                let found = files.iter().find(|(name, _)| Path::new(name) == rest);
                let (_, text) = found.ok_or_else(|| format!("`{}` has no file {}", library.name, rest.display()))?;
                let path = Path::new(&library.name).join(rest);
                if self.seen.insert(path.clone()) {
                    self.add(path, text, Some(&library.name), false, depth);
                }
                Ok(())
            }
        }
    }
}

/// The path with `.` and `..` worked out, as a file system would for a library that is on disk.
fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if plain.file_name().is_some() => _ = plain.pop(),
            _ => plain.push(part),
        }
    }
    plain
}
