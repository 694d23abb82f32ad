//! Merges tables into one sorted table, with an id map for each input table.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use rayon::prelude::*;
use sampleprof_runtime::codec::{Id, Name, NameTable, NameTableBuilder};
use sampleprof_runtime::hooks::md5;

use super::union::{IdMap, compose_id_maps, merge_sorted_lists};
use crate::codecs::{ContextId, NameId};
use crate::storage::{ContextTable, ProfileMetadata, UnmergedProfile, remap_frames};

/// The union of name tables. A hash is unified with the string that hashes to it.
pub(crate) struct NameTableUnion<'a, T> {
    tables: &'a [&'a NameTable<T>],
    /// The distinct names, sorted.
    pub names: Vec<Name<'a>>,
    /// For each input table, the map from its ids to indexes in `names`.
    pub id_maps: Vec<IdMap<T>>,
}

impl<'a, T: Copy + Send + Sync> NameTableUnion<'a, T> {
    pub fn from_tables(tables: &'a [&'a NameTable<T>]) -> Self {
        let lists = tables.par_iter().map(|table| table.iter().collect());
        Self { tables, ..Self::from_lists(lists.collect()) }
    }

    /// Builds the union of `lists`, which may be unsorted.
    pub fn from_lists(lists: Vec<Vec<Name<'a>>>) -> Self {
        let (mut names, mut maps) = merge_sorted_lists::<Name, T>(lists, &Name::cmp);
        let hash_count = names.partition_point(|name| matches!(name, Name::Hash(_)));
        if 0 < hash_count && hash_count < names.len() {
            let unified_ids = unify_hashes(&mut names, hash_count);
            maps.iter_mut().for_each(|map| compose_id_maps(map, &unified_ids));
        }
        Self { tables: &[], names, id_maps: maps }
    }

    /// Returns the names as a table. Shares an input table if that is equal and has no hashes.
    pub fn to_table(&self) -> NameTable<T> {
        let equals_union = |(table, map): &(&&NameTable<T>, &IdMap<T>)| {
            map.len() == self.names.len() && !changes_ids(map) && !table.has_hashes()
        };
        if let Some((&table, _)) = self.tables.iter().zip(&self.id_maps).find(equals_union) {
            return table.clone();
        }
        let mut table = NameTableBuilder::default();
        let stored_size = |name: &Name| match name {
            Name::Hash(_) => 0,
            Name::Text(text) => text.len() + 1,
        };
        table.reserve(self.names.iter().map(stored_size).sum());
        self.names.iter().for_each(|&name| table.push(name));
        table.finish()
    }
}

/// Merges the context tables of `inputs`, whose name ids are translated through `name_maps`.
pub(super) fn merge_context_tables(
    inputs: &[UnmergedProfile],
    name_maps: &[Vec<NameId>],
) -> (ContextTable, Vec<Vec<ContextId>>) {
    let get_frames = |(input_index, context): (u32, ContextId)| {
        inputs[input_index as usize].store.contexts.get(context)
    };
    let map_frames =
        |key: (u32, ContextId)| remap_frames(get_frames(key), &name_maps[key.0 as usize]);
    let lists = inputs.iter().zip(0..).map(|(input, input_index)| {
        let contexts = 0..input.store.contexts.len();
        contexts.map(|index| (input_index, Id::new(index))).collect()
    });
    let (keys, maps) =
        merge_sorted_lists(lists.collect(), &|&a, &b| map_frames(a).cmp(map_frames(b)));
    if let [only_input] = inputs
        && !changes_ids(&name_maps[0])
        && !changes_ids(&maps[0])
    {
        return (only_input.store.contexts.clone(), maps);
    }
    let mut contexts = ContextTable::default();
    contexts.reserve(keys.len(), keys.iter().map(|&key| get_frames(key).len()).sum());
    for key in keys {
        contexts.push(map_frames(key));
    }
    (contexts, maps)
}

/// Removes `names` from the symbol list. A compiler treats a listed function without samples as cold.
pub(crate) fn remove_symbols<'a>(
    metadata: &mut ProfileMetadata,
    names: impl Iterator<Item = Name<'a>>,
) {
    if metadata.symbols.is_empty() {
        return;
    }
    let removed: HashSet<_> = names.map(|name| name.hash_with(md5::digest)).collect();
    let symbols = metadata.symbols.iter().zip(metadata.symbols.digests(md5::digest));
    let kept = symbols.filter_map(|(name, hash)| (!removed.contains(&hash)).then_some(name));
    metadata.symbols = Arc::new(kept.collect());
}

/// Whether `map` differs from the identity.
pub(super) fn changes_ids<T>(map: &[Id<T>]) -> bool {
    !map.iter().map(Id::index).eq(0..map.len())
}

/// Removes each of the first `hash_count` sorted `names` that is the hash of one of the strings.
/// Returns the map from old to new indexes.
fn unify_hashes<T: Copy>(names: &mut Vec<Name>, hash_count: usize) -> IdMap<T> {
    let digest = |(index, name): (usize, &Name)| (name.hash_with(md5::digest), index);
    let digests: Vec<_> = names[hash_count..].par_iter().enumerate().map(digest).collect();
    let string_indexes: HashMap<_, _> = digests.into_iter().collect();
    let find_string = |name: &Name| string_indexes.get(&name.hash_with(md5::digest)).copied();

    let unmatched_hashes: Vec<_> =
        names[..hash_count].iter().copied().filter(|hash| find_string(hash).is_none()).collect();
    let mut unmatched_indexes = 0..;
    let new_hash_indexes = names[..hash_count].iter().map(|hash| match find_string(hash) {
        Some(string_index) => unmatched_hashes.len() + string_index,
        None => unmatched_indexes.next().expect("the range is unbounded"),
    });
    let new_string_indexes =
        (0..names.len() - hash_count).map(|index| unmatched_hashes.len() + index);
    let map = new_hash_indexes.chain(new_string_indexes).map(Id::new).collect();
    names.splice(..hash_count, unmatched_hashes);
    map
}
