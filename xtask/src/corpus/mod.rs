//! Real programs, as the bitcode and MIR that measurements start from. All of it is cached in `target/xtask`.

mod bitcode;
mod pipeline;
mod program;

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use xshell::cmd;

pub use pipeline::{PIPELINES, Pipeline};
pub use program::Program;

use crate::llvm::tool;
use crate::process::{cached, capture};
use crate::product::Product;

/// What `code` and `bench` are run on.
#[derive(clap::Args, Default)]
pub struct Selection {
    /// bzip2, lua, lz4, sqlite, webp, zlib, zstd, libclc, or csmith:FIRST-LAST for random programs. By default, all but csmith.
    pub programs: Vec<String>,
    /// The targets. By default, the three that optimize.
    #[arg(long = "target", value_name = "TARGET", value_parser = PIPELINES.each_ref().map(|pipeline| pipeline.name))]
    pub targets: Vec<String>,
    /// Use only these passes of ours.
    #[arg(long = "pass", value_name = "PASS")]
    pub passes: Vec<String>,
    /// The gicombine command to use, in place of a fresh release build.
    #[arg(long, value_name = "PATH")]
    pub tool: Option<PathBuf>,
}

impl Selection {
    /// Whether `pass` is chosen, and the product has it.
    pub fn includes(&self, product: &Product, pass: &str) -> bool {
        product.has_pass(pass) && (self.passes.is_empty() || self.passes.iter().any(|chosen| chosen == pass))
    }

    /// Each chosen program on each chosen target that has a chosen pass.
    pub fn jobs(&self, product: &Product) -> Result<Vec<Job>> {
        for pass in &self.passes {
            ensure!(product.has_pass(pass), "gicombine has no pass `{pass}`");
        }
        let mut programs: Vec<_> = Program::all().filter(|_| self.programs.is_empty()).collect();
        for name in &self.programs {
            programs.extend(Program::named(name)?);
        }
        let is_chosen = |pipeline: &&Pipeline| {
            let is_default = self.targets.is_empty() && !pipeline.flags.contains(&"-O0");
            let mut passes = pipeline.stages.iter().flat_map(|stage| stage.passes.iter().chain(stage.own_passes));
            (is_default || self.targets.iter().any(|name| name == pipeline.name))
                && passes.any(|pass| self.includes(product, pass))
        };
        let inputs = fingerprint()?;
        let mut jobs: Vec<Job> = Vec::new();
        for program in programs {
            for pipeline in PIPELINES.iter().filter(is_chosen) {
                let folder = crate::build_folder().join(format!("xtask/{inputs:016x}/{program}/{}", pipeline.name));
                let is_new = jobs.iter().all(|job| job.folder != folder);
                if is_new && matches!(program, Program::Libclc) == pipeline.qemu.is_none() {
                    std::fs::create_dir_all(&folder)?;
                    jobs.push(Job { program, pipeline, folder });
                }
            }
        }
        ensure!(!jobs.is_empty(), "none of these programs is compiled for these targets with these passes");
        Ok(jobs)
    }
}

/// The folder of the programs' `main` functions.
fn drivers() -> PathBuf {
    crate::root().join("xtask/programs")
}

/// A hash of all that the cached files depend on, so that a stale one is never used.
fn fingerprint() -> Result<u64> {
    let (shell, llc, mut hasher) = (crate::shell()?, tool("llc"), DefaultHasher::new());
    capture(cmd!(shell, "{llc} --version"))?.output.lines().find(|line| line.contains("version")).hash(&mut hasher);
    [include_str!("bitcode.rs"), include_str!("pipeline.rs"), include_str!("program.rs")].hash(&mut hasher);
    for driver in shell.read_dir(drivers())? {
        shell.read_binary_file(driver)?.hash(&mut hasher);
    }
    Ok(hasher.finish())
}

/// One program for one target.
pub struct Job {
    pub program: Program,
    pub pipeline: &'static Pipeline,
    folder: PathBuf,
}

impl Job {
    /// A file in the job's own folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// The object file with the functions that are not measured. It exists if there are any.
    pub fn set_aside(&self) -> PathBuf {
        self.path("aside.o")
    }

    /// The functions that are measured.
    pub fn bitcode(&self, has_debug_info: bool) -> Result<PathBuf> {
        let name = if has_debug_info { "module-g.bc" } else { "module.bc" };
        cached(self.path(name), |module| bitcode::build(self, has_debug_info, module))
    }

    /// What LLVM's own pipeline hands to `pass`.
    pub fn mir_before(&self, pass: &str, has_debug_info: bool) -> Result<PathBuf> {
        cached(self.path(&format!("before-{pass}{}.mir", if has_debug_info { "-g" } else { "" })), |mir| {
            let (shell, llc, flags) = (crate::shell()?, tool("llc"), self.pipeline.global_isel_flags());
            let bitcode = self.bitcode(has_debug_info)?;
            capture(cmd!(shell, "{llc} {flags...} -stop-before={pass} {bitcode} -o {mir}")).map(drop)
        })
    }
}

impl fmt::Display for Job {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(&format!("{}/{}", self.program, self.pipeline.name))
    }
}
