//! Tests the report, the threshold flags and input errors.

use sampleprof_conformance::TestDirectory;

use crate::ir::{self, LocationMode};
use crate::refit_in_directory;

fn create_stale_fixture() -> TestDirectory {
    let dir = TestDirectory::new();
    dir.write("ir/deep/unit.ll", ir::build_line_module("main: 1=a 2=scan\nscan: 1=b 2"));
    dir.write("ir/notes.txt", "not IR").write("out", "existing output");
    dir.write(
        "old",
        "main:70:1\n 1: 50 a:50\n 2: 5 gone:5\n 3: 15 lex:15\nlex:30:15\n 1: 15 b:15\n 2: 15\nlib:9:1\n 1: 9\n",
    );
    dir
}

#[test]
fn report_lists_stale_samples_and_renames() {
    let expected = "\
Samples in the IR's functions: 100
  in place                   50  50.00%
  stale, moved               45  45.00%
  stale, dropped              5   5.00%
Samples outside the IR, unchanged: 9

LLVM's statistics, summed over units:
  functions renamed              (1/2), samples (30/100)
  call sites invalid             (2/4), samples (20/100)
  invalid call sites recovered   (1/2), samples (15/20)

Functions with the most stale samples (2 of 2):
           stale        dropped  function
              30              0  lex
              20              5  main

Renames (1 of 1):
  lex -> scan
";
    let dir = create_stale_fixture();
    assert_eq!(
        dir.sampleprof("match old ir").assert_success().assert_stderr_empty().stdout_text(),
        expected
    );
    for output in ["-", "/dev/stdout"] {
        let piped = dir.sampleprof("match old ir --text -o").arg(output).assert_success();
        assert_eq!(piped.stderr, expected);
        assert!(piped.stdout_text().starts_with("main:65:1\n"));
    }
}

#[test]
fn report_escapes_control_characters_in_names() {
    let dir = create_stale_fixture();
    dir.write("old", dir.read_text("old").replace("lex", "lex\x1b[2J"));
    let report = dir.sampleprof("match old ir").assert_success();
    assert!(!report.stdout_text().contains('\x1b'));
    report
        .assert_stdout_contains("0  lex\\u{1b}[2J\n")
        .assert_stdout_contains("lex\\u{1b}[2J -> scan");
}

#[test]
fn json_report_escapes_control_characters_in_names() {
    let (dir, name) = (create_stale_fixture(), "lex\x1b[2J\x7f\u{9b}2J");
    dir.write("old", dir.read_text("old").replace("lex", name));
    let report = dir.sampleprof("match old ir --json").assert_success();
    assert!(!report.stdout_text().contains(['\x1b', '\x7f', '\u{9b}']));
    assert_eq!(report.stdout_json()["renames"][0]["old"]["name"], name);
}

#[test]
fn exceeded_threshold_fails_and_preserves_output() {
    let dir = create_stale_fixture();
    dir.sampleprof("match old ir --max-stale=50 --max-dropped=5%").assert_success();
    dir.sampleprof("match old ir --max-stale=49.9")
        .assert_failure()
        .assert_stderr_contains("50.00% of the samples are stale")
        .assert_stdout_contains("lex");
    dir.sampleprof("match old ir --max-dropped=4 -o out")
        .assert_failure()
        .assert_stderr_contains("--max-dropped=4");
    dir.sampleprof("match old ir --max-stale=101")
        .assert_failure()
        .assert_stderr_contains("from 0 to 100");
    dir.write("other.ll", ir::build_line_module("other: 1"));
    dir.sampleprof("match old other.ll --max-stale=10")
        .assert_failure()
        .assert_stderr_contains("no sample");
    assert_eq!(dir.read_text("out"), "existing output");
}

#[test]
fn unusable_ir_error_includes_remedy() {
    let dir = create_stale_fixture();
    dir.write("a.bc", b"BC\xc0\xde").write("bare.ll", "define void @f() {\n  ret void\n}\n");
    dir.write("probes.ll", ir::build_module("main: 1", LocationMode::Probes(1)))
        .write("empty/readme", "");
    dir.write("probed", "main:1:1\n 1: 1\n !CFGChecksum: 1\n");
    for (arguments, message) in [
        ("old a.bc", "a.bc: the file is LLVM bitcode; convert it with `llvm-dis"),
        ("old bare.ll", "-gline-tables-only"),
        ("old old", "old: the file is not textual LLVM IR"),
        ("old empty", "empty: the directory contains no .ll files"),
        ("old absent.ll", "absent.ll: No such file"),
        ("old probes.ll", "compile without -fpseudo-probe-for-profiling"),
        ("probed ir", "compile with -fpseudo-probe-for-profiling"),
        ("old ir --algorithm=llvm --old-ir ir", "--old-ir cannot be used with"),
    ] {
        dir.sampleprof(&format!("match {arguments} -o out"))
            .assert_failure()
            .assert_stderr_contains(message);
    }
    assert_eq!(dir.read_text("out"), "existing output");
}

#[test]
fn large_function_without_common_callees_terminates() {
    const CALLS: usize = 3000;
    let sites = String::from_iter((1..=CALLS).map(|line| format!(" {line}=new{line}")));
    let lines = String::from_iter((1..=CALLS).map(|line| format!(" {line}: 1 old{line}:1\n")));
    let dir = TestDirectory::new();
    dir.write("ir/unit.ll", ir::build_line_module(&format!("f:{sites}")));
    for flags in ["", "--algorithm=llvm"] {
        let (_, report) = refit_in_directory(&dir, flags, &format!("f:{CALLS}:1\n{lines}"));
        assert_eq!(report["statistics"]["invalid_call_sites"]["count"], CALLS);
    }
}
