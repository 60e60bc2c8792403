//! Reads `.rules` files into checked rules.
//!
//! [`compile`] runs the phases in turn: `source` loads files, `syntax` parses them, `check` resolves names and types
//! into a [`Program`], and `lint` refuses rule sets that could not work together.
//!
//! ```
//! use combine_dsl::{Libraries, compile_text};
//!
//! let rule = "rule sub_of_self { match (G_SUB $d, $x, $x) apply (G_CONSTANT $d, #0) }";
//! let program = compile_text(&Libraries::default(), "example.rules", rule).unwrap();
//! assert_eq!(program.rules[0].name, "sub_of_self");
//! ```

mod check;
mod diagnostic;
mod lint;
pub mod program;
pub mod semantics;
mod source;
pub mod syntax;

use std::path::{Path, PathBuf};

pub use check::Note;
pub use diagnostic::{Diagnostic, Diagnostics};
pub use program::Program;
use source::Loader;
pub use source::{Buffers, Libraries, Library, LibraryFiles, PRELUDE, SourceFile, Sources, Span, normalize, read_file};

/// Checks the files at `paths` together with all that they include.
///
/// ```
/// use combine_dsl::{Libraries, compile};
///
/// let errors = compile(&Libraries::default(), &["missing.rules".into()]).unwrap_err();
/// assert!(errors.to_string().starts_with("error: cannot read missing.rules"));
/// ```
pub fn compile(libraries: &Libraries, paths: &[PathBuf]) -> Result<Program, Diagnostics> {
    let mut loader = Loader::new(libraries);
    paths.iter().for_each(|path| loader.load_root(path));
    finish(loader)
}

/// Checks `text` as if it were the file at `path`.
///
/// ```
/// use combine_dsl::{Libraries, compile_text};
///
/// let rule = "rule typo { match (G_ADDD $d, $x, #0) apply replace $d with $x }";
/// let refusal = compile_text(&Libraries::default(), "example.rules", rule).unwrap_err();
/// assert_eq!(refusal.errors[0].help.as_deref(), Some("did you mean `G_ADD`?"));
/// ```
pub fn compile_text(libraries: &Libraries, path: impl AsRef<Path>, text: &str) -> Result<Program, Diagnostics> {
    let mut loader = Loader::new(libraries);
    loader.load_text(path.as_ref(), text);
    finish(loader)
}

/// The syntax errors of one file, whatever it includes or leaves undeclared.
///
/// # Errors
/// If it has any.
pub fn check_syntax(path: impl AsRef<Path>, text: &str) -> Result<(), Diagnostics> {
    let (text, mut errors) = (normalize(text), Vec::new());
    syntax::parse(&text, 0, &mut errors);
    let file = SourceFile { path: path.as_ref().to_owned(), text, library: None, is_on_disk: false };
    if errors.is_empty() { Ok(()) } else { Err(Diagnostics { errors, sources: Sources(vec![file]) }) }
}

/// What an editor needs to know of files that may have mistakes in them.
#[derive(Clone, Debug)]
pub struct Analysis {
    /// All that is well-formed.
    pub program: Program,
    /// The mistakes, in the order of the files.
    pub errors: Vec<Diagnostic>,
    /// What the names in rules hold.
    pub notes: Vec<Note>,
}

/// Checks the file at `root` as [`compile`] does, reading `buffers` in place of files, and keeps all that it learns.
pub fn analyze(libraries: &Libraries, root: &Path, buffers: &Buffers) -> Analysis {
    let mut loader = Loader::new(libraries);
    loader.buffers = Some(buffers);
    loader.load_root(root);
    let mut notes = Vec::new();
    let (program, errors) = run_checks(loader, Some(&mut notes));
    Analysis { program, errors, notes }
}

fn finish(loader: Loader<'_>) -> Result<Program, Diagnostics> {
    let (program, errors) = run_checks(loader, None);
    if errors.is_empty() { Ok(program) } else { Err(Diagnostics { errors, sources: program.sources }) }
}

fn run_checks(loader: Loader<'_>, notes: Option<&mut Vec<Note>>) -> (Program, Vec<Diagnostic>) {
    let Loader { sources, items, mut errors, .. } = loader;
    let program = check::check(&items, sources, &mut errors, notes);
    lint::lint(&program, &mut errors);
    Diagnostics::tidy(&mut errors);
    (program, errors)
}
