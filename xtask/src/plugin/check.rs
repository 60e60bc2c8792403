//! Tries the plugin in clang and llc, as its manual says to.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use xshell::{Cmd, Shell, cmd};

use crate::corpus::{Job, Selection};
use crate::llvm::tool;
use crate::process::capture;
use crate::product::Product;

/// A triple, its flags and its emulator.
const RUNNABLE: [(&str, &[&str], &[&str]); 2] = [
    ("aarch64-linux-gnu", &[], &["qemu-aarch64"]),
    // Debian's linker cannot read the relocations that relaxation puts in exception tables and debug information.
    ("riscv64-linux-gnu", &["-march=rv64gcv", "-mno-relax"], &["qemu-riscv64", "-cpu", "rv64,v=true,vext_spec=v1.0"]),
];
const VERIFY: &[&str] = &["-mllvm", "-verify-machineinstrs"];
const LEVELS: [&[&str]; 3] = [&["-O0"], &["-O2"], &["-Os", "-g"]];

type Trial<C> = fn(&C, &Shell) -> Result<()>;

pub struct Check<'a> {
    pub plugin: &'a Path,
    pub example: &'a Path,
    pub product: &'a Product,
    pub scratch: &'a Path,
}

impl Check<'_> {
    /// Runs every check, and names all that fail.
    pub fn run(&self) -> Result<()> {
        let checks: [(&str, Trial<Self>); 8] = [
            ("the plugin makes what the command makes", Self::agrees_with_the_command),
            ("C and C++ print what they should", Self::programs_run),
            ("OpenCL compiles", Self::kernel_compiles),
            ("AMDGPU's floating-point mode is heeded", Self::heeds_the_mode),
            ("only our combiners run, and only on our targets", Self::replaces_llvms_combiners),
            ("the flags work", Self::takes_flags),
            ("bisect works", Self::bisects),
            ("a crate builds its own plugin", Self::example_fires),
        ];
        let failure = |(name, check): &(_, Trial<Self>)| {
            let error = crate::shell().and_then(|shell| check(self, &shell)).err();
            println!("{}: {name}", if error.is_some() { "FAILED" } else { "ok" });
            Some(format!("{name}: {:#}", error?))
        };
        let failures: Vec<_> = checks.par_iter().with_max_len(1).filter_map(failure).collect();
        ensure!(failures.is_empty(), failures.join("\n"));
        Ok(())
    }

    fn clang<'s>(&self, shell: &'s Shell) -> Cmd<'s> {
        let (clang, plugin) = (tool("clang"), self.plugin);
        cmd!(shell, "{clang} -w -fglobal-isel -fplugin={plugin}")
    }

    /// Compiles `multiply.ll` to assembly on standard output.
    fn llc<'s>(&self, shell: &'s Shell, flags: &str) -> Cmd<'s> {
        let (llc, plugin, input) = (tool("llc"), self.plugin, sample("multiply.ll"));
        cmd!(shell, "{llc} -load={plugin} -global-isel -gicombine-flags={flags} {input} -o -")
    }

    fn programs_run(&self, shell: &Shell) -> Result<()> {
        let (object, program) = (&self.scratch.join("sample.o"), &self.scratch.join("sample"));
        for ((triple, flags, qemu), source) in
            RUNNABLE.into_iter().flat_map(|target| ["features.c", "exceptions.cpp"].map(|name| (target, sample(name))))
        {
            let output = |clang: Cmd<'_>| {
                capture(clang.args([&format!("--target={triple}"), "-c", "-o"]).arg(object).arg(&source).args(flags))?;
                capture(cmd!(shell, "{triple}-g++ -static {object} -o {program}"))?;
                anyhow::Ok(capture(cmd!(shell, "timeout 60 {qemu...} {program}"))?.output)
            };
            let expected = output(shell.cmd(tool("clang")).args(["-w", "-O2", "-fno-global-isel"]))?;
            for level in LEVELS {
                // With `-g`, LLVM's RISC-V legalizer leaves debug values that its verifier rejects, whoever combines.
                let is_verifiable = !(triple.starts_with("riscv") && level.contains(&"-g"));
                let found = output(self.clang(shell).args(level).args(if is_verifiable { VERIFY } else { &[] }))?;
                ensure!(found == expected, "{} prints something else on {triple} at {level:?}", source.display());
            }
        }
        Ok(())
    }

    fn kernel_compiles(&self, shell: &Shell) -> Result<()> {
        for level in LEVELS {
            let target = ["--target=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-nogpulib", "-S", "-o", "-"];
            let compile = || capture(self.clang(shell).args(VERIFY).args(target).args(level).arg(sample("kernel.cl")));
            ensure!(compile()?.output == compile()?.output, "two runs at {level:?} differ");
        }
        Ok(())
    }

    /// Only one of the sample's two functions may have its minimum and maximum become a clamp.
    fn heeds_the_mode(&self, shell: &Shell) -> Result<()> {
        let (llc, plugin, input) = (tool("llc"), self.plugin, sample("modes.ll"));
        let llc = || cmd!(shell, "{llc} -load={plugin} -global-isel -mcpu=gfx942 -o -");
        let mir = capture(llc().arg("-stop-after=regbankselect").arg(&input))?.output;
        // In MIR the mode is stated, and the attribute no longer counts.
        let stated = self.scratch.join("modes.mir");
        shell.write_file(&stated, mir.replace("amdgpu-dx10-clamp", "unused"))?;
        for llc in [llc().arg(&input), llc().arg("-start-after=regbankselect").arg(&stated)] {
            let code = capture(llc)?.output;
            ensure!(code.lines().filter(|line| line.ends_with(" clamp")).count() == 1, "{code}");
        }
        Ok(())
    }

    fn replaces_llvms_combiners(&self, shell: &Shell) -> Result<()> {
        for triple in ["aarch64", "riscv64", "amdgcn-amd-amdhsa", "x86_64"] {
            for level in ["-O0", "-O2"] {
                let llc = self.llc(shell, "").args([level, "-time-passes", "-mtriple", triple]);
                let report = capture(llc)?.errors;
                let is_llvms = |row: &&str| {
                    ["LegalizerCombiner", "BankCombiner", "LegalizerLowering"].iter().any(|end| row.ends_with(end))
                };
                let (has_ours, theirs) = (report.contains("  gicombine: "), report.lines().find(is_llvms));
                ensure!(has_ours == (triple != "x86_64"), "on {triple} at {level}, the passes are:\n{report}");
                ensure!(!has_ours || theirs.is_none(), "on {triple} at {level}, this still runs: {theirs:?}");
                let lowers = report.contains("riscv-postlegalizer-lowering");
                ensure!(lowers == (triple == "riscv64"), "on {triple} at {level}, the passes are:\n{report}");
            }
        }
        Ok(())
    }

    fn takes_flags(&self, shell: &Shell) -> Result<()> {
        let traced = capture(self.llc(shell, "-trace -stats"))?;
        ensure!(traced.errors.contains("G_SHL") && traced.errors.contains("mul_to_shl"), "{}", traced.errors);
        let unfired = capture(self.llc(shell, "-stats -aarch64prelegalizercombiner-disable-rule=mul_to_shl"))?;
        ensure!(!unfired.errors.contains("mul_to_shl"), "a rule that is off fires");
        let elsewhere = self.llc(shell, "").env("GICOMBINE_BISECT", self.scratch.join("missing"));
        ensure!(capture(elsewhere)?.output == traced.output, "the environment changes the code");
        for (flags, cause) in [("-tracee", "--trace"), ("-aarch64-prelegalizer-combiner-disable-rule=nope", "`nope`")] {
            let done = self.llc(shell, flags).quiet().ignore_status().output()?;
            let errors = String::from_utf8_lossy(&done.stderr);
            ensure!(done.status.code() == Some(1) && errors.contains(cause), "{flags}: {}: {errors}", done.status);
        }
        Ok(())
    }

    fn bisects(&self, shell: &Shell) -> Result<()> {
        let (gicombine, llc, plugin, input) = (&self.product.path, tool("llc"), self.plugin, sample("multiply.ll"));
        let script =
            r#""$0" -load="$1" -global-isel -gicombine-flags=-bisect -stop-after=legalizer "$2" -o - | grep G_MUL"#;
        let verdict = capture(cmd!(shell, "{gicombine} bisect -- sh -c {script} {llc} {plugin} {input}"))?.output;
        ensure!(verdict.contains("mul_to_shl"), "{verdict}");
        Ok(())
    }

    fn example_fires(&self, shell: &Shell) -> Result<()> {
        let (llc, example) = (tool("llc"), self.example);
        let flags = ["-global-isel", "-time-passes", "examples/own-plugin/sum.ll", "-o", "-"];
        let printed = capture(cmd!(shell, "{llc} -load={example} {flags...}"))?;
        ensure!(printed.output.contains("add\tw0") && !printed.output.contains("eor"), "{}", printed.output);
        ensure!(printed.errors.contains("gicombine: aarch64-prelegalizer-combiner"), "the shipped passes do not run");
        Ok(())
    }

    /// Both hosts run the same passes, so any difference is a mistake in loading or in writing back.
    fn agrees_with_the_command(&self, shell: &Shell) -> Result<()> {
        let selection = Selection { programs: vec!["zlib".into(), "csmith:1".into()], ..Selection::default() };
        for job in selection.jobs(self.product)? {
            for passes in job.pipeline.stages.iter().map(|stage| stage.passes) {
                if passes.iter().all(|pass| self.product.has_pass(pass)) {
                    self.compare(shell, &job, passes).with_context(|| format!("{job}, {passes:?}"))?;
                }
            }
        }
        Ok(())
    }

    fn compare(&self, shell: &Shell, job: &Job, passes: &[&str]) -> Result<()> {
        let (llc, gicombine, plugin) = (tool("llc"), &self.product.path, self.plugin);
        let (first, last, list) = (passes[0], passes[passes.len() - 1], passes.join(","));
        let (input, flags) = (job.mir_before(first, false)?, job.pipeline.flags);
        let by_command = capture(cmd!(shell, "{gicombine} {flags...} -run-pass={list} {input}"))?.output;
        let flags = job.pipeline.global_isel_flags();
        let llc = cmd!(shell, "{llc} -load={plugin} {flags...} -start-before={first} -stop-after={last} {input} -o -");
        let by_plugin = capture(llc.arg("-verify-machineinstrs"))?.output;
        let (expected, found) = (instructions(&by_command), instructions(&by_plugin));
        let difference = expected.iter().zip(&found).find(|(expected, found)| expected != found);
        ensure!(difference.is_none(), "the command and the plugin differ: {difference:#?}");
        ensure!(!found.is_empty() && expected.len() == found.len(), "the functions differ in length");
        Ok(())
    }
}

/// The lines of a MIR file's bodies, with each function's registers and metadata numbered in order of appearance.
fn instructions(mir: &str) -> Vec<String> {
    let mut lines = Vec::new();
    for body in mir.split("\nbody: ").skip(1).map(|rest| rest.split("\n...").next().unwrap_or(rest)) {
        let mut numbers = HashMap::new();
        for line in body.lines().filter(|line| line.starts_with("    ") && !line.contains("successors:")) {
            let (mut renamed, mut sigil) = (String::new(), ' ');
            for piece in line.trim().split_inclusive(['%', '!']) {
                let rest = if sigil == ' ' { piece } else { piece.trim_start_matches(|c: char| c.is_ascii_digit()) };
                if rest.len() < piece.len() {
                    let next = numbers.len();
                    renamed += &numbers.entry((sigil, &piece[..piece.len() - rest.len()])).or_insert(next).to_string();
                }
                renamed += rest;
                sigil = piece.chars().next_back().unwrap_or(' ');
            }
            lines.extend((!renamed.is_empty()).then_some(renamed));
        }
    }
    lines
}

fn sample(name: &str) -> PathBuf {
    crate::root().join("tools/plugin/samples").join(name)
}
