//! Tests the interpreter against the conformance vectors and against files that LLVM wrote.

use std::fs;

use sampleprof_codegen::interpret::{Error, ErrorKind, Interpreter, Limits};
use sampleprof_conformance::corpus;
use sampleprof_conformance::vectors::{self, Loss, Vector};
use sampleprof_spec::ir::{Container, Shape, Spec};
use sampleprof_spec::{compile_file, compile_shipped, compile_str};
use serde_json::{Value, json};

fn create_interpreter<'a>(spec: &'a Spec, vector: &Vector) -> Interpreter<'a> {
    let mut interpreter = Interpreter::new(spec);
    interpreter.set_file(vector.file.as_ref().unwrap_or(&spec.files[0].name)).unwrap();
    vector.options.iter().for_each(|option| interpreter.set_option(option).unwrap());
    interpreter.limits = vector.limits.into();
    interpreter
}

/// Asserts that the events outside compressed sections cover each byte of the file exactly once.
#[track_caller]
fn assert_events_cover_file(interpreter: &Interpreter<'_>, bytes: &[u8], name: &str) {
    let mut chunks = Vec::new();
    let result = interpreter.events(bytes, |event| {
        if !event.section.is_some_and(|section| section.unpacked) {
            assert_eq!(bytes[event.offset as usize..][..event.bytes.len()], *event.bytes, "{name}");
            chunks.push((event.offset, event.bytes.to_vec()));
        }
        Ok(())
    });
    result.unwrap_or_else(|error| panic!("{name}: {error}"));
    chunks.sort();
    assert!(chunks.into_iter().flat_map(|chunk| chunk.1).eq(bytes.iter().copied()), "{name}");
}

fn clear_referenced_tables(spec: &Spec, container: &Container, value: &mut Value) {
    for field in &container.fields {
        if matches!(field.shape, Shape::Table(table) if spec[table].referenced) {
            value["fields"][&field.name] = json!([]);
        }
    }
}

/// Checks the encoding of the decoded vector and, if its tables are derived, also without them.
fn check_encoding(interpreter: &Interpreter<'_>, vector: &Vector) {
    let spec = interpreter.spec;
    let check = |value: &Value| {
        let write = |allow_loss| {
            let encoded =
                interpreter.encode(value, allow_loss).map_err(|error| error.kind.name())?;
            let losses = encoded.losses.into_iter().map(|loss| Loss {
                type_name: loss.type_name,
                field_name: loss.field_name,
                path: loss.path,
                count: loss.count,
            });
            Ok((encoded.bytes, losses.collect()))
        };
        vector.check_writer(write, |bytes| interpreter.decode_to_json(bytes).unwrap());
    };
    let mut value = interpreter.decode(&vector.bytes.0).unwrap();
    if let Some(version) = vector.write_version {
        value["version"] = version.into();
    }
    check(&value);
    if vector.derived {
        clear_referenced_tables(spec, interpreter.file.unwrap(), &mut value);
        for section in value["sections"].as_array_mut().into_iter().flatten() {
            let known = spec.sections.iter().find(|known| section["section"] == known.content.name);
            clear_referenced_tables(spec, &known.unwrap().content, section);
        }
        check(&value);
    }
}

#[test]
fn interpreter_passes_all_vectors() {
    for suite in vectors::load_suites() {
        let spec = compile_file(&suite.spec).unwrap().spec;
        for vector in &suite.vectors {
            let interpreter = create_interpreter(&spec, vector);
            match interpreter.decode_to_json(&vector.bytes.0) {
                Ok(value) => vector.check_read(Ok(value)),
                Err(Error::Decode(error)) => vector.check_read(Err(&error.kind_name())),
                Err(other) => panic!("{}: {other}", vector.name),
            }
            if vector.error.is_none() {
                check_encoding(&interpreter, vector);
            }
            if vector.error.is_none() && vector.written.is_none() {
                assert_events_cover_file(&interpreter, &vector.bytes.0, &vector.name);
            }
        }
    }
}

#[test]
fn events_cover_every_byte_of_llvm_files() {
    let spec = compile_shipped("llvm").unwrap().spec;
    let mut file_count = 0;
    for directory in ["legacy", "llvm-tests"] {
        let Some(entries) = corpus::list_directory(directory) else {
            return;
        };
        for entry in entries {
            let (bytes, mut interpreter) =
                (fs::read(&entry.path).unwrap(), Interpreter::new(&spec));
            if interpreter.detect_file_kind(&bytes).is_some() {
                interpreter.find_option(&bytes);
                assert_events_cover_file(&interpreter, &bytes, &entry.path.display().to_string());
                file_count += 1;
            }
        }
    }
    assert!(file_count >= 10);
}

#[test]
fn depth_limit_bounds_record_nesting() {
    let text = "file Tree { root: Node }\nrecord Node { children: list[u8] of Node }";
    let spec = compile_str("tree.spec", text).unwrap().spec;
    let nested_bytes = |depth| [vec![1; depth as usize - 1], vec![0]].concat();
    let read = |depth| Interpreter::new(&spec).events(&nested_bytes(depth), |_| Ok(()));
    read(Limits::default().depth).unwrap();
    assert!(matches!(read(100_000), Err(Error::Decode(error)) if error.kind == ErrorKind::TooDeep));
}
