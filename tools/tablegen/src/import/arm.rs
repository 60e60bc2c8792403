//! One alternative of a TableGen rule, written as a `match` with its guards and its `apply`.

use combine_dsl::Program;
use combine_dsl::program::{OperandDecl, OperandKind};
use combine_dsl::syntax::{self, TokenKind};

use super::Translated;
use super::cpp::Parser;
use super::pattern::{Flag, Inst, Operand, Pattern};
use super::vocabulary::{Condition, Vocabulary};

#[derive(Clone, PartialEq, Eq)]
pub struct Arm {
    /// The root's opcode.
    pub root: String,
    /// The instructions of the `match`.
    pub pattern: String,
    pub guards: Vec<String>,
    pub actions: Vec<String>,
}

/// The name for an operand that is no register, and so loses its `$`.
pub fn value_name(name: &str) -> String {
    if syntax::is_reserved(name) { format!("{name}_value") } else { name.to_owned() }
}

/// TableGen lets an instruction share its name with a register, so each gets a new one.
pub fn label(insts: &[Inst], index: usize) -> String {
    let opcode = insts[index].opcode.trim_start_matches("G_").to_lowercase();
    let earlier = insts[..index].iter().filter(|inst| inst.opcode == insts[index].opcode).count();
    if earlier == 0 { format!("${opcode}_inst") } else { format!("${opcode}_inst{}", earlier + 1) }
}

/// Several arms come of a guard that lets either of two operands be undefined.
pub fn translate(program: &Program, root: &str, matched: &Pattern, applied: &Pattern) -> Translated<Vec<Arm>> {
    let insts = &matched.insts;
    insts.iter().try_for_each(|inst| inst.declaration(program).map(drop))?;
    let is_labelled = |inst: &Inst| inst.label.as_deref() == Some(root);
    let root = insts.iter().position(is_labelled).or_else(|| insts.iter().position(|inst| inst.defines(root, program)));
    let root = root.ok_or("its root is no matched instruction")?;

    let mut vocabulary = Vocabulary { program, insts, root, data: Default::default() };
    let mut condition = stated_in_pattern(program, insts)?;
    for code in &matched.code {
        condition = condition.and(Parser::new(&mut vocabulary, code)?.guard()?);
    }
    let mut actions = applied.insts.iter().map(|inst| action(program, inst, insts)).collect::<Translated<Vec<_>>>()?;
    for code in &applied.code {
        actions.extend(Parser::new(&mut vocabulary, code)?.rewrite()?);
    }

    let mut extras = vec![Vec::new()];
    for choices in &condition.definitions {
        let extend = |extra: &Vec<String>, choice| Ok([&extra[..], &[spell(program, choice, false)?]].concat());
        let longer = extras.iter().flat_map(|extra| choices.iter().map(|choice| extend(extra, choice)));
        extras = longer.take(1 << 10).collect::<Translated<_>>()?;
    }
    let is_read = |label: &str| {
        condition.guards.iter().chain(&actions).any(|text| syntax::tokens(text).any(|token| token.text == label))
    };
    let mut written = Vec::new();
    for index in (0..insts.len()).filter(|index| *index != root).chain([root]) {
        let label = Some(label(insts, index)).filter(|label| is_read(label));
        let order = if applied.insts.iter().any(|built| exchanges(built, &insts[index])) { "ordered " } else { "" };
        let label = label.map_or(String::new(), |label| format!(":{label}"));
        written.push(format!("{order}{}{label}", spell(program, &insts[index], false)?));
    }
    let arm = |extra: Vec<String>| Arm {
        root: insts[root].opcode.clone(),
        pattern: [extra, written.clone()].concat().join(", "),
        guards: condition.guards.clone(),
        actions: actions.clone(),
    };
    Ok(extras.into_iter().map(arm).collect())
}

/// Whether `built` is `matched` with its operands in another order. Tried both ways round, it would never stop.
fn exchanges(built: &Inst, matched: &Inst) -> bool {
    let names = |inst: &Inst| {
        let mut names: Vec<_> =
            inst.operands.iter().map(|operand| (operand.name.clone(), operand.literal.clone())).collect();
        names.sort();
        names
    };
    built.opcode == matched.opcode && names(built) == names(matched)
}

