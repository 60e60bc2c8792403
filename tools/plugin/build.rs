//! Compiles the C++ host, if the `llvm` feature asks for it.

use std::env;
use std::path::PathBuf;
use std::process::{self, Command};

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var_os("CARGO_FEATURE_LLVM").is_none() {
        return;
    }
    println!("cargo::rerun-if-changed=host");
    println!("cargo::rerun-if-env-changed=LLVM_22_PREFIX");
    let prefix = PathBuf::from(env::var_os("LLVM_22_PREFIX").unwrap_or_else(|| "/usr/lib/llvm-22".into()));
    for (file, package) in [
        ("include/llvm/CodeGen/MachineFunction.h", "llvm-22-dev"),
        ("bin/clang++", "clang-22"),
        ("bin/llvm-objcopy", "llvm-22"),
    ] {
        if !prefix.join(file).exists() {
            fail(&format!(
                "the plugin needs {}: install the package {package}, or set LLVM_22_PREFIX to where LLVM 22 is",
                prefix.join(file).display()
            ));
        }
    }
    let tool = |name: &str| Command::new(prefix.join("bin").join(name));
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo names a folder"));
    let object = folder.join("host.o");
    run(tool("clang++")
        .args(["-std=c++17", "-O2", "-DNDEBUG", "-fPIC", "-fno-rtti", "-fno-exceptions", "-fvisibility=hidden"])
        .args(["-Wall", "-Wextra", "-Werror", "-isystem"])
        .arg(prefix.join("include"))
        .args(["-c", "host/plugin.cpp", "-o"])
        .arg(&object));
    // The plugin links to no LLVM, and takes the host's. With weak references it loads into any host, and so gets to
    // say that it was built for another.
    run(tool("llvm-objcopy").args(["--wildcard", "--weaken-symbol=_Z*4llvm*"]).arg(&object));
    run(tool("llvm-ar").arg("rcs").arg(folder.join("libgicombine_host.a")).arg(&object));
    println!("cargo::rustc-link-search=native={}", folder.display());
    // Nothing refers to the host: it starts from a static constructor.
    println!("cargo::rustc-link-lib=static:+whole-archive=gicombine_host");
    println!("cargo::rustc-link-lib=stdc++");
}

fn run(command: &mut Command) {
    match command.status() {
        Ok(status) if status.success() => {}
        Ok(status) => fail(&format!("{command:?} ended with {status}")),
        Err(cause) => fail(&format!("cannot run {command:?}: {cause}")),
    }
}

fn fail(message: &str) -> ! {
    eprintln!("error: {message}");
    process::exit(1)
}
