//! Syntax trees to a [`Program`]: names are resolved, `for` and sub-patterns expanded, and sorts and types checked.

mod apply;
mod body;
mod build;
mod call;
mod expr;
mod functions;
mod groups;
mod notes;
mod opcodes;
mod operator;
mod pattern;
mod rules;
mod types;

use std::cell::Cell;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

pub use notes::Note;

use crate::program::{FunctionId, OpcodeId, Program, RuleId};
use crate::syntax::ast::{self, Item, ItemKind, Name};
use crate::{Diagnostic, Sources, Span};

/// How many variants one rule may expand into, and how many opcodes one declaration.
const MAX_EXPANSION: usize = 1024;

/// How many expressions one item may expand into. Names that stand for each other could double them at each step.
const MAX_EXPRESSIONS: usize = 100_000;

/// The mistake has been reported; whatever depends on it is skipped in silence.
#[derive(Clone, Copy, Debug)]
struct Reported;

type Checked<T> = Result<T, Reported>;

/// What a top-level name stands for.
#[derive(Clone, Copy)]
enum Symbol<'a> {
    Constant(&'a ast::Expr),
    Opcode(OpcodeId),
    Function(FunctionId),
    Pattern(&'a ast::Pattern),
    Rule(RuleId),
    Group(&'a [Name]),
    /// A rule with a mistake in it.
    Malformed,
    /// An item with a syntax error, whose very name may have been misread.
    Broken,
}

/// What one turn of some `for` clauses binds.
type Instance<'a> = Vec<(&'a str, &'a ast::Expr)>;

/// A namespace.
#[derive(Default)]
struct Names<'a>(FxHashMap<&'a str, (Symbol<'a>, Span)>);

impl<'a> Names<'a> {
    fn declare(&mut self, name: &'a str, span: Span, symbol: Symbol<'a>, errors: &mut Vec<Diagnostic>) {
        let (first, later) = match self.0.entry(name) {
            Entry::Vacant(entry) => {
                entry.insert((symbol, span));
                return;
            }
            // Kinds of item are declared in turn, but the name stays with the one that stands first, as the prelude does.
            Entry::Occupied(mut entry) if span < entry.get().1 => ((symbol, span), entry.insert((symbol, span))),
            Entry::Occupied(entry) => (*entry.get(), (symbol, span)),
        };
        if !matches!(first.0, Symbol::Broken) && !matches!(later.0, Symbol::Broken) {
            errors.push(
                Diagnostic::new(later.1, format!("the name `{name}` is declared twice"))
                    .related(first.1, "first declared here")
                    .help("rename one of them"),
            );
        }
    }

    fn get(&self, name: &str) -> Option<Symbol<'a>> {
        self.0.get(name).map(|(symbol, _)| *symbol)
    }

    fn matching(&self, wanted: impl Fn(&Symbol<'a>) -> bool) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |(_, (symbol, _))| wanted(symbol)).map(|(name, _)| *name)
    }
}

/// All that is declared, as far as it has been checked.
struct Declarations<'a> {
    program: Program,
    /// Opcodes, functions, sub-patterns and top-level `let`s.
    terms: Names<'a>,
    /// Rules and groups, which share a namespace because either is a switch.
    switches: Names<'a>,
    /// For each opcode, its declaration and its turn of that declaration's `for`.
    opcode_syntax: Vec<(&'a ast::Opcode, Instance<'a>)>,
    /// How many more expressions the item that is being checked may expand into.
    fuel: Cell<usize>,
}

pub fn check(items: &[Item], sources: Sources, errors: &mut Vec<Diagnostic>, notes: Option<&mut Vec<Note>>) -> Program {
    let program = Program { sources, ..Program::default() };
    let mut all = Declarations {
        program,
        terms: Names::default(),
        switches: Names::default(),
        opcode_syntax: Vec::new(),
        fuel: Cell::new(0),
    };
    for Item { name, kind, .. } in items {
        match kind {
            ItemKind::Constant(value) => all.terms.declare(&name.text, name.span, Symbol::Constant(value), errors),
            ItemKind::Pattern(pattern) => all.terms.declare(&name.text, name.span, Symbol::Pattern(pattern), errors),
            ItemKind::Broken => {
                all.terms.declare(&name.text, name.span, Symbol::Broken, errors);
                all.switches.declare(&name.text, name.span, Symbol::Broken, errors);
            }
            _ => {}
        }
    }
    opcodes::declare(&mut all, items, errors);
    functions::check(&mut all, items, errors);
    opcodes::define(&mut all, errors);
    rules::check(&mut all, items, errors, notes);
    groups::check(&mut all, items, errors);
    all.program
}

impl<'a> Declarations<'a> {
    /// Every turn of the `for` clauses. Names in one clause go in lockstep; several clauses multiply.
    fn instances(&self, clauses: impl IntoIterator<Item = &'a ast::Binding>) -> Result<Vec<Instance<'a>>, Diagnostic> {
        let mut instances = vec![Instance::new()];
        for ast::Binding { names, value } in clauses {
            let list = match value.name().and_then(|name| self.terms.get(name)) {
                Some(Symbol::Constant(list)) => list,
                _ => value,
            };
            let ast::ExprKind::List(elements) = &list.kind else {
                let help = "write `[a, b]`, or the name of a top-level `let` that is such a list";
                return Err(Diagnostic::new(value.span, "`for` needs a list that is written out").help(help));
            };
            if elements.is_empty() {
                return Err(
                    Diagnostic::new(value.span, "`for` has nothing to run over").help("give the list an element")
                );
            }
            if instances.len() * elements.len() > MAX_EXPANSION {
                return Err(too_many_variants(value.span));
            }
            let turn = |element: &'a ast::Expr| match &element.kind {
                _ if names.len() == 1 => Ok(std::slice::from_ref(element)),
                ast::ExprKind::Tuple(parts) if parts.len() == names.len() => Ok(&parts[..]),
                _ => Err(Diagnostic::new(element.span, format!("`for` binds {} names here", names.len()))
                    .help("give one value for each name, in parentheses")),
            };
            let turns = elements.iter().map(turn).collect::<Result<Vec<_>, _>>()?;
            let extend = |instance: &Instance<'a>, turn: &'a [ast::Expr]| {
                instance.iter().copied().chain(names.iter().map(|name| name.text.as_str()).zip(turn)).collect()
            };
            instances = instances.iter().flat_map(|instance| turns.iter().map(|turn| extend(instance, turn))).collect();
        }
        Ok(instances)
    }

    fn start_item(&self) {
        self.fuel.set(MAX_EXPRESSIONS);
    }

    /// A function of the prelude that the checker itself calls.
    fn prelude(&self, name: &str) -> FunctionId {
        match self.terms.get(name) {
            Some(Symbol::Function(function)) => function,
            _ => unreachable!("the prelude declares `{name}`"),
        }
    }
}

fn too_many_variants(span: Span) -> Diagnostic {
    Diagnostic::new(span, format!("this expands into more than {MAX_EXPANSION} variants"))
        .help("split the rule, or let a guard do the work of a `for`")
}
