//! Function declarations.

use super::body::{Body, Place};
use super::{Checked, Declarations, Symbol};
use crate::program::{Definition, Expr, Frame, Function, FunctionId, Needs, Sort, Var};
use crate::syntax::ast::{self, FunctionKind, Item, ItemKind};
use crate::{Diagnostic, PRELUDE};

/// The builtins that read or make the values in registers.
const DESCRIBING: [&str; 6] = ["poison", "undef", "is_poison", "may_differ", "slice", "slice_mirrored"];

/// How deeply functions may call each other. The prover recurses on it.
const MAX_CALL_DEPTH: usize = 32;

pub fn check<'a>(all: &mut Declarations<'a>, items: &'a [Item], errors: &mut Vec<Diagnostic>) {
    let mut syntax = Vec::new();
    for item in items {
        let ItemKind::Function(function) = &item.kind else { continue };
        let symbol = match signature(all, item, function) {
            Ok(declared) => {
                syntax.push(function);
                all.program.functions.push(declared);
                Symbol::Function(FunctionId(syntax.len() - 1))
            }
            Err(error) => {
                errors.push(error);
                Symbol::Broken
            }
        };
        all.terms.declare(&item.name.text, item.name.span, symbol, errors);
    }
    // Bodies first, since what a contract may call depends on what those do.
    for kind in [FunctionKind::Defined, FunctionKind::Extern] {
        for (index, function) in syntax.iter().enumerate().filter(|(_, function)| function.kind == kind) {
            if let Ok((frame, definition)) = define(all, FunctionId(index), function, errors) {
                (all.program.functions[index].frame, all.program.functions[index].definition) = (frame, definition);
            }
        }
        if kind == FunctionKind::Defined {
            let mut done = vec![false; syntax.len()];
            (0..syntax.len()).for_each(|index| infer_needs(all, FunctionId(index), &mut Vec::new(), &mut done, errors));
        }
    }
}

fn sort(syntax: &ast::Sort) -> Result<Sort, Diagnostic> {
    use Sort::{Bool, Const, Int, Opcode, Predicate, Reg, Text, Type};
    let name = match syntax {
        ast::Sort::List(element) => return Ok(sort(element)?.list()),
        ast::Sort::Named(name) => name,
    };
    let found =
        [Bool, Int, Const, Type, Predicate, Opcode, Text, Reg].into_iter().find(|sort| sort.to_string() == name.text);
    found.ok_or_else(|| {
        Diagnostic::new(name.span, format!("unknown sort `{}`", name.text))
            .help("the sorts are bool, int, const, type, pred, opcode, text, reg, and lists such as [int]")
    })
}

fn signature(all: &Declarations<'_>, item: &Item, function: &ast::Function) -> Result<Function, Diagnostic> {
    let is_prelude = all.program.sources.file(item.span).library.as_deref() == Some(PRELUDE);
    let misuse = match function.kind {
        FunctionKind::Builtin if !is_prelude => Some("only the prelude has builtins"),
        FunctionKind::Defined if function.body.is_none() => Some("this function has no body"),
        FunctionKind::Extern if function.body.is_some() => Some("an extern has no body"),
        _ => None,
    };
    if let Some(message) = misuse {
        let help = "write `fn f(...) -> sort = ...;`, or `extern fn f(...) -> sort;` for one in Rust";
        return Err(Diagnostic::new(item.name.span, message).help(help));
    }
    let parameter =
        |(name, declared): &(ast::Name, ast::Sort)| Ok(Var { name: name.text.clone(), sort: sort(declared)? });
    let mut results = function.results.iter().map(|(_, declared)| sort(declared)).collect::<Result<Vec<_>, _>>()?;
    let result = if results.len() == 1 { results.remove(0) } else { Sort::Tuple(results) };
    Ok(Function {
        name: item.name.text.clone(),
        span: item.span,
        frame: Frame { vars: function.parameters.iter().map(parameter).collect::<Result<_, Diagnostic>>()? },
        arity: function.parameters.len(),
        definition: match function.kind {
            FunctionKind::Builtin => Definition::Builtin,
            _ => Definition::Body(Expr::Fail(result.clone())),
        },
        result,
        needs: Needs {
            runtime: function.kind == FunctionKind::Extern,
            builder: false,
            values: function.kind == FunctionKind::Builtin && DESCRIBING.contains(&item.name.text.as_str()),
        },
    })
}

fn define<'a>(
    all: &Declarations<'a>,
    id: FunctionId,
    syntax: &'a ast::Function,
    errors: &mut Vec<Diagnostic>,
) -> Checked<(Frame, Definition)> {
    all.start_item();
    let function = &all.program[id];
    let mut body =
        Body::new(all, if syntax.body.is_some() { Place::Function } else { Place::Meaning }, Vec::new(), errors);
    for parameter in &function.frame.vars {
        body.declare(&parameter.name, parameter.sort.clone(), None);
    }
    if let Some(expr) = &syntax.body {
        let value = body.in_block(|body| body.expect(expr, &function.result))?;
        return Ok((body.frame, Definition::Body(value.expr)));
    }
    let sorts =
        if let Sort::Tuple(sorts) = &function.result { &sorts[..] } else { std::slice::from_ref(&function.result) };
    let names = syntax.results.iter().map(|(name, _)| name.as_ref().map_or("result", |name| &name.text));
    let results = names.zip(sorts).map(|(name, sort)| body.declare(name, sort.clone(), None)).collect();
    let contract =
        syntax.contract.as_ref().map(|expr| body.in_block(|body| body.expect(expr, &Sort::Bool))).transpose()?;
    Ok((body.frame, Definition::Extern { results, contract: contract.map(|contract| contract.expr) }))
}

/// Works out what a function needs from what it calls, and refuses recursion, which no proof could unroll.
fn infer_needs(
    all: &mut Declarations<'_>,
    id: FunctionId,
    callers: &mut Vec<FunctionId>,
    done: &mut [bool],
    errors: &mut Vec<Diagnostic>,
) {
    let function = &all.program[id];
    let Definition::Body(body) = &function.definition else { return };
    if callers.contains(&id) || callers.len() > MAX_CALL_DEPTH {
        let message = format!("`{}` calls itself, or is called more than {MAX_CALL_DEPTH} deep", function.name);
        errors.push(
            Diagnostic::new(function.span, message).help("use `all`, `any`, `sum` or `first` to repeat something"),
        );
        all.program.functions[id.0].definition = Definition::Body(Expr::Fail(function.result.clone()));
        return;
    }
    if std::mem::replace(&mut done[id.0], true) {
        return;
    }
    let mut callees = Vec::new();
    body.walk(&mut |part| callees.extend(if let Expr::Call(callee, _) = part { Some(*callee) } else { None }));
    callers.push(id);
    callees.into_iter().for_each(|callee| infer_needs(all, callee, callers, done, errors));
    callers.pop();
    if let (Definition::Body(body), Needs { runtime, .. }) = (&all.program[id].definition, all.program[id].needs) {
        let needs = all.program.needs(body);
        all.program.functions[id.0].needs = Needs { runtime: runtime || needs.runtime, ..needs };
    }
}
