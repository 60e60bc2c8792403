//! Text to syntax trees, with pest. [`tokens`] and [`items`] give tools such as the formatter the text's own shape.

pub(crate) mod ast;
mod errors;
mod expr;
mod item;
mod token;

use std::cell::RefCell;

use combine_values::Predicate;
use pest::Parser;

use crate::{Diagnostic, Span};

use grammar::Grammar;
pub use grammar::Rule;
pub use token::{Token, TokenKind, tokens};

#[allow(missing_docs)]
mod grammar {
    #[derive(pest_derive::Parser)]
    #[grammar = "syntax/grammar.pest"]
    pub struct Grammar;
}

/// A node of the parse tree. Its [`Rule`] is one of `grammar.pest`.
pub type Pair<'a> = pest::iterators::Pair<'a, Rule>;

/// The words that cannot be names.
pub const KEYWORDS: [&str; 20] = [
    "apply", "case", "combiner", "ensures", "erase", "fn", "for", "group", "if", "in", "include", "let", "match",
    "pattern", "prove", "replace", "rule", "unproved", "where", "with",
];

/// The words that are keywords only where one can stand.
pub const MODIFIERS: [&str; 6] = ["extern", "native", "one_use", "opcode", "ordered", "required"];

/// Whether the word means something wherever it stands, so that it cannot name a variable.
pub fn is_reserved(word: &str) -> bool {
    let is_type = word.strip_prefix(['s', 'p']).is_some_and(|digits| digits.parse::<u32>().is_ok());
    let is_literal = is_type || matches!(word, "true" | "false" | "_") || Predicate::from_rule_name(word).is_some();
    is_literal || KEYWORDS.contains(&word) || MODIFIERS.contains(&word)
}

/// The parse tree of each item of a file. Text that is no item becomes a [`Rule::broken`].
///
/// ```
/// use combine_dsl::syntax::{Rule, items};
///
/// let kinds: Vec<_> = items("group a = [];\nrule {", 0).unwrap().map(|item| item.as_rule()).collect();
/// assert_eq!(kinds, [Rule::group, Rule::broken]);
/// ```
///
/// # Errors
/// If the text as a whole is refused, as when it nests too deeply. `file` is the number that the error's span gets.
pub fn items(text: &str, file: u32) -> Result<impl Iterator<Item = Pair<'_>>, Diagnostic> {
    errors::check_tokens(text, file)?;
    let mut pairs = Grammar::parse(Rule::file, text)
        .map_err(|error| Diagnostic::new(Span { file, start: 0, end: 0 }, error.variant.message()))?;
    Ok(only(pairs.next()).into_inner().filter(|pair| pair.as_rule() != Rule::EOI))
}

/// Turns pest's pairs into a file's syntax trees.
struct Builder {
    file: u32,
    errors: RefCell<Vec<Diagnostic>>,
}

/// The paths that `text` includes, and its other items.
pub(crate) fn parse(text: &str, file: u32, errors: &mut Vec<Diagnostic>) -> (Vec<ast::Name>, Vec<ast::Item>) {
    let (mut includes, mut items) = (Vec::new(), Vec::new());
    let pairs = match self::items(text, file) {
        Ok(pairs) => pairs,
        Err(error) => {
            errors.push(error);
            return (includes, items);
        }
    };
    let builder = Builder { file, errors: RefCell::default() };
    for pair in pairs {
        match pair.as_rule() {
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
