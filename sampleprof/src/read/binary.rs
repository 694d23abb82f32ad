//! Converts LLVM's binary formats to unmerged profiles, without copying the function records.

use std::sync::Arc;

use sampleprof_runtime::codec::{self, Content, ErrorKind, Form, Id, Section as _, Stream};

use super::metadata::MetadataTable;
use super::options::Validation;
use super::{dialect, legacy};
use crate::codecs::llvm::{Arena, ExtBinary, Function, Scope, Section, Summary, form, section};
use crate::codecs::{ContextId, NameId, Names, Symbols};
use crate::error::Result;
use crate::storage::{
    ContextTable, Entry, Flags, FunctionMetadata, FunctionStore, ProfileMetadata, RecordBuffer,
    UnmergedProfile, contains_unique_suffix,
};

/// Converts a raw or compact file. Its functions extend to the end of the file, so only the count
/// in `summary` reveals truncation.
pub(super) fn convert_unsectioned(
    names: &Names,
    functions: &Stream<form::Function>,
    summary: &Summary,
    file_size: usize,
) -> Result<UnmergedProfile> {
    let mut part = ProfilePart::default();
    part.store.names = names.clone();
    part.add_validated(functions, &[], RecordBuffer::Functions)?;
    let (actual_count, declared_count) = (part.store.entries.len() as u64, summary.functions);
    if actual_count < declared_count {
        let message = format_args!(
            "the file is truncated: it ends after {actual_count} of the {declared_count} functions that its summary counts"
        );
        return Err(codec::Error::new(ErrorKind::Truncated, message).at(file_size as u64).into());
    }
    part.finish(Flags::default())
}

/// Converts an ext-binary file to one unmerged profile for each set of name and context tables.
pub(super) fn convert_extensible(
    file: &ExtBinary,
    max_rows: u32,
    validation: Validation,
) -> Result<Vec<UnmergedProfile>> {
    if !file.scope.named_contexts && !dialect::is_llvm12_layout(file) {
        return convert_sections(file, max_rows, validation);
    }
    let convert_legacy_contexts = |unmerged| {
        if file.scope.named_contexts || legacy::names_are_contexts(&unmerged) {
            legacy::convert_names_to_contexts(unmerged)
        } else {
            Ok(unmerged)
        }
    };
    let profiles = convert_sections(file, max_rows, Validation::Eager)?;
    profiles.into_iter().map(convert_legacy_contexts).collect()
}

fn convert_sections(
    file: &ExtBinary,
    max_rows: u32,
    validation: Validation,
) -> Result<Vec<UnmergedProfile>> {
    let flags = convert_flags(&file.scope);
    let mut profiles = Vec::new();
    let mut part = ProfilePart::default();
    let (mut symbols, mut row_count) = (Vec::new(), 0);
    for index in 0..file.directory.entries().len() {
        part.unknown.extend(describe_unknown_data(file, index));
        if is_offset_table(file.directory.entry(index).kind) {
            continue;
        }
        let section = file.directory.section(index)?;
        if matches!(section, Section::Names(_) | Section::Contexts(_))
            && !part.store.entries.is_empty()
        {
            // A new table replaces the old one, so it starts another unmerged profile.
            let (names, contexts) = (part.store.names.clone(), part.store.contexts.clone());
            let store = FunctionStore { names, contexts, ..FunctionStore::default() };
            let next = ProfilePart { store, ..ProfilePart::default() };
            profiles.push(std::mem::replace(&mut part, next).finish(flags)?);
        }
        if file.directory.is_packed(index) {
            match section {
                Section::Profiles(section) => {
                    count_rows(&section.functions, &mut row_count, max_rows)?
                }
                Section::Composite(section) => {
                    count_rows(&section.functions, &mut row_count, max_rows)?
                }
                Section::Metadata(section) => {
                    count_rows(&section.functions, &mut row_count, max_rows)?
                }
                _ => {}
            }
        }
        match section {
            Section::Names(section) => {
                (part.store.names, part.store.contexts) =
                    (section.names.clone(), ContextTable::default());
            }
            Section::Contexts(section) => {
                part.store.contexts = convert_contexts(section, file, index)?
            }
            Section::Profiles(section) => {
                let offsets = read_offset_table(file, index);
                if validation == Validation::Eager
                    || !part.add_from_offset_table(&section.functions, &offsets)
                {
                    part.add_validated(&section.functions, &offsets, RecordBuffer::Functions)?;
                }
            }
            Section::Composite(section) => part.add_validated(
                &section.functions,
                &read_offset_table(file, index),
                RecordBuffer::Composite,
            )?,
            Section::Metadata(_) if part.store.entries.is_empty() && !profiles.is_empty() => {
                let message = "the metadata and its functions use different name or context tables";
                return Err(create_section_error(file, index, message).into());
            }
            Section::Metadata(section) => part.metadata_streams.push(section.functions.clone()),
            Section::Symbols(section) => symbols.push(&section.symbols),
            _ => {}
        }
    }
    let mut last = part.finish(flags)?;
    last.metadata.symbols = Arc::new(match symbols[..] {
        [only] => only.clone(),
        _ => symbols.iter().flat_map(|symbols| symbols.iter()).collect::<Symbols>(),
    });
    profiles.push(last);
    for unmerged in &mut profiles {
        unmerged.metadata.has_gcc_discriminators = file.scope.summary_gcc_discriminators;
    }
    Ok(profiles)
}

