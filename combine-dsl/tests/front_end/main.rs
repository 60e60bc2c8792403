//! The front end, from text to checked rules. The messages for each kind of malformed rule are pinned by
//! `combine-codegen/compile-fail`.

mod damage;
mod files;
mod fixed;
mod limits;
mod loops;

use combine_dsl::{Diagnostics, Libraries, Program, compile_text};

/// The rules that the language is fixed to accept as they are written.
const FIXED: &str = include_str!("fixed.rules");

fn compile(text: &str) -> Result<Program, Diagnostics> {
    compile_text(&Libraries::default(), "test.rules", text)
}

/// A line for each mistake: its line and its cause.
fn summary(refusal: &Diagnostics) -> String {
    let line = |error: &combine_dsl::Diagnostic| error.span.map_or(0, |span| refusal.sources.line(span));
    refusal.errors.iter().map(|error| format!("{}: {}\n", line(error), error.message)).collect()
}
