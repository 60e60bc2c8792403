//! Opcode declarations: first their operands and properties, then, once functions are known, their expressions.

use combine_values::Flags;

use super::body::{Body, Place, Typed, scope_of};
use super::expr::Hint;
use super::{Checked, Declarations, Reported, Symbol};
use crate::program::{
    Effect, Expr, Frame, Meaning, MeaningStep, MemoryAccess, Opcode, OpcodeId, OperandDecl, OperandKind, Operator,
    Sort, Var, VarId,
};
use crate::syntax::ast::{self, Clause, ExprKind, Item, ItemKind, Name};
use crate::{Diagnostic, Span};

/// LLVM's legalizer is asked about at most this many types.
const MAX_TYPES: usize = 4;

const KINDS: [(&str, OperandKind); 8] = [
    ("int", OperandKind::Immediate),
    ("const", OperandKind::Constant),
    ("float", OperandKind::Float),
    ("pred", OperandKind::Predicate),
    ("mask", OperandKind::Mask),
    ("block", OperandKind::Block),
    ("symbol", OperandKind::Symbol),
    ("incoming", OperandKind::Incoming),
];

const EFFECTS: [(&str, Effect); 4] =
    [("reads", Effect::Reads), ("writes", Effect::Writes), ("stays", Effect::Stays), ("unique", Effect::Unique)];

const CLAUSES: &str = "`commutes $a, $b`, `flags ...`, `effects ...`, `loads $p`, `stores $v, $p`, `intrinsic \"...\"`, \
                       `once`, `rounds`, `requires ...`, `poison if ...`, `traps if ...`, `let` and `$d = ...`";

pub fn declare<'a>(all: &mut Declarations<'a>, items: &'a [Item], errors: &mut Vec<Diagnostic>) {
    for item in items {
        let ItemKind::Opcode(syntax) = &item.kind else { continue };
        for instance in all.instances(&syntax.each).map_err(|error| errors.push(error)).unwrap_or_default() {
            let bound = instance.iter().find(|(name, _)| *name == item.name.text);
            let (name, span) = bound
                .and_then(|(_, value)| Some((value.name()?, value.span)))
                .unwrap_or((&item.name.text, item.name.span));
            let symbol = match signature(name, item.span, syntax) {
                Ok(opcode) => {
                    all.program.opcodes.push(opcode);
                    all.opcode_syntax.push((syntax, instance));
                    Symbol::Opcode(OpcodeId(all.opcode_syntax.len() - 1))
                }
                Err(error) => {
                    errors.push(error);
                    Symbol::Broken
                }
            };
            all.terms.declare(name, span, symbol, errors);
        }
    }
}

fn look_up<T: Copy>(table: &[(&str, T)], what: &str, name: &str, span: Span) -> Result<T, Diagnostic> {
    table.iter().find(|(known, _)| *known == name).map(|(_, found)| *found).ok_or_else(|| {
        let known: Vec<_> = table.iter().map(|(known, _)| *known).collect();
        Diagnostic::new(span, format!("unknown {what} `{name}`")).help(format!("there are: {}", known.join(", ")))
    })
}

fn signature(name: &str, span: Span, syntax: &ast::Opcode) -> Result<Opcode, Diagnostic> {
    let mut opcode = Opcode {
        name: name.to_owned(),
        span,
        frame: Frame::default(),
        operands: Vec::new(),
        results: syntax.operands.iter().take_while(|operand| operand.is_result).count(),
        types: Vec::new(),
        commutes: None,
        flags: Flags::empty(),
        effects: Vec::new(),
        requires: None,
        memory: None,
        intrinsic: None,
        is_pseudo: false,
        is_once: false,
        rounds: false,
        meaning: None,
    };
    for declared in &syntax.operands {
        add_operand(&mut opcode, declared)?;
    }
    for clause in &syntax.clauses {
        if let Clause::Other(keyword, arguments) = clause {
            add_property(&mut opcode, keyword, arguments)?;
        }
    }
    Ok(opcode)
}

