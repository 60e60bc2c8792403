//! The prover's verdicts on rules whose truth is known. These need z3, so `cargo xtask ci prove` runs them.

use combine_dsl::{Libraries, Program, compile_text};
use expect_test::expect;
use gicombine_prover::proof::{Prover, Report, Subject, Summary, Verdict, mutants};

const WRONG: &str = include_str!("wrong.rules");

const RIGHT: &str = "
rule redundant_sext_inreg {
  match (G_SEXT_INREG $d, $x, #k)
  where sign_bits($x) >= bits($x) - k + 1
  apply replace $d with $x
}
rule select_to_and { match (G_SELECT $d:s1, $c:s1, $x, #0) apply (G_AND $d, $c, (FROZEN $x)) }
rule double_by_adding { match (G_MUL $d, $x, #2) apply (STABLE $s, $x), (G_ADD $d, $s, $s) }
";

fn compile(text: &str) -> Program {
    compile_text(&Libraries::default(), "test.rules", text).unwrap_or_else(|errors| panic!("{errors}"))
}

fn rules(program: &Program) -> Vec<Subject<'_>> {
    program.rules.iter().map(Subject::rule).collect()
}

/// The reports in the subjects' order, and the exit code.
fn prove(prover: &Prover, program: &Program, subjects: &[Subject<'_>]) -> (Vec<Report>, u8) {
    let (mut reports, mut summary) = (Vec::new(), Summary::default());
    let mut note = |index, report: Report| {
        summary.add(&report);
        reports.push((index, report));
        Ok(())
    };
    prover.prove(program, subjects, &mut note).unwrap();
    reports.sort_by_key(|(index, _)| *index);
    (reports.into_iter().map(|(_, report)| report).collect(), summary.exit_code())
}

fn prove_text(text: &str) -> (Vec<Report>, u8) {
    let program = compile(text);
    prove(&Prover::default(), &program, &rules(&program))
}

#[test]
#[ignore = "needs z3"]
fn wrong_rules_are_refuted_and_right_ones_proved_with_and_without_diagrams() {
    for z3_only in [false, true] {
        let (prover, wrong, right) = (Prover { z3_only, ..Prover::default() }, compile(WRONG), compile(RIGHT));
        let (reports, code) = prove(&prover, &wrong, &rules(&wrong));
        for report in reports {
            assert!(matches!(report.verdict, Verdict::Refuted(_)), "{}", report.render(&wrong.sources));
        }
        assert_eq!(code, 1);
        assert_eq!(prove(&prover, &right, &rules(&right)).1, 0);
    }
}

#[test]
#[ignore = "needs z3"]
fn a_counterexample_is_the_smallest() {
    let program = compile(WRONG);
    let (reports, _) = prove(&Prover::default(), &program, &rules(&program)[..1]);
    expect![[r#"
        error: `sext_inreg_off_by_one` is refuted
         --> test.rules:5:3
          |
        5 | /   match (G_SEXT_INREG $d, $x, #k)
        6 | |   where sign_bits($x) >= bits($x) - k
        7 | |   apply replace $d with $x
        8 | | }
          | |_^
        at $d: s2
        where sign_bits(%x) is 1

        name: counterexample
        body: |
          bb.0:
            %x:_(s2) = COPY $noreg                                   ; 1
            %d:_(s2) = G_SEXT_INREG %x, 1                            ; 0x3 (-1)

        becomes
            ; %x replaces %d

        %d was 0x3 (-1), and is now 1
    "#]]
    .assert_eq(&reports[0].render(&program.sources));
}

#[test]
#[ignore = "needs z3"]
fn a_guard_that_never_holds_is_no_proof() {
    let (reports, code) =
        prove_text("rule never { match (G_ADD $d, $x, #c) where is_pow2(c) && c == 3 apply replace $d with $x }");
    assert!(matches!(reports[0].verdict, Verdict::NeverFires));
    assert_eq!(code, 1);
}

#[test]
#[ignore = "needs z3"]
fn an_opcode_with_no_meaning_leaves_a_rule_undecided() {
    let (reports, code) = prove_text("rule sine { match (G_FSIN $d, $x) apply replace $d with $x }");
    assert!(matches!(reports[0].verdict, Verdict::Undecided(_)));
    assert_eq!(code, 2);
}

#[test]
#[ignore = "needs z3"]
fn past_its_bound_a_rule_is_still_run() {
    let rule = "rule low_byte { prove up to 8 bits match (G_AND $d, $x, #255) apply replace $d with $x }";
    assert!(matches!(prove_text(rule).0[0].verdict, Verdict::Refuted(_)));
}

#[test]
#[ignore = "needs z3"]
fn only_sound_mutants_survive() {
    let program = compile(RIGHT);
    let (reports, _) = prove(&Prover::default(), &program, &mutants(&program, &rules(&program), usize::MAX));
    let survivors =
        reports.iter().filter(|report| !matches!(report.verdict, Verdict::Refuted(_) | Verdict::NeverFires));
    let mut survivors: Vec<_> = survivors.map(|report| report.name.as_str()).collect();
    survivors.sort_unstable();
    expect![[r#"
        15 mutants
        redundant_sext_inreg, line 3, with 2 for 1, its number 1
        select_to_and, line 7, without condition 1 of `s1`
        select_to_and, line 7, without condition 1 of `s1`"#]]
    .assert_eq(&format!("{} mutants\n{}", reports.len(), survivors.join("\n")));
}

#[test]
fn a_missing_solver_is_named() {
    let (program, prover) = (compile(RIGHT), Prover { solver: "no-such-solver".into(), ..Prover::default() });
    let error = prover.prove(&program, &rules(&program), &mut |_, _| Ok(())).unwrap_err();
    assert!(error.to_string().contains("cannot run the solver `no-such-solver`; install z3"), "{error}");
}
