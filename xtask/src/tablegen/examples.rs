//! Functions to try the exported rules on: the examples that are kept with the rules, and variations of them.

use std::path::Path;

use anyhow::Result;

/// Takes no operand and must stay, so each one is a value that nothing is known of.
pub const INPUT: &str = "G_READCYCLECOUNTER";
/// Reads any registers and must stay.
pub const OUTPUT: &str = "FAKE_USE";

#[derive(Clone, Default)]
pub struct Example {
    pub rule: String,
    /// llc's flags for the subtarget.
    pub flags: Vec<String>,
    /// The lines of the IR module, which defines `@f`.
    module: Vec<String>,
    /// More lines of the function's header.
    keys: Vec<String>,
    body: Vec<String>,
}

/// The state before the rule of every example in the `.examples` files under `path`.
pub fn read(path: &Path) -> Result<Vec<Example>> {
    let shell = crate::shell()?;
    if path.is_dir() {
        return Ok(shell.read_dir(path)?.iter().map(|path| read(path)).collect::<Result<Vec<_>>>()?.concat());
    }
    if path.extension().is_none_or(|extension| extension != "examples") {
        return Ok(Vec::new());
    }
    Ok(shell.read_file(path)?.split("\n\n").filter_map(parse).collect())
}

fn parse(paragraph: &str) -> Option<Example> {
    let mut lines = paragraph.lines().filter(|line| !line.starts_with('#'));
    let mut heading = lines.next()?.split(' ');
    let rule = heading.next().filter(|claim| ["fires", "declines"].contains(claim)).and(heading.next())?.to_owned();
    let flags = heading.filter(|flag| flag.starts_with("-m")).map(str::to_owned).collect();
    let mut example = Example { rule, flags, ..Example::default() };
    for (mark, line) in lines.filter_map(|line| line.split_at_checked(2)) {
        match (mark, line.strip_suffix(" = INPUT")) {
            ("+ ", _) => {}
            ("| ", _) => example.module.push(line.to_owned()),
            // Such a header sets a mode that the IR function does not have, which no compile does.
            ("> ", _) if line.starts_with("machineFunctionInfo") => return None,
            ("> ", _) => example.keys.push(line.to_owned()),
            (_, Some(inputs)) => example.body.extend(inputs.split(", ").map(|input| format!("{input} = {INPUT}"))),
            (_, None) => example.body.push(line.replace("OUTPUT", OUTPUT)),
        }
    }
    // llc's verifier wants the target's own type for a lane index.
    if example.body.iter().any(|line| line.contains("_VECTOR_ELT ") && line.ends_with("(s32)")) {
        example.flags = vec!["-mtriple=amdgcn".to_owned(), "-mcpu=gfx900".to_owned()];
    }
    Some(example)
}

impl Example {
    pub fn legalized(&self) -> Self {
        let others = self.keys.iter().filter(|key| !key.starts_with("legalized:")).cloned();
        Self { keys: others.chain(["legalized: true".to_owned()]).collect(), ..self.clone() }
    }

    /// Itself; then with the operands of one instruction exchanged, or with one constant changed.
    pub fn variations(&self) -> Vec<Self> {
        let mut all = vec![self.clone()];
        for (index, line) in self.body.iter().enumerate() {
            let changed = exchanged(line).into_iter().chain(other_constants(line));
            all.extend(changed.map(|line| {
                let mut variation = self.clone();
                variation.body[index] = line;
                variation
            }));
        }
        all
    }

    /// Its part of the IR module, and its MIR document.
    pub fn write(&self, name: &str) -> (String, String) {
        let module = if self.module.is_empty() {
            "define void @f() { unreachable }".to_owned()
        } else {
            self.module.join("\n  ")
        };
        let keys: String = self.keys.iter().map(|key| format!("{key}\n")).collect();
        let document = format!("---\nname: {name}\n{keys}body: |\n  bb.0:\n    {}\n...\n", self.body.join("\n    "));
        (format!("  {}\n", module.replace("@f(", &format!("@{name}("))), document)
    }
}

fn exchanged(line: &str) -> Option<String> {
    const BINARY: [&str; 14] = [
        "G_ADD", "G_SUB", "G_MUL", "G_AND", "G_OR", "G_XOR", "G_ICMP", "G_FCMP", "G_FADD", "G_FMUL", "G_SMIN",
        "G_SMAX", "G_UMIN", "G_UMAX",
    ];
    let (rest, last) = line.rsplit_once(", %").filter(|_| line.split(' ').any(|word| BINARY.contains(&word)))?;
    let (head, first) = rest.rsplit_once('%')?;
    Some(format!("{head}%{last}, %{first}"))
}

fn other_constants(line: &str) -> Vec<String> {
    let Some((head, value)) = line.rsplit_once(' ').filter(|_| line.contains("G_CONSTANT i")) else {
        return Vec::new();
    };
    let Ok(value) = value.parse::<i128>() else { return Vec::new() };
    let width: u32 = head.rsplit_once('i').and_then(|(_, width)| width.parse().ok()).unwrap_or(128);
    let wrapped = |value: i128| value << 128u32.saturating_sub(width) >> 128u32.saturating_sub(width);
    [value.wrapping_add(1), value.wrapping_mul(2), !value].map(|other| format!("{head} {}", wrapped(other))).into()
}
