//! Checks each case as a target's build script would. trybuild sees only what rustc says, so a case that is refused
//! becomes a `compile_error!`, and one that is accepted becomes an empty file.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use combine_dsl::{Libraries, compile};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=cases");
    let generated = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it"));
    for entry in fs::read_dir("cases")? {
        let path = entry?.path();
        let Some(name) = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".rules")) else { continue };
        let mut code = String::new();
        if let Err(refusal) = compile(&Libraries::default(), &[Path::new("cases").join(format!("{name}.rules"))]) {
            fs::write(generated.join(format!("{name}.txt")), format!("malformed rules\n{refusal}"))?;
            code = format!("compile_error!(include_str!(\"{name}.txt\"));\n");
        }
        fs::write(generated.join(format!("{name}.rs")), code)?;
    }
    Ok(())
}
