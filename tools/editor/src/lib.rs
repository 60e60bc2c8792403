//! Tools for editing `.rules` files: [`format`] is `gicombine fmt`, and [`serve`] is `gicombine lsp`.

mod format;
mod lsp;

pub use format::format;
pub use lsp::{serve, serve_stdio};
