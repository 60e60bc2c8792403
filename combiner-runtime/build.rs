//! Generates the opcode table and the prelude's functions.

fn main() {
    combine_codegen::generate_prelude();
}
