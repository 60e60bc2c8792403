//! Spreads a file's functions over threads. The output and the first error do not depend on how many there are.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::Write;
use std::num::NonZero;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;

use combiner_runtime::text::MirFile;
use rustc_hash::FxHashSet;

use crate::pipeline::{Pipeline, Report, Worker};

/// A thread takes functions until it has this much text: enough to be worth a lock and a write, and still in cache.
const BATCH_BYTES: usize = 128 << 10;

/// Writes all of `file` to `out`, with the passes run on each function.
pub fn run(
    pipeline: &Pipeline,
    file: &MirFile<'_>,
    threads: Option<NonZero<usize>>,
    out: &mut (impl Write + Send),
) -> anyhow::Result<Report> {
    let batches = batches(file.functions());
    let cores = || if batches.len() > 1 { thread::available_parallelism().ok() } else { None };
    let threads = threads.or_else(cores).map_or(1, NonZero::get).min(batches.len());
    let report = pipeline.first_report();
    let (finished, names) = Default::default();
    let sink = Mutex::new(Sink { file, out, next: 0, finished, names, report, error: None });
    let queue = Mutex::new(batches.into_iter().enumerate());
    let work = || {
        let (mut worker, mut text) = (Worker::new(pipeline, file), String::new());
        loop {
            let Some((number, documents)) = lock(&queue).next() else { return };
            let batch = Batch::combine(&mut worker, documents, text);
            let Some(spare) = lock(&sink).deliver(number, batch) else { return };
            text = spare;
        }
    };
    thread::scope(|scope| {
        let mut first = lock(&sink);
        // If no more threads can be had, the ones that there are do all the work.
        (1..threads).map_while(|_| thread::Builder::new().spawn_scoped(scope, work).ok()).for_each(drop);
        first.error = file.preamble().try_for_each(|piece| first.out.write_all(piece.as_bytes())).err().map(Into::into);
        drop(first);
        work();
    });
    let sink = sink.into_inner().unwrap_or_else(PoisonError::into_inner);
    sink.error.map_or(Ok(sink.report), Err)
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn batches<'f, 'a>(functions: &'f [&'a str]) -> Vec<&'f [&'a str]> {
    let mut bytes = 0;
    let is_full = |function: &&str| {
        bytes += function.len();
        bytes >= BATCH_BYTES && std::mem::take(&mut bytes) > 0
    };
    functions.split_inclusive(is_full).collect()
}

/// What became of some consecutive functions.
#[derive(Default)]
struct Batch<'a> {
    text: String,
    /// Each function's name, and where it stands.
    names: Vec<(Cow<'a, [u8]>, &'a str)>,
    report: Report,
    /// What ended the batch early.
    error: Option<anyhow::Error>,
}

impl<'a> Batch<'a> {
    fn combine(worker: &mut Worker<'a>, documents: &[&'a str], text: String) -> Self {
        let mut batch = Self { text, ..Self::default() };
        let combined = documents.iter().try_for_each(|document| {
            worker.combine(document, &mut batch.text, &mut batch.report)?;
            batch.names.push((worker.reader.symbol_name(), worker.reader.name()));
            Ok(())
        });
        batch.error = combined.and_then(|()| worker.verify(&batch.text)).err();
        batch
    }
}

/// Puts batches back in order.
struct Sink<'a, W> {
    file: &'a MirFile<'a>,
    out: &'a mut W,
    next: usize,
    finished: BTreeMap<usize, Batch<'a>>,
    names: FxHashSet<Cow<'a, [u8]>>,
    report: Report,
    error: Option<anyhow::Error>,
}

impl<'a, W: Write> Sink<'a, W> {
    /// Takes a batch, and writes all that are due. Gives an empty buffer for the next one, or `None` to stop.
    fn deliver(&mut self, number: usize, batch: Batch<'a>) -> Option<String> {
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

    fn write(&mut self, Batch { mut text, names, report, error }: Batch<'a>) -> anyhow::Result<String> {
        for (name, place) in names {
            if !self.names.insert(name) {
                return Err(self.file.error_at(place, &format!("the function `{place}` is defined twice")).into());
            }
        }
        error.map_or(Ok(()), Err)?;
        self.report.append(report);
        self.out.write_all(text.as_bytes())?;
        text.clear();
        Ok(text)
    }
}
