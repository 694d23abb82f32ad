//! A corrupt input causes exit code 1 and an error with a location, and leaves the output
//! unchanged.

use std::fs;

use sampleprof_conformance::{TestDirectory, convert_profile, corpus, prerequisites, random};

use crate::{CONTEXTS, PLAIN, PROBES, VTABLES, assert_rejected};

/// The size of the magic number. A shorter file cannot be identified as binary.
const MAGIC_SIZE: usize = 9;

/// Returns whether `message` contains the file name, and a line number or byte offset.
fn has_location(message: &str) -> bool {
    let is_followed_by_number = |prefix| {
        let mut suffixes = message.split(prefix).skip(1);
        suffixes.any(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
    };
    message.contains("input")
        && ["input:", "offset ", "line "].into_iter().any(is_followed_by_number)
}

#[test]
fn invalid_llvm_test_profiles_are_rejected_with_location() {
    let Some(files) = corpus::list_directory("llvm-tests-invalid") else {
        return;
    };
    for file in files {
        let message = assert_rejected("", fs::read(&file.path).unwrap());
        assert!(has_location(&message), "{file:?}: {message}");
    }
}

#[test]
fn ext_binary_is_rejected_at_every_truncation() {
    for (profile, flags) in [(VTABLES, "--split-layout"), (CONTEXTS, "--compress-all-sections")] {
        let bytes = convert_profile(flags, profile);
        for length in 1..bytes.len() {
            let message = assert_rejected("", &bytes[..length]);
            assert!(message.contains("input"), "{length}: {message}");
            assert!(length < MAGIC_SIZE || has_location(&message), "{length}: {message}");
        }
    }
}

/// Asserts that each mutant is either rejected, or converted to a file that both sampleprof and
/// LLVM can read.
fn assert_mutants_handled(originals: &[Vec<u8>]) {
    let (dir, llvm) = (TestDirectory::new(), prerequisites::find_llvm_profdata());
    for mutant in random::generate_mutants(originals) {
        dir.write("input", mutant).write("out", "original");
        let output = dir.sampleprof("merge input -o out").run();
        if output.exit_code == Some(0) {
            dir.sampleprof("merge out -o again").assert_success();
            if let Some(llvm) = &llvm {
                dir.command(llvm, "show --sample out").assert_success();
            }
        } else {
            assert!(output.exit_code == Some(1), "{output}");
            assert_eq!(dir.read_text("out"), "original");
            output.assert_stderr_contains("input");
        }
    }
}

#[test]
fn binary_mutant_is_rejected_or_converted() {
    assert_mutants_handled(&[
        convert_profile("--binary", PLAIN),
        convert_profile("--use-md5 --split-layout", PLAIN),
        convert_profile("--compress-all-sections", PROBES),
        convert_profile("", PROBES),
        convert_profile("", CONTEXTS),
        convert_profile("", VTABLES),
    ]);
}

#[test]
fn text_mutant_is_rejected_or_converted() {
    assert_mutants_handled(&[PLAIN, CONTEXTS, PROBES, VTABLES].map(Vec::from));
}
