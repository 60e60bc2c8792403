//! `cargo xtask rules-page`: `docs/rules.md`, from the rule files and the table of LLVM's names.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs;

use anyhow::{Context, Result, anyhow, ensure};
use combine_dsl::program::{Proof, Rule};
use combine_dsl::{Libraries, Library, LibraryFiles, Program};

const NAMES: &str = "rules/llvm_rules.tsv";
const PAGE: &str = "docs/rules.md";
const TARGETS: [&str; 3] = ["aarch64", "amdgpu", "riscv"];

#[derive(clap::Args)]
pub struct Options {
    /// Write nothing, and fail if the page is out of date.
    #[arg(long)]
    pub check: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let root = crate::root();
    let libraries =
        Libraries(vec![Library { name: "generic".into(), files: LibraryFiles::Folder(root.join("rules/rules")) }]);
    let compile = |target| combine_dsl::compile(&libraries, &[root.join(format!("targets/{target}/rules/all.rules"))]);
    let programs: Vec<_> =
        TARGETS.iter().map(compile).collect::<Result<_, _>>().map_err(|errors| anyhow!("{errors}"))?;
    let page = page(&programs, &fs::read_to_string(root.join(NAMES))?)?;
    if fs::read_to_string(root.join(PAGE)).ok().as_ref() != Some(&page) {
        ensure!(!options.check, "{PAGE} is out of date; run `cargo xtask rules-page`");
        fs::write(root.join(PAGE), page)?;
    }
    println!("{PAGE} is current");
    Ok(())
}

fn status(rule: &Rule) -> String {
    match &rule.proof {
        _ if rule.is_native => "native".into(),
        Proof::Full => "proved".into(),
        Proof::UpTo(bits) => format!("proved up to {bits} bits"),
        Proof::Unproved(_) => "unproved".into(),
    }
}

/// The rules of the pass that `name` switches.
fn switched<'p>(programs: &'p [Program], pass: &str, name: &str) -> Result<Vec<&'p Rule>> {
    let mut passes = programs.iter().flat_map(|program| program.combiners.iter().map(move |it| (program, &it.group)));
    let (program, list) =
        passes.find(|(_, list)| list.name == pass).with_context(|| format!("{NAMES}: no pass `{pass}`"))?;
    let members: Vec<_> =
        program.groups.iter().filter(|group| group.name == name).flat_map(|group| &group.rules).collect();
    let rules =
        list.rules.iter().filter(|(id, _)| program[*id].name == name || members.iter().any(|(own, _)| own == id));
    Ok(rules.map(|(id, _)| &program[*id]).collect())
}

fn page(programs: &[Program], names: &str) -> Result<String> {
    let (mut rows, mut named) = (Vec::new(), BTreeSet::new());
    for line in names.lines().filter(|line| !line.starts_with('#')) {
        let mut fields = line.split('\t');
        let [name, passes, reason] = [(); 3].map(|()| fields.next().unwrap_or_default());
        let (mut ours, mut lacking) = (BTreeMap::new(), Vec::new());
        for pass in passes.split(',') {
            let rules = switched(programs, pass, name)?;
            lacking.extend(rules.is_empty().then_some(pass));
            ours.extend(rules.into_iter().map(|rule| (rule.name.as_str(), status(rule))));
        }
        ensure!(
            lacking.is_empty() || !reason.is_empty(),
            "{NAMES}: `{name}` is no rule of {lacking:?}; give the reason"
        );
        ensure!(
            reason.is_empty() || !lacking.is_empty(),
            "{NAMES}: `{name}` is in all its passes, and needs no reason"
        );
        let note = match (ours.is_empty(), &lacking[..]) {
            (_, []) => String::new(),
            (true, _) => format!("Left out: {reason}"),
            (false, _) => format!("Not in {}: {reason}", lacking.join(", ")),
        };
        let rules: Vec<_> = ours.keys().map(|rule| format!("`{rule}`")).collect();
        let statuses: Vec<_> = ours.values().map(String::as_str).collect();
        rows.push(format!(
            "| `{name}` | {} | {} | {} |\n",
            rules.join(", "),
            statuses.join(", "),
            note.replace('|', "\\|")
        ));
        named.extend(ours.into_keys());
    }

    // A generic rule is in every program.
    let mut all = BTreeMap::new();
    for (program, target) in programs.iter().zip(TARGETS) {
        let home = |rule: &Rule| if program.sources.file(rule.span).library.is_some() { "generic" } else { target };
        all.extend(program.rules.iter().map(|rule| ((home(rule), rule.name.as_str()), rule)));
    }
    let count = |kind: &str| all.values().filter(|rule| status(rule).starts_with(kind)).count();
    let (total, native, proved) = (all.len(), count("native"), count("proved"));
    let mut page = format!(
        "# LLVM's rules and ours\n\n\
         `cargo xtask rules-page` writes this page from the rule files and from [`{NAMES}`](../{NAMES}), which holds the\n\
         names of LLVM 22's {} rules. Each name is a switch in the passes where LLVM has it.\n\n\
         Of our {total} rules, {} are in the language and {native} are native. Of those in the language, {proved} are\n\
         [proved](proofs.md), {} of them up to a width. CI fails unless each rule that is shown as proved is.\n\n\
         ## Unproved rules\n\n| Rule | Why |\n|---|---|\n",
        rows.len(),
        total - native,
        count("proved up to"),
    );
    for ((_, name), rule) in &all {
        if let Proof::Unproved(reason) = &rule.proof {
            writeln!(page, "| `{name}` | {} |", reason.replace('|', "\\|"))?;
        }
    }
    write!(page, "\n## LLVM's rules\n\n| LLVM's | Ours | Proof | Note |\n|---|---|---|---|\n{}", rows.concat())?;
    page += "\n## Rules that LLVM has no name for\n\n| Rule | Target | Proof |\n|---|---|---|\n";
    for ((home, name), rule) in all.iter().filter(|((_, name), _)| !named.contains(name)) {
        writeln!(page, "| `{name}` | {home} | {} |", status(rule))?;
    }
    Ok(page)
}
