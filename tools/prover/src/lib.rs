//! Shows that rules are right: [`proof`] with a solver, for all inputs.
//!
//! ```no_run
//! use gicombine_prover::proof::{Prover, Subject};
//!
//! let rule = "rule wrong { match (G_ADD $d, $x, #1) apply replace $d with $x }";
//! let program = combine_dsl::compile_text(&Default::default(), "my.rules", rule)?;
//! Prover::default().prove(&program, &[Subject::rule(&program.rules[0])], &mut |_, report| {
//!     println!("{}", report.render(&program.sources));
//!     Ok(())
//! })?;
//! # anyhow::Ok(())
//! ```

pub mod proof;
pub mod sample;
mod shipped;
pub mod solver;

pub use shipped::program_of;
