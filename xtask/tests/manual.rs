//! The examples in the language's manual are well-formed.

use std::fs;
use std::path::Path;

use combine_dsl::{Libraries, Library, LibraryFiles, compile_text};

#[test]
fn every_example_of_the_language_checks() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let libraries =
        Libraries(vec![Library { name: "generic".into(), files: LibraryFiles::Folder(root.join("rules/rules")) }]);
    let page = fs::read_to_string(root.join("docs/language.md")).unwrap();
    let blocks: Vec<_> = page.split("```").collect();
    assert!(blocks.len() > 1, "the page has examples");
    for index in (1..blocks.len()).step_by(2) {
        let example = blocks[index].strip_prefix("rules").expect("every block is in the language");
        // With these, a mistake is reported at its line of the page.
        let lines_above = "\n".repeat(blocks[..index].concat().matches('\n').count());
        if let Err(refusal) = compile_text(&libraries, "docs/language.md", &(lines_above + example)) {
            panic!("{refusal}");
        }
    }
}
