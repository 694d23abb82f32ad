//! Tests of spec comparison.

use sampleprof_spec::diff::Compatibility::{self, Break, Decline, Read, Skip};
use sampleprof_spec::diff::{Diff, Side, compare_specs};
use sampleprof_spec::ir::Spec;
use sampleprof_spec::{compile_shipped, shipped};

use crate::compile_spec;

fn default_side(spec: &Spec) -> Side<'_> {
    Side { spec, version: None, options: &[] }
}

pub fn diff_specs(old: &str, new: &str) -> Diff {
    compare_specs(default_side(&compile_spec(old)), default_side(&compile_spec(new))).unwrap()
}

/// Compares two bodies of a record, in which `;` is replaced by a line break.
fn diff_record_bodies(old: &str, new: &str) -> Diff {
    let spec = |body: &str| {
        let body = body.replace(';', "\n");
        format!(
            "option a\noption b\nfile F {{ items: list[u8] of Item }}\nrecord Item {{\nid: u8\n{body}\n}}"
        )
    };
    diff_specs(&spec(old), &spec(new))
}

pub fn get_compatibility(diff: &Diff) -> (Compatibility, Compatibility) {
    (diff.old_readers, diff.new_readers)
}

fn list_descriptions(diff: &Diff) -> Vec<&str> {
    diff.changes.iter().map(|change| &*change.difference.description).collect()
}

#[test]
fn identical_specs_have_no_changes() {
    for name in shipped::NAMES {
        let spec = compile_shipped(name).unwrap().spec;
        assert_eq!(
            compare_specs(default_side(&spec), default_side(&spec)).unwrap(),
            Diff::default()
        );
    }
}

#[test]
fn equivalent_encodings_have_no_changes() {
    for (old, new) in [
        ("if a { x: u8 } else { y: u16 }", "if not a { y: u16 } else { x: u8 }"),
        ("x: u8 if a and b", "if b { x: u8 if a }"),
        ("x: u8 if a; y: u8", "if a { x: u8; y: u8 } else { y: u8 }"),
        ("x: u8 if id == 1; y: u8 if id == 2", "if id == 2 { y: u8 } else if id == 1 { x: u8 }"),
        ("x: string[u8]", "x: bytes[u8]"),
    ] {
        assert_eq!(diff_record_bodies(old, new).changes, [], "{old} to {new}");
    }
}

#[test]
fn record_changes_have_expected_compatibility() {
    let blocks =
        |extra_block| format!("blocks[u8] tag u8 size u8 {{ one = 1 {{ x: u8 }}; {extra_block} }}");
    for (old, new, expected) in [
        ("x: u8", "y: u8", (Read, Read)),
        ("x: u8", "x: u16", (Break, Break)),
        ("x: u16", "x: u16be", (Break, Break)),
        ("x: uleb32", "x: uleb64", (Break, Read)),
        ("x: list[uleb32] of uleb16", "x: list[uleb64] of uleb8", (Break, Break)),
        ("x: u8", "x: u8 in 0..9", (Read, Break)),
        ("x: u8; y: u8", "y: u8; x: u8", (Break, Break)),
        ("x: u8; m: u8; y: u8", "y: u8; m: u8; x: u8", (Break, Break)),
        ("x: u8 if a", "x: u8 if b", (Break, Break)),
        ("x: u8 = 1", "x: u8 = 2", (Break, Break)),
        ("sized[u8] { x: u8 }", "sized[u8] { x: u8; y: u8 }", (Break, Break)),
        (&blocks(""), &blocks("two = 2 { y: u8 }"), (Skip, Read)),
    ] {
        let (forward, backward) = (diff_record_bodies(old, new), diff_record_bodies(new, old));
        assert!(!forward.changes.is_empty(), "{old} to {new}");
        assert_eq!(get_compatibility(&forward), expected, "{old} to {new}");
        assert_eq!(get_compatibility(&backward), (expected.1, expected.0), "{new} to {old}");
    }
}

#[test]
fn added_field_requires_new_version() {
    let spec = |versions: &str, field: &str| {
        format!("versions {{\n{versions}\n}}\nfile F {{\nversion u8\nx: u8\n{field}\n}}")
    };
    let old = spec("1", "");
    assert!(diff_specs(&old, &spec("1", "y: u8")).changes[0].unversioned);
    assert_eq!(
        get_compatibility(&diff_specs(&old, &spec("1 default\n2", "y: u8 since 2"))),
        (Decline, Read)
    );
    assert_eq!(get_compatibility(&diff_specs(&old, &spec("1\n2", "y: u8 since 2"))), (Break, Read));
    assert_eq!(get_compatibility(&diff_specs(&spec("1 default\n2", ""), &old)), (Read, Break));
}

#[test]
fn added_versions_list_their_changes() {
    let spec = |versions: &str, fields: &str| {
        format!("versions {{\n{versions}\n}}\nfile F {{\nversion u8 in 1..1\nx: u8\n{fields}\n}}")
    };
    let fields = "y: u8 since 2 until 2\nz: u8 if since 3 and x == 1";
    let diff = diff_specs(&spec("1", ""), &spec("1 default\n2\n3\n4", fields));
    assert_eq!(get_compatibility(&diff), (Decline, Read));
    insta::assert_snapshot!("added_versions", diff);
}

