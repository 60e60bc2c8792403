//! Running the programs whose output we read.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use xshell::Cmd;

/// What a command printed.
pub struct Printed {
    pub output: String,
    pub errors: String,
}

/// Runs a command in silence. If it fails, the error holds the command and the start of what it said.
pub fn capture(command: Cmd<'_>) -> Result<Printed> {
    let shown = command.to_string();
    let done = command.quiet().ignore_status().output().context("`cargo xtask setup` installs what is needed")?;
    let errors = String::from_utf8_lossy(&done.stderr).into_owned();
    if done.status.code() == Some(124) {
        bail!("no answer in time: {shown}");
    }
    if !done.status.success() {
        let complaints = errors.lines().filter(|line| !line.trim().is_empty() && !line.starts_with("warning"));
        // llc prints the whole function before its verifier's verdict.
        let verdict = errors.find("*** Bad machine code").map(|start| errors[start..].lines().take(5).collect());
        let lines: Vec<_> = verdict.unwrap_or_else(|| complaints.take(5).collect());
        bail!("{}: {shown}\n    {}", done.status, lines.join("\n    "));
    }
    Ok(Printed { output: String::from_utf8_lossy(&done.stdout).into_owned(), errors })
}

/// Gives `path`, which `make` writes first if it is not there. A run that is cut short leaves no half of a file.
pub fn cached(path: PathBuf, make: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    if !path.exists() {
        let partial = path.with_added_extension("partial");
        make(&partial)?;
        std::fs::rename(&partial, &path)?;
    }
    Ok(path)
}
