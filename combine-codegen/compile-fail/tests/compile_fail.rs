//! Each kind of malformed rule is a `.rules` file in `cases/`, a `.rs` file that takes in its code, and a `.stderr`
//! file that pins the messages. `TRYBUILD=overwrite cargo test -p combine-compile-fail` refreshes those.

#[test]
fn malformed_rules_fail_the_build() {
    trybuild::TestCases::new().compile_fail("cases/*.rs");
}
