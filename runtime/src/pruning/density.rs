//! Orders parts by density: samples per byte.
//!
//! A plain sort is insufficient for two reasons. First, a name is stored only once, even if many
//! parts use it, so the size of the name is amortized over those parts. Second, an inlinee cannot
//! be kept without its caller, so a part that is denser than its caller joins the caller's group,
//! and the group is ranked by its combined density.
//!
//! This grouping is Horn's rule for scheduling jobs with tree precedence. With the amortized sizes,
//! each prefix of the order that ends at a group boundary has the most samples possible for its
//! size.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::inventory::Inventory;

/// Parts that are kept together: a linked list whose first part identifies the group.
#[derive(Clone, Copy)]
struct Group {
    samples: f64,
    bytes: f64,
    last: u32,
    state: GroupState,
}

#[derive(Clone, Copy, PartialEq)]
enum GroupState {
    Pending,
    Emitted,
    /// Merged into the group of the part with this index.
    MergedInto(u32),
}

/// Returns all parts in descending density, each after its caller. A part that does not fit in what
/// remains of `capacity` (in estimated bytes) is moved to the end, and so are its inlinees.
pub(super) fn order_by_density(inventory: &Inventory, capacity: u64) -> Vec<u32> {
    let mut is_kept = vec![false; inventory.parts.len()];
    let mut is_name_stored = vec![false; inventory.name_bytes.len()];
    let mut remaining_bytes = capacity;
    let try_keep = |&part: &u32| {
        let caller = inventory.parts[part as usize].caller;
        if caller.is_some_and(|caller| !is_kept[caller as usize]) {
            return false;
        }
        let Some(bytes_after) = remaining_bytes
            .checked_sub(inventory.estimate_added_size(part, |name| is_name_stored[name]))
        else {
            return false;
        };
        (remaining_bytes, is_kept[part as usize]) = (bytes_after, true);
        (inventory.referenced_names(part)).for_each(|name| is_name_stored[name] = true);
        true
    };
    let sorted_parts = sort_by_density(inventory, amortize_name_sizes(inventory)).into_iter();
    let (mut order, rest): (Vec<_>, Vec<_>) = sorted_parts.partition(try_keep);
    order.extend(rest);
    order
}

/// Returns the size of each part, including a share of the size of each name that the part uses.
/// The parts that use a name divide its size in proportion to their samples, so a name that a hot
/// part needs is almost free for cold parts.
fn amortize_name_sizes(inventory: &Inventory) -> Vec<f64> {
    let weight = |part: u32| inventory.parts[part as usize].samples as f64 + 1.0;
    let mut total_weights = vec![0.0; inventory.name_bytes.len()];
    for part in inventory.positions() {
        (inventory.referenced_names(part)).for_each(|name| total_weights[name] += weight(part));
    }
    let bytes = |part| {
        let bytes_per_weight =
            |name: usize| f64::from(inventory.name_bytes[name]) / total_weights[name];
        let name_bytes_per_weight: f64 =
            inventory.referenced_names(part).map(bytes_per_weight).sum();
        inventory.parts[part as usize].bytes.max(1) as f64 + name_bytes_per_weight * weight(part)
    };
    inventory.positions().into_iter().map(bytes).collect()
}

/// Orders all parts by Horn's rule. `part_sizes` contains the amortized size of each part.
fn sort_by_density(inventory: &Inventory, part_sizes: Vec<f64>) -> Vec<u32> {
    let parts = inventory.parts.iter().zip(part_sizes).zip(0..);
    let mut groups: Vec<_> = parts
        .map(|((part, bytes), last)| Group {
            samples: part.samples as f64,
            bytes,
            last,
            state: GroupState::Pending,
        })
        .collect();
    // Non-negative floats have the same order as their bit patterns.
    let priority = |group: &Group, first| ((group.samples / group.bytes).to_bits(), Reverse(first));
    let priorities = groups.iter().zip(0..).map(|(group, first)| priority(group, first));
    let mut queue: BinaryHeap<_> = priorities.collect();

    let mut next = vec![None; groups.len()];
    let mut order = Vec::with_capacity(groups.len());
    while let Some((_, Reverse(first))) = queue.pop() {
        // A group is queued again whenever it grows, and its density only increases. An outdated
        // queue entry is therefore popped after the group has been emitted or merged, and is
        // skipped here.
        let group = groups[first as usize];
        if group.state != GroupState::Pending {
            continue;
        }
        let parent = (inventory.parts[first as usize].caller)
            .map(|caller| find_group(caller, &mut groups))
            .filter(|&parent| groups[parent as usize].state == GroupState::Pending);
        let Some(parent) = parent else {
            groups[first as usize].state = GroupState::Emitted;
            order.extend(std::iter::successors(Some(first), |&part| next[part as usize]));
            continue;
        };
        groups[first as usize].state = GroupState::MergedInto(parent);
        let parent_group = &mut groups[parent as usize];
        next[parent_group.last as usize] = Some(first);
        parent_group.last = group.last;
        parent_group.samples += group.samples;
        parent_group.bytes += group.bytes;
        queue.push(priority(parent_group, parent));
    }
    order
}

/// Returns the first part of the group that contains `part`.
fn find_group(part: u32, groups: &mut [Group]) -> u32 {
    let mut first = part;
    while let GroupState::MergedInto(parent) = groups[first as usize].state {
        first = parent;
    }
    if first != part {
        groups[part as usize].state = GroupState::MergedInto(first);
    }
    first
}
