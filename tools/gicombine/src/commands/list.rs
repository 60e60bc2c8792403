//! `gicombine list`.

use std::io::{self, BufWriter, Write};

use anyhow::bail;
use combiner_runtime::pass::{Pass, RuleSet};
use combiner_runtime::suggest::did_you_mean;
use combiner_runtime::target::Target;

/// Show the passes, with their groups and their rules
#[derive(clap::Args)]
pub struct List {
    /// Show only these passes
    passes: Vec<String>,
}

impl List {
    pub fn run(self, targets: &[&'static Target]) -> anyhow::Result<()> {
        let all = || targets.iter().flat_map(|&target| target.rules.passes.iter().map(move |&pass| (target, pass)));
        if let Some(unknown) = self.passes.iter().find(|&name| all().all(|(_, pass)| pass.name != name)) {
            bail!("unknown pass `{unknown}`{}", did_you_mean(unknown, all().map(|(_, pass)| pass.name)));
        }
        let mut out = BufWriter::new(io::stdout().lock());
        for (target, pass) in all() {
            if self.passes.is_empty() || self.passes.iter().any(|name| name == pass.name) {
                writeln!(out, "pass {} ({}, {} rules)", pass.name, target.name, pass.rules.len())?;
                list_pass(pass, target.rules, &mut out)?;
            }
        }
        Ok(out.flush()?)
    }
}

fn list_pass(pass: &Pass, rules: &RuleSet, out: &mut impl Write) -> io::Result<()> {
    for (group, members) in rules.groups {
        let own: Vec<_> = pass.rules.iter().map(|rule| rule.name).filter(|name| members.contains(name)).collect();
        if !own.is_empty() {
            writeln!(out, "  group {group}: {}", own.join(", "))?;
        }
    }
    let width = pass.rules.iter().map(|rule| rule.name.len()).max().unwrap_or_default();
    for (number, rule) in pass.rules.iter().enumerate() {
        let native = if rule.is_native { " [native]" } else { "" };
        let required = if rule.is_required { " [required]" } else { "" };
        writeln!(out, "  rule {number:3} {:width$}  {}{native}{required}", rule.name, rule.summary)?;
    }
    writeln!(out)
}
