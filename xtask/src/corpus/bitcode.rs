//! Turns a program into one module of optimized bitcode.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use super::program::Library;
use super::{Job, Program};
use crate::llvm::tool;
use crate::process::capture;

const CSMITH_HEADERS: &str = "/usr/include/csmith";

/// Writes the functions that are measured to `module`, and compiles the others to [`Job::set_aside`].
pub fn build(job: &Job, has_debug_info: bool, module: &Path) -> Result<()> {
    let shell = crate::shell()?;
    let (headers, sources, flags) = match job.program {
        Program::Libclc if has_debug_info => {
            // The library ships without debug information, so every value is given a variable.
            let (opt, plain) = (tool("opt"), job.bitcode(false)?);
            return capture(cmd!(shell, "{opt} -passes=debugify {plain} -o {module}")).map(drop);
        }
        Program::Libclc => return sample_libclc(&shell, module),
        Program::Random { seed } => {
            // csmith leaves a file in its working directory.
            shell.change_dir(job.path(""));
            let seed = seed.to_string();
            capture(cmd!(shell, "csmith --seed {seed} --no-packed-struct -o random.c"))?;
            (CSMITH_HEADERS.into(), vec![job.path("random.c")], &[][..])
        }
        Program::Library(library) => {
            let root = fetch(&shell, job, library)?.join(library.root);
            let sources = list_sources(&shell, &root, library)?;
            (root, sources, library.flags)
        }
    };
    let (clang, link, triple) = (tool("clang"), tool("llvm-link"), job.pipeline.triple);
    let (scratch, debug) = (shell.create_temp_dir()?, has_debug_info.then_some("-g"));
    let parts: Vec<_> = (0..sources.len()).map(|index| scratch.path().join(format!("{index}.bc"))).collect();
    for (source, part) in sources.iter().zip(&parts) {
        capture(cmd!(
            shell,
            "{clang} --target={triple} -O2 -w -I{headers} {flags...} {debug...} -c -emit-llvm {source} -o {part}"
        ))?;
    }
    let whole = scratch.path().join("whole.ll");
    capture(cmd!(shell, "{link} {parts...} -S -o {whole}"))?;

    let (extract, assemble, llc) = (tool("llvm-extract"), tool("llvm-as"), tool("llc"));
    let aside = &functions_to_set_aside(job, &shell.read_file(&whole)?);
    if aside.is_empty() {
        return capture(cmd!(shell, "{assemble} {whole} -o {module}")).map(drop);
    }
    if !has_debug_info {
        let (bitcode, object, flags) =
            (scratch.path().join("aside.bc"), job.set_aside(), job.pipeline.selection_dag_flags());
        capture(cmd!(shell, "{extract} {aside...} {whole} -o {bitcode}"))?;
        capture(cmd!(shell, "{llc} {flags...} -filetype=obj {bitcode} -o {object}"))?;
    }
    capture(cmd!(shell, "{extract} --delete {aside...} {whole} -o {module}")).map(drop)
}

/// `llvm-extract`'s flags for the functions that are not measured. The variadic ones are among them, because MIR text
/// does not hold AArch64's `va_start` state.
fn functions_to_set_aside(job: &Job, module: &str) -> Vec<String> {
    let (every, miscompiled) = match job.program {
        Program::Library(library) => (library.every, library.miscompiled),
        _ => (1, &[][..]),
    };
    let definitions =
        module.lines().filter_map(|line| line.strip_prefix("define ")?.split_once('@')?.1.split_once('('));
    let aside = definitions.enumerate().filter(|&(index, (name, rest))| {
        rest.contains("...)") || index % every != 0 || miscompiled.contains(&(job.pipeline.triple, name))
    });
    aside.map(|(_, (name, _))| format!("--func={name}")).collect()
}

/// Has Cargo download the crate that holds a library, and gives its folder.
fn fetch(shell: &Shell, job: &Job, Library { package, version, .. }: &Library) -> Result<PathBuf> {
    let manifest = job.path("sources/Cargo.toml");
    let header = "[package]\nname = 'sources'\nedition = '2024'\n[lib]\npath = 'lib.rs'\n[workspace]\n[dependencies]";
    shell.write_file(&manifest, format!("{header}\n{package} = '={version}'\n"))?;
    let metadata = capture(cmd!(shell, "cargo metadata --format-version=1 --manifest-path {manifest}"))?.output;
    let metadata: serde_json::Value = serde_json::from_str(&metadata)?;
    let found = metadata["packages"].as_array().into_iter().flatten().find(|found| found["name"] == *package);
    let folder = found.and_then(|found| Path::new(found["manifest_path"].as_str()?).parent());
    Ok(folder.with_context(|| format!("Cargo did not fetch {package}"))?.to_owned())
}

fn list_sources(shell: &Shell, root: &Path, library: &Library) -> Result<Vec<PathBuf>> {
    let mut sources = Vec::new();
    for path in library.sources.iter().map(|source| root.join(source)) {
        sources.extend(if path.is_dir() { shell.read_dir(path)? } else { vec![path] });
    }
    sources.retain(|path| path.extension().is_some_and(|extension| extension == "c"));
    sources.push(super::drivers().join(library.name).with_extension("c"));
    Ok(sources)
}

/// Takes every sixteenth function.
fn sample_libclc(shell: &Shell, module: &Path) -> Result<()> {
    let files = capture(cmd!(shell, "dpkg --listfiles libclc-22"))?.output;
    let library = files.lines().find(|path| path.ends_with("/amdgcn-amd-amdhsa.bc")).context("libclc lacks AMDGPU")?;
    let (nm, extract) = (tool("llvm-nm"), tool("llvm-extract"));
    let symbols = capture(cmd!(shell, "{nm} --defined-only {library}"))?.output;
    let names = symbols.lines().filter_map(|line| Some(line.split_once(" T ")?.1)).step_by(16);
    let functions = names.filter(|name| !takes_pointer_on_stack(name)).map(|name| format!("--func={name}"));
    capture(cmd!(shell, "{extract} {functions...} {library} -o {module}")).map(drop)
}

/// Whether a mangled name has a pointer after vectors that fill the argument registers. LLVM's own translation of
/// such a function fails its verifier.
fn takes_pointer_on_stack(name: &str) -> bool {
    name.match_indices("Dv16_").any(|(start, found)| {
        let rest = &name[start + found.len()..];
        rest.rfind('P').is_some_and(|pointer| rest.starts_with(['d', 'l', 'm']) || rest[..pointer].contains("S_"))
    })
}
