//! New instructions, and when the runtime declines to build them.

use combine_values::{Flags, Ty};

use super::{Access, Answer, Def, Evaluator, Instruction, Stop, Term, Value, World};
use crate::program::{Build, Constant, FlagSource, MemoryAccess, MemoryUse, Opcode, OperandKind};

impl Opcode {
    /// The index of the operand that a plain access loads or stores, and of its address.
    pub fn accessed(&self) -> Option<(usize, usize)> {
        Some(match self.memory? {
            MemoryAccess::Load { pointer } => (0, pointer),
            MemoryAccess::Store { value, pointer } => (value, pointer),
        })
    }

    /// Whether it may access `size` bits for a register of type `ty`.
    pub(super) fn can_access(&self, ty: Ty, size: u32) -> bool {
        let must_extend = matches!(self.name.as_str(), "G_ZEXTLOAD" | "G_SEXTLOAD");
        size > 0 && size.is_multiple_of(ty.lanes()) && size + u32::from(must_extend) <= ty.size()
    }
}

impl<W: World> Evaluator<'_, W> {
    pub(super) fn constant(&mut self, constant: &Constant) -> Answer<Value> {
        let (ty, value) = (self.eval(&constant.ty)?.ty(), self.eval(&constant.value)?);
        let lanes: Vec<_> = match constant.is_per_lane {
            true => value.items().iter().map(Value::bits).collect(),
            false => vec![value.bits(); ty.lanes() as usize],
        };
        if lanes.len() != ty.lanes() as usize || lanes.iter().any(|lane| lane.width() != ty.bits()) {
            return Err(Stop::NoAnswer);
        }
        Ok(Value::Reg(self.graph.add(ty, Def::Constant { lanes: lanes.into(), is_float: constant.is_float })))
    }

    pub(super) fn build(&mut self, build: &Build) -> Answer<Value> {
        let opcode = &self.program[build.opcode];
        let (types, sources) = (self.eval_all(&build.result_types)?, self.eval_all(&build.operands)?);
        let mut operands = Vec::new();
        for (declared, ty) in opcode.operands.iter().zip(&types) {
            let mut result = || Value::Reg(self.graph.add(ty.ty(), Def::Input));
            operands.push(if declared.is_variadic {
                let whole = sources.last().and_then(|last| last.regs().last()).ok_or(Stop::NoAnswer)?.ty;
                Value::List((0..whole.size() / ty.ty().size()).map(|_| result()).collect())
            } else {
                result()
            });
        }
        operands.extend(sources);
        let flags = self.flags(&build.flags, opcode.flags)?;
        let access = build.memory.as_ref().map(|memory| self.access(memory)).transpose()?;
        let inst = Instruction { opcode: build.opcode, operands, flags, access };
        self.require_well_formed(&inst).inspect_err(|_| self.ill_formed = Some(build.opcode))?;
        let results = match &inst.operands[..opcode.results] {
            [result] => result.clone(),
            results => Value::List(results.into()),
        };
        self.graph.define(opcode, inst);
        Ok(results)
    }

    fn flags(&mut self, sources: &[FlagSource], allowed: Flags) -> Answer<Vec<(Flags, Term)>> {
        let mut flags: Vec<_> = allowed.iter().map(|flag| (flag, Term::from(false))).collect();
        for source in sources {
            match source {
                FlagSource::If(given, condition) => {
                    let condition = self.eval(condition)?.bits();
                    for (_, is_set) in flags.iter_mut().filter(|(flag, _)| given.contains(*flag)) {
                        *is_set = self.terms.or(*is_set, condition);
                    }
                }
                FlagSource::Common(vars) => {
                    let insts =
                        self.eval_all(&vars.iter().copied().map(crate::program::Expr::Var).collect::<Vec<_>>())?;
                    for (flag, is_set) in &mut flags {
                        let common = self.terms.all(insts.iter().map(|inst| self.graph.insts[inst.inst()].flag(*flag)));
                        *is_set = self.terms.or(*is_set, common);
                    }
                }
            }
        }
        flags.retain(|(_, is_set)| !is_set.is_zero());
        Ok(flags)
    }

    fn access(&mut self, memory: &MemoryUse) -> Answer<Access> {
        let matched = self.eval(&crate::program::Expr::Var(memory.access))?.inst();
        let old = self.graph.insts[matched].access.clone().ok_or(Stop::NoAnswer)?;
        let (size, offset) = (self.eval(&memory.size)?, self.eval(&memory.offset)?.int());
        let (size, offset) = (self.width(&size)?, offset.concrete()?);
        if size != old.size || offset != 0 {
            self.require(old.is_simple)?;
            self.require(size.is_multiple_of(8).into())?;
        }
        Ok(Access { size, offset: old.offset.saturating_add(offset), ..old })
    }

    /// Binds the operands and the types of `inst` in its opcode's frame.
    pub(super) fn bind_operands(&mut self, opcode: &Opcode, operands: &[Value]) -> Answer<()> {
        let mut types = [None; 4];
        for (declared, operand) in opcode.operands.iter().zip(operands) {
            if declared.kind == OperandKind::Register && *operand != Value::Unset {
                let ty = *types[declared.type_index].get_or_insert(operand.regs().next().ok_or(Stop::NoAnswer)?.ty);
                self.require(operand.regs().all(|reg| reg.ty == ty).into())?;
                self.set(opcode.types[declared.type_index], Value::Type(ty));
            }
            self.set(declared.var, operand.clone());
        }
        Ok(())
    }

    /// There is no answer unless the instruction meets its opcode's declaration.
    pub fn require_well_formed(&mut self, inst: &Instruction) -> Answer<()> {
        let opcode = &self.program[inst.opcode];
        if let (Some((value, _)), Some(access)) = (opcode.accessed(), &inst.access) {
            self.require(opcode.can_access(inst.operands[value].reg().ty, access.size).into())?;
        }
        self.in_frame(&opcode.frame, &[], |this| {
            this.bind_operands(opcode, &inst.operands)?;
            let Some((requires, _)) = &opcode.requires else { return Ok(()) };
            let holds = this.eval(requires)?.bits();
            this.require(holds)
        })
    }
}
