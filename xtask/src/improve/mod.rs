//! The loop that finds new rules. Both of its steps read what `cargo xtask code` last compiled.

pub mod compare;
pub mod search;
mod shape;

use anyhow::{Context, Result};

use crate::corpus::Job;

/// The MIR that our last pass handed back to llc.
fn final_mir(job: &Job) -> Result<String> {
    let last = job.pipeline.stages.iter().flat_map(|stage| stage.passes.iter().chain(stage.own_passes)).last();
    let path = job.path(&format!("ours-after-{}.mir", last.expect("a pipeline has passes")));
    std::fs::read_to_string(path).with_context(|| format!("run `cargo xtask code` on {job} first"))
}

/// The name and the body of each function.
fn bodies(mir: &str) -> impl Iterator<Item = (&str, &str)> {
    mir.split("\nname:").skip(1).filter_map(|function| {
        let body = function.split_once("\nbody:")?.1.split_once('\n')?.1;
        Some((function.lines().next()?.trim().trim_matches('\''), body.split("\n...").next()?))
    })
}
