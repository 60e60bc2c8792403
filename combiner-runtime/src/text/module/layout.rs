//! The sizes of global variables, from their IR types. Every type has its natural alignment.

use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::{Name, ir_name};
use crate::text::syntax::cursor::Cursor;

/// A type nested deeper than this has no known size, which only keeps an offset from being folded.
const MAX_DEPTH: u32 = 64;

#[derive(Clone, Copy)]
struct Layout {
    /// A multiple of the alignment.
    size: u64,
    align: u64,
    /// How deeply the type nests, so that the limit on depth holds whichever thread asked first.
    height: u32,
}

#[derive(Default)]
pub struct Layouts<'a> {
    /// The text after the `=` of each global and named type, by its sigil and name.
    definitions: FxHashMap<(u8, Name<'a>), &'a str>,
    /// What the definitions that were asked about came to, by their address.
    known: Mutex<FxHashMap<usize, Option<Layout>>>,
}

impl<'a> Layouts<'a> {
    /// Notes a line such as `@name = ...` or `%name = ...`.
    pub fn add(&mut self, line: &'a str) {
        let mut cursor = Cursor::new(&line[1..]);
        let name = ir_name(&mut cursor);
        if cursor.eat_token(b'=') {
            self.definitions.insert((line.as_bytes()[0], name), cursor.rest());
        }
    }

    /// The size of the variable that `symbol` names, if code may address it directly.
    pub fn direct_size(&self, symbol: &str, pointer_bits: u32) -> Option<u64> {
        let name = ir_name(&mut Cursor::new(symbol.strip_prefix('@')?));
        let known = &mut self.known.lock().unwrap_or_else(PoisonError::into_inner);
        let mut query = Query { definitions: &self.definitions, known, pointer_bits };
        Some(query.named((b'@', name), 0)?.size)
    }
}

struct Query<'a> {
    definitions: &'a FxHashMap<(u8, Name<'a>), &'a str>,
    known: &'a mut FxHashMap<usize, Option<Layout>>,
    pointer_bits: u32,
}

impl<'a> Query<'a> {
    fn named(&mut self, key: (u8, Name<'a>), depth: u32) -> Option<Layout> {
        let definition = self.definitions.get(&key)?;
        let address = definition.as_ptr().addr();
        if let Some(known) = self.known.get(&address) {
            return known.filter(|known| depth + known.height < MAX_DEPTH);
        }
        let mut cursor = Cursor::new(definition);
        let has_type = if key.0 == b'@' { is_direct_variable(&mut cursor) } else { cursor.word() == "type" };
        let layout = has_type.then(|| self.layout(&mut cursor, depth)).flatten();
        // A failure may be due to the depth, and so holds only for the global that led here.
        if layout.is_some() || depth == 0 {
            self.known.insert(address, layout);
        }
        layout
    }

    fn layout(&mut self, cursor: &mut Cursor<'a>, depth: u32) -> Option<Layout> {
        let depth = Some(depth + 1).filter(|&depth| depth < MAX_DEPTH)?;
        if cursor.eat_token(b'%') {
            self.named((b'%', ir_name(cursor)), depth).map(|named| Layout { height: named.height + 1, ..named })
        } else if cursor.eat_token(b'[') {
            let count = count(cursor)?;
            let Layout { size, align, height } = self.layout(cursor, depth)?;
            cursor.eat_token(b']').then_some(Layout { size: size.checked_mul(count)?, align, height: height + 1 })
        } else if cursor.eat_token(b'{') {
            self.structure(cursor, false, depth)
        } else if !cursor.eat_token(b'<') {
            let bytes = self.scalar_bits(cursor)?.div_ceil(8);
            let align = bytes.checked_next_power_of_two()?.min(16);
            Some(Layout { size: bytes.checked_next_multiple_of(align)?, align, height: 1 })
        } else if cursor.eat_token(b'{') {
            self.structure(cursor, true, depth).filter(|_| cursor.eat_token(b'>'))
        } else {
            let bits = count(cursor)?.checked_mul(self.scalar_bits(cursor)?)?;
            let size = bits.div_ceil(8).checked_next_power_of_two()?;
            cursor.eat_token(b'>').then_some(Layout { size, align: size, height: 1 })
        }
    }

    fn structure(&mut self, cursor: &mut Cursor<'a>, is_packed: bool, depth: u32) -> Option<Layout> {
        let (mut size, mut align, mut height) = (0_u64, 1, 1);
        while !cursor.eat_token(b'}') {
            let field = self.layout(cursor, depth)?;
            let field_align = if is_packed { 1 } else { field.align };
            size = size.checked_next_multiple_of(field_align)?.checked_add(field.size)?;
            (align, height) = (align.max(field_align), height.max(field.height + 1));
            cursor.eat_token(b',');
        }
        Some(Layout { size: size.checked_next_multiple_of(align)?, align, height })
    }

    fn scalar_bits(&self, cursor: &mut Cursor<'a>) -> Option<u64> {
        match cursor.word() {
            "ptr" => (!cursor.starts_with(" addrspace")).then_some(self.pointer_bits.into()),
            "half" | "bfloat" => Some(16),
            "float" => Some(32),
            "double" => Some(64),
            "fp128" => Some(128),
            integer => integer.strip_prefix('i')?.parse().ok(),
        }
    }
}

/// The `4 x` of an array or a vector.
fn count(cursor: &mut Cursor<'_>) -> Option<u64> {
    cursor.word().parse().ok().filter(|_| cursor.eat_token(b'x'))
}

/// Reads up to a global's type. Says whether it is a variable at a fixed place in the same linked image as the code.
fn is_direct_variable(cursor: &mut Cursor<'_>) -> bool {
    let mut is_local = false;
    loop {
        match cursor.word() {
            "global" | "constant" => return is_local && !cursor.rest().contains(", sanitize_memtag"),
            "dso_local" | "internal" | "private" | "hidden" | "protected" => is_local = true,
            "" | "thread_local" | "extern_weak" | "dllimport" | "addrspace" | "alias" | "ifunc" => return false,
            _ => {}
        }
        cursor.skip_spaces();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_include_padding_and_only_direct_variables_have_one() {
        let mut layouts = Layouts::default();
        for line in ["%pair = type { i8, i64 }", "%loop = type { %loop }", "%\"a b\" = type opaque"] {
            layouts.add(line);
        }
        for (line, size) in [
            ("@g = internal global [3 x %pair] zeroinitializer", Some(48)),
            ("@g = private unnamed_addr constant <{ i8, ptr }> undef", Some(9)),
            ("@g = external hidden global { i24, <3 x i32>, i8 }", Some(48)),
            ("@g = external global i32", None),
            ("@g = extern_weak dso_local global i32", None),
            ("@g = dso_local thread_local global i32 0", None),
            ("@g = external dso_local global %\"a b\"", None),
            ("@g = external dso_local global %loop", None),
        ] {
            layouts.add(line);
            assert_eq!(layouts.direct_size("@g", 64), size, "{line}");
        }
    }
}
