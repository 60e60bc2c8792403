//! The count of firings that `gicombine bisect` shares with every process of its command.

use std::fs::File;
use std::io::{Seek, Write};
use std::path::PathBuf;

use anyhow::Context;

/// Holds the path of the ledger.
pub const LEDGER_VARIABLE: &str = "GICOMBINE_BISECT";

/// How many firings there may be, and have been. Those of required rules do not count.
#[derive(Default)]
pub struct Budget {
    pub limit: Option<u64>,
    pub spent: u64,
    /// If it is wanted, the trace of the firing that reaches the limit.
    pub last: Option<String>,
}

/// A file with a [`Budget`] in it.
pub struct Ledger(pub PathBuf);

/// A ledger that no other process can use for now.
pub struct Held {
    file: File,
    pub budget: Budget,
}

impl Ledger {
    pub fn from_environment() -> Option<Self> {
        std::env::var_os(LEDGER_VARIABLE).filter(|path| !path.is_empty()).map(|path| Self(path.into()))
    }

    pub fn start(&self, budget: &Budget) -> anyhow::Result<()> {
        Held { file: File::create(&self.0)?, budget: Budget::default() }.release(budget)
    }

    pub fn hold(&self) -> anyhow::Result<Held> {
        let read = || {
            let file = File::options().read(true).write(true).open(&self.0)?;
            file.lock()?;
            let (limit, spent, last) = serde_json::from_str(&std::io::read_to_string(&file)?)?;
            anyhow::Ok(Held { file, budget: Budget { limit, spent, last } })
        };
        read().with_context(|| format!("cannot read {}, which `{LEDGER_VARIABLE}` names", self.0.display()))
    }
}

impl Held {
    pub fn release(mut self, Budget { limit, spent, last }: &Budget) -> anyhow::Result<()> {
        let text = serde_json::to_string(&(limit, spent, last))?;
        let written = self.file.rewind().and_then(|()| self.file.write_all(text.as_bytes()));
        written.and_then(|()| self.file.set_len(text.len() as u64)).context("cannot record the count of firings")
    }
}
