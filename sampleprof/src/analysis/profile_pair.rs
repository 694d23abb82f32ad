//! Matching the functions of two profiles, for `overlap` and `diff`.
//!
//! The names of both profiles are combined into one table, in which a hash and the string with that
//! hash are one entry. Functions are decoded with the ids of that table, so that the sorted
//! lines and inlinees of two matching functions can be merge-joined.

use std::cmp::Ordering;
use std::sync::Arc;

use itertools::{EitherOrBoth, Itertools};
use rayon::prelude::*;

use crate::codecs::NameId;
use crate::codecs::llvm::{Arena, Function};
use crate::display::{DemangledLabel, Label};
use crate::merge::NameTableUnion;
use crate::profile::Profile;
use crate::storage::{Entry, FunctionStore, remap_frames};

/// A top-level function in the first profile, the second, or both.
pub(crate) type EntryPair<'a> = [Option<&'a Entry>; 2];

pub(crate) struct ProfilePair<'a> {
    /// A store without functions, whose name table is the union of both profiles' name tables.
    store: Arc<FunctionStore>,
    sides: [Side<'a>; 2],
}

struct Side<'a> {
    profile: &'a Profile,
    /// Maps the profile's name ids to those of the combined table.
    id_map: Vec<NameId>,
    /// Whether `id_map` changes the order of ids, as it does when hashes resolve to strings.
    is_reordered: bool,
}

impl<'a> ProfilePair<'a> {
    pub fn new(profiles: [&'a Profile; 2]) -> Self {
        let tables = profiles.map(Profile::names);
        let union = NameTableUnion::from_tables(&tables);
        let (names, mut maps) = (union.to_table(), union.id_maps);
        let sides = profiles.map(|profile| {
            let id_map = maps.remove(0);
            let is_reordered = !id_map.is_sorted();
            Side { profile, id_map, is_reordered }
        });
        let store = Arc::new(FunctionStore { names, ..FunctionStore::default() });
        Self { store, sides }
    }

    /// The number of names in the combined table.
    pub fn name_count(&self) -> usize {
        self.store.names.len()
    }

    /// The label for an id of the combined table.
    pub fn name_label(&self, id: NameId) -> DemangledLabel {
        DemangledLabel::from_name_id(&self.store, id)
    }

    /// The id in the combined table for a name of profile `side`, which is 0 or 1.
    pub fn combined_id(&self, side: usize, local_id: NameId) -> NameId {
        self.sides[side].combined_id(local_id)
    }

    /// All top-level functions, matched and sorted by name or context.
    pub fn join_entries(&self) -> Vec<EntryPair<'a>> {
        let [first, second] = &self.sides;
        let (first_entries, second_entries) =
            rayon::join(|| first.sort_entries(), || second.sort_entries());
        join_by(&first_entries, &second_entries, |a, b| compare_entries([first, second], [a, b]))
            .map(|pair| pair.map(Option::<&_>::copied))
            .collect()
    }

    /// Clears `arenas` and decodes each function of `pair` into its arena. Inlinees are sorted by
    /// combined id; call targets and vtables are not necessarily sorted.
    pub fn decode_entries(
        &self,
        pair: &EntryPair,
        arenas: &mut [Arena; 2],
    ) -> [Option<Function>; 2] {
        [0, 1].map(|side| {
            arenas[side].clear();
            Some(self.sides[side].decode_entry(pair[side]?, &mut arenas[side]))
        })
    }

    /// The label of `pair`, preferring a profile that has the name over one that has only the hash.
    pub fn entry_label(&self, pair: &EntryPair) -> Label {
        let sides = self.sides.iter().zip(pair);
        let labels = sides.filter_map(|(side, entry)| Some(side.profile.label((*entry)?)));
        labels.min_by_key(Label::is_hash).expect("a pair has a function")
    }
}

impl<'a> Side<'a> {
    fn combined_id(&self, local_id: NameId) -> NameId {
        self.id_map[local_id.index()]
    }

    fn sort_entries(&self) -> Vec<&'a Entry> {
        let mut entries: Vec<_> = self.profile.functions().iter().collect();
        entries.par_sort_unstable_by(|a, b| compare_entries([self, self], [a, b]));
        entries
    }

    fn decode_entry(&self, entry: &Entry, arena: &mut Arena) -> Function {
        let mut function = self.profile.decode(entry, arena);
        function.name = self.combined_id(function.name);
        arena.remap_names(|local_id| self.combined_id(local_id));
        if self.is_reordered {
            function.walk_mut(arena, &mut |function, arena| {
                arena[function.inlinees].sort_unstable_by_key(Function::callsite);
            });
        }
        function
    }
}

/// Orders two entries by their caller frames, and then by name.
#[inline]
fn compare_entries(sides: [&Side; 2], entries: [&Entry; 2]) -> Ordering {
    let callers =
        |side: usize| remap_frames(sides[side].profile.callers(entries[side]), &sides[side].id_map);
    let name = |side: usize| sides[side].combined_id(entries[side].name);
    callers(0).cmp(callers(1)).then(name(0).cmp(&name(1)))
}

/// The full outer join of two slices that are sorted by `key`.
#[inline]
pub(crate) fn join_by_key<'a, T, K: Ord>(
    first: &'a [T],
    second: &'a [T],
    key: impl Fn(&T) -> K,
) -> impl Iterator<Item = [Option<&'a T>; 2]> {
    join_by(first, second, move |a, b| key(a).cmp(&key(b)))
}

#[inline]
fn join_by<'a, T>(
    first: &'a [T],
    second: &'a [T],
    compare: impl Fn(&T, &T) -> Ordering,
) -> impl Iterator<Item = [Option<&'a T>; 2]> {
    (first.iter())
        .merge_join_by(second, move |a, b| compare(a, b))
        .map(|pair: EitherOrBoth<_>| pair.left_and_right().into())
}
