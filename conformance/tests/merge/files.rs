//! Input and output paths, pipes and input lists.

use sampleprof_conformance::{TestDirectory, convert_profile};

use crate::{CONTEXTS, PLAIN, PROBES, assert_rejected};

fn format_leaf(count: u64) -> String {
    format!("leaf:{count}:{count}\n 1: {count}\n")
}

fn create_two_inputs() -> TestDirectory {
    let dir = TestDirectory::new();
    dir.write("a", format_leaf(1)).write("b", format_leaf(100));
    dir
}

#[test]
fn every_format_supports_pipes() {
    let dir = TestDirectory::new();
    dir.write("in", PLAIN);
    for flags in ["--extbinary", "--binary", "--text", "--split-layout"] {
        dir.sampleprof("merge in -o out").arg(flags).assert_success();
        assert!(convert_profile(flags, PLAIN) == dir.read("out"), "{flags}");
        assert!(convert_profile(flags, dir.read("out")) == dir.read("out"), "{flags}");
    }
}

#[cfg(unix)]
#[test]
fn path_may_refer_to_pipe() {
    let dir = create_two_inputs();
    let merge = dir.sampleprof("merge --text a /dev/stdin -o /dev/stdout");
    let output = merge.stdin(convert_profile("", format_leaf(10))).assert_success();
    assert_eq!(output.stdout_text(), format_leaf(11));
}

#[test]
fn input_format_is_detected_from_content() {
    let dir = TestDirectory::new();
    dir.write("text.afdo", format_leaf(1));
    dir.write("ext.txt", convert_profile("--extbinary", format_leaf(10)));
    dir.write("raw.gcov", convert_profile("--binary", format_leaf(100)));
    let merge = dir.sampleprof("merge --text text.afdo ext.txt raw.gcov");
    assert_eq!(merge.assert_success().assert_stderr_empty().stdout_text(), format_leaf(111));
}

#[test]
fn input_lists_provide_paths_and_weights() {
    let dir = create_two_inputs();
    dir.write("list", "# hosts\r\n  a \r\n\r\n3,b\r\n");
    dir.write("more", "20,a");
    let merge = dir.sampleprof("merge --text -f list --input-files=more b");
    assert_eq!(merge.assert_success().stdout_text(), format_leaf(421));
}

#[test]
fn invalid_weight_is_rejected() {
    for weight in ["0", "-1", "x", "", "0x10", "18446744073709551616"] {
        let message = assert_rejected(&format!("--weighted-input={weight},input"), PLAIN);
        assert!(message.contains("weight"), "{message}");
    }
}

#[test]
fn output_may_overwrite_an_input() {
    let dir = create_two_inputs();
    dir.sampleprof("merge a b -o a").assert_success();
    dir.sampleprof("merge --text a b -o a").assert_success();
    assert_eq!(dir.read_text("a"), format_leaf(201));
}

#[test]
fn missing_file_error_reports_path() {
    for flags in ["absent", "-f absent", "--prof-sym-list=absent"] {
        let message = assert_rejected(flags, PLAIN);
        assert!(message.contains("absent"), "{message}");
    }
    let dir = create_two_inputs();
    dir.sampleprof("merge a -o no/out").assert_failure().assert_stderr_contains("no/out");
}

#[test]
fn write_error_leaves_output_unchanged() {
    for (profile, cause) in [(CONTEXTS, "context"), (PROBES, "probe")] {
        let message = assert_rejected("--binary", profile);
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn overflow_saturates_with_warning() {
    let dir = TestDirectory::new();
    dir.write("big", format_leaf(1 << 63));
    for inputs in ["big big", "--weighted-input=2,big"] {
        let merge = dir.sampleprof(&format!("merge --text {inputs}"));
        assert_eq!(
            merge.assert_success().assert_stderr_contains("overflow").stdout_text(),
            format_leaf(u64::MAX)
        );
    }
}
