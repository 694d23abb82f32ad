//! Snapshots of every version and layout, which detect encoding changes without LLVM or GCC.

use sampleprof_conformance::{TestDirectory, compare};

use crate::SMALL;

const FLAT: &str = "main:30:1\n 1: 20 parse:7 scan:9\n 2: 10\nparse:7:7\n 1: 7\n";
const PROBES: &str = "main:9:1\n 1: 5\n 2: parse:4\n  1: 4\n !CFGChecksum: 77\n";
const CONTEXTS: &str = "[main:2 @ parse]:4:1\n 1: 4\n[main]:4:1\n 1: 4\n";

#[rustfmt::skip]
const CASES: [(&str, &str, &str); 26] = [
    ("raw_100", FLAT, "--sample-profile-format-version=100"),
    ("raw_101", SMALL, "--sample-profile-format-version=101"),
    ("raw_102", SMALL, "--sample-profile-format-version=102"),
    ("raw_103_llvm_5", SMALL, "--target-llvm=5"),
    ("raw_103", SMALL, "--binary"),
    ("compact_llvm_7", SMALL, "--compbinary --target-llvm=7"),
    ("compact", SMALL, "--compbinary"),
    ("llvm_10", SMALL, "--extbinary --target-llvm=10"),
    ("llvm_11_md5", SMALL, "--use-md5 --target-llvm=11"),
    ("llvm_12_probes", PROBES, "--target-llvm=12"),
    ("llvm_12_contexts", CONTEXTS, "--target-llvm=12"),
    ("llvm_13_contexts", CONTEXTS, "--target-llvm=13"),
    ("llvm_13_split", PROBES, "--split-layout --target-llvm=13"),
    ("version_104", SMALL, "--sample-profile-format-version=104"),
    ("version_105", SMALL, "--sample-profile-format-version=105"),
    ("md5_symbols", SMALL, "--prof-sym-list=symbols --md5-prof-sym-list"),
    ("eytzinger", SMALL, "--use-md5 --md5-indexed-tables"),
    ("eytzinger_split", SMALL, "--use-md5 --md5-indexed-tables --split-layout"),
    ("composite", SMALL, "--extbinary-composite-prof"),
    ("composite_split", SMALL, "--extbinary-composite-prof --split-layout"),
    ("composite_contexts", CONTEXTS, "--extbinary-composite-prof"),
    ("composite_eytzinger", SMALL, "--extbinary-composite-prof --use-md5 --md5-indexed-tables"),
    ("gcc_407", FLAT, "--gcov-version=407"),
    ("gcc_1", SMALL, "--gcov-version=1"),
    ("gcc_2", SMALL, "--gcov-version=2"),
    ("gcc_3", SMALL, "--gcov-version=3"),
];

#[test]
fn encoded_bytes_match_snapshots() {
    let dir = TestDirectory::new();
    dir.write("symbols", "foo\nbar\n");
    for (name, profile, flags) in CASES {
        let merged = dir.sampleprof(&format!("merge {flags} -")).stdin(profile).assert_success();
        insta::assert_snapshot!(name, compare::format_hex_dump(&merged.stdout));
    }
}
