//! End-to-end tests of the output, input handling and errors of `sampleprof merge`.

mod against_llvm;
mod binary_input;
mod compiler;
mod corrupt_input;
mod files;
mod properties;
mod snapshots;
mod text_input;

use sampleprof_conformance::TestDirectory;

const PLAIN: &str = include_str!("fixtures/plain.txt");
const CONTEXTS: &str = include_str!("fixtures/contexts.txt");
const PROBES: &str = include_str!("fixtures/probes.txt");
const VTABLES: &str = include_str!("fixtures/vtables.txt");

/// Writes `profile` to the file `input`, and asserts that merging it fails and leaves the existing
/// output unchanged. Returns the error message.
#[track_caller]
fn assert_rejected(flags: &str, profile: impl AsRef<[u8]>) -> String {
    let dir = TestDirectory::new();
    dir.write("input", profile).write("out", "original");
    let output = dir.sampleprof(&format!("merge {flags} input -o out")).assert_failure();
    assert_eq!(dir.read_text("out"), "original");
    assert_eq!(dir.path("").read_dir().unwrap().count(), 2, "a temporary file remains");
    output.stderr
}
