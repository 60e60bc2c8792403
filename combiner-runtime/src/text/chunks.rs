//! Cuts a stream into chunks of whole documents, so that a file need not be in memory at once.

use std::io::{self, Read};

use memchr::memmem;

const MARKER: &[u8] = b"\n---";

/// A stream of MIR. The first chunk is for [`super::MirFile::split`], the others for [`super::MirFile::continued`].
pub struct Chunks<R> {
    stream: R,
    /// What was read beyond the last chunk.
    ahead: Vec<u8>,
    is_first: bool,
    is_done: bool,
}

impl<R: Read> Chunks<R> {
    /// How much is read at a time: enough to be worth a lock and a write, and still in cache when it is parsed.
    const STEP: usize = 256 << 10;

    /// The chunks of `stream`.
    pub fn new(stream: R) -> Self {
        Self { stream, ahead: Vec::new(), is_first: true, is_done: false }
    }

    /// Whether the last chunk has been given.
    pub fn is_done(&self) -> bool {
        self.is_done
    }

    /// Replaces what `chunk` holds with the next chunk. Where the chunks end depends only on the bytes.
    ///
    /// # Errors
    /// If reading fails, which also ends the stream.
    pub fn read_into(&mut self, chunk: &mut Vec<u8>) -> io::Result<()> {
        chunk.clear();
        chunk.append(&mut self.ahead);
        while !self.is_done {
            let (searched, step) = (chunk.len().saturating_sub(MARKER.len()), Self::STEP.max(chunk.len() / 16));
            chunk.reserve(step);
            let length = self.stream.by_ref().take(step as u64).read_to_end(chunk);
            self.is_done = !matches!(length, Ok(length) if length == step);
            length?;
            let ends = memmem::find_iter(&chunk[searched..], MARKER).map(|marker| searched + marker + MARKER.len());
            let end = ends.filter(|&end| chunk.get(end).is_some_and(u8::is_ascii_whitespace)).last();
            // The IR module must be in the first chunk, however many comments stand before it.
            if let Some(end) = end.filter(|&end| !self.is_done && (!self.is_first || has_document(&chunk[..end]))) {
                self.ahead.extend(chunk.drain(end..));
                break;
            }
        }
        self.is_first = false;
        Ok(())
    }
}

fn has_document(bytes: &[u8]) -> bool {
    let is_content = |line: &[u8]| line.trim_ascii_start().first().is_some_and(u8::is_ascii_alphabetic);
    bytes.split(|&byte| byte == b'\n').any(is_content)
}
