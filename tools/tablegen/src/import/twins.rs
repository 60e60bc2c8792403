//! Tells when two alternatives are one rule with its commuting operands in another order.

use combine_dsl::Program;
use combine_dsl::program::{Action, Expr, Order, Step, VarId, Variant};

/// Text that is equal for two variants only if they match the same instructions and do the same with them.
pub fn identity(program: &Program, variant: &Variant) -> String {
    let mut orders: Vec<_> = variant.orders(program).iter().map(|order| describe(variant, order)).collect();
    orders.sort();
    orders.dedup();
    format!("{:?} {orders:?}", variant.root().opcode)
}

/// Variables are numbered as they are met, and each matched one is described by its place.
fn describe(variant: &Variant, order: &Order) -> String {
    let mut met: Vec<VarId> = Vec::new();
    let mut number = |var: VarId| {
        VarId(met.iter().position(|known| *known == var).unwrap_or_else(|| {
            met.push(var);
            met.len() - 1
        }))
    };
    let steps = variant.steps.iter().map(|step| match step {
        Step::Let(var, value) => (Some(*var), value),
        Step::Require(condition, _) => (None, condition),
    });
    let (bindings, results): (&[_], &[_]) = match &variant.action {
        Action::Rewrite { bindings, results } => (bindings, results),
        Action::Native => (&[], &[]),
    };
    let renumber = |(var, expr): (Option<VarId>, &Expr)| {
        let mut expr = expr.clone();
        // Labels that flags are copied from are not `Expr::Var`s, so they are listed too.
        let mut read = Vec::new();
        expr.for_each_var(&mut |var| read.push(number(var)));
        expr.walk_mut(&mut |part| {
            if let Expr::Var(var) = part {
                *var = number(*var);
            }
        });
        (var.map(&mut number), expr, read)
    };
    let exprs: Vec<_> =
        steps.chain(bindings.iter().chain(results).map(|(var, expr)| (Some(*var), expr))).map(renumber).collect();
    let places: Vec<_> =
        met.iter().map(|var| order.paths.iter().find(|(own, _)| own == var).map(|(_, path)| path)).collect();
    let mut tests = order.tests.clone();
    tests.sort();
    format!("{tests:?} {exprs:?} {places:?}")
}
