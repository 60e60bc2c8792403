//! The `gicombine` command under test.

use std::path::{Path, PathBuf};

use anyhow::Result;
use xshell::cmd;

use crate::process::capture;

/// A built `gicombine`.
pub struct Product {
    pub path: PathBuf,
    listing: String,
}

impl Product {
    /// The command at `path`, or else a fresh release build.
    pub fn find(path: Option<&Path>) -> Result<Self> {
        let shell = crate::shell()?;
        let path = match path {
            Some(path) => std::path::absolute(path)?,
            None => {
                cmd!(shell, "cargo build --release --package gicombine").run()?;
                crate::build_folder().join("release/gicombine")
            }
        };
        let listing = capture(cmd!(shell, "{path} list"))?.output;
        Ok(Self { path, listing })
    }

    /// The command as the tests build it, since a release build would add minutes to CI.
    pub fn for_checks() -> Result<Self> {
        let shell = crate::shell()?;
        capture(cmd!(shell, "cargo test --workspace --no-run"))?;
        Self::find(Some(&crate::build_folder().join("debug/gicombine")))
    }

    /// Whether `gicombine list` shows a pass.
    pub fn has_pass(&self, name: &str) -> bool {
        self.listing.split(|letter: char| !letter.is_alphanumeric() && letter != '-').any(|word| word == name)
    }
}
