//! `gicombine tree`.

use std::io::{self, Write};

use anyhow::{Context, bail};
use combine_codegen::tree::{self, Branch, Candidate, Tree};
use combine_dsl::Program;
use combine_dsl::program::{Position, Question};
use combiner_runtime::Predicate;
use combiner_runtime::suggest::did_you_mean;
use combiner_runtime::target::Target;

/// Draw a pass's matcher trees, for Graphviz's dot
#[derive(clap::Args)]
pub struct Draw {
    /// The pass
    pass: String,
    /// Draw only the trees of these root opcodes
    opcodes: Vec<String>,
}

impl Draw {
    pub fn run(self, targets: &[&'static Target]) -> anyhow::Result<()> {
        let passes = targets.iter().flat_map(|target| target.rules.passes.iter().map(move |pass| (pass.name, target)));
        let Some((_, target)) = passes.clone().find(|(name, _)| *name == self.pass) else {
            bail!("unknown pass `{}`{}", self.pass, did_you_mean(&self.pass, passes.map(|(name, _)| name)));
        };
        let program = &gicombine_prover::program_of(target)?;
        let combiner = program.combiners.iter().find(|combiner| combiner.group.name == self.pass);
        let by_root = tree::candidates(program, combiner.context("no rule file declares that pass")?);
        let roots = || by_root.keys().map(|root| program[*root].name.as_str());
        if let Some(name) = self.opcodes.iter().find(|name| roots().all(|root| root != *name)) {
            bail!("no rule of `{}` has the root `{name}`{}", self.pass, did_you_mean(name, roots()));
        }
        let mut drawing = Drawing { program, text: String::new(), nodes: 0 };
        for (name, candidates) in roots().zip(by_root.values()) {
            if self.opcodes.is_empty() || self.opcodes.iter().any(|wanted| wanted == name) {
                let root = drawing.node(&[name.to_owned()], "shape=house");
                drawing.tree(root, "", &Tree::of(candidates), candidates);
            }
        }
        Ok(write!(io::stdout(), "digraph {} {{\n  rankdir=LR;\n{}}}\n", quoted(&[self.pass]), drawing.text)?)
    }
}

struct Drawing<'p> {
    program: &'p Program,
    text: String,
    nodes: usize,
}

impl Drawing<'_> {
    fn node(&mut self, lines: &[String], style: &str) -> usize {
        self.nodes += 1;
        self.text += &format!("  {} [label={}, {style}];\n", self.nodes, quoted(lines));
        self.nodes
    }

    fn edge(&mut self, from: usize, to: usize, answer: &str) {
        self.text += &format!("  {from} -> {to} [label={}];\n", quoted(&[answer.to_owned()]));
    }

    /// Hangs `tree` from the node whose question had this answer.
    fn tree(&mut self, from: usize, answer: &str, tree: &Tree, candidates: &[Candidate<'_>]) {
        if !tree.found.is_empty() {
            let found = tree.found.iter().map(|&found| &candidates[found]);
            let mut names: Vec<_> = found.map(|found| format!("{} {}", found.position, found.name())).collect();
            names.dedup();
            let rules = self.node(&names, "shape=box");
            self.edge(from, rules, answer);
        }
        for Branch { question, answers } in &tree.branches {
            let asked = self.node(&[describe(question)], "shape=oval");
            self.edge(from, asked, answer);
            for (&answer, tree) in answers {
                let answer = match question {
                    Question::Opcode(_) => self.program.opcodes[answer as usize].name.clone(),
                    Question::Predicate(_) => {
                        Predicate::from_code(answer as u8).map(Predicate::rule_name).unwrap_or_default()
                    }
                    Question::IsConstant(..) | Question::MayBeConstant(_) | Question::Same(..) => "yes".to_owned(),
                    Question::OperandCount(_) | Question::Unsigned(..) | Question::Signed(..) => answer.to_string(),
                };
                self.tree(asked, &answer, tree, candidates);
            }
        }
    }
}

fn describe(question: &Question) -> String {
    let step = |position: &Position| match position {
        Position::FromStart(index) => index.to_string(),
        Position::FromEnd(0) => "last".to_owned(),
        Position::FromEnd(after) => format!("last-{after}"),
    };
    let at = |path: &[Position]| {
        if path.is_empty() { "the root".into() } else { Vec::from_iter(path.iter().map(step)).join(".") }
    };
    match question {
        Question::Opcode(path) => format!("opcode of {}", at(path)),
        Question::OperandCount(path) => format!("operands of {}", at(path)),
        Question::IsConstant(path, _) => format!("{} is constant", at(path)),
        Question::MayBeConstant(path) => format!("{} may be constant", at(path)),
        Question::Unsigned(path, _) => format!("unsigned value of {}", at(path)),
        Question::Signed(path, _) => format!("signed value of {}", at(path)),
        Question::Predicate(path) => format!("predicate {}", at(path)),
        Question::Same(first, second) => format!("{} is {}", at(first), at(second)),
    }
}

/// Lines as one string of the dot language, in which they stay text.
fn quoted(lines: &[String]) -> String {
    let escaped = lines.iter().map(|line| line.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;"));
    format!("\"{}\"", Vec::from_iter(escaped).join("\\n"))
}