/// Adds the functions, inlinees, lines and targets of a decompressed `stream` to `row_count`, or an
/// upper bound if that is small. Fails above `limit`, before the merge allocates memory for them.
fn count_rows<F: Form<Arena = Arena>>(
    stream: &Stream<F>,
    row_count: &mut usize,
    limit: u32,
) -> codec::Result<()> {
    const MIN_ROW_BYTES: usize = 2;
    let upper_bound = stream.bytes().len() / MIN_ROW_BYTES;
    if *row_count + upper_bound <= limit as usize * 3 / 4 {
        *row_count += upper_bound;
        return Ok(());
    }
    stream.for_each(|_, arena| {
        *row_count += 1
            + arena.functions.len()
            + arena.lines.len()
            + arena.targets.len()
            + arena.vtable_sites.len();
        if *row_count > limit as usize {
            let message =
                format_args!("more functions, lines and targets than the limit of {limit}");
            return Err(codec::Error::limit_exceeded(codec::Limit::ListElements, message));
        }
        Ok(())
    })
}

pub(crate) fn convert_flags(scope: &Scope) -> Flags {
    Flags {
        contexts: scope.summary_context && !scope.named_contexts,
        probes: scope.metadata_checksums,
        partial: scope.summary_partial,
        fs_discriminator: scope.summary_fs_discriminator,
        preinlined: scope.summary_preinlined,
        md5: scope.names_md5,
        uniq: scope.names_uniq,
    }
}

pub(crate) fn is_offset_table(kind: u64) -> bool {
    [section::Offsets::KIND, section::CompositeOffsets::KIND].contains(&kind)
}

/// Returns the offset table of the section at `index`, as keys and offsets. A corrupt table
/// is treated as empty, because writing derives a new one.
fn read_offset_table(file: &ExtBinary, index: usize) -> Vec<(u32, u64)> {
    let group = file.directory.group(index);
    let table = match file.directory.in_group::<section::Offsets>(group) {
        Ok(Some(section)) => Some(&section.index),
        _ => (file.directory.in_group::<section::CompositeOffsets>(group).ok().flatten())
            .map(|section| &section.index),
    };
    table.iter().flat_map(|table| table.entries()).collect()
}

/// Describes the type or flags of a section, if the spec does not declare them.
fn describe_unknown_data(file: &ExtBinary, index: usize) -> Option<String> {
    let entry = file.directory.entry(index);
    let Some(name) = Section::name(entry.kind) else {
        return (entry.size > 0).then(|| format!("the unknown section of type {}", entry.kind));
    };
    let known_flags: u64 =
        Section::flags(entry.kind, &mut Scope::default()).iter().map(|flag| flag.1).sum();
    let unknown_flags = entry.flags & !(known_flags | Section::COMPRESSED | Section::FLAT);
    (unknown_flags != 0).then(|| format!("the unknown flags {unknown_flags:#x} of section {name}"))
}

fn convert_contexts(
    section: &section::Contexts,
    file: &ExtBinary,
    index: usize,
) -> codec::Result<ContextTable> {
    let contexts = &section.arena[section.contexts];
    if contexts.iter().any(|context| context.frames.is_empty()) {
        return Err(create_section_error(file, index, "a context has no frames"));
    }
    Ok(contexts.iter().map(|context| &section.arena[context.frames]).collect())
}

