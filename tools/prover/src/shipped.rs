//! The rules that are built into a target, checked again from their text.

use combine_dsl::{Diagnostics, Libraries, Library, LibraryFiles, Program};
use combiner_runtime::target::Target;

/// The target's rules. Opcodes have the numbers that the target's generated code gives them.
///
/// # Errors
/// Only if this checker is not the one that the target was built with.
pub fn program_of(target: &Target) -> Result<Program, Diagnostics> {
    let shipped = target.rules.libraries;
    // A crate that is no library has no name to be included by.
    let name =
        |library: &combiner_runtime::pass::Library| if library.name.is_empty() { target.name } else { library.name };
    let library = |shipped: &combiner_runtime::pass::Library| Library {
        name: name(shipped).to_owned(),
        files: LibraryFiles::Embedded(shipped.files),
    };
    // A library includes those that it depends on, in the order that numbers its opcodes.
    let own = shipped.iter().find(|library| library.name == target.name).or(shipped.last());
    let root = own.map(|own| format!("include \"{}/{}\";", name(own), own.files[0].0));
    combine_dsl::compile_text(&Libraries(shipped.iter().map(library).collect()), target.name, &root.unwrap_or_default())
}
