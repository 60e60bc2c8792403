//! What the language leaves open.

use combine_values::Ty;

use super::{Answer, Def, Evaluator, Int, Reg, Stop, Term, Terms, Value};
use crate::program::{Definition, Function, FunctionId, Sort, VarId};

/// The surroundings of an evaluation.
pub trait World: Sized {
    /// The answer of an extern.
    fn external(evaluator: &mut Evaluator<'_, Self>, function: FunctionId, args: &[Value]) -> Answer<Value>;

    /// Bits that may be anything.
    fn choose(&mut self, terms: &mut Terms, width: u32) -> Term;

    /// Whether two uses of the register may see different values.
    fn may_differ(&mut self, _terms: &mut Terms, _reg: &Reg) -> Term {
        true.into()
    }

    /// Whether two registers of one type, which the graph keeps apart, are one register all the same.
    fn are_same(_evaluator: &mut Evaluator<'_, Self>, _a: &Reg, _b: &Reg) -> Term {
        false.into()
    }
}

/// A fixed answer for the externs that give a target's types.
pub fn stand_in(function: &Function, args: &[Value]) -> Option<Answer<Value>> {
    Some(match function.name.as_str() {
        "index_type" => Ok(Value::Type(Ty::scalar(64))),
        "shift_amount_type" => Ok(Value::Type(args[0].ty().with_bits(args[0].ty().bits()))),
        "pointer" => args[0].int().concrete().and_then(|space| {
            let space = u32::try_from(space).ok().filter(|space| *space <= Ty::MAX_ADDRESS_SPACE);
            let width = |space| if matches!(space, 2 | 3 | 5 | 6) { 32 } else { 64 };
            space.map(|space| Value::Type(Ty::pointer(space, width(space)))).ok_or(Stop::NoAnswer)
        }),
        _ => return None,
    })
}

/// The world in which all that is left open is a variable.
#[derive(Default)]
pub struct Open {
    /// The externs that were asked, each question once.
    pub calls: Vec<ExternCall>,
    /// The undefined bits, in the order that they were needed.
    pub choices: Vec<Term>,
    /// The registers that were asked whether they may differ, and the answers.
    pub differing: Vec<(usize, Term)>,
    /// The pairs of registers that were asked whether they are one, and the answers.
    pub aliases: Vec<(usize, usize, Term)>,
}

/// A question to an extern, and the variables that stand for the answer.
#[derive(Clone)]
pub struct ExternCall {
    /// The extern.
    pub function: FunctionId,
    /// The arguments.
    pub args: Vec<Value>,
    /// A value for each result.
    pub results: Vec<Value>,
    /// Whether there is an answer. The contract holds only then.
    pub is_answered: Term,
}

impl World for Open {
    fn external(evaluator: &mut Evaluator<'_, Self>, id: FunctionId, args: &[Value]) -> Answer<Value> {
        if let Some(answer) = stand_in(&evaluator.program[id], args) {
            return answer;
        }
        let asked = evaluator.world.calls.iter().find(|call| call.function == id && call.args == args).cloned();
        let call = asked.map_or_else(|| evaluator.ask(id, args), Ok)?;
        evaluator.require(call.is_answered)?;
        Ok(if let [result] = &call.results[..] { result.clone() } else { Value::List(call.results.into()) })
    }

    fn choose(&mut self, terms: &mut Terms, width: u32) -> Term {
        self.choices.push(terms.variable(format!("choice {}", self.choices.len()), width));
        self.choices[self.choices.len() - 1]
    }

    fn may_differ(&mut self, terms: &mut Terms, reg: &Reg) -> Term {
        let differs = terms.variable(format!("differs {}", reg.id), 1);
        if !self.differing.contains(&(reg.id, differs)) {
            self.differing.push((reg.id, differs));
        }
        differs
    }

