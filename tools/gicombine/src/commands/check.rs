//! `gicombine check`.

use std::path::PathBuf;

use crate::Located;

/// Check rule files, and report every mistake
#[derive(clap::Args)]
pub struct Check {
    /// The `.rules` files
    #[arg(required = true)]
    files: Vec<PathBuf>,
}

impl Check {
    pub fn run(self) -> anyhow::Result<()> {
        match combine_dsl::compile(&combine_dsl::Libraries::default(), &self.files) {
            Ok(_) => Ok(()),
            Err(diagnostics) => Err(Located(diagnostics.to_string()).into()),
        }
    }
}
