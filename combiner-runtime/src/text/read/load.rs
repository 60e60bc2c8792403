//! From lines to instructions. One that fits a declaration is modelled; any other shows the IR only its registers.

use super::FunctionReader;
use super::mnemonics::Mnemonic;
use crate::ir::{Block, Function, MemOperand, NewInst, Operand, Symbol, Value};
use crate::opcode::{Opcode, OpcodeInfo, OperandKind};
use crate::text::error::{Result, refuse};
use crate::text::listing::{Argument, ArgumentKind};
use crate::text::syntax::literal::{read_float, read_integer, read_mask, read_predicate, split_offset};
use crate::{Ty, op};

impl<'a> FunctionReader<'_, 'a> {
    pub(super) fn load(&mut self) -> Result<()> {
        for block in self.function.blocks() {
            for line in self.listing.blocks[block.index()].lines.clone() {
                self.load_line(block, line)?;
            }
        }
        Ok(())
    }

    #[inline]
    fn load_line(&mut self, block: Block, index: usize) -> Result<()> {
        let line = &mut self.listing.lines[index];
        let mnemonic = self.mnemonics.get(line.mnemonic, self.subtarget.target())?;
        (line.type_indices, line.is_phi, line.is_barrier) =
            (mnemonic.type_indices, mnemonic.is_phi, mnemonic.is_barrier);
        let results = line.results;
        let survey = self.survey(index, &mnemonic)?;
        let modelled = self.model(index, &mnemonic, survey.is_typed)?;
        let (opcode, results) = match modelled {
            Some(opcode) => (opcode, results),
            None if survey.must_stay => (mnemonic.opaque.pinned(), self.gather(index)?),
            None => (mnemonic.opaque, self.gather(index)?),
        };
        let line = &self.listing.lines[index];
        let (operands, memory) = (&self.scratch.operands, &self.listing.memory[line.memory.clone()]);
        let new = NewInst { opcode, results, operands, flags: line.flags, memory, origin: index as u32 };
        let inst = self.function.append(block, new);
        if survey.reads_ahead && !mnemonic.is_phi {
            self.scratch.early_users.push(inst);
        }
        Ok(())
    }

    /// Checks the registers of a line, and resolves its blocks.
    #[inline]
    fn survey(&mut self, index: usize, mnemonic: &Mnemonic) -> Result<Survey> {
        let mut survey = Survey { is_typed: true, must_stay: false, reads_ahead: false };
        for position in self.listing.lines[index].arguments.clone() {
            let Argument { text, kind, .. } = self.listing.arguments[position];
            match kind {
                ArgumentKind::Register { value, is_def, is_undef, has_subregister, .. } => {
                    let (is_typed, is_defined) = (self.function.ty(value) != Ty::NONE, self.function.is_defined(value));
                    let definitions = self.listing.registers[value.index()].definitions;
                    if !is_typed || has_subregister || definitions != 1 {
                        let needs_definition = !is_def && !is_undef && mnemonic.opaque != op::DEBUG;
                        self.check_unusual_register(self.listing.arguments[position], needs_definition)?;
                        self.listing.registers[value.index()].has_loaded_definition |= is_def;
                        survey.is_typed &= is_typed;
                        survey.must_stay |= is_def && (has_subregister || definitions > 1);
                    }
                    survey.reads_ahead |= !is_def && !is_defined;
                }
                ArgumentKind::Block(number) => {
                    self.listing.arguments[position].kind = ArgumentKind::Block(self.block(number.0, text)?);
                    self.listing.lines[index].names_targets = !mnemonic.is_phi;
                }
                ArgumentKind::Physical { is_def } => survey.must_stay |= is_def,
                ArgumentKind::Other => {}
            }
        }
        Ok(survey)
    }

    #[cold]
    fn check_unusual_register(&self, Argument { text, kind, .. }: Argument<'_>, needs_definition: bool) -> Result<()> {
        let ArgumentKind::Register { value, is_def, has_subregister, .. } = kind else { return Ok(()) };
        let (register, is_typed) = (&self.listing.registers[value.index()], self.function.ty(value) != Ty::NONE);
        let has_class = usize::from(self.function.class(value).0) > self.subtarget.target().banks.len();
        let may_go_undefined =
            register.is_live_in || (!self.listing.tracks_liveness && (has_class || (register.has_class && is_typed)));
        if self.listing.passes_through {
            Ok(())
        } else if needs_definition && register.definitions == 0 && !may_go_undefined {
            refuse!(text, "`{text}` is never defined")
        } else if !is_typed && !has_class && !register.is_token && (is_def || needs_definition) {
            refuse!(text, "`{text}` has no type and no register class")
        } else if is_typed && has_subregister {
            refuse!(text, "a register with a type has no subregisters")
        } else if is_typed && is_def && register.has_loaded_definition {
            refuse!(text, "`{text}` is defined twice")
        } else {
            Ok(())
        }
    }

    /// Fills the operands with the line's virtual registers, results first. Gives the number of results.
    #[inline]
    fn gather(&mut self, index: usize) -> Result<u16> {
        let line = &self.listing.lines[index];
        let registers = |wants_defs: bool| {
            self.listing.arguments_of(line).iter().filter_map(move |argument| match argument.kind {
                ArgumentKind::Register { value, is_def, .. } if is_def == wants_defs => Some(Operand::from(value)),
                _ => None,
            })
        };
        self.scratch.operands.clear();
        self.scratch.operands.extend(registers(true));
        let Ok(results) = u16::try_from(self.scratch.operands.len()) else {
            refuse!(line.mnemonic, "an instruction may have at most {} results", u16::MAX);
        };
        self.scratch.operands.extend(registers(false));
        Ok(results)
    }

    /// Fills the operands as the line's declaration has them, and gives its opcode; or `None` to keep it as text.
    #[inline]
    fn model(&mut self, index: usize, mnemonic: &Mnemonic, is_typed: bool) -> Result<Option<Opcode>> {
        let line = &self.listing.lines[index];
        if self.listing.passes_through {
            return Ok(None);
        }
        if mnemonic.is_intrinsic && line.is_plain {
            let Some(name) = self.listing.arguments_of(line).get(usize::from(line.results)) else {
                refuse!(line.mnemonic, "expected `intrinsic(@name)` as the first operand");
            };
            // llc does not check an intrinsic's operands, so one that does not fit is no mistake.
            let declared = self.mnemonics.intrinsic(name.text, self.subtarget.target());
            let declared = declared.filter(|(_, info)| info.takes(line.results.into(), line.arguments.len() - 1));
            return Ok(declared.and_then(|(opcode, info)| self.fit(index, opcode, info).ok().flatten()));
        }
        let Some((opcode, info)) = mnemonic.declared else { return Ok(None) };
        let (results, count) = (usize::from(line.results), line.arguments.len() - line.extras as usize);
        if !info.takes(results, count) {
            let found = format!("{} and {}", counted(results, "result"), counted(count - results, "operand"));
            refuse!(line.mnemonic, "`{}` takes {}, but has {found}", info.name, arity(info));
        }
        if let Some(count) = mnemonic.memory_operands.filter(|&count| line.memory.len() != count.into()) {
            refuse!(line.mnemonic, "`{}` takes {} after `::`", info.name, counted(count.into(), "memory operand"));
        }
        if !line.is_plain || (!is_typed && opcode == op::COPY) {
            return Ok(None);
        }
        self.fit(index, opcode, info)
    }

    /// Like [`Self::model`], for a plain line with the right number of operands.
    #[inline]
    fn fit(&mut self, index: usize, opcode: Opcode, info: &'static OpcodeInfo) -> Result<Option<Opcode>> {
        let line = &self.listing.lines[index];
        let (place, results, arguments) = (line.mnemonic, usize::from(line.results), line.arguments.clone());
        let skipped = usize::from(info.intrinsic.is_some());
        let count = arguments.len() - skipped;
        let position = |operand: usize| arguments.start + operand + if operand < results { 0 } else { skipped };
        self.scratch.operands.clear();
        for operand in 0..count {
            let kind = match info.operand(operand, count).kind {
                OperandKind::Incoming if operand % 2 == 1 => OperandKind::Register,
                OperandKind::Incoming => OperandKind::Block,
                kind => kind,
            };
            let Some(operand) = self.operand(self.listing.arguments[position(operand)], kind)? else { return Ok(None) };
            self.scratch.operands.push(operand);
        }
        let operands = &self.scratch.operands;
        if let Err(operand) = info.types(operands, self.function) {
            let (text, ty) =
                (self.listing.arguments[position(operand)].text, self.function.ty(operands[operand].value()));
            if ty == Ty::NONE {
                refuse!(text, "`{text}` has no type, which `{}` needs", info.name);
            }
            refuse!(text, "mismatched types in `{}`: {}", info.name, self.types_of(operands));
        }
        if let Some((_, condition)) = info.requires.filter(|_| !info.accepts(operands, self.function)) {
            if llc_is_laxer(opcode, operands, self.function) {
                return Ok(None);
            }
            refuse!(place, "`{}` cannot take {}: it requires `{condition}`", info.name, self.types_of(operands));
        }
        self.check_sizes(opcode, &self.listing.memory[self.listing.lines[index].memory.clone()], place)?;
        Ok(Some(opcode))
    }

    /// What the IR relies on and no `requires` clause can say.
    #[inline]
    fn check_sizes(&self, opcode: Opcode, memory: &[MemOperand], place: &str) -> Result<()> {
        let operands = &self.scratch.operands;
        let ty = || self.function.ty(operands[0].value());
        match opcode {
            op::G_LOAD | op::G_STORE if memory[0].ty.size().div_ceil(8) > ty().size().div_ceil(8) => {
                refuse!(place, "the `{}` in memory is larger than the register's `{}`", memory[0].ty, ty());
            }
            op::G_SEXTLOAD | op::G_ZEXTLOAD if memory[0].ty.size() >= ty().size() => {
                refuse!(place, "the `{}` in memory must be narrower than the result's `{}`", memory[0].ty, ty());
            }
            _ => {}
        }
        Ok(())
    }

    #[cold]
    fn types_of(&self, operands: &[Operand]) -> String {
        const SHOWN: usize = 8;
        let types =
            operands.iter().filter_map(|operand| operand.as_value()).map(|value: Value| self.function.ty(value));
        types.take(SHOWN).map(|ty| format!("`{ty}`")).collect::<Vec<_>>().join(", ")
    }

    /// The operand that `argument` spells, or `None` if it is a constant that the IR cannot hold.
    #[inline]
    fn operand(&mut self, Argument { text, kind, .. }: Argument<'a>, wanted: OperandKind) -> Result<Option<Operand>> {
        let is_commented = matches!(kind, ArgumentKind::Other) && text.ends_with("*/");
        let text = if is_commented { text.split("/*").next().unwrap_or(text).trim_ascii_end() } else { text };
        Ok(Some(match (wanted, kind) {
            (OperandKind::Register, ArgumentKind::Register { value, .. }) => value.into(),
            (OperandKind::Register, _) => refuse!(text, "expected a register"),
            (OperandKind::Block, ArgumentKind::Block(block)) => block.into(),
            (OperandKind::Block | OperandKind::Incoming, _) => refuse!(text, "expected a block, such as `%bb.1`"),
            (_, ArgumentKind::Block(_)) => refuse!(text, "a block cannot stand here"),
            (OperandKind::Immediate, _) => match text.parse::<i64>().or_else(|_| text.parse().map(u64::cast_signed)) {
                Ok(immediate) => self.function.add_immediate(immediate),
                Err(_) => refuse!(text, "expected a plain integer that fits in 64 bits"),
            },
            (OperandKind::Constant, _) => self.function.add_constant(read_integer(text)?),
            (OperandKind::Float, _) => return Ok(read_float(text)?.map(|bits| self.function.add_constant(bits))),
            (OperandKind::Predicate, _) => read_predicate(text)?.into(),
            (OperandKind::Mask, _) => self.function.add_mask(&read_mask(text)?),
            (OperandKind::Symbol, ArgumentKind::Other) => self.symbol(text)?,
            (OperandKind::Symbol, _) => refuse!(text, "expected a symbol, such as `@name` or `%stack.0`"),
        }))
    }

    fn symbol(&mut self, text: &'a str) -> Result<Operand> {
        let (name, offset) = split_offset(text)?;
        if name.len() < "@a".len() && !name.starts_with(|first: char| first.is_ascii_digit()) {
            refuse!(text, "expected a symbol, such as `@name` or `%stack.0`");
        }
        let symbol = *self.scratch.symbols.entry(name).or_insert_with(|| {
            self.listing.symbols.push(name);
            let direct_size = self.module.and_then(|ir| ir.layouts.direct_size(name, self.subtarget.pointer_bits(0)));
            Symbol { origin: self.listing.symbols.len() as u32 - 1, offset: 0, direct_size }
        });
        Ok(self.function.add_symbol(Symbol { offset, ..symbol }))
    }
}