fn add_operand(opcode: &mut Opcode, declared: &ast::Declared) -> Result<(), Diagnostic> {
    let ast::Declared { name, ty, is_result, is_float, is_variadic, .. } = declared;
    let vars = &mut opcode.frame.vars;
    let (kind, type_index) = if name.text.starts_with('$') {
        let known = opcode.types.iter().position(|var| vars[var.0].name == ty.text);
        let index = known.unwrap_or_else(|| {
            opcode.types.push(VarId(vars.len()));
            vars.push(Var { name: ty.text.clone(), sort: Sort::Type });
            opcode.types.len() - 1
        });
        (OperandKind::Register, index)
    } else {
        (look_up(&KINDS, "kind of operand", &ty.text, ty.span)?, 0)
    };
    let mistake = if *is_result && opcode.operands.len() >= opcode.results {
        Some("results come before the other operands")
    } else if *is_variadic && opcode.operands.iter().any(|operand| operand.is_variadic) {
        Some("only one operand may be variadic")
    } else {
        (type_index >= MAX_TYPES).then_some("an opcode has at most four type names")
    };
    if let Some(message) = mistake {
        return Err(Diagnostic::new(name.span, message).help("compare the declarations in the prelude"));
    }
    let operand =
        OperandDecl { var: VarId(vars.len()), kind, type_index, is_variadic: *is_variadic, is_float: *is_float };
    vars.push(Var { name: name.text.clone(), sort: operand.sort() });
    opcode.operands.push(operand);
    opcode.flags |= if *is_float { Flags::FAST_MATH } else { Flags::empty() };
    Ok(())
}

fn add_property(opcode: &mut Opcode, keyword: &Name, arguments: &[ast::Expr]) -> Result<(), Diagnostic> {
    let source = |argument: &ast::Expr| {
        let is_named = |operand: &OperandDecl| {
            operand.sort() == Sort::Reg && argument.name() == Some(&opcode.frame[operand.var].name)
        };
        opcode.operands.iter().position(is_named).filter(|&index| index >= opcode.results).ok_or_else(|| {
            Diagnostic::new(argument.span, "this is not a register that the opcode reads")
                .help("name one of its operands")
        })
    };
    match (keyword.text.as_str(), arguments) {
        ("requires" | "poison" | "traps", [_]) => {}
        ("pseudo", []) => opcode.is_pseudo = true,
        ("once", []) => opcode.is_once = true,
        ("rounds", []) => opcode.rounds = true,
        ("intrinsic", [ast::Expr { kind: ExprKind::Text(name), .. }]) => opcode.intrinsic = Some(name.clone()),
        ("commutes", [a, b]) => opcode.commutes = Some((source(a)?, source(b)?)),
        ("loads", [pointer]) => {
            opcode.memory = Some(MemoryAccess::Load { pointer: source(pointer)? });
            opcode.effects.extend([Effect::Reads, Effect::Unique]);
        }
        ("stores", [value, pointer]) => {
            opcode.memory = Some(MemoryAccess::Store { value: source(value)?, pointer: source(pointer)? });
            opcode.effects.extend([Effect::Writes, Effect::Stays, Effect::Unique]);
        }
        ("effects", effects) => {
            for effect in effects {
                opcode.effects.push(look_up(&EFFECTS, "effect", effect.name().unwrap_or_default(), effect.span)?);
            }
        }
        ("flags", flags) => {
            for flag in flags {
                let unknown =
                    || Diagnostic::new(flag.span, "unknown flag").help("flags are spelled as in MIR: `nuw`, `exact`");
                opcode.flags |= flag.name().and_then(Flags::parse).ok_or_else(unknown)?;
            }
        }
        _ => {
            return Err(
                Diagnostic::new(keyword.span, "this is no clause of an opcode").help(format!("there are {CLAUSES}"))
            );
        }
    }
    Ok(())
}

fn clause<'a>(syntax: &'a ast::Opcode, keyword: &str) -> Option<&'a ast::Expr> {
    syntax.clauses.iter().find_map(|clause| match clause {
        Clause::Other(found, arguments) if found.text == keyword => arguments.first(),
        _ => None,
    })
}

