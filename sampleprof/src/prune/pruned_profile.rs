//! Builds the profile that contains a selection of parts.

use std::slice::Iter;

use sampleprof_runtime::codec::Limits;

use super::inventory::{InventoryData, sum_line_counts};
use crate::codecs::llvm::{Arena, Function};
use crate::error::Result;
use crate::merge::ChecksumConflict;
use crate::parallel;
use crate::profile::Profile;
use crate::storage::{FunctionEncoder, UnmergedProfile};
use crate::transform::unmark_duplicates_after_removal;

/// Builds a profile from the parts whose indices are in `kept`.
///
/// The inventory lists the names that remain in use, so the name table is compacted without an
/// extra pass over the functions.
pub(super) fn build_pruned_profile(
    profile: &Profile,
    data: &InventoryData,
    kept: &[u32],
) -> Result<Profile> {
    let inventory = data.as_inventory();
    let mut is_kept = vec![false; inventory.parts.len()];
    let mut is_name_used = vec![false; profile.names().len()];
    for &part in kept {
        is_kept[part as usize] = true;
        inventory.referenced_names(part).for_each(|name| is_name_used[name] = true);
    }

    let (mut whole_functions, mut partial_functions) = (Vec::new(), Vec::new());
    let mut unvisited_flags = is_kept.as_slice();
    let parts_by_function = inventory.parts.chunk_by(|_, next| next.caller.is_some());
    for (entry, parts) in profile.functions().iter().zip(parts_by_function) {
        match unvisited_flags.split_off(..parts.len()) {
            Some(is_kept) if !is_kept.contains(&false) => whole_functions.push(entry.clone()),
            Some(is_kept @ [true, ..]) => partial_functions.push((entry, &is_kept[1..])),
            _ => {}
        }
    }
    let create_state =
        || (FunctionEncoder::new(profile.flags().contexts, Limits::NONE), Arena::default());
    let encoders =
        parallel::fold(&partial_functions, create_state, |(encoder, arena), (entry, is_kept)| {
            arena.clear();
            let mut function = profile.decode(entry, arena);
            remove_inlinees(&mut function, arena, &mut is_kept.iter());
            encoder.push(&function, arena)
        })?;

    let mut store = profile.store().with_entries(whole_functions);
    encoders.into_iter().for_each(|(encoder, _)| store.append_encoded(encoder));
    let mut unmerged = UnmergedProfile::new(store, profile.metadata().clone());
    unmerged.remove_unused_table_entries(&is_name_used);
    unmark_duplicates_after_removal(profile, unmerged.into_profile(ChecksumConflict::Error)?)
}

/// Removes inlinees at every depth, and subtracts their totals from their callers' totals.
/// `is_kept` yields a value for each inlinee, in the order of [`Function::walk`].
fn remove_inlinees(function: &mut Function, arena: &mut Arena, is_kept: &mut Iter<bool>) {
    let rows = function.inlinees.range();
    let (mut total, mut kept_count) = (function.total, 0);
    let mut remaining_samples = sum_line_counts(function, arena);
    for row in rows.clone() {
        let mut inlinee = arena.functions[row];
        let (keeps_inlinee, old_total) = (is_kept.next() == Some(&true), inlinee.total);
        remove_inlinees(&mut inlinee, arena, is_kept);
        let new_total = if keeps_inlinee { inlinee.total } else { 0 };
        total = total.saturating_sub(old_total - new_total);
        remaining_samples = remaining_samples.saturating_add(new_total);
        if keeps_inlinee {
            arena.functions[rows.start + kept_count] = inlinee;
            kept_count += 1;
        }
    }
    function.inlinees.truncate(kept_count);
    // If the old total was below the sum of its line counts and inlinee totals, the subtraction
    // removes too much. Keep at least the remaining samples, up to the old total.
    function.total = total.max(remaining_samples.min(function.total));
}
