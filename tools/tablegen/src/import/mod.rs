//! TableGen's records to a `.rules` file. A rule is carried over whole, or else listed as work to do.

mod arm;
mod cpp;
mod opcodes;
mod pattern;
mod records;
mod tblgen;
mod twins;
mod vocabulary;

use std::path::Path;

use anyhow::{Result, bail, ensure};
use combine_dsl::{Analysis, Buffers, Libraries, Program, syntax};
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{LeftOut, comment, fill};
use arm::Arm;
use records::{Argument, Record, Records};
pub use tblgen::TableGen;

/// The error is why a rule cannot be carried over.
type Translated<T> = Result<T, String>;

/// What [`import`] gives.
#[derive(Clone, Debug)]
pub struct Imported {
    /// The `.rules` file. It has been checked.
    pub text: String,
    /// The rules in it.
    pub rules: Vec<String>,
    /// The rules that only repeat another, mostly with its operands exchanged. Their names are groups now.
    pub twins: Vec<String>,
    /// The rest. The file lists them with their source.
    pub left_out: Vec<LeftOut>,
}

enum Outcome {
    Rule(Vec<Arm>),
    /// The same as the rule of this name.
    Twin(String),
    LeftOut(String),
}

struct Importer<'a> {
    records: &'a Records<'a>,
    /// The declarations of the target's own opcodes, by name.
    opcodes: IndexMap<String, String>,
    rules: IndexMap<String, (Record, Outcome)>,
}

/// Translates the combine rules, groups and combiners in `json`, which [`TableGen::dump`] gives.
///
/// ```no_run
/// use gicombine_tablegen::{TableGen, import};
///
/// let tblgen = TableGen { command: "llvm-tblgen-22".into(), include_folders: vec!["/usr/include/llvm-22".into()] };
/// let imported = import(&tblgen.dump("MyCombines.td".as_ref())?)?;
/// std::fs::write("my.rules", imported.text)?;
/// # anyhow::Ok(())
/// ```
///
/// # Errors
/// If `json` is not TableGen's, or holds no combine rule.
pub fn import(json: &str) -> Result<Imported> {
    let records = Records::parse(json)?;
    let prelude = analyze("").program;
    let own =
        records.instances("GenericInstruction").into_iter().filter(|record| prelude.opcode(record.name()).is_none());
    let opcodes = own.filter_map(|record| Some((record.name().to_owned(), opcodes::declare(&record)?))).collect();
    let mut importer = Importer { records: &records, opcodes, rules: IndexMap::new() };
    let program = analyze(&importer.opcodes.values().map(String::as_str).collect::<String>()).program;
    importer.opcodes.retain(|name, _| program.opcode(name).is_some());
    for record in records.instances("GICombineRule") {
        let outcome = translate(&records, &program, &record).map_or_else(Outcome::LeftOut, Outcome::Rule);
        importer.rules.insert(record.name().to_owned(), (record, outcome));
    }
    ensure!(!importer.rules.is_empty(), "there is no GICombineRule in it");
    importer.check_arms();
    importer.finish()
}

fn analyze(text: &str) -> Analysis {
    let path = Path::new("<imported>");
    combine_dsl::analyze(&Libraries::default(), path, &Buffers::from_iter([(path.to_owned(), text.to_owned())]))
}

fn translate(records: &Records<'_>, program: &Program, record: &Record) -> Translated<Vec<Arm>> {
    if let Some(predicate) = record.defs("Predicates").next() {
        return Err(format!("it needs the subtarget predicate `{predicate}`; see `has_feature`"));
    }
    if record.dag("Action0").operator() != "match" {
        return Err("one piece of C++ both matches and rewrites".to_owned());
    }
    let root =
        record.dag("Defs").arguments().find_map(|(kind, name)| name.filter(|_| matches!(kind, Argument::Def("root"))));
    let mut reader = pattern::Reader { records, program, fragments: 0 };
    let (alternatives, applied) = (reader.read(record.dag("Action0"))?, reader.read(record.dag("Action1"))?);
    let [applied] = &applied[..] else { return Err("its `apply` has alternatives".to_owned()) };
    let arms = alternatives.iter().map(|matched| arm::translate(program, root.unwrap_or_default(), matched, applied));
    Ok(arms.collect::<Translated<Vec<_>>>()?.concat())
}

