//! The options with which profiles are passed to the generated writers.
//!
//! Each list names the fields that a writer may omit without a report. Any other field that the
//! output cannot store is an error, so a field that is added to a spec is never dropped silently.

use sampleprof_runtime::codec::{FieldName, Limits, WriteOptions};

/// For the encoded functions of a profile in memory.
pub(crate) const IGNORED_IN_MEMORY: &[FieldName] = &[
    // Inlinees have a head count only until version 101, and no compiler uses it.
    FieldName::new("Function", "head"),
    // The profile's metadata records these when it is read, and writing it then requires consent.
    FieldName::UNKNOWN_BLOCKS,
];

/// For LLVM's formats. Legalization has already reported any profile data among these.
const IGNORED_IN_LLVM_FILES: &[FieldName] = &[
    FieldName::new("Function", "inlinees"),
    FieldName::new("Function", "checksum"),
    FieldName::new("Function", "attributes"),
    FieldName::new("Function", "vtables"),
    FieldName::new("Function", "head"),
    FieldName::new("RawBinary", "summary"),
    FieldName::UNKNOWN_BLOCKS,
];

/// For GCC's format, which has these fields since version 3.
pub(crate) const IGNORED_IN_GCC_FILES: &[FieldName] = &[
    FieldName::new("Symbol", "file"),
    FieldName::new("Function", "timestamp"),
    FieldName::new("AutoFdo", "files"),
    FieldName::new("AutoFdo", "summary"),
];

/// Returns the options for data whose tables are sorted and whose references are valid, as those of
/// a profile are by construction.
///
/// No size is limited: sizes were checked on input, and merging may since have exceeded the limits.
pub(crate) const fn create_codec_options(
    ignored_fields: &'static [FieldName],
    depth_limit: u32,
) -> WriteOptions {
    WriteOptions {
        limits: Some(Limits { depth: depth_limit, ..Limits::NONE }),
        allow_loss: false,
        ignored_fields,
        is_prevalidated: true,
    }
}

/// The options for LLVM's formats.
pub(crate) const LLVM_CODEC_OPTIONS: WriteOptions =
    create_codec_options(IGNORED_IN_LLVM_FILES, u32::MAX);
