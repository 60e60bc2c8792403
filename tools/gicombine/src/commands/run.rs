//! Runs passes on a MIR file, with llc's flags.

use std::fs::File;
use std::io::{self, Read, Write};
use std::num::NonZero;
use std::path::PathBuf;

use anyhow::{Context, anyhow, bail};
use clap::ArgAction;
use clap::builder::BoolishValueParser;
use combiner_runtime::Switches;
use combiner_runtime::pass::Pass;
use combiner_runtime::suggest::did_you_mean;
use combiner_runtime::target::Target;
use combiner_runtime::text::{Options, parse_denormals};

use crate::arguments::SwitchFlag;
use crate::inspect::{InspectFlags, Inspector};
use crate::output::Output;
use crate::pipeline::{Pipeline, Report};
use crate::schedule;

const DENORMAL_MODES: [&str; 4] = ["ieee", "preserve-sign", "positive-zero", "dynamic"];
const NO_EFFECT: &str = "Accepted from llc, with no effect";

/// Makes a flag one that llc's `=true`, `=false`, `=1` or `=0` may follow.
trait Boolean {
    fn boolean(self) -> Self;
}

impl Boolean for clap::Arg {
    fn boolean(self) -> Self {
        let flag = self.action(ArgAction::Set).num_args(0..=1).require_equals(true).value_name("BOOL");
        let flag = flag.value_parser(BoolishValueParser::new()).hide_possible_values(true);
        flag.required(false).default_value("false").hide_default_value(true).default_missing_value("true")
    }
}

#[derive(clap::Args)]
pub struct Run {
    /// The MIR file, or `-` for standard input
    #[arg(default_value = "-")]
    input: PathBuf,
    /// The file to write, or `-` for standard output
    #[arg(short, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// The passes to run, in order, or `none`; `gicombine list` names them
    #[arg(long, value_name = "PASS,...", value_delimiter = ',')]
    run_pass: Vec<String>,
    /// The target [default: the IR module's]
    #[arg(long, value_name = "TRIPLE")]
    mtriple: Option<String>,
    /// Replaces the first part of the triple
    #[arg(long, value_name = "ARCH")]
    march: Option<String>,
    /// The processor, for functions that name none
    #[arg(long, value_name = "CPU")]
    mcpu: Option<String>,
    /// Features to add or remove
    #[arg(long, value_name = "+A,-B", allow_hyphen_values = true)]
    mattr: Vec<String>,
    /// Changes nothing: as in llc, a pass that is named runs at every level
    #[arg(short = 'O', value_name = "LEVEL", default_value = "2", value_parser = ["0", "1", "2", "3"])]
    level: String,
    /// Offsets fold into globals only in the small and tiny models
    #[arg(long, value_name = "MODEL", value_parser = ["tiny", "small", "kernel", "medium", "large"])]
    code_model: Option<String>,
    /// What becomes of subnormal numbers, in functions that do not say
    #[arg(long, value_name = "MODE", value_parser = DENORMAL_MODES)]
    denormal_fp_math: Option<String>,
    /// The same for 32-bit floats alone
    #[arg(long, value_name = "MODE", value_parser = DENORMAL_MODES)]
    denormal_fp_math_f32: Option<String>,
    /// Leave out successors and register details that a reader would assume
    #[arg(long, boolean())]
    simplify_mir: bool,
    /// Check the output as strictly as the input
    #[arg(long, boolean())]
    verify_machineinstrs: bool,
    /// Report each pass's time on standard error, using one thread
    #[arg(long, boolean())]
    time_passes: bool,
    /// How many threads to use [default: one for each core]
    #[arg(long, short = 'j', value_name = "N")]
    threads: Option<NonZero<usize>>,
    #[command(flatten)]
    pub(super) inspect: InspectFlags,
    #[command(flatten)]
    _no_effect: NoEffect,
    #[arg(skip)]
    pub switches: Vec<SwitchFlag>,
}

