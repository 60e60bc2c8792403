//! The command line. llc takes one dash or two before any flag, so flags are respelled before clap sees them.

use std::ffi::OsString;

use clap::error::ErrorKind;
use clap::{Parser, Subcommand};

use crate::commands::bisect::Bisect;
use crate::commands::check::Check;
use crate::commands::completions::Completions;
use crate::commands::explain::Explain;
use crate::commands::export_td::ExportTd;
use crate::commands::fmt::Fmt;
use crate::commands::import_td::ImportTd;
use crate::commands::list::List;
use crate::commands::lsp::Lsp;
use crate::commands::prove::Prove;
use crate::commands::run::Run;
use crate::commands::test::Test;
use crate::commands::tree::Draw;

pub const SWITCH_HELP: &str = "\
Rule switches:
      --<PASS>-disable-rule <LIST>      Switch rules off: names, groups, numbers, ranges, `*`, and `!` to switch on again
      --<PASS>-only-enable-rule <LIST>  Switch all rules off but these

As in llc, every flag may have one dash or two.";

/// Runs GlobalISel combiner passes on MIR, in llc's place.
#[derive(Parser)]
#[command(name = "gicombine", version, after_help = SWITCH_HELP)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true, args_override_self = true)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub run: Run,
}

#[derive(Subcommand)]
pub enum Command {
    Bisect(Bisect),
    Check(Check),
    Completions(Completions),
    Explain(Box<Explain>),
    ExportTd(ExportTd),
    Fmt(Fmt),
    ImportTd(ImportTd),
    List(List),
    Lsp(Lsp),
    Prove(Prove),
    Test(Test),
    Tree(Draw),
}

/// One `-<pass>-disable-rule` or `-<pass>-only-enable-rule`.
pub struct SwitchFlag {
    /// As written: with or without its hyphens.
    pub pass: String,
    pub enables: bool,
    pub list: String,
}

impl Arguments {
    /// Reads the arguments after the command's name.
    pub fn read(arguments: impl Iterator<Item = OsString>) -> Result<Self, clap::Error> {
        let (mut arguments, switches) = parse::<Self>(arguments)?;
        match &mut arguments.command {
            Some(Command::Explain(explain)) => explain.run.switches = switches,
            _ => arguments.run.switches = switches,
        }
        Ok(arguments)
    }
}

/// Reads flags as llc spells them. The rule switches among them are given apart.
pub fn parse<T: Parser>(mut arguments: impl Iterator<Item = OsString>) -> Result<(T, Vec<SwitchFlag>), clap::Error> {
    let mut command = T::command();
    let (mut respelled, mut switches) = (vec![OsString::from("gicombine")], Vec::new());
    while let Some(argument) = arguments.next() {
        let Some(flag) = argument.to_str().and_then(|argument| argument.strip_prefix('-')) else {
            respelled.push(argument);
            continue;
        };
        let flag = flag.strip_prefix('-').unwrap_or(flag);
        let (name, value) = flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
        let switch = |suffix: &str, enables: bool| Some((name.strip_suffix(suffix)?.to_owned(), enables));
        if let Some((pass, enables)) = switch("-disable-rule", false).or_else(|| switch("-only-enable-rule", true)) {
            let list = value.map(str::to_owned).or_else(|| arguments.next()?.into_string().ok());
            let missing = || command.error(ErrorKind::InvalidValue, format!("'-{name}' needs a list of rules"));
            switches.push(SwitchFlag { pass, enables, list: list.ok_or_else(missing)? });
        } else if argument == "--" {
            respelled.push(argument);
            respelled.extend(&mut arguments);
        } else {
            let is_short = name.starts_with('I') || name.bytes().skip(1).all(|byte| byte.is_ascii_digit());
            respelled.push(format!("{}{flag}", if is_short { "-" } else { "--" }).into());
            // A list of features may start with a dash, and is no flag.
            if flag == "mattr" {
                respelled.extend(arguments.next());
            }
        }
    }
    Ok((T::from_arg_matches(&command.try_get_matches_from(respelled)?)?, switches))
}
