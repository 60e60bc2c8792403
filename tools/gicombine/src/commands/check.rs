//! `gicombine check`.

use std::panic::resume_unwind;
use std::path::PathBuf;
use std::thread;

use combine_dsl::{Libraries, Library, LibraryFiles};
use combiner_runtime::target::Target;
use indexmap::IndexSet;

use crate::Located;

/// As much as a main thread has.
const STACK_BYTES: usize = 8 << 20;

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
        let share = self.files.len().div_ceil(2 * thread::available_parallelism().map_or(1, usize::from));
        let failures: Vec<_> = thread::scope(|scope| {
            let start = |files: &[PathBuf]| {
                let files = files.to_vec();
                let thread = thread::Builder::new().stack_size(STACK_BYTES);
                thread.spawn_scoped(scope, move || Vec::from_iter(files.iter().filter_map(check)))
            };
            let threads = self.files.chunks(share).map(start).collect::<Result<Vec<_>, _>>()?;
            anyhow::Ok(
                threads
                    .into_iter()
                    .flat_map(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic)))
                    .collect(),
            )
        })?;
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
        // A crate that is no library has no name, and an empty one would match every path.
        if !shipped.name.is_empty() && libraries.iter().all(|library| library.name != shipped.name) {
            libraries.push(Library { name: shipped.name.to_owned(), files: LibraryFiles::Embedded(shipped.files) });
        }
    }
    Libraries(libraries)
}
