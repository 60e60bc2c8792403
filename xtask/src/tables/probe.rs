//! The Rust side of `xtask/probe/probe.cpp`, which asks LLVM.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use xshell::cmd;

use super::queries::Query;
use crate::{build_folder, llvm, root, shell};

/// The compiled probe.
pub struct Probe(PathBuf);

/// LLVM's description of an instruction.
pub struct Opcode {
    pub name: String,
    pub number: u32,
    pub results: usize,
    /// For each operand, the digit of its type index or `-`.
    pub type_indices: String,
    pub properties: String,
}

impl Opcode {
    /// Whether it has one of the properties that the probe prints, such as `reads` or `variadic`.
    pub fn is(&self, property: &str) -> bool {
        self.properties.split(' ').any(|word| word == property)
    }
}

/// The arguments of `-mtriple`, `-mcpu` and `-mattr`.
#[derive(Clone, Debug)]
pub struct Flags {
    pub triple: &'static str,
    pub cpu: String,
    pub features: String,
}

/// What LLVM makes of one set of flags.
pub struct Sample {
    pub flags: Flags,
    pub features: BTreeSet<String>,
    /// For each query, `L` for legal, `C` for custom, or `.`.
    pub answers: Vec<u8>,
}

impl Probe {
    /// Compiles the probe, unless that was done since it last changed.
    pub fn build() -> Result<Self> {
        let source = root().join("xtask/probe/probe.cpp");
        let program = shell()?.create_dir(build_folder().join("xtask"))?.join("probe");
        let modified = |path: &PathBuf| path.metadata().and_then(|data| data.modified()).ok();
        if modified(&program) < modified(&source) {
            llvm::compile(&source, &program)?;
        }
        Ok(Self(program))
    }

    /// Runs commands. LLVM's warnings about odd mixes of features are shown only if it gives up.
    fn ask(&self, commands: &str) -> Result<String> {
        let (shell, program) = (shell()?, &self.0);
        let output = cmd!(shell, "{program}").stdin(commands).ignore_status().output()?;
        ensure!(output.status.success(), "the probe failed:\n{}", String::from_utf8_lossy(&output.stderr));
        Ok(String::from_utf8(output.stdout)?)
    }

    /// The target's `cpus` or `features`, each with all the features that it turns on.
    pub fn list(&self, what: &str, triple: &str) -> Result<Vec<(String, String)>> {
        let text = self.ask(&format!("{what}\t{triple}"))?;
        Ok(text.lines().filter_map(|line| line.split_once('\t')).map(|(name, on)| (name.into(), on.into())).collect())
    }

    /// Every instruction of the target, the generic ones included.
    pub fn opcodes(&self, triple: &str) -> Result<Vec<Opcode>> {
        let parse = |line: &str| {
            let [name, number, results, type_indices, properties] = line.split('\t').collect::<Vec<_>>()[..] else {
                return None;
            };
            Some(Opcode {
                name: name.into(),
                number: number.parse().ok()?,
                results: results.parse().ok()?,
                type_indices: type_indices.into(),
                properties: properties.into(),
            })
        };
        let text = self.ask(&format!("opcodes\t{triple}"))?;
        text.lines().map(|line| parse(line).with_context(|| format!("the probe printed `{line}`"))).collect()
    }

    /// Puts every query to every subtarget that LLVM accepts.
    pub fn sample(&self, subtargets: Vec<Flags>, queries: &[Query<'_>]) -> Result<Vec<Sample>> {
        let mut commands = String::new();
        for query in queries {
            write!(commands, "query\t{}\t", query.opcode.number)?;
            query.types.iter().try_for_each(|ty| write!(commands, "{ty} "))?;
            if let Some(memory) = query.memory {
                write!(commands, "\t{} {} {}", memory.ty, 1 << memory.log_align, u8::from(memory.is_atomic))?;
            }
            commands.push('\n');
        }
        for Flags { triple, cpu, features } in &subtargets {
            writeln!(commands, "subtarget\t{triple}\t{cpu}\t{features}")?;
        }
        let text = self.ask(&commands)?;
        ensure!(text.lines().count() == subtargets.len(), "the probe skipped a subtarget");
        let samples =
            subtargets.into_iter().zip(text.lines()).filter(|(_, line)| *line != "refused").map(|(flags, line)| {
                let (features, answers) = line.split_once('\t').context("the probe printed no answers")?;
                Ok(Sample { flags, features: features.split(' ').map(String::from).collect(), answers: answers.into() })
            });
        samples.collect()
    }
}
