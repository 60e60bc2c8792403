//! `cargo xtask plugin`: builds the plugin for clang and llc.

use std::path::PathBuf;

use anyhow::{Context, Result};
use xshell::cmd;

#[derive(clap::Args, Default)]
pub struct Options {
    /// Build without optimization, into `target/debug`.
    #[arg(long)]
    dev: bool,
}

pub fn run(options: &Options) -> Result<()> {
    println!("{}", options.build_shipped()?.display());
    Ok(())
}

impl Options {
    /// Builds the plugin with the shipped rules, and gives its path.
    fn build_shipped(&self) -> Result<PathBuf> {
        let folder = self.build(&["--package=gicombine-plugin", "--example=gicombine_llvm", "--features=llvm"])?;
        let (plugin, partial) = (folder.join("gicombine-llvm.so"), folder.join("gicombine-llvm.partial"));
        // A compiler may be running the old file, so that is replaced, not written into.
        std::fs::copy(folder.join("examples/libgicombine_llvm.so"), &partial)
            .and_then(|_| std::fs::rename(&partial, &plugin))
            .with_context(|| format!("cannot write {}", plugin.display()))?;
        Ok(plugin)
    }

    /// Runs `cargo build`, and gives the profile's folder.
    fn build(&self, selection: &[&str]) -> Result<PathBuf> {
        let (shell, release) = (crate::shell()?, (!self.dev).then_some("--release"));
        cmd!(shell, "cargo build {release...} {selection...}").run()?;
        Ok(crate::build_folder().join(if self.dev { "debug" } else { "release" }))
    }
}
