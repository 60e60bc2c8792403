//! What must be true of one variant at one typing.

use std::rc::Rc;

use combine_dsl::program::Variant;
use combine_dsl::semantics::{Answer, Evaluator, ExternCall, Instance, Lane, Open, Reg, Term, Terms, Value};
use combine_values::Flags;

use super::reader::{Choice, Reader, Side};

/// The flags that allow a different result, and whose freedom the meanings do not spell out.
const PERMISSIONS: Flags = Flags::ARCP.union(Flags::CONTRACT).union(Flags::AFN).union(Flags::REASSOC);
/// How many combinations of uses a contract is stated for, before only like-numbered uses are paired.
const MAX_COMBINATIONS: usize = 16;

/// Whenever the rule fires, the matched code has choices that make it do what the new code does.
pub struct Claim {
    /// When the rule fires.
    pub fires: Term,
    /// What is true of every real input, whatever the choices.
    pub facts: Term,
    /// When the matched code has undefined behaviour.
    pub source_traps: Term,
    /// What the new code must not do, each with when it does.
    pub faults: Vec<(Term, &'static str)>,
    /// What the two must agree on.
    pub outputs: Vec<Output>,
    /// What the matched code may choose.
    pub choices: Vec<Choice>,
    /// What the new code and the surroundings choose.
    pub foreign_choices: Vec<Term>,
    /// Each use of each register.
    pub uses: Vec<Vec<(Side, Rc<[Lane]>)>>,
    /// The root's results with their replacements.
    pub replacements: Vec<(Reg, Reg)>,
    /// The pattern's variables.
    pub instance: Instance,
    /// Whether the root negates a float, and so what is chosen before it.
    pub negates: bool,
    /// The index of the first new instruction.
    pub first_built: usize,
}

/// A lane that the matched code and the new code both give.
pub struct Output {
    /// Where it is.
    pub place: Place,
    /// The matched code's.
    pub source: Lane,
    /// The new code's.
    pub target: Lane,
    /// Whether anything looks at it.
    pub matters: Term,
}

/// Where an output is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// In this register.
    Register(usize),
    /// In the memory that is written.
    Memory,
    /// It is the address of a new access.
    Address,
    /// It is an operand of an instruction with no result.
    Operand,
}

impl Output {
    /// The outputs for two lists of lanes.
    pub fn pairs(place: Place, source: &[Lane], target: &[Lane], matters: Term) -> Vec<Self> {
        source.iter().zip(target).map(|(&source, &target)| Self { place, source, target, matters }).collect()
    }

    /// When the new lane is no refinement of the old one.
    pub fn differs(&self, terms: &mut Terms) -> Term {
        let is_same = terms.equal(self.source.value, self.target.value);
        let is_good = terms.unless(is_same, self.target.poison);
        let is_fine = terms.or(is_good, self.source.poison);
        terms.unless(self.matters, is_fine)
    }
}

impl Claim {
    /// The claim for a variant whose pattern is in the evaluator's graph.
    pub fn new(evaluator: &mut Evaluator<'_, Open>, variant: &Variant, instance: Instance) -> Answer<Self> {
        let (first_built, root) = (evaluator.graph.insts.len(), instance.inst(variant.root()));
        let replacements = evaluator.guard(variant, &instance, |evaluator| evaluator.rewrite(variant, &instance))?;
        let mut reader = Reader::new(evaluator, root, first_built);

        // The new code goes first, since the matched code chooses among the values that it saw.
        let is_once = reader.opcode(root).is_once;
        let mut targets = Vec::new();
        for (index, (_, new)) in replacements.iter().enumerate() {
            for _ in 0..if is_once { 2 } else { 1 } {
                targets.push((index, reader.read(new.id, Side::Target)?));
            }
        }
        let effects = reader.new_effects()?;
        let calls = reader.evaluator.world.calls.clone();
        for call in calls.iter().rev().filter(|call| gives_register(call)) {
            state_origin(&mut reader, call)?;
        }
        reader.settle_matched_freezes()?;

        let mut outputs = reader.compare_effects(&effects)?;
        for (index, (old, _)) in replacements.iter().enumerate() {
            let source = reader.read(old.id, Side::Source)?;
            let asks_if_unused = |call: &&ExternCall| {
                reader.evaluator.program[call.function].name == "unused" && call.args == [Value::Reg(old.clone())]
            };
            let is_unused = calls.iter().find(asks_if_unused).map_or(false.into(), |call| call.results[0].bits());
            let matters = reader.evaluator.terms.not(is_unused);
            for (_, target) in targets.iter().filter(|(result, _)| *result == index) {
                outputs.extend(Output::pairs(Place::Register(old.id), &source, target, matters));
            }
        }
        outputs.extend(reader.compare_addresses()?);

        // Meanings and contracts may ask externs too.
        let mut stated = 0;
        while let Some(call) = reader.evaluator.world.calls.get(stated).cloned() {
            if !gives_register(&call) {
                state_contract(&mut reader, &call)?;
            }
            stated += 1;
        }
        reader.state_sameness();
        check_permissions(&mut reader, first_built);

        let Reader { evaluator, facts, source_traps, faults, choices, uses, .. } = reader;
        let is_foreign = |term: &&Term| choices.iter().all(|choice| choice.variable != **term);
        let foreign_choices = evaluator.world.choices.iter().filter(is_foreign).copied().collect();
        let (fires, facts) = (evaluator.terms.not(evaluator.fails), evaluator.terms.all(facts));
        Ok(Self {
            fires,
            facts,
            source_traps,
            faults,
            outputs,
            choices,
            foreign_choices,
            uses,
            replacements,
            instance,
            negates: evaluator.program[variant.root().opcode].name == "G_FNEG",
            first_built,
        })
    }
}

