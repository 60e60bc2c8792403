//! The `.examples` files beside rule files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, bail, ensure};
use rustc_hash::FxHashSet;

use crate::bench::Bench;
use crate::coverage::{Place, Want, place, wants};
use crate::format::{self, Claim, Entry, Example};
use crate::search::Search;

const EXTENSION: &str = "examples";

/// Rule files that the targets were built from, with their examples.
pub struct Suite<'b> {
    bench: &'b Bench,
    /// By the path that programs know the rule file by.
    files: BTreeMap<&'b Path, File>,
}

struct File {
    /// Of the rule file.
    path: PathBuf,
    entries: Vec<Entry>,
    is_changed: bool,
}

/// What a run may change.
#[derive(Clone, Copy, Debug, Default)]
pub struct Upkeep {
    /// Write what a rule now makes of each example.
    pub refresh: bool,
    /// Drop the entries that no longer do what their heading says.
    pub prune: bool,
    /// How many climbs to spend on each missing example; with 0, none is looked for.
    pub climbs: usize,
}

/// What a run found. Each message starts with a file and a line.
#[derive(Debug, Default)]
pub struct Report {
    /// How many examples passed.
    pub passed: usize,
    /// How many rules and guards there are.
    pub wanted: (usize, usize),
    /// How many guards are said to hold always.
    pub waived: usize,
    /// The entries that failed.
    pub failures: Vec<String>,
    /// The rules and guards that no example exercises.
    pub untested: Vec<String>,
}

impl<'b> Suite<'b> {
    /// The rule files in or under `paths`. Hidden folders and Cargo's are left out.
    ///
    /// # Errors
    /// If there are none, a file cannot be read, or examples lie beside rules that the targets were not built from.
    pub fn open(bench: &'b Bench, paths: &[PathBuf]) -> anyhow::Result<Self> {
        let (mut pending, mut files) = (paths.to_vec(), BTreeMap::new());
        while let Some(path) = pending.pop() {
            let cannot_read = |path: &Path| format!("cannot read {}", path.display());
            if fs::metadata(&path).with_context(|| cannot_read(&path))?.is_dir() {
                pending.extend(children(&path).with_context(|| cannot_read(&path))?);
                continue;
            }
            let (examples, path) = (path.with_extension(EXTENSION), path.with_extension("rules"));
            let path = path.strip_prefix(".").map_or(path.clone(), Path::to_owned);
            let bytes = fs::read(&path).with_context(|| cannot_read(&path))?;
            let text = String::from_utf8_lossy(&bytes);
            let mut sources = bench.targets.iter().flat_map(|(_, program)| &program.sources.0);
            let Some(source) = sources.find(|source| {
                source.path.file_name() == path.file_name()
                    && source
                        .text
                        .trim_start_matches('\u{feff}')
                        .lines()
                        .eq(text.trim_start_matches('\u{feff}').lines())
            }) else {
                ensure!(
                    !examples.exists(),
                    "this command was not built from {} as it is now; build it again",
                    path.display()
                );
                continue;
            };
            let text = match fs::read_to_string(&examples) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
                read => read.with_context(|| cannot_read(&examples))?,
            };
            match format::parse(&text) {
                Ok(entries) => files.insert(source.path.as_path(), File { path, entries, is_changed: false }),
                Err((line, cause)) => bail!("{}:{line}: {cause}", examples.display()),
            };
        }
        ensure!(!files.is_empty(), "found none of the rule files that this command was built from; name their folder");
        Ok(Self { bench, files })
    }

    /// Runs every example. `progress` hears of each search for a missing one, and whether it found it.
    pub fn run(&mut self, upkeep: Upkeep, progress: &mut dyn FnMut(&str, bool)) -> Report {
        let wants = wants(self.bench, |path| self.files.contains_key(path));
        let (mut report, mut shown, mut waivers) = (Report::default(), FxHashSet::default(), Vec::new());
        for (&source, file) in &mut self.files {
            let path = file.path.with_extension(EXTENSION);
            file.entries.retain_mut(|entry| {
                let checked = match &mut entry.claim {
                    Claim::Example(example) => {
                        let old = example.clone();
                        let checked = check(self.bench, &entry.rule, example, upkeep.refresh, &mut shown);
                        file.is_changed |= old != *example;
                        checked.map(|()| report.passed += 1)
                    }
                    Claim::Holds(guard) => {
                        let is_meant = |((path, _), want): &(&Place<'_>, &Want<'_>)| {
                            *path == source && want.rule == entry.rule && want.guard.as_ref() == Some(guard)
                        };
                        let places: Vec<_> = wants.iter().filter(is_meant).map(|(place, _)| *place).collect();
                        let is_known = !places.is_empty();
                        waivers.extend(is_known.then(|| (format!("{}:{}", path.display(), entry.line), places)));
                        is_known
                            .then_some(())
                            .ok_or(Failure::Outdated(format!("`{}` has no guard `{guard}`", entry.rule)))
                    }
                };
                match checked {
                    Err(Failure::Outdated(_)) if upkeep.prune => return (file.is_changed = true, false).1,
                    Err(Failure::Outdated(cause) | Failure::Wrong(cause)) => {
                        report.failures.push(format!("{}:{}: {}", path.display(), entry.line, cause.trim_end()));
                    }
                    Ok(()) => {}
                }
                true
            });
        }
        for (line, places) in waivers {
            let waived = places.into_iter().filter(|place| shown.insert(*place)).count();
            report.waived += waived;
            report.failures.extend((waived == 0).then(|| format!("{line}: an example makes this guard fail")));
        }
        let settings = self.files.values().flat_map(|file| &file.entries).filter_map(|entry| match &entry.claim {
            Claim::Example(example) => Some(example.setting.machine.clone()),
            Claim::Holds(_) => None,
        });
        let mut search = (upkeep.climbs > 0).then(|| Search::new(self.bench, settings.collect()));
        for (&place, want) in &wants {
            *(if want.guard.is_none() { &mut report.wanted.0 } else { &mut report.wanted.1 }) += 1;
            if let Some(search) = search.as_mut().filter(|_| !shown.contains(&place)) {
                self.generate(search, want, upkeep.climbs, &mut shown, &mut report);
                progress(&self.describe(place, want), shown.contains(&place));
            }
        }
        let untested = wants.iter().filter(|(place, _)| !shown.contains(*place));
        Report { untested: untested.map(|(place, want)| self.describe(*place, want)).collect(), ..report }
    }

    fn generate(
        &mut self,
        search: &mut Search<'b>,
        want: &Want<'b>,
        climbs: usize,
        shown: &mut FxHashSet<Place<'b>>,
        report: &mut Report,
    ) -> Option<()> {
        let (route, example) = search.find(want, climbs)?;
        let rule = route.rule.name.clone();
        let mut example = self.bench.try_example(&rule, &example).ok()?.actual;
        let file = self.files.get_mut(place(route.program, route.rule.span).0)?;
        match check(self.bench, &rule, &mut example, true, shown) {
            Ok(()) => report.passed += 1,
            Err(Failure::Outdated(cause) | Failure::Wrong(cause)) => {
                report
                    .failures
                    .push(format!("{}: in a new example, {cause}", file.path.with_extension(EXTENSION).display()));
            }
        }
        let mut own = (0..file.entries.len()).filter(|&at| file.entries[at].rule == rule);
        let at = if want.guard.is_none() { own.next() } else { own.next_back().map(|last| last + 1) };
        let at = at.unwrap_or(file.entries.len());
        let comments = want.guard.iter().map(|guard| format!("# Against `{guard}`.")).collect();
        file.entries.insert(at, Entry { comments, line: 0, rule, claim: Claim::Example(example) });
        file.is_changed = true;
        Some(())
    }

    fn describe(&self, (source, _): Place<'_>, want: &Want<'_>) -> String {
        let path = self.files.get(source).map_or(source, |file| &file.path).display();
        let what = match &want.guard {
            _ if want.routes.is_empty() => format!("no pass holds `{}`", want.rule),
            None => format!("`{}` fires in no example", want.rule),
            Some(guard) => format!("`{guard}` stops `{}` in no example", want.rule),
        };
        format!("{path}:{}: {what}", want.line)
    }

    /// The examples files that a run has changed, each with its new text.
    pub fn changed_files(&self) -> impl Iterator<Item = (PathBuf, String)> {
        let changed = self.files.values().filter(|file| file.is_changed);
        changed.map(|file| (file.path.with_extension(EXTENSION), format::print(&file.entries)))
    }
}

