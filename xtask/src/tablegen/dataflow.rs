//! What printed functions compute, whatever their registers are called and however their instructions are ordered.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use super::examples::{INPUT, OUTPUT};

/// A longer expression is cut short and hashed. Shared values would otherwise double it at each step.
const MAX_LENGTH: usize = 600;

const SHIFTS: [&str; 3] = ["G_SHL ", "G_LSHR ", "G_ASHR "];

#[derive(Clone, Copy, PartialEq)]
pub enum Freezes {
    Kept,
    /// Each stands for its operand.
    Dropped,
}

/// For each function of a MIR file, its outputs as expressions.
pub fn of_functions(mir: &str, freezes: Freezes) -> BTreeMap<String, String> {
    let function = |document: &str| {
        let name = document.lines().find_map(|line| line.strip_prefix("name:"))?.trim();
        Some((name.to_owned(), of_body(document.split_once("\nbody:")?.1, freezes)))
    };
    mir.split("\n---").filter_map(function).collect()
}

fn of_body(body: &str, freezes: Freezes) -> String {
    let (mut values, mut inputs, mut outputs) = (HashMap::<&str, String>::new(), 0, Vec::new());
    let name_length =
        |text: &str| text.find(|letter: char| !letter.is_alphanumeric() && letter != '_').unwrap_or(text.len());
    for line in body.lines().map(str::trim) {
        let (results, operation) = line.split_once(" = ").unwrap_or(("", line));
        let mut parts = operation.split('%');
        let mut expression = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let (name, rest) = part.split_at(name_length(part));
            // Whether a use repeats its type depends on the instructions around it.
            let rest = rest.strip_prefix('(').and_then(|rest| rest.split_once(')')).map_or(rest, |(_, rest)| rest);
            expression += &format!("({}){rest}", values.get(name).map_or(name, String::as_str));
        }
        // The type of a constant shift amount is the target's choice, and LLVM's hook chooses another than ours.
        if let Some((shift, amount)) =
            expression.rsplit_once(", ((s").filter(|_| SHIFTS.iter().any(|shift| operation.contains(shift)))
            && let [_, "G_CONSTANT", _, value] = amount.split(' ').collect::<Vec<_>>()[..]
        {
            expression = format!("{shift}, ({value}");
        }
        if expression.len() > MAX_LENGTH {
            let digest = BuildHasherDefault::<DefaultHasher>::default().hash_one(&expression);
            expression = format!("{}... {digest:x}", &expression[..expression.floor_char_boundary(MAX_LENGTH / 4)]);
        }
        if operation == INPUT {
            (expression, inputs) = (format!("input {inputs}"), inputs + 1);
        } else if operation.starts_with(OUTPUT) || operation.starts_with("G_STORE") {
            outputs.push(expression.clone());
        }
        for (index, result) in results.split('%').skip(1).enumerate() {
            let (name, ty) = result.split_at(name_length(result));
            let place = if index == 0 { String::new() } else { format!("result {index} of ") };
            let frozen = expression.strip_prefix("G_FREEZE (").and_then(|rest| rest.strip_suffix(')'));
            let value = match frozen.filter(|_| freezes == Freezes::Dropped) {
                Some(operand) => operand.to_owned(),
                None => {
                    format!("{} {place}{expression}", ty.trim_start_matches([':', '_']).trim_end_matches([',', ' ']))
                }
            };
            values.insert(name, value);
        }
    }
    outputs.join("\n")
}
