//! Shows that rules are right: [`proof`] with a solver, for all inputs.

pub mod proof;
pub mod sample;
mod shipped;
pub mod solver;

pub use shipped::program_of;
