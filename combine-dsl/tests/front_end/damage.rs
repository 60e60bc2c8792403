//! Rules with random damage are accepted or refused with a place and a suggestion; nothing panics.

use combine_dsl::syntax::tokens;

use crate::{FIXED, compile};

const MORE: &str = r#"
let WIDENING = [(G_ZEXT, false), (G_SEXT, true)];
pattern widened($d, $x, signed) { match (OP $d, $x) for (OP, is_signed) in WIDENING let signed = is_signed }
rule narrow for P in [eq, ne] {
  match (G_ICMP $d, P, (widened $a:T, signed), one_use (widened $b:T, signed)):$compare
  apply (G_ICMP $d, P, $a, $b) flags(samesign if $compare.samesign)
}
rule load { match (G_AND $d:s32, (G_LOAD $p):$load, #c) case c == 255 apply (G_ZEXTLOAD $d, $p) memory($load, 8) }
rule parts { match (G_MERGE_VALUES $all, $in:T...), (G_UNMERGE_VALUES $out:T..., $all) apply replace $out with $in }
rule lanes { match (G_MUL $d:<4 x s8>, $x, #[cs]) apply (G_SHL $d, $x, #[log2(G_ABS(c)) for c in cs]) }
fn twice($x, n: int) -> reg = { let $s = (STABLE $x); n > 0 ? (G_ADD $s, $s) : $x };
extern fn top(c: const) -> position: int ensures lshr(c, position) == 1;
opcode ZIP(out $d:T, $a:T, $b:S = T, k: int) { commutes $a, $b; requires is_vector(T); $d = $a[lane / 2]; }
combiner "mine" { phase = legalized; rules = [narrow, load]; }
"#;

#[test]
fn damaged_rules_are_refused_in_order() {
    let text = format!("{FIXED}{MORE}");
    compile(&text).unwrap();
    let tokens: Vec<_> = tokens(&text).collect();
    let mut random = fastrand::Rng::with_seed(1);
    let (runs, mut refused) = (100, 0);
    for _ in 0..runs {
        let (mut damaged, mut end) = (String::new(), 0);
        for token in &tokens {
            damaged += &text[end..token.start];
            let mut others = std::iter::repeat_with(|| tokens[random.fork().usize(..tokens.len())]);
            let (any, alike) = (others.next().unwrap(), others.find(|other| other.kind == token.kind).unwrap());
            damaged += match random.u32(..200) {
                0 => "",
                1 => any.text,
                2..6 => alike.text,
                _ => token.text,
            };
            end = token.end();
        }
        if let Err(refusal) = compile(&damaged) {
            assert!(refusal.errors.iter().all(|error| error.span.is_some() && error.help.is_some()), "{refusal}");
            assert!(refusal.to_string().contains("test.rules:"), "{refusal}");
            refused += 1;
        }
    }
    assert!(refused > runs / 2, "the damage is real");
}

#[test]
fn no_item_takes_a_name_from_the_prelude() {
    for text in
        ["+ 8 <= bits(T)", "let bits = 3;", "pattern one_use($d) { match (G_FREEZE $d, _) }", "opcode bits() {}"]
    {
        let refusal = compile(text).unwrap_err();
        assert!(
            refusal.errors.iter().all(|error| refusal.sources.file(error.span.unwrap()).library.is_none()),
            "{refusal}"
        );
    }
}

#[test]
fn a_pattern_that_leaves_a_register_open_is_refused() {
    let refusal = |text| crate::summary(&compile(text).expect_err(text));
    assert_eq!(
        refusal("rule r { match (G_STORE (G_TRAP), _) apply erase }"),
        "1: `G_TRAP` has 0 results, so it cannot stand for a register\n"
    );
    assert_eq!(
        refusal("rule r { match (G_TRUNC $d, (G_SSUBO $x, $y)) apply (G_TRUNC $d, $x) }"),
        "1: `G_SSUBO` has 2 results, so it cannot stand for a register\n"
    );
    assert_eq!(
        refusal(
            "pattern p($d, $x) {\n match (G_SUB $d, #0, $y) }\nrule r { match (G_ABS $d, (p $x)) apply (G_ABS $d, $x) }"
        ),
        "2: this alternative does not match `$x`\n"
    );
}
