//! What examples should show: that each rule fires, and that each guard can stop its rule.

use std::path::Path;

use combine_dsl::program::{Rule, Step};
use combine_dsl::{Program, Span};
use combiner_runtime::target::Target;
use indexmap::IndexMap;

use crate::bench::{Bench, passes_with};

/// The start of a rule's name or of a guard. Unlike a span, it is the same in every target's program.
pub type Place<'b> = (&'b Path, u32);

pub fn place(program: &Program, span: Span) -> Place<'_> {
    (&program.sources.file(span).path, span.start)
}

/// One thing that an example should show.
pub struct Want<'b> {
    /// The first rule that it belongs to. A guard in a sub-pattern belongs to several.
    pub rule: &'b str,
    /// The text of the guard, on one line; with none, the rule should fire.
    pub guard: Option<String>,
    pub line: usize,
    /// The ways to it. There are none if no pass holds the rule.
    pub routes: Vec<Route<'b>>,
}

#[derive(Clone, Copy)]
pub struct Route<'b> {
    pub target: &'static Target,
    pub program: &'b Program,
    pub rule: &'b Rule,
    pub variant: usize,
    /// The index of the guard among the variant's steps.
    pub step: Option<usize>,
}

/// What is wanted of the rules in the files that `is_subject` picks, in the order of the rules.
pub fn wants<'b>(bench: &'b Bench, is_subject: impl Fn(&Path) -> bool) -> IndexMap<Place<'b>, Want<'b>> {
    let mut wants = IndexMap::new();
    for &(target, ref program) in &bench.targets {
        for rule in program.rules.iter().filter(|rule| is_subject(place(program, rule.span).0)) {
            let is_run = !passes_with(target, &rule.name).is_empty();
            for (variant, own) in rule.variants.iter().enumerate() {
                let guards = own.steps.iter().enumerate().filter_map(|(index, step)| match step {
                    // What the checker adds to a rule that takes over a load is not the author's guard.
                    Step::Require(_, span) if program.sources.text(*span) == "apply" => None,
                    Step::Require(_, span) => Some((Some(index), *span)),
                    Step::Let(..) => None,
                });
                for (step, span) in [(None, rule.name_span)].into_iter().chain(guards) {
                    let want = wants.entry(place(program, span)).or_insert_with(|| {
                        let text = program.sources.text(span).split_whitespace().collect::<Vec<_>>().join(" ");
                        let line = program.sources.line(span);
                        Want { rule: &rule.name, guard: step.map(|_| text), line, routes: Vec::new() }
                    });
                    want.routes.extend(is_run.then_some(Route { target, program, rule, variant, step }));
                }
            }
        }
    }
    wants
}
