//! Keeps the samples of [duplicated inlinees](Function::DUPLICATED_INTO_BASE) counted exactly once,
//! when their base profile is removed or the attribute cannot be stored.

use std::borrow::Cow;
use std::sync::Arc;

use sampleprof_runtime::codec::ArenaRange;

use crate::codecs::llvm::{Arena, Function, Target};
use crate::codecs::{NameId, retain_rows};
use crate::error::Result;
use crate::merge::{ChecksumConflict, merge_profiles};
use crate::profile::Profile;
use crate::storage::{Entry, FunctionStore};

const DUPLICATED: u32 = Function::DUPLICATED_INTO_BASE;

pub(crate) fn has_duplicates(profile: &Profile) -> bool {
    profile.statistics().attributes & DUPLICATED != 0
}

/// Clears the attribute of the inlinees whose base profile is in `before` and not in `after`.
pub(crate) fn unmark_duplicates_after_removal(before: &Profile, after: Profile) -> Result<Profile> {
    if !has_duplicates(&after) {
        return Ok(after);
    }
    let (old_bases, new_bases) = (find_bases(before), find_bases(&after));
    unmark_inlinees(&after, |name| {
        let old_name = before.find_name(after.name(name));
        new_bases[name.index()].is_none()
            && old_name.is_some_and(|old| old_bases[old.index()].is_some())
    })
}

/// Clears the attribute of the inlinees whose base profile is missing, or has less than half of their
/// samples. Rounding and edits do not explain such a gap, and treating them as copies would lose data.
pub(crate) fn unmark_duplicates_without_base(profile: &Profile) -> Result<Cow<'_, Profile>> {
    if !has_duplicates(profile) {
        return Ok(Cow::Borrowed(profile));
    }
    let mut copied_totals = vec![0u128; profile.names().len()];
    let (mut arena, mut copies) = (Arena::default(), Vec::new());
    for entry in profile.functions().iter().filter(|entry| entry.has_inlinees) {
        arena.clear();
        collect_outermost_duplicates(&profile.decode(entry, &mut arena), &arena, &mut copies);
        (copies.drain(..))
            .for_each(|copy| copied_totals[copy.name.index()] += u128::from(copy.total));
    }
    let bases = find_bases(profile);
    let is_stale = |name: NameId| {
        bases[name.index()]
            .is_none_or(|base| 2 * u128::from(base.total) < copied_totals[name.index()])
    };
    unmark_inlinees(profile, is_stale).map(Cow::Owned)
}

/// Subtracts each duplicated inlinee from its base profile, and clears its attribute. This is the
/// inverse of nesting with [`BaseProfiles::Merged`](super::BaseProfiles::Merged).
pub(crate) fn subtract_duplicates(profile: &Profile) -> Result<Profile> {
    let profile = &*unmark_duplicates_without_base(profile)?;
    let copies = sum_copies(profile)?;
    let mut base_indexes = vec![None; profile.names().len()];
    let (mut arena, mut functions) = (Arena::default(), Vec::new());
    for entry in profile.functions() {
        if profile.callers(entry).is_empty() {
            base_indexes[entry.name.index()] = Some(functions.len());
        }
        functions.push(Some(profile.decode(entry, &mut arena)));
    }
    let mut pending = Vec::new();
    for entry in &copies.entries {
        pending.push(copies.decode(entry, &mut arena)?.function);
        while let Some(copy) = pending.pop() {
            let base = base_indexes[copy.name.index()].map(|index| &mut functions[index]);
            if let Some(base) = base {
                base.take_if(|base| !subtract_function(base, &copy, &mut arena, &mut pending));
            }
        }
    }
    (arena.functions.iter_mut()).for_each(|inlinee| inlinee.attributes &= !DUPLICATED);
    let mut draft = profile.draft();
    functions.iter().flatten().try_for_each(|function| draft.push(function, &arena))?;
    draft.finish()
}

/// Sums the outermost duplicated inlinees by name. The result has the name ids of `profile`.
fn sum_copies(profile: &Profile) -> Result<Arc<FunctionStore>> {
    let mut copies = profile.draft_without_contexts();
    copies.extend(profile, profile.functions(), |function, arena, output| {
        let mut outermost = Vec::new();
        collect_outermost_duplicates(&function, arena, &mut outermost);
        (arena.functions.iter_mut().chain(&mut outermost)).for_each(|copy| copy.checksum = 0);
        outermost.into_iter().try_for_each(|copy| {
            let head = copy.estimated_head(arena);
            output.push(&Function { head, ..copy }, arena)
        })
    })?;
    // Normalization would remove unused names, and so change the ids.
    Ok(merge_profiles(&[copies.into_unmerged()], &ChecksumConflict::Error.into())?.store)
}