fn children(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut children = Vec::new();
    for entry in fs::read_dir(folder)? {
        let (entry, is_named) = (entry?, |path: &Path, extension| path.extension().is_some_and(|own| own == extension));
        let path = entry.path();
        let is_wanted = match entry.file_type()?.is_dir() {
            true => !path.join("CACHEDIR.TAG").exists(),
            false => is_named(&path, "rules") || is_named(&path, EXTENSION),
        };
        children.extend((is_wanted && !entry.file_name().as_encoded_bytes().starts_with(b".")).then_some(path));
    }
    Ok(children)
}

enum Failure {
    /// The entry no longer does what its heading says.
    Outdated(String),
    Wrong(String),
}

/// Runs an example, and notes what it shows.
fn check<'b>(
    bench: &'b Bench,
    rule: &str,
    example: &mut Example,
    refresh: bool,
    shown: &mut FxHashSet<Place<'b>>,
) -> Result<(), Failure> {
    let outcome = bench.try_example(rule, example).map_err(|error| Failure::Outdated(error.to_string()))?;
    let (fires, changes) = (outcome.actual.fires, || format::changes(&outcome.actual.before, &outcome.actual.after));
    if fires != example.fires {
        let what = if fires { format!("fires:\n{}", changes()) } else { "does not fire".to_owned() };
        return Err(Failure::Outdated(format!("`{rule}` {what}")));
    }
    let spans = outcome.failed_guards.iter().chain(fires.then_some(&outcome.rule.name_span));
    shown.extend(spans.map(|span| place(outcome.program, *span)));
    if let Some(fault) = &outcome.fault {
        return Err(Failure::Wrong(format!("{fault}\n{}", changes())));
    }
    if refresh {
        *example = outcome.actual;
    } else if example.after != outcome.actual.after {
        return Err(Failure::Wrong(format!("`{rule}` now gives this, which `-refresh` accepts:\n{}", changes())));
    }
    Ok(())
}
