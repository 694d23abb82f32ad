//! Merges functions: the records of each are decoded into one arena, summed and encoded again.

use std::cmp::Reverse;

use rayon::prelude::*;
use sampleprof_runtime::codec::{Id, Limits, Name};

use super::checksums::group_by_checksum;
use super::counts::CountArithmetic;
use super::groups::{RecordGroups, RecordRef};
use super::options::EngineOptions;
use super::records::{RecordConflict, RecordMerger};
use super::tables::changes_ids;
use super::warnings::MergeWarnings;
use crate::codecs::llvm::{Arena, Function, Scope};
use crate::codecs::{ContextId, NameId};
use crate::display::primitives::{print_context, print_name};
use crate::error::{Error, Result};
use crate::parallel;
use crate::storage::{
    ContextTable, DecodedFunction, Entry, FunctionEncoder, FunctionStore, ProfileStatistics,
    UnmergedProfile, Weight, create_function_scope,
};
use crate::warning::Warning;

/// The inputs, the merged tables, and the maps from each input's ids to the merged ids.
pub(super) struct FunctionMerger<'a> {
    pub inputs: &'a [UnmergedProfile],
    pub names: &'a [Name<'a>],
    /// `None` if functions are keyed by name.
    pub contexts: Option<&'a ContextTable>,
    pub name_maps: Vec<Vec<NameId>>,
    pub context_maps: Vec<Vec<ContextId>>,
    pub options: EngineOptions,
    /// Whether some input has discriminators that GCC assigned.
    pub has_gcc_discriminators: bool,
}

/// The output of [`FunctionMerger::merge_functions`].
pub(super) struct MergedFunctions {
    /// The functions, without tables.
    pub store: FunctionStore,
    pub statistics: ProfileStatistics,
    pub warnings: Vec<Warning>,
    /// The functions that were removed because a weight rounded all their samples to 0.
    pub zeroed_functions: Vec<NameId>,
    /// See [`RecordMerger::has_split_duplicates`].
    pub has_split_duplicates: bool,
}

/// The scratch buffers and accumulated results of one thread.
struct WorkerState {
    arena: Arena,
    records: Vec<Function>,
    merger: RecordMerger,
    statistics: ProfileStatistics,
    warnings: MergeWarnings,
    zeroed_functions: Vec<NameId>,
}

/// The output of one parallel task.
struct MergedChunk {
    /// The encoding of the functions.
    scope: Scope,
    encoder: FunctionEncoder,
    /// The functions whose input records are reused without encoding them again.
    reused_entries: Vec<Entry>,
}

