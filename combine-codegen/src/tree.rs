//! The decision tree of one root opcode.
//!
//! The tree only finds the candidates whose pattern matches; the runtime then tries those in order of priority. Free
//! of priorities, the tree asks each question once for all the rules that share it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use combine_dsl::Program;
use combine_dsl::program::{Combiner, OpcodeId, Order, Path, Question, Rule, Test};

/// One variant of a rule in one operand order.
pub struct Candidate<'p> {
    /// The rule.
    pub rule: &'p Rule,
    /// The rule's number in the pass.
    pub position: usize,
    /// The variant's index in the rule.
    pub variant: usize,
    /// The order.
    pub order: Order,
}

impl Candidate<'_> {
    /// What a reader knows it by.
    pub fn name(&self) -> String {
        format!("{}{}", self.rule.name, if self.order.swaps == 0 { "" } else { ", commuted" })
    }
}

/// A pass's candidates for each root opcode, in order of priority.
pub fn candidates<'p>(program: &'p Program, combiner: &Combiner) -> BTreeMap<OpcodeId, Vec<Candidate<'p>>> {
    let mut by_root = BTreeMap::<_, Vec<_>>::new();
    for (position, rule) in combiner.group.rules.iter().map(|(rule, _)| &program[*rule]).enumerate() {
        for (variant, own) in rule.variants.iter().enumerate() {
            let orders = own.orders(program).into_iter().map(|order| Candidate { rule, position, variant, order });
            by_root.entry(own.root().opcode).or_default().extend(orders);
        }
    }
    by_root
}

/// Candidates that have matched by this point, and the questions that may find more. All branches are taken in turn.
#[derive(Debug, Default, PartialEq)]
pub struct Tree {
    /// The candidates, by number.
    pub found: Vec<usize>,
    /// The questions.
    pub branches: Vec<Branch>,
}

/// A question, and what follows from it.
#[derive(Debug, PartialEq)]
pub struct Branch {
    /// The question.
    pub question: Question,
    /// The answers that some candidate needs.
    pub answers: BTreeMap<i128, Tree>,
}

/// A candidate's number, and the tests that it has yet to pass.
type Row<'t> = (usize, Vec<&'t Test>);

impl Tree {
    /// The tree that finds which of `candidates` match.
    pub fn of(candidates: &[Candidate<'_>]) -> Self {
        Self::new(candidates.iter().map(|candidate| candidate.order.tests.iter().collect()).enumerate().collect())
    }

    fn new(rows: Vec<Row<'_>>) -> Self {
        let (done, mut rows): (Vec<_>, Vec<_>) = rows.into_iter().partition(|(_, tests)| tests.is_empty());
        let mut tree = Self { found: done.into_iter().map(|(candidate, _)| candidate).collect(), branches: Vec::new() };
        while let Some(question) = most_shared(&rows) {
            let mut answers = BTreeMap::<_, Vec<_>>::new();
            rows.retain_mut(|(candidate, tests)| {
                let asked = tests.iter().position(|test| test.question == *question && can_ask(question, tests));
                let Some(index) = asked else { return true };
                let answer = tests.remove(index).answer;
                answers.entry(answer).or_default().push((*candidate, std::mem::take(tests)));
                false
            });
            let answers = answers.into_iter().map(|(answer, rows)| (answer, Self::new(rows))).collect();
            tree.branches.push(Branch { question: question.clone(), answers });
        }
        tree
    }
}

/// The question that most rows could ask now. Among equals, the kinds of question stand cheapest first.
fn most_shared<'t>(rows: &[Row<'t>]) -> Option<&'t Question> {
    let mut counts = BTreeMap::<_, usize>::new();
    for (_, tests) in rows {
        for test in tests.iter().filter(|test| can_ask(&test.question, tests)) {
            *counts.entry(&test.question).or_default() += 1;
        }
    }
    counts.into_iter().min_by_key(|&(question, count)| (Reverse(count), question)).map(|(question, _)| question)
}

/// Whether the operands that `question` is about are known to exist, with `waiting` still to be asked.
fn can_ask(question: &Question, waiting: &[&Test]) -> bool {
    let reaches_through = |inst: &Path| paths(question).any(|path| path.len() > inst.len() && path.starts_with(inst));
    waiting.iter().all(|test| match &test.question {
        Question::Opcode(inst) => {
            !reaches_through(inst) && !matches!(question, Question::OperandCount(of) if of == inst)
        }
        Question::OperandCount(inst) => !reaches_through(inst),
        _ => true,
    })
}

/// The operands that a question is about.
pub fn paths(question: &Question) -> impl Iterator<Item = &Path> {
    use Question::{IsConstant, MayBeConstant, Opcode, OperandCount, Predicate, Same, Signed, Unsigned};
    let (first, second) = match question {
        Opcode(path)
        | OperandCount(path)
        | IsConstant(path, _)
        | MayBeConstant(path)
        | Unsigned(path, _)
        | Signed(path, _)
        | Predicate(path) => (path, None),
        Same(first, second) => (first, Some(second)),
    };
    [first].into_iter().chain(second)
}

#[cfg(test)]
mod tests {
    use combine_dsl::{Libraries, compile_text};

    use super::*;

    #[test]
    fn rules_share_their_question_about_an_operand() {
        let text = "rule a { match ordered (G_ADD $d, (G_SUB $x, $y), $y) apply replace $d with $x }
                    rule b { match ordered (G_ADD $d, (G_XOR $x, #-1), #1) apply (G_SUB $d, #0, $x) }";
        let program = compile_text(&Libraries::default(), "test.rules", text).unwrap();
        let orders: Vec<_> = program.rules.iter().flat_map(|rule| rule.variants[0].orders(&program)).collect();
        assert_eq!(orders.len(), 3, "the G_XOR commutes");
        let tree = Tree::new(orders.iter().map(|order| order.tests.iter().collect()).enumerate().collect());
        let [Branch { question: Question::Opcode(_), answers }] = &tree.branches[..] else { panic!("{tree:?}") };
        assert_eq!(answers.len(), 2);
    }
}
