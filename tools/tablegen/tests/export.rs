//! What is written, and what is refused. `cargo xtask ci tablegen` builds it against LLVM and runs it.

use combine_dsl::program::RuleId;
use expect_test::expect;
use gicombine_tablegen::{Exported, export};

fn export_all(text: &str) -> Exported {
    let program = combine_dsl::compile_text(&Default::default(), "my.rules", text).unwrap();
    export(&program, &(0..program.rules.len()).map(RuleId).collect::<Vec<_>>(), "my_")
}

#[test]
fn each_operand_order_is_spelled_out() {
    let exported = export_all(
        "/// x + (y - x) is y.
rule add_sub_reg { match (G_SUB $t, $y, $x), (G_ADD $d, $x, $t) apply replace $d with $y }
rule below_zero { match (G_ICMP $d, ult, _, #0) apply (G_CONSTANT $d, #0) }",
    );
    expect![[r#"
        // Written by `gicombine export-td`. Include it after Combine.td.

        // x + (y - x) is y.
        //   rule add_sub_reg { match (G_SUB $t, $y, $x), (G_ADD $d, $x, $t) apply replace $d with $y }
        def my_add_sub_reg_v0 : GICombineRule<
          (defs root:$d_4),
          (match (G_SUB $t_0, $y_1, $x_2):$sub_3,
                 (G_ADD $d_4, $x_2_again, $t_0):$add_5,
                 [{ return ${x_2}.getReg() == ${x_2_again}.getReg(); }]),
          (apply (GIReplaceReg $d_4, $y_1))>;
        def my_add_sub_reg_v1 : GICombineRule<
          (defs root:$d_4),
          (match (G_SUB $t_0, $y_1, $x_2):$sub_3,
                 (G_ADD $d_4, $t_0, $x_2_again):$add_5,
                 [{ return ${x_2}.getReg() == ${x_2_again}.getReg(); }]),
          (apply (GIReplaceReg $d_4, $y_1))>;
        def my_add_sub_reg : GICombineGroup<[my_add_sub_reg_v0, my_add_sub_reg_v1]>;

        //   rule below_zero { match (G_ICMP $d, ult, _, #0) apply (G_CONSTANT $d, #0) }
        def my_below_zero_v0 : GICombineRule<
          (defs root:$d_0, build_fn_matchinfo:$rewrite),
          (match (G_ICMP $d_0, $ult_1, $any_2, $constant_3):$icmp_4,
                 [{ return gic::my_rules::match_below_zero_0(Helper, ${rewrite}, ${icmp_4}, ${d_0}.getReg(), gic::predicate_of(${ult_1}), ${constant_3}.getReg()); }]),
          (apply [{ Helper.applyBuildFn(*${icmp_4}, ${rewrite}); }])>;
        def my_below_zero_v1 : GICombineRule<
          (defs root:$d_0, build_fn_matchinfo:$rewrite),
          (match (G_ICMP $d_0, $ult_1, $constant_3, $any_2):$icmp_4,
                 [{ return gic::my_rules::match_below_zero_0(Helper, ${rewrite}, ${icmp_4}, ${d_0}.getReg(), CmpInst::getSwappedPredicate(gic::predicate_of(${ult_1})), ${constant_3}.getReg()); }]),
          (apply [{ Helper.applyBuildFn(*${icmp_4}, ${rewrite}); }])>;
        def my_below_zero : GICombineGroup<[my_below_zero_v0, my_below_zero_v1]>;

        def my_all : GICombineGroup<[my_add_sub_reg, my_below_zero]>;
    "#]].assert_eq(&exported.tablegen);
    expect![[r#"
        namespace gic::my_rules {

        inline bool match_below_zero_0(const CombinerHelper &Helper, BuildFnTy &Rewrite,
            [[maybe_unused]] Inst icmp_4, [[maybe_unused]] Reg d_0, [[maybe_unused]] Pred ult_1, [[maybe_unused]] Reg constant_3) {
          Attempt Try(Helper);
          if (!require(ult_1 == Pred::ICMP_ULT))
            return false;
          if (!require(is(splat(constant_3, false), Int(0))))
            return false;
          [[maybe_unused]] Reg constant_5 = constant(type_of(d_0), {gic::fit(Int(0), gic::bits(type_of(d_0)))}, false);
          gic::replace(d_0, constant_5);
          return finish(icmp_4, Rewrite);
        }

        } // namespace gic::my_rules
    "#]].assert_eq(&exported.header[exported.header.find("namespace gic::my_rules").unwrap()..]);
}

#[test]
fn what_cannot_be_exported_is_refused_with_its_reason() {
    let exported = export_all(
        "opcode MINE(out $d:T, $a:T) {}
        extern fn is_lucky($x) -> bool;
        native rule in_rust { match (G_ADD _, _, _) }
        rule asks_rust { match (G_ABS $d, $x) where is_lucky($x) apply replace $d with $x }
        rule own_opcode { match (G_ABS $d, $x) apply (MINE $d, $x) }
        rule loads { match (G_ZEXT $d, (G_LOAD $p):$load) apply (G_ZEXTLOAD $d, $p) memory($load) }
        rule splits { match (G_UNMERGE_VALUES $out:T..., (G_MERGE_VALUES $in:T...)) apply replace $out with $in }",
    );
    assert!(exported.rules.is_empty());
    let reasons: String = exported.left_out.iter().map(|rule| format!("{}: {}\n", rule.rule, rule.reason)).collect();
    expect![[r#"
        in_rust: it is written in Rust
        asks_rust: `is_lucky` is written in Rust, and has no C++ counterpart
        own_opcode: `MINE` is no generic opcode of LLVM's
        loads: `G_LOAD` accesses memory or has another effect
        splits: TableGen cannot match any number of these operands of `G_UNMERGE_VALUES`
    "#]]
    .assert_eq(&reasons);
}

#[test]
fn a_users_text_stays_text() {
    let exported = export_all(
        "/// }] \\\nrule class { /* a\n#error */ match (G_ABS $int, $return) where has_feature(\"a\\}]\") apply replace $int with $return }",
    );
    let code = |text: &str| text.lines().filter(|line| !line.starts_with("//")).collect::<String>();
    assert!(!code(&exported.tablegen).contains("#error"));
    assert!(exported.header.contains(r#"("a\134\175\135")"#) && exported.header.contains("Reg return_"));
}
