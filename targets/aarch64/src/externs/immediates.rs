//! What constants cost.

use combiner_runtime::lang::{Bits, Combiner};

/// The 64 bits that a constant of 32 or 64 gives when it is repeated.
fn repeated(constant: Bits) -> u64 {
    let bits = constant.low() as u64;
    if constant.width() <= 32 { bits << 32 | bits } else { bits }
}

/// Whether `and`, `orr` and `eor` can hold the bits: one rotated run of ones, repeated with some period.
fn is_bit_pattern(bits: u64) -> bool {
    let period = [2, 4, 8, 16, 32].into_iter().find(|&period| bits.rotate_left(period) == bits).unwrap_or(64);
    (bits ^ bits.rotate_left(1)).count_ones() == 2 * 64 / period
}

/// How many instructions put the constant in a register.
pub(crate) fn moves(constant: Bits) -> u32 {
    if is_bit_pattern(repeated(constant)) {
        return 1;
    }
    // The first move fills the other 16-bit chunks with zeros or with ones, and each further one sets a chunk.
    let chunks = (0..constant.width().div_ceil(16)).map(|chunk| constant.lshr(16 * chunk).low() as u16);
    let differing = |filler| chunks.clone().filter(|&chunk| chunk != filler).count();
    differing(0).min(differing(u16::MAX)).max(1) as u32
}

pub fn move_cost(constant: Bits, _: &mut Combiner<'_>) -> Option<i128> {
    Some(moves(constant).into())
}

pub fn is_logical_immediate(constant: Bits, _: &mut Combiner<'_>) -> Option<bool> {
    Some(is_bit_pattern(repeated(constant)))
}

#[cfg(test)]
mod tests {
    use super::is_bit_pattern;

    #[test]
    fn bit_patterns_are_repeated_rotated_runs() {
        for pattern in [1, 0xff00, 0x5555_5555_5555_5555, 0x8000_0001_8000_0001, 0xf000_0000_0000_000f, !4] {
            assert!(is_bit_pattern(pattern), "{pattern:#x}");
        }
        for other in [0, u64::MAX, 5, 0x0000_00ff_0000_000f, 0x0505_0505_0505_0505] {
            assert!(!is_bit_pattern(other), "{other:#x}");
        }
    }
}
