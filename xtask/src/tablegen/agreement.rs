//! Runs each exported rule alone, in llc and in `gicombine`, on the same functions.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use xshell::cmd;

use super::dataflow::{self, Freezes};
use super::examples::{self, Example};
use crate::llvm;
use crate::process::capture;

/// A function, and its name: `RULE.EXAMPLE.VARIATION`.
type Named = (String, Example);

/// What became of one function.
struct Outcome {
    name: String,
    before: String,
    ours: String,
    theirs: String,
}

/// Gives how many of `rules` fire on some function, and agree on all.
pub fn compare(gicombine: &Path, pass: &Path, rules: &[&str]) -> Result<usize> {
    let shell = crate::shell()?;
    let listing = capture(cmd!(shell, "{gicombine} list"))?.output;
    let examples = examples::read(&crate::root().join("rules/rules"))?;
    let runner = Runner { gicombine, pass, listing: &listing };
    let mut subtargets: BTreeMap<&[String], Vec<Named>> = BTreeMap::new();
    for (index, example) in examples.iter().enumerate() {
        let Example { rule, flags, .. } = example;
        if let Some([pass, _]) = runner.switch(flags, rule).filter(|_| rules.contains(&rule.as_str())) {
            let example = if pass.contains("postlegalizer") { example.legalized() } else { example.clone() };
            let names = (0..).map(|variation| format!("{rule}.{index}.{variation}"));
            subtargets.entry(flags).or_default().extend(names.zip(example.variations()));
        }
    }
    let outcomes = subtargets.into_par_iter().map(|(flags, functions)| runner.run(flags, functions));
    let outcomes: Vec<_> = outcomes.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();

    let (mut fired, mut declining, mut wrong) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    for Outcome { name, before, ours, theirs } in &outcomes {
        let rule = name.split('.').next().unwrap_or(name);
        fired.extend((ours != before).then_some(rule));
        // LLVM's analyses may know less than ours. Leaving a function alone is safe, though it is no agreement.
        if theirs == before && ours != before {
            declining.insert(rule);
        } else if ours != theirs && wrong.insert(rule) {
            eprintln!("{name}:\n  before:   {before}\n  ours:     {ours}\n  exported: {theirs}");
        }
    }
    let fires = outcomes.iter().filter(|outcome| outcome.ours != outcome.before).count();
    println!("compared {} functions; a rule fires on {fires}", outcomes.len());
    let untried: Vec<_> = rules.iter().filter(|rule| !fired.contains(*rule)).collect();
    println!("no example fires these: {untried:?}");
    println!("in llc these leave alone a function that ours change: {declining:?}");
    ensure!(wrong.is_empty(), "these exported rules do not do what ours do: {wrong:?}");
    Ok(fired.difference(&declining).count())
}

struct Runner<'a> {
    gicombine: &'a Path,
    /// The library that llc loads.
    pass: &'a Path,
    /// What `gicombine list` prints.
    listing: &'a str,
}

impl Runner<'_> {
    fn run(&self, flags: &[String], mut functions: Vec<Named>) -> Result<Vec<Outcome>> {
        let (Self { gicombine, pass, .. }, llc, shell) = (self, llvm::tool("llc"), crate::shell()?);
        let run_llc = |name: &str, functions: &[Named]| {
            let command = cmd!(
                shell,
                "timeout 300 {llc} -load={pass} {flags...} -run-pass={name} -verify-machineinstrs -x mir -o -"
            );
            anyhow::Ok(capture(command.stdin(file(functions)))?.output)
        };
        // Some examples show a guard at work on MIR that llc's verifier refuses. It names one function at a time.
        let before = loop {
            let refusal = match run_llc("none", &functions) {
                Ok(before) => break dataflow::of_functions(&before, Freezes::Kept),
                Err(refusal) => refusal.to_string(),
            };
            let name = refusal.split_once("- function:").and_then(|(_, rest)| rest.split_whitespace().next());
            let (example, _) = name.and_then(|name| name.rsplit_once('.')).with_context(|| refusal.clone())?;
            println!("llc refuses the example {example}");
            functions.retain(|(name, _)| !name.starts_with(&format!("{example}.")));
        };
        let theirs = run_llc("exported-combiner", &functions)?;
        let [theirs, thawed] =
            [Freezes::Kept, Freezes::Dropped].map(|freezes| dataflow::of_functions(&theirs, freezes));
        let run_ours = |own: &[Named]| {
            let (shell, switch) = (crate::shell()?, self.switch(flags, &own[0].1.rule).unwrap_or_default());
            Ok(dataflow::of_functions(
                &capture(cmd!(shell, "{gicombine} {flags...} {switch...}").stdin(file(own)))?.output,
                Freezes::Kept,
            ))
        };
        let by_rule = functions.par_chunk_by(|(_, a), (_, b)| a.rule == b.rule).map(run_ours);
        let ours: BTreeMap<_, _> = by_rule.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
        let outcome = |(name, before): (String, String)| {
            let after =
                |side: &BTreeMap<String, String>| side.get(&name).cloned().with_context(|| format!("{name} is lost"));
            // LLVM's analysis knows fewer values to be well defined, so there a rule may have to freeze more.
            let ours = after(&ours)?;
            let theirs =
                if after(&thawed)? == ours && !before.contains("G_FREEZE") { ours.clone() } else { after(&theirs)? };
            Ok(Outcome { name, before, ours, theirs })
        };
        before.into_iter().map(outcome).collect()
    }

    /// The flags that run only `rule`, in the first pass that has it.
    fn switch(&self, flags: &[String], rule: &str) -> Option<[String; 2]> {
        let triple = flags.iter().find_map(|flag| flag.strip_prefix("-mtriple="))?;
        let target = [("riscv", "riscv"), ("amdgcn", "amdgpu")].iter().find(|(arch, _)| triple.starts_with(arch));
        let combiner = |phase| format!("{}-{phase}-combiner", target.map_or("aarch64", |(_, name)| name));
        let names = [combiner("prelegalizer"), "artifact-combiner".into(), combiner("postlegalizer")];
        names.iter().find_map(|pass| {
            let lines = self.listing.split_once(&format!("pass {pass} "))?.1.lines();
            // By number, since a group may have the rule's name.
            let number = lines.take_while(|line| !line.starts_with("pass ")).find_map(|line| {
                let words: Vec<_> = line.split_whitespace().collect();
                if let ["rule", number, name, ..] = words[..] { (name == rule).then_some(number) } else { None }
            })?;
            Some([format!("-run-pass={pass}"), format!("-{pass}-only-enable-rule={number}")])
        })
    }
}

fn file(functions: &[Named]) -> String {
    let (module, documents): (String, String) = functions.iter().map(|(name, example)| example.write(name)).unzip();
    format!("--- |\n{module}...\n{documents}")
}
