//! Errors in rule files, and how they are shown.

use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use indexmap::IndexMap;

use crate::{SourceFile, Sources, Span};

/// A name that is more edits than this from another is no misspelling of it.
const MAX_TYPOS: usize = 8;

/// One mistake.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// Where it is. A file that cannot be read has no such place.
    pub span: Option<Span>,
    /// The cause.
    pub message: String,
    /// What to do about it.
    pub help: Option<String>,
    /// Other places that take part.
    pub related: Vec<(Span, String)>,
}

impl Diagnostic {
    /// A mistake at `span`.
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        Self { span: Some(span), ..Self::without_place(message.into()) }
    }

    pub(crate) fn without_place(message: String) -> Self {
        Self { span: None, message, help: None, related: Vec::new() }
    }

    /// Adds a suggestion.
    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Points at another place too.
    pub fn related(mut self, span: Span, label: impl Into<String>) -> Self {
        self.related.push((span, label.into()));
        self
    }

    /// Suggests the candidate that `name` is likely a misspelling of, or else gives the advice.
    pub(crate) fn suggest<'a>(self, name: &str, candidates: impl IntoIterator<Item = &'a str>, advice: &str) -> Self {
        let distance = |candidate: &str| strsim::damerau_levenshtein(&candidate.to_lowercase(), &name.to_lowercase());
        let most = (name.len() / 3).clamp(1, MAX_TYPOS);
        let candidates = candidates.into_iter().filter(|candidate| candidate.len().abs_diff(name.len()) <= most);
        match candidates.map(|candidate| (distance(candidate), candidate)).min() {
            Some((distance, nearest))
                if distance <= most && distance < name.trim_start_matches('$').len() && nearest != name =>
            {
                self.help(format!("did you mean `{nearest}`?"))
            }
            _ => self.help(advice),
        }
    }

    /// The mistake with its `file:line:column`, source lines and suggestion.
    pub fn render(&self, sources: &Sources) -> String {
        let related = self.related.iter().map(|(span, label)| (*span, Some(label)));
        let mut places: IndexMap<u32, Vec<_>> = IndexMap::new();
        for (span, label) in self.span.map(|span| (span, None)).into_iter().chain(related) {
            places.entry(span.file).or_default().push((span, label));
        }
        // Only the lines that take part are handed over, since the renderer reads all that it is given.
        let snippets = places.into_values().map(|places| {
            let first = places.iter().fold(places[0].0, |first, (span, _)| first.min(*span));
            let last = places.iter().fold(0, |last, (span, _)| last.max(span.end as usize));
            let SourceFile { path, text, .. } = sources.file(first);
            let start = text[..first.start as usize].rfind('\n').map_or(0, |end| end + 1);
            let end = text[last..].find('\n').map_or(text.len(), |rest| last + rest);
            let annotations = places.into_iter().map(|(span, label)| {
                let kind = if label.is_some() { AnnotationKind::Context } else { AnnotationKind::Primary };
                kind.span(span.start as usize - start..span.end as usize - start).label(label.map(String::as_str))
            });
            let snippet = Snippet::source(&text[start..end]).line_start(sources.line(first));
            snippet.path(path.to_string_lossy()).annotations(annotations)
        });
        let group = Group::with_title(Level::ERROR.primary_title(&self.message))
            .elements(snippets)
            .elements(self.help.iter().map(|help| Level::HELP.message(help)));
        Renderer::plain().render(&[group])
    }
}

/// All the mistakes of one run, in the order of the files.
#[derive(Clone, Debug)]
pub struct Diagnostics {
    /// The mistakes.
    pub errors: Vec<Diagnostic>,
    /// The files that they are in.
    pub sources: Sources,
}

impl Diagnostics {
    /// Puts mistakes in order, each once.
    pub(crate) fn tidy(errors: &mut Vec<Diagnostic>) {
        errors.sort_by_key(|error| error.span);
        // Every instance of a `for` finds the same mistake.
        errors.dedup_by(|later, first| later.span.is_some() && later.span == first.span);
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rendered: Vec<_> = self.errors.iter().map(|error| error.render(&self.sources)).collect();
        out.write_str(&rendered.join("\n\n"))
    }
}

impl std::error::Error for Diagnostics {}
