//! Every way of writing a function comes out in llc's form, and that form comes out unchanged.

use expect_test::{Expect, expect};

use crate::{PRINTED, combine, function};

/// Checks what `mir` prints as, from the first line that starts with `from`, and that this reads back the same.
fn check(flags: &str, mir: &str, from: &str, expected: Expect) {
    let printed = combine(flags, mir).unwrap();
    expected.assert_eq(&printed[printed.find(&format!("\n{from}")).unwrap() + 1..].replace("\n  \n", "\n\n"));
    assert_eq!(combine(flags, &printed).unwrap(), printed);
}

#[test]
fn what_llc_printed_is_unchanged() {
    assert_eq!(combine("", PRINTED).unwrap(), PRINTED);
}

#[test]
fn files_as_people_save_them_give_the_same_output() {
    let (module, rest) = PRINTED.split_once("\n...\n").unwrap();
    let (header, body) = rest.split_once("body:").unwrap();
    let with_body = |body: String| format!("{module}\n...\n{header}body:{body}");
    for (form, mir) in [
        ("CRLF", PRINTED.replace('\n', "\r\n")),
        ("a byte order mark", format!("\u{feff}{PRINTED}")),
        ("no final newline", PRINTED.trim_end().into()),
        ("no final marker", PRINTED.strip_suffix("\n...\n").unwrap().into()),
        ("spare markers", format!("...\n{}", PRINTED.replace("\n...\n", "\n...\n...\n"))),
        ("no end markers", PRINTED.replace("\n...\n", "\n")),
        (
            "comments",
            format!("# 注释\n{module}\n  ; CHECK: é\n...\n# ü\n{}", rest.replace("\nlegalized:", "\n# ß\nlegalized:")),
        ),
        ("comments in the body", with_body(body.replace(")\n", ") ; «так»\n#\n"))),
        ("other indentation", with_body(body.replace("\n    ", "\n  \t   "))),
        ("other spacing", with_body(body.replace(" = ", "   =").replace(", %", " ,%"))),
        ("a directive", format!("%YAML 1.2\n{PRINTED}")),
        ("quoted keys", PRINTED.replace("\nname:", "\n\"name\":").replace("\nbody:", "\n'body':")),
        ("values on the next line", PRINTED.replace("\nname: ", "\nname:\n ").replace("\nbody: ", "\nbody: # a\n ")),
        (
            "anchors and tags",
            PRINTED
                .replace("\n---\n", "\n--- !f\n")
                .replace("\nname: ", "\nname: &a !!str ")
                .replace("\nbody: ", "\nbody: &b "),
        ),
        ("keys without padding", PRINTED.replace("name:            ", "name: ")),
    ] {
        assert_eq!(combine("", &mir).as_deref(), Ok(PRINTED), "{form}");
    }
}

#[test]
fn a_register_that_nothing_defines_keeps_its_type() {
    let printed = combine("", &function("%0:_(s32) = COPY $w0\n        %1:_(s32) = G_SMIN %0, %y:_(s32)")).unwrap();
    assert!(printed.contains("G_SMIN %0, %y:_(s32)"), "{printed}");
    assert_eq!(combine("", &printed), Ok(printed.clone()));
}

#[test]
fn comments_and_labels_hide_nothing() {
    let plain = function("%0:_(s32) = G_CONSTANT i32 8\n%1:_(s32) = G_SEXT_INREG %0, 3\nBL &g, %1");
    for mir in [
        plain.replace("i32 8", "/* a */ i32 8 /* b */").replace(", ", " /* , */, /* c */ /* d */"),
        plain.replace("\n    ", "\n    /* a */\n    /* b */ "),
        plain.replace("bb.0:\n", "bb.0:"),
    ] {
        let flags = "-run-pass=artifact-combiner";
        let expected = combine(flags, &plain).unwrap();
        assert_eq!(combine(flags, &mir).map(|text| text.replace(" /* , */", "")), Ok(expected), "{mir}");
    }
}

#[test]
fn the_module_may_be_spaced_in_any_way() {
    let module =
        "--- |\n  target  triple=\"aarch64\"\n  define\n  void @f() #0 { ret void }\n  attributes#0={optnone}\n";
    let mir = module.to_owned() + &function("%0:_(s32) = G_CONSTANT i32 8");
    let combined = gicombine::combine(gicombine::TARGETS, &["-run-pass=aarch64-prelegalizer-combiner"], &mir).unwrap();
    assert!(combined.text.contains("G_CONSTANT"), "`optnone` keeps even dead code");
}

#[test]
fn a_targets_opcode_shows_the_types_that_llc_shows() {
    let line = "%2:_(<8 x s8>) = G_DUPLANE8 %0, %1(s64)";
    let mir = function(&format!("%0:_(<16 x s8>) = COPY $q0\n%1:_(s64) = G_CONSTANT i64 1\n{line}"));
    assert!(combine("", &mir).unwrap().contains(line));
}

