//! Tests that `diff` compares the serialized bytes, so that refactoring a spec is not reported as a
//! breaking change.

use sampleprof_spec::diff::Compatibility::{Break, Read};
use sampleprof_spec::diff::Diff;

use crate::diff::{diff_specs, get_compatibility};

/// Compares two specs, in which `;` is replaced by a line break, in both directions.
fn diff_both_directions(old: &str, new: &str) -> [Diff; 2] {
    let [old, new] = [old, new].map(|text| format!("option on;{text}").replace(';', "\n"));
    [diff_specs(&old, &new), diff_specs(&new, &old)]
}

const INDEXED: &str = "table names of string
    file F { names: list[u8] of cstring; sized[u8] { items: stream of Item }
        index[u8] of items by first { key u8; offset u8 } }
    record Item { first: ref names; second: ref names }";

const SECTIONED: &str = "file F { directory[u8] { kind u8; flags u8; offset u8; size u8 } }
    section head = 1 { flag wide = 1; flag long = 2; x: u8 if wide }
    layout plain { directory head }";

#[test]
fn moved_record_boundaries_have_no_changes() {
    for (old, new) in [
        ("file F { a: u8; b: u8 }", "file F { r: R }; record R { a: u8; b: u8 }"),
        ("file F { a: u8; b: u8 }", "file F { ..G }; group G { a: u8; b: u8 }"),
        ("file F { r: R }; record R { a: u8 }", "file F { r: S }; record S { a: u8 }"),
        ("file F { a: list[u8] of u16 }", "file F { a: list[u8] of R }; record R { x: u16 }"),
        (
            "file F { k: u8; n: count u8; a: u8 if k == 1; b: list[n] of u8 }",
            "file F { r: R }; record R { k: u8; n: count u8; a: u8 if k == 1; b: list[n] of u8 }",
        ),
        (
            "file F { r: R; s: S }; record R { a: u8; b: u16 }; record S { c: u8 }",
            "file F { r: R; s: S }; record R { a: u8 }; record S { b: u16; c: u8 }",
        ),
        (
            "file F { if on { k: u8; a: u8 if k == 1 } else { k: u16; b: u8 if k == 2 } }",
            "file F { if on { r: R } else { k: u16; b: u8 if k == 2 } }
             record R { k: u8; a: u8 if k == 1 }",
        ),
        (
            "file F { root: N }; record N { x: u8; next: list[u8] of N }",
            "file F { root: A }; record A { x: u8; links: L }
             record L { next: list[u8] of B }; record B { x: u8; next: list[u8] of A }",
        ),
    ] {
        for diff in diff_both_directions(old, new) {
            assert!(diff.changes.is_empty(), "{old} to {new}:\n{diff}");
        }
    }
}

#[test]
fn rename_is_one_compatible_change() {
    for (old, old_name, new_name) in [
        ("file F { key: u8; a: u8 if key == 1; b: u8 if key & 2 }", "key", "kind"),
        ("file F { len: count u8; a: list[len] of u8 }", "len", "n"),
        ("file F { len: size u8; sized[len] { a: u8 } }", "len", "n"),
        ("file F { start: R; stop: R }; record R { x: u8; y: u8 }", "start", "origin"),
        ("file F { a: R; b: R if on }; record R { key: u8; y: u8 if key == 1 }", "key", "kind"),
        ("file F { a: R; b: S }; record R { key: u8 }; record S as R { key: u16 }", "key", "kind"),
        (INDEXED, "names", "strings"),
        (INDEXED, "first", "name"),
        (INDEXED, "items", "entries"),
        (SECTIONED, "wide", "large"),
        (SECTIONED, "head", "header"),
    ] {
        for diff in diff_both_directions(old, &old.replace(old_name, new_name)) {
            assert_eq!(get_compatibility(&diff), (Read, Read), "{old}:\n{diff}");
            assert_eq!(diff.changes.len(), 1, "{old}:\n{diff}");
            let line = diff.changes[0].to_string();
            assert!(line.contains("is renamed") && line.lines().count() == 1, "{line}");
        }
    }
}

