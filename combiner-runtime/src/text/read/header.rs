//! The keys of a function other than its body. Most are only copied.

use super::FunctionReader;
use super::numbers::MAX_NUMBER;
use crate::ir::{Denormals, Stage};
use crate::suggest::did_you_mean;
use crate::text::error::{Result, refuse};
use crate::text::listing::{Hole, Listing};
use crate::text::syntax::cursor::Cursor;
use crate::text::syntax::yaml::{self, Entry, Token, Tokens, read_bool};

macro_rules! keys {
    ($(const $all:ident, fn $has:ident = $($key:literal)*;)*) => {$(
        const $all: &[&str] = &[$($key),*];

        fn $has(key: &str) -> bool {
            matches!(key, $($key)|*)
        }
    )*};
}

keys! {
    const SWITCHES, fn is_switch = "exposesReturnsTwice" "legalized" "regBankSelected" "selected" "failedISel"
        "tracksRegLiveness" "hasWinCFI" "noPhis" "isSSA" "noVRegs" "hasFakeUses" "callsEHReturn" "callsUnwindInit"
        "hasEHContTarget" "hasEHScopes" "hasEHFunclets" "isOutlined" "debugInstrRef" "failsVerification"
        "tracksDebugUserValues";
    const COLLECTIONS, fn is_collection = "registers" "liveins" "calleeSavedRegisters" "frameInfo" "fixedStack" "stack"
        "entry_values" "callSites" "debugValueSubstitutions" "constants" "machineFunctionInfo" "jumpTable"
        "machineMetadataNodes" "calledGlobals";
}

/// The parts of a function's header that the reader acts on.
#[derive(Default)]
pub struct Header<'a> {
    pub stage: Stage,
    pub mode: Mode,
    pub(super) registers: &'a str,
    pub(super) live_ins: &'a str,
    pub(super) body: &'a str,
}

/// The floating-point `mode:` under `machineFunctionInfo:`.
pub struct Mode {
    pub ieee: bool,
    pub clamp_nan_to_zero: bool,
    /// Whether operands and results keep their subnormals.
    keeps_f32: [Option<bool>; 2],
    keeps_others: [Option<bool>; 2],
}

impl Default for Mode {
    /// Reading MIR, llc sets both bits unless the text clears them, whatever the IR's attributes and calling convention.
    fn default() -> Self {
        Self { ieee: true, clamp_nan_to_zero: true, keeps_f32: [None; 2], keeps_others: [None; 2] }
    }
}

impl Mode {
    fn read(&mut self, info: &str) -> Result<()> {
        let Some(start) = memchr::memmem::rfind(info.as_bytes(), b"mode") else { return Ok(()) };
        // Only the mode is of interest, unless a comment after it holds the word too.
        let start = if info.contains('#') { 0 } else { start };
        for (key, value) in Tokens::new(&info[start..]).fields() {
            match key {
                "ieee" => self.ieee = read_bool(value)?,
                "dx10-clamp" => self.clamp_nan_to_zero = read_bool(value)?,
                "fp32-input-denormals" => self.keeps_f32[0] = Some(read_bool(value)?),
                "fp32-output-denormals" => self.keeps_f32[1] = Some(read_bool(value)?),
                "fp64-fp16-input-denormals" => self.keeps_others[0] = Some(read_bool(value)?),
                "fp64-fp16-output-denormals" => self.keeps_others[1] = Some(read_bool(value)?),
                _ => {}
            }
        }
        Ok(())
    }

    pub fn denormals_f32(&self) -> Option<Denormals> {
        denormals(self.keeps_f32)
    }

    pub fn denormals(&self) -> Option<Denormals> {
        denormals(self.keeps_others)
    }
}

fn denormals(keeps: [Option<bool>; 2]) -> Option<Denormals> {
    match keeps {
        [None, None] => None,
        [Some(false), Some(false)] => Some(Denormals::Flushed),
        [Some(false), _] | [_, Some(false)] => Some(Denormals::Other),
        _ => Some(Denormals::Ieee),
    }
}

