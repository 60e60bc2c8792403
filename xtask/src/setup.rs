//! `cargo xtask setup`: installs what the checks against LLVM need. Building and `cargo test` need none of it.

use anyhow::{Context, Result};
use xshell::cmd;

const PACKAGES: [&str; 17] = [
    "llvm-22",
    "llvm-22-dev",
    "llvm-22-tools",
    "clang-22",
    "clang-format-22",
    "libclc-22",
    "g++",
    "z3",
    "qemu-user",
    "csmith",
    "libcsmith-dev",
    "g++-aarch64-linux-gnu",
    "g++-riscv64-linux-gnu",
    "libc6-dev-arm64-cross",
    "libc6-dev-riscv64-cross",
    "time",
    "neovim",
];

pub fn run() -> Result<()> {
    let shell = crate::shell()?;
    let format = "${db:Status-Status} ${Package}\n";
    let known = cmd!(shell, "dpkg-query --show --showformat {format}")
        .read()
        .with_context(|| format!("this is not Debian; install the equivalents of: {}", PACKAGES.join(" ")))?;
    let is_installed = |package: &&str| known.lines().any(|line| line.strip_prefix("installed ") == Some(package));
    let missing: Vec<_> = PACKAGES.into_iter().filter(|package| !is_installed(package)).collect();
    if !missing.is_empty() {
        let as_root = if cmd!(shell, "id -u").read()? == "0" { "env" } else { "sudo" };
        cmd!(shell, "{as_root} apt-get update -qq").run()?;
        cmd!(
            shell,
            "{as_root} DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends {missing...}"
        )
        .run()?;
    }
    for (command, component) in [("fmt", "rustfmt"), ("clippy", "clippy")] {
        if cmd!(shell, "cargo {command} --version").ignore_stderr().read().is_err() {
            cmd!(shell, "rustup component add {component}").run()?;
        }
    }
    println!("everything that the checks need is installed");
    Ok(())
}
