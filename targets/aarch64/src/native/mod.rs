//! The Rust side of the `native` rules: those that walk a value's users, or change more than their root.

mod calls;
mod globals;
mod overflow;
mod stores;

pub use calls::*;
pub use globals::*;
pub use overflow::*;
pub use stores::*;