impl<'a> Header<'a> {
    /// Reads the keys of `document` into `listing`. `is_last` says that the file ends with it, with no `...`.
    pub fn read(document: &'a str, is_last: bool, listing: &mut Listing<'a>) -> Result<Self> {
        yaml::read_entries(document, &mut listing.entries)?;
        let mut header = Self::default();
        let mut has_body = false;
        let is_open = |entry: &&mut Entry<'_>| entry.inline.is_empty() && !is_collection(entry.key);
        listing.entries.iter_mut().filter(is_open).for_each(Entry::pull_up_scalar);
        for (index, &Entry { key, value, inline, nested, .. }) in listing.entries.iter().enumerate() {
            if is_switch(key) || matches!(key, "name" | "alignment") {
                if let Some(line) = nested.lines().find(|line| yaml::has_content(line)) {
                    refuse!(line.trim_ascii_start(), "this line is indented under `{key}:`, which takes one value");
                }
            } else if key != "body" && !is_collection(key) {
                let known = SWITCHES.iter().chain(COLLECTIONS).chain(&["name", "alignment", "body"]);
                refuse!(key, "a function has no key `{key}`{}", did_you_mean(key, known.copied()));
            } else if !matches!(key, "body" | "registers") && !matches!(value.trim_ascii(), "[]" | "{}") {
                yaml::check_closed(value)?;
            }
            if listing.entries[..index].iter().any(|earlier| earlier.key == key) {
                refuse!(key, "this function already has `{key}:`; is a `---` missing before it?");
            }
            match key {
                "name" => listing.name = inline,
                "registers" => header.registers = value,
                "liveins" => header.live_ins = value,
                "machineFunctionInfo" => header.mode.read(value)?,
                "body" if inline.starts_with('|') => (header.body, has_body) = (nested, true),
                "body" if yaml::unquote(inline).is_empty() && !nested.lines().any(yaml::has_content) => {}
                "body" => refuse!(inline, "expected `|`, and the body on the lines below"),
                "legalized" if read_bool(inline)? => header.stage = header.stage.max(Stage::Legalized),
                "regBankSelected" if read_bool(inline)? => header.stage = Stage::BanksSelected,
                "tracksRegLiveness" => listing.tracks_liveness = read_bool(inline)?,
                "selected" | "failedISel" if read_bool(inline)? => listing.passes_through = true,
                "alignment" if yaml::unquote(inline).parse::<u64>().is_err() => refuse!(inline, "expected a number"),
                _ if is_switch(key) => _ = read_bool(inline)?,
                _ => {}
            }
        }
        if listing.name.is_empty() {
            refuse!(listing.entries.first().map_or(document, |first| first.key), "this function has no `name:`");
        }
        if is_last && !has_body {
            refuse!(&document[document.trim_ascii_end().len()..], "the file ends before this function's `body:`");
        }
        yaml::check_closed(listing.name)?;
        Ok(header)
    }
}

impl<'a> FunctionReader<'_, 'a> {
    /// Reads the value of `liveins:`.
    pub(super) fn read_live_ins(&mut self, live_ins: &'a str) -> Result<()> {
        if !live_ins.contains('%') {
            return Ok(());
        }
        for (_, text) in Tokens::new(live_ins).fields().filter(|&(key, text)| key == "virtual-reg" && !text.is_empty())
        {
            let value = self.read_register_name(&mut Cursor::new(text))?;
            self.listing.holes.push((text, Hole::Register(value)));
            self.listing.registers[value.index()].is_live_in = true;
        }
        Ok(())
    }

    /// Finds where the header names blocks and instructions.
    pub(super) fn find_holes(&mut self) -> Result<()> {
        for index in 0..self.listing.entries.len() {
            let Entry { key, value, .. } = self.listing.entries[index];
            match key {
                "jumpTable" | "frameInfo" if value.contains('%') => self.find_block_holes(value)?,
                "callSites" | "calledGlobals" => self.find_call_holes(value)?,
                _ => {}
            }
        }
        self.listing.holes.sort_by_key(|(place, _)| place.as_ptr());
        Ok(())
    }

    fn find_block_holes(&mut self, value: &'a str) -> Result<()> {
        for token in Tokens::new(value) {
            let Token::Scalar(scalar) = token else { continue };
            let (text, mut cursor) = (yaml::unquote(scalar), Cursor::new(yaml::unquote(scalar)));
            if cursor.eat_text("%bb.") {
                let block = self.block(cursor.number("a block's number", MAX_NUMBER)?, text)?;
                self.listing.holes.push((text, Hole::Block(block)));
            }
        }
        Ok(())
    }

    fn find_call_holes(&mut self, value: &'a str) -> Result<()> {
        let (mut block, mut offset) = (None, None);
        for (key, text) in Tokens::new(value).fields() {
            let number = || Cursor::new(text).number("a number", MAX_NUMBER);
            match key {
                "bb" => block = Some((text, self.block(number()?, text)?)),
                "offset" => offset = Some((text, number()? as usize)),
                _ => {}
            }
            if let (Some((block_place, found)), Some((offset_place, position))) = (block, offset) {
                let Some(line) = self.listing.blocks[found.index()].lines.clone().nth(position) else {
                    refuse!(offset_place, "the block has no instruction at offset {position}");
                };
                let holes = [(block_place, Hole::BlockNumber(found)), (offset_place, Hole::Position(line as u32))];
                self.listing.holes.extend(holes);
                (block, offset) = (None, None);
            }
        }
        Ok(())
    }
}