#[test]
fn fields_of_different_versions_are_not_renames() {
    let spec = compile_spec(
        "versions {\n1\n2\n}\nfile F {\nversion u8\na: R until 1\nb: R since 2\n}\nrecord R { x: u8 }",
    );
    let at_version = |version| Side { version: Some(version), ..default_side(&spec) };
    let diff = compare_specs(at_version(1), at_version(2)).unwrap();
    let descriptions = diff.changes.iter().map(|change| &change.difference.description);
    assert!(descriptions.eq(["`a: R` is removed", "`b: R` is added"]), "{diff}");
}

/// Returns a spec with the `versions` and one table, whose declaration ends with `clause`.
fn build_table_spec(versions: &str, clause: &str) -> String {
    let (declaration, statement) = match versions {
        "" => (String::new(), ""),
        _ => (format!("versions {{ {versions} }}"), "version u8"),
    };
    let file = format!("file F {{ {statement}; names: list[u8] of cstring; r: ref names }}");
    format!("{declaration}; table names of string {clause}; {file}").replace(';', "\n")
}

#[test]
fn table_order_changes_are_compatible() {
    for (versions, old, new, expected) in [
        ("", "", "sorted", &["becomes sorted"][..]),
        ("", "sorted", "", &["is no longer sorted"]),
        ("1; 2; 3", "", "sorted since 2", &["becomes sorted in versions 2, 3"]),
        ("1; 2; 3", "sorted since 2", "sorted since 3", &["is no longer sorted in version 2"]),
        ("1; 2; 3", "sorted", "sorted since 1", &[]),
    ] {
        let diff = diff_specs(&build_table_spec(versions, old), &build_table_spec(versions, new));
        assert_eq!(list_descriptions(&diff), expected, "{old} to {new}");
        assert_eq!(get_compatibility(&diff), (Read, Read), "{old} to {new}");
    }
}

#[test]
fn order_change_of_renamed_table_is_reported() {
    let new = build_table_spec("", "sorted").replace("names", "strings");
    let diff = diff_specs(&build_table_spec("", ""), &new);
    assert_eq!(list_descriptions(&diff), ["is renamed from `names`", "becomes sorted"]);
}

#[test]
fn added_version_lists_table_order_change() {
    let new = build_table_spec("1 default; 2", "sorted since 2");
    let diff = diff_specs(&build_table_spec("1", ""), &new);
    assert_eq!(get_compatibility(&diff), (Decline, Read));
    let expected = "compared with version 1:\n    table names: becomes sorted\n";
    assert!(diff.to_string().contains(expected), "{diff}");
}

#[test]
fn moved_step_is_one_breaking_change() {
    // Two fields keep their order, so the shortest edit moves the other step.
    for (old, new, expected) in [
        ("x: u8; FIXED", "FIXED; x: u8", &["`x: u8` is moved"][..]),
        ("FIXED; x: u8", "x: u8; FIXED", &["`x: u8` is moved"]),
        ("x: u8; FIXED", "FIXED; x: u16", &["`x: u8` is moved and becomes `x: u16`"]),
        ("x: u8 if a; FIXED", "FIXED; x: u8 if a", &["`x: u8` is moved"]),
        ("x: u8; sized[u8] { FIXED }", "sized[u8] { x: u8; FIXED }", &["`x: u8` is moved"]),
        ("x: u8; FIXED", "FIXED; y: u8", &["`x: u8` is removed", "`y: u8` is added"]),
        ("x: u8 if a; FIXED", "FIXED; x: u8 if b", &["`x: u8` is removed", "`x: u8` is added"]),
    ] {
        let [old, new] = [old, new].map(|body| body.replace("FIXED", "m: u8; n: u8"));
        let diff = diff_record_bodies(&old, &new);
        assert_eq!(list_descriptions(&diff), expected, "{old} to {new}");
        assert_eq!(get_compatibility(&diff), (Break, Break), "{old} to {new}");
    }
}

#[test]
fn directory_changes_have_expected_compatibility() {
    let old = "file F {\ndirectory[u8] {\nkind u8\nflags u8\noffset u32\nsize u32\n}\n}
        section one = 1 {\nflag wide = 1\nx: u8\n}\nlayout plain { directory one }\n";
    for (from, to, expected) in [
        ("layout", "section two = 2 { y: u8 }\nlayout", (Skip, Read)),
        ("x: u8", "flag more = 2\nx: u8", (Skip, Read)),
        ("x: u8", "flag more = 2\nx: u8\ny: u8 if more", (Break, Break)),
        ("wide = 1", "wide = 2", (Break, Break)),
        ("one = 1", "one = 2", (Break, Break)),
        ("size u32", "size u64", (Break, Break)),
        ("plain", "usual", (Read, Read)),
    ] {
        assert_eq!(
            get_compatibility(&diff_specs(old, &old.replace(from, to))),
            expected,
            "{from} to {to}"
        );
    }
}

#[test]
fn llvm_version_diffs_match_snapshots() {
    let spec = compile_shipped("llvm").unwrap().spec;
    let at_version = |version| Side { version: Some(version), ..default_side(&spec) };
    assert_eq!(
        compare_specs(at_version(103), at_version(104)).unwrap().changes.len(),
        1,
        "only the compact file kind is removed"
    );
    let report = compare_specs(at_version(101), at_version(102)).unwrap();
    insta::assert_snapshot!("from_101_to_102", report);
    let llvm13 = Side { options: &["shallow_metadata".to_owned()], ..at_version(103) };
    let report = compare_specs(llvm13, at_version(103)).unwrap();
    insta::assert_snapshot!("from_llvm_13_to_14", report);
    assert_eq!(
        compare_specs(at_version(99), at_version(103)).unwrap_err().to_string(),
        "the spec `llvm` has no version 99"
    );
}
