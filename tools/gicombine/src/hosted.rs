//! The command's passes and flags, for a host that loads functions itself, as the LLVM plugin does.

use std::io::Write;

use anyhow::{Context, anyhow, ensure};
use combiner_runtime::ir::Function;
use combiner_runtime::pass::Pass;
use combiner_runtime::target::{Subtarget, Target};
use combiner_runtime::text::Names;
use combiner_runtime::{Engine, Switches};

use crate::arguments::{SWITCH_HELP, parse};
use crate::commands::run::apply_switches;
use crate::inspect::{InspectFlags, Inspector};
use crate::pipeline::{fuel_warning, switch_warning};

/// The flags of gicombine's plugin.
#[derive(clap::Parser)]
#[command(override_usage = "-gicombine-flags='[OPTIONS]'", after_help = SWITCH_HELP, args_override_self = true)]
struct Flags {
    // Build caches do not see the environment, so it counts only where a flag, which they do see, says so.
    /// Take the firing limit from `gicombine bisect`
    #[arg(long)]
    bisect: bool,
    #[command(flatten)]
    inspect: InspectFlags,
}

/// Every pass for one triple, with its switches.
pub struct Hosted {
    passes: Vec<(&'static Pass, Switches)>,
    inspector: Inspector,
}

impl Hosted {
    /// Takes the passes of all `targets` that accept `triple`. Of two with the same name, the first counts.
    ///
    /// # Errors
    /// If a flag is wrong, no target accepts the triple, or those that do have different opcodes.
    pub fn new(targets: &[&'static Target], triple: &str, flags: &[String]) -> anyhow::Result<Self> {
        let plain = |error: clap::Error| anyhow!("{}", error.to_string().trim_start_matches("error: "));
        let (flags, switches) = parse::<Flags>(flags.iter().map(Into::into)).map_err(plain)?;
        let accepting = targets.iter().filter(|target| target.accepts(triple));
        let first = *accepting.clone().next().with_context(|| format!("no target takes the triple `{triple}`"))?;
        let mut passes = Vec::<(&'static Pass, Switches)>::new();
        for target in accepting.clone() {
            let is_alike = target.rules.opcodes.len() == first.rules.opcodes.len();
            ensure!(is_alike, "the targets that take the triple `{triple}` must declare the same opcodes");
            for &pass in target.rules.passes {
                if passes.iter().all(|(earlier, _)| earlier.name != pass.name) {
                    passes.push((pass, Switches::all(pass)));
                }
            }
        }
        apply_switches(&switches, &mut passes, accepting.chain(targets))?;
        let inspector = Inspector::new(&flags.inspect, first);
        Ok(Self { passes, inspector: if flags.bisect { inspector } else { inspector.without_bisect() } })
    }

    /// The pass with this number. They count from 0.
    pub fn pass(&self, number: usize) -> Option<&'static Pass> {
        self.passes.get(number).map(|&(pass, _)| pass)
    }

    /// What there is to warn of in the flags.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.passes.iter().filter_map(|(pass, switches)| switch_warning(pass, switches))
    }

    /// Runs the pass with this number, and says whether it changed the function.
    ///
    /// # Errors
    /// As [`Inspector::run`].
    pub fn run(
        &self,
        number: usize,
        engine: &mut Engine,
        function: &mut Function,
        subtarget: &Subtarget,
        names: &dyn Names,
        warn: impl FnOnce(String),
    ) -> anyhow::Result<bool> {
        let (pass, switches) = &self.passes[number];
        let outcome = self.inspector.run(engine, function, subtarget, (pass, switches), names)?;
        if let Some(warning) = fuel_warning(pass, names.function(), &outcome) {
            warn(warning);
        }
        Ok(outcome.changed)
    }

    /// Writes what the flags report once all functions are done.
    ///
    /// # Errors
    /// As [`Inspector::finish`].
    pub fn finish(&self, out: &mut impl Write) -> anyhow::Result<()> {
        Ok(self.inspector.finish(out)?)
    }
}
