//! What one thread does to one function: read it, run the passes, print it.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use anyhow::anyhow;
use combiner_runtime::ir::Function;
use combiner_runtime::pass::Pass;
use combiner_runtime::target::Target;
use combiner_runtime::text::{MirFile, Options, Reader};
use combiner_runtime::{Engine, Switches};
use indexmap::IndexSet;

/// The passes to run, and how.
pub struct Pipeline {
    pub target: &'static Target,
    pub options: Options,
    pub passes: Vec<(&'static Pass, Switches)>,
    /// Whether what is printed is read again, to check it.
    pub verifies: bool,
    pub is_timed: bool,
}

/// What a run has to say besides its output.
#[derive(Default)]
pub struct Report {
    /// Each stands once, however many threads met its cause.
    pub warnings: IndexSet<String>,
    /// The time of each pass, by name.
    pub times: Vec<(&'static str, Duration)>,
}

impl Pipeline {
    /// The report of a run before any function.
    pub fn first_report(&self) -> Report {
        let mut report = Report::default();
        for (pass, switches) in &self.passes {
            report.add_time(pass.name, Duration::ZERO);
            let required: Vec<_> = switches.disabled_required_rules().map(|rule| rule.name).collect();
            if !required.is_empty() {
                let (pass, rules) = (pass.name, required.join(", "));
                report
                    .warnings
                    .insert(format!("instruction selection may fail without these rules of `{pass}`: {rules}"));
            }
        }
        report
    }
}

impl Report {
    fn add_time(&mut self, pass: &'static str, time: Duration) {
        match self.times.iter_mut().find(|(name, _)| *name == pass) {
            Some((_, total)) => *total += time,
            None => self.times.push((pass, time)),
        }
    }

    pub fn append(&mut self, later: Self) {
        self.warnings.extend(later.warnings);
        later.times.into_iter().for_each(|(pass, time)| self.add_time(pass, time));
    }

    /// Writes the table of `-time-passes`. Its rows end as llc's do.
    pub fn write_times(&self, out: &mut impl Write) -> io::Result<()> {
        let total: Duration = self.times.iter().map(|&(_, time)| time).sum();
        writeln!(out, "   ---Wall Time---   --- Name ---")?;
        for &(name, time) in self.times.iter().chain([&("Total", total)]) {
            let share = 100.0 * time.div_duration_f64(total.max(Duration::from_nanos(1)));
            writeln!(out, "   {:.6} ({share:5.1}%)  {name}", time.as_secs_f64())?;
        }
        Ok(())
    }
}

/// One thread's buffers.
pub struct Worker<'a> {
    pipeline: &'a Pipeline,
    file: &'a MirFile<'a>,
    pub reader: Reader<'a>,
    function: Function,
    engine: Engine,
}

impl<'a> Worker<'a> {
    pub fn new(pipeline: &'a Pipeline, file: &'a MirFile<'a>) -> Self {
        let reader = Reader::new(file, pipeline.target, &pipeline.options);
        Self { pipeline, file, reader, function: Function::default(), engine: Engine::default() }
    }

    /// Appends what the passes make of the function in `document` to `out`.
    pub fn combine(&mut self, document: &'a str, out: &mut String, report: &mut Report) -> anyhow::Result<()> {
        self.reader.read(document, &mut self.function)?;
        report.warnings.extend(self.reader.take_warnings());
        for (pass, switches) in self.pipeline.passes.iter().filter(|_| self.reader.is_combinable()) {
            let start = self.pipeline.is_timed.then(Instant::now);
            let outcome = self.engine.run(&mut self.function, self.reader.subtarget(), pass, switches);
            if let Some(start) = start {
                report.add_time(pass.name, start.elapsed());
            }
            if !outcome.out_of_fuel.is_empty() {
                let (pass, function, rules) = (pass.name, self.reader.name(), outcome.out_of_fuel.join(", "));
                report
                    .warnings
                    .insert(format!("`{pass}` gave up on `{function}`, where these rules kept firing: {rules}"));
            }
        }
        self.reader.print(&self.function, out);
        Ok(())
    }

    /// Reads `printed` again if the pipeline asks for that. A mistake in it is a rule's, not the user's.
    pub fn verify(&mut self, printed: &str) -> anyhow::Result<()> {
        if !self.pipeline.verifies {
            return Ok(());
        }
        let mut reader = Reader::new(self.file, self.pipeline.target, &self.pipeline.options);
        for document in MirFile::split(printed)?.functions() {
            let read = reader.read(document, &mut self.function);
            read.map_err(|error| anyhow!("the passes made bad MIR of `{}`: {}", reader.name(), error.message))?;
        }
        Ok(())
    }
}
