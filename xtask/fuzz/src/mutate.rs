//! Small changes to text, most of which leave it nearly well-formed.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

#[rustfmt::skip]
const NUMBERS: [&str; 22] = [
    "0", "1", "2", "3", "7", "8", "31", "32", "63", "64", "65", "127", "128", "129", "255", "65535", "65536",
    "2147483648", "4294967296", "9223372036854775807", "18446744073709551615", "340282366920938463463374607431768211455",
];
const ODDITIES: [&str; 16] =
    ["\n", "\r\n", "\t", " ", "é", "\u{feff}", "\u{202e}", "😀", "\\", "\"", "'", "-", "{}", "*/", "/*", "\n---\n"];

fn is_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

/// Words, runs of spaces, and single marks. They add up to the text.
pub fn pieces(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let first = text.chars().next()?;
        let goes_on = |next: char| is_word(first) && is_word(next) || first == ' ' && next == ' ';
        let length = text.find(|next| !goes_on(next)).unwrap_or(text.len()).max(first.len_utf8());
        let piece;
        (piece, text) = text.split_at(length);
        Some(piece)
    })
}

/// Pieces with one role can often stand for each other: they start alike, after the same mark.
type Role = (char, u8);

fn role(before: &str, piece: &str) -> Role {
    let mark = before.chars().next_back().filter(|mark| "$%#:.(<".contains(*mark)).unwrap_or(' ');
    let start = match piece.as_bytes() {
        [b'0'..=b'9', ..] => b'0',
        [b'A'..=b'Z', ..] => b'A',
        [b's' | b'p' | b'i', b'0'..=b'9', ..] => b's',
        [b'a'..=b'z' | b'_', ..] => b'a',
        [b' ' | b'\n', ..] => b' ',
        _ => b'+',
    };
    (mark, start)
}

fn roles<'a>(pieces: &[&'a str]) -> impl Iterator<Item = (Role, &'a str)> {
    std::iter::once(&"").chain(pieces).zip(pieces).map(|(before, &piece)| (role(before, piece), piece))
}

pub struct Mutator {
    pub random: Rng,
    words: BTreeMap<Role, Vec<String>>,
}

impl Mutator {
    /// Takes its words from `texts`.
    pub fn new<'a>(texts: impl Iterator<Item = &'a str>, random: Rng) -> Self {
        let mut words = BTreeMap::<_, BTreeSet<_>>::new();
        for text in texts {
            roles(&Vec::from_iter(pieces(text)))
                .for_each(|(role, word)| _ = words.entry(role).or_default().insert(word));
        }
        let owned = |(role, words): (Role, BTreeSet<&str>)| (role, words.into_iter().map(String::from).collect());
        Self { random, words: words.into_iter().map(owned).collect() }
    }

    /// `text` with one change, which may borrow from `other`.
    pub fn mutate(&mut self, text: &str, other: &str) -> String {
        let (mut parts, random) = (Vec::from_iter(pieces(text)), &mut self.random);
        let known: Vec<_> = roles(&parts).collect();
        let Some(at) = random.choice(Vec::from_iter((0..parts.len()).filter(|&at| known[at].0.1 != b' '))) else {
            return other.to_owned();
        };
        let (role, old) = known[at];
        let word = self.words.get(&role).and_then(|words| random.choice(words)).map_or(old, String::as_str);
        let end = parts.len().min(at + random.usize(1..6));
        match random.u8(..16) {
            0..=2 => parts[at] = word,
            3..=5 => {
                let alike = known.iter().filter(|(other, _)| *other == role).map(|&(_, piece)| piece);
                parts[at] = random.choice(Vec::from_iter(alike)).unwrap_or(old);
            }
            6 => parts.iter_mut().filter(|part| **part == old).for_each(|part| *part = word),
            7 => {
                let numbers = Vec::from_iter((0..parts.len()).filter(|&at| known[at].0.1 == b'0'));
                parts[random.choice(numbers).unwrap_or(at)] = NUMBERS[random.usize(..NUMBERS.len())];
            }
            8 => drop(parts.drain(at..end)),
            9 => drop(parts.splice(at..at, parts[at..end].repeat(1 << random.u8(..3).pow(2)))),
            10 => parts.insert(at, ODDITIES[random.usize(..ODDITIES.len())]),
            11..=13 => {
                // A phrase of the other text takes the place of one that starts alike.
                let donor = Vec::from_iter(pieces(other));
                let starts = roles(&donor).enumerate().filter(|(_, (other, _))| *other == role).map(|(at, _)| at);
                if let Some(start) = random.choice(Vec::from_iter(starts)) {
                    let length = phrase(&parts[at..]);
                    parts.splice(at..at + length, donor[start..][..phrase(&donor[start..])].iter().copied());
                }
            }
            _ => {
                parts = text.split_inclusive('\n').collect();
                let (at, from) = (random.usize(..parts.len()), random.usize(..parts.len()));
                match random.u8(..4) {
                    0 => drop(parts.remove(at)),
                    1 => parts.swap(at, from),
                    2 => parts.insert(at, parts[from]),
                    _ => parts.insert(at, random.choice(Vec::from_iter(other.split_inclusive('\n'))).unwrap_or("")),
                }
            }
        }
        parts.concat()
    }
}

/// How many pieces there are up to the end of the operand, argument or line that they start.
fn phrase(pieces: &[&str]) -> usize {
    let mut depth = 0;
    let ends = |piece: &&str| {
        depth += i32::from("([{".contains(piece)) - i32::from(")]}".contains(piece));
        depth < 0 || depth == 0 && ",;\n".contains(piece)
    };
    pieces.iter().position(ends).unwrap_or(pieces.len())
}
