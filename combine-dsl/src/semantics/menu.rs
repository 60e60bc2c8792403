//! The types that rules are tried at.

use combine_values::Ty;

use super::{Evaluator, Open, Value};
use crate::Program;
use crate::program::{Expr, Sort, Variant};

const fn s(bits: u32) -> Ty {
    Ty::scalar(bits)
}

const P0: Ty = Ty::pointer(0, 64);

#[rustfmt::skip]
const COMMON: &[Ty] = &[
    s(32), s(64), s(16), s(8), s(1), P0, s(16).vector(2), s(3), s(13), s(128), Ty::pointer(3, 32),
    s(1).vector(2), s(4).vector(3), P0.vector(2),
];

#[rustfmt::skip]
const RARE: &[Ty] = &[
    s(32).vector(2), s(32).vector(4), s(16).vector(4), s(64).vector(2), s(8).vector(8), s(8).vector(4), s(8).vector(2),
    s(16).vector(8), s(8).vector(16), s(32).vector(3), s(32).vector(8), s(16).vector(16), s(32).vector(16),
    s(64).vector(4), s(1).vector(3), s(1).vector(4), s(1).vector(8),
    s(2), s(4), s(24), s(48), s(96), Ty::pointer(1, 64), Ty::pointer(5, 32),
];

const SCALABLE: &[Ty] =
    &[s(8).scalable_vector(2), s(32).scalable_vector(2), s(1).scalable_vector(2), s(32).scalable_vector(4)];

/// For reductions, whose rules may wait for more lanes than a register holds.
const LONG: &[Ty] = &[s(8).vector(32), s(16).vector(32), s(32).vector(32)];

/// The types for one variant.
pub struct TypeMenu {
    /// The types, the common ones first.
    pub types: Vec<Ty>,
    /// How many are common: every register is tried at those. They include the ones that the rule names.
    pub common: usize,
}

impl TypeMenu {
    /// The standard types, and those that the variant speaks of.
    pub fn new(program: &Program, variant: &Variant) -> Self {
        let (mut types, mut evaluator) = (COMMON.to_vec(), Evaluator::new(program, Open::default()));
        let mut is_scalable = variant.pattern.iter().any(|matched| program[matched.opcode].name == "G_SPLAT_VECTOR");
        let mut visit = |expr: &Expr| match expr {
            Expr::Call(function, _) if program[*function].name == "is_scalable" => is_scalable = true,
            Expr::Call(function, _) if program[*function].result == Sort::Type => {
                let mut is_closed = true;
                expr.for_each_var(&mut |_| is_closed = false);
                if let Some(Ok(Value::Type(ty))) =
                    is_closed.then(|| evaluator.in_frame(&variant.frame, &[], |it| it.eval(expr)))
                {
                    types.push(ty);
                }
            }
            // A width that is compared with a number.
            Expr::Op(_, sides) => {
                let is_width = |side: &Expr| matches!(side, Expr::Call(function, _) if matches!(program[*function].name.as_str(), "bits" | "size"));
                if let [Expr::Int(width @ 1..=512), other] | [other, Expr::Int(width @ 1..=512)] = &sides[..]
                    && is_width(other)
                {
                    types.push(s(*width as u32));
                }
            }
            _ => {}
        };
        variant.step_exprs().for_each(|expr| expr.walk(&mut visit));
        types.extend(SCALABLE.iter().filter(|_| is_scalable));
        let mut types: indexmap::IndexSet<_> = types.into_iter().collect();
        types.truncate(usize::from(u8::MAX) - RARE.len() - LONG.len());
        let common = types.len();
        types.extend(RARE);
        types.extend(LONG.iter().filter(|_| program[variant.root().opcode].name.starts_with("G_VECREDUCE")));
        Self { types: Vec::from_iter(types), common }
    }
}
