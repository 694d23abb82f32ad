//! Behavior of filters, remapping and symbol lists that has no equivalent in LLVM.

use sampleprof_conformance::TestDirectory;
use sampleprof_conformance::random::{self, ProfileKind};

use crate::{SERVER, merge_to_text};

/// Asserts that `flags` have the same, nonempty effect on the file `in` and on its hashed form.
#[track_caller]
fn assert_same_effect_on_hashes(dir: &TestDirectory, flags: &[&str]) {
    dir.sampleprof("merge --use-md5 in -o hashed").assert_success();
    dir.sampleprof("merge --use-md5 in -o expected").args(flags).assert_success();
    dir.sampleprof("merge hashed -o actual").args(flags).assert_success();
    assert_eq!(merge_to_text(dir, "actual"), merge_to_text(dir, "expected"), "{flags:?}");
    assert_ne!(merge_to_text(dir, "actual"), merge_to_text(dir, "hashed"), "{flags:?}");
}

#[test]
fn literal_patterns_match_hashed_names() {
    let dir =
        TestDirectory::with_files(&[("in", "a.cold:4:0\nparse:3:0\nscan:2:0\n?f@@YAXXZ:1:0\n")]);
    for pattern in ["parse", "^parse$", "parse|scan", "^(parse|scan)$", r"a\.cold", "?f@@YAXXZ"] {
        assert_same_effect_on_hashes(&dir, &["--function", pattern]);
        assert_same_effect_on_hashes(&dir, &["--no-function", pattern]);
    }
    dir.write("in", "[main]:4:0\n[main:3 @ parse]:3:0\n[main:4 @ parse]:2:0\n[parse:1 @ f]:1:0\n");
    for pattern in ["parse", "parse$", "^main$", "main:3 @ parse"] {
        assert_same_effect_on_hashes(&dir, &["--function", pattern]);
    }
}

#[test]
fn decimal_pattern_matches_hash() {
    let dir = TestDirectory::with_files(&[("in", "main:2:0\nfoo:1:0\n")]);
    dir.sampleprof("merge --use-md5 in -o hashed").assert_success();
    let main = "15822663052811949562";
    assert_eq!(merge_to_text(&dir, &format!("hashed --function={main}")), format!("{main}:2:0\n"));
}

#[test]
fn non_literal_pattern_is_rejected_for_hashes() {
    let dir = TestDirectory::with_files(&[("in", SERVER)]);
    dir.sampleprof("merge --use-md5 in -o hashed").assert_success();
    for pattern in ["par.*", "pars[e]", "p(ar|er)se", "^par", "rse$", "^(par|ser)", "parse|^ser"] {
        let merge = dir.sampleprof("merge hashed --no-function").arg(pattern);
        merge.assert_failure().assert_stderr_contains("cannot be matched against MD5 hashes");
    }
}

#[test]
fn remapping_changes_only_names() {
    let renames = [("main", "start"), ("zeta", "omega"), ("_ZTV1A", "_ZTV1Z")];
    let dir = TestDirectory::with_files(&[(
        "map",
        "main start\nzeta omega\n_ZTV1A _ZTV1Z\nabsent other\n",
    )]);
    for (seed, kind) in (0..).zip(ProfileKind::all()) {
        let text = random::generate_profile(seed, kind);
        let renamed =
            (renames.iter()).fold(text.clone(), |text, (old, new)| text.replace(old, new));
        dir.write("in", text).write("renamed", renamed);
        assert_eq!(merge_to_text(&dir, "in -r map"), merge_to_text(&dir, "renamed"), "{kind:?}");
    }
    assert_same_effect_on_hashes(&dir, &["-r", "map"]);
}

#[test]
fn remapping_is_simultaneous_and_merges_collisions() {
    let dir = TestDirectory::with_files(&[("in", "a:4:0\n 1: 3 a:2 c:1\nb:2:0\nc:1:0\n")]);
    dir.write("map", "\u{feff}# A swap.\r\na\tb\r\n\r\n b  a \r\nc b\r\nc b\r\n");
    assert_eq!(merge_to_text(&dir, "in -r map"), "b:5:0\n 1: 3 b:3\na:2:0\n");
}

#[test]
fn remapping_error_reports_line_number() {
    let dir = TestDirectory::with_files(&[("in", SERVER)]);
    for (line, expected_error) in [("lonely", "OLD NEW"), ("a b c", "OLD NEW"), ("a c", "already")]
    {
        dir.write("map", format!("a b\n{line}\n"));
        dir.sampleprof("merge in -r map")
            .assert_failure()
            .assert_stderr_contains("map:2: ")
            .assert_stderr_contains(expected_error);
    }
}

#[test]
fn symbol_list_ignores_bom_line_endings_and_whitespace() {
    let dir = TestDirectory::with_files(&[
        ("in", SERVER),
        ("canonical", "a\nb\n"),
        ("unsorted", "\u{feff}b \r\n  \r\n\ta"),
    ]);
    let merge_with_list = |list| dir.sampleprof("merge in --prof-sym-list").arg(list);
    assert_eq!(
        merge_with_list("unsorted").assert_success().stdout,
        merge_with_list("canonical").assert_success().stdout
    );
    dir.write("wide", b"\xff\xfea\0\n\0");
    merge_with_list("wide")
        .assert_failure()
        .assert_stderr_contains("wide: ")
        .assert_stderr_contains("UTF-16");
}
