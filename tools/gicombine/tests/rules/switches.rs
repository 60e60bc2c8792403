//! The names of LLVM's rules work as switches.

use combiner_runtime::Switches;

#[test]
fn each_name_switches_rules_in_its_passes_unless_the_table_says_why_not() {
    let targets = [&gicombine_aarch64::TARGET, &gicombine_amdgpu::TARGET, &gicombine_riscv::TARGET];
    let passes: Vec<_> =
        targets.iter().flat_map(|target| target.rules.passes.iter().map(|pass| (*pass, target.rules))).collect();
    let lines = include_str!("../../../../rules/llvm_rules.tsv").lines().filter(|line| !line.starts_with('#'));
    let rows: Vec<Vec<_>> = lines.map(|line| line.split('\t').collect()).collect();
    assert_eq!(rows.len(), 299);
    for row in rows {
        for name in row[1].split(',') {
            let &(pass, rules) = passes.iter().find(|(pass, _)| pass.name == name).expect(name);
            let mut switches = Switches::all(pass);
            switches.disable(row[0], rules).unwrap_or_else(|error| panic!("{name}: {error}"));
            let has_effect = (0..pass.rules.len()).any(|rule| !switches.is_enabled(rule));
            assert!(has_effect || row.len() == 3, "`{}` switches nothing in {name}", row[0]);
        }
    }
}
