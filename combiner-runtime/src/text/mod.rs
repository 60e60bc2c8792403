//! MIR as text: a host that loads a [`Function`](crate::ir::Function) from what llc prints, and prints it as llc does.
//!
//! A [`MirFile`] splits a file into its IR module and its functions. A [`Reader`], one to a thread, reads a function,
//! keeps the text that the IR has no place for, and prints the function again once passes have run.
//! [`Chunks`] lets a large file be handled a piece at a time.

mod chunks;
mod describe;
mod error;
mod file;
mod listing;
mod module;
mod print;
mod read;
mod reader;
mod syntax;

pub use chunks::Chunks;
pub use describe::{Names, describe, describe_as, describe_operand};
pub use error::Error;
pub use file::{MirFile, decode};
pub use reader::{Options, Reader, ReaderCache, parse_denormals};
