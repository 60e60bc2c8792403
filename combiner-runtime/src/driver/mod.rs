//! Runs a pass over a function.
//!
//! Dead code goes first, so that use counts are true. One sweep then visits in layout order each instruction that
//! passes its sieve, and at once whatever a rule builds. An instruction behind the sweep whose neighbourhood changes waits in a queue until
//! the sweep is over, so that many changes cost it one visit. When that queue is empty, no rule can fire.

mod accesses;
mod answers;
mod apply;
mod attempt;
mod building;
mod commit;
mod draft;
mod legality;
mod observe;
mod sweep;
mod worklist;

use std::ops::Deref;

pub use accesses::Takeover;
pub use attempt::{Attempt, Found};
pub use building::Results;
pub use observe::{Observer, Refusal, Visit};

use crate::Switches;
use crate::analysis::Analyses;
use crate::ir::{Function, Inst, Stage};
use crate::opcode::{Opcode, OpcodeInfo};
use crate::pass::{Matcher, Pass};
use crate::target::{Hooks, Subtarget};

/// A pass may fire this many rules for each instruction, and [`BASE_FUEL`] more.
const FUEL_PER_INST: usize = 32;
const BASE_FUEL: usize = 2048;
/// The rules that fire on this last stretch of fuel are reported as the ones that loop.
const LAST_FUEL: usize = 64;

/// The driver's working memory. One serves any number of functions and passes, on one thread.
#[derive(Default)]
pub struct Engine(Option<(Memory, Function)>);

#[derive(Default)]
pub(crate) struct Memory {
    pub(crate) analyses: Analyses,
    pub(crate) worklist: worklist::Worklist,
    drafts: draft::Drafts,
    answers: answers::Answers,
}

/// What a pass did to a function.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    /// Whether anything changed.
    pub changed: bool,
    /// If the pass ran out of fuel, the rules that kept firing. The function is correct all the same.
    pub out_of_fuel: Vec<&'static str>,
}

/// A function while a pass runs on it: what rules ask questions of, and build with.
pub struct Combiner<'a> {
    /// Moved in and out again, since a matcher would otherwise follow one more pointer for everything.
    pub(crate) function: Function,
    pub(crate) engine: Memory,
    subtarget: &'a Subtarget,
    opcodes: &'static [&'static OpcodeInfo],
    pass: &'a Pass,
    switches: &'a Switches,
    /// The pass's own, unless the run is observed. There are none once the fuel is spent.
    matchers: &'a [Option<Matcher>],
    observation: Option<Box<observe::Observation<'a>>>,
    /// The instruction being visited.
    root: Inst,
    stage: Stage,
    fuel: usize,
    outcome: Outcome,
}

impl Engine {
    /// Runs `pass` on `function`, unless that is not to be optimized and the pass is an optimization.
    pub fn run(&mut self, function: &mut Function, subtarget: &Subtarget, pass: &Pass, switches: &Switches) -> Outcome {
        self.run_with(function, subtarget, pass, switches, None)
    }

    fn run_with<'a>(
        &mut self,
        function: &mut Function,
        subtarget: &'a Subtarget,
        pass: &'a Pass,
        switches: &'a Switches,
        observed: Option<(&'a [Option<Matcher>], Box<observe::Observation<'a>>)>,
    ) -> Outcome {
        if function.attributes.optimize_none && !pass.always_runs {
            return Outcome::default();
        }
        let (memory, stand_in) = self.0.take().unwrap_or_default();
        let mut combiner = Combiner::with(memory, std::mem::replace(function, stand_in), subtarget, pass, switches);
        if let Some((matchers, observation)) = observed {
            (combiner.matchers, combiner.observation) = (matchers, Some(observation));
        }
        combiner.run();
        self.0 = Some((combiner.engine, std::mem::replace(function, combiner.function)));
        combiner.outcome
    }
}

impl<'a> Combiner<'a> {
    /// A combiner that has not started, which is enough for asking the analyses about `function`.
    pub fn new(function: Function, subtarget: &'a Subtarget, pass: &'a Pass, switches: &'a Switches) -> Self {
        Self::with(Memory::default(), function, subtarget, pass, switches)
    }

    #[inline(always)]
    fn with(
        mut engine: Memory,
        function: Function,
        subtarget: &'a Subtarget,
        pass: &'a Pass,
        switches: &'a Switches,
    ) -> Self {
        engine.analyses.reset();
        engine.worklist.reset(pass.is_one_shot);
        let (opcodes, fuel) = (subtarget.target().rules.opcodes, BASE_FUEL + FUEL_PER_INST * function.inst_count());
        let (matchers, observation, root, outcome) = (pass.matchers, None, Inst(0), Outcome::default());
        let stage = function.attributes.stage.clamp(*pass.stages.start(), *pass.stages.end());
        Self { function, engine, stage, subtarget, opcodes, pass, switches, matchers, observation, root, fuel, outcome }
    }

    /// The subtarget that the function is compiled for.
    #[inline]
    pub fn subtarget(&self) -> &'a Subtarget {
        self.subtarget
    }

    /// The target's answers to generic questions.
    #[inline]
    pub fn hooks(&self) -> &'static dyn Hooks {
        self.subtarget.target().hooks
    }

    /// The declaration of `opcode`.
    #[inline]
    pub fn info(&self, opcode: Opcode) -> &'static OpcodeInfo {
        self.opcodes[usize::from(opcode.0)]
    }

    /// How far instruction selection has come, by the function's own word or the pass's.
    #[inline]
    pub fn stage(&self) -> Stage {
        self.stage
    }

    #[inline]
    fn fired(&mut self, rule: usize) {
        self.note(|visit, _| visit.fired = Some(rule));
        self.outcome.changed = true;
        self.fuel -= 1;
        if self.fuel < LAST_FUEL {
            self.suspect(rule);
        }
    }

    #[cold]
    fn suspect(&mut self, rule: usize) {
        if self.fuel == 0 {
            self.matchers = &[];
        }
        let name = self.pass.rules[rule].name;
        if !self.outcome.out_of_fuel.contains(&name) {
            self.outcome.out_of_fuel.push(name);
        }
    }
}

impl Deref for Combiner<'_> {
    type Target = Function;

    #[inline]
    fn deref(&self) -> &Function {
        &self.function
    }
}
