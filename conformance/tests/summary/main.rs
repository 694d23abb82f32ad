//! End-to-end tests of profile summaries and output size limits.

mod corrupt_input;
mod instrumentation;
mod limits;
mod samples;

use sampleprof_conformance::TestDirectory;
use serde_json::Value;

/// Runs `sampleprof summary --json` with `arguments`, and parses its output.
#[track_caller]
fn run_summary(dir: &TestDirectory, arguments: &str) -> Value {
    dir.sampleprof(&format!("summary --json {arguments}")).assert_success().stdout_json()
}

/// Returns the values of a JSON `summary`, in the order in which LLVM prints them.
fn list_summary_values(summary: &Value) -> Vec<u64> {
    let totals =
        ["functions", "max_head", "max_internal", "counts", "total"].map(|key| &summary[key]);
    let cutoffs = summary["cutoffs"].as_array().unwrap().iter();
    let cutoffs = cutoffs.flat_map(|cutoff| [&cutoff["counts"], &cutoff["min_count"]]);
    let numbers = totals.into_iter().chain(cutoffs);
    numbers.map(|number| number.as_u64().unwrap()).collect()
}

/// Parses the integers of the summary at the end of the output of `llvm-profdata show`.
fn parse_llvm_summary(show_output: &str) -> Vec<u64> {
    let summary = &show_output[show_output.rfind("Total functions: ").expect("a summary")..];
    let words = summary.split_whitespace();
    words.filter_map(|word| word.parse().ok()).collect()
}
