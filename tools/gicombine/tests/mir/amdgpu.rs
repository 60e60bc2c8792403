//! The AMDGPU passes on what no single rule decides: banks, modes and the order of visits.

use crate::{combine, function};

/// The instructions that `pass` makes of `lines` on `cpu`.
fn combined(pass: &str, cpu: &str, lines: &str) -> String {
    let flags = format!("-mtriple=amdgcn-amd-amdhsa -mcpu={cpu} -run-pass=amdgpu-{pass}-combiner");
    combine(&flags, &function(lines)).unwrap().split_once("bb.0").unwrap().1.into()
}

#[test]
fn a_vector_instruction_reads_at_most_one_scalar_register() {
    let output = combined(
        "regbank",
        "gfx900",
        "%x:vgpr(s64) = COPY $vgpr0_vgpr1
        %a:sgpr(s64) = G_FCONSTANT double 3.0
        %b:sgpr(s64) = G_FCONSTANT double 5.0
        %a_copy:vgpr(s64) = COPY %a
        %b_copy:vgpr(s64) = COPY %b
        %d:vgpr(s64) = G_FMA %x, %a_copy, %b_copy
        $vgpr0_vgpr1 = COPY %d",
    );
    assert_eq!(output.matches("_copy:vgpr(s64) = COPY").count(), 1, "{output}");
}

#[test]
fn the_mode_register_outranks_the_command_line() {
    let lines =
        "%x:_(s32) = COPY $vgpr0\n%product:_(s32) = G_FMUL %x, %x\n%d:_(s32) = G_FADD %product, %x\n$vgpr0 = COPY %d";
    let flags = "-mtriple=amdgcn -mcpu=gfx900 -run-pass=amdgpu-postlegalizer-combiner -denormal-fp-math=preserve-sign";
    let flushing = "machineFunctionInfo:\n  mode: { fp32-input-denormals: false, fp32-output-denormals: false }\nbody";
    assert!(!combine(flags, &function(lines)).unwrap().contains("G_FMAD"));
    assert!(combine(flags, &function(lines).replace("body", flushing)).unwrap().contains("G_FMAD"));
}

#[test]
fn the_survivor_of_two_duplicates_still_meets_the_other_rules() {
    let output = combined(
        "postlegalizer",
        "gfx900",
        "%x:_(s32) = COPY $vgpr0
        %sum:_(s32) = G_FADD %x, %x
        %a:_(s32) = G_FCANONICALIZE %sum
        %b:_(s32) = G_FCANONICALIZE %sum
        $vgpr0 = COPY %a
        $vgpr1 = COPY %b",
    );
    assert!(!output.contains("G_FCANONICALIZE"), "{output}");
}
