//! Named choices.

use std::hash::BuildHasher;

use fastrand::Rng;
use rustc_hash::{FxBuildHasher, FxHashMap};

/// For each choice, whether it is the plain one, and otherwise a seed for it.
#[derive(Clone, Default)]
pub struct Genes {
    /// Decides the choices that are not set. With none, they are plain.
    wild: Option<u64>,
    set: FxHashMap<String, Option<u64>>,
    /// The starts of the names of choices that chance leaves plain.
    tame: &'static [&'static str],
    /// The choices that the last function asked for, with their weights and whether they were plain.
    asked: Vec<(String, u8, bool)>,
}

impl Genes {
    /// Choices that are all left to chance.
    pub fn wild(seed: u64) -> Self {
        Self { wild: Some(seed), ..Self::default() }
    }

    /// The same, but plain in every choice whose name starts with one of `kinds`.
    pub fn with_plain_kinds(self, kinds: &'static [&'static str]) -> Self {
        Self { tame: kinds, ..self }
    }

    /// Random numbers for a choice, unless it is plain. One that is left to chance is not, `percent` times in 100.
    pub fn draw(&mut self, key: &str, percent: u8) -> Option<Rng> {
        let seed = self.set.get(key).copied().unwrap_or_else(|| {
            let mut rng = Rng::with_seed(FxBuildHasher.hash_one((self.wild?, key)));
            (rng.u8(..100) < percent && !self.tame.iter().any(|kind| key.starts_with(kind))).then(|| rng.u64(..))
        });
        self.asked.push((key.to_owned(), percent, seed.is_none()));
        seed.map(Rng::with_seed)
    }

    /// One of `options`, of which the first is the plain one.
    pub fn pick<'o, T>(&mut self, key: &str, percent: u8, options: &'o [T]) -> Option<&'o T> {
        let rng = if options.len() > 1 { self.draw(key, percent) } else { None };
        rng.map_or(options.first(), |mut rng| rng.choice(options))
    }

    /// Forgets which choices were asked for.
    pub(crate) fn start(&mut self) {
        self.asked.clear();
    }

    /// The same, with a choice or two made anew.
    pub(crate) fn changed(&self, rng: &mut Rng) -> Self {
        let mut set = self.set.clone();
        let total: u32 = self.asked.iter().map(|(_, weight, _)| u32::from(*weight)).sum();
        for _ in 0..rng.usize(1..=2) {
            let mut left = i64::from(rng.u32(..total.max(1)));
            let chosen = self.asked.iter().find(|(_, weight, _)| {
                left -= i64::from(*weight);
                left < 0
            });
            if let Some((key, weight, is_plain)) = chosen {
                set.insert(key.clone(), (*is_plain || rng.u8(..100) < *weight).then(|| rng.u64(..)));
            }
        }
        Self { set, asked: Vec::new(), ..*self }
    }

    /// The choices that were asked for and are not plain.
    pub(crate) fn unusual(&self) -> Vec<String> {
        self.asked.iter().filter(|(.., is_plain)| !is_plain).map(|(key, ..)| key.clone()).collect()
    }

    pub(crate) fn with_plain(&self, key: String) -> Self {
        let mut set = self.set.clone();
        set.insert(key, None);
        Self { set, asked: Vec::new(), ..*self }
    }
}
