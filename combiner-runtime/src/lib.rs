//! What generated combiners link against. It knows no rule and no target.
//!
//! A host, such as the MIR reader in [`text`], loads an [`ir::Function`]. An [`Engine`] runs a [`pass::Pass`] on it:
//! the generated matchers ask a [`Combiner`] about the function, and build with it. The page of the crate
//! `gicombine-aarch64` shows all of that in one example.

mod analysis;
mod driver;
pub mod ir;
pub mod lang;
pub mod opcode;
pub mod pass;
pub mod sieve;
pub mod suggest;
mod switches;
pub mod target;
pub mod text;

pub use analysis::{Known, Reach};
pub use combine_values::{Bits, Flags, Predicate, Ty, float};
pub use driver::{Combiner, Engine, Observer, Outcome, Refusal, Results, Takeover, Visit};
pub use generated::op;
pub use lang::externs;
pub use switches::{Switches, UnknownRule};

include_rules!();
