//! `cargo xtask search`: finds the commonest shapes that survive our passes, and proves cheaper equivalents of them.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use rayon::prelude::*;
use xshell::cmd;

use super::shape::{Dataflow, OPERATIONS, Tree, extend};
use super::{bodies, final_mir};
use crate::corpus::Selection;
use crate::product::Product;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    selection: Selection,
    /// How many of the commonest shapes to search.
    #[arg(long, default_value_t = 300)]
    shapes: usize,
    /// Also list the shapes for which nothing was found.
    #[arg(long)]
    all: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let product = Product::find(options.selection.tool.as_deref())?;
    let mut counts = HashMap::<_, usize>::new();
    for job in options.selection.jobs(&product)? {
        for (_, body) in bodies(&final_mir(&job)?) {
            Dataflow::read(body).shapes().for_each(|shape| *counts.entry(shape).or_default() += 1);
        }
    }
    let mut shapes: Vec<_> = counts.into_iter().map(|(shape, count)| (Reverse(count), shape)).collect();
    shapes.sort();
    shapes.truncate(options.shapes);
    let report = |(rank, (Reverse(count), (width, shape))): (usize, &(Reverse<usize>, (u32, Tree)))| {
        for candidate in candidates(shape, *width).take(3) {
            let (pattern, rewrite) = (shape.defining(&format!("$d:s{width}")), candidate.defining("$d"));
            let rule =
                format!("/// Seen {count} times.\nrule found_{rank} {{\n  match {pattern}\n  apply {rewrite}\n}}\n\n");
            if is_proved(&product, &rule)? {
                return Ok(rule);
            }
        }
        Ok(if options.all { format!("// Seen {count} times at s{width}: {shape}\n") } else { String::new() })
    };
    print!("{}", shapes.par_iter().enumerate().map(report).collect::<Result<String>>()?);
    Ok(())
}

fn is_proved(product: &Product, rule: &str) -> Result<bool> {
    let (shell, gicombine) = (crate::shell()?, &product.path);
    let scratch = shell.create_temp_dir()?;
    let file = scratch.path().join("found.rules");
    shell.write_file(&file, rule)?;
    Ok(cmd!(shell, "{gicombine} prove -j1 {file}").quiet().ignore_status().output()?.status.success())
}

/// The trees with fewer operations that agree with `shape` on some inputs, smallest first.
fn candidates(shape: &Tree, width: u32) -> impl Iterator<Item = Tree> {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut input =
        |round: usize| if round % 4 == 3 { rng.i64(..) & 15 } else { rng.i64(..) >> (round % 2 * rng.usize(..64)) };
    let inputs = (0..256).map(|round| [(); 4].map(|()| input(round)));
    let samples: Vec<_> = inputs.filter_map(|inputs| Some((inputs, shape.value(&inputs, width)?))).collect();

    let leaves = leaves(shape, width);
    let single: Vec<_> = leaves.iter().flat_map(|left| joined(left, &leaves)).collect();
    let deep = if shape.operations() > 2 { single.clone() } else { Vec::new() };
    let smallest = leaves.clone().into_iter().chain(single);
    smallest.chain(deep.into_iter().flat_map(move |inner| joined(&inner, &leaves))).filter(move |candidate| {
        !samples.is_empty() && samples.iter().all(|(inputs, value)| candidate.value(inputs, width) == Some(*value))
    })
}

/// Every operation on `tree` and a leaf, both ways round.
fn joined(tree: &Tree, leaves: &[Tree]) -> Vec<Tree> {
    let both_ways = |operation, leaf| [Tree::join(operation, tree, leaf), Tree::join(operation, leaf, tree)];
    (0..OPERATIONS.len())
        .flat_map(|operation| leaves.iter().flat_map(move |leaf| both_ways(operation, leaf)))
        .flatten()
        .collect()
}

/// The shape's inputs and constants, the constants that two of those make, and its values at the extremes.
fn leaves(shape: &Tree, width: u32) -> Vec<Tree> {
    let mut leaves = BTreeSet::from_iter(shape.leaves());
    let constants: Vec<_> =
        leaves.iter().filter_map(|leaf| if let Tree::Constant(value) = leaf { Some(*value) } else { None }).collect();
    for (&a, &b) in constants.iter().flat_map(|a| constants.iter().map(move |b| (a, b))) {
        let made = [
            a.wrapping_add(b),
            a.wrapping_sub(b),
            a.wrapping_mul(b),
            a & b,
            a.wrapping_shl(b as u32),
            i64::from(width).wrapping_sub(a),
        ];
        leaves.extend(made.map(|value| Tree::Constant(extend(value, width))));
    }
    leaves.extend([0, 1, -1].into_iter().filter_map(|input| shape.value(&[input; 4], width)).map(Tree::Constant));
    leaves.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::{Dataflow, candidates};

    #[test]
    fn two_shifts_are_found_to_be_a_mask() {
        let body = "%1:_(s32) = G_CONSTANT i32 4\n%2:_(s32) = G_SHL %0, %1\n%3:_(s32) = G_LSHR %2, %1\n";
        let (width, shape) = Dataflow::read(body).shapes().next().unwrap();
        assert_eq!(candidates(&shape, width).next().unwrap().to_string(), "(G_AND $x, #268435455)");
    }
}
