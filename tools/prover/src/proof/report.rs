//! What the prover tells its user.

use std::collections::BTreeSet;
use std::fmt;
use std::time::Duration;

use combine_dsl::{Diagnostic, Sources, Span};
use combine_values::Ty;

use super::{Evidence, Subject, Verdict};

/// What came of one subject.
#[derive(Clone, Debug)]
pub struct Report {
    /// Its name.
    pub name: String,
    /// The worst verdict on a variant, or the evidence for all.
    pub verdict: Verdict,
    /// The solver's time and ours, over all variants.
    pub time: Duration,
    is_rule: bool,
    /// The variant that the verdict is about.
    span: Span,
    label: String,
}

impl Report {
    pub(super) fn exempt(subject: &Subject<'_>, verdict: Verdict) -> Self {
        let (name, label) = (subject.name.clone(), String::new());
        Self { name, verdict, time: Duration::ZERO, is_rule: subject.is_rule, span: subject.span, label }
    }

    pub(super) fn new(subject: &Subject<'_>, mut findings: Vec<(usize, Verdict, Duration)>) -> Self {
        // Of all the combinations that one `match` stands for, some may be empty.
        let span = |variant: &usize| subject.variants[*variant].span;
        let is_idle = |verdict: &Verdict| matches!(verdict, Verdict::NeverFires);
        let live: Vec<_> =
            findings.iter().filter(|(_, verdict, _)| !is_idle(verdict)).map(|(at, ..)| span(at)).collect();
        for (_, verdict, _) in
            findings.iter_mut().filter(|(at, verdict, _)| is_idle(verdict) && live.contains(&span(at)))
        {
            *verdict = Verdict::Proved(Evidence { idle: 1, ..Evidence::default() });
        }
        findings.sort_by_key(|(variant, verdict, _)| match verdict {
            Verdict::Refuted(_) => (0, *variant),
            Verdict::NeverFires => (1, *variant),
            Verdict::Undecided(_) => (2, *variant),
            _ => (3, *variant),
        });
        let (time, mut all) = (findings.iter().map(|(.., time)| *time).sum(), Evidence::default());
        for (variant, verdict, _) in findings {
            let variant = &subject.variants[variant];
            let Verdict::Proved(evidence) = verdict else {
                return Self {
                    time,
                    span: variant.span,
                    label: variant.label.clone(),
                    ..Self::exempt(subject, verdict)
                };
            };
            let label = if variant.label.is_empty() { String::new() } else { format!("{}; ", variant.label) };
            all.typings.extend(evidence.typings.iter().map(|typing| format!("{label}{typing}")));
            all.proved_at.extend(evidence.proved_at);
            all.run_at.extend(evidence.run_at);
            all.trusted.extend(evidence.trusted);
            all.idle += evidence.idle;
            all.inputs += evidence.inputs;
        }
        Self { time, ..Self::exempt(subject, Verdict::Proved(all)) }
    }

    /// Whether something is wrong with the subject, or may be.
    pub fn is_problem(&self) -> bool {
        matches!(self.verdict, Verdict::Refuted(_) | Verdict::NeverFires | Verdict::Undecided(_))
    }

    /// One line, or for a problem its source and its explanation.
    pub fn render(&self, sources: &Sources) -> String {
        let name = &self.name;
        let (what, details) = match &self.verdict {
            Verdict::Proved(evidence) => {
                return format!("proved    {name} in {:.2} s: {evidence}", self.time.as_secs_f64());
            }
            Verdict::Unproved(reason) => return format!("unproved  {name}: {reason}"),
            Verdict::Native => return format!("native    {name}"),
            Verdict::Refuted(counterexample) => ("is refuted", counterexample.as_str()),
            Verdict::NeverFires => {
                ("can never fire", "at each type that was tried, a guard is false or what it builds is ill-formed")
            }
            Verdict::Undecided(reason) => ("is undecided", reason.as_str()),
        };
        let label = if self.label.is_empty() { String::new() } else { format!(" for {}", self.label) };
        format!("{}\n{details}\n", Diagnostic::new(self.span, format!("`{name}` {what}{label}")).render(sources))
    }
}

fn list(types: &BTreeSet<Ty>) -> String {
    types.iter().map(|ty| ty.to_string().replace(" x ", "x").replace(['<', '>'], "")).collect::<Vec<_>>().join(" ")
}

impl fmt::Display for Evidence {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} typings over {}", self.typings.len(), list(&self.proved_at))?;
        if !self.run_at.is_empty() {
            write!(out, "; only run, on {} inputs, at {}", self.inputs, list(&self.run_at))?;
        }
        if self.idle > 0 {
            write!(out, "; {} of its variants fire at none of these", self.idle)?;
        }
        if !self.trusted.is_empty() {
            write!(out, "; trusts {}", Vec::from_iter(self.trusted.iter().map(String::as_str)).join(", "))?;
        }
        Ok(())
    }
}

/// How many rules had each verdict.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs)]
pub struct Summary {
    pub proved: usize,
    /// Those of the proved ones that are only run at wide types.
    pub bounded: usize,
    pub unproved: usize,
    pub native: usize,
    /// The opcodes that were proved to commute.
    pub commuting: usize,
    /// The names of those that are refuted or never fire.
    pub wrong: Vec<String>,
    pub undecided: Vec<String>,
}

impl Summary {
    /// Counts a report.
    pub fn add(&mut self, report: &Report) {
        match &report.verdict {
            Verdict::Proved(_) if !report.is_rule => self.commuting += 1,
            Verdict::Proved(evidence) => {
                self.proved += 1;
                self.bounded += usize::from(!evidence.run_at.is_empty());
            }
            Verdict::Unproved(_) => self.unproved += 1,
            Verdict::Native => self.native += 1,
            Verdict::Refuted(_) | Verdict::NeverFires => self.wrong.push(report.name.clone()),
            Verdict::Undecided(_) => self.undecided.push(report.name.clone()),
        }
    }

    /// 1 if a rule is wrong, else 2 if one is undecided, else 0.
    pub fn exit_code(&self) -> u8 {
        if self.wrong.is_empty() { 2 * u8::from(!self.undecided.is_empty()) } else { 1 }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { proved, bounded, unproved, native, commuting, wrong, undecided } = self;
        write!(out, "{proved} rules proved ({bounded} up to a width), {unproved} marked unproved, {native} native")?;
        if *commuting > 0 {
            write!(out, "; {commuting} opcodes proved to commute")?;
        }
        for (what, names) in
            [("wrong", wrong), ("undecided", undecided)].into_iter().filter(|(_, names)| !names.is_empty())
        {
            write!(out, "\n{} {what}: {}", names.len(), names.join(", "))?;
        }
        Ok(())
    }
}
