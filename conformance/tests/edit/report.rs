//! Tests of `report` that need no browser.

use sampleprof_conformance::manual::copy_examples;
use sampleprof_conformance::{TestDirectory, prerequisites};
use serde_json::json;

use crate::run_json;

#[track_caller]
fn run_folded_report(profile: &str) -> String {
    let dir = TestDirectory::new();
    dir.sampleprof("report - --folded").stdin(profile).assert_success().stdout_text()
}

#[test]
fn folded_stacks_merge_calls_to_same_function() {
    let profile = "main:99:1\n 1: 1\n 2: _Z1fv:2\n  1: 2\n 3: _Z1fv:9\n  1: 4\n  2: a;b:5\n   1: 5\nidle:0:0\n 1: 0\n";
    assert_eq!(run_folded_report(profile), "main 1\nmain;f() 6\nmain;f();a:b 5\n");
    let contexts = "[main:1 @ f:2 @ g]:5:0\n 1: 5\n[main:3 @ f:4 @ g]:2:0\n 1: 2\n[g]:1:0\n 1: 1\n";
    assert_eq!(run_folded_report(contexts), "g 1\nmain;f;g 7\n");
}

#[test]
fn folded_stacks_of_two_profiles_join_hashes_with_names() {
    let dir = TestDirectory::new();
    dir.write("old", "f:3:0\n 1: 3\n").write("new", "f:5:0\n 1: 5\ng:1:0\n 1: 1\n");
    dir.sampleprof("merge old --use-md5 -o old").assert_success();
    assert_eq!(
        dir.sampleprof("report old new --folded").assert_success().stdout_text(),
        "f 3 5\ng 0 1\n"
    );
}

#[test]
fn report_statistics_match_llvm() {
    let Some(llvm) = prerequisites::find_llvm_profdata() else {
        return;
    };
    let dir = copy_examples();
    dir.command(&llvm, "merge --sample tuesday.txt -o in").assert_success();
    let report = run_json(&dir, "report in --json");
    let show = |flag: &str| dir.command(&llvm, "show --sample in").arg(flag).assert_success();

    let summary = show("--detailed-summary")
        .assert_stdout_contains(&format!("Total count: {}\n", report["file"]["samples"]));
    for (threshold, percentile) in [("hot", "99%"), ("cold", "99.9999%")] {
        let text = summary.stdout_text();
        let line = text.lines().find(|line| line.contains(&format!("for {percentile} "))).unwrap();
        let (line_count, min_count) = (&report[threshold]["lines"], &report[threshold]["count"]);
        assert!(
            line.starts_with(&format!("{line_count} blocks"))
                && line.contains(&format!(">= {min_count} ")),
            "{line}"
        );
    }
    let names = &report["file"]["sections"]["sections"][1];
    show("--show-sec-info-only").assert_stdout_contains(&format!(
        "NameTableSection - Offset: {}, Size: {},",
        names["offset"], names["size"]
    ));
}

#[test]
fn frame_count_and_depth_are_limited() {
    let dir = TestDirectory::new();
    let wide: String = (1..=7000).map(|n| format!("f{n}:{n}:0\n 1: {n}\n")).collect();
    let deep = format!("[{}leaf]:1:0\n 1: 1\n", "caller:1 @ ".repeat(20_000));
    dir.write("wide", wide).write("deep", deep);
    assert_eq!(run_json(&dir, "report wide --json")["omitted_frames"], 1000);
    assert_eq!(run_json(&dir, "report deep --json")["frames"][127], json!([1, 128, 1, 0]));
}

#[test]
fn zero_and_maximum_counts_produce_a_page() {
    let dir = TestDirectory::new();
    let huge = format!("f:{0}:0\n 1: {0}\n 2: g:{0}\n  1: {0}\nh:{0}:0\n 1: {0}\n", u64::MAX);
    for profile in ["f:0:0\n", &huge] {
        dir.sampleprof("report -")
            .stdin(profile)
            .assert_success()
            .assert_stdout_contains("</html>");
    }
}

#[test]
fn page_is_deterministic_and_never_replaces_input() {
    let dir = copy_examples();
    let page = dir.sampleprof("report -j1 monday.txt tuesday.txt").assert_success();
    let paths = ["monday.txt", "tuesday.txt"].map(|name| dir.path(name));
    assert!(page.stdout == dir.sampleprof("report -j3").args(paths).assert_success().stdout);
    dir.sampleprof("report monday.txt tuesday.txt -o monday.txt")
        .assert_failure()
        .assert_stderr_contains("is an input");
}
