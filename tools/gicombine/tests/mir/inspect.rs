//! `-trace`, `-stats`, `-firing-limit` and `gicombine bisect`.

use crate::command::Folder;
use crate::{combine, function};

const FLAGS: &str = "-mtriple=aarch64 -run-pass=aarch64-prelegalizer-combiner";

/// Five functions, in each of which `mul_to_shl` fires once: with a shift by 1, then by 2, and so on.
fn five_products() -> String {
    let product = |shift: u32| {
        let lines = format!("%x:_(s32) = COPY $w0\n%c:_(s32) = G_CONSTANT i32 {}\n", 1 << shift);
        function(&(lines + "%d:_(s32) = G_MUL %x, %c\n$w0 = COPY %d")).replace("name: f", &format!("name: f{shift}"))
    };
    (1..=5).map(product).collect()
}

#[test]
fn a_trace_names_the_rule_and_shows_the_change() {
    let folder = Folder::with(five_products());
    let (output, trace) = folder.run(&format!("{FLAGS} -trace"), 0);
    assert_eq!(output, folder.run(FLAGS, 0).0);
    let lines: Vec<_> = trace.lines().skip_while(|line| !line.starts_with("#3 ")).take(5).collect();
    assert!(lines[0].starts_with("#3 mul_to_shl (generic/integer/"), "{trace}");
    assert!(lines[0].ends_with(") in f3, aarch64-prelegalizer-combiner"), "{trace}");
    assert_eq!(lines[1..3], ["- %c(s32) = G_CONSTANT i32 8", "- %d(s32) = G_MUL %x, %c"]);
    assert!(lines[3].starts_with("+ %") && lines[3].ends_with(" 3"), "{trace}");
    assert!(lines[4].starts_with("+ %d(s32) = G_SHL %x, %"), "{trace}");
}

#[test]
fn stats_count_firings_as_a_table_or_as_json() {
    let folder = Folder::with(five_products());
    let (_, table) = folder.run(&format!("{FLAGS} -stats"), 0);
    assert_eq!(table.lines().skip(1).collect::<Vec<_>>(), ["        5    mul_to_shl"]);
    let json: serde_json::Value = serde_json::from_str(&folder.run(&format!("{FLAGS} -stats=json"), 0).1).unwrap();
    let counts = &json["aarch64-prelegalizer-combiner"];
    assert_eq!((counts["mul_to_shl"].as_u64(), counts["add_sub_reg"].as_u64()), (Some(5), Some(0)));
}

#[test]
fn the_limit_holds_across_functions() {
    for limit in 0..7 {
        let output = combine(&format!("{FLAGS} -firing-limit={limit}"), &five_products()).unwrap();
        assert_eq!(output.matches("G_SHL").count(), limit.min(5));
    }
}

#[cfg(unix)]
#[test]
fn bisect_finds_the_firing_across_processes() {
    let folder = Folder::with(five_products());
    let run = format!("\"$1\" {FLAGS} in.mir");
    // The second process fails once it has made the shift by 3.
    folder.write("check.sh", format!("{run} >/dev/null && ! {run} | grep -q 'G_CONSTANT i[0-9]* 3$'"));
    let bisect = |script: &str| {
        let output = folder.command(&format!("bisect -- sh {script}")).arg(env!("CARGO_BIN_EXE_gicombine")).output();
        let output = output.unwrap();
        let text = if output.status.success() { output.stdout } else { output.stderr };
        (output.status.code(), String::from_utf8(text).unwrap())
    };
    let (code, found) = bisect("check.sh");
    assert!(code == Some(0) && found.starts_with("The command succeeds with 7 of 10 firings"), "{found}");
    assert!(found.contains("\n#8 mul_to_shl (") && found.contains(" in f3, "), "{found}");

    for (script, message) in [
        (run.clone(), "nothing to find"),
        ("false".into(), "no rule fired"),
        (format!("{run}; false"), "no other rule is the cause"),
    ] {
        folder.write("other.sh", script);
        let (code, error) = bisect("other.sh");
        assert!(code == Some(1) && error.contains(message), "{error}");
    }
}