#[test]
fn registers_and_blocks_are_renumbered_everywhere() {
    let mir = "
name: f   # no markers
liveins:
- { reg: '$w0', virtual-reg: '%40' }
jumpTable:
  kind: block-address
  entries:
    - id: 0
      blocks: [ '%bb.9.else', '%bb.4' ]
callSites:
  - { bb: 4, offset: 1, fwdArgRegs: [] }
registers:
  - id: 70
    class: gpr32
    preferred-register: '%40'
body: |
  bb.7.entry :
    %40:_(s32) = COPY $w0
    %sum:_ = G_ADD %40, %40
    %200000000:gpr(s1) = G_TRUNC %sum:_(s32)
    G_BRCOND %200000000, %bb.9.else
  bb.4:
    %70 = COPY %sum
    BL &g
    RET_ReallyLR
  bb.9.else (align 16):
    successors: %bb.4(1), %bb.9(3)
";
    check(
        "",
        mir,
        "name",
        expect![[r#"
        name:            f
        liveins:
        - { reg: '$w0', virtual-reg: '%1' }
        jumpTable:
          kind: block-address
          entries:
            - id: 0
              blocks: [ '%bb.2', '%bb.1' ]
        callSites:
          - { bb: 1, offset: 1, fwdArgRegs: [] }
        registers:
          - { id: 0, class: gpr32, preferred-register: '%1', flags: [  ] }
          - { id: 1, class: _, preferred-register: '', flags: [  ] }
          - { id: 3, class: gpr, preferred-register: '', flags: [  ] }
        body:             |
          bb.0.entry:
            successors: %bb.2(0x40000000), %bb.1(0x40000000)

            %1:_(s32) = COPY $w0
            %sum:_(s32) = G_ADD %1, %1
            %3:gpr(s1) = G_TRUNC %sum(s32)
            G_BRCOND %3(s1), %bb.2

          bb.1:
            %0:gpr32 = COPY %sum(s32)
            BL &g
            RET_ReallyLR

          bb.2.else (align 16):
            successors: %bb.1(0x20000000), %bb.2(0x60000000)
        ...
    "#]],
    );
}

#[test]
fn successors_are_guessed_and_simplified() {
    let mir =
        function("%0:_(s1) = G_IMPLICIT_DEF\nG_BRCOND %0, %bb.2\nbb.1:\nsuccessors:\nBRK 1\nbb.2:\nG_BR %bb.0\nbb.3:");
    check(
        "",
        &mir,
        "body",
        expect![[r#"
        body:             |
          bb.0:
            successors: %bb.2(0x40000000), %bb.1(0x40000000)

            %0:_(s1) = G_IMPLICIT_DEF
            G_BRCOND %0(s1), %bb.2

          bb.1:
            successors:

            BRK 1

          bb.2:
            successors: %bb.0(0x80000000)

            G_BR %bb.0

          bb.3:
        ...
    "#]],
    );
    check(
        "-simplify-mir",
        &mir,
        "registers",
        expect![[r#"
        registers:
          - { id: 0, class: _ }
        body:             |
          bb.0:
            %0:_(s1) = G_IMPLICIT_DEF
            G_BRCOND %0(s1), %bb.2

          bb.1:
            successors:

            BRK 1

          bb.2:
            G_BR %bb.0

          bb.3:
        ...
    "#]],
    );
}

#[test]
fn constants_and_memory_operands_take_llcs_spelling() {
    let mir = function(
        "%0:_(p1) = G_GLOBAL_VALUE @g+8
        %1:_(s8) = G_CONSTANT i8 255
        %2:_(s1) = G_CONSTANT i1 1
        %3:_(s256) = G_CONSTANT i256 -340282366920938463463374607431768211457
        %4:_(s32) = G_FCONSTANT float 0.0
        %5:_(s16) = G_FCONSTANT bfloat 0xR3F80
        %6:_(<2 x s16>) = G_LOAD %0 :: (load 4, addrspace 1, align 2)
        %7:_(<2 x s16>) = G_SHUFFLE_VECTOR %6, %6, shufflemask(-1,3)
        G_STORE %7, %0 :: (volatile store (<2 x s16>) into unknown-address + 4, basealign 16, addrspace 1)
        %8:_(s8) = nsw nuw G_ADD %1(s8), %1(s8)",
    );
    check(
        "",
        &mir,
        "body",
        expect![[r#"
        body:             |
          bb.0:
            %0:_(p1) = G_GLOBAL_VALUE @g + 8
            %1:_(s8) = G_CONSTANT i8 -1
            %2:_(s1) = G_CONSTANT i1 true
            %3:_(s256) = G_CONSTANT i256 -340282366920938463463374607431768211457
            %4:_(s32) = G_FCONSTANT float 0.000000e+00
            %5:_(s16) = G_FCONSTANT bfloat 0xR3F80
            %6:_(<2 x s16>) = G_LOAD %0(p1) :: (load (s32), align 2, addrspace 1)
            %7:_(<2 x s16>) = G_SHUFFLE_VECTOR %6(<2 x s16>), %6, shufflemask(undef, 3)
            G_STORE %7(<2 x s16>), %0(p1) :: (volatile store (<2 x s16>) into unknown-address + 4, basealign 16, addrspace 1)
            %8:_(s8) = nuw nsw G_ADD %1, %1
        ...
    "#]],
    );
}

#[test]
fn what_is_not_modelled_passes_through() {
    let mir = function(
        "%0:_(s32) = COPY killed $w0
        undef %1.sub_32:gpr64 = COPY %0
        %1.sub_32:gpr64 = COPY %0
        %2:_(s32) = G_ADD killed %0, undef %3:_(s32), pcsections !0
        dead %4:_(s32) = G_MUL killed %2, %2
        %5:_(s0) = CONVERGENCECTRL_ENTRY
        BUNDLE implicit-def $x0 { $x0 = ADRP target-flags(aarch64-page) @g
        BL @\"a; b\", _ }",
    );
    check(
        "",
        &mir,
        "body",
        expect![[r#"
        body:             |
          bb.0:
            %0:_(s32) = COPY killed $w0
            undef %1.sub_32:gpr64 = COPY %0(s32)
            %1.sub_32:gpr64 = COPY %0(s32)
            %2:_(s32) = G_ADD killed %0, undef %3:_, pcsections !0
            dead %4:_(s32) = G_MUL killed %2, %2
            %5:_(s0) = CONVERGENCECTRL_ENTRY
            BUNDLE implicit-def $x0 {
              $x0 = ADRP target-flags(aarch64-page) @g
              BL @"a; b", $noreg
            }
        ...
    "#]],
    );
}

#[test]
fn selected_and_failed_functions_are_left_alone() {
    for property in ["selected", "failedISel"] {
        let mir = function("%0:_(s32) = G_IMPLICIT_DEF").replace("body", &format!("{property}: true\nbody"));
        assert!(combine("-run-pass=aarch64-prelegalizer-combiner", &mir).unwrap().contains("G_IMPLICIT_DEF"));
    }
}

#[test]
fn edits_keep_call_sites_debug_values_and_liveness_right() {
    let mir = function(
        "%0:_(s32) = COPY $w0
        %1:_(s32) = G_SUB %0, %0
        DBG_VALUE %1, $noreg, !1, !DIExpression()
        %2:_(s32) = G_CONSTANT i32 8
        %3:_(s32) = G_MUL killed %0, %2, debug-location !7
        $w0 = COPY killed %3
        BL &g, implicit killed $w0",
    );
    let mir = mir.replace("body", "callSites:\n  - { bb: 0, offset: 6 }\nbody");
    let flags = "-run-pass=aarch64-prelegalizer-combiner -aarch64prelegalizercombiner-only-enable-rule=mul_to_shl";
    check(
        flags,
        &mir,
        "registers",
        expect![[r#"
        registers:
          - { id: 0, class: _, preferred-register: '', flags: [  ] }
          - { id: 1, class: _, preferred-register: '', flags: [  ] }
          - { id: 2, class: _, preferred-register: '', flags: [  ] }
          - { id: 3, class: _, preferred-register: '', flags: [  ] }
          - { id: 4, class: _, preferred-register: '', flags: [  ] }
        callSites:
          - { bb: 0, offset: 5 }
        body:             |
          bb.0:
            %0:_(s32) = COPY $w0
            DBG_VALUE $noreg, $noreg, !1, !DIExpression()
            %4:_(s64) = G_CONSTANT i64 3
            %3:_(s32) = G_SHL %0, %4(s64), debug-location !7
            $w0 = COPY %3(s32)
            BL &g, implicit killed $w0
        ...
    "#]],
    );
}

#[test]
fn a_second_result_shows_its_type_unless_a_use_does() {
    for (rest, printed) in
        [("$w0 = COPY %2", "%2:_ = "), ("%3:_(s32) = G_ADD %1, %2", "%2:_(s32) = "), ("", "%2:_(s32) = ")]
    {
        let mir = function(&format!("%0:_(s32) = COPY $w0\n%1:_(s32), %2:_(s32) = G_SDIVREM %0, %0\n{rest}"));
        let output = combine("", &mir).unwrap();
        assert!(output.contains(printed) && combine("", &output) == Ok(output.clone()), "{output}");
    }
}
