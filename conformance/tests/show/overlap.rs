//! Cases in which `overlap` extends or corrects the output of LLVM.

use sampleprof_conformance::TestDirectory;
use sampleprof_conformance::random::{self, ProfileKind};
use serde_json::json;

use crate::{CONTEXTS, PLAIN, create_profile_files};

#[test]
fn hashes_are_compared_with_names() {
    for (seed, kind) in (0..).zip([
        ProfileKind::PLAIN,
        ProfileKind::PLAIN,
        ProfileKind::PROBES,
        ProfileKind::CSSPGO,
    ]) {
        let common = random::generate_profile(seed, kind);
        let dir = create_profile_files(&common);
        dir.write("other", common + &random::generate_profile(seed + 50, kind));
        let run_overlap = |files: &str| {
            let overlap = dir.sampleprof(&format!("overlap {files} --similarity-cutoff=1000000"));
            let text = overlap.assert_success().stdout_text();
            text.split_once('\n').unwrap().1.to_owned()
        };
        assert_eq!(run_overlap("md5.prof other"), run_overlap("in.prof other"));
        assert_eq!(run_overlap("other md5.prof"), run_overlap("other in.prof"));
    }
}

#[test]
fn function_flag_matches_hashed_name() {
    let dir = create_profile_files(PLAIN);
    let overlap = dir.sampleprof("overlap md5.prof md5.prof --function=parse");
    overlap.assert_success().assert_stdout_contains(" 4414834600500299822\n");
}

#[test]
fn json_contains_all_metrics() {
    let dir = TestDirectory::new();
    dir.write("a", "f:4:0\n 1: 3\n 2: 1\n");
    dir.write("b", "f:2:0\n 1: 2\ng:2:0\n 1: 2\n");
    let json = dir.sampleprof("overlap a b --json --function=f").assert_success().stdout_json();
    assert_eq!(
        json["samples"],
        json!({ "overlap": 2.0 / 6.0, "base": 4, "test": 4, "base_only": 1, "test_only": 2 })
    );
    assert_eq!(json["functions"], json!({ "both": 1, "base_only": 0, "test_only": 1 }));
    assert_eq!(json["details"][0]["name"], "f");
    assert_eq!(json["details"][0]["similarity"], 0.75 * 0.5);
    assert_eq!(json["similarity"], 0.75 * 0.5 * 0.75);
}

#[test]
fn zero_totals_produce_no_nan() {
    let dir = create_profile_files(PLAIN);
    dir.write("zero", "f:0:0\n 1: 0\n");
    let overlap = dir
        .sampleprof("overlap in.txt zero")
        .assert_success()
        .assert_stderr_contains("zero is empty");
    assert_eq!(overlap.stdout_text(), "Sum of sample counts for profile zero is 0.\n");
    let json = dir.sampleprof("overlap zero zero --json").assert_success().stdout_json();
    assert_eq!(json["similarity"], 0.0);
    let none_hot = dir.sampleprof("overlap in.txt in.txt -profile-summary-hot-count=9999");
    none_hot.assert_success().assert_stdout_contains("Hot-block overlap: 0.000%");
}

#[test]
fn sums_do_not_wrap() {
    let dir = create_profile_files(&format!("f:1:1\n 1: {}\n 2: 1\n", u64::MAX));
    (dir.sampleprof("overlap in.txt in.prof").assert_success())
        .assert_stdout_contains("similarity: 100.000%")
        .assert_stdout_contains("total samples in base profile: 18446744073709551616\n");
}

#[test]
fn incompatible_profile_kinds_are_rejected() {
    let dir = create_profile_files(PLAIN);
    dir.write("cs", CONTEXTS);
    dir.write("probes", "f:1:1\n 1: 1\n !CFGChecksum: 7\n");
    (dir.sampleprof("overlap in.txt cs").assert_failure())
        .assert_stderr_contains("cs has contexts and in.txt does not");
    (dir.sampleprof("overlap probes in.txt").assert_failure())
        .assert_stderr_contains("probes has pseudo-probes and in.txt does not");
}
