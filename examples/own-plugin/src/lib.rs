//! A plugin for clang and llc with a rule of its own. From the root of the repository:
//!
//! ```sh
//! cargo build --release --package own-plugin --features llvm
//! llc-22 -load=target/release/libown_plugin.so -global-isel examples/own-plugin/sum.ll -o -
//! ```

use combiner_runtime::target::Target;

combiner_runtime::include_rules!();

/// AArch64, with this crate's passes.
static OWN: Target = Target { rules: &generated::RULES, ..gicombine_aarch64::TARGET };

// The second gives the shipped passes. Without it, LLVM's combiners would run beside this crate's.
static TARGETS: &[&Target] = &[&OWN, &gicombine_aarch64::TARGET];

gicombine_plugin::plugin!(TARGETS);
