//! `gicombine fmt`.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::{Located, output};

/// Format rule files in place
#[derive(clap::Args)]
pub struct Fmt {
    /// Files, or folders to look for `.rules` files in; `-` formats standard input to standard output
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// Change nothing, and fail if a file is not formatted
    #[arg(long)]
    check: bool,
}

impl Fmt {
    /// A file that cannot be formatted does not stop the others.
    pub fn run(self) -> Result<()> {
        let mut files = Vec::new();
        for path in &self.paths {
            find_files(path, &mut files).with_context(|| format!("cannot read {}", path.display()))?;
        }
        let show = |error: anyhow::Error| format!("{}{error:#}", if error.is::<Located>() { "" } else { "error: " });
        let errors: Vec<_> = files.iter().filter_map(|file| self.format(file).err()).map(show).collect();
        if errors.is_empty() { Ok(()) } else { Err(Located(errors.join("\n")).into()) }
    }

    fn format(&self, path: &Path) -> Result<()> {
        let is_stream = path == Path::new("-");
        let bytes = combine_dsl::read_file(if is_stream { Path::new("/dev/stdin") } else { path });
        let bytes = bytes.with_context(|| format!("cannot read {}", path.display()))?;
        let text = String::from_utf8(bytes).with_context(|| format!("{} is not UTF-8", path.display()))?;
        let formatted = gicombine_editor::format(path, &text).map_err(|refusal| Located(refusal.to_string()))?;
        if self.check {
            let line = 1 + text.lines().zip(formatted.lines()).take_while(|(old, new)| old == new).count();
            ensure!(formatted == text, "{}:{line}: not formatted; run `gicombine fmt`", path.display());
        } else if is_stream || formatted != text {
            output::write(path, &formatted)?;
        }
        Ok(())
    }
}

/// Links, hidden folders and Cargo's output are passed over, unless they are named.
fn find_files(path: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    if !path.is_dir() {
        files.push(path.to_owned());
        return Ok(());
    }
    let mut entries = path.read_dir()?.collect::<io::Result<Vec<_>>>()?;
    entries.sort_by_key(|entry| entry.file_name());
    for entry in entries.iter().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")) {
        let (path, kind) = (entry.path(), entry.file_type()?);
        let is_rules = kind.is_file() && path.extension().is_some_and(|extension| extension == "rules");
        if is_rules || kind.is_dir() && !path.join("CACHEDIR.TAG").exists() {
            find_files(&path, files)?;
        }
    }
    Ok(())
}
