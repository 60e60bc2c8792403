//! The values that combine rules compute with.
//!
//! The checker, the prover and the generated matchers all use these, so a constant folds the same way in each.
//!
//! ```
//! use combine_values::{Bits, Predicate, Ty};
//!
//! let sum = Bits::new(200, 8) + Bits::new(55, 8);
//! assert_eq!((sum.unsigned(), sum.signed()), (Some(255), Some(-1)));
//! assert_eq!(Ty::scalar(16).vector(4).to_string(), "<4 x s16>");
//! assert_eq!(Predicate::ULT.swapped(), Predicate::UGT);
//! ```

mod bits;
mod flags;
pub mod float;
mod predicate;
mod ty;

pub use bits::{Bits, low_mask};
pub use flags::Flags;
pub use predicate::Predicate;
pub use ty::Ty;
