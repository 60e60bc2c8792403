//! The edges between blocks, as stated or as llc would guess them.

use super::FunctionReader;
use crate::ir::Block;
use crate::text::error::Result;
use crate::text::listing::{ArgumentKind, Successor};

/// The probability of an edge that is always taken.
const CERTAIN: u64 = 1 << 31;

impl FunctionReader<'_, '_> {
    pub(super) fn resolve_successors(&mut self) -> Result<()> {
        for index in 0..self.listing.successors.len() {
            let Successor { place, block: number, .. } = self.listing.successors[index];
            self.listing.successors[index].block = self.block(number.0, place)?;
        }
        let (mut guessed, mut guessed_by) = (Vec::new(), vec![None; self.listing.blocks.len()]);
        for block in self.function.blocks() {
            guessed.clear();
            let is_new = |successor: &Block| guessed_by[successor.index()].replace(block) != Some(block);
            guessed.extend(self.targets_of(block).filter(is_new));
            let (text, successors) = (&mut self.listing.blocks[block.index()], &mut self.listing.successors);
            let even_share = (CERTAIN / guessed.len().max(1) as u64) as u32;
            if !text.states_successors {
                text.successors = successors.len()..successors.len() + guessed.len();
                successors.extend(guessed.iter().map(|&block| Successor { place: "", block, probability: even_share }));
            }
            let successors = &mut successors[text.successors.clone()];
            normalize(successors);
            text.has_predictable_successors = successors.iter().map(|edge| edge.block).eq(guessed.iter().copied())
                && successors.iter().all(|edge| edge.probability.abs_diff(even_share) <= 1);
            self.function.set_successors(block, successors.iter().map(|edge| edge.block));
        }
        Ok(())
    }

    /// The blocks that the instructions of `block` name, and the next one unless the last instruction bars the way.
    fn targets_of(&self, block: Block) -> impl Iterator<Item = Block> {
        let lines = &self.listing.lines[self.listing.blocks[block.index()].lines.clone()];
        let arguments = lines.iter().filter(|line| line.names_targets).flat_map(|line| self.listing.arguments_of(line));
        let named = arguments.filter_map(|argument| match argument.kind {
            ArgumentKind::Block(target) => Some(target),
            _ => None,
        });
        let is_barred =
            lines.iter().rfind(|line| !line.mnemonic.starts_with("DBG_")).is_some_and(|last| last.is_barrier);
        named.chain(Some(Block(block.0 + 1)).filter(|next| !is_barred && next.index() < self.listing.blocks.len()))
    }
}

/// Scales weights to probabilities. Those that add up but for rounding are kept, so that they read back the same.
fn normalize(successors: &mut [Successor<'_>]) {
    let count = successors.len() as u64;
    let sum: u64 = successors.iter().map(|edge| u64::from(edge.probability)).sum();
    if sum.abs_diff(CERTAIN) <= count {
        return;
    }
    for edge in successors {
        let (weight, total) = if sum == 0 { (1, count) } else { (u64::from(edge.probability), sum) };
        edge.probability = ((weight * CERTAIN + total / 2) / total) as u32;
    }
}
