//! Detects the format of a file from its contents, and dispatches to the reader of that format.

use std::ops::Range;

use bytes::Bytes;
use sampleprof_runtime::codec::Limits;
use sampleprof_runtime::summary::Summary;

use super::legacy::{self, is_unindented};
use super::options::{ReadOptions, Validation};
use super::trailing_bytes::{check_trailing_bytes, find_trailing_bytes};
use super::{binary, dialect, expansion, gcc};
use crate::codecs::gcc::AutoFdo;
use crate::codecs::llvm::{CompactBinary, ExtBinary, RawBinary, section};
use crate::codecs::{convert_gcc_summary, convert_llvm_summary};
use crate::error::{Error, Result};
use crate::format::Format;
use crate::io::{FileContents, PREFIX_BYTES};
use crate::storage::UnmergedProfile;
use crate::{instrumentation, text};

/// Reads `contents`. The result has several elements if the file has several name tables, or is
/// text that several threads parsed.
///
/// A binary file is cached in `contents`, so it can be validated later without reading it again.
pub(crate) fn read_unmerged_profiles(
    contents: &mut FileContents,
    options: &ReadOptions,
    validation: Validation,
) -> Result<Vec<UnmergedProfile>> {
    let mut buffer = Vec::new();
    let prefix = contents.read_range(0..PREFIX_BYTES, &mut buffer)?;
    let complete_lines = &prefix[..memchr::memrchr(b'\n', prefix).unwrap_or(0)];
    let mut profiles = if text::is_text_profile(complete_lines) {
        read_text_dialects(contents, complete_lines, &options.limits)?
    } else {
        let bytes = contents.read_all()?;
        *contents = FileContents::Memory(bytes.clone());
        let profiles = ParsedFile::new(&bytes, options)?.to_unmerged_profiles(
            options,
            bytes.len(),
            validation,
        );
        profiles.map_err(|error| expansion::explain_error(error, &bytes, options))?
    };
    profiles.iter_mut().for_each(|unmerged| options.apply_to(unmerged));
    Ok(profiles)
}

/// Parses text, and retries in the unindented legacy format if that fails.
fn read_text_dialects(
    contents: &FileContents,
    prefix: &[u8],
    limits: &Limits,
) -> Result<Vec<UnmergedProfile>> {
    text::read_text(contents, prefix, limits).or_else(|error| {
        let text = contents.read_all()?;
        if !is_unindented(&text) {
            return Err(error);
        }
        let indented = Bytes::from(legacy::indent_sample_lines(&text));
        text::read_text(&FileContents::Memory(indented.clone()), &indented, limits)
    })
}

/// A file with a detected format and dialect, as the type of its generated reader.
#[derive(Debug)]
pub(crate) enum ParsedFile {
    Extensible(ExtBinary),
    Raw(RawBinary),
    Compact(CompactBinary),
    Gcc(AutoFdo),
    Text(Bytes),
}

impl ParsedFile {
    pub fn new(bytes: &Bytes, options: &ReadOptions) -> Result<Self> {
        let limits = &options.limits;
        Ok(if text::is_text_profile(bytes) {
            Self::Text(bytes.clone())
        } else if ExtBinary::matches(bytes) {
            Self::Extensible(open_extensible(bytes, options)?)
        } else if RawBinary::matches(bytes) {
            Self::Raw(dialect::open_raw(bytes, limits)?)
        } else if CompactBinary::matches(bytes) {
            Self::Compact(dialect::open_compact(bytes, limits)?)
        } else if AutoFdo::matches(bytes) && !gcc::is_text(bytes) {
            Self::Gcc(
                dialect::open_gcc(bytes, limits)
                    .map_err(|error| gcc::explain_version_error(error, bytes))?,
            )
        } else if let Some(format) = instrumentation::Format::detect(bytes) {
            return Err(Error::Unrecognized(format!(
                "it is an instrumentation profile in the {format} format, of which sampleprof reads \
                 only the summary; use llvm-profdata for the rest"
            )));
        } else if let Some(message) = describe_foreign_format(bytes) {
            return Err(Error::Unrecognized(message.into()));
        } else {
            Self::Text(bytes.clone())
        })
    }

