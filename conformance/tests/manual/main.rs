//! Tests the examples in the README and the manual. Some pages are tested in their component's
//! suite.

mod architecture;
mod commands;
mod coverage;
mod developing;
mod install;
mod library;
mod matching;
mod rust_page;
mod spec_macro;

use std::collections::BTreeSet;

use sampleprof_conformance::{TestDirectory, convert_to_text, manual};
use serde_json::Value;

/// Returns the `--long` flags that occur in `text`.
fn find_long_flags(text: &str) -> BTreeSet<&str> {
    let words = text.split(|character: char| !character.is_alphanumeric() && character != '-');
    words.filter(|word| word.starts_with("--") && word.len() > 2).collect()
}

#[test]
fn text_format_examples_round_trip() {
    let blocks = manual::read_all_blocks("text-format.md");
    assert!(!blocks.is_empty());
    for (_, profile) in blocks {
        // A vtable line has a trailing space, as in LLVM's output.
        assert_eq!(convert_to_text(&*profile).replace(" \n", "\n"), profile);
    }
}

#[test]
fn summary_example_matches_output() {
    let dir = TestDirectory::new();
    dir.write("app.txt", manual::read_code("summaries.md", "text"));
    manual::assert_console_examples("summaries.md", &dir);
}

#[test]
fn size_limit_example_matches_output() {
    manual::assert_console_examples("size-limits.md", &manual::copy_examples());
}

#[test]
fn ir_json_example_matches_output() {
    let dir = TestDirectory::new();
    dir.write("next.spec", manual::read_code("specgen.md", "spec next.spec"));
    let specgen = env!("CARGO_BIN_EXE_specgen-under-test");
    dir.command(specgen, "emit --lang json next.spec -o .").assert_success();
    let [ir, step] = [dir.read_text("next.json"), manual::read_code("specgen.md", "json")]
        .map(|text| serde_json::from_str::<Value>(&text).unwrap());
    assert_eq!(ir["spec"]["forms"][0]["plan"][1], step);
}
