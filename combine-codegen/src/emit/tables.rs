//! The tables that describe opcodes, passes, groups and source files to the runtime and to tools.

use combine_dsl::program::{Combiner, Definition, Effect, Function, Opcode, OperandKind, Phase, Question, Sort, VarId};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::Context;
use super::expr::{Exprs, flags, number, rust_type};
use super::names::{self, ident};

pub fn tables(context: Context<'_>) -> TokenStream {
    let (program, runtime) = (context.program, context.runtime());
    let is_prelude =
        |opcode: &Opcode| program.sources.file(opcode.span).library.as_deref() == Some(combine_dsl::PRELUDE);
    let is_runtime = context.home.library.is_some();
    // Libraries number their opcodes alike only if each crate includes them in one order, so that is asserted.
    let numbers = program.opcodes.iter().enumerate().filter(|(_, opcode)| is_runtime || !is_prelude(opcode)).map(|(index, opcode)| {
        let (name, index, owner, doc) = (ident(&opcode.name), number(index), context.owner(opcode.span), program.sources.doc(opcode.span));
        let doc = doc.escape_debug().to_string();
        let agreement = (!context.is_own(opcode.span)).then(|| {
            quote!(const _: () = assert!(#owner::generated::op::#name.0 == #index, "include libraries that declare opcodes first");)
        });
        quote!(#[doc = #doc] pub const #name: Opcode = Opcode(#index); #agreement)
    });
    let generic = (!is_runtime).then(|| quote!(pub use #runtime::op::*;));
    let infos =
        program.opcodes.iter().filter(|opcode| context.is_own(opcode.span)).map(|opcode| opcode_info(context, opcode));
    let opcodes = program.opcodes.iter().map(|opcode| {
        let (owner, name) = (context.owner(opcode.span), names::info(opcode));
        quote!(&#owner::generated::info::#name)
    });
    let passes = program
        .combiners
        .iter()
        .filter(|combiner| context.is_own(combiner.group.span))
        .map(|combiner| pass(context, combiner));
    let groups = program.groups.iter().map(|group| {
        let (name, rules) = (&group.name, group.rules.iter().map(|(rule, _)| &program[*rule].name));
        quote!((#name, &[#(#rules),*]))
    });
    let files = program.sources.0.iter().filter(|file| file.is_on_disk && file.library.is_none()).map(|file| {
        let (name, path) = (
            file.path.strip_prefix(&context.home.folder).unwrap_or(&file.path).to_string_lossy(),
            file.path.to_string_lossy(),
        );
        quote!((#name, include_str!(#path)))
    });
    let externs = program.functions.iter().filter_map(|function| extern_entry(context, function));
    let library = &context.home.name;
    let others = context
        .home
        .crates
        .iter()
        .filter(|(name, _)| name != combine_dsl::PRELUDE)
        .map(|(name, _)| context.library_crate(Some(name)));
    quote! {
        /// The opcodes' numbers.
        pub mod op { use #runtime::opcode::Opcode; #generic #(#numbers)* }
        pub mod info { use #runtime::lang::*; use super::op; #(#infos)* }
        /// Every opcode, by its number.
        pub static OPCODES: &[&OpcodeInfo] = &[#(#opcodes),*];
        /// The opcodes, passes and groups.
        pub static RULES: RuleSet = RuleSet { opcodes: OPCODES, passes: &[#(&#passes),*], groups: &[#(#groups),*], libraries: &[#(#others::generated::LIBRARY,)* LIBRARY] };
        /// This crate's rule files.
        pub static LIBRARY: Library = Library { name: #library, files: &[#(#files),*], externs: &[#(#externs),*] };
    }
}

/// One of the crate's own externs, as tools call it.
fn extern_entry(context: Context<'_>, function: &Function) -> Option<TokenStream> {
    if !matches!(function.definition, Definition::Extern { .. }) || !context.is_own(function.span) {
        return None;
    }
    let arguments = function.frame.vars[..function.arity].iter().enumerate().map(|(index, parameter)| {
        let (ty, reference) = (rust_type(&parameter.sort), matches!(parameter.sort, Sort::List(_)).then(|| quote!(&)));
        quote!(#reference dynamic::argument::<#ty>(arguments, #index)?)
    });
    let result = match &function.result {
        Sort::Tuple(parts) => {
            let parts = (0..parts.len()).map(number);
            quote!(dynamic::Datum::List(vec![#(dynamic::Sorted::into_datum(answer.#parts)),*]))
        }
        _ => quote!(dynamic::Sorted::into_datum(answer)),
    };
    let (name, callee) = (&function.name, ident(&function.name));
    Some(quote!((#name, |arguments, cx| crate::externs::#callee(#(#arguments,)* cx).map(|answer| #result))))
}

fn optional(value: Option<TokenStream>) -> TokenStream {
    value.map_or(quote!(None), |value| quote!(Some(#value)))
}

fn opcode_info(context: Context<'_>, opcode: &Opcode) -> TokenStream {
    let operands = opcode.operands.iter().map(|operand| {
        let (kind, type_index) = (format_ident!("{}", format!("{:?}", operand.kind)), number(operand.type_index));
        quote!(OperandInfo { kind: OperandKind::#kind, type_index: #type_index })
    });
    let is_list =
        |operand: &combine_dsl::program::OperandDecl| operand.is_variadic || operand.kind == OperandKind::Incoming;
    let variadic = optional(opcode.operands.iter().position(is_list).map(|index| quote!(#index)));
    let commutes = optional(opcode.commutes.map(|(a, b)| quote!((#a, #b))));
    let intrinsic = optional(opcode.intrinsic.as_ref().map(|name| quote!(#name)));
    let effect = |effect: &Effect| format_ident!("{}", format!("{effect:?}").to_uppercase());
    let (effects, flags, requires) =
        (opcode.effects.iter().map(effect), flags(opcode.flags), optional(requirement(context, opcode)));
    let (constant, name, results) = (names::info(opcode), &opcode.name, opcode.results);
    quote! {
        pub static #constant: OpcodeInfo = OpcodeInfo {
            name: #name, intrinsic: #intrinsic, operands: &[#(#operands),*], results: #results, variadic: #variadic,
            commutes: #commutes, flags: #flags, effects: Effects::empty()#(.union(Effects::#effects))*, requires: #requires,
            admits: |operands, results, cx, types| #constant.check(operands, results, cx, types),
        };
    }
}

fn requirement(context: Context<'_>, opcode: &Opcode) -> Option<TokenStream> {
    let (condition, span) = opcode.requires.as_ref()?;
    let exprs = Exprs::new(context, &opcode.frame);
    let mut read: Vec<VarId> = Vec::new();
    condition.for_each_var(&mut |var| read.push(var));
    let mut bindings = TokenStream::new();
    for (index, operand) in opcode.operands.iter().enumerate() {
        let (at, after) = (number(index), number(opcode.operands.len() - 1 - index));
        let is_past_list = opcode.operands[..index].iter().any(|earlier| earlier.is_variadic);
        let found = if is_past_list { quote!(ops::from_end(operands__, #after)) } else { quote!(operands__[#at]) };
        let value = match operand.kind {
            _ if operand.is_variadic => quote!(ops::registers(operands__, #at, #after)),
            OperandKind::Register => quote!(#found.value()),
            OperandKind::Immediate => quote!(i128::from(cx.as_immediate(#found)?)),
            OperandKind::Constant | OperandKind::Float => quote!(cx.as_constant(#found)?),
            OperandKind::Predicate => quote!(#found.as_predicate()?),
            OperandKind::Mask => quote!(ops::picks(cx.as_mask(#found)?)),
            OperandKind::Block | OperandKind::Symbol | OperandKind::Incoming => found.clone(),
        };
        let ty = (operand.kind == OperandKind::Register)
            .then(|| (opcode.types[operand.type_index], quote!(cx.ty(#found.value()))));
        for (var, value) in [(operand.var, value)].into_iter().chain(ty) {
            if read.contains(&var) {
                let name = exprs.name(var);
                bindings.extend(quote!(let #name = #value;));
                read.retain(|other| *other != var);
            }
        }
    }
    let (condition, text) =
        (exprs.value(condition), context.program.sources.text(*span).split_whitespace().collect::<Vec<_>>().join(" "));
    Some(quote!((|operands__, cx| { #bindings Some(#condition) }, #text)))
}

fn pass(context: Context<'_>, combiner: &Combiner) -> TokenStream {
    let program = context.program;
    let (mut is_root, mut depths) = (vec![false; program.opcodes.len()], vec![0u8; program.opcodes.len()]);
    let rules = combiner.group.rules.iter().map(|(rule, _)| &program[*rule]);
    for variant in rules.clone().flat_map(|rule| &rule.variants) {
        is_root[variant.root().opcode.0] = true;
        for test in &variant.orders(program)[0].tests {
            if let Question::Opcode(path) = &test.question {
                depths[test.answer as usize] = depths[test.answer as usize].max(path.len() as u8);
            }
        }
    }
    let sieves = program.opcodes.iter().zip(&is_root).map(|(opcode, &is_root)| {
        let (module, sieve) = (names::module(opcode), names::sieve(combiner));
        if is_root { quote!(#module::#sieve) } else { quote!(Sieve::CLOSED) }
    });
    let matchers = program.opcodes.iter().zip(&is_root).map(|(opcode, is_root)| {
        let (module, function) = (names::module(opcode), names::matcher(combiner));
        optional(is_root.then(|| quote!(#module::#function)))
    });
    let rules = rules.map(|rule| {
        let summary = program.sources.doc(rule.span).lines().next().unwrap_or_default().to_owned();
        let (name, is_native, is_required) = (&rule.name, rule.is_native, rule.is_required);
        quote!(RuleInfo { name: #name, summary: #summary, is_native: #is_native, is_required: #is_required })
    });
    let stage = match combiner.phase {
        Phase::Any => quote!(Stage::Generic..=Stage::BanksSelected),
        Phase::Generic => quote!(Stage::Generic..=Stage::Generic),
        Phase::Legalized => quote!(Stage::Legalized..=Stage::BanksSelected),
        Phase::BanksSelected => quote!(Stage::BanksSelected..=Stage::BanksSelected),
    };
    let (name, is_one_shot, always_runs) = (&combiner.group.name, combiner.is_one_shot, combiner.always_runs);
    let depths = depths.into_iter().map(|depth| number(depth.into()));
    quote!(Pass {
        name: #name, stages: #stage, is_one_shot: #is_one_shot, always_runs: #always_runs,
        rules: &[#(#rules),*], matchers: &[#(#matchers),*], sieves: &[#(#sieves),*], depths: &[#(#depths),*],
    })
}
