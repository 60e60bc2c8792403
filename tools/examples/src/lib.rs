//! The before-and-after examples that are kept with rules: running them, and finding those that are missing.
//!
//! A [`Suite`] is the `.examples` files beside the rule files of some targets. [`random`] makes the functions that
//! the search for examples, and property tests, start from.

mod bench;
mod coverage;
mod format;
pub mod random;
mod search;
mod suite;
mod trial;

pub use bench::{Bench, Loaded, Machine, Setting, passes_with};
pub use suite::{Report, Suite, Upkeep};
