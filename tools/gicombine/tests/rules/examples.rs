//! The examples that are kept with the rules, and `gicombine test`.

use std::fs;
use std::path::Path;
use std::process::Command;

/// The exit code of `gicombine test`, and all that it prints.
fn test(folder: &Path, flags: &[&str]) -> (Option<i32>, String) {
    let output =
        Command::new(env!("CARGO_BIN_EXE_gicombine")).arg("test").args(flags).current_dir(folder).output().unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

fn root() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))
}

/// That none is missing is a step of CI, so that a rule can be tried before it has any.
#[test]
fn the_shipped_examples_pass() {
    let bench = gicombine_examples::Bench::new(gicombine::TARGETS).unwrap();
    let mut suite = gicombine_examples::Suite::open(&bench, &[root().join("rules"), root().join("targets")]).unwrap();
    let report = suite.run(Default::default(), &mut |_, _| ());
    assert!(report.failures.is_empty() && report.passed > 0, "{}", report.failures.join("\n\n"));
}

#[test]
fn examples_are_found_checked_refreshed_and_pruned() {
    let folder = tempfile::Builder::new().prefix("with space").tempdir().unwrap();
    let (rules, examples) = (folder.path().join("arithmetic.rules"), folder.path().join("arithmetic.examples"));
    let expect = |flags: &[&str], code: i32, message: &str| {
        let printed = test(folder.path(), flags);
        assert!(printed.0 == Some(code) && printed.1.contains(message), "{flags:?}: {}", printed.1);
    };
    expect(&[], 1, "found none of the rule files");
    let text = fs::read_to_string(root().join("rules/rules/integer/arithmetic.rules")).unwrap();
    fs::write(&rules, text.replace('\n', "\r\n")).unwrap();
    expect(&[], 1, "`add_sub_reg` fires in no example");
    expect(&[], 1, "`is_pow2(c)` stops `mul_to_shl` in no example");
    let generated = test(folder.path(), &["-generate=2"]).1;
    for found in ["`add_sub_reg` fires in no example", "`is_pow2(c)` stops `mul_to_shl` in no example"] {
        assert!(generated.contains(&format!("{found}: found one")), "{generated}");
    }

    let good = fs::read_to_string(root().join("rules/rules/integer/arithmetic.examples")).unwrap();
    fs::write(&examples, good.replacen("+ OUTPUT %y", "+ OUTPUT %x", 1)).unwrap();
    expect(&[], 1, "arithmetic.examples:1: `add_sub_reg` now gives this");
    expect(&["-refresh"], 0, " 0 failed");
    assert_eq!(fs::read_to_string(&examples).unwrap(), good);

    for (entry, message) in [
        ("fires add_sub_reg -mtriple=aarch64\n  %x:_(s8) = INPUT", "`add_sub_reg` does not fire"),
        ("fires add_sub_reg -mtriple=aarch64\n  OUTPUT %x", "`%x` is never defined, in `OUTPUT %x`"),
        ("fires gone -mtriple=aarch64", "aarch64 has no rule `gone`"),
        ("# Why.\nholds mul_to_shl c > 0", "`mul_to_shl` has no guard `c > 0`"),
    ] {
        fs::write(&examples, format!("{good}\n{entry}")).unwrap();
        expect(&["-refresh"], 1, message);
        expect(&["-prune"], 0, " 0 failed");
        assert_eq!(fs::read_to_string(&examples).unwrap(), good);
    }
    fs::write(&examples, format!("{good}\n# Why.\nholds mul_to_shl is_pow2(c)")).unwrap();
    expect(&[], 1, "an example makes this guard fail");
    fs::write(&rules, text + "// Edited.\n").unwrap();
    expect(&[], 1, "build it again");
}
