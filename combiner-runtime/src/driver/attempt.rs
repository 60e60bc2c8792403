//! From the candidates that a decision tree finds to the one rule that fires.

use crate::Combiner;
use crate::ir::Inst;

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
    #[inline(always)]
    pub fn add(&mut self, candidate: usize) {
        self.0[candidate / 64] |= 1 << (candidate % 64);
    }

    /// Tries the candidates until one fires.
    #[inline(always)]
    pub fn try_each(self, attempts: &[Attempt], root: Inst, cx: &mut Combiner<'_>) -> bool {
        for (word, attempts) in self.0.into_iter().zip(attempts.chunks(64)) {
            let mut left = word;
            while left != 0 {
                let attempt = &attempts[left.trailing_zeros() as usize];
                left &= left - 1;
                if !cx.switches.is_enabled(attempt.rule as usize) {
                    continue;
                }
                if (attempt.run)(root, attempt.swaps, cx).is_some() {
                    cx.fired(attempt.rule as usize);
                    return true;
                }
                cx.discard_drafts(attempt.rule as usize);
            }
        }
        false
    }
}
