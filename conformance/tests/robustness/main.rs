//! Tests of resource limits, I/O failures, text encodings and mutated input.

#[cfg(target_os = "linux")]
mod io_failures;
mod limits;
mod mutation;
#[path = "../../fuzz/src/properties/mod.rs"]
mod properties;
mod text_encodings;

const SMALL: &str = "main:30:1\n 1: 30\n";
