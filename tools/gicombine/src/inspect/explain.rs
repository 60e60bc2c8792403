//! `-explain`: what became of one rule at each instruction that could be its root.

use std::collections::BTreeMap;

use combine_dsl::Program;
use combine_dsl::program::{ConstantShape, Rule, Step, Variant};
use combiner_runtime::ir::{Function, Inst, Value};
use combiner_runtime::lang::dynamic::Datum;
use combiner_runtime::pass::Pass;
use combiner_runtime::target::Subtarget;
use combiner_runtime::text::{Names, describe};
use combiner_runtime::{Combiner, Refusal, Switches, Ty, Visit};
use gicombine_interpreter::show;
use gicombine_interpreter::walk::{Call, Miss, walk};
use indexmap::IndexSet;

use super::trace::place;

/// Follows one pass through one function.
pub struct Explainer<'e> {
    program: &'e Program,
    rule: &'e Rule,
    /// The rule's number in the pass.
    number: usize,
    pass: &'static Pass,
    switches: &'e Switches,
    names: &'e dyn Names,
    /// Each candidate as it stood at its last visit, and what came of that, once it is known.
    verdicts: BTreeMap<Inst, (String, Option<String>)>,
}

impl<'e> Explainer<'e> {
    /// There is none if the pass does not hold the rule.
    pub fn new(
        program: &'e Program,
        name: &str,
        (pass, switches): (&'static Pass, &'e Switches),
        names: &'e dyn Names,
    ) -> Option<Self> {
        let number = pass.rules.iter().position(|rule| rule.name == name)?;
        let rule = program.rules.iter().find(|rule| rule.name == name)?;
        Some(Self { program, rule, number, pass, switches, names, verdicts: BTreeMap::new() })
    }

    pub fn before(&mut self, root: Inst, is_within_limit: bool, cx: &mut Combiner<'_>) {
        let walks =
            self.rule.variants.iter().filter_map(|variant| Some((variant, walk(self.program, variant, root, cx)?)));
        let furthest = walks.min_by_key(|(_, walk)| (walk.miss.is_some(), std::cmp::Reverse(walk.progress)));
        let Some((variant, walk)) = furthest else { return };
        let verdict = match walk.miss {
            Some(miss) => Some(self.miss(&miss, variant, cx)),
            None if !self.switches.is_enabled(self.number) => Some("the rule matches, but is switched off".into()),
            None if !is_within_limit && !self.rule.is_required => {
                Some("the rule matches, past the firing limit".into())
            }
            None => None,
        };
        self.verdicts.insert(root, (describe(root, cx, self.names), verdict));
    }

    pub fn after(&mut self, root: Inst, visit: &Visit, _: &Combiner<'_>) {
        let Some((_, verdict @ None)) = self.verdicts.get_mut(&root) else { return };
        let refused = visit.refusals.iter().find(|(rule, _)| *rule == self.number);
        *verdict = Some(match (visit.fired, refused) {
            (Some(fired), _) if fired == self.number => "the rule fires".into(),
            (Some(fired), _) if fired < self.number => {
                format!("the rule matches, but `{}` comes earlier and fires", self.pass.rules[fired].name)
            }
            (_, Some((_, refused))) => format!("the rule matches, but {}", refusal(refused)),
            _ if self.rule.is_native => "the rule matches, but its Rust declines".into(),
            _ => "the rule matches, but its rewrite has no answer or would read what it replaces".into(),
        });
    }

    /// The report on `function`, as the pass left it.
    pub fn finish(mut self, function: &Function, subtarget: &Subtarget) -> String {
        let cx = Combiner::new(function.clone(), subtarget, self.pass, self.switches);
        let is_root = |inst: &Inst| {
            self.rule.variants.iter().any(|variant| variant.root().opcode.0 == usize::from(cx.opcode(*inst).0))
        };
        for inst in (0..cx.inst_count() as u32).map(Inst).filter(is_root) {
            let cause = match cx.is_erased(inst) {
                _ if cx.attributes.optimize_none && !self.pass.always_runs => "the pass skips an `optnone` function",
                true => "it is erased before any rule is tried on it",
                false => "the pass runs out of fuel before it",
            };
            self.verdicts.entry(inst).or_insert_with(|| (describe(inst, &cx, self.names), Some(cause.into())));
        }
        let heading =
            (!self.verdicts.is_empty()).then(|| format!("in {}, {}\n", self.names.function(), self.pass.name));
        let lines = self
            .verdicts
            .into_values()
            .map(|(inst, verdict)| format!("  {inst}\n    {}\n", verdict.unwrap_or_default()));
        heading.into_iter().chain(lines).collect()
    }

