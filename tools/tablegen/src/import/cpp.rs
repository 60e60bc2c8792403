//! Reads the small part of C++ that guards and rewrites are mostly written in. [`Vocabulary`] says what it means.

use combine_dsl::syntax::{TokenKind, tokens};

use super::Translated;
use super::vocabulary::{Condition, Value, Vocabulary};

const MAX_TOKENS: usize = 512;

/// From the loosest to the tightest.
const OPERATORS: [&[&str]; 6] =
    [&["||"], &["&&"], &["==", "!="], &["<", "<=", ">", ">="], &["+", "-"], &["*", "/", "%"]];

pub struct Parser<'v, 'a> {
    vocabulary: &'v mut Vocabulary<'a>,
    /// Those that are left, the next one last.
    tokens: Vec<&'v str>,
}

impl<'v, 'a> Parser<'v, 'a> {
    /// C++ has the tokens of the rule language, as far as it is read here.
    pub fn new(vocabulary: &'v mut Vocabulary<'a>, code: &'v str) -> Translated<Self> {
        let code = tokens(code).filter(|token| token.kind != TokenKind::Comment);
        let mut tokens: Vec<_> = code.map(|token| token.text).collect();
        tokens.reverse();
        if tokens.len() > MAX_TOKENS { Err("its C++ is too long".to_owned()) } else { Ok(Self { vocabulary, tokens }) }
    }

    /// The code of a `match`: assignments to match data and early refusals, then a `return`.
    pub fn guard(mut self) -> Translated<Condition> {
        let mut condition = Condition::default();
        while !self.take(&["return"]) {
            if self.take(&["if", "("]) {
                let refused = self.expression(0)?.condition()?;
                self.expect(&[")", "return", "false", ";"])?;
                condition = condition.and(refused.not()?);
            } else {
                let Value::Data(name) = self.expression(0)? else { return Err(self.surprise()) };
                self.expect(&["="])?;
                let value = self.expression(0)?;
                self.expect(&[";"])?;
                self.vocabulary.data.insert(name, value);
            }
        }
        let last = self.expression(0)?.condition()?;
        self.expect(&[";"])?;
        if self.tokens.is_empty() { Ok(condition.and(last)) } else { Err(self.surprise()) }
    }

    /// The code of an `apply`: calls that each rewrite the root.
    pub fn rewrite(mut self) -> Translated<Vec<String>> {
        let mut actions = Vec::new();
        while !self.tokens.is_empty() {
            self.take(&["return"]);
            let Value::Action(action) = self.expression(0)? else { return Err(self.surprise()) };
            self.expect(&[";"])?;
            actions.push(action);
        }
        Ok(actions)
    }

    fn take(&mut self, wanted: &[&str]) -> bool {
        let is_next = self.tokens.iter().rev().take(wanted.len()).eq(wanted);
        self.tokens.truncate(self.tokens.len() - if is_next { wanted.len() } else { 0 });
        is_next
    }

    fn expect(&mut self, wanted: &[&str]) -> Translated<()> {
        if self.take(wanted) { Ok(()) } else { Err(self.surprise()) }
    }

    fn surprise(&self) -> String {
        format!("its C++ is not understood at `{}`", self.tokens.last().unwrap_or(&"the end"))
    }

    fn word(&mut self) -> Translated<&'v str> {
        let is_word = |token: &mut &str| token.starts_with(|first: char| first.is_ascii_alphanumeric() || first == '_');
        self.tokens.pop_if(is_word).ok_or_else(|| self.surprise())
    }

    fn expression(&mut self, level: usize) -> Translated<Value> {
        let Some(operators) = OPERATORS.get(level) else { return self.unary() };
        let mut left = self.expression(level + 1)?;
        while let Some(operator) = self.tokens.pop_if(|token| operators.contains(token)) {
            left = left.binary(operator, self.expression(level + 1)?)?;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Translated<Value> {
        if let Some(operator) = self.tokens.pop_if(|token| matches!(*token, "!" | "-" | "*")) {
            let operand = self.unary()?;
            return self.vocabulary.unary(operator, operand);
        }
        let mut value = self.primary()?;
        while self.take(&["."]) || self.take(&["->"]) {
            let method = self.word()?;
            self.expect(&["("])?;
            let arguments = self.list(")")?;
            value = self.vocabulary.method(value, method, &arguments)?;
        }
        Ok(value)
    }

    fn primary(&mut self) -> Translated<Value> {
        if self.take(&["$", "{"]) {
            let name = self.word()?;
            return self.expect(&["}"]).map(|()| self.vocabulary.placeholder(name));
        }
        if self.take(&["{"]) {
            return self.list("}").map(Value::List);
        }
        if self.take(&["("]) {
            let inner = self.expression(0)?;
            return self.expect(&[")"]).map(|()| inner);
        }
        let mut path = self.word()?.to_owned();
        while self.take(&[":", ":"]) {
            path = format!("{path}::{}", self.word()?);
        }
        let path = path.trim_start_matches("llvm::");
        if !self.take(&["("]) {
            return Value::named(path);
        }
        let arguments = self.list(")")?;
        self.vocabulary.function(path, &arguments)
    }

    fn list(&mut self, end: &str) -> Translated<Vec<Value>> {
        let mut values = Vec::new();
        while !self.take(&[end]) {
            if !values.is_empty() {
                self.expect(&[","])?;
            }
            values.push(self.expression(0)?);
        }
        Ok(values)
    }
}
