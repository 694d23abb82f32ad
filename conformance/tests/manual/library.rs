//! Runs the library examples, which `build.rs` extracts from the manual.

use std::fs;

use sampleprof_conformance::{
    TestDirectory, convert_profile, manual, oversized_inputs, workspace_root,
};

mod library_page {
    use super::*;

    include!(concat!(env!("OUT_DIR"), "/library.rs"));

    #[test]
    fn example_merges_hosts_into_md5_profile() {
        let dir = TestDirectory::new();
        dir.write("hosts/a", "main:9:1\n 1: 4\n 2: leaf:5\n  1: 5\n")
            .write("hosts/b", "main:4:1\n 1: 4\n_ZN4test3runEv:7:1\n 1: 7\n");
        let [hosts, out] = ["hosts", "out"].map(|name| dir.path(name).display().to_string());
        ship(&hosts, &out).unwrap();
        let expected = "main:13:8\n 1: 8\n 2: 5 leaf:5\nleaf:5:5\n 1: 5\n";
        assert_eq!(dir.read("out"), convert_profile("--use-md5", expected));
    }
}

mod limits_page {
    use super::*;

    include!(concat!(env!("OUT_DIR"), "/limits.rs"));

    #[test]
    fn example_raises_depth_limit() {
        let dir = TestDirectory::new();
        let count_at_depth = |depth| {
            let path = dir.write("deep", oversized_inputs::build_nested_text(depth)).path("deep");
            count_functions(path.to_str().unwrap()).map_err(|error| error.to_string())
        };
        assert_eq!(count_at_depth(2000), Ok(1));
        assert!(count_at_depth(2001).unwrap_err().contains("limit of 2000"));
    }
}

/// The `provenance` example runs as a test, so an identical spec needs no further check.
#[test]
fn custom_section_spec_matches_example_file() {
    let path = workspace_root().join("sampleprof/examples/provenance.spec");
    let spec = fs::read_to_string(path).unwrap();
    let code = spec.split_inclusive('\n').filter(|line| !line.contains("//"));
    let code: String = code.collect();
    assert_eq!(manual::read_code("library.md", "spec"), code.trim_start());
}

#[allow(dead_code, reason = "the example uses only part of the generated code")]
mod readme {
    use super::*;

    include!(concat!(env!("OUT_DIR"), "/README.rs"));

    #[test]
    fn example_sums_call_targets() {
        let profile = "f:9:1\n 1: 4 g:3 h:1\n 2: i:5\n  1: 5 g:5\ng:8:8\n 1: 8 h:2\n";
        assert_eq!(count_calls(convert_profile("--binary", profile)).unwrap(), 11);
    }

    #[test]
    fn spec_is_an_excerpt_of_the_shipped_spec() {
        let spec =
            fs::read_to_string(workspace_root().join("spec/formats/llvm/functions.spec")).unwrap();
        let code: String = spec.split_inclusive('\n').filter(|line| !line.contains("//")).collect();
        assert!(code.contains(&manual::read_code("../README.md", "spec")));
    }

    #[test]
    fn command_prints_the_shown_output() {
        let dir = manual::copy_examples();
        dir.sampleprof("merge monday.txt tuesday.txt -o merged.afdo").assert_success();
        manual::assert_console_examples("../README.md", &dir);
    }
}
