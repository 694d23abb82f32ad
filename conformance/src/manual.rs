//! Extracts the examples of the manual. `page` is a path relative to `docs`.

use std::fs;

use crate::test_directory::TestDirectory;
use crate::workspace::workspace_root;

fn read_page(page: &str) -> String {
    let path = workspace_root().join("docs").join(page);
    fs::read_to_string(path).unwrap_or_else(|error| panic!("{page}: {error}"))
}

/// Returns the info string and the contents of each fenced code block of `page`.
pub fn read_all_blocks(page: &str) -> Vec<(String, String)> {
    let text = read_page(page);
    let fenced = text.split("```").skip(1).step_by(2);
    let blocks = fenced.map(|block| block.split_once('\n').expect("a newline follows the fence"));
    blocks.map(|(language, code)| (language.to_owned(), code.to_owned())).collect()
}

fn read_blocks_in_language(page: &str, language: &str) -> Vec<String> {
    let matching = read_all_blocks(page).into_iter().filter(|block| block.0 == language);
    matching.map(|block| block.1).collect()
}

/// Concatenates the code blocks of `page` in `language`. Panics if there are none.
pub fn read_code(page: &str, language: &str) -> String {
    let code = read_blocks_in_language(page, language).concat();
    assert!(!code.is_empty(), "{page} has no {language} block");
    code
}

/// Returns the code blocks of `page` in `language`. Panics unless there are exactly `N`, so that a
/// new block cannot remain untested.
pub fn read_exact_blocks<const N: usize>(page: &str, language: &str) -> [String; N] {
    (read_blocks_in_language(page, language).try_into())
        .unwrap_or_else(|found| panic!("expected {N} blocks in {page}, found {found:#?}"))
}

/// Returns the inline code spans of `page`.
pub fn read_code_spans(page: &str) -> Vec<String> {
    let text = read_page(page);
    let prose = text.split("```").step_by(2);
    let spans = prose.flat_map(|prose| prose.split('`').skip(1).step_by(2));
    spans.map(String::from).collect()
}

/// Runs the `$ sampleprof` commands in the `console` blocks of `page`, and asserts that each prints
/// the lines that follow it.
#[track_caller]
pub fn assert_console_examples(page: &str, dir: &TestDirectory) {
    for example in read_code(page, "console").split("$ sampleprof").skip(1) {
        let (arguments, expected) =
            example.split_once('\n').expect("a newline follows the command");
        let output = dir.sampleprof(arguments).assert_success();
        assert_eq!(output.stdout_text() + &output.stderr, expected, "{arguments}");
    }
}

/// Creates a test directory with a copy of the example profiles and programs.
pub fn copy_examples() -> TestDirectory {
    TestDirectory::with_copy_of(&workspace_root().join("examples"))
}
