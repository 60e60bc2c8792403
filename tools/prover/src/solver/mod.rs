//! Whether a formula can hold: z3 as a subprocess, behind a cache and a quick way with easy formulas.

mod cache;
mod diagrams;
mod smt;

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use anyhow::{Context, bail, ensure};
pub use cache::Cache;
use combine_dsl::semantics::{Term, Terms};
use combine_values::Bits;
use rustc_hash::FxHashMap;
use smt::Formula;

/// A value for some variables. The others are zero.
#[derive(Clone, Debug, Default)]
pub struct Model(pub FxHashMap<Term, Bits>);

impl Model {
    /// The value of a variable.
    pub fn get(&self, variable: Term) -> Bits {
        self.0.get(&variable).copied().unwrap_or(Bits::zero(variable.width()))
    }
}

/// Whether a formula can be true.
#[derive(Debug)]
pub enum Outcome {
    /// It can, like this.
    Satisfied(Model),
    /// It cannot.
    Impossible,
    /// The solver gave up.
    Unknown,
}

/// How long the solver may work, in its own steps, which unlike seconds are the same on every machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effort(pub u64);

impl Effort {
    /// About a fifth of a second.
    pub const QUICK: Self = Self(1_500_000);
    /// A few seconds.
    pub const PATIENT: Self = Self(25_000_000);
}

/// The most values that one term is tried at: a power of two of either sign, at 128 bits.
pub const MAX_CASES: usize = 260;
/// How the name of an unknown function starts if the order of its first two arguments does not matter.
pub const COMMUTING: &str = "commuting ";
/// Some of z3's procedures count no steps, so a clock stops those.
const TIMEOUT_MS: u32 = 30_000;
const END: &str = "end of answer";

/// One solver process.
pub struct Solver<'c> {
    /// Whether z3 is asked even the easy questions.
    pub z3_only: bool,
    command: PathBuf,
    process: Process,
    version: String,
    /// The same for the diagrams.
    diagrams_version: u128,
    cache: &'c Cache,
}

struct Process {
    child: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
}

impl Process {
    fn start(command: &Path) -> anyhow::Result<Self> {
        let started = Command::new(command).arg("-in").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = started.with_context(|| {
            format!("cannot run the solver `{}`; install z3, as `cargo xtask setup` does", command.display())
        })?;
        let (input, output) = child.stdin.take().zip(child.stdout.take()).context("the solver has no pipes")?;
        Ok(Self { child, input, output: BufReader::new(output) })
    }

