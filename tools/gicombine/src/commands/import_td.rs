//! `gicombine import-td`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use gicombine_tablegen::{Imported, TableGen};

use crate::output;

/// Turn TableGen combines into rules, and list what is left to do
#[derive(clap::Args)]
pub struct ImportTd {
    /// A target's `.td` file, or `Combine.td`
    file: PathBuf,
    /// A folder that TableGen's `include` looks in
    #[arg(short = 'I', value_name = "DIR")]
    include: Vec<PathBuf>,
    /// The `.rules` file to write
    #[arg(short, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// The llvm-tblgen to run
    #[arg(long, value_name = "COMMAND", default_value = "llvm-tblgen-22")]
    tblgen: PathBuf,
}

impl ImportTd {
    pub fn run(self) -> Result<()> {
        let json = TableGen { command: self.tblgen, include_folders: self.include }.dump(&self.file)?;
        let Imported { text, rules, twins, left_out } = gicombine_tablegen::import(&json)?;
        output::write(&self.output, &text)?;
        let (rules, twins, left_out) = (rules.len(), twins.len(), left_out.len());
        Ok(writeln!(
            io::stderr(),
            "{rules} rules imported, and {twins} more that only repeat one of those; {left_out} listed as `To do`"
        )?)
    }
}
