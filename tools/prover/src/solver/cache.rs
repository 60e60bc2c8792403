//! The solver's answers, kept by their questions.
//!
//! A question holds all that its answer depends on, so a change to a rule, a meaning or the prover needs no
//! invalidation: it asks other questions.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use anyhow::Context;
use rustc_hash::FxHashMap;

/// Answers by the hash of their question, and the file that new ones are added to.
#[derive(Default)]
pub struct Cache(Mutex<(FxHashMap<u128, String>, Option<File>)>);

pub(super) fn hash(text: &str) -> u128 {
    let half = |salt: u8| {
        let mut hasher = DefaultHasher::new();
        (salt, text).hash(&mut hasher);
        u128::from(hasher.finish())
    };
    half(0) << 64 | half(1)
}

impl Cache {
    /// The cache in this file. A line that was cut short lacks its final `;`, and is left out.
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        let open = || {
            path.parent().map(fs::create_dir_all).transpose()?;
            Ok::<_, std::io::Error>((File::options().create(true).append(true).open(path)?, fs::read(path)?))
        };
        let (file, bytes) = open().with_context(|| format!("cannot open the cache `{}`", path.display()))?;
        let entry = |line: &str| {
            let (key, answer) = line.strip_suffix(';')?.split_once(' ')?;
            Some((u128::from_str_radix(key, 16).ok()?, answer.to_owned()))
        };
        Ok(Self(Mutex::new((String::from_utf8_lossy(&bytes).lines().filter_map(entry).collect(), Some(file)))))
    }

    pub(super) fn get(&self, question: &str) -> Option<String> {
        let key = hash(question);
        self.0.lock().unwrap_or_else(PoisonError::into_inner).0.get(&key).cloned()
    }

    pub(super) fn put(&self, question: &str, answer: &str) {
        let (key, answer) = (hash(question), answer.replace('\n', " "));
        let (answers, file) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        // One write, so that runs side by side do not mix their lines. A lost line only costs time.
        _ = file.as_mut().map(|file| file.write_all(format!("\n{key:x} {answer};").as_bytes()));
        answers.insert(key, answer);
    }
}
