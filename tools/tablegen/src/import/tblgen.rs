//! Runs `llvm-tblgen`, which does all the reading of TableGen.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use anyhow::{Context, Result, bail};

/// What a file may count on having been included before it, in the order that LLVM includes them.
const PREAMBLES: [&str; 2] = ["llvm/Target/Target.td", "llvm/Target/GlobalISel/Combine.td"];

/// How to run `llvm-tblgen`.
#[derive(Clone, Debug)]
pub struct TableGen {
    /// The program.
    pub command: PathBuf,
    /// The folders that `include` looks in.
    pub include_folders: Vec<PathBuf>,
}

impl TableGen {
    /// The records of the file at `path`, as JSON. A file that does not stand alone, like `Combine.td`, is read after
    /// what it leaves out.
    ///
    /// # Errors
    /// If the program is missing, or refuses the file.
    pub fn dump(&self, path: &Path) -> Result<String> {
        let path = path.canonicalize().with_context(|| format!("cannot read {}", path.display()))?;
        let own = path.to_str().context("TableGen cannot include a path that is not UTF-8")?;
        let mut complaint = String::new();
        for count in 0..=PREAMBLES.len() {
            let output = self.run(&[&PREAMBLES[..count], &[own]].concat(), path.parent().unwrap_or(&path))?;
            if output.status.success() {
                return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
            }
            let errors = String::from_utf8_lossy(&output.stderr);
            // The file includes this preamble itself, so the last complaint was about the file.
            if count > 0 && errors.contains("already defined") {
                break;
            }
            complaint =
                errors.lines().filter(|line| !line.starts_with("Included from <stdin>")).collect::<Vec<_>>().join("\n");
        }
        let needs_folder = complaint.to_lowercase().contains("could not find include");
        let help = if needs_folder { "\nhelp: name LLVM's headers, as in `-I /usr/include/llvm-22`" } else { "" };
        bail!("{} refuses {own}:\n{complaint}{help}", self.command.display())
    }

    fn run(&self, files: &[&str], own_folder: &Path) -> Result<Output> {
        let mut command = Command::new(&self.command);
        for folder in self.include_folders.iter().map(PathBuf::as_path).chain([own_folder]) {
            command.arg("-I").arg(folder);
        }
        command.arg("--dump-json").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().with_context(|| {
            format!("cannot run {}; install LLVM 22's llvm-tblgen, or name it with --tblgen", self.command.display())
        })?;
        let include = |file: &&str| {
            format!("include \"{}\"\n", file.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
        };
        // If it has ended already, its own message says why.
        _ = child
            .stdin
            .take()
            .map(|mut input| input.write_all(files.iter().map(include).collect::<String>().as_bytes()));
        Ok(child.wait_with_output()?)
    }
}
