//! Moves rules between LLVM's TableGen and the rule language: [`import`] is `gicombine import-td`, and [`export`] is
//! `gicombine export-td`.

mod export;
mod import;

pub use export::{Exported, export};
pub use import::{Imported, TableGen, import};

/// The names that `MachineInstr` has for flags, and ours.
const MACHINE_FLAGS: [(&str, &str); 17] = [
    ("FmNoNans", "nnan"),
    ("FmNoInfs", "ninf"),
    ("FmNsz", "nsz"),
    ("FmArcp", "arcp"),
    ("FmContract", "contract"),
    ("FmAfn", "afn"),
    ("FmReassoc", "reassoc"),
    ("IsExact", "exact"),
    ("NoSWrap", "nsw"),
    ("NoUWrap", "nuw"),
    ("NoUSWrap", "nusw"),
    ("NonNeg", "nneg"),
    ("InBounds", "inbounds"),
    ("Disjoint", "disjoint"),
    ("SameSign", "samesign"),
    ("NoFPExcept", "nofpexcept"),
    ("Unpredictable", "unpredictable"),
];

/// A rule that was not carried over.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LeftOut {
    /// Its name.
    pub rule: String,
    /// Why.
    pub reason: String,
}

/// A user's text as `//` comments, which it cannot get out of in any of the three languages.
fn comment(marker: &str, text: &str) -> String {
    // C++ joins a line that ends with a backslash to the next.
    let line = |line: &str| format!("{marker} {line}").trim_end_matches(['\\', ' ', '\t']).to_owned() + "\n";
    combine_dsl::normalize(text).lines().map(|text| line(&text.replace(char::is_control, " "))).collect()
}

/// A list that starts with `head`, on one line if it fits, or else filled into indented lines.
fn fill(head: &str, elements: &[String], tail: &str) -> String {
    const WIDTH: usize = 120;
    let line = format!("{head}{}{tail}\n", elements.join(", "));
    if line.len() <= WIDTH + 1 {
        return line;
    }
    let (mut text, mut column) = (head.to_owned(), WIDTH);
    for element in elements {
        if column + element.len() + 2 > WIDTH {
            (text, column) = (text + "\n ", 1);
        }
        (text, column) = (format!("{text} {element},"), column + element.len() + 2);
    }
    format!("{text}\n{tail}\n")
}
