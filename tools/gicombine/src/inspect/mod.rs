//! Finding out what the passes do: counts, a trace, a limit on firings, a check by running, and why a rule does not fire.
//!
//! A host runs each pass through [`Inspector::run`], and calls [`Inspector::finish`] at the end. With no flag set,
//! that is [`Engine::run`].

mod explain;
mod limit;
mod stats;
mod trace;
mod validate;

use std::io::{self, Write};
use std::num::NonZero;
use std::sync::{Mutex, OnceLock, PoisonError};

use anyhow::Context;
use combine_dsl::Program;
use combiner_runtime::ir::{Function, Inst};
use combiner_runtime::pass::Pass;
use combiner_runtime::target::{Subtarget, Target};
use combiner_runtime::text::Names;
use combiner_runtime::{Combiner, Engine, Observer, Outcome, Switches, Visit};
use explain::Explainer;
use gicombine_interpreter::Interpreter;
pub(crate) use limit::{Budget, LEDGER_VARIABLE, Ledger};
use validate::Validation;

/// The flags that ask what the passes do.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Finding out what happened")]
pub struct InspectFlags {
    /// Count the firings of each rule, on standard error
    #[arg(long, value_name = "FORMAT", num_args = 0..=1, require_equals = true, default_missing_value = "table")]
    stats: Option<stats::Format>,
    /// Show each firing as a diff, on standard error
    #[arg(long)]
    trace: bool,
    /// After this many firings, let only required rules fire
    #[arg(long, value_name = "N")]
    firing_limit: Option<u64>,
    /// Run each function before and after each pass, on this many inputs, and fail if its behaviour changed
    #[arg(long, value_name = "RUNS", num_args = 0..=1, require_equals = true, default_missing_value = "16")]
    validate: Option<NonZero<u64>>,
    /// Say what became of this rule at each instruction that could be its root, on standard error
    #[arg(long, value_name = "RULE")]
    pub(crate) explain: Option<String>,
}

/// Runs passes as the [`InspectFlags`] ask. Threads may share one, unless it [is serial](Self::is_serial).
pub struct Inspector {
    flags: InspectFlags,
    /// Set under `gicombine bisect`, whose limit holds over all the processes of a command.
    ledger: Option<Ledger>,
    /// The checked rules, for their meanings and their places in the source. They are checked only if a flag needs them.
    program: OnceLock<Program>,
    target: &'static Target,
    totals: Mutex<Totals>,
}

#[derive(Default)]
struct Totals {
    stats: stats::Stats,
    /// The firings so far that count toward a limit.
    spent: u64,
    validated: validate::Tally,
    /// What `-explain` has to say.
    explanation: String,
}

impl Inspector {
    /// An inspector of the passes of `target`.
    pub fn new(flags: &InspectFlags, target: &'static Target) -> Self {
        let (flags, ledger) = (flags.clone(), Ledger::from_environment());
        Self { flags, ledger, program: OnceLock::new(), target, totals: Mutex::default() }
    }

    /// The same, but taking no notice of `gicombine bisect`, which speaks through the environment.
    pub(crate) fn without_bisect(self) -> Self {
        Self { ledger: None, ..self }
    }

    /// Whether firings are numbered or reported, so that functions must come one at a time and in order.
    pub fn is_serial(&self) -> bool {
        self.flags.trace || self.flags.explain.is_some() || self.flags.firing_limit.is_some() || self.ledger.is_some()
    }

