//! Converts a legalized profile for the generated writers of LLVM's binary formats.

use rayon::prelude::*;
use sampleprof_runtime::codec::{
    Form, Limits, Name, Order, Output, Section as _, Stream, StreamBuilder,
};
use sampleprof_runtime::hooks::{eytzinger, md5};

use super::options::WriteOptions;
use super::{legacy, summary};
use crate::codecs::llvm::{
    self, Arena, CompactBinary, ExtBinary, Function, Layout, RawBinary, Scope, Section, form,
    section,
};
use crate::codecs::{NameId, Names};
use crate::error::{Error, Result};
use crate::parallel;
use crate::profile::Profile;
use crate::release::Feature;
use crate::storage::Entry;
use crate::warning::Warning;

const COMPOSITE_VERSION: u64 = 105;
const CHUNK_BYTES: usize = 128 << 10;

pub(super) fn encode_raw_binary(
    profile: &Profile,
    options: &WriteOptions,
    warnings: &mut Vec<Warning>,
) -> Result<Output> {
    let mut file = RawBinary::new();
    if let Some(version) = options.version {
        file.set_format_version(version)?;
    }
    file.summary = summary::build_summary(profile, options, &mut file.arena, warnings)?;
    let profile = &legacy::sort_for_release(profile, options);
    let mut id_map = None;
    match file.scope.version {
        100 => {
            file.scope.without_inlinees = true;
            file.spelled_functions = legacy::encode_version_100(profile, file.scope)?;
            return Ok(file.write()?);
        }
        101 | 102 => {
            let (names, first_use_ids) = legacy::sort_names_by_first_use(profile);
            (file.names, id_map) = (names, Some(first_use_ids));
        }
        _ => file.names = profile.names().clone(),
    }
    let encoder = StreamEncoder { profile, scope: file.scope, id_map: id_map.as_ref() };
    file.functions = encoder.copy_or_encode(profile.functions())?;
    Ok(file.write()?)
}

pub(super) fn encode_compact_binary(
    profile: &Profile,
    options: &WriteOptions,
    warnings: &mut Vec<Warning>,
) -> Result<Output> {
    let mut file = CompactBinary::new();
    if let Some(version) = options.version {
        file.set_format_version(version)?;
    }
    file.scope.without_offsets = options.target_has_feature(Feature::NoOffsetTable);
    file.summary = summary::build_summary(profile, options, &mut file.arena, warnings)?;
    file.names = profile.names().clone();
    let profile = &legacy::sort_for_release(profile, options);
    let encoder = StreamEncoder { profile, scope: file.scope, id_map: None };
    file.functions = encoder.copy_or_encode(profile.functions())?;
    Ok(file.write()?)
}

