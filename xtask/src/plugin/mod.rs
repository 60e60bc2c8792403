//! `cargo xtask plugin`: builds the plugin for clang and llc.

mod check;

use std::path::PathBuf;

use anyhow::{Context, Result};
use xshell::cmd;

use crate::product::Product;

#[derive(clap::Args)]
pub struct Options {
    /// Build without optimization, into `target/debug`.
    #[arg(long)]
    pub dev: bool,
    /// Then try it in clang and llc, and try the example's plugin too.
    #[arg(long)]
    pub check: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let plugin = &options.build_shipped()?;
    println!("{}", plugin.display());
    if !options.check {
        return Ok(());
    }
    let example = &options.build(&["--package=own-plugin", "--features=llvm"])?.join("libown_plugin.so");
    let product = &Product::find(Some(&options.build(&["--package=gicombine"])?.join("gicombine")))?;
    let scratch = crate::shell()?.create_temp_dir()?;
    check::Check { plugin, example, product, scratch: scratch.path() }.run()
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
