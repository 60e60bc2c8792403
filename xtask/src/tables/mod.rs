//! `cargo xtask tables`: writes what LLVM knows of each target into `targets/*/tables`.

mod conditions;
mod legality;
mod probe;
mod queries;
mod scope;

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use legality::Legality;
use probe::{Opcode, Probe};
use scope::{SCOPES, Scope};

const HEADER: &str = "# Generated from LLVM 22 by `cargo xtask tables`. docs/targets.md gives the format.\n";

/// A table's values by key, in the order that the runtime searches.
type Rows = BTreeMap<String, String>;

#[derive(clap::Args)]
pub struct Options {
    /// Write nothing, and fail if a committed table differs from LLVM's.
    #[arg(long)]
    pub check: bool,
    /// The targets; all of them by default.
    #[arg(value_parser = SCOPES.map(|scope| scope.name))]
    pub targets: Vec<String>,
}

pub fn run(options: &Options) -> Result<()> {
    let probe = Probe::build()?;
    let is_chosen = |scope: &&Scope| options.targets.is_empty() || options.targets.iter().any(|it| it == scope.name);
    SCOPES.par_iter().filter(is_chosen).try_for_each(|scope| {
        let shell = crate::shell()?;
        for (name, text) in generate(&probe, scope).with_context(|| format!("cannot probe {}", scope.name))? {
            let (path, text) = (format!("targets/{}/tables/{name}.tsv", scope.name), format!("{HEADER}{text}"));
            if shell.read_file(&path).ok().as_ref() != Some(&text) {
                ensure!(!options.check, "{path} differs from what LLVM says; run `cargo xtask tables`");
                shell.write_file(&path, text)?;
            }
        }
        println!("the tables of {} are current", scope.name);
        Ok(())
    })
}

fn generate(probe: &Probe, scope: &Scope) -> Result<[(&'static str, String); 6]> {
    let triple = scope.triples[0];
    let opcodes = probe.opcodes(triple)?;
    let cpus = Rows::from_iter(probe.list("cpus", triple)?);
    let features = Rows::from_iter(probe.list("features", triple)?);
    let legality = Legality::probe(probe, scope, &opcodes, &cpus, &features)?;
    let text = |rows: Rows| rows.iter().map(|(key, value)| format!("{key}\t{value}\n")).collect();
    Ok([
        ("cpus", text(cpus)),
        ("features", text(features)),
        ("opcodes", text(own_opcodes(&opcodes))),
        ("legality", text(legality.rows())),
        ("conditions", text(legality.conditions())),
        ("witnesses", generic_opcodes(&opcodes) + &legality.witnesses()?),
    ])
}

/// What our `opcode` declarations are tested against.
fn generic_opcodes(opcodes: &[Opcode]) -> String {
    let describe = |Opcode { name, results, type_indices, properties, .. }: &Opcode| {
        format!("opcode\t{name}\t{results}\t{type_indices}\t{properties}\n")
    };
    opcodes.iter().filter(|opcode| opcode.name.starts_with("G_")).map(describe).collect()
}

/// The target's own generic opcodes, and its barriers.
fn own_opcodes(opcodes: &[Opcode]) -> Rows {
    let describe = |opcode: &Opcode| {
        let properties = ["reads", "writes", "stays", "unique", "barrier"].into_iter().filter(|it| opcode.is(it));
        let words: Vec<_> = [opcode.type_indices.as_str()].into_iter().chain(properties).collect();
        (opcode.name.clone(), words.join(" "))
    };
    let is_wanted = |opcode: &&Opcode| match opcode.name.starts_with("G_") {
        true => opcode.is("own"),
        false => opcode.is("barrier"),
    };
    opcodes.iter().filter(is_wanted).map(describe).collect()
}
