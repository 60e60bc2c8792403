//! A rule at work: its pattern made into a graph, and its guards and rewrite run on that.

use super::builtin::literal;
use super::{Access, Answer, Def, Evaluator, Instruction, Open, Reg, Stop, Term, Typing, Typings, Value, World};
use crate::program::{Action, ConstantKind, ConstantShape, Matched, OperandKind, Slot, Sort, Step, VarId, Variant};

/// What a variant's pattern has matched.
#[derive(Clone, Debug)]
pub struct Instance {
    /// The value of each variable of the pattern.
    pub vars: Vec<Value>,
}

impl Instance {
    /// The graph's instruction for a matched one.
    pub fn inst(&self, matched: &Matched) -> usize {
        self.vars[matched.var.0].inst()
    }
}

impl<W: World> Evaluator<'_, W> {
    /// Runs the variant's steps, and then `then` with their variables.
    pub fn guard<T>(
        &mut self,
        variant: &Variant,
        instance: &Instance,
        then: impl FnOnce(&mut Self) -> Answer<T>,
    ) -> Answer<T> {
        self.in_frame(&variant.frame, &instance.vars, |this| {
            for step in &variant.steps {
                match step {
                    Step::Let(var, value) => this.eval(value).map(|value| this.set(*var, value))?,
                    Step::Require(condition, _) => this.eval(condition).and_then(|holds| this.require(holds.bits()))?,
                }
            }
            then(this)
        })
    }

    /// Builds the variant's rewrite, within [`Self::guard`]. Gives each result of the root with its replacement.
    pub fn rewrite(&mut self, variant: &Variant, instance: &Instance) -> Answer<Vec<(Reg, Reg)>> {
        let Action::Rewrite { bindings, results } = &variant.action else {
            return Err(Stop::Unknown("it is written in Rust".into()));
        };
        self.bind(bindings)?;
        let mut replacements = Vec::new();
        for (var, replacement) in results {
            let (old, new) = (&instance.vars[var.0], self.eval(replacement)?);
            self.require(old.regs().map(|reg| reg.ty).eq(new.regs().map(|reg| reg.ty)).into())?;
            replacements.extend(old.regs().cloned().zip(new.regs().cloned()));
        }
        Ok(replacements)
    }
}

impl Evaluator<'_, Open> {
    /// Starts again with the most general input that the variant's pattern matches at these types.
    pub fn instantiate(&mut self, typings: &Typings<'_>, typing: &Typing) -> Answer<Instance> {
        let variant = typings.variant;
        (self.world, self.fails, self.ill_formed) = (Open::default(), false.into(), None);
        self.graph.regs.clear();
        self.graph.insts.clear();
        let mut vars = vec![Value::Unset; variant.frame.vars.len()];
        for (var, ty, len) in typings.registers(typing) {
            let mut input = || Value::Reg(self.graph.add(ty, Def::Input));
            vars[var.0] = len.map(|len| Value::List((0..len).map(|_| input()).collect())).unwrap_or_else(input);
        }
        for constant in &variant.constants {
            let Reg { id, ty, .. } = *vars[constant.reg.0].reg();
            let mut variable = |var: VarId, lane| self.terms.variable(format!("constant {} {lane}", var.0), ty.bits());
            let lanes: Vec<_> = match constant.shape {
                ConstantShape::Literal(value) => vec![literal(value, ty.bits())?; ty.lanes() as usize],
                ConstantShape::Splat(var) => vec![variable(var, 0); ty.lanes() as usize],
                ConstantShape::Lanes(var) => (0..ty.lanes()).map(|lane| variable(var, lane)).collect(),
            };
            match constant.shape {
                ConstantShape::Literal(_) => {}
                ConstantShape::Splat(var) => vars[var.0] = Value::Bits(lanes[0]),
                ConstantShape::Lanes(var) => {
                    vars[var.0] = Value::List(lanes.iter().copied().map(Value::Bits).collect())
                }
            }
            let is_float = constant.kind == ConstantKind::Any;
            self.graph.regs[id].1 = Def::Constant { lanes: lanes.into(), is_float };
        }
        for (var, predicate) in &variant.predicates {
            vars[var.0] = Value::number(predicate.code());
        }
        for (index, matched) in variant.pattern.iter().enumerate().rev() {
            let inst = self.open_instruction(variant, matched, &mut vars, typings.accessed_bits(typing, index))?;
            self.require_well_formed(&inst)?;
            vars[matched.var.0] = Value::Inst(self.graph.define(&self.program[matched.opcode], inst));
        }
        Ok(Instance { vars })
    }

    fn open_instruction(
        &mut self,
        variant: &Variant,
        matched: &Matched,
        vars: &mut [Value],
        accessed_bits: Option<u32>,
    ) -> Answer<Instruction> {
        let (opcode, index) = (&self.program[matched.opcode], self.graph.insts.len());
        let value_of = |slot: &Slot, vars: &[Value]| match slot {
            Slot::Whole(var) => vars[var.0].clone(),
            Slot::Each(each) => Value::List(each.iter().map(|var| vars[var.0].clone()).collect()),
        };
        let mut operands: Vec<_> = matched.slots.iter().map(|slot| value_of(slot, vars)).collect();
        let mut types = operands.iter().flat_map(Value::regs).map(|reg| reg.ty);
        let (first, last) = (types.next().unwrap_or_default(), types.last().unwrap_or_default());
        for (at, declared) in opcode.operands.iter().enumerate() {
            let (Slot::Whole(var), Value::Unset) = (&matched.slots[at], &operands[at]) else { continue };
            let name = format!("operand {}", var.0);
            vars[var.0] = match declared.kind {
                OperandKind::Predicate => Value::Int(self.predicate_variable(format!("predicate {}", var.0))?),
                OperandKind::Mask => {
                    let range = (-1, i128::from(2 * last.lanes() - 1));
                    let pick = |lane| self.int_variable(format!("pick {} {lane}", var.0), range).map(Value::Int);
                    Value::List((0..first.lanes()).map(pick).collect::<Answer<_>>()?)
                }
                _ if variant.frame[*var].sort == Sort::Const => Value::Bits(self.terms.variable(name, first.bits())),
                _ => {
                    let (low, high) = self.in_frame(&opcode.frame, &[], |this| {
                        this.bind_operands(opcode, &operands)?;
                        Ok(this.range_of(declared.var, opcode.requires.as_ref().map(|(requires, _)| requires)))
                    })?;
                    Value::Int(self.int_variable(name, (low.max(i64::MIN.into()), high.min(i64::MAX.into())))?)
                }
            };
            operands[at] = vars[var.0].clone();
        }
        let flags =
            opcode.flags.iter().map(|flag| (flag, self.terms.variable(format!("flag {index} {}", flag.bits()), 1)));
        let flags = flags.collect();
        let access = accessed_bits.map(|size| self.open_access(index, size)).transpose()?;
        Ok(Instruction { opcode: matched.opcode, operands, flags, access })
    }

    fn open_access(&mut self, origin: usize, size: u32) -> Answer<Access> {
        let [is_atomic, is_volatile] =
            ["atomic", "volatile"].map(|what| self.terms.variable(format!("{what} {origin}"), 1));
        let is_special: Term = self.terms.or(is_atomic, is_volatile);
        let exponent = self.int_variable(format!("alignment {origin}"), (0, 15))?;
        let align = self.arithmetic(crate::program::Arithmetic::Shl, super::Int::Known(1), exponent)?;
        Ok(Access { size, align, is_atomic, is_simple: self.terms.not(is_special), origin, offset: 0 })
    }
}
