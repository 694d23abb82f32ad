//! Tests each edit on a small profile. The expected results are derived from the manual.

use sampleprof_conformance::TestDirectory;
use serde_json::json;

use crate::run_json;

const SERVER: &str = "\
serve:1000:10
 1: 100
 2: 200 parse:150 reply:50
 3: lookup:700
  1: 400
  2: parse:300
   1: 60
   2: 240
parse:300:150
 1: 150
 2: 150
";

const CONTEXTS: &str = "\
[main:1 @ serve:2 @ parse]:50:5
 1: 50
[main:1 @ serve]:40:1
 2: 40 parse:5
[idle:3 @ serve:2 @ parse]:30:3
 1: 30
[main]:10:1
 1: 10 serve:1
";

const VTABLES: &str = "\
draw:90:1
 1: 90 circle:50 square:30 star:10
 1: vtables _ZTV6Circle:50 _ZTV4Star:10
";

#[track_caller]
fn run_edit(flags: &str, profile: &str) -> String {
    let dir = TestDirectory::new();
    dir.sampleprof(&format!("edit - {flags}")).stdin(profile).assert_success().stdout_text()
}

#[test]
fn remove_covers_inlinees_and_targets_and_updates_totals() {
    let expected = "serve:700:10\n 1: 100\n 2: 200 reply:50\n 3: lookup:400\n  1: 400\n";
    assert_eq!(run_edit("--remove=^parse$", SERVER), expected);
    let expected = "serve:300:10\n 1: 100\n 2: 200 reply:50\n";
    assert_eq!(run_edit("--remove=lookup --remove=pars", SERVER), expected);
}

#[test]
fn remove_drops_contexts_that_contain_function() {
    assert_eq!(run_edit("--remove=serve", CONTEXTS), "[main]:10:1\n 1: 10\n");
}

#[test]
fn remove_covers_vtables() {
    let expected = "draw:90:1\n 1: 90 circle:50 square:30\n 1: vtables _ZTV6Circle:50 \n";
    assert_eq!(run_edit("--remove=[sS]tar", VTABLES), expected);
}

#[test]
fn only_remove_updates_symbol_list() {
    let dir = TestDirectory::new();
    dir.write("in", SERVER).write("list", "idle\nparse\nserve\n");
    dir.sampleprof("merge in --prof-sym-list=list -o listed").assert_success();
    for (edit, symbols) in [("--remove=parse", 2), ("--keep-hottest=1", 3)] {
        let report = run_json(&dir, &format!("edit listed {edit} --json -o out"));
        assert_eq!(report["after"]["symbols"], symbols, "{edit}");
    }
}

#[test]
fn md5_names_match_whole_name_or_symbols_file() {
    let dir = TestDirectory::new();
    dir.write("in", SERVER).write("nm", "0000000000001139 T parse\n");
    dir.sampleprof("merge in --use-md5 -o hashed").assert_success();
    dir.sampleprof("edit in --remove=parse -o expected").assert_success();

    dir.sampleprof("edit hashed --remove=parse -o out").assert_success().assert_stderr_empty();
    dir.sampleprof("diff out expected").assert_success();
    dir.sampleprof("edit hashed --remove=^p.*e -o out")
        .assert_failure()
        .assert_stderr_contains("--symbols");
    let edit = dir.sampleprof("edit hashed --remove=^p.*e --symbols=nm -o by-symbols");
    edit.assert_success().assert_stderr_contains("3 MD5 hashes have no name");
    assert_eq!(dir.read("by-symbols"), dir.read("out"));

    dir.sampleprof("edit hashed --remove=^par -o out")
        .assert_failure()
        .assert_stderr_contains("--symbols");
    for pattern in ["^par", "ars"] {
        let edit = dir.sampleprof("edit hashed --symbols=nm -o by-part --remove");
        edit.arg(pattern).assert_success();
        assert_eq!(dir.read("by-part"), dir.read("out"), "{pattern}");
    }
}

