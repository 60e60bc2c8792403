//! Rust names for what rule files name.

use combine_dsl::program::{Combiner, Frame, Opcode, Rule};
use proc_macro2::{Ident, Span};
use rustc_hash::FxHashMap;

#[rustfmt::skip]
const RESERVED: [&str; 60] = [
    "_", "Self", "abstract", "as", "async", "await", "become", "box", "break", "const", "continue", "crate", "do", "dyn",
    "else", "enum", "extern", "false", "final", "fn", "for", "gen", "if", "impl", "in", "let", "loop", "macro", "match",
    "mod", "move", "mut", "override", "priv", "pub", "ref", "return", "self", "static", "struct", "super", "trait",
    "true", "try", "type", "typeof", "unsafe", "unsized", "use", "virtual", "where", "while", "yield",
    // What every generated function has in scope.
    "cx", "root", "swaps", "require", "Some", "None", "Opcode",
];

/// `name`, with an underscore after it if Rust has another use for it.
pub fn ident(name: &str) -> Ident {
    Ident::new(&format!("{name}{}", if RESERVED.contains(&name) { "_" } else { "" }), Span::call_site())
}

/// The module of the rules whose root is `opcode`.
pub fn module(opcode: &Opcode) -> Ident {
    let is_upper_case = !opcode.name.contains(char::is_lowercase);
    ident(&if is_upper_case { format!("on_{}", opcode.name.to_lowercase()) } else { format!("at_{}", opcode.name) })
}

/// The static that describes `opcode`. No variable can be named like it.
pub fn info(opcode: &Opcode) -> Ident {
    ident(&format!("OF_{}", opcode.name))
}

/// The function of one variant. Variants are counted by root, so that adding one leaves other roots' files alone.
pub fn variant(rule: &Rule, index: usize) -> Ident {
    let root = rule.variants[index].root().opcode;
    let earlier = rule.variants[..index].iter().filter(|variant| variant.root().opcode == root).count();
    ident(&format!("{}_{earlier}", rule.name))
}

/// The function with the first guards of one variant.
pub fn screen(rule: &Rule, index: usize) -> Ident {
    ident(&format!("{}_screen", variant(rule, index)))
}

/// The function with a pass's decision tree.
pub fn matcher(combiner: &Combiner) -> Ident {
    ident(&format!("match_{}_", combiner.group.name.replace('_', "__").replace('-', "_")))
}

/// A distinct name for each variable. None ends in `__`, as the generator's own temporaries do.
pub fn variables(frame: &Frame) -> Vec<Ident> {
    let plain = |name: &str| {
        let name = name.trim_matches(['$', '_']).to_lowercase().replace('_', "");
        if name.starts_with(char::is_alphabetic) { name } else { format!("v{name}") }
    };
    let mut counts = FxHashMap::<_, usize>::default();
    let name = |var: &combine_dsl::program::Var| {
        let name = plain(&var.name);
        let count = counts.entry(name.clone()).or_default();
        *count += 1;
        ident(&if *count == 1 { name } else { format!("{name}_{count}") })
    };
    frame.vars.iter().map(name).collect()
}

/// The constant that holds a pass's sieve, beside its matcher.
pub fn sieve(combiner: &Combiner) -> Ident {
    ident(&format!("sieve_{}", matcher(combiner)))
}
