//! The opcodes' meanings against the outside: one instruction at a time is interpreted, and compiled by llc and run.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use combine_dsl::program::{Opcode, OperandKind};
use combiner_runtime::generated::OPCODES;
use combiner_runtime::ir::{Function, Operand};
use combiner_runtime::{Bits, Ty, op};
use fastrand::Rng;
use gicombine_examples::random::{Catalog, Genes, Mould, Shape, Sketch, opcode_shapes};
use gicombine_examples::{Bench, Machine, Setting};
use gicombine_interpreter::{Cell, Ending, Memory, Side};
use gicombine_prover::sample::interesting;

use crate::seeds;

/// Where a function finds its operands and leaves its results, each in a slot.
const BASE: u32 = 0x4000_0000;
const SLOT: u32 = 16;
const SIZE: u32 = 24 * SLOT;
/// How many functions there are for an opcode, and how often each runs.
const CASES: usize = 8;
const RUNS: usize = 24;

/// The opcodes that neither back end compiles at the types here, or whose result is all open.
/// The last three are gaps: no random case of theirs gets as far as a comparison.
const UNCHECKED: &[&str] = &[
    "G_IMPLICIT_DEF",
    "G_BUILD_VECTOR_TRUNC",
    "G_SPLAT_VECTOR",
    "G_VSCALE",
    "G_FMINNUM_IEEE",
    "G_FMAXNUM_IEEE",
    "G_VECREDUCE_ADD",
    "G_UBFX",
    "G_SBFX",
];

struct Computer {
    arch: &'static str,
    features: &'static str,
    ret: &'static str,
    has_vectors: bool,
}

/// Without Zbb, LLVM 22 expands a 64-bit `G_BSWAP` with a wrong mask.
const COMPUTERS: [Computer; 2] = [
    Computer { arch: "aarch64", features: "+fullfp16", ret: "RET_ReallyLR", has_vectors: true },
    Computer { arch: "riscv64", features: "+m,+a,+f,+d,+zbb", ret: "PseudoRET", has_vectors: false },
];

/// One instruction between loads and stores, with memory before it and what the interpreter allows after it.
struct Case {
    opcode: String,
    body: Vec<String>,
    runs: Vec<(Vec<u8>, Vec<Cell>)>,
}

#[test]
#[ignore = "it needs llc, qemu and cross compilers: `cargo xtask ci meanings`"]
fn meanings_agree_with_llc_and_qemu() {
    let (bench, folder) = (Bench::new(gicombine::TARGETS).unwrap(), tempfile::tempdir().unwrap());
    let (mut checked, mut complaints) = (BTreeMap::new(), Vec::new());
    for computer in &COMPUTERS {
        let cases = computer.cases(&bench);
        let mut objects = Vec::new();
        let compiled = computer.compile(&Vec::from_iter(cases.iter().enumerate()), folder.path(), &mut objects);
        let printed = computer.run(&compiled, &objects, folder.path());
        let mut outputs = printed.chunks(SIZE as usize);
        for (_, case) in &compiled {
            let runs: Vec<_> = case.runs.iter().map(|run| (run, outputs.next().unwrap())).collect();
            for ((input, allowed), output) in runs {
                let exactly = |byte: &u8| Cell::exactly(Bits::new((*byte).into(), 8));
                if let Some(at) = allowed.iter().zip(output).position(|(allowed, byte)| !allowed.allows(exactly(byte)))
                {
                    let (body, input) = (case.body.join("\n"), Vec::from_iter(input.chunks(SLOT as usize).take(4)));
                    let (arch, is, allowed) = (computer.arch, output[at], allowed[at]);
                    complaints
                        .push(format!("{arch}: byte {at} is {is:#x}, not {allowed}, from {input:02x?} and\n{body}"));
                    break;
                }
                let is_computed = |(cell, byte): (&Cell, &u8)| !cell.allows(exactly(byte));
                *checked.entry(case.opcode.clone()).or_insert(0) +=
                    usize::from(allowed.iter().zip(input).any(is_computed));
            }
        }
        println!("{}: llc compiled {} of {} functions", computer.arch, compiled.len(), cases.len());
    }
    assert!(complaints.is_empty(), "{}", complaints.join("\n\n"));
    checked.retain(|_, runs| *runs > 0);
    println!("{} runs of {} opcodes agree", checked.values().sum::<usize>(), checked.len());
    let opcodes = opcode_shapes().into_iter().map(|shape| shape.program[shape.variant.root().opcode].name.clone());
    let unchecked: Vec<_> =
        opcodes.filter(|name| !checked.contains_key(name) && !UNCHECKED.contains(&name.as_str())).collect();
    assert!(unchecked.is_empty(), "these opcodes were never compared: {unchecked:?}");
}

