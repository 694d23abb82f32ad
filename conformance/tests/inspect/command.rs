//! End-to-end tests of `sampleprof inspect`.

use sampleprof_codegen::interpret::{Error, Interpreter, Style};
use sampleprof_conformance::{TestDirectory, prerequisites, workspace_root};
use serde_json::{Value, json};

const PROFILE: &str = "\
main:300:5
 1: 100 helper:60
 2: helper:200
  3.1: 200
helper:60:60
 0: 60
";

/// Creates a test directory in which the file `binary` is [`PROFILE`] encoded with `flags`.
fn write_binary_profile(flags: &str) -> TestDirectory {
    let dir = TestDirectory::new();
    dir.sampleprof(&format!("merge --extbinary {flags} - -o binary"))
        .stdin(PROFILE)
        .assert_success();
    dir
}

fn inspect_events(dir: &TestDirectory, flags: &str) -> Vec<Value> {
    let text =
        dir.sampleprof(&format!("inspect binary --json {flags}")).assert_success().stdout_text();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn whole_file_dump_matches_snapshot() {
    insta::assert_snapshot!(
        write_binary_profile("").sampleprof("inspect binary").assert_success().stdout_text()
    );
}

#[test]
fn compressed_function_is_found_by_name_hash_and_index() {
    let dir = write_binary_profile("--use-md5 --compress-all-sections");
    let found = inspect_events(&dir, "--section profiles --record main");
    assert!(found.iter().all(|event| event["unpacked"] == true));
    assert!(found.iter().all(|event| event["path"].as_str().unwrap().starts_with("functions[0].")));
    // The first eight bytes of `printf main | md5sum`, as a little-endian integer.
    let hash = 0xdb95_6436_e78d_d5fa_u64;
    let values: Vec<_> = found.iter().take(3).map(|event| event["value"].to_string()).collect();
    assert_eq!(values, ["5", &format!(r#"{{"hash":{hash}}}"#), "300"]);
    assert_eq!(inspect_events(&dir, &format!("--function {hash}")), found);
    assert_eq!(inspect_events(&dir, "--record 0"), found);
}

#[test]
fn truncated_file_is_dumped_up_to_error() {
    let dir = write_binary_profile("");
    let last_line = inspect_events(&dir, "--record main")
        .into_iter()
        .rfind(|event| event["value"] == 200)
        .unwrap();
    let end = last_line["offset"].as_u64().unwrap() as usize;
    dir.write("truncated", &dir.read("binary")[..=end]);
    let output = dir.sampleprof("inspect truncated").assert_failure();
    output
        .assert_stdout_contains("functions[0].inlinees[0].lines[0].location.discriminator = 1")
        .assert_stderr_contains("truncated: section ");
    let json = dir.sampleprof("inspect truncated --json").assert_failure().stdout_text();
    let last: Value = serde_json::from_str(json.lines().last().unwrap()).unwrap();
    assert_eq!(last["error"]["kind"], "truncated");
}

#[test]
fn concatenated_raw_profiles_are_dumped_in_sequence() {
    let dir = TestDirectory::with_copy_of(&workspace_root().join("conformance/fuzz/seeds/profraw"));
    let (mut concatenated, mut expected) = (Vec::new(), Vec::new());
    for (name, padding_length) in [("values", 0), ("coverage", 0), ("narrow", 8), ("values", 16)] {
        dir.write("binary", dir.read(name));
        for mut event in inspect_events(&dir, "") {
            event["offset"] = json!(event["offset"].as_u64().unwrap() + concatenated.len() as u64);
            expected.push(event);
        }
        concatenated.extend(dir.read(name));
        if padding_length > 0 {
            let bytes = "00".repeat(padding_length);
            expected.push(
                json!({"offset": concatenated.len(), "bytes": bytes, "path": "#padding", "value": null}),
            );
            concatenated.resize(concatenated.len() + padding_length, 0);
        }
    }
    dir.write("binary", &concatenated);
    assert_eq!(inspect_events(&dir, ""), expected);

    dir.write("truncated", [&concatenated, &dir.read("values")[..10]].concat());
    let expected_location = format!("truncated: offset {}, field #version", concatenated.len() + 8);
    dir.sampleprof("inspect truncated").assert_failure().assert_stderr_contains(&expected_location);
}

#[test]
fn decode_error_reports_section_offset_and_field() {
    let dir = write_binary_profile("");
    let name = inspect_events(&dir, "--record helper")
        .into_iter()
        .find(|event| event["value"] == "helper")
        .unwrap();
    let (offset, mut bytes) = (name["offset"].as_u64().unwrap(), dir.read("binary"));
    bytes[offset as usize] = 9;
    dir.write("corrupt", bytes);
    let output = dir
        .sampleprof("inspect corrupt")
        .assert_failure()
        .assert_stdout_contains("functions[1].head = 60");
    output.assert_stderr_contains(&format!(
        "section profiles, offset {offset}, field functions[1].name: refers to entry 9"
    ));
}

#[test]
fn corrupt_input_returns_error_without_panic() {
    let spec = sampleprof_spec::compile_shipped("llvm").unwrap().spec;
    let dump = |bytes: &[u8]| Interpreter::new(&spec).dump(bytes, Style::Text, std::io::sink());
    for flags in ["--split-layout", "--use-md5 --compress-all-sections"] {
        let bytes = write_binary_profile(flags).read("binary");
        for offset in 0..bytes.len() {
            assert!(
                matches!(dump(&bytes[..offset]), Err(Error::Decode(_))),
                "truncated at {offset}"
            );
            let mut flipped = bytes.clone();
            flipped[offset] ^= 0x8f;
            assert!(
                matches!(dump(&flipped), Ok(()) | Err(Error::Decode(_))),
                "flipped at {offset}"
            );
        }
    }
}

#[test]
fn invalid_input_or_selection_is_reported() {
    let dir = write_binary_profile("");
    dir.write("text", PROFILE);
    dir.sampleprof("inspect text").assert_failure().assert_stderr_contains(
        "text: the file does not start with the magic number of a binary profile",
    );
    dir.sampleprof("inspect binary --section profile")
        .assert_failure()
        .assert_stderr_contains("profiles");
    dir.sampleprof("inspect binary --record absent")
        .assert_failure()
        .assert_stderr_contains("no such section or record");
    dir.sampleprof("inspect binary -o binary")
        .assert_failure()
        .assert_stderr_contains("is an input");
}

#[test]
fn spec_option_is_detected_for_legacy_file() {
    let Some(file) =
        prerequisites::find_shared_path("corpus/legacy/compact-2018-06-11.inline.afdo")
    else {
        return;
    };
    TestDirectory::new()
        .sampleprof("inspect")
        .arg(file)
        .assert_success()
        .assert_stderr_contains("`without_offsets`");
}
