//! Where LLVM 22 is, and how to build against it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::cmd;

/// Where Debian installs LLVM 22. `LLVM_22_PREFIX` names another place.
pub fn prefix() -> PathBuf {
    std::env::var_os("LLVM_22_PREFIX").map_or_else(|| "/usr/lib/llvm-22".into(), PathBuf::from)
}

/// One of LLVM's programs, such as `llc`.
pub fn tool(name: &str) -> PathBuf {
    prefix().join("bin").join(name)
}

/// Compiles and links one C++ file against LLVM, with warnings denied.
pub fn compile(source: &Path, output: &Path) -> Result<()> {
    let (compiler, headers, libraries) = (tool("clang++"), prefix().join("include"), prefix().join("lib"));
    let shell = crate::shell()?;
    cmd!(shell, "{compiler} -O1 -std=c++17 -fno-rtti -Wall -Wextra -Werror -isystem {headers} {source} -o {output}")
        .args([format!("-L{}", libraries.display()), format!("-Wl,-rpath,{}", libraries.display()), "-lLLVM".into()])
        .quiet()
        .run()
        .context("cannot build against LLVM 22; `cargo xtask setup` installs it")
}
