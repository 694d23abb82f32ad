//! Snapshots of the encoded fixtures, which check the encoding on machines without LLVM.

use sampleprof_conformance::{DifferentialTest, compare, convert_profile};

use crate::{CONTEXTS, PLAIN, PROBES, VTABLES};

const CASES: [(&str, &str, &str); 8] = [
    ("plain", PLAIN, "--extbinary"),
    ("raw", PLAIN, "--binary"),
    ("md5", PLAIN, "--use-md5"),
    ("split", PLAIN, "--split-layout"),
    ("partial", PLAIN, "--gen-partial-profile"),
    ("contexts", CONTEXTS, "--extbinary"),
    ("probes", PROBES, "--extbinary"),
    ("vtables", VTABLES, "--extbinary-write-vtable-type-prof"),
];

#[test]
fn encoded_fixtures_match_snapshots() {
    for (name, profile, flags) in CASES {
        insta::assert_snapshot!(name, compare::format_hex_dump(&convert_profile(flags, profile)));
    }
}

#[test]
fn encoded_fixtures_match_llvm() {
    let Some(test) = DifferentialTest::new() else { return };
    for (name, profile, flags) in CASES {
        let merge = format!("merge --sample {flags} - -o {name}");
        test.llvm_command(&merge).stdin(profile).assert_success();
        compare::check_same_profile(&convert_profile(flags, profile), &test.dir.read(name))
            .expect(name);
    }
}
