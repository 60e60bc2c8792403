//! `cargo xtask code`: compiles programs with our passes in place of LLVM's, then verifies, runs and sizes them.

mod compile;
mod stability;

use std::path::Path;

use anyhow::{Result, ensure};
use rayon::prelude::*;

use crate::corpus::{Job, PIPELINES, Program, Selection};
use crate::geometric_mean;
use crate::product::Product;
pub use compile::Object;
use compile::Size;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    pub selection: Selection,
    /// Also check that each pass gives the same instructions with `-g`.
    #[arg(long, short = 'g')]
    pub debug_info: bool,
    /// Also count the instructions that each program executes.
    #[arg(long)]
    pub executed: bool,
}

/// One program, compiled three ways.
struct Outcome {
    selection_dag: Size,
    global_isel: Size,
    ours: Size,
    was_run: bool,
    /// The instructions that ours executes, as a share of GlobalISel's and of SelectionDAG's.
    executed: Option<(f64, f64)>,
}

pub fn run(options: &Options) -> Result<()> {
    let product = Product::find(options.selection.tool.as_deref())?;
    let jobs = options.selection.jobs(&product)?;
    for pipeline in PIPELINES.iter().filter(|pipeline| jobs.iter().any(|job| job.pipeline.name == pipeline.name)) {
        for pass in pipeline.passes().filter(|pass| !options.selection.includes(&product, pass)) {
            println!("{pass} is left to llc");
        }
    }
    let counter = options.executed.then(compile::build_counter).transpose()?;
    println!("program                  SDAG   GISel    ours  /GISel   /SDAG       costly  fallbacks  output");
    let report = |job| {
        let outcome = measure(&product, options, counter.as_deref(), job);
        match &outcome {
            Ok(outcome) => println!("{job:21}{outcome}"),
            Err(fault) => println!("{job:21}FAULT: {fault:#}"),
        }
        Some((job.pipeline.name, outcome.ok()?))
    };
    let outcomes: Vec<_> = jobs.par_iter().with_max_len(1).filter_map(report).collect();
    for name in PIPELINES.iter().map(|pipeline| pipeline.name) {
        let ratios = outcomes.iter().filter(|(target, _)| *target == name).map(|(_, outcome)| outcome.ratios());
        let (to_gisel, to_sdag): (Vec<_>, Vec<_>) = ratios.unzip();
        if !to_gisel.is_empty() {
            let (to_gisel, to_sdag) = (geometric_mean(&to_gisel), geometric_mean(&to_sdag));
            println!("{name}: {to_gisel:.3} of GlobalISel's instructions, {to_sdag:.3} of SelectionDAG's");
        }
    }
    ensure!(outcomes.len() == jobs.len(), "{} of {} programs had a fault", jobs.len() - outcomes.len(), jobs.len());
    Ok(())
}

fn measure(product: &Product, options: &Options, counter: Option<&Path>, job: &Job) -> Result<Outcome> {
    let is_ours = |pass: &str| options.selection.includes(product, pass);
    let combine = |pass: &str, input: &Path, output: &Path| {
        if is_ours(pass) {
            stability::run_pass(product, job, pass, input, output)?;
            // A lowering promises no fixed point.
            if !pass.ends_with("-lowering") {
                stability::check_second_run(product, job, pass, output)?;
            }
        }
        Ok(is_ours(pass))
    };
    let (sdag, gisel, ours) =
        (Object::by_selection_dag(job)?, Object::by_global_isel(job)?, Object::by_us(job, &combine)?);
    let (mut was_run, mut executed) = (false, None);
    if let Some(qemu) = job.pipeline.qemu
        && let Some(expected) = agreed_output(job, qemu, &sdag, &gisel)?
    {
        ensure!(ours.run(job, qemu, "120")? == expected, "{} prints something else", job.path("ours.exe").display());
        was_run = true;
        if let Some(counter) = counter {
            let count = ours.executed(qemu, counter)?;
            executed = Some((count / gisel.executed(qemu, counter)?, count / sdag.executed(qemu, counter)?));
        }
    }
    for stage in job.pipeline.stages.iter().filter(|_| options.debug_info) {
        let own = stage.own_passes.iter().map(|pass| (pass, stage.passes[0]));
        for (pass, position) in
            stage.passes.iter().map(|pass| (pass, *pass)).chain(own).filter(|(pass, _)| is_ours(pass))
        {
            stability::check_debug_info(product, job, pass, position)?;
        }
    }
    let (selection_dag, global_isel, ours) =
        (sdag.size(job.pipeline)?, gisel.size(job.pipeline)?, ours.size(job.pipeline)?);
    let more = |what, ours, theirs| format!("{ours} {what}, and {theirs} with LLVM's combiners");
    ensure!(
        ours.fallbacks <= global_isel.fallbacks,
        more("fallbacks to SelectionDAG", ours.fallbacks, global_isel.fallbacks)
    );
    // Later passes duplicate and merge blocks, which moves this count a little either way.
    let allowed = global_isel.costly + global_isel.costly / 50 + 2;
    ensure!(ours.costly <= allowed, more("divisions and memory calls", ours.costly, global_isel.costly));
    Ok(Outcome { selection_dag, global_isel, ours, was_run, executed })
}

/// What the program prints, by both of LLVM's selectors. A random program that does not end, or that LLVM itself
/// miscompiles, has no such output.
fn agreed_output(job: &Job, qemu: &str, sdag: &Object, gisel: &Object) -> Result<Option<String>> {
    let is_random = matches!(job.program, Program::Random { .. });
    let agreed = sdag.run(job, qemu, if is_random { "3" } else { "120" }).and_then(|output| {
        ensure!(gisel.run(job, qemu, "120")? == output, "LLVM's two selectors disagree on what it prints");
        Ok(output)
    });
    if is_random { Ok(agreed.ok()) } else { agreed.map(Some) }
}

impl Outcome {
    /// Our instructions as a share of GlobalISel's, and of SelectionDAG's.
    fn ratios(&self) -> (f64, f64) {
        let share = |theirs: Size| self.ours.instructions as f64 / theirs.instructions as f64;
        (share(self.global_isel), share(self.selection_dag))
    }
}

impl std::fmt::Display for Outcome {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { selection_dag: sdag, global_isel: gisel, ours, was_run, executed } = self;
        let (to_gisel, to_sdag) = self.ratios();
        write!(
            out,
            "{:8}{:8}{:8}{to_gisel:8.3}{to_sdag:8.3}",
            sdag.instructions, gisel.instructions, ours.instructions
        )?;
        write!(out, "{:8}/{:<5}{:5}/{:<4}", ours.costly, gisel.costly, ours.fallbacks, gisel.fallbacks)?;
        out.write_str(if *was_run { "  right" } else { "  not run" })?;
        executed.map_or(Ok(()), |(to_gisel, to_sdag)| write!(out, ", executing {to_gisel:.3} and {to_sdag:.3}"))
    }
}
