//! Computes the sorted union of lists, and the new index of each element.

use std::cmp::Ordering;

use rayon::prelude::*;
use sampleprof_runtime::codec::Id;

/// Maps each index in an input list to its id in the merged list.
pub(super) type IdMap<T> = Vec<Id<T>>;

/// Number of keys per partition, chosen so that the names or contexts that they refer to fit in the
/// cache.
const KEYS_PER_PARTITION: usize = 4 << 10;

/// Returns the sorted distinct keys of `lists`, and an id map for each list.
///
/// Each list is first sorted, unless it is already, as in most files. All lists are then split at
/// the same pivots, and the partitions are merged in parallel.
pub(super) fn merge_sorted_lists<K: Copy + Send + Sync, T: Copy + Send + Sync>(
    lists: Vec<Vec<K>>,
    compare: &(impl Fn(&K, &K) -> Ordering + Sync),
) -> (Vec<K>, Vec<IdMap<T>>) {
    let sorted = lists.into_par_iter().map(|list| sort_and_dedup(list, compare));
    let (mut lists, mut maps): (Vec<_>, Vec<IdMap<T>>) = sorted.unzip();
    if lists.len() <= 1 {
        return (lists.pop().unwrap_or_default(), maps);
    }
    let merge_partition = |partition: Vec<&[K]>| merge_pairwise::<K, T>(&partition, compare);
    let merged: Vec<_> =
        (partition_lists(&lists, compare).into_par_iter().map(merge_partition)).collect();

    let mut keys = Vec::with_capacity(merged.iter().map(|(keys, _)| keys.len()).sum());
    let mut new_ids: Vec<IdMap<T>> =
        (lists.into_iter().map(|list| Vec::with_capacity(list.len()))).collect();
    for (partition_keys, partition_maps) in merged {
        for (new_ids, map) in new_ids.iter_mut().zip(partition_maps) {
            new_ids.extend(map.iter().map(|id| Id::new(keys.len() + id.index())));
        }
        keys.extend(partition_keys);
    }
    (maps.iter_mut().zip(&new_ids)).for_each(|(map, new_ids)| compose_id_maps(map, new_ids));
    (keys, maps)
}

/// Splits the sorted `lists` at pivots from the longest. Each partition has a slice of every list.
fn partition_lists<K>(lists: &[Vec<K>], compare: impl Fn(&K, &K) -> Ordering) -> Vec<Vec<&[K]>> {
    let longest = lists.iter().max_by_key(|list| list.len()).map_or(&[][..], |list| list);
    // Each pivot costs a binary search in every list.
    let partition_count =
        lists.iter().map(Vec::len).sum::<usize>() / KEYS_PER_PARTITION.max(256 * lists.len());
    let mut remainders: Vec<&[K]> = lists.iter().map(Vec::as_slice).collect();
    let mut partitions = Vec::new();
    for pivot in (1..partition_count).map(|index| &longest[longest.len() * index / partition_count])
    {
        let slices = remainders.iter_mut().map(|remainder| {
            let split_index = remainder.partition_point(|key| compare(key, pivot).is_lt());
            remainder.split_off(..split_index).unwrap_or_default()
        });
        partitions.push(slices.collect());
    }
    partitions.push(remainders);
    partitions
}

/// Merges the sorted `lists` pairwise, so that a key that most of them contain is compared about
/// once per list.
fn merge_pairwise<K: Copy, T: Copy>(
    lists: &[&[K]],
    compare: &impl Fn(&K, &K) -> Ordering,
) -> (Vec<K>, Vec<IdMap<T>>) {
    if let [only] = lists {
        return (only.to_vec(), vec![(0..only.len()).map(Id::new).collect()]);
    }
    let halves: [_; 2] = lists.split_at(lists.len() / 2).into();
    let [(left, left_maps), (right, right_maps)] =
        halves.map(|half| merge_pairwise::<K, T>(half, compare));

    let mut keys = Vec::with_capacity(left.len() + right.len());
    let mut new_ids: [IdMap<T>; 2] = [left.len(), right.len()].map(Vec::with_capacity);
    loop {
        let (a, b) = (left.get(new_ids[0].len()), right.get(new_ids[1].len()));
        let order = match (a, b) {
            (Some(a), Some(b)) => compare(a, b),
            (Some(_), None) => Ordering::Less,
            (None, Some(_)) => Ordering::Greater,
            (None, None) => break,
        };
        let id = Id::new(keys.len());
        keys.extend(if order.is_le() { a } else { b });
        if order.is_le() {
            new_ids[0].push(id);
        }
        if order.is_ge() {
            new_ids[1].push(id);
        }
    }
    let mut halves = [left_maps, right_maps];
    for (maps, new_ids) in halves.iter_mut().zip(&new_ids) {
        maps.iter_mut().for_each(|map| compose_id_maps(map, new_ids));
    }
    (keys, halves.into_iter().flatten().collect())
}

/// Returns the sorted distinct keys of `list`, and its id map.
fn sort_and_dedup<K: Copy + Send + Sync, T: Copy>(
    list: Vec<K>,
    compare: &(impl Fn(&K, &K) -> Ordering + Sync),
) -> (Vec<K>, IdMap<T>) {
    let mut map: IdMap<T> = (0..list.len()).map(Id::new).collect();
    if list.is_sorted_by(|a, b| compare(a, b).is_lt()) {
        return (list, map);
    }
    let mut indexed_keys: Vec<(K, u32)> = list.into_iter().zip(0..).collect();
    indexed_keys.par_sort_unstable_by(|a, b| compare(&a.0, &b.0));
    let differ = |pair: &[(K, u32)]| compare(&pair[0].0, &pair[1].0).is_ne();
    let is_new: Vec<_> = indexed_keys.par_windows(2).map(differ).collect();
    let mut keys = Vec::with_capacity(indexed_keys.len());
    for ((key, old_index), is_new) in indexed_keys.into_iter().zip([true].into_iter().chain(is_new))
    {
        keys.extend(is_new.then_some(key));
        map[old_index as usize] = Id::new(keys.len() - 1);
    }
    (keys, map)
}

/// Replaces each id in `map` with its entry in `new_ids`.
pub(super) fn compose_id_maps<T: Copy>(map: &mut [Id<T>], new_ids: &[Id<T>]) {
    map.iter_mut().for_each(|id| *id = new_ids[id.index()]);
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::merge_sorted_lists;

    #[test]
    fn merging_many_partitions_matches_set_union() {
        let multiples = |step: u32| (0..40_000).step_by(step as usize).collect::<Vec<u32>>();
        let unsorted = (0..9_000).map(|index| index * 7_919 % 5_003 * 11).collect();
        let lists = vec![multiples(2), vec![], unsorted, multiples(3), vec![90_000]];
        let (keys, maps) = merge_sorted_lists::<u32, ()>(lists.clone(), &u32::cmp);
        assert!(keys.iter().eq(BTreeSet::from_iter(lists.iter().flatten())));
        for (list, map) in lists.iter().zip(maps) {
            assert!(map.iter().map(|id| &keys[id.index()]).eq(list));
        }
    }
}
