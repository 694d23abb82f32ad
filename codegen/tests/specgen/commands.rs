//! The output and exit status of each command.

use std::fs;
use std::path::Path;
use std::process::Stdio;

use sampleprof_spec::compile_shipped;
use sampleprof_spec::ir::Spec;
use serde_json::{Value, json};

use crate::test_directory::TestDirectory;

const BYTE_LIST_SPEC: &[u8] = b"file Bytes { all: list[end] of u8 }\n";

#[test]
fn check_reports_errors_in_every_spec() {
    let directory =
        TestDirectory::with_files(&[("a.spec", b"record A { a: u7 }"), ("b.spec", b"record \xff")]);
    assert_eq!(directory.run_specgen("check llvm"), (0, String::new()));
    for expected_text in ["--> a.spec:1:15", "cannot read b.spec", "did you mean `llvm`?"] {
        directory.assert_output("check a.spec b.spec lvm", 1, expected_text);
    }
}

#[test]
fn check_prints_warnings_to_stderr_and_succeeds() {
    let directory =
        TestDirectory::with_files(&[("a.spec", b"file F { a: u8 }\nrecord R { b: u8 }")]);
    let output = directory.create_command("check a.spec").output().unwrap();
    assert!(output.status.success() && output.stdout.is_empty(), "{output:?}");
    let stderr = String::from_utf8(output.stderr).unwrap();
    for expected_text in ["warning[UnusedRecord]", "--> a.spec:2:8", "help: "] {
        assert!(stderr.contains(expected_text), "{stderr}");
    }
}

/// Copies the shipped LLVM spec, and applies each `(old_text, new_text)` of `edits` to its files.
fn copy_llvm_spec(edits: &[(&str, &str)]) -> TestDirectory {
    let formats = Path::new(env!("CARGO_MANIFEST_DIR")).join("../spec/formats");
    let directory = TestDirectory::with_files(&[]);
    fs::create_dir(directory.path().join("llvm")).unwrap();
    let imports = fs::read_dir(formats.join("llvm")).unwrap().map(|entry| entry.unwrap().path());
    for path in imports.chain([formats.join("llvm.spec")]) {
        let text = fs::read_to_string(&path).unwrap();
        let text = edits.iter().fold(text, |text, (old, new)| text.replace(old, new));
        directory.write_file(path.strip_prefix(&formats).unwrap().to_str().unwrap(), text);
    }
    directory
}

#[test]
fn new_llvm_version_is_described_and_checked() {
    let edits = [
        ("    105\n", "    105\n    106\n"),
        ("record Line {\n", "record Line {\n    cycles: uleb64 since 106\n"),
        ("in 103..105", "in 103..106"),
    ];
    let cycles = json!({"place": "record Line", "what": "`cycles: uleb64` is added", "when": []});

    let extended = copy_llvm_spec(&edits);
    assert_eq!(extended.run_specgen("check llvm.spec"), (0, String::new()));
    let (exit_code, report) = extended.run_specgen("diff llvm llvm.spec --json");
    let report: Value = serde_json::from_str(&report).unwrap();
    assert_eq!((exit_code, &report["old_readers"]), (0, &json!("decline")));
    assert_eq!(
        report["changes"][0]["added_version"],
        json!({"version": 106, "base_version": 105, "changes": [cycles]})
    );

    let unextended = copy_llvm_spec(&edits[..2]);
    unextended.assert_output("check llvm.spec", 0, "file `ExtBinary` excludes version 106");
    for expected_text in
        ["record Line: `cycles: uleb64` is added", "file ExtBinary: does not accept version 106"]
    {
        unextended.assert_output("diff llvm llvm.spec", 0, expected_text);
    }
}

#[test]
fn fmt_preserves_files_on_check_or_syntax_error() {
    let directory = TestDirectory::with_files(&[
        ("a.spec", b"option a\noption  b"),
        ("bad.spec", b"option  1"),
    ]);
    directory.assert_output("fmt --check a.spec", 1, "a.spec:2: not formatted");
    assert_eq!(directory.read_file("a.spec"), "option a\noption  b");
    directory.assert_output("fmt bad.spec a.spec", 1, "error[Syntax]");
    assert_eq!(directory.read_file("a.spec"), "option a\noption b\n");
    assert_eq!(directory.read_file("bad.spec"), "option  1");
    directory.assert_output("fmt --check a.spec", 0, "");
}

#[test]
fn diff_exit_code_distinguishes_break_from_error() {
    let directory = TestDirectory::with_files(&[
        ("a.spec", b"file F { a: u8 }"),
        ("b.spec", b"file F { b: u8 }"),
    ]);
    directory.assert_output("diff a.spec b.spec", 0, "`a` is renamed `b`");
    directory.assert_output(
        "diff llvm --old-version 102 --new-version 103",
        1,
        "`summary: Summary` is added",
    );
    directory.assert_output("diff a.spec missing.spec", 2, "missing.spec");
    directory.assert_output("diff llvm --old-version 7", 2, "no version 7");
    directory.assert_output("diff llvm", 2, "second spec");
    directory.assert_output("diff --wrong", 2, "--wrong");
    let (_, json) = directory.run_specgen("diff llvm --old-option shallow_metadata --json");
    let json: Value = serde_json::from_str(&json).unwrap();
    assert_eq!(json["old_readers"], "break");
    assert_eq!(json["changes"][0]["unversioned"], true);
}

