//! Checked rules to TableGen. The shape of a rule becomes MIR patterns, one for each operand order, and its guards and
//! rewrite become a C++ function in a header.

mod cpp;
mod variant;

use combine_dsl::program::{OpcodeId, Rule, RuleId};
use combine_dsl::{PRELUDE, Program};

use crate::{LeftOut, comment, fill};
use cpp::Writer;

const SUPPORT: &str = include_str!("support.h");

/// The error is why a rule cannot be exported.
type Exportable<T> = Result<T, String>;

/// What [`export`] gives.
#[derive(Clone, Debug)]
pub struct Exported {
    /// The TableGen, to be included after `Combine.td`.
    pub tablegen: String,
    /// The C++ that it calls, to be included by the combiner's source file.
    pub header: String,
    /// The rules in them.
    pub rules: Vec<String>,
    /// The rules that cannot be exported.
    pub left_out: Vec<LeftOut>,
}

/// Writes `rules` as TableGen. Each record's name starts with `prefix`, and the group `<prefix>all` holds them all.
///
/// ```
/// use combine_dsl::program::RuleId;
///
/// let rule = "rule twice_negated { match (G_FNEG $d, (G_FNEG $x)) apply replace $d with $x }";
/// let program = combine_dsl::compile_text(&Default::default(), "my.rules", rule).unwrap();
/// let exported = gicombine_tablegen::export(&program, &[RuleId(0)], "my_");
/// assert!(exported.tablegen.contains("def my_twice_negated : GICombineRule<"));
/// ```
pub fn export(program: &Program, rules: &[RuleId], prefix: &str) -> Exported {
    let mut writer = Writer { program, definitions: Default::default() };
    let (mut records, mut functions, mut exported, mut left_out) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for rule in rules.iter().map(|id| &program[*id]) {
        let known = writer.definitions.len();
        match write_rule(&mut writer, rule, prefix) {
            Ok((tablegen, cpp)) => {
                records.push(tablegen);
                functions.extend(cpp);
                exported.push(rule.name.clone());
            }
            Err(reason) => {
                writer.definitions.truncate(known);
                left_out.push(LeftOut { rule: rule.name.clone(), reason });
            }
        }
    }
    let names: Vec<_> = exported.iter().map(|name| format!("{prefix}{name}")).collect();
    records.push(fill(&format!("def {prefix}all : GICombineGroup<["), &names, "]>;"));
    let functions = writer.definitions.into_values().chain(functions).collect::<Vec<_>>().join("\n");
    Exported {
        tablegen: format!(
            "// Written by `gicombine export-td`. Include it after Combine.td.\n\n{}",
            records.join("\n")
        ),
        header: format!(
            "{SUPPORT}\nnamespace gic::{prefix}rules {{\n\n{functions}\n}} // namespace gic::{prefix}rules\n"
        ),
        rules: exported,
        left_out,
    }
}

/// The rule's records, and its functions.
fn write_rule(writer: &mut Writer<'_>, rule: &Rule, prefix: &str) -> Exportable<(String, Vec<String>)> {
    let (program, mut orders, mut functions) = (writer.program, Vec::new(), Vec::new());
    if rule.is_native {
        return Err("it is written in Rust".to_owned());
    }
    for (index, variant) in rule.variants.iter().enumerate() {
        let name = format!("match_{}_{index}", rule.name);
        orders.extend(variant::orders(program, variant, &format!("gic::{prefix}rules::{name}"))?);
        functions.extend(variant::function(writer, variant, &name)?);
    }
    let (name, sources) = (format!("{prefix}{}", rule.name), &program.sources);
    let quoted = comment("//", &sources.doc(rule.span)) + &comment("//  ", sources.text(rule.span));
    let record = |name: &str, order: &str| format!("def {name} : GICombineRule<\n  {order}>;\n");
    if let [only] = &orders[..] {
        return Ok((quoted + &record(&name, only), functions));
    }
    let names: Vec<_> = (0..orders.len()).map(|index| format!("{name}_v{index}")).collect();
    let records: String = names.iter().zip(&orders).map(|(name, order)| record(name, order)).collect();
    Ok((quoted + &records + &fill(&format!("def {name} : GICombineGroup<["), &names, "]>;"), functions))
}

/// Refuses an opcode that is not one of LLVM's own generic ones, or that does more than compute its results.
fn is_builtin_opcode(program: &Program, id: OpcodeId) -> Exportable<()> {
    let opcode = &program[id];
    let is_prelude = program.sources.file(opcode.span).library.as_deref() == Some(PRELUDE);
    match opcode.name.as_str() {
        name if !is_prelude || !(name.starts_with("G_") || name == "COPY") => {
            Err(format!("`{name}` is no generic opcode of LLVM's"))
        }
        name if !opcode.effects.is_empty() => Err(format!("`{name}` accesses memory or has another effect")),
        _ => Ok(()),
    }
}
