//! The public profile type, and the dispatch to the reader of each format.

use std::path::Path;

use bytes::Bytes;
use sampleprof_runtime::codec::{self, ErrorKind};
use sampleprof_runtime::summary::Summary;

use super::counters::{self, CounterData, Pass, Variant};
use super::format::Format;
use super::{indexed, raw, text};
use crate::error::Result;
use crate::io::read_file;

/// The counts of an instrumented program.
#[derive(Clone, Debug)]
pub struct Profile {
    format: Format,
    data: CounterData,
}

impl Profile {
    /// Reads a file in any [`Format`]. `-` is standard input.
    ///
    /// # Errors
    /// Fails if the file is unreadable, corrupt or of another kind. The error includes the path,
    /// and the offset or line of corrupt data.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        read_profile(read_file(path.as_ref())?).map_err(|error| error.in_file(path))
    }

    /// Like [`open`](Self::open), but reads from memory.
    pub fn from_bytes(bytes: impl Into<Bytes>) -> Result<Self> {
        read_profile(bytes.into())
    }

    /// The format of the input.
    pub fn format(&self) -> Format {
        self.format
    }

    /// How the program was instrumented.
    pub fn variant(&self) -> Variant {
        self.data.variant
    }

    /// The counts of each function of `pass`, in file order. A front-end profile ignores `pass`.
    pub fn functions(&self, pass: Pass) -> impl Iterator<Item = &[u64]> {
        counters::select_functions(&self.data, pass)
    }

    /// Summarizes the counts of `pass`. `cutoffs` are fractions of the total, in millionths.
    pub fn summary_at(&self, cutoffs: &[u32], pass: Pass) -> Summary {
        counters::compute_summary(&self.data, cutoffs, pass)
    }

    /// The summary that an indexed file stores, from which a compiler derives its thresholds.
    pub fn stored_summary(&self, pass: Pass) -> Option<&Summary> {
        counters::find_stored_summary(&self.data, pass)
    }
}

pub(crate) fn read_if_instrumentation(bytes: &Bytes, path: &Path) -> Result<Option<Profile>> {
    let profile = Format::detect(bytes).map(|_| read_profile(bytes.clone()));
    profile.transpose().map_err(|error| error.in_file(path))
}

fn read_profile(bytes: Bytes) -> Result<Profile> {
    let format = Format::detect(&bytes)
        .ok_or_else(|| codec::Error::new(ErrorKind::BadMagic, "not an instrumentation profile"))?;
    let mut data = CounterData::default();
    match format {
        Format::Raw => raw::read_counters(&bytes, &mut data)?,
        Format::Indexed => indexed::read_counters(bytes, &mut data)?,
        Format::Text => text::read_counters(&bytes, &mut data)?,
    }
    Ok(Profile { format, data })
}
