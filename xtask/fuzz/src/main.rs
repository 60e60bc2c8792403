//! Fuzzes the MIR reader and the rule front end. `cargo xtask fuzz` builds and runs this.
//!
//! Inputs are seeds with a few words changed. One that ends in a way not seen before becomes a seed too, which leads
//! the search to new code with no instrumented build.

mod mir;
mod mutate;
mod rules;
mod search;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Parser;

#[derive(Parser)]
struct Options {
    /// `mir` or `rules`, which is also the extension of the seeds.
    #[arg(value_parser = ["mir", "rules"])]
    kind: String,
    /// Where findings go.
    folder: PathBuf,
    seconds: u64,
    random_seed: u64,
    /// Files, and folders of them.
    seeds: Vec<PathBuf>,
}

fn main() -> Result<()> {
    let Options { kind, folder, seconds, random_seed, seeds } = Options::parse();
    let mut texts = Vec::new();
    seeds.iter().try_for_each(|path| collect(path, &kind, &mut texts))?;
    if kind == "mir" {
        let mut examples = Vec::new();
        seeds.iter().try_for_each(|path| collect(path, "examples", &mut examples))?;
        texts.extend(examples.iter().flat_map(|file| mir::functions_of_examples(file)));
    }
    let plan = search::Plan { folder: &folder, extension: &kind, time: Duration::from_secs(seconds), random_seed };
    if kind == "mir" { plan.run(&mut mir::Mir, &texts) } else { plan.run(&mut rules::Rules::new(&folder), &texts) }
}

fn collect(path: &Path, extension: &str, texts: &mut Vec<String>) -> Result<()> {
    let cannot_read = || format!("cannot read {}", path.display());
    if path.is_dir() && !path.ends_with("target") && !path.ends_with(".git") {
        let entries = fs::read_dir(path).with_context(cannot_read)?.map(|entry| entry.map(|entry| entry.path()));
        let mut entries = entries.collect::<Result<Vec<_>, _>>()?;
        entries.sort();
        entries.iter().try_for_each(|entry| collect(entry, extension, texts))?;
    } else if path.extension().is_some_and(|found| found == extension) {
        texts.push(String::from_utf8_lossy(&fs::read(path).with_context(cannot_read)?).into_owned());
    }
    Ok(())
}
