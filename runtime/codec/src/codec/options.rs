//! Options for writers, and the report of the data that they omitted.

use std::fmt;

use super::error::{Error, FieldName, Result};
use super::limits::Limits;

pub(super) const UNKNOWN_BLOCKS_MESSAGE: &str =
    "blocks with unknown tags were skipped on read, and would be lost";

/// Options for writing a file or building a stream.
#[derive(Clone, Copy, Debug, Default)]
pub struct WriteOptions {
    /// The limits of the reader that must accept the output. With `None`, a stream or section
    /// directory keeps the limits that it was read or built with, and other data has the default
    /// limits.
    pub limits: Option<Limits>,
    /// Omit and report the values that cannot be serialized, instead of failing with
    /// [`DataLoss`](super::error::ErrorKind::DataLoss).
    pub allow_loss: bool,
    /// The fields to omit without an error or a report when they cannot be serialized.
    pub ignored_fields: &'static [FieldName],
    /// The caller guarantees that tables are sorted, references are in bounds and streams contain
    /// valid records. The writer then neither sorts tables nor adds entries to them, does not
    /// compare references with table lengths, keeps sections of size 0 empty, and copies each
    /// stream that already has the right encoding, including its unknown tagged blocks. The writer
    /// still detects data loss and unset references in everything that it encodes.
    pub is_prevalidated: bool,
}

impl WriteOptions {
    /// The default options with `limits`.
    pub fn with_limits(limits: Limits) -> Self {
        Self { limits: Some(limits), ..Self::default() }
    }

    /// The default options with `allow_loss` set.
    pub fn allowing_loss() -> Self {
        Self { allow_loss: true, ..Self::default() }
    }

    /// Returns the error to report for a write that failed with `error`. The loss of unknown tagged
    /// blocks takes precedence over `error`. The writer may have failed before it reached those
    /// blocks, so `has_unknown_blocks` checks for them.
    #[cold]
    pub fn select_error(&self, error: Error, has_unknown_blocks: impl FnOnce() -> bool) -> Error {
        let field = FieldName::UNKNOWN_BLOCKS;
        let permits_unknown_blocks =
            self.allow_loss || self.is_prevalidated || self.ignored_fields.contains(&field);
        if permits_unknown_blocks || error.lost_field() == Some(field) || !has_unknown_blocks() {
            return error;
        }
        Error::data_loss(field, UNKNOWN_BLOCKS_MESSAGE)
    }
}

/// The non-default values of one field that a writer omitted.
#[derive(Clone, Debug)]
pub struct Omission {
    /// The field, or [`FieldName::UNKNOWN_BLOCKS`]. For an omitted section, the type name is empty
    /// and the field name is the name of the section.
    pub field: FieldName,
    /// The number of omitted values or blocks.
    pub count: u64,
    /// The error that the first occurrence causes if loss is not permitted. It has the section, the
    /// field path, and the version or condition that storing the value requires.
    pub first_error: Error,
}

impl Omission {
    /// The field path of the first occurrence.
    pub fn path(&self) -> String {
        self.first_error.path()
    }
}

impl fmt::Display for Omission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({} omitted)", self.first_error, self.count)
    }
}

/// The omissions of one writer, in order of first occurrence.
///
/// A writer does not track its field path, because that would slow down every write. Instead, the
/// first omission of each field returns an error, which collects the path as it propagates. The
/// writer [registers](Self::register) that error and repeats the write.
#[derive(Debug, Default)]
pub(super) struct OmissionLog(pub Vec<Omission>);

impl OmissionLog {
    /// Adds `count` to the omission of `field`. Returns `false` if `field` is not registered.
    pub fn add_count(&mut self, field: FieldName, count: u64) -> bool {
        let omission = self.0.iter_mut().find(|omission| omission.field == field);
        omission.map(|omission| omission.count += count).is_some()
    }

    /// Permits the loss that `error` reports. Fails with `error` if it names no lost field, or if
    /// that field is already registered.
    pub fn register(&mut self, error: Error) -> Result<()> {
        match error.lost_field() {
            Some(field) if !self.add_count(field, 0) => {
                self.0.push(Omission { field, count: 0, first_error: error });
                Ok(())
            }
            _ => Err(error),
        }
    }

    /// Adds the omissions of a nested writer. `relocate` makes their locations relative to the
    /// outer writer.
    pub fn merge(&mut self, omissions: Vec<Omission>, relocate: impl Fn(Error) -> Error) {
        for omission in omissions {
            if !self.add_count(omission.field, omission.count) {
                self.0.push(Omission { first_error: relocate(omission.first_error), ..omission });
            }
        }
    }

    pub fn save_counts(&self) -> Vec<u64> {
        self.0.iter().map(|omission| omission.count).collect()
    }

    /// Restores the result of [`save_counts`](Self::save_counts). Fields that were registered since
    /// then stay registered, with a count of 0.
    pub fn restore_counts(&mut self, counts: &[u64]) {
        for (index, omission) in self.0.iter_mut().enumerate() {
            omission.count = counts.get(index).copied().unwrap_or(0);
        }
    }
}
