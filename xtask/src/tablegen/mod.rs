//! `import-td` and `export-td`, tried against LLVM.

mod agreement;
mod dataflow;
mod examples;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use xshell::cmd;

use crate::llvm;
use crate::process::capture;

/// How many of LLVM 22's rules are imported today, twins aside. It may only grow.
const IMPORTED_RULES: usize = 60;

pub fn run(gicombine: &Path) -> Result<()> {
    let folder = crate::shell()?.create_dir(crate::build_folder().join("tablegen"))?;
    import(gicombine, &folder)?;
    export(gicombine, &folder)
}

/// Imports a backend's file, which brings all of `Combine.td` with it.
fn import(gicombine: &Path, folder: &Path) -> Result<()> {
    let (shell, samples) = (crate::shell()?, Path::new("tools/tablegen/samples"));
    let (tblgen, headers, output) =
        (llvm::tool("llvm-tblgen"), llvm::prefix().join("include"), folder.join("imported.rules"));
    cmd!(shell, "{gicombine} import-td {samples}/combines.td --tblgen {tblgen} -I {headers} -o {output}").run()?;
    cmd!(shell, "{gicombine} check {output}").run()?;
    cmd!(shell, "{gicombine} fmt --check {output}").run()?;
    let imported = shell.read_file(&output)?;
    let paragraphs = imported.split("\n\n").map(str::trim_end);
    let own: Vec<_> = paragraphs.filter(|paragraph| paragraph.to_lowercase().contains("my_")).collect();
    let (own, expected) = (own.join("\n\n") + "\n", samples.join("combines.rules"));
    ensure!(own == shell.read_file(&expected)?, "{} should be:\n{own}", expected.display());
    let count = imported.matches("/// From Combine.td").count();
    ensure!(count >= IMPORTED_RULES, "only {count} rules of Combine.td are imported");
    Ok(())
}

/// Exports the shipped generic rules, builds them into a pass for llc, and compares that with our own.
fn export(gicombine: &Path, folder: &Path) -> Result<()> {
    let (shell, sources) = (crate::shell()?, crate::root().join("xtask/exported"));
    let said = capture(cmd!(shell, "{gicombine} export-td --keep-going -o {folder}/exported.td"))?.errors;
    shell.write_file(folder.join("refused.txt"), &said)?;
    let refused: Vec<_> = said.lines().filter(|line| line.starts_with("warning")).collect();
    let in_language = refused.iter().filter(|line| !line.ends_with(": it is written in Rust")).count();

    let (tblgen, compiler, headers) =
        (llvm::tool("llvm-tblgen"), llvm::tool("clang++"), llvm::prefix().join("include"));
    let generated = shell.create_dir(folder.join("generated"))?;
    cmd!(
        shell,
        "{tblgen} -gen-global-isel-combiner -combiners=Exported -I {headers} -I {folder} {sources}/combiner.td"
    )
    .arg("-o")
    .arg(generated.join("combiner.inc"))
    .run()
    .context("TableGen refuses the export")?;
    // TableGen's own output is not held to our warnings. Assertions stay on, which also gives rules their names.
    let pass = folder.join("exported.so");
    cmd!(shell, "{compiler} -isystem {headers} -isystem {generated} -I {folder} {sources}/combiner.cpp -o {pass}")
        .args(["-std=c++17", "-shared", "-fPIC", "-fno-rtti", "-fno-exceptions", "-Wall", "-Wextra", "-Werror"])
        .run()
        .context("the export does not build")?;

    let exported = shell.read_file(folder.join("exported.td"))?;
    let all = exported.split_once("def gic_all").context("the export has no group of all rules")?.1;
    let words = all.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    let rules: Vec<_> = words.filter_map(|word| word.strip_prefix("gic_")).collect();
    let agreeing = agreement::compare(gicombine, &pass, &rules)?;
    let total = rules.len() + in_language;
    println!(
        "of {total} generic rules in the language, {} are exported and built, and {agreeing} fire and agree",
        rules.len()
    );
    ensure!(3 * agreeing >= 2 * total, "fewer than two thirds agree");
    Ok(())
}