    fn are_same(evaluator: &mut Evaluator<'_, Self>, a: &Reg, b: &Reg) -> Term {
        let (a, b) = (a.id.min(b.id), a.id.max(b.id));
        let same = evaluator.terms.variable(format!("same {a} {b}"), 1);
        if !evaluator.world.aliases.contains(&(a, b, same)) {
            evaluator.world.aliases.push((a, b, same));
        }
        same
    }
}

fn type_of(arg: &Value) -> Option<Ty> {
    match arg.items().first()? {
        Value::Reg(reg) => Some(reg.ty),
        Value::Bits(term) => Some(Ty::scalar(term.width())),
        Value::Type(ty) => Some(*ty),
        _ => None,
    }
}

impl Evaluator<'_, Open> {
    fn ask(&mut self, id: FunctionId, args: &[Value]) -> Answer<ExternCall> {
        let function = &self.program[id];
        let Definition::Extern { results: vars, contract } = &function.definition else { unreachable!() };
        let question = format!("{}{args:?}", function.name);
        // What bounds an integer is part of whether there is an answer, and not of the caller's path.
        let (results, fails) = self.apart(|this| {
            let result = |(index, var): (usize, &_)| {
                let name = format!("{question}.{index}");
                let range = this.in_frame(&function.frame, args, |this| this.range_of(*var, contract.as_ref()));
                match &function.frame[*var].sort {
                    Sort::Reg => this.open_register(name, function, *var, args),
                    sort => this.open_result(name, sort, args, range),
                }
            };
            vars.iter().enumerate().map(result).collect::<Answer<Vec<_>>>()
        });
        if let Err(Stop::Split(_)) = results {
            self.fails = self.terms.or(self.fails, fails);
        }
        let is_answered = match contract {
            Some(_) if !args.is_empty() => self.terms.variable(format!("{question} answers"), 1),
            _ => true.into(),
        };
        let is_answered = self.terms.unless(is_answered, fails);
        let call = ExternCall { function: id, args: args.to_vec(), results: results?, is_answered };
        self.world.calls.push(call.clone());
        Ok(call)
    }

    /// A register that an extern finds. Each type that is akin to the arguments', and that the contract allows, is a case.
    fn open_register(&mut self, name: String, function: &Function, var: VarId, args: &[Value]) -> Answer<Value> {
        let named = args.iter().rfind(|arg| matches!(arg, Value::Type(_))).and_then(type_of);
        let Some(ty) = named.or(args.iter().find_map(type_of)).filter(|ty| ty.bits() <= Ty::MAX_BITS / 2) else {
            return self.open_result(name, &Sort::Reg, args, (0, 0));
        };
        let mut types = vec![ty];
        if let Definition::Extern { contract: Some(contract), .. } = &function.definition {
            let wide = Ty::scalar(2 * ty.bits());
            if named.is_none() && !ty.is_vector() {
                types.extend([ty.vector(2), ty.vector(4), wide.vector(2), wide.vector(3)]);
            } else if ty.size() <= 256 && !ty.is_scalable() {
                types.extend((!ty.is_scalar()).then(|| Ty::scalar(ty.size())));
                types.extend((ty.lanes() != 2 && ty.size() % 2 == 0).then(|| Ty::scalar(ty.size() / 2).vector(2)));
            }
            types.retain(|&ty| {
                self.in_frame(&function.frame, args, |this| {
                    this.set(var, Value::Reg(Reg { id: usize::MAX, ty, lanes: None }));
                    let is_false =
                        |part| this.apart(|this| this.eval(part)).0.is_ok_and(|holds| holds.bits().is_zero());
                    !contract.conjuncts().into_iter().any(is_false)
                })
            });
        }
        let case = self.int_variable(format!("type of {name}"), (0, types.len() as i128 - 1))?.concrete()?;
        Ok(Value::Reg(self.graph.add(types[case as usize], Def::Input)))
    }

    fn open_result(&mut self, name: String, sort: &Sort, args: &[Value], range: (i128, i128)) -> Answer<Value> {
        Ok(match (sort, args.iter().find_map(type_of)) {
            (Sort::Bool, ..) => Value::Bits(self.terms.variable(name, 1)),
            (Sort::Int, ..) => Value::Int(self.int_variable(name, range)?),
            (Sort::Predicate, ..) => Value::Int(self.predicate_variable(name)?),
            (Sort::Const, Some(ty)) => Value::Bits(self.terms.variable(name, ty.bits())),
            _ => {
                let name = name.split('[').next().unwrap_or_default();
                return Err(Stop::Unknown(
                    format!("nothing says how large the `{sort}` that `{name}` gives is").into(),
                ));
            }
        })
    }

    pub(super) fn predicate_variable(&mut self, name: String) -> Answer<Int> {
        let code = self.int_variable(name, (0, 29))?;
        self.predicate(code)
    }
}
