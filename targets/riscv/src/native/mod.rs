//! The Rust side of RISC-V's `native` rules.

mod localize;
mod phis;

pub use localize::*;
pub use phis::*;
