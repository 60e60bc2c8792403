//! All that one of LLVM's code generation pipelines keeps on this side.

use std::borrow::Cow;
use std::io;

use combiner_runtime::Engine;
use combiner_runtime::ir::{Function, Value};
use combiner_runtime::pass::Pass;
use combiner_runtime::target::Target;
use combiner_runtime::text::Names;
use gicombine::hosted::Hosted;

use crate::abi::{self, Host, Snapshot, Text};
use crate::edits::EditList;
use crate::load::Loader;
use crate::panics;
use crate::subtarget::LiveSubtarget;

/// The passes, flags and buffers of one pipeline.
pub struct Session {
    pub(crate) target: &'static Target,
    host: Host,
    triple: String,
    /// A wrong flag is reported once there is a module to report it on.
    passes: anyhow::Result<Hosted>,
    subtargets: Vec<LiveSubtarget>,
    loader: Loader,
    function: Function,
    engine: Engine,
    edits: EditList,
}

impl Session {
    /// Gives `None` if no target takes `triple`.
    pub(crate) fn open(targets: &[&'static Target], host: Host, triple: &str, flags: &[String]) -> Option<Self> {
        let target = *targets.iter().find(|target| target.accepts(triple))?;
        let (triple, passes) = (triple.to_owned(), Hosted::new(targets, triple, flags));
        let (subtargets, loader, function, engine, edits) = Default::default();
        Some(Self { target, host, triple, passes, subtargets, loader, function, engine, edits })
    }

    pub(crate) fn pass(&self, index: u32) -> Option<&'static Pass> {
        self.passes.as_ref().ok()?.pass(index as usize)
    }

    pub(crate) fn start(&self) {
        match &self.passes {
            Ok(passes) => passes.warnings().for_each(|warning| self.host.warn(&warning)),
            Err(error) => self.host.fail(&format!("in -gicombine-flags: {error:#}")),
        }
    }

    pub(crate) fn finish(&self) {
        if let Ok(passes) = &self.passes
            && let Err(error) = passes.finish(&mut io::stderr().lock())
        {
            self.host.fail(&format!("{error:#}"));
        }
    }

    pub(crate) fn add_subtarget(&mut self, subtarget: &abi::Subtarget<'_>) -> u32 {
        self.subtargets.push(LiveSubtarget::new(self.target, &self.triple, subtarget));
        self.subtargets.len() as u32 - 1
    }

    /// Runs the passes with these numbers. After an error there are no edits, so LLVM's function stays whole.
    pub(crate) fn combine(&mut self, snapshot: &Snapshot<'_>, passes: &[u32]) -> Option<abi::Edits<'_>> {
        match panics::catch(|running| self.run(snapshot, passes, running)) {
            Ok(is_changed) => is_changed.then(|| self.edits.as_edits(&self.function)),
            Err(error) => {
                self.host.fail(&format!("in function `{}`: {error:#}", snapshot.name.read()));
                None
            }
        }
    }

    fn run(
        &mut self,
        snapshot: &Snapshot<'_>,
        numbers: &[u32],
        running: &mut Option<&'static Pass>,
    ) -> anyhow::Result<bool> {
        let Ok(passes) = &self.passes else { return Ok(false) };
        let live = &self.subtargets[snapshot.subtarget as usize];
        self.loader.load(snapshot, live, &mut self.function);
        let names = HostNames { function: snapshot.name.read(), registers: &snapshot.registers, host: self.host };
        let mut is_changed = false;
        for &number in numbers {
            *running = self.pass(number);
            let warn = |warning: String| self.host.warn(&warning);
            let (engine, function) = (&mut self.engine, &mut self.function);
            is_changed |= passes.run(number as usize, engine, function, &live.subtarget, &names, warn)?;
        }
        *running = None;
        if is_changed {
            self.edits.fill(&self.function, snapshot, live);
        }
        Ok(is_changed)
    }
}

impl Host {
    fn warn(&self, message: &str) {
        (self.report)(self.context, false, Text::of(message));
    }

    fn fail(&self, message: &str) {
        (self.report)(self.context, true, Text::of(message.trim_end()));
    }
}

/// Names things as `-print-before=gicombine` does.
struct HostNames<'a> {
    function: Cow<'a, str>,
    registers: &'a [abi::Register],
    host: Host,
}

impl Names for HostNames<'_> {
    fn function(&self) -> &str {
        &self.function
    }

    fn register(&self, value: Value) -> String {
        match self.registers.get(value.index()) {
            Some(register) => register.number.to_string(),
            None => format!("new{}", value.index() - self.registers.len()),
        }
    }

    fn symbol(&self, origin: u32) -> String {
        (self.host.symbol_name)(self.host.context, origin).read().into_owned()
    }

    fn mnemonic(&self, origin: u32) -> &str {
        str::from_utf8((self.host.mnemonic_of)(self.host.context, origin).items()).unwrap_or_default()
    }
}
