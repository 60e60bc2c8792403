//! Maps from the numbers in the text to positions in the function.

use rustc_hash::FxHashMap;

/// The highest number that a register or a block may have in the text.
pub const MAX_NUMBER: u32 = (1 << 28) - 1;

const ABSENT: u32 = u32::MAX;

/// A vector for numbers that are small beside the function's text, and a hash map for the rest.
#[derive(Default)]
pub struct NumberMap {
    dense: Vec<u32>,
    dense_limit: usize,
    sparse: FxHashMap<u32, u32>,
}

impl NumberMap {
    pub fn reset(&mut self, text_length: usize) {
        self.dense.clear();
        self.dense_limit = text_length / 4;
        reset(&mut self.sparse);
    }

    #[inline]
    pub fn get(&self, number: u32) -> Option<u32> {
        match self.dense.get(number as usize) {
            Some(&position) => (position != ABSENT).then_some(position),
            None => self.sparse.get(&number).copied(),
        }
    }

    #[inline]
    pub fn insert(&mut self, number: u32, position: u32) {
        let index = number as usize;
        if index == self.dense.len() && index < self.dense_limit {
            self.dense.push(position);
        } else if index < self.dense_limit {
            self.dense.resize(self.dense.len().max(index + 1), ABSENT);
            self.dense[index] = position;
        } else {
            self.sparse.insert(number, position);
        }
    }
}

/// Empties `map`. Clearing costs its capacity, which one huge function must not leave to every small one after it.
pub fn reset<K: Eq + std::hash::Hash, V>(map: &mut FxHashMap<K, V>) {
    map.clear();
    map.shrink_to(256);
}
