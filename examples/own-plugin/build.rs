//! Compiles the rules.

fn main() {
    combine_codegen::generate("rules/all.rules");
}
