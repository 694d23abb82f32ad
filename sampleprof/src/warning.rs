//! Warnings from operations that succeeded. No message names a command-line flag.

use crate::format::Format;

/// A non-fatal condition that should be reported to the user.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Warning {
    /// A sum or product of counts saturated. The message starts with LLVM's wording.
    #[error("{function}{}: Counter overflow; counts saturate at 2^64 - 1", format_remaining_count(*function_count))]
    Overflow {
        /// The first affected function.
        function: String,
        /// The number of affected functions.
        function_count: usize,
    },
    /// The total count of the summary saturated.
    #[error("counter overflow in the summary: its total saturates at 2^64 - 1")]
    SummaryOverflow,
    /// Only some inputs have a flag. The result has it.
    #[error("{with} has the {flag} flag and {without} does not; the result has it")]
    FlagsDiffer {
        /// The flag.
        flag: &'static str,
        /// An input that has it.
        with: String,
        /// An input that lacks it.
        without: String,
    },
    /// The conflict policy discarded records in favor of those with another checksum.
    #[error("checksums conflict in {function}{}: {samples} samples were discarded", format_remaining_count(*function_count))]
    Discarded {
        /// The first affected function.
        function: String,
        /// The number of affected functions.
        function_count: usize,
        /// The total of the discarded records.
        samples: u64,
    },
    /// An input could not be read, and the failure mode permits skipping it.
    #[error("{0}; the input was skipped")]
    Skipped(String),
    /// The output format cannot represent some data, and the rest is valid without it.
    #[error("omitted {description}, which the {format} format cannot represent")]
    UnsupportedByFormat {
        /// The format.
        format: Format,
        /// The omitted data.
        description: String,
    },
    /// The target release of LLVM cannot read some data, and the rest is valid without it.
    #[error("omitted {description}, which LLVM {release} cannot read")]
    UnsupportedByRelease {
        /// The major version of the release.
        release: u32,
        /// The omitted data.
        description: &'static str,
    },
    /// An input in version 3 of GCC's format has data that the output cannot represent.
    #[error("omitted the {0} of functions, which only version 3 of GCC's format stores")]
    OnlyInGcov3(&'static str),
    /// Discriminators that GCC would not look up were replaced by 0.
    #[error("folded discriminators above {maximum} into their lines, each with its highest count")]
    FoldedDiscriminators {
        /// The largest discriminator that was kept.
        maximum: u32,
    },
    /// A write option does not apply to the output format.
    #[error("{option} is ignored: it does not apply to the {format} format")]
    Ignored {
        /// The option.
        option: IgnoredOption,
        /// The format.
        format: Format,
    },
    /// Unrecognized data in an input was dropped, as requested.
    #[error("dropped {0}")]
    DroppedUnknown(String),
    /// The profile has no function with the requested name.
    #[error("no top-level function or context matches {0:?}")]
    NoMatch(String),
    /// The number of hashes that a pattern was not applied to, because their names are unknown.
    #[error("{0} MD5 hashes have no name among the symbols, so no pattern removed them")]
    UnnamedHashes(usize),
    /// The profile has no functions.
    #[error("the profile is empty")]
    Empty,
}

/// A setting of [`WriteOptions`](crate::WriteOptions) that applies only to some formats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message describes its variant")]
pub enum IgnoredOption {
    #[error("the format version")]
    FormatVersion,
    #[error("the gcov version")]
    GcovVersion,
    #[error("the hashing of names")]
    Md5Names,
    #[error("compression")]
    Compression,
    #[error("the split layout")]
    SplitLayout,
    #[error("the indexing of tables")]
    IndexedTables,
    #[error("the hashing of the symbol list")]
    Md5SymbolList,
    #[error("the composite encoding")]
    Composite,
}

fn format_remaining_count(function_count: usize) -> String {
    match function_count {
        ..=1 => String::new(),
        _ => format!(" and {} more", function_count - 1),
    }
}
