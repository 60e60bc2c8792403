//! Rules: every `match`, `for` instance, sub-pattern alternative and `case` becomes a variant of its own.

use super::body::{Body, Place, scope_of};
use super::pattern::{Choices, Matcher};
use super::{Checked, Declarations, Instance, MAX_EXPANSION, Note, Reported, Symbol, too_many_variants};
use crate::Diagnostic;
use crate::program::{Rule, RuleId, Variant};
use crate::syntax::ast::{self, Item, ItemKind};

/// A pattern is tried in two to the power of this many orders, at most.
const MAX_COMMUTING: usize = 8;

pub fn check<'a>(
    all: &mut Declarations<'a>,
    items: &'a [Item],
    errors: &mut Vec<Diagnostic>,
    mut notes: Option<&mut Vec<Note>>,
) {
    for item in items {
        let ItemKind::Rule(rule) = &item.kind else { continue };
        all.start_item();
        let symbol = match variants(all, item, rule, errors, notes.as_deref_mut()) {
            Ok(variants) => {
                all.program.rules.push(Rule {
                    name: item.name.text.clone(),
                    name_span: item.name.span,
                    span: item.span,
                    is_native: rule.is_native,
                    is_required: rule.is_required,
                    proof: rule.proof.clone(),
                    variants,
                });
                Symbol::Rule(RuleId(all.program.rules.len() - 1))
            }
            Err(Reported) => Symbol::Malformed,
        };
        all.switches.declare(&item.name.text, item.name.span, symbol, errors);
    }
}

fn variants<'a>(
    all: &Declarations<'a>,
    item: &Item,
    rule: &'a ast::Rule,
    errors: &mut Vec<Diagnostic>,
    mut notes: Option<&mut Vec<Note>>,
) -> Checked<Vec<Variant>> {
    let (mut variants, mut tried, mut outcome) = (Vec::new(), 0, Ok(()));
    for arm in &rule.arms {
        if arm.cases.is_empty() != rule.is_native {
            errors.push(match arm.cases.first() {
                Some(case) => {
                    Diagnostic::new(case.span, "a native rule has no `apply`").help("its Rust function rewrites")
                }
                None => {
                    Diagnostic::new(item.name.span, "a `match` of this rule has no `apply`").help("say what it becomes")
                }
            });
            return Err(Reported);
        }
        let instances = all.instances(rule.each.iter().chain(&arm.each)).map_err(|error| {
            errors.push(error);
            Reported
        })?;
        let cases: Vec<_> = if rule.is_native { vec![None] } else { arm.cases.iter().map(Some).collect() };
        for (instance, case) in instances.iter().flat_map(|instance| cases.iter().map(move |case| (instance, *case))) {
            let mut choices = Choices::default();
            loop {
                tried += 1;
                if tried > MAX_EXPANSION {
                    errors.push(too_many_variants(item.name.span));
                    return Err(Reported);
                }
                let mut body = Body::new(all, Place::Guard, scope_of(instance), errors);
                match variant(&mut body, instance, arm, case, &mut choices) {
                    Ok(variant) => variants.extend(variant),
                    Err(reported) if all.fuel.get() == 0 => return Err(reported),
                    Err(reported) => outcome = Err(reported),
                }
                notes.iter_mut().for_each(|notes| notes.extend(body.notes(arm.span)));
                if !choices.advance() {
                    break;
                }
            }
        }
    }
    outcome?;
    if variants.is_empty() {
        let error =
            Diagnostic::new(item.name.span, format!("`{}` can never fire: its guard is always false", item.name.text));
        errors.push(error.help("mend the guard, or remove the rule"));
        return Err(Reported);
    }
    Ok(variants)
}

/// One variant, or none if its `for` values make a guard false.
fn variant<'a>(
    body: &mut Body<'_, 'a>,
    instance: &Instance<'a>,
    arm: &'a ast::Arm,
    case: Option<&'a ast::Case>,
    choices: &mut Choices,
) -> Checked<Option<Variant>> {
    let mut matcher = Matcher::new(body, choices);
    matcher.pattern(&arm.insts)?;
    let guards = matcher.steps(arm.steps.iter().chain(case.iter().flat_map(|case| &case.steps)));
    if matcher.is_impossible {
        return guards.map(|()| None);
    }
    let mut variant = matcher.finish(arm.span);
    case.map_or(Ok(()), |case| body.apply(case, &mut variant))?;
    guards?;
    let program = &body.all.program;
    if variant.commuting(program).len() > MAX_COMMUTING {
        let message = format!("more than {MAX_COMMUTING} instructions of this pattern commute");
        // The other variants are as large.
        body.all.fuel.set(0);
        return Err(body.error(arm.insts[0].span, message, "mark some `ordered`, or split the rule"));
    }
    let labels: Vec<_> = instance.iter().map(|(name, value)| format!("{name} = {}", body.text(value.span))).collect();
    Ok(Some(Variant { label: labels.join(", "), frame: std::mem::take(&mut body.frame), ..variant }))
}
