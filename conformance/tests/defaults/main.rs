//! Results under default settings: each sample counts once, and nothing is lost or ignored silently.

mod checksums;
mod duplicates;
mod gcc;
mod inputs;
mod outputs;
mod resources;
mod symbols;
mod weights;

use sampleprof_conformance::TestDirectory;

/// Runs `sampleprof` with `arguments`, asserts success, and returns its standard output.
#[track_caller]
fn run_command(directory: &TestDirectory, arguments: &str) -> String {
    directory.sampleprof(arguments).assert_success().stdout_text()
}

/// Formats a function whose name is long enough that 64 copies span several merge batches.
fn format_padding(suffix: &str) -> String {
    format!("{}:1:0\n{suffix}", "x".repeat(1 << 20))
}
