//! What a rule wants to change. Nothing happens to the function until [`Combiner::commit`], so a rule may give up at
//! any point, and what it built is checked as a whole.
//!
//! A drafted instruction is already in the function's arenas, but in no block and in no list of uses.

use super::Refusal;
use crate::ir::arena::{Arena, Vacant};
use crate::ir::{Access, Class, Inst, MemOperand, Operand, Place, Symbol, Value};
use crate::lang::{List, require};
use crate::opcode::{Effects, Opcode};
use crate::{Bits, Combiner, Flags, Ty, op};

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
    anchor: Option<Place>,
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

/// The results of a drafted instruction.
#[derive(Clone, Copy, Debug)]
pub struct Results {
    first: Value,
    count: u32,
}

impl Results {
    /// One of the results.
    #[inline]
    pub fn get(self, index: u32) -> Value {
        debug_assert!(index < self.count);
        Value(self.first.0 + index)
    }

    /// All the results.
    pub fn list(self) -> List<Value> {
        (0..self.count).map(|index| self.get(index)).collect()
    }
}

/// The part of a matched access that a new instruction takes over.
#[derive(Clone, Copy, Debug)]
pub struct Takeover {
    /// The matched load or store.
    pub access: Inst,
    /// The bits accessed.
    pub size: u32,
    /// The distance in bytes from the matched access.
    pub offset: i64,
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
    fn last(&mut self) -> Option<&mut Draft> {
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
    fn drafts(&mut self) -> &mut Drafts {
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

    /// Drafts an instruction with one result and no flags.
    #[inline]
    pub fn build<const N: usize>(&mut self, opcode: Opcode, ty: Ty, sources: &[Value; N]) -> Option<Value> {
        Some(self.draft(opcode, &[ty], &sources.map(Operand::from), Flags::empty())?.get(0))
    }

    /// Drafts an instruction with a type for each declared result, unless it would be ill-typed.
    #[inline(always)]
    pub fn draft(&mut self, opcode: Opcode, types: &[Ty], sources: &[Operand], flags: Flags) -> Option<Results> {
        // The opcode is nearly always a constant here, and then this costs nothing.
        let first = match (opcode, types, sources) {
            (
                op::STABLE
                | op::FROZEN
                | op::BITCAST_OR_SAME
                | op::ZEXT_OR_TRUNC
                | op::SEXT_OR_TRUNC
                | op::ANYEXT_OR_TRUNC,
                ..,
            ) => self.draft_pseudo(opcode, types[0], sources[0].value(), flags),
            _ if !opcode.is_generic() && self.info(opcode).variadic == Some(0) || opcode == op::G_UNMERGE_VALUES => {
                return self.draft_any(opcode, types, sources, flags);
            }
            (_, &[ty], &[a]) => self.draft_small(opcode, ty, [a], flags),
            (_, &[ty], &[a, b]) => self.draft_small(opcode, ty, [a, b], flags),
            (_, &[ty], &[a, b, c]) => self.draft_small(opcode, ty, [a, b, c], flags),
            _ => return self.draft_any(opcode, types, sources, flags),
        };
        Some(Results { first: first?, count: 1 })
    }

    fn draft_pseudo(&mut self, opcode: Opcode, ty: Ty, source: Value, flags: Flags) -> Option<Value> {
        // `G_BITCAST` takes pointers, and the pseudo opcode, which is what was proved, does not.
        if opcode == op::BITCAST_OR_SAME && ty.is_pointer() && ty != self.ty(source) {
            return self.refuse(|cx| Refusal::Mismatch(ty, cx.ty(source)));
        }
        match self.real_opcode(opcode, ty, source) {
            Some(opcode) => self.draft_small(opcode, ty, [source.into()], flags),
            None => Some(source),
        }
    }

    /// Nearly every instruction has this shape, and a copy of the code for each `N` has no loops.
    #[inline(never)]
    fn draft_small<const N: usize>(
        &mut self,
        opcode: Opcode,
        ty: Ty,
        sources: [Operand; N],
        flags: Flags,
    ) -> Option<Value> {
        Some(self.add_draft(opcode, &[ty], 1, &sources, flags)?.first)
    }

    #[inline(never)]
    fn draft_any(&mut self, opcode: Opcode, types: &[Ty], sources: &[Operand], flags: Flags) -> Option<Results> {
        let info = self.info(opcode);
        let count = match info.variadic {
            Some(0) if info.results == 1 => self.ty(sources.last()?.as_value()?).size().checked_div(types[0].size())?,
            _ => types.len() as u32,
        };
        self.add_draft(opcode, types, count, sources, flags)
    }

    #[inline(always)]
    fn add_draft(
        &mut self,
        opcode: Opcode,
        types: &[Ty],
        count: u32,
        sources: &[Operand],
        flags: Flags,
    ) -> Option<Results> {
        let info = self.info(opcode);
        let (results, first) = (u16::try_from(count).ok()?, Value(self.values.len()));
        let place = self.drafts().anchor.unwrap_or_else(|| self.place_before(self.root));
        let (operands, flags) = (count + sources.len() as u32, flags & (info.flags | Flags::HINTS));
        let inst = self.function.add_unplaced(place, opcode, results, operands, flags, self.origin(self.root));
        let first_operand = self.operands.len() - operands;
        for index in 0..count {
            self.function.operands[first_operand + index] =
                self.new_value(*types.get(index as usize).or(types.last())?, Class::NONE).into();
        }
        sources.iter().zip(first_operand + count..).for_each(|(&source, slot)| self.function.operands[slot] = source);
        let index = self.engine.drafts.insts.add(1);
        let draft = &mut self.engine.drafts.insts[index];
        (draft.inst, draft.is_live) = (inst, info.effects.contains(Effects::STAYS));
        let operands = self.function.operands.slice(first_operand..first_operand + operands);
        if (info.admits)(operands, results.into(), &self.function, &mut draft.types) {
            return Some(Results { first, count });
        }
        draft.is_live = false;
        self.refuse(|cx| {
            let registers = cx.operands(inst).iter().filter_map(|operand| operand.as_value());
            Refusal::IllTyped(info.name, registers.map(|value| cx.ty(value)).collect())
        })
    }

    /// Adds a live `COPY` in front of `next`. No question about legality is asked of one, so it needs no types.
    pub(super) fn draft_copy(&mut self, to: Value, from: Value, next: Inst) {
        let inst =
            self.function.add_unplaced(self.place_before(next), op::COPY, 1, 2, Flags::empty(), self.origin(self.root));
        let first = self.slots(inst).start;
        (self.function.operands[first], self.function.operands[first + 1]) = (to.into(), from.into());
        self.engine.drafts.insts.push(Draft { inst, is_live: true, ..Draft::VACANT });
    }

    /// The opcode that a pseudo opcode stands for here, or `None` if its operand serves as it is.
    fn real_opcode(&mut self, pseudo: Opcode, ty: Ty, source: Value) -> Option<Opcode> {
        let from = self.ty(source);
        let resize = |extension| (ty != from).then_some(if ty.bits() < from.bits() { op::G_TRUNC } else { extension });
        match pseudo {
            op::STABLE => (!self.is_never_undef(source)).then_some(op::G_FREEZE),
            op::FROZEN => (!self.is_never_undef(source) || !self.is_never_poison(source)).then_some(op::G_FREEZE),
            op::BITCAST_OR_SAME => (ty != from).then_some(op::G_BITCAST),
            op::ZEXT_OR_TRUNC => resize(op::G_ZEXT),
            op::SEXT_OR_TRUNC => resize(op::G_SEXT),
            _ => resize(op::G_ANYEXT),
        }
    }

    /// Drafts a constant: one for all lanes, or one for each.
    #[inline]
    pub fn constant(&mut self, ty: Ty, lanes: &[Bits], is_float: bool) -> Option<Value> {
        match lanes {
            &[only] if !ty.is_vector() => self.draft_scalar(ty, only, is_float),
            _ => self.draft_lanes(ty, lanes, is_float),
        }
    }

    #[inline(never)]
    fn draft_lanes(&mut self, ty: Ty, lanes: &[Bits], is_float: bool) -> Option<Value> {
        require(lanes.len() == 1 || lanes.len() == ty.lanes() as usize && !ty.is_scalable())?;
        let mut scalars: List<Operand> = List::new();
        for (index, &lane) in lanes.iter().enumerate() {
            let earlier = lanes[..index].iter().take(64).position(|&earlier| earlier == lane);
            scalars.push(match earlier {
                Some(earlier) => scalars[earlier],
                None => self.draft_scalar(ty.elem(), lane, is_float)?.into(),
            });
        }
        let (opcode, count) = if ty.is_scalable() { (op::G_SPLAT_VECTOR, 1) } else { (op::G_BUILD_VECTOR, ty.lanes()) };
        scalars.resize(count as usize, scalars[0]);
        Some(self.draft(opcode, &[ty], &scalars, Flags::empty())?.get(0))
    }

    #[inline(never)]
    fn draft_scalar(&mut self, ty: Ty, value: Bits, is_float: bool) -> Option<Value> {
        let is_float = is_float && matches!(value.width(), 16 | 32 | 64 | 128);
        let operand = self.function.add_constant(value);
        self.draft_small(if is_float { op::G_FCONSTANT } else { op::G_CONSTANT }, ty, [operand], Flags::empty())
    }

    /// Drafts an integer constant, in every lane.
    pub fn integer(&mut self, ty: Ty, value: i128) -> Option<Value> {
        self.constant(ty, &[Bits::from_signed(value, ty.bits())], false)
    }

    /// An operand for a symbol.
    pub fn symbol(&mut self, symbol: Symbol) -> Operand {
        self.function.add_symbol(symbol)
    }

    /// Gives the last draft a memory operand.
    #[inline]
    pub fn with_memory(&mut self, access: MemOperand) -> Option<()> {
        let draft = self.engine.drafts.last()?;
        draft.is_live = true;
        let inst = draft.inst;
        self.function.add_access(inst, access);
        let register = self.ty(self.value(inst, 0));
        require(match self.opcode(inst) {
            op::G_ZEXTLOAD | op::G_SEXTLOAD => access.ty.size() < register.size() && !register.is_pointer(),
            op::G_LOAD | op::G_STORE => access.ty.size() <= register.size(),
            _ => true,
        })
    }

    /// Gives the last draft the debug location of `inst`, instead of the root's.
    #[inline]
    pub fn stand_for(&mut self, inst: Inst) {
        if let Some(draft) = self.engine.drafts.last() {
            self.function.set_origin(draft.inst, self.function.origin(inst));
        }
    }

    /// Gives the last draft a part of a matched access, which must then go away.
    pub fn take_over(&mut self, Takeover { access: source, size, offset }: Takeover) -> Option<()> {
        let (old, inst) = (self.access(source)?, self.engine.drafts.last()?.inst);
        let (opcode, register) = (self.opcode(inst), self.ty(self.value(inst, 0)));
        let is_whole = size == old.ty.size() && offset == 0;
        if !is_whole {
            let is_inside = offset >= 0 && offset.checked_mul(8)?.checked_add(size.into())? <= old.ty.size().into();
            require(
                old.is_simple() && is_inside && size > 0 && size.is_multiple_of(8) && old.ty.size().is_multiple_of(8),
            )?;
        }
        require(old.is_simple() || !self.engine.drafts.takeovers.iter().any(|&(_, taken)| taken == source))?;
        require(size.is_multiple_of(register.lanes()) && !old.access.contains(Access::LOAD | Access::STORE))?;
        // A target's own load may fill only a part of its register.
        let ty = match register.size() == size {
            true => register,
            false if is_whole && (old.ty.has_shape_of(register) || !opcode.is_generic()) => old.ty,
            false => register.with_bits(size / register.lanes()),
        };
        self.engine.drafts.takeovers.push((inst, source));
        self.stand_for(source);
        self.with_memory(old.derive(ty, offset))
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
