//! `gicombine test`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, ensure};
use combiner_runtime::target::Target;
use gicombine_examples::{Bench, Suite, Upkeep};

use crate::output::Output;

/// Run the examples kept with the rules, and list the rules and guards that none exercises
#[derive(clap::Args)]
pub struct Test {
    /// Rule files that this command was built from, or folders with them
    #[arg(default_value = ".")]
    paths: Vec<PathBuf>,
    /// Accept what the rules now make of the examples
    #[arg(long)]
    refresh: bool,
    /// Drop the examples that no longer do what their heading says
    #[arg(long)]
    prune: bool,
    /// Search for the missing examples, starting this many times for each
    #[arg(long, value_name = "TRIES", num_args = 0..=1, require_equals = true, default_missing_value = "8")]
    generate: Option<usize>,
}

impl Test {
    pub fn run(self, targets: &[&'static Target]) -> anyhow::Result<()> {
        let bench = Bench::new(targets)?;
        let mut suite = Suite::open(&bench, &self.paths)?;
        let upkeep = Upkeep { refresh: self.refresh, prune: self.prune, climbs: self.generate.unwrap_or(0) };
        let report = suite.run(upkeep, &mut |wanted, is_found| {
            _ = writeln!(io::stderr(), "{wanted}: {}", if is_found { "found one" } else { "found none" });
        });
        for (path, text) in suite.changed_files() {
            let write = || {
                let mut output = Output::open(&path)?;
                output.write_all(text.as_bytes()).and_then(|()| output.commit())
            };
            write().with_context(|| format!("cannot write {}", path.display()))?;
        }
        let mut out = io::stdout().lock();
        report.failures.iter().try_for_each(|failure| writeln!(out, "{failure}\n"))?;
        report.untested.iter().try_for_each(|untested| writeln!(out, "{untested}"))?;
        let ((rules, guards), failed, untested) = (report.wanted, report.failures.len(), report.untested.len());
        writeln!(out, "{} examples passed and {failed} failed", report.passed)?;
        writeln!(
            out,
            "of {rules} rules and {guards} guards, {untested} are untested and {} said to hold always",
            report.waived
        )?;
        ensure!(failed == 0, "some examples failed");
        ensure!(untested == 0, "some rules or guards are untested; `-generate` searches for examples");
        Ok(())
    }
}
