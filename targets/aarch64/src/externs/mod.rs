//! The Rust side of the `extern fn`s, which are documented where they are declared.

mod compares;
mod folding;
mod immediates;

use combiner_runtime::lang::Combiner;

pub use compares::*;
pub use folding::*;
pub use immediates::*;

pub fn is_darwin(cx: &mut Combiner<'_>) -> Option<bool> {
    Some(cx.subtarget().is_darwin())
}
