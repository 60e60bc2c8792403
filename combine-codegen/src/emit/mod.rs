//! Checked rules to Rust tokens: `mod.rs` with the tables, `functions.rs`, and a file for each root opcode.

mod expr;
mod matcher;
mod names;
mod rule;
mod sieve;
mod tables;

use std::collections::BTreeMap;
use std::path::PathBuf;

use combine_dsl::program::{Definition, Function, OpcodeId};
use combine_dsl::{Program, Span};
use expr::Exprs;
use names::ident;
use proc_macro2::TokenStream;
use quote::quote;

/// The crate that is being generated for, and the crates that hold the rest.
pub struct Home {
    /// The library whose files are this crate's; `None` stands for the files that belong to none.
    pub library: Option<&'static str>,
    /// The name that other crates include its files by.
    pub name: String,
    /// The folder that those includes start from.
    pub folder: PathBuf,
    /// For each library, the crate with its code.
    pub crates: Vec<(String, String)>,
}

#[derive(Clone, Copy)]
struct Context<'p> {
    program: &'p Program,
    home: &'p Home,
}

/// The generated files, by name.
pub fn files(program: &Program, home: &Home) -> Vec<(String, TokenStream)> {
    let context = Context { program, home };
    let mut by_root = BTreeMap::<OpcodeId, TokenStream>::new();
    for combiner in program.combiners.iter().filter(|combiner| context.is_own(combiner.group.span)) {
        for (root, matcher) in matcher::matchers(context, combiner) {
            by_root.entry(root).or_default().extend(matcher);
        }
    }
    for rule in program.rules.iter().filter(|rule| context.is_own(rule.span)) {
        for (index, variant) in rule.variants.iter().enumerate() {
            by_root.entry(variant.root().opcode).or_default().extend(rule::variant(context, rule, index));
        }
    }
    let functions = program.functions.iter().filter(|function| context.is_own(function.span));
    let mut modules = vec![(ident("functions"), functions.map(|function| context.function(function)).collect())];
    modules.extend(by_root.into_iter().map(|(root, tokens)| (names::module(&program[root]), tokens)));

    let runtime = context.runtime();
    let (names, paths): (Vec<_>, Vec<_>) = modules.iter().map(|(name, _)| (name.clone(), format!("{name}.rs"))).unzip();
    let tables = tables::tables(context);
    let root = quote! {
        use #runtime::lang::*;
        #(pub mod #names { include!(#paths); })*
        #tables
    };
    let in_module = |(_, tokens): (_, TokenStream)| quote! { use #runtime::lang::*; use super::op; #tokens };
    paths.iter().cloned().zip(modules.into_iter().map(in_module)).chain([("mod.rs".to_owned(), root)]).collect()
}

impl Context<'_> {
    fn is_own(self, span: Span) -> bool {
        self.program.sources.file(span).library.as_deref() == self.home.library
    }

    fn library_crate(self, library: Option<&str>) -> TokenStream {
        let found = self.home.crates.iter().find(|(name, _)| Some(name.as_str()) == library);
        found.map_or("crate", |(_, package)| package).parse().unwrap_or_default()
    }

    /// The crate that holds the code for what is declared at `span`.
    fn owner(self, span: Span) -> TokenStream {
        self.library_crate(self.program.sources.file(span).library.as_deref())
    }

    fn runtime(self) -> TokenStream {
        self.library_crate(Some(combine_dsl::PRELUDE))
    }

    /// The text at `span`, with its comment, as a doc comment.
    fn quotation(self, span: Span) -> TokenStream {
        let (doc, text) = (self.program.sources.doc(span), self.program.sources.text(span));
        // Escaped, because rustc refuses some characters even in a comment.
        let lines = doc.lines().map(str::to_owned).chain(text.lines().map(|line| format!("| {line}")));
        let lines = lines.map(|line| {
            format!(" {}", line.escape_debug().collect::<String>().replace("\\'", "'").replace("\\\"", "\""))
        });
        quote! { #(#[doc = #lines])* }
    }

    fn function(self, function: &Function) -> TokenStream {
        let Definition::Body(body) = &function.definition else { return TokenStream::new() };
        if function.needs.values {
            return TokenStream::new();
        }
        let exprs = Exprs::new(self, &function.frame);
        let parameters = (0..function.arity).map(|index| exprs.parameter(combine_dsl::program::VarId(index)));
        let cx = function.needs.runtime.then(|| quote!(cx: &mut Combiner<'_>));
        let inline = (!function.needs.builder).then(|| quote!(#[inline]));
        let (doc, name, result, body) = (
            self.quotation(function.span),
            ident(&function.name),
            expr::rust_type(&function.result),
            exprs.value(body),
        );
        quote! { #doc #inline pub fn #name(#(#parameters,)* #cx) -> Option<#result> { Some(#body) } }
    }
}
