//! Dominance, worked out when it is first asked about. No rule changes which blocks follow which.

use crate::Combiner;
use crate::ir::{Block, Function, Inst};

const UNREACHED: usize = usize::MAX;

#[derive(Default)]
pub(super) struct Dominators {
    /// For each block, its numbers in a walk of the dominator tree: its own, and the one past its last descendant.
    intervals: Vec<(u32, u32)>,
}

impl Dominators {
    pub fn reset(&mut self) {
        self.intervals.clear();
    }

    /// Semi-NCA, on the blocks' numbers in a depth-first search.
    fn compute(&mut self, function: &Function) {
        let mut number = vec![UNREACHED; function.blocks().len()];
        let (mut blocks, mut parent, mut edges) = (Vec::new(), Vec::new(), Vec::new());
        let mut stack = vec![(Block(0), 0)];
        while let Some((block, from)) = stack.pop() {
            if number[block.index()] == UNREACHED {
                number[block.index()] = blocks.len();
                stack.extend(function.successors(block).iter().map(|&successor| (successor, blocks.len())));
                blocks.push(block);
                parent.push(from);
            }
            edges.push((number[block.index()], from));
        }
        edges.sort_unstable();

        let mut semi: Vec<usize> = (0..blocks.len()).collect();
        let (mut ancestor, mut least, mut path) = (parent.clone(), semi.clone(), Vec::new());
        for &(node, from) in edges.iter().rev().filter(|(node, _)| *node > 0) {
            // The least semidominator on the way from `from` up to the nodes that are not done yet.
            let mut top = from;
            while top > node && ancestor[top] > node {
                path.push(top);
                top = ancestor[top];
            }
            while let Some(below) = path.pop() {
                (least[below], ancestor[below]) = (least[below].min(least[top]), ancestor[top]);
                top = below;
            }
            semi[node] = semi[node].min(if from > node { least[from] } else { from });
            least[node] = semi[node];
        }
        let mut dominator = parent;
        for node in 1..blocks.len() {
            while dominator[node] > semi[node] {
                dominator[node] = dominator[dominator[node]];
            }
        }

        let mut size = vec![1; blocks.len()];
        (1..blocks.len()).rev().for_each(|node| size[dominator[node]] += size[node]);
        self.intervals.resize(number.len(), (0, 0));
        let mut next_free = vec![1; blocks.len()];
        self.intervals[0] = (0, size[0]);
        for node in 1..blocks.len() {
            let start = next_free[dominator[node]];
            (next_free[dominator[node]], next_free[node]) = (start + size[node], start + 1);
            self.intervals[blocks[node].index()] = (start, start + size[node]);
        }
    }

    fn dominates(&mut self, function: &Function, upper: Block, lower: Block) -> bool {
        if self.intervals.is_empty() {
            self.compute(function);
        }
        let ((start, end), (inner, inner_end)) = (self.intervals[upper.index()], self.intervals[lower.index()]);
        inner < inner_end && (start..end).contains(&inner)
    }
}

impl Combiner<'_> {
    /// Whether every way to `lower` passes `upper` first. Nothing dominates an unreachable block.
    pub fn dominates(&mut self, upper: Inst, lower: Inst) -> bool {
        match (self.block(upper), self.block(lower)) {
            (first, second) if first == second => self.precedes(upper, lower),
            (Block(0), _) => true,
            (first, second) => self.engine.analyses.dominators.dominates(&self.function, first, second),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_dominates_exactly_those_that_are_unreachable_without_it() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let (mut function, count) = (Function::default(), rng.u32(1..12));
            for _ in 0..count {
                let block = function.add_block();
                function.set_successors(block, (0..rng.u32(0..4)).map(|_| Block(rng.u32(..count))).collect::<Vec<_>>());
            }
            let reachable = |without: Option<Block>| {
                let (mut seen, mut stack) = (Vec::new(), vec![Block(0)]);
                while let Some(block) = stack.pop() {
                    if Some(block) != without && !seen.contains(&block) {
                        seen.push(block);
                        stack.extend(function.successors(block));
                    }
                }
                seen
            };
            let mut dominators = Dominators::default();
            for (upper, lower) in function.blocks().flat_map(|upper| function.blocks().map(move |lower| (upper, lower)))
            {
                let expected = reachable(None).contains(&lower) && !reachable(Some(upper)).contains(&lower);
                assert_eq!(dominators.dominates(&function, upper, lower), expected, "{upper:?} {lower:?} {function:?}");
            }
        }
    }
}
