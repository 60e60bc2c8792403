//! Rules that can never fire, because an earlier one takes everything that they match.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::program::{
    Action, ConstantShape, Expr, OpcodeId, OperandKind, Operator, Order, Path, Program, RuleId, Slot, Sort, Step,
    VarId, Variant,
};
use crate::{Diagnostic, Span};

pub fn check(program: &Program, errors: &mut Vec<Diagnostic>) {
    let shapes: Vec<Vec<_>> = program
        .rules
        .iter()
        .map(|rule| rule.variants.iter().map(|variant| Shape::new(program, variant)).collect())
        .collect();
    let mut covered = FxHashMap::default();
    let mut reported = FxHashSet::default();
    for group in program.rule_lists() {
        let mut earlier: FxHashMap<OpcodeId, Vec<(RuleId, usize)>> = FxHashMap::default();
        for &(id, span) in &group.rules {
            let shadow = |(index, shape): (usize, &Shape<'_>)| {
                let rivals = earlier.get(&shape.variant.root().opcode)?;
                let mut covers = |(rule, at): (RuleId, usize)| {
                    *covered.entry((rule, at, id, index)).or_insert_with(|| shapes[rule.0][at].covers(shape))
                };
                rivals.iter().find(|rival| covers(**rival)).map(|(rule, _)| *rule)
            };
            let shadows: Option<Vec<_>> = shapes[id.0].iter().enumerate().map(shadow).collect();
            if let Some(shadows) = shadows.filter(|shadows| reported.insert((shadows[0], id))) {
                errors.push(shadowed(program, &group.name, shadows[0], id, span));
            }
            for (index, shape) in shapes[id.0].iter().enumerate().filter(|(_, shape)| !shape.may_decline) {
                earlier.entry(shape.variant.root().opcode).or_default().push((id, index));
            }
        }
    }
}

fn shadowed(program: &Program, group: &str, earlier: RuleId, later: RuleId, listed: Span) -> Diagnostic {
    let (earlier, later) = (&program[earlier], &program[later]);
    let message = format!("`{}` can never fire in `{group}`: it is shadowed by `{}`", later.name, earlier.name);
    Diagnostic::new(later.name_span, message)
        .related(earlier.name_span, "this matches all that it does")
        .related(listed, "and comes before it in this list")
        .help(format!("list `{}` first, give `{}` a guard, or remove one of them", later.name, earlier.name))
}

struct Shape<'p> {
    program: &'p Program,
    variant: &'p Variant,
    orders: OnceCell<Vec<Order>>,
    /// Whether it may give up for a reason that its tests and guards do not show.
    may_decline: bool,
}

impl<'p> Shape<'p> {
    fn new(program: &'p Program, variant: &'p Variant) -> Self {
        let mut slots = variant.pattern.iter().flat_map(|matched| &matched.slots);
        let mut may_decline = matches!(variant.action, Action::Native)
            || slots.any(|slot| matches!(slot, Slot::Whole(var) if variant.frame[*var].sort == Sort::Reg.list()))
            || variant.constants.iter().any(|constant| matches!(constant.shape, ConstantShape::Lanes(_)));
        for expr in variant.action_exprs() {
            expr.walk(&mut |part| {
                may_decline |= match part {
                    Expr::Build(build) => {
                        let opcode = &program[build.opcode];
                        let mut sources = opcode.operands[opcode.results..].iter();
                        let is_cast = sources.len() == 1
                            && !sources.any(|source| source.kind == OperandKind::Register && source.type_index == 0);
                        is_cast || build.memory.is_some()
                    }
                    Expr::Call(function, _) => program[*function].result == Sort::Reg,
                    Expr::Fail(_) | Expr::Loop(_) | Expr::Op(Operator::Index, _) => true,
                    _ => false,
                }
            });
        }
        Self { program, variant, orders: OnceCell::new(), may_decline }
    }

    fn orders(&self) -> &[Order] {
        self.orders.get_or_init(|| self.variant.orders(self.program))
    }

    /// Whether this fires on everything that `later` does.
    fn covers(&self, later: &Self) -> bool {
        let has_opcode = |opcode| later.variant.pattern.iter().any(|matched| matched.opcode == opcode);
        self.variant.pattern.iter().all(|matched| has_opcode(matched.opcode))
            && self.variant.constants.len() <= later.variant.constants.len()
            && later.orders().iter().all(|specific| {
                self.orders()
                    .iter()
                    .filter(|general| general.tests.iter().all(|test| specific.tests.contains(test)))
                    .any(|general| {
                        let mut numbers = Numbers::default();
                        let known = numbers.steps(later.variant, specific);
                        numbers.steps(self.variant, general).is_subset(&known)
                    })
            })
    }
}

/// One numbering for the variables of two rules, in which those that must hold the same get the same number.
#[derive(Default)]
struct Numbers(FxHashMap<Key, VarId>);

#[derive(PartialEq, Eq, Hash)]
enum Key {
    Matched(Path, Sort),
    Computed(Expr),
    Unknown(usize),
}

impl Numbers {
    fn number(&mut self, key: Key) -> VarId {
        let next = VarId(self.0.len());
        *self.0.entry(key).or_insert(next)
    }

    /// What the variant requires, and what it computes that may have no answer.
    fn steps(&mut self, variant: &Variant, order: &Order) -> FxHashSet<Expr> {
        let mut numbers = FxHashMap::default();
        for (var, path) in &order.paths {
            numbers.insert(*var, self.number(Key::Matched(path.clone(), variant.frame[*var].sort.clone())));
        }
        let mut steps = FxHashSet::default();
        for step in &variant.steps {
            let (Step::Let(_, expr) | Step::Require(expr, _)) = step;
            let mut expr = expr.clone();
            expr.walk_mut(&mut |part| {
                if let Expr::Var(var) = part {
                    *var = *numbers.entry(*var).or_insert_with(|| self.number(Key::Unknown(self.0.len())));
                }
            });
            match step {
                Step::Require(..) => drop(steps.insert(expr)),
                Step::Let(var, _) => {
                    if !matches!(expr, Expr::Op(Operator::TypeOfReg, _)) {
                        steps.insert(Expr::Tuple(vec![expr.clone()]));
                    }
                    numbers.insert(*var, self.number(Key::Computed(expr)));
                }
            }
        }
        steps
    }
}
