//! Lists of rules that loop are refused, and those that only seem to are not.

use crate::{compile, summary};

const TO_SHIFT: &str = "rule to_shift { match (G_MUL $d, $x, #c) where is_pow2(c) apply (G_SHL $d, $x, #(log2(c))) }";

fn to_product(guard: &str) -> String {
    format!("rule to_product {{ match (G_SHL $d, $x, #c) where {guard} apply (G_MUL $d, $x, #(1 << uint(c))) }}")
}

fn verdict(rules: &[&str], list: &str) -> String {
    compile(&format!("{}\n{list}", rules.join("\n"))).err().map(|refusal| summary(&refusal)).unwrap_or_default()
}

#[test]
fn rules_that_undo_each_other_are_refused_only_together() {
    for guard in ["true", "c == 21", "uint(c) > 11 && uint(c) < 13", "!optimize_for_size()", "has_feature(\"m\")"] {
        let rules = [TO_SHIFT, &to_product(guard)];
        for list in ["group both = [to_shift, to_product];", "combiner \"both\" { rules = [to_product, to_shift]; }"] {
            let verdict = verdict(&rules, list);
            assert!(
                ["`both` would loop", "`to_shift`", "`to_product`"].iter().all(|part| verdict.contains(part)),
                "{guard}: {verdict}"
            );
        }
        assert_eq!(verdict(&rules, "group one = [to_shift]; group other = [to_product];"), "");
    }
}

#[test]
fn guards_that_exclude_each_other_make_no_loop() {
    let fast = "rule to_shift { match (G_MUL $d, $x, #4) where !minimize_size() apply (G_SHL $d, $x, #2) }";
    assert_eq!(verdict(&[fast, &to_product("minimize_size()")], "group both = [to_shift, to_product];"), "");
    let small = "rule to_shift { match (G_MUL $d, $x, #4) apply (G_SHL $d, $x, #2) }";
    assert_eq!(verdict(&[small, &to_product("c != 2")], "group both = [to_shift, to_product];"), "");
}

#[test]
fn moving_a_constant_to_the_right_loops_only_without_its_guard() {
    let rule =
        |guard| format!("rule commute {{ match ordered (G_ADD $d, $c, $x) where {guard} apply (G_ADD $d, $x, $c) }}");
    assert_eq!(verdict(&[&rule("is_constant($c) && !is_constant($x)")], "group own = [commute];"), "");
    let unguarded = "rule commute { match ordered (G_ADD $d, #c, $x) apply (G_ADD $d, $x, $c) }";
    assert_eq!(
        verdict(&[unguarded], "group own = [commute];"),
        "1: `own` would loop: `commute` fires on its own result\n"
    );
}

#[test]
fn a_cycle_may_be_long_lie_below_its_root_or_grow() {
    let long = [
        "rule a { match (G_ADD $d, $x, $x) apply (G_SHL $d, $x, #1) }",
        "rule b { match (G_SHL $d, $x, #1) apply (G_MUL $d, $x, #2) }",
        "rule c { match (G_MUL $d, $x, #2) apply (G_ADD $d, $x, $x) }",
    ];
    assert_eq!(verdict(&long, "group all = [a, b, c];"), "1: `all` would loop: `a` and `b` and `c` undo each other\n");
    let below = [
        "rule expand { match (G_SUB $d, #0, $x) apply (G_ADD $d, (G_XOR $x, #-1), #1) }",
        "rule shrink { match (G_ABS $d, (G_ADD (G_XOR $x, #-1), #1)) apply (G_ABS $d, (G_SUB #0, $x)) }",
    ];
    assert!(verdict(&below, "group all = [expand, shrink];").contains("`shrink` and `expand` undo each other"));
    let grow = "rule grow { match (G_XOR $d, $x, #c) apply (G_XOR $d, (G_XOR $x, #(c + 1)), #(c ^ (c + 1))) }";
    assert!(verdict(&[grow], "group all = [grow];").contains("would loop"));
}
