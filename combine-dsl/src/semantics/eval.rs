//! Expressions.

use std::rc::Rc;

use combine_values::{Bits, Ty, float};

use super::{Answer, Def, Graph, Int, Lane, Op, Reg, Stop, Term, Terms, Value, World};
use crate::Program;
use crate::program::{
    Arithmetic, Definition, Expr, Frame, FunctionId, Loop, LoopKind, MemoryField, OpcodeId, Operator, Over, VarId,
};

/// The longest range that a generator runs over.
const MAX_TURNS: i128 = 1 << 16;

/// Evaluates the expressions of one program.
pub struct Evaluator<'p, W> {
    /// The program.
    pub program: &'p Program,
    /// The open terms.
    pub terms: Terms,
    /// The instructions matched and built.
    pub graph: Graph,
    /// The surroundings.
    pub world: W,
    /// When what was evaluated so far has no answer.
    pub fails: Term,
    /// The opcode of the last instruction that could not be built as it was asked for.
    pub ill_formed: Option<OpcodeId>,
    /// When it has read poison.
    pub(super) poison: Term,
    /// In a meaning or a contract, the lane being computed.
    pub(super) lane: Option<usize>,
    /// The variables of all open frames; those of the innermost start at `base`.
    stack: Vec<Value>,
    base: usize,
    generators: u32,
}

impl<'p, W: World> Evaluator<'p, W> {
    /// An evaluator with an empty graph.
    pub fn new(program: &'p Program, world: W) -> Self {
        Self {
            program,
            terms: Terms::default(),
            graph: Graph::default(),
            world,
            fails: false.into(),
            ill_formed: None,
            poison: false.into(),
            lane: None,
            stack: Vec::new(),
            base: 0,
            generators: 0,
        }
    }

    /// Runs `body` with the variables of `frame`, of which the first are `args`.
    pub fn in_frame<T>(&mut self, frame: &Frame, args: &[Value], body: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.stack.len();
        self.stack.extend_from_slice(args);
        self.enter(frame, start, body)
    }

