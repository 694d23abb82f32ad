//! Summaries of sample profiles.

use std::path::Path;

use sampleprof_conformance::random::{self, ProfileKind};
use sampleprof_conformance::{TestDirectory, corpus, prerequisites};
use serde_json::json;

use crate::{list_summary_values, parse_llvm_summary, run_summary};

/// Counts of 1000, 90, 9 and 1, and a zero.
const STEPS: &str = "main:1100:7\n 1: 1000\n 2: 90\n 3: leaf:10\n  1: 9\n  2: 1\n 4: 0\n";

#[track_caller]
fn assert_matches_llvm(dir: &TestDirectory, llvm: &Path, arguments: &str) {
    let show =
        |arguments| dir.command(llvm, &format!("show --sample --detailed-summary {arguments}"));
    let mut llvm_output = show(arguments).run();
    if llvm_output.exit_code.is_none() {
        // LLVM's `show` crashes on a binary file without a summary, but its `merge` adds one.
        let merge = format!("merge --sample {arguments} -o rewritten");
        dir.command(llvm, &merge).assert_success();
        llvm_output = show("rewritten").assert_success();
    }
    let llvm_output = llvm_output.stdout_text();
    let (mut actual, mut expected) =
        (list_summary_values(&run_summary(dir, arguments)), parse_llvm_summary(&llvm_output));
    // If the total saturates, LLVM's wraps around, so its total and cutoffs differ.
    if actual[4] == u64::MAX {
        actual.truncate(4);
        expected.truncate(4);
    }
    assert_eq!(actual, expected, "{arguments}");
}

#[test]
fn corpus_summaries_match_llvm() {
    let Some(llvm) = prerequisites::find_llvm_profdata() else {
        return;
    };
    let Some(tests) = corpus::list_directory("llvm-tests") else {
        return;
    };
    let entries = tests.into_iter().chain(corpus::list_production_profiles().unwrap());
    for entry in entries.filter(|entry| entry.is_llvm_readable) {
        let dir = TestDirectory::new();
        assert_matches_llvm(&dir, &llvm, dir.copy_file(&entry.path));
    }
}

#[test]
fn recomputed_production_summaries_match_llvm() {
    let Some(llvm) = prerequisites::find_llvm_profdata() else {
        return;
    };
    for entry in corpus::list_production_profiles().unwrap_or_default() {
        let dir = TestDirectory::new();
        let name = dir.copy_file(&entry.path);
        dir.command(&llvm, &format!("merge --sample {name} -o rewritten")).assert_success();
        let recomputed = run_summary(&dir, &format!("--recompute {name}"));
        assert_eq!(
            list_summary_values(&recomputed),
            list_summary_values(&run_summary(&dir, "rewritten")),
            "{name}"
        );
    }
}

#[test]
fn random_profile_summaries_match_llvm() {
    let Some(llvm) = prerequisites::find_llvm_profdata() else {
        return;
    };
    let dir = TestDirectory::new();
    for (seed, kind) in (500..548).zip(ProfileKind::all().collect::<Vec<_>>().iter().cycle()) {
        dir.write("in", random::generate_profile(seed, *kind));
        assert_matches_llvm(&dir, &llvm, "in");
        if kind.has_contexts {
            assert_matches_llvm(&dir, &llvm, "--profile-summary-contextless=0 in");
        }
    }
}

#[test]
fn summary_table_matches_snapshot() {
    let dir = TestDirectory::new();
    let command = dir.sampleprof("summary - --cutoffs=999999,500000,990000");
    insta::assert_snapshot!(
        command.stdin(STEPS).assert_success().assert_stderr_empty().stdout_text()
    );
}

#[test]
fn flags_override_thresholds() {
    let dir = TestDirectory::new();
    dir.write("in", STEPS);
    let get_thresholds = |flags: &str| {
        let summary = run_summary(&dir, &format!("in {flags}"));
        json!([summary["hot_threshold"], summary["cold_threshold"], summary["working_set"]])
    };
    let working_set =
        |counts, large, huge| json!({ "counts": counts, "large": large, "huge": huge });
    // 99% of 1100 is 1089, and 99.9999% rounds down to 1099.
    assert_eq!(get_thresholds(""), json!([90, 9, working_set(2, false, false)]));
    assert_eq!(get_thresholds("--cutoffs=10"), get_thresholds(""));
    assert_eq!(
        get_thresholds("--profile-summary-cutoff-hot=850000 --profile-summary-cutoff-cold=950000"),
        json!([1000, 90, working_set(1, false, false)])
    );
    assert_eq!(
        get_thresholds("--profile-summary-hot-count=5 --profile-summary-cold-count=0"),
        json!([5, 0, working_set(2, false, false)])
    );
    assert_eq!(
        get_thresholds(
            "--profile-summary-large-working-set-size-threshold=1 \
             --profile-summary-huge-working-set-size-threshold=2"
        ),
        json!([90, 9, working_set(2, true, false)])
    );
    dir.sampleprof("summary in --profile-summary-cutoff-hot=1000000")
        .assert_failure()
        .assert_stderr_contains("exceeds the summary's last cutoff");
}

#[test]
fn working_set_is_large_above_12500_counts_and_huge_above_15000() {
    let dir = TestDirectory::new();
    for (line_count, large, huge) in
        [(12_500, false, false), (12_501, true, false), (15_001, true, true)]
    {
        let body: String = (0..line_count).map(|line| format!(" {line}: 5\n")).collect();
        dir.write("in", format!("main:1:1\n{body}"));
        let expected = json!({ "counts": line_count, "large": large, "huge": huge });
        assert_eq!(run_summary(&dir, "in")["working_set"], expected);
    }
}

#[test]
fn stored_summary_is_used_unless_recomputed() {
    let dir = TestDirectory::new();
    dir.write("in", "[a:1 @ f]:5:0\n 1: 5\n[b:1 @ f]:5:0\n 1: 5\n");
    dir.sampleprof("merge in --profile-summary-contextless=0 -o per-context").assert_success();
    assert_eq!(run_summary(&dir, "per-context")["hot_threshold"], 5);
    assert_eq!(run_summary(&dir, "per-context --recompute")["hot_threshold"], 10);
}
