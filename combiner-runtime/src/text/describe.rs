//! Single instructions for people to read, whichever host loaded them and whether or not they are erased.

use std::fmt::Write;

use super::syntax::literal::{push_float, push_integer, push_mask, push_offset, push_predicate, push_type};
use crate::ir::{Inst, Operand, Value};
use crate::opcode::OperandKind;
use crate::{Combiner, Flags, Ty, op};

/// What a host calls the things that the IR knows only by number.
pub trait Names {
    /// The function's name.
    fn function(&self) -> &str;

    /// A register's name, without the `%`.
    fn register(&self, value: Value) -> String {
        value.0.to_string()
    }

    /// The symbol with this origin.
    fn symbol(&self, origin: u32) -> String {
        format!("symbol({origin})")
    }

    /// The opcode of the instruction with this origin, which is not modelled.
    fn mnemonic(&self, _origin: u32) -> &str {
        "OTHER"
    }
}

/// A function's name is enough for a host that has no other names.
impl Names for &str {
    fn function(&self) -> &str {
        self
    }
}

/// `inst` as one line of MIR, with only the size of a memory operand.
pub fn describe(inst: Inst, cx: &Combiner<'_>, names: &dyn Names) -> String {
    describe_as(inst, cx.operands(inst), cx.flags(inst), cx, names)
}

/// As [`describe`], if `inst` had these operands and flags.
pub fn describe_as(inst: Inst, operands: &[Operand], flags: Flags, cx: &Combiner<'_>, names: &dyn Names) -> String {
    let (opcode, results, mut out) = (cx.opcode(inst), cx.results(inst).len(), String::new());
    for (index, result) in operands[..results].iter().enumerate() {
        _ = write!(out, "%{}", names.register(result.value()));
        if cx.ty(result.value()) != Ty::NONE {
            push_type(&mut out, cx.ty(result.value()));
        }
        out.push_str(if index + 1 == results { " = " } else { ", " });
    }
    out.extend(flags.spellings().flat_map(|flag| [flag, " "]));
    let is_modelled = !matches!(opcode, op::OTHER | op::OTHER_STAYS | op::OTHER_PURE | op::DEBUG);
    out.push_str(if is_modelled { cx.info(opcode).name } else { names.mnemonic(cx.origin(inst)) });
    for (index, &operand) in operands.iter().enumerate().skip(results) {
        out.push_str(if index == results { " " } else { ", " });
        let kind = is_modelled.then(|| cx.info(opcode).operand(index, operands.len()).kind);
        match (cx.as_constant(operand), kind) {
            (Some(constant), Some(OperandKind::Constant)) => push_integer(&mut out, constant),
            (Some(constant), Some(OperandKind::Float)) => push_float(&mut out, constant),
            _ => out.push_str(&describe_operand(operand, cx, names)),
        }
    }
    if !is_modelled {
        out.push_str(" ...");
    }
    cx.memory(inst).iter().for_each(|access| _ = write!(out, " :: ({})", access.ty));
    out
}

/// One operand, with a constant read as an immediate.
pub fn describe_operand(operand: Operand, cx: &Combiner<'_>, names: &dyn Names) -> String {
    let mut out = String::new();
    if let Some(value) = operand.as_value() {
        _ = write!(out, "%{}", names.register(value));
    } else if let Some(immediate) = cx.as_immediate(operand) {
        _ = write!(out, "{immediate}");
    } else if let Some(block) = operand.as_block() {
        _ = write!(out, "%bb.{}", block.0);
    } else if let Some(predicate) = operand.as_predicate() {
        push_predicate(&mut out, predicate);
    } else if let Some(symbol) = cx.as_symbol(operand) {
        out = names.symbol(symbol.origin);
        push_offset(&mut out, symbol.offset);
    } else if let Some(lanes) = cx.as_mask(operand) {
        push_mask(&mut out, lanes);
    } else {
        out.push_str("$noreg");
    }
    out
}
