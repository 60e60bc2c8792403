//! Input past a limit is refused. Without its limit, each of these would overflow the stack or never finish.

use std::fs;

use combine_dsl::Libraries;

use crate::{compile, summary};

#[track_caller]
fn refused(text: &str, cause: &str) {
    let refusal = compile(text).expect_err("it is past a limit");
    assert!(refusal.errors.iter().any(|error| error.message.contains(cause)), "{}", summary(&refusal));
    assert!(refusal.to_string().len() < 100_000, "a refusal is short enough to read");
}

fn guarded(guard: &str) -> String {
    format!("rule r {{ match (G_ADD $d, $x, #c) where {guard} apply replace $d with $x }}")
}

fn nested(open: &str, inner: &str, close: &str, depth: usize) -> String {
    format!("{}{inner}{}", open.repeat(depth), close.repeat(depth))
}

#[test]
fn nesting() {
    compile(&guarded(&nested("(", "c == 0", ")", 60))).unwrap();
    for (open, close) in [("(", ")"), ("[", "]"), ("{", "}"), ("(", ""), ("c == 1 ? true : ", "")] {
        refused(&guarded(&nested(open, "c == 0", close, 100_000)), "nests more than 64 deep");
    }
    for (open, close) in [("!", ""), ("c == 1 || ", ""), ("", ".nuw")] {
        refused(&guarded(&nested(open, "c", close, 10_000)), "nests more than 64 deep");
    }
}

#[test]
fn unclosed_brackets_are_not_parsed_twice() {
    for open in
        ["(ordered ", "(G_ADD ", "f(", "#f(", "c ? $x:(", "c ? $x:f(", "(G_ADD:f(", "[c for c in ", "{ let a = "]
    {
        refused(&guarded(&open.repeat(30)), "syntax error");
    }
}

#[test]
fn commuting_instructions() {
    let sums = |count: usize| {
        format!(
            "rule r {{ match (G_ADD $d, {}, #1) apply (G_CONSTANT $d, #0) }}",
            nested("(G_ADD ", "_", ", #1)", count - 1)
        )
    };
    compile(&sums(8)).unwrap();
    refused(&sums(30), "more than 8 instructions of this pattern commute");
}

#[test]
fn instructions_in_a_pattern() {
    let rule = "rule r { match (endless $d) apply (G_CONSTANT $d, #0) }";
    refused(
        &format!("pattern endless($d) {{ match (G_SUB $d, (endless:T), (endless:T)) }} {rule}"),
        "more than 64 instructions",
    );
}

#[test]
fn types() {
    let typed = |ty: &str| format!("rule r {{ match (G_ADD $d:{ty}, $x, #0) apply replace $d with $x }}");
    compile(&typed("<65535 x s65535>")).unwrap();
    refused(&typed("<99999999999 x s64>"), "no vector has this many lanes");
    refused(&typed("<0 x s64>"), "no vector has this many lanes");
    for ty in ["s0", "s65536", "p16777216", "<2 x s4000000000>"] {
        refused(&typed(ty), "is no type");
    }
    refused(&guarded(&format!("c == {}", "9".repeat(10_000))), "bad integer");
}

#[test]
fn variants() {
    let repeated = |clauses| {
        let each: String = (0..clauses).map(|n| format!("for a{n} in [0, 1] ")).collect();
        format!("rule r {each} {{ match (G_SUB $d, $x, #0) apply replace $d with $x }}")
    };
    assert_eq!(compile(&repeated(10)).unwrap().rules[0].variants.len(), 1024);
    refused(&repeated(100), "more than 1024 variants");
    let either = "pattern either($d, $x) { match (G_ABS $d, $x) match (G_BSWAP $d, $x) }";
    let rule =
        format!("rule r {{ match (G_FREEZE $d, {}) apply (G_CONSTANT $d, #0) }}", nested("(either ", "_", ")", 12));
    refused(&format!("{either} {rule}"), "more than 1024 variants");
}

#[test]
fn names_that_stand_for_each_other() {
    let doubling = |first: &str| {
        let lets: String = (0..60).map(|n| format!("let A{} = A{n} + A{n};\n", n + 1)).collect();
        format!("let A0 = {first};\n{lets}{}", guarded("uint(c) == A60"))
    };
    refused(&doubling("1"), "more than 100000 expressions");
    refused(&doubling("missing"), "unknown variable");
    refused(&doubling("A60"), "nests too deeply");
    refused("fn f(n: int) -> int = f(n) + f(n);", "calls itself");
}

#[test]
fn groups() {
    let chain: String = (0..10_000).map(|n| format!("group g{n} = [g{0}, g{0}];\n", n + 1)).collect();
    let refusal = compile(&format!("{chain}group g10000 = [];")).unwrap_err();
    assert_eq!(refusal.errors[0].message, "groups nest more than 64 deep");
}

#[test]
fn includes_and_file_size() {
    let folder = tempfile::tempdir().unwrap();
    let path = |n: usize| folder.path().join(format!("{n}.rules"));
    (0..70).for_each(|n| fs::write(path(n), format!("include \"{}.rules\";", n + 1)).unwrap());
    fs::write(path(70), "").unwrap();
    let check =
        |n| combine_dsl::compile(&Libraries::default(), &[path(n)]).map(drop).map_err(|refusal| summary(&refusal));
    assert_eq!(check(6), Ok(()));
    assert_eq!(check(5), Err("1: includes are nested more than 64 deep\n".to_owned()));
    fs::File::create(path(70)).unwrap().set_len(1 << 32).unwrap();
    assert!(check(70).unwrap_err().contains("larger than 4 MB"));
}
