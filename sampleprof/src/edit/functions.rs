//! Edits that remove whole top-level functions.

use std::cmp::Reverse;
use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::quality::FixedState;
use rayon::prelude::*;

use crate::codecs::llvm::{Arena, Function};
use crate::error::Result;
use crate::profile::Profile;
use crate::storage::Entry;
use crate::transform::{remove_missing_symbols, retain_functions};

pub(super) fn keep_hottest(profile: &Profile, max_count: usize) -> Result<Profile> {
    let mut totals: Vec<Option<u128>> = vec![None; profile.names().len()];
    for entry in profile.functions() {
        *totals[entry.name.index()].get_or_insert(0) += u128::from(entry.total);
    }
    let mut ranked: Vec<_> = totals.iter().flatten().copied().collect();
    if ranked.len() <= max_count {
        return Ok(profile.clone());
    }
    let (_, &mut max_removed_total, _) =
        ranked.select_nth_unstable_by_key(max_count, |&sum| Reverse(sum));
    retain_functions(profile, |entry| totals[entry.name.index()] > Some(max_removed_total))
}

pub(super) fn remove_identical(profile: &Profile, min_copies: usize) -> Result<Profile> {
    let entries = profile.functions();
    let hash_entry = |arena: &mut Arena, (index, entry): (usize, &Entry)| {
        arena.clear();
        let function = profile.decode(entry, arena);
        let has_body = !(function.lines.is_empty() && function.inlinees.is_empty());
        has_body.then(|| (hash_body(&function, arena), entry.name, index))
    };
    let bodies = entries.par_iter().enumerate();
    let mut bodies: Vec<_> = (bodies.map_init(Arena::default, hash_entry).flatten()).collect();
    bodies.par_sort_unstable();

    let mut is_folded = vec![false; entries.len()];
    let mut is_symbol_removed = vec![false; profile.names().len()];
    for group in bodies.chunk_by(|a, b| a.0 == b.0) {
        // Count distinct names: contexts of one function are often identical without code folding.
        if group.chunk_by(|a, b| a.1 == b.1).count() >= min_copies {
            for &(_, name, index) in group {
                (is_folded[index], is_symbol_removed[name.index()]) = (true, true);
            }
        }
    }
    let mut is_folded = is_folded.into_iter();
    let mut kept = retain_functions(profile, |_| is_folded.next() == Some(false))?;
    remove_missing_symbols(&mut kept, profile, &is_symbol_removed);
    Ok(kept)
}

/// Hashes the locations, counts and call targets of `function`. Inlinee names are excluded, because
/// they differ between template instances that have identical code.
fn hash_body(function: &Function, arena: &Arena) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    for line in &arena[function.lines] {
        let (location, targets) = (line.location, &arena[line.targets]);
        (location.line, location.discriminator, line.count, targets.len()).hash(&mut hasher);
        for target in targets {
            (target.name, target.count).hash(&mut hasher);
        }
    }
    // Inlinees are ordered by name, so combine their hashes commutatively.
    let inlinees = arena[function.inlinees].iter().map(|inlinee| {
        let (location, body) = (inlinee.location, hash_body(inlinee, arena));
        FixedState::default().hash_one((location.line, location.discriminator, inlinee.total, body))
    });
    inlinees.fold(0, u64::wrapping_add).hash(&mut hasher);
    hasher.finish()
}
