//! Tests of the shipped specs and their IR.

use std::path::Path;

use sampleprof_spec::ir::{Shape, Spec};
use sampleprof_spec::plan::{Condition, Step};
use sampleprof_spec::{compile_file, compile_shipped, shipped};

fn compile_llvm() -> Spec {
    compile_shipped("llvm").unwrap().spec
}

#[test]
fn embedded_specs_match_files_on_disk() {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("formats");
    for name in shipped::NAMES {
        let embedded = compile_shipped(name).unwrap();
        assert_eq!(
            embedded.spec,
            compile_file(&directory.join(format!("{name}.spec"))).unwrap().spec
        );
        assert!(embedded.files.is_empty());
    }
}

#[test]
fn type_has_fields_of_all_forms() {
    let spec = compile_llvm();
    let function = spec.types.iter().find(|record_type| record_type.name == "Function").unwrap();
    let names: Vec<_> = function.fields.iter().map(|field| field.name.as_str()).collect();
    let primary_fields = ["head", "context", "name", "total", "lines", "inlinees", "vtables"];
    assert_eq!(names, [&primary_fields[..], &["location", "checksum", "attributes"]].concat());
    assert_eq!(function.fields[0].shape, Shape::Int(64));
}

#[test]
fn since_lowers_to_version_list() {
    let Step::If { condition, .. } = &compile_llvm().forms[0].plan[0] else {
        panic!("expected an `if` step")
    };
    assert_eq!(*condition, Condition::Version(vec![102, 103, 104, 105]));
}

#[test]
fn llvm_magic_lowers_to_uleb_bytes() {
    let bytes = b"\x84\xe4\xd0\xb1\xf4\xc9\x94\xa8\x53".to_vec();
    assert_eq!(compile_llvm().files[0].plan[0], Step::Magic { bytes, swapped: None });
}

#[test]
fn derived_properties_match_llvm_spec() {
    let spec = compile_llvm();
    let form_names = |predicate: fn(&sampleprof_spec::ir::Form) -> bool| {
        spec.forms.iter().filter(|form| predicate(form)).map(|form| &*form.name).collect::<Vec<_>>()
    };
    assert_eq!(
        form_names(|form| form.recursive),
        ["Inlinee", "InlineeMetadata", "CompositeInlinee", "SpelledFunction", "SpelledInlinee"]
    );
    assert_eq!(
        form_names(|form| form.synthetic && form.name.starts_with("Function")),
        ["FunctionKeyByName", "FunctionKeyByContext"]
    );
    let referenced: Vec<_> = spec.tables.iter().map(|table| table.referenced).collect();
    assert_eq!(referenced, [true, true, false]);
    let needed_tables = |name: &str| {
        let section = spec.sections.iter().find(|section| section.content.name == name).unwrap();
        section.needs.iter().map(|&table| &*spec[table].name).collect::<Vec<_>>()
    };
    assert_eq!(needed_tables("profiles"), ["names", "contexts"]);
    assert_eq!(needed_tables("contexts"), ["names"]);
    assert!(needed_tables("names").is_empty());
}
