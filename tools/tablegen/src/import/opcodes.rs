//! Declarations for a target's own generic opcodes.

use super::records::{Argument, Record};

/// The declaration of a `GenericInstruction`, unless it has operands that its record does not describe.
pub fn declare(record: &Record) -> Option<String> {
    let mut operands = Vec::new();
    let mut sources = Vec::new();
    for (field, direction) in [("OutOperandList", "out "), ("InOperandList", "")] {
        for (kind, name) in record.dag(field).arguments() {
            let (Argument::Def(kind), Some(name)) = (kind, name) else { return None };
            match kind.trim_start_matches('p').strip_prefix("type") {
                Some(index) => {
                    operands.push(format!("{direction}${name}:T{index}"));
                    sources.extend(direction.is_empty().then_some(name));
                }
                None if kind.contains("imm") && direction.is_empty() => operands.push(format!("{name}: int")),
                None => return None,
            }
        }
    }
    let is_set = |field| record.number(field) != 0;
    let (reads, writes, has_more) = (is_set("mayLoad"), is_set("mayStore"), is_set("hasSideEffects"));
    let stays = writes || has_more || is_set("isBranch");
    let effects =
        [("reads", reads || has_more), ("writes", writes || has_more), ("stays", stays), ("unique", stays || reads)];
    let effects: Vec<_> = effects.into_iter().filter_map(|(effect, is_had)| is_had.then_some(effect)).collect();
    let mut clauses = String::new();
    if let (true, [a, b, ..]) = (is_set("isCommutable"), &sources[..]) {
        clauses += &format!(" commutes ${a}, ${b};");
    }
    if !effects.is_empty() {
        clauses += &format!(" effects {};", effects.join(", "));
    }
    let body = if clauses.is_empty() { clauses } else { clauses + " " };
    Some(format!("opcode {}({}) {{{body}}}\n", record.name(), operands.join(", ")))
}
