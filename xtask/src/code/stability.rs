//! What must not change a pass's result: running it again, and debug information.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Result, bail};
use xshell::cmd;

use crate::corpus::Job;
use crate::process::capture;
use crate::product::Product;

/// Runs one of our passes.
pub fn run_pass(product: &Product, job: &Job, pass: &str, input: &Path, output: &Path) -> Result<()> {
    let (shell, gicombine, flags) = (crate::shell()?, &product.path, job.pipeline.flags);
    capture(cmd!(shell, "timeout 120 {gicombine} {flags...} -run-pass={pass} {input} -o {output}")).map(drop)
}

/// Fails if `pass` changes its own output.
pub fn check_second_run(product: &Product, job: &Job, pass: &str, output: &Path) -> Result<()> {
    let again = job.path(&format!("again-{pass}.mir"));
    run_pass(product, job, pass, output, &again)?;
    compare(output, &again, &format!("a second run of {pass} changes the code"))
}

/// Fails if `pass` makes other instructions of MIR with debug information than of the same MIR without it. The
/// input is what LLVM hands to the pass `position`.
pub fn check_debug_info(product: &Product, job: &Job, pass: &str, position: &str) -> Result<()> {
    let (shell, with) = (crate::shell()?, job.mir_before(position, true)?);
    let (text, without) = (shell.read_file(&with)?, job.path("stripped.mir"));
    let stripped: String = text.lines().filter_map(without_debug_info).flat_map(|line| [line, "\n".into()]).collect();
    if stripped.len() == text.len() {
        bail!("{} holds no debug information", with.display());
    }
    shell.write_file(&without, stripped)?;
    let outputs = ["with", "without"].map(|which| job.path(&format!("{which}-g-after-{pass}.mir")));
    run_pass(product, job, pass, &with, &outputs[0])?;
    run_pass(product, job, pass, &without, &outputs[1])?;
    compare(&outputs[0], &outputs[1], &format!("debug information changes what {pass} does"))
}

fn compare(one: &Path, other: &Path, complaint: &str) -> Result<()> {
    let shell = crate::shell()?;
    let (first, second) = (instructions(&shell.read_file(one)?), instructions(&shell.read_file(other)?));
    if let Some(index) = (0..first.len().max(second.len())).find(|&index| first.get(index) != second.get(index)) {
        let show = |path: &Path, lines: &[Instruction]| match lines.get(index) {
            Some(Instruction { line, text }) => format!("{}:{line}: {text}", path.display()),
            None => format!("{}: the end", path.display()),
        };
        bail!("{complaint}\n    {}\n    {}", show(one, &first), show(other, &second));
    }
    Ok(())
}

/// A line of a function's body. Where it stands takes no part in comparing it.
#[derive(Debug)]
struct Instruction {
    line: usize,
    text: String,
}

impl PartialEq for Instruction {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

/// The bodies of the functions, without debug information, and with registers numbered as they appear.
fn instructions(mir: &str) -> Vec<Instruction> {
    let (mut found, mut numbers, mut is_in_body) = (Vec::new(), HashMap::new(), false);
    for (index, line) in mir.lines().enumerate() {
        if line.starts_with(|letter| letter != ' ') {
            is_in_body = line.starts_with("body:");
            numbers.clear();
            continue;
        }
        let Some(line) = without_debug_info(line).filter(|line| is_in_body && !line.trim().is_empty()) else {
            continue;
        };
        let mut pieces = line.trim().split('%');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let rest = piece.trim_start_matches(|letter: char| letter.is_ascii_digit());
            text.push('%');
            if rest.len() < piece.len() {
                let next = numbers.len();
                text += &numbers.entry(piece[..piece.len() - rest.len()].to_owned()).or_insert(next).to_string();
            }
            text += rest;
        }
        found.push(Instruction { line: index + 1, text });
    }
    found
}

/// A line of MIR without its source location, unless it is a debug instruction.
fn without_debug_info(line: &str) -> Option<String> {
    if line.trim_start().starts_with("DBG_") {
        return None;
    }
    let Some((before, location)) = line.split_once(" debug-location ") else { return Some(line.to_owned()) };
    let memory = location.find(" :: ").map_or("", |start| &location[start..]);
    Some(format!("{}{memory}", before.trim_end_matches(',')))
}

#[cfg(test)]
mod tests {
    use super::instructions;

    #[test]
    fn ignores_debug_information_and_register_numbers_only() {
        let body = |lines: &str| instructions(&format!("name: f\nbody: |\n  bb.0:\n{lines}\n...\n"));
        let plain = body("    %1:_(s8) = G_LOAD %0(p0) :: (load (s8))\n    G_BRCOND %1(s8), %bb.0");
        let debug = "    %7:_(s8) = G_LOAD %3(p0), debug-location !9 :: (load (s8))\n    DBG_VALUE %5(s8), $noreg\n";
        assert_eq!(plain, body(&format!("{debug}    G_BRCOND %7(s8), %bb.0, debug-location !9")));
        assert_ne!(plain, body(&format!("{debug}    G_BRCOND %3(s8), %bb.0")));
        assert_ne!(plain, body(&format!("{debug}    G_BRCOND %7(s8), %bb.1")));
    }
}
