//! What a rule wants to change. Nothing happens to the function until [`Combiner::commit`], so a rule may give up at
//! any point, and what it built is checked as a whole.

use std::ops::Range;

use super::Refusal;
use crate::ir::{Access, Class, Inst, MemOperand, Operand, Place, Symbol, Value};
use crate::lang::{List, require};
use crate::opcode::Opcode;
use crate::{Bits, Combiner, Flags, Ty, op};

#[derive(Default)]
pub(super) struct Drafts {
    pub insts: Vec<Draft>,
    /// Where `insts` wait while copies are put between them.
    pub spare: Vec<Draft>,
    pub operands: Vec<Operand>,
    /// The values from this one up belong to drafts.
    pub first_value: Option<u32>,
    /// For each of those values, whether something that is kept reads it.
    pub is_wanted: Vec<bool>,
    /// Where the next draft goes, if not in front of the root.
    anchor: Option<Place>,
    /// Old values, and the values that take their place.
    pub replacements: Vec<(Value, Value)>,
    pub edits: Vec<Edit>,
    pub removals: Vec<Inst>,
    /// Whether there is anything to discard.
    pub is_dirty: bool,
}

#[derive(Clone)]
pub(super) struct Draft {
    pub opcode: Opcode,
    pub results: u16,
    /// Its part of [`Drafts::operands`].
    pub operands: Range<usize>,
    /// The type at each type index.
    pub types: [Ty; 4],
    pub flags: Flags,
    pub memory: Option<MemOperand>,
    /// The access that it takes over.
    pub source: Option<Inst>,
    pub anchor: Place,
    pub is_live: bool,
}

/// A change to an instruction that stays.
#[derive(Clone, Copy)]
pub(super) enum Edit {
    Operand(Inst, usize, Operand),
    Flags(Inst, Flags),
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
    /// Adds a live `COPY`. No question about legality is asked of one, so it needs no types.
    pub fn copy(&mut self, to: Value, from: Value, anchor: Place) {
        let operands = self.operands.len()..self.operands.len() + 2;
        self.operands.extend([Operand::from(to), from.into()]);
        let (opcode, types, flags) = (op::COPY, [Ty::NONE; 4], Flags::empty());
        self.insts.push(Draft {
            opcode,
            results: 1,
            operands,
            types,
            flags,
            memory: None,
            source: None,
            anchor,
            is_live: true,
        });
    }

    pub fn is_draft(&self, value: Value) -> bool {
        self.first_value.is_some_and(|first| value.0 >= first)
    }

    pub fn clear(&mut self) {
        self.insts.clear();
        self.operands.clear();
        self.is_wanted.clear();
        self.replacements.clear();
        self.edits.clear();
        self.removals.clear();
        (self.first_value, self.anchor, self.is_dirty) = (None, None, false);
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
        self.function.values.truncate(self.engine.drafts.first_value.map_or(usize::MAX, |first| first as usize));
        self.engine.drafts.clear();
    }

    fn drafts(&mut self) -> &mut Drafts {
        self.engine.drafts.is_dirty = true;
        &mut self.engine.drafts
    }

