//! The shipped rules, checked by running them.

mod examples;
mod externs;
mod hardware;
mod passes;
mod switches;
mod unruly;

use combine_dsl::Program;
use combiner_runtime::pass::Pass;
use combiner_runtime::target::Target;
use gicombine_examples::random::{self, Catalog, Genes, Mould, Shape};
use gicombine_examples::{Bench, Loaded, Machine, Setting};

/// The seeds of a property test: the first `count`, or the range in `GICOMBINE_SEEDS`, such as `0..5000`.
fn seeds(count: u64) -> std::ops::Range<u64> {
    let Ok(range) = std::env::var("GICOMBINE_SEEDS") else { return 0..count };
    let (start, end) = range.split_once("..").expect("GICOMBINE_SEEDS is a range");
    start.parse().unwrap()..end.parse().unwrap()
}

/// Calls `check` on a random function for each seed, made of the patterns of `pass` and of any opcodes.
/// Gives its complaints, each with a file that shows it.
fn for_random_functions(
    bench: &Bench,
    (target, program): &(&'static Target, Program),
    pass: &Pass,
    seeds: std::ops::Range<u64>,
    mut check: impl FnMut(&Loaded<'_>, &Setting) -> Result<(), String>,
) -> Vec<String> {
    let rules = program.rules.iter().filter(|rule| pass.rules.iter().any(|own| own.name == rule.name));
    let shapes: Vec<_> = rules
        .flat_map(|rule| rule.variants.iter().map(|variant| Shape::new(program, variant.clone(), variant)))
        .collect();
    let (catalog, machines) = (Catalog::default(), Machine::known(target));
    let opcodes = random::opcode_shapes();
    let [own, opcodes] = [&shapes, &opcodes].map(|shapes| Vec::from_iter(shapes.iter().map(Mould::new)));
    let moulds: Vec<_> = own.iter().cycle().take(own.len().max(3 * opcodes.len())).chain(&opcodes).collect();
    let (mut complaints, mut refusals) = (Vec::new(), Vec::new());
    for seed in seeds.clone() {
        let mut genes = Genes::wild(pass.name.bytes().fold(seed, |seed, byte| seed.wrapping_mul(31) ^ u64::from(byte)));
        let (setting, bank) = random::setting(&mut genes, target, pass, &machines).unwrap();
        let body = random::function(&catalog, &moulds, &mut genes, bank);
        // Random operands do not always meet an opcode's `requires`.
        let checked = bench.load(&setting, &body, |function| check(&function, &setting));
        let Ok(checked) = checked.map_err(|error| refusals.push(error.to_string())) else { continue };
        complaints.extend(checked.err().map(|complaint| {
            let Machine { triple, cpu, features } = &setting.machine;
            let flags = format!("-mtriple={triple} -mcpu={cpu} -mattr={features} -run-pass={}", pass.name);
            format!("# seed {seed}: {complaint}\n# {flags}\n{}", setting.file(&body))
        }));
    }
    assert!(2 * refusals.len() < seeds.count(), "too many functions are ill-formed:\n{}", refusals.join("\n"));
    complaints
}
