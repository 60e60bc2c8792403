//! Finds the instructions that compute the same as another.
//!
//! Two such instructions read the same registers, so a look at the users of the least used operand is nearly always
//! enough. Only where every operand has many users is there a table.

use std::hash::{BuildHasher, Hasher};

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use super::IS_INDEXED;
use crate::ir::{Function, Inst, Operand, Value};
use crate::lang::List;
use crate::opcode::{Effects, OpcodeInfo};
use crate::{Combiner, Predicate, op};

/// Up to this many users are compared one by one.
const FEW_USERS: u32 = 48;
/// The table keeps this many equal instructions, none of which dominates another.
const MAX_EQUALS: usize = 8;

/// How far apart two duplicates may stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// In one block.
    Block,
    /// Anywhere in the function.
    Function,
}

/// The last instructions that had one hash.
type Equals = smallvec::SmallVec<[Inst; 4]>;

fn remember(equals: &mut Equals, inst: Inst) {
    if equals.len() == MAX_EQUALS {
        equals.remove(0);
    }
    equals.push(inst);
}

#[derive(Default)]
pub(super) struct Table(HashTable<(u64, Equals)>);

impl Table {
    pub fn reset(&mut self) {
        // Clearing takes time in proportion to the capacity, which one large function must not leave to all the rest.
        if self.0.capacity() > 8 * self.0.len().max(128) { self.0 = HashTable::new() } else { self.0.clear() }
    }
}

impl Combiner<'_> {
    /// Whether another instruction within `reach` may compute what `inst` does. Most have an operand that nothing else
    /// reads.
    #[inline]
    pub fn may_have_duplicates(&self, inst: Inst, reach: Reach) -> bool {
        if !self.engine.analyses.duplicates.0.is_empty() && self.has_indexed_anchor(inst) {
            return true;
        }
        let mut rarest = (u32::MAX, Value(0));
        for value in self.anchors(inst) {
            match self.use_count(value) {
                1 => return false,
                uses => rarest = if uses < rarest.0 { (uses, value) } else { rarest },
            }
        }
        rarest.0 > FEW_USERS || self.has_alike_user(rarest.1, inst, reach)
    }

    #[inline(never)]
    fn has_indexed_anchor(&self, inst: Inst) -> bool {
        self.anchors(inst).any(|value| self.engine.analyses.has(value, IS_INDEXED))
    }

    #[inline(never)]
    fn has_alike_user(&self, value: Value, inst: Inst, reach: Reach) -> bool {
        let (own, block) = (self.opcode(inst), self.block(inst));
        let is_near = |user| reach == Reach::Function || self.block(user) == block;
        self.uses(value)
            .any(|(user, opcode)| opcode == own && user != inst && is_near(user) && self.looks_alike(inst, user))
    }

    /// Whether two instructions with one opcode agree on the operands that commute, or else on the last.
    #[inline(never)]
    fn looks_alike(&self, a: Inst, b: Inst) -> bool {
        let word = |inst, index| {
            let Some(value) = self.operand(inst, index).as_value() else { return 0 };
            self.scalar_constant(value).map_or(value.0, |constant| constant.low() as u32)
        };
        match self.info(self.opcode(a)).commutes {
            Some((x, y)) => word(a, x).wrapping_add(word(a, y)) == word(b, x).wrapping_add(word(b, y)),
            None => word(a, self.operand_count(a) - 1) == word(b, self.operand_count(b) - 1),
        }
    }

    /// The registers that a duplicate of `inst` must read too. It may have its own register for a constant.
    #[inline]
    fn anchors(&self, inst: Inst) -> impl Iterator<Item = Value> {
        let registers = self.source_slots(inst).filter_map(|slot| self.operands[slot].as_value());
        registers.filter(|&value| !matches!(self.def_opcode(value), op::G_CONSTANT | op::G_FCONSTANT))
    }

    /// Other instructions within `reach` that compute what `inst` does, flags aside. Equal ones have one reach.
    pub fn duplicates(&mut self, inst: Inst, reach: Reach) -> List<Inst> {
        let (info, mut found) = (self.info(self.opcode(inst)), List::new());
        let is_duplicate = |function: &Function, other: Inst| {
            function.opcode(other) == function.opcode(inst)
                && other != inst
                && (reach == Reach::Function || function.block(other) == function.block(inst))
                && function.computes_same(inst, other, info)
        };
        let (mut rarest, mut oldest) = ((u32::MAX, Value(0)), None::<Value>);
        for value in self.anchors(inst) {
            rarest = rarest.min((self.use_count(value), value));
            oldest = Some(oldest.map_or(value, |oldest| oldest.min(value)));
        }
        let Some(oldest) = oldest.filter(|_| !info.effects.contains(Effects::UNIQUE)) else { return found };
        if !self.engine.analyses.has(oldest, IS_INDEXED) {
            if rarest.0 <= FEW_USERS {
                for (user, opcode) in self.uses(rarest.1) {
                    if opcode == self.opcode(inst) && is_duplicate(self, user) {
                        found.push(user);
                    }
                }
                return found;
            }
            self.index_users(oldest);
        }
        let (hash, table) = (self.hash_inst(inst, reach), &mut self.engine.analyses.duplicates.0);
        let equals = table.entry(hash, |(other, _)| *other == hash, |(hash, _)| *hash).or_insert((hash, Equals::new()));
        let equals = &mut equals.into_mut().1;
        equals.retain(|other| is_duplicate(&self.function, *other));
        found.extend_from_slice(equals);
        remember(equals, inst);
        found
    }

    /// Enters the users of `value` that will not be visited again. Their reach is not known here, so under both.
    #[cold]
    fn index_users(&mut self, value: Value) {
        self.mark(value, IS_INDEXED);
        self.engine.analyses.duplicates.0.reserve(self.function.use_count(value) as usize, |(hash, _)| *hash);
        for user in self.function.users(value) {
            if self.info(self.opcode(user)).effects.is_empty() && !self.engine.worklist.is_ahead(user, &self.function) {
                for hash in [Reach::Block, Reach::Function].map(|reach| self.hash_inst(user, reach)) {
                    let entry =
                        self.engine.analyses.duplicates.0.entry(hash, |(other, _)| *other == hash, |(hash, _)| *hash);
                    remember(&mut entry.or_insert((hash, Equals::new())).into_mut().1, user);
                }
            }
        }
    }

    /// A hash that ignores the order of commuting operands, and with it a compare's predicate.
    fn hash_inst(&self, inst: Inst, reach: Reach) -> u64 {
        let mut hasher = FxBuildHasher.build_hasher();
        let commutes = self.info(self.opcode(inst)).commutes.is_some();
        let mut sum = 0u64;
        for (index, &operand) in self.sources(inst).iter().enumerate() {
            let word = match (operand.as_value(), self.as_constant(operand), self.as_symbol(operand)) {
                (Some(value), ..) => {
                    self.scalar_constant(value).map_or(value.0.into(), |constant| !constant.low() as u64)
                }
                (_, Some(constant), _) => constant.low() as u64,
                (_, _, Some(symbol)) => FxBuildHasher.hash_one(symbol),
                _ => {
                    FxBuildHasher.hash_one((self.as_mask(operand), operand.as_predicate().map(|p| p.min(p.swapped()))))
                }
            };
            sum = sum.wrapping_add(FxBuildHasher.hash_one((word, if commutes { 0 } else { index })));
        }
        hasher.write_u64(sum);
        hasher.write_u64(FxBuildHasher.hash_one(self.results(inst).first().map(|result| self.ty(result.value()))));
        hasher.write_u64(
            u64::from(self.opcode(inst).0) << 32
                | if reach == Reach::Block { u64::from(self.block(inst).0) + 1 } else { 0 },
        );
        hasher.finish()
    }
}

