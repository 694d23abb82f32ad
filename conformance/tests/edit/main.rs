//! End-to-end tests of `sampleprof edit`, `sampleprof report` and the recipes page.

mod browser;
mod edits;
mod encodings;
mod properties;
mod recipes;
mod report;

use sampleprof_conformance::TestDirectory;

/// Runs `command`, asserts that it succeeds, and parses its stdout as JSON.
#[track_caller]
fn run_json(dir: &TestDirectory, command: &str) -> serde_json::Value {
    dir.sampleprof(command).assert_success().stdout_json()
}
