//! Drafts instructions and constants.

use super::Refusal;
use super::draft::Draft;
use crate::ir::arena::Vacant;
use crate::ir::{Class, Inst, Operand, Symbol, Value};
use crate::lang::{List, require};
use crate::opcode::{Effects, Opcode};
use crate::{Bits, Combiner, Flags, Ty, op};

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

impl Combiner<'_> {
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

    /// Drafts a phi of type `ty` in front of `phi`, with what `convert` makes of each of its inputs.
    pub fn convert_phi(
        &mut self,
        phi: Inst,
        ty: Ty,
        mut convert: impl FnMut(Value, &mut Self) -> Option<Value>,
    ) -> Option<Value> {
        let mut operands = List::from_slice(self.sources(phi));
        for operand in operands.iter_mut().step_by(2) {
            *operand = convert(operand.value(), self)?.into();
        }
        self.insert_before(phi);
        Some(self.draft(op::G_PHI, &[ty], &operands, Flags::empty())?.get(0))
    }
}
