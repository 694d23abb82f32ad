//! Reads one function of an ext-binary file through its offset table, without reading the others.

use std::iter;
use std::ops::Range;

use bytes::Bytes;
use sampleprof_runtime::codec::{self, Content, Name, Stream};
use sampleprof_runtime::hooks::md5;

use crate::codecs::NameId;
use crate::codecs::llvm::{Arena, ExtBinary, Function, Scope, form, section};
use crate::error::Result;
use crate::io::{FileContents, PREFIX_BYTES};
use crate::merge::ChecksumConflict;
use crate::profile::{Draft, Profile};
use crate::read::{ReadOptions, binary, check_trailing_bytes, dialect, open_extensible};
use crate::text;

/// A lookup in a file that [is searchable](is_searchable).
pub(super) struct FunctionLookup<'a> {
    pub contents: &'a FileContents,
    pub options: &'a ReadOptions,
    /// The result of [`read_tables`].
    pub tables: &'a ExtBinary,
}

impl FunctionLookup<'_> {
    /// Returns a profile with only the function `name`, or an empty one if there is none. Returns
    /// `None` if the function has several metadata entries, which only a full read can resolve.
    pub fn find_function(&self, name: Name) -> Result<Option<Profile>> {
        let file = self.tables;
        let mut draft = Draft::with_limits(self.options.limits);
        *draft.flags() = binary::convert_flags(&file.scope);
        draft.metadata_mut().has_gcc_discriminators = file.scope.summary_gcc_discriminators;
        let mut arena = Arena::default();
        if let Some(names) = file.names_table()?
            && let Some(id) = names.find(name, md5::digest)
            && let Some(mut function) = self.read_record(id, &mut arena)?
        {
            let mut entries = Vec::new();
            for metadata in file.directory.all::<section::Metadata>() {
                let stream = &metadata?.1.functions;
                stream.for_each::<codec::Error>(|record, _| {
                    entries.extend((record.row.name == id).then_some((stream, record.span.start)));
                    Ok(())
                })?;
            }
            match entries[..] {
                [] => {}
                [(stream, start)] => {
                    function.apply_metadata(&stream.read_at(start, &mut arena)?.row, &mut arena);
                }
                _ => return Ok(None),
            }
            arena.remap_names(|id| draft.name(names.get(id)));
            function.name = draft.name(names.get(id));
            draft.push(&function, &arena)?;
        }
        let mut unmerged = draft.into_unmerged();
        self.options.apply_to(&mut unmerged);
        unmerged.into_profile(ChecksumConflict::Error).map(Some)
    }

    /// Decodes the record that the offset table lists for `name`.
    fn read_record(&self, name: NameId, arena: &mut Arena) -> Result<Option<Function>> {
        let directory = &self.tables.directory;
        for offsets in directory.all::<section::Offsets>() {
            let (offsets_index, offsets) = offsets?;
            let Some(offset) = offsets.index.offset_of(name.index() as u32) else {
                continue;
            };
            for profiles in directory.all::<section::Profiles>() {
                let (index, profiles) = profiles?;
                if directory.group(index) == directory.group(offsets_index)
                    && !directory.is_packed(index)
                {
                    let mut range = get_byte_range(directory.entry(index));
                    range.start = range.start.saturating_add(offset as usize).min(range.end);
                    return self.read_record_at(range, *profiles.functions.scope(), name, arena);
                }
            }
        }
        Ok(self.tables.find_function_by_name(name, arena)?)
    }

    /// Decodes the record at the start of `range`. Its size is not stored, so the window grows.
    fn read_record_at(
        &self,
        range: Range<usize>,
        scope: Scope,
        name: NameId,
        arena: &mut Arena,
    ) -> Result<Option<Function>> {
        let (mut window_bytes, mut buffer) = (PREFIX_BYTES, Vec::new());
        loop {
            let end = range.end.min(range.start.saturating_add(window_bytes));
            let window =
                Bytes::copy_from_slice(self.contents.read_range(range.start..end, &mut buffer)?);
            let stream = Stream::<form::Function>::from_bytes(window, scope, self.options.limits);
            arena.clear();
            match stream.fetch(0, name, |function| function.name, arena) {
                Ok(function) => return Ok(Some(function)),
                Err(_) if end < range.end => window_bytes = window_bytes.saturating_mul(8),
                // Retry on the whole file, so that the error has a file offset and a section.
                Err(_) => {
                    arena.clear();
                    let file = open_extensible(&self.contents.read_all()?, self.options)?;
                    return Ok(file.find_function_by_name(name, arena)?);
                }
            }
        }
    }
}

/// Reads the header and the directory, if `contents` is ext-binary.
pub(super) fn read_directory(
    contents: &FileContents,
    options: &ReadOptions,
) -> Result<Option<ExtBinary>> {
    let mut buffer = Vec::new();
    let prefix = contents.read_range(0..PREFIX_BYTES, &mut buffer)?;
    if !ExtBinary::matches(prefix) || text::is_text_profile(prefix) {
        return Ok(None);
    }
    // The prefix is large enough for a directory of the default maximum size.
    let scale = options.limits.sections.div_ceil(codec::Limits::default().sections);
    let header_bytes = PREFIX_BYTES.saturating_mul(scale.max(1));
    let header = contents.read_sparse(iter::once(0..header_bytes.min(contents.len())))?;
    let file = ExtBinary::read_with(header, Scope::default(), &options.limits)?;
    check_trailing_bytes(&file, contents.len(), options).map(|()| Some(file))
}

/// Reads the sections of `directory` that a lookup needs, omitting the functions where possible.
pub(super) fn read_tables(
    directory: &ExtBinary,
    contents: &FileContents,
    options: &ReadOptions,
) -> Result<ExtBinary> {
    // Without a context table, detecting the dialect of the metadata decodes the functions.
    let needs_functions = !dialect::has_section::<section::Contexts>(directory)
        && (directory.scope.metadata_checksums || directory.scope.metadata_attributes);
    let entries = &directory.directory;
    let sections = entries.entries().enumerate().filter(|&(index, entry)| match entry.kind {
        section::Symbols::KIND => false,
        section::Profiles::KIND => needs_functions || entries.is_packed(index),
        _ => true,
    });
    let ranges = sections.map(|(_, entry)| get_byte_range(entry));
    let bytes = contents.read_sparse(ranges.chain(iter::once(0..entries.end() as usize)))?;
    open_extensible(&bytes, options)
}

fn get_byte_range(entry: &codec::Entry) -> Range<usize> {
    match entry.size {
        0 => 0..0,
        size => entry.offset as usize..(entry.offset + size) as usize,
    }
}

/// Whether the file's functions are keyed by name, in one name table, and it has an offset table.
pub(super) fn is_searchable(file: &ExtBinary) -> bool {
    let mut sections = file.directory.entries().filter(|entry| entry.size > 0);
    let name_tables = sections.clone().filter(|entry| entry.kind == section::Names::KIND);
    !file.scope.summary_context
        && !dialect::is_llvm12_layout(file)
        && name_tables.count() == 1
        && sections.any(|entry| binary::is_offset_table(entry.kind))
}