impl Computer {
    fn cases(&self, bench: &Bench) -> Vec<Case> {
        let s = Ty::scalar;
        let mut types = vec![s(32), s(64), s(1), s(16), s(8), Ty::pointer(0, 64)];
        let vectors = [
            s(32).vector(4),
            s(16).vector(8),
            s(64).vector(2),
            s(16).vector(4),
            s(8).vector(8),
            s(32).vector(2),
            s(1).vector(4),
        ];
        types.extend(vectors.into_iter().filter(|_| self.has_vectors));
        let machine = Machine { triple: self.arch.into(), cpu: String::new(), features: self.features.into() };
        let (setting, catalog, mut cases) = (Setting { machine, ..Setting::default() }, Catalog::default(), Vec::new());
        for shape in opcode_shapes() {
            let shape = Shape { types: types.clone(), ..shape };
            let (mould, opcode) = (Mould::new(&shape), &shape.program[shape.variant.root().opcode]);
            let bodies = seeds(2000).filter_map(|seed| {
                let mut genes = Genes::wild(seed).with_plain_kinds(&["use", "flag", "ordering", "align"]);
                let mut sketch = Sketch::new(&catalog, &mut genes);
                sketch.add(&mould, "")?;
                let body = sketch.finish("_");
                let is_constant = |line: &&String| line.contains("CONSTANT ") && !line.contains("(p0)");
                let others = body
                    .iter()
                    .filter(|line| line.contains("G_") || line.contains("COPY"))
                    .filter(|line| !is_constant(line));
                (others.count() <= 1).then_some(body)
            });
            let (first, mut seen) = (cases.len(), BTreeSet::new());
            for body in bodies.filter(|body| seen.insert(body.clone())) {
                if cases.len() == first + CASES {
                    break;
                }
                let case = bench.load(&setting, &body, |loaded| {
                    let function = &loaded.function;
                    is_natural(opcode, function).then(|| through_memory(&body, function))
                });
                let Ok(Some((body, inputs))) = case else { continue };
                let mut rng = Rng::with_seed(cases.len() as u64);
                let runs = bench.load(&setting, &body, |loaded| {
                    let run = |_| {
                        let (input, mut memory) = (input(&inputs, opcode.memory.is_some(), &mut rng), Memory::new(0));
                        let cells: Vec<_> =
                            input.iter().map(|byte| Cell::exactly(Bits::new((*byte).into(), 8))).collect();
                        memory.write(0, Bits::new(BASE.into(), 64), &cells);
                        let run = loaded.interpreter.run_in(memory, &loaded.function, Side::Before, 0);
                        (run.ending == Ending::Finished)
                            .then(|| (input, run.memory.read(0, Bits::new(BASE.into(), 64), SIZE)))
                    };
                    (0..RUNS).filter_map(run).collect()
                });
                cases.push(Case { opcode: opcode.name.clone(), body, runs: runs.unwrap() });
            }
        }
        cases
    }

