//! Random functions, made of the patterns of rules so that rules have something to do.
//!
//! Every choice is drawn from [`Genes`] by name and has a plain answer, so a function can be changed a little, or
//! made as plain as it can be.

mod genes;
mod mould;
mod operands;
mod sketch;

use combiner_runtime::ir::Stage;
use combiner_runtime::pass::Pass;
use combiner_runtime::target::Target;
pub use genes::Genes;
pub use mould::{Catalog, Mould, Shape, opcode_shapes};
pub use sketch::Sketch;

use crate::bench::{Machine, Setting};

const ATTRIBUTES: &[&str] = &["optsize", "minsize", "noimplicitfloat", "\"denormal-fp-math\"=\"preserve-sign\""];
/// What AMDGPU keeps in a function's header.
const MODES: &[&str] = &[
    "ieee",
    "dx10-clamp",
    "fp32-input-denormals, fp32-output-denormals",
    "fp64-fp16-input-denormals, fp64-fp16-output-denormals",
];

/// A setting for `pass` on one of `machines`, and the bank that registers are on.
pub fn setting(
    genes: &mut Genes,
    target: &Target,
    pass: &Pass,
    machines: &[Machine],
) -> Option<(Setting, &'static str)> {
    let mut setting = Setting { machine: genes.pick("machine", 60, machines)?.clone(), ..Setting::default() };
    if let Some(attribute) = genes.draw("attribute", 20).and_then(|mut rng| rng.choice(ATTRIBUTES)) {
        setting.module.push(format!("define void @f() {attribute} {{ unreachable }}"));
    }
    if setting.machine.triple.starts_with("amdgcn") {
        let cleared = MODES.iter().filter(|mode| genes.draw(mode, 15).is_some()).flat_map(|mode| mode.split(", "));
        let cleared: Vec<_> = cleared.map(|bit| format!("    {bit}: false")).collect();
        if !cleared.is_empty() {
            setting.keys.extend(["machineFunctionInfo:".into(), "  mode:".into()].into_iter().chain(cleared));
        }
    }
    if pass.stages.contains(&Stage::Generic)
        && pass.stages.contains(&Stage::Legalized)
        && genes.draw("legalized", 15).is_some()
    {
        setting.keys.push("legalized: true".into());
    }
    let has_banks = *pass.stages.start() == Stage::BanksSelected;
    Some((setting, if has_banks { genes.pick("bank", 70, target.banks)? } else { "_" }))
}

/// The body of a function of a few of `moulds`, which feed each other. Some have a branch or a loop.
pub fn function(catalog: &Catalog, moulds: &[&Mould<'_>], genes: &mut Genes, bank: &str) -> Vec<String> {
    let mut rng = genes.draw("layout", 100).unwrap_or_else(|| fastrand::Rng::with_seed(0));
    let (has_blocks, loops) = (rng.u8(..4) == 0, rng.bool());
    let mut sketch = Sketch::new(catalog, genes);
    let mut fill = |sketch: &mut Sketch<'_>, block: char| {
        for index in 0..rng.usize(1..if has_blocks { 3 } else { 5 }) {
            rng.choice(moulds).and_then(|mould| sketch.add(mould, &format!("{block}{index}_")));
        }
    };
    fill(&mut sketch, 'a');
    if has_blocks {
        sketch.side_block(loops, |sketch| fill(sketch, 'b'));
        fill(&mut sketch, 'c');
    }
    sketch.finish(bank)
}
