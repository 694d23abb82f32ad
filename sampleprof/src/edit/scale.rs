//! Scales every count of a profile.
//!
//! The sum of rounded counts differs from their rounded sum. A new total is therefore the sum of
//! its scaled components, plus its scaled surplus over the original components.

use std::cmp::Reverse;
use std::num::NonZeroU64;
use std::sync::atomic::{AtomicBool, Ordering};

use hashbrown::HashSet;
use rayon::prelude::*;
use sampleprof_runtime::hooks::md5;

use crate::codecs::llvm::{Arena, Function};
use crate::codecs::{ContextId, NameId};
use crate::error::{Error, Result};
use crate::merge::{ChecksumConflict, remove_symbols};
use crate::profile::Profile;
use crate::storage::{Entry, UnmergedProfile, Weight};
use crate::warning::Warning;

pub(super) fn scale_profile(profile: &Profile, weight: Weight) -> Result<Profile> {
    UnmergedProfile { weight, ..profile.into() }.into_profile(ChecksumConflict::Error)
}

/// Uses the largest remainder method, which makes the sum exact and preserves the order of counts.
pub(super) fn normalize_total(profile: &Profile, new_total: u64) -> Result<Profile> {
    let summary = profile.summary_at(&[], false);
    let samples = NonZeroU64::new(summary.total).filter(|_| !summary.saturated);
    let Some(samples) = samples else {
        return Err(Error::CannotNormalize);
    };
    let scale_with_remainder = move |count: u64| {
        let product = u128::from(count) * u128::from(new_total);
        let divisor = u128::from(samples.get());
        ((product / divisor) as u64, (product % divisor) as u64)
    };
    let collect_remainders = |arena: &mut Arena, entry: &Entry| {
        arena.clear();
        let mut remainders = Vec::new();
        let function = profile.decode(entry, arena);
        visit_counts(&function, arena, &mut |count| {
            remainders.push(scale_with_remainder(count).1);
        });
        remainders
    };
    let entries = profile.functions().par_iter();
    let remainders: Vec<_> = entries.map_init(Arena::default, collect_remainders).collect();

    // The remainders sum to the samples that rounding down discards. That many counts round up.
    let mut all_remainders = remainders.concat();
    let remainder_sum: u128 = all_remainders.iter().copied().map(u128::from).sum();
    let round_up_count = (remainder_sum / u128::from(samples.get())) as usize;
    let (rounded_up, &mut cutoff, _) =
        all_remainders.select_nth_unstable_by_key(round_up_count, |&value| Reverse(value));
    // Among the counts whose remainder equals `cutoff`, the earliest round up.
    let count_ties =
        |remainders: &[u64]| remainders.iter().filter(|&&value| value == cutoff).count();
    let mut remaining_ties = count_ties(rounded_up);
    let mut tie_quotas = vec![0; profile.names().len().max(remainders.len())];
    let get_key = |name: NameId, context: ContextId| {
        if profile.flags().contexts { context.index() } else { name.index() }
    };
    for (entry, remainders) in profile.functions().iter().zip(&remainders) {
        let quota = count_ties(remainders).min(remaining_ties);
        remaining_ties -= quota;
        tie_quotas[get_key(entry.name, entry.context)] = quota;
    }

    scale_with(profile, Weight::ratio(new_total, samples), |function| {
        let mut quota = tie_quotas[get_key(function.name, function.context)];
        move |count| {
            let (floor, remainder) = scale_with_remainder(count);
            let wins_tie = remainder == cutoff && quota > 0;
            quota -= usize::from(wins_tie);
            Some(floor + u64::from(remainder > cutoff || wins_tie))
        }
    })
}

/// Visits the line counts that contribute to the profile's total.
fn visit_counts(function: &Function, arena: &Arena, visit: &mut impl FnMut(u64)) {
    (arena[function.lines].iter()).for_each(|line| visit(line.count));
    (function.non_duplicated_inlinees(arena))
        .for_each(|inlinee| visit_counts(inlinee, arena, visit));
}

