//! Test vectors that every reader and writer must pass. `vectors/README.md` defines their format.

use std::fs;
use std::path::PathBuf;

use sampleprof_runtime::codec;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::workspace::workspace_root;

/// A spec and its vectors.
#[derive(Clone, Debug)]
pub struct Suite {
    /// The stem of the spec's file name.
    pub name: String,
    /// The spec's path.
    pub spec: PathBuf,
    /// The test cases.
    pub vectors: Vec<Vector>,
}

/// An input file and the expected results of reading and writing it.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Vector {
    /// The name of the test case.
    pub name: String,
    /// The file kind. The default is the spec's first.
    pub file: Option<String>,
    /// The enabled spec options.
    pub options: Vec<String>,
    /// The limits that differ from a reader's defaults.
    pub limits: Limits,
    /// The contents of the file.
    pub bytes: Hex,
    /// The expected error kind, if reading must fail.
    pub error: Option<String>,
    /// The expected decoded value.
    pub value: Value,
    /// The expected output of a writer, if it differs from `bytes`.
    pub written: Option<Hex>,
    /// Whether the output depends on the compressor, so that only its decoded value is compared.
    pub packed: bool,
    /// The version to write, if it is not the one that was read.
    pub write_version: Option<u64>,
    /// The expected error kind, if writing must fail.
    pub write_error: Option<String>,
    /// The expected report of a writer that allows loss. If it is not empty, that writer succeeds.
    pub losses: Vec<Loss>,
    /// Whether the tables equal those that a writer derives from the references.
    pub derived: bool,
}

/// A field whose values a writer omits.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Loss {
    /// The record type, section or file that has the field.
    pub type_name: String,
    /// The field.
    pub field_name: String,
    /// The path of the first occurrence.
    pub path: String,
    /// The number of omitted values.
    pub count: u64,
}

/// The limits that a vector sets.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Limits {
    /// Maximum nesting depth of recursive records.
    pub depth: Option<usize>,
    /// Maximum number of elements in a list.
    pub count: Option<usize>,
    /// Maximum length of a NUL-terminated string, in bytes.
    pub string: Option<usize>,
    /// Maximum number of directory entries.
    pub sections: Option<usize>,
    /// Maximum total size of the sections after unpacking, in bytes.
    pub unpacked: Option<usize>,
}

impl From<Limits> for codec::Limits {
    fn from(limits: Limits) -> Self {
        let defaults = Self::default();
        Self {
            depth: limits.depth.map_or(defaults.depth, |depth| depth as u32),
            sections: limits.sections.unwrap_or(defaults.sections),
            unpacked_bytes: (limits.unpacked).map_or(defaults.unpacked_bytes, |bytes| bytes as u64),
            list_elements: limits.count.map_or(defaults.list_elements, |count| count as u32),
            string_bytes: limits.string.unwrap_or(defaults.string_bytes),
        }
    }
}

/// Bytes deserialized from lines of hexadecimal digits.
#[derive(Clone, Debug, Default)]
pub struct Hex(pub Vec<u8>);

impl<'de> Deserialize<'de> for Hex {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::<String>::deserialize(deserializer)?
            .iter()
            .flat_map(|line| line.split_whitespace().take_while(|word| *word != "#"))
            .map(|byte| u8::from_str_radix(byte, 16).map_err(serde::de::Error::custom))
            .collect::<Result<_, _>>()
            .map(Self)
    }
}

impl Vector {
    /// Checks the result of reading `bytes`: a value or an error kind.
    ///
    /// # Panics
    /// If `actual` differs from the expected result.
    #[track_caller]
    pub fn check_read(&self, actual: Result<Value, &str>) {
        let expected = match &self.error {
            Some(kind) => Err(kind.as_str()),
            None => Ok(remove_empty_fields(self.value.clone())),
        };
        assert_eq!(actual.map(remove_empty_fields), expected, "reading: {}", self.name);
    }

    /// Checks a writer. `write` receives whether loss is allowed, and returns the bytes and the
    /// losses, or an error kind. `read` decodes the bytes, for a packed file.
    ///
    /// # Panics
    /// If a result differs from the expected one.
    #[track_caller]
    pub fn check_writer(
        &self,
        mut write: impl FnMut(bool) -> Result<(Vec<u8>, Vec<Loss>), String>,
        read: impl FnOnce(&[u8]) -> Value,
    ) {
        let mut result = write(false);
        assert_eq!(result.as_ref().err(), self.write_error.as_ref(), "writing: {}", self.name);
        if !self.losses.is_empty() {
            result = write(true);
            assert!(result.is_ok(), "writing with loss: {}: {result:?}", self.name);
        }
        if let Ok((bytes, losses)) = result {
            assert_eq!(losses, self.losses, "{}", self.name);
            self.check_written(&bytes, || read(&bytes));
        }
    }

    /// Checks the output of a writer. `read` decodes that output, for a packed file.
    ///
    /// # Panics
    /// If `actual` differs from the expected output.
    #[track_caller]
    pub fn check_written(&self, actual: &[u8], read: impl FnOnce() -> Value) {
        if self.packed {
            self.check_read(Ok(read()));
        } else {
            let Hex(expected) = self.written.as_ref().unwrap_or(&self.bytes);
            assert_eq!(format_hex(actual), format_hex(expected), "writing: {}", self.name);
        }
    }
}

/// Loads every suite, sorted by name.
///
/// # Panics
/// If a vector file is missing or malformed.
pub fn load_suites() -> Vec<Suite> {
    let directory = workspace_root().join("conformance/vectors");
    let mut specs: Vec<_> = fs::read_dir(directory)
        .expect("the vectors are in the workspace")
        .map(|entry| entry.expect("a readable directory").path())
        .filter(|path| path.extension().is_some_and(|extension| extension == "spec"))
        .collect();
    specs.sort();
    specs.into_iter().map(load_suite).collect()
}

fn load_suite(spec: PathBuf) -> Suite {
    let name = spec.file_stem().expect("a file").display().to_string();
    let text = fs::read_to_string(spec.with_extension("json")).expect("a spec has vectors");
    let vectors =
        serde_json::from_str(&text).unwrap_or_else(|error| panic!("{name}.json: {error}"));
    Suite { name, spec, vectors }
}

/// Formats `bytes` as the hexadecimal string that a vector's `value` uses.
pub fn format_hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Converts a string to its representation in a vector's `value`.
pub fn string_to_json(bytes: &[u8]) -> Value {
    match str::from_utf8(bytes) {
        Ok(text) => text.into(),
        Err(_) => serde_json::json!({ "hex": format_hex(bytes) }),
    }
}

/// Removes the keys whose values are zero or empty, which a vector may omit.
pub fn remove_empty_fields(value: Value) -> Value {
    let is_empty = |value: &Value| match value {
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        _ => *value == 0 || *value == "",
    };
    match value {
        Value::Array(items) => items.into_iter().map(remove_empty_fields).collect(),
        Value::Object(fields) => fields
            .into_iter()
            .map(|(name, value)| (name, remove_empty_fields(value)))
            .filter(|(_, value)| !is_empty(value))
            .collect(),
        other => other,
    }
}
