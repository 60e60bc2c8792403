//! The project's chores. `cargo xtask --help` lists them.

mod bench;
mod ci;
mod code;
mod corpus;
mod llvm;
mod plugin;
mod process;
mod product;
mod setup;
mod tables;

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Parser;
use xshell::Shell;

/// The project's chores.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Installs the Debian packages that the checks against LLVM need, if any is missing.
    Setup,
    /// Runs every check that a change must pass.
    Ci(ci::Options),
    /// Compiles real programs with our passes in place of LLVM's, then runs and sizes them.
    Code(code::Options),
    /// Times each pass and the whole command beside llc.
    Bench(bench::Options),
    /// Builds the plugin for clang and llc, `target/release/gicombine-llvm.so`.
    Plugin(plugin::Options),
    /// Regenerates each target's tables from LLVM.
    Tables(tables::Options),
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Setup => setup::run(),
        Task::Ci(options) => ci::run(&options),
        Task::Code(options) => code::run(&options),
        Task::Bench(options) => bench::run(&options),
        Task::Plugin(options) => plugin::run(&options),
        Task::Tables(options) => tables::run(&options),
    }
}

/// The root of the repository.
fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is a folder of the repository")
}

/// Where Cargo builds.
fn build_folder() -> PathBuf {
    root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}

fn geometric_mean(values: &[f64]) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}

/// A shell at the root of the repository.
fn shell() -> Result<Shell> {
    let shell = Shell::new()?;
    shell.change_dir(root());
    Ok(shell)
}
