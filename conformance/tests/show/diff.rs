//! `sampleprof diff`.

use sampleprof_conformance::random::{self, ProfileKind};
use sampleprof_conformance::{CommandOutput, TestDirectory, prerequisites};
use serde_json::json;

use crate::{CONTEXTS, PLAIN, create_profile_files};

#[track_caller]
fn run_diff(before: &str, after: &str, flags: &str, status: i32) -> CommandOutput {
    let dir = TestDirectory::new();
    dir.write("a", before).write("b", after);
    dir.sampleprof(&format!("diff a b {flags}")).assert_exit_code(status)
}

#[test]
fn encoding_is_not_a_difference() {
    let encodings =
        ["--use-md5", "--compress-all-sections", "--text", "--use-md5 --extbinary-composite-prof"];
    let dir = TestDirectory::new();
    for (seed, kind) in (0..).zip(ProfileKind::all()) {
        dir.write("a", random::generate_profile(seed, kind));
        for flags in encodings {
            dir.sampleprof(&format!("merge a -o b {flags}")).assert_success();
            assert_eq!(
                dir.sampleprof("diff a b").assert_success().assert_stderr_empty().stdout_text(),
                ""
            );
        }
    }
}

#[test]
fn changing_any_number_is_a_difference() {
    let profile = "f:9:1\n 1: 2 g:3\n 1: vtables _ZTV1A:4\n 2: h:5\n  1: 6\n  !CFGChecksum: 7\n  \
                   !Attributes: 2\n !CFGChecksum: 8\n";
    run_diff(profile, profile, "", 0);
    for (index, digit) in profile.match_indices(|digit: char| digit.is_ascii_digit()) {
        let other = if digit == "3" { "4" } else { "3" };
        let changed = [&profile[..index], other, &profile[index + 1..]].concat();
        run_diff(profile, &changed, "", 1)
            .assert_stdout_contains("Top-level functions that differ (1)");
    }
    run_diff("f:0:0\n", "f:0:0\n 1: 0\n", "", 1);
}

#[test]
fn report_lists_each_kind_of_change() {
    let before =
        "serve:100:1\n 1: 50 parse:30 reply:10\n 2: lookup:30\n  1: 30\nold:20:1\n 1: 20\n";
    let after = "serve:60:1\n 1: 60 reply:40\nlookup:25:1\n 1: 25\n_Z3newv:15:1\n 1: 15\n";
    assert_eq!(
        run_diff(before, after, "-n 1", 1).stdout_text(),
        "Similarity: 42.85%
Samples: 100 → 100

Appeared (1)
Before   After  Change  Function
 0.00%  15.00%  +15.00  new()

Vanished (1)
Before  After  Change  Function
20.00%  0.00%  -20.00  old

Warmed (1)
Before   After  Change  Function
50.00%  60.00%  +10.00  serve

Cooled (1)
Before   After  Change  Function
30.00%  25.00%   -5.00  lookup

Call targets (1)
 Share  Function
21.43%  serve
          at 1:  75.00% →   0.00%  parse
          at 1:  25.00% → 100.00%  reply

Inlining (1)
 Share  Function
21.43%  serve
          at 2: no longer inlines lookup

Top-level functions that differ (1 of 4)
 Share  Function
35.71%  serve
          total 100 → 60
"
    );
}

#[test]
fn checksum_and_call_target_changes_are_detected() {
    let probes = |checksum| format!("f:9:1\n 1: 9\n !CFGChecksum: {checksum}\n");
    let json = run_diff(&probes(7), &probes(8), "--json", 1).stdout_json();
    assert_eq!(json["similarity"], 0.0);
    assert_eq!(
        json["checksums"]["largest"],
        json!([{ "function": { "name": "f" }, "share": 1.0, "kind": "checksum", "checksums": [7, 8] }])
    );

    let Some(case) = prerequisites::find_shared_path("cases/overlap-ignores-call-targets") else {
        return;
    };
    let dir = TestDirectory::with_copy_of(&case);
    (dir.sampleprof("overlap base.txt test.txt").assert_success())
        .assert_stdout_contains("similarity: 100.000%");
    (dir.sampleprof("diff base.txt test.txt").assert_exit_code(1))
        .assert_stdout_contains("Call targets (1)");
}

#[test]
fn flag_and_symbol_changes_are_detected() {
    let dir = create_profile_files(PLAIN);
    dir.write("symbols", "idle\n");
    for (flag, expected) in [
        ("--gen-partial-profile", "Flags set: partial\n"),
        ("--prof-sym-list=symbols", "Symbol list: 1 added, 0 removed\n"),
    ] {
        dir.sampleprof(&format!("merge in.txt -o b {flag}")).assert_success();
        dir.sampleprof("diff in.txt b").assert_exit_code(1).assert_stdout_contains(expected);
    }
    dir.sampleprof("merge b -o c --md5-prof-sym-list").assert_success();
    dir.sampleprof("diff b c").assert_success();
    run_diff(CONTEXTS, PLAIN, "", 1).assert_stdout_contains("Flags cleared: context\n");
}