#[derive(clap::Args)]
#[command(next_help_heading = NO_EFFECT)]
struct NoEffect {
    #[arg(short = 'x', value_name = "LANGUAGE", value_parser = ["mir"])]
    language: Option<String>,
    #[arg(long, boolean())]
    global_isel: bool,
    #[arg(long, value_name = "MODE", value_parser = ["0", "1", "2"])]
    global_isel_abort: Option<String>,
    #[arg(long, value_name = "MODEL")]
    relocation_model: Option<String>,
    #[arg(long, value_name = "ABI")]
    target_abi: Option<String>,
    #[arg(long, boolean())]
    no_stack_coloring: bool,
    #[arg(long, boolean())]
    debugify_and_strip_all_safe: bool,
}

impl Run {
    pub fn run(self, targets: &[&'static Target]) -> anyhow::Result<()> {
        // Before reading, so that a command with no arguments does not wait for a terminal.
        self.check_pass_names(targets)?;
        let input = self.open_input()?;
        let cannot_write = || format!("cannot write {}", self.output.display());
        let mut output = Output::open(&self.output).with_context(cannot_write)?;
        let report = self.combine(targets, input, &mut output);
        let report =
            report.map_err(|error| if error.is::<io::Error>() { error.context(cannot_write()) } else { error })?;
        output.commit().with_context(cannot_write)?;
        let mut log = io::stderr().lock();
        for warning in &report.warnings {
            writeln!(log, "warning: {warning}")?;
        }
        log.write_all(&report.findings)?;
        if self.time_passes {
            report.write_times(&mut log)?;
        }
        Ok(())
    }

    fn input_name(&self) -> String {
        if self.input.as_os_str() == "-" { "<stdin>".into() } else { self.input.display().to_string() }
    }

    pub(super) fn open_input(&self) -> anyhow::Result<Box<dyn Read + Send>> {
        let open = || File::open(&self.input).with_context(|| format!("cannot read {}", self.input_name()));
        Ok(if self.input.as_os_str() == "-" { Box::new(io::stdin()) } else { Box::new(open()?) })
    }

    /// Runs the passes on `input`. After an error, `out` may hold the functions before the damaged one.
    pub fn combine(
        &self,
        targets: &[&'static Target],
        input: impl Read + Send,
        out: &mut (impl Write + Send),
    ) -> anyhow::Result<Report> {
        self.check_pass_names(targets)?;
        let threads = if self.time_passes { NonZero::new(1) } else { self.threads };
        schedule::run(input, &self.input_name(), |triple| self.pipeline(targets, triple), threads, out)
    }

    fn pass_names(&self) -> impl Iterator<Item = &String> {
        self.run_pass.iter().filter(|&name| name != "none")
    }

    fn check_pass_names(&self, targets: &[&'static Target]) -> anyhow::Result<()> {
        if self.run_pass.is_empty() && self.inspect.explain.is_none() {
            bail!("name the passes to run with `-run-pass`; `gicombine list` shows them, and `-help` the other flags");
        }
        let known = || targets.iter().flat_map(|target| target.rules.passes).map(|pass| pass.name);
        match self.pass_names().find(|&name| known().all(|known| known != name)) {
            Some(name) => bail!("unknown pass `{name}`{}", did_you_mean(name, known())),
            None => Ok(()),
        }
    }

    fn pipeline(&self, targets: &[&'static Target], module_triple: Option<&str>) -> anyhow::Result<Pipeline> {
        let options = self.options(module_triple)?;
        let Some(&target) = targets.iter().find(|target| target.accepts(&options.triple)) else {
            let names: Vec<_> = targets.iter().map(|target| target.name).collect();
            bail!("no target takes the triple `{}`; the targets are {}", options.triple, names.join(", "));
        };
        // A wrong flag is reported as one, not at the first function that it applies to.
        target.subtarget(&options.triple, &options.cpu, &options.features).map_err(|message| anyhow!(message))?;
        let mut passes = Vec::new();
        for name in self.pass_names() {
            let Some(&pass) = target.rules.passes.iter().find(|pass| pass.name == name) else {
                bail!("`{name}` is not a pass of the triple `{}`", options.triple);
            };
            passes.push((pass, Switches::all(pass)));
        }
        if let Some(rule) = &self.inspect.explain {
            let holders = gicombine_examples::passes_with(target, rule);
            let Some(&first) = holders.first() else {
                let known = target.rules.passes.iter().flat_map(|pass| pass.rules).map(|rule| rule.name);
                match target.rules.groups.iter().find(|(group, _)| group == rule) {
                    Some((_, members)) => bail!("`{rule}` is a group; name one of its rules: {}", members.join(", ")),
                    None => bail!("no pass of {} holds a rule `{rule}`{}", target.name, did_you_mean(rule, known)),
                }
            };
            passes.extend(self.run_pass.is_empty().then(|| (first, Switches::all(first))));
            if holders.iter().all(|holder| passes.iter().all(|(pass, _)| pass.name != holder.name)) {
                let names: Vec<_> = holders.iter().map(|pass| pass.name).collect();
                bail!("`{rule}` is in none of the passes that run; it is in {}", names.join(", "));
            }
        }
        apply_switches(&self.switches, &mut passes, [target].iter().chain(targets))?;
        let inspector = Inspector::new(&self.inspect, target);
        Ok(Pipeline {
            target,
            options,
            passes,
            inspector,
            verifies: self.verify_machineinstrs,
            is_timed: self.time_passes,
        })
    }

    fn options(&self, module_triple: Option<&str>) -> anyhow::Result<Options> {
        let triple = match (self.mtriple.as_deref().or(module_triple), &self.march) {
            (Some(triple), Some(arch)) => format!("{arch}{}", triple.find('-').map_or("", |dash| &triple[dash..])),
            (Some(triple), None) => triple.into(),
            (None, Some(arch)) => arch.clone(),
            (None, None) => bail!("{} names no target triple, so give one with `-mtriple`", self.input_name()),
        };
        Ok(Options {
            triple,
            cpu: self.mcpu.clone().unwrap_or_default(),
            features: self.mattr.join(","),
            has_far_globals: !matches!(self.code_model.as_deref(), None | Some("small" | "tiny")),
            denormals: self.denormal_fp_math.as_deref().map(parse_denormals).unwrap_or_default(),
            denormals_f32: self.denormal_fp_math_f32.as_deref().map(parse_denormals),
            simplify: self.simplify_mir,
        })
    }
}

/// Switches the rules of `passes` as `flags` say. Of the `targets` that have a pass of some name, the first counts.
pub fn apply_switches<'t>(
    flags: &[SwitchFlag],
    passes: &mut [(&'static Pass, Switches)],
    targets: impl Iterator<Item = &'t &'static Target> + Clone,
) -> anyhow::Result<()> {
    for flag in flags {
        let (owner, pass) = switched_pass(flag, targets.clone())?;
        // The list for a pass that does not run is checked all the same.
        let mut unused = Switches::all(pass);
        let running = passes.iter_mut().filter(|(running, _)| std::ptr::eq(*running, pass));
        for switches in running.map(|(_, switches)| switches).chain([&mut unused]) {
            let apply = if flag.enables { Switches::only_enable } else { Switches::disable };
            apply(switches, &flag.list, owner.rules)?;
        }
    }
    Ok(())
}

/// The first pass of `targets` that `flag` names, whether or not it keeps the name's hyphens and capitals.
fn switched_pass<'t>(
    flag: &SwitchFlag,
    targets: impl Iterator<Item = &'t &'static Target> + Clone,
) -> anyhow::Result<(&'static Target, &'static Pass)> {
    let squeeze = |name: &str| name.replace('-', "").to_lowercase();
    let passes = targets.flat_map(|&target| target.rules.passes.iter().map(move |&pass| (target, pass)));
    passes.clone().find(|(_, pass)| squeeze(pass.name) == squeeze(&flag.pass)).with_context(|| {
        let suggestion = did_you_mean(&flag.pass, passes.map(|(_, pass)| pass.name));
        format!("a rule switch names the unknown pass `{}`{suggestion}", flag.pass)
    })
}
