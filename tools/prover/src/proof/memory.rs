//! Loads, stores, and other instructions that are there for their effect.
//!
//! The runtime keeps each access in its place among the others, so each matched one gets a piece of memory of its own.

use combine_dsl::program::MemoryAccess;
use combine_dsl::semantics::{Access, Answer, Def, Lane, Op, Stop, Term, Value};
use combine_values::Ty;

use super::claim::{Output, Place};
use super::reader::{Reader, Side};

/// A new instruction with no result, and its operands.
pub type Effect = (usize, Vec<Value>);

fn lanes_of(operand: &Value) -> &[Lane] {
    operand.reg().lanes.as_deref().unwrap_or_default()
}

impl Reader<'_, '_> {
    /// An access, and the type of what it finds or leaves in memory.
    fn shape(&self, inst: usize) -> Answer<(Access, Ty)> {
        let instruction = &self.evaluator.graph.insts[inst];
        let (access, (value, _)) =
            instruction.access.clone().zip(self.opcode(inst).accessed()).ok_or(Stop::NoAnswer)?;
        let ty = instruction.operands[value].reg().ty;
        let stored = ty.with_bits(access.size / ty.lanes());
        Ok((access, stored))
    }

    /// The input that stands for the memory of a matched access: bytes, unless its lanes are not made of bytes.
    fn piece(&mut self, origin: usize) -> Answer<(usize, Ty)> {
        let (_, stored) = self.shape(origin)?;
        let ty = if stored.bits() % 8 == 0 { Ty::scalar(8).vector(stored.size() / 8) } else { stored };
        let piece = *self.memory.entry(origin).or_insert_with(|| {
            self.uses.push(Vec::new());
            self.evaluator.graph.add(ty, Def::Input).id
        });
        Ok((piece, ty))
    }

    /// Checks an access's address, and says which cells of its piece each lane takes, if it lies inside.
    fn locate(&mut self, inst: usize, operands: &[Value]) -> Answer<Option<Vec<std::ops::Range<usize>>>> {
        let (access, stored) = self.shape(inst)?;
        let address = lanes_of(&operands[self.opcode(inst).accessed().ok_or(Stop::NoAnswer)?.1])[0];
        self.trap(inst, address.poison);
        if inst >= self.first_built {
            self.new_addresses.push((inst, address, self.path));
        }
        let (_, piece) = self.piece(access.origin)?;
        let is_bytes = piece.bits() == 8 && stored.bits() % 8 == 0;
        let is_inside =
            access.offset >= 0 && access.offset <= (i128::from(piece.size()) - i128::from(access.size)).div_euclid(8);
        if !is_inside || !is_bytes && stored != piece {
            self.fault(true.into(), "accesses memory that the matched code does not");
            return Ok(None);
        }
        let (start, step) = (access.offset as usize, (stored.bits() / piece.bits()) as usize);
        Ok(Some((0..stored.lanes() as usize).map(|lane| start + lane * step..start + (lane + 1) * step).collect()))
    }

    /// Turns the bytes of a lane from memory's order into a register's, or back.
    fn in_byte_order(&mut self, value: Term, cells: usize) -> Answer<Term> {
        if cells == 1 {
            return Ok(value);
        }
        let is_big_endian = self.evaluator.call("big_endian", &[])?.bits();
        let swapped = self.evaluator.terms.reverse(value, 8);
        Ok(self.evaluator.terms.ite(is_big_endian, swapped, value))
    }

    /// The lanes that a load finds.
    pub fn load(&mut self, inst: usize, operands: &[Value], side: Side) -> Answer<Vec<Lane>> {
        let (access, stored) = self.shape(inst)?;
        let Some(places) = self.locate(inst, operands)? else {
            return Ok(vec![Lane::plain(Term::number(0, stored.bits())); stored.lanes() as usize]);
        };
        let piece = self.piece(access.origin)?.0;
        let cells = self.read(piece, side)?;
        let lane = |place| {
            let cells: &[Lane] = &cells[place];
            let poison = self.evaluator.terms.any(cells.iter().map(|cell| cell.poison));
            let value = self.evaluator.terms.join(cells.iter().map(|cell| cell.value));
            Ok(Lane { value: self.in_byte_order(value, cells.len())?, poison })
        };
        places.into_iter().map(lane).collect()
    }

    fn store(&mut self, (inst, operands): &Effect, cells: &mut [Lane]) -> Answer<()> {
        let Some(MemoryAccess::Store { value, .. }) = self.opcode(*inst).memory else {
            return Err(Stop::Unknown(format!("`{}` has no meaning", self.opcode(*inst).name).into()));
        };
        let width = cells[0].value.width();
        for (place, lane) in self.locate(*inst, operands)?.into_iter().flatten().zip(lanes_of(&operands[value])) {
            let low = self.evaluator.terms.resize(lane.value, false, place.len() as u32 * width);
            let ordered = self.in_byte_order(low, place.len())?;
            for (cell, index) in cells[place].iter_mut().zip(0..) {
                *cell =
                    Lane { value: self.evaluator.terms.extract(ordered, index * width, width), poison: lane.poison };
            }
        }
        Ok(())
    }

