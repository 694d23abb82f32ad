//! Tests of the spec interpreter and `sampleprof inspect`.

mod command;
mod encoding;
mod interpreter;
