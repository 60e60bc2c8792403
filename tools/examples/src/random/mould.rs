//! Patterns, and their instances at chosen types.

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::sync::LazyLock;

use combine_dsl::program::{Opcode, Variant};
use combine_dsl::semantics::{Dimension, Evaluator, Graph, Instance, Open, TypeMenu, Typings};
use combine_dsl::{Libraries, Program};
use combiner_runtime::Ty;
use fastrand::Rng;

use super::Genes;

/// How many options the search for types may try.
const BUDGET: usize = 3000;
/// How many of that search's choices have a gene.
const TYPE_GENES: usize = 8;

/// Types that are too large for proofs, and that guards are there to keep out.
const HUGE: [Ty; 6] = [
    Ty::scalar(256),
    Ty::pointer(7, 160),
    Ty::scalar(64).vector(8),
    Ty::scalar(8).vector(32),
    Ty::scalar(16).vector(32),
    Ty::scalar(32).vector(32),
];

/// What may define an operand, so that the analyses have something to find.
const PROVIDERS: &[&str] = &[
    "(G_AND _, _, #_)",
    "(G_AND _, _, #1)",
    "(G_OR _, _, #_)",
    "(G_SHL _, _, #_)",
    "(G_SHL _, #1, _)",
    "(G_LSHR _, _, #_)",
    "(G_SEXT_INREG _, _, _)",
    "(G_ZEXT _, _)",
    "(G_SEXT _, _)",
    "(G_ICMP _, _, _, _)",
    "(G_FREEZE _, _)",
    "(G_IMPLICIT_DEF _)",
    "(G_SITOFP _, _)",
    "(G_FADD _, _, _)",
    "(G_BUILD_VECTOR _, $parts...)",
    "(G_MERGE_VALUES _, $parts...)",
    "(G_CONCAT_VECTORS _, $parts...)",
    "(G_UNMERGE_VALUES $parts..., _)",
    "(G_EXTRACT_VECTOR_ELT _, _, #0)",
    "(G_EXTRACT_VECTOR_ELT _, _, #1)",
];

static PROVIDER_PROGRAM: LazyLock<Program> = LazyLock::new(|| matching(PROVIDERS.iter().map(ToString::to_string)));
static OPCODE_PROGRAM: LazyLock<Program> = LazyLock::new(|| {
    let runs = |opcode: &&Opcode| !opcode.is_pseudo && (opcode.meaning.is_some() || opcode.memory.is_some());
    matching(PROVIDER_PROGRAM.opcodes.iter().filter(runs).map(|opcode| {
        let operands = opcode.operands.iter().map(|operand| if operand.is_variadic { "$parts..." } else { "_" });
        format!("({} {})", opcode.name, operands.collect::<Vec<_>>().join(", "))
    }))
});

/// A program with a rule for each pattern.
fn matching(patterns: impl Iterator<Item = String>) -> Program {
    let rule = |(index, pattern)| format!("/// A shape.\nnative rule shape_{index} {{ match {pattern} }}\n");
    let text: String = patterns.enumerate().map(rule).collect();
    combine_dsl::compile_text(&Libraries::default(), "shapes.rules", &text).unwrap_or_else(|errors| panic!("{errors}"))
}

/// A shape for each generic opcode that the interpreter runs.
pub fn opcode_shapes() -> Vec<Shape<'static>> {
    Shape::all(&OPCODE_PROGRAM).collect()
}

/// A pattern, and the types to try it at.
pub struct Shape<'p> {
    /// The program that it is from.
    pub program: &'p Program,
    /// The pattern, and guards that rule out some types.
    pub variant: Variant,
    /// The types, the likeliest first.
    pub types: Vec<Ty>,
}

impl<'p> Shape<'p> {
    /// `variant`, at the types that suit `like`.
    pub fn new(program: &'p Program, variant: Variant, like: &Variant) -> Self {
        let mut types = TypeMenu::new(program, like).types;
        for ty in HUGE {
            types.extend((!types.contains(&ty) && types.len() < u8::MAX.into()).then_some(ty));
        }
        Self { program, variant, types }
    }

    /// The shape of every variant of a program's rules.
    pub fn all(program: &'p Program) -> impl Iterator<Item = Self> {
        program.rules.iter().flat_map(|rule| &rule.variants).map(|variant| Self::new(program, variant.clone(), variant))
    }
}

/// Makes instances of a shape.
pub struct Mould<'s> {
    pub(super) shape: &'s Shape<'s>,
    typings: RefCell<Typings<'s>>,
}

impl<'s> Mould<'s> {
    /// The mould of `shape`.
    pub fn new(shape: &'s Shape<'s>) -> Self {
        Self { shape, typings: RefCell::new(Typings::new(shape.program, &shape.variant, &shape.types)) }
    }

    /// The pattern.
    pub fn variant(&self) -> &'s Variant {
        &self.shape.variant
    }

    /// The pattern's instructions, the root last, with open constants. `fixed` gives the type at one of the root's type
    /// indices.
    pub(super) fn cast(&self, genes: &mut Genes, key: &str, fixed: Option<(usize, Ty)>) -> Option<(Graph, Instance)> {
        let hold = |(index, ty)| {
            let dimensions = &self.typings.borrow().dimensions;
            let mut types = (0..dimensions.len()).filter(|at| matches!(dimensions[*at], Dimension::Type(_)));
            Some((types.nth(index)?, self.shape.types.iter().position(|known| *known == ty)? as u8))
        };
        let held = fixed.map_or(Some(None), |fixed| hold(fixed).map(Some))?;
        let (mut typings, mut found, mut asked) = (self.typings.borrow_mut(), None, 0);
        let any = |rng: &mut Rng, count: u8| if rng.bool() { rng.u8(..count) } else { rng.u8(..count.min(7)) };
        // A target's legal instructions often have one type throughout.
        let usual =
            genes.draw(&format!("{key}types"), 50).map_or(0, |mut rng| any(&mut rng, self.shape.types.len() as u8));
        let mut start = |count: u8| {
            asked += 1;
            let rng = (asked <= TYPE_GENES).then(|| genes.draw(&format!("{key}type {asked}"), 50)).flatten();
            let is_type = usize::from(count) == self.shape.types.len();
            rng.map_or(if is_type { usual } else { 0 }, |mut rng| any(&mut rng, count))
        };
        typings.search(held, &mut start, BUDGET, &mut |_, typing| {
            found = Some(typing.clone());
            ControlFlow::Break(())
        });
        let mut evaluator = Evaluator::new(self.shape.program, Open::default());
        let instance = evaluator.instantiate(&typings, &found?).ok()?;
        Some((evaluator.graph, instance))
    }
}

/// The moulds that do not come from rules.
pub struct Catalog {
    pub(super) providers: Vec<Mould<'static>>,
    /// One for each generic opcode that the interpreter runs.
    pub(super) opcodes: Vec<Mould<'static>>,
}

impl Default for Catalog {
    fn default() -> Self {
        static SHAPES: LazyLock<[Vec<Shape<'static>>; 2]> =
            LazyLock::new(|| [Shape::all(&PROVIDER_PROGRAM).collect(), opcode_shapes()]);
        let [providers, opcodes] = SHAPES.each_ref().map(|shapes| shapes.iter().map(Mould::new).collect());
        Self { providers, opcodes }
    }
}
