//! Tests that the help text of an error never suggests a construct that has a different encoding.

use sampleprof_spec::compile_str;

#[track_caller]
fn assert_hint(statements: &str, expected_hint: &str) {
    let text = format!("file F {{\n{statements}\n}}").replace(';', "\n");
    let rendered = compile_str("test.spec", &text).unwrap_err().to_string();
    let hints: Vec<_> = rendered.lines().filter_map(|line| line.split_once("= help: ")).collect();
    assert!(hints.len() == 1 && hints[0].1.starts_with(expected_hint), "{rendered}");
}

#[test]
fn unknown_numeric_type_is_not_replaced() {
    for (name, expected_hint) in [
        ("sleb64", "the language cannot express signed integers"),
        ("i32", "the language cannot express signed integers"),
        ("f32", "the language cannot express floating-point numbers"),
        ("u24", "the integer types are"),
        ("uleb", "the integer types are"),
        ("U32", "did you mean `u32`?"),
    ] {
        for statement in ["a: TYPE", "a: TYPE = 1", "a: list[TYPE] of u8", "a: list[u8] of TYPE"] {
            assert_hint(&statement.replace("TYPE", name), expected_hint);
        }
    }
    assert_hint("a: wstring", "a wire is");
}

#[test]
fn unsupported_use_of_a_measure_is_explained() {
    assert_hint(
        "n: count uleb32; a: list[n] of u8",
        "the language cannot express a measure as a varint",
    );
    assert_hint(
        "n: count u8; x: u8 if n != 0; a: list[n] of u8",
        "the language cannot express a condition on a count",
    );
}

#[test]
fn hook_with_different_digits_is_not_suggested() {
    let text = "hook md5: digest\ntable t of string\nfile F { t: list[u8] of hash md4 u64 }";
    let rendered = compile_str("test.spec", text).unwrap_err().to_string();
    assert!(rendered.contains("unknown hook `md4`") && !rendered.contains("md5"), "{rendered}");
}
