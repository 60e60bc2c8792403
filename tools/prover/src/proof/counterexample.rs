//! A counterexample, written for the author of the rule.

use std::fmt::Write;

use combine_dsl::program::{Sort, Var};
use combine_dsl::semantics::{Def, Evaluator, FloatFormat, Int, Lane, Listing, Open, Term, Typing, Typings, Value};
use combine_values::{Bits, float};
use rustc_hash::FxHashMap;

use super::claim::{Claim, Place};
use super::reader::Side;
use crate::solver::Model;

struct Writer<'a> {
    evaluator: &'a Evaluator<'a, Open>,
    model: &'a Model,
    names: FxHashMap<usize, String>,
    shows_floats: bool,
}

/// The pattern's names for its registers, as MIR can spell them.
pub fn register_names(variant: &combine_dsl::program::Variant, vars: &[Value]) -> FxHashMap<usize, String> {
    let mut names = FxHashMap::<usize, String>::default();
    for (var, value) in variant.frame.vars.iter().zip(vars) {
        for (index, reg) in value.regs().enumerate() {
            let bare = var.name.trim_start_matches('$');
            let mut name = if var.sort == Sort::Reg { bare.to_owned() } else { format!("{bare}{index}") };
            // A listing numbers its own registers `t1`, `t2`, ...
            let is_reserved = |name: &str| name.trim_start_matches('t').parse::<u32>().is_ok();
            while is_reserved(&name) || names.values().any(|taken| *taken == name) {
                name = format!("{name}_{}", reg.id);
            }
            names.entry(reg.id).or_insert(name);
        }
    }
    names
}

/// The types, the inputs, each value before and after, and the MIR.
pub fn explain(
    evaluator: &Evaluator<'_, Open>,
    typings: &Typings<'_>,
    typing: &Typing,
    claim: &Claim,
    model: &Model,
) -> String {
    let Evaluator { program, graph, terms, world, .. } = evaluator;
    let shows_floats =
        graph.insts.iter().any(|inst| program[inst.opcode].operands.iter().any(|operand| operand.is_float));
    let mut writer =
        Writer { evaluator, model, names: register_names(typings.variant, &claim.instance.vars), shows_floats };
    let mut value = |term| model.value(terms, term);
    let mut listing = Listing::new(program, graph, &mut value);
    listing.names = std::mem::take(&mut writer.names);
    listing.instruction(claim.instance.inst(typings.variant.root()));
    let before = std::mem::take(&mut listing.lines);
    for (old, new) in &claim.replacements {
        let (old, new) = (listing.register(old.id), listing.register(new.id));
        listing.lines.push(format!("; {new} replaces {old}"));
    }
    (claim.first_built..graph.insts.len())
        .filter(|inst| program[graph.insts[*inst].opcode].results == 0)
        .for_each(|inst| listing.instruction(inst));
    writer.names = listing.names;

    let mut text = format!("at {}\n", typings.describe(typing));
    for call in world.calls.iter().filter(|call| model.holds(terms, call.is_answered)) {
        let name_opcode = |(arg, parameter): (&Value, &Var)| match (arg, &parameter.sort) {
            (Value::Int(Int::Known(opcode)), Sort::Opcode) => program.opcodes[*opcode as usize].name.clone(),
            _ => writer.values(std::slice::from_ref(arg)),
        };
        let args: Vec<_> = call.args.iter().zip(&program[call.function].frame.vars).map(name_opcode).collect();
        let (args, results) = (args.join(", "), writer.values(&call.results));
        _ = writeln!(text, "where {}({args}) is {results}", program[call.function].name);
    }
    text += "\nname: counterexample\nbody: |\n  bb.0:\n";
    before.iter().for_each(|line| _ = writeln!(text, "    {}", writer.annotate(line, claim, Side::Source)));
    text += "\nbecomes\n";
    listing.lines.iter().for_each(|line| _ = writeln!(text, "    {}", writer.annotate(line, claim, Side::Target)));
    text.push('\n');
    if let Some((_, fault)) = claim.faults.iter().find(|(when, _)| model.holds(terms, *when)) {
        return text + &format!("the new code {fault}");
    }
    let mut places: Vec<_> = claim.outputs.iter().map(|output| output.place).collect();
    places.dedup();
    for place in places {
        let outputs = claim.outputs.iter().filter(|output| output.place == place);
        let (source, target): (Vec<_>, Vec<_>) = outputs.map(|output| (output.source, output.target)).unzip();
        let (name, lanes) = match place {
            Place::Register(reg) => (format!("%{}", writer.names[&reg]), graph.regs[reg].0.lanes() as usize),
            Place::Memory => ("the memory".into(), source.len()),
            Place::Address => ("the address".into(), source.len()),
            Place::Operand => ("what the root acts on".into(), source.len()),
        };
        let seen: Vec<_> = target.chunks(lanes).map(|lanes| writer.lanes(lanes)).collect();
        _ = writeln!(
            text,
            "{name} was {}, and is now {}",
            writer.lanes(&source[..lanes]),
            seen.join(" at one use and ")
        );
    }
    if !claim.choices.is_empty() {
        text += "no other pick of undefined values makes the old code do that";
    }
    text.trim_end().to_owned()
}

