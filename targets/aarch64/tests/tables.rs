//! The AArch64 tables, read by the runtime, give the answers that LLVM gave.

use combiner_runtime::target::witnesses;
use gicombine_aarch64::TARGET;

#[test]
fn agrees_with_llvm() {
    witnesses::check(&TARGET, include_str!("../tables/witnesses.tsv"));
}

#[test]
fn reads_triples() {
    let facts = |triple| {
        let subtarget = TARGET.subtarget(triple, "", "").unwrap();
        (subtarget.is_big_endian(), subtarget.pointer_bits(0), subtarget.is_darwin())
    };
    assert_eq!(facts("aarch64--"), (false, 64, false));
    assert_eq!(facts("arm64eb"), (true, 64, false));
    assert_eq!(facts("aarch64_be-linux-gnu"), (true, 64, false));
    assert_eq!(facts("aarch64-linux-gnu_ilp32"), (false, 32, false));
    assert_eq!(facts("arm64_32-apple-watchos"), (false, 32, true));
    assert_eq!(facts("arm64-apple-ios17.0"), (false, 64, true));
    assert!(!TARGET.accepts("arm-linux-gnueabi") && !TARGET.accepts(""));
}

#[test]
fn names_an_unknown_cpu_or_feature() {
    let error = |cpu, features| TARGET.subtarget("aarch64", cpu, features).unwrap_err();
    assert_eq!(error("cortex-a5e3", ""), "unknown aarch64 CPU `cortex-a5e3`; did you mean `cortex-a53`?");
    assert_eq!(error("", "+neon,-warp-drive"), "unknown aarch64 feature `warp-drive`");
}

#[test]
fn equal_answers_share_a_legality_id() {
    let id = |features| TARGET.subtarget("aarch64", "", features).unwrap().legality_id();
    assert_eq!(id(""), id("+crc"));
    assert_ne!(id(""), id("+fullfp16"));
}

#[test]
fn describes_undeclared_instructions() {
    let (zip, ret) = (TARGET.undeclared("G_ZIP1").unwrap(), TARGET.undeclared("RET_ReallyLR").unwrap());
    assert_eq!((zip.type_indices, zip.effects.is_empty(), zip.is_barrier), ("000", true, false));
    assert!(ret.is_barrier);
    assert_eq!(TARGET.undeclared("ADDWrr"), None);
}
