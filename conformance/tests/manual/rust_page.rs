//! Runs the code blocks of `docs/rust.md` in a crate outside the workspace.

use sampleprof_conformance::{TestDirectory, manual, workspace_root};

#[test]
fn examples_pass_and_snapshots_detect_format_change() {
    let dir = TestDirectory::new();
    let codec = workspace_root().join("codegen/codec");
    let manifest = format!(
        "[package]\nname = 'my-crate'\nedition = '2024'\n\
         [dependencies]\nsampleprof-codec.path = {codec:?}\n[dev-dependencies]\ninsta = '1'"
    );
    let mut examples = String::from("#![deny(warnings)]\nuse my_crate::trace;\n");
    for (index, (label, code)) in manual::read_all_blocks("rust.md").into_iter().enumerate() {
        match label.split_once(' ') {
            Some((_, path)) => drop(dir.write(path, code)),
            None => {
                examples += &format!(
                    "#[test] fn example_{index}() -> trace::codec::Result<()> {{ {code} Ok(()) }}\n"
                )
            }
        }
    }
    dir.write("Cargo.toml", manifest).write("tests/examples.rs", examples);
    let run_tests = |update| dir.shell("cargo test --quiet --tests").env("INSTA_UPDATE", update);
    run_tests("always").assert_success().assert_stdout_contains("3 passed");

    let read_snapshot = |name| dir.read_text(&format!("tests/snapshots/versions__{name}.snap"));
    assert!(read_snapshot("v1_bytes").contains("[54, 52, 01, 01, 6d, 61, 69, 6e, 00, 01, 00]"));
    assert!(read_snapshot("v2_bytes").contains("6e, 00, 01, 00, ac, 02]"));
    assert!(read_snapshot("v1_values").contains("cycles: 0"));
    assert!(read_snapshot("v2_values").contains("cycles: 300"));

    dir.write("trace.spec", dir.read_text("trace.spec").replace("uleb64", "u64"));
    (dir.shell("cargo test --quiet --test versions").env("INSTA_UPDATE", "no"))
        .assert_exit_code(101)
        .assert_stdout_contains("v2_bytes");
}
