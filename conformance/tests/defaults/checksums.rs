//! Inputs that must not be summed because their probe checksums or discriminator kinds differ.

use sampleprof_conformance::TestDirectory;
use sampleprof_conformance::binary_builder::{
    self, CHECKSUM_FLAG, CONTEXT_SECTION, METADATA_SECTION, encode_varints,
};

use crate::{format_padding, run_command};

#[test]
fn conflict_policy_warns_once_with_totals_across_batches() {
    let format_input = |total, checksum| {
        format!(
            "f:{total}:0\n !CFGChecksum: {checksum}\n\
             g:{total}:0\n 1: h:{total}\n  !CFGChecksum: {checksum}\n !CFGChecksum: 9\n"
        )
    };
    let directory = TestDirectory::with_files(&[
        ("padding", &format_padding(" !CFGChecksum: 1\n")),
        ("1", &format_input(1, 1)),
        ("2", &format_input(3, 2)),
        ("3", &format_input(2, 3)),
        ("list", &"1\n2\n3\npadding\n".repeat(100)),
    ]);
    for (policy, checksum, total) in [("first", 1, 100), ("hottest", 2, 300), ("last", 3, 200)] {
        let flags = format!("merge --text -f list --function=^[fg]$ --checksum-conflict={policy}");
        let output = directory.sampleprof(&flags).assert_success();
        assert_eq!(output.stderr.matches("warning").count(), 1, "{}", output.stderr);
        output
            .assert_stderr_contains(&format!("in f and 1 more: {} samples", 2 * (600 - total)))
            .assert_stdout_contains(&format!("f:{total}:0\n !CFGChecksum: {checksum}\n"))
            .assert_stdout_contains(&format!(" 1: h:{total}\n  !CFGChecksum: {checksum}\n"));
    }
}

#[test]
fn repeated_function_with_other_checksum_is_a_conflict() {
    let create_file = |functions: &[u64]| {
        binary_builder::build_file(&[
            binary_builder::build_name_table(&["f"]),
            (CONTEXT_SECTION, 0, vec![]),
            binary_builder::build_profile_section(functions),
            (METADATA_SECTION, CHECKSUM_FLAG, encode_varints(&[0, 11, 0, 0, 22, 0])),
        ])
    };
    let directory = TestDirectory::new();
    directory.write("two", create_file(&[0, 0, 100, 0, 0, 0, 0, 7, 0, 0]));
    directory.write("one", create_file(&[0, 0, 100, 0, 0]));
    (directory.sampleprof("merge two").assert_failure())
        .assert_stderr_contains("checksum 11 in two and 22 in two");
    let kept = run_command(&directory, "merge --text --checksum-conflict=last two");
    assert_eq!(kept, "f:7:0\n !CFGChecksum: 22\n");
    (directory.sampleprof("merge one").assert_failure())
        .assert_stderr_contains("conflicting checksums 11 and 22");
}

#[test]
fn flow_sensitive_and_plain_inputs_need_a_flag() {
    let directory = TestDirectory::with_files(&[
        ("fs", "f:5:0\n # sampleprof: fs-discriminator\n 1.1: 2\n 1.257: 3\n"),
        ("plain", "f:1:0\n 1.1: 1\n"),
    ]);
    for inputs in ["fs plain", "plain fs", "--fs-discriminator-pass=Pass1 fs plain"] {
        (directory.sampleprof(&format!("merge {inputs}")).assert_failure())
            .assert_stderr_contains("fs has flow-sensitive discriminators and plain does not")
            .assert_stderr_contains("--profile-isfs")
            .assert_stderr_contains("--fs-discriminator-pass=Base");
    }
    let merge = |flag| {
        let merge = directory.sampleprof("merge --text fs plain").arg(flag);
        merge.assert_success().assert_stderr_empty().stdout_text()
    };
    assert_eq!(merge("--fs-discriminator-pass=Base"), "f:6:0\n 1.1: 6\n");
    assert_eq!(
        merge("--profile-isfs"),
        "f:6:0\n # sampleprof: fs-discriminator\n 1.1: 3\n 1.257: 3\n"
    );
}
