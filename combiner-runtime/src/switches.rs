//! Which of a pass's rules are on.

use std::fmt;
use std::ops::RangeInclusive;

use crate::pass::{Pass, RuleInfo, RuleSet};
use crate::suggest::did_you_mean;

/// One switch for each rule of a pass.
#[derive(Clone, Debug)]
pub struct Switches {
    pass: &'static Pass,
    enabled: Vec<bool>,
}

/// An item of a list of rules that names nothing in the pass.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownRule(String);

impl fmt::Display for UnknownRule {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for UnknownRule {}

impl Switches {
    /// Every rule of `pass` on.
    pub fn all(pass: &'static Pass) -> Self {
        Self { pass, enabled: vec![true; pass.rules.len()] }
    }

    /// Whether the rule at this position in the pass is on.
    #[inline]
    pub fn is_enabled(&self, rule_number: usize) -> bool {
        self.enabled[rule_number]
    }

    /// Applies a `-disable-rule` list from left to right. An item is a rule, a group of `rules`, a number, a range
    /// such as `3-9`, or `*`. One that starts with `!` switches on again.
    ///
    /// # Errors
    /// At the first item that names nothing.
    pub fn disable(&mut self, list: &str, rules: &RuleSet) -> Result<(), UnknownRule> {
        self.apply(list, false, rules)
    }

    /// Applies an `-only-enable-rule` list: switches every rule off, and then those of the list on.
    ///
    /// # Errors
    /// At the first item that names nothing.
    pub fn only_enable(&mut self, list: &str, rules: &RuleSet) -> Result<(), UnknownRule> {
        self.enabled.fill(false);
        self.apply(list, true, rules)
    }

    /// The rules that are off although instruction selection fails without them.
    pub fn disabled_required_rules(&self) -> impl Iterator<Item = &'static RuleInfo> {
        let rules = self.pass.rules.iter().zip(&self.enabled);
        rules.filter(|&(rule, enabled)| rule.is_required && !enabled).map(|(rule, _)| rule)
    }

    /// These switches, with every rule off that is not required.
    pub(crate) fn required_only(&self) -> Self {
        let rules = self.pass.rules.iter().zip(&self.enabled);
        Self { pass: self.pass, enabled: rules.map(|(rule, enabled)| rule.is_required && *enabled).collect() }
    }

    fn apply(&mut self, list: &str, enable: bool, rules: &RuleSet) -> Result<(), UnknownRule> {
        for item in list.split(',').map(str::trim).filter(|item| !item.is_empty()) {
            let (item, enable) = item.strip_prefix('!').map_or((item, enable), |item| (item, !enable));
            if item == "*" {
                self.enabled.fill(enable);
            } else if let Some((_, members)) = rules.groups.iter().find(|(group, _)| *group == item) {
                for (rule, enabled) in self.pass.rules.iter().zip(&mut self.enabled) {
                    if rule.name == item || members.contains(&rule.name) {
                        *enabled = enable;
                    }
                }
            } else {
                let range = self.range(item, rules)?;
                self.enabled[range].fill(enable);
            }
        }
        Ok(())
    }

    fn range(&self, item: &str, rules: &RuleSet) -> Result<RangeInclusive<usize>, UnknownRule> {
        let (first, last) = item.split_once('-').unwrap_or((item, item));
        let ends = (self.numbers(first, rules), self.numbers(last, rules));
        match ends {
            (Ok(first), Ok(last)) if first.start() <= last.end() => Ok(*first.start()..=*last.end()),
            (Ok(_), Ok(_)) => Err(UnknownRule(format!("the range `{item}` ends before it starts"))),
            // A name with hyphens for underscores is a misspelling, not a range.
            (Err(_), Err(_)) if !first.starts_with(|first: char| first.is_ascii_digit()) => self.numbers(item, rules),
            (Err(error), _) | (_, Err(error)) => Err(error),
        }
    }

    /// The positions that a number or a rule's name stands for.
    fn numbers(&self, item: &str, rules: &RuleSet) -> Result<RangeInclusive<usize>, UnknownRule> {
        let Pass { name: pass, rules: own, .. } = self.pass;
        let is_named = |rule: &RuleInfo| rule.name == item;
        if let (Some(first), Some(last)) = (own.iter().position(is_named), own.iter().rposition(is_named)) {
            return Ok(first..=last);
        }
        Err(UnknownRule(match item.parse::<usize>() {
            Ok(number) if number < own.len() => return Ok(number..=number),
            Ok(number) => format!("`{pass}` has no rule {number}: its {} rules are numbered from 0", own.len()),
            Err(_) => match rules.passes.iter().find(|other| other.rules.iter().any(is_named)) {
                Some(other) => format!("`{pass}` has no rule `{item}`; it is a rule of `{}`", other.name),
                None => {
                    let names = own.iter().map(|rule| rule.name).chain(rules.groups.iter().map(|&(group, _)| group));
                    format!("`{pass}` has no rule or group `{item}`{}", did_you_mean(item, names))
                }
            },
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Stage;

    const fn rule(name: &'static str, is_required: bool) -> RuleInfo {
        RuleInfo { name, summary: "", is_native: false, is_required }
    }

    static PASS: Pass = Pass {
        name: "demo",
        stages: Stage::Generic..=Stage::Generic,
        is_one_shot: false,
        always_runs: false,
        rules: &[rule("add_zero", false), rule("mul_to_shl", false), rule("mul_one", false), rule("lower", true)],
        matchers: &[],
        sieves: &[],
        depths: &[],
    };
    static RULES: RuleSet =
        RuleSet { opcodes: &[], passes: &[&PASS], groups: &[("muls", &["mul_one", "mul_to_shl"])], libraries: &[] };

    fn pattern(switches: &Switches) -> String {
        (0..4).map(|number| if switches.is_enabled(number) { '1' } else { '0' }).collect()
    }

    #[test]
    fn lists_apply_from_left_to_right() {
        for (list, left_on) in [
            ("mul_to_shl", "1011"),
            ("muls", "1001"),
            ("0,2-3", "0100"),
            ("add_zero-mul_one", "0001"),
            ("*,!muls,2", "0100"),
            ("!1,*", "0000"),
        ] {
            let mut switches = Switches::all(&PASS);
            switches.disable(list, &RULES).unwrap();
            assert_eq!(pattern(&switches), left_on, "{list}");
        }
    }

    #[test]
    fn only_enabling_switches_the_rest_off_and_tells_of_required_rules() {
        let mut switches = Switches::all(&PASS);
        switches.only_enable("add_zero,muls,!mul_one", &RULES).unwrap();
        assert_eq!(pattern(&switches), "1100");
        assert_eq!(switches.disabled_required_rules().map(|rule| rule.name).collect::<Vec<_>>(), ["lower"]);
    }

    #[test]
    fn a_bad_item_is_named() {
        for (list, message) in [
            ("mul_to_shr", "`demo` has no rule or group `mul_to_shr`; did you mean `mul_to_shl`?"),
            ("mul-to-shl", "`demo` has no rule or group `mul-to-shl`; did you mean `mul_to_shl`?"),
            ("1-4", "`demo` has no rule 4: its 4 rules are numbered from 0"),
            ("3-1", "the range `3-1` ends before it starts"),
        ] {
            assert_eq!(Switches::all(&PASS).disable(list, &RULES).unwrap_err().to_string(), message);
        }
    }
}