#[test]
fn scaling_changes_no_fraction() {
    let dir = create_profile_files(&random::generate_profile(3, ProfileKind::VTABLES));
    dir.sampleprof("merge --weighted-input=3,md5.prof -o b").assert_success();
    let json = dir.sampleprof("diff in.txt b --json").assert_exit_code(1).stdout_json();
    assert_eq!(json["similarity"], 1.0);
    for list in ["appeared", "vanished", "warmed", "cooled", "targets", "inlining"] {
        assert_eq!(json[list]["count"], 0, "{list}");
    }
}

#[test]
fn min_similarity_determines_exit_status() {
    let (before, after) = ("f:4:0\n 1: 3\n 2: 1\n", "f:4:0\n 1: 2\n 2: 2\n");
    run_diff(before, after, "--min-similarity=75%", 0).assert_stdout_contains("Similarity: 75.00%");
    run_diff(before, after, "--min-similarity=0.751", 1);
    run_diff(before, after, "--min-similarity=75", 2).assert_stderr_contains("from 0 to 1");
}

#[test]
fn errors_exit_with_status_2() {
    run_diff(PLAIN, "f:1:1\n x\n", "", 2).assert_stderr_contains("b:2");
    run_diff(PLAIN, PLAIN, "--no-such-flag", 2);
    run_diff(PLAIN, PLAIN, "-o a", 2).assert_stderr_contains("is an input");
    TestDirectory::new()
        .sampleprof("diff absent too")
        .assert_exit_code(2)
        .assert_stderr_contains("absent");
}

#[test]
fn output_is_independent_of_thread_count() {
    let dir = TestDirectory::new();
    for (name, first) in [("a", 0), ("b", 4)] {
        let parts =
            (first..first + 8).map(|seed| random::generate_profile(seed, ProfileKind::VTABLES));
        dir.write(name, parts.collect::<String>());
    }
    for command_line in ["diff a b -n 3", "overlap a b --value-cutoff=0", "top a", "top a foo"] {
        let json = |threads| {
            dir.sampleprof(&format!("{command_line} --json -j {threads}")).run().stdout_json()
        };
        assert_eq!(json(1), json(5), "{command_line}");
    }
}

#[test]
fn duplicated_inlinees_are_counted_once() {
    // `g` has 8 of the 10 samples, and is also inlined into `f` with attribute 4.
    let base = "g:8:0\n 1: 8\nf:2:0\n 1: 2\n";
    let nested = format!("{base} 2: g:8\n  1: 8\n  !Attributes: 4\n");
    let json = run_diff(&nested, base, "--json", 1).stdout_json();
    assert_eq!(json["samples"], json!([10, 10]));
    assert_eq!(json["similarity"], 1.0);
    assert_eq!(json["inlining"]["largest"][0]["share"], 0.0);
    assert_eq!(json["records"]["largest"][0]["share"], 0.0);

    let json = run_diff(&nested, "g:8:0\n 1: 8\n", "--json", 1).stdout_json();
    assert_eq!(json["records"]["largest"][0]["function"]["name"], "f");
    assert_eq!(json["records"]["largest"][0]["share"], 0.2 / 2.0);

    let dir = create_profile_files(&nested);
    let folded = dir.sampleprof("report in.prof --folded").assert_success().stdout_text();
    assert_eq!(folded, "f 2\ng 8\n");
    let report = dir.sampleprof("report in.prof --json").assert_success().stdout_json();
    assert_eq!(report["file"]["samples"], 10);
    assert_eq!(report["frames"], json!([[0, 1, 8, 0], [1, 1, 2, 0]]));
}

/// A profile in version 3 of GCC's format, with one function `step` that is defined in `file`.
fn build_gcc_profile(file: &str) -> Vec<u8> {
    let words =
        |words: &[u32]| -> Vec<u8> { words.iter().flat_map(|word| word.to_le_bytes()).collect() };
    let string = |text: &str| [words(&[text.len() as u32 + 1]), text.into(), vec![0]].concat();
    let header = words(&[0x6763_6461, 3, 0]);
    let summary = words(&[0xa800_0000, 7, 0, 7, 0, 7, 0, 1, 0, 1, 0, 0, 0]);
    let files = [words(&[0xaa00_0000, 0, 1]), string(file)].concat();
    let names = [words(&[2]), string(""), words(&[u32::MAX]), string("step"), words(&[0])].concat();
    let functions = words(&[0xac00_0000, 0, 1, 7, 0, 0, 0, 1, 1, 0, 1 << 16, 0, 7, 0]);
    [header, summary, files, names, functions, words(&[0xae00_0000, 0, 0])].concat()
}

#[test]
fn gcc_functions_from_different_source_files_differ() {
    let dir = TestDirectory::new();
    dir.write("a", build_gcc_profile("a.c")).write("b", build_gcc_profile("b.c"));
    dir.sampleprof("diff a a").assert_success();
    (dir.sampleprof("diff a b").assert_exit_code(1))
        .assert_stdout_contains("Similarity: 0.00%")
        .assert_stdout_contains("Source files (1)")
        .assert_stdout_contains("file a.c → b.c\n");
    // A format that stores no source files is only a different encoding.
    dir.sampleprof("merge a --text -o a.txt").assert_success();
    dir.sampleprof("diff a a.txt").assert_success();
}
