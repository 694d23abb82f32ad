//! Runs the recipes of `matching.md` with real compilers.

use sampleprof_conformance::{TestDirectory, convert_to_text, manual, prerequisites};

const PAGE: &str = "matching.md";

/// Creates the example program with the edits that the page describes, and its old profile.
fn create_edited_weblog() -> TestDirectory {
    let dir = manual::copy_examples();
    let first_line = "    client = parseAddress";
    let source = (dir.read_text("weblog.cpp"))
        .replace(first_line, &format!("if (line.empty())\nreturn false;\n{first_line}"))
        .replace("writeLine", "appendLine");
    dir.write("weblog.cpp", source).write("old.prof", dir.read("monday.txt"));
    dir
}

/// Asserts that the profile was stale, and that the refitted one is not.
#[track_caller]
fn assert_refitted(dir: &TestDirectory) {
    dir.sampleprof("match old.prof ir --max-stale=0").assert_failure();
    dir.sampleprof("match new.prof ir --max-stale=0").assert_success();
}

#[test]
fn clang_recipe_produces_documented_report() {
    let Some([_, _, clang]) = prerequisites::find_tools(["bash", "make", "clang++-22"]) else {
        return;
    };
    let [usage, make, _cargo, _benchmark] = manual::read_exact_blocks(PAGE, "sh");
    let dir = create_edited_weblog();
    dir.write("Makefile", "weblog: weblog.cpp\n");
    dir.shell(&make).env("CXX", clang).assert_success().assert_stderr_empty();
    assert_refitted(&dir);
    dir.command(dir.path("weblog"), "").assert_success();
    dir.shell(&usage).assert_success();
    manual::assert_console_examples(PAGE, &dir);
}

#[test]
fn old_clang_recipe_dumps_ir_to_stderr() {
    let Some(_) = prerequisites::find_tools(["bash", "clang-14"]) else {
        return;
    };
    let spans = manual::read_code_spans(PAGE);
    let dump = spans.iter().find_map(|span| span.strip_prefix("clang ..."));
    let dir = create_edited_weblog();
    dir.write("x.c", dir.read("weblog.cpp"));
    dir.shell(&format!(
        "mkdir ir
        clang-14 -x c++ -O2 -gline-tables-only -fdebug-info-for-profiling -fprofile-sample-use=old.prof {}
        sampleprof match old.prof ir -o new.prof",
        dump.unwrap()
    ))
    .assert_success();
    assert_refitted(&dir);
}

#[test]
fn cargo_recipe_refits_profile() {
    let Some(_) = prerequisites::find_tool("bash") else { return };
    let source = "\
#[unsafe(no_mangle)]
pub fn step(value: u32, emit: extern \"C\" fn(u32)) {
    // inserted after profiling
    // inserted after profiling
    emit(value);
    emit(value / 2);
}";
    let profile = |line| format!("step:14:7\n {line}: 7 a:4 b:3\n {}: 7 a:7\n", line + 1);
    let [_, _, cargo, _] = manual::read_exact_blocks(PAGE, "sh");
    let dir = TestDirectory::new();
    dir.write("Cargo.toml", "[package]\nname = 'steps'\nedition = '2024'")
        .write("src/lib.rs", source)
        .write("old.prof", profile(1));
    // Run twice, because the second run starts with cached Cargo builds.
    (dir.shell(&cargo.repeat(2)))
        .env("RUSTC_BOOTSTRAP", "1")
        .env("CARGO_TARGET_DIR", "target")
        .assert_success();
    assert_eq!(convert_to_text(dir.read("new.prof")), profile(3));
}
