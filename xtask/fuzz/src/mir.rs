//! MIR that is accepted must read back the same, and the passes must make good MIR of it.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use combiner_runtime::target::Target;
use gicombine::TARGETS;

use crate::mutate::pieces;
use crate::search::{Subject, Verdict};

/// For each of [`TARGETS`], flags that switch on as much as there is.
const FLAGS: [[&str; 2]; 3] = [
    ["-mtriple=aarch64", "-mattr=+dotprod,+fullfp16"],
    ["-mtriple=riscv64", "-mattr=+m,+d,+v,+zbb"],
    ["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx942"],
];

/// The function before each example of an `.examples` file, named after its triple.
pub fn functions_of_examples(file: &str) -> impl Iterator<Item = String> {
    file.split("\n\n").filter_map(|paragraph| {
        let triple = paragraph.split_whitespace().find_map(|word| word.strip_prefix("-mtriple="))?;
        let lines = |signs: &[char], indent: &str| -> String {
            paragraph
                .lines()
                .filter_map(|line| Some(format!("{indent}{}\n", line.strip_prefix(signs)?.trim())))
                .collect()
        };
        let body = lines(&[' ', '-'], "    ");
        let label = if body.starts_with("    bb.") { "" } else { "  bb.0:\n" };
        Some(format!("name: {triple}\n{}body: |\n{label}{body}", lines(&['>'], "")))
    })
}

pub struct Mir;

impl Subject for Mir {
    /// Each file, and each of its functions alone and without comments.
    fn seeds(&self, files: &[String]) -> Vec<String> {
        let functions = files.iter().flat_map(|file| file.split("\n---")).filter(|text| text.contains("\nbody:"));
        let is_code = |line: &&str| !line.trim_start().starts_with([';', '#']);
        let alone = functions.map(|text| text.split_inclusive('\n').filter(is_code).collect::<String>() + "\n");
        alone.chain(files.iter().filter(|file| file.contains("\n---")).cloned()).collect()
    }

    fn dictionary(&self) -> String {
        let opcodes = TARGETS.iter().flat_map(|target| target.rules.opcodes).map(|info| format!(" {}", info.name));
        let types = ["s1", "s3", "s8", "s24", "s128", "s256", "s65535", "p0", "p3", "p7", "i1", "i129"];
        opcodes.chain(types.map(|ty| format!("({ty} {ty}"))).collect()
    }

    fn judge(&mut self, input: &str) -> Verdict {
        // The text alone decides the flags, so that a finding can be tried again.
        let name = input.lines().find_map(|line| line.strip_prefix("name:")).unwrap_or_default().trim();
        let any = BuildHasherDefault::<DefaultHasher>::default().hash_one(name) as usize % TARGETS.len();
        let choice = TARGETS.iter().position(|target| target.accepts(name)).unwrap_or(any);
        judge(input, TARGETS[choice], &FLAGS[choice])
    }
}

fn judge(input: &str, target: &Target, flags: &[&str]) -> Verdict {
    let run = |more: &[&str], mir: &str| gicombine::combine(TARGETS, &[flags, more].concat(), mir);
    let wrong =
        |promise: &str, detail: &dyn std::fmt::Display| Verdict::Wrong(format!("{promise}\n{flags:?}\n{detail}"));
    let printed = match run(&["-run-pass=none"], input) {
        Ok(printed) => printed.text,
        Err(error) if error.to_string().starts_with("<stdin>:") => return Verdict::Refused(error.to_string()),
        Err(error) => return wrong("an error has no line", &error),
    };
    match run(&["-run-pass=none"], &printed) {
        Ok(again) if again.text == printed => {}
        Ok(again) => {
            let lines = printed.lines().zip(again.text.lines()).find(|(first, second)| first != second);
            let first_word = lines.and_then(|(line, _)| pieces(line.trim_start()).next()).unwrap_or_default();
            return wrong(
                &format!("a line that starts with {first_word:?} reads back otherwise"),
                &format!("{lines:?}"),
            );
        }
        Err(error) => return wrong(&format!("what is printed is refused: {}", cause(&error)), &error),
    }
    let mut made = BTreeSet::new();
    for pass in target.rules.passes {
        match run(&["-verify-machineinstrs", "-run-pass", pass.name], input) {
            Ok(combined) if !combined.warnings.iter().any(|warning| warning.contains("kept firing")) => {
                made.extend(opcodes(&combined.text).difference(&opcodes(&printed)).map(ToString::to_string));
            }
            Ok(combined) => return wrong(&format!("rules loop: {}", combined.warnings.join(" ")), &pass.name),
            Err(error) => return wrong(&format!("`{}` fails: {}", pass.name, cause(&error)), &error),
        }
    }
    Verdict::Accepted(format!("{:?} {made:?}", opcodes(&printed)))
}

fn opcodes(mir: &str) -> BTreeSet<&str> {
    pieces(mir).filter(|word| word.starts_with("G_")).collect()
}

/// An error's first line without its place.
fn cause(error: &anyhow::Error) -> String {
    error.to_string().lines().next().and_then(|line| line.rsplit("error: ").next()).unwrap_or_default().to_owned()
}
