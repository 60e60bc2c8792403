//! A function being written, one pattern at a time.

use combine_dsl::program::{Expr, OperandKind};
use combine_dsl::semantics::{Def, Graph, Instance, Listing, Term, Value};
use combiner_runtime::{Bits, Ty};
use rustc_hash::FxHashMap;

use super::operands::Operands;
use super::{Catalog, Genes, Mould};

/// How many instructions may stand, one behind another, behind an operand of a pattern.
const MAX_DEPTH: u8 = 2;

/// A register's name, without the `%`, and its type.
type Register = (String, Ty);

/// Why an instance is added.
#[derive(Clone, Copy)]
enum Role<'r> {
    Pattern,
    Defines(&'r Register),
    Reads(&'r Register),
}

/// A function's body. Its arguments come from `INPUT` and its results go to `OUTPUT`, which no rule knows.
pub struct Sketch<'g> {
    catalog: &'g Catalog,
    genes: &'g mut Genes,
    inputs: Vec<Register>,
    lines: Vec<String>,
    /// What the current block has yet to hand to `OUTPUT`.
    outputs: Vec<String>,
    /// The registers that the next instruction may read.
    pool: Vec<Register>,
    constants: Vec<Bits>,
}

impl<'g> Sketch<'g> {
    /// An empty function.
    pub fn new(catalog: &'g Catalog, genes: &'g mut Genes) -> Self {
        let (inputs, lines, outputs, pool, constants) = Default::default();
        Self { catalog, genes, inputs, lines, outputs, pool, constants }
    }

    /// Adds an instance of a pattern, unless no types suit it. `key` starts the names of its registers and choices.
    pub fn add(&mut self, mould: &Mould<'_>, key: &str) -> Option<()> {
        self.place(mould, key, Role::Pattern, 0)
    }

    fn place(&mut self, mould: &Mould<'_>, key: &str, role: Role<'_>, depth: u8) -> Option<()> {
        let program = mould.shape.program;
        let mut kinds = mould.variant().pattern.iter().flat_map(|matched| &program[matched.opcode].operands);
        if kinds.any(|operand| matches!(operand.kind, OperandKind::Block | OperandKind::Incoming)) {
            return None;
        }
        let opcode = &program[mould.variant().root().opcode];
        let source =
            opcode.operands.iter().skip(opcode.results).position(|operand| operand.kind == OperandKind::Register);
        let fixed = match role {
            Role::Pattern => None,
            Role::Defines((_, ty)) => Some((0, *ty)),
            Role::Reads((_, ty)) => Some((opcode.operands[opcode.results + source?].type_index, *ty)),
        };
        let (mut graph, instance) = mould.cast(self.genes, key, fixed)?;
        let root = graph.insts.last()?;
        let results: Vec<_> = root.results(&program[root.opcode]).map(|reg| reg.id).collect();
        let mut names = names(mould, &graph, &instance, key, depth == 0);
        let given = match role {
            Role::Pattern => None,
            Role::Defines((name, _)) => Some((*results.first()?, name.clone())),
            Role::Reads((name, _)) => Some((root.sources(opcode).next()?.id, name.clone())),
        };
        names.extend(given.clone());
        for id in (0..graph.regs.len()).filter(|id| given.as_ref().is_none_or(|(given, _)| given != id)) {
            if let ((ty, def @ Def::Input), Some(name)) = (&mut graph.regs[id], names.get_mut(&id)) {
                self.supply(id, name, *ty, def, depth, !key.is_empty());
            }
        }
        let values = Operands::choose(program, &graph, self.genes, key, &mut self.constants);
        let mut value = |term: Term| term.known().or(values.get(&term).copied()).unwrap_or(Bits::zero(term.width()));
        let mut listing = Listing::new(program, &graph, &mut value);
        // The listing's own names start with `t`, and must not clash with another listing's.
        listing.names = names.iter().map(|(id, name)| (*id, format!("\0{name}"))).collect();
        listing.instruction(graph.insts.len() - 1);
        let lines = listing.lines.iter().filter(|line| !line.ends_with("COPY $noreg"));
        self.lines.extend(
            lines.map(|line| line.replace("%t", &format!("%{key}lane")).replace('\0', "") + unsized_accesses(line)),
        );
        for (id, (ty, _)) in graph.regs.iter().enumerate() {
            let register = (names[&id].clone(), *ty);
            if depth == 0 {
                self.read_again(mould, &register, results.contains(&id), results.len() > 1);
            } else if matches!(role, Role::Reads(_)) && results.contains(&id) {
                self.outputs.push(register.0.clone());
            }
            self.pool.push(register);
        }
        Some(())
    }

