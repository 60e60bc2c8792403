//! One variant of a rule: a `GICombineRule` for each operand order, and a C++ function that they all call.

use combine_dsl::program::{
    Action, ConstantKind, ConstantShape, Expr, Matched, OperandKind, Program, Slot, Sort, Step, VarId, Variant,
};

use indexmap::IndexSet;

use super::cpp::{self, Writer, variable};
use super::{Exportable, is_builtin_opcode};

/// The `match` and the `apply` of each order. `function` is the full name of the C++ that [`function`] writes.
pub fn orders(program: &Program, variant: &Variant, function: &str) -> Exportable<Vec<String>> {
    let (frame, commuting) = (&variant.frame, variant.commuting(program));
    let root = variant.root();
    is_builtin_opcode(program, root.opcode)?;
    let result = root.slots[..program[root.opcode].results].iter().flat_map(Slot::vars).next();
    let result = variable(frame, *result.ok_or("its root has no result")?);
    let compare = |var: VarId| format!("${{{0}}}.getReg() == ${{{0}_again}}.getReg()", variable(frame, var));
    let repeated = repeated_in_root(program, variant);
    let is_same = repeated.iter().copied().map(compare).collect::<Vec<_>>().join(" && ");
    let comparison = if repeated.is_empty() { String::new() } else { format!(",\n         [{{ return {is_same}; }}]") };
    let mut orders = Vec::new();
    for order in variant.orders(program) {
        let is_swapped =
            |index| commuting.iter().position(|at| *at == index).is_some_and(|bit| order.swaps >> bit & 1 == 1);
        let insts = variant.pattern.iter().enumerate().rev().map(|(index, matched)| {
            inst(program, variant, matched, is_swapped(index), if index == 0 { &repeated } else { &[] })
        });
        let insts = insts.collect::<Exportable<Vec<_>>>()?.join(",\n         ") + &comparison;
        if let Some(replacement) = plain_replacement(variant) {
            let replacement = variable(frame, replacement);
            orders.push(format!(
                "(defs root:${result}),\n  (match {insts}),\n  (apply (GIReplaceReg ${result}, ${replacement}))"
            ));
            continue;
        }
        let argument = |var: VarId| {
            let name = format!("${{{}}}", variable(frame, var));
            let holds = |matched: &Matched| matched.slots.iter().any(|slot| slot.vars().contains(&var));
            match &frame[var].sort {
                Sort::Reg => format!("{name}.getReg()"),
                Sort::Int => format!("{name}.getImm()"),
                Sort::Const => format!("gic::constant_of({name})"),
                Sort::Predicate if variant.pattern.iter().position(holds).is_some_and(is_swapped) => {
                    format!("CmpInst::getSwappedPredicate(gic::predicate_of({name}))")
                }
                Sort::Predicate => format!("gic::predicate_of({name})"),
                Sort::List(element) if **element == Sort::Reg => format!("gic::registers_of({name})"),
                Sort::List(_) => format!("gic::mask_of({name})"),
                _ => name,
            }
        };
        let arguments = parameters(program, variant).into_iter().map(argument).collect::<Vec<_>>().join(", ");
        orders.push(format!(
            "(defs root:${result}, build_fn_matchinfo:$rewrite),\n  (match {insts},\n         \
             [{{ return {function}(Helper, ${{rewrite}}, {arguments}); }}]),\n  \
             (apply [{{ Helper.applyBuildFn(*${{{}}}, ${{rewrite}}); }}])",
            variable(frame, root.var)
        ));
    }
    Ok(orders)
}

/// The registers that both the root and another instruction read. TableGen would compare those itself, but where
/// rules share that test, it moves it up before the other instruction is found. So the root's get names of their own.
fn repeated_in_root(program: &Program, variant: &Variant) -> Vec<VarId> {
    let sources = |matched: &Matched| {
        matched.slots[program[matched.opcode].results..].iter().flat_map(Slot::vars).copied().collect::<IndexSet<_>>()
    };
    let others: Vec<_> = variant.pattern[1..].iter().flat_map(sources).collect();
    sources(variant.root())
        .into_iter()
        .filter(|var| others.contains(var) && variant.frame[*var].sort == Sort::Reg)
        .collect()
}

