//! Where a small function is loaded: a target, a subtarget and a pass.

use std::cell::RefCell;

use anyhow::{Context, anyhow};
use combine_dsl::Program;
use combiner_runtime::ir::Function;
use combiner_runtime::pass::Pass;
use combiner_runtime::target::Target;
use combiner_runtime::text::{MirFile, Options, Reader, ReaderCache};
use gicombine_interpreter::Interpreter;
use rustc_hash::FxHashMap;

/// Subtargets that differ in what rules ask about, the plainest of each target first.
const MACHINES: &[(&str, &str, &str)] = &[
    ("aarch64", "", ""),
    ("aarch64", "", "+fullfp16,+dotprod,+sve,+cssc"),
    ("aarch64", "", "+strict-align,-neon"),
    ("aarch64_be", "", ""),
    ("arm64-apple-darwin", "", ""),
    ("riscv64", "", ""),
    ("riscv64", "", "+m,+d,+zfh,+zbb,+v"),
    ("riscv32", "", "+m,+d"),
    ("amdgcn", "gfx900", ""),
    ("amdgcn", "gfx600", ""),
    ("amdgcn", "gfx803", ""),
    ("amdgcn", "gfx1030", ""),
    ("amdgcn", "gfx1200", ""),
];

/// `-mtriple`, `-mcpu` and `-mattr`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct Machine {
    pub triple: String,
    pub cpu: String,
    pub features: String,
}

impl Machine {
    /// The subtargets of `target` that random functions are tried on.
    pub fn known(target: &Target) -> Vec<Self> {
        let own = MACHINES.iter().filter(|(triple, ..)| target.accepts(triple));
        own.map(|&(triple, cpu, features)| Self { triple: triple.into(), cpu: cpu.into(), features: features.into() })
            .collect()
    }
}

/// All that surrounds a function's body.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Setting {
    /// The subtarget.
    pub machine: Machine,
    /// The lines of the IR module, if there is one. It must define `@f`.
    pub module: Vec<String>,
    /// More lines of the function's header.
    pub keys: Vec<String>,
}

impl Setting {
    /// A MIR file with this body.
    pub fn file(&self, body: &[String]) -> String {
        let mut text = String::new();
        if !self.module.is_empty() {
            text += "--- |\n";
            text.extend(self.module.iter().flat_map(|line| ["  ", line, "\n"]));
            text += "...\n";
        }
        text += "---\nname: f\n";
        text.extend(self.keys.iter().flat_map(|line| [line, "\n"]));
        text +=
            if body.first().is_some_and(|line| line.starts_with("bb.")) { "body: |\n" } else { "body: |\n  bb.0:\n" };
        text.extend(body.iter().flat_map(|line| [if line.starts_with("bb.") { "  " } else { "    " }, line, "\n"]));
        text
    }
}

/// Targets with their checked rules.
pub struct Bench {
    /// The targets.
    pub targets: Vec<(&'static Target, Program)>,
    caches: RefCell<FxHashMap<Machine, ReaderCache>>,
}

/// A function that has been read.
pub struct Loaded<'a> {
    /// Its target.
    pub target: &'static Target,
    /// What runs it. It has the target's checked rules and the subtarget.
    pub interpreter: Interpreter<'a>,
    /// What read it, and has the names in it.
    pub reader: &'a Reader<'a>,
    /// The function.
    pub function: Function,
}

impl Bench {
    /// Checks the rules of `targets` again.
    ///
    /// # Errors
    /// Only if this checker is not the one that they were built with.
    pub fn new(targets: &[&'static Target]) -> anyhow::Result<Self> {
        let targets = targets.iter().map(|&target| Ok((target, gicombine_prover::program_of(target)?)));
        Ok(Self { targets: targets.collect::<anyhow::Result<_>>()?, caches: RefCell::default() })
    }

    /// The target that takes a triple.
    ///
    /// # Errors
    /// If there is none.
    pub fn target(&self, triple: &str) -> anyhow::Result<&(&'static Target, Program)> {
        let found = self.targets.iter().find(|(target, _)| target.accepts(triple));
        found.with_context(|| format!("no target takes the triple `{triple}`"))
    }

    /// Reads a function, and hands it to `work`.
    ///
    /// # Errors
    /// If the setting or the body is wrong.
    pub fn load<T>(&self, setting: &Setting, body: &[String], work: impl FnOnce(Loaded<'_>) -> T) -> anyhow::Result<T> {
        let Machine { triple, cpu, features } = setting.machine.clone();
        let (target, program) = self.target(&triple)?;
        let cache = self.caches.borrow_mut().remove(&setting.machine);
        if cache.is_none() {
            target.subtarget(&triple, &cpu, &features).map_err(|message| anyhow!(message))?;
        }
        let (options, text) =
            (Options { triple, cpu, features, simplify: true, ..Options::default() }, setting.file(body));
        let quote = |error: combiner_runtime::text::Error| {
            anyhow!("{}, in `{}`", error.message, text.lines().nth(error.line - 1).unwrap_or_default().trim())
        };
        let file = MirFile::split(&text).map_err(quote)?;
        let (mut reader, mut function) =
            (Reader::new(&file, target, &options).with_cache(cache.unwrap_or_default()), Function::default());
        let read = reader.read(file.functions().first().context("there is no function")?, &mut function);
        let result = read.map_err(quote).map(|()| {
            let interpreter = Interpreter { program, subtarget: reader.subtarget() };
            work(Loaded { target, interpreter, reader: &reader, function })
        });
        self.caches.borrow_mut().insert(setting.machine.clone(), reader.into_cache());
        result
    }
}

impl Loaded<'_> {
    /// The lines of `function`, which is the loaded one or was made from it.
    pub fn body(&self, function: &Function) -> Vec<String> {
        let mut text = String::new();
        self.reader.print(function, &mut text);
        let lines = text.lines().skip_while(|line| !line.starts_with("body:")).skip(1).map(str::trim);
        let mut lines: Vec<_> = lines.filter(|line| !matches!(*line, "" | "...")).map(str::to_owned).collect();
        if function.blocks().len() == 1 && lines.first().is_some_and(|line| line == "bb.0:") {
            lines.remove(0);
        }
        lines
    }
}

/// The passes of `target` that hold a rule. One that runs before the legalizer, when optimizing, comes first.
pub fn passes_with(target: &Target, rule: &str) -> Vec<&'static Pass> {
    let mut passes = target.rules.passes.to_vec();
    passes.retain(|pass| pass.rules.iter().any(|own| own.name == rule));
    passes.sort_by_key(|pass| (*pass.stages.start(), pass.always_runs));
    passes
}
