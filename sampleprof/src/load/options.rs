//! The options for merging inputs.

use crate::merge::ChecksumConflict;
use crate::read::ReadOptions;
use crate::transform::Remapping;

/// Options for [`merge`](crate::merge()).
#[derive(Clone, Debug, Default)]
pub struct MergeOptions {
    /// The options for reading each input.
    pub read: ReadOptions,
    /// The policy for records of one function that have different checksums.
    pub checksum_conflict: ChecksumConflict,
    /// The policy for an input that is corrupt or not a profile.
    pub failure_mode: FailureMode,
    /// A remapping that is applied to each input as it is read.
    pub remapping: Option<Remapping>,
}

impl From<ChecksumConflict> for MergeOptions {
    fn from(checksum_conflict: ChecksumConflict) -> Self {
        Self { checksum_conflict, ..Self::default() }
    }
}

/// The policy for an input that is corrupt or not a profile. A missing file, or text with a syntax
/// error after its first line, always fails the merge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum FailureMode {
    /// Fail if any input is invalid.
    #[default]
    Any,
    /// Skip invalid inputs with a warning, and fail if all inputs are invalid.
    All,
    /// Skip invalid inputs with a warning.
    Warn,
}

impl From<ReadOptions> for MergeOptions {
    fn from(read: ReadOptions) -> Self {
        Self { read, ..Self::default() }
    }
}
