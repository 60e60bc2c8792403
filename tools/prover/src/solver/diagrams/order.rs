//! The order of the variables' bits, on which a diagram's size depends and its meaning does not.
//!
//! Bits that meet in one column of an operation stay together, with the high columns on top, so that a carry adds one
//! node. What selects, like a flag or a shift amount, goes above what it selects from.

use combine_dsl::semantics::{Op, Term, Terms};
use rustc_hash::FxHashMap;

use super::blast::commutes;

/// The bands of the order, from the bottom up.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Height {
    Opaque,
    Data,
    /// A constant or an immediate that meets no data.
    Setting,
    Amount,
    Flag,
}

/// Sets that can be joined, each known by its least member.
struct Partition(Vec<u32>);

impl Partition {
    fn find(&mut self, mut member: u32) -> u32 {
        while self.0[member as usize] != member {
            self.0[member as usize] = self.0[self.0[member as usize] as usize];
            member = self.0[member as usize];
        }
        member
    }

    fn join(&mut self, a: Option<u32>, b: Option<u32>) -> Option<u32> {
        if let (Some(a), Some(b)) = (a, b) {
            let (a, b) = (self.find(a), self.find(b));
            self.0[a.max(b) as usize] = a.min(b);
        }
        a.or(b)
    }
}

/// The level of each bit of each of the `leaves` of `cone`, the lowest bit first.
pub fn levels(terms: &Terms, cone: &[Term], leaves: &[Term]) -> FxHashMap<Term, Vec<u32>> {
    // Bits are numbered from the widest leaf on, so that a column's least member says where in a word it lies.
    let mut words = leaves.to_vec();
    words.sort_by_key(|leaf| std::cmp::Reverse(leaf.width()));
    let (mut columns_of, mut owners) = (FxHashMap::<Term, Vec<Option<u32>>>::default(), Vec::new());
    let is_named = |leaf: Term, kind: &str| terms.name(leaf).is_some_and(|name| name.starts_with(kind));
    // The picks of a mask are too many to share columns, so each stays in one piece.
    let is_index = |leaf: Term| {
        leaf.width() < 8 && is_named(leaf, "pick") || is_named(leaf, "option") || is_named(leaf, "predicate")
    };
    let mut starts = FxHashMap::default();
    for (word, leaf) in words.iter().enumerate() {
        starts.insert(*leaf, owners.len());
        columns_of.insert(
            *leaf,
            (0..leaf.width()).map(|bit| (!is_index(*leaf)).then_some(owners.len() as u32 + bit)).collect(),
        );
        owners.extend((0..leaf.width()).map(|bit| (word as u32, bit)));
    }
    let mut columns = Partition((0..owners.len() as u32).collect());
    let (mut amounts, mut applied) = (Vec::new(), FxHashMap::default());
    for &term in cone {
        let Some(node) = terms.node(term).filter(|node| !node.args.is_empty()) else { continue };
        let columns_at = |term: &Term| columns_of.get(term).map_or(&[][..], Vec::as_slice);
        let of = |arg: usize| columns_at(&node.args[arg]);
        let at = |bits: &[Option<u32>], bit: u32| bits.get(bit as usize).copied().flatten();
        if columns_of.contains_key(&term) {
            // Opaque operations of one kind are compared with each other.
            let (first, first_args) = *applied.entry((node.op, node.width)).or_insert((term, &node.args));
            let factors = commutes(terms, term).then(|| (&node.args[0], &node.args[1]));
            for (a, b) in node.args.iter().zip(first_args).chain(factors).chain([(&term, &first)]) {
                columns_at(a).iter().zip(columns_at(b)).for_each(|(a, b)| _ = columns.join(*a, *b));
            }
            continue;
        }
        // An index is clamped, and then compared with each lane's.
        if node.op == Op::Equal
            && node.args[1].known().is_some()
            && terms.node(node.args[0]).is_some_and(|index| index.op == Op::Ite)
        {
            amounts.extend(of(0).iter().take(5).flatten());
        }
        let (first, last, width) = (of(0), of(node.args.len() - 1), node.args[node.args.len() - 1].width());
        let own = match node.op {
            Op::Extract(offset) => (0..node.width).map(|bit| at(first, offset + bit)).collect(),
            Op::Concat => (0..node.width - width).map(|bit| at(first, bit)).chain(last.iter().copied()).collect(),
            Op::Shl | Op::LShr | Op::AShr => {
                amounts.extend(last.iter().take(width.ilog2() as usize + 1).flatten());
                first.to_vec()
            }
            _ if width == 1 => Vec::new(),
            op => {
                let first = if op == Op::Ite { of(1) } else { first };
                let joined = (0..width).map(|bit| columns.join(at(first, bit), at(last, bit))).collect();
                if node.width == 1 { Vec::new() } else { joined }
            }
        };
        columns_of.insert(term, own);
    }

    let mut families = Partition((0..words.len() as u32).collect());
    for (bit, (word, _)) in owners.iter().enumerate() {
        families.join(Some(*word), Some(owners[columns.find(bit as u32) as usize].0));
    }
    let mut heights = vec![Height::Setting; words.len()];
    for (word, leaf) in words.iter().enumerate() {
        let height = &mut heights[families.find(word as u32) as usize];
        if !terms.is_variable(*leaf) {
            *height = Height::Opaque;
        } else if is_index(*leaf) {
            *height = Height::Flag;
        } else if is_named(*leaf, "input") || is_named(*leaf, "choice") {
            *height = Height::Data.min(*height);
        }
    }
    let mut is_amount = vec![false; owners.len()];
    amounts.into_iter().for_each(|bit| is_amount[columns.find(bit) as usize] = true);

    // The greatest key goes on top.
    let key = |(bit, (word, place)): (usize, &(u32, u32))| {
        let (column, family) = (columns.find(bit as u32), families.find(*word));
        let height = if is_amount[column as usize] { Height::Amount } else { heights[family as usize] };
        // A mask is read from its start.
        (height, if height == Height::Flag { !family } else { family }, column, *place, bit)
    };
    let mut keys: Vec<_> = owners.iter().enumerate().map(key).collect();
    let bits = |leaf: &Term| starts[leaf]..starts[leaf] + leaf.width() as usize;
    for (index, leaf) in leaves.iter().enumerate().filter(|(_, leaf)| leaf.width() == 1) {
        // Whether a lane is poison goes just above the lane, which was made just before it.
        let lane = index.checked_sub(1).filter(|_| is_named(*leaf, "poison"));
        let (height, family, ..) =
            lane.and_then(|lane| bits(&leaves[lane]).map(|bit| keys[bit]).max()).unwrap_or((Height::Flag, 0, 0, 0, 0));
        let column = lane.and_then(|lane| bits(&leaves[lane]).map(|bit| keys[bit].2).max()).unwrap_or(0);
        if terms.is_variable(*leaf) && !is_named(*leaf, "input") {
            bits(leaf).for_each(|bit| keys[bit] = (height, family, column, u32::MAX, bit));
        }
    }
    keys.sort_unstable();
    let mut level_of = vec![0; keys.len()];
    keys.iter().rev().zip(0..).for_each(|((.., bit), level)| level_of[*bit] = level);
    leaves.iter().map(|leaf| (*leaf, bits(leaf).map(|bit| level_of[bit]).collect())).collect()
}
