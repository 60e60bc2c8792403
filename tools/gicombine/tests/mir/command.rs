//! The command as a process: its flags, its exit codes and its files.

use std::fs;
use std::process::{Command, Output, Stdio};

use tempfile::TempDir;

use crate::{PRINTED, combine, function};

const PASS: &str = "aarch64-prelegalizer-combiner";
const TIMES_EIGHT: &str = "%0:_(s32) = COPY $w0\n%1:_(s32) = G_CONSTANT i32 8\n%2:_(s32) = G_MUL %0, %1\n$w0 = COPY %2";

/// A folder with `in.mir` in it.
pub struct Folder(TempDir);

impl Folder {
    pub fn with(mir: impl AsRef<[u8]>) -> Self {
        let folder = Self(tempfile::Builder::new().prefix("with space").tempdir().unwrap());
        folder.write("in.mir", mir);
        folder
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    /// The command, with `in.mir` as its standard input.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gicombine"));
        let input = fs::File::open(self.0.path().join("in.mir")).unwrap();
        command.current_dir(&self.0).args(arguments.split_whitespace()).stdin(input);
        command
    }

    /// Standard output and standard error, after checking the exit code.
    pub fn run(&self, arguments: &str, code: i32) -> (String, String) {
        let Output { status, stdout, stderr } = self.command(arguments).output().unwrap();
        let stderr = String::from_utf8(stderr).unwrap();
        assert_eq!(status.code(), Some(code), "{arguments}: {stderr}");
        (String::from_utf8(stdout).unwrap(), stderr)
    }
}

/// Enough functions for many batches.
fn many_functions() -> String {
    (0..4000).map(|number| function(TIMES_EIGHT).replace("name: f", &format!("name: f{number}"))).collect()
}

#[test]
fn llcs_flags_are_taken_in_every_spelling() {
    let folder = Folder::with(PRINTED);
    for arguments in [
        "-run-pass=none",
        "--run-pass none - -o -",
        "-run-pass none,none -run-pass=none in.mir -o=- -x mir -O0 -O=2 -mtriple arm64 --mtriple=aarch64--",
        "-run-pass=none -mcpu generic -mattr -neon -mattr=+sve,-crc -march=aarch64 -code-model=tiny",
        "-verify-machineinstrs in.mir -run-pass=none -global-isel -global-isel-abort=1 -simplify-mir=0 -j2",
    ] {
        assert_eq!(folder.run(arguments, 0), (PRINTED.into(), String::new()), "{arguments}");
    }
}

#[test]
fn a_wrong_flag_is_named() {
    let folder = Folder::with(function(""));
    for (arguments, message) in [
        ("", "`-run-pass`"),
        ("-run-pass=none -mtripel=aarch64", "--mtriple"),
        ("-run-pass=none", "<stdin> names no target triple"),
        ("-run-pass=none -mtriple=x86_64", "no target takes the triple `x86_64`"),
        ("-run-pass=none -mtriple=aarch64 -mcpu=z80", "`z80`"),
        ("-run-pass=none -mtriple=aarch64 missing.mir", "cannot read missing.mir"),
        ("-run-pass=none -mtriple=aarch64 -o missing/out.mir", "cannot write missing/out.mir"),
        ("-run-pass=aarch64-prelegaliser-combiner", "did you mean `aarch64-prelegalizer-combiner`?"),
        ("-run-pass=aarch64-prelegalizer-combiner -mtriple=riscv64", "is not a pass of the triple `riscv64`"),
        ("-run-pass=none -mtriple=aarch64 -aarch64prelegalizercombiner-disable-rule=mul_to_sh", "`mul_to_shl`?"),
        ("-run-pass=none -mtriple=aarch64 -inliner-disable-rule=0", "unknown pass `inliner`"),
    ] {
        let (output, error) = folder.run(arguments, 1);
        assert!(output.is_empty() && error.starts_with("error: ") && error.contains(message), "{arguments}: {error}");
    }
}

#[test]
fn switches_apply_in_order_and_level_zero_combines_nothing() {
    for (flags, fires) in [
        ("", true),
        ("-O0", true),
        ("-aarch64prelegalizercombiner-disable-rule=mul_to_shl", false),
        ("--aarch64-prelegalizer-combiner-disable-rule *,!mul_to_shl", true),
        ("-aarch64prelegalizercombiner-only-enable-rule=mul_to_shl -aarch64prelegalizercombiner-disable-rule=*", false),
        ("-aarch64prelegalizercombiner-disable-rule=* -aarch64prelegalizercombiner-only-enable-rule=mul_to_shl", true),
    ] {
        let output = combine(&format!("-run-pass={PASS} {flags}"), &function(TIMES_EIGHT)).unwrap();
        assert_eq!(output.contains("G_SHL"), fires, "{flags}");
    }
}

#[test]
fn each_pass_has_a_timed_row() {
    let (_, report) = Folder::with(PRINTED).run(&format!("-run-pass={PASS},{PASS} -time-passes"), 0);
    let rows: Vec<_> = report.lines().filter_map(|row| row.strip_suffix(&format!(" (100.0%)  {PASS}"))).collect();
    assert!(
        matches!(rows[..], [seconds] if seconds.trim().len() == 8 && seconds.trim().parse::<f64>().is_ok()),
        "{report}"
    );
}

