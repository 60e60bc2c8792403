//! The AMDGPU tables, read by the runtime, give the answers that LLVM gave.

use combiner_runtime::target::witnesses;
use gicombine_amdgpu::TARGET;

#[test]
fn agrees_with_llvm() {
    witnesses::check(&TARGET, include_str!("../tables/witnesses.tsv"));
}
