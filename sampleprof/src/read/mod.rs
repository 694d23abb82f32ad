//! Detects the format of a file, and converts its contents to unmerged profiles.

pub(crate) mod binary;
pub(crate) mod dialect;
mod expansion;
mod features;
mod gcc;
mod legacy;
mod metadata;
mod options;
mod parsed_file;
mod trailing_bytes;

pub(crate) use features::{has_flat_lines, list_features};
pub(crate) use legacy::is_unindented;
pub use options::ReadOptions;
pub(crate) use options::Validation;
pub(crate) use parsed_file::{ParsedFile, open_extensible, read_unmerged_profiles};
pub(crate) use trailing_bytes::check_trailing_bytes;
#[cfg(feature = "cli")]
pub(crate) use {expansion::derive_limits, parsed_file::describe_foreign_format};
