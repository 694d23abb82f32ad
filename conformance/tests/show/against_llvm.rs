//! The output of `show` and `overlap` matches that of `llvm-profdata` 22.

use sampleprof_conformance::random::{self, ProfileKind};
use sampleprof_conformance::{DifferentialTest, compare, corpus};
use serde_json::Value;

use crate::CONTEXTS;

const TABLES: &str = "--detailed-summary --hot-func-list";
const LIST_ALL_FUNCTIONS: &str = "--value-cutoff=0";

/// Asserts identical output, except for the order of tied rows, which is hash order in LLVM.
#[track_caller]
fn assert_report_matches(test: &DifferentialTest, command_line: &str) {
    let actual = test.dir.sampleprof(command_line).assert_success().stdout_text();
    let expected = test.run_llvm(command_line).stdout_text().replace(": -nan%", ": 0.000%");
    if actual != expected {
        let comparison = compare::check_same_bytes(
            sort_ties(&actual).as_bytes(),
            sort_ties(&expected).as_bytes(),
        );
        comparison.unwrap_or_else(|error| panic!("{command_line}: {error}"));
    }
}

#[track_caller]
fn assert_json_matches(test: &DifferentialTest, file: &str, is_plain: bool) {
    let command_line = format!("show --json {file}");
    let (actual, expected) =
        (test.dir.sampleprof(&command_line).assert_success(), test.run_llvm(&command_line));
    if is_plain {
        let comparison = compare::check_same_bytes(&actual.stdout, &expected.stdout);
        return comparison.unwrap_or_else(|error| panic!("{command_line}: {error}"));
    }
    let mut actual = actual.stdout_json();
    remove_extension_keys(&mut actual);
    assert_eq!(actual, expected.stdout_json(), "{command_line}");
}

/// Sorts each group of rows with equal weight in the final table of `output`.
fn sort_ties(output: &str) -> String {
    let mut lines: Vec<_> = output.split_inclusive('\n').collect();
    let header_index = lines.iter().position(|line| line.ends_with(" Function name\n"));
    if let Some(header_index) = header_index {
        let is_hot_list = lines[header_index].starts_with(" Total sample");
        let get_weight = |row: &str| {
            let mut cells = row.split_whitespace();
            cells.nth(if is_hot_list { 0 } else { 6 }).unwrap().to_owned()
        };
        lines[header_index + 1..]
            .chunk_by_mut(|a, b| get_weight(a) == get_weight(b))
            .for_each(<[_]>::sort);
    }
    lines.concat()
}

fn remove_extension_keys(json: &mut Value) {
    match json {
        Value::Array(items) => items.iter_mut().for_each(remove_extension_keys),
        Value::Object(members) => {
            let extension_keys = ["context", "checksum", "attributes", "vtables", "md5"];
            members.retain(|key, _| !extension_keys.contains(&key.as_str()));
            members.values_mut().for_each(remove_extension_keys);
        }
        _ => {}
    }
}

#[test]
fn show_matches_llvm_on_random_profiles() {
    let Some(test) = DifferentialTest::new() else { return };
    for (seed, kind) in (0..48).zip(ProfileKind::all().collect::<Vec<_>>().repeat(3)) {
        test.dir.write("in.txt", random::generate_profile(seed, kind));
        let flags = ["", "--use-md5", "--compress-all-sections"][seed as usize / 16];
        test.run_llvm(&format!(
            "merge in.txt -o in.prof --extbinary-write-vtable-type-prof {flags}"
        ));
        assert_report_matches(&test, &format!("show in.txt {TABLES}"));
        assert_report_matches(&test, &format!("show in.prof {TABLES}"));
        assert_report_matches(&test, "show in.prof --show-sec-info-only");
        assert_json_matches(&test, "in.prof", kind == ProfileKind::PLAIN && flags != "--use-md5");
        if kind.has_contexts {
            assert_report_matches(
                &test,
                &format!("show in.txt {TABLES} -profile-summary-contextless=0"),
            );
        } else {
            assert_report_matches(&test, "show in.prof --function=main");
        }
    }
}