#[test]
fn keep_hottest_never_splits_ties() {
    let profile = "a:9:0\nb:5:0\nc:5:0\nd:1:0\n";
    assert_eq!(run_edit("--keep-hottest=2", profile), "a:9:0\n");
    assert_eq!(run_edit("--keep-hottest=3", profile), "a:9:0\nb:5:0\nc:5:0\n");
    assert_eq!(run_edit("--keep-hottest=4", profile), profile);
}

#[test]
fn keep_hottest_keeps_all_contexts_of_function() {
    let expected =
        "[main:1 @ serve:2 @ parse]:50:5\n 1: 50\n[idle:3 @ serve:2 @ parse]:30:3\n 1: 30\n";
    assert_eq!(run_edit("--keep-hottest=1", CONTEXTS), expected);
}

#[test]
fn call_targets_are_limited_or_removed() {
    let limited = run_edit("--max-call-targets=2", VTABLES);
    assert!(limited.contains(" 1: 90 circle:50 square:30\n 1: vtables"), "{limited}");
    assert_eq!(run_edit("--remove-call-targets", VTABLES), "draw:90:1\n 1: 90\n");
}

#[test]
fn max_inline_depth_promotes_inlinees_to_top_level() {
    let expected = "\
serve:760:10
 1: 100
 2: 200 parse:150 reply:50
 3: lookup:460
  1: 400
  2: 60 parse:60
parse:600:210
 1: 210
 2: 390
";
    assert_eq!(run_edit("--max-inline-depth=1", SERVER), expected);
    assert_eq!(run_edit("--max-inline-depth=2", SERVER), SERVER);
}

#[test]
fn inlinee_duplicated_into_base_is_not_counted_twice() {
    let profile = "a:20:1\n 1: b:20\n  1: 20\n  !Attributes: 4\nb:20:20\n 1: 20\n";
    let expected = "a:20:1\n 1: 20 b:20\nb:20:20\n 1: 20\n";
    assert_eq!(run_edit("--max-inline-depth=0", profile), expected);
}

#[test]
fn max_inline_depth_truncates_and_merges_contexts() {
    let limited = run_edit("--max-inline-depth=1", CONTEXTS);
    assert!(
        limited.starts_with("[serve:2 @ parse]:80:8\n 1: 80\n[main:1 @ serve]:40:1\n"),
        "{limited}"
    );
    let limited = run_edit("--max-inline-depth=0", "[a]:9:1\n 1: b:9\n  1: 2\n  2: 7\n");
    assert_eq!(limited, "[b]:9:2\n 1: 2\n 2: 7\n[a]:2:1\n 1: 2 b:2\n");
}

#[test]
fn max_inlinees_per_site_keeps_hottest() {
    let profile = "f:16:1\n 1: a:3\n  1: 3\n 1: b:12\n  1: 12\n 2: c:1\n  1: 1\n";
    let expected = "f:13:1\n 1: b:12\n  1: 12\n 2: c:1\n  1: 1\n";
    assert_eq!(run_edit("--max-inlinees-per-site=1", profile), expected);
}

#[test]
fn drop_zeros_removes_bottom_up() {
    let profile = "f:5:0\n 1: 5 a:0\n 2: 0\n 3: 0 b:2\n 4: g:0\n  1: h:0\n   1: 0\nentered:0:1\nidle:0:0\n 1: 0\n";
    assert_eq!(run_edit("--drop-zeros", profile), "f:5:0\n 1: 5\n 3: 0 b:2\nentered:0:1\n");
}

#[test]
fn remove_identical_ignores_inlinee_names() {
    let build_function =
        |name: &str, count| format!("{name}:9:1\n 1: {count}\n 2: in_{name}:4\n  1: 4\n");
    let (duplicates, other) =
        (["a", "b", "c"].map(|name| build_function(name, 5)).concat(), build_function("d", 4));
    let profile = duplicates + &other;
    assert_eq!(run_edit("--remove-identical=3", &profile), other);
    assert_eq!(run_edit("--remove-identical=4", &profile), profile);

    let many: String = (0..100).map(|n| build_function(&format!("f{n}"), 5)).collect();
    assert_eq!(run_edit("--remove-identical", &(many + &other)), other);
    let contexts = "[a:1 @ f]:5:0\n 1: 5\n[b:1 @ f]:5:0\n 1: 5\n";
    assert_eq!(run_edit("--remove-identical=2", contexts), contexts);
}

