//! Tests of `--target-llvm` against the `llvm-profdata` of each release.

use std::env;
use std::path::PathBuf;

use sampleprof::llvm::ExtBinary;
use sampleprof::{Error, Format, Profile, WriteOptions};
use sampleprof_conformance::binary_builder::METADATA_SECTION;
use sampleprof_conformance::profiles::encode_profile;
use sampleprof_conformance::random::{self, ProfileKind};
use sampleprof_conformance::{TestDirectory, compare, prerequisites};

use crate::{SMALL, convert_profile, convert_to_text, run_with_stdin};

/// The environment variable that selects other releases, such as `10 11 12`. Each `llvm-profdata-N`
/// must be on `PATH`.
const RELEASES_VARIABLE: &str = "SAMPLEPROF_LLVM_RELEASES";

fn find_releases() -> Vec<(u32, PathBuf)> {
    let setting = env::var(RELEASES_VARIABLE).unwrap_or("13 14 16 19".into());
    let find_release = |release: &str| {
        let tool = prerequisites::find_tool(&format!("llvm-profdata-{release}"))?;
        Some((release.parse().unwrap(), tool))
    };
    setting.split_whitespace().filter_map(find_release).collect()
}

/// Returns a random profile, or `None` if `release` does not support `kind`.
fn generate_profile(release: u32, seed: u64, kind: ProfileKind) -> Option<String> {
    let first_release = match kind {
        ProfileKind { has_attributes: true, has_contexts: false, .. } => 14,
        ProfileKind { has_attributes: true, .. } => 13,
        ProfileKind::PLAIN => 0,
        _ => 12,
    };
    (release >= first_release).then(|| random::generate_profile(seed, kind))
}

/// Removes the metadata lines of inlinees, which releases before 14 cannot parse.
fn remove_unsupported_lines(release: u32, profile: &str) -> String {
    let is_known = |line: &&str| release >= 14 || !(line.starts_with("  ") && line.contains('!'));
    profile.split_inclusive('\n').filter(is_known).collect()
}

/// Builds functions with equal totals, whose names and contexts sort differently as text.
fn build_tied_functions(kind: ProfileKind) -> String {
    let headers = if kind.has_contexts {
        ["[f:10 @ tie]", "[f:9 @ tie]", "[tie]"]
    } else {
        ["tie", "tie.__uniq.1", "tied"]
    };
    let checksum = if kind.has_probes { " !CFGChecksum: 1\n" } else { "" };
    headers.map(|header| format!("{header}:7:0\n 1: 7\n{checksum}")).concat()
}

/// Returns the flag sets with which `release` writes a profile of this `kind` correctly.
fn list_encodings(release: u32, kind: ProfileKind) -> Vec<&'static str> {
    let is_plain = kind == ProfileKind::PLAIN;
    let candidates = [
        ("", is_plain || release >= 17),
        ("--text", true),
        ("--binary", is_plain),
        ("--compbinary", is_plain && release <= 16),
        ("--extbinary", true),
        ("--extbinary --use-md5", release >= if kind.has_contexts { 14 } else { 11 }),
        ("--extbinary --gen-partial-profile", release >= 11),
        ("--extbinary --compress-all-sections", release >= 11 && is_plain),
        ("--extbinary --prof-sym-list=symbols", true),
    ];
    let supported = candidates.into_iter().filter(|encoding| encoding.1);
    supported.map(|encoding| encoding.0).collect()
}

/// Returns the offset of a nonempty metadata section, which LLVM writes in hash table order.
fn find_metadata_offset(bytes: &[u8]) -> Option<usize> {
    let file = ExtBinary::read(bytes.to_vec()).ok()?;
    let metadata = (file.directory.entries())
        .find(|entry| entry.kind == METADATA_SECTION && entry.size > 0)?;
    Some(metadata.offset as usize)
}

