//! `gicombine export-td`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use combine_dsl::Program;
use combine_dsl::program::RuleId;
use combiner_runtime::target::Target;
use gicombine_tablegen::{Exported, LeftOut};
use indexmap::IndexSet;

use super::check::shipped_libraries;
use crate::{Located, output};

/// Write rules as TableGen, with a C++ header for their guards and rewrites
#[derive(clap::Args)]
pub struct ExportTd {
    /// The `.rules` file; with none, the shipped generic rules
    file: Option<PathBuf>,
    /// Export only these rules or groups
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    rule: Vec<String>,
    /// The `.td` file to write. The header goes beside it, as `.h`
    #[arg(short, value_name = "FILE")]
    output: PathBuf,
    /// What each record's name starts with, which keeps it apart from LLVM's own
    #[arg(long, default_value = "gic_", value_parser = identifier)]
    prefix: String,
    /// Leave out the rules that cannot be exported, instead of failing
    #[arg(long)]
    keep_going: bool,
}

fn identifier(prefix: &str) -> Result<String> {
    let is_word = prefix.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    ensure!(is_word && prefix.starts_with(char::is_alphabetic), "use a letter, then letters, digits and `_`");
    Ok(prefix.to_owned())
}

impl ExportTd {
    pub fn run(self, targets: &[&'static Target]) -> Result<()> {
        ensure!(self.output.extension().is_some_and(|extension| extension == "td"), "-o must name a `.td` file");
        let libraries = shipped_libraries(targets);
        let program = match &self.file {
            Some(file) => combine_dsl::compile(&libraries, std::slice::from_ref(file)),
            None => combine_dsl::compile_text(&libraries, "shipped", "include \"generic/all.rules\";"),
        };
        let program = program.map_err(|refusal| Located(refusal.to_string()))?;
        let Exported { tablegen, header, rules, left_out } =
            gicombine_tablegen::export(&program, &self.select(&program)?, &self.prefix);
        let level = if self.keep_going { "warning" } else { "error" };
        for LeftOut { rule, reason } in &left_out {
            writeln!(io::stderr(), "{level}: `{rule}` cannot be exported: {reason}")?;
        }
        ensure!(left_out.is_empty() || self.keep_going, "nothing was written; --keep-going writes the other rules");
        ensure!(!rules.is_empty(), "there is no rule to export");
        output::write(&self.output.with_extension("h"), &header)?;
        output::write(&self.output, &tablegen)?;
        Ok(writeln!(io::stderr(), "{} of {} rules exported", rules.len(), rules.len() + left_out.len())?)
    }

    /// The rules that are named, or else the file's own.
    fn select(&self, program: &Program) -> Result<Vec<RuleId>> {
        let all = (0..program.rules.len()).map(RuleId);
        if self.rule.is_empty() {
            let is_own = |id: &RuleId| self.file.is_none() || program.sources.file(program[*id].span).library.is_none();
            return Ok(all.filter(is_own).collect());
        }
        let mut selected = IndexSet::new();
        for name in &self.rule {
            let group = program.rule_lists().find(|group| group.name == *name);
            let listed = group.map(|group| group.rules.iter().map(|(rule, _)| *rule).collect());
            let found = listed.or_else(|| Some(vec![all.clone().find(|id| program[*id].name == *name)?]));
            selected.extend(found.with_context(|| format!("there is no rule or group named `{name}`"))?);
        }
        Ok(selected.into_iter().collect())
    }
}
