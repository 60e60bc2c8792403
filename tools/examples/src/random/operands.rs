//! Values for what an instance of a pattern leaves open: constants, immediates, predicates, masks and flags.

use combine_dsl::Program;
use combine_dsl::program::OperandKind;
use combine_dsl::semantics::{Def, Graph, Instruction, Int, Term, Value};
use combiner_runtime::{Bits, Predicate, float};
use fastrand::Rng;
use gicombine_prover::sample::interesting;
use rustc_hash::FxHashMap;

use super::Genes;

const FLOATS: &[f64] =
    &[1e-40f32 as f64, f32::MIN_POSITIVE as f64, 0.0, -0.0, 1.0, -1.0, 2.0, 0.5, 4.0, 3.0, f64::INFINITY];

pub struct Operands<'g> {
    genes: &'g mut Genes,
    key: &'g str,
    /// The constants so far, which later ones are often related to.
    constants: &'g mut Vec<Bits>,
    /// The widths of the pattern's registers, which constants are often related to as well.
    widths: Vec<u32>,
    values: FxHashMap<Term, Bits>,
}

impl<'g> Operands<'g> {
    /// A value for each open term that the graph's instructions and constants hold.
    pub fn choose(
        program: &Program,
        graph: &Graph,
        genes: &'g mut Genes,
        key: &'g str,
        constants: &'g mut Vec<Bits>,
    ) -> FxHashMap<Term, Bits> {
        let widths = graph.regs.iter().map(|(ty, _)| ty.bits()).chain([8, 16, 32]).collect();
        let mut this = Self { genes, key, constants, widths, values: FxHashMap::default() };
        for (id, (ty, def)) in graph.regs.iter().enumerate() {
            let Def::Constant { lanes, is_float } = def else { continue };
            let first = this.constant(&format!("constant {id}"), ty.bits(), *is_float);
            for (index, lane) in lanes.iter().enumerate() {
                this.set(*lane, |this| {
                    let own = (index > 0).then(|| this.draw(&format!("constant {id} {index}"), 10)).flatten();
                    own.map_or(first, |mut rng| interesting(&mut rng, ty.bits()))
                });
            }
        }
        graph.insts.iter().enumerate().for_each(|(index, inst)| this.instruction(program, index, inst));
        this.values
    }

    fn draw(&mut self, what: &str, percent: u8) -> Option<Rng> {
        self.genes.draw(&format!("{}{what}", self.key), percent)
    }

    fn set(&mut self, term: Term, value: impl FnOnce(&mut Self) -> Bits) {
        if term.known().is_none() && !self.values.contains_key(&term) {
            let value = value(self);
            self.values.insert(term, value);
        }
    }

    fn set_int(&mut self, int: Int, value: impl FnOnce(&mut Self) -> i128) {
        if let Int::Open(term, ..) = int {
            self.set(term, |this| Bits::from_signed(value(this), term.width()));
        }
    }

    fn constant(&mut self, what: &str, width: u32, is_float: bool) -> Bits {
        let number = |value: i128| Bits::from_signed(value, width);
        let literal = |value: f64| float::literal(value, width).filter(|_| is_float);
        let plain = 3 + 2 * self.constants.len() as i128;
        let constant = match self.draw(what, 90) {
            None => literal(plain as f64).unwrap_or(number(plain)),
            Some(mut rng) => match (rng.u8(..10), rng.choice(self.constants.iter()).map(|other| other.sext(width))) {
                (0..=2, Some(other)) => {
                    let whole = number(*rng.choice(&[8, 16, 32, 32, 64]).unwrap_or(&0));
                    let related = [other, other, !other, -other, other + number(1), other - number(1), whole - other];
                    related[rng.usize(..related.len())]
                }
                (3..=7, _) if is_float => literal(FLOATS[rng.usize(..FLOATS.len())]).unwrap_or(number(0)),
                (3 | 4 | 6, _) => {
                    let count = (self.widths[rng.usize(..self.widths.len())] >> rng.u32(..2)).max(1) - rng.u32(..2);
                    let mask = Bits::mask(count.min(width), width);
                    [number(count.into()), number(count.into()), mask, mask, !mask, mask + number(rng.i128(1..3))]
                        [rng.usize(..6)]
                }
                (5, _) => number(rng.i128(-1..4)),
                _ => interesting(&mut rng, width),
            },
        };
        self.constants.push(constant);
        constant
    }

