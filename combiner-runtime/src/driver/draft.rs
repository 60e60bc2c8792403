//! What a rule wants to change. Nothing happens to the function until [`Combiner::commit`], so a rule may give up at
//! any point, and what it built is checked as a whole.
//!
//! A drafted instruction is already in the function's arenas, but in no block and in no list of uses.

use super::Refusal;
use crate::ir::arena::{Arena, Vacant};
use crate::ir::{Class, Inst, Operand, Place, Value};
use crate::lang::require;
use crate::{Combiner, Flags, Ty};

#[derive(Default)]
pub(super) struct Drafts {
    /// The drafted instructions, which are the function's last.
    pub insts: Arena<Draft>,
    /// The drafts that take over an access, each with that access.
    pub takeovers: Arena<(Inst, Inst)>,
    /// The values that belong to drafts, which are the function's from `first_value` up.
    pub values: Arena<DraftValue>,
    first_value: u32,
    /// Where the next draft goes, if not in front of the root.
    pub anchor: Option<Place>,
    /// Old values, and the values that take their place.
    pub replacements: Arena<(Value, Value)>,
    pub edits: Arena<Edit>,
    pub removals: Arena<Inst>,
    /// Whether there is anything to discard.
    pub is_dirty: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Draft {
    pub inst: Inst,
    /// The type at each type index.
    pub types: [Ty; 4],
    pub is_live: bool,
}

impl Vacant for Draft {
    const VACANT: Self = Self { inst: Inst::NONE, types: [Ty::NONE; 4], is_live: false };
}

#[derive(Clone, Copy)]
pub(super) struct DraftValue {
    /// The value that its draft will define: this one, or one that it replaces.
    pub name: Value,
    /// Whether something that is kept reads it.
    pub is_wanted: bool,
}

impl Vacant for DraftValue {
    const VACANT: Self = Self { name: Value::VACANT, is_wanted: false };
}

/// A change to an instruction that stays.
#[derive(Clone, Copy)]
pub(super) enum Edit {
    Operand(Inst, u32, Operand),
    Flags(Inst, Flags),
}

impl Vacant for Edit {
    const VACANT: Self = Self::Flags(Inst::NONE, Flags::empty());
}

impl Drafts {
    /// The place of `operand` in [`Self::values`], if it is a value of a draft.
    #[inline(always)]
    pub fn index_of(&self, operand: Operand) -> Option<u32> {
        Some(operand.word().wrapping_sub(self.first_value)).filter(|&index| index < self.values.len())
    }

    /// What is to stand in the function for `operand`.
    #[inline(always)]
    pub fn name(&self, operand: Operand) -> Operand {
        self.index_of(operand).map_or(operand, |index| self.values[index].name.into())
    }

    #[inline]
    pub fn last(&mut self) -> Option<&mut Draft> {
        let last = self.insts.len().checked_sub(1)?;
        Some(&mut self.insts[last])
    }

    #[inline]
    pub fn clear(&mut self) {
        self.insts.clear();
        self.takeovers.clear();
        self.values.clear();
        self.replacements.clear();
        self.edits.clear();
        self.removals.clear();
        (self.anchor, self.is_dirty) = (None, false);
    }
}

impl Combiner<'_> {
    #[inline]
    pub(super) fn discard_drafts(&mut self, rule: usize) {
        if self.engine.drafts.is_dirty {
            self.discard_dirty_drafts(rule);
        }
    }

    #[cold]
    fn discard_dirty_drafts(&mut self, rule: usize) {
        self.note_refusal(rule);
        self.function.remove_values(Value(self.values.len() - self.engine.drafts.values.len()));
        if let Some(first) = self.engine.drafts.insts.items().first() {
            self.function.remove_unplaced(first.inst);
        }
        self.engine.drafts.clear();
    }

    #[inline(always)]
    pub(super) fn drafts(&mut self) -> &mut Drafts {
        self.engine.drafts.is_dirty = true;
        &mut self.engine.drafts
    }

    #[inline(always)]
    pub(super) fn new_value(&mut self, ty: Ty, class: Class) -> Value {
        let value = self.function.add_value(ty, class);
        let drafts = self.drafts();
        drafts.first_value = value.0 - drafts.values.push(DraftValue { name: value, is_wanted: false });
        value
    }

    /// Puts the next drafts in front of `anchor`, instead of the root.
    pub fn insert_before(&mut self, anchor: Inst) {
        self.insert_at(self.place_before(anchor));
    }

    /// Puts the next drafts at `place`, instead of in front of the root.
    pub fn insert_at(&mut self, place: Place) {
        self.drafts().anchor = Some(place);
    }

    /// Has every use of `old` read `new`, which must have the same type and be defined before them all.
    #[inline]
    pub fn replace(&mut self, old: Value, new: Value) -> Option<()> {
        if self.ty(old) != self.ty(new) {
            return self.refuse(|cx| Refusal::Mismatch(cx.ty(old), cx.ty(new)));
        }
        require(old != new)?;
        self.drafts().replacements.push((old, new));
        Some(())
    }

    /// Has `inst` erased. Its results must be replaced, or be read only by what is erased too.
    #[inline]
    pub fn remove(&mut self, inst: Inst) {
        self.drafts().removals.push(inst);
    }

    /// Whether `inst` is to be erased.
    #[inline(always)]
    pub(super) fn is_removed(&self, inst: Inst) -> bool {
        self.engine.drafts.removals.iter().any(|&removed| removed == inst)
    }

    /// Has an operand of `inst`, counted from its first result, changed in place.
    #[inline]
    pub fn set_operand(&mut self, inst: Inst, index: usize, operand: impl Into<Operand>) {
        self.drafts().edits.push(Edit::Operand(inst, index as u32, operand.into()));
    }

    /// Has the flags of `inst` changed in place.
    pub fn set_flags(&mut self, inst: Inst, flags: Flags) {
        self.drafts().edits.push(Edit::Flags(inst, flags));
    }
}
