//! MIR files that say what must become of them, a folder to a target.
//!
//! A file has a line `# RUN: gicombine FLAGS`, and among its instructions the checks that [`checks`] describes.

mod checks;

use std::fs;
use std::path::{Path, PathBuf};

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

fn run(text: &str) -> Result<(), String> {
    let flags = text.lines().find_map(|line| line.strip_prefix("# RUN: gicombine ")).ok_or("no RUN line")?;
    let flags: Vec<_> = flags.split_whitespace().collect();
    let combined = gicombine::combine(gicombine::TARGETS, &flags, text).map_err(|error| error.to_string())?;
    // A comment that was passed through could satisfy the very check that it spells.
    let code = combined.text.lines().filter(|line| !line.trim_start().starts_with([';', '#']));
    checks::verify(text, &code.map(|line| format!("{line}\n")).collect::<String>())
}

#[test]
fn every_case_passes_its_checks() {
    let home = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let files: Vec<_> = entries(&home).filter(|path| path.is_dir()).flat_map(|folder| entries(&folder)).collect();
    let failure =
        |file: &PathBuf| Some(format!("{}: {}", file.display(), run(&fs::read_to_string(file).unwrap()).err()?));
    let failures: Vec<_> = files.iter().filter_map(failure).collect();
    assert!(!files.is_empty() && failures.is_empty(), "{}", failures.join("\n\n"));
}
