//! End-to-end tests of `sampleprof match`. `conformance/benchmarks/matching` scores real programs.

mod against_llvm;
mod command;
mod compilers;
mod ir;
mod kinds;
mod refitting;

use sampleprof_conformance::TestDirectory;
use serde_json::Value;

/// Sums the body sample counts of a text profile.
fn sum_body_samples(profile: &str) -> u64 {
    let lines = profile.lines().filter(|line| line.starts_with(' ') && !line.contains('!'));
    lines.filter_map(|line| line.split_whitespace().nth(1)?.parse::<u64>().ok()).sum()
}

/// Refits `profile` to the files in `dir`/ir, and asserts that the report accounts for every
/// sample. Returns the refitted text and the report.
#[track_caller]
fn refit_in_directory(dir: &TestDirectory, flags: &str, profile: &str) -> (String, Value) {
    dir.write("old", profile);
    let output =
        dir.sampleprof(&format!("match old ir -o new --text --json {flags}")).assert_success();
    let (new, report) = (dir.read_text("new"), output.stdout_json());
    let [kept, moved, dropped, outside, duplicated] =
        ["kept", "moved", "dropped", "outside", "duplicated"]
            .map(|column| report["samples"][column].as_u64().unwrap());
    assert_eq!(sum_body_samples(profile), kept + moved + dropped + outside, "{report:#}");
    assert_eq!(sum_body_samples(&new), kept + moved + outside + duplicated, "{new}{report:#}");
    (new, report)
}

#[track_caller]
fn refit_to_ir(profile: &str, ir: &str) -> (String, Value) {
    refit_in_directory(TestDirectory::new().write("ir/unit.ll", ir), "", profile)
}