#[test]
fn emitted_json_round_trips_the_ir() {
    let directory = TestDirectory::with_files(&[]);
    directory.assert_output("emit --lang json llvm -o out/new", 0, "");
    let mut json: Value = serde_json::from_str(&directory.read_file("out/new/llvm.json")).unwrap();
    assert_eq!(json["ir_version"], 1);
    let spec: Spec = serde_json::from_value(json["spec"].take()).unwrap();
    assert_eq!(spec, compile_shipped("llvm").unwrap().spec);
}

#[test]
fn emitted_rust_names_its_source() {
    let directory = TestDirectory::with_files(&[("raw.spec", BYTE_LIST_SPEC)]);
    directory.assert_output("emit --lang rust raw.spec -o .", 0, "");
    assert!(directory.read_file("raw.rs").starts_with("// Generated from raw.spec"));
}

#[test]
fn emitted_markdown_escapes_doc_comments() {
    let directory = TestDirectory::with_files(&[(
        "a.spec",
        b"record A {\n/// <b> | `a<b`\n/// Next.\na: u8\n}",
    )]);
    directory.assert_output("emit --lang markdown a.spec -o .", 0, "");
    assert!(directory.read_file("a.md").contains("| `a` | `u8` | &lt;b> \\| `a<b` Next. |"));
}

#[test]
fn dump_accepts_file_kind_and_options() {
    let spec = b"option wide\nfile A { a: u8 }\nfile B { b: u16 if wide }";
    let directory = TestDirectory::with_files(&[("s.spec", spec), ("file", b"\x01\x01")]);
    directory.assert_output("dump s.spec file", 1, "a = 1\nerror: file: offset 1: bytes left over");
    directory.assert_output("dump s.spec file --as B --option wide", 0, "b = 257");
    directory.assert_output("dump s.spec file --as C", 1, "no kind of file `C`; it has A, B");
}

#[test]
fn dump_ignores_closed_pipe() {
    let directory =
        TestDirectory::with_files(&[("raw.spec", BYTE_LIST_SPEC), ("file", &[0; 100_000])]);
    let mut command = directory.create_command("dump raw.spec file");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}

#[test]
fn dump_escapes_control_characters() {
    let directory = TestDirectory::with_files(&[
        ("a.spec", b"file F { name: cstring }"),
        ("a", "a\x1b\n\x7f\u{9b}b\0".as_bytes()),
    ]);
    directory.assert_output("dump a.spec a", 0, r#"name = "a\x1b\n\x7f\xc2\x9bb""#);
    directory.assert_output("dump a.spec a --json", 0, r#""a\u001b\n\u007f\u009bb""#);
}

/// Creates `a.spec`, whose record recurses through many windows, and a file `a` of `depth` records.
fn create_nested_input(depth: usize) -> TestDirectory {
    const WINDOW_COUNT: usize = 55;
    let (open, close) = ("sized[u32] {\n".repeat(WINDOW_COUNT), "}\n".repeat(WINDOW_COUNT));
    let spec = format!("file F {{ n: N }}\nrecord N {{\n{open}n: list[end] of N\n{close}}}");
    let sizes = (0..(depth * WINDOW_COUNT) as u32).rev().map(|inner| 4 * inner);
    let bytes: Vec<u8> = sizes.flat_map(u32::to_le_bytes).collect();
    TestDirectory::with_files(&[("a.spec", spec.as_bytes()), ("a", &bytes)])
}

#[test]
fn dump_has_enough_stack_for_the_depth_limit() {
    let directory = create_nested_input(500);
    let mut dump = directory.create_command("dump a.spec a");
    assert!(dump.stdout(Stdio::null()).status().unwrap().success());
}

#[test]
#[cfg(target_os = "linux")]
fn dump_lowers_the_depth_limit_if_its_thread_cannot_start() {
    // The dump thread needs a stack of over 110 MB for this spec.
    let script = r#"ulimit -v 100000 && exec "$0" dump a.spec a >/dev/null"#;
    for (depth, exit_code, expected_text) in [(2, 0, ""), (500, 1, "nest deeper than the limit")] {
        let directory = create_nested_input(depth);
        let output = std::process::Command::new("sh")
            .args(["-c", script, env!("CARGO_BIN_EXE_specgen")])
            .current_dir(directory.path())
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(exit_code), "{output:?}");
        assert!(String::from_utf8_lossy(&output.stderr).contains(expected_text));
    }
}
