//! Compiles checked rules into Rust, from a build script.
//!
//! ```no_run
//! // The whole `main` of build.rs:
//! combine_codegen::generate("rules/all.rules");
//! ```
//!
//! The crate then takes the code in with `combiner_runtime::include_rules!();`. Its `extern fn`s live in
//! `crate::externs`, and its native rules in `crate::native`.
//!
//! A crate whose manifest says `links = "gicombine-NAME"` is a library of rules: crates that depend on it write
//! `include "NAME/all.rules";`, and call its generated code instead of generating their own.

#[cfg(feature = "generate")]
mod cargo;
#[cfg(feature = "generate")]
mod emit;
pub mod tree;

#[cfg(feature = "generate")]
pub use cargo::{generate, generate_prelude};
