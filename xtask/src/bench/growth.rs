//! `cargo xtask growth`: times the command on functions of awkward shapes, at two sizes, to show any quadratic corner.

use std::fmt::Write;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use xshell::cmd;

use super::pass_seconds;
use crate::process::capture;
use crate::product::Product;

#[derive(clap::Args)]
pub struct Options {
    /// The shapes to time; all of them by default.
    #[arg(value_parser = SHAPES.each_ref().map(|shape| shape.name))]
    shapes: Vec<String>,
    /// The steps of the smaller function. The larger has ten times as many.
    #[arg(long, default_value_t = 20_000)]
    steps: usize,
    /// The gicombine command to use, in place of a fresh release build.
    #[arg(long, value_name = "PATH")]
    tool: Option<PathBuf>,
}

/// A function made of one step, repeated. In it `{i}` is the step's number, `{h}` the one before and `{j}` the next.
struct Shape {
    name: &'static str,
    pass: &'static str,
    step: &'static str,
    /// What follows the last step. `{all}` is every step's value and block, as a phi takes them.
    end: &'static str,
}

const COMBINER: &str = "aarch64-prelegalizer-combiner";
const START: &str = "---\nname: f\nbody: |\n  bb.0:\n    %v0:_(s64) = COPY $x0\n    %y:_(s64) = COPY $x1
    %p:_(p0) = COPY $x2\n    %w:_(s64) = COPY $x3\n    %c:_(s1) = G_TRUNC %w\n    %k:_(s64) = G_CONSTANT i64 3\n";
const RETURN: &str = "$x0 = COPY %v{i}\nRET_ReallyLR implicit $x0";

static SHAPES: [Shape; 12] = [
    Shape { name: "folding-chain", pass: COMBINER, step: "%v{i}:_(s64) = G_ADD %v{h}, %k", end: RETURN },
    Shape {
        name: "known-bits",
        pass: COMBINER,
        step: "%a{i}:_(s64) = G_LSHR %v{h}, %y\n%v{i}:_(s64) = G_OR %a{i}, %v{h}",
        end: RETURN,
    },
    Shape {
        name: "many-uses",
        pass: COMBINER,
        step: "%k{i}:_(s64) = G_CONSTANT i64 {i}\n%v{i}:_(s64) = G_XOR %v0, %k{i}\nG_STORE %v{i}, %p :: (store (s64))",
        end: RETURN,
    },
    Shape {
        name: "duplicates",
        pass: COMBINER,
        step: "%v{i}:_(s64) = G_MUL %v0, %y\nG_STORE %v{i}, %p :: (store (s64))",
        end: RETURN,
    },
    Shape {
        name: "copies",
        pass: COMBINER,
        step: "%v{i}:_(s64) = COPY %v{h}\nG_STORE %v{i}, %p :: (store (s64))",
        end: RETURN,
    },
    Shape {
        name: "artifacts",
        pass: "artifact-combiner",
        step: "%a{i}:_(s32), %b{i}:_(s32) = G_UNMERGE_VALUES %v{h}\n%v{i}:_(s64) = G_MERGE_VALUES %b{i}, %a{i}",
        end: RETURN,
    },
    Shape { name: "accesses", pass: COMBINER, step: ACCESS, end: RETURN },
    Shape { name: "legal-accesses", pass: "aarch64-postlegalizer-combiner", step: ACCESS, end: RETURN },
    Shape {
        name: "blocks",
        pass: COMBINER,
        step: "bb.{i}:\n%v{i}:_(s64) = G_MUL %v{h}, %y\nG_BRCOND %c, %bb.{j}\nG_BR %bb.1",
        end: "bb.{j}:\n$x0 = COPY %v{i}\nRET_ReallyLR implicit $x0",
    },
    Shape {
        name: "wide-phi",
        pass: COMBINER,
        step: "bb.{i}:\n%v{i}:_(s64) = G_CONSTANT i64 {i}\nG_BRCOND %c, %bb.{end}",
        end: "bb.{j}:\n%r:_(s64) = G_PHI {all}\n%m:_(s64) = G_AND %r, %y\n$x0 = COPY %m\nRET_ReallyLR implicit $x0",
    },
    Shape {
        name: "dominators",
        pass: COMBINER,
        step: "bb.{i}:\n%v{i}:_(s64) = G_MUL %v0, %y\nG_STORE %v{i}, %p :: (store (s64))\nG_BRCOND %c, %bb.{end}",
        end: "bb.{j}:\nRET_ReallyLR",
    },
    Shape {
        name: "functions",
        pass: COMBINER,
        step: "RET_ReallyLR\n...\n---\nname: f{i}\nbody: |\nbb.0:",
        end: "RET_ReallyLR",
    },
];

