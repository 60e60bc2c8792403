//! The Rust for rules that the fuzzer got past the checker. All that is asked of it is to compile.

combiner_runtime::include_rules!();
