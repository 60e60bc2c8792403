//! Rules that the checker and the prover would refuse, written in Rust: a pair that loops, and one that is wrong.

use combiner_runtime::lang::{Attempt, Combiner, Found, Inst, Opcode, Pass, RuleInfo, RuleSet, require};
use combiner_runtime::op;
use combiner_runtime::pass::Matcher;
use combiner_runtime::target::Target;

const MIR: &str = "name: f
body: |
  bb.0:
    %x:_(s32) = COPY $w0
    %c:_(s32) = G_CONSTANT i32 5
    %sum:_(s32) = G_ADD %x, %c
    %half:_(s32) = G_ASHR %sum, %c
    $w0 = COPY %half
";

/// `x OP c` is `x OTHER -c`.
fn flip(root: Inst, _: u32, cx: &mut Combiner<'_>) -> Option<()> {
    let (result, left, right) = (cx.value(root, 0), cx.value(root, 1), cx.value(root, 2));
    let (ty, other) = (cx.ty(result), if cx.opcode(root) == op::G_ADD { op::G_SUB } else { op::G_ADD });
    let negated = cx.constant(ty, &[-cx.splat(right, false)?], false)?;
    let new = cx.build(other, ty, &[left, negated])?;
    cx.replace(result, new).and_then(|()| cx.commit_rule())
}

fn forget_sign(root: Inst, _: u32, cx: &mut Combiner<'_>) -> Option<()> {
    let (result, operands) = (cx.value(root, 0), [cx.value(root, 1), cx.value(root, 2)]);
    require(cx.splat(operands[1], false).is_some())?;
    let new = cx.build(op::G_LSHR, cx.ty(result), &operands)?;
    cx.replace(result, new).and_then(|()| cx.commit_rule())
}

const ATTEMPTS: [Attempt; 3] = [Attempt::new(0, 0, flip), Attempt::new(1, 0, flip), Attempt::new(2, 0, forget_sign)];
const ROOTS: [Opcode; 3] = [op::G_ADD, op::G_SUB, op::G_ASHR];

fn matcher(root: Inst, cx: &mut Combiner<'_>) -> bool {
    let mut found = Found::<1>::NONE;
    found.add(ROOTS.iter().position(|opcode| *opcode == cx.opcode(root)).unwrap());
    found.try_each(&ATTEMPTS, root, cx)
}

/// Runs a pass of those rules on AArch64.
fn combine(flags: &[&str]) -> anyhow::Result<gicombine::Combined> {
    let real = &gicombine_aarch64::TARGET;
    let model = *real.rules.passes.iter().find(|pass| pass.name == "aarch64-prelegalizer-combiner").unwrap();
    let rules =
        ["add_to_sub", "sub_to_add", "forget_sign"].map(|name| RuleInfo { name, is_required: false, ..model.rules[0] });
    let matchers = (0..real.rules.opcodes.len() as u16)
        .map(|opcode| ROOTS.contains(&Opcode(opcode)).then_some(matcher as Matcher));
    let (rules, matchers, stages) = (Vec::leak(rules.into()), Vec::leak(matchers.collect()), model.stages.clone());
    let sieves = vec![combiner_runtime::sieve::Sieve::OPEN; real.rules.opcodes.len()].leak();
    let pass = &*Box::leak(Box::new(Pass { name: "unruly", rules, matchers, sieves, stages, ..*model }));
    let rules = Box::leak(Box::new(RuleSet { passes: Vec::leak(vec![pass]), ..*real.rules }));
    let target = Box::leak(Box::new(Target { rules, ..*real }));
    gicombine::combine(
        &[target],
        &[&["-mtriple=aarch64", "-run-pass=unruly", "-verify-machineinstrs"], flags].concat(),
        MIR,
    )
}

#[test]
fn fuel_stops_a_loop_names_its_rules_and_leaves_correct_code() {
    let combined = combine(&["-unruly-disable-rule=forget_sign", "-validate"]).unwrap();
    let [warning] = &combined.warnings[..] else { panic!("{:?}", combined.warnings) };
    let (cause, rules) = warning.rsplit_once(": ").unwrap();
    assert_eq!(cause, "`unruly` gave up on `f`, where these rules kept firing");
    assert!(["add_to_sub, sub_to_add", "sub_to_add, add_to_sub"].contains(&rules), "{rules}");
    assert!(combined.text.contains("G_ASHR %sum, %c"), "{}", combined.text);
}

#[test]
fn validation_names_the_first_firing_that_changes_behaviour() {
    let error = combine(&["-unruly-disable-rule=1", "-validate"]).unwrap_err().to_string();
    let lines: Vec<_> = error.lines().collect();
    let firing = [
        "a rule changed the behaviour of `f`:",
        "#2 forget_sign in f, unruly",
        "- %half(s32) = G_ASHR %sum, %c",
        "+ %half(s32) = G_LSHR %sum, %c",
    ];
    assert_eq!(lines[..4], firing);
    assert!(
        lines[4].starts_with("at `COPY %half ...`, operand 0 was 0xf") && lines[4].contains(", with %x = 0x"),
        "{error}"
    );
}
