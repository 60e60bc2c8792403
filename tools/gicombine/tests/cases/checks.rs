//! The part of FileCheck's language that the cases use.
//!
//! `CHECK-LABEL:` starts a section that ends at the next one. In a section, each `CHECK:` must match after the one
//! before, a `CHECK-NEXT:` on the very next line, and a `CHECK-NOT:` nowhere between its neighbours. A pattern is plain
//! text but for `{{regex}}`, `[[NAME:regex]]`, which remembers what it matched, and `[[NAME]]`, which matches that again.

use std::collections::HashMap;
use std::ops::Range;

use regex_lite::{Regex, escape};

struct Check<'a> {
    line: usize,
    kind: &'a str,
    pattern: &'a str,
}

#[derive(Default)]
struct Matcher {
    remembered: HashMap<String, String>,
}

impl Matcher {
    fn find(&mut self, pattern: &str, text: &str) -> Option<Range<usize>> {
        let pieces = Regex::new(r"\{\{(.*?)\}\}|\[\[(\w+)(?::(.*?))?\]\]|( +)|.").unwrap();
        let translated = pieces.replace_all(pattern, |piece: &regex_lite::Captures<'_>| {
            match [1, 2, 3, 4].map(|group| piece.get(group).map(|found| found.as_str())) {
                [Some(regex), ..] => format!("(?:{regex})"),
                [_, Some(name), Some(regex), _] => format!("(?<{name}>{regex})"),
                [_, Some(name), ..] => escape(&self.remembered[name]),
                [.., Some(_)] => " +".to_owned(),
                _ => escape(&piece[0]),
            }
        });
        let regex = Regex::new(&format!("(?m){translated}")).unwrap();
        let found = regex.captures(text)?;
        self.remembered.extend(regex.capture_names().flatten().map(|name| (name.to_owned(), found[name].to_owned())));
        Some(found.get(0)?.range())
    }
}

fn verify_section(checks: &[Check<'_>], section: &str) -> Result<(), String> {
    let fail = |check: &Check<'_>| format!("line {}: CHECK{}: {}\n{section}", check.line, check.kind, check.pattern);
    let (mut matcher, mut rest) = (Matcher::default(), section);
    for run in checks.split_inclusive(|check| check.kind != "-NOT") {
        let (between, banned) = match run.split_last().filter(|(last, _)| last.kind != "-NOT") {
            Some((wanted, banned)) => {
                let found = matcher.find(wanted.pattern, rest).ok_or_else(|| fail(wanted))?;
                let between = &rest[..found.start];
                if wanted.kind == "-NEXT" && between.matches('\n').count() != 1 {
                    return Err(fail(wanted));
                }
                rest = &rest[found.end..];
                (between, banned)
            }
            None => (rest, run),
        };
        if let Some(check) = banned.iter().find(|check| matcher.find(check.pattern, between).is_some()) {
            return Err(fail(check));
        }
    }
    Ok(())
}

/// Whether `output` passes the checks in `source`; if not, the first that fails.
pub fn verify(source: &str, output: &str) -> Result<(), String> {
    let mut checks = Vec::new();
    for (line, text) in (1..).zip(source.lines()) {
        let Some((kind, pattern)) = text.split_once("CHECK").and_then(|(_, rest)| rest.split_once(':')) else {
            continue;
        };
        if !["", "-LABEL", "-NEXT", "-NOT"].contains(&kind) {
            return Err(format!("line {line}: there is no CHECK{kind}"));
        }
        checks.push(Check { line, kind, pattern: pattern.trim() });
    }
    let sections: Vec<_> = checks.chunk_by(|_, next| next.kind != "-LABEL").collect();
    let (mut starts, mut after) = (Vec::new(), 0);
    for first in sections.iter().map(|section| &section[0]) {
        let label = if first.kind == "-LABEL" { first.pattern } else { "" };
        let found =
            Matcher::default().find(label, &output[after..]).ok_or(format!("line {}: no {label}", first.line))?;
        starts.push(after + found.start);
        after += found.end;
    }
    if sections.is_empty() {
        return Err("there is no check".into());
    }
    starts.push(output.len());
    sections
        .iter()
        .zip(starts.windows(2))
        .try_for_each(|(checks, ends)| verify_section(checks, &output[ends[0]..ends[1]]))
}

#[test]
fn each_kind_of_check_can_pass_and_can_fail() {
    let output = "name: f\n%1 = A\n%2 = B %1\nname: g\nC\n";
    for (checks, passes) in [
        ("CHECK: A\nCHECK: C", true),
        ("CHECK: C\nCHECK: A", false),
        ("CHECK-LABEL: f\nCHECK: C\nCHECK-LABEL: name: g", false),
        ("CHECK-LABEL: f\nCHECK-NOT: C\nCHECK-LABEL: name: g", true),
        ("CHECK: A\nCHECK-NOT: {{B|D}}\nCHECK: C", false),
        ("CHECK: A\nCHECK-NEXT: B", true),
        ("CHECK: A\nCHECK-NEXT: C", false),
        ("CHECK: [[X:%[0-9]+]] = A\nCHECK: B [[X]]", true),
        ("CHECK: [[X:%[0-9]+]] = A\nCHECK: [[X]] = B", false),
        ("CHECK-SAME: A", false),
        ("", false),
    ] {
        assert_eq!(verify(checks, output).is_ok(), passes, "{checks}");
    }
}
