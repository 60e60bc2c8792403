//! `cargo xtask compare`: the functions where our code is furthest behind SelectionDAG's.

use std::cmp::Reverse;
use std::collections::HashMap;

use anyhow::Result;

use super::{bodies, final_mir};
use crate::code::Object;
use crate::corpus::{Job, Selection};
use crate::product::Product;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    selection: Selection,
    /// How many functions of each program to list.
    #[arg(long, default_value_t = 15)]
    top: usize,
    /// Leave out functions of more instructions than this, which are hard to read.
    #[arg(long, default_value_t = 200)]
    at_most: usize,
    /// Show this function's two listings and its MIR, in place of the list.
    #[arg(long, value_name = "FUNCTION")]
    show: Vec<String>,
}

pub fn run(options: &Options) -> Result<()> {
    let product = Product::find(options.selection.tool.as_deref())?;
    for job in options.selection.jobs(&product)? {
        let mir = final_mir(&job)?;
        let (theirs, ours) = (listings(&Object::by_selection_dag(&job)?)?, listings(&Object::last_by_us(&job))?);
        let mut both: Vec<_> = ours.iter().filter_map(|(name, ours)| Some((name, theirs.get(name)?, ours))).collect();
        both.sort_by_key(|&(name, theirs, ours)| (Reverse(ours.len() as i64 - theirs.len() as i64), name));
        if options.show.is_empty() {
            println!("{job:21}    SDAG    ours");
            for (name, theirs, ours) in both.iter().filter(|(.., ours)| ours.len() <= options.at_most).take(options.top)
            {
                println!("{:21}{:8}{:8}  {name}", "", theirs.len(), ours.len());
            }
        }
        for (name, theirs, ours) in both.into_iter().filter(|(name, ..)| options.show.contains(name)) {
            show(&job, name, theirs, ours);
            bodies(&mir).filter(|(found, _)| found == name).for_each(|(_, body)| println!("\n{body}\n"));
        }
    }
    Ok(())
}

fn show(job: &Job, name: &str, theirs: &[String], ours: &[String]) {
    println!("{name} in {job}\n{:50}ours", "SelectionDAG");
    for row in 0..theirs.len().max(ours.len()) {
        let [left, right] = [theirs, ours].map(|listing| listing.get(row).map_or("", String::as_str));
        println!("{left:49} {right}");
    }
}

/// The instructions of each function.
fn listings(object: &Object) -> Result<HashMap<String, Vec<String>>> {
    let (mut functions, mut current) = (HashMap::<_, Vec<_>>::new(), String::new());
    for line in object.disassemble()?.lines() {
        let text = line.split("//").next().unwrap_or_default().trim();
        if let Some(name) = line.strip_prefix('<').and_then(|rest| rest.strip_suffix(">:")) {
            current = if name.starts_with('.') { current } else { name.to_owned() };
        } else if line.starts_with([' ', '\t']) && text.starts_with(char::is_lowercase) && !text.starts_with("s_nop") {
            let text = text.split(" <").next().unwrap_or_default().replace('\t', " ");
            functions.entry(current.clone()).or_default().push(text);
        }
    }
    Ok(functions)
}