pub fn define(all: &mut Declarations<'_>, errors: &mut Vec<Diagnostic>) {
    for index in 0..all.opcode_syntax.len() {
        let (opcode, (syntax, instance)) = (&all.program.opcodes[index], &all.opcode_syntax[index]);
        if index == 0 || !std::ptr::eq(*syntax, all.opcode_syntax[index - 1].0) {
            all.start_item();
        }
        let mut body = Body::new(all, Place::Requirement, scope_of(instance), errors);
        for var in &opcode.frame.vars {
            body.declare(&var.name, var.sort.clone(), None);
        }
        let requires = clause(syntax, "requires")
            .and_then(|expr| Some((body.in_block(|body| body.expect(expr, &Sort::Bool)).ok()?.expr, expr.span)));
        let has_meaning = syntax.clauses.iter().any(|clause| matches!(clause, Clause::Result(..)));
        let meaning = has_meaning.then(|| describe(&mut body, opcode, syntax).ok()).flatten();
        let (frame, opcode) = (body.frame, &mut all.program.opcodes[index]);
        (opcode.frame, opcode.requires, opcode.meaning) = (frame, requires, meaning);
    }
}

fn describe<'a>(body: &mut Body<'_, 'a>, opcode: &Opcode, syntax: &'a ast::Opcode) -> Checked<Meaning> {
    body.place = Place::Meaning;
    let inst = body.new_var("inst", Sort::Inst);
    let (lane, part) = (body.declare("lane", Sort::Int, None), body.declare("part", Sort::Int, None));
    let loaded = match opcode.memory {
        Some(MemoryAccess::Load { .. }) => body.declare("loaded", Sort::Const, None),
        _ => body.new_var("loaded", Sort::Const),
    };
    for (flag, name) in opcode.flags.iter().zip(opcode.flags.spellings()) {
        body.define(name, Typed::new(Expr::Op(Operator::HasFlag(flag), vec![Expr::Var(inst)]), Sort::Bool));
    }
    for operand in opcode.operands[opcode.results..].iter().filter(|operand| operand.sort() == Sort::Reg) {
        let current = Expr::Op(Operator::CurrentLane, vec![Expr::Var(operand.var)]);
        body.define(&opcode.frame[operand.var].name[1..], Typed::new(current, Sort::Const));
    }
    let (steps, results) = body.meaning(syntax)?;
    Ok(Meaning { inst, lane, part, loaded, steps, results })
}

impl<'a> Body<'_, 'a> {
    /// Checks the clauses that say what an opcode computes, with its operands and types already in scope.
    pub fn meaning(&mut self, syntax: &'a ast::Opcode) -> Checked<(Vec<MeaningStep>, Vec<Expr>)> {
        let mut steps = Vec::new();
        for clause in &syntax.clauses {
            self.blocks.push(Vec::new());
            let step = match clause {
                Clause::Let(binding) => self.let_binding(binding).map(|()| None),
                Clause::Other(keyword, arguments) if matches!(keyword.text.as_str(), "poison" | "traps") => {
                    let step = if keyword.text == "poison" { MeaningStep::Poison } else { MeaningStep::Traps };
                    self.expect(&arguments[0], &Sort::Bool).map(|condition| Some(step(condition.expr)))
                }
                _ => Ok(None),
            };
            steps.extend(self.blocks.pop().into_iter().flatten().map(|(var, value)| MeaningStep::Let(var, value)));
            steps.extend(step?);
        }
        let results =
            syntax.operands.iter().filter(|operand| operand.is_result).map(|result| self.result(syntax, result));
        Ok((steps, results.collect::<Checked<_>>()?))
    }

    fn result(&mut self, syntax: &'a ast::Opcode, result: &ast::Declared) -> Checked<Expr> {
        let name = &result.name;
        let definition = syntax.clauses.iter().find_map(|clause| match clause {
            Clause::Result(defined, value) if defined.text == name.text => Some(value),
            _ => None,
        });
        let Some(definition) = definition else {
            return Err(self.error(
                name.span,
                format!("`{}` has no meaning", name.text),
                format!("add `{} = ...;`", name.text),
            ));
        };
        let Some(super::body::Binding::Value(ty)) = self.lookup(&result.ty.text) else { return Err(Reported) };
        let width = self.prelude("bits", vec![ty.expr.clone()]);
        let value = self.in_block(|body| body.hinted(definition, Hint::Const(&width)))?;
        Ok(self.coerce(value, &Sort::Const, definition.span)?.expr)
    }
}
