//! The Rust side of RISC-V's `native` rules.

mod localize;

pub use localize::*;