    pub(super) fn new_value(&mut self, ty: Ty, class: Class) -> Value {
        let value = self.function.add_value(ty, class);
        self.drafts().first_value.get_or_insert(value.0);
        self.engine.drafts.is_wanted.push(false);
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
    pub fn build(&mut self, opcode: Opcode, ty: Ty, sources: &[Value]) -> Option<Value> {
        Some(self.draft(opcode, &[ty], &crate::lang::ops::operands(sources), Flags::empty())?.get(0))
    }

    /// Drafts an instruction with a type for each declared result, unless it would be ill-typed.
    pub fn draft(&mut self, opcode: Opcode, types: &[Ty], sources: &[Operand], flags: Flags) -> Option<Results> {
        // `G_BITCAST` takes pointers, and the pseudo opcode, which is what was proved, does not.
        if opcode == op::BITCAST_OR_SAME && types[0].is_pointer() && types[0] != self.ty(sources[0].value()) {
            return self.refuse(|cx| Refusal::Mismatch(types[0], cx.ty(sources[0].value())));
        }
        let Some(opcode) = self.real_opcode(opcode, types, sources) else {
            return Some(Results { first: sources[0].value(), count: 1 });
        };
        let info = self.info(opcode);
        let count = match info.variadic {
            Some(0) if info.results == 1 => self.ty(sources.last()?.as_value()?).size().checked_div(types[0].size())?,
            _ => types.len() as u32,
        };
        let (start, first) = (self.drafts().operands.len(), Value(self.value_count() as u32));
        let results = u16::try_from(count).ok()?;
        for index in 0..usize::from(results) {
            let result = self.new_value(types[index.min(types.len() - 1)], Class::NONE);
            self.engine.drafts.operands.push(result.into());
        }
        let drafts = &mut self.engine.drafts;
        sources.iter().for_each(|source| drafts.operands.push(*source));
        let operands = &drafts.operands[start..];
        let types =
            info.takes(results.into(), operands.len()).then(|| info.types(operands, &self.function).ok()).flatten();
        let Some(types) = types.filter(|_| info.accepts(operands, &self.function)) else {
            return self.refuse(|cx| {
                let registers = cx.engine.drafts.operands[start..].iter().filter_map(|operand| operand.as_value());
                Refusal::IllTyped(info.name, registers.map(|value| cx.ty(value)).collect())
            });
        };
        let (operands, flags, anchor) = (
            start..drafts.operands.len(),
            flags & (info.flags | Flags::HINTS),
            drafts.anchor.unwrap_or(self.function.place_before(self.root)),
        );
        drafts.insts.push(Draft {
            opcode,
            results,
            operands,
            types,
            flags,
            memory: None,
            source: None,
            anchor,
            is_live: false,
        });
        Some(Results { first, count })
    }

    /// The opcode that a pseudo opcode stands for here, or `None` if its operand serves as it is.
    fn real_opcode(&mut self, opcode: Opcode, types: &[Ty], sources: &[Operand]) -> Option<Opcode> {
        let extension = match opcode {
            op::STABLE => return (!self.is_never_undef(sources[0].value())).then_some(op::G_FREEZE),
            op::FROZEN => {
                let source = sources[0].value();
                return (!self.is_never_undef(source) || !self.is_never_poison(source)).then_some(op::G_FREEZE);
            }
            op::BITCAST_OR_SAME => return (types[0] != self.ty(sources[0].value())).then_some(op::G_BITCAST),
            op::ZEXT_OR_TRUNC => op::G_ZEXT,
            op::SEXT_OR_TRUNC => op::G_SEXT,
            op::ANYEXT_OR_TRUNC => op::G_ANYEXT,
            _ => return Some(opcode),
        };
        let from = self.ty(sources[0].value());
        (types[0] != from).then_some(if types[0].bits() < from.bits() { op::G_TRUNC } else { extension })
    }

    /// Drafts a constant: one for all lanes, or one for each.
    pub fn constant(&mut self, ty: Ty, lanes: &[Bits], is_float: bool) -> Option<Value> {
        require(lanes.len() == 1 || lanes.len() == ty.lanes() as usize && !ty.is_scalable())?;
        if !ty.is_vector() {
            return self.draft_scalar(ty, lanes[0], is_float);
        }
        let mut scalars: List<Value> = List::new();
        for (index, &lane) in lanes.iter().enumerate() {
            let earlier = lanes[..index].iter().take(64).position(|&earlier| earlier == lane);
            scalars.push(match earlier {
                Some(earlier) => scalars[earlier],
                None => self.draft_scalar(ty.elem(), lane, is_float)?,
            });
        }
        if ty.is_scalable() {
            return self.build(op::G_SPLAT_VECTOR, ty, &scalars);
        }
        scalars.resize(ty.lanes() as usize, scalars[0]);
        self.build(op::G_BUILD_VECTOR, ty, &scalars)
    }

    #[inline]
    fn draft_scalar(&mut self, ty: Ty, value: Bits, is_float: bool) -> Option<Value> {
        let is_float = is_float && matches!(value.width(), 16 | 32 | 64 | 128);
        let operand = self.function.add_constant(value);
        Some(
            self.draft(if is_float { op::G_FCONSTANT } else { op::G_CONSTANT }, &[ty], &[operand], Flags::empty())?
                .get(0),
        )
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
    pub fn with_memory(&mut self, access: MemOperand) -> Option<()> {
        let draft = self.engine.drafts.insts.last_mut()?;
        let register = self.function.ty(self.engine.drafts.operands[draft.operands.start].value());
        draft.memory = Some(access);
        require(match draft.opcode {
            op::G_ZEXTLOAD | op::G_SEXTLOAD => access.ty.size() < register.size() && !register.is_pointer(),
            op::G_LOAD | op::G_STORE => access.ty.size() <= register.size(),
            _ => true,
        })
    }

    /// Gives the last draft the debug location of `inst`, instead of the root's.
    pub fn stand_for(&mut self, inst: Inst) {
        self.engine.drafts.insts.last_mut().into_iter().for_each(|draft| draft.source = Some(inst));
    }

    /// Gives the last draft a part of a matched access, which must then go away.
    pub fn take_over(&mut self, Takeover { access: source, size, offset }: Takeover) -> Option<()> {
        let (old, draft) = (self.access(source)?, self.engine.drafts.insts.last()?);
        let register = self.ty(self.engine.drafts.operands[draft.operands.start].value());
        let is_whole = size == old.ty.size() && offset == 0;
        if !is_whole {
            let is_inside = offset >= 0 && offset.checked_mul(8)?.checked_add(size.into())? <= old.ty.size().into();
            require(
                old.is_simple() && is_inside && size > 0 && size.is_multiple_of(8) && old.ty.size().is_multiple_of(8),
            )?;
        }
        require(old.is_simple() || !self.engine.drafts.insts.iter().any(|other| other.source == Some(source)))?;
        require(size.is_multiple_of(register.lanes()) && !old.access.contains(Access::LOAD | Access::STORE))?;
        // A target's own load may fill only a part of its register.
        let is_generic = usize::from(draft.opcode.0) < crate::generated::OPCODES.len();
        let ty = match register.size() == size {
            true => register,
            false if is_whole && (old.ty.has_shape_of(register) || !is_generic) => old.ty,
            false => register.with_bits(size / register.lanes()),
        };
        self.engine.drafts.insts.last_mut()?.source = Some(source);
        self.with_memory(old.derive(ty, offset))
    }

    /// Has every use of `old` read `new`, which must have the same type and be defined before them all.
    pub fn replace(&mut self, old: Value, new: Value) -> Option<()> {
        if self.ty(old) != self.ty(new) {
            return self.refuse(|cx| Refusal::Mismatch(cx.ty(old), cx.ty(new)));
        }
        require(old != new)?;
        self.drafts().replacements.push((old, new));
        Some(())
    }

    /// Has `inst` erased. Its results must be replaced, or be read only by what is erased too.
    pub fn remove(&mut self, inst: Inst) {
        self.drafts().removals.push(inst);
    }

    /// Has an operand of `inst`, counted from its first result, changed in place.
    pub fn set_operand(&mut self, inst: Inst, index: usize, operand: impl Into<Operand>) {
        self.drafts().edits.push(Edit::Operand(inst, index, operand.into()));
    }

    /// Has the flags of `inst` changed in place.
    pub fn set_flags(&mut self, inst: Inst, flags: Flags) {
        self.drafts().edits.push(Edit::Flags(inst, flags));
    }
}
