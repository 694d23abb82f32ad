//! The errors of this crate. No message names a command-line flag: the CLI appends its own hints.

use std::io;
use std::path::{Path, PathBuf};

use sampleprof_runtime::codec::{self, Limit, Limits};
use sampleprof_runtime::pruning;

use crate::format::Format;

/// The result of an operation on profiles.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The reason that an operation failed. Each message includes those of the errors that it wraps.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An error in a file.
    #[error("{}:{}{error}", path.display(), if error.starts_with_line() { "" } else { " " })]
    File {
        /// The file.
        path: PathBuf,
        /// The error.
        error: Box<Error>,
    },
    /// A read or write failed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The size or modification time of an input changed after it was opened.
    #[error("the file was modified while it was being read")]
    InputChanged,
    /// Binary data does not conform to its spec.
    #[error(transparent)]
    Binary(#[from] codec::Error),
    /// A line of text is invalid.
    #[error("{line}: {message}")]
    Text {
        /// The 1-based line number.
        line: usize,
        /// The description of the error.
        message: String,
    },
    /// A text input contains NUL bytes.
    #[error("expected text, and found NUL bytes; if it is UTF-16, save it as UTF-8")]
    NotText,
    /// An input is not a sample profile. The message starts with LLVM's wording.
    #[error("Unrecognized sample profile encoding format: {0}")]
    Unrecognized(String),
    /// An input is not an instrumentation profile.
    #[error("not an instrumentation profile")]
    NotInstrumentation,
    /// A profile has no functions, and the operation requires some.
    #[error("the profile is empty")]
    Empty,
    /// An ext-binary file continues after its last section.
    #[error("offset {offset}: {size} bytes follow the end of the profile")]
    TrailingBytes {
        /// The offset at which the profile ends.
        offset: u64,
        /// The number of bytes after it.
        size: u64,
    },
    /// Text, or a profile that an operation builds, exceeds one of its [`Limits`]. Binary data that
    /// does is an [`Error::Binary`]; [`Error::limit`] covers both.
    #[error("{}{description}", line.map_or_else(String::new, |line| format!("{line}: ")))]
    LimitExceeded {
        /// The limit.
        limit: Limit,
        /// The 1-based line number, in text.
        line: Option<usize>,
        /// The value that exceeds the limit.
        description: String,
    },
    /// An input exceeds [`ReadOptions::max_expansion`](crate::ReadOptions::max_expansion).
    #[error(
        "{description}; an input of {input_size} bytes may not unpack or expand that far under the expansion limit of {ratio}"
    )]
    ExpansionLimit {
        /// The configured ratio.
        ratio: u64,
        /// The size of the input in bytes.
        input_size: u64,
        /// The expanded data that exceeds the limit.
        description: String,
    },

    /// Two profiles of different kinds cannot be merged.
    #[error("{with} has {kind} and {without} does not, so they cannot be combined")]
    Incompatible {
        /// The property that only one of them has.
        kind: ProfileKind,
        /// The profile that has it.
        with: String,
        /// The profile that lacks it.
        without: String,
    },
    /// Two profiles of different kinds cannot be compared.
    #[error("{with} has {kind} and {without} does not, so they cannot be compared")]
    Incomparable {
        /// The property that only one of them has.
        kind: ProfileKind,
        /// The profile that has it.
        with: String,
        /// The profile that lacks it.
        without: String,
    },
    /// The profile has pseudo-probes, and the IR that it is matched against has none.
    #[error(
        "the profile is probe-based, but the IR has no pseudo-probes; compile with -fpseudo-probe-for-profiling"
    )]
    IrWithoutProbes,
    /// The IR has pseudo-probes, and the profile that is matched against it has none.
    #[error(
        "the IR has pseudo-probes, but the profile is line-based; compile without -fpseudo-probe-for-profiling"
    )]
    IrWithProbes,
    /// Two records of one function were sampled from different code.
    #[error(
        "function {function} has checksum {} in {} and {} in {}, so its counts cannot be added",
        checksums[0], inputs[0], checksums[1], inputs[1]
    )]
    ChecksumConflict {
        /// The function, and the function that it is inlined into.
        function: String,
        /// The two checksums.
        checksums: [u64; 2],
        /// An input that has each checksum.
        inputs: [String; 2],
    },
    /// GCC profiles have two static functions with the same name.
    #[error(
        "function {function} is from {} in {} and from {} in {}, so its counts cannot be added",
        source_files[0], inputs[0], source_files[1], inputs[1]
    )]
    SourceFileConflict {
        /// The function, and the function that it is inlined into.
        function: String,
        /// The two source files.
        source_files: Box<[String; 2]>,
        /// An input that has each source file.
        inputs: [String; 2],
    },
    /// An operation would turn a call site into a line whose offset exceeds 16 bits.
    #[error("the result would have a line at an offset that only an inlined call may have: {}", .0.message())]
    LineOffsetOutOfRange(codec::Error),
    /// The total count is 0 or has overflowed, so no scale factor reaches the requested total.
    #[error("only a profile with 1 to 2^64 - 1 samples can be normalized")]
    CannotNormalize,

    /// The output format cannot represent data without which a compiler would misread the profile.
    #[error("the {format} format cannot represent {data}")]
    UnsupportedByFormat {
        /// The format.
        format: Format,
        /// The data.
        data: UnsupportedData,
    },
    /// The target release of LLVM would reject or misread data that cannot be omitted.
    #[error("LLVM {release} cannot read {description}")]
    UnsupportedByRelease {
        /// The major version of the release.
        release: u32,
        /// The data.
        description: String,
    },
    /// No output format was selected, and the default one cannot represent all data.
    #[error(
        "no output format was selected, and the default {format} format would omit {description}"
    )]
    DefaultFormatOmits {
        /// The default format.
        format: Format,
        /// The data.
        description: String,
    },
    /// An input has a hashed symbol list, and the options did not request one for the output.
    #[error("the symbol list has MD5 hashes, which no released LLVM reads")]
    HashedSymbolList,
    /// Writing would discard a part of an input that this version does not recognize.
    #[error("writing would discard {0}")]
    UnknownData(String),
    /// Indexed tables were requested for a profile whose names are not hashed.
    #[error("indexed tables require MD5 names")]
    IndexedTablesWithoutMd5,
    /// Composite sections were requested in a format version that predates them.
    #[error("composite sections need version {required_version}")]
    CompositeVersion {
        /// The first version that has composite sections.
        required_version: u64,
    },
    /// A custom section has the type of a standard section.
    #[error("a custom section cannot have type {kind}, that of {name}")]
    ReservedSectionKind {
        /// The section type.
        kind: u64,
        /// The name of the standard section.
        name: &'static str,
    },
    /// No function fits in the size limit.
    #[error("size limit of {limit} bytes is below the minimum output size of {minimum_size} bytes")]
    TooSmallLimit {
        /// The limit in bytes.
        limit: u64,
        /// The size of the smallest output that the strategy produces.
        minimum_size: u64,
    },
    /// A custom pruning strategy failed.
    #[error("{0}")]
    Strategy(pruning::Failure),

    /// A weight is not a positive number.
    #[error("the weight `{0}` is not a positive number such as 3, 0.25 or 1/3")]
    InvalidWeight(String),
    /// A weighted input is not of the form `WEIGHT,PATH`.
    #[error("expected `WEIGHT,PATH` but found `{0}`")]
    InvalidWeightedInput(String),
    /// A pattern is not a valid regular expression.
    #[error(transparent)]
    InvalidPattern(regex::Error),
    /// A pattern needs the text of names of which the profile has only MD5 hashes.
    #[error(
        "the pattern `{0}` cannot be matched against MD5 hashes; give whole names, as in `parse|scan`"
    )]
    PatternOnHashes(String),
    /// A release of LLVM is outside the supported range.
    #[error("LLVM {release} is not a known release (known: {oldest} to {newest})")]
    UnknownRelease {
        /// The requested major version.
        release: u32,
        /// The oldest supported major version.
        oldest: u32,
        /// The newest supported major version.
        newest: u32,
    },
    /// A version of GCC's format is not supported.
    #[error("version {0} of GCC's format is not supported (supported: 407, 1, 2, 3)")]
    UnknownGcovVersion(String),
    /// A requested percentile is above the summary's last cutoff.
    #[error(transparent)]
    Percentile(sampleprof_runtime::summary::PercentileOutOfRange),
    /// No function matches a search string.
    #[error("no function matches {0:?}")]
    FunctionNotFound(String),
    /// Several functions match a search string equally well.
    #[error(
        "{match_count} functions match {query:?}; use a linkage name to select one. The hottest are:\n  {}",
        hottest.join("\n  ")
    )]
    AmbiguousFunction {
        /// The search string.
        query: String,
        /// The number of matches.
        match_count: usize,
        /// The linkage name and the demangled name of the hottest matches.
        hottest: Vec<String>,
    },
    /// The spec interpreter failed.
    #[cfg(feature = "interpret")]
    #[error(transparent)]
    Interpreter(sampleprof_codegen::interpret::Error),
}

