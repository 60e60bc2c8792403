//! Which typings of a variant are proved.
//!
//! There are too many to prove all. So a typing is taken if it shows something new: a register at another type, or two
//! registers in another relation.

use std::cmp::Ordering;
use std::ops::ControlFlow;

use combine_dsl::semantics::{Dimension, Typing, Typings};
use fastrand::Rng;
use rustc_hash::{FxHashMap, FxHashSet};

/// Up to this many typings are all looked at; past it, a sample is.
const POOL: usize = 1500;
/// How often a feature is sought at typings where the rule cannot fire.
const MAX_MISSES: u32 = 6;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Feature {
    Option(usize, u8),
    /// Two widths: their order, whether one is a single bit, and whether one is a machine word.
    Widths(usize, usize, Ordering, bool, bool),
    /// Three widths: the order of each pair.
    Three([usize; 3], [Ordering; 3]),
    /// Two shapes: the order of their lanes, and whether each is a vector.
    Shapes(usize, usize, Ordering, bool, bool),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    /// Each register at each common type, with the others as like it as they can be.
    CommonTypes,
    /// Each relation between two registers.
    Relations,
    /// The other types, for the registers that take few common ones.
    RareTypes,
    /// Anything, while the rule has never fired.
    Rest,
}

/// Hands out the typings to prove.
pub struct Plan<'t, 'p> {
    typings: &'t Typings<'p>,
    /// The well-formed typings, the smallest first.
    pub pool: Vec<Typing>,
    /// How many of the types, from the first on, are common.
    common: usize,
    queue: std::vec::IntoIter<(Stage, usize)>,
    tried: FxHashSet<usize>,
    covered: FxHashSet<Feature>,
    misses: FxHashMap<Feature, u32>,
    sought: Vec<Feature>,
    has_fired: bool,
}

/// The well-formed typings, or a sample with every option of every dimension, the smallest first.
pub fn pool(typings: &mut Typings<'_>) -> Vec<Typing> {
    let mut found = FxHashSet::default();
    let mut collect = |typings: &mut Typings<'_>, fixed, start: &mut dyn FnMut(u8) -> u8, most: usize, budget| {
        let mut left = most;
        typings.search(fixed, start, budget, &mut |_, typing| {
            found.insert(typing.clone());
            left -= 1;
            if left == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })
    };
    if !collect(typings, None, &mut |_| 0, POOL, 200_000) {
        let mut rng = Rng::with_seed(3);
        for dimension in 0..typings.dimensions.len().min(8) {
            for option in 0..typings.options(dimension) {
                let fixed = Some((dimension, option));
                collect(typings, fixed, &mut |count| option.min(count - 1), 2, 5000);
                (0..6).for_each(|_| _ = collect(typings, fixed, &mut |count| rng.u8(..count), 1, 2000));
            }
        }
    }
    let mut pool = Vec::from_iter(found);
    pool.sort_by_cached_key(|typing| (size(typings, typing), typing.clone()));
    pool
}

fn size(typings: &Typings<'_>, typing: &Typing) -> u32 {
    let sizes = typings.registers(typing).map(|(_, ty, len)| (ty.size() + 4 * (ty.lanes() - 1)) * len.unwrap_or(1));
    sizes.sum()
}

/// The widest lane of a typing.
pub fn widest(typings: &Typings<'_>, typing: &Typing) -> u32 {
    typings.registers(typing).map(|(_, ty, _)| ty.bits()).max().unwrap_or(0)
}

