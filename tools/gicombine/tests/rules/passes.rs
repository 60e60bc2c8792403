//! Random functions through every pass of every target.

use combine_dsl::Program;
use combine_dsl::program::Rule;
use combiner_runtime::ir::Inst;
use combiner_runtime::pass::Pass;
use combiner_runtime::text::describe;
use combiner_runtime::{Combiner, Engine, Observer, Switches, Visit};
use gicombine_examples::{Bench, Loaded};
use gicombine_interpreter::walk::walk;

use crate::{for_random_functions, seeds};

const RUNS: u64 = 8;

#[test]
fn passes_keep_behaviour_and_reach_a_fixed_point() {
    let bench = Bench::new(gicombine::TARGETS).unwrap();
    let (mut complaints, mut changed, mut finished) = (Vec::new(), 0, 0);
    for target in &bench.targets {
        for &pass in target.0.rules.passes {
            let switches = Switches::all(pass);
            complaints.extend(for_random_functions(&bench, target, pass, seeds(40), |loaded, setting| {
                let (mut engine, mut after, subtarget) =
                    (Engine::default(), loaded.function.clone(), loaded.interpreter.subtarget);
                let outcome = engine.run(&mut after, subtarget, pass, &switches);
                if !outcome.out_of_fuel.is_empty() {
                    return Err(format!("these rules loop: {:?}", outcome.out_of_fuel));
                }
                changed += u64::from(outcome.changed);
                for seed in (0..RUNS).filter(|_| outcome.changed) {
                    let compared = loaded.interpreter.compare(&loaded.function, &after, seed);
                    finished += u64::from(compared.map_err(|_| "behaviour changed; `-validate` says where")?);
                }
                let again = bench.load(setting, &loaded.body(&after), |mut again| {
                    engine.run(&mut again.function, subtarget, pass, &switches).changed
                });
                match again.map_err(|error| format!("the output is bad MIR: {error}"))? {
                    true if !pass.is_one_shot => Err("a second run changes the function".into()),
                    _ => Ok(()),
                }
            }));
        }
    }
    assert!(complaints.is_empty(), "{}", complaints.join("\n"));
    assert!(changed > 100 && 2 * finished > changed * RUNS, "{finished} runs of {changed} functions came to an end");
}

/// Sees every root, since an observed run has no sieves.
struct Bystander;

impl Observer for Bystander {
    fn before(&mut self, _: Inst, _: &mut Combiner<'_>) -> bool {
        true
    }

    fn after(&mut self, _: Inst, _: &Visit, _: &Combiner<'_>) {}
}

#[test]
fn sieves_keep_no_rule_from_firing() {
    let bench = Bench::new(gicombine::TARGETS).unwrap();
    let mut complaints = Vec::new();
    for target in &bench.targets {
        for &pass in target.0.rules.passes {
            let switches = Switches::all(pass);
            complaints.extend(for_random_functions(&bench, target, pass, seeds(40), |loaded, _| {
                let (mut sifted, mut whole) = (loaded.function.clone(), loaded.function.clone());
                let (mut engine, subtarget) = (Engine::default(), loaded.interpreter.subtarget);
                // The second time, the instructions are no longer numbered in layout order.
                for _ in 0..2 {
                    engine.run(&mut sifted, subtarget, pass, &switches);
                    engine.run_observed(&mut whole, subtarget, pass, &switches, &mut Bystander);
                }
                (loaded.body(&sifted) == loaded.body(&whole)).then_some(()).ok_or("a sieve changes the output".into())
            }));
        }
    }
    assert!(complaints.is_empty(), "{}", complaints.join("\n"));
}

#[test]
fn a_question_that_gave_up_is_asked_again_when_its_way_gets_shorter() {
    // The pointer is 40 steps and 40 copies from its source, and the copies are in a block that comes later.
    let step = |at| format!("    %c{at}:_(p0) = COPY %p{}\n    %p{at}:_(p0) = G_PTRMASK %c{at}, %mask\n", at - 1);
    let mir = format!(
        "name: f\nbody: |\n  bb.0:\n    %p0:_(p0) = COPY $x10\n    %to:_(p0) = COPY $x11\n    %mask:_(s64) = COPY $x12
    G_BR %bb.2\n  bb.1:\n    %v:_(s16) = G_LOAD %p40 :: (load (s16), align 1)
    G_STORE %v, %to :: (store (s16), align 1)\n    PseudoRET\n  bb.2:\n{}    G_BR %bb.1\n",
        (1..=40).map(step).collect::<String>()
    );
    let flags = ["-mtriple=riscv64", "-run-pass=riscv-prelegalizer-combiner"];
    let output = gicombine::combine(gicombine::TARGETS, &flags, &mir).unwrap().text;
    assert_eq!(output.matches("(load (s8)").count(), 2, "{output}");
}

#[test]
fn matchers_fire_the_first_rule_that_a_plain_walk_finds() {
    let bench = Bench::new(gicombine::TARGETS).unwrap();
    let (mut complaints, mut firings) = (Vec::new(), 0);
    for target @ (_, program) in &bench.targets {
        for &pass in target.0.rules.passes {
            let declared = |name| program.rules.iter().find(|rule| rule.name == name).unwrap();
            let rules: Vec<_> = pass.rules.iter().map(|rule| declared(rule.name)).collect();
            complaints.extend(for_random_functions(&bench, target, pass, seeds(25), |loaded, _| {
                let mut referee =
                    Referee { program, pass, rules: &rules, loaded, applying: Vec::new(), firings: 0, verdict: Ok(()) };
                let (mut function, subtarget) = (loaded.function.clone(), loaded.interpreter.subtarget);
                Engine::default().run_observed(&mut function, subtarget, pass, &Switches::all(pass), &mut referee);
                firings += referee.firings;
                referee.verdict
            }));
        }
    }
    assert!(complaints.is_empty(), "{}", complaints.join("\n"));
    assert!(firings > 200, "only {firings} firings");
}

struct Referee<'r> {
    program: &'r Program,
    pass: &'r Pass,
    rules: &'r [&'r Rule],
    loaded: &'r Loaded<'r>,
    /// The numbers of the rules that apply to the instruction being visited.
    applying: Vec<usize>,
    firings: usize,
    verdict: Result<(), String>,
}

impl Observer for Referee<'_> {
    fn before(&mut self, root: Inst, cx: &mut Combiner<'_>) -> bool {
        let mut applies = |rule: &Rule| {
            rule.variants
                .iter()
                .filter_map(|variant| walk(self.program, variant, root, cx))
                .any(|walk| walk.miss.is_none())
        };
        self.applying = (0..self.rules.len()).filter(|&number| applies(self.rules[number])).collect();
        true
    }

    fn after(&mut self, root: Inst, visit: &Visit, cx: &Combiner<'_>) {
        self.firings += usize::from(visit.fired.is_some());
        let may_decline = |number: usize| {
            Some(number) != visit.fired
                && (self.rules[number].is_native || visit.refusals.iter().any(|(refused, _)| *refused == number))
        };
        let expected = self.applying.iter().copied().find(|&number| !may_decline(number));
        if expected != visit.fired && self.verdict.is_ok() {
            let [expected, fired] =
                [expected, visit.fired].map(|rule| rule.map_or("none", |rule| self.pass.rules[rule].name));
            let root = describe(root, cx, self.loaded.reader);
            self.verdict = Err(format!("at `{root}` the walk finds {expected}, and the matcher fires {fired}"));
        }
    }
}
