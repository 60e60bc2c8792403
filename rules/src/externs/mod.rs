//! The Rust side of the `extern fn`s, which are documented where they are declared.

mod users;

pub use users::*;
