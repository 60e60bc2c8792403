//! A `match` or an `apply` of TableGen, with its fragments and its `wip_match_opcode` written out.

use combine_dsl::Program;
use combine_dsl::program::{Opcode, OperandDecl};
use rustc_hash::FxHashMap;

use super::Translated;
use super::records::{Argument, Dag, Record, Records};

/// How many alternatives one rule may have, and how deeply fragments may hold each other.
const MAX_ALTERNATIVES: usize = 1024;
const MAX_DEPTH: usize = 16;

/// Our spelling of one of `MachineInstr`'s flags.
pub fn flag(name: &str) -> Translated<&'static str> {
    let found = crate::MACHINE_FLAGS.iter().find(|(theirs, _)| *theirs == name.trim_start_matches("MachineInstr::"));
    found.map(|(_, ours)| *ours).ok_or_else(|| format!("the flag `{name}` is unknown"))
}

/// One alternative.
#[derive(Clone, Default)]
pub struct Pattern {
    pub insts: Vec<Inst>,
    /// Its pieces of C++.
    pub code: Vec<String>,
}

#[derive(Clone, Default)]
pub struct Inst {
    pub opcode: String,
    pub operands: Vec<Operand>,
    pub label: Option<String>,
    pub flags: Vec<Flag>,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Operand {
    pub name: Option<String>,
    /// As the rule language spells it, without its `#`.
    pub literal: Option<String>,
    /// As the rule language spells it.
    pub ty: Option<String>,
    /// For a list, the least and the most registers in it.
    pub list: Option<(i64, Option<i64>)>,
}

#[derive(Clone)]
pub enum Flag {
    Set(&'static str),
    Clear(&'static str),
    /// Those of the matched instruction with this label.
    Copied(String),
}

impl Operand {
    pub fn named(name: &str) -> Self {
        Self { name: Some(name.to_owned()), ..Self::default() }
    }

    pub fn literal(value: impl ToString) -> Self {
        Self { literal: Some(value.to_string()), ..Self::default() }
    }
}

impl Inst {
    pub fn new(opcode: &str, operands: impl Into<Vec<Operand>>) -> Self {
        Self { opcode: opcode.to_owned(), operands: operands.into(), ..Self::default() }
    }

    pub fn declaration<'p>(&self, program: &'p Program) -> Translated<&'p Opcode> {
        let found = program.opcode(&self.opcode).map(|id| &program[id]);
        found.ok_or_else(|| format!("`{}` is no generic opcode that can be declared", self.opcode))
    }

    /// Each operand, with the declared one that it stands for.
    pub fn declared<'p>(&self, program: &'p Program) -> Translated<Vec<(&Operand, &'p OperandDecl)>> {
        let declared = &self.declaration(program)?.operands;
        let extra = self.operands.len().saturating_sub(declared.len());
        let repeated =
            declared.iter().flat_map(|one| std::iter::repeat_n(one, 1 + if one.is_variadic { extra } else { 0 }));
        let paired: Vec<_> = self.operands.iter().zip(repeated).collect();
        let is_whole = paired.len() == self.operands.len();
        is_whole.then_some(paired).ok_or_else(|| format!("`{}` has too many operands", self.opcode))
    }

    pub fn defines(&self, name: &str, program: &Program) -> bool {
        let Ok(opcode) = self.declaration(program) else { return false };
        let results = self.operands.len().saturating_sub(opcode.operands.len() - opcode.results);
        let count =
            if opcode.operands[..opcode.results].iter().any(|one| one.is_variadic) { results } else { opcode.results };
        self.operands.iter().take(count).any(|operand| operand.name.as_deref() == Some(name))
    }
}

pub struct Reader<'a> {
    pub records: &'a Records<'a>,
    pub program: &'a Program,
    /// How many fragments have been written out, which keeps their names apart.
    pub fragments: usize,
}

/// What the names of a fragment stand for in the rule that uses it.
#[derive(Default)]
struct Scope {
    parameters: FxHashMap<String, Operand>,
    suffix: String,
    depth: usize,
}

impl Scope {
    fn operand(&self, name: &str) -> Operand {
        self.parameters.get(name).cloned().unwrap_or_else(|| Operand::named(&format!("{name}{}", self.suffix)))
    }

    fn name(&self, name: &str) -> String {
        self.operand(name).name.unwrap_or_else(|| name.to_owned())
    }

    fn code(&self, code: &str) -> String {
        let mut parts = code.split("${");
        let rename = |part: &str| {
            part.split_once('}').map_or(part.to_owned(), |(name, rest)| format!("${{{}}}{rest}", self.name(name)))
        };
        parts.next().map(str::to_owned).into_iter().chain(parts.map(rename)).collect()
    }
}

