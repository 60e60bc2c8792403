//! Errors in rule files, and how they are shown.

use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::{Sources, Span};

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
        match candidates.into_iter().map(|candidate| (distance(candidate), candidate)).min() {
            Some((distance, nearest)) if distance <= name.len().div_ceil(3) && nearest != name => {
                self.help(format!("did you mean `{nearest}`?"))
            }
            _ => self.help(advice),
        }
    }

    /// The mistake with its `file:line:column`, source lines and suggestion.
    pub fn render(&self, sources: &Sources) -> String {
        let primary = self.span.map(|span| (span, AnnotationKind::Primary.span(span.range())));
        let related =
            self.related.iter().map(|(at, label)| (*at, AnnotationKind::Context.span(at.range()).label(label)));
        let mut snippets: Vec<(u32, Vec<_>)> = Vec::new();
        for (span, annotation) in primary.into_iter().chain(related) {
            match snippets.iter_mut().find(|(file, _)| *file == span.file) {
                Some((_, annotations)) => annotations.push(annotation),
                None => snippets.push((span.file, vec![annotation])),
            }
        }
        let snippets = snippets.into_iter().map(|(file, annotations)| {
            let file = &sources.0[file as usize];
            Snippet::source(&file.text).path(file.path.to_string_lossy()).annotations(annotations)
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
    pub(crate) fn new(mut errors: Vec<Diagnostic>, sources: Sources) -> Self {
        errors.sort_by_key(|error| error.span);
        // Every instance of a `for` finds the same mistake.
        errors.dedup_by(|later, first| later.span.is_some() && later.span == first.span);
        Self { errors, sources }
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rendered: Vec<_> = self.errors.iter().map(|error| error.render(&self.sources)).collect();
        out.write_str(&rendered.join("\n\n"))
    }
}

impl std::error::Error for Diagnostics {}
