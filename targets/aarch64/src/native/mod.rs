//! The Rust side of the `native` rules: those that walk a value's users, or change more than their root.

mod calls;
mod compares;
mod globals;
mod overflow;
mod phis;
mod stores;

pub use calls::*;
pub use compares::*;
pub use globals::*;
pub use overflow::*;
pub use phis::*;
pub use stores::*;
