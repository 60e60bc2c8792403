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

/// Appends the number of a register or a block. Most are short, and a call to copy so few bytes costs more than they do.
#[inline(always)]
pub fn push_index(out: &mut String, number: u32) {
    let digit = |value: u32| char::from(b'0' + (value % 10) as u8);
    if number >= 1000 {
        return push_number(out, number);
    }
    if number >= 100 {
        out.push(digit(number / 100));
    }
    if number >= 10 {
        out.push(digit(number / 10));
    }
    out.push(digit(number));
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
