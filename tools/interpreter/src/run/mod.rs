//! Running a function.
//!
//! Where behaviour is left open, the code before a pass may do anything that it is allowed, and the code after it must
//! be right whatever it does. So a [`Side::Before`] run keeps track of which bits are open, and a [`Side::After`] run
//! picks them at random. A [`Difference`] is in what both have settled, so it is never a false alarm.

mod cell;
mod compare;
mod contract;
mod machine;
mod meaning;
mod memory;

pub use cell::Cell;
use combine_dsl::Program;
use combiner_runtime::ir::{Block, Function, Inst};
use combiner_runtime::target::Subtarget;
pub use compare::Difference;
use fastrand::Rng;
pub use memory::Memory;
use rustc_hash::FxBuildHasher;

/// Runs the functions of one subtarget.
#[derive(Clone, Copy)]
pub struct Interpreter<'a> {
    /// The checked rules of the target, for its opcodes.
    pub program: &'a Program,
    /// The subtarget.
    pub subtarget: &'a Subtarget,
}

/// How a run treats what is left open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// It stands for every behaviour that the function is allowed, and perhaps more.
    Before,
    /// It is one of those behaviours.
    After,
}

/// What a function did.
#[derive(Clone, Debug)]
pub struct Run {
    events: Vec<Event>,
    /// How it ended.
    pub ending: Ending,
    /// The lanes that each register last held; none if it was never reached.
    pub registers: Vec<Vec<Cell>>,
    /// Memory at the end.
    pub memory: Memory,
}

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The function returned, or passed through as many blocks as a run may.
    Finished,
    /// This instruction had undefined behaviour.
    Undefined(Inst),
    /// What this instruction does could not be settled.
    Unsettled(Inst),
}

/// Something that can be seen from outside the function.
#[derive(Clone, Debug)]
struct Event {
    kind: EventKind,
    inst: Option<Inst>,
    /// What it was given.
    operands: Vec<Vec<Cell>>,
    /// Memory, if it may read and write any of that.
    memory: Option<Memory>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum EventKind {
    Enter(Block),
    /// An instruction that is there for an effect that has no stated meaning, by its origin.
    Effect(u32),
    /// A volatile or atomic access.
    Access {
        is_store: bool,
        bits: u32,
    },
    End,
}

impl Interpreter<'_> {
    /// Runs `function`. The seed decides its arguments, what is in memory, and the results of calls.
    pub fn run(&self, function: &Function, side: Side, seed: u64) -> Run {
        self.run_in(Memory::new(seed), function, side, seed)
    }

    /// The same, starting with this memory.
    pub fn run_in(&self, memory: Memory, function: &Function, side: Side, seed: u64) -> Run {
        machine::Machine::new(*self, function, side, seed, memory).run()
    }
}

/// Random numbers that depend on `key` alone.
fn keyed(key: impl std::hash::Hash) -> Rng {
    Rng::with_seed(std::hash::BuildHasher::hash_one(&FxBuildHasher, key))
}
