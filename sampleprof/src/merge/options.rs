//! The settings of the merge engine.

use std::num::NonZeroU64;

use super::counts::CountPart;

/// The policy for records of one function that have different checksums. Such records count the
/// probes of different code, and are never summed. The policy also applies to static functions in
/// GCC's format that have the same name and different source files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum ChecksumConflict {
    /// Fail.
    #[default]
    Error,
    /// Keep the records with the first checksum, as LLVM does.
    First,
    /// Keep the records with the last checksum.
    Last,
    /// Keep the records with the checksum that has the most samples.
    Hottest,
}

/// How the engine sums its inputs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct EngineOptions {
    pub policy: ChecksumConflict,
    /// The least common denominator of the inputs' weights.
    pub denominator: NonZeroU64,
    /// [`CountPart::Rounded`] for a final result. Any other part makes a partial sum, which keeps
    /// one record per checksum, because a later input can change which of them the policy selects.
    pub part: CountPart,
}

impl EngineOptions {
    pub fn is_partial(&self) -> bool {
        self.part != CountPart::Rounded
    }
}

impl From<ChecksumConflict> for EngineOptions {
    fn from(policy: ChecksumConflict) -> Self {
        Self { policy, denominator: NonZeroU64::MIN, part: CountPart::Rounded }
    }
}