#[test]
fn scaled_total_is_sum_of_rounded_counts() {
    let profile = "f:9:3\n 1: 3 g:3\n 2: 3\n 3: h:3\n  1: 3\n";
    let expected = "f:3:1\n 1: 1 g:1\n 2: 1\n 3: h:1\n  1: 1\n";
    assert_eq!(run_edit("--scale=0.5", profile), expected);
    assert_eq!(run_edit("--scale=1/2", "f:100:0\n 1: 10\n"), "f:50:0\n 1: 5\n");
}

#[test]
fn scaled_counts_saturate_with_a_warning() {
    let dir = TestDirectory::new();
    let edit = dir.sampleprof("edit - --scale=4").stdin(format!("f:{0}:0\n 1: {0}\n", 1u64 << 62));
    edit.assert_success()
        .assert_stderr_contains("f: Counter overflow")
        .assert_stdout_contains(&format!("f:{0}:0\n 1: {0}\n", u64::MAX));
}

#[test]
fn normalize_rounds_by_largest_remainder() {
    let profile = "f:100:0\n 1: 47\n 2: 29\n 3: 12\n 4: 12\n";
    assert_eq!(run_edit("--normalize=10", profile), "f:10:0\n 1: 5\n 2: 3\n 3: 1\n 4: 1\n");
}

#[test]
fn report_lists_removed_elements() {
    let dir = TestDirectory::new();
    dir.write("in", SERVER);
    let expected_report = "\
--remove=parse: removed 1 function, 1 inlinee, 4 lines, 1 call target, 600 samples
    parse
--drop-zeros: removed nothing
Left: 1 function, 1 inlinee, 3 lines, 1 call target, 700 samples
";
    let edit = "edit in --drop-zeros --remove=parse";
    for stdout in ["-o=-", "-o=/dev/stdout"] {
        assert_eq!(dir.sampleprof(edit).arg(stdout).assert_success().stderr, expected_report);
    }
    assert_eq!(dir.sampleprof(edit).arg("-o=out").assert_success().stdout_text(), expected_report);

    dir.write("duplicates", "f:9:0\n 1: 4 g:4\n 1: 5 g:5\n 1: vtables v:1 w:2\n");
    let counts = run_json(&dir, "edit duplicates --json -o out")["before"].take();
    assert_eq!([&counts["lines"], &counts["call_targets"], &counts["vtables"]], [1, 1, 2]);

    dir.write("non-utf8", b"\"<\\\x1b\xff:1:0\n");
    let report = run_json(&dir, "edit non-utf8 --keep-hottest=0 --json -o out");
    let name = json!([{ "name": "\"<\\\u{1b}\u{fffd}", "bytes": "223c5c1bff" }]);
    assert_eq!(report["steps"][0]["hottest_removed"], name);
}

#[test]
fn rejected_edit_leaves_output_unchanged() {
    let dir = TestDirectory::new();
    dir.write("in", "f:0:0\n 1: 0\n").write("out", "old output");
    for (flags, message) in [
        ("--normalize=5", "can be normalized"),
        ("--remove=(", "unclosed group"),
        ("--remove=", "would remove everything"),
        ("--remove-identical=1", "--remove-identical"),
        ("--scale=0", "not a positive number"),
        ("--drop-zeros --fail-if-empty", "is empty"),
    ] {
        dir.sampleprof(&format!("edit in -o out {flags}"))
            .assert_failure()
            .assert_stderr_contains(message);
        assert_eq!(dir.read_text("out"), "old output");
    }
}
