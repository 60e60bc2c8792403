//! `gicombine bisect`.

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::{Command, Stdio};

use anyhow::{Context, ensure};

use crate::inspect::{Budget, LEDGER_VARIABLE, Ledger};

/// Find the first firing that makes a command fail
#[derive(clap::Args)]
pub struct Bisect {
    /// Show what the command prints
    #[arg(short, long)]
    verbose: bool,
    /// A command that runs gicombine, or its plugin with `-gicombine-flags=-bisect`, and exits with 0 if all is well
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

impl Bisect {
    pub fn run(self) -> anyhow::Result<()> {
        let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
        let ledger = Ledger(std::path::absolute(folder.path())?.join("firings"));
        let run = |limit| self.trial(&ledger, Budget { limit, spent: 0, last: None });
        let (passes, all) = run(None)?;
        ensure!(!passes, "the command succeeds with every firing, so there is nothing to find");
        ensure!(
            all.spent > 0,
            "the command fails, but no rule fired; does it run gicombine, or the plugin with `-gicombine-flags=-bisect`, \
             past any build cache?"
        );
        ensure!(run(Some(0))?.0, "the command also fails when only required rules fire, so no other rule is the cause");
        let (mut good, mut bad) = (0, all.spent);
        while bad - good > 1 {
            let middle = good.midpoint(bad);
            *(if run(Some(middle))?.0 { &mut good } else { &mut bad }) = middle;
        }
        let (passes, last) = self.trial(&ledger, Budget { limit: Some(bad), spent: 0, last: Some(String::new()) })?;
        ensure!(!passes && last.spent == bad, "the command does not do the same every time, so it cannot be bisected");
        let firing = last.last.unwrap_or_default();
        Ok(write!(
            io::stdout(),
            "The command succeeds with {good} of {} firings, and fails with the next:\n{firing}",
            all.spent
        )?)
    }

    /// Whether the command succeeds within `budget`, and what it leaves of it.
    fn trial(&self, ledger: &Ledger, budget: Budget) -> anyhow::Result<(bool, Budget)> {
        ledger.start(&budget)?;
        let output = || if self.verbose { Stdio::from(io::stderr()) } else { Stdio::null() };
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]).env(LEDGER_VARIABLE, &ledger.0).stdin(Stdio::null());
        let status = command.stdout(output()).stderr(output()).status();
        let passes = status.with_context(|| format!("cannot run {}", self.command[0].display()))?.success();
        let left = ledger.hold()?.budget;
        writeln!(io::stderr(), "with {} firings it {}", left.spent, if passes { "succeeds" } else { "fails" })?;
        Ok((passes, left))
    }
}
