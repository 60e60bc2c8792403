//! `cargo xtask fuzz`: runs the fuzzer in `xtask/fuzz`, and has rustc try the rules that it got accepted.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

#[derive(clap::Args)]
pub struct Options {
    /// The MIR reader, or the rule front end.
    #[arg(value_parser = ["mir", "rules"])]
    kind: String,
    /// More files or folders to start from, besides the repository's.
    seeds: Vec<PathBuf>,
    /// How long to go on.
    #[arg(long, default_value_t = 1800)]
    seconds: u64,
    /// The same number tries the same inputs. By default it is random.
    #[arg(long, value_name = "NUMBER")]
    random_seed: Option<u64>,
}

pub fn run(Options { kind, seeds, seconds, random_seed }: &Options) -> Result<()> {
    let (shell, folder) = (crate::shell()?, &crate::build_folder().join("xtask/fuzz").join(kind));
    let seeds = seeds.iter().map(std::path::absolute).collect::<Result<Vec<_>, _>>()?;
    cmd!(shell, "cargo build --package gicombine-fuzz").run()?;
    shell.remove_path(folder)?;
    shell.create_dir(folder)?;
    let fuzzer = crate::build_folder().join("debug/gicombine-fuzz");
    let numbers = [*seconds, random_seed.unwrap_or_else(|| fastrand::u64(..1 << 32))].map(|number| number.to_string());
    cmd!(shell, "prlimit --as=4000000000 {fuzzer} {kind} {folder} {numbers...} . {seeds...}")
        .run()
        .with_context(|| format!("the last input is {}", folder.join("current").with_extension(kind).display()))?;
    let mut findings = 0;
    for file in shell.read_dir(folder)? {
        let is_batch = file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"batch"));
        findings += usize::from(!is_batch || !compiles(&shell, &file)?);
    }
    ensure!(findings == 0, "there are {findings} findings in {}", folder.display());
    Ok(())
}

/// Removes a batch of rules whose Rust compiles, and leaves rustc's words beside any other.
fn compiles(shell: &Shell, batch: &Path) -> Result<bool> {
    let check = cmd!(shell, "cargo build --quiet --package gicombine-fuzz-generated").env("FUZZED_RULES", batch);
    let done = check.quiet().ignore_status().output()?;
    if done.status.success() {
        shell.remove_path(batch)?;
    } else {
        shell.write_file(batch.with_extension("log"), done.stderr)?;
        println!("{}: its Rust does not compile", batch.display());
    }
    Ok(done.status.success())
}
