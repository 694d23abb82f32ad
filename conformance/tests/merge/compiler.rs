//! Clang derives the same weights from sampleprof's output as from LLVM's.
//!
//! Only a compiler reads the offset table, and it loads only the functions listed there.

use std::path::Path;

use sampleprof_conformance::{TestDirectory, prerequisites};

const CODE: &str = include_str!("fixtures/code.c");
const PROFILE: &str = include_str!("fixtures/code.txt");

/// `PROFILE`, with the inlinee as a context.
const CONTEXTS: &str = "\
[route]:2200:1000
 1: 1000
 2: 900 clamp:900
 3: 100
[absent:1 @ route]:70:35
 1: 35
 3: 35
[route:2 @ clamp]:1800:900
 1: 900
 2: 30 emit:30
 3: 870
[dispatch]:1500:500
 1: 500
 2: 20 emit:20
 3: 480 route:400
";

const ENCODINGS: [&str; 5] = [
    "--extbinary",
    "--text",
    "--use-md5",
    "--compress-all-sections",
    "--use-md5 --compress-all-sections",
];

/// Compiles `code.c` with `profile`, and returns the entry counts, branch weights and call targets
/// in the optimized IR.
fn extract_weights(dir: &TestDirectory, clang: &Path, profile: &str) -> Vec<String> {
    let flags = "-O2 -gline-tables-only -S -emit-llvm code.c -o -";
    let compile = dir.command(clang, flags);
    let compile = compile.arg(format!("-fprofile-sample-use={profile}"));
    let ir = compile.assert_success().assert_stderr_empty().stdout_text();
    let metadata_kinds = ["function_entry_count", "branch_weights", "\"VP\""];
    ir.lines()
        .filter(|line| metadata_kinds.iter().any(|kind| line.contains(kind)))
        .filter_map(|line| Some(line.split_once(" = ")?.1.to_owned()))
        .collect()
}

fn assert_weights_match_llvm(profile: &str, encodings: &[&str]) {
    let (Some(clang), Some(llvm)) =
        (prerequisites::find_clang(), prerequisites::find_llvm_profdata())
    else {
        return;
    };
    let dir = TestDirectory::new();
    dir.write("code.c", CODE).write("in", profile);
    for encoding in encodings {
        let merge = format!("merge --sample {encoding} in --weighted-input=2,in -o");
        dir.sampleprof(&merge).arg("actual").assert_success();
        dir.command(&llvm, &merge).arg("expected").assert_success();
        let actual = extract_weights(&dir, &clang, "actual");
        assert_eq!(actual, extract_weights(&dir, &clang, "expected"), "{encoding}");
        // Three times the head count of `dispatch`.
        let entry_count = r#"!{!"function_entry_count", i64 1500"#;
        let has_entry_count = actual.iter().any(|line| line.starts_with(entry_count));
        assert!(has_entry_count, "{encoding}: {actual:#?}");
    }
}

#[test]
fn plain_profile_gives_same_weights_as_llvm() {
    let plain_encodings = ["--binary", "--split-layout", "--split-layout --use-md5"];
    assert_weights_match_llvm(PROFILE, &[&ENCODINGS[..], &plain_encodings].concat());
}

#[test]
fn context_profile_gives_same_weights_as_llvm() {
    assert_weights_match_llvm(CONTEXTS, &ENCODINGS);
}
