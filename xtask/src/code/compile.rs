//! Compiles a job to an object file, then sizes and runs it.

use std::path::{Path, PathBuf};

use anyhow::Result;
use xshell::cmd;

use crate::corpus::{Job, Pipeline};
use crate::llvm::tool;
use crate::process::{cached, capture};

/// What an object file holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Size {
    pub instructions: usize,
    /// Divisions, and calls that copy or fill memory.
    pub costly: usize,
    /// Functions that GlobalISel handed to SelectionDAG.
    pub fallbacks: usize,
}

/// An object file, with what llc said beside it.
pub struct Object(PathBuf);

/// Runs one combiner, given its name, input and output, or says that it is left to llc.
pub type Combine<'a> = &'a dyn Fn(&str, &Path, &Path) -> Result<bool>;

impl Object {
    /// What SelectionDAG makes of the job.
    pub fn by_selection_dag(job: &Job) -> Result<Self> {
        let compile = |object: &Path| {
            let (shell, llc, flags) = (crate::shell()?, tool("llc"), job.pipeline.selection_dag_flags());
            let bitcode = job.bitcode(false)?;
            let log = capture(cmd!(shell, "{llc} {flags...} -filetype=obj {bitcode} -o {object}"))?.errors;
            Ok(shell.write_file(job.path("sdag.log"), log)?)
        };
        cached(job.path("sdag.o"), compile).map(Self)
    }

    /// What GlobalISel makes of it with LLVM's own combiners, through the same text as ours.
    pub fn by_global_isel(job: &Job) -> Result<Self> {
        cached(job.path("gisel.o"), |object| through_text(job, "gisel", &|_, _, _| Ok(false), object)).map(Self)
    }

    /// What GlobalISel makes of it with our combiners.
    pub fn by_us(job: &Job, combine: Combine<'_>) -> Result<Self> {
        let object = Self::last_by_us(job);
        through_text(job, "ours", combine, &object.0).map(|()| object)
    }

    /// What [`Self::by_us`] last gave.
    pub fn last_by_us(job: &Job) -> Self {
        Self(job.path("ours.o"))
    }

    pub fn disassemble(&self) -> Result<String> {
        let (shell, objdump, object) = (crate::shell()?, tool("llvm-objdump"), &self.0);
        Ok(capture(cmd!(shell, "{objdump} -dr --no-show-raw-insn --no-leading-addr {object}"))?.output)
    }

    pub fn size(&self, pipeline: &Pipeline) -> Result<Size> {
        let fallbacks = std::fs::read_to_string(self.0.with_extension("log"))?.matches("used fallback path").count();
        Ok(Size { fallbacks, ..count(&self.disassemble()?, pipeline.divisions) })
    }

    /// How many instructions the program that [`Self::run`] linked executes, the C library's among them.
    pub fn executed(&self, qemu: &str, counter: &Path) -> Result<f64> {
        let (shell, program) = (crate::shell()?, self.0.with_extension("exe"));
        Ok(capture(cmd!(shell, "{qemu} -plugin {counter} {program}"))?.errors.trim().parse()?)
    }

    /// Links the program, and gives what it prints within `seconds`.
    pub fn run(&self, job: &Job, qemu: &str, seconds: &str) -> Result<String> {
        let (shell, triple, object) = (crate::shell()?, job.pipeline.triple, &self.0);
        let (program, aside) = (object.with_extension("exe"), Some(job.set_aside()).filter(|aside| aside.exists()));
        capture(cmd!(shell, "{triple}-gcc -static {object} {aside...} -lm -o {program}"))?;
        Ok(capture(cmd!(shell, "timeout {seconds} {qemu} {program}"))?.output)
    }
}

/// Builds the plugin that has qemu count instructions.
pub fn build_counter() -> Result<PathBuf> {
    let (shell, compiler, plugin) = (crate::shell()?, tool("clang++"), crate::build_folder().join("xtask/count.so"));
    capture(cmd!(shell, "{compiler} -O2 -shared -fPIC -Wall -Wextra -Werror xtask/probe/count.cpp -o {plugin}"))?;
    Ok(plugin)
}

/// Lets llc run everything but the combiners that `combine` takes. llc verifies all the MIR that it reads.
fn through_text(job: &Job, label: &str, combine: Combine<'_>, object: &Path) -> Result<()> {
    let (shell, llc, pipeline) = (crate::shell()?, tool("llc"), job.pipeline);
    let (flags, gisel_flags) = (pipeline.flags, &pipeline.global_isel_flags());
    let mut mir = job.mir_before(pipeline.stages[0].passes[0], false)?;
    let mut log = String::new();
    for (index, stage) in pipeline.stages.iter().enumerate() {
        for &pass in stage.passes.iter().chain(stage.own_passes) {
            let combined = job.path(&format!("{label}-after-{pass}.mir"));
            if !combine(pass, &mir, &combined)? {
                if stage.own_passes.contains(&pass) {
                    continue;
                }
                capture(cmd!(shell, "{llc} {flags...} -run-pass={pass} {mir} -o {combined}"))?;
            }
            mir = combined;
        }
        let (goal, output) = match pipeline.stages.get(index + 1).map(|next| next.passes[0]) {
            Some(next) => (format!("-stop-before={next}"), job.path(&format!("{label}-before-{next}.mir"))),
            None => ("-filetype=obj".into(), object.to_owned()),
        };
        let last = stage.passes[stage.passes.len() - 1];
        log = capture(cmd!(shell, "{llc} {gisel_flags...} -start-after={last} {goal} {mir} -o {output}"))?.errors;
        mir = output;
    }
    Ok(shell.write_file(job.path(&format!("{label}.log")), log)?)
}

/// Counts the instructions of a disassembly, without AMDGPU's padding.
fn count(listing: &str, divisions: &[&str]) -> Size {
    let mut size = Size::default();
    for line in listing.lines().filter(|line| line.starts_with([' ', '\t'])) {
        let words: Vec<_> = line.split_whitespace().collect();
        match words[..] {
            [.., relocation, symbol] if relocation.starts_with("R_") => {
                let is_call = relocation.contains("CALL") || relocation.contains("JUMP");
                size.costly += usize::from(is_call && matches!(symbol, "memcpy" | "memmove" | "memset"));
            }
            ["s_nop" | "s_code_end", ..] => {}
            [mnemonic, ..] if mnemonic.starts_with(|letter: char| letter.is_ascii_lowercase()) => {
                size.instructions += 1;
                size.costly += usize::from(divisions.iter().any(|division| mnemonic.starts_with(division)));
            }
            _ => {}
        }
    }
    size
}

#[cfg(test)]
mod tests {
    use super::{Size, count};

    #[test]
    fn counts_instructions_but_not_labels_relocations_or_padding() {
        let listing = "a.o:\tfile format elf64\n\n<f>:\n  \tudiv\tw0, w0, w1\n  \tbl\t0x8 <f+0x8>\n\
                       \t\tR_AARCH64_CALL26\tmemcpy\n\ts_nop 0\n\t\t...\n  \tret\n";
        assert_eq!(count(listing, &["udiv"]), Size { instructions: 3, costly: 2, fallbacks: 0 });
    }
}
