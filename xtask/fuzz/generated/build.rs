//! Compiles the file that `cargo xtask fuzz` names.

fn main() {
    println!("cargo::rerun-if-env-changed=FUZZED_RULES");
    combine_codegen::generate(std::env::var_os("FUZZED_RULES").unwrap_or_else(|| "names.rules".into()));
}
