//! Tests of raw binary 100 to 102, compact binary, and dialects that share a version number.

use std::fs;

use sampleprof::Profile;
use sampleprof_conformance::random::{self, ProfileKind};
use sampleprof_conformance::{TestDirectory, corpus, oversized_inputs, prerequisites};

use crate::{SMALL, convert_profile, convert_to_text, parse_hex, run_with_stdin};

const RAW_MAGIC: &str = "ff e5 d0 b1 f4 c9 94 a8 53";
const FNPTR: &str = "legacy/2015-09-30.fnptr.prof";

/// Each corpus file, and the text profile that it was converted from.
const SOURCE_TEXTS: [(&str, &str); 9] = [
    ("2014-10-30.fnptr.prof", FNPTR),
    ("v100-2014-10-30.fnptr.binprof", FNPTR),
    ("v100-2015-10-09.fnptr.binprof", FNPTR),
    ("v101-2015-10-13.fnptr.binprof", FNPTR),
    ("v102-2015-10-16.fnptr.binprof", FNPTR),
    ("compact-2018-06-11.inline.afdo", "llvm-tests/SampleProfile/inline.prof"),
    ("compact-2018-09-06.indirect-call.afdo", "legacy/2018-09-06.indirect-call.prof"),
    ("compact-2018-09-14.function_metadata.afdo", "legacy/2018-09-14.function_metadata.prof"),
    ("compact-llvm16.indirect-call.afdo", "llvm-tests/SampleProfile/indirect-call.prof"),
];

/// Sets all totals to 0, to compare a file whose totals differ from those of its source text.
fn zero_totals(text: &str) -> String {
    let profile = Profile::from_bytes(text.to_owned()).unwrap();
    let zeroed = profile.transform(|mut function, arena, zeroed| {
        function.walk_mut(arena, &mut |function, _| function.total = 0);
        zeroed.push(&function, arena)
    });
    zeroed.unwrap().to_text().unwrap()
}

#[test]
fn corpus_files_match_their_source_text() {
    let (Some(root), Some(llvm)) =
        (prerequisites::find_shared_path("corpus"), prerequisites::find_llvm_profdata())
    else {
        return;
    };
    let dir = TestDirectory::new();
    for (file, source) in SOURCE_TEXTS {
        let md5_flag = if file.starts_with("compact") { "--use-md5" } else { "" };
        let merge = format!("merge --sample {md5_flag} -o expected");
        dir.command(&llvm, &merge).arg(root.join(source)).assert_success();
        let expected = dir.command(&llvm, "merge --sample --text expected").assert_success();
        let bytes = fs::read(root.join("legacy").join(file)).unwrap();
        let (actual, expected) = (convert_to_text(bytes), expected.stdout_text());
        match file {
            "compact-2018-09-06.indirect-call.afdo" => {
                assert_eq!(zero_totals(&actual), zero_totals(&expected))
            }
            _ => assert_eq!(actual, expected, "{file}"),
        }
    }
}

#[test]
fn compact_files_match_llvm_16() {
    let (Some(files), Some(llvm)) =
        (corpus::list_directory("legacy"), prerequisites::find_tool("llvm-profdata-16"))
    else {
        return;
    };
    let dir = TestDirectory::new();
    let mut compared_count = 0;
    for file in files {
        let report = sampleprof::check(&file.path, &Default::default()).unwrap();
        assert!(report.problems.is_empty(), "{file:?}: {report:?}");
        if file.format == "compact" && report.features == ["an offset table"] {
            let expected =
                dir.command(&llvm, "merge --sample --text").arg(&file.path).assert_success();
            // LLVM 16 sorts hashes as strings.
            assert_eq!(
                convert_to_text(fs::read(&file.path).unwrap()),
                convert_to_text(expected.stdout)
            );
            compared_count += 1;
        }
    }
    assert_eq!(compared_count, 4);
}

#[test]
fn versions_100_to_102_match_expected_bytes() {
    let profile = "b:9:2\n 1: 5 c:3\n 2: a:4\n  3.1: 4\n";
    let names = "03 62 00 63 00 61 00";
    let (line, inlined_line) = ("01 01 00 05 01 01 03", "01 03 01 04 00");
    for (version, body) in [
        (101, format!("65 {names} 00 09 02 {line} 01 02 00 02 04 00 {inlined_line} 00")),
        (102, format!("66 {names} 02 00 09 {line} 01 02 00 02 04 {inlined_line} 00")),
    ] {
        let bytes = convert_profile(&format!("--sample-profile-format-version={version}"), profile);
        assert_eq!(bytes, parse_hex(&format!("{RAW_MAGIC} {body}")), "{version}");
        assert_eq!(convert_to_text(bytes), profile);
    }

    let flat = "b:9:2\n 1: 5 c:3\n";
    let bytes = convert_profile("--sample-profile-format-version=100", flat);
    assert_eq!(bytes, parse_hex(&format!("{RAW_MAGIC} 64 62 00 09 02 01 01 00 05 01 63 00 03")));
    assert_eq!(convert_to_text(bytes), flat);
    let with_inlinees =
        "64 62 00 09 02 01 01 00 05 01 63 00 03 01 02 00 61 00 04 00 01 03 01 04 00 00";
    assert_eq!(convert_to_text(parse_hex(&format!("{RAW_MAGIC} {with_inlinees}"))), profile);
}