const ACCESS: &str = "%k{i}:_(s64) = G_CONSTANT i64 {i}\n%p{i}:_(p0) = G_PTR_ADD %p, %k{i}
%a{i}:_(s32) = G_LOAD %p{i} :: (load (s32))\n%v{i}:_(s64) = G_ZEXT %a{i}\nG_STORE %v{i}, %p{i} :: (store (s64))";

impl Shape {
    fn mir(&self, steps: usize) -> String {
        let mut mir = START.to_owned();
        let mut add = |template: &str, step: usize| {
            let numbers = [("{h}", step - 1), ("{i}", step), ("{j}", step + 1), ("{end}", steps + 1)];
            let text = numbers.iter().fold(template.to_owned(), |text, (name, n)| text.replace(name, &n.to_string()));
            for line in text.lines() {
                let is_yaml = ["...", "---", "name:", "body:"].iter().any(|start| line.starts_with(start));
                let indent = if is_yaml {
                    ""
                } else if line.starts_with("bb.") {
                    "  "
                } else {
                    "    "
                };
                _ = writeln!(mir, "{indent}{line}");
            }
        };
        (1..=steps).for_each(|step| add(self.step, step));
        let inputs: Vec<_> = (1..=steps).map(|step| format!("%v{step}, %bb.{step}")).collect();
        add(&self.end.replace("{all}", &inputs.join(", ")), steps);
        mir
    }

    /// The best of three times: the pass's, and the whole command's.
    fn seconds(&self, product: &Product, steps: usize) -> Result<(f64, f64)> {
        let (shell, gicombine, pass) = (crate::shell()?, &product.path, self.pass);
        let scratch = shell.create_temp_dir()?;
        let input = scratch.path().join("input.mir");
        shell.write_file(&input, self.mir(steps))?;
        (0..3).try_fold((f64::INFINITY, f64::INFINITY), |(in_pass, whole): (f64, f64), _| {
            let (flags, start) = (["-mtriple=aarch64", "-time-passes", "-o", "/dev/null"], Instant::now());
            let report = capture(cmd!(shell, "timeout 60 {gicombine} {flags...} -run-pass={pass} {input}"))?.errors;
            Ok((in_pass.min(pass_seconds(&report, pass)?), whole.min(start.elapsed().as_secs_f64())))
        })
    }
}

pub fn run(options: &Options) -> Result<()> {
    let product = Product::find(options.tool.as_deref())?;
    println!("shape            pass ms  ten times as large  growth   command ms  ten times as large  growth");
    for shape in SHAPES.iter().filter(|shape| options.shapes.is_empty() || options.shapes.contains(&shape.name.into()))
    {
        let (small, large) = (shape.seconds(&product, options.steps)?, shape.seconds(&product, options.steps * 10)?);
        print!("{:15}{:9.2}{:20.2}{:8.1}", shape.name, small.0 * 1e3, large.0 * 1e3, large.0 / small.0);
        println!("{:13.1}{:20.1}{:8.1}", small.1 * 1e3, large.1 * 1e3, large.1 / small.1);
    }
    Ok(())
}
