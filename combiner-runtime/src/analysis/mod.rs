//! What rules can ask about values. Every answer is worked out on demand, and errs toward "not known".

mod constants;
mod definedness;
mod dominators;
mod duplicates;
mod finder;
mod known;
mod known_bits;
mod sign_bits;

pub(crate) use constants::CONSTANT_HOLDERS;
pub use duplicates::Reach;
pub use known::Known;

use crate::Combiner;
use crate::ir::Value;

/// How deep a query recurses before it sets its work aside and starts again from the deepest value.
const MAX_DEPTH: u32 = 48;

/// Bits of [`Analyses::states`].
const HAS_KNOWN_BITS: u8 = 1;
const HAS_SIGN_BITS: u8 = 2;
/// A phi has looked at the value's definition, without anything being cached for the value.
const IS_GLANCED_AT: u8 = 4;
/// The value's work is set aside, so reaching it again means a cycle.
const IS_SET_ASIDE: u8 = 8;
/// The value's users are in the table of duplicates.
const IS_INDEXED: u8 = 16;

#[derive(Default)]
pub(crate) struct Analyses {
    /// For each value, what is cached. It grows on demand, and only it is cleared between functions.
    states: Vec<u8>,
    known: Vec<Known<u64>>,
    /// For the few values that are wider than that.
    known_wide: rustc_hash::FxHashMap<Value, Known>,
    sign_bits: Vec<u32>,
    /// The value at which the running query went too deep. Nothing is cached while this is set.
    too_deep: Option<(Value, u8)>,
    dominators: dominators::Dominators,
    duplicates: duplicates::Table,
}

impl Analyses {
    pub fn reset(&mut self) {
        self.states.clear();
        self.dominators.reset();
        self.duplicates.reset();
    }

    /// Drops the facts about `value`, and says whether there were any.
    #[inline]
    pub fn forget(&mut self, value: Value) -> bool {
        let facts = HAS_KNOWN_BITS | HAS_SIGN_BITS | IS_GLANCED_AT;
        self.states.get_mut(value.index()).is_some_and(|state| std::mem::replace(state, *state & !facts) & facts != 0)
    }

    #[inline]
    fn has(&self, value: Value, state: u8) -> bool {
        self.states.get(value.index()).is_some_and(|found| found & state != 0)
    }
}

impl Combiner<'_> {
    #[inline]
    fn mark(&mut self, value: Value, state: u8) {
        if self.engine.analyses.states.len() <= value.index() {
            self.grow_caches();
        }
        self.engine.analyses.states[value.index()] |= state;
    }

    #[cold]
    fn grow_caches(&mut self) {
        let (count, analyses) = (self.function.value_count() + 64, &mut self.engine.analyses);
        analyses.states.resize(count, 0);
        if analyses.known.len() < count {
            analyses.known.resize(count, Known::NOTHING);
            analyses.sign_bits.resize(count, 1);
        }
    }

    /// Whether a query may work out `fact` for `value` now.
    #[inline]
    fn may_descend(&mut self, value: Value, fact: u8, depth: u32) -> bool {
        let analyses = &mut self.engine.analyses;
        if analyses.too_deep.is_some()
            || depth > 0 && analyses.has(value, IS_SET_ASIDE)
            || !self.function.is_defined(value)
        {
            return false;
        }
        if depth > MAX_DEPTH {
            analyses.too_deep = Some((value, fact));
        }
        depth <= MAX_DEPTH
    }

    /// Finishes a query that went too deep, from the deepest value up, so that no input can overflow the stack.
    #[cold]
    fn finish_deep_query(&mut self, value: Value, fact: u8) {
        let mut set_aside = vec![(value, fact)];
        loop {
            if let Some(deepest) = self.engine.analyses.too_deep.take() {
                self.mark(deepest.0, IS_SET_ASIDE);
                set_aside.push(deepest);
            } else if let Some((done, _)) = set_aside.pop() {
                self.engine.analyses.states[done.index()] &= !IS_SET_ASIDE;
            }
            match set_aside.last() {
                Some(&(value, HAS_KNOWN_BITS)) => drop(self.known_bits_at::<u64>(value, 0)),
                Some(&(value, _)) => drop(self.sign_bits_at(value, 0)),
                None => return,
            }
        }
    }

    /// Whether a phi may look all the way behind its input `value`. Behind an input that can come round a loop it
    /// looks at one instruction only, so that no answer depends on where a query entered the loop.
    #[inline]
    fn is_forward_input(&mut self, phi: crate::ir::Inst, value: Value) -> bool {
        let is_forward = self.is_defined(value) && self.block(self.def(value)) < self.block(phi);
        if !is_forward {
            self.mark(value, IS_GLANCED_AT);
        }
        is_forward
    }
}
