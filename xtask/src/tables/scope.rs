//! What the tables of each target cover.

/// The subtargets and types at which one target is probed.
pub struct Scope {
    /// The folder under `targets`.
    pub name: &'static str,
    /// The triples that differ in their features or their answers.
    pub triples: &'static [&'static str],
    /// Triples, CPUs and features that between them make legal all that any subtarget does. Every feature is turned
    /// on or off in each of them.
    pub bases: &'static [(&'static str, &'static str, &'static str)],
    /// The features that people mix, which are probed in random combinations on every CPU.
    pub switches: &'static [&'static str],
    /// Features that follow from the triple, or that LLVM refuses in most company.
    pub fixed: &'static [&'static str],
    pub scalars: &'static [u32],
    pub address_spaces: &'static [u32],
    /// The lane counts of fixed vectors, and the widest of them in bits.
    pub lanes: &'static [u32],
    pub widest_vector: u32,
    /// The lane counts of scalable vectors, and the widest of them in bits.
    pub scalable_lanes: &'static [u32],
    pub widest_scalable_vector: u32,
}

pub const SCOPES: [Scope; 3] = [
    Scope {
        name: "aarch64",
        triples: &["aarch64", "aarch64_be-linux-gnu", "arm64-apple-ios", "arm64e-apple-ios"],
        bases: &[
            ("aarch64", "", ""),
            ("aarch64", "", "+v9.5a,+sve2,+sme,+cssc,+mops,+lse128,+rcpc3,+aes,+fprcvt"),
            ("aarch64", "", "+fullfp16,+strict-align,+outline-atomics"),
        ],
        switches: &["fullfp16", "cssc", "strict-align", "sve", "sme", "neon", "fp-armv8", "lse2", "rcpc3", "fprcvt"],
        fixed: &[],
        scalars: &[1, 8, 16, 32, 64, 128],
        address_spaces: &[0],
        lanes: &[2, 4, 8, 16],
        widest_vector: 256,
        scalable_lanes: &[2, 4, 8, 16],
        widest_scalable_vector: 128,
    },
    Scope {
        name: "riscv",
        triples: &["riscv64", "riscv32"],
        bases: &[
            ("riscv64", "", ""),
            ("riscv32", "", "+m,+a,+f,+zve32x"),
            ("riscv64", "", "+m,+a,+d,+v,+zvfh,+zfh,+zfa,+zba,+zbb,+zbs,+zbkb"),
            ("riscv32", "", "+m,+a,+d,+v,+zvfh,+zfh,+zfa,+zba,+zbb,+zbs,+zbkb"),
        ],
        switches: &[
            "m",
            "zmmul",
            "a",
            "f",
            "d",
            "zfh",
            "zfhmin",
            "zfa",
            "v",
            "zve32x",
            "zve32f",
            "zve64x",
            "zvfh",
            "zba",
            "zbb",
            "zbs",
            "zbkb",
            "unaligned-scalar-mem",
            "xtheadbb",
        ],
        fixed: &["32bit", "64bit", "i", "e"],
        scalars: &[1, 8, 16, 32, 64, 128],
        address_spaces: &[0],
        lanes: &[2, 4, 8, 16],
        widest_vector: 128,
        scalable_lanes: &[1, 2, 4, 8, 16, 32, 64],
        widest_scalable_vector: 512,
    },
    Scope {
        name: "amdgpu",
        triples: &["amdgcn", "amdgcn-amd-amdhsa", "amdgcn-mesa-mesa3d", "amdgcn--amdpal"],
        bases: &[
            ("amdgcn", "tahiti", ""),
            ("amdgcn", "fiji", ""),
            ("amdgcn-amd-amdhsa", "gfx942", ""),
            ("amdgcn-amd-amdhsa", "gfx1250", ""),
        ],
        switches: &["unaligned-access-mode", "enable-ds128", "enable-flat-scratch", "real-true16", "cumode", "xnack"],
        fixed: &["trap-handler", "wavefrontsize16", "wavefrontsize32", "wavefrontsize64"],
        scalars: &[1, 8, 16, 32, 64, 96, 128, 256, 512],
        address_spaces: &[0, 1, 2, 3, 4, 5, 6],
        lanes: &[2, 3, 4, 6, 8, 16, 32],
        widest_vector: 1024,
        scalable_lanes: &[],
        widest_scalable_vector: 0,
    },
];