    fn miss(&self, miss: &Miss, variant: &Variant, cx: &Combiner<'_>) -> String {
        let (program, show) = (self.program, |datum: &Datum| show(datum, cx, self.names));
        let origin = |value: Value| match cx.is_defined(value) {
            true => format!("`{}`", describe(cx.def(value), cx, self.names)),
            false => show(&Datum::Reg(value)),
        };
        let values = |variables: Vec<String>, calls: &[Call]| {
            let call = |Call { function, arguments, answer }: &Call| {
                let arguments = arguments.iter().map(show).collect::<Vec<_>>().join(", ");
                let answer = answer.as_ref().map_or("has no answer".into(), |answer| format!("is {}", show(answer)));
                let uses = match calls {
                    [Call { arguments, .. }] if program[*function].name == "one_use" => match arguments[..] {
                        [Datum::Reg(value)] => format!(": it has {} uses", cx.use_count(value)),
                        _ => String::new(),
                    },
                    _ => String::new(),
                };
                format!("{}({arguments}) {answer}{uses}", program[*function].name)
            };
            let lines: IndexSet<_> = variables.into_iter().chain(calls.iter().map(call)).collect();
            lines.iter().map(|line| format!("\n      {line}")).collect::<String>()
        };
        let (span, cause) = match miss {
            Miss::Opcode(value, wanted) => {
                (variant.span, format!("{} is no `{}`", origin(*value), program[*wanted].name))
            }
            Miss::Count(inst, count) => {
                (variant.span, format!("{} does not list {count} registers", show(&Datum::Inst(*inst))))
            }
            Miss::Differ(var, first, second) => (
                variant.span,
                format!("`{}` cannot be both {} and {}", variant.frame[*var].name, show(first), show(second)),
            ),
            Miss::Predicate(found, wanted) => {
                (variant.span, format!("the predicate is `{}`, not `{}`", found.rule_name(), wanted.rule_name()))
            }
            Miss::Constant(value, shape) => {
                let wanted = match shape {
                    ConstantShape::Literal(literal) => format!("the constant {literal}"),
                    ConstantShape::Splat(_) if cx.ty(*value).is_vector() => "one constant in every lane".into(),
                    _ => "a constant".into(),
                };
                (variant.span, format!("{} is not {wanted}", origin(*value)))
            }
            Miss::Step { index, is_false, variables, calls } => {
                let read =
                    variables.iter().map(|(var, value)| format!("{} is {}", variant.frame[*var].name, show(value)));
                let (span, what) = match &variant.steps[*index] {
                    Step::Require(_, span) => {
                        (*span, program.sources.text(*span).split_whitespace().collect::<Vec<_>>().join(" "))
                    }
                    Step::Let(var, _) => (variant.span, format!("let {}", variant.frame[*var].name)),
                };
                (
                    span,
                    format!(
                        "`{what}` {}{}",
                        if *is_false { "does not hold" } else { "has no answer" },
                        values(read.collect(), calls)
                    ),
                )
            }
            Miss::Rewrite(Some(opcode), _) => {
                (variant.span, format!("the new `{}` would be ill-formed", program[*opcode].name))
            }
            Miss::Rewrite(None, calls) => {
                (variant.span, format!("the rewrite has no answer{}", values(Vec::new(), calls)))
            }
        };
        let label = if variant.label.is_empty() { String::new() } else { format!(", with {}", variant.label) };
        format!("{}{label}: {cause}", place(program, span))
    }
}

fn refusal(refusal: &Refusal) -> String {
    let list =
        |types: &[Ty]| types.iter().filter(|ty| **ty != Ty::NONE).map(Ty::to_string).collect::<Vec<_>>().join(", ");
    match refusal {
        Refusal::IllTyped(opcode, types) => format!("`{opcode}` cannot take {}", list(types)),
        Refusal::Illegal(query) => format!("`{}` is not legal at {}", query.opcode, list(&query.types)),
        Refusal::Bank => "what it builds has no register bank, or cannot be copied to the one that is needed".into(),
        Refusal::Memory => "an access would be dropped, resized, or moved past something that it may not pass".into(),
        Refusal::Mismatch(old, new) => format!("a {new} cannot replace a {old}"),
    }
}

/// Why a rule met no instruction at all.
pub fn no_candidate(program: &Program, name: &str) -> String {
    let variants = program.rules.iter().filter(|rule| rule.name == name).flat_map(|rule| &rule.variants);
    let roots: IndexSet<_> = variants.map(|variant| program[variant.root().opcode].name.as_str()).collect();
    format!("no function that passes run on has a {}", Vec::from_iter(roots).join(" or "))
}
