//! Tests of the warnings for valid specs.

use std::fs;

use sampleprof_spec::Fault::{
    self, AlwaysFalse, AmbiguousFileKind, ExcludedVersion, UnreachableVersion, UnusedRecord,
};
use sampleprof_spec::{Diagnostics, compile_file, compile_shipped, compile_str, shipped};

/// Compiles `text`, in which `; ` is replaced by a line break, and returns its warnings.
fn collect_warnings(text: &str) -> Option<Diagnostics> {
    compile_str("test.spec", &text.replace("; ", "\n")).unwrap().warnings
}

#[track_caller]
fn assert_warning_codes(text: &str, expected: &[Fault]) {
    let warnings = collect_warnings(text);
    let codes: Vec<_> = warnings.iter().flat_map(Diagnostics::codes).collect();
    assert_eq!(codes, expected, "{text}: {warnings:?}");
}

#[test]
fn shipped_specs_and_vectors_have_no_warnings() {
    let paths = fs::read_dir("../conformance/vectors").unwrap().map(|entry| entry.unwrap().path());
    let paths: Vec<_> = paths.filter(|path| path.extension() == Some("spec".as_ref())).collect();
    assert!(!paths.is_empty());
    let vectors = paths.iter().map(|path| compile_file(path));
    for compiled in vectors.chain(shipped::NAMES.iter().map(|name| compile_shipped(name))) {
        let warnings = compiled.unwrap().warnings;
        assert!(warnings.is_none(), "{warnings:?}");
    }
}

#[test]
fn version_that_no_file_accepts_is_reported() {
    assert_warning_codes("versions { 1; 2 }; file F { version u8 in 1..1 }", &[UnreachableVersion]);
    assert_warning_codes("versions { 1 }; file F { a: u8 }", &[UnreachableVersion]);
    assert_warning_codes("versions { 1; 2 }; file F { version u8 }", &[]);
    assert_warning_codes("versions { 1; 2 }; record R { a: u8 since 2 }", &[]);
}

#[test]
fn file_kind_that_excludes_a_relevant_version_is_reported() {
    let directory = "directory[u8] { kind u8; offset u8; size u8 }";
    let sections =
        "section s = 1 { a: u8 }; layout l { directory s }; section t = 2 since 3 { b: u8 }";
    for (versions, statement, declarations, expected) in [
        ("1; 2; 3", "r: list[u8] of R", "", &[ExcludedVersion][..]),
        ("1; 2; 3", directory, sections, &[ExcludedVersion]),
        ("1; 2; 3", "a: u8 since 2", "", &[]),
        ("1; 2; 3", "r: R until 1", "", &[]),
        ("1; 2; 3; 4", "r: R", "", &[]),
    ] {
        let text = format!(
            "versions {{ {versions} }}; record R {{ a: u8; b: u8 since 3 }}
            file All {{ magic \"A\"; version u8; r: R }}
            file Some {{ magic \"S\"; version u8 in 1..2; {statement} }}; {declarations}"
        );
        assert_warning_codes(&text, expected);
    }
}

#[test]
fn unused_records_are_reported() {
    let cycle = "record A { b: list[u8] of B }; record B { a: list[u8] of A }";
    assert_warning_codes(&format!("file F {{ x: u8 }}; {cycle}"), &[UnusedRecord; 2]);
    assert_warning_codes(&format!("file F {{ a: A }}; {cycle}"), &[]);
    let forms = "record A { x: u8 }; record B as A { x: u16 }";
    assert_warning_codes(&format!("file F {{ a: A }}; {forms}"), &[UnusedRecord]);
    assert_warning_codes(&format!("file F {{ b: B }}; {forms}"), &[]);
}

#[test]
fn always_false_conditions_are_reported() {
    for (statements, declarations, warning_count) in [
        ("a: u8 if on and not on", "", 1),
        ("a: u8 if k == 1 and k == 2", "", 1),
        ("a: u8 if k == 4", "", 1),
        ("a: u8 if k == 1 and k & 2", "", 1),
        ("a: u8 if k & 0", "", 1),
        ("if on { a: u8 } else if on { b: u8 if k == 1 }", "", 1),
        ("if until 1 { a: u8 since 2 }", "", 1),
        ("r: R until 1", "record R { a: u8 since 2 }", 1),
        ("..G until 1", "group G { a: u8 since 2 }", 1),
        ("r: R until 1; s: R", "record R { a: u8 since 2 }", 0),
        ("if until 1 { ..G } else { ..G }", "group G { a: u8 since 2 }", 0),
        ("a: u8 if k == 3 and k & 2", "", 0),
    ] {
        let text = format!(
            "option on; versions {{ 1; 2 }}
            file F {{ version u8; k: u8 in 0..3; {statements} }}; {declarations}"
        );
        assert_warning_codes(&text, &vec![AlwaysFalse; warning_count]);
    }
}

#[test]
fn file_kinds_that_detection_can_confuse_are_reported() {
    let shadowed = "file `B` has no magic, so detection can select `A` instead";
    let prefixed = "file `A` has no magic, so detection can select `M` if the data starts with";
    for (kinds, expected) in [
        ("A", &[][..]),
        ("MN", &[]),
        ("AB", &[shadowed]),
        ("AM", &[prefixed]),
        ("MA", &[prefixed]),
        ("AMB", &[prefixed, shadowed]),
        ("MAN", &["select `M` or `N` if"]),
    ] {
        // Only the kinds `M` and `N` have a magic.
        let declare_file = |name| match name {
            'M' | 'N' => format!("file {name} {{ magic \"{name}\" }}; "),
            _ => format!("file {name} {{ x: u8 }}; "),
        };
        let text: String = kinds.chars().map(declare_file).collect();
        assert_warning_codes(&text, &vec![AmbiguousFileKind; expected.len()]);
        for message in expected {
            let rendered = collect_warnings(&text).unwrap().to_string();
            assert!(rendered.contains(message), "{rendered}");
            assert!(rendered.contains("the caller must select the file kind"), "{rendered}");
        }
    }
}

#[test]
fn kind_declared_after_a_kind_without_magic_is_labeled() {
    let (plain, tagged) = ("file A { x: u8 }", "file M { magic \"M\" }");
    for (first, second, expected) in [(plain, tagged, true), (tagged, plain, false)] {
        let rendered = collect_warnings(&format!("{first}; {second}")).unwrap().to_string();
        assert_eq!(rendered.contains("try `A` before this kind"), expected, "{rendered}");
    }
}

#[test]
fn rendered_warnings_match_snapshot() {
    let text = "versions { 1; 2 default; 3 }
file Old { magic \"O\"; version u8 in 1..1; line: Line }
file New { magic \"N\"; version u8 in 1..2; line: Line }
record Line { count: u8 since 2; cycles: u8 since 3 }
record Unused { a: u8 }";
    insta::assert_snapshot!("rendered", collect_warnings(text).unwrap());
}