fn inst(
    program: &Program,
    variant: &Variant,
    matched: &Matched,
    is_swapped: bool,
    renamed: &[VarId],
) -> Exportable<String> {
    is_builtin_opcode(program, matched.opcode)?;
    let (opcode, mut operands) = (&program[matched.opcode], Vec::new());
    for (index, declared) in opcode.operands.iter().enumerate() {
        let slot = &matched.slots[if is_swapped { opcode.exchanged(index) } else { index }];
        let is_list = declared.is_variadic && matches!(slot, Slot::Whole(_));
        if declared.kind == OperandKind::Incoming
            || is_list && (index < opcode.results || index + 1 < opcode.operands.len())
        {
            return Err(format!("TableGen cannot match any number of these operands of `{}`", opcode.name));
        }
        let kind = if is_list { "GIVariadic<>:" } else { "" };
        let suffix = |var| if renamed.contains(var) { "_again" } else { "" };
        operands
            .extend(slot.vars().iter().map(|var| format!("{kind}${}{}", variable(&variant.frame, *var), suffix(var))));
    }
    Ok(format!("({} {}):${}", opcode.name, operands.join(", "), variable(&variant.frame, matched.var)))
}

/// The register that replaces the root's result, if the variant needs no C++ at all.
fn plain_replacement(variant: &Variant) -> Option<VarId> {
    let Action::Rewrite { bindings, results } = &variant.action else { return None };
    let is_plain = variant.steps.is_empty() && variant.constants.is_empty() && variant.predicates.is_empty();
    match results[..] {
        [(_, Expr::Var(new))] if is_plain && bindings.is_empty() && variant.frame[new].sort == Sort::Reg => Some(new),
        _ => None,
    }
}

/// The matched variables that the C++ reads. The root comes first.
fn parameters(program: &Program, variant: &Variant) -> Vec<VarId> {
    let root = variant.root();
    let mut read = vec![root.var];
    read.extend(root.slots[..program[root.opcode].results].iter().flat_map(Slot::vars));
    read.extend(variant.constants.iter().map(|constant| constant.reg));
    read.extend(variant.predicates.iter().map(|(var, _)| *var));
    variant.step_exprs().chain(variant.action_exprs()).for_each(|expr| expr.for_each_var(&mut |var| read.push(var)));
    let matched = variant
        .pattern
        .iter()
        .flat_map(|matched| [&matched.var].into_iter().chain(matched.slots.iter().flat_map(Slot::vars)));
    let distinct: IndexSet<_> = matched.copied().filter(|var| read.contains(var)).collect();
    distinct.into_iter().collect()
}

/// The guards and the rewrite, unless TableGen can say all of it.
pub fn function(writer: &mut Writer<'_>, variant: &Variant, name: &str) -> Exportable<Option<String>> {
    let Action::Rewrite { bindings, results } = &variant.action else { return Err("it is written in Rust".to_owned()) };
    if plain_replacement(variant).is_some() {
        return Ok(None);
    }
    let frame = &variant.frame;
    let guard = |condition: String| format!("if (!require({condition}))\n    return false;");
    let mut lines = vec!["Attempt Try(Helper);".to_owned()];
    for (var, predicate) in &variant.predicates {
        lines.push(guard(format!(
            "{} == {}",
            variable(frame, *var),
            writer.expr(frame, &Expr::Predicate(*predicate))?
        )));
    }
    for constant in &variant.constants {
        let arguments = format!("{}, {}", variable(frame, constant.reg), constant.kind == ConstantKind::Any);
        lines.push(match constant.shape {
            ConstantShape::Literal(value) => guard(format!("is(splat({arguments}), {})", cpp::integer(value))),
            ConstantShape::Splat(var) => format!("{} = splat({arguments});", cpp::declaration(frame, var)?),
            ConstantShape::Lanes(var) => format!("{} = lane_constants({arguments});", cpp::declaration(frame, var)?),
        });
    }
    for step in &variant.steps {
        lines.push(match step {
            Step::Let(var, value) => writer.binding(frame, *var, value)?,
            Step::Require(condition, _) => guard(writer.expr(frame, condition)?),
        });
    }
    lines.extend(writer.bindings(frame, bindings)?);
    for (old, new) in results {
        lines.push(format!("gic::replace({}, {});", variable(frame, *old), writer.expr(frame, new)?));
    }
    lines.push(format!("return finish({}, Rewrite);", variable(frame, variant.root().var)));
    let declared = parameters(writer.program, variant).into_iter().map(|var| cpp::declaration(frame, var));
    let declared = declared.collect::<Exportable<Vec<_>>>()?.join(", ");
    let head = format!("inline bool {name}(const CombinerHelper &Helper, BuildFnTy &Rewrite,\n    {declared})");
    Ok(Some(format!("{head} {{\n  {}\n}}\n", lines.join("\n  "))))
}
