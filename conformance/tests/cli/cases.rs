//! The correct behavior in cases where `llvm-profdata merge` 22 loses data or gives a misleading
//! result. Most inputs are directories of `../shared/cases`.

use sampleprof::{Flags, Profile};
use sampleprof_conformance::{TestDirectory, prerequisites};

use crate::{SERVER, merge_to_text};

/// Defines the test `$name`, which runs in a copy of the case directory `$case`.
macro_rules! case {
    ($name:ident, $case:literal, |$dir:ident| $body:block) => {
        #[test]
        fn $name() {
            if let Some(path) = prerequisites::find_shared_path(concat!("cases/", $case)) {
                let $dir = TestDirectory::with_copy_of(&path);
                $body
            }
        }
    };
}

fn open_profile(dir: &TestDirectory, file: &str) -> Profile {
    Profile::open(dir.path(file)).unwrap()
}

/// Asserts that clang derives from `profile` an entry count of 1000 for `route`, and branch weights
/// of 990 and 10.
#[track_caller]
fn assert_clang_applies(dir: &TestDirectory, profile: &str) {
    let Some(clang) = prerequisites::find_clang() else { return };
    let flags = format!("-O2 -gline-tables-only -S -emit-llvm -fprofile-sample-use={profile}");
    (dir.command(clang, &flags).args(["code.c", "-o", "-"]).assert_success())
        .assert_stdout_contains(r#""function_entry_count", i64 1000"#)
        .assert_stdout_contains("i32 990, i32 10");
}

/// Asserts that a merge into `out.prof` fails with `expected_error` and leaves the file unchanged.
#[track_caller]
fn assert_rejected(dir: &TestDirectory, arguments: &str, expected_error: &str) {
    dir.write("out.prof", "original");
    dir.sampleprof(&format!("merge {arguments} -o out.prof"))
        .assert_failure()
        .assert_stderr_contains(expected_error);
    assert_eq!(dir.read_text("out.prof"), "original");
}

case!(checksum_conflict_requires_policy, "checksum-mismatch", |dir| {
    for expected_error in ["parse", "111 in old.txt", "222 in new.txt", "--checksum-conflict"] {
        assert_rejected(&dir, "old.txt new.txt", expected_error);
    }
    for (policy, kept, discarded_count) in
        [("first", "old", 9000), ("last", "new", 10), ("hottest", "new", 10)]
    {
        let merge = format!("merge --text old.txt new.txt --checksum-conflict={policy}");
        let output = dir
            .sampleprof(&merge)
            .assert_success()
            .assert_stderr_contains(&format!(" {discarded_count} samples"));
        assert_eq!(output.stdout_text(), dir.read_text(&format!("{kept}.txt")));
    }
});

case!(overflow_saturates_summary, "count-overflow", |dir| {
    let merge = dir.sampleprof("merge in.txt in.txt -o out").assert_success();
    merge
        .assert_stderr_contains("warning: spin: Counter overflow")
        .assert_stderr_contains("in the summary");
    let summary = open_profile(&dir, "out").summary();
    assert_eq!((summary.total, summary.cutoffs[0].min_count), (u64::MAX, u64::MAX));
});

case!(empty_output_warns_and_stays_readable, "empty-profile", |dir| {
    let merge = dir.sampleprof("merge --function=absent in.txt -o empty.prof").assert_success();
    merge
        .assert_stderr_contains("1 of 1 functions in the original profile are filtered.\n")
        .assert_stderr_contains("is empty");
    assert_rejected(&dir, "--function=absent --fail-if-empty in.txt", "is empty");
    dir.sampleprof("merge --text empty.prof -o empty.txt")
        .assert_success()
        .assert_stderr_contains("is empty");
    assert_eq!(merge_to_text(&dir, "empty.txt in.txt"), dir.read_text("in.txt"));
    assert_eq!(merge_to_text(&dir, "--fail-if-empty empty.prof in.txt"), dir.read_text("in.txt"));
});

case!(failure_mode_all_requires_valid_input, "failure-mode-all", |dir| {
    assert_rejected(&dir, "--failure-mode=all bad.prof", "bad.prof");
});

case!(filter_keeps_inlined_copies, "filter-leaves-inlined-copies", |dir| {
    let input = dir.read_text("in.txt");
    let serve = input.split("parse:300").next().unwrap();
    assert_eq!(merge_to_text(&dir, "--no-function=lookup|parse in.txt"), serve);
});

case!(fs_flag_round_trips_through_text, "fs-flag-lost-through-text", |dir| {
    dir.sampleprof("merge -profile-isfs in.txt -o fs.prof").assert_success();
    dir.write("fs.txt", merge_to_text(&dir, "fs.prof"));
    dir.sampleprof("merge fs.txt -o back.prof").assert_success();
    assert_eq!(dir.read("back.prof"), dir.read("fs.prof"));
    assert_clang_applies(&dir, "back.prof");
});

case!(in_place_merge_keeps_mapped_input, "in-place-merge", |dir| {
    // Large enough to be memory-mapped.
    let old = (0..3000).map(|index| format!("fn_{index}:10:1\n 1: 10 {index:x>100}:10\n"));
    dir.write("old.txt", old.collect::<String>());
    dir.sampleprof("merge old.txt -o total.prof").assert_success();
    dir.sampleprof("merge total.prof new.txt -o total.prof").assert_success();
    let total = open_profile(&dir, "total.prof");
    let hottest = &total.functions()[0];
    assert_eq!(total.functions().len(), 3000);
    assert_eq!((total.name(hottest.name), hottest.total), ("fn_1".into(), 20));
});

case!(every_list_and_pipe_is_read, "inputs-skipped", |dir| {
    let expected = dir.read_text("b.txt") + &dir.read_text("a.txt");
    assert_eq!(merge_to_text(&dir, "-f a.list -f b.list"), expected);
    if cfg!(unix) {
        let piped = dir.sampleprof("merge --text a.txt /dev/stdin").stdin(dir.read("b.txt"));
        assert_eq!(piped.assert_success().stdout_text(), expected);
    }
});

case!(md5_flag_is_preserved, "md5-flag-lost", |dir| {
    dir.sampleprof("merge --use-md5 in.txt -o md5.prof").assert_success();
    dir.sampleprof("merge md5.prof -o out.prof").assert_success();
    assert!(open_profile(&dir, "out.prof").names().has_hashes());
    assert_clang_applies(&dir, "out.prof");
});

case!(hashes_merge_with_names, "md5-mixed-with-names", |dir| {
    dir.sampleprof("merge --use-md5 in.txt -o md5.prof").assert_success();
    for inputs in ["in.txt md5.prof", "md5.prof in.txt"] {
        assert_eq!(merge_to_text(&dir, inputs), merge_to_text(&dir, "in.txt in.txt"));
    }
});

case!(md5_text_round_trips, "md5-text-unreadable", |dir| {
    dir.sampleprof("merge --use-md5 in.txt -o md5.prof").assert_success();
    dir.write("md5.txt", merge_to_text(&dir, "md5.prof"));
    let round_trip = dir.sampleprof("merge --use-md5 md5.txt").assert_success();
    assert_eq!(round_trip.stdout, dir.sampleprof("merge md5.prof").assert_success().stdout);
});

case!(sample_flag_is_optional, "missing-sample-flag", |dir| {
    dir.sampleprof("merge --sample in.txt -o a.afdo").assert_success();
    dir.sampleprof("merge -o kernel.afdo a.afdo a.afdo").assert_success().assert_stderr_empty();
    assert!(merge_to_text(&dir, "kernel.afdo").starts_with("route:6000:2000\n"));
});

case!(negative_line_offset_round_trips, "negative-line-offset", |dir| {
    for format in ["--extbinary", "--binary", "--text"] {
        dir.sampleprof("merge in.txt -o out").arg(format).assert_success();
        assert_eq!(merge_to_text(&dir, "out"), dir.read_text("in.txt"));
    }
});

case!(only_known_versions_are_read, "newer-version", |dir| {
    assert!(merge_to_text(&dir, "v104.prof").starts_with("route:3000:1000\n 1: 1000\n"));
    let mut future = dir.read("v104.prof");
    future[9] = 120;
    dir.write("future.prof", future);
    assert_rejected(&dir, "future.prof", "120");
});

case!(error_leaves_output_unchanged, "output-emptied-on-error", |dir| {
    assert_rejected(&dir, "--binary cs.txt", "cannot represent contexts");
});

case!(partial_flag_is_kept_unless_cleared, "partial-flag-lost", |dir| {
    dir.sampleprof("merge --gen-partial-profile in.txt -o partial.prof").assert_success();
    for (flags, partial) in [
        ("", true),
        ("--clear-partial-profile", false),
        ("--clear-partial-profile --gen-partial-profile", true),
    ] {
        dir.sampleprof(&format!("merge partial.prof {flags} -o out")).assert_success();
        assert_eq!(open_profile(&dir, "out").flags().partial, partial, "{flags}");
    }
});

case!(ext_binary_can_be_piped, "pipe-extbinary", |dir| {
    dir.sampleprof("merge in.txt -o out.prof").assert_success();
    assert_eq!(dir.sampleprof("merge in.txt -o -").assert_success().stdout, dir.read("out.prof"));
});

case!(remapping_keeps_checksums, "remap-zeroes-checksums", |dir| {
    assert_eq!(merge_to_text(&dir, "-r names.map in.txt"), dir.read_text("in.txt"));
});

case!(split_layout_rejects_contexts, "split-layout-contexts", |dir| {
    assert_rejected(&dir, "--split-layout cs.txt", "contexts in the split layout");
});

case!(byte_order_mark_is_ignored, "text-byte-order-mark", |dir| {
    dir.sampleprof("merge in.txt -o out.prof").assert_success();
    assert!(open_profile(&dir, "out.prof").find_name("route").is_some());
    assert_clang_applies(&dir, "out.prof");
});

case!(trailing_space_is_ignored, "text-trailing-space", |dir| {
    for file in ["body.txt", "head.txt"] {
        assert_eq!(merge_to_text(&dir, file), dir.read_text(file).replace(" \n", "\n"));
    }
});

case!(unknown_section_requires_flag, "unknown-section-dropped", |dir| {
    assert_rejected(&dir, "in.prof", "section of type 30");
    assert_rejected(&dir, "in.prof --convert-sample-profile-layout=flat", "--drop-unknown");
    dir.sampleprof("merge in.prof --drop-unknown")
        .assert_success()
        .assert_stderr_contains("dropped");
});

case!(vtable_counts_are_preserved, "vtables-dropped", |dir| {
    dir.sampleprof("merge in.txt -o with.prof").assert_success();
    dir.sampleprof("merge with.prof -o out.prof").assert_success();
    assert!(merge_to_text(&dir, "out.prof").contains(" 2: vtables _ZTV3Box:60 _ZTV3Dot:30"));
    dir.sampleprof("merge --binary in.txt")
        .assert_success()
        .assert_stderr_contains("omitted vtable counts");
});

#[test]
fn hashing_keeps_the_uniq_flag() {
    let dir = TestDirectory::with_files(&[("in", "f.__uniq.123:1:0\n"), ("plain", "f:1:0\n")]);
    dir.sampleprof("merge --use-md5 in -o out").assert_success();
    assert!(open_profile(&dir, "out").flags().uniq);

    dir.write("map", "f f.__uniq.123\n");
    dir.sampleprof("merge --use-md5 plain -o hashed").assert_success();
    assert_eq!(dir.sampleprof("merge hashed -r map").assert_success().stdout, dir.read("out"));
}

#[test]
fn flags_and_attributes_are_independent_of_input_order() {
    let dir = TestDirectory::with_files(&[
        ("a", "f:1:0\n !Attributes: 1\n"),
        ("b", "f:1:0\n !Attributes: 2\n"),
    ]);
    dir.sampleprof("merge a --profile-isfs --gen-partial-profile -o a").assert_success();
    for inputs in ["a b", "b a"] {
        let merge =
            dir.sampleprof(&format!("merge {inputs} --profile-isfs -o out")).assert_success();
        merge.assert_stderr_contains("a has the partial flag and b does not");
        let expected =
            Flags { partial: true, fs_discriminator: true, preinlined: true, ..Flags::default() };
        assert_eq!(open_profile(&dir, "out").flags(), expected);
        assert!(merge_to_text(&dir, "out").ends_with(" !Attributes: 3\n"));
    }
}

#[test]
fn attributes_are_kept_or_omitted_with_warning() {
    let text = format!("{SERVER} !Attributes: 1\n");
    let dir = TestDirectory::with_files(&[("in", &text)]);
    dir.sampleprof("merge in -o out").assert_success().assert_stderr_empty();
    assert_eq!(merge_to_text(&dir, "out"), text);
    dir.sampleprof("merge --binary in")
        .assert_success()
        .assert_stderr_contains("omitted function attributes");
}
