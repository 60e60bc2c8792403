//! `gicombine lsp`.

use combiner_runtime::target::Target;

use super::check::shipped_libraries;

/// Run the language server for `.rules` files
#[derive(clap::Args)]
pub struct Lsp {
    /// Use standard input and output. It always does; some editors pass this
    #[arg(long)]
    stdio: bool,
}

impl Lsp {
    pub fn run(self, targets: &[&'static Target]) -> anyhow::Result<()> {
        gicombine_editor::serve_stdio(shipped_libraries(targets))
    }
}
