//! `gicombine prove`.

use std::io::{self, Write};
use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::bail;
use combine_dsl::Program;
use combiner_runtime::target::Target;
use gicombine_prover::proof::{Prover, Subject, Summary, Verdict, mutants};
use gicombine_prover::solver::{Cache, Solver};
use indicatif::{ProgressBar, ProgressStyle};
use rustc_hash::FxHashSet;

use super::check::shipped_libraries;
use crate::Located;

const UNDECIDED: u8 = 2;

/// Prove that rules are right
#[derive(clap::Args)]
#[command(
    after_help = "Exits with 0 if all is proved, 1 if a rule is wrong, and 2 if one is undecided or z3 is missing."
)]
pub struct Prove {
    /// The `.rules` files; with none, the shipped rules
    files: Vec<PathBuf>,
    /// Prove only these rules or groups
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    rule: Vec<String>,
    /// Prove only the rules that are written in files whose paths end like this
    #[arg(long = "in", value_name = "FILE", value_delimiter = ',')]
    within: Vec<PathBuf>,
    /// Instead of the rules, prove this many copies of them with one small mistake each, and list those that survive
    #[arg(long, value_name = "COUNT")]
    mutants: Option<usize>,
    /// Show only the problems and the totals
    #[arg(short, long)]
    quiet: bool,
    /// List every typing that was proved
    #[arg(short, long, conflicts_with = "quiet")]
    verbose: bool,
    /// How many solvers run at once [default: one for each core]
    #[arg(short, long)]
    jobs: Option<NonZero<usize>>,
    /// The z3 to run
    #[arg(long, value_name = "COMMAND", default_value = "z3")]
    solver: PathBuf,
    /// Ask z3 even the questions that decision diagrams settle far sooner
    #[arg(long)]
    z3_only: bool,
    /// Where the solver's answers are kept [default: ~/.cache/gicombine/proofs]
    #[arg(long, value_name = "FILE")]
    cache: Option<PathBuf>,
    /// Neither read nor keep answers
    #[arg(long, conflicts_with = "cache")]
    no_cache: bool,
}

impl Prove {
    pub fn run(self, targets: &[&'static Target]) -> anyhow::Result<ExitCode> {
        let (start, libraries) = (Instant::now(), shipped_libraries(targets));
        let programs: Result<Vec<_>, _> = match &self.files[..] {
            [] => targets.iter().map(|target| gicombine_prover::program_of(target)).collect(),
            files => files.iter().map(|file| combine_dsl::compile(&libraries, std::slice::from_ref(file))).collect(),
        };
        let programs = programs.map_err(|diagnostics| Located(diagnostics.to_string()))?;
        let mut subjects = self.select(&programs)?;
        if let Some(count) = self.mutants {
            let total: usize = subjects.iter().map(Vec::len).sum();
            for (program, subjects) in programs.iter().zip(&mut subjects) {
                *subjects = mutants(program, subjects, count.saturating_mul(subjects.len()).div_ceil(total.max(1)));
            }
        }
        let prover = self.prover()?;
        if let Err(error) = Solver::start(&prover.solver, &prover.cache) {
            writeln!(io::stderr(), "error: {error:#}")?;
            return Ok(UNDECIDED.into());
        }
        let style = ProgressStyle::with_template("{bar:40} {pos}/{len} {elapsed}")?;
        let progress = ProgressBar::new(subjects.iter().map(|subjects| subjects.len() as u64).sum()).with_style(style);
        let mut summary = Summary::default();
        for (program, subjects) in programs.iter().zip(&subjects) {
            let proved = prover.prove(program, subjects, &mut |_, report| {
                summary.add(&report);
                progress.inc(1);
                let mut text = report.render(&program.sources);
                if let (Verdict::Proved(evidence), true) = (&report.verdict, self.verbose) {
                    text.extend(evidence.typings.iter().map(|typing| format!("\n    {typing}")));
                }
                let is_shown = match report.verdict {
                    Verdict::Refuted(_) | Verdict::NeverFires if self.mutants.is_some() => self.verbose,
                    _ => report.is_problem() || !self.quiet,
                };
                if is_shown {
                    progress.suspend(|| writeln!(io::stdout(), "{text}"))?;
                }
                Ok(())
            });
            match proved {
                Err(error) if !error.is::<io::Error>() => {
                    writeln!(io::stderr(), "error: {error:#}")?;
                    return Ok(if summary.wrong.is_empty() { UNDECIDED.into() } else { ExitCode::FAILURE });
                }
                other => other?,
            }
        }
        progress.finish_and_clear();
        if self.mutants.is_some() {
            let (caught, undecided) = (summary.wrong.len(), summary.undecided.len());
            let total = caught + undecided + summary.proved;
            writeln!(
                io::stdout(),
                "{total} mutants: {caught} refuted or idle, {undecided} undecided, {} survive",
                summary.proved
            )?;
            return Ok(ExitCode::SUCCESS);
        }
        writeln!(io::stdout(), "{summary}\nin {:.1} s", start.elapsed().as_secs_f64())?;
        Ok(summary.exit_code().into())
    }

    fn prover(&self) -> anyhow::Result<Prover> {
        let home = std::env::var_os("XDG_CACHE_HOME")
            .map(PathBuf::from)
            .or_else(|| Some(std::env::home_dir()?.join(".cache")));
        let path = self.cache.clone().or(home.map(|home| home.join("gicombine/proofs"))).filter(|_| !self.no_cache);
        let cache = path.as_deref().map(Cache::open).transpose()?.unwrap_or_default();
        Ok(Prover {
            solver: self.solver.clone(),
            cache,
            z3_only: self.z3_only,
            threads: self.jobs.unwrap_or(Prover::default().threads),
        })
    }

    /// For each program, what is asked for and no earlier program holds.
    fn select<'p>(&self, programs: &'p [Program]) -> anyhow::Result<Vec<Vec<Subject<'p>>>> {
        let mut named = FxHashSet::default();
        for name in &self.rule {
            let mut rules = Vec::new();
            for program in programs {
                let listed = program.rule_lists().filter(|group| group.name == *name).flat_map(|group| &group.rules);
                rules.extend(
                    listed
                        .map(|(rule, _)| &program[*rule])
                        .chain(program.rules.iter().filter(|rule| rule.name == *name)),
                );
            }
            if rules.is_empty() {
                bail!("there is no rule, and no group with rules, named `{name}`");
            }
            named.extend(rules.into_iter().map(|rule| rule.name.as_str()));
        }
        let files = || programs.iter().flat_map(|program| &program.sources.0);
        if let Some(end) = self.within.iter().find(|end| files().all(|file| !file.path.ends_with(end))) {
            bail!("no rule file's path ends with `{}`", end.display());
        }
        let mut seen = FxHashSet::default();
        let select = |program: &'p Program| {
            let is_wanted = |subject: &Subject<'_>| {
                let file = program.sources.file(subject.span);
                let is_asked_for = match &self.rule[..] {
                    [] => self.files.is_empty() || !self.within.is_empty() || file.library.is_none(),
                    _ => named.contains(subject.name.as_str()),
                };
                let is_within = self.within.is_empty() || self.within.iter().any(|end| file.path.ends_with(end));
                is_asked_for && is_within && seen.insert((&file.path, subject.name.clone()))
            };
            Subject::all(program).into_iter().filter(is_wanted).collect()
        };
        Ok(programs.iter().map(select).collect())
    }
}
