//! The output of `merge` matches that of `llvm-profdata`, on public and random profiles.

use std::collections::BTreeSet;
use std::{fs, slice};

use sampleprof_conformance::DifferentialTest;
use sampleprof_conformance::compare::{self, Difference};
use sampleprof_conformance::corpus::{self, CorpusFile};
use sampleprof_conformance::random::{self, ProfileKind};

const FORMATS: [&str; 3] = ["--extbinary", "--binary", "--text"];

const FLAGS: [&str; 8] = [
    "--use-md5",
    "--compress-all-sections",
    "--split-layout",
    "--gen-partial-profile",
    "--prof-sym-list=symbols",
    "--text --split-layout",
    "--use-md5 --split-layout",
    "--use-md5 --compress-all-sections --gen-partial-profile --prof-sym-list=symbols",
];

/// The features of the merge inputs that affect the command lines or the allowed differences.
#[derive(Clone, Copy, Default)]
struct InputFeatures {
    has_contexts: bool,
    has_probes: bool,
    has_attributes: bool,
    has_vtables: bool,
    has_md5_names: bool,
    has_fs_discriminators: bool,
    has_max_count: bool,
}

impl From<ProfileKind> for InputFeatures {
    fn from(kind: ProfileKind) -> Self {
        Self {
            has_contexts: kind.has_contexts,
            has_probes: kind.has_probes,
            has_attributes: kind.has_attributes,
            has_vtables: kind.has_vtables,
            ..Self::default()
        }
    }
}

impl From<&[CorpusFile]> for InputFeatures {
    fn from(files: &[CorpusFile]) -> Self {
        let any_has_flag = |flag| files.iter().any(|file| file.has_flag(flag));
        Self {
            has_contexts: any_has_flag("context"),
            has_probes: any_has_flag("probe"),
            has_attributes: any_has_flag("attributes"),
            has_vtables: any_has_flag("vtable"),
            has_md5_names: any_has_flag("md5") || any_has_flag("fixlenmd5"),
            has_fs_discriminators: any_has_flag("fs-discriminator"),
            has_max_count: files.iter().any(contains_max_count),
        }
    }
}

fn contains_max_count(file: &CorpusFile) -> bool {
    fs::read_to_string(&file.path).is_ok_and(|text| text.contains(&u64::MAX.to_string()))
}

/// Creates a test whose directory contains the symbol list that [`FLAGS`] refers to.
fn create_test() -> Option<DifferentialTest> {
    let test = DifferentialTest::new()?;
    test.dir.write("symbols", "zeta\nmain\n  _Z4coldv \n\nmain\nAlpha\n");
    Some(test)
}

/// Asserts that both programs write the same profile, and that `flags` or `features` explain
/// each difference.
fn assert_merge_matches(
    test: &DifferentialTest,
    flags: &str,
    inputs: &str,
    features: InputFeatures,
) {
    let is_enabled = |flag| flags.contains(flag);
    let merge = format!("merge {flags} {inputs} -o actual");
    if is_enabled("--binary") && (features.has_contexts || features.has_probes) {
        test.dir.sampleprof(&merge).assert_failure();
        return;
    }
    if is_enabled("--split-layout") && features.has_contexts {
        // LLVM writes a file that it cannot read.
        return;
    }
    if is_enabled("--binary") && features.has_max_count {
        // LLVM's summary overflows, and raw binary has no section that the comparison can skip.
        return;
    }
    if is_enabled("--binary") && features.has_attributes {
        // LLVM drops attribute 4 and keeps both copies of the samples.
        return;
    }
    if is_enabled("--binary") && features.has_md5_names {
        // LLVM turns the hashes into names that no compiler matches.
        test.dir.sampleprof(&merge).assert_failure().assert_stderr_contains("MD5");
        return;
    }

    // LLVM needs flags to preserve what sampleprof preserves by default.
    let mut llvm_merge = format!("merge --sample {flags} {inputs} -o expected");
    for (is_needed, flag) in [
        (features.has_md5_names && !is_enabled("--use-md5"), " --use-md5"),
        (features.has_vtables, " --extbinary-write-vtable-type-prof"),
    ] {
        if is_needed {
            llvm_merge += flag;
        }
    }
    // A mix of flow-sensitive and plain inputs requires this flag.
    let fs_flag = features.has_fs_discriminators.then_some("--profile-isfs");
    test.dir.sampleprof(&merge).args(fs_flag).assert_success();
    test.llvm_command(&llvm_merge).args(fs_flag).assert_success();

    let differences =
        compare::find_differences(&test.dir.read("actual"), &test.dir.read("expected"))
            .unwrap_or_else(|error| panic!("{merge}: {error:#}"));
    let has_metadata = features.has_contexts || features.has_probes || features.has_attributes;
    let is_hashed = features.has_md5_names || is_enabled("--use-md5");
    let needs_comment = features.has_md5_names
        || features.has_fs_discriminators
        || is_enabled("--gen-partial-profile");
    let explained: BTreeSet<_> = [
        (has_metadata, Difference::MetadataOrder),
        (is_enabled("--compress-all-sections"), Difference::Compression),
        (needs_comment, Difference::FlagComment),
        (features.has_attributes, Difference::KeptAttributes),
        (is_hashed, Difference::KeptUniqFlag),
        (features.has_max_count, Difference::SaturatedSummary),
    ]
    .into_iter()
    .filter_map(|(applies, difference)| applies.then_some(difference))
    .collect();
    assert!(differences.is_subset(&explained), "{merge}: {differences:?}");
}

