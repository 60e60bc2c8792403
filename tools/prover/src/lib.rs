//! Shows that rules are right: [`proof`] with a solver, for all inputs.

pub mod proof;
mod sample;
pub mod solver;
