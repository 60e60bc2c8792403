//! `cargo xtask bench`: times each pass and the whole command beside llc, on the same MIR and on one core.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, ensure};
use xshell::cmd;

use super::{chart, pass_seconds};
use crate::corpus::{Job, Selection};
use crate::geometric_mean;
use crate::llvm::tool;
use crate::process::capture;
use crate::product::Product;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    selection: Selection,
    /// How many times to run each command. The best time counts.
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// Draw the result into this SVG file.
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
}

/// What one command cost.
#[derive(Clone, Copy)]
struct Cost {
    pass_seconds: f64,
    whole_seconds: f64,
    peak_megabytes: f64,
}

pub fn run(options: &Options) -> Result<()> {
    let product = Product::find(options.selection.tool.as_deref())?;
    let (mut pass_ratios, mut whole_ratios) = (Vec::new(), Vec::new());
    let jobs = options.selection.jobs(&product)?;
    println!("{:17}{:33}  LLVM ms  ours ms  ratio    llc s   ours s  ratio  llc MB ours MB", "program", "pass");
    for job in &jobs {
        // LLVM's passes are also timed within its own pipeline, where each function is still in the cache.
        let in_pipeline: Vec<_> = (0..options.runs).map(|_| time_pipeline(job)).collect::<Result<_>>()?;
        for pass in job.pipeline.passes().filter(|pass| options.selection.includes(&product, pass)) {
            let ours = best_of(options.runs, &product.path, job, pass)?;
            let mut theirs = best_of(options.runs, &tool("llc"), job, pass)?;
            for report in &in_pipeline {
                theirs.pass_seconds = theirs.pass_seconds.min(pass_seconds(report, pass)?);
            }
            let (pass_ratio, whole_ratio) =
                (theirs.pass_seconds / ours.pass_seconds, theirs.whole_seconds / ours.whole_seconds);
            print!("{job:17}{pass:33}{:9.1}{:9.2}{pass_ratio:7.1}", theirs.pass_seconds * 1e3, ours.pass_seconds * 1e3);
            print!("{:9.2}{:9.3}{whole_ratio:7.1}", theirs.whole_seconds, ours.whole_seconds);
            println!("{:8.0}{:8.0}", theirs.peak_megabytes, ours.peak_megabytes);
            pass_ratios.push((pass, pass_ratio));
            whole_ratios.push(whole_ratio);
        }
    }
    ensure!(!whole_ratios.is_empty(), "LLVM has none of these passes");
    pass_ratios.sort_by_key(|(pass, _)| *pass);
    let mut means = Vec::new();
    for rows in pass_ratios.chunk_by(|one, other| one.0 == other.0) {
        let mean = geometric_mean(&rows.iter().map(|(_, ratio)| *ratio).collect::<Vec<_>>());
        println!("{}: {mean:.1} times as fast as LLVM's", rows[0].0);
        means.push((rows[0].0, mean));
    }
    if let Some(path) = &options.chart {
        std::fs::write(path, chart::draw(&means))?;
    }
    println!(
        "all passes: {:.1} times; the whole command: {:.1} times",
        geometric_mean(&means.iter().map(|(_, mean)| *mean).collect::<Vec<_>>()),
        geometric_mean(&whole_ratios)
    );
    Ok(())
}

/// The `-time-passes` report of llc from bitcode to selected instructions.
fn time_pipeline(job: &Job) -> Result<String> {
    let (shell, llc, flags, bitcode) =
        (crate::shell()?, tool("llc"), job.pipeline.global_isel_flags(), job.bitcode(false)?);
    let goal = ["-stop-after=instruction-select", "-filetype=null", "-o", "/dev/null"];
    Ok(capture(cmd!(shell, "taskset -c 0 {llc} {flags...} -time-passes {goal...} {bitcode}"))?.errors)
}

/// The best times and the highest memory of `program` running one pass on MIR text.
fn best_of(runs: u32, program: &Path, job: &Job, pass: &str) -> Result<Cost> {
    let (shell, flags, input) = (crate::shell()?, job.pipeline.flags, job.mir_before(pass, false)?);
    let (output, memory) = (job.path("timed.mir"), job.path("peak-kilobytes"));
    let mut best = Cost { pass_seconds: f64::INFINITY, whole_seconds: f64::INFINITY, peak_megabytes: 0.0 };
    for _ in 0..runs {
        let measured = cmd!(shell, "taskset -c 0 time --format=%M --output={memory} {program} {flags...} -time-passes");
        let start = Instant::now();
        let report = capture(measured.arg(format!("-run-pass={pass}")).arg(&input).arg("-o").arg(&output))?.errors;
        best.whole_seconds = best.whole_seconds.min(start.elapsed().as_secs_f64());
        best.pass_seconds = best.pass_seconds.min(pass_seconds(&report, pass)?.max(1e-6));
        best.peak_megabytes = best.peak_megabytes.max(shell.read_file(&memory)?.trim().parse::<f64>()? / 1024.0);
    }
    Ok(best)
}
