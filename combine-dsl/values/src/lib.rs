//! The values that combine rules compute with.
//!
//! The checker, the prover and the generated matchers all use these, so a constant folds the same way in each.

mod bits;
mod flags;
pub mod float;
mod predicate;
mod ty;

pub use bits::{Bits, low_mask};
pub use flags::Flags;
pub use predicate::Predicate;
pub use ty::Ty;
