//! Expressions. One that has no answer returns `None` from the function around it.

use combine_dsl::PRELUDE;
use combine_dsl::program::{
    Arithmetic, Build, Constant, Definition, Expr, FlagSource, Frame, FunctionId, Loop, LoopKind, MemoryField,
    OpcodeId, OperandKind, Operator, Over, Sort, VarId,
};
use combine_values::{Flags, Predicate};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};

use super::Context;
use super::names::{self, ident};

pub fn rust_type(sort: &Sort) -> TokenStream {
    match sort {
        Sort::Bool => quote!(bool),
        Sort::Int => quote!(i128),
        Sort::Const => quote!(Bits),
        Sort::Type => quote!(Ty),
        Sort::Predicate => quote!(Predicate),
        Sort::Opcode => quote!(Opcode),
        Sort::Text => quote!(&'static str),
        Sort::Reg => quote!(Value),
        Sort::Inst => quote!(Inst),
        Sort::Opaque => quote!(Operand),
        Sort::List(element) => {
            let element = rust_type(element);
            quote!(List<#element>)
        }
        Sort::Tuple(parts) => {
            let parts = parts.iter().map(rust_type);
            quote!((#(#parts,)*))
        }
    }
}

fn is_copy(sort: &Sort) -> bool {
    match sort {
        Sort::List(_) => false,
        Sort::Tuple(parts) => parts.iter().all(is_copy),
        _ => true,
    }
}

pub fn number(value: usize) -> Literal {
    Literal::usize_unsuffixed(value)
}

pub fn flags(flags: Flags) -> TokenStream {
    let names = flags.iter_names().map(|(name, _)| format_ident!("{name}"));
    names
        .map(|name| quote!(Flags::#name))
        .reduce(|all, next| quote!(#all.union(#next)))
        .unwrap_or(quote!(Flags::empty()))
}

fn predicate(predicate: Predicate) -> TokenStream {
    let (name, code) = (format_ident!("{}", predicate.spelling().to_uppercase()), predicate.code());
    if predicate.is_integer() { quote!(Predicate::#name) } else { quote!(Predicate::from_code(#code)?) }
}

/// Emits the expressions of one frame.
pub struct Exprs<'p> {
    context: Context<'p>,
    frame: &'p Frame,
    names: Vec<Ident>,
}

impl<'p> Exprs<'p> {
    pub fn new(context: Context<'p>, frame: &'p Frame) -> Self {
        Self { context, frame, names: names::variables(frame) }
    }

    pub fn name(&self, var: VarId) -> &Ident {
        &self.names[var.0]
    }

    /// Lists are passed by reference.
    pub fn parameter(&self, var: VarId) -> TokenStream {
        let (name, sort) = (self.name(var), &self.frame[var].sort);
        let (ty, reference) = (rust_type(sort), (!is_copy(sort)).then(|| quote!(&)));
        quote!(#name: #reference #ty)
    }

    pub fn binding(&self, var: VarId, value: &Expr) -> TokenStream {
        let (name, value) = (self.name(var), self.value(value));
        quote!(let #name = #value;)
    }

    pub fn opcode(&self, opcode: OpcodeId) -> TokenStream {
        let name = ident(&self.context.program[opcode].name);
        quote!(op::#name)
    }

    /// The expression as something to borrow or to call a method on.
    pub fn place(&self, expr: &Expr) -> TokenStream {
        match expr {
            Expr::Var(var) => {
                let name = self.name(*var);
                quote!(#name)
            }
            Expr::Op(
                Operator::Not | Operator::Equal | Operator::Less | Operator::ConstNegate | Operator::ConstNot,
                _,
            )
            | Expr::Op(Operator::Int(Arithmetic::And | Arithmetic::Or | Arithmetic::Xor), _)
            | Expr::Int(..0)
            | Expr::If(_)
            | Expr::Block(..)
            | Expr::Loop(_) => {
                let value = self.value(expr);
                quote!((#value))
            }
            _ => self.value(expr),
        }
    }

    pub fn value(&self, expr: &Expr) -> TokenStream {
        match expr {
            Expr::Bool(value) => quote!(#value),
            Expr::Int(value) => quote!(#value),
            Expr::Text(text) => quote!(#text),
            Expr::Predicate(value) => predicate(*value),
            Expr::Opcode(opcode) => self.opcode(*opcode),
            Expr::Var(var) => {
                let name = self.name(*var);
                if is_copy(&self.frame[*var].sort) { quote!(#name) } else { quote!(#name.clone()) }
            }
            Expr::Fail(sort) => {
                let ty = rust_type(sort);
                quote!(None::<#ty>?)
            }
            Expr::Op(operator, operands) => self.operator(*operator, operands),
            Expr::Call(function, arguments) => self.call(*function, arguments),
            Expr::If(parts) => match &**parts {
                [left, right, Expr::Bool(false)] => self.infix(left, quote!(&&), right),
                [left, Expr::Bool(true), right] => self.infix(left, quote!(||), right),
                [condition, then, otherwise] => {
                    let (condition, then, otherwise) = (self.place(condition), self.value(then), self.value(otherwise));
                    quote!(if #condition { #then } else { #otherwise })
                }
            },
            Expr::Block(bindings, result) => {
                let (bindings, result) =
                    (bindings.iter().map(|(var, value)| self.binding(*var, value)), self.value(result));
                quote!({ #(#bindings)* #result })
            }
            Expr::List(elements) => {
                let elements = elements.iter().map(|element| self.value(element));
                quote!(List::from_iter([#(#elements),*]))
            }
            Expr::Tuple(parts) => {
                let parts = parts.iter().map(|part| self.value(part));
                quote!((#(#parts,)*))
            }
            Expr::Loop(generator) => self.generator(generator),
            Expr::Build(build) => self.build(build),
            Expr::Constant(constant) => {
                let Constant { ty, value, is_per_lane, is_float } = &**constant;
                let (ty, value) = (self.value(ty), self.place(value));
                let lanes = if *is_per_lane { quote!(&#value) } else { quote!(&[#value]) };
                quote!(ops::constant(#ty, #lanes, #is_float, cx)?)
            }
        }
    }

    fn infix(&self, left: &Expr, operator: TokenStream, right: &Expr) -> TokenStream {
        let (left, right) = (self.place(left), self.place(right));
        quote!(#left #operator #right)
    }

    fn operator(&self, operator: Operator, operands: &[Expr]) -> TokenStream {
        let infix = |symbol| self.infix(&operands[0], symbol, &operands[1]);
        match (operator, &operands[0]) {
            (Operator::Not, Expr::Op(Operator::Less, sides)) => return self.infix(&sides[0], quote!(>=), &sides[1]),
            (Operator::Equal, _) => return infix(quote!(==)),
            (Operator::Less, _) => return infix(quote!(<)),
            (Operator::Int(Arithmetic::And), _) => return infix(quote!(&)),
            (Operator::Int(Arithmetic::Or), _) => return infix(quote!(|)),
            (Operator::Int(Arithmetic::Xor), _) => return infix(quote!(^)),
            _ => {}
        }
        let (a, b) = (self.place(&operands[0]), operands.get(1).map(|operand| self.place(operand)));
        let named = |arithmetic: Arithmetic, prefix: &str| {
            format_ident!("{prefix}_{}", format!("{arithmetic:?}").to_lowercase())
        };
        match operator {
            Operator::Not | Operator::ConstNot => quote!(!#a),
            Operator::ConstNegate => quote!(-#a),
            Operator::Int(arithmetic) | Operator::Const(arithmetic) => {
                let function = named(arithmetic, if matches!(operator, Operator::Int(_)) { "int" } else { "const" });
                quote!(ops::#function(#a, #b)?)
            }
            Operator::ConstEqual => quote!(#a.unsigned_cmp(#b).is_eq()),
            Operator::ConstIs(literal) => quote!(#a.is(#literal)),
            Operator::Float(bits) => quote!(ops::float(#bits, #a)?),
            Operator::MatchesMask => quote!(ops::matches_mask(&#a, &#b)),
            Operator::TypeOfReg => quote!(ops::type_of(#a, cx)),
            Operator::TypeOfConst => quote!(ops::type_of_const(#a)?),
            Operator::Len => quote!(ops::len(&#a)),
            Operator::Index => quote!(ops::index(&#a, #b)?),
            Operator::Concat => quote!(ops::concat(&#a, &#b)),
            Operator::Field(index) => {
                let index = number(index);
                quote!(#a.#index.clone())
            }
            Operator::HasFlag(flag) => {
                let flag = flags(flag);
                quote!(cx.flags(#a).contains(#flag))
            }
            Operator::Memory(MemoryField::Size) => quote!(ops::access_size(#a, cx)?),
            Operator::Memory(MemoryField::Align) => quote!(i128::from(cx.access(#a)?.align())),
            Operator::Memory(MemoryField::Atomic) => quote!(cx.access(#a)?.access.contains(Access::ATOMIC)),
            Operator::Memory(MemoryField::Simple) => quote!(cx.access(#a)?.is_simple()),
            Operator::Equal | Operator::Less | Operator::Lane | Operator::CurrentLane => {
                unreachable!("comparisons are emitted above, and the checker keeps lanes out of generated code")
            }
        }
    }

    fn call(&self, id: FunctionId, arguments: &[Expr]) -> TokenStream {
        let function = &self.context.program[id];
        let (owner, name) = (self.context.owner(function.span), ident(&function.name));
        let path = match function.definition {
            _ if self.context.program.sources.file(function.span).library.as_deref() == Some(PRELUDE) => {
                quote!(prelude)
            }
            Definition::Extern { .. } => quote!(#owner::externs),
            _ => quote!(#owner::generated::functions),
        };
        let arguments = arguments.iter().zip(&function.frame.vars).map(|(argument, parameter)| {
            let place = self.place(argument);
            if is_copy(&parameter.sort) { self.value(argument) } else { quote!(&#place) }
        });
        // The combiner goes last, so that the arguments before it may borrow it too.
        let cx = function.needs.runtime.then(|| quote!(cx));
        quote!(#path::#name(#(#arguments,)* #cx)?)
    }

    fn generator(&self, Loop { kind, var, over, filter, body }: &Loop) -> TokenStream {
        let (var, body) = (self.name(*var), self.place(body));
        let over = match over {
            Over::Range(start, end) => {
                let (start, end) = (self.value(start), self.value(end));
                quote!(ops::range(#start, #end)?)
            }
            Over::List(Expr::List(elements)) => {
                let elements = elements.iter().map(|element| self.value(element));
                quote!([#(#elements),*])
            }
            Over::List(list) => {
                let list = self.place(list);
                quote!(#list.iter().cloned())
            }
        };
        let filter = filter.as_ref().map_or(quote!(true), |filter| self.place(filter));
        match kind {
            LoopKind::Collect => {
                quote!({ let mut list__ = List::new(); for #var in #over { list__.push(#body); } list__ })
            }
            LoopKind::Sum => {
                quote!({ let mut sum__ = 0; for #var in #over { sum__ = ops::int_add(sum__, #body)?; } sum__ })
            }
            LoopKind::All => quote!('all: { for #var in #over { if !#body { break 'all false; } } true }),
            LoopKind::Any => quote!('any: { for #var in #over { if #body { break 'any true; } } false }),
            LoopKind::First => quote!('first: { for #var in #over { if #filter { break 'first #body; } } return None }),
        }
    }

    fn build(&self, Build { opcode: id, result_types, operands, flags: sources, memory }: &Build) -> TokenStream {
        let opcode = &self.context.program[*id];
        let declared = &opcode.operands[opcode.results..];
        let operand = |(declared, operand): (&combine_dsl::program::OperandDecl, &Expr)| {
            let value = self.place(operand);
            match declared.kind {
                _ if declared.is_variadic => quote!(ops::operands(&#value)),
                OperandKind::Immediate => quote!(ops::immediate(#value, cx)?),
                OperandKind::Constant | OperandKind::Float => quote!(ops::constant_operand(#value, cx)),
                OperandKind::Mask => quote!(ops::mask(&#value, cx)?),
                _ => quote!(Operand::from(#value)),
            }
        };
        let pieces: Vec<_> = declared.iter().zip(operands).map(operand).collect();
        let operands = if let ([only], [piece]) = (declared, &pieces[..])
            && only.is_variadic
        {
            piece.clone()
        } else if declared.iter().any(|operand| operand.is_variadic) {
            let slices = declared.iter().zip(pieces).map(|(declared, piece)| {
                if declared.is_variadic { quote!(&#piece[..]) } else { quote!(&[#piece][..]) }
            });
            quote!(ops::join(&[#(#slices),*]))
        } else {
            quote!([#(#pieces),*])
        };
        let flag = |source: &FlagSource| match source {
            FlagSource::If(flag, Expr::Bool(true)) => flags(*flag),
            FlagSource::If(flag, condition) => {
                let (flag, condition) = (flags(*flag), self.value(condition));
                quote!(ops::flag_if(#flag, #condition))
            }
            FlagSource::Common(insts) => {
                let insts = insts.iter().map(|inst| self.name(*inst));
                quote!(#(cx.flags(#insts))&*)
            }
        };
        let flags = sources.iter().map(flag).reduce(|all, next| quote!(#all | #next)).unwrap_or(quote!(Flags::empty()));
        let memory = memory.as_ref().map_or(quote!(None), |memory| {
            let (access, size, offset) =
                (self.name(memory.access), self.value(&memory.size), self.value(&memory.offset));
            quote!(Some(ops::takeover(#access, #size, #offset)?))
        });
        let (name, types) = (self.opcode(*id), result_types.iter().map(|ty| self.value(ty)));
        let results = quote!(ops::build(#name, &[#(#types),*], &#operands, #flags, #memory, cx)?);
        match &opcode.operands[..opcode.results] {
            [only] if only.is_variadic => quote!(#results.list()),
            [_] => quote!(#results.get(0)),
            all => {
                let parts = (0..all.len()).map(number);
                quote!({ let results__ = #results; (#(results__.get(#parts),)*) })
            }
        }
    }
}
