//! What the reader tells the passes.

use combiner_runtime::ir::{Attributes, Block, Denormals, Function, Stage};
use combiner_runtime::op;
use combiner_runtime::text::{MirFile, Options, Reader};

use crate::function;

fn read(mir: &str, options: Options) -> (Function, Vec<String>) {
    let (file, options) = (MirFile::split(mir).unwrap(), Options { triple: "aarch64".into(), ..options });
    let (mut reader, mut function) = (Reader::new(&file, &gicombine_aarch64::TARGET, &options), Function::default());
    reader.read(file.functions()[0], &mut function).unwrap();
    (function, reader.take_warnings())
}

fn attributes(module: &str, keys: &str) -> Attributes {
    let function = function("").replace("body", &format!("{keys}\nbody"));
    read(&format!("--- |\n  {module}\n{function}"), Options::default()).0.attributes
}

#[test]
fn attributes_come_from_the_definition_its_groups_and_the_header() {
    let plain = attributes("define void @f(ptr \"optnone\" %minsize) { ret void }", "");
    assert!(!plain.optimize_none && !plain.minimize_size && plain.ieee_mode && plain.clamp_nan_to_zero);
    assert_eq!((plain.stage, plain.denormals), (Stage::Generic, Denormals::Ieee));

    let module = "define void @\"\\66\"() minsize #3 { ret void }
  attributes #3 = { optnone memory(none) \"denormal-fp-math\"=\"preserve-sign,preserve-sign\" }";
    let small = attributes(module, "legalized: true");
    assert!(small.optimize_none && small.minimize_size && small.optimize_for_size);
    assert_eq!((small.stage, small.denormals_f32), (Stage::Legalized, Denormals::Flushed));

    let moded = attributes(module, "machineFunctionInfo:\n  mode: { ieee: false, fp32-input-denormals: false }");
    assert!(!moded.ieee_mode && moded.clamp_nan_to_zero);
    assert_eq!((moded.denormals_f32, moded.denormals), (Denormals::Other, Denormals::Flushed));
}

#[test]
fn an_unknown_feature_in_the_module_is_only_a_warning() {
    let mir = format!("--- |\n  define void @f() \"target-features\"=\"+neon,+warp\" {{ ret void }}\n{}", function(""));
    let (_, warnings) = read(&mir, Options::default());
    assert!(matches!(&warnings[..], [only] if only.contains("warp")), "{warnings:?}");
}

#[test]
fn only_near_globals_have_a_direct_size() {
    let module = "--- |\n  @g = dso_local global [3 x i64] undef\n  define void @f() { ret void }\n";
    let mir = format!("{module}{}", function("%0:_(p0) = G_GLOBAL_VALUE @g + 8"));
    for (has_far_globals, size) in [(false, Some(24)), (true, None)] {
        let (function, _) = read(&mir, Options { has_far_globals, ..Options::default() });
        let symbol = function.as_symbol(function.operand(function.first(Block(0)).unwrap(), 1)).unwrap();
        assert_eq!((symbol.offset, symbol.direct_size), (8, size));
    }
}

#[test]
fn instructions_kept_as_text_show_their_effects() {
    let lines = [
        ("%0:_(s32) = COPY $w0", op::OTHER_PURE),
        ("%1:_(s32) = COPY %0", op::COPY),
        ("$w0 = COPY %1", op::OTHER_STAYS),
        ("%2:gpr32 = COPY %1", op::OTHER_STAYS),
        ("%2:gpr32 = COPY %0", op::OTHER_STAYS),
        ("%3:_(s32) = G_INTRINSIC intrinsic(@llvm.other), %0", op::OTHER_PURE),
        ("%4:_(s32) = G_INTRINSIC_W_SIDE_EFFECTS intrinsic(@llvm.other), %0", op::OTHER),
        ("%5:_(s32) = G_ADD %0, %0, implicit-def $nzcv", op::OTHER_STAYS),
        ("%6:gpr32 = ADDWrr %2, %2", op::OTHER),
        ("%7:_(s1) = G_FCMP intpred(eq), %0, %0", op::OTHER_PURE),
        ("%8:_(<2 x p0>) = G_IMPLICIT_DEF", op::G_IMPLICIT_DEF),
        ("%9:_(<2 x s64>) = G_BITCAST %8", op::OTHER_PURE),
        ("DBG_VALUE %0, $noreg, !1, !DIExpression()", op::DEBUG),
    ];
    let (function, _) = read(&function(&lines.map(|(line, _)| line).join("\n")), Options::default());
    assert_eq!(function.inst_count(), lines.len());
    for (inst, (line, opcode)) in function.insts(Block(0)).zip(lines) {
        assert_eq!(function.opcode(inst), opcode, "{line}");
    }
}
