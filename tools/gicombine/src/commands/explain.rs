//! `gicombine explain`.

use std::io::{self, Write};

use combiner_runtime::target::Target;

use super::run::Run;

/// Say why a rule does or does not fire at each instruction of a MIR file
#[derive(clap::Args)]
#[command(args_override_self = true, after_help = "Without `-run-pass`, the first pass that holds the rule runs.")]
pub struct Explain {
    /// The rule
    rule: String,
    #[command(flatten)]
    pub run: Run,
}

impl Explain {
    pub fn run(mut self, targets: &[&'static Target]) -> anyhow::Result<()> {
        self.run.inspect.explain = Some(self.rule);
        let report = self.run.combine(targets, self.run.open_input()?, &mut io::sink())?;
        report.warnings.iter().try_for_each(|warning| writeln!(io::stderr(), "warning: {warning}"))?;
        Ok(io::stdout().write_all(&report.findings)?)
    }
}
