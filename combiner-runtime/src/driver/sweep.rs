//! The order of a run: dead code, the sweep, and then what waits.

use crate::ir::{Inst, InstData, Value, ValueData};
use crate::{Combiner, op};

use super::worklist::REACH;

impl Combiner<'_> {
    #[inline(never)]
    pub(super) fn run(&mut self) {
        self.erase_unused();
        self.sift();
        while let Some(inst) = self.engine.worklist.next_due() {
            self.visit(inst);
        }
        while let Some((inst, levels)) = self.engine.worklist.next_waiting() {
            self.visit(inst);
            let above = (levels - 1).min(self.depth(inst));
            if above > 0 && !self.is_erased(inst) {
                for slot in self.result_slots(inst) {
                    for user in self.function.users(self.operands[slot].value()) {
                        self.engine.worklist.revisit(user, above, &self.function);
                    }
                }
            }
        }
        if self.fuel > 0 {
            self.outcome.out_of_fuel.clear();
        }
        self.forget_watchers();
        self.function.is_edited |= self.outcome.changed;
    }

    /// Erases the code that was dead to begin with.
    fn erase_unused(&mut self) {
        let values = self.function.values.items();
        for (chunk, first) in values.chunks(8).zip((0..).step_by(8)) {
            if chunk.as_array::<8>().is_none_or(|full| full.iter().any(ValueData::is_unused)) {
                let unused = chunk.iter().zip(first..).filter(|(data, _)| data.is_unused());
                unused.for_each(|(_, value)| _ = self.engine.worklist.doubtful.push(Value(value)));
            }
        }
        self.erase_dead();
    }

    /// Makes due the instructions that pass their sieve, or every one if the run is observed.
    #[inline(never)]
    fn sift(&mut self) {
        let (worklist, sieves) = (&mut self.engine.worklist, self.pass.sieves);
        if self.function.is_edited {
            self.function.renumber(&mut worklist.layout);
        }
        let function = &self.function;
        let passes = |data: &InstData| sieves[usize::from(data.opcode.0)].passes(data, function);
        let count = worklist.start_sweep(function.insts.len());
        let (due, layout) = (&mut worklist.due, &worklist.layout);
        let add = |word: u64, passes: bool| word << 1 | u64::from(passes);
        if self.observation.is_some() {
            due.extend((0..count).step_by(64).map(|first| u64::MAX >> 64u32.saturating_sub(count - first)));
        } else if !function.is_edited {
            due.extend(function.insts.items().chunks(64).map(|chunk| chunk.iter().rev().map(passes).fold(0, add)));
        } else {
            let passes = |inst: &Inst| passes(&function.insts[inst.0]) | function.is_changed(*inst);
            due.extend(layout.chunks(64).map(|chunk| chunk.iter().rev().map(passes).fold(0, add)));
        }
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
            while let Some(inst) = self.engine.worklist.built.pop() {
                self.try_rules(inst);
            }
        }
    }

    #[inline(always)]
    fn try_rules(&mut self, inst: Inst) -> bool {
        let data = &self.function.insts[inst.0];
        match self.matchers.get(usize::from(data.opcode.0)) {
            Some(Some(matcher)) if !data.is_erased => {
                self.root = inst;
                matcher(inst, self)
            }
            _ => false,
        }
    }
}
