//! The Rust half, with a snapshot written by hand in LLVM's place. `cargo xtask plugin --check` tries both halves.

use std::cell::RefCell;
use std::ptr;

use combiner_runtime::ir::{Inst, Stage};
use combiner_runtime::lang::{Attempt, Found};
use combiner_runtime::opcode::Opcode;
use combiner_runtime::pass::{Matcher, Pass, RuleInfo, RuleSet};
use combiner_runtime::target::Target;
use combiner_runtime::{Bits, Combiner, Predicate, Ty, op};

use crate::abi::{self, Action, Context, Kind, Operand, Text};
use crate::session::Session;

const PASS: &str = "aarch64-prelegalizer-combiner";

thread_local! {
    static ERRORS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

extern "C" fn report(_: Context, is_error: bool, message: Text<'_>) {
    ERRORS.with_borrow_mut(|errors| errors.extend(is_error.then(|| message.read().into_owned())));
}

extern "C" fn name(_: Context, _: u32) -> Text<'static> {
    Text::of("name")
}

extern "C" fn is_legal(_: Context, query: &abi::Query<'_>) -> bool {
    query.types[0].bits == 77
}

fn host_subtarget() -> abi::Subtarget<'static> {
    let features = vec![Text::of("fp-armv8"), Text::of("neon")].leak();
    abi::Subtarget { features: features[..].into(), banks: [][..].into(), context: Context(ptr::null()), is_legal }
}

fn open(targets: &[&'static Target], flags: &[String]) -> Session {
    let host = abi::Host { context: Context(ptr::null()), report, mnemonic_of: name, symbol_name: name };
    let mut session = Session::open(targets, host, "aarch64-linux-gnu", flags).unwrap();
    session.start();
    session.add_subtarget(&host_subtarget());
    session
}

/// Runs [`PASS`] on `%0 = OTHER; %1 = G_CONSTANT factor; %2 = G_MUL %0, %1; OTHER %2`.
fn multiply(session: &mut Session, factor: u64) -> Option<abi::Edits<'_>> {
    let instruction = |opcode: Opcode, results, operands| abi::Instruction {
        flags: 0,
        operands,
        opcode: opcode.0,
        results,
        accesses: 0,
    };
    let instructions = [(op::OTHER, 1, 1), (op::G_CONSTANT, 1, 2), (op::G_MUL, 1, 3), (op::OTHER, 0, 1)]
        .map(|(opcode, results, operands)| instruction(opcode, results, operands));
    let mut operands = [0, 1, 0, 2, 0, 1, 2].map(|value| Operand::new(Kind::Register, value));
    operands[2] = Operand::new(Kind::Integer, 0);
    let (types, words) = ([Ty::NONE, Ty::scalar(64)].map(abi::Type::from), [64, factor]);
    let registers = [10, 11, 12].map(|number| abi::Register { number, ty: 1, class: 0 });
    let snapshot = abi::Snapshot {
        name: Text::of("f"),
        types: types[..].into(),
        registers: registers[..].into(),
        blocks: [abi::Block { instructions: 4, successors: 0 }][..].into(),
        successors: [][..].into(),
        instructions: instructions[..].into(),
        operands: operands[..].into(),
        words: words[..].into(),
        accesses: [][..].into(),
        literals: [2][..].into(),
        doubts: [][..].into(),
        has_foreign_types: false,
        subtarget: 0,
        attributes: abi::Attributes {
            stage: abi::Stage::Generic,
            optimize_for_size: false,
            minimize_size: false,
            optimize_none: false,
            no_implicit_float: false,
            denormals_f32: abi::Denormals::Ieee,
            denormals: abi::Denormals::Ieee,
            ieee_mode: true,
            clamp_nan_to_zero: true,
        },
    };
    let pass = (0..).find(|&number| session.pass(number).unwrap().name == PASS).unwrap();
    session.combine(&snapshot, &[pass])
}