#[test]
fn output_matches_each_release() {
    let Some(current_llvm) = prerequisites::find_llvm_profdata() else {
        return;
    };
    let dir = TestDirectory::new();
    dir.write("symbols", "main\nunsampled\n");
    let kinds = [
        ProfileKind::PLAIN,
        ProfileKind::CONTEXTS,
        ProfileKind::PROBES,
        ProfileKind::ATTRIBUTES,
        ProfileKind::CSSPGO,
    ];
    for (release, llvm) in find_releases() {
        let seeds = (u64::from(release) * 100..).zip(kinds.into_iter().chain([ProfileKind::PLAIN]));
        for (seed, kind) in seeds {
            let Some(profile) = generate_profile(release, seed, kind) else {
                continue;
            };
            // Up to LLVM 13, the text reader discards the first record of a duplicated function.
            let normalize = dir
                .command(&current_llvm, "merge --sample --text -")
                .stdin(profile + &build_tied_functions(kind));
            dir.write(
                "in",
                remove_unsupported_lines(release, &normalize.assert_success().stdout_text()),
            );
            let read_back = |file| {
                let merge = format!("merge --sample --text {file} -o -");
                dir.command(&llvm, &merge).assert_success().stdout_text()
            };
            for flags in list_encodings(release, kind) {
                let case = format!("LLVM {release}, seed {seed}, {kind:?}, {flags}");
                dir.command(&llvm, &format!("merge --sample {flags} in -o expected"))
                    .assert_success();
                dir.sampleprof(&format!("merge --target-llvm={release} {flags} in -o actual"))
                    .assert_success();
                let (actual, expected) = (dir.read("actual"), dir.read("expected"));
                match find_metadata_offset(&actual).filter(|_| release < 14) {
                    Some(end) => {
                        compare::check_same_bytes(&actual[..end], &expected[..end]).expect(&case);
                        assert_eq!(actual.len(), expected.len(), "{case}");
                    }
                    None => compare::check_same_profile(&actual, &expected).expect(&case),
                }
                if actual != expected {
                    assert_eq!(read_back("actual"), read_back("expected"), "{case}");
                }
                let check = format!("check --target-llvm={release} expected");
                dir.sampleprof(&check).assert_success().assert_stderr_empty();
                if flags == "--extbinary" {
                    assert_eq!(
                        convert_to_text(expected),
                        convert_to_text(dir.read("in")),
                        "{case}"
                    );
                }
            }
        }
    }
}

#[test]
fn unsupported_features_are_omitted_for_each_release() {
    let all_flags = "--use-md5 --compress-all-sections --gen-partial-profile --split-layout \
                      --md5-indexed-tables --md5-prof-sym-list --extbinary-composite-prof \
                      --prof-sym-list=symbols --profile-isfs";
    let dir = TestDirectory::new();
    dir.write("symbols", "main\nunsampled\n");
    for (release, llvm) in find_releases() {
        let kind = ProfileKind {
            has_contexts: false,
            has_probes: release >= 12,
            has_attributes: true,
            has_vtables: true,
        };
        dir.write("in", random::generate_profile(release.into(), kind));
        let function_count = Profile::open(dir.path("in")).unwrap().functions().len();
        for format in ["--extbinary", "--text"] {
            let merge = format!("merge --target-llvm={release} {format} {all_flags} in -o out");
            let format_warning =
                |feature| format!("omitted {feature}, which LLVM {release} cannot read");
            let merged = dir.sampleprof(&merge).assert_success();
            merged
                .assert_stderr_contains(&format_warning("vtable counts"))
                .assert_stderr_contains(&format_warning("Eytzinger tables"));
            dir.sampleprof(&format!("check --target-llvm={release} out")).assert_success();
            let text =
                dir.command(&llvm, "merge --sample --text out -o -").assert_success().stdout_text();
            let headers = text.lines().filter(|line| !line.starts_with(' '));
            assert_eq!(headers.count(), function_count, "LLVM {release} {format}");
        }
    }
}

