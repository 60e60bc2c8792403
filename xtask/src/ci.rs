//! `cargo xtask ci`: every check that a change must pass.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use xshell::{Shell, cmd};

use crate::corpus::Selection;
use crate::product::Product;
use crate::{code, editor, llvm, plugin, rules_page, tablegen, tables, tutorial};

#[derive(clap::Args)]
pub struct Options {
    /// The steps to run; all of them by default.
    steps: Vec<Step>,
    /// The `gicombine` to try, instead of the one that the tests build.
    #[arg(long)]
    tool: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Step {
    /// The tests that need only Rust. They compare our opcode declarations with LLVM's, through the tables.
    Test,
    /// rustfmt and clang-format.
    Format,
    /// Clippy, with warnings denied.
    Lint,
    /// The committed tables are what LLVM says. This builds the probe, with warnings denied.
    Tables,
    /// The shipped rules are proved, known mistakes are refuted, and `docs/rules.md` is current.
    Prove,
    /// Every rule fires in an example, and every guard stops its rule in one.
    Examples,
    /// The opcodes' meanings agree with what llc compiles and qemu runs.
    Meanings,
    /// Programs compiled with our passes print what they should.
    Programs,
    /// The plugin builds, with warnings denied, and works in clang and llc.
    Plugin,
    /// The rule files are formatted; the language server works in Neovim, and the completions in bash.
    Editor,
    /// TableGen is imported, and exported rules build against LLVM and do what ours do.
    Tablegen,
    /// The tutorial works as written, outside the workspace.
    Tutorial,
}

/// Runs every step, even after one has failed, so that one run shows all that is wrong.
pub fn run(options: &Options) -> Result<()> {
    let steps = if options.steps.is_empty() { Step::value_variants() } else { &options.steps };
    let mut failed = Vec::new();
    for step in steps {
        println!("== {step:?}");
        let start = Instant::now();
        let result = step.run(&crate::shell()?, options.tool.as_deref());
        println!("== {step:?} {} in {} s", if result.is_ok() { "passed" } else { "FAILED" }, start.elapsed().as_secs());
        if let Err(error) = result {
            eprintln!("{error:#}");
            failed.push(step);
        }
    }
    ensure!(failed.is_empty(), "these steps failed: {failed:?}");
    Ok(())
}

impl Step {
    fn run(self, shell: &Shell, tool: Option<&Path>) -> Result<()> {
        let gicombine = || anyhow::Ok(if tool.is_some() { Product::find(tool) } else { Product::for_checks() }?.path);
        match self {
            Self::Format => {
                cmd!(shell, "cargo fmt --all --check").run()?;
                let (formatter, files) = (llvm::tool("clang-format"), cpp_files(shell)?);
                cmd!(shell, "{formatter} --dry-run --Werror {files...}").run()?;
            }
            Self::Lint => cmd!(shell, "cargo clippy --workspace --all-targets -- -D warnings").run()?,
            Self::Test => cmd!(shell, "cargo test --workspace --no-fail-fast").run()?,
            Self::Tables => tables::run(&tables::Options { check: true, targets: Vec::new() })?,
            Self::Prove => {
                let gicombine = gicombine()?;
                cmd!(shell, "{gicombine} prove --quiet").run()?;
                cmd!(shell, "cargo test --workspace --test proofs -- --ignored").run()?;
                rules_page::run(&rules_page::Options { check: true })?;
            }
            Self::Plugin => plugin::run(&plugin::Options { dev: true, check: true })?,
            Self::Examples => {
                let gicombine = gicombine()?;
                cmd!(shell, "{gicombine} test rules targets").run()?;
            }
            Self::Meanings => cmd!(shell, "cargo test --workspace --test rules -- --ignored --nocapture hardware")
                .env("LLC", llvm::tool("llc"))
                .run()?,
            Self::Editor => editor::run(&gicombine()?)?,
            Self::Tablegen => tablegen::run(&gicombine()?)?,
            Self::Tutorial => tutorial::run()?,
            Self::Programs => {
                let results = [
                    compile(&["zlib", "libclc", "csmith:1-4"], &[], false),
                    compile(&["csmith:5"], &["aarch64", "riscv64", "aarch64-O0", "riscv64-O0"], true),
                ];
                let errors: Vec<_> =
                    results.iter().filter_map(|result| Some(format!("{:#}", result.as_ref().err()?))).collect();
                ensure!(errors.is_empty(), errors.join("\n"));
            }
        }
        Ok(())
    }
}

fn compile(programs: &[&str], targets: &[&str], debug_info: bool) -> Result<()> {
    let owned = |names: &[&str]| names.iter().map(ToString::to_string).collect();
    let tool = Some(Product::for_checks()?.path);
    let selection = Selection { programs: owned(programs), targets: owned(targets), tool, ..Selection::default() };
    code::run(&code::Options { selection, debug_info, executed: false })
}

/// The project's C++. The C programs that it compiles are test input.
fn cpp_files(shell: &Shell) -> Result<Vec<PathBuf>> {
    let (mut files, mut pending) = (Vec::new(), vec![crate::root().join("tools"), crate::root().join("xtask")]);
    while let Some(path) = pending.pop() {
        if path.is_dir() && !path.ends_with("xtask/programs") {
            pending.extend(shell.read_dir(&path)?);
        } else if path.extension().is_some_and(|extension| extension == "cpp" || extension == "h") {
            files.push(path);
        }
    }
    Ok(files)
}
