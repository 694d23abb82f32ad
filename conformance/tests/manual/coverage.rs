//! Checks that, on each page of the manual, the code blocks of each language have a test.

use std::collections::BTreeSet;

use sampleprof_conformance::{manual, workspace_root};
use walkdir::WalkDir;

/// Each row is a page, the languages of its code blocks, and the test file that runs those blocks
/// (relative to `conformance/tests`).
#[rustfmt::skip]
const TESTED_BLOCKS: &[(&str, &str, &str)] = &[
    ("../README.md",   "sh",                "manual/developing.rs"),
    ("../README.md",   "console spec rust", "manual/library.rs"),
    ("commands.md",    "sh",                "manual/commands.rs"),
    ("cpp.md",         "sh cpp",            "ports/cpp.rs"),
    ("install.md",     "sh",                "manual/install.rs"),
    ("install.md",     "spec rust",         "manual/spec_macro.rs"),
    ("language.md",    "spec dump console", "../../codegen/tests/specgen/manual.rs"),
    ("library.md",     "rust spec",         "manual/library.rs"),
    ("limits.md",      "rust",              "manual/library.rs"),
    ("matching.md",    "sh console",        "manual/matching.rs"),
    ("performance.md", "sh",                "manual/developing.rs"),
    ("python.md",      "sh python",         "ports/manual.rs"),
    ("recipes.md",     "sh",                "edit/recipes.rs"),
    ("robustness.md",  "sh",                "manual/developing.rs"),
    ("rust.md",        "spec rust",         "manual/rust_page.rs"),
    ("size-limits.md", "console",           "manual/main.rs"),
    ("specgen.md",     "spec dump console", "../../codegen/tests/specgen/manual.rs"),
    ("specgen.md",     "json",              "manual/main.rs"),
    ("summaries.md",   "text console",      "manual/main.rs"),
    ("testing.md",     "sh",                "manual/developing.rs"),
    ("text-format.md", "text",              "manual/main.rs"),
    ("tutorial.md",    "sh c spec toml rust python cpp text", "ports/manual.rs"),
    ("versions.md",    "sh console",        "versions/manual.rs"),
    ("versions.md",    "diff",              "versions/new_version.rs"),
];

const UNTESTED_DIAGRAM: (&str, &str) = ("architecture.md", "text");

#[test]
fn every_code_block_has_test() {
    let docs = workspace_root().join("docs");
    let files = WalkDir::new(&docs).into_iter().map(Result::unwrap);
    let pages = files.map(|file| file.path().strip_prefix(&docs).unwrap().display().to_string());
    let readmes = ["../README.md", "../examples/README.md"].map(String::from);
    let mut found = BTreeSet::new();
    for page in pages.filter(|name| name.ends_with(".md")).chain(readmes) {
        for (label, _) in manual::read_all_blocks(&page) {
            found.insert(format!("{page}: {}", label.split(' ').next().unwrap()));
        }
    }

    let mut tested = BTreeSet::from([format!("{}: {}", UNTESTED_DIAGRAM.0, UNTESTED_DIAGRAM.1)]);
    for (page, languages, test) in TESTED_BLOCKS {
        let path = workspace_root().join("conformance/tests").join(test);
        assert!(path.exists(), "{test}");
        tested.extend(languages.split(' ').map(|language| format!("{page}: {language}")));
    }
    let unmatched: Vec<_> = found.symmetric_difference(&tested).collect();
    assert!(
        unmatched.is_empty(),
        "blocks without a test, or stale rows of TESTED_BLOCKS: {unmatched:?}"
    );
}
