//! What each name in the text stands for. It is worked out from the parse tree, so that it also covers what the
//! checker never reaches: items with mistakes, unused sub-patterns, and branches that no `for` value takes.

use combine_dsl::syntax::{self, Pair, Rule};
use combine_dsl::{Analysis, Span};
use rustc_hash::FxHashMap;

/// What a name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symbol<'a> {
    /// A rule or a group.
    Switch(&'a str),
    /// An opcode, a function, a sub-pattern or a top-level `let`.
    Term(&'a str),
    /// A name within one `match` or item. `c` and `$c` are one symbol, since one may be the other's register.
    Local(&'a str, Span),
}

/// Where a name stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It is the name of its item.
    Title,
    /// In a list of rules.
    Member,
    /// A `for` of a rule or an opcode binds it, so it may stand for anything.
    Repeated,
    /// A `let`, a generator or a parameter list binds it.
    Bound,
    Register,
    /// As a function or an opcode.
    Applied,
    /// In a list that a `for` may run over.
    Listed,
    Flag,
    Value,
    /// A word of the language, such as a sort.
    Fixed,
}

/// One name in the text, without any `$`.
pub struct Word<'a> {
    pub text: &'a str,
    pub span: Span,
    pub role: Role,
    /// The `match` that it is in, or else its item.
    pub scope: Span,
}

pub struct Item<'a> {
    pub kind: Rule,
    pub span: Span,
    pub words: Vec<Word<'a>>,
}

pub struct Index<'a> {
    pub analysis: &'a Analysis,
    pub items: Vec<Item<'a>>,
    /// The item that declares each top-level name.
    pub declarations: FxHashMap<Symbol<'a>, usize>,
}

pub fn contains(span: Span, file: u32, offset: usize) -> bool {
    span.file == file && (span.start as usize..=span.end as usize).contains(&offset)
}

impl<'a> Index<'a> {
    pub fn new(analysis: &'a Analysis) -> Self {
        let mut items = Vec::new();
        for (file, source) in (0..).zip(&analysis.program.sources.0) {
            for pair in syntax::items(&source.text, file).into_iter().flatten() {
                let mut item = Item { kind: pair.as_rule(), span: span_of(&pair, file), words: Vec::new() };
                item.collect(pair, Role::Value, item.span);
                items.push(item);
            }
        }
        let mut declarations = FxHashMap::default();
        for (index, item) in items.iter().enumerate().filter(|(_, item)| item.kind != Rule::opcode) {
            declarations.extend(item.words.first().and_then(|word| item.title(word)).map(|symbol| (symbol, index)));
        }
        // One item may declare many opcodes, which only the checker knows.
        for opcode in &analysis.program.opcodes {
            let index = items.binary_search_by_key(&opcode.span, |item| item.span);
            declarations.extend(index.map(|index| (Symbol::Term(&opcode.name), index)));
        }
        Self { analysis, items, declarations }
    }

