//! Checked expressions as C++, on the types and functions of `support.h`.

use combine_dsl::Program;
use combine_dsl::program::{
    Arithmetic, Build, Constant, Definition, Expr, FlagSource, Frame, FunctionId, Loop, LoopKind, OpcodeId,
    OperandKind, Operator, Over, Sort, VarId,
};
use combine_values::Flags;
use indexmap::IndexMap;

use super::{Exportable, SUPPORT, is_builtin_opcode};
use crate::MACHINE_FLAGS;

/// Writes C++, and gathers the functions that it calls.
pub struct Writer<'p> {
    pub program: &'p Program,
    /// By name, each after those that it calls.
    pub definitions: IndexMap<String, String>,
}

pub fn sort(of: &Sort) -> Exportable<String> {
    Ok(match of {
        Sort::Bool => "bool".to_owned(),
        Sort::Int => "Int".to_owned(),
        Sort::Const => "Const".to_owned(),
        Sort::Type => "Type".to_owned(),
        Sort::Predicate => "Pred".to_owned(),
        Sort::Opcode => "unsigned".to_owned(),
        Sort::Text => "llvm::StringRef".to_owned(),
        Sort::Reg => "Reg".to_owned(),
        Sort::Inst => "Inst".to_owned(),
        Sort::Opaque => return Err("it passes on a block or a symbol".to_owned()),
        Sort::List(element) => format!("List<{}>", sort(element)?),
        Sort::Tuple(parts) => {
            format!("std::tuple<{}>", parts.iter().map(sort).collect::<Exportable<Vec<_>>>()?.join(", "))
        }
    })
}

/// Its number keeps a name apart from its namesakes, and from the words of C++ and TableGen.
pub fn variable(frame: &Frame, var: VarId) -> String {
    let name = frame[var].name.trim_start_matches(|letter: char| !letter.is_ascii_alphabetic());
    format!("{}_{}", if name.is_empty() { "any" } else { name }, var.0)
}

pub fn declaration(frame: &Frame, var: VarId) -> Exportable<String> {
    Ok(format!("[[maybe_unused]] {} {}", sort(&frame[var].sort)?, variable(frame, var)))
}

pub fn integer(value: i128) -> String {
    match i32::try_from(value) {
        Ok(small) => format!("Int({small})"),
        Err(_) => format!("wide({:#x}u, {:#x}u)", (value >> 64) as u64, value as u64),
    }
}

fn flags(set: Flags) -> String {
    let theirs = |ours| MACHINE_FLAGS.iter().find(|(_, spelling)| *spelling == ours).map(|(name, _)| *name);
    let names: Vec<_> = set.spellings().filter_map(theirs).map(|name| format!("MachineInstr::{name}")).collect();
    format!("uint32_t({})", names.join(" | "))
}

fn is_supported(name: &str) -> bool {
    SUPPORT.lines().any(|line| {
        line.starts_with("inline ") && line.split('(').next().is_some_and(|head| head.ends_with(&format!(" {name}")))
    })
}