    /// Gives the cases that GlobalISel takes. llc may crash on one that it does not, so a batch that fails is halved.
    fn compile<'c>(
        &self,
        cases: &[(usize, &'c Case)],
        folder: &Path,
        objects: &mut Vec<String>,
    ) -> Vec<(usize, &'c Case)> {
        let function = |(number, case): &(usize, &Case)| {
            let lines: String = case.body.iter().map(|line| format!("    {line}\n")).collect();
            format!("---\nname: f{number}\ntracksRegLiveness: true\nbody: |\n  bb.0:\n{lines}    {}\n...\n", self.ret)
        };
        fs::write(folder.join("cases.mir"), cases.iter().map(function).collect::<String>()).unwrap();
        let object = format!("{}.o", objects.len());
        let output = Command::new("timeout")
            .arg("60")
            .arg(std::env::var_os("LLC").unwrap_or("llc-22".into()))
            .args([
                "-O0",
                "-global-isel",
                "-global-isel-abort=2",
                "-start-before=legalizer",
                "-filetype=obj",
                "cases.mir",
            ])
            .args([
                format!("-mtriple={}-linux-gnu", self.arch),
                format!("-mattr={}", self.features),
                format!("-o={object}"),
            ])
            .env("LLVM_DISABLE_SYMBOLIZATION", "1")
            .current_dir(folder)
            .output()
            .expect("cannot run llc");
        let log = String::from_utf8_lossy(&output.stderr);
        if output.status.success() {
            objects.push(object);
            return cases
                .iter()
                .filter(|(number, _)| !log.contains(&format!("fallback path for f{number}\n")))
                .copied()
                .collect();
        }
        assert!(output.status.code().is_none_or(|code| !(124..128).contains(&code)), "llc hangs or is missing: {log}");
        if let [(_, case)] = cases {
            println!(
                "{}: llc fails on {}",
                self.arch,
                case.body.iter().find(|line| line.contains(&case.opcode)).unwrap()
            );
        }
        let halves = cases.chunks(cases.len().div_ceil(2)).filter(|_| cases.len() > 1);
        halves.flat_map(|half| self.compile(half, folder, objects)).collect()
    }

    /// Memory after each run of each case.
    fn run(&self, cases: &[(usize, &Case)], objects: &[String], folder: &Path) -> Vec<u8> {
        let names: Vec<_> = cases.iter().map(|(number, _)| format!("f{number}")).collect();
        let table = format!(
            "void {}(void);\nvoid (*const functions[])(void) = {{{}}};",
            names.join("(void), "),
            names.join(",")
        );
        fs::write(folder.join("main.c"), [include_str!("hardware.c"), &table].concat()).unwrap();
        let requests = cases.iter().zip(0u32..).flat_map(|((_, case), index)| {
            case.runs.iter().flat_map(move |(input, _)| [&index.to_le_bytes()[..], input].concat())
        });
        fs::write(folder.join("requests"), Vec::from_iter(requests)).unwrap();
        let succeed = |command: &mut Command| {
            let output = command.current_dir(folder).output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
            assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
            output.stdout
        };
        let flags = [format!("-DBASE={BASE}"), format!("-DSIZE={SIZE}")];
        succeed(
            Command::new(format!("{}-linux-gnu-gcc", self.arch))
                .args(flags)
                .args(objects)
                .args(["main.c", "-static", "-lm"]),
        );
        succeed(
            Command::new(format!("qemu-{}", self.arch))
                .arg("./a.out")
                .stdin(File::open(folder.join("requests")).unwrap()),
        )
    }
}

/// Whether the instruction has types that IR could give it. llc fails in many ways on others that its verifier allows.
fn is_natural(opcode: &Opcode, function: &Function) -> bool {
    let mut insts = function.blocks().flat_map(|block| function.insts(block));
    let Some(inst) = insts.find(|&inst| OPCODES[usize::from(function.opcode(inst).0)].name == opcode.name) else {
        return false;
    };
    let info = OPCODES[usize::from(function.opcode(inst).0)];
    let types = info.types(function.operands(inst), function).unwrap();
    let is_compare = opcode.operands.iter().any(|operand| operand.kind == OperandKind::Predicate);
    let is_trivial =
        |operand: &Operand| operand.as_predicate().is_some_and(|it| matches!(it.spelling(), "true" | "false"));
    let is_unusual = match function.opcode(inst) {
        op::G_FCMP => function.operands(inst).iter().any(is_trivial),
        op::G_UNMERGE_VALUES => types[1].is_vector() && types[0].elem() != types[1].elem(),
        op::G_UBFX | op::G_SBFX => (2..4).any(|at| function.constant_below(function.value(inst, at), 32).is_none()),
        op::G_BSWAP => types[0].bits() == 8,
        op::G_IS_FPCLASS => types[1].bits() == 8,
        _ => function.memory(inst).iter().any(|access| access.ty.bits() % 8 != 0),
    };
    !is_unusual
        && opcode.types.iter().zip(types).all(|(var, ty)| {
            let is_shaped = opcode.requires.is_some() || ty.has_shape_of(types[0]);
            is_shaped
                && match opcode.frame[*var].name.as_str() {
                    "P" => ty.is_pointer(),
                    "C" => ty.bits() == 1,
                    "D" if is_compare => ty.bits() == 1,
                    "S" => ty == types[0],
                    "I" => ty == Ty::scalar(64),
                    _ => !ty.is_pointer() && ty.bits() > 1,
                }
        })
}

/// The body with a load for each result of `INPUT` and a store for each operand of `OUTPUT`, and the inputs' types.
fn through_memory(body: &[String], function: &Function) -> (Vec<String>, Vec<Ty>) {
    let (mut lines, mut inputs, mut slots) = (Vec::new(), Vec::new(), (BASE..).step_by(SLOT as usize));
    for (line, inst) in body.iter().zip(function.blocks().flat_map(|block| function.insts(block))) {
        if function.opcode(inst) != op::OTHER {
            lines.push(line.clone());
            continue;
        }
        let registers = line.trim_end_matches(" = INPUT").trim_start_matches("OUTPUT ").split(", ");
        for ((register, operand), slot) in registers.zip(function.operands(inst)).zip(&mut slots) {
            let ty = function.ty(operand.value());
            lines.push(format!("%at{slot}:_(p0) = G_CONSTANT i64 {slot}"));
            lines.push(if line.ends_with("INPUT") {
                inputs.push(ty);
                format!("{register} = G_LOAD %at{slot} :: (load ({ty}))")
            } else {
                format!("G_STORE {register}, %at{slot} :: (store ({ty}))")
            });
        }
    }
    (lines, inputs)
}

/// Memory with a value of each type in its slot. A pointer that is accessed leads to the last slot.
fn input(types: &[Ty], is_accessed: bool, rng: &mut Rng) -> Vec<u8> {
    let mut memory: Vec<_> = (0..SIZE).map(|_| rng.u8(..)).collect();
    for (ty, slot) in types.iter().zip(memory.chunks_mut(SLOT as usize)) {
        let lanes = (0..ty.lanes()).map(|_| interesting(rng, ty.bits())).reduce(Bits::concat).unwrap();
        slot.copy_from_slice(
            &if is_accessed && ty.is_pointer() { (BASE + SIZE - SLOT).into() } else { lanes.low() }.to_le_bytes(),
        );
    }
    memory
}
