//! Pairs the entries of the metadata section with the records of the functions.
//!
//! No writer repeats a function. If a file does, the nth record gets the nth entry with its key, or
//! else the last one, so the merge sees any conflict between their checksums.

use std::collections::VecDeque;

use hashbrown::HashMap;
use sampleprof_runtime::codec::{Error, ErrorKind, Result};

use crate::storage::FunctionMetadata;

/// Each record that shares an entry decodes the metadata of its inlinees again. Without this limit,
/// the time would be quadratic in the file size.
const MAX_SHARING_RECORDS: usize = 256;

#[derive(Default)]
pub(super) struct MetadataTable {
    /// By key: the current entry, and the number of records that use it.
    current: Vec<Option<(FunctionMetadata, usize)>>,
    /// By key: the entries that follow it.
    repeated: HashMap<usize, VecDeque<FunctionMetadata>>,
}

impl MetadataTable {
    /// Adds an entry for the function whose name or context has the index `key`.
    pub fn insert(&mut self, key: usize, metadata: FunctionMetadata) {
        self.current.resize(self.current.len().max(key + 1), None);
        match &mut self.current[key] {
            Some(_) => self.repeated.entry(key).or_default().push_back(metadata),
            slot => *slot = Some((metadata, 0)),
        }
    }

    /// Returns the entry for the next record with `key`.
    pub fn take_next(&mut self, key: usize) -> Result<Option<FunctionMetadata>> {
        let Some(Some((metadata, use_count))) = self.current.get_mut(key) else {
            return Ok(None);
        };
        if *use_count > 0
            && let Some(next) = self.repeated.get_mut(&key).and_then(VecDeque::pop_front)
        {
            (*metadata, *use_count) = (next, 0);
        }
        *use_count += 1;
        if metadata.has_inlinees && *use_count > MAX_SHARING_RECORDS {
            let message = format_args!(
                "more records of one function share its metadata than the limit of {MAX_SHARING_RECORDS}"
            );
            return Err(
                Error::new(ErrorKind::TooLarge, message).in_section(Some("metadata"), false)
            );
        }
        Ok(Some(*metadata))
    }

    /// Fails if a surplus entry contradicts the checksum that its function was given.
    pub fn check_unused(&self) -> Result<()> {
        let conflicts = self.repeated.iter().filter_map(|(&key, unused)| {
            let (used, _) = self.current[key].filter(|&(_, use_count)| use_count > 0)?;
            let other = unused.iter().find(|metadata| metadata.checksum != used.checksum)?;
            Some((key, used.checksum, other.checksum))
        });
        conflicts.min().map_or(Ok(()), |(key, first, second)| {
            let message = format_args!(
                "one record of the function with index {key} has the conflicting checksums {first} and {second}"
            );
            Err(Error::new(ErrorKind::Malformed, message).in_section(Some("metadata"), false))
        })
    }
}