    fn enter<T>(&mut self, frame: &Frame, start: usize, body: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.base, start);
        self.stack.resize(start + frame.vars.len(), Value::Unset);
        let result = body(self);
        self.stack.truncate(start);
        self.base = outer;
        result
    }

    /// Binds a variable of the innermost frame.
    pub fn set(&mut self, var: VarId, value: Value) {
        self.stack[self.base + var.0] = value;
    }

    /// There is no answer if the condition holds.
    pub fn fail_if(&mut self, condition: Term) -> Answer<()> {
        if condition.is_zero() {
            return Ok(());
        }
        self.fails = self.terms.or(self.fails, condition);
        if condition.is_ones() { Err(Stop::NoAnswer) } else { Ok(()) }
    }

    /// There is no answer unless the condition holds.
    pub fn require(&mut self, condition: Term) -> Answer<()> {
        let fails = self.terms.not(condition);
        self.fail_if(fails)
    }

    /// Runs `body`, and gives when it has no answer instead of adding that to `fails`.
    pub fn apart<T>(&mut self, body: impl FnOnce(&mut Self) -> Answer<T>) -> (Answer<T>, Term) {
        let outer = std::mem::replace(&mut self.fails, false.into());
        let result = body(self);
        let fails = std::mem::replace(&mut self.fails, outer);
        let fails = if matches!(result, Err(Stop::NoAnswer)) { true.into() } else { fails };
        (result, fails)
    }

    pub(super) fn read(&mut self, lane: Lane) -> Term {
        if !lane.poison.is_zero() {
            self.poison = self.terms.or(self.poison, lane.poison);
        }
        lane.value
    }

    /// The value of `expr` in the innermost frame.
    pub fn eval(&mut self, expr: &Expr) -> Answer<Value> {
        Ok(match expr {
            Expr::Bool(truth) => (*truth).into(),
            Expr::Int(value) => Value::number(*value),
            Expr::Predicate(predicate) => Value::number(predicate.code()),
            Expr::Opcode(opcode) => Value::number(opcode.0 as i128),
            Expr::Text(text) => Value::Text(text.as_str().into()),
            Expr::Var(var) => match &self.stack[self.base + var.0] {
                Value::Unset => return Err(Stop::Unknown(Rc::default())),
                value => value.clone(),
            },
            Expr::Fail(_) => return Err(Stop::NoAnswer),
            Expr::Op(operator, operands) => {
                let first = self.eval(&operands[0])?;
                match operands.get(1).map(|second| self.eval(second)).transpose()? {
                    Some(second) => self.binary(*operator, &first, &second)?,
                    None => self.unary(*operator, &first)?,
                }
            }
            Expr::Call(function, args) => {
                let start = self.stack.len();
                let pushed = args.iter().try_for_each(|arg| self.eval(arg).map(|value| self.stack.push(value)));
                let result = pushed.and_then(|()| self.call_from(*function, start));
                self.stack.truncate(start);
                result?
            }
            Expr::If(parts) => {
                let condition = self.eval(&parts[0])?.bits();
                self.branch(condition, |this| this.eval(&parts[1]), |this| this.eval(&parts[2]))?
            }
            Expr::Block(bindings, result) => {
                self.bind(bindings)?;
                self.eval(result)?
            }
            Expr::List(items) | Expr::Tuple(items) => Value::List(self.eval_all(items)?.into()),
            Expr::Loop(generator) => {
                self.generators += 1;
                let result = self.generate(generator);
                self.generators -= 1;
                result?
            }
            Expr::Build(build) => self.build(build)?,
            Expr::Constant(constant) => self.constant(constant)?,
        })
    }

    pub(super) fn eval_all(&mut self, exprs: &[Expr]) -> Answer<Vec<Value>> {
        exprs.iter().map(|expr| self.eval(expr)).collect()
    }

    pub(super) fn bind(&mut self, bindings: &[(VarId, Expr)]) -> Answer<()> {
        bindings.iter().try_for_each(|(var, expr)| self.eval(expr).map(|value| self.set(*var, value)))
    }

    /// Calls the function of this name.
    pub fn call(&mut self, name: &str, args: &[Value]) -> Answer<Value> {
        let function = self.program.functions.iter().position(|function| function.name == name);
        let start = self.stack.len();
        self.stack.extend_from_slice(args);
        let result = function.map_or(Err(Stop::NoAnswer), |function| self.call_from(FunctionId(function), start));
        self.stack.truncate(start);
        result
    }

    fn call_from(&mut self, id: FunctionId, start: usize) -> Answer<Value> {
        let function = &self.program[id];
        if let Definition::Body(body) = &function.definition {
            return self.enter(&function.frame, start, |this| this.eval(body));
        }
        let args = self.stack.split_off(start);
        match function.definition {
            Definition::Builtin => self.builtin(&function.name, &args),
            _ => W::external(self, id, &args),
        }
    }

    /// `condition ? then : otherwise`. What a side reads, and where it fails, counts only if it is taken.
    fn branch(
        &mut self,
        condition: Term,
        then: impl FnOnce(&mut Self) -> Answer<Value>,
        otherwise: impl FnOnce(&mut Self) -> Answer<Value>,
    ) -> Answer<Value> {
        if condition.known().is_some() {
            return if condition.is_ones() { then(self) } else { otherwise(self) };
        }
        let (poison, built) = (std::mem::replace(&mut self.poison, false.into()), self.graph.insts.len());
        let (first, first_fails) = self.apart(then);
        let first_poison = std::mem::replace(&mut self.poison, false.into());
        let (second, second_fails) = self.apart(otherwise);
        let read = self.terms.ite(condition, first_poison, self.poison);
        self.poison = self.terms.or(poison, read);
        // An instruction with no result takes effect by being built, so it has to be known whether it is.
        let has_effect = self.graph.insts[built..].iter().any(|inst| self.program[inst.opcode].results == 0);
        let value = match (first, second) {
            (Err(unknown @ Stop::Unknown(_)), _) | (_, Err(unknown @ Stop::Unknown(_))) => return Err(unknown),
            (Err(Stop::Split(_)), _) | (_, Err(Stop::Split(_))) => None,
            _ if has_effect => None,
            (Ok(first), Ok(second)) => self.merge(condition, &first, &second),
            (Ok(only), Err(_)) | (Err(_), Ok(only)) => Some(only),
            (Err(_), Err(_)) => return Err(Stop::NoAnswer),
        };
        let value = value.ok_or(Stop::Split(condition))?;
        let fails = self.terms.ite(condition, first_fails, second_fails);
        self.fail_if(fails).map(|()| value)
    }

    /// One value for both sides of a branch, if they have the same shape.
    fn merge(&mut self, condition: Term, first: &Value, second: &Value) -> Option<Value> {
        Some(match (first, second) {
            _ if first == second => first.clone(),
            (Value::Bits(a), Value::Bits(b)) if a.width() == b.width() => {
                Value::Bits(self.terms.ite(condition, *a, *b))
            }
            (Value::Int(a), Value::Int(b)) => Value::Int(a.or_else(&mut self.terms, condition, *b)),
            (Value::List(a), Value::List(b)) if a.len() == b.len() => {
                Value::List(a.iter().zip(b.iter()).map(|(a, b)| self.merge(condition, a, b)).collect::<Option<_>>()?)
            }
            (Value::Reg(a), Value::Reg(b)) if a.ty == b.ty => Value::Reg(match (&a.lanes, &b.lanes) {
                (Some(first), Some(second)) => {
                    let lanes = first.iter().zip(second.iter());
                    a.holding(lanes.map(|(a, b)| a.or_else(&mut self.terms, condition, *b)).collect())
                }
                // Separate cases make simpler claims, but one for each turn of a generator would be too many.
                _ if self.generators > 0 => self.graph.add(a.ty, Def::Either(condition, a.id, b.id)),
                _ => return None,
            }),
            _ => return None,
        })
    }

    /// The indices below `len` that `index` may be, each with whether it is. Any other has no answer.
    pub(super) fn positions(&mut self, index: Int, len: usize) -> Answer<Vec<(usize, Term)>> {
        let index = self.bounded(index, 0, len as i128 - 1)?;
        let (low, high) = index.range();
        let positions = (low..=high).map(|at| (at as usize, index.equal(&mut self.terms, Int::Known(at))));
        Ok(positions.collect())
    }

    pub(super) fn lane_of(&mut self, reg: &Reg, index: Int) -> Answer<Lane> {
        let lanes = reg.read()?;
        let options = self.positions(index, lanes.len())?.into_iter().map(|(at, is_here)| (lanes[at], is_here));
        let chosen =
            options.reduce(|(rest, _), (lane, is_here)| (lane.or_else(&mut self.terms, is_here, rest), is_here));
        chosen.map(|(lane, _)| lane).ok_or(Stop::NoAnswer)
    }

    fn index(&mut self, items: &[Value], index: Int) -> Answer<Value> {
        let mut positions = self.positions(index, items.len())?.into_iter();
        let first = items[positions.next().ok_or(Stop::NoAnswer)?.0].clone();
        self.generators += 1;
        let merged = positions.try_fold(first, |rest, (at, is_here)| self.merge(is_here, &items[at], &rest));
        self.generators -= 1;
        merged.ok_or_else(|| index.concrete().err().unwrap_or(Stop::NoAnswer))
    }

    fn generate(&mut self, generator: &Loop) -> Answer<Value> {
        let items = match &generator.over {
            Over::List(list) => self.eval(list)?,
            Over::Range(start, end) => {
                let (start, end) = (self.eval(start)?.int().concrete()?, self.eval(end)?.int().concrete()?);
                if end.saturating_sub(start) > MAX_TURNS {
                    return Err(Stop::Unknown(format!("a generator takes more than {MAX_TURNS} turns").into()));
                }
                Value::List((start..end).map(Value::number).collect())
            }
        };
        let mut turn = |item: &Value| {
            self.set(generator.var, item.clone());
            self.eval(&generator.body)
        };
        match generator.kind {
            LoopKind::Collect => Ok(Value::List(items.items().iter().map(turn).collect::<Answer<_>>()?)),
            LoopKind::Sum => {
                let terms = items.items().iter().map(&mut turn).collect::<Answer<Vec<_>>>()?;
                let add = |sum, term: &Value| self.arithmetic(Arithmetic::Add, sum, term.int());
                terms.iter().try_fold(Int::Known(0), add).map(Value::Int)
            }
            _ => self.search(generator, items.items()),
        }
    }

    /// `all`, `any` or `first` over `items`.
    fn search(&mut self, generator: &Loop, items: &[Value]) -> Answer<Value> {
        let found = |this: &mut Self| match generator.kind {
            LoopKind::First => this.eval(&generator.body),
            kind => Ok((kind == LoopKind::Any).into()),
        };
        for (index, item) in items.iter().enumerate() {
            self.set(generator.var, item.clone());
            let test =
                if generator.kind == LoopKind::First { generator.filter.as_ref() } else { Some(&generator.body) };
            let holds = test.map_or(Ok(true.into()), |test| self.eval(test))?.bits();
            let stops = if generator.kind == LoopKind::All { self.terms.not(holds) } else { holds };
            if !stops.is_zero() {
                return self.branch(stops, found, |this| this.search(generator, &items[index + 1..]));
            }
        }
        if generator.kind == LoopKind::First {
            Err(Stop::NoAnswer)
        } else {
            Ok((generator.kind == LoopKind::All).into())
        }
    }

    fn unary(&mut self, operator: Operator, a: &Value) -> Answer<Value> {
        Ok(match operator {
            Operator::Not | Operator::ConstNot => Value::Bits(self.terms.not(a.bits())),
            Operator::ConstNegate => Value::Bits(self.terms.negate(a.bits())),
            Operator::ConstIs(literal) => {
                let wanted = Bits::from_signed(literal, a.bits().width());
                Value::Bits(if wanted.is(literal) {
                    self.terms.equal(a.bits(), Term::Known(wanted))
                } else {
                    false.into()
                })
            }
            Operator::Float(bits) => {
                let literal = float::literal(f64::from_bits(bits), self.width(a)?);
                Value::Bits(Term::Known(literal.ok_or(Stop::NoAnswer)?))
            }
            Operator::TypeOfReg => Value::Type(a.regs().next().ok_or(Stop::NoAnswer)?.ty),
            Operator::TypeOfConst => Value::Type(Ty::scalar(a.bits().width())),
            Operator::Len => Value::number(a.items().len() as i128),
            Operator::Field(index) => a.items()[index].clone(),
            Operator::CurrentLane => {
                let lanes = a.reg().read()?;
                let lane = lanes.get(if a.reg().ty.is_vector() { self.lane.unwrap_or(0) } else { 0 });
                Value::Bits(self.read(*lane.ok_or(Stop::NoAnswer)?))
            }
            Operator::HasFlag(flag) => Value::Bits(self.graph.insts[a.inst()].flag(flag)),
            Operator::Memory(field) => {
                let access = self.graph.insts[a.inst()].access.as_ref().ok_or(Stop::NoAnswer)?;
                match field {
                    MemoryField::Size => Value::number(access.size),
                    MemoryField::Align => Value::Int(access.align),
                    MemoryField::Atomic => Value::Bits(access.is_atomic),
                    MemoryField::Simple => Value::Bits(access.is_simple),
                }
            }
            _ => unreachable!("{operator:?} takes two operands"),
        })
    }

    fn binary(&mut self, operator: Operator, a: &Value, b: &Value) -> Answer<Value> {
        Ok(Value::Bits(match operator {
            Operator::Equal | Operator::ConstEqual => self.equal(a, b),
            Operator::Less => a.int().less(&mut self.terms, b.int()),
            Operator::Int(operation) => return self.arithmetic(operation, a.int(), b.int()).map(Value::Int),
            Operator::Const(Arithmetic::Shl) => self.shift(Op::Shl, a.bits(), b.int())?,
            Operator::Const(operation) => {
                let op = match operation {
                    Arithmetic::Add => Op::Add,
                    Arithmetic::Sub => Op::Sub,
                    Arithmetic::Mul => Op::Mul,
                    Arithmetic::And => Op::And,
                    Arithmetic::Or => Op::Or,
                    Arithmetic::Xor => Op::Xor,
                    _ => unreachable!("{operation:?} on constants depends on their sign"),
                };
                self.same_width(op, a.bits(), b.bits())?
            }
            Operator::MatchesMask if a.items().len() != b.items().len() => false.into(),
            Operator::MatchesMask => a.items().iter().zip(b.items()).fold(true.into(), |all, (pick, wanted)| {
                let (is_free, is_same) = (pick.int().less(&mut self.terms, Int::Known(0)), self.equal(pick, wanted));
                let matches = self.terms.or(is_free, is_same);
                self.terms.and(all, matches)
            }),
            Operator::Index => return self.index(a.items(), b.int()),
            Operator::Concat => return Ok(Value::List(a.items().iter().chain(b.items()).cloned().collect())),
            Operator::Lane => {
                let lane = self.lane_of(a.reg(), b.int())?;
                self.read(lane)
            }
            _ => unreachable!("{operator:?} takes one operand"),
        }))
    }

    /// Whether two values of one sort are equal.
    pub fn equal(&mut self, a: &Value, b: &Value) -> Term {
        match (a, b) {
            (Value::Bits(a), Value::Bits(b)) => {
                let [a, b] = [a, b].map(|side| self.terms.resize(*side, false, a.width().max(b.width())));
                self.terms.equal(a, b)
            }
            (Value::Int(a), Value::Int(b)) => a.equal(&mut self.terms, *b),
            (Value::List(a), Value::List(b)) if a.len() == b.len() => {
                let equal: Vec<_> = a.iter().zip(b.iter()).map(|(a, b)| self.equal(a, b)).collect();
                self.terms.all(equal)
            }
            (Value::Reg(a), Value::Reg(b)) if a.id != b.id && a.ty == b.ty => {
                let either = |reg: &Reg| match self.graph.regs.get(reg.id) {
                    Some(&(_, Def::Either(condition, first, second))) => Some((condition, [first, second])),
                    _ => None,
                };
                match (either(a).map(|sides| (sides, b))).or_else(|| either(b).map(|sides| (sides, a))) {
                    Some(((condition, sides), other)) => {
                        let other = Value::Reg(other.clone());
                        let [first, second] = sides.map(|side| self.equal(&Value::Reg(self.graph.reg(side)), &other));
                        self.terms.ite(condition, first, second)
                    }
                    None => W::are_same(self, a, b),
                }
            }
            _ => (a == b).into(),
        }
    }

    /// The bounds that `condition` plainly puts on the integer `var`.
    pub(super) fn range_of(&mut self, var: VarId, condition: Option<&Expr>) -> (i128, i128) {
        let (mut low, mut high) = (i128::MIN, i128::MAX);
        for conjunct in condition.map(Expr::conjuncts).unwrap_or_default() {
            let (less, holds) = match conjunct {
                Expr::Op(Operator::Not, inner) => (&inner[0], false),
                other => (other, true),
            };
            let Expr::Op(Operator::Less, sides) = less else { continue };
            let Some(side) = sides.iter().position(|side| *side == Expr::Var(var)) else { continue };
            let Ok(Value::Int(Int::Known(bound))) = self.apart(|this| this.eval(&sides[1 - side])).0 else { continue };
            if (side == 0) == holds {
                high = high.min(bound.saturating_sub(holds.into()));
            } else {
                low = low.max(bound.saturating_add(holds.into()));
            }
        }
        (low, high)
    }
}
