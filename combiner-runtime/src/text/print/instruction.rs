//! One instruction: from the IR if it is modelled, or else from its text with today's registers filled in.

use super::Printer;
use crate::ir::{Inst, Operand, Value};
use crate::opcode::{Opcode, OperandKind};
use crate::text::listing::{Argument, ArgumentKind, Line, NO_TYPE_INDICES};
use crate::text::read::prints_every_type;
use crate::text::syntax::literal::{push_float, push_integer, push_mask, push_offset, push_predicate, push_type};
use crate::text::syntax::push_number;
use crate::{Ty, op};

impl Printer<'_> {
    #[inline]
    pub(super) fn instruction(&mut self, inst: Inst) {
        let (opcode, origin) = (self.function.opcode(inst), self.function.origin(inst) as usize);
        let line = self.listing.lines.get(origin);
        let is_in_bundle =
            |line: Option<&Line<'_>>| self.listing.passes_through && line.is_some_and(|line| line.is_in_bundle);
        let bundling = (is_in_bundle(line), is_in_bundle(self.listing.lines.get(origin.wrapping_add(1))));
        self.out.push_str("    ");
        if bundling.0 {
            self.out.push_str("  ");
        }
        let has_operands = match (opcode, line) {
            (op::OTHER | op::OTHER_STAYS | op::OTHER_PURE | op::DEBUG, Some(line)) => self.kept(inst, line),
            _ => self.modelled(inst, opcode, line.filter(|_| self.keeps_liveness_marks)),
        };
        // A constant is shared by all its users, so a new one belongs to no line of source.
        let has_location = || !(matches!(opcode, op::G_CONSTANT | op::G_FCONSTANT) && self.function.is_new(inst));
        if let Some(line) = line.filter(|line| !line.debug_location.is_empty() && has_location()) {
            self.separator(!has_operands);
            self.out.push_str(line.debug_location);
        }
        for (index, operand) in self.function.memory(inst).iter().enumerate() {
            self.out.push_str(if index == 0 { " :: " } else { ", " });
            self.listing.memory_texts.print(operand, self.out);
        }
        match bundling {
            (false, true) => self.out.push_str(" {\n"),
            (true, false) => self.out.push_str("\n    }\n"),
            _ => self.out.push('\n'),
        }
    }

    /// What stands before an operand that is no result.
    #[inline]
    fn separator(&mut self, is_first: bool) {
        if is_first { self.out.push(' ') } else { self.out.push_str(", ") }
    }

    /// What stands between the results and the operands.
    #[inline]
    fn mnemonic(&mut self, inst: Inst, has_results: bool, name: &str) {
        if has_results {
            self.out.push_str(" = ");
        }
        if !self.function.flags(inst).is_empty() {
            for flag in self.function.flags(inst).spellings() {
                self.out.push_str(flag);
                self.out.push(' ');
            }
        }
        self.out.push_str(name);
    }

    /// Prints all up to the last operand, and says whether there was one. `marked` is the line to take marks from.
    #[inline]
    fn modelled(&mut self, inst: Inst, opcode: Opcode, marked: Option<&Line<'_>>) -> bool {
        let info = self.target.rules.opcodes[usize::from(opcode.0)];
        let (function, operands, results) =
            (self.function, self.function.operands(inst), self.function.results(inst).len());
        let mut types = TypesPrinted::default();
        let every_type = prints_every_type(opcode, info);
        // LLVM has operands of a target's opcode share a type index even where their types differ.
        let llvms = if opcode.is_generic() { None } else { self.target.undeclared(info.name) };
        let mut shows_type = |index: usize| match llvms.and_then(|llvms| llvms.type_indices.as_bytes().get(index)) {
            Some(digit @ b'0'..=b'9') if function.is_defined(operands[index].value()) => types.is_first(digit - b'0'),
            Some(_) => true,
            None => every_type || types.is_first(info.operands[index].type_index),
        };
        let marks = marked.map_or(&[][..], |line| self.listing.arguments_of(line));
        for (index, result) in operands[..results].iter().enumerate() {
            if index > 0 {
                self.out.push_str(", ");
            }
            self.prefix(marks.get(index).map_or("", |argument| argument.prefix));
            self.register(result.value(), true, shows_type(index) || !self.has_typed_use(result.value()));
        }
        self.mnemonic(inst, results > 0, if info.intrinsic.is_some() { "G_INTRINSIC" } else { info.name });
        if let Some(intrinsic) = info.intrinsic {
            self.out.extend([" intrinsic(@", intrinsic, ")"]);
        }
        let skipped = usize::from(info.intrinsic.is_some());
        for (index, &operand) in operands.iter().enumerate().skip(results) {
            self.separator(index + skipped == results);
            if let Some(value) = operand.as_value() {
                self.prefix(marks.get(index + skipped).map_or("", |argument| argument.prefix));
                self.register(
                    value,
                    false,
                    shows_type(index) || !function.is_defined(value) && !self.has_typed_use(value),
                );
            } else {
                self.literal(operand, info.operand(index, operands.len()).kind);
            }
        }
        operands.len() + skipped > results
    }

    /// Whether a use of `value` is sure to print its type. llc leaves the type off a second result, or off a register
    /// that nothing defines, even if none does, and then cannot read its own output.
    #[cold]
    fn has_typed_use(&self, value: Value) -> bool {
        self.function.users(value).take(64).any(|user| match self.function.opcode(user) {
            op::OTHER | op::OTHER_STAYS | op::OTHER_PURE => {
                let line = self.listing.lines.get(self.function.origin(user) as usize);
                line.is_some_and(|line| line.type_indices == NO_TYPE_INDICES)
            }
            opcode => {
                let (info, mut types) = (self.target.rules.opcodes[usize::from(opcode.0)], TypesPrinted::default());
                let operands = self.function.operands(user).iter().zip(info.operands);
                let mut registers = operands.filter_map(|(operand, declared)| Some((operand.as_value()?, declared)));
                prints_every_type(opcode, info)
                    || registers.any(|(own, declared)| types.is_first(declared.type_index) && own == value)
            }
        })
    }

    /// An operand that is no register.
    #[inline]
    fn literal(&mut self, operand: Operand, kind: OperandKind) {
        let function = self.function;
        if let Some(constant) = function.as_constant(operand) {
            match kind {
                OperandKind::Constant => push_integer(self.out, constant),
                OperandKind::Float => push_float(self.out, constant),
                _ => push_number(self.out, constant.low() as i64),
            }
        } else if let Some(block) = operand.as_block() {
            self.block_name(block);
        } else if let Some(predicate) = operand.as_predicate() {
            push_predicate(self.out, predicate);
        } else if let Some(symbol) = function.as_symbol(operand) {
            self.out.push_str(self.listing.symbols[symbol.origin as usize]);
            push_offset(self.out, symbol.offset);
        } else if let Some(lanes) = function.as_mask(operand) {
            push_mask(self.out, lanes);
        } else {
            self.out.push_str("$noreg");
        }
    }

    /// Prints all up to the last operand of an instruction that was kept as text, and says whether there was one.
    fn kept(&mut self, inst: Inst, line: &Line<'_>) -> bool {
        let (arguments, results) = (self.listing.arguments_of(line), usize::from(line.results));
        let (mut defs, mut uses) = (self.function.results(inst).iter(), self.function.sources(inst).iter());
        let mut types = TypesPrinted::default();
        for (index, &Argument { prefix, text, kind }) in arguments.iter().enumerate() {
            if index == results {
                self.mnemonic(inst, results > 0, line.mnemonic);
                self.out.push(' ');
            } else if index > 0 {
                self.out.push_str(", ");
            }
            match kind {
                ArgumentKind::Register { is_def, has_subregister, tied_to, .. } => {
                    let operand = *if is_def { defs.next() } else { uses.next() }.unwrap_or(&Operand::NONE);
                    let Some(value) = operand.as_value() else {
                        self.literal(operand, OperandKind::Constant);
                        continue;
                    };
                    let shared = line.type_indices.get(index).filter(|digit| digit.is_ascii_digit());
                    let shows_type = shared.is_none_or(|digit| types.is_first(digit - b'0'));
                    self.register_prefix(prefix);
                    self.register_name(value);
                    if has_subregister {
                        self.out.push_str(text.find('.').map_or("", |dot| &text[dot..]));
                    }
                    self.register_suffix(value, index < results, tied_to, shows_type);
                }
                ArgumentKind::Block(block) => {
                    self.prefix(prefix);
                    self.block_name(block);
                }
                ArgumentKind::Physical { .. } | ArgumentKind::Other => {
                    self.prefix(prefix);
                    self.out.push_str(text);
                }
            }
        }
        if arguments.len() == results {
            self.mnemonic(inst, results > 0, line.mnemonic);
        }
        arguments.len() > results
    }

    #[inline]
    fn prefix(&mut self, prefix: &str) {
        if !prefix.is_empty() {
            self.out.push_str(prefix);
            self.out.push(' ');
        }
    }

    #[inline]
    fn register_prefix(&mut self, prefix: &str) {
        if self.keeps_liveness_marks || !self.listing.has_liveness_marks {
            return self.prefix(prefix);
        }
        prefix
            .split_ascii_whitespace()
            .filter(|&word| word != "killed" && word != "dead")
            .for_each(|word| self.prefix(word));
    }

    #[inline]
    fn register(&mut self, value: Value, is_result: bool, shows_type: bool) {
        self.register_name(value);
        self.register_suffix(value, is_result, None, shows_type);
    }

    #[inline(always)]
    fn register_suffix(&mut self, value: Value, is_result: bool, tied_to: Option<u8>, shows_type: bool) {
        if is_result || !self.function.is_defined(value) {
            self.out.push(':');
            self.class_name(value);
        }
        if let Some(index) = tied_to {
            self.out.push_str("(tied-def ");
            push_number(self.out, index);
            self.out.push(')');
        }
        let ty = self.function.ty(value);
        let is_token = || self.listing.registers.get(value.index()).is_some_and(|register| register.is_token);
        if shows_type && (ty != Ty::NONE || is_token()) {
            push_type(self.out, ty);
        }
    }
}

/// The type indices that an instruction has printed so far.
#[derive(Default)]
struct TypesPrinted(u16);

impl TypesPrinted {
    #[inline]
    fn is_first(&mut self, type_index: u8) -> bool {
        let before = self.0;
        self.0 |= 1 << type_index;
        self.0 != before
    }
}
