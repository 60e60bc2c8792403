//! `cargo xtask install`: both ways of installing give a command that works outside the checkout.

use std::path::Path;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::process::capture;

const MIR: &str = "name: f\nbody: |\n  bb.0:\n    %x:_(s32) = COPY $w0\n    %c:_(s32) = G_CONSTANT i32 8\n    \
                   %d:_(s32) = G_MUL %x, %c\n    $w0 = COPY %d\n";
const RULES: &str =
    "include \"generic/all.rules\";\nrule mine { match (G_UMIN $d, _, #0) apply (G_CONSTANT $d, #0) }\n";

#[derive(clap::Args)]
pub struct Options {
    /// The ways to try; both by default. Each builds the last commit anew, which takes minutes.
    ways: Vec<Way>,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Way {
    /// `cargo install --locked --git`.
    Git,
    /// `cargo package`, then `cargo install` with nothing but those packages.
    Packages,
}

pub fn run(options: &Options) -> Result<()> {
    for way in if options.ways.is_empty() { &[Way::Git, Way::Packages] } else { &options.ways[..] } {
        let shell = crate::shell()?;
        let folder = shell.create_temp_dir()?;
        let (root, folder) = (crate::root(), folder.path());
        shell.change_dir(folder);
        shell.set_var("CARGO_TARGET_DIR", crate::build_folder().join("install"));
        cmd!(shell, "git clone --quiet {root} source").run()?;
        match way {
            Way::Git => {
                let url = format!("file://{}/source", folder.display());
                cmd!(shell, "cargo install --debug --locked --root {folder} --git {url} gicombine").run()?;
            }
            Way::Packages => install_packages(&shell, folder)?,
        }
        shell.remove_path("source")?;
        try_command(&shell, &folder.join("bin/gicombine"))?;
        println!("{way:?}: the installed command combines, checks, lists and proves");
    }
    Ok(())
}

fn install_packages(shell: &Shell, folder: &Path) -> Result<()> {
    let built = crate::build_folder().join("install/package");
    shell.remove_path(&built)?;
    cmd!(shell, "cargo package --manifest-path source/Cargo.toml --workspace --exclude xtask").run()?;
    shell.remove_path("source")?;
    // The packages stand in for what the registry would serve.
    let mut patches = "[patch.crates-io]\n".to_owned();
    let version = env!("CARGO_PKG_VERSION");
    for archive in shell.read_dir(&built)? {
        let name = archive.file_name().and_then(|name| name.to_str()?.strip_suffix(&format!("-{version}.crate")));
        let Some(name) = name else { continue };
        cmd!(shell, "tar --extract --touch --file {archive}").quiet().run()?;
        patches += &format!("{name} = {{ path = \"{name}-{version}\" }}\n");
    }
    // Cargo starts a configuration's paths from the folder above its own.
    shell.write_file("config/patches.toml", patches)?;
    let patches = folder.join("config/patches.toml");
    Ok(cmd!(shell, "cargo install --debug --config {patches} --root {folder} --path gicombine-{version}").run()?)
}

fn try_command(shell: &Shell, gicombine: &Path) -> Result<()> {
    shell.write_file("in.mir", MIR)?;
    shell.write_file("my.rules", RULES)?;
    let tries: [(&[&str], &str); 4] = [
        (&["-mtriple=aarch64", "-run-pass=aarch64-prelegalizer-combiner", "in.mir"], "G_SHL"),
        (&["check", "my.rules"], ""),
        (&["list"], "mul_to_shl"),
        (&["prove", "--no-cache", "my.rules"], "mine"),
    ];
    for (arguments, wanted) in tries {
        let output = capture(cmd!(shell, "{gicombine} {arguments...}"))?.output;
        ensure!(output.contains(wanted), "gicombine {arguments:?} does not print `{wanted}`:\n{output}");
    }
    Ok(())
}
