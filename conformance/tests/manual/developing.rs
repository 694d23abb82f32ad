//! Checks the documented build, test, benchmark and fuzz commands. Most are too slow to run in
//! full, so each gets a smoke test.

use std::collections::BTreeSet;

use sampleprof_conformance::{
    TestCommand, TestDirectory, convert_to_text, manual, prerequisites, workspace_root,
};

use crate::find_long_flags;

const RUN_CONFORMANCE_BINARY: &str = "cargo run --release -p sampleprof-conformance --bin";

#[test]
fn documented_commands_are_valid() {
    let [.., matching_benchmark] = manual::read_exact_blocks::<4>("matching.md", "sh");
    let pages = ["../README.md", "performance.md", "robustness.md", "testing.md"];
    let scripts = pages.map(|page| manual::read_code(page, "sh")).concat() + &matching_benchmark;
    let spans = ["size-limits.md", "testing.md"].map(manual::read_code_spans).concat();
    let spans = spans.iter().filter(|span| span.contains("cargo test "));
    let lines = scripts.lines().chain(spans.map(String::as_str));
    for command in BTreeSet::from_iter(lines.flat_map(|line| line.split(" && "))) {
        let words = command.split(' ').take_while(|word| *word != "#");
        let words = words.skip_while(|word| word.starts_with("SAMPLEPROF_"));
        check_command(&Vec::from_iter(words.filter(|word| !word.is_empty())));
    }
}

fn check_command(words: &[&str]) {
    let (line, root, dir) = (words.join(" "), workspace_root(), TestDirectory::new());
    if let Some(arguments) = line.strip_prefix(&format!("{RUN_CONFORMANCE_BINARY} bench --")) {
        let case_list = build_bench_command(&dir, arguments).arg("--list").assert_success();
        return assert!(!case_list.stdout.is_empty(), "{line}");
    }
    if let Some(arguments) = line.strip_prefix("cargo run --release -p sampleprof -- ") {
        return assert_merges_examples(arguments);
    }
    match words {
        ["cargo", "test", .., "--test", suite, module] => {
            let file = root.join(format!("conformance/tests/{suite}/{module}.rs"));
            assert!(file.exists(), "{line}");
        }
        ["python3", script, ..] | [script, ..] if script.ends_with(".py") => {
            let Some(python) = prerequisites::find_tool("python3") else {
                return;
            };
            let help = dir.command(python, "").arg(root.join(script)).arg("--help");
            let help = help.assert_success().stdout_text();
            assert!(find_long_flags(&line).is_subset(&find_long_flags(&help)), "{line}");
        }
        [script, ..] if script.ends_with("/run") || script.starts_with(".ci/") => {
            if let Some(bash) = prerequisites::find_tool("bash") {
                dir.command(bash, "-n").arg(root.join(script)).assert_success();
            }
        }
        _ if line == format!("{RUN_CONFORMANCE_BINARY} lookup") => {
            let tables = dir.command(env!("CARGO_BIN_EXE_lookup"), "1").assert_success();
            assert_eq!(tables.stdout_text().matches("\n| 1 | ").count(), 2);
        }
        // These commands refer to no project file or flag that could change.
        ["cargo", "test", "--workspace"]
        | ["cargo", "build", "--release"]
        | ["cargo", "install", "cargo-fuzz", "--locked"] => {}
        _ => panic!("no check for `{line}`; add one to `check_command`"),
    }
}

fn assert_merges_examples(arguments: &str) {
    let dir = TestDirectory::new();
    for name in ["examples/monday.txt", "examples/tuesday.txt"] {
        dir.write(name, std::fs::read(workspace_root().join(name)).unwrap());
    }
    dir.sampleprof(arguments).assert_success().assert_stderr_empty();
    // Both inputs contain a count of 20,000.
    assert!(convert_to_text(dir.read("merged.afdo")).contains(":40000\n"));
}

fn build_bench_command(dir: &TestDirectory, arguments: &str) -> TestCommand {
    dir.command(env!("CARGO_BIN_EXE_bench"), arguments)
}

#[test]
fn benchmark_runs_smallest_cases() {
    let Some(_) = prerequisites::find_llvm_profdata() else {
        return;
    };
    let dir = TestDirectory::new();
    let arguments = "few-kb-* --runs 1 --dir . --markdown --chart chart.svg --sampleprof";
    let bench =
        build_bench_command(&dir, arguments).arg(env!("CARGO_BIN_EXE_sampleprof-under-test"));
    bench.assert_success().assert_stdout_contains("few-kb-merge");
    assert!(dir.read_text("chart.svg").contains("</svg>"));
}
