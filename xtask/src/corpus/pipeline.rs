//! The ways that llc is run, and where the combiners stand in each.

/// One target at one level of optimization.
pub struct Pipeline {
    pub name: &'static str,
    pub triple: &'static str,
    /// The level, CPU and features. llc needs them again whenever it reads MIR.
    pub flags: &'static [&'static str],
    pub stages: &'static [Stage],
    /// The emulator, if programs can be run.
    pub qemu: Option<&'static str>,
    /// The starts of the mnemonics that divide. Smaller code must not be bought with them.
    pub divisions: &'static [&'static str],
}

/// Combiners with no other pass between them.
pub struct Stage {
    pub passes: &'static [&'static str],
    /// Passes that LLVM lacks, which run after the others.
    pub own_passes: &'static [&'static str],
}

const fn stage(passes: &'static [&'static str]) -> Stage {
    Stage { passes, own_passes: &[] }
}

const AARCH64: Pipeline = Pipeline {
    name: "aarch64",
    triple: "aarch64-linux-gnu",
    flags: &["-O2"],
    stages: &[
        stage(&["aarch64-prelegalizer-combiner"]),
        stage(&["aarch64-postlegalizer-combiner", "aarch64-postlegalizer-lowering"]),
    ],
    qemu: Some("qemu-aarch64"),
    divisions: &["sdiv", "udiv"],
};

const RISCV64: Pipeline = Pipeline {
    name: "riscv64",
    triple: "riscv64-linux-gnu",
    flags: &["-O2", "-mattr=+m,+a,+f,+d,+c"],
    stages: &[
        stage(&["riscv-prelegalizer-combiner"]),
        Stage { passes: &["riscv-postlegalizer-combiner"], own_passes: &["riscv-postlegalizer-lowering"] },
    ],
    qemu: Some("qemu-riscv64"),
    divisions: &["div", "rem"],
};

/// At `-O0` little else has run, which leaves the artifact combiner the most to do.
pub static PIPELINES: [Pipeline; 5] = [
    AARCH64,
    RISCV64,
    Pipeline {
        name: "amdgpu",
        triple: "amdgcn-amd-amdhsa",
        flags: &["-O2", "-mcpu=gfx942"],
        stages: &[
            stage(&["amdgpu-prelegalizer-combiner"]),
            stage(&["amdgpu-postlegalizer-combiner"]),
            stage(&["amdgpu-regbank-combiner"]),
        ],
        qemu: None,
        divisions: &["v_div_scale_", "v_rcp_iflag_"],
    },
    Pipeline {
        name: "aarch64-O0",
        flags: &["-O0"],
        stages: &[
            Stage { passes: &["aarch64-O0-prelegalizer-combiner"], own_passes: &["artifact-combiner"] },
            stage(&["aarch64-postlegalizer-lowering"]),
        ],
        ..AARCH64
    },
    Pipeline {
        name: "riscv64-O0",
        flags: &["-O0", "-mattr=+m,+a,+f,+d,+c"],
        stages: &[Stage { passes: &["riscv-O0-prelegalizer-combiner"], own_passes: &["artifact-combiner"] }],
        ..RISCV64
    },
];

impl Pipeline {
    /// LLVM's combiners, in order.
    pub fn passes(&self) -> impl Iterator<Item = &'static str> {
        self.stages.iter().flat_map(|stage| stage.passes).copied()
    }

    /// llc's flags for SelectionDAG. Stack colouring crashes on a function that was read back from MIR text.
    pub fn selection_dag_flags(&self) -> Vec<&'static str> {
        [self.flags, &["-relocation-model=pic", "-no-stack-coloring", "-global-isel=0"]].concat()
    }

    /// llc's flags for GlobalISel, which then warns of each function that it hands to SelectionDAG.
    pub fn global_isel_flags(&self) -> Vec<&'static str> {
        [self.flags, &["-relocation-model=pic", "-no-stack-coloring", "-global-isel", "-global-isel-abort=2"]].concat()
    }
}
