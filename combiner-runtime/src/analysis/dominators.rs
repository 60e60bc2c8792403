//! Dominance, worked out when it is first asked about. No rule changes which blocks follow which.

use crate::Combiner;
use crate::ir::{Block, Function, Inst};

const NONE: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct Dominators {
    /// For each block, its numbers in a walk of the dominator tree: its own, and the one past its last descendant.
    intervals: Vec<(u32, u32)>,
    /// The rest is working memory: each block's number, the blocks by number, and lists of their predecessors.
    numbers: Vec<u32>,
    nodes: Vec<Node>,
    edges: Vec<(u32, u32)>,
    stack: Vec<(Block, u32)>,
    path: Vec<usize>,
}

/// A block that can be reached. The fields are the numbers of other nodes, but for `first_edge` and `size`.
#[derive(Clone, Copy)]
struct Node {
    block: Block,
    first_edge: u32,
    /// The parent in the search at first, and the immediate dominator in the end.
    dominator: u32,
    semi: u32,
    ancestor: u32,
    least: u32,
    size: u32,
}

impl Dominators {
    pub fn reset(&mut self) {
        self.intervals.clear();
    }

    /// Numbers the blocks in a depth-first search.
    fn search(&mut self, function: &Function) {
        let Self { numbers, nodes, edges, stack, .. } = self;
        numbers.clear();
        numbers.resize(function.blocks().len(), NONE);
        nodes.clear();
        edges.clear();
        stack.push((Block(0), 0));
        while let Some((block, from)) = stack.pop() {
            let number = &mut numbers[block.index()];
            if *number == NONE {
                *number = nodes.len() as u32;
                function.successors(block).iter().for_each(|&successor| stack.push((successor, *number)));
                nodes.push(Node {
                    block,
                    first_edge: NONE,
                    dominator: from,
                    semi: from,
                    ancestor: from,
                    least: from,
                    size: 1,
                });
            } else {
                edges.push((from, std::mem::replace(&mut nodes[*number as usize].first_edge, edges.len() as u32)));
            }
        }
    }

    /// The least semidominator on the way from `from` up to the nodes that are not done yet, which end at `node`.
    fn least_above(&mut self, from: usize, node: u32) -> u32 {
        let (nodes, mut top) = (&mut self.nodes[..], from);
        while nodes[top].ancestor > node {
            self.path.push(top);
            top = nodes[top].ancestor as usize;
        }
        while let Some(below) = self.path.pop() {
            (nodes[below].least, nodes[below].ancestor) =
                (nodes[below].least.min(nodes[top].least), nodes[top].ancestor);
            top = below;
        }
        nodes[from].least
    }

    /// Semi-NCA.
    fn compute(&mut self, function: &Function) {
        self.search(function);
        for node in (1..self.nodes.len()).rev() {
            let Node { mut semi, first_edge: mut edge, .. } = self.nodes[node];
            while let Some(&(from, next)) = self.edges.get(edge as usize) {
                semi = semi.min(if from > node as u32 { self.least_above(from as usize, node as u32) } else { from });
                edge = next;
            }
            (self.nodes[node].semi, self.nodes[node].least) = (semi, semi);
        }
        let nodes = &mut self.nodes[..];
        for node in 1..nodes.len() {
            while nodes[node].dominator > nodes[node].semi {
                nodes[node].dominator = nodes[nodes[node].dominator as usize].dominator;
            }
        }
        (1..nodes.len()).rev().for_each(|node| nodes[nodes[node].dominator as usize].size += nodes[node].size);

        // From here on, `least` is the next free number below a node.
        self.intervals.resize(self.numbers.len(), (0, 0));
        (self.intervals[0], nodes[0].least) = ((0, nodes[0].size), 1);
        for node in 1..nodes.len() {
            let Node { block, dominator, size, .. } = nodes[node];
            let start = nodes[dominator as usize].least;
            (nodes[dominator as usize].least, nodes[node].least) = (start + size, start + 1);
            self.intervals[block.index()] = (start, start + size);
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
    /// The last block that every way to each of `blocks` passes, if all can be reached and it is not far above them.
    pub fn common_dominator(&mut self, blocks: &[Block]) -> Option<Block> {
        const MAX_CLIMB: usize = 256;
        let (tree, mut upper, mut climbed) = (&mut self.engine.analyses.dominators, *blocks.first()?, 0);
        for &block in blocks {
            while !tree.dominates(&self.function, upper, block) {
                let node = tree.nodes.get(tree.numbers[upper.index()] as usize).filter(|_| climbed < MAX_CLIMB)?;
                (upper, climbed) = (tree.nodes[node.dominator as usize].block, climbed + 1);
            }
        }
        Some(upper)
    }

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