impl Function {
    /// Whether two operands that are not identical stand for the same thing.
    #[inline]
    fn is_equal(&self, x: Operand, y: Operand) -> bool {
        let constant = |value| Some((self.scalar_constant(value)?, self.ty(value), self.def_opcode(value)));
        match (x.as_value(), y.as_value()) {
            (Some(x), Some(y)) => constant(x).is_some_and(|known| constant(y) == Some(known)),
            _ if x.as_predicate().is_some() || x.as_block().is_some() => false,
            _ => {
                self.as_constant(x) == self.as_constant(y)
                    && (self.as_mask(x), self.as_symbol(x)) == (self.as_mask(y), self.as_symbol(y))
            }
        }
    }

    /// The two have one opcode.
    fn computes_same(&self, a: Inst, b: Inst, info: &OpcodeInfo) -> bool {
        if self.is_erased(b) || self.operands(a).len() != self.operands(b).len() {
            return false;
        }
        let (left, right, results) = (self.operands(a), self.operands(b), self.results(a).len());
        let same = |index: usize, other: usize| left[index] == right[other] || self.is_equal(left[index], right[other]);
        let is_commuted = |(first, second)| {
            (results..left.len()).all(|index| match left[index].as_predicate() {
                Some(predicate) => right[index].as_predicate().map(Predicate::swapped) == Some(predicate),
                None => same(
                    index,
                    if index == first {
                        second
                    } else if index == second {
                        first
                    } else {
                        index
                    },
                ),
            })
        };
        let kind = |operand: &Operand| (self.ty(operand.value()), self.class(operand.value()));
        ((results..left.len()).all(|index| same(index, index)) || info.commutes.is_some_and(is_commuted))
            && self.results(a).iter().map(kind).eq(self.results(b).iter().map(kind))
    }
}