#[test]
fn overlap_matches_llvm_on_random_profiles() {
    let Some(test) = DifferentialTest::new() else { return };
    let flags = [
        "--function=oo --similarity-cutoff=300000",
        "--value-cutoff=4000 -profile-summary-cutoff-hot=500000",
        "--similarity-cutoff=1000000 -profile-summary-hot-count=0",
    ];
    for (seed, kind) in (0..48).zip(ProfileKind::all().collect::<Vec<_>>().repeat(3)) {
        // A common part, so that lines and inlinees match.
        for (name, seed_offset) in [("a", 100), ("b", 200)] {
            let parts = [seed, seed + seed_offset].map(|seed| random::generate_profile(seed, kind));
            test.dir.write(name, parts.concat());
        }
        assert_report_matches(&test, &format!("overlap a b {LIST_ALL_FUNCTIONS}"));
        assert_report_matches(&test, &format!("overlap b a {}", flags[seed as usize / 16]));
        if seed < 16 {
            test.run_llvm("merge --use-md5 a -o a.md5");
            test.run_llvm("merge --use-md5 b -o b.md5");
            assert_report_matches(&test, &format!("overlap a.md5 b.md5 {LIST_ALL_FUNCTIONS}"));
        }
    }
}

#[test]
fn show_matches_llvm_on_llvm_test_inputs() {
    let (Some(test), Some(entries)) =
        (DifferentialTest::new(), corpus::list_directory("llvm-tests"))
    else {
        return;
    };
    for entry in entries.iter().filter(|entry| entry.is_llvm_readable) {
        let file = test.dir.copy_file(&entry.path);
        // For this file, LLVM crashes when printing the tables and reports a wrong header size.
        if file == "sample-nametable-after-samples.profdata" {
            assert_report_matches(&test, &format!("show {file}"));
            continue;
        }
        let summary = test.dir.sampleprof("show --detailed-summary").arg(file);
        let wraps_in_llvm = summary.assert_success().stderr.contains("overflow");
        let tables = if wraps_in_llvm { "" } else { TABLES };
        assert_report_matches(&test, &format!("show {file} {tables}"));
        assert_json_matches(&test, file, false);
        if entry.format == "extbinary" {
            assert_report_matches(&test, &format!("show {file} --show-sec-info-only"));
        }
    }
}

#[test]
fn show_and_overlap_match_llvm_on_production_profiles() {
    let (Some(test), Some(entries)) = (DifferentialTest::new(), corpus::list_production_profiles())
    else {
        return;
    };
    let files: Vec<_> = (entries.iter().map(|entry| test.dir.copy_file(&entry.path))).collect();
    assert_report_matches(
        &test,
        &format!("show {} --topn=5 -fs-discriminator-pass=Base", files[0]),
    );
    for (file, next) in files.iter().zip(files.iter().cycle().skip(1)) {
        assert_report_matches(&test, &format!("show {file} {TABLES}"));
        assert_json_matches(&test, file, true);
        assert_report_matches(&test, &format!("overlap {file} {next} {LIST_ALL_FUNCTIONS}"));
    }
}

/// The command lines of the tests in `llvm/test/tools/llvm-profdata`, on their inputs.
#[test]
fn llvm_test_command_lines_match_llvm() {
    let Some(test) = DifferentialTest::with_llvm_test_inputs() else { return };
    test.run_llvm("merge sample-profile.proftext --binary -o raw");
    test.run_llvm(
        "merge sample-profile.proftext -prof-sym-list=profile-symbol-list-1.text -o listed",
    );
    for command_line in [
        "show --sample --function=_Z3bari sample-profile.proftext",
        "show --sample --json sample-profile.proftext",
        "show --sample --show-format json sample-profile.proftext",
        "show --sample --topn=2 sample-profile.proftext",
        "show --sample --detailed-summary raw",
        "show -sample -show-prof-sym-list listed",
        "show -sample -show-sec-info-only listed",
        "show -sample -show-sec-info-only split-layout.profdata",
        "show -sample unknown.section.compressed.extbin.profdata",
        "show --sample -profile-isfs -fs-discriminator-pass=Base sample-fs.proftext",
        "show --sample -profile-isfs -fs-discriminator-pass=Pass1 sample-fs.proftext",
        "overlap --sample cs-sample.proftext cs-sample.proftext",
    ] {
        assert_report_matches(&test, command_line);
    }
    let flags =
        ["", "", "--similarity-cutoff 800000", "--value-cutoff 1000", "--function main", ""];
    for (index, flags) in flags.iter().enumerate() {
        assert_report_matches(
            &test,
            &format!(
                "overlap --sample {flags} sample-overlap-0.proftext sample-overlap-{index}.proftext"
            ),
        );
    }
}

#[test]
fn stored_summary_determines_hot_threshold() {
    let Some(test) = DifferentialTest::new() else { return };
    test.dir.write("in.txt", CONTEXTS);
    test.run_llvm("merge in.txt -o in.prof -profile-summary-contextless=0");
    let show = |file| test.run_llvm(&format!("show {file} {TABLES}")).stdout;
    assert_ne!(show("in.txt"), show("in.prof"));
    assert_report_matches(&test, &format!("show in.prof {TABLES}"));
    assert_report_matches(&test, "overlap in.txt in.prof");
}
