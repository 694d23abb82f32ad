//! Every text is either rejected with a diagnostic or compiles to a spec that every back end can
//! emit.

use sampleprof_codegen::interpret::Interpreter;
use sampleprof_codegen::{cpp, json, markdown, python, rust};
use sampleprof_spec::{compile_str, format};

use super::limits::fuzz_limits;

const SPEC_PATH: &str = "input.spec";

/// The spec language.
pub fn check_spec(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    // A mutated import path could refer to any local file.
    if text.contains("import") {
        return false;
    }
    let formatted = format(SPEC_PATH, &text);
    if let Ok(formatted) = &formatted {
        assert_eq!(&format(SPEC_PATH, formatted).unwrap(), formatted);
    }
    let spec = match compile_str(SPEC_PATH, &text) {
        Ok(compiled) => compiled.spec,
        Err(diagnostics) => {
            assert!(diagnostics.to_string().contains("error"));
            return false;
        }
    };
    let formatted_spec = compile_str(SPEC_PATH, &formatted.unwrap()).unwrap().spec;
    assert_eq!(json::emit_source(&formatted_spec), json::emit_source(&spec));

    // Formatting the generated Rust also checks its syntax.
    rust::emit_source(&spec);
    python::files(&spec);
    cpp::files(&spec);
    markdown::emit_source(&spec);
    for file in &spec.files {
        let mut interpreter = Interpreter::new(&spec);
        (interpreter.file, interpreter.limits) = (Some(file), fuzz_limits());
        for data in [&[0; 64], &[1; 64], bytes] {
            drop(interpreter.decode_to_json(data));
        }
    }
    true
}
