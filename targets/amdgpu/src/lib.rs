//! The AMDGPU combiners.

mod banks;
mod externs;
mod hooks;

combiner_runtime::include_rules!();

use combiner_runtime::target::{Features, Platform, Target, Triple};

/// AMD's GCN and RDNA processors, from gfx6 on.
pub static TARGET: Target = Target {
    name: "amdgpu",
    banks: &["sgpr", "vgpr", "agpr", "vcc"],
    rules: &generated::RULES,
    hooks: &hooks::AmdGpu,
    platform,
    tables: combiner_runtime::include_tables!(),
};

fn platform(triple: Triple<'_>) -> Option<Platform> {
    let is_hsa = triple.names("amdhsa");
    (triple.arch() == "amdgcn").then_some(Platform {
        default_cpu: if is_hsa { "generic-hsa" } else { "generic" },
        generic_cpu: "generic",
        default_features: if is_hsa {
            "+promote-alloca,+load-store-opt,+enable-ds128,+enable-prt-strict-null,\
             +flat-for-global,+unaligned-access-mode,+trap-handler"
        } else {
            "+promote-alloca,+load-store-opt,+enable-ds128,+enable-prt-strict-null"
        },
        complete_features,
        is_big_endian: false,
        pointer_bits: |address_space| match address_space {
            2 | 3 | 5 | 6 => 32,
            7 => 160,
            8 => 128,
            9 => 192,
            _ => 64,
        },
    })
}

fn complete_features(features: &mut Features, asked: &str) -> Result<(), String> {
    const WAVE_SIZES: [&str; 3] = ["wavefrontsize16", "wavefrontsize32", "wavefrontsize64"];
    let is_rdna = ["gfx10", "gfx11", "gfx12"].iter().any(|generation| features.has(generation));
    if asked.contains("+wavefrontsize") {
        WAVE_SIZES.into_iter().filter(|size| !asked.contains(size)).for_each(|size| features.set(size, false));
    }
    if is_rdna && !features.has("wavefrontsize64") {
        features.set("wavefrontsize32", true);
    }
    if !asked.contains("flat-for-global") {
        // From gfx8 on, buffer instructions cannot take a 64-bit address.
        let needs_flat = is_rdna || features.has("gfx9") || features.has("volcanic-islands");
        let is_on = (needs_flat || features.has("flat-for-global")) && features.has("flat-address-space");
        features.set("flat-for-global", is_on);
    }
    Ok(())
}
