//! No part of an input is ignored, and no file becomes an input unintentionally.

use std::fs;

use sampleprof::{Error, Profile, ProfileFile};
use sampleprof_conformance::{TestDirectory, convert_profile};

use crate::run_command;

/// Formats a text profile of `function_count` functions with `line_count` lines each.
fn format_functions(function_count: usize, line_count: usize) -> String {
    let lines: String = (0..line_count).map(|line| format!(" {line}: 1\n")).collect();
    (0..function_count).map(|index| format!("f{index:05}:{line_count}:0\n{lines}")).collect()
}

#[test]
fn bytes_after_the_last_section_are_rejected_with_their_offset() {
    let first = convert_profile("", "first:1:1\n");
    let directory = TestDirectory::new();
    directory.write("first", &first);
    directory.write("both", [first.clone(), convert_profile("", "second:1:1\n")].concat());
    for command in ["merge", "check", "show", "show --function=first", "summary", "inspect", "top"]
    {
        let output = directory.sampleprof(command).arg("both").assert_failure();
        output.assert_stderr_contains(&format!("both: offset {}: ", first.len()));
    }
    directory.sampleprof("diff first both").assert_exit_code(2);
    let output = directory.sampleprof("merge --drop-unknown both").assert_success();
    assert_eq!(output.assert_stderr_contains("trailing bytes").stdout, first);
}

#[test]
fn raw_file_is_rejected_at_every_truncation() {
    let bytes = convert_profile("--binary", "a:30:1\n 1: 30\nb:20:1\n 1: 20\nc:10:1\n 1: 10\n");
    for size in 0..bytes.len() {
        assert!(Profile::from_bytes(bytes[..size].to_vec()).is_err(), "{size}");
    }
    let error = Profile::from_bytes(bytes[..bytes.len() - 9].to_vec()).unwrap_err();
    assert!(error.to_string().contains("after 2 of the 3 functions"), "{error}");
}

#[test]
fn directory_excludes_the_output_and_hidden_entries() {
    let host = "f:1:1\n";
    let directory = TestDirectory::with_files(&[
        (".hosts/a", host),
        (".hosts/rack/b", host),
        (".hosts/.a.swp", host),
        (".hosts/.git/objects/c", host),
    ]);
    for _ in 0..2 {
        run_command(&directory, "merge --text .hosts -o ./.hosts/rack/../all");
        assert_eq!(directory.read_text(".hosts/all"), "f:2:2\n");
    }
    run_command(&directory, "merge --text .hosts .hosts/all -o .hosts/all");
    assert_eq!(directory.read_text(".hosts/all"), "f:4:4\n");
}

#[test]
fn modified_file_is_an_error_and_loaded_profile_stays_valid() {
    let (directory, text) = (TestDirectory::new(), format_functions(3000, 20));
    directory.write("in", convert_profile("", text.clone()));
    let path = directory.path("in");
    let (profile, file) = (Profile::open(&path).unwrap(), ProfileFile::open(&path).unwrap());
    assert_eq!(file.function("f02999").unwrap().functions()[0].total, 20);

    fs::write(&path, "").unwrap();
    assert_eq!(profile.to_text().unwrap(), text);
    for result in [file.function("f02999"), file.read()] {
        assert!(matches!(result.unwrap_err().inner_error(), Error::InputChanged));
    }
}

#[test]
fn large_text_is_read_completely_and_errors_report_line_number() {
    let directory = TestDirectory::new();
    // Functions smaller and larger than the chunks that are read.
    for text in [format_functions(9000, 20), format_functions(4, 60_000)] {
        directory.write("in", text.replace('\n', "\r\n"));
        directory.write("invalid", format!("{text} 1: x\n"));
        for thread_count in [1, 3] {
            assert!(run_command(&directory, &format!("merge --text -j {thread_count} in")) == text);
            (directory.sampleprof(&format!("merge -j {thread_count} invalid")).assert_failure())
                .assert_stderr_contains(&format!("invalid:{}: ", text.lines().count() + 1));
        }
    }
}

#[test]
fn non_profile_file_is_rejected_with_the_cause() {
    let directory = TestDirectory::with_files(&[
        ("in", "f:1:1\n"),
        ("notes", "# Profiles\n\nTaken on Monday at 12:30:00\nby the fleet job.\n"),
        ("cr", "# comment\rf:1:1\r 1: 1\r"),
    ]);
    directory.write("xz", b"\xfd7zXZ\0\0");
    let merge = directory.sampleprof("merge --text --failure-mode=warn in notes");
    assert_eq!(merge.assert_success().assert_stderr_contains("skipped").stdout_text(), "f:1:1\n");
    directory.sampleprof("merge cr").assert_failure().assert_stderr_contains("carriage return");
    directory.sampleprof("inspect xz").assert_failure().assert_stderr_contains("it is compressed");
}
