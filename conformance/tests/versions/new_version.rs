//! Follows "Adding a version" of the manual in a copy of the workspace.

use std::fs;

use sampleprof_conformance::{TestCommand, TestDirectory, convert_profile, manual, workspace_root};
use walkdir::WalkDir;

/// Dependencies are built without optimization, as in the other tests that run Cargo.
const CARGO_FLAGS: &str =
    r#"--quiet --package sampleprof --config 'profile.dev.package."*".opt-level=0'"#;
const AT_106: &str = "--sample-profile-format-version=106";

fn copy_workspace() -> TestDirectory {
    let dir = TestDirectory::new();
    let entries = WalkDir::new(workspace_root()).into_iter();
    let entries =
        entries.filter_entry(|entry| entry.file_name() != "target" && entry.file_name() != ".git");
    for entry in entries.map(Result::unwrap).filter(|entry| entry.file_type().is_file()) {
        let path = entry.path().strip_prefix(workspace_root()).unwrap();
        dir.write(path.to_str().unwrap(), fs::read(entry.path()).unwrap());
    }
    dir
}

fn apply_patch(dir: &TestDirectory, patch: &str) {
    for hunk in patch.split("--- ").skip(1) {
        let (path, lines) = hunk.split_once('\n').unwrap();
        let join_lines_except = |marker: char| -> String {
            let kept_lines = lines.split_inclusive('\n').filter(|line| !line.starts_with(marker));
            kept_lines.map(|line| &line[1..]).collect()
        };
        let (text, old, new) =
            (dir.read_text(path), join_lines_except('+'), join_lines_except('-'));
        assert_eq!(text.matches(&old).count(), 1, "the patch does not apply to {path}");
        dir.write(path, text.replace(&old, &new));
    }
}

/// Runs the `sampleprof` that is built from the sources in `dir`.
fn run_patched(dir: &TestDirectory, arguments: &str) -> TestCommand {
    dir.shell(&format!("cargo run {CARGO_FLAGS} -- {arguments}"))
}

/// Encodes a raw file of version 106 whose only line has `count` and `cycles`, both below 128.
fn encode_raw_106(count: u8, cycles: u8) -> Vec<u8> {
    const VERSION_OFFSET: usize = 9;
    let mut bytes = convert_profile("--binary", format!("main:{count}:0\n 1: {count}\n"));
    bytes[VERSION_OFFSET] = 106;
    // The file ends with the line's count, and the lengths of two empty lists.
    assert!(bytes.ends_with(&[count, 0, 0]));
    bytes.insert(bytes.len() - 2, cycles);
    bytes
}

#[test]
#[ignore = "builds a copy of the workspace"]
fn documented_patch_adds_field_to_command() {
    let dir = copy_workspace();
    let [spec_patch, rule_patch] = manual::read_exact_blocks("versions.md", "diff");
    apply_patch(&dir, &spec_patch);
    let build = dir.shell(&format!("cargo build {CARGO_FLAGS} --message-format=short"));
    let errors =
        build.assert_exit_code(101).assert_stderr_contains("missing field `cycles`").stderr;
    let mut located_errors = errors.lines().filter(|line| line.contains(": error"));
    assert!(
        located_errors.all(|line| line.starts_with("sampleprof/src/codecs/field_rules.rs:")),
        "{errors}"
    );
    apply_patch(&dir, &rule_patch);

    dir.write("a", encode_raw_106(10, 7)).write("b", encode_raw_106(20, 5));
    let write_raw = |command: &str| {
        let output = run_patched(&dir, &format!("{command} --binary {AT_106} -o -"));
        output.assert_success().stdout
    };
    assert_eq!(write_raw("merge a b"), encode_raw_106(30, 12));
    assert_eq!(write_raw("merge a --weighted-input=3,b"), encode_raw_106(70, 22));
    assert_eq!(
        write_raw("merge --weighted-input=0.5,a --weighted-input=0.5,b"),
        encode_raw_106(15, 6)
    );
    assert_eq!(
        write_raw("merge a --convert-sample-profile-layout=flat").split_last_chunk().unwrap().1,
        &[10, 7, 0, 0]
    );
    assert_eq!(write_raw("edit a --normalize=20"), encode_raw_106(20, 14));
    for flags in [AT_106, &format!("{AT_106} --compress-all-sections"), "--text"] {
        run_patched(&dir, &format!("merge a b {flags} -o sum"))
            .assert_success()
            .assert_stderr_empty();
        assert_eq!(write_raw("merge sum"), encode_raw_106(30, 12), "{flags}");
    }
    assert_eq!(dir.read_text("sum"), "main:30:0\n 1: 30\n # sampleprof-field: Line.cycles=12\n");

    (run_patched(&dir, "merge a b -o default").assert_failure())
        .assert_stderr_contains("`Line.cycles`, which requires format version 106");
    assert!(!dir.path("default").exists());
    (run_patched(&dir, "merge a b --sample-profile-format-version=103 -o pinned").assert_success())
        .assert_stderr_contains("`Line.cycles`, which requires version 106");
    assert_eq!(dir.read("pinned"), convert_profile("", "main:30:0\n 1: 30\n"));

    check_other_rules(&dir);
}

/// Adds fields of `Function` and `Target`, with the rules that the manual's example does not use.
fn check_other_rules(dir: &TestDirectory) {
    apply_patch(
        dir,
        "--- spec/formats/llvm/functions.spec
     head: uleb64 until 101
+    time: uleb64 since 106
+    hosts: uleb64 since 106
--- spec/formats/llvm/functions.spec
     /// The target's linkage name.
     name: ref names
+    misses: uleb64 since 106
--- sampleprof/src/codecs/field_rules.rs
         ]
+        time: { merge: Max, text: Comment }
+        hosts: { merge: BitOr, text: Comment }
     }
     Line {
--- sampleprof/src/codecs/field_rules.rs
         built_in: [name, count]
+        misses: { merge: Sum, text: Comment }
",
    );
    let format_profile = |count: u64, time, hosts, misses| {
        format!(
            "main:{count}:0\n \
             1: inlined:{count}\n  \
             # sampleprof-field: Function.time={time}\n  \
             # sampleprof-field: Function.hosts={hosts}\n  \
             1: {count} f:{count} g:0\n  \
             # sampleprof-field: Target.misses={misses},0\n"
        )
    };
    dir.write("a", format_profile(10, 9, 1, 3)).write("b", format_profile(20, 5, 5, 4));
    run_patched(dir, &format!("merge a --weighted-input=2,b {AT_106} -o sum")).assert_success();
    let sum = run_patched(dir, "merge sum --text").assert_success();
    assert_eq!(sum.stdout_text(), format_profile(50, 9, 5, 11));
    (run_patched(dir, "merge sum --gcc -o gcc").assert_success())
        .assert_stderr_contains("`Function.time`")
        .assert_stderr_contains("`Target.misses`");
}

#[test]
fn comment_for_unknown_field_is_rejected() {
    let dir = TestDirectory::with_files(&[(
        "in",
        "main:30:0\n 1: 30\n # sampleprof-field: Line.absent=12\n",
    )]);
    (dir.sampleprof("merge in -o out").assert_failure())
        .assert_stderr_contains("in:3: `Line.absent` is not a field that this version");
}
