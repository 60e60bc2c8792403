//! Groups and combiners.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Declarations, Names, Symbol};
use crate::program::{Combiner, Group, Phase, RuleId};
use crate::syntax::ast::{Item, ItemKind, Name, Setting};
use crate::{Diagnostic, Span};

/// How deeply groups may hold each other.
const MAX_DEPTH: usize = 64;

struct Flattener<'c, 'a> {
    switches: &'c Names<'a>,
    errors: &'c mut Vec<Diagnostic>,
    done: FxHashMap<&'a str, Vec<(RuleId, Span)>>,
    open: Vec<&'a str>,
}

pub fn check<'a>(all: &mut Declarations<'a>, items: &'a [Item], errors: &mut Vec<Diagnostic>) {
    let mut passes = Names::default();
    for Item { name, kind, .. } in items {
        match kind {
            ItemKind::Group(members) => all.switches.declare(&name.text, name.span, Symbol::Group(members), errors),
            ItemKind::Combiner(_) => passes.declare(&name.text, name.span, Symbol::Group(&[]), errors),
            _ => {}
        }
    }
    let mut flattener = Flattener { switches: &all.switches, errors, done: FxHashMap::default(), open: Vec::new() };
    for Item { name, kind, .. } in items {
        let group = |rules| Group { name: name.text.clone(), span: name.span, rules };
        match kind {
            ItemKind::Group(members) => all.program.groups.push(group(flattener.group(&name.text, members))),
            ItemKind::Combiner(settings) => all.program.combiners.push(flattener.combiner(group(Vec::new()), settings)),
            _ => {}
        }
    }
}

impl<'a> Flattener<'_, 'a> {
    fn group(&mut self, name: &'a str, members: &'a [Name]) -> Vec<(RuleId, Span)> {
        if let Some(rules) = self.done.get(name) {
            return rules.clone();
        }
        self.open.push(name);
        let rules = self.flatten(members);
        self.open.pop();
        self.done.insert(name, rules.clone());
        rules
    }

    fn flatten(&mut self, members: &'a [Name]) -> Vec<(RuleId, Span)> {
        let mut rules = Vec::new();
        for Name { text: name, span } in members {
            match (self.switches.get(name), self.open.iter().position(|open| open == name)) {
                (_, Some(start)) => {
                    let chain = [&self.open[start..], &[name.as_str()]].concat().join(" -> ");
                    let error = Diagnostic::new(*span, format!("the group `{name}` contains itself: {chain}"));
                    self.errors.push(error.help(format!("take `{name}` out of this list")));
                }
                _ if self.open.len() > MAX_DEPTH => {
                    let error = Diagnostic::new(*span, format!("groups nest more than {MAX_DEPTH} deep"));
                    self.errors.push(error.help("list the rules directly"));
                }
                (Some(Symbol::Rule(rule)), _) => rules.push((rule, *span)),
                (Some(Symbol::Group(members)), _) => {
                    rules.extend(self.group(name, members).iter().map(|(rule, _)| (*rule, *span)))
                }
                (Some(_), _) => {}
                (None, _) => {
                    let error = Diagnostic::new(*span, format!("unknown rule or group `{name}`"));
                    let advice = "declare it, or `include` the file that does";
                    self.errors.push(error.suggest(name, self.switches.matching(|_| true), advice));
                }
            }
        }
        let mut seen = FxHashSet::default();
        rules.retain(|(rule, _)| seen.insert(*rule));
        rules
    }

    fn combiner(&mut self, group: Group, settings: &'a [Setting]) -> Combiner {
        if group.name.is_empty() || !group.name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)) {
            let error = Diagnostic::new(group.span, "this cannot be the name of a pass");
            self.errors.push(error.help("it becomes part of flags, so use letters, digits, `-` and `_`"));
        }
        let mut combiner = Combiner { group, phase: Phase::Any, is_one_shot: false, always_runs: false };
        for Setting { key, values } in settings {
            let words: Vec<_> = values.iter().map(|value| value.text.as_str()).collect();
            match (key.text.as_str(), &words[..]) {
                ("rules", _) => combiner.group.rules = self.flatten(values),
                ("phase", ["any"]) => combiner.phase = Phase::Any,
                ("phase", ["generic"]) => combiner.phase = Phase::Generic,
                ("phase", ["legalized"]) => combiner.phase = Phase::Legalized,
                ("phase", ["banks_selected"]) => combiner.phase = Phase::BanksSelected,
                ("mode", [mode @ ("combining" | "lowering")]) => combiner.is_one_shot = *mode == "lowering",
                ("runs", [runs @ ("optimized" | "always")]) => combiner.always_runs = *runs == "always",
                _ => self.errors.push(Diagnostic::new(key.span, "unknown setting, or unknown value for it").help(
                    "there are `rules = [...]`, `phase = any | generic | legalized | banks_selected`, \
                     `mode = combining | lowering` and `runs = optimized | always`",
                )),
            }
        }
        combiner
    }
}
