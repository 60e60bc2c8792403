//! Finds the instructions that compute the same as another.
//!
//! Two such instructions read the same registers, so a look at the users of the least used operand is nearly always
//! enough. Only where every operand has many users is there a table.

use std::hash::{BuildHasher, Hasher};

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use super::IS_INDEXED;
use crate::ir::{Function, Inst, Value};
use crate::lang::List;
use crate::opcode::{Effects, OpcodeInfo};
use crate::{Combiner, Predicate};

/// Up to this many users are compared one by one.
const FEW_USERS: u32 = 6;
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

#[derive(Default)]
pub(super) struct Table(HashTable<(u64, Inst)>);

impl Table {
    pub fn reset(&mut self) {
        // Clearing takes time in proportion to the capacity, which one large function must not leave to all the rest.
        if self.0.capacity() > 8 * self.0.len().max(128) { self.0 = HashTable::new() } else { self.0.clear() }
    }
}

impl Combiner<'_> {
    /// Other instructions within `reach` that compute what `inst` does, flags aside. One opcode has one reach.
    #[inline]
    pub fn duplicates(&mut self, inst: Inst, reach: Reach) -> List<Inst> {
        let (mut rarest, mut oldest) = ((u32::MAX, Value(0)), None::<Value>);
        for value in self.sources(inst).iter().filter_map(|operand| operand.as_value()) {
            rarest = rarest.min((self.use_count(value), value));
            oldest = Some(oldest.map_or(value, |oldest| oldest.min(value)));
        }
        let is_indexed = oldest.is_none_or(|oldest| self.engine.analyses.has(oldest, IS_INDEXED));
        if rarest.0 == 1 && !is_indexed {
            return List::new();
        }
        self.search_duplicates(inst, reach, rarest, oldest.filter(|_| !is_indexed))
    }

    fn search_duplicates(
        &mut self,
        inst: Inst,
        reach: Reach,
        rarest: (u32, Value),
        unindexed: Option<Value>,
    ) -> List<Inst> {
        let info = self.info(self.opcode(inst));
        let is_duplicate = |function: &Function, other: Inst| {
            other != inst
                && (reach == Reach::Function || function.block(other) == function.block(inst))
                && function.computes_same(inst, other, info)
        };
        if info.effects.intersects(Effects::UNIQUE) {
            return List::new();
        }
        if let Some(oldest) = unindexed {
            if rarest.0 <= FEW_USERS {
                return self.users(rarest.1).filter(|&user| is_duplicate(self, user)).collect();
            }
            // The users that were visited before now are entered under both reaches, as theirs is not known here.
            self.mark(oldest, IS_INDEXED);
            for user in self
                .function
                .users(oldest)
                .filter(|&user| user != inst && !self.engine.worklist.is_ahead(user))
                .collect::<List<_>>()
            {
                if !self.info(self.opcode(user)).effects.contains(Effects::UNIQUE) {
                    for reach in [Reach::Block, Reach::Function] {
                        let hash = self.hash_inst(user, reach);
                        self.engine.analyses.duplicates.0.insert_unique(hash, (hash, user), |(hash, _)| *hash);
                    }
                }
            }
        }
        let (hash, table) = (self.hash_inst(inst, reach), &mut self.engine.analyses.duplicates.0);
        let (mut found, mut is_entered) = (List::new(), false);
        for &(_, other) in table.iter_hash(hash).filter(|(other, _)| *other == hash) {
            is_entered |= other == inst;
            found.push(other);
        }
        // Entries that are erased or were changed go, and past a handful so do the oldest.
        found.sort_unstable();
        let excess = found.len().saturating_sub(MAX_EQUALS);
        let mut index = 0;
        found.retain(|&mut other| {
            index += 1;
            let stays = index > excess && is_duplicate(&self.function, other);
            if !stays && other != inst {
                table.find_entry(hash, |entry| *entry == (hash, other)).map(|entry| entry.remove()).ok();
            }
            stays
        });
        if !is_entered {
            table.insert_unique(hash, (hash, inst), |(hash, _)| *hash);
        }
        found
    }

    /// A hash that ignores the order of commuting operands, and with it a compare's predicate.
    fn hash_inst(&self, inst: Inst, reach: Reach) -> u64 {
        let mut hasher = FxBuildHasher.build_hasher();
        let commutes = self.info(self.opcode(inst)).commutes.is_some();
        let mut sum = 0u64;
        for (index, &operand) in self.sources(inst).iter().enumerate() {
            let word = match (operand.as_value(), self.as_constant(operand), self.as_symbol(operand)) {
                (Some(value), ..) => value.0.into(),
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
    #[inline]
    fn computes_same(&self, a: Inst, b: Inst, info: &OpcodeInfo) -> bool {
        if self.opcode(a) != self.opcode(b) || self.is_erased(b) || self.operands(a).len() != self.operands(b).len() {
            return false;
        }
        let (left, right, results) = (self.operands(a), self.operands(b), self.results(a).len());
        let same = |index: usize, other: usize| {
            let (x, y) = (left[index], right[other]);
            x == y
                || x.as_value().is_none()
                    && x.as_predicate().is_none()
                    && x.as_block().is_none()
                    && (self.as_constant(x), self.as_mask(x), self.as_symbol(x))
                        == (self.as_constant(y), self.as_mask(y), self.as_symbol(y))
        };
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
        let kind = |operand: &crate::ir::Operand| (self.ty(operand.value()), self.class(operand.value()));
        ((results..left.len()).all(|index| same(index, index)) || info.commutes.is_some_and(is_commuted))
            && self.results(a).iter().map(kind).eq(self.results(b).iter().map(kind))
    }
}
