//! Files as people save them give the same rules as clean ones.

use std::fs;

use combine_dsl::{Diagnostics, Libraries, Library, LibraryFiles, Program, compile_text};
use expect_test::expect;

use crate::{FIXED, compile, summary};

fn compile_saved(bytes: &[u8]) -> Result<Program, Diagnostics> {
    let folder = tempfile::Builder::new().prefix("my rules ñ ").tempdir().unwrap();
    fs::create_dir(folder.path().join("sub folder")).unwrap();
    fs::write(folder.path().join("sub folder/the rules.rules"), bytes).unwrap();
    fs::write(folder.path().join("all.rules"), "include \"sub folder/the rules.rules\";").unwrap();
    combine_dsl::compile(&Libraries::default(), &[folder.path().join("all.rules")])
}

/// All that the rules mean, without where they are written.
fn meaning(program: &Program) -> String {
    let variants = program.rules.iter().flat_map(|rule| rule.variants.iter().map(move |variant| (rule, variant)));
    let rules = variants.map(|(rule, variant)| {
        let steps: Vec<_> = variant.step_exprs().collect();
        format!("{} {:?} {:?} {steps:?} {:?}\n", rule.name, variant.pattern, variant.constants, variant.action)
    });
    rules.chain(program.groups.iter().map(|group| format!("{} {}\n", group.name, group.rules.len()))).collect()
}

#[test]
fn every_way_of_saving_gives_the_same_rules() {
    let clean = meaning(&compile(FIXED).unwrap());
    let commented = |comment: &str| FIXED.replace("\n  apply", &format!(" {comment}\n  apply")).into_bytes();
    let variants: [(&str, Vec<u8>); 13] = [
        ("CRLF", FIXED.replace('\n', "\r\n").into()),
        ("CR", FIXED.replace('\n', "\r").into()),
        ("byte order mark", format!("\u{feff}{FIXED}").into()),
        ("no final newline", FIXED.trim_end().into()),
        ("a final comment", format!("{FIXED}// the end").into()),
        ("tabs", FIXED.replace(' ', "\t").into()),
        ("no-break spaces", FIXED.replace("  ", "\u{a0}\u{a0}").into()),
        ("tight", FIXED.replace(", ", ",").replace(" = ", "=").replace(" {", "{").replace(" - ", "-").into()),
        ("loose", FIXED.replace(',', "\n ,\n").replace("(G_", "( G_").replace(')', " )").into()),
        ("languages", commented("// 加法 сложение جمع חיבור ➕ é")),
        ("brackets in comments", commented(&format!("/* {} \" */", "(:".repeat(70)))),
        ("a link", commented("/* https://example.org/ */ /**/")),
        ("Latin-1", [b"// caf\xe9\n", FIXED.as_bytes()].concat()),
    ];
    for (name, bytes) in variants {
        let program = compile_saved(&bytes).unwrap_or_else(|refusal| panic!("{name}: {refusal}"));
        assert_eq!(meaning(&program), clean, "{name}");
    }
}

#[test]
fn strings_hold_anything() {
    let rule =
        |n| format!("rule r{n} {{ unproved \"see a//b (\" match (G_OR $d, $x, $x) apply replace $d with $x }}\n");
    assert_eq!(compile(&(0..70).map(rule).collect::<String>()).unwrap().rules.len(), 70);
}

#[test]
fn a_mistake_is_shown_in_its_place_however_the_file_was_saved() {
    let text = "\u{feff}// первая\r\n/* 名 */ group g = [nothing];";
    expect![[r#"
        error: unknown rule or group `nothing`
         --> test.rules:2:20
          |
        2 | /* 名 */ group g = [nothing];
          |                     ^^^^^^^
          |
          = help: declare it, or `include` the file that does"#]]
    .assert_eq(&compile(text).unwrap_err().to_string());
}

#[test]
fn what_is_no_text_is_refused() {
    let utf16: Vec<u8> = "\u{feff}group g = [];".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert!(summary(&compile_saved(&utf16).unwrap_err()).ends_with("it is UTF-16; save it as UTF-8\n"));
    assert_eq!(summary(&compile_saved(b"\n\0\xff\x1b").unwrap_err()), "2: syntax error: unexpected `\u{fffd}`\n");
    assert_eq!(summary(&compile("\n/* group g = [];").unwrap_err()), "2: syntax error: this comment never ends\n");
}

#[test]
fn a_file_is_read_once_by_whatever_path() {
    let files = &[("all.rules", "include \"a/b.rules\";"), ("a/b.rules", "include \"../all.rules\"; group g = [];")];
    let libraries = Libraries(vec![Library { name: "mine".into(), files: LibraryFiles::Embedded(files) }]);
    let text = "include \"mine/all.rules\"; include \"mine/./a/b.rules\";";
    assert_eq!(compile_text(&libraries, "test.rules", text).unwrap().groups.len(), 1);
    assert_eq!(compile_saved(b"include \"../all.rules\"; group g = [];").unwrap().groups.len(), 1);
}
