//! Proofs that a rule's new code refines what it matched.
//!
//! `plan` picks the types. For each, `claim` states what must hold, from the uses of registers that `reader` and
//! `memory` evaluate. `decide` and `search` put that to the solver, and `counterexample` explains a refutation.

mod claim;
mod commutes;
mod counterexample;
mod decide;
mod memory;
mod mutation;
mod plan;
mod reader;
mod report;
mod search;
mod variant;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::num::NonZero;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use combine_dsl::program::{Definition, Function, OpcodeId, Proof, Rule, Variant};
use combine_dsl::{Program, Span};
use combine_values::Ty;
pub use mutation::mutants;
pub use report::{Report, Summary};

use crate::solver::{Cache, Solver};

/// Terms and diagrams are walked by recursion, and may be thousands deep.
const STACK_BYTES: usize = 256 << 20;

/// What came of a rule, or of one of its variants.
#[derive(Clone, Debug)]
pub enum Verdict {
    /// It is right.
    Proved(Evidence),
    /// It is wrong, as this counterexample shows.
    Refuted(String),
    /// Its guards never hold.
    NeverFires,
    /// The prover cannot tell, for this reason.
    Undecided(String),
    /// Its source says why it is not proved.
    Unproved(String),
    /// It is written in Rust.
    Native,
}

/// What a proof covers, and what it rests on.
#[derive(Clone, Debug, Default)]
pub struct Evidence {
    /// Each typing that was proved.
    pub typings: Vec<String>,
    /// The types in those.
    pub proved_at: BTreeSet<Ty>,
    /// The types past the rule's `prove up to`, at which it was only run.
    pub run_at: BTreeSet<Ty>,
    /// On how many inputs.
    pub inputs: usize,
    /// How many of the `for` instances and alternatives fire at no type that was tried.
    pub idle: usize,
    /// The externs whose contracts it relies on.
    pub trusted: BTreeSet<String>,
}

/// A rule, or an opcode's claim to commute.
#[derive(Clone)]
pub struct Subject<'p> {
    /// The name.
    pub name: String,
    /// Its source.
    pub span: Span,
    /// Whether it is a rule.
    pub is_rule: bool,
    /// How far it is to be proved; nothing if it is written in Rust.
    pub proof: Option<Proof>,
    /// The variants.
    pub variants: Cow<'p, [Variant]>,
}

impl<'p> Subject<'p> {
    /// A rule.
    pub fn rule(rule: &'p Rule) -> Self {
        let proof = (!rule.is_native).then(|| rule.proof.clone());
        Self { name: rule.name.clone(), span: rule.span, is_rule: true, proof, variants: Cow::Borrowed(&rule.variants) }
    }

    /// All that a program claims: its rules, then that its opcodes commute.
    pub fn all(program: &'p Program) -> Vec<Self> {
        let commutes = program.opcodes.iter().enumerate().filter_map(|(id, opcode)| {
            let variants = Cow::Owned(vec![commutes::exchange(program, OpcodeId(id))?]);
            let name = format!("{} commutes", opcode.name);
            let is_float = opcode.operands.iter().any(|operand| operand.is_float);
            let proof = Some(if is_float { Proof::UpTo(64) } else { Proof::Full });
            Some(Self { name, span: opcode.span, is_rule: false, proof, variants })
        });
        program.rules.iter().map(Self::rule).chain(commutes).collect()
    }
}

/// How proofs are run.
pub struct Prover {
    /// The command for z3.
    pub solver: PathBuf,
    /// The answers so far.
    pub cache: Cache,
    /// Whether z3 is asked even the easy questions.
    pub z3_only: bool,
    /// How many solvers run at once.
    pub threads: NonZero<usize>,
}

impl Default for Prover {
    fn default() -> Self {
        let threads = std::thread::available_parallelism().unwrap_or(NonZero::<usize>::MIN);
        Self { solver: "z3".into(), cache: Cache::default(), z3_only: false, threads }
    }
}

fn has_contract(function: &Function) -> bool {
    matches!(function.definition, Definition::Extern { contract: Some(_), .. })
}

impl Prover {
    /// Proves the subjects, and gives `done` the index and the report of each as soon as there is one.
    ///
    /// # Errors
    /// If the solver cannot be run or fails, or `done` does.
    pub fn prove(
        &self,
        program: &Program,
        subjects: &[Subject<'_>],
        done: &mut dyn FnMut(usize, Report) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let (mut jobs, mut findings) = (Vec::new(), vec![Vec::new(); subjects.len()]);
        for (index, subject) in subjects.iter().enumerate() {
            match &subject.proof {
                None => done(index, Report::exempt(subject, Verdict::Native))?,
                Some(Proof::Unproved(reason)) => {
                    done(index, Report::exempt(subject, Verdict::Unproved(reason.clone())))?
                }
                Some(proof) => jobs.extend((0..subject.variants.len()).map(|variant| (index, variant, proof))),
            }
        }
        let (next, (sender, results)) = (AtomicUsize::new(0), mpsc::channel());
        let work = |sender: &mpsc::Sender<anyhow::Result<(usize, usize, Verdict, Duration)>>| {
            let mut solver = Solver::start(&self.solver, &self.cache)?;
            solver.z3_only = self.z3_only;
            while let Some(&(index, variant, proof)) = jobs.get(next.fetch_add(1, Ordering::Relaxed)) {
                let start = Instant::now();
                let verdict = variant::prove(program, &subjects[index].variants[variant], proof, &mut solver);
                let verdict =
                    verdict.map_err(|error| error.context(format!("while proving `{}`", subjects[index].name)))?;
                sender.send(Ok((index, variant, verdict, start.elapsed())))?;
            }
            anyhow::Ok(())
        };
        std::thread::scope(|scope| {
            for _ in 0..self.threads.get().min(jobs.len()) {
                let sender = sender.clone();
                let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
                thread
                    .spawn_scoped(scope, move || work(&sender).unwrap_or_else(|error| _ = sender.send(Err(error))))?;
            }
            drop(sender);
            for result in results {
                let (index, variant, verdict, time) = result?;
                findings[index].push((variant, verdict, time));
                if findings[index].len() == subjects[index].variants.len() {
                    done(index, Report::new(&subjects[index], std::mem::take(&mut findings[index])))?;
                }
            }
            Ok(())
        })
    }
}
