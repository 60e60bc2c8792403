//! Memory, in which every address holds something.

use std::collections::BTreeMap;

use combiner_runtime::{Bits, Ty};
use gicombine_prover::sample::interesting;

use super::{Cell, Side, keyed};

/// An address space, and an address in it.
pub type Address = (u32, u128);

/// Bytes. Those that were never written are made up from a seed.
#[derive(Clone, Debug)]
pub struct Memory {
    seed: u64,
    pub(super) written: BTreeMap<Address, Cell>,
}

impl Memory {
    /// Memory with nothing written.
    pub fn new(seed: u64) -> Self {
        Self { seed, written: BTreeMap::new() }
    }

    /// One byte.
    pub fn get(&self, (space, address): Address) -> Cell {
        self.written.get(&(space, address)).copied().unwrap_or_else(|| {
            let word = interesting(&mut keyed((self.seed, space, address / 4)), 32);
            Cell::exactly(word.extract(address as u32 % 4 * 8, 8))
        })
    }

    /// The bytes from `pointer` up. Addresses wrap at its width.
    pub fn read(&self, space: u32, pointer: Bits, count: u32) -> Vec<Cell> {
        addresses(space, pointer).take(count as usize).map(|address| self.get(address)).collect()
    }

    /// Writes bytes from `pointer` up.
    pub fn write(&mut self, space: u32, pointer: Bits, bytes: &[Cell]) {
        self.written.extend(addresses(space, pointer).zip(bytes.iter().copied()));
    }
}

fn addresses(space: u32, pointer: Bits) -> impl Iterator<Item = Address> {
    (0..).map(move |offset| (space, (pointer + Bits::new(offset, pointer.width())).low()))
}

/// How many lanes of `ty` lie in memory as one integer: all of them, unless each is whole bytes.
fn packed_lanes(ty: Ty) -> u32 {
    if ty.bits().is_multiple_of(8) { 1 } else { ty.lanes() }
}

fn low_first<T>(mut parts: Vec<T>, is_big_endian: bool) -> Vec<T> {
    if is_big_endian {
        parts.reverse();
    }
    parts
}

/// The bytes of the lanes of a `ty`. The bits that fill the last byte are open.
pub fn to_bytes(lanes: &[Cell], ty: Ty, is_big_endian: bool) -> Vec<Cell> {
    let group = |lanes: &[Cell]| {
        let whole = low_first(lanes.to_vec(), is_big_endian).into_iter().reduce(Cell::concat).expect("it has a lane");
        let whole = match whole.bits.width() % 8 {
            0 => whole,
            used => whole.concat(Cell::unknown(Side::After, 8 - used)),
        };
        let bytes = (0..whole.bits.width() / 8).map(|byte| whole.map(|bits| bits.extract(8 * byte, 8)));
        low_first(bytes.collect(), is_big_endian)
    };
    lanes.chunks(packed_lanes(ty) as usize).flat_map(group).collect()
}

/// The lanes of a `ty` in these bytes.
pub fn from_bytes(bytes: &[Cell], ty: Ty, is_big_endian: bool) -> Vec<Cell> {
    let group = |bytes: &[Cell]| {
        let whole = low_first(bytes.to_vec(), is_big_endian).into_iter().reduce(Cell::concat).expect("it has a byte");
        let lanes = (0..packed_lanes(ty)).map(|lane| whole.map(|bits| bits.extract(lane * ty.bits(), ty.bits())));
        low_first(lanes.collect(), is_big_endian)
    };
    bytes.chunks((packed_lanes(ty) * ty.bits()).div_ceil(8) as usize).flat_map(group).collect()
}
