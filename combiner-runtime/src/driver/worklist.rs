//! Which instruction is visited when, and the erasing of dead code.

use std::collections::VecDeque;

use crate::ir::{Inst, Value};
use crate::opcode::{Effects, Opcode};
use crate::{Combiner, op};

/// How far above a value a rule's root may be, when the rule asks what is known of the value or if it is a constant.
const REACH: u8 = 4;

const NO_WATCHER: u32 = u32::MAX;

#[derive(Default)]
pub(crate) struct Worklist {
    /// Loaded instructions in `swept..loaded` are still ahead of the sweep.
    swept: u32,
    loaded: u32,
    /// The buffer for what the sweep visits.
    roots: Vec<Inst>,
    /// What rules have just built, the next one last.
    pub built: Vec<Inst>,
    /// What is to be visited again after the sweep.
    waiting: VecDeque<Inst>,
    /// For each instruction in `waiting`, how many levels of it and its users are to be visited; else 0.
    levels: Vec<u8>,
    /// Linked lists, one for each watched value.
    watchers: Vec<Watch>,
    /// Values that may have lost their last use.
    doubtful: Vec<Value>,
    stale: Vec<Value>,
}

#[derive(Clone, Copy)]
struct Watch {
    value: Value,
    watcher: Inst,
    next: u32,
}

impl Worklist {
    pub fn reset(&mut self) {
        (self.swept, self.loaded) = (0, 0);
        self.built.clear();
        self.waiting.clear();
        self.levels.clear();
        self.watchers.clear();
    }

    /// Whether the sweep has yet to reach `inst`.
    #[inline]
    pub fn is_ahead(&self, inst: Inst) -> bool {
        (self.swept..self.loaded).contains(&inst.0)
    }

    #[inline]
    fn revisit(&mut self, inst: Inst, levels: u8) {
        if !self.is_ahead(inst) {
            self.enqueue(inst, levels);
        }
    }

    #[inline(never)]
    fn wake(&mut self, mut entry: u32) {
        while let Some(&Watch { watcher, next, .. }) = self.watchers.get(entry as usize) {
            self.revisit(watcher, 1);
            entry = next;
        }
    }

    fn enqueue(&mut self, inst: Inst, levels: u8) {
        if self.levels.len() <= inst.index() {
            self.levels.resize(inst.index().max(self.loaded as usize) + 64, 0);
        }
        let known = &mut self.levels[inst.index()];
        if *known == 0 {
            self.waiting.push_back(inst);
        }
        *known = levels.max(*known);
    }
}

