//! What one thread does to a chunk of the input: read each function, run the passes, print it.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use anyhow::anyhow;
use combiner_runtime::ir::Function;
use combiner_runtime::pass::Pass;
use combiner_runtime::target::Target;
use combiner_runtime::text::{MirFile, Options, Reader, ReaderCache};
use combiner_runtime::{Engine, Outcome, Switches};
use indexmap::IndexSet;

use crate::inspect::Inspector;

/// The passes to run, and how.
pub struct Pipeline {
    pub target: &'static Target,
    pub options: Options,
    pub passes: Vec<(&'static Pass, Switches)>,
    /// Whether what is printed is read again, to check it.
    pub verifies: bool,
    pub is_timed: bool,
    pub inspector: Inspector,
}

/// What a run has to say besides its output.
#[derive(Default)]
pub struct Report {
    /// Each stands once, however many threads met its cause.
    pub warnings: IndexSet<String>,
    /// The time of each pass, by name.
    pub times: Vec<(&'static str, Duration)>,
    /// What the inspector has to say at the end.
    pub findings: Vec<u8>,
}

impl Pipeline {
    /// The report of a run before any function.
    pub fn first_report(&self) -> Report {
        let mut report = Report::default();
        for (pass, switches) in &self.passes {
            report.add_time(pass.name, Duration::ZERO);
            report.warnings.extend(switch_warning(pass, switches));
        }
        report
    }
}

/// What to say if a rule is off that instruction selection needs.
pub fn switch_warning(pass: &Pass, switches: &Switches) -> Option<String> {
    let rules = switches.disabled_required_rules().map(|rule| rule.name).collect::<Vec<_>>().join(", ");
    (!rules.is_empty())
        .then(|| format!("instruction selection may fail without these rules of `{}`: {rules}", pass.name))
}

/// What to say if a pass ran out of fuel.
pub fn fuel_warning(pass: &Pass, function: &str, outcome: &Outcome) -> Option<String> {
    let (pass, rules) = (pass.name, outcome.out_of_fuel.join(", "));
    (!rules.is_empty()).then(|| format!("`{pass}` gave up on `{function}`, where these rules kept firing: {rules}"))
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

/// What became of one chunk of the input. Its lines count from the start of the chunk.
#[derive(Default)]
pub struct Batch {
    pub text: String,
    /// Each function's name, and its line.
    pub names: Vec<(Vec<u8>, usize)>,
    pub line_feeds: usize,
    pub report: Report,
    /// What ended the batch early.
    pub error: Option<anyhow::Error>,
}

/// One thread's buffers.
pub struct Worker<'p> {
    pipeline: &'p Pipeline,
    cache: ReaderCache,
    function: Function,
    engine: Engine,
}

impl<'p> Worker<'p> {
    pub fn new(pipeline: &'p Pipeline) -> Self {
        Self { pipeline, cache: ReaderCache::default(), function: Function::default(), engine: Engine::default() }
    }

    /// Runs the passes on the functions of `chunk`, and prints them into `batch`.
    pub fn combine(&mut self, chunk: &MirFile<'_>, batch: &mut Batch) -> anyhow::Result<()> {
        let mut reader = self.reader(chunk);
        let mut uncounted = chunk.text();
        for document in chunk.functions() {
            reader.read(document, &mut self.function)?;
            batch.report.warnings.extend(reader.take_warnings());
            if reader.is_combinable() {
                self.run_passes(&reader, &mut batch.report)?;
            }
            reader.print(&self.function, &mut batch.text);
            let counted;
            (counted, uncounted) = uncounted.split_at(reader.name().as_ptr().addr() - uncounted.as_ptr().addr());
            batch.line_feeds += line_feeds(counted);
            batch.names.push((reader.symbol_name().into_owned(), batch.line_feeds + 1));
        }
        batch.line_feeds += line_feeds(uncounted);
        self.cache = reader.into_cache();
        if self.pipeline.verifies { self.verify(&chunk.continued(&batch.text)) } else { Ok(()) }
    }

    fn reader<'a>(&mut self, chunk: &'a MirFile<'a>) -> Reader<'a>
    where
        'p: 'a,
    {
        Reader::new(chunk, self.pipeline.target, &self.pipeline.options).with_cache(std::mem::take(&mut self.cache))
    }

    fn run_passes(&mut self, reader: &Reader<'_>, report: &mut Report) -> anyhow::Result<()> {
        for (pass, switches) in &self.pipeline.passes {
            let start = self.pipeline.is_timed.then(Instant::now);
            let (engine, function) = (&mut self.engine, &mut self.function);
            let outcome =
                self.pipeline.inspector.run(engine, function, reader.subtarget(), (pass, switches), reader)?;
            if let Some(start) = start {
                report.add_time(pass.name, start.elapsed());
            }
            report.warnings.extend(fuel_warning(pass, reader.name(), &outcome));
        }
        Ok(())
    }

    /// Reads what was printed. A mistake in it is a rule's, not the user's.
    fn verify(&mut self, printed: &MirFile<'_>) -> anyhow::Result<()> {
        let mut reader = self.reader(printed);
        for document in printed.functions() {
            let read = reader.read(document, &mut self.function);
            read.map_err(|error| anyhow!("the passes made bad MIR of `{}`; in their output, {error}", reader.name()))?;
        }
        self.cache = reader.into_cache();
        Ok(())
    }
}

fn line_feeds(text: &str) -> usize {
    memchr::memchr_iter(b'\n', text.as_bytes()).count()
}
