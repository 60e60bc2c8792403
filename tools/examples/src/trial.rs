//! One rule, alone, on one function.

use anyhow::{Context, anyhow};
use combine_dsl::program::{Rule, Variant};
use combine_dsl::{Program, Span};
use combiner_runtime::ir::{Function, Inst};
use combiner_runtime::pass::Pass;
use combiner_runtime::{Combiner, Engine, Observer, Switches, Visit};
use gicombine_interpreter::walk::{Walk, walk};

use crate::bench::{Bench, Loaded, passes_with};
use crate::format::Example;

/// On how many inputs the two sides of an example are compared.
const RUNS: u64 = 8;

/// What became of a function.
pub struct Trial<'v> {
    program: &'v Program,
    variants: &'v [&'v Variant],
    pub fired: bool,
    /// Each try of a variant on an instruction, by the variant's index.
    pub walks: Vec<(usize, Walk)>,
    pub after: Function,
    pub is_out_of_fuel: bool,
}

impl<'v> Trial<'v> {
    /// Runs `pass` with only `rule` on, and walks `variants` wherever the rule is tried.
    pub fn run(loaded: &Loaded<'v>, pass: &'static Pass, rule: &str, variants: &'v [&'v Variant]) -> Self {
        let mut switches = Switches::all(pass);
        // By number, since a group may have the rule's name.
        let number = pass.rules.iter().position(|own| own.name == rule).expect("the pass holds the rule");
        switches.only_enable(&number.to_string(), loaded.target.rules).expect("the number is the pass's");
        let (program, mut after) = (loaded.interpreter.program, loaded.function.clone());
        let mut trial = Self {
            program,
            variants,
            fired: false,
            walks: Vec::new(),
            after: Function::default(),
            is_out_of_fuel: false,
        };
        let outcome =
            Engine::default().run_observed(&mut after, loaded.interpreter.subtarget, pass, &switches, &mut trial);
        Self { after, is_out_of_fuel: !outcome.out_of_fuel.is_empty(), ..trial }
    }

    /// The guards that stopped a variant.
    pub fn failed_guards(&self) -> impl Iterator<Item = Span> {
        self.walks.iter().filter_map(|(variant, walk)| walk.failed_guard(self.variants[*variant]))
    }
}

impl Observer for Trial<'_> {
    fn before(&mut self, root: Inst, cx: &mut Combiner<'_>) -> bool {
        let walks = self.variants.iter().enumerate();
        self.walks.extend(walks.filter_map(|(index, variant)| Some((index, walk(self.program, variant, root, cx)?))));
        true
    }

    fn after(&mut self, _: Inst, visit: &Visit, _: &Combiner<'_>) {
        self.fired |= visit.fired.is_some();
    }
}

/// What running an example showed.
pub struct Outcome<'b> {
    pub program: &'b Program,
    pub rule: &'b Rule,
    /// The example as it should be written.
    pub actual: Example,
    pub failed_guards: Vec<Span>,
    /// What is wrong with the rule, whatever the example says.
    pub fault: Option<String>,
}

impl Bench {
    /// Runs an example of the rule with this name.
    pub(crate) fn try_example(&self, name: &str, example: &Example) -> anyhow::Result<Outcome<'_>> {
        let (target, program) = self.target(&example.setting.machine.triple)?;
        let rule = program.rules.iter().find(|rule| rule.name == name);
        let rule = rule.with_context(|| format!("{} has no rule `{name}`", target.name))?;
        let is_named = |pass: &&Pass| example.pass.as_ref().is_none_or(|named| named == pass.name);
        let pass = passes_with(target, name).into_iter().find(is_named).ok_or_else(|| match &example.pass {
            Some(pass) => anyhow!("`{pass}` is not a pass of {} that holds `{name}`", target.name),
            None => anyhow!("no pass of {} holds `{name}`", target.name),
        })?;
        let variants: Vec<_> = rule.variants.iter().collect();
        let (actual, failed_guards, fault) = self.load(&example.setting, &example.before, |loaded| {
            let trial = Trial::run(&loaded, pass, name, &variants);
            let (before, after) = (loaded.body(&loaded.function), loaded.body(&trial.after));
            let mut seeds = 0..if trial.fired { RUNS } else { 0 };
            let difference =
                seeds.find_map(|seed| loaded.interpreter.compare(&loaded.function, &trial.after, seed).err());
            let fault = difference.map(|difference| {
                let switches = Switches::all(pass);
                let cx = Combiner::new(trial.after.clone(), loaded.interpreter.subtarget, pass, &switches);
                format!("`{name}` changes behaviour: {}", difference.describe(&cx, loaded.reader))
            });
            let fault = fault.or(trial.is_out_of_fuel.then(|| format!("`{name}` never stops firing")));
            (Example { fires: trial.fired, before, after, ..example.clone() }, trial.failed_guards().collect(), fault)
        })?;
        let reread = self.load(&example.setting, &actual.after, |_| ()).err();
        let fault = fault.or(reread.map(|error| format!("`{name}` makes bad MIR: {error}")));
        Ok(Outcome { program, rule, actual, failed_guards, fault })
    }
}
