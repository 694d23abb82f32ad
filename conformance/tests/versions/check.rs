//! `sampleprof check` accepts valid files, and detects each kind of corruption that readers ignore.

use sampleprof::llvm::ExtBinary;
use sampleprof_conformance::binary_builder::{
    NAME_SECTION, OFFSET_SECTION, SUMMARY_SECTION, SYMBOL_SECTION,
};
use sampleprof_conformance::{TestDirectory, corpus};
use serde_json::json;

use crate::{SMALL, convert_profile, run_with_stdin};

/// Applies `edit` to the first section of type `kind` in `bytes`.
fn edit_section(mut bytes: Vec<u8>, kind: u64, edit: impl FnOnce(&mut [u8])) -> Vec<u8> {
    let file = ExtBinary::read(bytes.clone()).unwrap();
    let entry = file.directory.entries().find(|entry| entry.kind == kind).unwrap();
    edit(&mut bytes[entry.offset as usize..][..entry.size as usize]);
    bytes
}

/// Encodes [`SMALL`], and overwrites the directory entry at `index` with `words`.
fn replace_directory_entry(index: usize, words: [u64; 4]) -> Vec<u8> {
    let mut bytes = convert_profile("", SMALL);
    bytes[18 + 32 * index..][..32].copy_from_slice(&words.map(u64::to_le_bytes).concat());
    bytes
}

/// Asserts that `merge` accepts `bytes`, and that `check` fails with `expected_problem`.
#[track_caller]
fn assert_detected(bytes: Vec<u8>, expected_problem: &str) {
    run_with_stdin("merge --drop-unknown --md5-prof-sym-list", &*bytes, 0);
    run_with_stdin("check", bytes, 1)
        .assert_stdout_contains("read by:")
        .assert_stderr_contains(expected_problem);
}

