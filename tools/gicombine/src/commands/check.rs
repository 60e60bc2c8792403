//! `gicombine check`.

use std::path::PathBuf;

use combine_dsl::{Libraries, Library, LibraryFiles};
use combiner_runtime::target::Target;
use indexmap::IndexSet;

use crate::Located;

/// Check rule files, and report every mistake
#[derive(clap::Args)]
pub struct Check {
    /// The `.rules` files
    #[arg(required = true)]
    files: Vec<PathBuf>,
}

impl Check {
    /// Each file is checked on its own, with what it includes.
    pub fn run(self, targets: &[&'static Target]) -> anyhow::Result<()> {
        let libraries = shipped_libraries(targets);
        let check = |file: &PathBuf| combine_dsl::compile(&libraries, std::slice::from_ref(file)).err();
        let failures: Vec<_> = self.files.iter().filter_map(check).collect();
        // Files that include the same file find the same mistakes in it.
        let rendered =
            failures.iter().flat_map(|failure| failure.errors.iter().map(|error| error.render(&failure.sources)));
        let messages = Vec::from_iter(IndexSet::<_>::from_iter(rendered));
        if messages.is_empty() { Ok(()) } else { Err(Located(messages.join("\n\n")).into()) }
    }
}

/// The rule files that are built into `targets`, for other files to include.
pub fn shipped_libraries(targets: &[&'static Target]) -> Libraries {
    let mut libraries: Vec<Library> = Vec::new();
    for shipped in targets.iter().flat_map(|target| target.rules.libraries) {
        if libraries.iter().all(|library| library.name != shipped.name) {
            libraries.push(Library { name: shipped.name.to_owned(), files: LibraryFiles::Embedded(shipped.files) });
        }
    }
    Libraries(libraries)
}