    /// Decides where an operand comes from: an argument, an earlier register, a constant or an instruction.
    fn supply(&mut self, id: usize, name: &mut String, ty: Ty, def: &mut Def, depth: u8, is_chained: bool) {
        let register = (name.clone(), ty);
        let percent = if depth > 0 {
            25
        } else if is_chained {
            60
        } else {
            45
        };
        if let Some(mut rng) = self.genes.draw(&format!("source {name}"), percent) {
            let earlier: Vec<_> = self.pool.iter().filter(|(_, own)| *own == ty).collect();
            match rng.u8(..if is_chained && depth == 0 { 20 } else { 12 }) {
                0 | 12.. if !earlier.is_empty() => return name.clone_from(&earlier[rng.usize(..earlier.len())].0),
                0..=2 => {
                    // A term that the graph does not hold yet. It is only a key for its value.
                    let lane = Term::Open { id: u32::MAX - 1 - id as u32, width: ty.bits() };
                    let is_float = rng.u8(..4) == 0 && !ty.is_pointer();
                    return *def = Def::Constant { lanes: vec![lane; ty.lanes() as usize].into(), is_float };
                }
                choice if depth < MAX_DEPTH => {
                    let catalog = self.catalog;
                    let moulds = if matches!(choice, 3..=9) { &catalog.providers } else { &catalog.opcodes };
                    for mould in (0..3).filter_map(|_| rng.choice(moulds)) {
                        if self.place(mould, &format!("{name}_"), Role::Defines(&register), depth + 1).is_some() {
                            return;
                        }
                    }
                }
                _ => {}
            }
        }
        self.pool.push(register.clone());
        self.inputs.push(register);
    }

    /// Gives a register of a pattern the uses that lie outside it.
    fn read_again(
        &mut self,
        mould: &Mould<'_>,
        register @ (name, ty): &Register,
        is_result: bool,
        may_go_unused: bool,
    ) {
        let Some(mut rng) = self.genes.draw(&format!("use {name}"), if is_result { 25 } else { 12 }) else {
            return self.outputs.extend(is_result.then(|| name.clone()));
        };
        match rng.u8(..5) {
            _ if is_result && may_go_unused => {}
            0 | 1 if ty.is_pointer() && !ty.is_vector() => {
                let space = ty.address_space();
                self.lines.push(format!("%{name}_loaded:_(s32) = G_LOAD %{name} :: (load (s32), addrspace {space})"));
                self.outputs.push(format!("{name}_loaded"));
            }
            0 if !ty.is_scalable() => {
                self.inputs.push((format!("{name}_home"), Ty::pointer(0, 64)));
                self.lines.push(format!("G_STORE %{name}, %{name}_home :: (store ({ty}))"));
            }
            1 | 2 => {
                // A guard that asks about users names their opcodes, unless it is an extern.
                let (catalog, mut named) = (self.catalog, Vec::from_iter(mould.shape.program.opcode("G_ADD")));
                for guard in mould.variant().step_exprs() {
                    guard.walk(&mut |part| {
                        named.extend(if let Expr::Opcode(opcode) = part { Some(*opcode) } else { None })
                    });
                }
                let user = rng
                    .choice(named)
                    .and_then(|named| catalog.opcodes.iter().find(|user| user.variant().root().opcode == named));
                if user
                    .and_then(|user| self.place(user, &format!("{name}_user_"), Role::Reads(register), MAX_DEPTH))
                    .is_none()
                {
                    self.outputs.push(name.clone());
                }
            }
            _ => self.outputs.push(name.clone()),
        }
    }

