//! Terms as SMT-LIB. Only numbers of our own making name anything, so no text of a rule reaches the solver.

use std::fmt::Write;

use combine_dsl::semantics::{FloatFormat, FloatOp, Node, Op, Term, Terms};
use combine_values::Bits;
use num_bigint::BigInt;
use rustc_hash::FxHashMap;

/// A formula, in a form that depends only on its structure. Terms of one bit are SMT-LIB's booleans.
pub struct Formula {
    /// The declarations and the assertion.
    pub text: String,
    /// The free variables, and their names in `text`.
    pub variables: Vec<(Term, String)>,
    /// Whether it holds nothing but bit vectors.
    pub is_plain: bool,
}

fn sort(width: u32) -> String {
    if width == 1 { "Bool".into() } else { format!("(_ BitVec {width})") }
}

/// A constant.
pub fn literal(bits: Bits) -> String {
    match bits.width() {
        1 => (bits.low() == 1).to_string(),
        width => format!("(_ bv{} {width})", bits.to_big()),
    }
}

/// The constants in a solver's answer, in order.
pub fn literals(answer: &str) -> impl Iterator<Item = Bits> {
    answer.split(['(', ')', ' ', '\n']).filter_map(|word| {
        let (digits, bits) = match word {
            "true" => ("1", 1),
            "false" => ("0", 1),
            _ => word.strip_prefix("#x").map(|hex| (hex, 4)).or_else(|| Some((word.strip_prefix("#b")?, 1)))?,
        };
        Some(Bits::from_big(BigInt::parse_bytes(digits.as_bytes(), 1 << bits)?, digits.len() as u32 * bits))
    })
}

impl Formula {
    /// Asserts that `goal` holds whatever the `bound` variables are.
    pub fn new(terms: &Terms, goal: Term, bound: &[Term]) -> Self {
        let cone = terms.cone([goal]);
        let names = Names(cone.iter().enumerate().map(|(number, term)| (*term, number)).collect());
        let mut formula = Self { text: String::new(), variables: Vec::new(), is_plain: true };
        let (mut functions, mut binders, mut body, mut depth) = (FxHashMap::default(), String::new(), String::new(), 0);
        for &term in &cone {
            let (Some(node), name) = (terms.node(term), names.of(term)) else { continue };
            let value = match node.op {
                Op::Unknown(_) if bound.contains(&term) => {
                    _ = write!(binders, "({name} {})", sort(node.width));
                    continue;
                }
                Op::Unknown(_) if node.args.is_empty() => {
                    _ = writeln!(formula.text, "(declare-const {name} {})", sort(node.width));
                    formula.variables.push((term, name));
                    continue;
                }
                Op::Unknown(function) => {
                    let sorts: Vec<_> = node.args.iter().map(|arg| sort(arg.width())).collect();
                    let signature = format!("({}) {}", sorts.join(" "), sort(node.width));
                    let function = functions.entry((function, signature)).or_insert_with_key(|(_, signature)| {
                        // The text is also what the diagrams' answers are kept by.
                        let commutes = terms.name(term).is_some_and(|name| name.starts_with(super::COMMUTING));
                        let remark = if commutes { " ; commutes" } else { "" };
                        _ = writeln!(formula.text, "(declare-fun f{name} {signature}){remark}");
                        format!("f{name}")
                    });
                    names.apply(function, node, Names::of)
                }
                _ => names.operation(node),
            };
            formula.is_plain &= !matches!(node.op, Op::Unknown(_) | Op::Float(_));
            _ = writeln!(body, "(let (({name} {value}))");
            depth += 1;
        }
        body = format!("{body}{}{}", names.of(goal), ")".repeat(depth));
        if !binders.is_empty() {
            (body, formula.is_plain) = (format!("(forall ({binders}) {body})"), false);
        }
        _ = writeln!(formula.text, "(assert {body})");
        formula
    }
}

struct Names(FxHashMap<Term, usize>);

impl Names {
    fn of(&self, term: Term) -> String {
        term.known().map_or_else(|| format!("t{}", self.0[&term]), literal)
    }

    fn vector(&self, term: Term) -> String {
        if term.width() == 1 { format!("(ite {} #b1 #b0)", self.of(term)) } else { self.of(term) }
    }

    fn float(&self, term: Term) -> String {
        format!("({} {})", to_float("to_fp", term.width()), self.of(term))
    }

    fn apply(&self, head: &str, node: &Node, spell: fn(&Self, Term) -> String) -> String {
        format!("({head} {})", node.args.iter().map(|arg| spell(self, *arg)).collect::<Vec<_>>().join(" "))
    }

    fn operation(&self, node: &Node) -> String {
        let on_vectors = |head: &str| self.apply(head, node, Self::vector);
        let vector = match node.op {
            Op::Ite => return self.apply("ite", node, Self::of),
            Op::Equal => return self.apply("=", node, Self::of),
            Op::Below => return on_vectors("bvult"),
            Op::Less => return on_vectors("bvslt"),
            Op::Not | Op::And | Op::Or | Op::Xor if node.width == 1 => {
                return self.apply(&format!("{:?}", node.op).to_lowercase(), node, Self::of);
            }
            Op::Extract(offset) => on_vectors(&format!("(_ extract {} {offset})", offset + node.width - 1)),
            Op::Concat => format!("(concat {} {})", self.vector(node.args[1]), self.vector(node.args[0])),
            Op::SignExtend => on_vectors(&format!("(_ sign_extend {})", node.width - node.args[0].width())),
            Op::Float(op) => self.float_operation(op, node),
            op => on_vectors(&format!("bv{op:?}").to_lowercase()),
        };
        if node.width == 1 { format!("(= {vector} #b1)") } else { vector }
    }

    fn float_operation(&self, op: FloatOp, node: &Node) -> String {
        let result = match op {
            FloatOp::ToInteger { signed } => {
                let head = format!("(_ fp.to_{}bv {}) RTZ", if signed { 's' } else { 'u' }, node.width);
                return self.apply(&head, node, Self::float);
            }
            FloatOp::FromInteger { signed } => {
                let head = to_float(if signed { "to_fp" } else { "to_fp_unsigned" }, node.width);
                format!("({head} RNE {})", self.vector(node.args[0]))
            }
            FloatOp::Convert => self.apply(&format!("{} RNE", to_float("to_fp", node.width)), node, Self::float),
            op => self.apply(&format!("{} RNE", format!("fp.{op:?}").to_lowercase()), node, Self::float),
        };
        let nan = FloatFormat::of(node.width).map_or_else(String::new, |format| literal(format.quiet_nan()));
        format!("(let ((r {result})) (ite (fp.isNaN r) {nan} (fp.to_ieee_bv r)))")
    }
}

fn to_float(head: &str, width: u32) -> String {
    let precision = FloatFormat::of(width).map_or(0, |format| format.fraction + 1);
    format!("(_ {head} {} {precision})", width - precision)
}