#[test]
fn report_lists_format_features_and_readers() {
    let bytes = convert_profile("--use-md5 --compress-all-sections --gen-partial-profile", SMALL);
    insta::assert_snapshot!(run_with_stdin("check", &*bytes, 0).assert_stderr_empty().stdout_text(), @r"
    format:    ext-binary
    version:   103
    features:  a context table, the partial flag, compression, fixed-width MD5 names
    read by:   LLVM 14 and later
    functions: 2
    samples:   1100
    ");
    let report =
        run_with_stdin("check --json --min-samples=1101", convert_profile("--gcc", SMALL), 0);
    let expected = json!({
        "format": "gcc", "version": "2", "features": [],
        "llvm": null, "gcc": {"first": "12", "last": "15"},
        "functions": 2, "samples": 1600, "problems": [], "notes": [],
    });
    assert_eq!(report.stdout_json(), expected);
}

#[test]
fn minimum_count_and_target_flags_fail_check() {
    run_with_stdin("check --min-functions=2 --min-samples=1100", SMALL, 0).assert_stderr_empty();
    run_with_stdin("check --min-functions=3", SMALL, 1)
        .assert_stderr_contains("too few functions: 2, and at least 3");
    run_with_stdin("check --min-samples=1101 --json", SMALL, 1)
        .assert_stdout_contains("too few samples: 1100");
    run_with_stdin("check --target-llvm=13", convert_profile("", SMALL), 1)
        .assert_stderr_contains("LLVM 13 cannot read a context table");
}

#[test]
fn files_written_by_llvm_pass() {
    let (Some(production), Some(tests)) =
        (corpus::list_production_profiles(), corpus::list_directory("llvm-tests"))
    else {
        return;
    };
    let binaries = tests.into_iter().filter(|file| file.format != "text");
    for file in production.into_iter().chain(binaries.filter(|file| file.is_llvm_readable)) {
        let report = sampleprof::check(&file.path, &Default::default()).unwrap();
        // This file was not written by LLVM, and has only the name table and the functions.
        let is_incomplete = file.path.ends_with("sample-nametable-after-samples.profdata");
        assert_eq!(report.problems.is_empty(), !is_incomplete, "{file:?}: {report:?}");
        let llvm_22 = sampleprof::Release::llvm(22).unwrap();
        assert!(report.llvm.is_some_and(|readers| readers.contains(llvm_22)), "{report}");
    }
}

#[test]
fn corrupt_offset_table_is_reported() {
    let edit_offsets =
        |edit: fn(&mut [u8])| edit_section(convert_profile("", SMALL), OFFSET_SECTION, edit);
    assert_detected(edit_offsets(|table| table[4] += 1), "wrong offset for function \"leaf_func\"");
    assert_detected(edit_offsets(|table| table[3] = 0), "lacks function \"leaf_func\"");
    assert_detected(edit_offsets(|table| table[0] = 3), "section offsets, offset 397");
    assert_detected(replace_directory_entry(3, [OFFSET_SECTION, 0, 392, 0]), "no offset table");

    let indexed =
        convert_profile("--use-md5 --md5-indexed-tables --extbinary-composite-prof", SMALL);
    assert_detected(edit_section(indexed, 7, |table| table[4..].fill(0xff)), "lacks function");
    let mut compact = convert_profile("--compbinary", SMALL);
    *compact.last_mut().unwrap() += 1;
    assert_detected(compact, "wrong offset");
    let contexts = convert_profile("", "[a]:1:0\n[b]:1:0\n");
    assert_detected(
        edit_section(contexts, OFFSET_SECTION, |table| table[1..].rotate_left(2)),
        "ordered by context",
    );
}

#[test]
fn hashes_out_of_eytzinger_order_are_reported() {
    let indexed = convert_profile("--use-md5 --md5-indexed-tables", SMALL);
    let swapped = edit_section(indexed.clone(), NAME_SECTION, |table| table[3..19].rotate_left(8));
    assert_detected(swapped, "span 0 of section names is not in Eytzinger order");
    let repeated = edit_section(indexed, NAME_SECTION, |table| table.copy_within(3..11, 19));
    assert_detected(repeated, "has the hash 15822663052811949562 twice");

    let dir = TestDirectory::new();
    dir.write("in", SMALL).write("symbols", "a\nb\nc\n");
    let with_symbols =
        dir.sampleprof("merge in --prof-sym-list=symbols --md5-prof-sym-list").assert_success();
    let rotated = edit_section(with_symbols.stdout, SYMBOL_SECTION, |list| list.rotate_left(8));
    assert_detected(rotated, "section symbols is not in Eytzinger order");
}

#[test]
fn incorrect_summary_is_reported() {
    let increment_byte = |offset: usize| {
        edit_section(convert_profile("", SMALL), SUMMARY_SECTION, |summary| summary[offset] += 1)
    };
    assert_detected(increment_byte(0), "gives 1601 as the total, and the functions give 1600");
    assert_detected(increment_byte(10), "gives 1001 as the minimum count at cutoff 10000");
    assert_detected(
        replace_directory_entry(0, [SUMMARY_SECTION, 0, 242, 0]),
        "there is no summary",
    );
    for (flags, total_offset) in [("--binary", 10), ("--compbinary", 10), ("--gcov-version=3", 16)]
    {
        let mut bytes = convert_profile(flags, SMALL);
        bytes[total_offset] += 1;
        assert_detected(bytes, "gives 1601 as the total");
    }
}

#[test]
fn overlapping_sections_are_reported() {
    let symbols_are_names = replace_directory_entry(5, [SYMBOL_SECTION, 0, 340, 4]);
    assert_detected(
        symbols_are_names,
        "section symbols starts at offset 340, and overlaps section names",
    );
    assert_detected(
        replace_directory_entry(5, [99, 0, 200, 4]),
        "overlaps the directory, which ends at 242",
    );
}

#[test]
fn readers_of_text_depend_on_its_syntax() {
    run_with_stdin("check", SMALL.replace('\n', "\r\n"), 0)
        .assert_stdout_contains("LLVM 5 and later");
    run_with_stdin("check", format!("\u{feff}{SMALL}"), 0).assert_stdout_contains("no release");
    run_with_stdin("check", SMALL.replace('\n', " \n"), 0).assert_stdout_contains("no release");
    run_with_stdin("check", convert_profile("--text", convert_profile("--use-md5", SMALL)), 0)
        .assert_stdout_contains("no release");
    run_with_stdin("check", "f:5:1\n 1: 3d:5\n", 0).assert_stdout_contains("no release");
    run_with_stdin("check", "f:5:1\n1: 5\n", 0).assert_stdout_contains("LLVM 3.7\n");
}