    fn end_block(&mut self) {
        if !self.outputs.is_empty() {
            self.lines.push(format!("OUTPUT %{}", std::mem::take(&mut self.outputs).join(", %")));
        }
    }

    /// Adds a block that control may pass by, or go round, and then the block after it, with a phi.
    pub(super) fn side_block(&mut self, loops: bool, fill: impl FnOnce(&mut Self)) {
        let Some((outer, ty)) = self.pool.last().cloned() else { return };
        let latest = |this: &Self, ty| this.pool.iter().rfind(|(_, own)| *own == ty).map(|(name, _)| name.clone());
        let (flag, known) = (Ty::scalar(1), self.pool.len());
        let condition = latest(self, flag).unwrap_or_else(|| {
            self.inputs.push(("enters".into(), flag));
            "enters".into()
        });
        self.end_block();
        self.lines.insert(0, "bb.0:".into());
        self.lines.extend([format!("G_BRCOND %{condition}, %bb.1"), "G_BR %bb.2".into(), "bb.1:".into()]);
        let start = self.lines.len();
        self.pool.extend(loops.then(|| ("carried".into(), ty)));
        fill(self);
        self.end_block();
        let inner = latest(self, ty).unwrap_or_default();
        let phi = |name| format!("%{name}:_({ty}) = G_PHI %{outer}, %bb.0, %{inner}, %bb.1");
        if loops {
            self.lines.insert(start, phi("carried"));
            self.lines.extend(["%again:_(s1) = INPUT".into(), "G_BRCOND %again, %bb.1".into()]);
        }
        self.lines.extend(["G_BR %bb.2".into(), "bb.2:".into(), phi("joined")]);
        self.pool.truncate(known);
        self.pool.push(("joined".into(), ty));
        self.outputs.push("joined".into());
    }

    /// The lines, with every register on `bank`.
    pub fn finish(mut self, bank: &str) -> Vec<String> {
        self.end_block();
        if !self.inputs.is_empty() {
            let inputs: Vec<_> = self.inputs.iter().map(|(name, ty)| format!("%{name}:_({ty})")).collect();
            let at = usize::from(self.lines.first().is_some_and(|line| line == "bb.0:"));
            self.lines.insert(at, inputs.join(", ") + " = INPUT");
        }
        self.lines.into_iter().map(|line| line.replace(":_(", &format!(":{bank}("))).collect()
    }
}

/// A distinct name for each register of the graph: if `uses_own`, the one that the rule has for it.
fn names(mould: &Mould<'_>, graph: &Graph, instance: &Instance, key: &str, uses_own: bool) -> FxHashMap<usize, String> {
    let mut names = FxHashMap::default();
    let vars = mould.variant().frame.vars.iter().zip(&instance.vars).filter(|_| uses_own);
    for (name, value) in vars.filter_map(|(var, value)| Some((var.name.strip_prefix('$')?, value))) {
        for (index, reg) in value.regs().enumerate() {
            let name =
                if matches!(value, Value::List(_)) { format!("{key}{name}{index}") } else { format!("{key}{name}") };
            let is_word = name.starts_with(char::is_alphabetic) && !name[key.len()..].contains('_');
            if is_word && !names.values().any(|taken| *taken == name) {
                names.entry(reg.id).or_insert(name);
            }
        }
    }
    for id in 0..graph.regs.len() {
        names.entry(id).or_insert_with(|| format!("{key}r{id}"));
    }
    names
}

/// The memory operands that a copy or a fill must have.
fn unsized_accesses(line: &str) -> &'static str {
    match line.split(' ').next() {
        Some("G_MEMCPY" | "G_MEMCPY_INLINE" | "G_MEMMOVE") => " :: (store (s8)), (load (s8))",
        Some("G_MEMSET" | "G_BZERO") => " :: (store (s8))",
        _ => "",
    }
}
