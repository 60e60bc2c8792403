//! Finds which features decide an answer. LLVM's legalizers are C++, so this can only be learnt from samples.

use std::collections::BTreeSet;
use std::fmt;

use anyhow::{Result, bail};

use super::probe::Sample;

/// A decision tree over features, written as the paths to its `legal` and `custom` leaves.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Condition(Vec<Clause>);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Clause {
    /// Each feature, and whether it must be on.
    tests: Vec<(String, bool)>,
    answer: u8,
}

/// Which samples have each feature.
pub struct Columns<'a> {
    samples: &'a [Sample],
    features: Vec<(&'a str, Vec<bool>)>,
}

impl<'a> Columns<'a> {
    pub fn new(samples: &'a [Sample]) -> Self {
        let names: BTreeSet<_> = samples.iter().flat_map(|sample| &sample.features).collect();
        let column = |name| samples.iter().map(|sample| sample.features.contains(name)).collect();
        Self { samples, features: names.into_iter().map(|name| (name.as_str(), column(name))).collect() }
    }

    /// A small condition that gives each sample its answer.
    pub fn learn(&self, answers: &[u8]) -> Result<Condition> {
        let mut clauses = Vec::new();
        let mut pending = vec![(Vec::new(), (0..answers.len()).collect::<Vec<_>>())];
        while let Some((tests, members)) = pending.pop() {
            let answer = answers[members[0]];
            let Some(&dissenter) = members.iter().find(|&&member| answers[member] != answer) else {
                if answer != b'.' {
                    clauses.push(Clause { tests, answer });
                }
                continue;
            };
            let scored = self.features.iter().filter_map(|entry| Some((disorder(&members, &entry.1, answers)?, entry)));
            let Some((_, (feature, column))) = scored.min_by_key(|(score, _)| *score) else {
                let (one, other) = (&self.samples[members[0]].flags, &self.samples[dissenter].flags);
                bail!("{one:?} and {other:?} have the same features but not the same legal instructions");
            };
            for is_on in [false, true] {
                let tests = tests.iter().cloned().chain([((*feature).to_owned(), is_on)]).collect();
                pending.push((tests, members.iter().copied().filter(|&member| column[member] == is_on).collect()));
            }
        }
        Ok(Condition(clauses))
    }
}

/// The Gini impurity left by splitting `members` on a feature, scaled to an integer, if that splits them at all.
fn disorder(members: &[usize], column: &[bool], answers: &[u8]) -> Option<u64> {
    let mut counts = [[0u64; 3]; 2];
    for &member in members {
        let class = usize::from(answers[member] == b'L') + 2 * usize::from(answers[member] == b'C');
        counts[usize::from(column[member])][class] += 1;
    }
    counts.iter().map(|&[a, b, c]| ((a * b + a * c + b * c) << 16).checked_div(a + b + c)).sum()
}

impl Condition {
    /// The answer for a set of features.
    pub fn answer(&self, features: &BTreeSet<String>) -> u8 {
        let holds = |clause: &&Clause| clause.tests.iter().all(|(name, is_on)| features.contains(name) == *is_on);
        self.0.iter().find(holds).map_or(b'.', |clause| clause.answer)
    }

    /// Whether the answer is never `legal` or `custom`.
    pub fn is_never(&self) -> bool {
        self.0.is_empty()
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, clause) in self.0.iter().enumerate() {
            write!(
                out,
                "{}{}",
                if index == 0 { "" } else { "; " },
                if clause.answer == b'L' { "legal" } else { "custom" }
            )?;
            for (feature, is_on) in &clause.tests {
                write!(out, " {}{feature}", if *is_on { '+' } else { '-' })?;
            }
        }
        Ok(())
    }
}