pub(super) fn encode_ext_binary(
    profile: &Profile,
    options: &WriteOptions,
    warnings: &mut Vec<Warning>,
) -> Result<Output> {
    let mut file = ExtBinary { scope: build_scope(profile, options), ..ExtBinary::default() };
    match options.version {
        Some(..COMPOSITE_VERSION) if options.composite => {
            return Err(Error::CompositeVersion { required_version: COMPOSITE_VERSION });
        }
        Some(version) => file.set_format_version(version)?,
        None if options.composite => file.set_format_version(COMPOSITE_VERSION)?,
        None => {}
    }
    file.set_layout(match (options.composite, options.split_layout) {
        (false, false) if options.allows_feature(Feature::ContextTable) => Layout::Default,
        (false, false) if options.allows_feature(Feature::MetadataSection) => Layout::Llvm12,
        (false, false) => Layout::Llvm10,
        (false, true) => Layout::Split,
        (true, false) => Layout::Composite,
        (true, true) => Layout::CompositeSplit,
    })?;

    let mut summary_section = section::Summary::default();
    summary_section.summary =
        summary::build_summary(profile, options, &mut summary_section.arena, warnings)?;
    file.directory.put(summary_section, 0);
    let profile = &if file.scope.named_contexts {
        legacy::sort_for_release(&legacy::convert_contexts_to_names(profile)?, options)
    } else {
        legacy::sort_for_release(profile, options)
    };

    let split: (Vec<_>, Vec<_>);
    let groups = if options.split_layout {
        split = profile.functions().iter().cloned().partition(|entry| entry.has_inlinees);
        vec![(0, &split.0[..]), (Section::FLAT, &split.1[..])]
    } else {
        vec![(0, profile.functions())]
    };
    let (names, id_map) = if options.md5_indexed_tables {
        build_eytzinger_names(profile, &groups)
    } else {
        (profile.names().clone(), Vec::new())
    };
    let encoder = StreamEncoder {
        profile,
        scope: file.scope,
        id_map: options.md5_indexed_tables.then_some(&id_map),
    };

    let directory = &mut file.directory;
    directory.put(section::Names { names, ..Default::default() }, 0);
    if profile.flags().contexts {
        directory.put(build_context_section(profile), 0);
    }
    for (group_flags, entries) in groups {
        if options.composite {
            directory.put(
                section::Composite {
                    functions: encoder.encode_functions(entries)?,
                    ..Default::default()
                },
                group_flags,
            );
        } else {
            directory.put(
                section::Profiles {
                    functions: encoder.copy_or_encode(entries)?,
                    ..Default::default()
                },
                group_flags,
            );
        }
    }
    directory.put(section::Symbols { symbols: profile.symbols().clone(), ..Default::default() }, 0);
    if file.scope.metadata_checksums || file.scope.metadata_attributes {
        directory.put(
            section::Metadata { functions: encoder.encode_metadata()?, ..Default::default() },
            0,
        );
    }
    for (kind, content) in &options.custom_sections {
        if let Some(name) = Section::name(*kind) {
            return Err(Error::ReservedSectionKind { kind: *kind, name });
        }
        directory.put_section(*kind, 0, Section::Opaque(content.clone()));
    }

    directory.set_flags(None, Section::COMPRESSED, options.compress_all)?;
    for &kind in &options.compressed_kinds {
        directory.set_flags(Some(kind), Section::COMPRESSED, true)?;
    }
    Ok(file.write()?)
}

fn build_scope(profile: &Profile, options: &WriteOptions) -> Scope {
    let flags = profile.flags();
    let md5 = flags.md5 || options.use_md5;
    let named_contexts = flags.contexts && !options.allows_feature(Feature::ContextTable);
    let has_context_flag =
        flags.contexts && !options.target_has_feature(Feature::UnflaggedNamedContexts);
    Scope {
        named_contexts,
        shallow_metadata: options.target_has_feature(Feature::ShallowMetadata),
        summary_partial: flags.partial,
        summary_context: has_context_flag,
        summary_fs_discriminator: flags.fs_discriminator,
        summary_preinlined: flags.preinlined,
        summary_vtables: profile.statistics().has_vtables || options.vtable_flag,
        summary_gcc_discriminators: profile.metadata().has_gcc_discriminators,
        names_md5: md5,
        names_fixed_md5: md5 && options.allows_feature(Feature::FixedMd5Names),
        names_uniq: profile.has_unique_suffixes() && options.allows_feature(Feature::UniqFlag),
        names_eytzinger: options.md5_indexed_tables,
        symbols_md5: profile.symbols().has_hashes() || options.md5_symbol_list,
        offsets_ordered: flags.contexts && !named_contexts,
        offsets_eytzinger: options.md5_indexed_tables,
        composite_offsets_ordered: flags.contexts,
        composite_offsets_eytzinger: options.md5_indexed_tables,
        metadata_checksums: flags.probes,
        metadata_attributes: has_context_flag
            || flags.preinlined
            || profile.statistics().attributes != 0,
        ..Scope::default()
    }
}