/// Compares in every format, and with the quarter of [`FLAGS`] that `round` selects.
fn assert_formats_match(
    test: &DifferentialTest,
    round: usize,
    inputs: &str,
    features: InputFeatures,
) {
    let flags = (FLAGS.iter().enumerate())
        .filter(|(index, _)| corpus::is_exhaustive_run() || index % 4 == round % 4)
        .map(|(_, flags)| flags);
    for flags in FORMATS.iter().chain(flags) {
        assert_merge_matches(test, flags, inputs, features);
    }
}

/// Compares the merge of corpus `files`. All except the first are weighted.
fn assert_corpus_merge_matches(test: &DifferentialTest, round: usize, files: &[CorpusFile]) {
    let mut inputs = String::new();
    for (index, file) in files.iter().enumerate() {
        let name = test.dir.copy_file(&file.path);
        inputs += &match index {
            0 => name.to_owned(),
            _ => format!(" --weighted-input={},{name}", 1 + index * 2),
        };
    }
    assert_formats_match(test, round, &inputs, files.into());
}

/// Lists LLVM's test profiles, except the one with an unknown section, which LLVM drops.
fn list_llvm_test_profiles() -> Option<Vec<CorpusFile>> {
    let mut files = corpus::list_directory("llvm-tests")?;
    files.retain(|file| file.is_llvm_readable && !file.has_flag("unknown-section"));
    Some(files)
}

#[test]
fn single_production_profile_matches_llvm() {
    let (Some(test), Some(files)) = (create_test(), corpus::list_production_profiles()) else {
        return;
    };
    for (round, single_file) in files.chunks(1).enumerate() {
        assert_corpus_merge_matches(&test, round, single_file);
    }
}

#[test]
fn weighted_production_profiles_match_llvm() {
    let (Some(test), Some(files)) = (create_test(), corpus::list_production_profiles()) else {
        return;
    };
    for (round, group) in files.chunks(3).enumerate() {
        assert_corpus_merge_matches(&test, round, group);
    }
    assert_corpus_merge_matches(&test, 2, &files);
}

#[test]
fn single_llvm_test_profile_matches_llvm() {
    let (Some(test), Some(files)) = (create_test(), list_llvm_test_profiles()) else {
        return;
    };
    for (round, single_file) in files.chunks(1).enumerate() {
        assert_corpus_merge_matches(&test, round, single_file);
    }
}

#[test]
fn weighted_llvm_test_profiles_match_llvm() {
    let (Some(test), Some(files)) = (create_test(), list_llvm_test_profiles()) else {
        return;
    };
    // Checksums conflict between files, and LLVM merges hashes with names incorrectly.
    let (plain, incompatible): (Vec<_>, Vec<_>) = files.into_iter().partition(|file| {
        let features = InputFeatures::from(slice::from_ref(file));
        !(features.has_contexts || features.has_probes || features.has_md5_names)
    });
    for (round, group) in plain.chunks(6).enumerate() {
        assert_corpus_merge_matches(&test, round, group);
    }
    for (round, file) in incompatible.into_iter().enumerate() {
        assert_corpus_merge_matches(&test, round, &[file.clone(), file]);
    }
}

#[test]
fn random_text_inputs_match_llvm() {
    let Some(test) = create_test() else { return };
    let kinds = ProfileKind::all().chain(ProfileKind::all()).chain([ProfileKind::PLAIN; 8]);
    for (round, kind) in kinds.enumerate() {
        for (name, seed) in ["a", "b", "c"].into_iter().zip(round as u64 * 3..) {
            test.dir.write(name, random::generate_profile(seed, kind));
        }
        let inputs = "a --weighted-input=7,b --weighted-input=300,c";
        assert_formats_match(&test, round + round / 4, inputs, kind.into());
    }
}

#[test]
fn random_inputs_encoded_by_llvm_match_llvm() {
    let Some(test) = create_test() else { return };
    let cases = [
        (ProfileKind::PLAIN, ["--binary", "--split-layout", "--text"]),
        (ProfileKind::CSSPGO, ["--compress-all-sections", "--text", ""]),
        (ProfileKind::PROBES, ["--split-layout", "", "--text"]),
        (ProfileKind::PLAIN, ["--use-md5"; 3]),
        (ProfileKind::CSSPGO, ["--use-md5"; 3]),
        (ProfileKind::PROBES, ["--use-md5 --compress-all-sections"; 3]),
    ];
    for (round, (kind, encodings)) in cases.iter().chain(&cases).enumerate() {
        for (index, encoding) in encodings.iter().enumerate() {
            let seed = 1000 + (round * 3 + index) as u64;
            test.dir.write("text", random::generate_profile(seed, *kind));
            test.run_llvm(&format!("merge {encoding} text -o in{index}"));
        }
        let features = InputFeatures {
            has_md5_names: encodings[0].contains("--use-md5"),
            ..InputFeatures::from(*kind)
        };
        assert_formats_match(&test, round, "in0 in1 --weighted-input=5,in2", features);
    }
}
