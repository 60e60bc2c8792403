//! `-trace`: one firing as a small diff.

use combine_dsl::{Program, Span};
use combiner_runtime::ir::Inst;
use combiner_runtime::pass::{Pass, RuleInfo};
use combiner_runtime::text::{Names, describe, describe_as};
use combiner_runtime::{Combiner, Visit};

/// `file:line`.
pub fn place(program: &Program, span: Span) -> String {
    format!("{}:{}", program.sources.file(span).path.display(), program.sources.line(span))
}

/// Which firing this is, of what, and where. Those of required rules have no `ordinal`.
pub fn heading(ordinal: Option<u64>, rule: &RuleInfo, pass: &Pass, program: &Program, names: &dyn Names) -> String {
    let declared = program.rules.iter().find(|declared| declared.name == rule.name);
    let place = declared.map(|declared| format!(" ({})", place(program, declared.name_span))).unwrap_or_default();
    let ordinal = ordinal.map_or("required".to_owned(), |ordinal| format!("#{ordinal}"));
    format!("{ordinal} {}{place} in {}, {}\n", rule.name, names.function(), pass.name)
}

pub fn diff(visit: &Visit, cx: &Combiner<'_>, names: &dyn Names) -> String {
    // Users go before what they read, so the reverse is the order of definition.
    let erased = visit.erased.iter().rev().filter(|inst| !visit.built.contains(&inst.0));
    let mut lines: Vec<_> = erased.map(|&inst| ('-', describe(inst, cx, names))).collect();
    lines.extend(
        visit.edited.iter().map(|(inst, operands, flags)| ('-', describe_as(*inst, operands, *flags, cx, names))),
    );
    let standing = visit.built.clone().map(Inst).chain(visit.edited.iter().map(|(inst, ..)| *inst));
    lines.extend(standing.filter(|&inst| !cx.is_erased(inst)).map(|inst| ('+', describe(inst, cx, names))));
    for &(old, new) in &visit.replaced {
        lines.push((' ', format!("uses of %{} now read %{}", names.register(old), names.register(new))));
    }
    lines.into_iter().map(|(sign, line)| format!("{sign} {line}\n")).collect()
}
