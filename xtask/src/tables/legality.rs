//! The `legality` and `conditions` tables, and the `witnesses` that test the runtime's reading of them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use anyhow::{Result, bail, ensure};
use fastrand::Rng;

use super::Rows;
use super::conditions::{Columns, Condition};
use super::probe::{Flags, Opcode, Probe, Sample};
use super::queries::{self, LOG_ALIGNS, Query};
use super::scope::Scope;

/// The conditions are done when they predict all the answers of this many fresh random subtargets.
const ROUND: usize = 500;
const MOST_ROUNDS: usize = 30;

/// The queries that some subtarget accepts, with the condition of each.
pub struct Legality<'a> {
    queries: Vec<Query<'a>>,
    condition_of: Vec<usize>,
    conditions: Vec<Condition>,
    /// The random subtargets that the conditions were not learnt from.
    unseen: Vec<Sample>,
}

impl<'a> Legality<'a> {
    pub fn probe(probe: &Probe, scope: &Scope, opcodes: &'a [Opcode], cpus: &Rows, features: &Rows) -> Result<Self> {
        let flags =
            |&(triple, cpu, features): &(_, &str, &str)| Flags { triple, cpu: cpu.into(), features: features.into() };
        let mut queries = queries::all(scope, opcodes);
        let bases = probe.sample(scope.bases.iter().map(flags).collect(), &queries)?;
        ensure!(bases.len() == scope.bases.len(), "LLVM refuses a base");
        let mut indices = 0..;
        queries.retain(|_| indices.next().is_some_and(|index| bases.iter().any(|base| base.answers[index] != b'.')));

        let plain = plain_subtargets(scope, cpus);
        let mut samples = probe.sample([plain.clone(), neighbours(scope, &bases, features)].concat(), &queries)?;
        let mut random = Rng::with_seed(22);
        let mut mixes = || (0..ROUND).map(|_| mix(scope, &plain, &mut random)).collect();
        samples.extend(probe.sample(mixes(), &queries)?);
        for _ in 0..MOST_ROUNDS {
            let (conditions, condition_of) = learn(&samples, queries.len())?;
            let unseen = probe.sample(mixes(), &queries)?;
            let is_predicted = |sample: &Sample| {
                let answers: Vec<_> = conditions.iter().map(|condition| condition.answer(&sample.features)).collect();
                condition_of.iter().zip(&sample.answers).all(|(&condition, &answer)| answers[condition] == answer)
            };
            if unseen.iter().all(is_predicted) {
                return Ok(Self { queries, condition_of, conditions, unseen });
            }
            samples.extend(unseen);
        }
        bail!("the conditions of {} still mispredict LLVM after {MOST_ROUNDS} rounds", scope.name)
    }

    pub fn conditions(&self) -> Rows {
        let rows = self.conditions.iter().enumerate();
        rows.map(|(number, condition)| (format!("{number:03}"), condition.to_string())).collect()
    }

    pub fn rows(&self) -> Rows {
        // By key, then alignment, then condition: the first types.
        let mut found: BTreeMap<String, BTreeMap<Option<u32>, BTreeMap<usize, String>>> = BTreeMap::new();
        for (query, &condition) in self.queries.iter().zip(&self.condition_of) {
            if !self.conditions[condition].is_never() {
                let groups =
                    found.entry(key(query)).or_default().entry(query.memory.map(|it| it.log_align)).or_default();
                let first = query.types.first().map_or("none".into(), ToString::to_string);
                groups.entry(condition).or_insert_with(|| format!("{condition}:")).push_str(&format!(" {first}"));
            }
        }
        let mut rows = Rows::new();
        for (key, by_align) in found {
            let value =
                |align| by_align.get(&align).into_iter().flat_map(BTreeMap::values).cloned().collect::<Vec<_>>();
            if by_align.contains_key(&None) {
                rows.insert(key, value(None).join(" "));
                continue;
            }
            let mut previous = Vec::new();
            for log_align in LOG_ALIGNS {
                if value(Some(log_align)) != previous {
                    previous = value(Some(log_align));
                    rows.insert(format!("{key} align=2^{log_align}"), previous.join(" "));
                }
            }
        }
        rows
    }

