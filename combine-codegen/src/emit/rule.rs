//! The function of one variant: it reads what the tree has matched, checks the guards, and rewrites.

use combine_dsl::program::{
    Action, ConstantKind, ConstantShape, Expr, OperandKind, Position, Program, Rule, Slot, Sort, Step, VarId, Variant,
};
use proc_macro2::TokenStream;
use quote::quote;

use super::Context;
use super::expr::{Exprs, number};
use super::names::{self, ident};

pub fn variant(context: Context<'_>, rule: &Rule, index: usize) -> TokenStream {
    let variant = &rule.variants[index];
    let exprs = Exprs::new(context, &variant.frame);
    let mut body = Body::new(context, variant, &exprs);
    body.finish_matching();
    body.steps(&variant.steps);
    let result = match &variant.action {
        Action::Native => {
            let name = ident(&rule.name);
            quote!(crate::native::#name(root, cx))
        }
        Action::Rewrite { bindings, results } => {
            bindings.iter().for_each(|(var, value)| body.binding(*var, value));
            for (var, value) in results {
                body.bind(*var);
                value.for_each_var(&mut |var| body.bind(var));
                let (old, new) = (exprs.name(*var), exprs.place(value));
                body.tokens.extend(match variant.frame[*var].sort {
                    Sort::Reg => quote!(ops::replace(&[#old], &[#new], cx)?;),
                    _ => quote!(ops::replace(&#old, &#new, cx)?;),
                });
            }
            quote!(cx.commit_rule())
        }
    };
    let (doc, name, statements) = (context.quotation(rule.span), names::variant(rule, index), body.tokens);
    let label = (!variant.label.is_empty()).then(|| format!(" Here {}.", variant.label.escape_debug())).into_iter();
    let screen = screening_steps(context.program, variant).map(|steps| {
        let mut body = Body::new(context, variant, &exprs);
        body.steps(steps);
        let (name, statements) = (names::screen(rule, index), body.tokens);
        quote! {
            /// Its first guards, which the decision tree asks.
            #[inline]
            pub fn #name(root: Inst, swaps: u32, cx: &mut Combiner<'_>) -> Option<()> { #statements Some(()) }
        }
    });
    quote! {
        #doc #(#[doc = #label])*
        pub fn #name(root: Inst, swaps: u32, cx: &mut Combiner<'_>) -> Option<()> { #statements #result }
        #screen
    }
}

/// The first guards of a pattern that is only a root, or that is native. It matches so often that the call to try it
/// would be most of its cost, so the decision tree asks these in line.
pub fn screening_steps<'v>(program: &Program, variant: &'v Variant) -> Option<&'v [Step]> {
    const MAX_NODES: usize = 24;
    let mut nodes = 0;
    let is_cheap = |step: &&Expr| {
        step.walk(&mut |expr| {
            nodes += match expr {
                Expr::Loop(_) | Expr::List(_) => MAX_NODES,
                Expr::Var(var) if matches!(variant.frame[*var].sort, Sort::List(_)) => MAX_NODES,
                // What gives a register may draft one.
                Expr::Call(function, _) if program[*function].result == Sort::Reg => MAX_NODES,
                _ => 1,
            }
        });
        nodes <= MAX_NODES
    };
    let cheap = &variant.steps[..variant.step_exprs().take_while(is_cheap).count()];
    let last = cheap.iter().rposition(|step| matches!(step, Step::Require(..)))?;
    (variant.pattern.len() == 1 || matches!(variant.action, Action::Native)).then_some(&cheap[..=last])
}

/// Statements so far. A variable of the pattern is read from the function only when something first needs it.
struct Body<'b> {
    context: Context<'b>,
    variant: &'b Variant,
    exprs: &'b Exprs<'b>,
    is_bound: Vec<bool>,
    tokens: TokenStream,
}

impl<'b> Body<'b> {
    fn new(context: Context<'b>, variant: &'b Variant, exprs: &'b Exprs<'b>) -> Self {
        Self { context, variant, exprs, is_bound: vec![false; variant.frame.vars.len()], tokens: TokenStream::new() }
    }

    fn steps(&mut self, steps: &[Step]) {
        for step in steps {
            match step {
                Step::Let(var, value) => self.binding(*var, value),
                Step::Require(condition, _) => {
                    let condition = self.value(condition);
                    self.tokens.extend(quote!(require(#condition)?;));
                }
            }
        }
    }

    /// Checks what the tree leaves open: whole lists, and constants that may differ by lane.
    fn finish_matching(&mut self) {
        let variant = self.variant;
        for var in (0..variant.frame.vars.len()).map(VarId).filter(|var| variant.frame[*var].sort == Sort::Reg.list()) {
            for place in self.places(var).into_iter().skip(1) {
                self.bind(var);
                let (name, again) = (self.exprs.name(var), self.read(place));
                self.tokens.extend(quote!(require(#name == #again)?;));
            }
        }
        for constant in &variant.constants {
            if let ConstantShape::Lanes(var) = constant.shape {
                self.bind(var);
            }
        }
    }

    fn value(&mut self, expr: &Expr) -> TokenStream {
        expr.for_each_var(&mut |var| self.bind(var));
        self.exprs.value(expr)
    }

    fn binding(&mut self, var: VarId, value: &Expr) {
        let (name, value) = (self.exprs.name(var), self.value(value));
        self.tokens.extend(quote!(let #name = #value;));
    }

    /// Where the pattern holds `var`: the instruction, the declared operand, and the register within that.
    fn places(&self, var: VarId) -> Vec<[usize; 3]> {
        let mut places = Vec::new();
        for (inst, matched) in self.variant.pattern.iter().enumerate() {
            for (operand, slot) in matched.slots.iter().enumerate() {
                places.extend(
                    slot.vars()
                        .iter()
                        .enumerate()
                        .filter(|(_, found)| **found == var)
                        .map(|(element, _)| [inst, operand, element]),
                );
            }
        }
        places
    }

    fn bind(&mut self, var: VarId) {
        if std::mem::replace(&mut self.is_bound[var.0], true) {
            return;
        }
        let (variant, exprs) = (self.variant, self.exprs);
        let bound_to =
            |shape| matches!(shape, ConstantShape::Splat(found) | ConstantShape::Lanes(found) if found == var);
        let value = if let Some(inst) = variant.pattern.iter().position(|matched| matched.var == var) {
            self.instruction(inst)
        } else if let Some(constant) = variant.constants.iter().find(|constant| bound_to(constant.shape)) {
            self.bind(constant.reg);
            let (register, is_float_too) = (exprs.name(constant.reg), constant.kind == ConstantKind::Any);
            match constant.shape {
                ConstantShape::Lanes(_) => quote!(cx.lane_constants(#register, #is_float_too)?),
                _ => quote!(cx.splat(#register, #is_float_too)?),
            }
        } else if let Some(&place) = self.places(var).first() {
            self.read(place)
        } else {
            return;
        };
        let name = exprs.name(var);
        self.tokens.extend(quote!(let #name = #value;));
    }

    fn instruction(&mut self, inst: usize) -> TokenStream {
        let matched = &self.variant.pattern[inst];
        let results = matched.slots[..self.context.program[matched.opcode].results].iter().flat_map(Slot::vars);
        let Some(result) = results.copied().find(|var| self.places(*var)[0][0] < inst) else { return quote!(root) };
        self.bind(result);
        let name = self.exprs.name(result);
        if self.variant.frame[result].sort == Sort::Reg { quote!(cx.def(#name)) } else { quote!(cx.def(#name[0])) }
    }

    fn read(&mut self, [inst, operand, element]: [usize; 3]) -> TokenStream {
        let (matched, program) = (&self.variant.pattern[inst], self.context.program);
        self.bind(matched.var);
        let (opcode, name) = (&program[matched.opcode], self.exprs.name(matched.var));
        let declared = &opcode.operands[operand];
        let index = |operand| match opcode.position(operand, element) {
            Position::FromStart(index) => {
                let index = number(index);
                quote!(#index)
            }
            Position::FromEnd(after) => {
                let after = number(after + 1);
                quote!(cx.operand_count(#name) - #after)
            }
        };
        let swap_bit =
            self.variant.commuting(program).iter().position(|&commuting| commuting == inst).map(|bit| number(1 << bit));
        let (straight, exchanged) = (index(operand), index(opcode.exchanged(operand)));
        let index = match &swap_bit {
            Some(bit) if opcode.exchanged(operand) != operand => {
                quote!(if swaps & #bit == 0 { #straight } else { #exchanged })
            }
            _ => straight,
        };
        match declared.kind {
            _ if declared.is_variadic && matches!(matched.slots[operand], Slot::Whole(_)) => {
                let after = number(opcode.operands.len() - 1 - operand);
                quote!(ops::registers_of(#name, #index, #after, cx))
            }
            OperandKind::Register => quote!(cx.value(#name, #index)),
            OperandKind::Immediate => quote!(i128::from(cx.as_immediate(cx.operand(#name, #index))?)),
            OperandKind::Constant | OperandKind::Float => quote!(cx.as_constant(cx.operand(#name, #index))?),
            OperandKind::Mask => quote!(ops::picks(cx.as_mask(cx.operand(#name, #index))?)),
            OperandKind::Predicate => {
                let is_swapped = swap_bit.map_or(quote!(false), |bit| quote!(swaps & #bit != 0));
                quote!(ops::predicate(cx.operand(#name, #index), #is_swapped)?)
            }
            OperandKind::Block | OperandKind::Symbol | OperandKind::Incoming => {
                quote!(*cx.operands(#name).get(#index)?)
            }
        }
    }
}
