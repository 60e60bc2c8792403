//! Output that reaches its place whole or not at all.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use tempfile::{NamedTempFile, SpooledTempFile};

/// Output for a stream waits in memory up to this size, and then in a file with no name.
const SPOOL_BYTES: usize = 4 << 20;
/// As many as Linux follows.
const MAX_LINKS: usize = 40;

pub enum Output {
    /// A regular file, which a finished one beside it replaces.
    File { draft: NamedTempFile, path: PathBuf },
    /// Standard output if there is no file; or else a pipe or a device.
    Stream { draft: SpooledTempFile, file: Option<File> },
    /// `/dev/null`.
    Discard(io::Sink),
}

impl Output {
    pub fn open(path: &Path) -> io::Result<Self> {
        let stream = |file| Ok(Self::Stream { draft: SpooledTempFile::new(SPOOL_BYTES), file });
        match path.to_str() {
            Some("-" | "/dev/stdout") => return stream(None),
            Some("/dev/null") => return Ok(Self::Discard(io::sink())),
            _ => {}
        }
        // Opening it first refuses a file that may not be written, which renaming over it would not.
        let permissions = match File::options().append(true).open(path) {
            Ok(file) if path.starts_with("/dev/fd") || !file.metadata()?.is_file() => return stream(Some(file)),
            Ok(file) => Some(file.metadata()?.permissions()),
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => return Err(error),
        };
        let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
        let path = std::iter::successors(Some(path.to_owned()), follow).take(MAX_LINKS).last().unwrap_or_default();
        let directory = path.parent().unwrap_or(Path::new("."));
        let draft = tempfile::Builder::new().prefix(".gicombine-").make_in(directory, |path| File::create_new(path))?;
        permissions.map_or(Ok(()), |permissions| draft.as_file().set_permissions(permissions))?;
        Ok(Self::File { draft, path })
    }

    /// Puts what was written in its place. Without this, nothing is left of it.
    pub fn commit(self) -> io::Result<()> {
        match self {
            Self::File { draft, path } => draft.persist(path).map(drop).map_err(|error| error.error),
            Self::Stream { draft, file: Some(file) } => drain(draft, file),
            Self::Stream { draft, file: None } => drain(draft, io::stdout().lock()),
            Self::Discard(_) => Ok(()),
        }
    }
}

/// Writes a whole text.
pub fn write(path: &Path, text: &str) -> anyhow::Result<()> {
    let fill = |mut output: Output| output.write_all(text.as_bytes()).and_then(|()| output.commit());
    Output::open(path).and_then(fill).with_context(|| format!("cannot write {}", path.display()))
}

fn drain(mut draft: SpooledTempFile, mut stream: impl Write) -> io::Result<()> {
    draft.rewind()?;
    match draft.into_inner() {
        tempfile::SpooledData::InMemory(bytes) => stream.write_all(bytes.get_ref())?,
        tempfile::SpooledData::OnDisk(mut file) => _ = io::copy(&mut file, &mut stream)?,
    }
    stream.flush()
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::File { draft, .. } => draft.as_file_mut().write(bytes),
            Self::Stream { draft, .. } => draft.write(bytes),
            Self::Discard(sink) => sink.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