#[test]
fn layout_changes_are_breaks() {
    let two_tables = "table s of string; table t of string
        file F { s: list[u8] of cstring; t: list[u8] of cstring; a: ref s; b: ref t }";
    let renamed_tables = "table v of string; table w of string
        file F { v: list[u8] of cstring; w: list[u8] of cstring; a: ref w; b: ref v }";
    let indexed_by_second_field =
        INDEXED.replace("by first", "by other").replace("second", "other");
    for (old, new) in [
        ("file F { a: u8; b: u16 }", "file F { b: u16; a: u8 }"),
        ("file F { a: u8; b: u16 }", "file F { c: u16; d: u8 }"),
        ("file F { a: u8; b: u8 }", "file F { r: R }; record R { b: u8; a: u8 }"),
        ("file F { a: u8; b: u8 }", "file F { r: R }; record R { a: u8; b: u16 }"),
        ("file F { a: R; b: R }; record R { x: u8 }", "file F { b: R; a: R }; record R { x: u8 }"),
        ("file F { a: list[u8] of u8 }", "file F { a: list[u8] of R }; record R { x: u8; y: u8 }"),
        ("file F { j: u8; k: u8; a: u8 if j == 1 }", "file F { j: u8; k: u8; a: u8 if k == 1 }"),
        ("file F { j: u8; k: u8; a: u8 if j == 1 }", "file F { p: u8; q: u8; a: u8 if q == 1 }"),
        ("file F { k: u8; a: u8 if k == 1 }", "file F { kind: u8; a: u8 if kind == 2 }"),
        ("file F { if on { a: u8 } else { b: u8 } }", "file F { if on { b: u8 } else { a: u8 } }"),
        (
            "file F { if on { j: u8; k: u8 } else { k: u8; j: u8 }; a: u8 if j == 1 }",
            "file F { if on { p: u8; q: u8 } else { p: u8; q: u8 }; a: u8 if p == 1 }",
        ),
        (
            "file F { m: size u8; n: size u8; a: bytes[m]; b: bytes[n] }",
            "file F { p: size u8; q: size u8; a: bytes[q]; b: bytes[p] }",
        ),
        (
            "file F { root: N }; record N { x: u8; next: list[u8] of N }",
            "file F { root: A }; record A { x: u8; next: list[u8] of B }
             record B { x: u16; next: list[u8] of A }",
        ),
        (two_tables, renamed_tables),
        (INDEXED, &indexed_by_second_field.replace("first", "name")),
        (SECTIONED, &SECTIONED.replace("if wide", "if long")),
    ] {
        for diff in diff_both_directions(old, new) {
            assert_eq!(get_compatibility(&diff), (Break, Break), "{old} to {new}:\n{diff}");
        }
    }
}

#[test]
fn reordering_is_reported_as_one_move() {
    for (old, new) in [
        ("file F { a: u8; b: u8 }", "file F { b: u8; a: u8 }"),
        ("file F { a: u8; sized[u8] { b: u8 } }", "file F { sized[u8] { b: u8 }; a: u8 }"),
        (
            "file F { a: R; b: R }; record R { x: u8; y: u8 }",
            "file F { b: R; a: R }; record R { x: u8; y: u8 }",
        ),
        (
            "file F { a: u8; m: u8; r: R }; record R { n: u8 }",
            "file F { m: u8; r: R }; record R { n: u8; a: u8 }",
        ),
    ] {
        for diff in diff_both_directions(old, new) {
            assert_eq!(diff.changes.len(), 1, "{old} to {new}:\n{diff}");
            assert!(diff.to_string().contains("` is moved\n  breaks"), "{old} to {new}:\n{diff}");
        }
    }
}

#[test]
fn change_in_nested_record_is_reported_once() {
    let old = "file F { a: R; b: R if on; c: list[u8] of R }; record R { x: u8 }";
    let [diff, _] = diff_both_directions(old, &old.replace("x: u8", "x: u8; y: u8"));
    assert_eq!(diff.changes.len(), 1, "{diff}");
    assert!(diff.to_string().starts_with("record R: `y: u8` is added\n  breaks"), "{diff}");
}

#[test]
fn extracting_many_conditional_fields_has_no_changes() {
    let fields: String = (0..40).map(|bit| format!("f{bit}: u8 if k & {};", 1u64 << bit)).collect();
    let old = format!("file F {{ k: u64; {fields} }}");
    let new = format!("file F {{ r: R }}; record R {{ k: u64; {fields} }}");
    assert_eq!(diff_both_directions(&old, &new), [Diff::default(), Diff::default()]);
}

#[test]
fn exponential_record_expansion_is_bounded() {
    // The limit on expanding nested records counts name bytes, so a long name reaches it sooner.
    let name = "r".repeat(100);
    let format_record = |depth| {
        format!(
            "record R{depth} {{ if on {{ {name}: R{0} }} else {{ {name}: R{0} }} }};",
            depth + 1
        )
    };
    let records: String = (0..60).map(format_record).collect();
    let old = format!("file F {{ r: R0 }}; {records} record R60 {{ x: u8 }}");
    assert!(diff_both_directions(&old, &old)[0].changes.is_empty());
    assert!(diff_both_directions(&old, &old.replace("x: u8", "x: u16"))[0].is_break());
}
