//! Binary decision diagrams: a form for boolean functions in which equal functions are one node.

use std::ops::Not;

use rustc_hash::FxHashSet;

/// A function: the index of a node, and in the lowest bit whether it is negated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Bdd(u32);

impl Bdd {
    pub const FALSE: Self = Self(0);
    pub const TRUE: Self = Self(1);

    fn negated_if(self, negates: bool) -> Self {
        Self(self.0 ^ u32::from(negates))
    }

    fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }
}

impl From<bool> for Bdd {
    fn from(truth: bool) -> Self {
        Self(truth.into())
    }
}

impl Not for Bdd {
    type Output = Self;

    fn not(self) -> Self {
        self.negated_if(true)
    }
}

/// A test of the variable at `level`, of which 0 is the top. `low` is never negated.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Node {
    level: u32,
    low: Bdd,
    high: Bdd,
}

/// The nodes of some diagrams. An operation gives nothing once the steps have run out.
pub struct Diagrams {
    nodes: Vec<Node>,
    /// The nodes by their hash, with linear probing; 0 is a free slot.
    unique: Vec<u32>,
    /// Recent choices with their results.
    recent: Vec<[Bdd; 4]>,
    levels: u32,
    /// How many more steps may be taken.
    pub steps: usize,
}

#[inline(always)]
fn slot(a: u32, b: u32, c: u32, slots: usize) -> usize {
    let mixed = ((a as u64) << 32 | b as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29) ^ c as u64;
    (mixed.wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 36) as usize & (slots - 1)
}

impl Diagrams {
    /// Diagrams over this many variables.
    pub fn new(levels: u32) -> Self {
        let nodes = vec![Node { level: levels, low: Bdd::FALSE, high: Bdd::FALSE }];
        Self { nodes, unique: vec![0; 2048], recent: vec![Default::default(); 1024], levels, steps: 0 }
    }

    /// The variable at this level.
    pub fn variable(&mut self, level: u32) -> Bdd {
        self.node(level, Bdd::FALSE, Bdd::TRUE)
    }

    /// Where the node is in `unique`, or else would go.
    #[inline(always)]
    fn find(&self, node: Node) -> usize {
        let mut at = slot(node.level, node.low.0, node.high.0, self.unique.len());
        while self.unique[at] != 0 && self.nodes[self.unique[at] as usize] != node {
            at = (at + 1) & (self.unique.len() - 1);
        }
        at
    }

    fn node(&mut self, level: u32, low: Bdd, high: Bdd) -> Bdd {
        if low == high {
            return low;
        }
        if self.nodes.len() * 2 > self.unique.len() {
            self.recent = vec![Default::default(); self.unique.len()];
            self.unique = vec![0; self.unique.len() * 4];
            for index in 1..self.nodes.len() {
                let at = self.find(self.nodes[index]);
                self.unique[at] = index as u32;
            }
        }
        let negates = low.is_negated();
        let node = Node { level, low: low.negated_if(negates), high: high.negated_if(negates) };
        let at = self.find(node);
        if self.unique[at] == 0 {
            self.unique[at] = self.nodes.len() as u32;
            self.nodes.push(node);
        }
        Bdd(self.unique[at] << 1).negated_if(negates)
    }

    #[inline(always)]
    fn top(&self, f: Bdd) -> Node {
        let Node { level, low, high } = self.nodes[(f.0 >> 1) as usize];
        Node { level, low: low.negated_if(f.is_negated()), high: high.negated_if(f.is_negated()) }
    }

    /// `f ? g : h`.
    pub fn ite(&mut self, f: Bdd, g: Bdd, h: Bdd) -> Option<Bdd> {
        let (f, g, h) = if f.is_negated() { (!f, h, g) } else { (f, g, h) };
        let g = if g == f || g == !f { Bdd::from(g == f) } else { g };
        let h = if h == f || h == !f { Bdd::from(h != f) } else { h };
        if f == Bdd::FALSE || g == h {
            return Some(h);
        }
        let negates = h.is_negated();
        let (g, h) = (g.negated_if(negates), h.negated_if(negates));
        if g == Bdd::TRUE && h == Bdd::FALSE {
            return Some(f.negated_if(negates));
        }
        let known = self.recent[slot(f.0, g.0, h.0, self.recent.len())];
        if known[0] == f && known[1] == g && known[2] == h {
            return Some(known[3].negated_if(negates));
        }
        self.steps = self.steps.checked_sub(1)?;
        let (a, b, c) = (self.top(f), self.top(g), self.top(h));
        let level = a.level.min(b.level).min(c.level);
        let sides = |node: Node, whole: Bdd| if node.level == level { (node.low, node.high) } else { (whole, whole) };
        let (a, b, c) = (sides(a, f), sides(b, g), sides(c, h));
        let (low, high) = (self.ite(a.0, b.0, c.0)?, self.ite(a.1, b.1, c.1)?);
        let result = self.node(level, low, high);
        let at = slot(f.0, g.0, h.0, self.recent.len());
        self.recent[at] = [f, g, h, result];
        Some(result.negated_if(negates))
    }

    pub fn and(&mut self, a: Bdd, b: Bdd) -> Option<Bdd> {
        self.ite(a, b, Bdd::FALSE)
    }

    pub fn or(&mut self, a: Bdd, b: Bdd) -> Option<Bdd> {
        self.ite(a, Bdd::TRUE, b)
    }

    pub fn xor(&mut self, a: Bdd, b: Bdd) -> Option<Bdd> {
        self.ite(a, !b, b)
    }

    /// A value for each level that makes `f` true, with zeros where it can. `f` is not false.
    pub fn example(&self, mut f: Bdd) -> Vec<bool> {
        let mut values = vec![false; self.levels as usize];
        while f != Bdd::TRUE {
            let Node { level, low, high } = self.top(f);
            values[level as usize] = low == Bdd::FALSE;
            f = if low == Bdd::FALSE { high } else { low };
        }
        values
    }

    /// The value of `f` for these values.
    pub fn evaluate(&self, mut f: Bdd, values: &[bool]) -> bool {
        while f.0 > 1 {
            let Node { level, low, high } = self.top(f);
            f = if values[level as usize] { high } else { low };
        }
        f == Bdd::TRUE
    }

    /// For each level, the value that it must have for `f` to be true, if there is one. `f` is not false.
    pub fn forced(&self, f: Bdd) -> Vec<Option<bool>> {
        let mut taken = vec![[false; 2]; self.levels as usize];
        // For each level, how far down the longest edge goes that skips the levels from there on.
        let mut skips = vec![0; self.levels as usize + 1];
        skips[0] = self.top(f).level;
        let (mut pending, mut seen) = (vec![f], FxHashSet::default());
        while let Some(f) = pending.pop() {
            if f == Bdd::TRUE || !seen.insert(f) {
                continue;
            }
            let Node { level, low, high } = self.top(f);
            for (value, next) in [low, high].into_iter().enumerate().filter(|(_, next)| *next != Bdd::FALSE) {
                taken[level as usize][value] = true;
                skips[level as usize + 1] = skips[level as usize + 1].max(self.top(next).level);
                pending.push(next);
            }
        }
        let mut free_until = 0;
        let value = |(level, [zero, one]): (usize, [bool; 2])| {
            free_until = skips[level].max(free_until);
            (level >= free_until as usize && zero != one).then_some(one)
        };
        taken.into_iter().enumerate().map(value).collect()
    }
}
