//! Follows `docs/tutorial.md` as a reader would, in a folder outside the workspace.
//!
//! A `console` block holds commands, each with some lines of its output, where `...` stands for any text. Any other
//! block follows the words "Write `FILE`:" or "Add to `FILE`:".

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::process::capture;

pub fn run() -> Result<()> {
    let shell = crate::shell()?;
    let page = shell.read_file("docs/tutorial.md")?;
    let folder = shell.create_temp_dir()?;
    shell.change_dir(folder.path());
    shell.set_var("GICOMBINE", crate::root());
    // The libraries that the workspace has built are not built again.
    shell.set_var("CARGO_TARGET_DIR", crate::build_folder());
    let parts: Vec<_> = page.split("```").collect();
    let (steps, _) = parts.as_chunks();
    ensure!(!steps.is_empty(), "the tutorial has no steps");
    for [prose, block] in steps {
        let (language, text) = block.split_once('\n').context("a block is empty")?;
        if language == "console" {
            format!("\n{text}").split("\n$ ").skip(1).try_for_each(|step| run_command(&shell, step))?;
            continue;
        }
        let (verb, file) = prose
            .trim_end()
            .strip_suffix("`:")
            .and_then(|prose| prose.rsplit_once('`'))
            .context("a block names no file")?;
        let old = if verb.ends_with("Add to ") { shell.read_file(file)? + "\n" } else { String::new() };
        shell.write_file(file, old + text)?;
    }
    Ok(())
}

fn run_command(shell: &Shell, step: &str) -> Result<()> {
    let (command, expected) = step.split_once('\n').unwrap_or((step, ""));
    println!("$ {command}");
    if let Some(folder) = command.strip_prefix("cd ") {
        shell.change_dir(folder);
        // The versions that the workspace is tested with.
        return Ok(shell.copy_file(crate::root().join("Cargo.lock"), "Cargo.lock")?);
    }
    let output = capture(cmd!(shell, "sh -c {command}"))?.output;
    let mut rest = output.as_str();
    for part in expected.lines().flat_map(|line| line.split("...")).map(str::trim) {
        rest = rest.split_once(part).with_context(|| format!("`{part}` is missing from:\n{output}"))?.1;
    }
    Ok(())
}
