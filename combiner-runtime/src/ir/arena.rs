//! A growing array that is indexed without a branch.
//!
//! A matcher is little but indexing. Here the number of slots is a power of two and an index is masked, so no index
//! is unsafe, and a wrong one is caught in debug builds. With a checked `Vec` in its place, the passes take 8% longer.

use std::ops::{Index, IndexMut, Range};

/// The index that stands for no item. It reaches a spare slot, so a list's end needs no test before it is written.
pub(crate) const NO_INDEX: u32 = u32::MAX;

/// What fills the slots of an [`Arena`] that hold no item.
pub(crate) trait Vacant: Copy {
    const VACANT: Self;
}

impl Vacant for u8 {
    const VACANT: Self = 0;
}

impl<A: Vacant, B: Vacant> Vacant for (A, B) {
    const VACANT: Self = (A::VACANT, B::VACANT);
}

impl<T: Vacant, const N: usize> Vacant for [T; N] {
    const VACANT: Self = [T::VACANT; N];
}

#[derive(Clone)]
pub(crate) struct Arena<T> {
    /// Always `mask + 1` of them, of which the last is the spare.
    slots: Box<[T]>,
    mask: u32,
    len: u32,
}

impl<T: Vacant> Default for Arena<T> {
    fn default() -> Self {
        Self { slots: Box::new([T::VACANT]), mask: 0, len: 0 }
    }
}

impl<T: Vacant> Arena<T> {
    #[inline(always)]
    pub fn len(&self) -> u32 {
        self.len
    }

    #[inline]
    pub fn truncate(&mut self, len: u32) {
        self.len = self.len.min(len);
    }

    #[inline]
    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// Adds `item`, and gives its index.
    #[inline(always)]
    pub fn push(&mut self, item: T) -> u32 {
        let index = self.add(1);
        self[index] = item;
        index
    }

    /// Adds `count` items, which the caller must then write, and gives the index of the first.
    #[inline(always)]
    pub fn add(&mut self, count: u32) -> u32 {
        if count > self.mask - self.len {
            self.grow(count);
        }
        self.len += count;
        self.len - count
    }

    #[inline]
    pub fn extend(&mut self, items: impl ExactSizeIterator<Item = T>) {
        let first = self.add(items.len() as u32);
        self.slots[first as usize..].iter_mut().zip(items).for_each(|(slot, item)| *slot = item);
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<T> {
        self.len = self.len.checked_sub(1)?;
        Some(*self.any(self.len))
    }

    #[cold]
    fn grow(&mut self, count: u32) {
        let size = (self.len as usize + count as usize + 1).next_power_of_two().max(64);
        let mask = u32::try_from(size - 1).expect("a function has fewer than 2^32 of anything");
        let Self { slots, len, .. } = std::mem::take(self);
        let mut slots = slots.into_vec();
        slots.reserve_exact(size - slots.len());
        slots.resize(size, T::VACANT);
        *self = Self { slots: slots.into(), mask, len };
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        (0..self.len).map(|index| &self[index])
    }

    #[inline]
    pub fn items(&self) -> &[T] {
        &self.slots[..self.len as usize]
    }

    #[inline(always)]
    pub fn slice(&self, range: Range<u32>) -> &[T] {
        debug_assert!(range.end <= self.len);
        &self.slots[range.start as usize..range.end as usize]
    }

    /// So many slots from `first` on, whether or not they hold items.
    #[inline(always)]
    pub fn chunk<const N: usize>(&self, first: u32) -> Option<&[T; N]> {
        self.slots.get(first as usize..)?.first_chunk()
    }

    /// The item at `index`, unless that is [`NO_INDEX`].
    #[inline(always)]
    pub fn get(&self, index: u32) -> Option<&T> {
        (index != NO_INDEX).then(|| &self[index])
    }

    /// The item at `index` if there is one, and otherwise anything.
    #[inline(always)]
    #[allow(unsafe_code)]
    pub fn any(&self, index: u32) -> &T {
        // SAFETY: there are `mask + 1` slots.
        unsafe { self.slots.get_unchecked((index & self.mask) as usize) }
    }

    /// The item at `index`, or the spare slot for [`NO_INDEX`].
    #[inline(always)]
    #[allow(unsafe_code)]
    pub fn or_spare(&mut self, index: u32) -> &mut T {
        debug_assert!(index < self.len || index == NO_INDEX);
        // SAFETY: there are `mask + 1` slots.
        unsafe { self.slots.get_unchecked_mut((index & self.mask) as usize) }
    }
}

impl<T: Vacant> Index<u32> for Arena<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, index: u32) -> &T {
        debug_assert!(index < self.len);
        self.any(index)
    }
}

impl<T: Vacant> IndexMut<u32> for Arena<T> {
    #[inline(always)]
    fn index_mut(&mut self, index: u32) -> &mut T {
        debug_assert!(index < self.len);
        self.or_spare(index)
    }
}

impl<T: Vacant + std::fmt::Debug> std::fmt::Debug for Arena<T> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.items().fmt(out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_holds_what_a_vector_does_whatever_is_written_to_the_spare_slot() {
        let mut random = fastrand::Rng::with_seed(3);
        let (mut arena, mut vector) = (Arena::<u8>::default(), Vec::new());
        for _ in 0..2000 {
            let more: Vec<u8> = (0..random.u8(..40)).map(|_| random.u8(..)).collect();
            match random.u8(..4) {
                0 => (arena.truncate(more.len() as u32 * 40), vector.truncate(more.len() * 40)),
                1 => (arena.extend(more.iter().copied()), vector.extend(&more)),
                _ => (more.iter().for_each(|&item| _ = arena.push(item)), vector.extend(&more)),
            };
            *arena.or_spare(NO_INDEX) = random.u8(..);
            assert_eq!(arena.items(), vector);
        }
    }
}
