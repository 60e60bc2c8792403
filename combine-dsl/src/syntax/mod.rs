//! Text to syntax trees, with pest.

pub mod ast;
mod errors;
mod expr;
mod item;

use std::cell::RefCell;

use pest::Parser;

use crate::{Diagnostic, Span};

#[derive(pest_derive::Parser)]
#[grammar = "syntax/grammar.pest"]
struct Grammar;

type Pair<'a> = pest::iterators::Pair<'a, Rule>;

/// Turns pest's pairs into a file's syntax trees.
struct Builder {
    file: u32,
    errors: RefCell<Vec<Diagnostic>>,
}

/// The paths that `text` includes, and its other items.
pub fn parse(text: &str, file: u32, errors: &mut Vec<Diagnostic>) -> (Vec<ast::Name>, Vec<ast::Item>) {
    let (mut includes, mut items) = (Vec::new(), Vec::new());
    let parsed = errors::check_nesting(text, file).and_then(|()| {
        Grammar::parse(Rule::file, text)
            .map_err(|error| Diagnostic::new(Span { file, start: 0, end: 0 }, error.variant.message()))
    });
    let pairs = match parsed {
        Ok(mut pairs) => only(pairs.next()).into_inner(),
        Err(error) => {
            errors.push(error);
            return (includes, items);
        }
    };
    let builder = Builder { file, errors: RefCell::default() };
    for pair in pairs {
        match pair.as_rule() {
            Rule::EOI => {}
            Rule::include => includes.push(builder.name(&first(pair))),
            Rule::broken => {
                errors.push(errors::explain(text, builder.span(&pair)));
                items.extend(errors::broken_item(pair.as_str(), builder.span(&pair)));
            }
            _ => {
                let mut item = builder.item(pair);
                if !builder.errors.borrow().is_empty() {
                    item.kind = ast::ItemKind::Broken;
                    errors.append(&mut builder.errors.borrow_mut());
                }
                items.push(item);
            }
        }
    }
    (includes, items)
}

/// A part that the grammar guarantees.
fn only<T>(part: Option<T>) -> T {
    part.expect("the grammar requires this part")
}

fn first(pair: Pair<'_>) -> Pair<'_> {
    only(pair.into_inner().next())
}

/// The parts of a pair, taken from the left by their kind.
struct Parts<'a>(pest::iterators::Pairs<'a, Rule>);

impl<'a> Parts<'a> {
    fn of(pair: Pair<'a>) -> Self {
        Self(pair.into_inner())
    }

    fn next(&mut self) -> Pair<'a> {
        only(self.0.next())
    }

    fn take(&mut self, kind: Rule) -> Option<Pair<'a>> {
        self.take_any(&[kind])
    }

    fn take_any(&mut self, kinds: &[Rule]) -> Option<Pair<'a>> {
        if kinds.contains(&self.0.peek()?.as_rule()) { self.0.next() } else { None }
    }

    fn all<T>(&mut self, kinds: &[Rule], build: impl FnMut(Pair<'a>) -> T) -> Vec<T> {
        std::iter::from_fn(|| self.take_any(kinds)).map(build).collect()
    }
}

impl Builder {
    fn span(&self, pair: &Pair<'_>) -> Span {
        Span { file: self.file, start: pair.as_span().start() as u32, end: pair.as_span().end() as u32 }
    }

    fn name(&self, pair: &Pair<'_>) -> ast::Name {
        if pair.as_rule() == Rule::register && pair.as_str().contains(':') {
            self.error(Diagnostic::new(self.span(pair), "a type cannot stand here").help("write only the register"));
        }
        ast::Name { text: pair.as_str().trim_matches('"').to_owned(), span: self.span(pair) }
    }

    fn error(&self, error: Diagnostic) {
        self.errors.borrow_mut().push(error);
    }
}
