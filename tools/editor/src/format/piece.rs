//! A file's tokens, each with the part of the grammar that it belongs to.

use std::ops::Range;

use combine_dsl::syntax::{Pair, Rule, TokenKind, tokens};

pub struct Piece<'a> {
    pub text: &'a str,
    kind: TokenKind,
    /// The innermost node of the parse tree that holds it.
    pub owner: Rule,
    /// How many line ends come before it.
    pub breaks: usize,
    pub starts_item: bool,
}

impl Piece<'_> {
    pub fn is_comment(&self) -> bool {
        self.kind == TokenKind::Comment
    }

    pub fn opens(&self) -> bool {
        matches!(self.text, "(" | "[" | "{")
    }

    pub fn closes(&self) -> bool {
        matches!(self.text, ")" | "]" | "}")
    }

    /// Whether it is a brace of an item, as opposed to one of a block expression.
    pub fn is_body_brace(&self) -> bool {
        matches!(self.text, "{" | "}") && self.owner != Rule::block
    }
}

pub fn split<'a>(text: &'a str, items: impl Iterator<Item = Pair<'a>>) -> Vec<Piece<'a>> {
    let mut splitter = Splitter { text, pieces: Vec::new(), end: 0, starts_item: false };
    let mut position = 0;
    for item in items {
        splitter.add(position..item.as_span().start(), Rule::file);
        (position, splitter.starts_item) = (item.as_span().end(), true);
        splitter.node(item);
    }
    splitter.add(position..text.len(), Rule::file);
    splitter.pieces
}

struct Splitter<'a> {
    text: &'a str,
    pieces: Vec<Piece<'a>>,
    /// Where the last piece ends.
    end: usize,
    starts_item: bool,
}

impl<'a> Splitter<'a> {
    fn node(&mut self, pair: Pair<'a>) {
        let (owner, mut position, end) = (pair.as_rule(), pair.as_span().start(), pair.as_span().end());
        for child in pair.into_inner() {
            self.add(position..child.as_span().start(), owner);
            position = child.as_span().end();
            self.node(child);
        }
        self.add(position..end, owner);
    }

    fn add(&mut self, range: Range<usize>, owner: Rule) {
        for token in tokens(&self.text[range.clone()]) {
            let breaks = self.text[self.end..range.start + token.start].matches('\n').count();
            let starts_item = std::mem::take(&mut self.starts_item);
            let mut piece = Piece { text: token.text, kind: token.kind, owner, breaks, starts_item };
            if !self.pieces.last().is_some_and(Piece::is_comment) {
                let hangs_on = matches!(piece.text, "," | ";") || piece.opens() && piece.is_body_brace();
                piece.breaks = if hangs_on { 0 } else { breaks.max(starts_item.into()) };
            }
            self.end = range.start + token.end();
            self.pieces.push(piece);
        }
    }
}