fn build_context_section(profile: &Profile) -> section::Contexts {
    let mut arena = Arena::default();
    arena.frames.reserve_exact(profile.store().contexts.frames.len());
    let contexts = profile.store().contexts.iter();
    let rows: Vec<_> = contexts
        .map(|frames| llvm::Context { frames: arena.store(frames.iter().copied()) })
        .collect();
    section::Contexts { contexts: arena.store(rows), arena }
}

/// Builds the Eytzinger name table, with a span for each group of functions and one for all other
/// names. Also returns the map from the profile's name ids to its ids.
fn build_eytzinger_names(profile: &Profile, groups: &[(u64, &[Entry])]) -> (Names, Vec<NameId>) {
    const OTHER_SPAN: usize = 2;
    let hashes = profile.names().digests(md5::digest);
    let mut span_by_name = vec![OTHER_SPAN; hashes.len()];
    for (span, (_, entries)) in groups.iter().enumerate() {
        entries.iter().for_each(|entry| span_by_name[entry.name.index()] = span);
    }
    let mut spans: [Vec<u64>; 3] = Default::default();
    hashes.iter().zip(span_by_name).for_each(|(&hash, span)| spans[span].push(hash));

    let names =
        Names::arranged(spans, Order { arrange: eytzinger::arrange, search: eytzinger::search });
    let find_id =
        |&hash: &u64| names.find(Name::Hash(hash), md5::digest).expect("every hash is in a span");
    let id_map = hashes.par_iter().map(find_id).collect();
    (names, id_map)
}

/// Encodes the record streams of a file.
struct StreamEncoder<'a> {
    profile: &'a Profile,
    scope: Scope,
    /// Maps name ids in the profile to those in the file, if they differ.
    id_map: Option<&'a Vec<NameId>>,
}

impl StreamEncoder<'_> {
    /// Copies the records of `entries` if they already have the file's encoding, or else encodes
    /// them.
    fn copy_or_encode(&self, entries: &[Entry]) -> Result<Stream<form::Function>> {
        let find_record = |entry| self.profile.store().get_encoded_record(entry, &self.scope);
        match entries.iter().map(find_record).collect::<Option<Vec<_>>>() {
            Some(records) if self.id_map.is_none() => {
                Ok(Stream::from_records(&records, self.scope, Limits::NONE))
            }
            _ => self.encode_functions(entries),
        }
    }

    /// Encodes the function metadata. Only functions with inlinees need decoding.
    fn encode_metadata(&self) -> Result<Stream<form::Metadata>> {
        self.encode_with(self.profile.functions(), |entry, arena| {
            if entry.has_inlinees {
                self.profile.decode(entry, arena)
            } else {
                entry.to_function_header()
            }
        })
    }

    fn encode_functions<F>(&self, entries: &[Entry]) -> Result<Stream<F>>
    where
        F: Form<Row = Function, Arena = Arena, Scope = Scope>,
    {
        self.encode_with(entries, |entry, arena| self.profile.decode(entry, arena))
    }

    fn encode_with<F>(
        &self,
        entries: &[Entry],
        decode: impl Fn(&Entry, &mut Arena) -> Function + Sync,
    ) -> Result<Stream<F>>
    where
        F: Form<Row = Function, Arena = Arena, Scope = Scope>,
    {
        let create_stream = || StreamBuilder::<F>::with_limits(self.scope, Limits::NONE);
        let encode_chunk = |arena: &mut Arena, chunk: &&[Entry]| {
            let mut stream = create_stream();
            for entry in *chunk {
                arena.clear();
                let mut function = decode(entry, arena);
                if let Some(id_map) = self.id_map {
                    function.name = id_map[function.name.index()];
                    arena.remap_names(|id| id_map[id.index()]);
                }
                stream.push(&function, arena)?;
            }
            Ok(stream)
        };
        let (chunks, mut stream) =
            (parallel::split_into_chunks(entries, CHUNK_BYTES), create_stream());
        parallel::map_ordered(&chunks, Arena::default, encode_chunk, |chunk| {
            stream.append(chunk);
        })?;
        Ok(stream.finish())
    }
}