#[test]
fn only_what_changed_is_listed() {
    let mut session = open(gicombine::TARGETS, &[]);
    assert!(multiply(&mut session, 1001).is_none());

    let edits = multiply(&mut session, 8).unwrap();
    let built = Vec::from_iter(edits.instructions.iter().map(|edit| (edit.action, Opcode(edit.opcode), edit.before)));
    assert_eq!(built, [(Action::Build, op::G_CONSTANT, 3), (Action::Build, op::G_SHL, 3)]);
    assert_eq!((edits.words.items(), edits.erased.items(), edits.registers.len()), (&[64, 3][..], &[1, 2][..], 1));

    let edits = multiply(&mut session, 1).unwrap();
    let changed = Vec::from_iter(edits.instructions.iter().map(|edit| (edit.action, edit.instruction)));
    assert_eq!((changed, edits.operands.items()), (vec![(Action::Reread, 3)], &[Operand::new(Kind::Register, 0)][..]));
}

#[test]
fn flags_switch_rules_and_a_wrong_one_is_an_error() {
    assert!(multiply(&mut open(gicombine::TARGETS, &[format!("-{PASS}-disable-rule=*")]), 8).is_none());
    assert!(ERRORS.take().is_empty());
    open(gicombine::TARGETS, &["-o".into()]);
    assert!(ERRORS.take()[0].starts_with("in -gicombine-flags: unexpected argument '-o'"));
}

#[test]
fn a_panic_is_an_error_that_names_the_function_and_the_rule() {
    fn matcher(root: Inst, cx: &mut Combiner<'_>) -> bool {
        let mut found = Found::<1>::NONE;
        found.add(0);
        found.try_each(&[Attempt::new(1, 0, |_, _, _| panic!("on purpose"))], root, cx)
    }
    let shipped = gicombine::TARGETS[0];
    let like = shipped.rules.passes[0];
    let rule = |name| RuleInfo { name, ..like.rules[0] };
    let pass = Box::leak(Box::new(Pass {
        name: PASS,
        stages: Stage::Generic..=Stage::Generic,
        rules: vec![rule("sound"), rule("broken")].leak(),
        sieves: vec![combiner_runtime::sieve::Sieve::OPEN; shipped.rules.opcodes.len()].leak(),
        matchers: vec![Some(matcher as Matcher); shipped.rules.opcodes.len()].leak(),
        ..*like
    }));
    let rules = Box::leak(Box::new(RuleSet { passes: vec![&*pass].leak(), ..*shipped.rules }));
    assert!(multiply(&mut open(&[Box::leak(Box::new(Target { rules, ..*shipped }))], &[]), 8).is_none());
    let errors = ERRORS.take();
    assert!(
        errors[0].starts_with(&format!("in function `f`: the rule `broken` of `{PASS}` panicked at ")),
        "{errors:?}"
    );
    assert!(errors[0].ends_with(": on purpose"), "{errors:?}");
}

#[test]
fn llvm_is_asked_only_what_the_tables_do_not_know() {
    use combiner_runtime::target::{Action, Query};
    let live = crate::subtarget::LiveSubtarget::new(gicombine::TARGETS[0], "aarch64", &host_subtarget());
    let action =
        |ty| live.subtarget.action(&Query { opcode: "G_ADD", types: [ty, Ty::NONE, Ty::NONE, Ty::NONE], memory: None });
    let types = [Ty::scalar(32), Ty::scalar(77), Ty::scalar(78), Ty::scalar(77).scalable_vector(2)];
    assert_eq!(types.map(action), [Action::Legal, Action::Legal, Action::Other, Action::Other]);
}

#[test]
fn constants_types_and_predicates_come_back_the_same() {
    let mut random = fastrand::Rng::with_seed(5);
    for width in 1..300 {
        let parts = std::iter::repeat_with(|| Bits::new(random.u128(..), 128)).take(3);
        let (constant, mut words) = (parts.reduce(Bits::concat).unwrap().extract(0, width), Vec::new());
        abi::push_constant(&mut words, constant);
        assert_eq!((abi::read_constant(&words), words.len()), (constant, 1 + width.div_ceil(64) as usize));
        for lane in [Ty::scalar(width), Ty::pointer(random.u32(..999), width)] {
            for ty in [lane, lane.vector(random.u32(2..99)), lane.scalable_vector(random.u32(1..3))] {
                assert_eq!(Ty::from(abi::Type::from(ty)), ty);
            }
        }
    }
    Predicate::all().for_each(|predicate| assert_eq!(abi::read_predicate(abi::predicate_number(predicate)), predicate));
    assert_eq!([Predicate::EQ, Predicate::NE, Predicate::SLE].map(abi::predicate_number), [32, 33, 41]);
}