/// A property that either all or none of the profiles in an operation must have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ProfileKind {
    /// Functions are keyed by calling context.
    #[error("contexts")]
    Contexts,
    /// Locations are pseudo-probe ids.
    #[error("pseudo-probes")]
    Probes,
    /// Discriminators have flow-sensitive bits.
    #[error("flow-sensitive discriminators")]
    FsDiscriminators,
}

/// Data that some formats can neither represent nor safely omit.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum UnsupportedData {
    /// Calling contexts.
    #[error("contexts")]
    Contexts,
    /// Calling contexts, if the split layout is requested.
    #[error("contexts in the split layout")]
    ContextsInSplitLayout,
    /// Calling contexts, if indexed tables are requested.
    #[error("contexts in indexed tables")]
    ContextsInIndexedTables,
    /// Pseudo-probe checksums.
    #[error("pseudo-probe checksums")]
    Probes,
    /// Names of which only the MD5 hash is known.
    #[error("MD5 names")]
    Md5Names,
    /// Inlinees, in version 100.
    #[error("inlinees in version 100")]
    InlineesInVersion100,
    /// Counts above 32 bits, in version 100.
    #[error("counts of 2^32 or more in version 100")]
    LargeCountsInVersion100,
    /// A total that overflows GCC's signed counters.
    #[error("counts that sum to 2^63 or more")]
    LargeTotal,
    /// A location, as text, whose line offset exceeds 16 bits.
    #[error("the location {0}, whose line offset is above 65535")]
    Location(String),
    /// A name, quoted, that the text parser would read differently.
    #[error("the name {0}, which would read back as something else")]
    Name(String),
}

