//! Tests of every format version and layout, the compilers that read them, and `sampleprof check`.

mod check;
mod gcc;
mod legacy;
mod manual;
mod releases;
mod snapshots;
mod trunk;

use sampleprof_conformance::{CommandOutput, TestDirectory, convert_profile, convert_to_text};

/// Two functions, one of them with an inlinee.
const SMALL: &str = "main:1000:10\n 1: 1000\n 2: foo:500\n  1: 500\nleaf_func:100:5\n 1: 100\n";

/// Runs `sampleprof` with `input` on stdin, and asserts its exit status.
#[track_caller]
fn run_with_stdin(arguments: &str, input: impl Into<Vec<u8>>, exit_code: i32) -> CommandOutput {
    let dir = TestDirectory::new();
    let command = dir.sampleprof(&format!("{arguments} -"));
    command.stdin(input).assert_exit_code(exit_code)
}

fn parse_hex(text: &str) -> Vec<u8> {
    let parse_byte = |pair| u8::from_str_radix(pair, 16).unwrap();
    text.split_whitespace().map(parse_byte).collect()
}
