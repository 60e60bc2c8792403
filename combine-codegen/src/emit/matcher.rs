//! A pass's decision trees, as functions.

use combine_dsl::program::{Combiner, ConstantKind, OpcodeId, Path, Position, Question};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};

use super::Context;
use super::expr::number;
use super::names::{self, ident};
use super::rule::screening_steps;
use crate::tree::{self, Branch, Candidate, Tree};

/// The code for one candidate.
struct Entry {
    /// What the tree says of it in a comment.
    name: String,
    /// Its entry in the table that the runtime tries.
    attempt: TokenStream,
    /// The call that asks its first guards, if the tree does.
    screen: Option<TokenStream>,
}

/// The matcher function for each opcode that is the root of one of the pass's rules.
pub fn matchers(context: Context<'_>, combiner: &Combiner) -> Vec<(OpcodeId, TokenStream)> {
    let program = context.program;
    let entry = |root: OpcodeId, candidate: &Candidate<'_>| {
        let &Candidate { rule, position, variant: index, ref order } = candidate;
        let (owner, module, function) =
            (context.owner(rule.span), names::module(&program[root]), names::variant(rule, index));
        let screen = screening_steps(program, &rule.variants[index]).map(|_| names::screen(rule, index));
        let (position, swaps) = (number(position), number(order.swaps as usize));
        Entry {
            name: format!(" {}", candidate.name()),
            attempt: quote!(Attempt::new(#position, #swaps, #owner::generated::#module::#function)),
            screen: screen.map(|screen| quote!(#owner::generated::#module::#screen(root, #swaps, cx))),
        }
    };
    let matcher = |(root, candidates): (OpcodeId, Vec<Candidate<'_>>)| {
        let tree = Tree::of(&candidates);
        let (sieve_name, sieve) = (names::sieve(combiner), super::sieve::sieve(program, combiner, &candidates));
        let candidates: Vec<_> = candidates.iter().map(|candidate| entry(root, candidate)).collect();
        let tests = Emitter { context, candidates: &candidates }.tree(&tree, &mut Vec::new());
        let (name, words, count) =
            (names::matcher(combiner), number(candidates.len().div_ceil(64)), number(candidates.len()));
        let doc = format!(" The rules of `{}` whose root is `{}`.", combiner.group.name, program[root].name);
        let attempts = candidates.iter().map(|candidate| &candidate.attempt);
        let function = quote! {
            #[doc = #doc]
            pub fn #name(root: Inst, cx: &mut Combiner<'_>) -> bool {
                static ATTEMPTS: [Attempt; #count] = [#(#attempts),*];
                let mut found = Found::<#words>::NONE;
                #tests
                found.try_each(&ATTEMPTS, root, cx)
            }
            pub const #sieve_name: &Sieve = #sieve;
        };
        (root, function)
    };
    tree::candidates(program, combiner).into_iter().map(matcher).collect()
}

/// The variable for an operand: `at_2_1` is operand 1 of the instruction that defines the root's operand 2.
fn variable(path: &[Position]) -> Ident {
    let step = |position: &Position| match position {
        Position::FromStart(index) => format!("_{index}"),
        Position::FromEnd(after) => format!("_last{after}"),
    };
    format_ident!("at{}", path.iter().map(step).collect::<String>())
}

fn instruction(path: &[Position]) -> TokenStream {
    let operand = variable(path);
    if path.is_empty() { quote!(root) } else { quote!(cx.def(#operand.value())) }
}

struct Emitter<'e> {
    context: Context<'e>,
    candidates: &'e [Entry],
}

impl Emitter<'_> {
    /// `read` holds the operands that are already in variables.
    fn tree(&self, tree: &Tree, read: &mut Vec<Path>) -> TokenStream {
        let outer = read.len();
        let mut tokens = TokenStream::new();
        for &candidate in &tree.found {
            let (Entry { name, screen, .. }, candidate) = (&self.candidates[candidate], number(candidate));
            tokens.extend(match screen {
                Some(screen) => quote!(if #screen.is_some() { found.add(#candidate); }),
                None => quote!(#[doc = #name] found.add(#candidate);),
            });
        }
        for branch in &tree.branches {
            for path in tree::paths(&branch.question) {
                let Some((position, inst)) = path.split_last().filter(|_| !read.contains(path)) else { continue };
                let (name, inst) = (variable(path), instruction(inst));
                let (Position::FromStart(index) | Position::FromEnd(index)) = *position;
                let index = number(index);
                tokens.extend(match position {
                    Position::FromStart(_) => quote!(let #name = cx.operand(#inst, #index);),
                    Position::FromEnd(_) => quote!(let #name = ops::from_end(cx.operands(#inst), #index);),
                });
                read.push(path.clone());
            }
            tokens.extend(self.branch(branch, read));
        }
        read.truncate(outer);
        tokens
    }

    fn branch(&self, Branch { question, answers }: &Branch, read: &mut Vec<Path>) -> TokenStream {
        let splat = |method: &str, path: &Path, kind: &ConstantKind| {
            let (method, operand, is_float_too) = (ident(method), variable(path), *kind == ConstantKind::Any);
            quote!(cx.#method(#operand.value(), #is_float_too))
        };
        let plain: &dyn Fn(i128) -> TokenStream = &|answer| {
            let answer = Literal::i128_unsuffixed(answer);
            quote!(#answer)
        };
        let some: &dyn Fn(i128) -> TokenStream = &|answer| {
            let answer = plain(answer);
            quote!(Some(#answer))
        };
        let opcode: &dyn Fn(i128) -> TokenStream = &|answer| {
            let name = ident(&self.context.program.opcodes[answer as usize].name);
            quote!(op::#name)
        };
        let operand = tree::paths(question).next().map(|path| variable(path));
        let (subject, spell) = match question {
            Question::Opcode(_) => (quote!(cx.def_opcode(#operand.value())), Some(opcode)),
            Question::Predicate(_) => (quote!(#operand.as_predicate().map(Predicate::code)), Some(some)),
            Question::OperandCount(path) => {
                let inst = instruction(path);
                (quote!(cx.operand_count(#inst)), Some(plain))
            }
            Question::Unsigned(path, kind) => (splat("unsigned_splat", path, kind), Some(some)),
            Question::Signed(path, kind) => (splat("signed_splat", path, kind), Some(some)),
            Question::IsConstant(path, kind) => (splat("is_splat", path, kind), None),
            Question::MayBeConstant(_) => (quote!(cx.may_be_constant(#operand.value())), None),
            Question::Same(_, other) => {
                let other = variable(other);
                (quote!(#operand == #other), None)
            }
        };
        let bodies: Vec<_> = answers.values().map(|tree| self.tree(tree, read)).collect();
        let Some(spell) = spell else { return quote!(if #subject { #(#bodies)* }) };
        let patterns = answers.keys().map(|answer| spell(*answer));
        quote!(match #subject { #(#patterns => { #bodies })* _ => {} })
    }
}
