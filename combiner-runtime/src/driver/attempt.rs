//! From the candidates that a decision tree finds to the one rule that fires.

use std::cell::Cell;

use crate::Combiner;
use crate::ir::Inst;
use crate::pass::{Pass, RuleInfo};

/// One variant of a rule in one operand order.
#[derive(Clone, Copy, Debug)]
pub struct Attempt {
    rule: u32,
    swaps: u32,
    run: fn(Inst, u32, &mut Combiner<'_>) -> Option<()>,
}

impl Attempt {
    /// `run` checks the guards of the pass's rule number `rule`, with `swaps` saying which operands are exchanged.
    pub const fn new(rule: u32, swaps: u32, run: fn(Inst, u32, &mut Combiner<'_>) -> Option<()>) -> Self {
        Self { rule, swaps, run }
    }
}

/// The candidates whose pattern has matched, by their place in the order of priority.
#[derive(Clone, Copy, Debug)]
pub struct Found<const WORDS: usize>([u64; WORDS]);

impl<const WORDS: usize> Found<WORDS> {
    /// No candidate.
    pub const NONE: Self = Self([0; WORDS]);

    /// Notes a candidate.
    #[inline]
    pub fn add(&mut self, candidate: usize) {
        self.0[candidate / 64] |= 1 << (candidate % 64);
    }

    /// Tries the candidates until one fires.
    #[inline]
    pub fn try_each(self, attempts: &[Attempt], root: Inst, cx: &mut Combiner<'_>) -> bool {
        let mut words = self.0.into_iter().zip(attempts.chunks(64));
        words.any(|(found, attempts)| found != 0 && cx.try_candidates(found, attempts, root))
    }
}

impl Combiner<'_> {
    #[inline(never)]
    fn try_candidates(&mut self, mut left: u64, attempts: &[Attempt], root: Inst) -> bool {
        while left != 0 {
            let attempt = &attempts[left.trailing_zeros() as usize];
            left &= left - 1;
            if !self.switches.is_enabled(attempt.rule as usize) {
                continue;
            }
            let blame = Blame(attempt);
            let has_fired = (attempt.run)(root, attempt.swaps, self).is_some();
            std::mem::forget(blame);
            if has_fired {
                self.fired(attempt.rule as usize);
                return true;
            }
            self.discard_drafts(attempt.rule as usize);
        }
        false
    }
}

thread_local! {
    static PANICKED_RULE: Cell<Option<u32>> = const { Cell::new(None) };
}

/// Only unwinding drops one, so it costs nothing until a rule panics.
struct Blame<'a>(&'a Attempt);

impl Drop for Blame<'_> {
    #[cold]
    fn drop(&mut self) {
        PANICKED_RULE.set(Some(self.0.rule));
    }
}

impl Pass {
    /// After a run of this pass has panicked on this thread, the rule that was being tried, if any.
    pub fn take_panicked_rule(&self) -> Option<&'static RuleInfo> {
        self.rules.get(PANICKED_RULE.take()? as usize)
    }
}