/// Scales by `weight`. Line counts that contribute to the total are instead mapped by the closure
/// that `create_rounder` returns for their function.
fn scale_with<R: FnMut(u64) -> Option<u64>>(
    profile: &Profile,
    weight: Weight,
    create_rounder: impl Fn(&Function) -> R + Sync,
) -> Result<Profile> {
    let overflowed: Vec<_> = (profile.names().iter().map(|_| AtomicBool::default())).collect();
    let mut scaled = profile.transform(|mut function, arena, encoder| {
        let mut scaler = Scaler { weight, round: create_rounder(&function), overflowed: false };
        let had_samples = has_samples(&function, arena);
        scaler.scale_function(&mut function, arena, true);
        if had_samples && !has_samples(&function, arena) {
            return Ok(());
        }
        if scaler.overflowed {
            overflowed[function.name.index()].store(true, Ordering::Relaxed);
        }
        encoder.push(&function, arena)
    })?;

    let names = profile.names().iter().zip(overflowed);
    let mut names = names.filter_map(|(name, overflowed)| overflowed.into_inner().then_some(name));
    let warning = names.next().map(|first| Warning::Overflow {
        function: first.to_string(),
        function_count: 1 + names.count(),
    });
    scaled.metadata_mut().warnings.extend(warning);

    if scaled.functions().len() < profile.functions().len() {
        let get_name = |entry: &Entry| scaled.name(entry.name).hash_with(md5::digest);
        let kept: HashSet<_> = scaled.functions().iter().map(get_name).collect();
        let names = profile.functions().iter().map(|entry| profile.name(entry.name));
        let removed = names.filter(|name| !kept.contains(&name.hash_with(md5::digest)));
        remove_symbols(scaled.metadata_mut(), removed);
    }
    Ok(scaled)
}

/// Whether any count of `function`, whose rows fill `arena`, is above 0.
fn has_samples(function: &Function, arena: &Arena) -> bool {
    function.head > 0
        || arena.functions.iter().chain([function]).any(|function| function.total > 0)
        || arena.lines.iter().any(|line| line.count > 0)
        || arena.targets.iter().any(|target| target.count > 0)
}

struct Scaler<R> {
    weight: Weight,
    round: R,
    overflowed: bool,
}

impl<R: FnMut(u64) -> Option<u64>> Scaler<R> {
    /// Scales `function`. `is_counted` is set if its lines contribute to the profile's total.
    fn scale_function(&mut self, function: &mut Function, arena: &mut Arena, is_counted: bool) {
        let surplus = u128::from(function.total).checked_sub(sum_components(function, arena));
        for line in &mut arena.lines[function.lines.range()] {
            let old_count = line.count;
            // A duplicate rounds down, so that its base profile still contains it.
            let new_count = if is_counted {
                (self.round)(old_count)
            } else {
                self.weight.apply_floor(old_count)
            };
            line.count = self.saturate(new_count);
            for target in &mut arena.targets[line.targets.range()] {
                // Rounding must not make a call more frequent than its line.
                let max_count = if target.count <= old_count { line.count } else { u64::MAX };
                target.count = self.scale_count(target.count).min(max_count);
            }
        }
        for site in &arena.vtable_sites[function.vtables.range()] {
            for vtable in &mut arena.targets[site.types.range()] {
                vtable.count = self.scale_count(vtable.count);
            }
        }
        for row in function.inlinees.range() {
            let mut inlinee = arena.functions[row];
            let is_counted = is_counted && !inlinee.is_duplicated_into_base();
            self.scale_function(&mut inlinee, arena, is_counted);
            arena.functions[row] = inlinee;
        }
        function.head = self.scale_count(function.head);
        function.total = match surplus {
            Some(surplus) => {
                let total =
                    sum_components(function, arena) + u128::from(self.scale_count(surplus as u64));
                self.saturate(total.try_into().ok())
            }
            None => self.scale_count(function.total),
        };
    }

    fn scale_count(&mut self, count: u64) -> u64 {
        self.saturate(self.weight.apply(count))
    }

    fn saturate(&mut self, count: Option<u64>) -> u64 {
        self.overflowed |= count.is_none();
        count.unwrap_or(u64::MAX)
    }
}

/// Sums the line counts and inlinee totals of `function`.
fn sum_components(function: &Function, arena: &Arena) -> u128 {
    function.child_counts(arena).map(u128::from).sum()
}
