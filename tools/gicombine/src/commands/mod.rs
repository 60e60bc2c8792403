//! The subcommands, a file each. `run` is what the command does when none is named.

pub mod bisect;
pub mod check;
pub mod completions;
pub mod explain;
pub mod export_td;
pub mod fmt;
pub mod import_td;
pub mod list;
pub mod lsp;
pub mod prove;
pub mod run;
pub mod test;
pub mod tree;