fn gives_register(call: &ExternCall) -> bool {
    call.results.iter().any(|result| result.regs().next().is_some())
}

fn state(reader: &mut Reader<'_, '_>, call: &ExternCall, args: &[Value], results: &[Value]) -> Answer<()> {
    let holds = reader.evaluator.contract(call.function, args, results)?;
    // A question with no arguments is about the target, and meanings rely on its answer.
    let may_decline = !call.args.is_empty();
    reader.facts.push(reader.evaluator.terms.ite(call.is_answered, holds, may_decline.into()));
    Ok(())
}

/// A register that an extern finds has, at each use, a value that the contract allows for some use of the arguments.
fn state_origin(reader: &mut Reader<'_, '_>, call: &ExternCall) -> Answer<()> {
    let found = call.results.iter().flat_map(Value::regs);
    let same = found.flat_map(|reg| reader.aliases_of(reg.id).into_iter().map(|(other, ..)| other).chain([reg.id]));
    for turn in 0..same.map(|reg| reader.uses[reg].len()).max().unwrap_or(0).max(1) {
        let mut witness = |reg: &Reg| Ok(reg.holding(reader.shared_use(reg.id, turn)?));
        let args = call.args.iter().map(|arg| arg.map_regs(&mut witness)).collect::<Answer<Vec<_>>>()?;
        let mut own = |reg: &Reg| Ok(reg.holding(reader.nth_aliased_use(reg.id, turn)?));
        let results = call.results.iter().map(|result| result.map_regs(&mut own)).collect::<Answer<Vec<_>>>()?;
        state(reader, call, &args, &results)?;
    }
    Ok(())
}

/// Any other contract holds of every use of its arguments.
fn state_contract(reader: &mut Reader<'_, '_>, call: &ExternCall) -> Answer<()> {
    if !super::has_contract(&reader.evaluator.program[call.function]) {
        return Ok(());
    }
    let counts: Vec<_> = call.args.iter().flat_map(Value::regs).map(|reg| reader.uses[reg.id].len().max(1)).collect();
    let combinations = counts.iter().fold(1, |product: usize, count| product.saturating_mul(*count));
    let tries_all = combinations <= MAX_COMBINATIONS;
    for turn in 0..if tries_all { combinations } else { counts.iter().copied().max().unwrap_or(1) } {
        let (mut rest, mut counts) = (turn, counts.iter());
        let mut next = |reg: &Reg| {
            let count = counts.next().copied().unwrap_or(1);
            let index = if tries_all { rest } else { turn } % count;
            rest /= count;
            Ok(reg.holding(reader.nth_use(reg.id, index)?))
        };
        let args = call.args.iter().map(|arg| arg.map_regs(&mut next)).collect::<Answer<Vec<_>>>()?;
        state(reader, call, &args, &call.results)?;
    }
    Ok(())
}

fn check_permissions(reader: &mut Reader<'_, '_>, first_built: usize) {
    let Evaluator { terms, graph, .. } = reader.evaluator;
    let (matched, built) = graph.insts.split_at(first_built);
    for flag in PERMISSIONS {
        let [was_given, is_taken] = [matched, built].map(|insts| terms.any(insts.iter().map(|inst| inst.flag(flag))));
        let fault = "has a fast-math flag that no matched instruction has";
        reader.faults.push((terms.unless(is_taken, was_given), fault));
    }
}
