//! What well-formed rules become.

use std::path::Path;

use combine_dsl::{Buffers, Libraries, analyze};
use expect_test::expect;

use crate::{FIXED, compile};

#[test]
fn the_fixed_rules_check_as_written() {
    let program = compile(FIXED).unwrap();
    let describe = |rule: &combine_dsl::program::Rule| {
        let [variant] = &rule.variants[..] else { panic!("{} has one variant", rule.name) };
        let opcodes: Vec<_> = variant.pattern.iter().map(|matched| &program[matched.opcode].name).collect();
        format!(
            "{}: {opcodes:?}, {} orders, {} guards\n",
            rule.name,
            variant.orders(&program).len(),
            variant.steps.len()
        )
    };
    expect![[r#"
        add_sub_reg: ["G_ADD", "G_SUB"], 2 orders, 0 guards
        redundant_sext_inreg: ["G_SEXT_INREG"], 1 orders, 1 guards
        mul_by_minus_one: ["G_MUL"], 2 orders, 0 guards
        sub_of_self: ["G_SUB"], 1 orders, 0 guards
    "#]]
    .assert_eq(&program.rules.iter().map(describe).collect::<String>());
    let members: Vec<_> = program.groups[0].rules.iter().map(|(rule, _)| &program[*rule].name).collect();
    assert_eq!(members, ["add_sub_reg", "redundant_sext_inreg"]);
    assert_eq!(program.sources.doc(program.rules[0].span), "x + (y - x) is y.");
}

#[test]
fn notes_say_what_was_inferred() {
    let rule = "rule r {
      match (G_MUL $d, (G_ZEXT $x:s8), #c)
      let n = log2(c)
      apply (G_ZEXT $wide, $x), (G_SHL $d, $wide, #n)
    }";
    let buffers = Buffers::from_iter([("unsaved.rules".into(), rule.to_owned())]);
    let analysis = analyze(&Libraries::default(), Path::new("unsaved.rules"), &buffers);
    assert_eq!(analysis.errors, []);
    let notes: String = analysis.notes.iter().map(|note| format!("{}: {}\n", note.name, note.description)).collect();
    expect![[r#"
        $d: reg of type type($c)
        $x: reg of type s8
        c: const
        $c: reg of type type($d)
        n: int
        $wide: reg of type type($d)
    "#]]
    .assert_eq(&notes);
}
