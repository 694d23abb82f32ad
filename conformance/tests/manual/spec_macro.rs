//! Tests the `spec!` macro in a crate outside the workspace, set up as in `docs/install.md`.

use sampleprof_conformance::{TestDirectory, manual, workspace_root};

const WRITER_SOURCE: &str = r#"
mod sizes {
    sampleprof_codec::spec!("sizes.spec");
}

fn main() {
    let mut file = sizes::Sizes::new();
    file.sizes = file.arena.store([300]);
    print!("{:02x?}", &file.write().unwrap().into_bytes()[..]);
}
"#;

#[test]
fn spec_edit_triggers_rebuild_and_error_reports_spec_location() {
    let dir = TestDirectory::new();
    let codec = workspace_root().join("codegen/codec");
    let package = "[package]\nname = 'sizes'\nedition = '2024'";
    let manifest = format!(
        "{package}\n[dependencies]\nsampleprof-codec = {{ path = {codec:?}, default-features = false }}"
    );
    let example = manual::read_code("install.md", "rust");
    let main = format!("fn main() -> sampleprof_codec::codec::Result<()> {{ {example} Ok(()) }}");
    dir.write("Cargo.toml", manifest)
        .write("src/main.rs", main)
        .write("sizes.spec", manual::read_code("install.md", "spec sizes.spec"));
    dir.cargo_run().assert_success();

    dir.write("src/main.rs", WRITER_SOURCE);
    assert_eq!(dir.cargo_run().assert_success().stdout_text(), "[01, 2c, 01]");

    // Only spec files change below, so the macro alone must trigger each rebuild.
    let write_inner_spec =
        |fields| dir.write("inner.spec", format!("file Sizes {{\n    {fields}\n}}\n"));
    write_inner_spec("sizes: list[u8] of uleb32").write("sizes.spec", "import \"inner.spec\"");
    assert_eq!(dir.cargo_run().assert_success().stdout_text(), "[01, ac, 02]");

    write_inner_spec("sizes: list[u16] of u16");
    assert_eq!(dir.cargo_run().assert_success().stdout_text(), "[01, 00, 2c, 01]");

    write_inner_spec("sizes: list[u8] of Missing");
    (dir.cargo_run().assert_exit_code(101))
        .assert_stderr_contains("error[UnknownType]")
        .assert_stderr_contains("inner.spec:2:24")
        .assert_stderr_contains("sizes: list[u8] of Missing");
}
