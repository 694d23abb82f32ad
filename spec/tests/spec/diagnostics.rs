//! Tests of the invalid specs in `diagnostics`. Each file name starts with an error code, and every
//! error of that spec must have that code. The snapshot beside each spec contains the rendered
//! diagnostics. `INSTA_UPDATE=always` regenerates the snapshots.

use std::fs;

use sampleprof_spec::compile_file;

#[test]
fn invalid_specs_match_diagnostic_snapshots() {
    let mut paths: Vec<_> = fs::read_dir("tests/spec/diagnostics")
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "spec"));
    assert!(paths.len() >= 40);
    for path in paths {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let diagnostics = compile_file(&path).map(|_| name).unwrap_err();
        let expected = name.split('-').next().unwrap();
        assert!(diagnostics.codes().all(|code| format!("{code:?}") == expected), "{diagnostics:?}");
        insta::with_settings!(
            { snapshot_path => "diagnostics", prepend_module_to_snapshot => false, omit_expression => true },
            { insta::assert_snapshot!(name, diagnostics) }
        );
    }
}

#[test]
fn missing_root_file_error_reports_path() {
    let message = compile_file("missing.spec".as_ref()).unwrap_err().to_string();
    assert!(message.starts_with("error[Unreadable]: cannot read missing.spec: "), "{message}");
}

#[test]
fn error_in_group_is_reported_once() {
    let text = "group G { a: u7 }\nrecord A { ..G }\nrecord B { ..G }";
    assert_eq!(crate::collect_error_codes(text).len(), 1);
}
