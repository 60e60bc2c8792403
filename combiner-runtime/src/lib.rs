//! Generic MIR in memory, MIR text, analyses and the driver. It knows no rule and no target.

pub mod ir;
pub mod opcode;
pub mod target;

pub use combine_values::{Bits, Flags, Predicate, Ty, float};
