//! Runs the examples of `docs/versions.md`.

use sampleprof_codegen::interpret::Interpreter;
use sampleprof_conformance::{TestDirectory, manual};
use sampleprof_spec::{compile_file, compile_shipped, shipped};

use crate::{SMALL, convert_profile};

const PAGE: &str = "versions.md";

#[test]
fn documented_commands_succeed() {
    let dir = manual::copy_examples();
    dir.write("fleet.afdo", convert_profile("", SMALL));
    for line in manual::read_code(PAGE, "sh").lines() {
        let (command, _comment) = line.split_once('#').unwrap();
        dir.sampleprof(command.strip_prefix("sampleprof").unwrap()).assert_success();
    }
    manual::assert_console_examples(PAGE, &dir);
}

#[test]
fn documented_patch_adds_version() {
    let dir = TestDirectory::new();
    for (path, text) in shipped::FILES {
        dir.write(path, text);
    }
    for hunk in manual::read_code(PAGE, "diff").split("--- ").skip(1) {
        let (path, lines) = hunk.split_once('\n').unwrap();
        let hunk_without = |marker: char| -> String {
            let kept_lines = lines.split_inclusive('\n').filter(|line| !line.starts_with(marker));
            kept_lines.map(|line| &line[1..]).collect()
        };
        let text = dir.read_text(path);
        assert!(text.contains(&hunk_without('+')), "the patch no longer applies to {path}");
        dir.write(path, text.replace(&hunk_without('+'), &hunk_without('-')));
    }
    let patched = compile_file(&dir.path("llvm.spec")).unwrap().spec;
    let original = compile_shipped("llvm").unwrap().spec;

    let old = convert_profile("--binary", "main:30:1\n 1: 30\n");
    let name_offset = old.windows(5).position(|window| window == b"main\0").unwrap();
    let mut new = old.clone();
    new[9] = 106;
    new[name_offset..][..5].copy_from_slice(b"\x04main");

    let decode = |spec, bytes| Interpreter::new(spec).decode_to_json(bytes);
    let expected = decode(&original, &old).unwrap();
    assert_eq!(decode(&patched, &old).unwrap(), expected);
    let actual = decode(&patched, &new).unwrap().to_string();
    assert_eq!(actual, expected.to_string().replace("103", "106"));
    assert!(decode(&original, &new).unwrap_err().to_string().contains("version 106"));
}
