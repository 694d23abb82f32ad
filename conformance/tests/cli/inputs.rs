//! Input selection, weights, and the handling of invalid inputs.

use std::fs;

use sampleprof_conformance::{DifferentialTest, TestDirectory};

use crate::{SERVER, merge_to_text};

const ONE_SAMPLE: &str = "f:1:0\n";

#[test]
fn directory_is_read_recursively_in_sorted_order() {
    let dir = TestDirectory::with_files(&[
        ("d/z", ONE_SAMPLE),
        ("d/sub/b", ONE_SAMPLE),
        ("d/.hidden", ONE_SAMPLE),
        ("d/a", ONE_SAMPLE),
    ]);
    fs::create_dir(dir.path("empty")).unwrap();
    let listed = merge_to_text(&dir, "--dump-input-file-list --weighted-input=2,d empty");
    assert_eq!(listed.replace('\\', "/"), "2,d/a\n2,d/sub/b\n2,d/z\n");
    assert_eq!(merge_to_text(&dir, "--weighted-input=2,d empty"), "f:6:0\n");
    dir.sampleprof("merge empty").assert_failure().assert_stderr_contains("no input files");
}

#[cfg(unix)]
#[test]
fn symlinks_are_followed_and_must_resolve() {
    use std::os::unix::fs::symlink;

    let dir = TestDirectory::with_files(&[
        ("d/a", ONE_SAMPLE),
        ("other/b", ONE_SAMPLE),
        ("broken/a", ONE_SAMPLE),
        ("cycle/a", ONE_SAMPLE),
    ]);
    symlink("../other", dir.path("d/link")).unwrap();
    symlink("absent", dir.path("broken/link")).unwrap();
    symlink(".", dir.path("cycle/link")).unwrap();
    assert_eq!(merge_to_text(&dir, "d"), "f:2:0\n");
    dir.sampleprof("merge broken").assert_failure().assert_stderr_contains("broken/link");
    dir.sampleprof("merge cycle").assert_failure().assert_stderr_contains("cycle/link");
}

#[test]
fn input_order_matches_llvm() {
    let Some(test) = DifferentialTest::new() else { return };
    for name in ["a", "b", "c", "with,comma"] {
        test.dir.write(name, "");
    }
    test.dir.write("list", "# first\n # second\n c\r\n\n7,with,comma\n");
    let dump = "merge --sample -f list --weighted-input=2,b a - -dump-input-file-list";
    let expected = test.llvm_command(dump).assert_success().stdout_text();
    assert_eq!(test.dir.sampleprof(dump).assert_success().stdout_text(), expected);
}

#[test]
fn input_list_ignores_bom_line_endings_and_whitespace() {
    let dir = TestDirectory::with_files(&[("a", ONE_SAMPLE)]);
    for list in ["\u{feff}a\r\n2,a\r\n", "a\r2,a\r", "\ta \n \n2 , a", "3,a\n# a\n"] {
        dir.write("list", list);
        assert_eq!(merge_to_text(&dir, "-f list"), "f:3:0\n", "{list:?}");
    }
    let piped = dir.sampleprof("merge --text -f -").stdin("a\n");
    assert_eq!(piped.assert_success().stdout_text(), ONE_SAMPLE);
}

#[test]
fn input_list_error_reports_line_number() {
    let dir = TestDirectory::with_files(&[("a", ONE_SAMPLE)]);
    for (line, expected_error) in
        [("absent", "absent"), ("0,a", "weight"), ("a,2", "weight"), ("2,", "PATH")]
    {
        dir.write("list", format!("a\n\n{line}\n"));
        dir.sampleprof("merge -f list")
            .assert_failure()
            .assert_stderr_contains("list:3: ")
            .assert_stderr_contains(expected_error);
    }
}

#[test]
fn standard_input_is_read_once() {
    let dir = TestDirectory::new();
    for arguments in ["- -", "- --prof-sym-list -", "- -r -"] {
        let merge = dir.sampleprof(&format!("merge {arguments}")).stdin(ONE_SAMPLE);
        merge.assert_failure().assert_stderr_contains("standard input is specified twice");
    }
}

#[test]
fn fractional_weights_round_toward_zero() {
    let dir = TestDirectory::with_files(&[("in", "f:10:3\n 1: 9 g:1\n 2: 1\n")]);
    assert_eq!(merge_to_text(&dir, "--weighted-input=0.5,in"), "f:4:1\n 1: 4 g:0\n 2: 0\n");
    assert_eq!(merge_to_text(&dir, "--weighted-input=1/3,in"), "f:3:1\n 1: 3 g:0\n 2: 0\n");
}

#[test]
fn failure_modes_match_llvm() {
    let Some(test) = DifferentialTest::new() else { return };
    test.dir.write("good", SERVER).write("junk", "junk\n").write("typo", "f:1:0\n oops\n");
    test.assert_matches_llvm("good");
    let valid_bytes = test.dir.read("actual");
    test.dir.write("truncated", &valid_bytes[..300]);
    for mode in ["all", "warn"] {
        test.assert_matches_llvm(&format!("--failure-mode={mode} junk good truncated"));
        let merge =
            |input| test.dir.sampleprof(&format!("merge -failure-mode {mode} good {input}"));
        merge("junk").assert_success().assert_stderr_contains("warning: junk: ");
        merge("typo").assert_failure().assert_stderr_contains("typo:2: ");
        merge("absent").assert_failure().assert_stderr_contains("absent");
    }
    test.assert_matches_llvm("--failure-mode=warn junk");
    test.dir.sampleprof("merge good junk").assert_failure().assert_stderr_contains("error: junk: ");
}