impl Combiner<'_> {
    pub(super) fn run(&mut self) {
        let loaded = self.inst_count() as u32;
        self.engine.worklist.loaded = loaded;
        for (index, data) in self.function.values.iter().enumerate() {
            // One test, since the numbers that the legalizer freed would make a first one hard to predict.
            if data.uses | u32::from(data.def == Inst::NONE) == 0 {
                self.engine.worklist.doubtful.push(Value(index as u32));
            }
        }
        self.erase_dead();
        // Once a pass has added instructions, nothing is known to be ahead of the sweep.
        let is_in_order = self.function.is_in_layout_order();
        let mut roots = std::mem::take(&mut self.engine.worklist.roots);
        let least_swept = if is_in_order { 0 } else { loaded };
        for &inst in self.list_roots(&mut roots, is_in_order) {
            self.engine.worklist.swept = least_swept.max(inst.0 + 1);
            self.visit(inst);
        }
        (self.engine.worklist.swept, self.engine.worklist.roots) = (loaded, roots);
        while let Some(inst) = self.engine.worklist.waiting.pop_front().filter(|_| !self.pass.is_one_shot) {
            let levels = std::mem::take(&mut self.engine.worklist.levels[inst.index()]);
            self.visit(inst);
            let above = (levels - 1).min(self.depth(inst));
            if above > 0 && !self.is_erased(inst) {
                for index in 0..self.results(inst).len() {
                    self.revisit_users(self.value(inst, index), above);
                }
            }
        }
        if self.fuel > 0 {
            self.outcome.out_of_fuel.clear();
        }
        for watch in &self.engine.worklist.watchers {
            if let Some(data) = self.function.values.get_mut(watch.value.index()) {
                data.first_watcher = NO_WATCHER;
            }
        }
    }

    /// The instructions that have a decision tree, in layout order. There is no branch here to mispredict.
    fn list_roots<'r>(&self, buffer: &'r mut Vec<Inst>, is_in_order: bool) -> &'r [Inst] {
        buffer.resize(self.inst_count().max(buffer.len()), Inst(0));
        let (roots, matchers, mut count) = (buffer.as_mut_slice(), self.matchers, 0);
        let mut consider = |inst: Inst, opcode: Opcode| {
            roots[count] = inst;
            count += usize::from(matchers[usize::from(opcode.0)].is_some());
        };
        if is_in_order {
            self.function.insts.iter().enumerate().for_each(|(index, data)| consider(Inst(index as u32), data.opcode));
        } else {
            self.blocks().flat_map(|block| self.insts(block)).for_each(|inst| consider(inst, self.opcode(inst)));
        }
        &buffer[..count]
    }

    /// How far below a root this instruction can matter. Vectors and copies are looked through for constants.
    fn depth(&self, inst: Inst) -> u8 {
        match self.opcode(inst) {
            op::G_BUILD_VECTOR | op::G_BUILD_VECTOR_TRUNC | op::G_SPLAT_VECTOR | op::COPY => REACH,
            opcode => self.pass.depths[usize::from(opcode.0)],
        }
    }

    #[inline(always)]
    fn visit(&mut self, inst: Inst) {
        if self.try_rules(inst) {
            self.visit_built();
        }
    }

    #[inline(never)]
    fn visit_built(&mut self) {
        while let Some(inst) = self.engine.worklist.built.pop() {
            self.try_rules(inst);
        }
    }

    #[inline(always)]
    fn try_rules(&mut self, inst: Inst) -> bool {
        let data = &self.function.insts[inst.index()];
        match self.matchers[usize::from(data.opcode.0)] {
            Some(matcher) if !data.is_erased && self.fuel > 0 => {
                self.root = inst;
                matcher(inst, self)
            }
            _ => false,
        }
    }

    /// Has the root visited again if the definition of `value`, or its set of users, changes.
    ///
    /// A rule that gives up because of anything but its own pattern and known bits must call this.
    #[inline]
    pub fn watch(&mut self, value: Value) {
        let (watchers, first) =
            (&mut self.engine.worklist.watchers, &mut self.function.values[value.index()].first_watcher);
        if watchers.get(*first as usize).is_none_or(|watch| watch.watcher != self.root) {
            watchers.push(Watch { value, watcher: self.root, next: std::mem::replace(first, watchers.len() as u32) });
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

    #[inline]
    pub(super) fn wake_watchers(&mut self, value: Value) {
        let first = &mut self.function.values[value.index()].first_watcher;
        if *first != NO_WATCHER {
            self.engine.worklist.wake(std::mem::replace(first, NO_WATCHER));
        }
    }

    fn revisit_users(&mut self, value: Value, levels: u8) {
        for user in self.function.users(value) {
            self.engine.worklist.revisit(user, levels);
        }
    }

    /// Notes that `inst` was changed in place.
    pub(super) fn inst_changed(&mut self, inst: Inst) {
        self.engine.worklist.revisit(inst, REACH);
        for index in 0..self.results(inst).len() {
            self.value_changed(self.value(inst, index));
        }
    }

    /// Notes that the users of `value` are about to see another definition, and forgets what was derived from it.
    pub(super) fn value_changed(&mut self, value: Value) {
        self.engine.analyses.forget(value);
        let mut next = Some(value);
        while let Some(value) = next {
            self.wake_watchers(value);
            for user in self.function.users(value) {
                self.engine.worklist.revisit(user, REACH);
                for result in self.function.results(user) {
                    if self.engine.analyses.forget(result.value()) {
                        self.engine.worklist.stale.push(result.value());
                    }
                }
            }
            next = self.engine.worklist.stale.pop();
        }
    }

    /// Erases `inst`. Call [`Self::erase_dead`] afterwards.
    pub(super) fn erase(&mut self, inst: Inst) {
        self.note(|visit, _| visit.erased.push(inst));
        self.function.erase(inst);
        for slot in self.source_slots(inst) {
            if let Some(value) = self.operand_at(slot).as_value() {
                self.use_dropped(value);
            }
        }
    }

    #[inline]
    pub(super) fn use_dropped(&mut self, value: Value) {
        self.wake_watchers(value);
        if self.use_count(value) == 0 {
            self.engine.worklist.doubtful.push(value);
        }
    }

    /// Erases the instructions that have lost their last use, and those that only they used.
    #[inline]
    pub(super) fn erase_dead(&mut self) {
        if !self.engine.worklist.doubtful.is_empty() {
            self.erase_doubtful();
        }
    }

    #[inline(never)]
    fn erase_doubtful(&mut self) {
        while let Some(value) = self.engine.worklist.doubtful.pop() {
            if self.is_defined(value) && self.is_dead(self.def(value)) {
                self.outcome.changed = true;
                self.erase(self.def(value));
            }
        }
    }

    fn is_dead(&self, inst: Inst) -> bool {
        let effects = self.info(self.opcode(inst)).effects;
        let is_simple = || !self.memory(inst).is_empty() && self.memory(inst).iter().all(|access| access.is_simple());
        self.results(inst).iter().all(|result| self.use_count(result.value()) == 0)
            && !effects.intersects(Effects::STAYS | Effects::WRITES)
            && (!effects.contains(Effects::READS) || is_simple())
    }
}
