//! Removes every occurrence of the names that match a pattern.

use hashbrown::HashSet;
use sampleprof_runtime::hooks::md5;

use crate::codecs::NameId;
use crate::error::{Error, Result};
use crate::profile::Profile;
use crate::transform::{Pattern, remove_missing_symbols, unhash_names};
use crate::warning::Warning;

pub(super) fn remove_names(
    profile: &Profile,
    pattern: &Pattern,
    symbols: &[u8],
) -> Result<Profile> {
    let (is_removed, unresolved_count) = match_names(profile, pattern, symbols)?;
    let is_kept = |name: NameId| !is_removed[name.index()];
    let mut entries = profile.functions().to_vec();
    entries.retain(|entry| {
        is_kept(entry.name) && profile.frames(entry).iter().all(|frame| is_kept(frame.name))
    });

    let mut builder = profile.draft();
    builder.extend(profile, &entries, |mut function, arena, encoder| {
        function.visit_post_order(arena, &|function, arena| {
            function.retain_inlinees(arena, |inlinee| is_kept(inlinee.name));
            function.retain_targets(arena, |target| is_kept(target.name));
        });
        encoder.push(&function, arena)
    })?;
    let mut edited = builder.finish()?;
    remove_missing_symbols(&mut edited, profile, &is_removed);
    let warning = (unresolved_count > 0).then_some(Warning::UnnamedHashes(unresolved_count));
    edited.metadata_mut().warnings.extend(warning);
    Ok(edited)
}

/// Returns whether `pattern` matches each name, and the number of unresolved hashes.
fn match_names(profile: &Profile, pattern: &Pattern, symbols: &[u8]) -> Result<(Vec<bool>, usize)> {
    if !profile.names().has_hashes() {
        let results = pattern.matches_names(profile).into_iter();
        return Ok((results.flatten().collect(), 0));
    }
    // Even a literal pattern may match a substring of another name, so hashing it is not enough.
    let unhashed = unhash_names(profile, symbols)?;
    let results = pattern.matches_names(&unhashed);
    let unresolved_count = results.iter().filter(|result| result.is_none()).count();
    if unresolved_count == results.len() {
        return Err(Error::PatternOnHashes(pattern.to_string()));
    }
    let matched =
        hash_selected_names(&unhashed, results.into_iter().map(Option::unwrap_or_default));
    let all_hashes = profile.names().digests(md5::digest);
    let is_matched = all_hashes.iter().map(|hash| matched.contains(hash));
    Ok((is_matched.collect(), unresolved_count))
}

fn hash_selected_names(profile: &Profile, is_selected: impl Iterator<Item = bool>) -> HashSet<u64> {
    let names = profile.names().iter().zip(is_selected);
    let selected = names.filter_map(|(name, is_selected)| is_selected.then_some(name));
    selected.map(|name| name.hash_with(md5::digest)).collect()
}
