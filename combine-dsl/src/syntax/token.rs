//! Text as a flat run of tokens. The grammar skips comments and needs well-formed text; this does neither.

/// What a [`Token`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// A keyword, a name, a register with its `$`, or a number.
    Word,
    /// A string, with its quotes.
    Text,
    /// A comment. One that starts with `//` stops before the line's end.
    Comment,
    /// An operator, a bracket, or a character that the language does not use.
    Mark,
}

/// A piece of text with no space in it, or a string or a comment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token<'a> {
    /// What it is.
    pub kind: TokenKind,
    /// Its text.
    pub text: &'a str,
    /// The offset of its first byte.
    pub start: usize,
}

impl Token<'_> {
    /// The offset after its last byte.
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }
}

/// The tokens of any text, in order.
///
/// ```
/// let texts: Vec<_> = combine_dsl::syntax::tokens("$x<<1.5 // why").map(|token| token.text).collect();
/// assert_eq!(texts, ["$x", "<<", "1.5", "// why"]);
/// ```
pub fn tokens(text: &str) -> impl Iterator<Item = Token<'_>> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|letter| matches!(letter, ' ' | '\t'..='\r' | '\u{a0}'));
        let (kind, length) = first_token(rest)?;
        let token = Token { kind, text: &rest[..length], start: text.len() - rest.len() };
        rest = &rest[length..];
        Some(token)
    })
}

fn first_token(text: &str) -> Option<(TokenKind, usize)> {
    let bytes = text.as_bytes();
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let word_end = |start: usize| start + bytes[start..].iter().take_while(|byte| is_word(byte)).count();
    Some(match bytes {
        [b'/', b'/', ..] => (TokenKind::Comment, text.find('\n').unwrap_or(text.len())),
        [b'/', b'*', ..] => (TokenKind::Comment, text[2..].find("*/").map_or(text.len(), |inner| inner + 4)),
        [b'"', ..] => match text[1..].find(['"', '\n']) {
            Some(inner) if bytes[inner + 1] == b'"' => (TokenKind::Text, inner + 2),
            _ => (TokenKind::Mark, 1),
        },
        [b'0'..=b'9', ..] => {
            let mut end = word_end(0);
            if let [b'.', b'0'..=b'9', ..] = bytes[end..] {
                end = word_end(end + 1);
                if let [b'e', b'-', b'0'..=b'9', ..] = bytes[end - 1..] {
                    end = word_end(end + 1);
                }
            }
            (TokenKind::Word, end)
        }
        [first, ..] if is_word(first) || *first == b'$' => (TokenKind::Word, word_end(1)),
        [b'.', b'.', b'.', ..] => (TokenKind::Mark, 3),
        [b'=' | b'!' | b'<' | b'>' | b'~', b'=', ..] | [b'-', b'>', ..] => (TokenKind::Mark, 2),
        [first @ (b'.' | b'&' | b'|' | b'<' | b'>' | b'+'), second, ..] if first == second => (TokenKind::Mark, 2),
        _ => (TokenKind::Mark, text.chars().next()?.len_utf8()),
    })
}