#[test]
fn check_agrees_with_each_release_on_readability() {
    let dir = TestDirectory::new();
    let probes = "f:9:1\n 1: 5\n 2: g:4\n  1: 4\n  !CFGChecksum: 99\n !CFGChecksum: 77\n";
    let contexts = "[f:1 @ g]:9:1\n 1: 9\n";
    for (release, llvm) in find_releases() {
        for (flags, profile) in [
            ("", SMALL),
            ("--binary", SMALL),
            ("--compbinary", SMALL),
            ("--gcov-version=407", SMALL),
            ("--gcov-version=2", SMALL),
            ("--extbinary --target-llvm=11 --use-md5", SMALL),
            ("--sample-profile-format-version=104", SMALL),
            ("--use-md5 --md5-indexed-tables", SMALL),
            ("--text --split-layout", SMALL),
            ("--text", probes),
            ("--target-llvm=13", probes),
            ("--target-llvm=13", contexts),
            ("", contexts),
        ] {
            dir.write("file", convert_profile(flags, profile));
            let llvm_output = dir.command(&llvm, "merge --sample --text file -o -").run();
            let check = dir.sampleprof(&format!("check --target-llvm={release} file"));
            assert_eq!(
                check.run().exit_code == Some(0),
                llvm_output.exit_code == Some(0),
                "LLVM {release} {flags}"
            );
        }
    }
}

#[test]
fn required_feature_unsupported_by_release_is_rejected() {
    let contexts = "[main:1 @ f]:5:0\n 1: 5\n";
    let hashed = |profile| convert_profile("--use-md5", profile);
    for (flags, profile, message) in [
        ("11", contexts.into(), "LLVM 11 cannot read contexts"),
        ("13", hashed(contexts), "LLVM 13 cannot read contexts with MD5 names"),
        ("11", "f:1:1\n !CFGChecksum: 1\n".into(), "LLVM 11 cannot read pseudo-probes"),
        ("22 --text", hashed(SMALL), "LLVM 22 cannot read MD5 names in text"),
        ("10", hashed(SMALL), "LLVM 10 cannot read MD5 names"),
        ("9 --extbinary", SMALL.into(), "LLVM 9 cannot read the ext-binary format"),
        ("17 --compbinary", SMALL.into(), "LLVM 17 cannot read the compact binary format"),
        ("22 --sample-profile-format-version=104", SMALL.into(), "LLVM 22 cannot read version 104"),
        ("22 --gcov-version=2", SMALL.into(), "cannot read version 2 of GCC's format"),
        ("99", SMALL.into(), "LLVM 99 is not a known release"),
    ] {
        run_with_stdin(&format!("merge --target-llvm={flags}"), profile, 1)
            .assert_stderr_contains(message);
    }
}

#[test]
fn raw_binary_default_applies_only_when_lossless() {
    let merge_for_llvm_16 = |flags, profile| {
        run_with_stdin(&format!("merge --target-llvm=16 {flags}"), profile, 0)
            .assert_stderr_empty()
            .stdout
    };
    assert_eq!(merge_for_llvm_16("", SMALL), convert_profile("--binary", SMALL));
    assert_eq!(merge_for_llvm_16("--use-md5", SMALL), convert_profile("--use-md5", SMALL));
    let contexts = "[main:1 @ f]:5:0\n 1: 5\n";
    assert_eq!(merge_for_llvm_16("", contexts), convert_profile("", contexts));
}

#[test]
fn flow_sensitive_discriminators_are_masked_for_llvm_13() {
    let profile = "f:30:1\n 1.2: 10\n 1.11266: 20\n";
    let output = run_with_stdin("merge --profile-isfs --target-llvm=13 --text", profile, 0);
    assert_eq!(output.assert_stderr_contains("flow-sensitive").stdout_text(), "f:30:1\n 1.2: 30\n");
}

#[test]
fn library_target_release_matches_command() {
    let profile = Profile::from_bytes(SMALL).unwrap();
    let mut options = WriteOptions::new(Format::ExtBinary);
    let bytes = encode_profile(&profile, options.set_target_llvm(11));
    assert_eq!(bytes, convert_profile("--extbinary --target-llvm=11", SMALL));
    let result = profile.write_to(Vec::new(), options.set_format_version(104));
    assert!(matches!(result, Err(Error::UnsupportedByRelease { release: 11, .. })));
}
