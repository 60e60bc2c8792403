//! `cargo xtask many-rules`: what 2,000 further rules that seldom match cost a pass.

use std::fmt::Write;

use anyhow::Result;
use xshell::cmd;

use super::pass_seconds;
use crate::corpus::Selection;
use crate::process::capture;
use crate::product::Product;

const RULES: usize = 2000;
const OPCODES: [&str; 8] = ["G_ADD", "G_SUB", "G_MUL", "G_AND", "G_OR", "G_XOR", "G_SHL", "G_LSHR"];

const MAIN: &str = "use combiner_runtime::target::Target;
combiner_runtime::include_rules!();
static TARGET: Target = Target { rules: &generated::RULES, ..gicombine_aarch64::TARGET };
fn main() -> std::process::ExitCode { gicombine::main(&[&TARGET]) }";

/// The generic rules as the pass `few`, and with the further ones as `many`. Each of those has three common opcodes
/// and two constants, so its first questions are asked of most arithmetic.
fn rules() -> String {
    let (mut text, mut rng) = ("include \"aarch64/all.rules\";\n".to_owned(), fastrand::Rng::with_seed(1));
    for rule in 0..RULES {
        let [root, middle, leaf] = [(); 3].map(|()| OPCODES[rng.usize(..OPCODES.len())]);
        let (inner, outer) = (rng.u32(2..32), 1000 + rule);
        let pattern = format!("({root} $d, ({middle} ({leaf} $x, #{inner}), $y), #{outer})");
        _ = writeln!(
            text,
            "/// Wrong, and never run.\nrule further_{rule} {{ match {pattern} apply (G_UMIN $d, $x, $x) }}"
        );
    }
    let names: Vec<_> = (0..RULES).map(|rule| format!("further_{rule}")).collect();
    _ = writeln!(text, "combiner \"few\" {{ rules = [all_combines]; }}");
    _ = writeln!(text, "combiner \"many\" {{ rules = [{}, all_combines]; }}", names.join(", "));
    text
}

fn manifest() -> String {
    let dependency = |name, folder| format!("{name} = {{ path = {:?} }}\n", crate::root().join(folder));
    let libraries = [
        ("combiner-runtime", "combiner-runtime"),
        ("gicombine", "tools/gicombine"),
        ("gicombine-aarch64", "targets/aarch64"),
        ("gicombine-rules", "rules"),
    ];
    format!(
        "[package]\nname = 'many-rules'\nedition = '2024'\n[workspace]\n[profile.release.build-override]\nopt-level = 1
[dependencies]\n{}[build-dependencies]\n{}",
        libraries.map(|(name, folder)| dependency(name, folder)).concat(),
        dependency("combine-codegen", "combine-codegen"),
    )
}

pub fn run(mut selection: Selection) -> Result<()> {
    let (shell, folder, built) =
        (crate::shell()?, crate::build_folder().join("xtask/many-rules"), crate::build_folder());
    shell.write_file(folder.join("Cargo.toml"), manifest())?;
    shell.copy_file("Cargo.lock", &folder)?;
    shell.write_file(folder.join("build.rs"), "fn main() { combine_codegen::generate(\"all.rules\") }")?;
    shell.write_file(folder.join("src/main.rs"), MAIN)?;
    shell.write_file(folder.join("all.rules"), rules())?;
    cmd!(shell, "cargo build --release --manifest-path {folder}/Cargo.toml --target-dir {built}").run()?;

    selection.targets = vec!["aarch64".into()];
    println!("program            few ms  many ms  ratio");
    for job in selection.jobs(&Product::find(selection.tool.as_deref())?)? {
        let input = job.mir_before("aarch64-prelegalizer-combiner", false)?;
        let mut best = [f64::INFINITY; 2];
        for (index, pass) in ["few", "many"].into_iter().enumerate().cycle().take(14) {
            let command = cmd!(shell, "{built}/release/many-rules -time-passes -run-pass={pass} {input} -o /dev/null");
            best[index] = best[index].min(pass_seconds(&capture(command)?.errors, pass)?);
        }
        println!("{job:17}{:8.2}{:9.2}{:7.2}", best[0] * 1e3, best[1] * 1e3, best[1] / best[0]);
    }
    Ok(())
}
