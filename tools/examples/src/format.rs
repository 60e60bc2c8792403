//! The text of an `.examples` file.

use std::fmt::{self, Display, Formatter};

use crate::bench::{Machine, Setting};

/// One paragraph of a file.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    /// The `#` lines above it.
    pub comments: Vec<String>,
    /// The line of its heading, from 1; 0 if it is new.
    pub line: usize,
    pub rule: String,
    pub claim: Claim,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Claim {
    Example(Example),
    /// No function can make the guard with this text false.
    Holds(String),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Example {
    pub fires: bool,
    pub setting: Setting,
    /// Unless it is the first that holds the rule.
    pub pass: Option<String>,
    pub before: Vec<String>,
    pub after: Vec<String>,
}

/// The entries, or the line of the first mistake and its cause.
pub fn parse(text: &str) -> Result<Vec<Entry>, (usize, String)> {
    let (mut entries, mut comments) = (Vec::<Entry>::new(), Vec::new());
    let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim_end).zip(1..);
    let mut last = 0;
    for (text, line) in lines.filter(|(text, _)| !text.is_empty()) {
        let mut letters = text.chars();
        let (sign, rest) = (letters.next().unwrap_or_default(), letters.as_str());
        last = line;
        match (sign, entries.last_mut().map(|entry| &mut entry.claim)) {
            ('#', _) => comments.push(text.to_owned()),
            (' ' | '\t' | '-' | '+' | '|' | '>', Some(Claim::Example(example))) if comments.is_empty() => {
                let indented = rest.strip_prefix(' ').unwrap_or(rest).to_owned();
                match sign {
                    '|' => example.setting.module.push(indented),
                    '>' => example.setting.keys.push(indented),
                    _ => {
                        example.before.extend((sign != '+').then(|| rest.trim().to_owned()));
                        example.after.extend((sign != '-').then(|| rest.trim().to_owned()));
                    }
                }
            }
            _ => {
                let (rule, claim) = heading(text, !comments.is_empty()).map_err(|cause| (line, cause))?;
                entries.push(Entry { comments: std::mem::take(&mut comments), line, rule, claim });
            }
        }
    }
    if comments.is_empty() { Ok(entries) } else { Err((last, "a comment must stand above a heading".into())) }
}

fn heading(text: &str, has_comment: bool) -> Result<(String, Claim), String> {
    let mut words = text.split_whitespace();
    let (Some(kind @ ("fires" | "declines" | "holds")), Some(rule)) = (words.next(), words.next()) else {
        return Err("expected `fires RULE`, `declines RULE` or `holds RULE`, with any comment above it".into());
    };
    if kind == "holds" {
        let claim = Claim::Holds(words.collect::<Vec<_>>().join(" "));
        return has_comment.then(|| (rule.into(), claim)).ok_or("say in a comment why the guard cannot fail".into());
    }
    let mut example = Example { fires: kind == "fires", ..Example::default() };
    for flag in words {
        match flag.trim_start_matches('-').split_once('=') {
            Some(("mtriple", value)) => example.setting.machine.triple = value.into(),
            Some(("mcpu", value)) => example.setting.machine.cpu = value.into(),
            Some(("mattr", value)) => example.setting.machine.features = value.into(),
            Some(("run-pass", value)) => example.pass = Some(value.into()),
            _ => return Err(format!("`{flag}` is none of `-mtriple=`, `-mcpu=`, `-mattr=` and `-run-pass=`")),
        }
    }
    if example.setting.machine.triple.is_empty() {
        return Err("an example needs `-mtriple=`".into());
    }
    Ok((rule.into(), Claim::Example(example)))
}

pub fn print(entries: &[Entry]) -> String {
    entries.iter().map(Entry::to_string).collect::<Vec<_>>().join("\n")
}

/// Two bodies as one, with `-` before the lines that went and `+` before those that came.
pub fn changes(before: &[String], after: &[String]) -> String {
    let line = |change| match change {
        diff::Result::Left(line) => format!("- {line}\n"),
        diff::Result::Both(line, _) => format!("  {line}\n"),
        diff::Result::Right(line) => format!("+ {line}\n"),
    };
    diff::slice(before, after).into_iter().map(line).collect()
}

impl Display for Entry {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        self.comments.iter().try_for_each(|comment| writeln!(out, "{comment}"))?;
        let Example { fires, setting, pass, before, after } = match &self.claim {
            Claim::Holds(guard) => return writeln!(out, "holds {} {guard}", self.rule),
            Claim::Example(example) => example,
        };
        write!(out, "{} {}", if *fires { "fires" } else { "declines" }, self.rule)?;
        let (Machine { triple, cpu, features }, pass) = (&setting.machine, &pass.clone().unwrap_or_default());
        let flags = [("mtriple", triple), ("mcpu", cpu), ("mattr", features), ("run-pass", pass)];
        flags
            .iter()
            .filter(|(_, value)| !value.is_empty())
            .try_for_each(|(flag, value)| write!(out, " -{flag}={value}"))?;
        writeln!(out)?;
        setting.module.iter().try_for_each(|line| writeln!(out, "| {line}"))?;
        setting.keys.iter().try_for_each(|line| writeln!(out, "> {line}"))?;
        out.write_str(&changes(before, after))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: &str = "# Why.\nfires a -mtriple=riscv64 -mattr=+m\n| module\n> key:\n>   nested: 1\n  kept\n- old\n+ new\n\n\
                        # Why not.\nholds a n > 0\n";

    #[test]
    fn a_file_reads_the_same_however_it_was_saved() {
        for text in [FILE.to_owned(), format!("\u{feff}{}", FILE.trim_end().replace('\n', " \r\n"))] {
            let entries = parse(&text).unwrap();
            let Claim::Example(example) = &entries[0].claim else { panic!("{entries:?}") };
            assert_eq!([example.before.join(" "), example.after.join(" ")], ["kept old", "kept new"]);
            assert_eq!(print(&entries), FILE);
        }
    }

    #[test]
    fn mistakes_have_lines() {
        for (text, line, cause) in [
            ("\n  stray", 2, "expected `fires RULE`"),
            ("fires a", 1, "needs `-mtriple=`"),
            ("fires a -mtriple=x -O2", 1, "`-O2` is none of"),
            ("holds a b", 1, "say in a comment"),
            ("fires a -mtriple=x\n# lost", 2, "above a heading"),
        ] {
            let error = parse(text).unwrap_err();
            assert!(error.0 == line && error.1.contains(cause), "{error:?}");
        }
    }
}
