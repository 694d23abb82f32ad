//! Differential test of generated code against the interpreter, which shares only the plans with
//! it.
//!
//! Both must accept the same files. After the generated code decodes and re-encodes a file, the
//! interpreter must decode the same value from it as from the original.

use std::sync::LazyLock;

use sampleprof::instrumentation::{profdata, profraw};
use sampleprof::{gcc, llvm};
use sampleprof_codegen::interpret::Interpreter;
use sampleprof_runtime::codec::{Directory, Form, Output, Result, Stream, StreamBuilder};
use sampleprof_spec::compile_shipped;

use super::limits::fuzz_limits;

/// Defines the property function of one shipped spec. Each row gives a file type, the options that
/// affect it, and its lazily decoded fields with the function that re-encodes each.
macro_rules! define_property {
    ($check:ident for $spec:ident:
        $($file:ident [$($option:ident)*] $($field:ident by $reencode:ident),*;)*
    ) => {
        pub fn $check(bytes: &[u8]) -> bool {
            static SPEC: LazyLock<sampleprof_spec::Compiled> =
                LazyLock::new(|| compile_shipped(stringify!($spec)).unwrap());
            let mut is_accepted = false;
            $(if $spec::$file::matches(bytes) {
                let default_scope = $spec::Scope::default();
                let dialects = [
                    (None::<&str>, default_scope),
                    $((Some(stringify!($option)), $spec::Scope { $option: true, ..default_scope }),)*
                ];
                is_accepted |= dialects.into_iter().any(|(option, scope)| {
                    let mut interpreter = Interpreter::new(&SPEC.spec);
                    interpreter.limits = fuzz_limits();
                    interpreter.set_file(stringify!($file)).unwrap();
                    option.inspect(|option| interpreter.set_option(option).unwrap());
                    compare_with_interpreter(interpreter, bytes, || {
                        #[allow(unused_mut, reason = "some files have no lazy field")]
                        let mut file =
                            $spec::$file::read_with(bytes.to_vec(), scope, &fuzz_limits())?;
                        $($reencode(&mut file.$field)?;)*
                        Ok(file.write())
                    })
                });
            })*
            is_accepted
        }
    };
}

define_property! { check_llvm for llvm:
    ExtBinary [shallow_metadata named_contexts] directory by reencode_sections;
    RawBinary [without_inlinees] functions by reencode_stream, spelled_functions by reencode_stream;
    CompactBinary [without_offsets] functions by reencode_stream;
}
define_property! { check_gcc for gcc:
    AutoFdo [padded_strings without_timestamps without_summary];
}
define_property! { check_profraw for profraw:
    Wide [] values by reencode_stream;
    Narrow [] values by reencode_stream;
}
define_property! { check_profdata for profdata: Indexed []; }

/// Returns whether both decoders accept `bytes`. The outer result of `run_generated` is that of
/// decoding the whole file, and the inner result that of encoding it.
fn compare_with_interpreter(
    mut interpreter: Interpreter,
    bytes: &[u8],
    run_generated: impl FnOnce() -> Result<Result<Output>>,
) -> bool {
    match (interpreter.decode_to_json(bytes), run_generated()) {
        (Err(_), Err(_)) => return false,
        (Ok(_), Err(error)) => panic!("only the generated code rejects this input: {error}"),
        (Err(error), Ok(_)) => panic!("only the interpreter rejects this input: {error}"),
        (Ok(value), Ok(Ok(written))) => {
            // A derived index can be larger than the one that was read.
            interpreter.limits = Default::default();
            assert_eq!(interpreter.decode_to_json(&written.into_bytes()).unwrap(), value);
        }
        // Deriving an index from corrupt tables can fail.
        (Ok(_), Ok(Err(error))) => assert!(error.section().is_some(), "{error}"),
    }
    true
}

/// Decodes and encodes every record. The writer would copy the bytes of an unmodified stream.
fn reencode_stream<F: Form>(stream: &mut Stream<F>) -> Result<()> {
    let mut builder = StreamBuilder::new(*stream.scope());
    stream.for_each(|record, arena| builder.push(&record.row, arena))?;
    *stream = builder.finish();
    Ok(())
}

fn reencode_sections(directory: &mut Directory<llvm::Section>) -> Result<()> {
    let original = directory.clone();
    let mut seen_slots = Vec::new();
    for (index, entry) in original.entries().enumerate() {
        let mut section = original.section(index)?.clone();
        match &mut section {
            llvm::Section::Profiles(section) => reencode_stream(&mut section.functions)?,
            llvm::Section::Composite(section) => reencode_stream(&mut section.functions)?,
            llvm::Section::Metadata(section) => reencode_stream(&mut section.functions)?,
            _ => {}
        }
        // Only the first section of a kind and group can be replaced.
        let slot = (entry.kind, original.group(index));
        if !seen_slots.contains(&slot) {
            directory.put_section(slot.0, slot.1, section);
            seen_slots.push(slot);
        }
    }
    Ok(())
}