#[test]
fn threads_change_neither_the_output_nor_the_first_error() {
    let good = many_functions();
    let bad = good.replace("name: f2000", "name: f3").replace("name: f3999", "nome: f3999");
    for mir in [good, bad] {
        let results = [1, 2, 7].map(|threads| combine(&format!("-run-pass={PASS} -threads={threads}"), &mir));
        assert!(results.iter().all(|result| *result == results[0]));
        match &results[0] {
            Ok(output) => assert_eq!(output.matches("G_SHL").count(), 4000),
            Err(error) => assert_eq!(error, "<stdin>:18002:1: error: the function `f3` is defined twice"),
        }
    }
}

#[test]
fn the_module_is_found_after_any_amount_of_comments() {
    assert_eq!(combine("", &("# a comment\n---\n".repeat(50_000) + PRINTED)).unwrap(), PRINTED);
}

#[test]
fn a_damaged_file_leaves_the_output_as_it_was() {
    let folder = Folder::with([many_functions().as_bytes(), b"---\nname: \xff\n"].concat());
    folder.write("cut.mir", many_functions() + "---\nname: g\nbody: |\n  bb.0:\n    %0:_(s3");
    folder.write("out.mir", "old");
    for (input, message) in
        [("in.mir", "in.mir:36002:7: error: the byte 0xff"), ("cut.mir", "cut.mir:36005:12: error: ")]
    {
        for output in ["out.mir", "new.mir", "-"] {
            let (printed, error) = folder.run(&format!("-mtriple=aarch64 -run-pass=none {input} -o {output}"), 1);
            assert!(printed.is_empty() && error.starts_with(message), "{error}");
        }
    }
    assert_eq!(folder.read("out.mir"), "old");
    assert_eq!(fs::read_dir(&folder.0).unwrap().count(), 3);
}

/// A limit on the size of files ends the process in the middle of a write, or else fails it as a full disk does.
#[cfg(target_os = "linux")]
#[test]
fn a_write_that_cannot_finish_leaves_the_file_as_it_was() {
    let mir = many_functions();
    let folder = Folder::with(&mir);
    for (preparation, code) in [("trap '' XFSZ", Some(1)), ("ulimit -c 0", None)] {
        let script =
            format!("{preparation}; ulimit -f 64; exec \"$0\" -mtriple=aarch64 -run-pass=none in.mir -o in.mir");
        let mut shell = Command::new("sh");
        let output =
            shell.args(["-c", &script, env!("CARGO_BIN_EXE_gicombine")]).current_dir(&folder.0).output().unwrap();
        assert_eq!(output.status.code(), code);
        assert!(folder.read("in.mir") == mir);
        if code.is_some() {
            assert!(output.stderr.starts_with(b"error: cannot write in.mir: "));
            assert_eq!(fs::read_dir(&folder.0).unwrap().count(), 1);
        }
    }
}

#[test]
fn the_input_may_be_the_output() {
    let folder = Folder::with(PRINTED.replace('\n', "\r\n"));
    folder.run("-run-pass=none in.mir -o in.mir", 0);
    assert_eq!(folder.read("in.mir"), PRINTED);
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let folder = Folder::with(many_functions());
    let mut command = folder.command("-mtriple=aarch64 -run-pass=none");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(141), Vec::new()));
}

#[cfg(target_os = "linux")]
#[test]
fn links_pipes_and_devices_stay_what_they_are() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = Folder::with(PRINTED);
    let path = |name: &str| folder.0.path().join(name);
    folder.write("real.mir", "old");
    fs::set_permissions(path("real.mir"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("real.mir", path("link.mir")).unwrap();
    folder.run("-run-pass=none -o link.mir", 0);
    assert!(path("link.mir").is_symlink());
    assert_eq!(folder.read("real.mir"), PRINTED);
    assert_eq!(path("real.mir").metadata().unwrap().permissions().mode() & 0o777, 0o640);

    assert!(Command::new("mkfifo").arg(path("pipe")).status().unwrap().success());
    let mut writer = folder.command("-run-pass=none -o pipe").spawn().unwrap();
    assert_eq!(folder.read("pipe"), PRINTED);
    assert!(writer.wait().unwrap().success());

    assert_eq!(folder.run("-run-pass=none -o /dev/null", 0), Default::default());
    assert!(folder.run("-run-pass=none -o /dev/full", 1).1.contains("cannot write /dev/full"));
}

#[test]
fn check_and_list_report_on_rules() {
    let folder = Folder::with("");
    folder
        .write("good.rules", "/// x - x is 0.\nrule own_sub { match (G_SUB $d, $x, $x) apply (G_CONSTANT $d, #0) }\n");
    folder.write("bad.rules", "\nrule own_sub { match (G_SUBB $d, $x, $x) apply (G_CONSTANT $d, #0) }\n");
    folder.run("check good.rules", 0);
    assert!(folder.run("check bad.rules", 1).1.contains("bad.rules:2:"));
    let (list, _) = folder.run(&format!("list {PASS}"), 0);
    assert!(list.starts_with(&format!("pass {PASS} ")) && list.contains(" mul_to_shl "), "{list}");
}