    fn instruction(&mut self, program: &Program, index: usize, inst: &Instruction) {
        let opcode = &program[inst.opcode];
        for (at, (declared, operand)) in opcode.operands.iter().zip(&inst.operands).enumerate() {
            let what = format!("operand {index} {at}");
            match declared.kind {
                kind @ (OperandKind::Constant | OperandKind::Float) => {
                    self.set(operand.bits(), |this| {
                        this.constant(&what, operand.bits().width(), kind == OperandKind::Float)
                    });
                }
                OperandKind::Immediate => self.set_int(operand.int(), |this| {
                    let (low, high) = operand.int().range();
                    let any = |mut rng: Rng| [rng.i128(0..4), 1 << rng.u32(..7), rng.i128(0..64)][rng.usize(..3)];
                    this.draw(&what, 80).map_or(8, any).clamp(low, high)
                }),
                OperandKind::Predicate => self.set_int(operand.int(), |this| {
                    let is_integer = opcode.operands.iter().all(|operand| !operand.is_float);
                    let options: Vec<_> = Predicate::all().filter(|option| option.is_integer() == is_integer).collect();
                    let rng = this.draw(&what, 90);
                    options[rng.map_or(usize::from(!is_integer), |mut rng| rng.usize(..options.len()))].code().into()
                }),
                OperandKind::Mask => self.mask(&what, operand.items()),
                _ => {}
            }
        }
        for (flag, is_set) in &inst.flags {
            // Rules often need one flag on all their instructions.
            let keys = [format!("flag {flag:?}"), format!("flag {flag:?} {index}")];
            self.set(*is_set, |this| truth(this.draw(&keys[0], 10).is_some() != this.draw(&keys[1], 5).is_some()));
        }
        if let Some(access) = &inst.access {
            let special = self.draw(&format!("ordering {index}"), 15).map(|mut rng| rng.bool());
            self.set(access.is_atomic, |_| truth(special == Some(true)));
            self.set(access.is_simple, |_| truth(special.is_none()));
            self.set_int(access.align, |this| match this.draw(&format!("align {index}"), 25) {
                Some(mut rng) => 1 << rng.u32(..5),
                None => access.size.div_ceil(8).next_power_of_two().into(),
            });
        }
    }

    /// Mostly one of the regular masks that targets have instructions for, with a few lanes changed.
    fn mask(&mut self, what: &str, picks: &[Value]) {
        let (count, sources) = (picks.len() as i128, picks.first().map_or(1, |pick| pick.int().range().1 + 1).max(1));
        let mut rng = self.draw(what, 100);
        let (family, start, half) =
            rng.as_mut().map_or((0, 1, 0), |rng| (rng.u8(..8), rng.i128(0..sources), rng.i128(0..2)));
        for (pick, lane) in picks.iter().zip(0..) {
            let regular = match family {
                0 => start + lane,
                1 => start,
                2 => half + 2 * lane,
                3 => half * count / 2 + lane / 2 + lane % 2 * sources / 2,
                4 => half + lane / 2 * 2 + lane % 2 * sources / 2,
                5 => lane ^ ((2 << (start % 3)) - 1),
                6 => half * sources / 2 + lane,
                _ => -1,
            };
            self.set_int(pick.int(), |this| {
                let own = this.draw(&format!("{what} {lane}"), (60 / count).clamp(2, 20) as u8);
                own.map_or(regular % sources, |mut rng| rng.i128(-1..sources))
            });
        }
    }
}

fn truth(truth: bool) -> Bits {
    Bits::new(truth.into(), 1)
}