impl Writer<'_> {
    pub fn expr(&mut self, frame: &Frame, expr: &Expr) -> Exportable<String> {
        Ok(match expr {
            Expr::Bool(value) => value.to_string(),
            Expr::Int(value) => integer(*value),
            Expr::Predicate(predicate) => {
                let kind = if predicate.is_integer() { 'I' } else { 'F' };
                format!("Pred::{kind}CMP_{}", predicate.spelling().to_uppercase())
            }
            Expr::Opcode(opcode) => format!("unsigned({})", self.opcode(*opcode)?),
            Expr::Text(text) => {
                let escape = |byte: u8| {
                    if byte.is_ascii_alphanumeric() { char::from(byte).into() } else { format!("\\{byte:03o}") }
                };
                format!("llvm::StringRef(\"{}\")", text.bytes().map(escape).collect::<String>())
            }
            Expr::Var(var) => variable(frame, *var),
            Expr::Fail(of) => format!("fail<{}>()", sort(of)?),
            Expr::Op(operator, operands) => operation(*operator, &self.each(frame, operands)?)?,
            Expr::Call(function, arguments) => {
                format!("{}({})", self.function(*function)?, self.each(frame, arguments)?.join(", "))
            }
            Expr::If(parts) => match (&parts[1], &parts[2], &self.each(frame, &parts[..])?[..]) {
                (_, Expr::Bool(false), [first, second, _]) => format!("({first} && {second})"),
                (Expr::Bool(true), _, [first, _, second]) => format!("({first} || {second})"),
                (_, _, parts) => format!("({} ? {} : {})", parts[0], parts[1], parts[2]),
            },
            Expr::Block(bindings, result) => {
                format!(
                    "[&] {{ {} return {}; }}()",
                    self.bindings(frame, bindings)?.join(" "),
                    self.expr(frame, result)?
                )
            }
            Expr::List(elements) if elements.is_empty() => return Err("it has an empty list".to_owned()),
            Expr::List(elements) => format!("list_of({})", self.each(frame, elements)?.join(", ")),
            Expr::Tuple(parts) => format!("std::make_tuple({})", self.each(frame, parts)?.join(", ")),
            Expr::Loop(generator) => self.generator(frame, generator)?,
            Expr::Build(build) => self.build(frame, build)?,
            Expr::Constant(constant) => {
                let Constant { ty, value, is_per_lane, is_float } = &**constant;
                let (ty, value) = (self.expr(frame, ty)?, self.expr(frame, value)?);
                format!("constant({ty}, {}, {is_float})", if *is_per_lane { value } else { format!("{{{value}}}") })
            }
        })
    }

    pub fn bindings(&mut self, frame: &Frame, bindings: &[(VarId, Expr)]) -> Exportable<Vec<String>> {
        bindings.iter().map(|(var, value)| self.binding(frame, *var, value)).collect()
    }

    pub fn binding(&mut self, frame: &Frame, var: VarId, value: &Expr) -> Exportable<String> {
        Ok(format!("{} = {};", declaration(frame, var)?, self.expr(frame, value)?))
    }

    fn each(&mut self, frame: &Frame, exprs: &[Expr]) -> Exportable<Vec<String>> {
        exprs.iter().map(|expr| self.expr(frame, expr)).collect()
    }

    fn opcode(&self, id: OpcodeId) -> Exportable<String> {
        is_builtin_opcode(self.program, id).map(|()| format!("Op::{}", self.program[id].name))
    }

    fn generator(&mut self, frame: &Frame, Loop { kind, var, over, filter, body }: &Loop) -> Exportable<String> {
        let over = match over {
            Over::Range(start, end) => format!("range({}, {})", self.expr(frame, start)?, self.expr(frame, end)?),
            Over::List(list) => self.expr(frame, list)?,
        };
        let parameter = declaration(frame, *var)?;
        let mut lambda = |expr| self.expr(frame, expr).map(|value| format!("[&]({parameter}) {{ return {value}; }}"));
        let body = lambda(body)?;
        Ok(match kind {
            LoopKind::Collect => format!("collect({over}, {body})"),
            LoopKind::All => format!("llvm::all_of({over}, {body})"),
            LoopKind::Any => format!("llvm::any_of({over}, {body})"),
            LoopKind::Sum => format!("sum(collect({over}, {body}))"),
            LoopKind::First => {
                format!("first({over}, {}, {body})", lambda(filter.as_ref().unwrap_or(&Expr::Bool(true)))?)
            }
        })
    }

    /// The name to call a function by.
    fn function(&mut self, id: FunctionId) -> Exportable<String> {
        let function = &self.program[id];
        let Definition::Body(body) = &function.definition else {
            let is_prelude = self.program.sources.file(function.span).library.as_deref() == Some(combine_dsl::PRELUDE);
            return match is_prelude && is_supported(&function.name) {
                true => Ok(format!("gic::{}", function.name)),
                false => Err(format!("`{}` is written in Rust, and has no C++ counterpart", function.name)),
            };
        };
        let name = format!("fn_{}", function.name);
        if !self.definitions.contains_key(&name) {
            let parameters = (0..function.arity).map(|index| declaration(&function.frame, VarId(index)));
            let parameters = parameters.collect::<Exportable<Vec<_>>>()?.join(", ");
            let (result, body) = (sort(&function.result)?, self.expr(&function.frame, body)?);
            self.definitions
                .insert(name.clone(), format!("inline {result} {name}({parameters}) {{\n  return {body};\n}}\n"));
        }
        Ok(name)
    }

    fn build(&mut self, frame: &Frame, build: &Build) -> Exportable<String> {
        let builder = self.builder(build.opcode)?;
        let mut sources = Vec::new();
        for source in &build.flags {
            sources.push(match source {
                FlagSource::If(set, condition) => format!("({} ? {} : 0)", self.expr(frame, condition)?, flags(*set)),
                FlagSource::Common(insts) => {
                    let each: String =
                        insts.iter().map(|inst| format!("{}->getFlags() & ", variable(frame, *inst))).collect();
                    format!("({each}{})", flags(self.program[build.opcode].flags | Flags::HINTS))
                }
            });
        }
        let flags = if sources.is_empty() { "0".to_owned() } else { sources.join(" | ") };
        let arguments = [self.each(frame, &build.result_types)?, self.each(frame, &build.operands)?, vec![flags]];
        Ok(format!("{builder}({})", arguments.concat().join(", ")))
    }

    /// The function that drafts an opcode, and fails where its declaration is not met.
    fn builder(&mut self, id: OpcodeId) -> Exportable<String> {
        let (opcode, name) = (&self.program[id], format!("build_{}", self.program[id].name));
        if self.definitions.contains_key(&name) {
            return Ok(name);
        }
        let (frame, (results, sources)) = (&opcode.frame, opcode.operands.split_at(opcode.results));
        let named = |var| variable(frame, var);
        let mut parameters: Vec<_> = (0..results.len()).map(|index| format!("Type Result{index}")).collect();
        parameters.extend(sources.iter().map(|source| declaration(frame, source.var)).collect::<Exportable<Vec<_>>>()?);
        let last = sources.last().map_or(String::new(), |last| named(last.var));
        let mut lines = Vec::new();
        for (index, result) in results.iter().enumerate() {
            let value = match (opcode.is_pseudo && is_supported(&opcode.name), result.is_variadic) {
                (true, _) => format!("{}(Result{index}, {last})", opcode.name),
                (false, true) => format!("new_parts(Result{index}, {last})"),
                (false, false) => format!("new_register(Result{index})"),
            };
            lines.push(format!("{} = {value};", declaration(frame, result.var)?));
        }
        let mut is_known = vec![false; opcode.types.len()];
        for operand in opcode.operands.iter().filter(|operand| operand.kind == OperandKind::Register) {
            let (register, ty) = (named(operand.var), opcode.types[operand.type_index]);
            if !std::mem::replace(&mut is_known[operand.type_index], true) {
                let first = if operand.is_variadic { format!("at({register}, 0)") } else { register.clone() };
                lines.push(format!("{} = type_of({first});", declaration(frame, ty)?));
            }
            lines.push(format!("require(have_type({register}, {}));", named(ty)));
        }
        if let Some((requires, _)) = &opcode.requires {
            lines.push(format!("require({});", self.expr(frame, requires)?));
        }
        let defined = results.iter().map(|result| named(result.var)).collect::<Vec<_>>().join(", ");
        if !(opcode.is_pseudo && is_supported(&opcode.name)) {
            let types = opcode.types.iter().map(|ty| named(*ty)).collect::<Vec<_>>().join(", ");
            let operands =
                sources.iter().map(|source| format!("operand({})", named(source.var))).collect::<Vec<_>>().join(", ");
            lines.push(format!("draft({}, {{{types}}}, {{{defined}}}, {{{operands}}}, Flags);", self.opcode(id)?));
        }
        lines.push(if results.len() == 1 {
            format!("return {defined};")
        } else {
            format!("return std::make_tuple({defined});")
        });
        parameters.push("[[maybe_unused]] uint32_t Flags".to_owned());
        let text = format!("inline auto {name}({}) {{\n  {}\n}}\n", parameters.join(", "), lines.join("\n  "));
        self.definitions.insert(name.clone(), text);
        Ok(name)
    }
}

