//! Rules that undo each other.
//!
//! Each rule that could lead back to itself is given a few inputs that it fires on (`seed`), and each list that holds
//! it is run on them (`machine`). So guards and priorities count, and what is reported is a loop that was seen. A loop
//! that needs rarer inputs, a native rule or a deep analysis is left to the driver's fuel.

mod machine;
mod matching;
mod seed;
mod world;

use std::collections::BTreeSet;

use machine::{Cycle, Machine, Schedule};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::program::{Action, Definition, Expr, Group, OpcodeId, Program, RuleId, Variant};
use crate::semantics::Listing;
use crate::{Diagnostic, Span};

pub fn check(program: &Program, errors: &mut Vec<Diagnostic>) {
    // A library's lists were checked when it was built.
    let is_own = |span: Span| program.sources.file(span).library.is_none();
    let lists: Vec<_> = program.rule_lists().filter(|list| is_own(list.span)).collect();
    let schedules: Vec<_> = lists.iter().map(|list| Schedule::new(program, list)).collect();
    let mut holders = FxHashMap::<RuleId, Vec<usize>>::default();
    for (index, list) in lists.iter().enumerate() {
        list.rules.iter().for_each(|(rule, _)| holders.entry(*rule).or_default().push(index));
    }
    let flow = Flow::new(program, |rule| holders.contains_key(&rule));
    let (mut machine, mut reported) = (Machine::new(program), FxHashSet::default());
    for step in flow.steps.iter().filter(|step| flow.may_return(step)) {
        // A loop has a step that does not shrink, so one that does needs only be seen in its surroundings.
        let inputs = if step.builds.len() < step.needs.len() { 1 } else { 2 };
        seed::for_each(&mut machine, step.variant, inputs, &mut |machine, root| {
            for &list in &holders[&step.rule] {
                if let Err(cycle) = machine.run(&schedules[list], root)
                    && reported.insert(BTreeSet::from_iter(cycle.rules.iter().copied()))
                {
                    errors.push(describe(machine, lists[list], &cycle));
                }
            }
        });
    }
}

fn describe(machine: &Machine<'_>, list: &Group, cycle: &Cycle) -> Diagnostic {
    let program = machine.evaluator.program;
    let rules = indexmap::IndexSet::<_>::from_iter(cycle.rules.iter().copied());
    let names: Vec<_> = rules.iter().map(|rule| format!("`{}`", program[*rule].name)).collect();
    let what = if rules.len() == 1 { "fires on its own result" } else { "undo each other" };
    let message = format!("`{}` would loop: {} {what}", list.name, names.join(" and "));
    let mut value = |term: crate::semantics::Term| term.known().unwrap_or(combine_values::Bits::zero(term.width()));
    let mut listing = Listing::new(program, &machine.evaluator.graph, &mut value);
    listing.instruction(cycle.input);
    let advice = "guard a rule so that it leaves the other's result alone, or keep the rules in separate passes";
    let advice = if rules.len() == 1 { "guard the rule so that it leaves its own result alone" } else { advice };
    let help = format!("{advice}\nit never ends on this input:\n  {}", listing.lines.join("\n  "));
    let first = Diagnostic::new(program[rules[0]].name_span, message).related(list.span, "in this list").help(help);
    rules.iter().skip(1).fold(first, |error, rule| error.related(program[*rule].name_span, "then this fires"))
}

/// A variant, with the opcodes that it needs and those that it may build.
struct Step<'p> {
    rule: RuleId,
    variant: &'p Variant,
    needs: Vec<OpcodeId>,
    builds: Vec<OpcodeId>,
}

/// Which opcodes can come of which, whatever their operands.
struct Flow<'p> {
    program: &'p Program,
    /// The variants that build an instruction.
    steps: Vec<Step<'p>>,
}

impl<'p> Flow<'p> {
    fn new(program: &'p Program, is_listed: impl Fn(RuleId) -> bool) -> Self {
        let mut steps = Vec::new();
        for rule in (0..program.rules.len()).map(RuleId).filter(|rule| is_listed(*rule)) {
            for variant in program[rule].variants.iter().filter(|variant| !matches!(variant.action, Action::Native)) {
                let mut builds = Vec::new();
                variant.action_exprs().for_each(|expr| note_builds(program, expr, &mut builds, &mut Vec::new()));
                let needs = variant.pattern.iter().map(|matched| matched.opcode).collect();
                steps.extend((!builds.is_empty()).then_some(Step { rule, variant, needs, builds }));
            }
        }
        Self { program, steps }
    }

    /// Whether the variant's root may be built again, out of what it builds and what it leaves.
    fn may_return(&self, start: &Step<'_>) -> bool {
        let mut is_present = vec![false; self.program.opcodes.len()];
        start.needs[1..].iter().for_each(|opcode| is_present[opcode.0] = true);
        let (mut is_built, mut pending) = (vec![false; is_present.len()], start.builds.clone());
        while !pending.is_empty() {
            if pending.contains(&start.needs[0]) {
                return true;
            }
            pending.drain(..).for_each(|opcode| (is_built[opcode.0], is_present[opcode.0]) = (true, true));
            let may_fire =
                |step: &&Step<'_>| is_built[step.needs[0].0] && step.needs.iter().all(|opcode| is_present[opcode.0]);
            pending.extend(
                self.steps.iter().filter(may_fire).flat_map(|step| &step.builds).filter(|new| !is_built[new.0]),
            );
        }
        false
    }
}

/// Adds the real opcodes that `expr` may build, unless through a function in `called`.
fn note_builds(program: &Program, expr: &Expr, builds: &mut Vec<OpcodeId>, called: &mut Vec<usize>) {
    expr.walk(&mut |part| match part {
        Expr::Build(build) if program[build.opcode].is_pseudo => {
            builds.extend(
                machine::real_opcodes(&program[build.opcode].name).iter().filter_map(|name| program.opcode(name)),
            );
        }
        Expr::Build(build) => builds.push(build.opcode),
        Expr::Call(id, _) if program[*id].needs.builder && !called.contains(&id.0) => {
            called.push(id.0);
            if let Definition::Body(body) = &program[*id].definition {
                note_builds(program, body, builds, called);
            }
        }
        _ => {}
    });
}
