//! The Rust side of the `native` rules: those that walk a value's users, or change more than their root.

mod branches;
mod duplicates;
mod indexed_accesses;
mod loads;
mod memory_intrinsics;
mod phis;
mod reciprocals;
mod stores;

pub use branches::*;
pub use duplicates::*;
pub use indexed_accesses::*;
pub use loads::*;
pub use memory_intrinsics::*;
pub use phis::*;
pub use reciprocals::*;
pub use stores::*;

/// A rule looks at no more users of one value than this, so that its time does not grow with the function.
const MAX_USERS: u32 = 64;
