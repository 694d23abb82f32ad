//! Runs the commands of `docs/recipes.md`, and checks their documented results.

use sampleprof_conformance::{manual, prerequisites};

use crate::run_json;

#[test]
fn recipes_produce_documented_results() {
    let tools = prerequisites::find_tools(["bash", "clang++-22", prerequisites::LLVM_PROFDATA]);
    let Some([_, clang, llvm]) = tools else {
        return;
    };
    let dir = manual::copy_examples();
    for line in manual::read_code("recipes.md", "sh").lines() {
        dir.shell(line).assert_success().assert_stderr_empty();
        if let Some(profile) = line.split(" -o ").nth(1).filter(|name| name.ends_with(".afdo")) {
            dir.command(&llvm, "show --sample").arg(profile).assert_success().assert_stderr_empty();
            let compile = format!("-O2 -gline-tables-only -fprofile-sample-use={profile}");
            let compile = dir.command(&clang, &compile).args(["-c", "weblog.cpp"]);
            compile.assert_success().assert_stderr_empty();
        }
    }

    let count_elements =
        |name: &str| run_json(&dir, &format!("edit {name} --json -o copy"))["before"].take();
    assert!(count_elements("app.afdo")["call_targets"].as_u64() > Some(0));
    assert_eq!(count_elements("direct.afdo")["call_targets"], 0);
    assert_eq!(count_elements("hottest.afdo")["functions"], 5);
    assert_eq!(count_elements("unfolded.afdo"), count_elements("app.afdo"));
    let lean = dir.command(&llvm, "merge --sample --text lean.afdo").assert_success().stdout_text();
    assert!(!lean.contains("Traffic") && lean.contains("\n   ") && !lean.contains("\n    "));
    // Each day has 20,000 requests.
    let recent = dir.command(&llvm, "show --sample recent.afdo").assert_success();
    recent.assert_stdout_contains(", 30000, ");
    assert!(dir.read_text("hot.txt").contains("weblog::Text::find(char) const"));
    assert!(dir.read_text("change.html").contains(r#""baseline":{"name":"monday.txt""#));
}
