//! Which instructions are still to be visited, and which changes make one due again.

use std::collections::VecDeque;
use std::mem::replace;

use crate::analysis::Analyses;
use crate::ir::arena::{Arena, NO_INDEX, Vacant};
use crate::ir::{Function, Inst, Value, ValueData};
use crate::opcode::Opcode;
use crate::sieve::{COPY_OF_OTHER, kind_of};
use crate::{Combiner, op};

/// How far above a value a rule's root may be, when the rule asks what is known of the value or if it is a constant.
pub(super) const REACH: u8 = 4;

#[derive(Default)]
pub(crate) struct Worklist {
    /// The sweep covers the instructions below `loaded`, and has yet to reach the positions from `swept` up.
    swept: u32,
    loaded: u32,
    /// A bit for each position that the sweep is to visit.
    pub(super) due: Vec<u64>,
    /// The instruction at each position, or nothing if that is its own number.
    pub(super) layout: Vec<Inst>,
    /// What rules have just built, the next one last.
    pub(super) built: Arena<Inst>,
    /// Whether nothing is visited again after the sweep.
    is_one_shot: bool,
    /// What is to be visited again after the sweep.
    waiting: VecDeque<Inst>,
    /// For each instruction in `waiting`, how many levels of it and its users are to be visited; else 0.
    levels: Vec<u8>,
    /// Linked lists, one for each watched value.
    watchers: Arena<Watch>,
    /// Values that may have lost their last use.
    pub(super) doubtful: Arena<Value>,
    stale: Arena<Value>,
}

#[derive(Clone, Copy)]
struct Watch {
    value: Value,
    watcher: Inst,
    next: u32,
}

impl Vacant for Watch {
    const VACANT: Self = Self { value: Value::VACANT, watcher: Inst::NONE, next: NO_INDEX };
}

impl Worklist {
    pub fn reset(&mut self, is_one_shot: bool) {
        (self.swept, self.loaded, self.is_one_shot) = (0, 0, is_one_shot);
        self.due.clear();
        self.layout.clear();
        self.built.clear();
        self.waiting.clear();
        self.levels.clear();
        self.watchers.clear();
    }

    /// Starts a sweep over the first `loaded` instructions, and says how many positions it has.
    pub(super) fn start_sweep(&mut self, loaded: u32) -> u32 {
        self.loaded = loaded;
        if self.layout.is_empty() { loaded } else { self.layout.len() as u32 }
    }

    /// Moves the sweep on to the next instruction that is due.
    #[inline(always)]
    pub(super) fn next_due(&mut self) -> Option<Inst> {
        loop {
            let word = self.due.get_mut(self.swept as usize / 64)?;
            let position = self.swept / 64 * 64 + word.trailing_zeros();
            if *word != 0 {
                (*word, self.swept) = (*word & (*word - 1), position + 1);
                return Some(self.layout.get(position as usize).copied().unwrap_or(Inst(position)));
            }
            self.swept = position;
        }
    }

    /// The instruction that has waited longest, and how many levels of it and its users are to be visited.
    #[inline]
    pub(super) fn next_waiting(&mut self) -> Option<(Inst, u8)> {
        let inst = self.waiting.pop_front()?;
        Some((inst, std::mem::take(&mut self.levels[inst.index()])))
    }

    /// Whether the sweep has yet to reach `inst`.
    #[inline]
    pub fn is_ahead(&self, inst: Inst, function: &Function) -> bool {
        inst.0 < self.loaded && self.position(inst, function) >= self.swept
    }

    #[inline(always)]
    fn position(&self, inst: Inst, function: &Function) -> u32 {
        if self.layout.is_empty() { inst.0 } else { function.position(inst) }
    }

    #[inline(always)]
    pub(super) fn revisit(&mut self, inst: Inst, levels: u8, function: &Function) {
        if self.is_ahead(inst, function) {
            let position = self.position(inst, function);
            self.due[position as usize / 64] |= 1 << (position % 64);
        } else if !self.is_one_shot {
            self.enqueue(inst, levels);
        }
    }

    #[inline(never)]
    fn enqueue(&mut self, inst: Inst, levels: u8) {
        if self.levels.len() <= inst.index() {
            self.make_room_for(inst);
        }
        let known = &mut self.levels[inst.index()];
        if *known == 0 {
            self.waiting.push_back(inst);
        }
        *known = levels.max(*known);
    }

    #[cold]
    fn make_room_for(&mut self, inst: Inst) {
        self.levels.resize(inst.index().max(self.loaded as usize) + 256, 0);
    }

    /// Notes that the value of `data` has another definition or other users.
    #[inline(always)]
    pub(super) fn wake_watchers(&mut self, data: &mut ValueData) {
        if data.first_watcher != NO_INDEX {
            self.wake(replace(&mut data.first_watcher, NO_INDEX));
        }
    }

