//! The `apply` of a rule.
//!
//! Its actions may stand in any order. One that defines a register is checked when the register is first needed, so
//! that the place where it is used can tell it its type.

use super::body::{Binding, Body, Place, Typed};
use super::expr::Hint;
use super::{Checked, Reported};
use crate::program::{Action, Expr, MemoryAccess, Operator, Slot, Sort, Step, VarId, Variant};
use crate::syntax::ast;
use crate::{Diagnostic, Span};

/// The registers that an `apply` defines.
#[derive(Default)]
pub struct Definitions<'a> {
    actions: Vec<(&'a ast::Action, Progress)>,
    /// The root's results as they were matched. Their names now stand for what replaces them.
    roots: Vec<(String, Typed)>,
    /// How many names are in scope between two actions.
    names: usize,
}

#[derive(Clone)]
enum Progress {
    Waiting,
    Started,
    Done(Checked<Vec<(String, Typed)>>),
}

impl<'a> Definitions<'a> {
    /// The matched result of the root that has this name.
    pub fn matched(&self, name: &str) -> Option<&Typed> {
        self.roots.iter().find(|(root, _)| root == name).map(|(_, value)| value)
    }

    /// The registers that the actions have defined so far.
    pub fn built(&self) -> impl Iterator<Item = (&String, &Typed)> {
        let done = self.actions.iter().filter_map(|(_, progress)| match progress {
            Progress::Done(Ok(defined)) => Some(defined),
            _ => None,
        });
        done.flatten().map(|(name, value)| (name, value))
    }

    /// The instruction of this action, if it is still waiting and nothing states its result's type.
    pub fn untyped(&self, action: usize) -> Option<&'a ast::Inst> {
        let (ast::Action::Build(inst), Progress::Waiting) = &self.actions[action] else { return None };
        let name = inst.operands.first()?.expr.name()?;
        (inst.ty.is_none() && self.matched(name).is_none()).then_some(inst)
    }
}

