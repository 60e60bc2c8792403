//! The small pieces of MIR's syntax, each with its reader beside its printer.

pub mod cursor;
pub mod literal;
pub mod memory;
pub mod yaml;

/// Appends a number in decimal.
#[inline]
pub fn push_number(out: &mut String, number: impl itoa::Integer) {
    out.push_str(itoa::Buffer::new().format(number));
}

/// Where `part`, a slice of `whole`, starts in it.
#[inline]
pub fn offset_in(whole: &str, part: &str) -> usize {
    part.as_ptr().addr() - whole.as_ptr().addr()
}

/// The lines of `text`, each with its line feed.
#[inline]
pub fn lines(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let end = memchr::memchr(b'\n', text.as_bytes()).map_or(text.len(), |end| end + 1);
        let line;
        (line, text) = text.split_at(end);
        (end > 0).then_some(line)
    })
}
