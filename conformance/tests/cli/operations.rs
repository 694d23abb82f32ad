//! Each operation of `merge` matches LLVM, on public and random profiles.

use std::fmt::Write;

use sampleprof_conformance::random::{self, ProfileKind};
use sampleprof_conformance::{DifferentialTest, TestDirectory, corpus};

use crate::merge_to_text;

const NEST: &str = "--convert-sample-profile-layout=nest";
const FLATTEN: &str = "--convert-sample-profile-layout=flat";

const GENERAL_OPERATIONS: [&str; 6] = [
    FLATTEN,
    "--function=^(_Z.*[iv]|fo+)$",
    "--no-function=a[a-z]|[[:upper:]]{2} --function=_",
    "--profile-isfs --fs-discriminator-pass=Base",
    "--profile-isfs --fs-discriminator-pass=Pass1",
    "--profile-isfs --fs-discriminator-pass=Pass3",
];

const CONTEXT_OPERATIONS: [&str; 8] = [
    NEST,
    "--convert-sample-profile-layout=nest --generate-merged-base-profiles",
    "--sample-merge-cold-context --profile-summary-cold-count=3000",
    "--sample-trim-cold-context --profile-summary-cutoff-cold=900000",
    "--sample-merge-cold-context --sample-trim-cold-context --profile-summary-cold-count=500",
    "--sample-merge-cold-context --sample-frame-depth-for-cold-context=2 \
     --profile-summary-cutoff-cold=990000 --profile-summary-contextless=0",
    "--sample-merge-cold-context --sample-trim-cold-context --convert-sample-profile-layout=nest",
    "--function=main.*@ --no-function=:2.@",
];

/// Raises the context totals far above the call counts, as in real profiles. Otherwise the result
/// of LLVM's nesting depends on hash order.
fn inflate_totals(profile: &str) -> String {
    let contexts = profile.lines().filter_map(|line| line.split_once("]:"));
    let extra_records = contexts.map(|(context, _)| format!("{context}]:{}:0\n", 1u64 << 48));
    extra_records.collect::<String>() + profile
}

#[test]
fn operations_match_llvm_on_random_profiles() {
    let Some(test) = DifferentialTest::new() else { return };
    let kinds = [
        ProfileKind::PLAIN,
        ProfileKind::PROBES,
        ProfileKind::ATTRIBUTES,
        ProfileKind::CONTEXTS,
        ProfileKind::CSSPGO,
    ];
    let round_count = if corpus::is_exhaustive_run() { 100 } else { 10 };
    for (round, kind) in (0..round_count).zip(kinds.into_iter().cycle()) {
        let profile = (0..4).map(|part| random::generate_profile(4 * round + part, kind));
        let profile = random::remove_duplicated_attribute(&profile.collect::<String>());
        let context_operations = CONTEXT_OPERATIONS.iter().filter(|_| kind.has_contexts);
        for (index, flags) in (round..).zip(GENERAL_OPERATIONS.iter().chain(context_operations)) {
            let is_nesting = flags.contains(NEST);
            test.dir
                .write("in", if is_nesting { inflate_totals(&profile) } else { profile.clone() });
            let format = ["--text", "--extbinary", "--use-md5"][index as usize % 3];
            test.assert_matches_llvm(&format!("in {flags} {format}"));
        }
    }
}

#[test]
fn operations_match_llvm_on_llvm_test_profiles() {
    let (Some(test), Some(files)) = (DifferentialTest::new(), corpus::list_directory("llvm-tests"))
    else {
        return;
    };
    // Skip MD5 and vtable profiles, whose data LLVM drops, and one whose counts overflow its sums.
    let files = files.iter().filter(|file| {
        let is_lossy = ["md5", "fixlenmd5", "vtable"].iter().any(|flag| file.has_flag(flag));
        let is_excluded =
            ["overflow", "unknown"].iter().any(|word| file.path.to_string_lossy().contains(word));
        file.is_llvm_readable && file.format != "gcc" && !is_lossy && !is_excluded
    });
    for (index, file) in files.enumerate() {
        let name = test.dir.copy_file(&file.path);
        test.assert_matches_llvm(&format!(
            "{name} --text {}",
            GENERAL_OPERATIONS[index % 2 * (index / 2 % GENERAL_OPERATIONS.len())]
        ));
        if file.has_flag("context") {
            test.assert_matches_llvm(&format!("{name} --text {NEST}"));
            test.assert_matches_llvm(&format!("{name} {}", CONTEXT_OPERATIONS[1 + index % 7]));
        }
    }
}

#[test]
fn operations_match_llvm_on_production_profiles() {
    let (Some(test), Some(files)) = (DifferentialTest::new(), corpus::list_production_profiles())
    else {
        return;
    };
    for (index, file) in files.iter().enumerate() {
        let name = test.dir.copy_file(&file.path);
        let md5 = if file.has_flag("md5") { "--use-md5" } else { "" };
        test.assert_matches_llvm(&format!("{name} {md5} {FLATTEN}"));
        test.assert_matches_llvm(&format!("{name} {md5} {}", GENERAL_OPERATIONS[1 + index % 5]));
    }
}

