//! Memory use is proportional to the input size, and the thread count adapts to system limits.

use sampleprof_conformance::binary_builder::{
    self, COMPRESSED_FLAG, CONTEXT_SECTION, SUMMARY_SECTION, SYMBOL_SECTION, Section,
    encode_varints,
};
use sampleprof_conformance::{TestDirectory, convert_profile, oversized_inputs};
use sampleprof_runtime::hooks::zlib;

use crate::run_command;

fn create_compressed_file(sections: &[Section]) -> Vec<u8> {
    let compress = |(kind, flags, bytes): &Section| {
        let compressed = zlib::pack(bytes);
        let sizes = encode_varints(&[bytes.len() as u64, compressed.len() as u64]);
        (*kind, flags | COMPRESSED_FLAG, [sizes, compressed].concat())
    };
    binary_builder::build_file(&Vec::from_iter(sections.iter().map(compress)))
}

#[test]
fn decompression_bomb_error_names_the_limit_flag() {
    const CONTEXT_FLAG: u64 = 1 << 33;
    let long_name = binary_builder::build_name_table(&[&"f".repeat(100_000)]);
    let many_names = [encode_varints(&[3 << 20]), vec![0; 3 << 20]].concat();
    let long_context = encode_varints(&[&[1, 1000][..], &[0; 3000]].concat());
    let calls = [
        &[0, 0, 1, 10_000][..],
        &Vec::from_iter((0..10_000).flat_map(|line| [line, 0, 1, 1, 0, 1])),
        &[0],
    ];
    let directory = TestDirectory::new();
    for (sections, flag) in [
        (vec![(SYMBOL_SECTION, 0, vec![0; 40 << 20])], "--limit-expansion"),
        (vec![(SYMBOL_SECTION, 0, vec![0; 3 << 20])], "--limit-expansion"),
        (vec![(binary_builder::NAME_SECTION, 0, many_names)], "--limit-expansion"),
        (
            vec![
                binary_builder::build_name_table(&["f"]),
                (binary_builder::PROFILE_SECTION, 0, vec![0; 11 << 20]),
            ],
            "--limit-expansion",
        ),
        (
            vec![long_name.clone(), binary_builder::build_profile_section(&calls.concat())],
            "--limit-expansion",
        ),
        (
            vec![
                (SUMMARY_SECTION, CONTEXT_FLAG, vec![0; 6]),
                long_name,
                (CONTEXT_SECTION, 0, long_context),
                binary_builder::build_profile_section(&[0; 5]),
            ],
            "--limit-string-bytes",
        ),
    ] {
        directory.write("in", create_compressed_file(&sections));
        for command in ["merge --text in", "check in", "top in"] {
            directory
                .sampleprof(command)
                .with_resource_limits()
                .assert_failure()
                .assert_stderr_contains("in: ")
                .assert_stderr_contains(flag);
        }
    }
}

#[test]
fn each_limit_has_a_flag() {
    let directory =
        TestDirectory::with_files(&[("text", "long:1:1\n 1: 1\n 2: 1\n 3: g:1\n  1: g:1\n")]);
    run_command(&directory, "merge text -o binary");
    for (flag, inputs) in [
        ("--limit-depth", "text binary"),
        ("--limit-string-bytes", "text binary"),
        ("--limit-list-elements", "text binary"),
        ("--limit-sections", "binary"),
        ("--limit-unpacked-bytes", "binary"),
    ] {
        for input in inputs.split(' ') {
            for command in ["merge", "check", "show", "top"] {
                let output =
                    directory.sampleprof(&format!("{command} {input} {flag}=1")).assert_failure();
                output.assert_stderr_contains(&format!("raise it with {flag}"));
            }
        }
    }
    let deep = oversized_inputs::build_nested_text(3000);
    directory.write("deep", &deep);
    assert!(run_command(&directory, "merge --text --limit-depth=3000 deep") == deep);
}

#[test]
fn memory_does_not_grow_with_the_input_count() {
    let directory = TestDirectory::with_files(&[("list", &"a\n1/3,b\n".repeat(30_000))]);
    directory.write("a", convert_profile("", "f:1:0\n !CFGChecksum: 1\n"));
    directory.write("b", convert_profile("", "f:6:0\n !CFGChecksum: 2\n"));
    let script =
        "ulimit -d 100000; sampleprof merge -j 1 --text --checksum-conflict=hottest -f list";
    assert_eq!(
        directory.shell(script).assert_success().stdout_text(),
        "f:60000:0\n !CFGChecksum: 2\n"
    );
}

#[test]
fn command_runs_with_fewer_threads_than_requested() {
    let directory = TestDirectory::with_files(&[("in", "f:1:1\n")]);
    for limit in ["-v 400000", "-d 30000"] {
        let script =
            format!("ulimit {limit}; MALLOC_ARENA_MAX=64 sampleprof merge --text -j 16 in");
        assert_eq!(directory.shell(&script).assert_success().stdout_text(), "f:1:1\n");
    }
}