impl Reader<'_> {
    /// Every alternative of a list of patterns.
    pub fn read(&mut self, list: Dag<'_>) -> Translated<Vec<Pattern>> {
        self.list(list, &Scope::default())
    }

    fn list(&mut self, list: Dag<'_>, scope: &Scope) -> Translated<Vec<Pattern>> {
        let mut alternatives = vec![Pattern::default()];
        for (argument, label) in list.arguments() {
            let label = label.map(|label| scope.name(label));
            let choices = match argument {
                Argument::Code(code) => vec![Pattern { insts: Vec::new(), code: vec![scope.code(code)] }],
                Argument::Dag(dag) => self.element(dag, label, scope)?,
                _ => return Err("a pattern holds something that is no instruction".to_owned()),
            };
            if alternatives.len() * choices.len() > MAX_ALTERNATIVES {
                return Err(format!("it has more than {MAX_ALTERNATIVES} alternatives"));
            }
            let join = |first: &Pattern, next: &Pattern| Pattern {
                insts: [&first.insts[..], &next.insts].concat(),
                code: [&first.code[..], &next.code].concat(),
            };
            alternatives = alternatives.iter().flat_map(|first| choices.iter().map(|next| join(first, next))).collect();
        }
        Ok(alternatives)
    }

    fn element(&mut self, dag: Dag<'_>, label: Option<String>, scope: &Scope) -> Translated<Vec<Pattern>> {
        let alone = |inst| Pattern { insts: vec![Inst { label: label.clone(), ..inst }], code: Vec::new() };
        if dag.operator() == "wip_match_opcode" {
            return dag.arguments().map(|(opcode, _)| self.any_operands(opcode).map(alone)).collect();
        }
        let mut inst = Inst::new(dag.operator(), []);
        for (argument, name) in dag.arguments() {
            match argument {
                Argument::Dag(flags) if flags.operator() == "MIFlags" => inst.flags.extend(read_flags(flags, scope)?),
                _ => inst.operands.push(self.operand(argument, name, scope)?),
            }
        }
        let record = self.records.get(dag.operator());
        if record.is("GICombinePatFrag") {
            self.fragment(&record, inst, label, scope.depth)
        } else {
            Ok(vec![alone(inst)])
        }
    }

    /// An instruction with the operand names of its declaration.
    fn any_operands(&self, opcode: Argument<'_>) -> Translated<Inst> {
        let Argument::Def(opcode) = opcode else { return Err("`wip_match_opcode` lists no opcode".to_owned()) };
        let declaration = Inst::new(opcode, []).declaration(self.program)?;
        let operand = |declared: &OperandDecl| Operand {
            list: declared.is_variadic.then_some((1, None)),
            ..Operand::named(declaration.frame[declared.var].name.trim_start_matches('$'))
        };
        Ok(Inst::new(opcode, declaration.operands.iter().map(operand).collect::<Vec<_>>()))
    }

    fn fragment(
        &mut self,
        record: &Record,
        call: Inst,
        label: Option<String>,
        depth: usize,
    ) -> Translated<Vec<Pattern>> {
        if depth == MAX_DEPTH || !call.flags.is_empty() {
            return Err(format!("the fragment `{}` holds itself, or is given flags", record.name()));
        }
        let names = ["OutOperands", "InOperands"].into_iter().flat_map(|field| record.dag(field).arguments());
        let parameters = names.filter_map(|(_, name)| name.map(str::to_owned)).zip(call.operands.clone()).collect();
        self.fragments += 1;
        let scope = Scope { parameters, suffix: format!("_{}", self.fragments), depth: depth + 1 };
        let mut alternatives = Vec::new();
        for alternative in record.dags("Alternatives") {
            alternatives.extend(self.list(alternative, &scope)?);
        }
        let result = call.operands.first().and_then(|result| result.name.as_deref()).unwrap_or_default();
        for inst in alternatives.iter_mut().flat_map(|alternative| &mut alternative.insts) {
            if label.is_some() && inst.label.is_none() && inst.defines(result, self.program) {
                inst.label.clone_from(&label);
            }
        }
        Ok(alternatives)
    }

    fn operand(&self, argument: Argument<'_>, name: Option<&str>, scope: &Scope) -> Translated<Operand> {
        let operand = name.map_or_else(Operand::default, |name| scope.operand(name));
        let (ty, literal) = match argument {
            Argument::Unset => return Ok(operand),
            Argument::Int(value) => return Ok(Operand { literal: Some(value.to_string()), ..operand }),
            Argument::Def(ty) => (ty, operand.literal.clone()),
            Argument::Dag(typed) => match typed.arguments().collect::<Vec<_>>()[..] {
                [(Argument::Int(value), None)] => (typed.operator(), Some(value.to_string())),
                _ => return Err(format!("`{}` is no operand", typed.source())),
            },
            Argument::Code(_) => return Err("an operand is a string".to_owned()),
        };
        let record = self.records.get(ty);
        let (size, lanes) = (record.number("Size"), record.number("nElem").max(1));
        let ty = if record.is("GIVariadic") {
            let most = Some(record.number("MaxArgs")).filter(|most| *most > 0);
            return Ok(Operand { list: Some((record.number("MinArgs"), most)), ..operand });
        } else if record.is("GITypeOf") {
            format!("type(${})", scope.name(record.text("OpName").trim_start_matches('$')))
        } else if record.is("PtrValueType") {
            format!("p{}", record.number("AddrSpace"))
        } else if !record.is("ValueType") || size == 0 || record.number("isScalable") != 0 {
            return Err(format!("the type `{ty}` cannot be written"));
        } else if lanes > 1 {
            format!("<{lanes} x s{}>", size / lanes)
        } else {
            format!("s{size}")
        };
        Ok(Operand { ty: Some(ty), literal, ..operand })
    }
}

fn read_flags(list: Dag<'_>, scope: &Scope) -> Translated<Vec<Flag>> {
    let mut flags = Vec::new();
    for argument in list.arguments() {
        match argument {
            (Argument::Def(name), _) => flags.push(Flag::Set(flag(name)?)),
            (Argument::Unset, Some(label)) => flags.push(Flag::Copied(scope.name(label))),
            (Argument::Dag(negated), _) if negated.operator() == "not" => {
                for inner in read_flags(negated, scope)? {
                    let Flag::Set(name) = inner else { return Err(format!("`{}` lists no flags", negated.source())) };
                    flags.push(Flag::Clear(name));
                }
            }
            _ => return Err(format!("`{}` lists no flags", list.source())),
        }
    }
    Ok(flags)
}
