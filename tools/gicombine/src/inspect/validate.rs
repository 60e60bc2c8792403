//! `-validate`: a function is run before and after a pass.

use std::fmt;

use anyhow::anyhow;
use combiner_runtime::ir::{Function, Inst};
use combiner_runtime::pass::Pass;
use combiner_runtime::text::Names;
use combiner_runtime::{Combiner, Engine, Observer, Switches, Visit};
use gicombine_interpreter::Interpreter;

use super::trace;

/// How much was compared.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    changes: u64,
    runs: u64,
    finished: u64,
}

impl Tally {
    pub fn add(&mut self, other: Self) {
        self.changes += other.changes;
        self.runs += other.runs;
        self.finished += other.finished;
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { changes, runs, finished } = self;
        write!(out, "validated {changes} changed functions in {runs} runs, of which {finished} came to an end")
    }
}

/// One pass on one function.
pub struct Validation<'v> {
    pub interpreter: Interpreter<'v>,
    pub pass: &'static Pass,
    pub switches: &'v Switches,
    pub names: &'v dyn Names,
    pub before: &'v Function,
}

impl Validation<'_> {
    /// Only if the whole pass has changed behaviour is it run again, to check each firing.
    pub fn check(&self, after: &Function, runs: u64) -> anyhow::Result<Tally> {
        let mut tally = Tally { changes: 1, runs, finished: 0 };
        for seed in 0..runs {
            let Ok(is_finished) = self.interpreter.compare(self.before, after, seed) else {
                let mut search = Search { validation: self, seed, firings: 0, found: None };
                let (subtarget, mut function) = (self.interpreter.subtarget, self.before.clone());
                Engine::default().run_observed(&mut function, subtarget, self.pass, self.switches, &mut search);
                let (pass, name) = (self.pass.name, self.names.function());
                return Err(anyhow!(match search.found {
                    Some(firing) => format!("a rule changed the behaviour of `{name}`:\n{firing}"),
                    None => format!("`{pass}` changed the behaviour of `{name}` by erasing code"),
                }));
            };
            tally.finished += u64::from(is_finished);
        }
        Ok(tally)
    }
}

/// Looks for the first firing after which the function differs.
struct Search<'s> {
    validation: &'s Validation<'s>,
    seed: u64,
    firings: u64,
    found: Option<String>,
}

impl Observer for Search<'_> {
    fn before(&mut self, _: Inst, _: &mut Combiner<'_>) -> bool {
        self.found.is_none()
    }

    fn after(&mut self, _: Inst, visit: &Visit, cx: &Combiner<'_>) {
        let Validation { interpreter, pass, names, before, .. } = *self.validation;
        let Some(rule) = visit.fired.filter(|_| self.found.is_none()).map(|number| &pass.rules[number]) else { return };
        self.firings += u64::from(!rule.is_required);
        self.found = interpreter.compare(before, cx, self.seed).err().map(|difference| {
            let heading =
                trace::heading((!rule.is_required).then_some(self.firings), rule, pass, interpreter.program, names);
            heading + &trace::diff(visit, cx, names) + &difference.describe(cx, names)
        });
    }
}