    pub fn item_at(&self, file: u32, offset: usize) -> Option<&Item<'a>> {
        self.items.iter().rfind(|item| contains(item.span, file, offset))
    }

    pub fn symbol_at(&self, file: u32, offset: usize) -> Option<(Symbol<'a>, &Word<'a>)> {
        let item = self.item_at(file, offset)?;
        let is_there = |word: &&Word<'_>| contains(word.with_sigil(), file, offset);
        let word = item.words.iter().rfind(is_there)?;
        Some((self.resolve(item, word)?, word))
    }

    pub fn declaration(&self, symbol: Symbol<'a>) -> Option<&Item<'a>> {
        self.declarations.get(&symbol).map(|&index| &self.items[index])
    }

    /// Every place where the symbol is named, in the order of the files.
    pub fn mentions(&self, symbol: Symbol<'a>) -> impl Iterator<Item = &Word<'a>> {
        let (Symbol::Switch(name) | Symbol::Term(name) | Symbol::Local(name, _)) = symbol;
        self.items.iter().flat_map(move |item| {
            item.words.iter().filter(move |word| word.text == name && self.resolve(item, word) == Some(symbol))
        })
    }

    /// Where the symbol is declared or first bound.
    pub fn definition(&self, symbol: Symbol<'a>) -> Option<Span> {
        let found = match symbol {
            Symbol::Local(..) => {
                let binder = self.mentions(symbol).find(|word| matches!(word.role, Role::Repeated | Role::Bound));
                binder.or_else(|| self.mentions(symbol).next())
            }
            Symbol::Switch(name) | Symbol::Term(name) => {
                self.declaration(symbol)?.words.iter().find(|word| word.text == name)
            }
        };
        found.map(|word| word.span)
    }

    fn resolve(&self, item: &Item<'a>, word: &Word<'a>) -> Option<Symbol<'a>> {
        let namesakes = || {
            let is_visible = |other: &Word<'_>| other.scope == word.scope || other.scope == item.span;
            item.words.iter().filter(move |other| other.text == word.text && is_visible(other))
        };
        let has_role = |role| namesakes().any(|other| other.role == role);
        let is_wide = namesakes().any(|other| other.scope == item.span && other.role != Role::Title);
        let (local, term) =
            (Symbol::Local(word.text, if is_wide { item.span } else { word.scope }), Symbol::Term(word.text));
        let declared = self.declaration(term).map(|declaration| declaration.kind);
        match word.role {
            Role::Fixed => None,
            Role::Member => Some(Symbol::Switch(word.text)),
            Role::Title if item.kind != Rule::opcode => item.title(word),
            Role::Register | Role::Bound => Some(local),
            _ if has_role(Role::Repeated) => Some(local),
            Role::Flag => None,
            Role::Title | Role::Applied => Some(term),
            _ if has_role(Role::Bound) => Some(local),
            Role::Listed if declared.is_some() => Some(term),
            _ if matches!(declared, Some(Rule::constant | Rule::opcode)) => Some(term),
            _ => (word.role == Role::Value && !syntax::is_reserved(word.text)).then_some(local),
        }
    }
}

impl Word<'_> {
    pub fn with_sigil(&self) -> Span {
        Span { start: self.span.start - u32::from(self.role == Role::Register), ..self.span }
    }
}

fn span_of(pair: &Pair<'_>, file: u32) -> Span {
    Span { file, start: pair.as_span().start() as u32, end: pair.as_span().end() as u32 }
}

impl<'a> Item<'a> {
    fn title(&self, word: &Word<'a>) -> Option<Symbol<'a>> {
        let is_switch = matches!(self.kind, Rule::rule | Rule::group);
        (word.role == Role::Title).then_some(if is_switch {
            Symbol::Switch(word.text)
        } else {
            Symbol::Term(word.text)
        })
    }

    /// Adds the names under `parent`. Those that its own kind says nothing of get the role `inherited`.
    fn collect(&mut self, parent: Pair<'a>, inherited: Role, scope: Span) {
        let kind = parent.as_rule();
        let scope = if kind == Rule::arm { span_of(&parent, scope.file) } else { scope };
        let lists_rules = kind == Rule::setting && parent.as_str().starts_with("rules");
        let mut is_first = true;
        for child in parent.into_inner() {
            let role = match (kind, child.as_rule()) {
                (Rule::register, Rule::word) => Role::Register,
                (Rule::each, Rule::binder) => Role::Repeated,
                (Rule::binding, Rule::binder) => Role::Bound,
                (Rule::each | Rule::constant, Rule::expr) => Role::Listed,
                (_, Rule::name) => match (kind, std::mem::take(&mut is_first)) {
                    (Rule::rule | Rule::group | Rule::constant | Rule::function | Rule::opcode, true) => Role::Title,
                    (Rule::pattern, true) => Role::Title,
                    (Rule::group, _) => Role::Member,
                    (Rule::setting, false) if lists_rules => Role::Member,
                    (Rule::pattern | Rule::parameter | Rule::returned | Rule::generator, _) => Role::Bound,
                    (Rule::declared, true) => Role::Bound,
                    (Rule::call | Rule::head, _) => Role::Applied,
                    (Rule::flag, _) => Role::Flag,
                    (Rule::setting | Rule::declared | Rule::field | Rule::sort | Rule::clause, _) => Role::Fixed,
                    _ => inherited,
                },
                _ => inherited,
            };
            match child.as_rule() {
                Rule::name | Rule::word => {
                    self.words.push(Word { text: child.as_str(), span: span_of(&child, scope.file), role, scope });
                }
                _ => self.collect(child, role, scope),
            }
        }
    }
}