    /// A few subtargets, each with the features and some of the answers that LLVM gave it.
    pub fn witnesses(&self) -> Result<String> {
        let (mut text, mut random) = (String::new(), Rng::with_seed(22));
        for Sample { flags: Flags { triple, cpu, features: switches }, features, answers } in &self.unseen[..16] {
            let features: Vec<_> = features.iter().map(String::as_str).collect();
            writeln!(text, "subtarget\t{triple}\t{cpu}\t{switches}\t{}", features.join(" "))?;
            for _ in 0..24 {
                // Each condition is as likely as any other, so that the rare ones are tested too.
                let condition = random.usize(..self.conditions.len());
                let holders: Vec<_> =
                    (0..self.queries.len()).filter(|&it| self.condition_of[it] == condition).collect();
                let index = holders[random.usize(..holders.len())];
                let Query { opcode, types, memory } = &self.queries[index];
                let types: Vec<_> = types.iter().map(ToString::to_string).collect();
                let memory = memory.map(|it| format!("{} {} {}", it.ty, 1 << it.log_align, it.is_atomic));
                let answer = char::from(answers[index]);
                writeln!(
                    text,
                    "query\t{}\t{}\t{}\t{answer}",
                    opcode.name,
                    types.join(" "),
                    memory.unwrap_or_default()
                )?;
            }
        }
        Ok(text)
    }
}

/// All of a query but its first type and its alignment.
fn key(query: &Query<'_>) -> String {
    let mut words = vec![query.opcode.name.clone()];
    words.extend(query.types.iter().skip(1).map(ToString::to_string));
    if let Some(memory) = query.memory {
        let ty = if memory.ty == query.types[0] { "same".into() } else { memory.ty.to_string() };
        words.push(format!("{}={ty}", if memory.is_atomic { "atomic" } else { "memory" }));
    }
    words.join(" ")
}

/// The distinct conditions, shortest first, and the one for each query.
fn learn(samples: &[Sample], queries: usize) -> Result<(Vec<Condition>, Vec<usize>)> {
    // Most samples repeat another's answers, so queries are grouped by the distinct ones only.
    let distinct: BTreeSet<_> = samples.iter().map(|sample| &sample.answers).collect();
    let mut groups: BTreeMap<Vec<u8>, Vec<usize>> = BTreeMap::new();
    for query in 0..queries {
        groups.entry(distinct.iter().map(|answers| answers[query]).collect()).or_default().push(query);
    }
    let columns = Columns::new(samples);
    let mut learnt = Vec::new();
    for group in groups.into_values() {
        learnt
            .push((columns.learn(&samples.iter().map(|sample| sample.answers[group[0]]).collect::<Vec<_>>())?, group));
    }
    learnt.sort_by_cached_key(|(condition, _)| (condition.to_string().len(), condition.clone()));
    let mut condition_of = vec![0; queries];
    for (number, (_, group)) in learnt.iter().enumerate() {
        group.iter().for_each(|&query| condition_of[query] = number);
    }
    Ok((learnt.into_iter().map(|(condition, _)| condition).collect(), condition_of))
}

/// Every CPU, and no CPU, on every triple that it suits.
fn plain_subtargets(scope: &Scope, cpus: &Rows) -> Vec<Flags> {
    let mut subtargets = Vec::new();
    for &triple in scope.triples {
        let word_size = triple.strip_prefix("riscv").map(|bits| format!("{bits}bit"));
        let suits = |features: &str| word_size.as_ref().is_none_or(|size| features.split(' ').any(|it| it == size));
        let names = cpus.iter().filter(|(_, features)| suits(features)).map(|(name, _)| name.clone());
        subtargets.extend(names.chain([String::new()]).map(|cpu| Flags { triple, cpu, features: String::new() }));
    }
    subtargets
}

/// Every subtarget that is one feature away from a base.
fn neighbours(scope: &Scope, bases: &[Sample], features: &Rows) -> Vec<Flags> {
    let mut subtargets = Vec::new();
    for base in bases {
        for name in features.keys().filter(|name| !scope.fixed.contains(&name.as_str())) {
            let sign = if base.features.contains(name) { '-' } else { '+' };
            subtargets.push(Flags { features: format!("{},{sign}{name}", base.flags.features), ..base.flags.clone() });
        }
    }
    subtargets
}

/// A random CPU with a few random switches.
fn mix(scope: &Scope, plain: &[Flags], random: &mut Rng) -> Flags {
    let mut switches = Vec::new();
    for _ in 0..random.usize(1..=6) {
        let sign = if random.u8(..3) == 0 { '-' } else { '+' };
        switches.push(format!("{sign}{}", scope.switches[random.usize(..scope.switches.len())]));
    }
    Flags { features: switches.join(","), ..plain[random.usize(..plain.len())].clone() }
}