/// What TableGen says within an instruction, and the rule language beside it.
fn stated_in_pattern(program: &Program, insts: &[Inst]) -> Translated<Condition> {
    let mut condition = Condition::default();
    for (index, inst) in insts.iter().enumerate() {
        for flag in &inst.flags {
            condition.guards.push(match flag {
                Flag::Set(flag) => format!("{}.{flag}", label(insts, index)),
                Flag::Clear(flag) => format!("!{}.{flag}", label(insts, index)),
                Flag::Copied(_) => return Err("a `match` copies flags".to_owned()),
            });
        }
        for (Operand { name, literal, list, .. }, declared) in inst.declared(program)? {
            let Some(name) = name else { continue };
            match literal {
                Some(value) if declared.kind == OperandKind::Register => {
                    let constant = Inst::new("G_CONSTANT", [Operand::named(name), Operand::literal(value)]);
                    condition.definitions.push(vec![constant]);
                }
                Some(value) => condition.guards.push(format!("{} == {value}", value_name(name))),
                None => {}
            }
            let (least, most) = list.unwrap_or_default();
            condition.guards.extend((least > 1).then(|| format!("len(${name}) >= {least}")));
            condition.guards.extend(most.map(|most| format!("len(${name}) <= {most}")));
        }
    }
    Ok(condition)
}

fn action(program: &Program, inst: &Inst, matched: &[Inst]) -> Translated<String> {
    match (inst.opcode.as_str(), &inst.operands[..]) {
        ("GIEraseRoot", []) => return Ok("erase".to_owned()),
        ("GIReplaceReg", [Operand { name: Some(old), .. }, Operand { name: Some(new), .. }]) => {
            return Ok(format!("replace ${old} with ${new}"));
        }
        _ => {}
    }
    let flag = |flag: &Flag| match flag {
        Flag::Set(flag) => Ok((*flag).to_owned()),
        Flag::Clear(flag) => Err(format!("it copies all flags but `{flag}`")),
        Flag::Copied(name) => {
            let index = matched.iter().position(|inst| inst.label.as_ref() == Some(name));
            Ok(label(matched, index.ok_or_else(|| format!("it copies the flags of `${name}`, which is not matched"))?))
        }
    };
    let flags = inst.flags.iter().map(flag).collect::<Translated<Vec<_>>>()?;
    let flags = if flags.is_empty() { String::new() } else { format!(" flags({})", flags.join(", ")) };
    Ok(spell(program, inst, true)? + &flags)
}

fn spell(program: &Program, inst: &Inst, is_built: bool) -> Translated<String> {
    let operand = |(operand, declared): (&Operand, &OperandDecl)| {
        let bare = match (&operand.name, &operand.literal, declared.kind) {
            (Some(_), Some(_), _) if is_built => return Err("its `apply` names a constant".to_owned()),
            (Some(name), _, OperandKind::Register) => format!("${name}"),
            (Some(name), _, OperandKind::Immediate | OperandKind::Constant | OperandKind::Float) => {
                format!("#{}", value_name(name))
            }
            (Some(name), ..) => value_name(name),
            (None, Some(value), _) => format!("#{value}"),
            (None, None, _) => "_".to_owned(),
        };
        let ty = operand.ty.as_ref().filter(|_| declared.kind == OperandKind::Register);
        let spread = if operand.list.is_some() { "..." } else { "" };
        Ok(format!("{bare}{}{spread}", ty.map_or(String::new(), |ty| format!(":{ty}"))))
    };
    let mut operands = inst.declared(program)?.into_iter().map(operand).collect::<Translated<Vec<_>>>()?;
    // The type of a constant's value is its result's.
    if let ("G_CONSTANT", [Operand { ty: None, .. }, Operand { ty: Some(ty), .. }]) =
        (&*inst.opcode, &inst.operands[..])
    {
        operands[0] += &format!(":{ty}");
    }
    Ok(format!("({} {})", inst.opcode, operands.join(", ")))
}

impl Arm {
    /// The same, firing only where each replacement has the type of what it replaces. LLVM asks that as it runs.
    pub fn with_equal_types(&self) -> Self {
        let equal = |action: &String| {
            let (old, new) = action.strip_prefix("replace ")?.split_once(" with ")?;
            Some(format!("type({old}) == type({new})"))
        };
        Self {
            guards: self.guards.iter().cloned().chain(self.actions.iter().filter_map(equal)).collect(),
            ..self.clone()
        }
    }

    /// The text, with `OP` for the root's opcode if that is to run over several.
    pub fn write(&self, opcodes: &[&str]) -> String {
        let each = if opcodes.len() > 1 { "\0" } else { "" };
        let guards: String = self.guards.iter().map(|guard| format!("  where {guard}\n")).collect();
        let text = format!("  match {}{each}\n{guards}  apply {}\n", self.pattern, self.actions.join(", "));
        if opcodes.len() <= 1 {
            return text;
        }
        let (mut general, mut end) = (String::new(), 0);
        for token in syntax::tokens(&text).filter(|token| token.kind == TokenKind::Word && token.text == self.root) {
            (general, end) = (general + &text[end..token.start] + "OP", token.end());
        }
        let list = crate::fill("  for OP in [", &opcodes.iter().map(ToString::to_string).collect::<Vec<_>>(), "]");
        let list = list.trim_end().replace('\n', "\n  ");
        (general + &text[end..]).replace('\0', &format!("\n{list}"))
    }
}