    pub fn format(&self) -> Format {
        match self {
            Self::Extensible(_) => Format::ExtBinary,
            Self::Raw(_) => Format::RawBinary,
            Self::Compact(_) => Format::CompactBinary,
            Self::Gcc(_) => Format::Gcc,
            Self::Text(_) => Format::Text,
        }
    }

    pub fn stored_summary(&self) -> Result<Option<Summary>> {
        let summary = match self {
            Self::Extensible(file) => {
                let last = file.directory.all::<section::Summary>().last();
                return Ok((last.transpose()?)
                    .map(|(_, last)| convert_llvm_summary(&last.summary, &last.arena)));
            }
            Self::Raw(file) => convert_llvm_summary(&file.summary, &file.arena),
            Self::Compact(file) => convert_llvm_summary(&file.summary, &file.arena),
            Self::Gcc(file) => convert_gcc_summary(&file.summary, &file.arena),
            Self::Text(_) => Summary::default(),
        };
        // In a version without a summary, the field has its default value.
        Ok((!summary.cutoffs.is_empty()).then_some(summary))
    }

    fn to_unmerged_profiles(
        &self,
        options: &ReadOptions,
        file_size: usize,
        validation: Validation,
    ) -> Result<Vec<UnmergedProfile>> {
        let limits = &options.limits;
        Ok(match self {
            Self::Extensible(file) => {
                let max_rows = expansion::compute_max_elements(options, file_size);
                let mut profiles = binary::convert_extensible(file, max_rows, validation)?;
                let trailing = find_trailing_bytes(file, file_size);
                let trailing = trailing.map(|Range { start, end }| {
                    format!("the {} trailing bytes at offset {start}", end - start)
                });
                profiles[0].metadata.unknown_data.extend(trailing);
                profiles
            }
            Self::Raw(file) if !file.spelled_functions.bytes().is_empty() => {
                vec![legacy::convert_version_100(&file.spelled_functions, limits)?]
            }
            Self::Raw(file) => {
                vec![binary::convert_unsectioned(
                    &file.names,
                    &file.functions,
                    &file.summary,
                    file_size,
                )?]
            }
            Self::Compact(file) => {
                vec![binary::convert_unsectioned(
                    &file.names,
                    &file.functions,
                    &file.summary,
                    file_size,
                )?]
            }
            Self::Gcc(file) => vec![gcc::convert_file(file, limits)?],
            Self::Text(text) => {
                read_text_dialects(&FileContents::Memory(text.clone()), text, limits)?
            }
        })
    }
}

/// Reads the directory of an ext-binary file, and checks the file's size against it.
pub(crate) fn open_extensible(bytes: &Bytes, options: &ReadOptions) -> Result<ExtBinary> {
    let file = dialect::open_extensible(bytes, &expansion::derive_limits(options, bytes.len()));
    let file = file.map_err(|error| expansion::explain_error(error, bytes, options))?;
    check_trailing_bytes(&file, bytes.len(), options).map(|()| file)
}

/// Returns an error message if `bytes` have a file type that is often confused with a profile.
pub(crate) fn describe_foreign_format(bytes: &[u8]) -> Option<&'static str> {
    Some(match bytes {
        [0x1f, 0x8b, ..]
        | [0xfd, b'7', b'z', b'X', ..]
        | [0x28, 0xb5, 0x2f, 0xfd, ..]
        | [b'B', b'Z', b'h', _, 0x31, 0x41, 0x59, ..] => {
            "it is compressed; unpack it first, or pass it through a pipe"
        }
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => "it is UTF-16 text; save it as UTF-8",
        _ if bytes.starts_with(b"\x81rforpm\xff") => {
            "it is a memory profile, which only llvm-profdata handles"
        }
        _ if bytes.starts_with(b"PERFILE2") => "it is perf data; convert it with llvm-profgen",
        _ => return None,
    })
}