impl Importer<'_> {
    fn arms(&self) -> impl Iterator<Item = &Arm> {
        self.rules.values().flat_map(|(_, outcome)| if let Outcome::Rule(arms) = outcome { &arms[..] } else { &[] })
    }

    /// The declarations that the rules need.
    fn declarations(&self) -> String {
        let text: String = self.arms().map(|arm| arm.write(&[])).collect();
        let words: FxHashSet<_> = syntax::tokens(&text).map(|token| token.text).collect();
        self.opcodes.iter().filter(|(name, _)| words.contains(name.as_str())).map(|(_, text)| text.as_str()).collect()
    }

    /// Checks each arm as a rule of its own. Gives its identity, or the checker's complaint.
    fn try_arms(&self, arms: &[Arm]) -> Vec<Translated<String>> {
        let (mut text, mut ends) = (self.declarations(), Vec::new());
        for (index, arm) in arms.iter().enumerate() {
            text += &format!("rule arm{index} {{\n{}}}\n", arm.write(&[]));
            ends.push(text.len());
        }
        let Analysis { program, errors, .. } = analyze(&text);
        let mut outcomes = vec![Err("it cannot be checked".to_owned()); arms.len()];
        let arm_at = |offset: u32| ends.partition_point(|end| *end <= offset as usize).min(arms.len() - 1);
        for error in errors.iter().rev() {
            outcomes[arm_at(error.span.map_or(0, |span| span.start))] = Err(error.message.clone());
        }
        for rule in &program.rules {
            outcomes[arm_at(rule.span.start)] = Ok(twins::identity(&program, &rule.variants[0]));
        }
        outcomes
    }

    /// Leaves out the rules that the checker refuses, and drops the arms and rules that repeat earlier ones.
    fn check_arms(&mut self) {
        let plain: Vec<_> = self.arms().cloned().collect();
        let typed: Vec<_> = plain.iter().map(Arm::with_equal_types).collect();
        let mut checked = self.try_arms(&plain).into_iter().zip(self.try_arms(&typed));
        let mut known: FxHashMap<Vec<String>, String> = FxHashMap::default();
        for (name, (_, outcome)) in &mut self.rules {
            let Outcome::Rule(arms) = outcome else { continue };
            let (mut distinct, mut refusal) = (IndexMap::new(), None);
            for (arm, tries) in arms.iter().zip(&mut checked) {
                match tries {
                    (Ok(identity), _) => _ = distinct.entry(identity).or_insert(arm.clone()),
                    (_, Ok(identity)) => _ = distinct.entry(identity).or_insert(arm.with_equal_types()),
                    (Err(reason), _) => refusal = refusal.or(Some(reason)),
                }
            }
            let mut identities: Vec<_> = distinct.keys().cloned().collect();
            identities.sort();
            *outcome = match (refusal, known.get(&identities)) {
                (Some(reason), _) => Outcome::LeftOut(reason),
                (None, Some(first)) => Outcome::Twin(first.clone()),
                (None, None) => {
                    known.insert(identities, name.clone());
                    Outcome::Rule(distinct.into_values().collect())
                }
            };
        }
    }

    /// Checks the file as a whole. That finds the rules that an earlier one shadows, which TableGen accepts.
    fn finish(mut self) -> Result<Imported> {
        loop {
            let text = self.write();
            let Analysis { program, errors, .. } = analyze(&text);
            let Some(first) = errors.first() else { return Ok(self.summarize(text)) };
            let mut has_changed = false;
            for error in &errors {
                let rule = error.span.and_then(|span| self.rules.get_mut(program.sources.text(span)));
                if let Some((_, outcome @ Outcome::Rule(_))) = rule {
                    (*outcome, has_changed) = (Outcome::LeftOut(error.message.clone()), true);
                }
            }
            if !has_changed {
                bail!("the translation does not check:\n{}", first.render(&program.sources));
            }
        }
    }

    fn summarize(self, text: String) -> Imported {
        let mut imported = Imported { text, rules: Vec::new(), twins: Vec::new(), left_out: Vec::new() };
        for (rule, (_, outcome)) in &self.rules {
            match (self.reason(outcome), outcome) {
                (Some(reason), _) => imported.left_out.push(LeftOut { rule: rule.clone(), reason: reason.to_owned() }),
                (None, Outcome::Twin(_)) => imported.twins.push(rule.clone()),
                (None, _) => imported.rules.push(rule.clone()),
            }
        }
        imported
    }

    /// Why a rule is left out, if it is.
    fn reason<'s>(&'s self, outcome: &'s Outcome) -> Option<&'s str> {
        match outcome {
            Outcome::Rule(_) => None,
            Outcome::Twin(first) => self.reason(&self.rules[first].1),
            Outcome::LeftOut(reason) => Some(reason),
        }
    }

    fn write(&self) -> String {
        let mut parts =
            vec!["// Imported from TableGen. Run `gicombine prove` on it.\n".to_owned(), self.declarations()];
        let mut to_do = Vec::new();
        for (name, (record, outcome)) in &self.rules {
            match (self.reason(outcome), outcome) {
                (Some(reason), _) => {
                    let actions = ["Action0", "Action1"].map(|field| record.dag(field).source()).join("\n");
                    let title = comment("//", &format!("To do: {name} ({}): {reason}", record.place()));
                    to_do.push(title + &comment("//  ", &actions));
                }
                (None, Outcome::Rule(arms)) => {
                    let origin = comment("///", &format!("From {}.", record.place()));
                    parts.push(format!("{origin}rule {name} {{\n{}}}\n", write_arms(arms)));
                }
                (None, Outcome::Twin(first)) => {
                    parts.push(format!(
                        "/// The same rule, since every operand order is tried.\ngroup {name} = [{first}];\n"
                    ));
                }
                (None, Outcome::LeftOut(_)) => {}
            }
        }
        parts.extend(self.records.instances("GICombineGroup").iter().map(|group| self.write_group(group)));
        parts.into_iter().chain(to_do).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
    }

    fn write_group(&self, group: &Record) -> String {
        let is_missing =
            |name: &String| self.rules.get(name).is_some_and(|(_, outcome)| self.reason(outcome).is_some());
        let (missing, members): (Vec<_>, Vec<_>) = group.defs("Rules").map(str::to_owned).partition(is_missing);
        let note = if missing.is_empty() { String::new() } else { comment("//", &fill("Lacks [", &missing, "]")) };
        if group.is("GICombiner") {
            // llc's switches are named after the record, in lower case.
            let rules = fill("rules = [", &members, "];").trim_end().replace('\n', "\n  ");
            return format!("{note}combiner \"{}\" {{\n  {rules}\n}}\n", group.name().to_lowercase());
        }
        note + &fill(&format!("group {} = [", group.name()), &members, "];")
    }
}

/// Arms that differ only in their root's opcode become one with a `for`.
fn write_arms(arms: &[Arm]) -> String {
    let mut alike: IndexMap<String, Vec<&Arm>> = IndexMap::new();
    arms.iter().for_each(|arm| alike.entry(arm.write(&["", ""])).or_default().push(arm));
    alike.values().map(|arms| arms[0].write(&arms.iter().map(|arm| arm.root.as_str()).collect::<Vec<_>>())).collect()
}
