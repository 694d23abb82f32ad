//! The packages that a user of this crate builds.

use std::process::Command;

#[test]
fn hook_and_thread_dependencies_are_optional() {
    let output = Command::new(env!("CARGO"))
        .args([
            "tree",
            "--offline",
            "--package=sampleprof-codec",
            "--no-default-features",
            "--edges=no-dev",
            "--prefix=none",
        ])
        .output()
        .unwrap();
    let tree = String::from_utf8_lossy(&output.stdout);
    let packages: Vec<_> = tree.lines().filter_map(|line| line.split(' ').next()).collect();
    assert!(packages.contains(&"sampleprof-codec-runtime"), "{output:?}");
    for package in ["flate2", "md5", "prettyplease", "rayon", "serde_json"] {
        assert!(!packages.contains(&package), "{package} is in the tree:\n{tree}");
    }
}
