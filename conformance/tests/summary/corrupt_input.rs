//! Tests of instrumentation profiles that are corrupt, or passed to a sample profile command.

use sampleprof::instrumentation::profraw::Wide;
use sampleprof::instrumentation::{Pass, Profile};
use sampleprof::summary::DEFAULT_SHARES;
use sampleprof_conformance::{TestDirectory, prerequisites};

use crate::instrumentation::run_program;

/// Creates a test directory with one profile in each format: `raw`, `indexed` and `text`.
fn create_profiles() -> Option<TestDirectory> {
    let (clang, llvm, dir) =
        (prerequisites::find_clang()?, prerequisites::find_llvm_profdata()?, TestDirectory::new());
    run_program(&dir, &clang, "-O1 -fprofile-generate -ftemporal-profile");
    dir.command(&llvm, "merge raw -o indexed").assert_success();
    dir.command(&llvm, "merge raw --text -o text").assert_success();
    Some(dir)
}

#[test]
fn truncation_error_reports_offset() {
    let Some(dir) = create_profiles() else { return };
    for name in ["raw", "indexed"] {
        let bytes = dir.read(name);
        for length in 2..bytes.len() {
            let error = Profile::from_bytes(bytes[..length].to_vec()).unwrap_err();
            assert!(error.to_string().starts_with("offset "), "{name}, {length}: {error}");
        }
        dir.write("prefix", &bytes[..bytes.len() / 2]).write("out", "old output");
        for command in ["summary", "show --detailed-summary"] {
            let command = dir.sampleprof(&format!("{command} prefix -o out"));
            command
                .assert_failure()
                .assert_stderr_contains("prefix: offset ")
                .assert_stderr_contains("truncated");
            assert_eq!(dir.read_text("out"), "old output");
        }
    }
}

#[test]
fn flipped_byte_never_panics() {
    let Some(dir) = create_profiles() else { return };
    for name in ["raw", "indexed", "text"] {
        let (bytes, mut rejected_count) = (dir.read(name), 0);
        for (offset, mask) in (0..bytes.len()).flat_map(|offset| [(offset, 1), (offset, 0xff)]) {
            let mut mutated = bytes.clone();
            mutated[offset] ^= mask;
            match Profile::from_bytes(mutated) {
                Ok(profile) => drop(profile.summary_at(&DEFAULT_SHARES, Pass::BeforeInlining)),
                Err(_) => rejected_count += 1,
            }
        }
        assert!(rejected_count > 100, "{name}: only {rejected_count} mutants were rejected");
    }
}

#[test]
fn inconsistent_raw_file_is_rejected() {
    let Some(dir) = create_profiles() else { return };
    let raw = dir.read("raw");
    let assert_rejected = |edit: &dyn Fn(&mut Wide)| {
        let mut file = Wide::read(raw.clone()).unwrap();
        edit(&mut file);
        dir.write("corrupt", file.write().unwrap().into_bytes());
        dir.sampleprof("summary corrupt").assert_failure()
    };
    assert_rejected(&|file| file.arena[file.functions][1].counter_count = 1 << 20)
        .assert_stderr_contains("field functions[1]: 1048576 counters at byte");
    assert_rejected(&|file| file.functions.truncate(0)).assert_stderr_contains("--debug-info");

    let mut newer = raw.clone();
    newer[8] = 99;
    dir.write("corrupt", [&raw[..], &newer].concat());
    let message = format!("offset {}: version 99 is not supported", raw.len() + 8);
    dir.sampleprof("summary corrupt").assert_failure().assert_stderr_contains(&message);
}

#[test]
fn text_parse_error_reports_line_number() {
    let dir = TestDirectory::new();
    for (text, message) in [
        (":ir\n:irr\n", "in:2: expected a known flag"),
        ("f\n1\n0\n", "in:3: expected the number of counts, at least 1, found `0`"),
        ("f\n1\n2\n# note\n5\n-6\n", "in:6: expected a count, found `-6`"),
        ("f\n1\n99999999999\n5\n", "in:4: expected a count, found the end of the file"),
        ("f\n1\n1\n5\n$1\n0x100\n", "in:6: expected a byte"),
        ("f\n1\n1\n5\n1\n0\n1\n1\ng\n", "in:9: expected `VALUE:COUNT`"),
    ] {
        dir.write("in", text)
            .sampleprof("summary in")
            .assert_failure()
            .assert_stderr_contains(message);
    }
}

#[test]
fn sample_profile_commands_report_instrumentation_format() {
    let Some(dir) = create_profiles() else { return };
    for format in ["raw", "indexed", "text"] {
        let message = format!("an instrumentation profile in the {format} format");
        dir.sampleprof("merge -o out")
            .arg(format)
            .assert_failure()
            .assert_stderr_contains(&message);
        dir.sampleprof("show --topn=3")
            .arg(format)
            .assert_failure()
            .assert_stderr_contains(&message);
    }
}