/// Returns the base profile of each name: its top-level function, or its context without callers.
fn find_bases(profile: &Profile) -> Vec<Option<&Entry>> {
    let mut bases = vec![None; profile.names().len()];
    for entry in profile.functions().iter().filter(|entry| profile.callers(entry).is_empty()) {
        bases[entry.name.index()] = Some(entry);
    }
    bases
}

fn unmark_inlinees(
    profile: &Profile,
    is_selected: impl Fn(NameId) -> bool + Sync,
) -> Result<Profile> {
    profile.transform(|function, arena, output| {
        for inlinee in &mut arena.functions {
            if inlinee.is_duplicated_into_base() && is_selected(inlinee.name) {
                inlinee.attributes &= !DUPLICATED;
            }
        }
        output.push(&function, arena)
    })
}

fn collect_outermost_duplicates(
    function: &Function,
    arena: &Arena,
    duplicates: &mut Vec<Function>,
) {
    for inlinee in &arena[function.inlinees] {
        if inlinee.is_duplicated_into_base() {
            duplicates.push(*inlinee);
        } else {
            collect_outermost_duplicates(inlinee, arena, duplicates);
        }
    }
}

/// Subtracts `copy` from `base`, and removes the rows that only `copy` contributed. Returns whether
/// anything remains.
///
/// If an edit removed an inlinee from `base` only, the duplicates in it are appended to `unmatched`,
/// to be subtracted from their own base profiles.
fn subtract_function(
    base: &mut Function,
    copy: &Function,
    arena: &mut Arena,
    unmatched: &mut Vec<Function>,
) -> bool {
    base.head = base.head.saturating_sub(copy.head);
    base.total = base.total.saturating_sub(copy.total);

    let copy_lines = arena[copy.lines].to_vec();
    retain_rows(&mut base.lines, &mut arena.lines, |line| {
        let Ok(index) = copy_lines.binary_search_by_key(&line.location, |line| line.location)
        else {
            return true;
        };
        line.count = line.count.saturating_sub(copy_lines[index].count);
        subtract_targets(&mut line.targets, copy_lines[index].targets, &mut arena.targets);
        line.count > 0 || !line.targets.is_empty()
    });
    let copy_sites = arena[copy.vtables].to_vec();
    retain_rows(&mut base.vtables, &mut arena.vtable_sites, |site| {
        if let Ok(index) = copy_sites.binary_search_by_key(&site.location, |site| site.location) {
            subtract_targets(&mut site.types, copy_sites[index].types, &mut arena.targets);
        }
        !site.types.is_empty()
    });
    let mut inlinees: Vec<_> =
        arena[base.inlinees].iter().map(|&inlinee| (inlinee, true)).collect();
    for row in copy.inlinees.range() {
        let copy = arena.functions[row];
        match inlinees.binary_search_by_key(&copy.callsite(), |(inlinee, _)| inlinee.callsite()) {
            Ok(index) => {
                let (inlinee, is_kept) = &mut inlinees[index];
                *is_kept = subtract_function(inlinee, &copy, arena, unmatched);
            }
            Err(_) if copy.is_duplicated_into_base() => unmatched.push(copy),
            Err(_) => collect_outermost_duplicates(&copy, arena, unmatched),
        }
    }
    base.inlinees = arena
        .store(inlinees.into_iter().filter_map(|(inlinee, is_kept)| is_kept.then_some(inlinee)));
    base.total > 0 || base.lines.len() + base.inlinees.len() + base.vtables.len() > 0
}

fn subtract_targets(base: &mut ArenaRange<Target>, copy: ArenaRange<Target>, rows: &mut [Target]) {
    let mut copies = rows[copy.range()].to_vec();
    copies.sort_unstable_by_key(|target| target.name);
    retain_rows(base, rows, |target| {
        let Ok(index) = copies.binary_search_by_key(&target.name, |target| target.name) else {
            return true;
        };
        target.count = target.count.saturating_sub(copies[index].count);
        target.count > 0
    });
}