impl<'a> Body<'_, 'a> {
    pub fn apply(&mut self, case: &'a ast::Case, variant: &mut Variant) -> Checked<()> {
        self.place = Place::Apply;
        let root = variant.root();
        let results: Vec<_> =
            root.slots[..self.all.program[root.opcode].results].iter().flat_map(Slot::vars).copied().collect();
        for (name, binding) in &self.scope {
            if let Binding::Value(value) = binding
                && name.starts_with('$')
                && results.iter().any(|var| value.expr == Expr::Var(*var))
            {
                self.definitions.roots.push((name.clone(), value.clone()));
            }
        }
        let declared: Vec<_> =
            case.actions.iter().map(|action| self.declare_action(action, results.is_empty())).collect();
        declared.into_iter().collect::<Checked<()>>()?;

        let mut outcome = Ok(());
        for action in &case.actions {
            self.definitions.names = self.scope.len();
            if let ast::Action::Let(binding) = action {
                outcome = outcome.and(self.let_binding(binding));
            }
        }
        self.definitions.names = self.scope.len();
        let replacements: Vec<_> = results.iter().map(|&var| Ok((var, self.replacement(var, case.span)?))).collect();
        for index in 0..case.actions.len() {
            if let (ast::Action::Build(inst), Progress::Waiting) = &self.definitions.actions[index]
                && !self.opcode(&inst.opcode).is_ok_and(|opcode| self.all.program[opcode].results > 0)
            {
                outcome = outcome.and(self.run_action(index, "", None).map(drop));
            }
        }
        for action in &self.definitions.actions {
            if let (ast::Action::Build(inst), Progress::Waiting) = action
                && outcome.is_ok()
                && replacements.iter().all(Result::is_ok)
            {
                let span = inst.span;
                return Err(self.error(span, "nothing uses the result of this instruction", "use it, or remove it"));
            }
        }
        outcome?;
        let results = replacements.into_iter().collect::<Checked<_>>()?;
        variant.action = Action::Rewrite { bindings: std::mem::take(&mut self.blocks[0]), results };
        self.retire_loads(variant, case.span)
    }

    fn declare_action(&mut self, action: &'a ast::Action, is_erasable: bool) -> Checked<()> {
        let index = self.definitions.actions.len();
        self.definitions.actions.push((action, Progress::Waiting));
        let defined: Vec<(&str, Span)> = match action {
            ast::Action::Erase(span) if !is_erasable => {
                return Err(self.error(*span, "the root has a result, so it cannot be erased", "replace the result"));
            }
            ast::Action::Erase(_) | ast::Action::Let(_) => Vec::new(),
            ast::Action::Replace(name, _) if self.definitions.matched(&name.text).is_none() => {
                let roots = self.definitions.roots.iter().map(|(name, _)| name.as_str());
                let error = Diagnostic::new(name.span, format!("`{}` is not a result of the root", name.text));
                return Err(self.report(error.suggest(
                    &name.text,
                    roots,
                    "the root is the last instruction of `match`",
                )));
            }
            ast::Action::Replace(name, _) => vec![(&name.text, name.span)],
            ast::Action::Build(inst) => {
                let opcode = self.opcode(&inst.opcode)?;
                let results =
                    self.distribute(inst, opcode, false)?.into_iter().take(self.all.program[opcode].results).flatten();
                let name = |result: &'a ast::Operand| match result.expr.split_type().0.name() {
                    Some(name) if name.starts_with('$') || name == "_" => Ok((name, result.expr.span)),
                    _ => Err(self.error(
                        result.expr.span,
                        "a result must be a register",
                        "results come first; name it `$t`",
                    )),
                };
                results.map(name).collect::<Checked<_>>()?
            }
        };
        for (name, span) in defined.into_iter().filter(|(name, _)| *name != "_") {
            let help = match self.lookup(name) {
                Some(Binding::Defined(_)) => "give each result its own name",
                Some(_) if self.definitions.matched(name).is_none() => {
                    "only the root's results are defined anew; use a new name"
                }
                _ => {
                    self.scope.push((name.to_owned(), Binding::Defined(index)));
                    continue;
                }
            };
            return Err(self.error(span, format!("`{name}` is defined twice"), help));
        }
        Ok(())
    }

    /// What replaces the root's result `var`.
    fn replacement(&mut self, var: VarId, span: Span) -> Checked<Expr> {
        let names = self.definitions.roots.iter().filter(|(_, value)| value.expr == Expr::Var(var));
        let defined = names.map(|(name, _)| name).find_map(|name| match self.lookup(name) {
            Some(Binding::Defined(action)) => Some((*action, name.clone())),
            _ => None,
        });
        let Some((action, name)) = defined else {
            let name = self.frame[var].name.clone();
            let help = format!("build an instruction that defines it, or write `replace {name} with ...`");
            return Err(self.error(span, format!("the root's result `{name}` is left undefined"), help));
        };
        Ok(self.defined(action, &name, span, Hint::None)?.expr)
    }

    /// The register `name`, which `action` defines.
    pub fn defined(&mut self, action: usize, name: &str, span: Span, hint: Hint<'_>) -> Checked<Typed> {
        let defined = match self.definitions.actions[action].1.clone() {
            Progress::Done(defined) => defined,
            Progress::Started => {
                let help = "in `apply` a result is the new value; read the operands that were matched";
                Err(self.error(span, format!("`{name}` is used to define itself"), help))
            }
            // A type that was worked out inside a branch or a generator cannot be carried out of it.
            Progress::Waiting => self.run_action(
                action,
                name,
                if let (Hint::Register { ty, .. }, 1) = (hint, self.blocks.len()) { ty } else { None },
            ),
        };
        defined?.into_iter().find(|(defined, _)| defined == name).map(|(_, value)| value).ok_or(Reported)
    }

    fn run_action(&mut self, index: usize, wanted: &str, ty: Option<&Typed>) -> Checked<Vec<(String, Typed)>> {
        let (inner_blocks, inner_names) = (self.blocks.split_off(1), self.scope.split_off(self.definitions.names));
        self.definitions.actions[index].1 = Progress::Started;
        let defined = match self.definitions.actions[index].0 {
            ast::Action::Replace(name, value) => self.replace(name, value),
            ast::Action::Build(inst) => self.flat_build(inst, wanted, ty),
            ast::Action::Erase(_) | ast::Action::Let(_) => Err(Reported),
        };
        self.definitions.actions[index].1 = Progress::Done(defined.clone());
        self.blocks.extend(inner_blocks);
        self.scope.extend(inner_names);
        defined
    }

    fn replace(&mut self, name: &ast::Name, value: &'a ast::Expr) -> Checked<Vec<(String, Typed)>> {
        let matched = self.definitions.matched(&name.text).cloned().ok_or(Reported)?;
        let replacement = self.registers(value, &matched.sort, Some(&matched.register_type()), false)?;
        Ok(vec![(name.text.clone(), self.bind(&name.text, replacement))])
    }

    /// An instruction that writes its results. The one named `wanted` is needed at type `ty`.
    fn flat_build(&mut self, inst: &'a ast::Inst, wanted: &str, ty: Option<&Typed>) -> Checked<Vec<(String, Typed)>> {
        let id = self.opcode(&inst.opcode)?;
        let (opcode, written) = (&self.all.program[id], self.distribute(inst, id, false)?);
        let (results, sources) = written.split_at(opcode.results);
        let mut types = <[Option<Typed>; 4]>::default();
        types[0] = inst.ty.as_ref().map(|ty| self.expect(ty, &Sort::Type)).transpose()?;
        for (declared, result) in
            opcode.operands.iter().zip(results).flat_map(|(declared, own)| own.iter().map(move |own| (declared, own)))
        {
            let (bare, stated) = result.expr.split_type();
            let matched = bare.name().and_then(|name| self.definitions.matched(name)).map(Typed::register_type);
            let stated = stated.map(|stated| self.expect(stated, &Sort::Type)).transpose()?;
            let hinted = ty.filter(|_| bare.name() == Some(wanted) && stated.is_none()).cloned();
            for known in [matched, stated, hinted].into_iter().flatten() {
                let first = types[declared.type_index].get_or_insert(known.clone());
                if self.types.may_differ(first.class, known.class) {
                    let message =
                        format!("ill-typed: `{}` need not have the type that this place takes", self.text(bare.span));
                    return Err(self.error(
                        result.expr.span,
                        message,
                        "give both the same type name in `match`, as in `$x:T`",
                    ));
                }
            }
        }
        let mut defined = Vec::new();
        for (value, own) in self.build(inst, id, sources, types)?.into_iter().zip(results) {
            for (position, result) in own.iter().enumerate() {
                let name = result.expr.split_type().0.name().unwrap_or_default();
                let value = match value.sort {
                    Sort::List(_) if !result.is_spread => Typed {
                        expr: Expr::Op(Operator::Index, vec![value.expr.clone(), Expr::Int(position as i128)]),
                        sort: Sort::Reg,
                        ..value
                    },
                    _ => value.clone(),
                };
                if let Some(matched) = self.definitions.matched(name).map(|matched| matched.sort.clone()) {
                    self.coerce(value.clone(), &matched, result.expr.span)?;
                }
                defined.push((name.to_owned(), value));
            }
        }
        Ok(defined)
    }

    /// A load that the rule takes over must go away, so nothing else may read it or what was made from it.
    fn retire_loads(&mut self, variant: &mut Variant, span: Span) -> Checked<()> {
        let program = &self.all.program;
        let mut taken = Vec::new();
        for expr in variant.action_exprs() {
            expr.walk(&mut |part| {
                taken.extend(if let Expr::Build(build) = part {
                    build.memory.as_ref().map(|memory| memory.access)
                } else {
                    None
                })
            });
        }
        let mut doomed: Vec<VarId> = Vec::new();
        for matched in variant.pattern[1..].iter().rev() {
            let opcode = &program[matched.opcode];
            let (results, sources) = matched.slots.split_at(opcode.results);
            let is_taken = taken.contains(&matched.var) && matches!(opcode.memory, Some(MemoryAccess::Load { .. }));
            if is_taken || sources.iter().flat_map(Slot::vars).any(|var| doomed.contains(var)) {
                doomed.extend(results.iter().flat_map(Slot::vars));
            }
        }
        let mut is_read = false;
        for expr in variant.action_exprs() {
            let mut reads = 0;
            expr.for_each_var(&mut |var| reads += i32::from(doomed.contains(&var)));
            expr.walk(&mut |part| {
                reads -= i32::from(matches!(part, Expr::Op(Operator::TypeOfReg, of) if matches!(of[0], Expr::Var(var) if doomed.contains(&var))));
            });
            is_read |= reads > 0;
        }
        if is_read || doomed.iter().any(|var| self.frame[*var].sort != Sort::Reg) {
            return Err(self.error(
                span,
                "the load that is taken over would still be needed",
                "read only the new load in `apply`",
            ));
        }
        let single_use = |var: &VarId| Step::Require(self.prelude("one_use", vec![Expr::Var(*var)]), span);
        variant.steps.extend(doomed.iter().map(single_use));
        Ok(())
    }
}
