//! The `gicombine` command as a library, for a command with other targets and for tests.
//!
//! ```
//! let mir = "name: f\nbody: |\n  bb.3:\n    %7:_(s8) = G_CONSTANT i8 255\n";
//! let combined = gicombine::combine(gicombine::TARGETS, &["-mtriple=aarch64", "-run-pass=none"], mir)?;
//! assert!(combined.text.contains("%0:_(s8) = G_CONSTANT i8 -1"));
//! # anyhow::Ok(())
//! ```

mod arguments;
mod commands;
pub mod hosted;
pub mod inspect;
mod output;
mod pipeline;
mod schedule;

use std::io::{self, Write};
use std::process::ExitCode;

use combiner_runtime::target::Target;

use crate::arguments::{Arguments, Command};

/// The targets that the command ships with.
pub static TARGETS: &[&Target] = &[&gicombine_aarch64::TARGET, &gicombine_riscv::TARGET, &gicombine_amdgpu::TARGET];

/// What a shell reports for a process that a closed pipe ended.
const CLOSED_PIPE: u8 = 141;

/// Runs the command on the process's arguments.
pub fn main(targets: &[&'static Target]) -> ExitCode {
    let result = match Arguments::read(std::env::args_os().skip(1)) {
        Ok(Arguments { command: Some(Command::Bisect(bisect)), .. }) => bisect.run(),
        Ok(Arguments { command: Some(Command::Check(check)), .. }) => check.run(targets),
        Ok(Arguments { command: Some(Command::Completions(completions)), .. }) => completions.run(),
        Ok(Arguments { command: Some(Command::Explain(explain)), .. }) => explain.run(targets),
        Ok(Arguments { command: Some(Command::ExportTd(export)), .. }) => export.run(targets),
        Ok(Arguments { command: Some(Command::Fmt(fmt)), .. }) => fmt.run(),
        Ok(Arguments { command: Some(Command::ImportTd(import)), .. }) => import.run(),
        Ok(Arguments { command: Some(Command::Test(test)), .. }) => test.run(targets),
        Ok(Arguments { command: Some(Command::Tree(draw)), .. }) => draw.run(targets),
        Ok(Arguments { command: Some(Command::List(list)), .. }) => list.run(targets),
        Ok(Arguments { command: Some(Command::Lsp(lsp)), .. }) => lsp.run(targets),
        Ok(Arguments { command: Some(Command::Prove(prove)), .. }) => match prove.run(targets) {
            Ok(code) => return code,
            Err(error) => Err(error),
        },
        Ok(Arguments { command: None, run }) => run.run(targets),
        Err(error) => {
            _ = error.print();
            return if error.use_stderr() { ExitCode::FAILURE } else { ExitCode::SUCCESS };
        }
    };
    let Err(error) = result else { return ExitCode::SUCCESS };
    if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
        return CLOSED_PIPE.into();
    }
    let prefix = if error.is::<Located>() { "" } else { "error: " };
    _ = writeln!(io::stderr(), "{prefix}{error:#}");
    ExitCode::FAILURE
}

/// What [`combine`] gives.
#[derive(Clone, Debug)]
pub struct Combined {
    /// The MIR after the passes.
    pub text: String,
    /// What the command would have warned of.
    pub warnings: Vec<String>,
}

/// Runs the passes that `flags` name on `mir`. The flags are the command's; an input or output file is not used.
///
/// # Errors
/// If a flag is wrong or the MIR is damaged.
pub fn combine(targets: &[&'static Target], flags: &[&str], mir: &str) -> anyhow::Result<Combined> {
    let mut text = Vec::new();
    let report = Arguments::read(flags.iter().map(Into::into))?.run.combine(targets, mir.as_bytes(), &mut text)?;
    Ok(Combined { text: String::from_utf8(text)?, warnings: Vec::from_iter(report.warnings) })
}

/// An error that already says `error:`, beside the file and the line.
#[derive(Debug)]
struct Located(String);

impl std::fmt::Display for Located {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(self.0.trim_end())
    }
}

impl std::error::Error for Located {}
