//! A damaged file is refused, with the line and the cause.

use expect_test::expect;

use crate::{PRINTED, combine, function};

/// The first line of the error for each file, without the file's name.
fn errors(files: impl IntoIterator<Item = String>) -> String {
    let error = |mir: String| combine("", &mir).expect_err(&mir).lines().next().unwrap().replace("<stdin>:", "") + "\n";
    files.into_iter().map(error).collect()
}

/// The same for lines that follow an `s32` `%0` and a `p0` `%1`. The first is line 7.
fn line_errors(cases: &[&str]) -> String {
    errors(cases.iter().map(|lines| function(&format!("%0:_(s32) = COPY $w0\n%1:_(p0) = COPY $x1\n{lines}"))))
}

#[test]
fn an_error_shows_its_line() {
    let error = combine("", &function("%0:_(s32) = G_IMPLICIT_DEF\n%1:_(s32) = G_ADDD %0, %0")).unwrap_err();
    expect![[r#"
        <stdin>:6:17: error: unknown opcode `G_ADDD`; did you mean `G_ADD`?
            %1:_(s32) = G_ADDD %0, %0
                        ^"#]]
    .assert_eq(&error);
}

#[test]
fn wrong_operands() {
    expect![[r#"
        7:17: error: `G_ADD` takes 1 result and 2 operands, but has 1 result and 1 operand
        7:5: error: `G_ADD` takes 1 result and 2 operands, but has 0 results and 2 operands
        7:11: error: `COPY` takes 1 result and 1 operand, but has 1 result and 0 operands
        7:27: error: expected a register
        7:17: error: `G_PHI` takes 1 result and register-block pairs, but has 1 result and 1 operand
        7:34: error: expected a plain integer that fits in 64 bits
        7:23: error: expected a predicate, such as `intpred(eq)` or `floatpred(oeq)`
        7:17: error: `G_LOAD` takes 1 memory operand after `::`
        7:43: error: an alignment must be a power of two
        7:17: error: `nws` is neither an opcode nor a flag
        7:35: error: expected a number that a `float` holds exactly
    "#]]
    .assert_eq(&line_errors(&[
        "%2:_(s32) = G_ADD %0",
        "G_ADD %0, %0",
        "$w0 = COPY",
        "%2:_(s32) = G_ADD %0, 5",
        "%2:_(s32) = G_PHI %0",
        "%2:_(s32) = G_SEXT_INREG %0, %0",
        "%2:_(s1) = G_ICMP intpred(oeq), %0, %0",
        "%2:_(s32) = G_LOAD %1",
        "%2:_(s32) = G_LOAD %1 :: (load (s32), align 3)",
        "%2:_(s32) = nws G_ADD %0, %0",
        "%2:_(s32) = G_FCONSTANT float 0.1",
    ]));
}

#[test]
fn wrong_registers_and_blocks() {
    expect![[r#"
        7:27: error: `%9` is never defined
        7:5: error: `%0` is defined twice
        7:16: error: `%2` is defined twice
        7:17: error: this instruction depends on its own result, with no phi between
        7:17: error: this instruction depends on its own result, with no phi between
        7:5: error: `%2` has no type and no register class
        7:19: error: this register is `gpr` here, but `_` earlier
        7:10: error: this function has no block `bb.1`
        7:17: error: this function has no block `bb.1`
        7:8: error: `bb.0` is defined twice
    "#]]
    .assert_eq(&line_errors(&[
        "%2:_(s32) = G_ADD %0, %9",
        "%0:_(s32) = G_IMPLICIT_DEF",
        "%2:_(s16), %2:_(s16) = G_UNMERGE_VALUES %0",
        "%2:_(s32) = G_ADD %0, %2",
        "%2:_(s32) = G_ADD %0, %3\n%3:_(s32) = G_FREEZE %2",
        "%2 = G_ADD %0, %0",
        "$w0 = COPY %0:gpr",
        "G_BR %bb.1",
        "successors: %bb.1",
        "bb.0:",
    ]));
}

#[test]
fn wrong_types() {
    expect![[r#"
        7:23: error: mismatched types in `G_ADD`: `s64`, `s32`, `s32`
        7:19: error: this register is `s64` here, but `s32` earlier
        7:17: error: `G_TRUNC` cannot take `s64`, `s32`: it requires `narrower(D, T)`
        7:17: error: `G_CONSTANT` cannot take `s64`: it requires `!is_vector(T) && bits(value) == bits(T)`
        7:17: error: the `s64` in memory is larger than the register's `s32`
        7:17: error: the `s32` in memory must be narrower than the result's `s32`
        7:10: error: a vector needs at least two lanes; one lane is a scalar
        7:5: error: `%2` has no type, which `G_IMPLICIT_DEF` needs
        7:10: error: expected a type such as `s32`, `p0` or `<4 x s16>`, found `i`
    "#]]
    .assert_eq(&line_errors(&[
        "%2:_(s64) = G_ADD %0, %0",
        "$x0 = COPY %0(s64)",
        "%2:_(s64) = G_TRUNC %0",
        "%2:_(s64) = G_CONSTANT i32 1",
        "%2:_(s32) = G_LOAD %1 :: (load (s64))",
        "%2:_(s32) = G_SEXTLOAD %1 :: (load (s32))",
        "%2:_(<0 x s32>) = G_IMPLICIT_DEF",
        "%2:_(s0) = G_IMPLICIT_DEF",
        "%2:_(i32) = G_IMPLICIT_DEF",
    ]));
}

#[test]
fn cut_off_lines() {
    expect![[r#"
        7:12: error: expected `)`, but the line ends
        7:16: error: expected an opcode, but the line ends
        7:26: error: expected an operand, but the line ends
        7:46: error: expected an operand, but the line ends
        7:16: error: this string is not closed
        7:5: error: this bundle is not closed
    "#]]
    .assert_eq(&line_errors(&[
        "%2:_(s3",
        "%2:_(s32) =",
        "%2:_(s32) = G_ADD %0,",
        "%2:_(s32) = G_LOAD %1 :: (load (s32) from",
        "INLINEASM &\"nop",
        "BUNDLE {",
    ]));
}

#[test]
fn input_past_a_limit() {
    let nested = format!("BL {}", "(".repeat(100_000));
    expect![[r#"
        7:6: error: a register's number may be at most 268435455
        7:11: error: the number of lanes may be at most 65535
        7:11: error: a scalar's width may be at most 65535
        7:14: error: a block's number may be at most 268435455
        7:100008: error: expected `)`, but the line ends
    "#]]
    .assert_eq(&line_errors(&[
        "%4000000000:_(s32) = G_IMPLICIT_DEF",
        "%2:_(<99999999999 x s64>) = G_IMPLICIT_DEF",
        "%2:_(s65536) = G_IMPLICIT_DEF",
        "G_BR %bb.99999999999999999999",
        &nested,
    ]));
}

#[test]
fn wrong_headers() {
    let with_key = |key: &str| function("").replace("body", &format!("{key}\nbody"));
    expect![[r#"
        3:1: error: a function has no key `legalised`; did you mean `legalized`?
        3:12: error: expected `true` or `false`
        3:1: error: this function already has `name:`; is a `---` missing before it?
        4:5: error: this `{` is not closed
        4:7: error: a register needs `id:` and `class:`
        5:18: error: this function has no block `bb.3`
        2:1: error: this function has no `name:`
        7:1: error: the function `f` is defined twice
        4:7: error: the IR module does not define `f`
        3:13: error: the file ends before this function's `body:`
        2:3: error: this function is not closed
        1:1: error: expected a key such as `name:` or `body:`, or an indented line
        5:5: error: the byte 0x00 is not UTF-8 text
    "#]]
    .assert_eq(&errors([
        with_key("legalised: true"),
        with_key("legalized: perhaps"),
        with_key("name: g"),
        with_key("liveins:\n  - { reg: '$w0'"),
        with_key("registers:\n  - { id: 0 }"),
        with_key("jumpTable:\n  entries:\n    - blocks: [ '%bb.3' ]"),
        function("").replace("name: f\n", ""),
        function("").repeat(2),
        format!("--- |\n  define void @g() {{ ret void }}\n{}", function("")),
        "---\nname: f\nalignment: 4\n".into(),
        "--- |\n  define void @f() {\n    ret".into(),
        "define void @f() {\n".into(),
        function("\0"),
    ]));
}

#[test]
fn what_survives_random_damage_reads_back_the_same() {
    let mut rng = fastrand::Rng::with_seed(1);
    let start = PRINTED.find("\n...\n").unwrap();
    let (mut accepted, mut refused) = (0, 0);
    for _ in 0..1500 {
        let mut mir = PRINTED.to_owned();
        let (at, from) = (rng.usize(start..mir.len() - 8), rng.usize(start..mir.len() - 8));
        mir.replace_range(at..at + rng.usize(..8), &PRINTED[from..from + rng.usize(..8)]);
        match combine("", &mir) {
            Ok(printed) => {
                assert_eq!(combine("", &printed).as_ref(), Ok(&printed), "{mir}");
                accepted += 1;
            }
            Err(_) => refused += 1,
        }
    }
    assert!(accepted > 100 && refused > 100, "{accepted} accepted, {refused} refused");
}
