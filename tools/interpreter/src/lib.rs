//! Runs generic MIR, and walks rules over it, with no generated code.
//!
//! Both go through [`combine_dsl::semantics`], so an opcode means here what it means to the prover.
//! An [`Interpreter`] runs a function, and compares two. [`walk`] tries one rule on one instruction.

mod bridge;
mod run;
pub mod walk;

pub use bridge::{call_extern, show};
pub use run::{Cell, Difference, Ending, Interpreter, Memory, Run, Side};
