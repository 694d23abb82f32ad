//! Detects the dialect of a file: a layout that changed without a new version number or flag.
//!
//! Each dialect is an `option` in the spec. It is selected by the header, and by whether the whole
//! file decodes with it. A file that is valid in two dialects is rejected.

use bytes::Bytes;
use sampleprof_runtime::codec::{self, Content, ErrorKind, Form, Limits, Stream};

use crate::codecs::NameId;
use crate::codecs::gcc::{self, AutoFdo};
use crate::codecs::llvm::{CompactBinary, ExtBinary, Function, RawBinary, Scope, Section, section};
use crate::error::{Error, Result};

pub(super) fn open_raw(bytes: &Bytes, limits: &Limits) -> Result<RawBinary> {
    let read = |without_inlinees| {
        let scope = Scope { without_inlinees, ..Scope::default() };
        let file = RawBinary::read_with(bytes.clone(), scope, limits)?;
        (file.spelled_functions).for_each::<codec::Error>(|_, _| Ok(()))?;
        codec::Result::Ok(file)
    };
    match read(true) {
        Ok(file) if file.spelled_functions.bytes().is_empty() => Ok(file),
        Ok(_) if read(false).is_ok() => {
            Err(create_ambiguity_error("it can be read as version 100 with inlinees, and without"))
        }
        Ok(file) => Ok(file),
        Err(first_error) => {
            Ok(read(false).map_err(|second_error| select_later_error(first_error, second_error))?)
        }
    }
}

pub(super) fn open_compact(bytes: &Bytes, limits: &Limits) -> Result<CompactBinary> {
    let read = |without_offsets| {
        let scope = Scope { without_offsets, ..Scope::default() };
        CompactBinary::read_with(bytes.clone(), scope, limits)
    };
    // Decoded as functions, the table's offset field yields empty functions that the summary does
    // not count. So a file with a corrupt offset table is not accepted as one without a table.
    let is_valid = |file: &CompactBinary| {
        collect_name_ids([&file.functions])
            .is_ok_and(|name_ids| name_ids.len() as u64 == file.summary.functions)
    };
    Ok(read(false).or_else(|error| read(true).ok().filter(is_valid).ok_or(error))?)
}

pub(super) fn open_extensible(bytes: &Bytes, limits: &Limits) -> Result<ExtBinary> {
    let read = |scope| ExtBinary::read_with(bytes.clone(), scope, limits);
    let file = read(Scope::default())?;
    if has_section::<section::Contexts>(&file) || file.scope.version != Scope::default().version {
        return Ok(file);
    }
    if file.scope.summary_context {
        return Ok(read(Scope { named_contexts: true, ..Scope::default() })?);
    }
    if !file.scope.metadata_checksums && !file.scope.metadata_attributes {
        return Ok(file);
    }
    // Every writer emits one metadata entry per function, and the same bytes cannot decode to that
    // number of entries both with and without inlinee counts.
    let shallow = read(Scope { shallow_metadata: true, ..Scope::default() })?;
    match has_complete_metadata(&shallow) {
        Ok(true) => Ok(shallow),
        _ if !is_llvm12_layout(&file) => Ok(file),
        shallow_result => match (shallow_result, has_complete_metadata(&file)) {
            (_, Ok(true)) => Ok(file),
            (Err(error), _) => Err(error.into()),
            (_, Err(_)) => Ok(shallow),
            _ => Err(create_ambiguity_error(
                "its metadata can be read as LLVM 13 wrote it, and as LLVM 14 did",
            )),
        },
    }
}

pub(super) fn open_gcc(bytes: &Bytes, limits: &Limits) -> Result<AutoFdo> {
    let read = |(padded_strings, without_timestamps, without_summary)| {
        let scope = gcc::Scope {
            padded_strings,
            without_timestamps,
            without_summary,
            ..gcc::Scope::default()
        };
        AutoFdo::read_with(bytes.clone(), scope, limits)
    };
    // The tag of the module section shows that the bytes before it were decoded correctly. Only the
    // default dialect may omit that section.
    let is_valid = |file: &AutoFdo| {
        let first = file.arena[file.trailers].first();
        first.is_some_and(|first| first.tag == gcc::Trailer::MODULES)
    };
    let default = read((false, false, false));
    if default.as_ref().is_ok_and(is_valid) {
        return Ok(default?);
    }
    let alternatives = [(true, false, false), (false, true, false), (false, true, true)];
    let alternative = alternatives.into_iter().flat_map(read).find(is_valid);
    Ok(alternative.map_or(default, Ok)?)
}

/// Whether the sections are those that LLVM 12 and 13 write by default.
pub(crate) fn is_llvm12_layout(file: &ExtBinary) -> bool {
    has_section::<section::Metadata>(file)
        && !has_section::<section::Contexts>(file)
        && !has_split_layout(file)
        && file.scope.version == Scope::default().version
}

pub(crate) fn has_split_layout(file: &ExtBinary) -> bool {
    file.directory.entries().any(|entry| entry.flags & Section::FLAT != 0)
}

pub(crate) fn has_section<C: Content<Section>>(file: &ExtBinary) -> bool {
    file.directory.entries().any(|entry| entry.kind == C::KIND)
}

/// Whether the metadata has exactly one entry for each top-level function.
fn has_complete_metadata(file: &ExtBinary) -> codec::Result<bool> {
    let metadata = file.directory.all::<section::Metadata>();
    let metadata = metadata.collect::<codec::Result<Vec<_>>>()?;
    let metadata_names = collect_name_ids(metadata.iter().map(|(_, section)| &section.functions))?;
    let profiles = file.directory.all::<section::Profiles>();
    let profiles = profiles.collect::<codec::Result<Vec<_>>>()?;
    Ok(metadata_names == collect_name_ids(profiles.iter().map(|(_, section)| &section.functions))?)
}

/// Returns the sorted name ids of the records in `streams`.
fn collect_name_ids<'a, F: Form<Row = Function> + 'a>(
    streams: impl IntoIterator<Item = &'a Stream<F>>,
) -> codec::Result<Vec<NameId>> {
    let mut name_ids = Vec::new();
    for stream in streams {
        stream.for_each::<codec::Error>(|record, _| {
            name_ids.push(record.row.name);
            Ok(())
        })?;
    }
    name_ids.sort_unstable();
    Ok(name_ids)
}

/// Returns the error with the larger offset, whose dialect is the more likely one.
fn select_later_error(first: codec::Error, second: codec::Error) -> codec::Error {
    if second.offset() > first.offset() { second } else { first }
}

fn create_ambiguity_error(reason: &str) -> Error {
    let message = format_args!("the file is ambiguous: {reason}");
    codec::Error::new(ErrorKind::Malformed, message).into()
}
