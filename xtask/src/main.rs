//! The project's chores. `cargo xtask --help` lists them.

mod bench;
mod ci;
mod code;
mod corpus;
mod editor;
mod fuzz;
mod improve;
mod install;
mod llvm;
mod plugin;
mod process;
mod product;
mod rules_page;
mod setup;
mod tablegen;
mod tables;
mod tutorial;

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
    Bench(bench::passes::Options),
    /// Times the command on functions of awkward shapes, at two sizes.
    Growth(bench::growth::Options),
    /// Times a pass with and without 2,000 further rules.
    ManyRules(corpus::Selection),
    /// After `code`, ranks the functions by how much larger ours is than SelectionDAG's, or shows one.
    Compare(improve::compare::Options),
    /// After `code`, proves cheaper equivalents of the commonest shapes that are left, and prints them as rules.
    Search(improve::search::Options),
    /// Fuzzes the MIR reader or the rule front end.
    Fuzz(fuzz::Options),
    /// Builds the plugin for clang and llc, `target/release/gicombine-llvm.so`.
    Plugin(plugin::Options),
    /// Installs the command from git and from packages, and tries it outside the checkout.
    Install(install::Options),
    /// Regenerates each target's tables from LLVM.
    Tables(tables::Options),
    /// Regenerates `docs/rules.md`, which sets each of LLVM's rules beside ours.
    RulesPage(rules_page::Options),
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Setup => setup::run(),
        Task::Ci(options) => ci::run(&options),
        Task::Code(options) => code::run(&options),
        Task::Bench(options) => bench::passes::run(&options),
        Task::Growth(options) => bench::growth::run(&options),
        Task::ManyRules(selection) => bench::many_rules::run(selection),
        Task::Compare(options) => improve::compare::run(&options),
        Task::Search(options) => improve::search::run(&options),
        Task::Fuzz(options) => fuzz::run(&options),
        Task::Plugin(options) => plugin::run(&options),
        Task::Install(options) => install::run(&options),
        Task::RulesPage(options) => rules_page::run(&options),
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
