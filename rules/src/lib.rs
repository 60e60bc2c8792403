//! The target-independent rules. They are in `rules/`, a file to a topic; here is the little that needs Rust.

combiner_runtime::include_rules!();
