//! The Rust side of the `extern fn`s, which are documented where they are declared.

mod float;
mod users;

pub use float::*;
pub use users::*;