#[test]
fn layout_conversion_matches_llvm_on_hashed_profiles() {
    let Some(test) = DifferentialTest::new() else { return };
    for (kind, flags) in [
        (ProfileKind::PROBES, FLATTEN),
        (ProfileKind::CSSPGO, FLATTEN),
        (ProfileKind::CSSPGO, NEST),
    ] {
        test.dir.write("in", inflate_totals(&random::generate_profile(5, kind)));
        test.dir.sampleprof("merge --use-md5 in -o hashed").assert_success();
        test.assert_matches_llvm(&format!("hashed --use-md5 {flags}"));
    }
}

#[test]
fn remapping_and_symbol_lists_match_llvm() {
    let Some(test) = DifferentialTest::new() else { return };
    test.dir.write("map", "# foo and fo both map to f.\nfoo f\nfo f\nmain zeta\nzeta main\n");
    test.dir.write("first", "main\nb\n#a\n").write("second", "c\nb\n");
    for seed in 0..3 {
        test.dir.write("in", random::generate_profile(seed, ProfileKind::PLAIN));
        test.assert_matches_llvm("in -r map --prof-sym-list=first");
    }
    test.dir.write("with-list", test.dir.read("expected"));
    test.assert_matches_llvm("with-list in --prof-sym-list=second");
    test.assert_matches_llvm("with-list --drop-profile-symbol-list");
    test.assert_matches_llvm("with-list --drop-profile-symbol-list --prof-sym-list=second");
    test.assert_matches_llvm("with-list --profile-symbol-list-cutoff=2");
}

#[test]
fn flattening_merges_vtables_and_attributes_of_all_copies() {
    let format_inlinee = |line, attributes| {
        format!(" {line}: f:5\n  1: 5\n  1: vtables T:5\n  !Attributes: {attributes}\n")
    };
    let dir = TestDirectory::with_files(&[(
        "in",
        &format!("main:10:0\n{}{}", format_inlinee(1, 1), format_inlinee(2, 2)),
    )]);
    assert_eq!(
        merge_to_text(&dir, &format!("in {FLATTEN}")),
        "f:10:10\n 1: 10\n 1: vtables T:10 \n !Attributes: 3\nmain:10:5\n 1: 5 f:5\n 2: 5 f:5\n"
    );
}

#[test]
fn nesting_merges_into_existing_inlinee() {
    let dir = TestDirectory::with_files(&[(
        "in",
        "[main]:3:1\n 1: f:3\n  1: 3\n[main:1 @ f]:4:1\n 1: 4\n",
    )]);
    assert_eq!(merge_to_text(&dir, &format!("in {NEST}")), "main:7:1\n 1: f:7\n  1: 7\n");
}

#[test]
fn contexts_with_different_checksums_are_never_summed() {
    let text = "[a:1 @ f]:1:0\n !CFGChecksum: 7\n[b:1 @ f]:2:0\n !CFGChecksum: 8\n";
    let dir = TestDirectory::with_files(&[("in", text)]);
    for flags in [NEST, FLATTEN, "--sample-merge-cold-context --profile-summary-cold-count=9"] {
        dir.sampleprof(&format!("merge in {flags}"))
            .assert_failure()
            .assert_stderr_contains("--checksum-conflict");
        let hottest = merge_to_text(&dir, &format!("in {flags} --checksum-conflict=hottest"));
        assert!(hottest.ends_with(":2:0\n !CFGChecksum: 8\n"), "{hottest}");
    }
}

#[test]
fn nesting_enforces_reader_depth_limit() {
    let format_context_chain = |depth: usize| {
        (0..=depth).fold(String::new(), |mut text, caller_count| {
            writeln!(text, "[{}f]:1:0", "f:1 @ ".repeat(caller_count)).unwrap();
            text
        })
    };
    let dir = TestDirectory::with_files(&[
        ("deepest", &format_context_chain(512)),
        ("too-deep", &format_context_chain(513)),
    ]);
    dir.sampleprof(&format!("merge deepest {NEST} -o nested")).assert_success();
    assert!(merge_to_text(&dir, "nested").starts_with("f:513:0\n 1: f:512\n"));
    assert_eq!(merge_to_text(&dir, &format!("nested {FLATTEN}")), "f:1025:512\n 1: 512 f:512\n");
    dir.sampleprof(&format!("merge too-deep {NEST}"))
        .assert_failure()
        .assert_stderr_contains("limit of 512");
}

#[test]
fn cold_context_flags_do_not_affect_plain_profile() {
    let probes = "f:100:1\n 1: 100\n !CFGChecksum: 7\ng:1:1\n 1: 1\n !CFGChecksum: 8\n";
    let dir = TestDirectory::with_files(&[("in", probes)]);
    for flag in ["--sample-merge-cold-context", "--sample-trim-cold-context"] {
        let flags = format!("in {flag} --profile-summary-cold-count=50");
        assert_eq!(merge_to_text(&dir, &flags), probes);
    }
}

#[test]
fn cold_context_merge_clears_only_top_level_attributes() {
    let body = " 1: g:2\n  1: 2\n  !Attributes: 1\n";
    let text = format!("[hot]:90:0\n 1: 90\n[a:1 @ f]:2:0\n{body} !Attributes: 1\n");
    let flags = "in --sample-merge-cold-context --profile-summary-cold-count=10";
    assert_eq!(
        merge_to_text(&TestDirectory::with_files(&[("in", &text)]), flags),
        format!("[hot]:90:0\n 1: 90\n[f]:2:0\n{body}")
    );
}
