//! `sampleprof` as a replacement for `llvm-profdata`: argument syntax, operations, and the cases
//! that LLVM handles incorrectly.

mod cases;
mod inputs;
mod library;
mod names;
mod operations;
mod pipelines;
mod syntax;
#[cfg(target_os = "linux")]
mod terminal;

use sampleprof_conformance::TestDirectory;

/// A profile with call targets and an inlinee, as `merge --text` writes it.
const SERVER: &str = "\
serve:1000:10
 1: 100
 2: 200 parse:150 reply:50
 3: lookup:700
  1: 400
  2.1: 300
parse:300:150
 1: 150
 2: 150
";

/// Runs `merge --text` with `arguments`, asserts success, and returns the output.
#[track_caller]
fn merge_to_text(dir: &TestDirectory, arguments: &str) -> String {
    let merge = dir.sampleprof(&format!("merge --text {arguments}"));
    merge.assert_success().stdout_text()
}
