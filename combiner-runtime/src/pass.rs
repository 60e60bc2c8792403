//! Passes, rules and groups, as generated code describes them to the driver and to tools.

use crate::Combiner;
use crate::ir::{Inst, Stage};
use crate::opcode::OpcodeInfo;
use crate::sieve::Sieve;

/// Everything that one crate's `.rules` files declare, with what they include.
#[derive(Debug)]
pub struct RuleSet {
    /// Every opcode, indexed by [`crate::opcode::Opcode`].
    pub opcodes: &'static [&'static OpcodeInfo],
    /// The `combiner` declarations.
    pub passes: &'static [&'static Pass],
    /// Every group, with the names of all the rules that it holds, directly or not.
    pub groups: &'static [(&'static str, &'static [&'static str])],
    /// The rule files of this crate and of the libraries that it depends on.
    pub libraries: &'static [Library],
}

/// The rule files of one crate.
#[derive(Clone, Copy, Debug)]
pub struct Library {
    /// The name that they are included by.
    pub name: &'static str,
    /// Each file's path and text. The first includes the others.
    pub files: &'static [(&'static str, &'static str)],
    /// The externs that they declare.
    pub externs: &'static [crate::lang::dynamic::Extern],
}

/// One `combiner` declaration.
#[derive(Debug)]
pub struct Pass {
    /// The name for `-run-pass`.
    pub name: &'static str,
    /// The stages that the pass runs at. Within them, the function's own word decides.
    pub stages: std::ops::RangeInclusive<Stage>,
    /// Whether the pass lowers: it visits each instruction once, and again only what it built.
    pub is_one_shot: bool,
    /// Whether the pass also runs at `-O0` and on `optnone` functions.
    pub always_runs: bool,
    /// The rules in order of priority. A rule's number is its position here.
    pub rules: &'static [RuleInfo],
    /// The decision tree for each root opcode.
    pub matchers: &'static [Option<Matcher>],
    /// For each opcode, what a root must pass for the sweep to try its rules.
    pub sieves: &'static [&'static Sieve],
    /// For each opcode, how far below the root a pattern of this pass may hold it.
    pub depths: &'static [u8],
}

/// Tries the rules for one root opcode, and says whether one fired.
pub type Matcher = fn(Inst, &mut Combiner<'_>) -> bool;

/// One rule.
#[derive(Clone, Copy, Debug)]
pub struct RuleInfo {
    /// The rule's name.
    pub name: &'static str,
    /// The first line of its doc comment.
    pub summary: &'static str,
    /// Whether it is written in Rust, and so not proved.
    pub is_native: bool,
    /// Whether instruction selection fails without it.
    pub is_required: bool,
}