fn create_section_error(file: &ExtBinary, index: usize, message: &str) -> codec::Error {
    let entry = file.directory.entry(index);
    let error = codec::Error::new(ErrorKind::Malformed, message).at(entry.offset);
    error.in_section(Section::name(entry.kind), false)
}

/// The functions that share one set of tables.
#[derive(Default)]
struct ProfilePart {
    store: FunctionStore,
    metadata_streams: Vec<Stream<form::Metadata>>,
    unknown: Vec<String>,
}

impl ProfilePart {
    /// Validates the records of `stream`, and adds an entry for each.
    fn add_validated<F>(
        &mut self,
        stream: &Stream<F>,
        offsets: &[(u32, u64)],
        create_buffer: fn(Stream<F>) -> RecordBuffer,
    ) -> Result<()>
    where
        F: Form<Row = Function, Arena = Arena, Scope = Scope> + Clone,
    {
        let buffer_index = self.store.buffers.len();
        let entries =
            stream.par_map(offsets.iter().map(|&(_, offset)| offset), |record, arena| {
                let entry = Entry::new(&record.row, buffer_index, record.span);
                (entry, !arena.vtable_sites.is_empty(), record.skipped_blocks > 0)
            })?;
        self.store.has_vtables |= entries.iter().any(|&(_, has_vtables, _)| has_vtables);
        if entries.iter().any(|&(.., has_unknown_blocks)| has_unknown_blocks) {
            self.unknown.push("the blocks of unknown type".into());
        }
        self.store.entries.extend(entries.into_iter().map(|(entry, ..)| entry));
        self.store.buffers.push(create_buffer(stream.clone()));
        Ok(())
    }

    /// Adds an entry for each of `offsets`, without decoding `stream`. Returns `false` and adds
    /// nothing unless the offsets are distinct and start at 0, and offsets and keys are in range.
    fn add_from_offset_table(
        &mut self,
        stream: &Stream<form::Function>,
        offsets: &[(u32, u64)],
    ) -> bool {
        let (store, scope) = (&mut self.store, stream.scope());
        let mut records: Vec<_> =
            offsets.iter().map(|&(key, offset)| (offset, key as usize)).collect();
        records.sort_unstable();
        records.push((stream.bytes().len() as u64, 0));
        let key_count =
            if scope.summary_context { store.contexts.len() } else { store.names.len() };
        if records[0].0 != 0
            || !records
                .array_windows()
                .all(|[current, next]| current.0 < next.0 && current.1 < key_count)
        {
            return false;
        }
        let buffer_index = store.buffers.len();
        store.entries.extend(records.array_windows().map(|&[(start, key), (end, _)]| {
            let key = if scope.summary_context {
                Function { context: Id::new(key), ..Function::default() }
            } else {
                Function { name: Id::new(key), ..Function::default() }
            };
            Entry::from_offset_table(&key, buffer_index, start as usize..end as usize)
        }));
        store.has_vtables |= scope.summary_vtables;
        store.buffers.push(RecordBuffer::Functions(stream.clone()));
        true
    }

    fn finish(mut self, mut flags: Flags) -> Result<UnmergedProfile> {
        let store = &mut self.store;
        let get_key = |name: NameId, context: ContextId| {
            if flags.contexts { context.index() } else { name.index() }
        };
        let mut table = MetadataTable::default();
        for stream in self.metadata_streams {
            let buffer_index = store.buffers.len();
            stream.for_each::<codec::Error>(|record, _| {
                let metadata = FunctionMetadata::new(&record.row, buffer_index, record.span.start);
                table.insert(get_key(record.row.name, record.row.context), metadata);
                Ok(())
            })?;
            store.buffers.push(RecordBuffer::Metadata(stream));
        }
        for entry in &mut store.entries {
            if flags.contexts && entry.context.index() >= store.contexts.len() {
                let message = "the contexts use a different name table than the functions";
                return Err(codec::Error::new(ErrorKind::Malformed, message)
                    .in_section(Some("contexts"), false)
                    .into());
            }
            if let Some(metadata) = table.take_next(get_key(entry.name, entry.context))? {
                entry.set_metadata(metadata);
            }
        }
        table.check_unused()?;
        flags.uniq = flags.uniq && !contains_unique_suffix(&store.names);
        Ok(UnmergedProfile::new(
            self.store,
            ProfileMetadata { flags, unknown_data: self.unknown, ..ProfileMetadata::default() },
        ))
    }
}
