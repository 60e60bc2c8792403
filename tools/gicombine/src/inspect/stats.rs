//! `-stats`: how often each rule fired.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use combiner_runtime::pass::Pass;

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Format {
    /// The rules that fired, the busiest first
    Table,
    /// Every rule of each pass that ran
    Json,
}

/// Firings by pass, then by rule.
#[derive(Default)]
pub struct Stats(BTreeMap<&'static str, (&'static Pass, Vec<u64>)>);

impl Stats {
    pub fn add(&mut self, pass: &'static Pass, counts: &[u64]) {
        let (_, totals) = self.0.entry(pass.name).or_insert_with(|| (pass, vec![0; counts.len()]));
        totals.iter_mut().zip(counts).for_each(|(total, count)| *total += count);
    }

    pub fn write(&self, format: Format, out: &mut impl Write) -> io::Result<()> {
        let by_name = |(pass, counts): &(&'static Pass, Vec<u64>)| -> BTreeMap<_, _> {
            pass.rules.iter().map(|rule| rule.name).zip(counts.iter().copied()).collect()
        };
        let passes: BTreeMap<_, _> = self.0.iter().map(|(name, counts)| (name, by_name(counts))).collect();
        if let Format::Json = format {
            return writeln!(out, "{}", serde_json::to_string_pretty(&passes)?);
        }
        for (pass, rules) in passes {
            let mut fired: Vec<_> = rules.iter().filter(|(_, count)| **count > 0).collect();
            fired.sort_by_key(|(_, count)| Reverse(*count));
            writeln!(out, "{:9}  {pass} ({} of {} rules)", rules.values().sum::<u64>(), fired.len(), rules.len())?;
            fired.into_iter().try_for_each(|(rule, count)| writeln!(out, "{count:9}    {rule}"))?;
        }
        Ok(())
    }
}
