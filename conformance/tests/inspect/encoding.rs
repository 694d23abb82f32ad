//! Tests the writer rules that need a value which no file decodes to.

use std::fs;

use sampleprof_codegen::interpret::{Interpreter, Limits};
use sampleprof_conformance::corpus;
use sampleprof_spec::{compile_shipped, compile_str};
use serde_json::{Value, json};

const BLOCK_WITH_REFERENCE: &str = "
    table names of string
    file Uses {
        names: list[u8] of cstring
        uses: list[u8] of Use
    }
    record Use {
        blocks[u8] tag u8 size u8 { named = 1 { name: ref names } }
    }";

/// Returns the bytes, or the error as `KIND: DESCRIPTION`.
fn encode(spec: &str, value: &Value) -> Result<Vec<u8>, String> {
    encode_with_limits(spec, value, Limits::default())
}

fn encode_with_limits(spec: &str, value: &Value, limits: Limits) -> Result<Vec<u8>, String> {
    let spec = compile_str("test.spec", spec).unwrap().spec;
    let result = Interpreter { limits, ..Interpreter::new(&spec) }.encode(value, false);
    result.map(|encoded| encoded.bytes).map_err(|error| format!("{}: {error}", error.kind.name()))
}

#[test]
fn loss_names_the_version_or_the_condition() {
    let spec = "versions {\n1\n2\n3\n}\noption wide
        file A {\nversion u8\nnew: u8 since 2\nextra: u8 if wide\nboth: u8 if wide and since 3\n}";
    for (field, requirement) in [
        ("new", "version 2"),
        ("extra", "the condition `wide`"),
        ("both", "version 3 and the condition `wide and since 3`"),
    ] {
        let error = encode(spec, &json!({"version": 1, "fields": {field: 1}})).unwrap_err();
        let message = format!("the value would be lost: storing it requires {requirement}");
        assert_eq!(error, format!("data_loss: field {field}: {message}"));
    }
}

#[test]
fn field_outside_the_form_is_no_loss() {
    let spec = "file A { item: Short }\nrecord Item {\na: u8\nb: u8\n}
        record Short as Item { a: u8 }";
    assert_eq!(encode(spec, &json!({"fields": {"item": {"a": 1, "b": 2}}})), Ok(vec![1]));
}

#[test]
fn table_is_sorted_only_since_its_version() {
    let spec = "versions {\n1\n2\n}\ntable names of string sorted since 2
        file A {\nversion u8\nnames: list[u8] of cstring\nname: ref names\n}";
    let value = |version| json!({"version": version, "fields": {"names": ["b"], "name": "a"}});
    assert_eq!(encode(spec, &value(1)).unwrap(), b"\x01\x02b\0a\0\x01");
    assert_eq!(encode(spec, &value(2)).unwrap(), b"\x02\x02a\0b\0\x00");
}

#[test]
fn unset_reference_differs_from_the_first_entry() {
    let value = json!({"fields": {"names": ["a"], "uses": [{}, {"name": "a"}]}});
    let bytes = encode(BLOCK_WITH_REFERENCE, &value).unwrap();
    assert_eq!(bytes, b"\x01a\0\x02\x00\x01\x01\x01\x00");
    let spec = compile_str("test.spec", BLOCK_WITH_REFERENCE).unwrap().spec;
    assert_eq!(Interpreter::new(&spec).decode_to_json(&bytes).unwrap(), value);
}

#[test]
fn unset_reference_to_a_record_is_rejected() {
    let spec = "table items of Item\nrecord Item { a: u8 }
        file A {\nitems: list[u8] of Item\nitem: ref items\n}";
    let expected = "bad_reference: field item: the reference is not set";
    assert_eq!(encode(spec, &json!({})).unwrap_err(), expected);
    assert_eq!(encode(spec, &json!({"fields": {"item": {}}})), Ok(vec![1, 0, 0]));
}

#[test]
fn writer_enforces_the_limits_of_its_reader() {
    let spec = "file A { root: Node }\nrecord Node {\nname: cstring\nnodes: list[u8] of Node\n}";
    let limits = Limits { depth: 2, list_elements: 1, string_bytes: 1, ..Limits::default() };
    for (root, expected) in [
        (json!({"name": "ab"}), "too_large: field root.name:"),
        (json!({"nodes": [{}, {}]}), "too_large: field root.nodes:"),
        (json!({"nodes": [{"nodes": [{}]}]}), "too_deep: field root.nodes[0].nodes[0]:"),
    ] {
        let error =
            encode_with_limits(spec, &json!({"fields": {"root": root}}), limits).unwrap_err();
        assert!(error.starts_with(expected), "{error}");
    }
}

#[test]
fn deepest_file_round_trips() {
    let text = "file Tree { root: Node }
        record Node { blocks[u8] tag u8 size u16 { more = 1 { nodes: list[u8] of Node } } }";
    let spec = compile_str("tree.spec", text).unwrap().spec;
    let bytes = (1..Limits::default().depth).fold(vec![0], |inner, _| {
        [&[1, 1], &(inner.len() as u16 + 1).to_le_bytes()[..], &[1], &inner].concat()
    });
    let interpreter = Interpreter::new(&spec);
    assert_eq!(
        interpreter.encode(&interpreter.decode(&bytes).unwrap(), false).unwrap().bytes,
        bytes
    );
}

#[test]
fn invalid_json_is_rejected_with_its_path() {
    for (fields, expected) in [
        (
            json!({"uses": [{"nmae": "a"}]}),
            "field uses[0]: expected one of the keys [name], found \"nmae\"",
        ),
        (json!({"uses": [{"name": 1}]}), "field uses[0].name: expected a string, found 1"),
    ] {
        let error = encode(BLOCK_WITH_REFERENCE, &json!({ "fields": fields })).unwrap_err();
        assert_eq!(error, format!("malformed: {expected}"));
    }
}

#[test]
fn llvm_files_round_trip_through_json() {
    let spec = compile_shipped("llvm").unwrap().spec;
    let Some(entries) = corpus::list_directory("llvm-tests") else {
        return;
    };
    let mut file_count = 0;
    for entry in entries.iter().filter(|entry| entry.is_llvm_readable) {
        let (bytes, interpreter) = (fs::read(&entry.path).unwrap(), Interpreter::new(&spec));
        if interpreter.detect_file_kind(&bytes).is_some() {
            let encoded = interpreter.encode(&interpreter.decode(&bytes).unwrap(), false).unwrap();
            // The name table of this file is not sorted, although its version is 103.
            let is_reordered = entry.path.ends_with("fnptr.binprof");
            assert_eq!(encoded.bytes.len(), bytes.len(), "{:?}", entry.path);
            assert_eq!(encoded.bytes != bytes, is_reordered, "{:?}", entry.path);
            file_count += 1;
        }
    }
    assert!(file_count > 0);
}