fn operation(operator: Operator, operands: &[String]) -> Exportable<String> {
    let infix = |symbol: &str| format!("({})", operands.join(&format!(" {symbol} ")));
    let call = |name: &str| format!("{name}({})", operands.join(", "));
    let first = operands.first().map_or("", String::as_str);
    Ok(match operator {
        Operator::Not => format!("(!{first})"),
        Operator::ConstNegate => format!("(-{first})"),
        Operator::ConstNot => format!("(~{first})"),
        Operator::Equal | Operator::ConstEqual => infix("=="),
        Operator::Less => infix("<"),
        Operator::Int(arithmetic) | Operator::Const(arithmetic) => infix(match arithmetic {
            Arithmetic::Add => "+",
            Arithmetic::Sub => "-",
            Arithmetic::Mul => "*",
            Arithmetic::Div => "/",
            Arithmetic::Rem => "%",
            Arithmetic::And => "&",
            Arithmetic::Or => "|",
            Arithmetic::Xor => "^",
            Arithmetic::Shl => "<<",
            Arithmetic::Shr => ">>",
        }),
        Operator::ConstIs(literal) => format!("is({first}, {})", integer(literal)),
        Operator::Float(double) => format!("exactly({double:#x}u, {first})"),
        Operator::MatchesMask => call("matches_mask"),
        Operator::TypeOfReg | Operator::TypeOfConst => call("type_of"),
        Operator::Len => call("len"),
        Operator::Index => call("at"),
        Operator::Concat => call("gic::join"),
        Operator::Field(index) => call(&format!("std::get<{index}>")),
        Operator::HasFlag(flag) => format!("bool({first}->getFlags() & {})", flags(flag)),
        Operator::Memory(_) => return Err("it accesses memory".to_owned()),
        Operator::Lane | Operator::CurrentLane => return Err("it reads the value in a register".to_owned()),
    })
}