impl Writer<'_> {
    /// A line of MIR, with the values of the registers that it defines.
    fn annotate(&self, line: &str, claim: &Claim, side: Side) -> String {
        let defined = line.split_once(" = ").map_or("", |(results, _)| results);
        let results = defined.split(", ").filter_map(|result| {
            let name = result.split(':').next()?.strip_prefix('%')?;
            let (&reg, _) = self.names.iter().find(|(_, known)| *known == name)?;
            let (uses, def) = (claim.uses.get(reg)?, &self.evaluator.graph.regs[reg].1);
            let own = uses.iter().find(|(by, _)| *by == side).filter(|_| *def != Def::Input);
            let mut values: Vec<_> =
                own.map_or(&uses[..], std::slice::from_ref).iter().map(|(_, lanes)| self.lanes(lanes)).collect();
            values.dedup();
            let undefined = if values.len() > 1 { "undef, seen as " } else { "" };
            (!values.is_empty() && !matches!(def, Def::Constant { .. }))
                .then(|| format!("{undefined}{}", values.join(" and ")))
        });
        let results: Vec<_> = results.collect();
        if results.is_empty() { line.to_owned() } else { format!("{line:<56} ; {}", results.join(", ")) }
    }

    fn lanes(&self, lanes: &[Lane]) -> String {
        let lane = |lane: &Lane| {
            if self.model.holds(&self.evaluator.terms, lane.poison) { "poison".into() } else { self.number(lane.value) }
        };
        let all = lanes.iter().map(lane).collect::<Vec<_>>().join(", ");
        if lanes.len() == 1 { all } else { format!("<{all}>") }
    }

    fn number(&self, term: Term) -> String {
        let bits: Bits = self.model.value(&self.evaluator.terms, term);
        match FloatFormat::of(bits.width()).and_then(|_| float::convert(bits, 64)).filter(|_| self.shows_floats) {
            Some(double) => format!("{:#x} ({:?})", bits.low(), f64::from_bits(double.low() as u64)),
            None if bits.is_negative() && bits.width() > 1 => {
                format!("{:#x} ({})", bits.to_big(), bits.to_signed_big())
            }
            None => bits.to_big().to_string(),
        }
    }

    fn values(&self, values: &[Value]) -> String {
        let value = |value: &Value| match value {
            Value::Bits(term) if term.width() == 1 => self.model.holds(&self.evaluator.terms, *term).to_string(),
            Value::Bits(term) => self.number(*term),
            Value::Int(Int::Known(value)) => value.to_string(),
            Value::Int(Int::Open(term, ..)) => {
                self.model.value(&self.evaluator.terms, *term).to_signed_big().to_string()
            }
            Value::Type(ty) => ty.to_string(),
            Value::Text(text) => format!("{text:?}"),
            Value::Reg(reg) => self.names.get(&reg.id).map_or("another register".into(), |name| format!("%{name}")),
            Value::List(items) => format!("[{}]", self.values(items)),
            Value::Inst(_) | Value::Unset => "_".into(),
        };
        values.iter().map(value).collect::<Vec<_>>().join(", ")
    }
}
