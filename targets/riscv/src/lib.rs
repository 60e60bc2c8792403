//! The RISC-V combiners.

mod hooks;
mod native;

combiner_runtime::include_rules!();

use combiner_runtime::target::{Features, Platform, Target, Triple};

/// RV32 and RV64.
pub static TARGET: Target = Target {
    name: "riscv",
    banks: &["gprb", "fprb", "vrb"],
    rules: &generated::RULES,
    hooks: &hooks::RiscV,
    platform,
    tables: combiner_runtime::include_tables!(),
};

fn platform(triple: Triple<'_>) -> Option<Platform> {
    let (is_64_bit, is_big_endian) = match triple.arch() {
        "riscv32" => (false, false),
        "riscv32be" => (false, true),
        "riscv64" => (true, false),
        "riscv64be" => (true, true),
        _ => return None,
    };
    let cpu = if is_64_bit { "generic-rv64" } else { "generic-rv32" };
    Some(Platform {
        default_cpu: cpu,
        generic_cpu: cpu,
        default_features: "",
        complete_features: if is_64_bit {
            |features, _| require_width(features, "64bit", "32bit")
        } else {
            |features, _| require_width(features, "32bit", "64bit")
        },
        is_big_endian,
        pointer_bits: if is_64_bit { |_| 64 } else { |_| 32 },
    })
}

fn require_width(features: &Features, width: &str, other: &str) -> Result<(), String> {
    if features.has(width) && !features.has(other) {
        Ok(())
    } else {
        Err(format!("the triple needs a CPU and features that are `{width}`, and not `{other}`"))
    }
}
