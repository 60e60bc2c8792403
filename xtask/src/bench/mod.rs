//! The benchmarks: beside llc, on functions that grow, and with many more rules.

mod chart;
pub mod growth;
pub mod many_rules;
pub mod passes;

use anyhow::{Context, Result};

/// The wall time of a pass in a `-time-passes` report, where LLVM spells its name without hyphens.
fn pass_seconds(report: &str, pass: &str) -> Result<f64> {
    let letters = |name: &str| name.replace([' ', '-'], "").to_lowercase();
    let wall_time = |row: &str| {
        let (times, name) = row.rsplit_once("%)")?;
        // Some machines add a column of instruction counts.
        let name = name.trim_start_matches(|letter: char| letter == ' ' || letter.is_ascii_digit());
        let seconds = times.rsplit_once('(')?.0.split_whitespace().next_back()?;
        (letters(name) == letters(pass)).then(|| seconds.parse().ok())?
    };
    report.lines().find_map(wall_time).with_context(|| format!("-time-passes shows no row for {pass}"))
}

#[cfg(test)]
mod tests {
    use super::pass_seconds;

    #[test]
    fn reads_the_last_time_of_a_row() {
        let report = "   0.0100 ( 10.0%)   0.0300 ( 30.0%)  Legalizer\n   0.0200 (  2.0%)   0.0400 (  4.0%)  RISCVPreLegalizerCombiner\n";
        assert_eq!(pass_seconds(report, "riscv-prelegalizer-combiner").unwrap(), 0.04);
        assert!(pass_seconds(report, "riscv-postlegalizer-combiner").is_err());
    }
}
