//! An extern's answer against the values that registers really held.

use combine_dsl::program::{FunctionId, Sort};
use combine_dsl::semantics::Value;
use combiner_runtime::ir::Function;
use combiner_runtime::lang::dynamic::Datum;

use super::meaning::{Meanings, Plain};
use super::{Interpreter, Run, Side};
use crate::bridge;

impl Interpreter<'_> {
    /// Whether the extern's `ensures` is true of this answer in a [`Side::After`] run of `function`.
    ///
    /// There is no verdict if that depends on a register that the run did not reach, or did not settle.
    pub fn meets_contract(
        &self,
        id: FunctionId,
        (arguments, answer): (&[Datum], &Datum),
        function: &Function,
        run: &Run,
    ) -> Option<bool> {
        let results = match (&self.program[id].result, answer) {
            (Sort::Tuple(_), Datum::List(parts)) => parts,
            _ => std::slice::from_ref(answer),
        };
        let mut meanings = Meanings::new(*self, function.attributes, Side::After, 0);
        let mut fill = |datum: &Datum| {
            let value = bridge::from_datum(datum, function, &mut Plain);
            let is_reached = value.regs().all(|reg| run.registers.get(reg.id).is_some_and(|lanes| !lanes.is_empty()));
            is_reached.then(|| meanings.fill(&value, &run.registers))
        };
        let [arguments, results] =
            [arguments, results].map(|data| data.iter().map(&mut fill).collect::<Option<Vec<Value>>>());
        let holds = meanings.0.contract(id, &arguments?, &results?).ok()?;
        meanings.decide(holds)
    }
}
