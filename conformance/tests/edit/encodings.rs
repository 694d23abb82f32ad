//! An edited profile keeps the encoding of its input, and LLVM and clang can read it.

use sampleprof_conformance::manual::copy_examples;
use sampleprof_conformance::{TestDirectory, prerequisites};

const ENCODINGS: [&str; 21] = [
    "--text",
    "--text --split-layout",
    "--binary",
    "--binary --sample-profile-format-version=102",
    "--compbinary",
    "--compbinary --target-llvm=7",
    "--gcc --gcov-version=1",
    "--gcc --gcov-version=3",
    "--gcc --gcov-version=407",
    "--extbinary",
    "--use-md5",
    "--compress-all-sections --gen-partial-profile -profile-isfs",
    "--split-layout",
    "--extbinary-write-vtable-type-prof",
    "--sample-profile-format-version=104 --use-md5 --md5-indexed-tables",
    "--prof-sym-list=symbols --md5-prof-sym-list",
    "--extbinary-composite-prof",
    "--extbinary-composite-prof --split-layout --compress-all-sections",
    "--extbinary --target-llvm=10",
    "--extbinary --target-llvm=11 --use-md5",
    "--extbinary --target-llvm=13",
];

#[test]
fn editing_and_encoding_commute() {
    let dir = copy_examples();
    dir.write("symbols", "unsampled\n");
    dir.sampleprof("edit monday.txt --remove=main -o edited.txt").assert_success();
    for encoding in ENCODINGS {
        dir.sampleprof(&format!("merge {encoding} monday.txt -o file")).assert_success();
        dir.sampleprof(&format!("merge {encoding} edited.txt -o expected")).assert_success();
        // Merge again, because names that are read as hashes are sorted by hash.
        dir.sampleprof(&format!("merge {encoding} expected -o expected")).assert_success();
        assert_ne!(dir.read("file"), dir.read("expected"));
        dir.sampleprof("edit file --remove=main -o file").assert_success().assert_stderr_empty();
        assert!(dir.read("file") == dir.read("expected"), "{encoding}");
    }
}

#[test]
fn legacy_context_and_probe_layouts_are_preserved() {
    let dir = TestDirectory::new();
    dir.write("contexts", "[main:1 @ f]:5:1\n 1: 5\n");
    dir.write("probes", "f:5:1\n 1: 5\n !CFGChecksum: 7\n");
    for (input, release) in [("contexts", 12), ("contexts", 13), ("probes", 13), ("probes", 22)] {
        dir.sampleprof(&format!("merge --extbinary --target-llvm={release} {input} -o in"))
            .assert_success();
        dir.sampleprof("edit in -o out").assert_success().assert_stderr_empty();
        assert!(dir.read("in") == dir.read("out"), "{input} for {release}");
    }
}

#[test]
fn flags_extend_input_encoding_and_format_flag_replaces_it() {
    let dir = copy_examples();
    dir.sampleprof("merge --compress-all-sections monday.txt -o in").assert_success();
    for (flags, all_flags) in [
        ("--use-md5", "--use-md5 --compress-all-sections"),
        ("--extbinary", "--extbinary"),
        ("--text", "--text"),
    ] {
        let edited = dir.sampleprof(&format!("edit in {flags}")).assert_success();
        let merged = dir.sampleprof(&format!("merge monday.txt {all_flags}")).assert_success();
        assert!(edited.stdout == merged.stdout, "{flags}");
    }
}

#[test]
fn clang_annotations_reflect_edits() {
    let (Some(clang), Some(llvm)) =
        (prerequisites::find_clang(), prerequisites::find_llvm_profdata())
    else {
        return;
    };
    let dir = TestDirectory::new();
    dir.write("code.c", include_str!("../merge/fixtures/code.c"));
    dir.write("code.txt", include_str!("../merge/fixtures/code.txt"));
    let compile = "-O2 -gline-tables-only -fprofile-sample-use=out -S -emit-llvm code.c -o -";
    let format_entry_count = |count: u64| format!(r#""function_entry_count", i64 {count}}}"#);
    for encoding in ["--text", "--extbinary", "--use-md5 --compress-all-sections"] {
        let merge = format!("merge --sample {encoding} code.txt -o in");
        dir.command(&llvm, &merge).assert_success();
        let compile_edited = |edits: &str| {
            dir.sampleprof(&format!("edit in {edits} -o out")).assert_success();
            dir.command(&llvm, "show --sample out").assert_success().assert_stderr_empty();
            dir.command(&clang, compile).assert_success().assert_stderr_empty().stdout_text()
        };
        // The head count of `dispatch`, and the targets of its indirect call.
        let unedited = compile_edited("");
        assert!(
            unedited.contains(&format_entry_count(500)) && unedited.contains(r#""VP""#),
            "{unedited}"
        );
        let halved =
            compile_edited("--scale=0.5 --remove-call-targets --max-inline-depth=0 --drop-zeros");
        assert!(
            halved.contains(&format_entry_count(250)) && !halved.contains(r#""VP""#),
            "{halved}"
        );
        assert!(!compile_edited("--keep-hottest=2").contains(&format_entry_count(500)));
    }
}
