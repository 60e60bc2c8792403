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
mod syntax;

use std::path::{Path, PathBuf};

pub use diagnostic::{Diagnostic, Diagnostics};
pub use program::Program;
use source::Loader;
pub use source::{Libraries, Library, LibraryFiles, PRELUDE, SourceFile, Sources, Span};

/// Checks the files at `paths` together with all that they include.
pub fn compile(libraries: &Libraries, paths: &[PathBuf]) -> Result<Program, Diagnostics> {
    let mut loader = Loader::new(libraries);
    paths.iter().for_each(|path| loader.load_root(path));
    finish(loader)
}

/// Checks `text` as if it were the file at `path`.
pub fn compile_text(libraries: &Libraries, path: impl AsRef<Path>, text: &str) -> Result<Program, Diagnostics> {
    let mut loader = Loader::new(libraries);
    loader.load_text(path.as_ref(), text);
    finish(loader)
}

fn finish(loader: Loader<'_>) -> Result<Program, Diagnostics> {
    let Loader { sources, items, mut errors, .. } = loader;
    let program = check::check(&items, sources, &mut errors);
    lint::lint(&program, &mut errors);
    if errors.is_empty() { Ok(program) } else { Err(Diagnostics::new(errors, program.sources)) }
}
