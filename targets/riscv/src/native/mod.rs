//! The Rust side of RISC-V's `native` rules.

mod localize;
mod phis;
mod stores;

pub use localize::*;
pub use phis::*;
pub use stores::*;
