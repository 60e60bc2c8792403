//! What is wrong with a file, and where.

use std::fmt;

/// A mistake in MIR text. It displays as `line:column: error: cause` and the line, to follow a file name and a colon.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The line, counting from 1.
    pub line: usize,
    /// The column in characters, counting from 1.
    pub column: usize,
    /// The cause.
    pub message: String,
    /// The part of the line around the mistake, and a caret under it.
    excerpt: String,
}

impl Error {
    /// How many characters of a long line are shown on each side of the mistake.
    const CONTEXT: usize = 100;

    /// An error between the text `before` it and the text `after` it.
    pub(super) fn between(before: &str, after: &str, message: String) -> Self {
        let line = memchr::memchr_iter(b'\n', before.as_bytes()).count() + 1;
        let left = before.rsplit('\n').next().unwrap_or_default();
        let right = after.lines().next().unwrap_or_default();
        let width = left.chars().count();
        let shown = left.chars().skip(width.saturating_sub(Self::CONTEXT)).chain(right.chars().take(Self::CONTEXT));
        let shown: String = shown.map(|character| if character.is_control() { ' ' } else { character }).collect();
        let excerpt = format!("{shown}\n{}^", " ".repeat(width.min(Self::CONTEXT)));
        Self { line, column: width + 1, message, excerpt }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}: error: {}\n{}", self.line, self.column, self.message, self.excerpt)
    }
}

impl std::error::Error for Error {}

/// An error that knows the slice of text that it is about, but not yet its line. Counting lines would slow reading.
#[derive(Debug)]
pub(super) struct Fault(Box<(usize, String)>);

pub(super) type Result<T> = std::result::Result<T, Fault>;

impl Fault {
    /// A fault at the start of `place`, which is a slice of the file.
    #[cold]
    pub fn at(place: &str, message: impl fmt::Display) -> Self {
        Self(Box::new((place.as_ptr().addr(), message.to_string())))
    }

    pub fn locate(self, file: &str) -> Error {
        let (address, message) = *self.0;
        let (before, after) = file.split_at_checked(address.wrapping_sub(file.as_ptr().addr())).unwrap_or(("", file));
        Error::between(before, after, message)
    }
}

/// Returns a [`Fault`] at a slice of the file, with a formatted message.
macro_rules! refuse {
    ($place:expr, $($message:tt)+) => {
        return Err($crate::text::error::Fault::at($place, format_args!($($message)+)))
    };
}
pub(super) use refuse;
