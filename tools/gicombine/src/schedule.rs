//! Spreads the chunks of the input over threads. The output and the first error do not depend on how many there are.

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::num::NonZero;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;

use anyhow::anyhow;
use combiner_runtime::text::{self, Chunks, MirFile};
use rustc_hash::FxHashSet;

use crate::Located;
use crate::pipeline::{Batch, Pipeline, Report, Worker};

/// More would only wait for the input and the output.
const MAX_THREADS: usize = 32;

/// Writes all of `input` to `out`, with passes run on each function. `pipeline` is given the IR module's triple.
pub fn run(
    input: impl Read + Send,
    input_name: &str,
    pipeline: impl FnOnce(Option<&str>) -> anyhow::Result<Pipeline>,
    threads: Option<NonZero<usize>>,
    out: &mut (impl Write + Send),
) -> anyhow::Result<Report> {
    let cannot_read = |error| anyhow!("cannot read {input_name}: {error}");
    let (mut chunks, mut first_bytes) = (Chunks::new(input), Vec::new());
    chunks.read_into(&mut first_bytes).map_err(cannot_read)?;
    let first_text = text::decode(&first_bytes).map_err(|error| locate(&error, input_name))?;
    let first = MirFile::split(&first_text).map_err(|error| locate(&error, input_name))?;
    let pipeline = pipeline(first.triple())?;
    let threads = if chunks.is_done() || pipeline.inspector.is_serial() {
        None
    } else {
        threads.or_else(|| thread::available_parallelism().ok())
    };

    let (finished, names, report) = (BTreeMap::new(), FxHashSet::default(), pipeline.first_report());
    let sink = Mutex::new(Sink { input_name, out, next: 0, finished, line_feeds: 0, names, report, error: None });
    let source = Mutex::new((chunks, 0));
    let work = |mut worker: Worker<'_>| {
        let (mut bytes, mut spare) = (Vec::new(), Some(String::new()));
        while let Some(text) = spare {
            let (number, read) = match &mut *lock(&source) {
                (chunks, _) if chunks.is_done() => return,
                (chunks, number) => {
                    *number += 1;
                    (*number, chunks.read_into(&mut bytes))
                }
            };
            let mut batch = Batch { text, ..Batch::default() };
            let combine = |()| worker.combine(&first.continued(&text::decode(&bytes)?), &mut batch);
            batch.error = read.map_err(cannot_read).and_then(combine).err();
            spare = lock(&sink).deliver(number, batch);
        }
    };
    thread::scope(|scope| {
        let mut held = lock(&sink);
        for _ in 1..threads.map_or(1, NonZero::get).min(MAX_THREADS) {
            // If a thread cannot be had, the ones that there are do all the work.
            _ = thread::Builder::new().spawn_scoped(scope, || work(Worker::new(&pipeline)));
        }
        held.error = first.preamble().try_for_each(|piece| held.out.write_all(piece.as_bytes())).err().map(Into::into);
        drop(held);
        let (mut worker, mut batch) = (Worker::new(&pipeline), Batch::default());
        batch.error = worker.combine(&first, &mut batch).err();
        if lock(&sink).deliver(0, batch).is_some() {
            work(worker);
        }
    });
    let mut sink = sink.into_inner().unwrap_or_else(PoisonError::into_inner);
    pipeline.inspector.finish(&mut sink.report.findings)?;
    sink.error.map_or(Ok(sink.report), Err)
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn locate(error: &text::Error, input_name: &str) -> anyhow::Error {
    Located(format!("{input_name}:{error}")).into()
}

/// Puts batches back in order.
struct Sink<'a, W> {
    input_name: &'a str,
    out: &'a mut W,
    next: usize,
    finished: BTreeMap<usize, Batch>,
    /// How many the input has before the next batch.
    line_feeds: usize,
    names: FxHashSet<Vec<u8>>,
    report: Report,
    error: Option<anyhow::Error>,
}

impl<W: Write> Sink<'_, W> {
    /// Takes a batch, and writes all that are due. Gives an empty buffer for the next one, or `None` to stop.
    fn deliver(&mut self, number: usize, batch: Batch) -> Option<String> {
        self.finished.insert(number, batch);
        let mut spare = String::new();
        while self.error.is_none() {
            let Some(batch) = self.finished.remove(&self.next) else { return Some(spare) };
            self.next += 1;
            match self.write(batch) {
                Ok(buffer) => spare = buffer,
                Err(error) => self.error = Some(error),
            }
        }
        None
    }

    fn write(&mut self, Batch { mut text, names, line_feeds, report, error }: Batch) -> anyhow::Result<String> {
        for (name, line) in names {
            if let Some(name) = self.names.replace(name) {
                let (file, line, name) = (self.input_name, self.line_feeds + line, String::from_utf8_lossy(&name));
                return Err(Located(format!("{file}:{line}:1: error: the function `{name}` is defined twice")).into());
            }
        }
        if let Some(error) = error {
            let mut error: text::Error = error.downcast()?;
            error.line += self.line_feeds;
            return Err(locate(&error, self.input_name));
        }
        self.line_feeds += line_feeds;
        self.report.append(report);
        self.out.write_all(text.as_bytes())?;
        text.clear();
        Ok(text)
    }
}
