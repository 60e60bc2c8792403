//! The loop that tries inputs, and what it does with a finding.

use std::cell::Cell;
use std::collections::HashSet;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};
use std::{fs, process, thread};

use anyhow::{Result, ensure};
use cpu_time::ProcessTime;

use crate::mutate::Mutator;

/// More processor time than this for one input is a hang.
const PATIENCE: Duration = Duration::from_secs(20);
/// A longer input does not become a seed.
const MAX_SEED_BYTES: usize = 6000;

/// How an input ended.
pub enum Verdict {
    /// With a summary that tells one kind of input from another.
    Accepted(String),
    /// With the message.
    Refused(String),
    /// A promise was broken. The first line says which.
    Wrong(String),
}

/// What is fuzzed.
pub trait Subject {
    /// Small inputs made of these files.
    fn seeds(&self, files: &[String]) -> Vec<String>;

    /// Words that the seeds may lack.
    fn dictionary(&self) -> String;

    fn judge(&mut self, input: &str) -> Verdict;

    /// Does what had to wait for all inputs.
    fn finish(&mut self) -> Result<()> {
        Ok(())
    }
}

pub struct Plan<'a> {
    pub folder: &'a Path,
    pub extension: &'a str,
    pub time: Duration,
    pub random_seed: u64,
}

static TRIED: AtomicU64 = AtomicU64::new(0);

thread_local! {
    static LAST_PANIC: Cell<String> = const { Cell::new(String::new()) };
}

impl Plan<'_> {
    pub fn run(&self, subject: &mut dyn Subject, files: &[String]) -> Result<()> {
        let (mut seeds, dictionary) = (subject.seeds(files), subject.dictionary());
        seeds.retain(|seed| seed.len() <= MAX_SEED_BYTES);
        ensure!(!seeds.is_empty(), "there is no `.{}` file to start from", self.extension);
        let texts = seeds.iter().chain([&dictionary]).map(String::as_str);
        let mut mutator = Mutator::new(texts, fastrand::Rng::with_seed(self.random_seed));
        panic::set_hook(Box::new(|info| LAST_PANIC.set(info.to_string())));
        thread::spawn(watch_for_a_hang);

        let (start, clock, mut damaged) = (Instant::now(), ProcessTime::now(), Vec::new());
        let (mut seen, mut tried, mut accepted, mut findings) = (HashSet::new(), 0, 0, 0);
        while start.elapsed() < self.time {
            let pool = if damaged.is_empty() || mutator.random.u8(..8) > 0 { &seeds } else { &damaged };
            let mut input = pool[mutator.random.usize(..pool.len())].clone();
            for _ in 0..1 + mutator.random.u8(..4).saturating_sub(1) {
                let other = &seeds[mutator.random.usize(..seeds.len())];
                input = mutator.mutate(&input, other);
            }
            let verdict = self.judge(subject, &input)?;
            tried += 1;
            accepted += u64::from(matches!(verdict, Verdict::Accepted(_)));
            if !seen.insert(verdict.kind()) {
                continue;
            }
            match &verdict {
                Verdict::Wrong(cause) => {
                    findings += 1;
                    let path = self.folder.join(format!("finding-{findings}.{}", self.extension));
                    fs::write(&path, self.shrink(subject, &input, &verdict.kind())?)?;
                    println!("{}: {cause}", path.display());
                }
                _ if input.len() > MAX_SEED_BYTES => {}
                Verdict::Accepted(_) => seeds.push(input),
                Verdict::Refused(_) => damaged.push(input),
            }
        }
        println!(
            "{tried} inputs in {} s of processor time: {accepted} accepted, {} kinds of outcome, {findings} findings",
            clock.elapsed().as_secs(),
            seen.len()
        );
        subject.finish()?;
        Ok(fs::remove_file(self.folder.join("current").with_extension(self.extension))?)
    }

    /// The input is saved first, so that it outlives a hang, a stack overflow or a failed allocation.
    fn judge(&self, subject: &mut dyn Subject, input: &str) -> Result<Verdict> {
        fs::write(self.folder.join("current").with_extension(self.extension), input)?;
        TRIED.fetch_add(1, Ordering::Relaxed);
        let verdict = panic::catch_unwind(AssertUnwindSafe(|| subject.judge(input)));
        Ok(verdict.unwrap_or_else(|_| Verdict::Wrong(LAST_PANIC.take())))
    }

    /// Drops each line that the finding does not need.
    fn shrink(&self, subject: &mut dyn Subject, input: &str, kind: &str) -> Result<String> {
        let mut lines: Vec<_> = input.split_inclusive('\n').collect();
        for index in (0..lines.len()).rev() {
            let line = std::mem::take(&mut lines[index]);
            if self.judge(subject, &lines.concat())?.kind() != kind {
                lines[index] = line;
            }
        }
        Ok(lines.concat())
    }
}

impl Verdict {
    /// The same for outcomes that differ only in what they quote.
    fn kind(&self) -> String {
        let unquoted = |text: &str| text.lines().next().unwrap_or_default().split('`').step_by(2).collect::<String>();
        match self {
            Self::Accepted(summary) => format!("accepted {summary}"),
            Self::Refused(message) => unquoted(message).replace(|letter: char| !letter.is_ascii_alphabetic(), ""),
            Self::Wrong(cause) => format!("wrong {}", unquoted(cause)),
        }
    }
}

/// Counts processor time, since a fuzzer at a low priority may wait long for its turn.
fn watch_for_a_hang() {
    let (mut input, mut since) = (0, ProcessTime::now());
    loop {
        thread::sleep(Duration::from_secs(1));
        let current = TRIED.load(Ordering::Relaxed);
        if current != input {
            (input, since) = (current, ProcessTime::now());
        } else if since.elapsed() > PATIENCE {
            eprintln!("one input has taken over {} s", PATIENCE.as_secs());
            process::exit(1);
        }
    }
}