impl<'t, 'p> Plan<'t, 'p> {
    pub fn new(typings: &'t Typings<'p>, pool: Vec<Typing>, common: usize) -> Self {
        let by_size: Vec<_> = (0..pool.len()).collect();
        let (mut by_likeness, mut shuffled) = (by_size.clone(), by_size.clone());
        by_likeness.sort_by_cached_key(|&index| {
            let types = (0..pool[index].len()).filter_map(|dimension| typings.ty(&pool[index], dimension));
            let (widths, pointers): (Vec<_>, Vec<_>) = types.map(|ty| (ty.bits(), ty.is_pointer())).unzip();
            let distance = |a: u32, b: u32| (2 * a - 1).ilog2().abs_diff((2 * b - 1).ilog2()) + u32::from(a != b);
            let spread = widths.iter().flat_map(|a| widths.iter().map(|b| distance(*a, *b))).sum::<u32>();
            (spread, pointers.contains(&true) && pointers.contains(&false))
        });
        Rng::with_seed(4).shuffle(&mut shuffled);
        // A relation shows as well at moderate widths, where it is far cheaper to prove.
        shuffled.sort_by_cached_key(|&index| {
            let lanes = typings.registers(&pool[index]).map(|(_, ty, len)| ty.lanes() * len.unwrap_or(1)).max();
            widest(typings, &pool[index]).max(32) * lanes.unwrap_or(1).max(4)
        });
        let stages = [
            (Stage::CommonTypes, &by_likeness),
            (Stage::Relations, &shuffled),
            (Stage::RareTypes, &by_likeness),
            (Stage::Rest, &shuffled),
        ];
        let queue: Vec<_> =
            stages.iter().flat_map(|(stage, order)| order.iter().map(|index| (*stage, *index))).collect();
        let (tried, covered, misses) = Default::default();
        Self {
            typings,
            pool,
            common,
            queue: queue.into_iter(),
            tried,
            covered,
            misses,
            sought: Vec::new(),
            has_fired: false,
        }
    }

    fn features(&self, typing: &Typing) -> Vec<Feature> {
        let mut features: Vec<_> = typing.iter().enumerate().map(|(at, option)| Feature::Option(at, *option)).collect();
        let types: Vec<_> =
            (0..typing.len()).filter_map(|at| Some((at, self.typings.ty(typing, at)?))).take(6).collect();
        for (index, &(first, a)) in types.iter().enumerate() {
            for (middle, &(second, b)) in types[..index].iter().enumerate() {
                for &(third, c) in types[..middle].iter().filter(|_| types.len() == 3) {
                    let orders = [(a, b), (a, c), (b, c)].map(|(one, other)| one.bits().cmp(&other.bits()));
                    features.push(Feature::Three([first, second, third], orders));
                }
                let (least, most) = (a.bits().min(b.bits()), a.bits().max(b.bits()));
                features.push(Feature::Widths(first, second, a.bits().cmp(&b.bits()), least == 1, most >= 32));
                features.push(Feature::Shapes(first, second, a.lanes().cmp(&b.lanes()), a.is_vector(), b.is_vector()));
            }
        }
        features
    }

    fn is_sought(&self, stage: Stage, feature: Feature) -> bool {
        let is_wanted = match (stage, feature) {
            (Stage::CommonTypes, Feature::Option(at, option)) => {
                usize::from(option) < self.common || !matches!(self.typings.dimensions[at], Dimension::Type(_))
            }
            (Stage::RareTypes, Feature::Option(at, _)) => {
                let is_scalar = |option: &u8| !self.typings.types[usize::from(*option)].is_vector();
                let taken =
                    (0..self.common as u8).filter(|option| self.covered.contains(&Feature::Option(at, *option)));
                taken.filter(is_scalar).count() < 2
            }
            (Stage::Relations, Feature::Widths(..) | Feature::Three(..) | Feature::Shapes(..)) => true,
            _ => false,
        };
        is_wanted
            && !self.covered.contains(&feature)
            && self.misses.get(&feature).is_none_or(|misses| *misses < MAX_MISSES)
    }

    /// The index in the pool of the next typing to prove.
    pub fn next(&mut self) -> Option<usize> {
        loop {
            let (stage, index) = self.queue.next()?;
            if stage == Stage::Rest && self.has_fired {
                return None;
            }
            let features = self.features(&self.pool[index]);
            self.sought = features.into_iter().filter(|feature| self.is_sought(stage, *feature)).collect();
            if (stage == Stage::Rest || !self.sought.is_empty()) && self.tried.insert(index) {
                return Some(index);
            }
        }
    }

    /// The rule can fire at the typing that was handed out last.
    pub fn fired(&mut self, index: usize) {
        self.has_fired = true;
        self.covered.extend(self.features(&self.pool[index]));
    }

    /// It took the solver to see that the rule cannot.
    pub fn missed(&mut self) {
        self.sought.iter().for_each(|feature| *self.misses.entry(*feature).or_default() += 1);
    }
}
