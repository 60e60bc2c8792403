//! Lets a tool follow a pass, one visit at a time.
//!
//! An observed run swaps every matcher for [`observed_matcher`], so an ordinary run pays nothing for each visit.

use std::ops::Range;

use super::{Combiner, Engine, Outcome};
use crate::ir::{Function, Inst, Operand, Value};
use crate::pass::{Matcher, Pass};
use crate::target::{Query, Subtarget};
use crate::{Flags, Switches, Ty};

/// Follows a pass through a function.
pub trait Observer {
    /// Called before any rule is tried on `root`. If it gives `false`, only required rules are.
    fn before(&mut self, root: Inst, cx: &mut Combiner<'_>) -> bool;

    /// Called once a rule has fired on `root`, or all have declined.
    fn after(&mut self, root: Inst, visit: &Visit, cx: &Combiner<'_>);
}

/// What trying the rules on one instruction came to.
#[derive(Clone, Debug, Default)]
pub struct Visit {
    /// The number of the rule that fired.
    pub fired: Option<usize>,
    /// The rules whose rewrite the driver refused, by number.
    pub refusals: Vec<(usize, Refusal)>,
    /// The instructions that went, dead operands included. Their operands can still be read.
    pub erased: Vec<Inst>,
    /// The numbers of the new instructions.
    pub built: Range<u32>,
    /// Old values, and those that their uses read now.
    pub replaced: Vec<(Value, Value)>,
    /// The instructions changed in place, with the operands and flags that they had.
    pub edited: Vec<(Inst, Vec<Operand>, Flags)>,
}

/// Why the driver would not make a rule's rewrite.
#[derive(Clone, Debug)]
pub enum Refusal {
    /// An instruction of this opcode, with registers of these types, would not meet its declaration.
    IllTyped(&'static str, Vec<Ty>),
    /// The legalizer has run, and this is not legal.
    Illegal(Query),
    /// Something new has no register bank, or cannot be copied to the one that it needs.
    Bank,
    /// An access would be dropped, resized, or moved past something that it may not pass.
    Memory,
    /// A value of the first type would be replaced by one of the second.
    Mismatch(Ty, Ty),
}

pub(super) struct Observation<'a> {
    /// Taken out while it is being called.
    observer: Option<&'a mut dyn Observer>,
    required_only: &'a Switches,
    visit: Visit,
    /// Of the rule being tried.
    refusal: Option<Refusal>,
}

impl Engine {
    /// As [`Self::run`], telling `observer` of every instruction that is the root of some rule's pattern.
    pub fn run_observed(
        &mut self,
        function: &mut Function,
        subtarget: &Subtarget,
        pass: &Pass,
        switches: &Switches,
        observer: &mut dyn Observer,
    ) -> Outcome {
        let matchers: Vec<_> = pass.matchers.iter().map(|real| real.and(Some(observed_matcher as Matcher))).collect();
        let required_only = &switches.required_only();
        let observation =
            Observation { observer: Some(observer), required_only, visit: Visit::default(), refusal: None };
        self.run_with(function, subtarget, pass, switches, Some((&matchers, Box::new(observation))))
    }
}

fn observed_matcher(root: Inst, cx: &mut Combiner<'_>) -> bool {
    let observation = cx.observation.as_mut().expect("only an observed run has this matcher");
    let (observer, required_only) =
        (observation.observer.take().expect("visits do not nest"), observation.required_only);
    let switches = cx.switches;
    if !observer.before(root, cx) {
        cx.switches = required_only;
    }
    cx.note(|visit, _| *visit = Visit::default());
    let first_built = cx.inst_count() as u32;
    let has_fired = cx.pass.matchers[usize::from(cx.opcode(root).0)].is_some_and(|matcher| matcher(root, cx));
    cx.switches = switches;
    let mut observation = cx.observation.take().expect("it was there above");
    observation.visit.built = first_built..cx.inst_count() as u32;
    observer.after(root, &observation.visit, cx);
    (observation.observer, observation.refusal) = (Some(observer), None);
    cx.observation = Some(observation);
    has_fired
}

impl Combiner<'_> {
    /// Drops what an observer's own calls of externs have drafted.
    pub fn forget_drafts(&mut self) {
        self.discard_drafts(0);
    }

    /// Adds to the account of this visit, if one is kept.
    #[inline]
    pub(super) fn note(&mut self, write: impl FnOnce(&mut Visit, &Function)) {
        if let Some(observation) = &mut self.observation {
            std::hint::cold_path();
            write(&mut observation.visit, &self.function);
        }
    }

    /// Gives up on the rule being tried, for a reason that only an observed run works out.
    #[cold]
    pub(crate) fn refuse<T>(&mut self, reason: impl FnOnce(&Self) -> Refusal) -> Option<T> {
        let reason = self.observation.is_some().then(|| reason(self));
        self.observation.as_mut()?.refusal = reason;
        self.engine.drafts.is_dirty = true;
        None
    }

    /// Puts the last refusal down to `rule`.
    #[inline]
    pub(super) fn note_refusal(&mut self, rule: usize) {
        if let Some(observation) = &mut self.observation {
            observation.visit.refusals.extend(observation.refusal.take().map(|refusal| (rule, refusal)));
        }
    }
}
