//! LLVM's command-line syntax, and the help text.

use sampleprof_conformance::{DifferentialTest, TestDirectory};

use crate::{SERVER, merge_to_text};

#[test]
fn flag_syntax_matches_llvm() {
    let Some(test) = DifferentialTest::new() else { return };
    test.dir.write("in", SERVER).write("my list", "3,in\n");
    test.dir.write("words", "-f 'my list'\r\n\"--use-md5\" @more");
    test.dir.write("more", "-input-files=my\\ list\n");
    test.dir.write("one", "--text -f \"my\"' 'list");
    for arguments in [
        "-text in",
        "in -binary --text -extbinary",
        "--extbinary --binary in -text",
        "-use-md5=1 -split-layout=True -gen-partial-profile=false in",
        "--use-md5 --use-md5=0 in",
        "--use-md5=FALSE --use-md5 in",
        "-weighted-input 2,in --weighted-input=3,in",
        "-o elsewhere -output=elsewhere --o elsewhere in",
        "-j 0x2 -num-threads=1 in",
        "--function=serve -function parse in",
        "--function= --no-function= -r= --prof-sym-list= in",
        "--no-function -x in",
        "--sparse --keep-vtable-symbols --zero-counter-threshold 0.5 in",
        "@one",
    ] {
        test.assert_matches_llvm(arguments);
    }
    assert!(!test.dir.path("elsewhere").exists());
    // Unlike LLVM, sampleprof reads both input lists.
    assert!(merge_to_text(&test.dir, "@words").starts_with("serve:6000:60\n"));
}

#[test]
fn response_file_may_contain_subcommand() {
    let dir = TestDirectory::with_files(&[
        ("in", SERVER),
        ("all", "\u{feff}merge\r\n-sample -text\r\nin\r\n"),
    ]);
    assert_eq!(dir.sampleprof("@all").assert_success().assert_stderr_empty().stdout_text(), SERVER);
}

#[test]
fn response_file_error_reports_path() {
    let dir =
        TestDirectory::with_files(&[("loop", "@loop @loop"), ("open", "'in"), ("wide", "i\0n\0")]);
    dir.sampleprof("merge @loop")
        .assert_failure()
        .assert_stderr_contains("loop: response files include each other");
    dir.sampleprof("merge @open")
        .assert_failure()
        .assert_stderr_contains("open: a quote is not closed");
    dir.sampleprof("merge @wide").assert_failure().assert_stderr_contains("UTF-16");
    dir.sampleprof("merge @absent").assert_failure().assert_stderr_contains("@absent");
}

#[test]
fn file_names_may_resemble_flags() {
    let dir = TestDirectory::with_files(&[("-text", SERVER), ("@in", SERVER)]);
    assert_eq!(merge_to_text(&dir, "-- -text"), SERVER);
    assert_eq!(merge_to_text(&dir, "@in"), SERVER);
}

#[test]
fn invalid_flag_is_rejected_without_output() {
    let dir = TestDirectory::with_files(&[("in", SERVER)]);
    for (flag, expected_error) in [
        ("-outptu=x", "--output"),
        ("-ox", "--ox"),
        ("--use-md", "--use-md5"),
        ("--split_layout", "--split-layout"),
        ("--use-md5=no", "expected 0, 1, true or false"),
        ("-j 1k", "1k"),
        ("-j 0xZ", "0xZ"),
        ("--profile-summary-cutoff-cold=1000001", "1000001"),
        ("--sample-frame-depth-for-cold-context=0", "zero"),
        ("--function=(", "unclosed"),
        ("-o", "a value is required"),
    ] {
        dir.sampleprof(&format!("merge in {flag}"))
            .assert_failure()
            .assert_stderr_contains(expected_error);
    }
    assert_eq!(dir.path("").read_dir().unwrap().count(), 1);
}

#[test]
fn instrumentation_flags_are_diagnosed() {
    let dir = TestDirectory::with_files(&[("in", SERVER)]);
    for flag in ["--instr", "-supplement-instr-with-sample=in"] {
        let merge = dir.sampleprof(&format!("merge in {flag}"));
        merge.assert_failure().assert_stderr_contains("is for instrumentation profiles");
    }
    let ignored = dir.sampleprof("merge -text -sparse in").assert_success();
    assert_eq!(ignored.assert_stderr_contains("--sparse is ignored").stdout_text(), SERVER);
}

#[test]
fn instrumentation_profiles_are_diagnosed() {
    let Some(test) = DifferentialTest::new() else { return };
    let dir = &test.dir;
    dir.write("front-end", "# A comment\nmain\n# Func Hash:\n10\n1\n500\n");
    dir.write("ir", ":ir\nmain\n10\n1\n500\n");
    dir.write("raw", b"\x81rforpl\xff\x0a\0\0\0\0\0\0\0");
    test.llvm_command("merge ir -o indexed").assert_success();
    for file in ["front-end", "ir", "raw", "indexed"] {
        let merge = dir.sampleprof("merge").arg(file);
        merge.assert_failure().assert_stderr_contains("it is an instrumentation profile");
    }
}

#[test]
fn help_is_grouped_and_its_examples_run() {
    let dir = TestDirectory::with_files(&[
        ("hosts/a", SERVER),
        ("total.afdo", SERVER),
        ("today.afdo", SERVER),
    ]);
    dir.write("contexts.afdo", "[main]:1:1\n");
    let help = dir
        .sampleprof("merge -help")
        .assert_success()
        .assert_stdout_contains("\nOutput format:\n")
        .stdout_text();
    assert_eq!(dir.sampleprof("merge --help-hidden").assert_success().stdout_text(), help);
    let examples = help.lines().filter_map(|line| line.strip_prefix("  sampleprof "));
    let outputs =
        examples.map(|example| dir.sampleprof(&example.replace('\'', "")).assert_success());
    assert_eq!(outputs.count(), 5);
}

#[cfg(target_os = "linux")]
#[test]
fn paths_need_not_be_utf8() {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;

    let dir = TestDirectory::new();
    let path = |name: &[u8]| dir.path("").join(OsStr::from_bytes(name));
    std::fs::write(path(b"caf\xe9"), "f:1:0\n").unwrap();
    dir.write("list", b"10,caf\xe9\n").write("words", b"-weighted-input 100,caf\xe9");
    let arguments = [&b"caf\xe9"[..], b"-weighted-input=1000,caf\xe9", b"-o=\xff"];
    let merge = dir.sampleprof("merge -text -f list @words");
    merge.args(arguments.map(OsStr::from_bytes)).assert_success();
    assert_eq!(std::fs::read(path(b"\xff")).unwrap(), b"f:1111:0\n");
}