    /// Runs `pass` on `function`.
    ///
    /// # Errors
    /// If the trace, or the count that `gicombine bisect` keeps, cannot be written, or `-validate` finds a change.
    #[inline]
    pub fn run(
        &self,
        engine: &mut Engine,
        function: &mut Function,
        subtarget: &Subtarget,
        (pass, switches): (&'static Pass, &Switches),
        names: &dyn Names,
    ) -> anyhow::Result<Outcome> {
        if !self.is_serial() && self.flags.stats.is_none() && self.flags.validate.is_none() {
            return Ok(engine.run(function, subtarget, pass, switches));
        }
        let totals = || self.totals.lock().unwrap_or_else(PoisonError::into_inner);
        let mut held = self.ledger.as_ref().map(Ledger::hold).transpose()?;
        let own = Budget { limit: self.flags.firing_limit, spent: totals().spent, last: None };
        let budget = held.as_mut().map_or(own, |held| std::mem::take(&mut held.budget));
        let (counts, trace) = (vec![0; pass.rules.len()], String::new());
        let rule = self.flags.explain.as_deref();
        let explainer = rule.and_then(|rule| Explainer::new(self.program(), rule, (pass, switches), names));
        let mut recorder = Recorder { inspector: self, pass, names, budget, counts, trace, explainer };
        let before = self.flags.validate.map(|runs| (function.clone(), runs));
        let outcome = engine.run_observed(function, subtarget, pass, switches, &mut recorder);
        io::stderr().write_all(recorder.trace.as_bytes()).context("cannot write the trace")?;
        let validated = before.filter(|_| outcome.changed).map(|(before, runs)| {
            let interpreter = Interpreter { program: self.program(), subtarget };
            Validation { interpreter, pass, switches, names, before: &before }.check(function, runs.get())
        });
        let mut totals = totals();
        totals.explanation.extend(recorder.explainer.map(|explainer| explainer.finish(function, subtarget)));
        totals.stats.add(pass, &recorder.counts);
        totals.spent = recorder.budget.spent;
        held.map_or(Ok(()), |held| held.release(&recorder.budget))?;
        totals.validated.add(validated.transpose()?.unwrap_or_default());
        Ok(outcome)
    }

    /// Writes what is reported once all functions are done.
    ///
    /// # Errors
    /// If `out` cannot be written.
    pub fn finish(&self, out: &mut impl Write) -> io::Result<()> {
        let totals = self.totals.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(rule) = &self.flags.explain {
            match totals.explanation.as_str() {
                "" => writeln!(
                    out,
                    "`{rule}` was tried on no instruction: {}",
                    explain::no_candidate(self.program(), rule)
                )?,
                explanation => out.write_all(explanation.as_bytes())?,
            }
        }
        self.flags.validate.map_or(Ok(()), |_| writeln!(out, "{}", totals.validated))?;
        self.flags.stats.map_or(Ok(()), |format| totals.stats.write(format, out))
    }

    fn program(&self) -> &Program {
        self.program
            .get_or_init(|| gicombine_prover::program_of(self.target).expect("the build has checked these rules"))
    }
}

/// Follows one pass through one function.
struct Recorder<'r> {
    inspector: &'r Inspector,
    pass: &'static Pass,
    names: &'r dyn Names,
    budget: Budget,
    /// By the number of the rule.
    counts: Vec<u64>,
    trace: String,
    explainer: Option<Explainer<'r>>,
}

impl Observer for Recorder<'_> {
    fn before(&mut self, root: Inst, cx: &mut Combiner<'_>) -> bool {
        let may_fire = self.budget.limit.is_none_or(|limit| self.budget.spent < limit);
        self.explainer.iter_mut().for_each(|explainer| explainer.before(root, may_fire, cx));
        may_fire
    }

    fn after(&mut self, root: Inst, visit: &Visit, cx: &Combiner<'_>) {
        self.explainer.iter_mut().for_each(|explainer| explainer.after(root, visit, cx));
        let Some(number) = visit.fired else { return };
        let rule = &self.pass.rules[number];
        self.counts[number] += 1;
        self.budget.spent += u64::from(!rule.is_required);
        let ordinal = (!rule.is_required).then_some(self.budget.spent);
        let describe = || {
            let heading = trace::heading(ordinal, rule, self.pass, self.inspector.program(), self.names);
            heading + &trace::diff(visit, cx, self.names)
        };
        if self.inspector.flags.trace {
            self.trace += &describe();
        }
        if ordinal.is_some() && ordinal == self.budget.limit && self.budget.last.is_some() {
            self.budget.last = Some(describe());
        }
    }
}
