//! Each extern's answers against its contract, which is all that proofs assume of it. So known bits and sign bits are
//! checked against the values that registers really hold.

use std::collections::BTreeMap;

use combine_dsl::program::{Definition, FunctionId, Sort};
use combiner_runtime::ir::{Function, Value};
use combiner_runtime::lang::dynamic::Datum;
use combiner_runtime::{Combiner, Predicate, Switches, Ty};
use fastrand::Rng;
use gicombine_examples::Bench;
use gicombine_interpreter::{Side, call_extern, show};
use gicombine_prover::sample::interesting;

use crate::{for_random_functions, seeds};

#[test]
fn externs_keep_their_contracts() {
    let bench = Bench::new(gicombine::TARGETS).unwrap();
    let (mut complaints, mut verdicts, mut rng) = (Vec::new(), BTreeMap::new(), Rng::with_seed(0));
    for target @ (_, program) in &bench.targets {
        let pass = *target.0.rules.passes.iter().max_by_key(|pass| pass.rules.len()).unwrap();
        let functions = program.functions.iter().enumerate();
        let externs = functions
            .filter(|(_, function)| matches!(function.definition, Definition::Extern { contract: Some(_), .. }));
        complaints.extend(for_random_functions(&bench, target, pass, seeds(60), |loaded, _| {
            let (function, switches) = (&loaded.function, Switches::all(pass));
            let runs =
                [1, 2, 7].map(|kind| loaded.interpreter.run(function, Side::After, 8 * rng.u64(..1 << 32) + kind));
            let mut cx = Combiner::new(function.clone(), loaded.interpreter.subtarget, pass, &switches);
            for (id, declared) in externs.clone() {
                let verdicts = verdicts.entry(declared.name.as_str()).or_insert(0);
                for value in (0..function.value_count() as u32).map(Value) {
                    let parameters = declared.frame.vars[..declared.arity].iter();
                    let arguments: Vec<_> =
                        parameters.map(|parameter| argument(&parameter.sort, value, function, &mut rng)).collect();
                    let Some(answer) = call_extern(&declared.name, &arguments, &mut cx) else { continue };
                    for run in &runs {
                        match loaded.interpreter.meets_contract(FunctionId(id), (&arguments, &answer), &cx, run) {
                            Some(true) => *verdicts += 1,
                            Some(false) => {
                                let [arguments, answer] =
                                    [Datum::List(arguments), answer].map(|it| show(&it, &cx, loaded.reader));
                                let held = Vec::from_iter(run.registers[value.index()].iter().map(ToString::to_string));
                                return Err(format!("{} of {arguments} is {answer}, with {held:?}", declared.name));
                            }
                            None => {}
                        }
                    }
                    cx.forget_drafts();
                }
            }
            Ok(())
        }));
    }
    assert!(complaints.is_empty(), "{}", complaints.join("\n"));
    let unchecked: Vec<_> = verdicts.into_iter().filter(|(_, count)| *count == 0).map(|(name, _)| name).collect();
    assert_eq!(unchecked, ["vscale"], "only what is known at run time may never answer");
}

/// An argument that suits a question about `value`.
fn argument(sort: &Sort, value: Value, function: &Function, rng: &mut Rng) -> Datum {
    let ty = function.ty(value);
    match sort {
        Sort::Reg => Datum::Reg(value),
        Sort::Bool => Datum::Bool(rng.bool()),
        Sort::Int => Datum::Int(rng.i128(0..3) * i128::from([1, 8, ty.bits(), ty.bits()][rng.usize(..4)])),
        Sort::Const => Datum::Const(interesting(rng, ty.bits())),
        Sort::Type => {
            let other = function.ty(Value(rng.u32(..function.value_count() as u32)));
            Datum::Type([ty, ty.elem(), ty.elem(), other, Ty::scalar(8 << rng.u32(..4))][rng.usize(..5)])
        }
        Sort::Predicate => Datum::Predicate(rng.choice(Vec::from_iter(Predicate::all())).unwrap()),
        Sort::Opcode => Datum::Opcode(function.def_opcode(value)),
        // The registers of one type that stand together in the defining instruction.
        Sort::List(element) if **element == Sort::Reg => {
            let inst = function.def(value);
            let operands = if rng.bool() { function.results(inst) } else { function.sources(inst) };
            let mut values: Vec<_> = operands.iter().filter_map(|operand| operand.as_value()).collect();
            let first = *values.first().unwrap_or(&value);
            values.retain(|value| function.ty(*value) == function.ty(first));
            Datum::List(if values.is_empty() { vec![value] } else { values }.into_iter().map(Datum::Reg).collect())
        }
        Sort::List(element) => Datum::List((0..ty.lanes()).map(|_| argument(element, value, function, rng)).collect()),
        Sort::Text | Sort::Inst | Sort::Opaque | Sort::Tuple(_) => panic!("no contract took a `{sort}` until now"),
    }
}