#[test]
fn version_100_rejects_data_unsupported_by_llvm_3_7() {
    let merge = "merge --sample-profile-format-version=100";
    run_with_stdin(merge, SMALL, 1).assert_stderr_contains("inlinees in version 100");
    run_with_stdin(merge, "f:4294967296:0\n 1: 1\n", 1).assert_stderr_contains("2^32 or more");
    run_with_stdin(merge, "f:1:0\n 1: 1 g:4294967296\n", 1).assert_stderr_contains("2^32 or more");
}

#[test]
fn ambiguous_dialect_is_rejected() {
    // Parses as four functions with an inlinee count, or as five without. Only `f` has a name.
    let zeros = "00 ".repeat(16);
    let bytes = parse_hex(&format!("{RAW_MAGIC} 64 66 00 01 01 00 {zeros}"));
    run_with_stdin("merge", bytes, 1).assert_stderr_contains("the file is ambiguous");
}

#[test]
fn random_profiles_round_trip_in_legacy_formats() {
    for seed in 0..12 {
        let profile = random::generate_profile(seed, ProfileKind::PLAIN);
        let (named, hashed) =
            (convert_to_text(&*profile), convert_to_text(convert_profile("--use-md5", &*profile)));
        for (flags, expected) in [
            ("--sample-profile-format-version=101", &named),
            ("--sample-profile-format-version=102", &named),
            ("--target-llvm=5", &named),
            ("--compbinary", &hashed),
            ("--compbinary --target-llvm=7", &hashed),
        ] {
            let bytes = convert_profile(flags, &*profile);
            assert_eq!(&convert_to_text(&*bytes), expected, "seed {seed}, {flags}");
            run_with_stdin("check", bytes, 0);
        }
    }
}

#[test]
fn metadata_dialect_is_detected_in_split_layout() {
    // In the other dialect, these checksums would decode as valid name indexes.
    let profile = (0..4).map(|index| {
        format!("f{index}:{}:0\n 1: 1\n !CFGChecksum: {}\n", 9 - index, 1 + index % 2)
    });
    let profile: String = profile.collect();
    for (release, readers) in [(13, "LLVM 12 to 13"), (14, "LLVM 14 and later")] {
        let bytes = convert_profile(&format!("--split-layout --target-llvm={release}"), &*profile);
        assert_eq!(convert_to_text(&*bytes), profile);
        run_with_stdin("check", bytes, 0).assert_stdout_contains(readers);
    }
}

#[test]
fn named_contexts_round_trip() {
    let profile = "[main:2.1 @ parse]:9:1\n 1: 9 scan:3\n[main]:5:1\n 2.1: 5\n";
    for release in [12, 13] {
        let bytes = convert_profile(&format!("--target-llvm={release}"), profile);
        assert_eq!(convert_profile("", &*bytes), convert_profile("", profile));
        run_with_stdin("check", bytes, 0)
            .assert_stdout_contains(&format!("read by:   LLVM {release}\n"));
    }
}

#[test]
fn corrupt_file_never_panics_or_parses_as_another_dialect() {
    let contexts = "[main:2 @ f]:9:1\n 1: 9\n !CFGChecksum: 1\n";
    let dir = TestDirectory::new();
    for (flags, profile, may_accept_prefix) in [
        ("--compbinary", SMALL, false),
        ("--target-llvm=13", contexts, false),
        ("--target-llvm=13", "f:1:1\n !CFGChecksum: 1\ng:1:1\n !CFGChecksum: 1\n", false),
        ("--use-md5 --md5-indexed-tables --extbinary-composite-prof", SMALL, false),
        ("--sample-profile-format-version=100", "f:9:1\n 1: 9 g:2\n", true),
        ("--gcov-version=1", SMALL, true),
        ("--gcov-version=3", SMALL, true),
    ] {
        let bytes = convert_profile(flags, profile);
        for offset in 1..bytes.len().min(700) {
            let truncated = Profile::from_bytes(bytes[..offset].to_vec());
            assert!(may_accept_prefix || truncated.is_err(), "{flags}, truncated at {offset}");
            let mut mutated = bytes.clone();
            mutated[offset] ^= 1 << (offset % 8);
            dir.write("mutated", mutated);
            let _ = sampleprof::check(dir.path("mutated"), &Default::default());
        }
    }
}

#[test]
fn maximum_inline_depth_round_trips() {
    let profile = oversized_inputs::build_nested_text(sampleprof::Limits::default().depth);
    for flags in ["--gcc", "--sample-profile-format-version=101", "--extbinary-composite-prof"] {
        assert_eq!(convert_to_text(convert_profile(flags, &*profile)), profile, "{flags}");
    }
}

#[test]
fn unknown_version_is_reported() {
    for flags in ["--extbinary", "--binary", "--compbinary"] {
        let mut bytes = convert_profile(flags, SMALL);
        bytes[9] = 117;
        for command in ["merge", "check"] {
            run_with_stdin(command, &*bytes, 1)
                .assert_stderr_contains("version 117 is not supported");
        }
        let merge = format!("merge {flags} --sample-profile-format-version=117");
        run_with_stdin(&merge, SMALL, 1).assert_stderr_contains("version 117 is not supported");
    }
}
