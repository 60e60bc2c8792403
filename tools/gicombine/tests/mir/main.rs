//! MIR text through the reader, the printer and the command.

mod amdgpu;
mod command;
mod damaged;
mod facts;
mod forms;
mod inspect;

/// A file in llc's own form, with one of most things that the reader keeps as text.
const PRINTED: &str = include_str!("data/printed.mir");

/// `mir` after the passes and flags in `flags`, for AArch64 unless they say otherwise; or the error.
fn combine(flags: &str, mir: &str) -> Result<String, String> {
    let flags: Vec<_> = ["-mtriple=aarch64", "-run-pass=none"].into_iter().chain(flags.split_whitespace()).collect();
    gicombine::combine(gicombine::TARGETS, &flags, mir).map(|combined| combined.text).map_err(|error| error.to_string())
}

/// A function whose first block holds `lines`. The first of them is line 5.
fn function(lines: &str) -> String {
    let body: String = lines.lines().map(|line| format!("    {}\n", line.trim())).collect();
    format!("---\nname: f\nbody: |\n  bb.0:\n{body}...\n")
}
