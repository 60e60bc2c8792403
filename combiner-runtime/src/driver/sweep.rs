//! The order of a run: dead code, the sweep, and then what waits.

use crate::ir::{Inst, Value};
use crate::{Combiner, op};

use super::worklist::REACH;

impl Combiner<'_> {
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
    }

    /// Erases the code that was dead to begin with.
    fn erase_unused(&mut self) {
        // One test, since the numbers that the legalizer freed would make a first one hard to predict.
        let is_unused = |data: &crate::ir::ValueData| data.uses | u32::from(data.def == Inst::NONE) == 0;
        for (chunk, first) in self.function.values.items().chunks(8).zip((0..).step_by(8)) {
            let full = <&[_; 8]>::try_from(chunk);
            if !full.is_ok_and(|full| !full.iter().fold(false, |any, data| any | is_unused(data))) {
                let unused = chunk.iter().zip(first..).filter(|(data, _)| is_unused(data));
                unused.for_each(|(_, value)| _ = self.engine.worklist.doubtful.push(Value(value)));
            }
        }
        self.erase_dead();
    }

    /// Makes due the instructions that pass their sieve, or every one if the run is observed.
    #[inline(never)]
    fn sift(&mut self) {
        let (worklist, sieves) = (&mut self.engine.worklist, self.pass.sieves);
        if !self.function.is_in_layout_order() {
            self.function.renumber(&mut worklist.layout);
        }
        let function = &self.function;
        let passes = |data: &crate::ir::InstData| sieves[usize::from(data.opcode.0)].passes(data, function);
        let count = worklist.start_sweep(function.insts.len());
        let Self { engine: super::Memory { worklist: super::worklist::Worklist { due, layout, .. }, .. }, .. } = self;
        let add = |word: u64, passes: bool| word << 1 | u64::from(passes);
        if self.observation.is_some() {
            due.extend((0..count).step_by(64).map(|first| u64::MAX >> 64u32.saturating_sub(count - first)));
        } else if layout.is_empty() {
            due.extend(function.insts.items().chunks(64).map(|chunk| chunk.iter().rev().map(passes).fold(0, add)));
        } else {
            let passes = |inst: &Inst| passes(&function.insts[inst.0]);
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
        match self.matchers[usize::from(data.opcode.0)] {
            Some(matcher) if !data.is_erased && self.fuel > 0 => {
                self.root = inst;
                matcher(inst, self)
            }
            _ => false,
        }
    }
}
