//! The target-independent rules. They are in `rules/`, a file to a topic; here is the little that needs Rust.

#[allow(missing_docs)]
pub mod externs;
mod native;

combiner_runtime::include_rules!();