    fn exchange(&mut self, script: &str) -> anyhow::Result<String> {
        // As text, so that a dead solver is not taken for a closed standard output.
        let sent = self.input.write_all(format!("{script}\n(echo \"{END}\")\n").as_bytes());
        sent.map_err(|error| anyhow::anyhow!("the solver stopped: {error}"))?;
        let mut answer = String::new();
        loop {
            let start = answer.len();
            ensure!(self.output.read_line(&mut answer)? > 0, "the solver stopped: {answer}");
            if answer[start..].contains(END) {
                return Ok(answer[..start].trim().to_owned());
            }
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

impl<'c> Solver<'c> {
    /// Starts z3.
    pub fn start(command: &Path, cache: &'c Cache) -> anyhow::Result<Self> {
        let mut process = Process::start(command)?;
        let version = process.exchange("(get-info :version)")?;
        Ok(Self {
            z3_only: false,
            command: command.to_owned(),
            process,
            version,
            diagrams_version: cache::hash(&diagrams::SOURCE.concat()),
            cache,
        })
    }

    /// z3 goes on after an error, without the command that caused it, so no answer after one means anything.
    fn send(&mut self, script: &str) -> anyhow::Result<String> {
        let answer = self.process.exchange(script)?;
        if ["resource limit", "canceled", "timeout"].iter().any(|sign| answer.contains(sign)) {
            self.process = Process::start(&self.command)?;
            return Ok("unknown".into());
        }
        ensure!(!answer.contains("(error") && !answer.contains("unsupported"), "the solver refused a query: {answer}");
        Ok(answer)
    }

    fn remembered(
        &mut self,
        question: &str,
        ask: impl FnOnce(&mut Self) -> anyhow::Result<String>,
    ) -> anyhow::Result<String> {
        let question = format!("{}{question}", self.version);
        if let Some(answer) = self.cache.get(&question) {
            return Ok(answer);
        }
        let start = std::time::Instant::now();
        let answer = ask(self)?;
        // What the clock stopped may be decided on a quieter machine.
        if start.elapsed().as_millis() < TIMEOUT_MS.into() {
            self.cache.put(&question, &answer);
        }
        Ok(answer)
    }

    fn preamble(formula: &Formula, effort: Effort) -> String {
        let limits = format!("(set-option :rlimit {})(set-option :timeout {TIMEOUT_MS})", effort.0);
        format!("(reset){limits}{}\n{}", if formula.is_plain { "(set-logic QF_BV)" } else { "" }, formula.text)
    }

    /// Whether `goal` can hold, if that is easy to tell without z3. A `glance` splits it into no cases.
    pub fn check_easy(&mut self, terms: &mut Terms, goal: Term, glance: bool) -> Outcome {
        if self.z3_only {
            return Outcome::Unknown;
        }
        let question = format!("{}{glance}{}", self.diagrams_version, Formula::new(terms, goal, &[]).text);
        match self.cache.get(&question).as_deref() {
            Some("unsat") => Outcome::Impossible,
            Some(_) => Outcome::Unknown,
            None => {
                let outcome = diagrams::check(terms, goal, glance);
                match outcome {
                    Outcome::Impossible => self.cache.put(&question, "unsat"),
                    Outcome::Unknown => self.cache.put(&question, "unknown"),
                    Outcome::Satisfied(_) => {}
                }
                outcome
            }
        }
    }

    /// Whether `goal` can hold for all values of the `bound` variables.
    pub fn check(&mut self, terms: &mut Terms, goal: Term, bound: &[Term], effort: Effort) -> anyhow::Result<Outcome> {
        if goal.known().is_some() {
            return Ok(if goal.is_zero() { Outcome::Impossible } else { Outcome::Satisfied(Model::default()) });
        }
        if bound.is_empty()
            && let outcome @ (Outcome::Impossible | Outcome::Satisfied(_)) = self.check_easy(terms, goal, false)
        {
            return Ok(outcome);
        }
        self.ask_z3(terms, goal, bound, effort)
    }

    /// As [`Self::check`], without the diagrams.
    pub fn ask_z3(&mut self, terms: &Terms, goal: Term, bound: &[Term], effort: Effort) -> anyhow::Result<Outcome> {
        let formula = Formula::new(terms, goal, bound);
        let script = Self::preamble(&formula, effort) + "(check-sat)";
        let answer = self.remembered(&script, |this| {
            let verdict = this.send(&script)?;
            if verdict != "sat" || formula.variables.is_empty() {
                return Ok(verdict);
            }
            let names: Vec<_> = formula.variables.iter().map(|(_, name)| name.as_str()).collect();
            let values = this.send(&format!("(get-value ({}))", names.join(" ")))?;
            Ok(if values == "unknown" { values } else { format!("sat {values}") })
        })?;
        Ok(match answer.split(' ').next() {
            Some("unsat") => Outcome::Impossible,
            Some("unknown") => Outcome::Unknown,
            Some("sat") => {
                let variables = formula.variables.iter().map(|(variable, _)| *variable);
                Outcome::Satisfied(Model(variables.zip(smt::literals(&answer)).collect()))
            }
            _ => bail!("the solver's answer makes no sense: {answer}"),
        })
    }

    /// At most `limit` values, among which is each that `term` takes where `premise` holds.
    pub fn values(
        &mut self,
        terms: &mut Terms,
        premise: Term,
        term: Term,
        limit: usize,
    ) -> anyhow::Result<Option<Vec<Bits>>> {
        if !self.z3_only
            && let Some(values) = diagrams::values(terms, premise, term, limit)
        {
            return Ok(Some(values));
        }
        let probe = terms.variable("probe", term.width());
        let is_probed = terms.equal(probe, term);
        let goal = terms.and(premise, is_probed);
        let formula = Formula::new(terms, goal, &[]);
        let Some((_, name)) = formula.variables.iter().find(|(variable, _)| *variable == probe) else {
            return Ok(goal.is_zero().then(Vec::new));
        };
        let script = Self::preamble(&formula, Effort::PATIENT);
        let answer = self.remembered(&format!("{script}; {limit} values of {name}"), |this| {
            let (mut found, mut next) = (String::new(), script.clone());
            for _ in 0..=limit {
                match this.send(&format!("{next}(check-sat)"))?.as_str() {
                    "unsat" => return Ok(found),
                    "sat" => {}
                    _ => break,
                }
                let answer = this.send(&format!("(get-value ({name}))"))?;
                let Some(value) = smt::literals(&answer).next() else { break };
                next = format!("(assert (distinct {name} {}))", smt::literal(value));
                found += &answer;
            }
            Ok("unknown".into())
        })?;
        Ok((answer != "unknown").then(|| {
            let mut values: Vec<_> = smt::literals(&answer).collect();
            values.sort_by(|a, b| a.unsigned_cmp(*b));
            values
        }))
    }
}
