//! Memory operands: `(volatile load (s32) from %ir.p + 4, align 2, !tbaa !0, addrspace 1)`.

use std::ops::Range;

use super::cursor::Cursor;
use super::literal::{push_offset, push_type, read_type, split_offset};
use super::push_number;
use crate::Ty;
use crate::ir::{Access, MemOperand};
use crate::target::Subtarget;
use crate::text::error::{Result, refuse};

const UNKNOWN_ADDRESS: &str = "unknown-address";

/// The parts of a function's memory operands that the IR does not hold. [`MemOperand::origin`] indexes them.
#[derive(Default)]
pub struct MemoryTexts<'a> {
    operands: Vec<MemoryText<'a>>,
    /// The qualifiers and the metadata of all operands.
    phrases: Vec<&'a str>,
}

struct MemoryText<'a> {
    /// The words before the size: flags, the direction, the scope and the orderings.
    qualifiers: Range<usize>,
    /// How the size is spelled when it is no type.
    sizeless: &'static str,
    /// Empty if the address is unknown.
    pointer: &'a str,
    metadata: Range<usize>,
}

impl<'a> MemoryTexts<'a> {
    pub fn clear(&mut self) {
        self.operands.clear();
        self.phrases.clear();
    }

    pub fn read(&mut self, cursor: &mut Cursor<'a>, subtarget: &Subtarget) -> Result<MemOperand> {
        cursor.expect(b'(')?;
        let first_qualifier = self.phrases.len();
        let access = self.read_qualifiers(cursor)?;
        let first_metadata = self.phrases.len();
        let (ty, sizeless) = read_size(cursor, subtarget)?;
        let (pointer, offset) = read_pointer(cursor)?;
        let (base_align, origin) = (bytes(ty).next_power_of_two(), self.operands.len() as u32);
        let mut operand = MemOperand { ty, offset, base_align, address_space: 0, origin, access, is_derived: false };
        while cursor.eat_token(b',') {
            if cursor.peek() == b'!' {
                self.phrases.push(cursor.operand()?);
                continue;
            }
            let key = cursor.word();
            cursor.skip_spaces();
            match key {
                "addrspace" => operand.address_space = cursor.number("an address space", Ty::MAX_ADDRESS_SPACE)?,
                "align" | "basealign" => match cursor.word().parse::<u64>() {
                    Ok(align) if align.is_power_of_two() => operand.base_align = align,
                    _ => refuse!(key, "an alignment must be a power of two"),
                },
                _ => refuse!(key, "expected `align`, `basealign`, `addrspace` or metadata"),
            }
        }
        cursor.expect(b')')?;
        let (qualifiers, metadata) = (first_qualifier..first_metadata, first_metadata..self.phrases.len());
        self.operands.push(MemoryText { qualifiers, sizeless, pointer, metadata });
        Ok(operand)
    }

    fn read_qualifiers(&mut self, cursor: &mut Cursor<'a>) -> Result<Access> {
        let (place, mut access) = (cursor.rest(), Access::empty());
        while !matches!(cursor.peek(), b'(' | b'0'..=b'9') && !cursor.starts_with("unknown-size") {
            let start = *cursor;
            match cursor.word() {
                "load" => access |= Access::LOAD,
                "store" => access |= Access::STORE,
                "volatile" => access |= Access::VOLATILE,
                "unordered" | "monotonic" | "acquire" | "release" | "acq_rel" | "seq_cst" => access |= Access::ATOMIC,
                "non-temporal" | "dereferenceable" | "invariant" => {}
                "syncscope" => _ = cursor.parenthesized()?,
                "" if cursor.peek() == b'"' => cursor.skip_quoted()?,
                _ => return Err(start.expected("a kind of memory access or its size, such as `load (s32)`")),
            }
            self.phrases.push(cursor.since(start));
            cursor.skip_spaces();
        }
        if !access.intersects(Access::LOAD | Access::STORE) {
            refuse!(place, "a memory operand must say `load` or `store`");
        }
        Ok(access)
    }

    pub fn print(&self, operand: &MemOperand, out: &mut String) {
        let text = &self.operands[operand.origin as usize];
        out.push('(');
        let is_widened = operand.access.contains(Access::WIDENED);
        let holds = |qualifier: &&&str| !(is_widened && matches!(**qualifier, "invariant" | "dereferenceable"));
        for qualifier in self.phrases[text.qualifiers.clone()].iter().filter(holds) {
            out.push_str(qualifier);
            out.push(' ');
        }
        if operand.ty == Ty::NONE {
            out.push_str(text.sizeless)
        } else {
            push_type(out, operand.ty)
        }
        if !text.pointer.is_empty() || operand.offset != 0 {
            out.push_str(match (operand.access.contains(Access::LOAD), operand.access.contains(Access::STORE)) {
                (true, true) => " on ",
                (true, false) => " from ",
                (false, _) => " into ",
            });
            out.push_str(if text.pointer.is_empty() { UNKNOWN_ADDRESS } else { text.pointer });
            push_offset(out, operand.offset);
        }
        if operand.align() != bytes(operand.ty) {
            out.push_str(", align ");
            push_number(out, operand.align());
        }
        if operand.align() != operand.base_align {
            out.push_str(", basealign ");
            push_number(out, operand.base_align);
        }
        for metadata in &self.phrases[text.metadata.clone()] {
            if !(is_widened || operand.is_derived && metadata.starts_with("!range")) {
                out.push_str(", ");
                out.push_str(metadata);
            }
        }
        if operand.address_space != 0 {
            out.push_str(", addrspace ");
            push_number(out, operand.address_space);
        }
        out.push(')');
    }
}

fn bytes(ty: Ty) -> u64 {
    ty.size().div_ceil(8).into()
}

/// `(s32)`, a number of bytes, or `unknown-size`.
fn read_size(cursor: &mut Cursor<'_>, subtarget: &Subtarget) -> Result<(Ty, &'static str)> {
    if cursor.eat_token(b'(') {
        let ty = read_type(cursor, subtarget)?;
        cursor.expect(b')')?;
        return Ok((ty, "(s0)"));
    }
    let bytes = if cursor.eat_text("unknown-size") { 0 } else { cursor.number("a size in bytes", Ty::MAX_BITS / 8)? };
    cursor.skip_spaces();
    Ok((if bytes == 0 { Ty::NONE } else { Ty::scalar(bytes * 8) }, "unknown-size"))
}

fn read_pointer<'a>(cursor: &mut Cursor<'a>) -> Result<(&'a str, i64)> {
    if matches!(cursor.peek(), b',' | b')') {
        return Ok(("", 0));
    }
    let start = *cursor;
    if !matches!(cursor.word(), "from" | "into" | "on") {
        return Err(start.expected("`from`, `into`, `on`, `,` or `)`"));
    }
    cursor.skip_spaces();
    let (pointer, offset) = split_offset(cursor.operand()?)?;
    if pointer.is_empty() {
        refuse!(pointer, "expected an address before the offset");
    }
    Ok((if pointer == UNKNOWN_ADDRESS { "" } else { pointer }, offset))
}