    /// The new instructions that have no result.
    pub fn new_effects(&mut self) -> Answer<Vec<Effect>> {
        let built = self.first_built..self.evaluator.graph.insts.len();
        let effects: Vec<_> = built.filter(|inst| self.opcode(*inst).results == 0).collect();
        effects.into_iter().map(|inst| Ok((inst, self.operands(inst, Side::Target)?))).collect()
    }

    /// What the root's effect and the new ones must agree on.
    pub fn compare_effects(&mut self, new: &[Effect]) -> Answer<Vec<Output>> {
        let opcode = self.opcode(self.root);
        let unknown = || {
            Stop::Unknown(format!("the effects of `{}` and of what replaces it have no meaning", opcode.name).into())
        };
        if opcode.results > 0 {
            let may_go = opcode.effects.iter().all(|effect| {
                matches!(effect, combine_dsl::program::Effect::Reads | combine_dsl::program::Effect::Unique)
            });
            return if may_go && new.is_empty() { Ok(Vec::new()) } else { Err(unknown()) };
        }
        let old = (self.root, self.operands(self.root, Side::Source)?);
        if opcode.memory.is_some() {
            let piece = self.piece(self.root)?.0;
            let before = self.read(piece, Side::Target)?;
            let (mut source, mut target) = (before.to_vec(), before.to_vec());
            self.store(&old, &mut source)?;
            new.iter().try_for_each(|store| self.store(store, &mut target))?;
            return Ok(Output::pairs(Place::Memory, &source, &target, true.into()));
        }
        let (Some(before), [new]) = (self.branch(&old)?, new) else {
            return self.compare_operands(&old, new).ok_or_else(unknown);
        };
        let after = self.branch(new)?.ok_or_else(unknown)?;
        self.trap(self.root, before.0.poison);
        let is_same = self.evaluator.equal(&before.1, &after.1);
        let goes_elsewhere = self.evaluator.terms.unless(after.0.value, is_same);
        self.fault(goes_elsewhere, "branches to another block");
        Ok(Output::pairs(Place::Operand, &[before.0], &[after.0], true.into()))
    }

    /// Whether a branch is taken, and where to.
    fn branch(&mut self, (inst, operands): &Effect) -> Answer<Option<(Lane, Value)>> {
        Ok(match (self.opcode(*inst).name.as_str(), &operands[..]) {
            ("G_BR", [target]) => Some((Lane::plain(true.into()), target.clone())),
            ("G_BRCOND", [condition, target]) => {
                let condition = lanes_of(condition)[0];
                let is_taken = self.evaluator.call("is_true", &[Value::Bits(condition.value)])?.bits();
                Some((Lane { value: is_taken, ..condition }, target.clone()))
            }
            _ => None,
        })
    }

    /// An effect with no meaning can only be replaced by the same one.
    fn compare_operands(&mut self, old: &Effect, new: &[Effect]) -> Option<Vec<Output>> {
        let [new] = new else { return None };
        let types = |effect: &Effect| effect.1.iter().flat_map(Value::regs).map(|reg| reg.ty).collect::<Vec<_>>();
        if self.opcode(old.0).name != self.opcode(new.0).name || types(old) != types(new) {
            return None;
        }
        let mut outputs = Vec::new();
        for (before, after) in old.1.iter().flat_map(Value::items).zip(new.1.iter().flat_map(Value::items)) {
            outputs.extend(match before {
                Value::Reg(_) => Output::pairs(Place::Operand, lanes_of(before), lanes_of(after), true.into()),
                _ => {
                    let is_same = Lane::plain(self.evaluator.equal(before, after));
                    Output::pairs(Place::Operand, &[Lane::plain(true.into())], &[is_same], true.into())
                }
            });
        }
        Some(outputs)
    }

    /// Each new access must lie at its stated distance from the one that it takes over. An address that could differ
    /// between uses makes the matched access undefined, so each new one may be compared with a use of its own.
    pub fn compare_addresses(&mut self) -> Answer<Vec<Output>> {
        let mut outputs = Vec::new();
        for (inst, target, matters) in std::mem::take(&mut self.new_addresses) {
            let (Access { origin, offset, .. }, _) = self.shape(inst)?;
            let (_, pointer) = self.opcode(origin).accessed().ok_or(Stop::NoAnswer)?;
            let old = self.read(self.evaluator.graph.insts[origin].operands[pointer].reg().id, Side::Source)?[0];
            if old.value.width() == target.value.width() {
                let value = self.evaluator.terms.binary(Op::Add, old.value, Term::number(offset, old.value.width()));
                outputs.push(Output { place: Place::Address, source: Lane { value, ..old }, target, matters });
            } else {
                self.fault(matters, "accesses another address space");
            }
        }
        Ok(outputs)
    }
}
