//! Edge cases that must compile.

use std::fs;

use sampleprof_spec::compile_file;
use sampleprof_spec::ir::Shape;
use sampleprof_spec::loss::find_conditional_fields;
use sampleprof_spec::plan::{Condition, Step};

use crate::compile_spec;

#[test]
fn keywords_are_valid_field_names() {
    let words = "count size offset version index magic if else not and or since until sized align \
        blocks flag directory list end record file u8 class type self def fn";
    let lines: String =
        words.split(' ').map(|word| format!("{word}: u8\nx{word}: u8 if {word} == 1\n")).collect();
    let spec = compile_spec(&format!("record Words {{\n{lines}}}"));
    let names = spec.types[0].fields.iter().step_by(2).map(|field| field.name.as_str());
    assert!(names.eq(words.split(' ')));
}

#[test]
fn bom_crlf_and_trailing_whitespace_are_ignored() {
    let canonical = "//! Top.\n\n/// One.\n/// Two.\nrecord A {\n    a: u8\n}\n";
    let noncanonical =
        format!("\u{feff}{}", canonical.replace("    ", "\t").replace('\n', " \t\r\n"));
    assert_eq!(compile_spec(&noncanonical), compile_spec(canonical));
    assert_eq!(compile_spec(canonical.trim_end()).types[0].doc, "One.\nTwo.");
}

#[test]
fn mutually_exclusive_conditions_are_proved_disjoint() {
    let spec = compile_spec(
        "option wide
        record Item {
            a: u8 if not wide
            a: u32 if wide
        }
        record Tagged {
            kind: u8
            b: u8 if kind == 1
            b: u16 if kind == 2
            c: u8 if wide
            length: size u8 if wide
            text: string[length] if wide
            d: u8 if wide and c & 1
            e: u8 if not wide or c == 0
            rest: bytes[end] if kind == 3
            last: u8 if kind != 3
        }
        file Items { items: list[u8] of Item }",
    );
    assert_eq!(spec.types[0].fields[0].shape, Shape::Int(32));
}

#[test]
fn version_ranges_follow_declaration_order() {
    let spec = compile_spec("versions {\n407\n1\n2\n}\nrecord A { a: u8 until 1 }");
    let Step::If { condition, .. } = &spec.forms[0].plan[0] else {
        panic!("expected an `if` step")
    };
    assert_eq!(*condition, Condition::Version(vec![407, 1]));
    assert_eq!(spec.default_version, 2);
}

#[test]
fn primary_form_fields_come_first() {
    let spec = compile_spec("record Other as Base { b: u8 }\nrecord Base { a: u8 }");
    assert_eq!(spec.types[0].fields[0].name, "a");
}

#[test]
fn file_imported_by_two_paths_is_loaded_once() {
    let directory = tempfile::tempdir().unwrap();
    let write_file = |name, text| fs::write(directory.path().join(name), text).unwrap();
    fs::create_dir(directory.path().join("parts")).unwrap();
    write_file("root.spec", "import \"parts/line.spec\"\nimport \"point.spec\"\nimport llvm");
    write_file("parts/line.spec", "import \"../point.spec\"\nrecord Segment { to: Point }");
    write_file("point.spec", "record Point { at: Location }");
    let compiled = compile_file(&directory.path().join("root.spec")).unwrap();
    assert_eq!((compiled.spec.name.as_str(), compiled.files.len()), ("root", 3));
}

#[test]
fn sorted_since_limits_sorting_to_later_versions() {
    let spec = compile_spec(
        "versions {\n1\n2\n3\n}\ntable a of string sorted since 2\ntable b of string sorted",
    );
    let is_sorted =
        |table: usize| [1, 2, 3].map(|version| spec.tables[table].is_sorted_in(version));
    assert_eq!([is_sorted(0), is_sorted(1)], [[false, true, true], [true; 3]]);
}

#[test]
fn field_that_every_branch_stores_is_not_conditional() {
    let spec =
        compile_spec("option wide\nrecord A {\nif wide {\na: u16\nb: u8\n} else { a: u8 }\n}");
    let conditional = find_conditional_fields(&spec, &spec.types[0].fields, &spec.forms[0].plan);
    assert_eq!(conditional.iter().map(|found| found.field.0).collect::<Vec<_>>(), [1]);
}
