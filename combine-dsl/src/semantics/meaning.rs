//! What an instruction computes, and what an extern promises.

use combine_values::Flags;

use super::{Answer, Evaluator, FloatFormat, Instruction, Lane, Stop, Term, Value, World};
use crate::program::{Definition, Expr, FunctionId, Meaning, MeaningStep, Opcode};

/// One result of one execution of an instruction.
pub struct Computed {
    /// The lanes.
    pub lanes: Vec<Lane>,
    /// When its behaviour is undefined.
    pub traps: Term,
    /// When the meaning has no answer for a lane that is not poison.
    pub is_meaningless: Term,
}

impl<W: World> Evaluator<'_, W> {
    /// The result with this index of the graph's instruction `inst`, as its meaning has it, before [`Self::loosen`].
    ///
    /// The registers that it reads hold their lanes in `operands`; `loaded` is what a load finds in memory.
    pub fn compute(&mut self, inst: usize, operands: &[Value], result: usize, loaded: &[Lane]) -> Answer<Computed> {
        let opcode = &self.program[self.graph.insts[inst].opcode];
        let meaning =
            opcode.meaning.as_ref().ok_or_else(|| Stop::Unknown(format!("`{}` has no meaning", opcode.name).into()))?;
        let results = operands[..opcode.results].iter().enumerate();
        let mut places = results.flat_map(|(declared, own)| own.regs().enumerate().map(move |own| (declared, own)));
        let (declared, (part, reg)) = places.nth(result).ok_or(Stop::NoAnswer)?;
        let outer = (self.lane, self.poison);
        let computed = self.in_frame(&opcode.frame, &[], |this| {
            this.bind_operands(opcode, operands)?;
            this.set(meaning.inst, Value::Inst(inst));
            this.set(meaning.part, Value::number(part as i128));
            let mut computed = Computed { lanes: Vec::new(), traps: false.into(), is_meaningless: false.into() };
            for lane in 0..reg.ty.lanes() as usize {
                (this.lane, this.poison) = (Some(lane), false.into());
                this.set(meaning.lane, Value::number(lane as i128));
                if let Some(loaded) = loaded.get(lane) {
                    let loaded = this.read(*loaded);
                    this.set(meaning.loaded, Value::Bits(loaded));
                }
                let (value, fails) = this.apart(|this| {
                    let value = this.lane_value(meaning, &meaning.results[declared], &mut computed.traps)?;
                    this.require((value.width() == reg.ty.bits()).into()).map(|()| value)
                });
                let value = if value == Err(Stop::NoAnswer) { Term::number(0, reg.ty.bits()) } else { value? };
                let is_excused = this.terms.or(this.poison, computed.traps);
                let is_meaningless = this.terms.unless(fails, is_excused);
                computed.is_meaningless = this.terms.or(computed.is_meaningless, is_meaningless);
                computed.lanes.push(Lane { value, poison: this.poison });
            }
            Ok(computed)
        });
        (self.lane, self.poison) = outer;
        computed
    }

    fn lane_value(&mut self, meaning: &Meaning, result: &Expr, traps: &mut Term) -> Answer<Term> {
        for step in &meaning.steps {
            match step {
                MeaningStep::Let(var, value) => self.eval(value).map(|value| self.set(*var, value))?,
                MeaningStep::Poison(condition) => {
                    let condition = self.eval(condition)?.bits();
                    self.poison = self.terms.or(self.poison, condition);
                }
                MeaningStep::Traps(condition) => {
                    let before = std::mem::replace(&mut self.poison, false.into());
                    let condition = self.eval(condition)?.bits();
                    *traps = self.terms.any([*traps, condition, self.poison]);
                    self.poison = before;
                }
            }
        }
        Ok(self.eval(result)?.bits())
    }

    /// Applies the fast-math flags to the lanes of a result, and leaves open which NaN comes out.
    pub fn loosen(&mut self, inst: &Instruction, operands: &[Value], result: usize, lanes: &mut [Lane]) {
        let opcode = &self.program[inst.opcode];
        if !opcode.flags.contains(Flags::NNAN) {
            return;
        }
        let is_float = opcode.operands[result.min(opcode.results - 1)].is_float;
        for (index, lane) in lanes.iter_mut().enumerate() {
            let own = is_float.then_some(lane.value);
            for float in float_sources(opcode, operands, index).chain(own) {
                let Some(format) = FloatFormat::of(float.width()) else { continue };
                let (is_nan, (_, magnitude)) = (self.terms.is_nan(float, format), self.terms.sign_and_magnitude(float));
                let is_infinite = self.terms.equal(magnitude, Term::Known(format.infinity()));
                for (flag, is_banned) in [(Flags::NNAN, is_nan), (Flags::NINF, is_infinite)] {
                    let is_poison = self.terms.and(inst.flag(flag), is_banned);
                    lane.poison = self.terms.or(lane.poison, is_poison);
                }
            }
            // An opcode with the flags and no float operand, like `G_SELECT`, moves whatever it is given.
            let may_be_float = is_float || opcode.operands.iter().all(|operand| !operand.is_float);
            let Some(format) = FloatFormat::of(lane.value.width()).filter(|_| may_be_float) else { continue };
            let (_, magnitude) = self.terms.sign_and_magnitude(lane.value);
            let is_zero = self.terms.equal(magnitude, Term::number(0, format.width));
            let is_unsigned = self.terms.and(inst.flag(Flags::NSZ), is_zero);
            if opcode.rounds && !self.terms.is_nan(lane.value, format).is_zero() {
                let choice = self.world.choose(&mut self.terms, format.width);
                lane.value = self.terms.any_nan(lane.value, choice, format);
            }
            if !is_unsigned.is_zero() {
                let sign = self.world.choose(&mut self.terms, 1);
                let zero = self.terms.flip_sign(Term::number(0, format.width), sign);
                lane.value = self.terms.ite(is_unsigned, zero, lane.value);
            }
        }
    }

    /// Whether an extern's contract holds of these results. Registers hold their lanes.
    pub fn contract(&mut self, id: FunctionId, args: &[Value], results: &[Value]) -> Answer<Term> {
        let function = &self.program[id];
        let Definition::Extern { results: vars, contract: Some(contract) } = &function.definition else {
            return Ok(true.into());
        };
        let outer = (self.lane.replace(0), self.poison);
        let (holds, fails) = self.in_frame(&function.frame, args, |this| {
            vars.iter().zip(results).for_each(|(var, result)| this.set(*var, result.clone()));
            this.apart(|this| this.eval(contract))
        });
        (self.lane, self.poison) = outer;
        if holds == Err(Stop::NoAnswer) { Ok(false.into()) } else { Ok(self.terms.unless(holds?.bits(), fails)) }
    }
}

fn float_sources<'a>(opcode: &'a Opcode, operands: &'a [Value], lane: usize) -> impl Iterator<Item = Term> + 'a {
    let floats = opcode.operands.iter().zip(operands).skip(opcode.results).filter(|(declared, _)| declared.is_float);
    floats.flat_map(|(_, operand)| operand.regs()).filter_map(move |reg| Some(reg.lanes.as_ref()?.get(lane)?.value))
}
