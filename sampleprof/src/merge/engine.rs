//! The entry point of the merge, which is the only way to create a normalized profile.

use std::sync::Arc;

use sampleprof_runtime::codec::Limits;

use super::duplicates::copy_to_base_profiles;
use super::functions::FunctionMerger;
use super::options::{ChecksumConflict, EngineOptions};
use super::tables::{NameTableUnion, merge_context_tables, remove_symbols};
use crate::error::Result;
use crate::storage::{
    FunctionStore, GccMetadata, ProfileMetadata, ProfileStatistics, UnmergedProfile,
};
use crate::warning::Warning;

/// The result of a merge. Its tables may have unused entries: removing them is a separate step, so
/// that the inputs can be freed first.
pub(crate) struct MergedProfile {
    pub store: Arc<FunctionStore>,
    pub statistics: Arc<ProfileStatistics>,
    pub metadata: ProfileMetadata,
    has_split_duplicates: bool,
}

/// Sums `inputs`. Fails if an unvalidated record is corrupt, or on a checksum conflict that
/// `options` does not resolve.
pub(crate) fn merge_profiles(
    inputs: &[UnmergedProfile],
    options: &EngineOptions,
) -> Result<MergedProfile> {
    let tables: Vec<_> = inputs.iter().map(|input| &input.store.names).collect();
    let (mut metadata, name_union) =
        rayon::join(|| merge_metadata(inputs), || NameTableUnion::from_tables(&tables));
    let name_maps =
        inputs.iter().zip(&name_union.id_maps).map(|(input, map)| match &input.name_id_map {
            Some(id_map) => id_map.iter().map(|id| map[id.index()]).collect(),
            None => map.clone(),
        });
    let name_maps: Vec<_> = name_maps.collect();
    let (contexts, context_maps) = merge_context_tables(inputs, &name_maps);
    let merger = FunctionMerger {
        inputs,
        names: &name_union.names,
        contexts: metadata.flags.contexts.then_some(&contexts),
        name_maps,
        context_maps,
        options: *options,
        has_gcc_discriminators: metadata.has_gcc_discriminators,
    };
    let (names, merged) = rayon::join(|| name_union.to_table(), || merger.merge_functions());
    let merged = merged?;
    for warning in merged.warnings {
        add_warning(&mut metadata.warnings, warning);
    }
    metadata.flags.md5 |= names.has_hashes();
    if !merged.zeroed_functions.is_empty() {
        let mut is_removed = vec![false; names.len()];
        (merged.zeroed_functions.iter()).for_each(|name| is_removed[name.index()] = true);
        // Another context of the function may remain.
        (merged.store.entries.iter()).for_each(|entry| is_removed[entry.name.index()] = false);
        let removed = (names.iter().zip(is_removed))
            .filter_map(|(name, is_removed)| is_removed.then_some(name));
        remove_symbols(&mut metadata, removed);
    }
    let store = FunctionStore { names, contexts, ..merged.store };
    Ok(MergedProfile {
        store: store.into(),
        statistics: merged.statistics.into(),
        metadata,
        has_split_duplicates: merged.has_split_duplicates,
    })
}

/// Appends `warning`, unless it repeats or extends one from an earlier merge.
fn add_warning(warnings: &mut Vec<Warning>, warning: Warning) {
    for existing in warnings.iter_mut() {
        match (existing, &warning) {
            (
                Warning::Discarded { function_count, samples, .. },
                Warning::Discarded {
                    function_count: more_functions, samples: more_samples, ..
                },
            ) => {
                *function_count += more_functions;
                *samples = samples.saturating_add(*more_samples);
                return;
            }
            (existing, _) if *existing == warning => return,
            _ => {}
        }
    }
    warnings.push(warning);
}

fn merge_metadata(inputs: &[UnmergedProfile]) -> ProfileMetadata {
    let mut metadata =
        ProfileMetadata { gcc: merge_gcc_metadata(inputs), ..ProfileMetadata::default() };
    let all_empty = inputs.iter().all(|input| input.store.entries.is_empty());
    for input in inputs {
        if all_empty || !input.store.entries.is_empty() {
            metadata.flags = metadata.flags.union(input.metadata.flags);
        }
        metadata.has_gcc_discriminators |= input.metadata.has_gcc_discriminators;
        metadata.unknown_data.extend_from_slice(&input.metadata.unknown_data);
        metadata.warnings.extend_from_slice(&input.metadata.warnings);
    }
    let limits = inputs.iter().map(|input| input.metadata.limits);
    metadata.limits = limits.reduce(Limits::union).unwrap_or_default();
    let symbols = inputs.iter().map(|input| &*input.metadata.symbols);
    let symbols: Vec<_> = symbols.filter(|symbols| !symbols.is_empty()).collect();
    metadata.symbols = Arc::new(NameTableUnion::from_tables(&symbols).to_table());
    metadata
}

/// Merges the GCC metadata of `inputs`, if any has it.
fn merge_gcc_metadata(inputs: &[UnmergedProfile]) -> Option<Arc<GccMetadata>> {
    let mut gcc_inputs = inputs.iter().filter_map(|input| input.metadata.gcc.as_ref());
    let mut merged = gcc_inputs.next()?.clone();
    gcc_inputs.for_each(|other| Arc::make_mut(&mut merged).merge_from(other));
    let is_non_gcc =
        |input: &UnmergedProfile| input.metadata.gcc.is_none() && !input.store.entries.is_empty();
    if inputs.iter().any(is_non_gcc) {
        Arc::make_mut(&mut merged).has_non_gcc_inputs = true;
    }
    Some(merged)
}

impl MergedProfile {
    /// Completes the result of a final merge: counts each sample once, and removes the names and
    /// contexts that no function uses, which changes the ids of the others.
    pub fn normalize(mut self, policy: ChecksumConflict) -> Result<Self> {
        // Each pass moves samples to a shallower level, so the depth bounds the number of passes.
        while self.has_split_duplicates {
            let input = copy_to_base_profiles(&self.store, self.metadata)?;
            self = merge_profiles(&[input], &policy.into())?;
        }
        let used_names = self.statistics.used_names();
        let used_context_count =
            usize::from(self.metadata.flags.contexts) * self.store.entries.len();
        if used_names.contains(&false) || self.store.contexts.len() != used_context_count {
            let mut input = UnmergedProfile::new(self.store, self.metadata);
            input.remove_unused_table_entries(used_names);
            self = merge_profiles(&[input], &policy.into())?;
        }
        Ok(self)
    }
}