    /// A watcher has been visited, so it is behind the sweep.
    #[inline(never)]
    fn wake(&mut self, mut entry: u32) {
        while let Some(&Watch { watcher, next, .. }) = self.watchers.get(entry) {
            self.enqueue(watcher, 1);
            entry = next;
        }
    }

    /// Notes that `user` reads something else, so that what was known of its results is stale.
    #[inline(always)]
    fn source_changed(&mut self, user: Inst, opcode: Opcode, analyses: &mut Analyses, function: &mut Function) {
        if opcode == op::DEBUG {
            return;
        }
        self.revisit(user, REACH, function);
        for slot in function.result_slots(user) {
            let result = function.operands[slot].value();
            // The copy may now be of a constant, which its users' sieves have not allowed for.
            let was_other =
                opcode == op::COPY && replace(&mut function.kinds[result.0], kind_of(op::COPY)) == COPY_OF_OTHER;
            if analyses.forget(result) | was_other {
                self.stale.push(result);
            }
        }
    }

    /// Notes that `value` has lost a use.
    #[inline(always)]
    pub(super) fn use_dropped(&mut self, value: Value, data: &mut ValueData) {
        self.wake_watchers(data);
        if data.uses == 0 {
            self.doubtful.push(value);
        }
    }
}

impl Combiner<'_> {
    /// Has the root visited again if the definition of `value`, or its set of users, changes.
    ///
    /// A rule that gives up because of anything but its own pattern and known bits must call this.
    #[inline]
    pub fn watch(&mut self, value: Value) {
        let Worklist { watchers, is_one_shot, .. } = &mut self.engine.worklist;
        let first = &mut self.function.values[value.0].first_watcher;
        if !*is_one_shot && watchers.get(*first).is_none_or(|watch| watch.watcher != self.root) {
            *first = watchers.push(Watch { value, watcher: self.root, next: *first });
        }
    }

    /// Whether `value` has exactly `count` uses. If not, the root is visited again when that changes.
    #[inline]
    pub fn has_uses(&mut self, value: Value, count: u32) -> bool {
        let has = self.use_count(value) == count;
        if !has {
            self.watch(value);
        }
        has
    }

    /// Leaves the function as the next pass expects it.
    pub(super) fn forget_watchers(&mut self) {
        for watch in self.engine.worklist.watchers.items() {
            if watch.value.0 < self.function.values.len() {
                self.function.values[watch.value.0].first_watcher = NO_INDEX;
            }
        }
    }

    #[inline(always)]
    pub(super) fn wake_watchers(&mut self, value: Value) {
        self.engine.worklist.wake_watchers(&mut self.function.values[value.0]);
    }

    #[inline(always)]
    pub(super) fn use_dropped(&mut self, value: Value) {
        self.engine.worklist.use_dropped(value, &mut self.function.values[value.0]);
    }

    /// Notes that `inst` was changed in place.
    pub(super) fn inst_changed(&mut self, inst: Inst) {
        self.engine.worklist.revisit(inst, REACH, &self.function);
        for slot in self.result_slots(inst) {
            let result = self.operands[slot].value();
            if self.opcode(inst) == op::COPY {
                self.function.kinds[result.0] = kind_of(op::COPY);
            }
            self.value_changed(result);
        }
    }

    /// Notes that the users of `value` are about to see another definition, and forgets what was derived from it.
    #[inline(always)]
    pub(super) fn value_changed(&mut self, value: Value) {
        self.engine.analyses.forget(value);
        self.spread_change(value);
    }

    /// Has every use of `old` read `new`, with the same consequences as [`Self::value_changed`].
    #[inline(always)]
    pub(super) fn replace_uses(&mut self, old: Value, new: Value) {
        let super::Memory { analyses, worklist, .. } = &mut self.engine;
        analyses.forget(old);
        worklist.wake_watchers(&mut self.function.values[old.0]);
        self.function.replace_uses(
            old,
            new.into(),
            #[inline(always)]
            |user, opcode, function| worklist.source_changed(user, opcode, analyses, function),
        );
        if let Some(stale) = worklist.stale.pop() {
            self.spread_change(stale);
        }
    }

    #[inline(never)]
    fn spread_change(&mut self, first: Value) {
        let super::Memory { analyses, worklist, .. } = &mut self.engine;
        let mut next = Some(first);
        while let Some(value) = next.take().or_else(|| worklist.stale.pop()) {
            worklist.wake_watchers(&mut self.function.values[value.0]);
            let mut slot = self.function.values[value.0].first_use;
            while let Some((user, opcode, next_slot)) = self.function.use_at(slot) {
                worklist.source_changed(user, opcode, analyses, &mut self.function);
                slot = next_slot;
            }
        }
    }
}
