//! Formatting must keep what a rule file means, and rules that are accepted are saved for rustc to try.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use combine_dsl::{Diagnostics, Libraries, Program, compile_text};

use crate::mutate::pieces;
use crate::search::{Subject, Verdict};

/// How many inputs go to rustc at once.
const BATCH: usize = 300;
/// An item that starts with one of these declares the name that follows.
const KEYWORDS: [&str; 6] = ["rule", "fn", "pattern", "opcode", "let", "group"];

pub struct Rules {
    folder: PathBuf,
    prelude: Program,
    tried: HashSet<String>,
    /// Accepted inputs, renamed so that they can stand in one file.
    batch: Vec<String>,
    taken: HashSet<String>,
    batches: usize,
}

fn check(text: &str) -> Result<Program, Diagnostics> {
    compile_text(&Libraries::default(), "fuzzed.rules", text)
}

/// The items of a formatted file, each with the comments above it.
fn items(file: &str) -> Vec<String> {
    let (mut items, mut is_open) = (Vec::<String>::new(), false);
    for line in file.split_inclusive('\n') {
        let is_comment = line.starts_with("//");
        if !is_open && (is_comment || line.starts_with(char::is_alphabetic)) || items.is_empty() {
            items.push(String::new());
        }
        is_open = is_comment;
        items.last_mut().expect("one was pushed").push_str(line);
    }
    items
}

fn code_words(text: &str) -> impl Iterator<Item = &str> {
    let code = text.lines().filter_map(|line| line.split("//").next());
    code.flat_map(pieces).filter(|piece| piece.starts_with(|first: char| first.is_alphabetic() || first == '_'))
}

impl Rules {
    pub fn new(folder: &Path) -> Self {
        let prelude = check("").expect("the prelude is accepted");
        Self {
            folder: folder.into(),
            prelude,
            tried: HashSet::new(),
            batch: Vec::new(),
            taken: HashSet::new(),
            batches: 0,
        }
    }

    fn declared<'a>(&self, item: &'a str) -> Vec<&'a str> {
        let mut words = code_words(item).skip_while(|word| !KEYWORDS.contains(word));
        let is_new = |word: &&str| word.contains('_') && self.prelude.opcodes.iter().all(|known| known.name != *word);
        match words.next() {
            // One declaration may make several opcodes.
            Some("opcode") => words.filter(|word| word.starts_with(char::is_uppercase)).filter(is_new).collect(),
            _ => words.take(1).collect(),
        }
    }

    /// Adds `input` to the batch, with a pass that holds its rules.
    fn keep(&mut self, input: &str, program: &Program) {
        let needs_more = code_words(input).any(|word| ["extern", "native", "builtin", "include"].contains(&word));
        if needs_more || !self.tried.insert(input.split_whitespace().collect()) {
            return;
        }
        let number = self.tried.len();
        let rules = Vec::from_iter(program.rules.iter().map(|rule| rule.name.as_str())).join(", ");
        let text = format!("{input}\ncombiner \"pass-{number}\" {{ rules = [{rules}]; }}\n");
        let items = items(input);
        let names: HashSet<_> = items.iter().flat_map(|item| self.declared(item)).collect();
        let clashes = |piece: &str| names.contains(piece) && self.taken.contains(piece);
        let rename = |piece: &str| if clashes(piece) { format!("{piece}_{number}") } else { piece.to_owned() };
        self.batch.push(pieces(&text).map(rename).collect());
        self.taken.extend(names.into_iter().map(String::from));
        if self.batch.len() == BATCH {
            self.finish().expect("the folder can be written");
        }
    }

    /// Inputs that are accepted alone may be refused together, so a batch is halved until it is accepted.
    fn save(&mut self, inputs: &[String]) -> Result<()> {
        let text = inputs.concat();
        if check(&text).is_ok() {
            self.batches += 1;
            fs::write(self.folder.join(format!("batch-{}.rules", self.batches)), text)?;
        } else if inputs.len() > 1 {
            inputs.chunks(inputs.len().div_ceil(2)).try_for_each(|half| self.save(half))?;
        }
        Ok(())
    }
}

impl Subject for Rules {
    /// Each item, after the declarations that it needs.
    fn seeds(&self, files: &[String]) -> Vec<String> {
        let is_prelude = |file: &&String| self.prelude.sources.0.iter().any(|source| source.text == **file);
        let all: Vec<_> = files.iter().filter(|file| !is_prelude(file)).flat_map(|file| items(file)).collect();
        let declared: Vec<_> = all.iter().map(|item| self.declared(item)).collect();
        let is_helper: Vec<_> =
            all.iter().map(|item| !code_words(item).any(|word| word == "rule" || word == "group")).collect();
        let with_needs = |index: usize| {
            let (mut chosen, mut done) = (vec![index], 0);
            while let Some(&next) = chosen.get(done) {
                done += 1;
                for word in code_words(&all[next]) {
                    if chosen.iter().all(|&have| !declared[have].contains(&word)) {
                        let declares = |other: &usize| is_helper[*other] && declared[*other].contains(&word);
                        chosen.extend((0..all.len()).filter(declares).min_by_key(|other| other.abs_diff(next)));
                    }
                }
            }
            chosen.iter().rev().map(|&index| all[index].as_str()).collect::<String>()
        };
        (0..all.len()).filter(|&index| !declared[index].is_empty()).map(with_needs).collect()
    }

    /// The prelude's names, and names that mean something in Rust or in the generated code.
    fn dictionary(&self) -> String {
        let rust = "self Self crate super type as ref mut move loop impl dyn async gen try box _ __ cx root swaps op Some None";
        let names = rust.split(' ').map(|name| format!(" {name} ${name} #{name} ({name} :{name}"));
        let opcodes = self.prelude.opcodes.iter().map(|opcode| format!("({}", opcode.name));
        names
            .chain(opcodes)
            .chain(self.prelude.functions.iter().map(|function| format!(" {0}({0}", function.name)))
            .collect()
    }

    fn judge(&mut self, input: &str) -> Verdict {
        let (checked, formatted) = (check(input), gicombine_editor::format("fuzzed.rules", input));
        if let Ok(formatted) = &formatted {
            if gicombine_editor::format("fuzzed.rules", formatted).ok().as_ref() != Some(formatted) {
                return Verdict::Wrong("formatting again changes the text".into());
            }
            if !formatted.chars().filter(|c| !c.is_whitespace()).eq(input.chars().filter(|c| !c.is_whitespace())) {
                return Verdict::Wrong("formatting changes more than spaces".into());
            }
        }
        let program = match checked {
            Ok(program) => program,
            Err(refusal) if !refusal.to_string().contains("fuzzed.rules:") => {
                return Verdict::Wrong(format!("an error has no line: {refusal}"));
            }
            Err(refusal) => return Verdict::Refused(refusal.errors[0].message.clone()),
        };
        let Some(formatted) = formatted.ok().filter(|formatted| check(formatted).is_ok()) else {
            return Verdict::Wrong("an accepted file is refused once it is formatted".into());
        };
        self.keep(&formatted, &program);
        Verdict::Accepted(format!("{:?}", BTreeSet::from_iter(code_words(input))))
    }

    fn finish(&mut self) -> Result<()> {
        self.taken.clear();
        let batch = std::mem::take(&mut self.batch);
        self.save(&batch)
    }
}
