//! The subcommands, a file each. `run` is what the command does when none is named.

pub mod bisect;
pub mod check;
pub mod explain;
pub mod list;
pub mod prove;
pub mod run;
pub mod test;