/// Whether llc accepts forms of `opcode` that its declaration gives no meaning. Those are kept as text.
fn llc_is_laxer(opcode: Opcode, operands: &[Operand], function: &Function) -> bool {
    let ty = |index: usize| function.ty(operands[index].value());
    match opcode {
        op::G_BITCAST => {
            let is_lone_pointer = |ty: Ty| ty.is_pointer() && !ty.is_vector();
            ty(0) != ty(1) && ty(0).size() == ty(1).size() && is_lone_pointer(ty(0)) == is_lone_pointer(ty(1))
        }
        op::G_EXTRACT_VECTOR_ELT | op::G_INSERT_VECTOR_ELT => ty(1).is_vector(),
        op::G_FCMP | op::G_BSWAP | op::G_USHLSAT | op::G_SSHLSAT => true,
        // llc checks nothing of a target's own opcodes.
        _ => !opcode.is_generic(),
    }
}

/// What a line's registers say about it.
struct Survey {
    /// Whether every virtual register has a type.
    is_typed: bool,
    /// Whether it defines something whose uses the IR does not count.
    must_stay: bool,
    /// Whether it reads a register that no earlier line defines.
    reads_ahead: bool,
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn arity(info: &OpcodeInfo) -> String {
    let (results, operands) = (counted(info.results, "result"), counted(info.operands.len() - info.results, "operand"));
    match info.variadic {
        None => format!("{results} and {operands}"),
        Some(list) if list < info.results => format!("at least {results} and {operands}"),
        Some(list) if info.operands[list].kind == OperandKind::Incoming => {
            format!("{results} and register-block pairs")
        }
        Some(_) => format!("{results} and at least {operands}"),
    }
}
