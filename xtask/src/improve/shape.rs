//! Small trees of integer arithmetic, and how to find them in MIR.

use std::collections::HashMap;
use std::fmt;

/// An opcode, and what it does to values of some width that are kept with their sign extended.
///
/// This only picks the candidates that are worth the prover's time, and the prover uses the real meanings.
#[derive(Clone, Copy)]
pub struct Operation(&'static str, fn(i64, i64, u32) -> Option<i64>);

fn amount(by: i64, width: u32) -> Option<u32> {
    u32::try_from(by).ok().filter(|by| *by < width)
}

pub fn extend(value: i64, width: u32) -> i64 {
    value << (64 - width) >> (64 - width)
}

pub static OPERATIONS: [Operation; 10] = [
    Operation("G_ADD", |a, b, _| Some(a.wrapping_add(b))),
    Operation("G_SUB", |a, b, _| Some(a.wrapping_sub(b))),
    Operation("G_AND", |a, b, _| Some(a & b)),
    Operation("G_OR", |a, b, _| Some(a | b)),
    Operation("G_XOR", |a, b, _| Some(a ^ b)),
    Operation("G_SHL", |a, b, width| Some(a << amount(b, width)?)),
    Operation("G_LSHR", |a, b, width| Some(((a as u64) << (64 - width) >> (64 - width) >> amount(b, width)?) as i64)),
    Operation("G_ASHR", |a, b, width| Some(a >> amount(b, width)?)),
    Operation("G_SEXT_INREG", |a, b, width| Some(extend(a, amount(b, width).filter(|kept| *kept > 0)?))),
    Operation("G_MUL", |a, b, _| Some(a.wrapping_mul(b))),
];

/// A tree. An operation is its index in [`OPERATIONS`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Tree {
    Input(usize),
    Constant(i64),
    Operation(usize, Box<[Tree; 2]>),
}

impl Tree {
    /// The operation on two trees, unless MIR cannot hold that or it would fold.
    pub fn join(operation: usize, left: &Self, right: &Self) -> Option<Self> {
        let is_constant = |tree: &Self| matches!(tree, Self::Constant(_));
        let takes_immediate = OPERATIONS[operation].0 == "G_SEXT_INREG";
        let is_useful = if is_constant(right) { !is_constant(left) } else { !takes_immediate };
        is_useful.then(|| Self::Operation(operation, Box::new([left.clone(), right.clone()])))
    }

    /// The value for these inputs, unless it is poison.
    pub fn value(&self, inputs: &[i64], width: u32) -> Option<i64> {
        let value = match self {
            Self::Input(index) => inputs[*index],
            Self::Constant(value) => *value,
            Self::Operation(operation, sides) => {
                OPERATIONS[*operation].1(sides[0].value(inputs, width)?, sides[1].value(inputs, width)?, width)?
            }
        };
        Some(extend(value, width))
    }

    pub fn operations(&self) -> usize {
        match self {
            Self::Operation(_, sides) => 1 + sides[0].operations() + sides[1].operations(),
            _ => 0,
        }
    }

    pub fn leaves(&self) -> Vec<Self> {
        match self {
            Self::Operation(_, sides) => [sides[0].leaves(), sides[1].leaves()].concat(),
            leaf => vec![leaf.clone()],
        }
    }

    /// The tree as an instruction of a rule, whose result is `result`.
    pub fn defining(&self, result: &str) -> String {
        match self {
            Self::Input(_) => format!("replace {result} with {self}"),
            Self::Constant(_) => format!("(G_CONSTANT {result}, {self})"),
            Self::Operation(operation, sides) => {
                format!("({} {result}, {}, {})", OPERATIONS[*operation].0, sides[0], sides[1])
            }
        }
    }
}

impl fmt::Display for Tree {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Input(index) => write!(out, "${}", ["x", "y", "z", "w"][*index]),
            Self::Constant(value) => write!(out, "#{value}"),
            Self::Operation(operation, sides) => {
                write!(out, "({} {}, {})", OPERATIONS[*operation].0, sides[0], sides[1])
            }
        }
    }
}

/// One function's constants and arithmetic.
#[derive(Default)]
pub struct Dataflow<'m> {
    constants: HashMap<&'m str, i64>,
    /// For each register: its width, its operation, and the operands as they are spelled.
    operations: HashMap<&'m str, (u32, usize, [&'m str; 2])>,
    mentions: HashMap<&'m str, usize>,
}

fn register(word: &str) -> &str {
    word.trim().split([':', '(', ',']).next().unwrap_or_default()
}

impl<'m> Dataflow<'m> {
    pub fn read(body: &'m str) -> Self {
        let mut flow = Self::default();
        for line in body.lines() {
            line.split(' ').map(register).for_each(|name| *flow.mentions.entry(name).or_default() += 1);
            flow.read_definition(line);
        }
        flow
    }

    fn read_definition(&mut self, line: &'m str) -> Option<()> {
        let (result, rest) = line.split_once(" = ")?;
        let width = result.split_once("(s")?.1.strip_suffix(')')?.parse().ok().filter(|width| *width <= 64)?;
        let (opcode, operands) = rest[rest.find("G_")?..].split_once(' ')?;
        if opcode == "G_CONSTANT" {
            self.constants.insert(register(result), operands.split_once(' ')?.1.parse().ok()?);
        } else {
            let operation = OPERATIONS.iter().position(|known| known.0 == opcode)?;
            let operands = <[_; 2]>::from(operands.split_once(", ")?).map(register);
            self.operations.insert(register(result), (width, operation, operands));
        }
        Some(())
    }

    /// The width and the tree of every group of two or three instructions whose inner results have no other use.
    pub fn shapes(&self) -> impl Iterator<Item = (u32, Tree)> {
        let grown = self.operations.iter().flat_map(move |(name, (width, ..))| {
            [2, 3].map(|size| (*width, size, self.grow(name, &mut { size }, &mut Vec::new(), true)))
        });
        grown.filter(|(_, size, tree)| tree.operations() == *size).map(|(width, _, tree)| (width, tree))
    }

    fn grow(&self, name: &'m str, room: &mut usize, inputs: &mut Vec<&'m str>, is_root: bool) -> Tree {
        if let Some(value) = self.constants.get(name).copied().or(name.parse().ok()) {
            return Tree::Constant(value);
        }
        // A register that is defined once and read once is mentioned twice.
        if let Some((_, operation, sides)) =
            self.operations.get(name).filter(|_| *room > 0 && (is_root || self.mentions[name] == 2))
        {
            *room -= 1;
            return Tree::Operation(*operation, Box::new(sides.map(|side| self.grow(side, room, inputs, false))));
        }
        Tree::Input(inputs.iter().position(|known| *known == name).unwrap_or_else(|| {
            inputs.push(name);
            inputs.len() - 1
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::Dataflow;

    #[test]
    fn a_shape_stops_at_a_register_with_another_use() {
        let body = "%1:_(s32) = G_CONSTANT i32 3\n%2:_(s32) = nuw G_SHL %0, %1(s32)\n%3:_(s32) = G_ADD %2, %0\n";
        let shapes = |body| Dataflow::read(body).shapes().map(|(_, tree)| tree.to_string()).collect::<Vec<_>>();
        assert_eq!(shapes(body), ["(G_ADD (G_SHL $x, #3), $x)"]);
        assert!(shapes(&format!("{body}$w0 = COPY %2(s32)")).is_empty());
    }
}
