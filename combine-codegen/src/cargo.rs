//! The build script's side: what Cargo says, what it is told, and the files in `OUT_DIR`.

use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::{env, fs, io, process};

use combine_dsl::{Libraries, Library, LibraryFiles, PRELUDE, Sources};
use proc_macro2::TokenStream;
use rustc_hash::FxBuildHasher;

use crate::emit::{self, Home};

/// Checks the rule file at `path`, with all that it includes, and generates this crate's share of the code.
///
/// Malformed rules are reported, and end the build script with a failure.
pub fn generate(path: impl AsRef<Path>) {
    let path = Path::new(&env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default()).join(path);
    let folder = path.parent().unwrap_or(&path).to_owned();
    let name = env::var("CARGO_MANIFEST_LINKS").ok().map(|links| links.trim_start_matches("gicombine-").to_owned());
    if let Some(name) = &name {
        let package = env::var("CARGO_PKG_NAME").unwrap_or_default().replace('-', "_");
        println!("cargo::metadata=RULE_LIBRARY={name} {package} {}", folder.display());
    }
    let (mut libraries, mut crates) = (Libraries::default(), vec![(PRELUDE.to_owned(), "combiner_runtime".to_owned())]);
    for (_, value) in env::vars_os().filter(|(key, _)| key.to_string_lossy().ends_with("_RULE_LIBRARY")) {
        if let [name, package, folder] = value.to_string_lossy().splitn(3, ' ').collect::<Vec<_>>()[..] {
            libraries.0.push(Library { name: name.to_owned(), files: LibraryFiles::Folder(folder.into()) });
            crates.push((name.to_owned(), package.to_owned()));
        }
    }
    run(&libraries, &[path], &Home { library: None, name: name.unwrap_or_default(), folder, crates });
}

/// Generates the prelude's code. Only the runtime's own build script calls this.
#[doc(hidden)]
pub fn generate_prelude() {
    let crates = vec![(PRELUDE.to_owned(), "crate".to_owned())];
    run(
        &Libraries::default(),
        &[],
        &Home { library: Some(PRELUDE), name: PRELUDE.to_owned(), folder: PathBuf::new(), crates },
    );
}

fn run(libraries: &Libraries, paths: &[PathBuf], home: &Home) {
    println!("cargo::rerun-if-changed=build.rs");
    let program = combine_dsl::compile(libraries, paths).unwrap_or_else(|errors| fail(&errors));
    watch(&program.sources);
    let folder =
        PathBuf::from(env::var_os("OUT_DIR").unwrap_or_else(|| fail(&"only a build script can generate rules")));
    for (name, tokens) in emit::files(&program, home) {
        write_if_changed(&folder.join(&name), tokens)
            .unwrap_or_else(|cause| fail(&format!("cannot write {name}: {cause}")));
    }
}

fn watch(sources: &Sources) {
    for file in sources.0.iter().filter(|file| file.is_on_disk) {
        println!("cargo::rerun-if-changed={}", file.path.display());
    }
}

fn fail(cause: &dyn std::fmt::Display) -> ! {
    eprintln!("{cause}");
    process::exit(1)
}

/// Formatting is the slow part, so a file's first line holds a hash of its tokens, and it is left alone if that fits.
fn write_if_changed(path: &Path, tokens: TokenStream) -> io::Result<()> {
    let header =
        format!("// Generated from .rules files; do not edit. {:016x}\n", FxBuildHasher.hash_one(tokens.to_string()));
    if fs::read_to_string(path).is_ok_and(|old| old.starts_with(&header)) {
        return Ok(());
    }
    let file = syn::parse2(tokens).map_err(io::Error::other)?;
    fs::write(path, header + &prettyplease::unparse(&file))
}