impl FunctionMerger<'_> {
    pub fn merge_functions(&self) -> Result<MergedFunctions> {
        let key_count = self.contexts.map_or(self.names.len(), ContextTable::len);
        let groups = RecordGroups::new(self.collect_record_refs(), key_count);
        let has_vtables = self.inputs.iter().any(|input| input.store.has_vtables);
        let output_scope = create_function_scope(self.contexts.is_some(), has_vtables);
        let has_inlinee_metadata =
            self.inputs.iter().any(|input| input.store.has_inlinee_metadata());
        let create_worker = || WorkerState {
            arena: Arena::default(),
            records: Vec::new(),
            merger: RecordMerger::new(&self.options, has_inlinee_metadata),
            statistics: ProfileStatistics::new(self.names.len()),
            warnings: MergeWarnings::default(),
            zeroed_functions: Vec::new(),
        };
        let reusable_store = self.find_reusable_store();
        let merge_chunk = |worker: &mut WorkerState, first_indexes: &&[u32]| {
            let mut chunk = MergedChunk {
                scope: output_scope,
                encoder: FunctionEncoder::new(self.contexts.is_some(), Limits::NONE),
                reused_entries: Vec::new(),
            };
            let mut group = Vec::new();
            for &first_index in *first_indexes {
                group.clear();
                group.extend(groups.iter_group(first_index));
                if !worker.merger.defers_conflicts() {
                    self.merge_function(&group, reusable_store, worker, &mut chunk)?;
                    continue;
                }
                let get_checksum = |record_ref: &RecordRef| self.get_entry(record_ref).checksum;
                group_by_checksum(&mut group, self.options.policy, get_checksum);
                for same_checksum in group.chunk_by(|a, b| get_checksum(a) == get_checksum(b)) {
                    self.merge_function(same_checksum, reusable_store, worker, &mut chunk)?;
                }
            }
            Ok(chunk)
        };

        let mut store = FunctionStore {
            entries: Vec::with_capacity(groups.first_indexes.len()),
            buffers: reusable_store.map(|store| store.buffers.clone()).unwrap_or_default(),
            ..FunctionStore::default()
        };
        let chunk_size = groups.first_indexes.len().div_ceil(parallel::target_chunk_count());
        let chunks: Vec<_> = groups.first_indexes.chunks(chunk_size.max(1)).collect();
        let workers = parallel::map_ordered(&chunks, create_worker, merge_chunk, |chunk| {
            store.entries.extend(chunk.reused_entries);
            store.append_encoded(chunk.encoder);
        })?;
        store.free_unused_buffers();

        let (mut statistics, mut warnings) =
            (ProfileStatistics::new(self.names.len()), MergeWarnings::default());
        let (mut zeroed_functions, mut has_split_duplicates) = (Vec::new(), false);
        for worker in workers {
            statistics.merge_from(&worker.statistics);
            warnings.merge_from(worker.warnings);
            zeroed_functions.extend(worker.zeroed_functions);
            has_split_duplicates |= worker.merger.has_split_duplicates;
        }
        store.has_vtables = statistics.has_vtables;
        // A partial sum keeps conflicting records in input order.
        if !self.options.is_partial() {
            let get_sort_key = |entry: &Entry| (Reverse(entry.total), entry.context, entry.name);
            store.entries.par_sort_unstable_by_key(get_sort_key);
        }
        Ok(MergedFunctions {
            store,
            statistics,
            warnings: warnings.into_warnings(|key| self.format_title(key)),
            zeroed_functions,
            has_split_duplicates,
        })
    }

    #[inline]
    fn get_input(&self, record_ref: &RecordRef) -> &UnmergedProfile {
        &self.inputs[record_ref.input_index as usize]
    }

    #[inline]
    fn get_entry(&self, record_ref: &RecordRef) -> &Entry {
        &self.get_input(record_ref).store.entries[record_ref.entry_index as usize]
    }

    /// Returns the store of the only input, if the merge changes none of its normalized records.
    fn find_reusable_store(&self) -> Option<&FunctionStore> {
        let [input] = self.inputs else {
            return None;
        };
        let is_altered = input.weight != Weight::ONE
            || self.options.denominator.get() > 1
            || input.discriminator_mask != u32::MAX
            || input.estimates_heads;
        let is_renumbered = changes_ids(&self.name_maps[0]) || changes_ids(&self.context_maps[0]);
        (!is_altered && !is_renumbered).then_some(&input.store)
    }

    fn collect_record_refs(&self) -> Vec<RecordRef> {
        let record_counts = self.inputs.iter().map(|input| input.store.entries.len());
        let mut record_refs = Vec::with_capacity(record_counts.sum());
        for (input_index, input) in self.inputs.iter().enumerate() {
            let get_key = |entry: &Entry| match self.contexts {
                Some(_) => self.context_maps[input_index][entry.context.index()].index(),
                None => self.name_maps[input_index][entry.name.index()].index(),
            };
            let entries = input.store.entries.iter().zip(0..);
            record_refs.extend(entries.map(|(entry, entry_index)| RecordRef {
                key: get_key(entry) as u32,
                input_index: input_index as u32,
                entry_index,
            }));
        }
        record_refs
    }

    /// Sums `group` into `chunk`. A record of `reusable_store` is reused if it already equals the
    /// result.
    fn merge_function(
        &self,
        group: &[RecordRef],
        reusable_store: Option<&FunctionStore>,
        worker: &mut WorkerState,
        chunk: &mut MergedChunk,
    ) -> Result<()> {
        let mut reusable_entry = reusable_store.and_then(|store| {
            let entry = &store.entries[group[0].entry_index as usize];
            store.get_encoded_record(entry, &chunk.scope).map(|_| entry)
        });
        let (arena, merger) = (&mut worker.arena, &mut worker.merger);
        arena.clear();
        worker.records.clear();
        merger.counts.reset(self.options.denominator);
        let mut origins = DiscriminatorOrigins::default();
        let to_error = |conflict| self.create_conflict_error(&conflict, group);
        for record_ref in group {
            merger.compact_records(&mut worker.records, arena).map_err(to_error)?;
            let record = self.decode_record(record_ref, arena, &mut merger.counts)?;
            if self.has_gcc_discriminators {
                origins.add_record(&record.function, arena, self.get_input(record_ref));
            }
            reusable_entry.take_if(|_| !record.is_verbatim);
            worker.records.push(record.function);
        }
        let mut function = merger.sum_records(&worker.records, arena).map_err(to_error)?;
        let mut is_zeroed = false;
        if merger.counts.is_exact() {
            is_zeroed = (merger.counts).resolve_counts(&mut function, arena, self.options.part);
            // Call targets are ordered by count, which was not known until now.
            function = merger.sum_records(&[function], arena).map_err(to_error)?;
        }
        if self.has_gcc_discriminators {
            origins.set_attribute(&mut function);
            reusable_entry.take_if(|entry| entry.attributes != function.attributes);
        }
        if self.get_input(&group[0]).estimates_heads {
            function.head = function.estimated_head(arena);
        }
        worker.warnings.take_from(merger, group[0].key);
        if is_zeroed {
            worker.zeroed_functions.push(function.name);
            return Ok(());
        }

        if let Some(contexts) = self.contexts {
            let frames = contexts.get(function.context);
            frames.iter().for_each(|frame| worker.statistics.mark_name_used(frame.name));
        }
        let has_inlinee_metadata = worker.statistics.add_function(&function, arena);
        if let Some(entry) = reusable_entry.filter(|_| !merger.has_changed) {
            chunk.reused_entries.push(entry.to_validated(&function));
            return Ok(());
        }
        chunk.encoder.push_samples(&function, arena, chunk.scope.summary_vtables)?;
        if has_inlinee_metadata {
            chunk.encoder.push_metadata(&function, arena)?;
        }
        Ok(())
    }

    /// Decodes a record, maps its ids to the merged tables, and applies the weight and
    /// discriminator mask of its input.
    #[inline]
    fn decode_record(
        &self,
        record_ref: &RecordRef,
        arena: &mut Arena,
        counts: &mut CountArithmetic,
    ) -> Result<DecodedFunction> {
        let input = self.get_input(record_ref);
        let (inlinees, lines) = (arena.functions.len().., arena.lines.len()..);
        let (targets, vtables) = (arena.targets.len().., arena.vtable_sites.len()..);
        let mut record = input.store.decode(self.get_entry(record_ref), arena)?;
        let function = &mut record.function;
        (function.name, function.context) = self.resolve_key(record_ref.key);

        let (inlinees, lines) = (&mut arena.functions[inlinees], &mut arena.lines[lines]);
        let (targets, vtables) = (&mut arena.targets[targets], &mut arena.vtable_sites[vtables]);
        let name_map = &self.name_maps[record_ref.input_index as usize];
        (inlinees.iter_mut().map(|inlinee| &mut inlinee.name))
            .chain(targets.iter_mut().map(|target| &mut target.name))
            .for_each(|name| *name = name_map[name.index()]);
        let functions = inlinees.iter_mut().chain([function]);
        counts.apply_weight(
            input.weight,
            (functions.flat_map(|function| [&mut function.head, &mut function.total]))
                .chain(lines.iter_mut().map(|line| &mut line.count))
                .chain(targets.iter_mut().map(|target| &mut target.count)),
        );
        if input.discriminator_mask != u32::MAX {
            (inlinees.iter_mut().map(|inlinee| &mut inlinee.location))
                .chain(lines.iter_mut().map(|line| &mut line.location))
                .chain(vtables.iter_mut().map(|site| &mut site.location))
                .for_each(|location| location.discriminator &= input.discriminator_mask);
        }
        Ok(record)
    }

    #[inline]
    fn resolve_key(&self, key: u32) -> (NameId, ContextId) {
        let Some(contexts) = self.contexts else {
            return (Id::new(key as usize), Id::default());
        };
        let context = Id::new(key as usize);
        let frames = contexts.get(context);
        (frames[frames.len() - 1].name, context)
    }

    fn format_title(&self, key: u32) -> String {
        let (name, context) = self.resolve_key(key);
        let get_name = |id: NameId| self.names[id.index()];
        let mut title = Vec::new();
        match self.contexts {
            Some(contexts) => print_context(contexts.get(context), get_name, &mut title),
            None => print_name(get_name(name), &mut title),
        }
        String::from_utf8_lossy(&title).into()
    }

    /// Creates the error for `conflict`, which names an input for each of the two checksums.
    #[cold]
    fn create_conflict_error(&self, conflict: &RecordConflict, group: &[RecordRef]) -> Error {
        let find_input = |checksum| {
            let record_ref = group.iter().find(|record_ref| {
                let (mut arena, expected) = (Arena::default(), (conflict.name, checksum));
                let function = self
                    .decode_record(record_ref, &mut arena, &mut CountArithmetic::default())
                    .map(|record| record.function);
                let mut functions = arena.functions.iter().chain(&function);
                functions.any(|function| (function.name, function.checksum) == expected)
            });
            self.get_input(record_ref.unwrap_or(&group[0])).display_name.to_string()
        };
        let outermost = self.format_title(group[0].key);
        Error::ChecksumConflict {
            function: if conflict.is_inlinee {
                format!("{}, inlined into {outermost},", self.names[conflict.name.index()])
            } else {
                outermost
            },
            checksums: conflict.checksums,
            inputs: conflict.checksums.map(find_input),
        }
    }
}

/// The compilers that assigned the nonzero discriminators in the records of one function.
#[derive(Default)]
struct DiscriminatorOrigins {
    has_gcc: bool,
    has_llvm: bool,
}

impl DiscriminatorOrigins {
    fn add_record(&mut self, record: &Function, arena: &Arena, input: &UnmergedProfile) {
        let is_gcc = input.metadata.has_gcc_discriminators
            && record.attributes & Function::LLVM_DISCRIMINATORS == 0;
        let origin = if is_gcc { &mut self.has_gcc } else { &mut self.has_llvm };
        *origin = *origin || record.has_discriminators(arena);
    }

    fn set_attribute(&self, sum: &mut Function) {
        sum.attributes &= !Function::LLVM_DISCRIMINATORS;
        if self.has_llvm && !self.has_gcc {
            sum.attributes |= Function::LLVM_DISCRIMINATORS;
        }
    }
}