impl Error {
    /// Attaches the path of the file that caused the error, unless it has a path already.
    #[must_use]
    pub fn in_file(self, path: impl AsRef<Path>) -> Self {
        match self {
            Self::File { .. } => self,
            error => Self::File { path: path.as_ref().into(), error: error.into() },
        }
    }

    /// The error without its file path.
    pub fn inner_error(&self) -> &Self {
        match self {
            Self::File { error, .. } => error,
            error => error,
        }
    }

    /// The field of [`Limits`] that the data exceeds, if that is the cause.
    pub fn limit(&self) -> Option<Limit> {
        match self.inner_error() {
            Self::LimitExceeded { limit, .. } => Some(*limit),
            Self::Binary(error) => error.limit(),
            _ => None,
        }
    }

    /// Creates the error for a `line` of text that exceeds `limit`.
    #[cold]
    pub(crate) fn text_limit(line: usize, limit: Limit, limits: &Limits) -> Self {
        let description = match limit {
            Limit::Depth => format!("inlinees nest deeper than the limit of {}", limits.depth),
            Limit::StringBytes => {
                format!("a name is longer than the limit of {} bytes", limits.string_bytes)
            }
            _ => format!("more elements than the limit of {}", limits.list_elements),
        };
        Self::LimitExceeded { limit, line: Some(line), description }
    }

    /// Adds `line_count` to the line number, for text that was parsed from the middle of a file.
    pub(crate) fn after_lines(mut self, line_count: usize) -> Self {
        if let Self::Text { line, .. } | Self::LimitExceeded { line: Some(line), .. } = &mut self {
            *line += line_count;
        }
        self
    }

    fn starts_with_line(&self) -> bool {
        matches!(self, Self::Text { .. } | Self::LimitExceeded { line: Some(_), .. })
    }
}
