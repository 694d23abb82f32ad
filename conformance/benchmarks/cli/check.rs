//! Verification of a case's output. A measurement is reported only if the output is correct.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use sampleprof_conformance::compare;
use serde_json::Value;

use crate::measure;

/// The condition on the output of `sampleprof`.
#[derive(Clone, Copy, PartialEq)]
pub enum Check {
    /// LLVM's profile, except for the deliberate differences.
    Profile,
    /// Like `Profile`, and at most 1.01 times LLVM's size.
    Compressed,
    /// LLVM's bytes.
    Bytes,
    /// LLVM's lines in any order: its hot list has functions of equal weight in hash table order.
    Lines,
    /// Lines that each occur in LLVM's output.
    Excerpts,
    /// JSON that is a superset of LLVM's.
    Json,
    /// A profile that LLVM reads.
    Readable,
    /// Like `Readable`, with a size between that of LLVM's output and the limit.
    WithinSizeLimit,
    /// Any output. LLVM has no equivalent, so only the tests check the content.
    NotEmpty,
    /// Like `NotEmpty`, with the exit status of `diff` for files that differ.
    Differences,
}

/// The outputs of both programs, and the settings that a check needs.
pub struct CheckContext<'actual> {
    pub actual_path: &'actual Path,
    pub expected_path: &'actual Path,
    pub llvm: &'actual Path,
    pub size_limit: u64,
}

impl Check {
    pub fn get_expected_status(self) -> i32 {
        i32::from(self == Self::Differences)
    }

    pub fn verify_output(self, context: &CheckContext) -> Result<()> {
        let (actual, expected) = (fs::read(context.actual_path)?, fs::read(context.expected_path)?);
        let (size, expected_size) = (actual.len() as u64, expected.len() as u64);
        match self {
            Self::Profile => compare::check_same_profile(&actual, &expected)?,
            Self::Compressed => {
                compare::check_same_profile(&actual, &expected)?;
                ensure!(
                    size * 100 <= expected_size * 101,
                    "the output has {size} bytes, over 1.01 times LLVM's {expected_size}"
                );
            }
            Self::Bytes => compare::check_same_bytes(&actual, &expected)?,
            Self::Lines => ensure!(
                actual == expected || sort_lines(&actual) == sort_lines(&expected),
                "the lines differ from LLVM's"
            ),
            Self::Excerpts => {
                let (actual, expected) = (str::from_utf8(&actual)?, str::from_utf8(&expected)?);
                ensure!(size > 0, "the output is empty");
                for line in actual.lines() {
                    ensure!(expected.contains(line), "LLVM does not print `{line}`");
                }
            }
            Self::Json => {
                let (actual, expected) = (parse_json(&actual)?, parse_json(&expected)?);
                ensure!(
                    is_json_superset(&actual, &expected),
                    "the JSON is not a superset of LLVM's"
                );
            }
            Self::Readable => verify_llvm_reads(context)?,
            Self::WithinSizeLimit => {
                let allowed = expected_size..=context.size_limit;
                ensure!(
                    allowed.contains(&size),
                    "the output has {size} bytes, expected {allowed:?}"
                );
                verify_llvm_reads(context)?;
            }
            Self::NotEmpty | Self::Differences => ensure!(size > 0, "the output is empty"),
        }
        Ok(())
    }
}

fn sort_lines(text: &[u8]) -> Vec<&[u8]> {
    let mut lines: Vec<_> = text.split(|&byte| byte == b'\n').collect();
    lines.sort_unstable();
    lines
}

fn parse_json(text: &[u8]) -> Result<Value> {
    let mut parser = serde_json::Deserializer::from_slice(text);
    // Each level of inlining is four levels of JSON.
    parser.disable_recursion_limit();
    Ok(serde::Deserialize::deserialize(&mut parser)?)
}

/// Whether `actual` equals `expected`, except for additional keys.
fn is_json_superset(actual: &Value, expected: &Value) -> bool {
    match (actual, expected) {
        (Value::Object(actual), Value::Object(expected)) => {
            expected.iter().all(|(key, expected)| {
                actual.get(key).is_some_and(|actual| is_json_superset(actual, expected))
            })
        }
        (Value::Array(actual), Value::Array(expected)) => {
            actual.len() == expected.len()
                && actual
                    .iter()
                    .zip(expected)
                    .all(|(actual, expected)| is_json_superset(actual, expected))
        }
        _ => actual == expected,
    }
}

fn verify_llvm_reads(context: &CheckContext) -> Result<()> {
    let mut llvm = Command::new(context.llvm);
    llvm.args(["merge", "--sample", "--binary"]);
    measure::capture_stdout(llvm.arg(context.actual_path))
        .context("LLVM cannot read the output")?;
    Ok(())
}