#[test]
fn explain_gives_the_first_thing_that_failed_with_its_values() {
    let inputs = "%x:_(s32), %y:_(s32) = INPUT\n%six:_(s32) = G_CONSTANT i32 6\n%one:_(s32) = G_CONSTANT i32 1\n";
    let sum = "%t:_(s32) = G_ADD %x, %six\n%d:_(s32) = G_SUB %t, %one";
    for (arguments, lines, expected) in [
        ("mul_to_shl", "%d:_(s32) = G_MUL %x, %six", "`is_pow2(c)` does not hold\n      c is i32 6\n"),
        ("mul_to_shl", "%d:_(s32) = G_MUL %x, %y", "is not a constant\n"),
        ("mul_to_shl", "%d:_(s32) = G_ADD %x, %y", "no function that passes run on has a G_MUL\n"),
        ("right_identity_one_int", "%d:_(s32) = G_MUL %x, %one", "`mul_to_shl` comes earlier and fires\n"),
        ("mul_to_shl", "%d:_(s32) = G_ADD %x, %y\n%e:_(s32) = G_MUL %x, %y", "erased before any rule is tried on it\n"),
        ("mul_to_shl -aarch64prelegalizercombiner-disable-rule=*", "%d:_(s32) = G_MUL %x, %one", "is switched off\n"),
        (
            "mul_to_shl -aarch64prelegalizercombiner-only-enable-rule=mul_to_shl",
            "%d:_(s32) = G_MUL %x, %one",
            "the rule fires\n",
        ),
        (
            "add_sub_reg",
            "%t:_(s32) = G_XOR %x, %y\n%d:_(s32) = G_ADD %y, %t",
            "`%t(s32) = G_XOR %x, %y` is no `G_SUB`\n",
        ),
        (
            "add_sub_reg",
            "%t:_(s32) = G_SUB %x, %y\n%d:_(s32) = G_ADD %t, %x",
            "`$x` cannot be both %x(s32) and %y(s32)\n",
        ),
        ("redundant_sext_inreg", "%d:_(s32) = G_SEXT_INREG %x, 8", "k is 8\n      sign_bits(%x(s32)) is 1\n"),
        (
            "merge_constant_terms -aarch64prelegalizercombiner-disable-rule=*",
            &format!("{sum}\nOUTPUT %t"),
            "it has 2 uses\n",
        ),
        (
            "constant_fold_binop -run-pass=aarch64-postlegalizer-combiner",
            "%w:_(s77) = G_CONSTANT i77 3\n%d:_(s77) = G_SUB %w, %w",
            "`G_CONSTANT` is not legal at s77\n",
        ),
    ] {
        let folder = Folder::with(function(&format!("{inputs}{lines}\nOUTPUT %d")));
        let (report, _) = folder.run(&format!("explain {arguments} in.mir -mtriple=aarch64"), 0);
        assert!(report.contains(expected), "{arguments}: {report}");
    }
}

#[test]
fn explain_and_tree_name_what_they_do_not_know() {
    let folder = Folder::with(function(""));
    for (arguments, message) in [
        ("explain mul_to_sh -mtriple=aarch64", "did you mean `mul_to_shl`?"),
        ("explain identity_combines -mtriple=aarch64", "is a group"),
        ("explain mul_to_shl -mtriple=aarch64 -run-pass=none", "is in none of the passes that run"),
        ("explain mul_to_shl missing.mir", "cannot read missing.mir"),
        ("tree aarch64-prelegaliser-combiner", "did you mean `aarch64-prelegalizer-combiner`?"),
        ("tree aarch64-prelegalizer-combiner G_MULL", "did you mean `G_MUL`?"),
    ] {
        let (_, error) = folder.run(arguments, 1);
        assert!(error.contains(message), "{arguments}: {error}");
    }
}

#[test]
fn a_tree_leads_from_its_root_through_questions_to_rules() {
    let (dot, _) = Folder::with("").run("tree aarch64-prelegalizer-combiner G_MUL", 0);
    let parent = |node: &str| dot.lines().find(|line| line.contains(&format!("-> {node} ["))).map(str::trim);
    let number = |line: &str| line.trim().split(' ').next().unwrap().to_owned();
    let rules = dot.lines().find(|line| line.contains(" mul_by_minus_one\"")).unwrap();
    let edges: Vec<_> = std::iter::successors(parent(&number(rules)), |edge| parent(&number(edge))).collect();
    assert!(edges[0].ends_with("[label=\"-1\"];") && edges[edges.len() - 1].starts_with("1 -> "), "{edges:?}");
    assert!(dot.contains("  1 [label=\"G_MUL\", shape=house];") && dot.matches("shape=house").count() == 1, "{dot}");
}
