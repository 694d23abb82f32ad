//! Replaces MD5 hashes with the names that a symbol list provides.

use hashbrown::{HashMap, HashSet};
use memchr::memmem;
use rayon::prelude::*;
use sampleprof_runtime::codec::Name;
use sampleprof_runtime::hooks::md5;

use crate::error::Result;
use crate::io::lists;
use crate::merge::ChecksumConflict;
use crate::profile::Profile;
use crate::storage::UnmergedProfile;

/// Implements [`Profile::unhashed`].
pub(crate) fn unhash_names(profile: &Profile, symbols: &[u8]) -> Result<Profile> {
    let symbol_lines = lists::split_lines(symbols)?.map(|(_, line)| line);
    let hashes = profile.names().iter().map_while(|name| match name {
        Name::Hash(hash) => Some(hash),
        Name::Text(_) => None,
    });
    let hashes: HashSet<_> = hashes.collect();
    if hashes.is_empty() {
        return Ok(profile.clone());
    }
    let profile_symbols = profile.symbols().text().split(|&byte| byte == 0);
    let lines: Vec<_> = profile_symbols.chain(symbol_lines).collect();
    let matches: Vec<_> = (lines.into_par_iter().flat_map_iter(split_name_candidates))
        .map(|name| (md5::digest(name), name))
        .filter(|(hash, _)| hashes.contains(hash))
        .collect();
    if matches.is_empty() {
        return Ok(profile.clone());
    }
    let names_by_hash: HashMap<_, _> = matches.into_iter().collect();
    let mut unmerged = UnmergedProfile::from(profile);
    unmerged.replace_names(profile.names().iter().map(|name| match name {
        Name::Hash(hash) => names_by_hash.get(&hash).map_or(name, |text| Name::Text(text)),
        Name::Text(_) => name,
    }));
    unmerged.into_profile(ChecksumConflict::Error)
}

/// Iterates over the substrings of `line` that may be a name. Only those with a matching hash are
/// used, so the format of the line need not be known.
fn split_name_candidates(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    // Names in a profile have no symbol version, and no suffix that the compiler strips for lookup.
    let words = line.split(|byte| b" \t|@".contains(byte));
    let canonical_names = words.clone().filter_map(|word| {
        let suffixes = [".llvm.", ".part."].iter();
        let start = suffixes.filter_map(|suffix| memmem::find(word, suffix.as_bytes()));
        Some(&word[..start.min()?])
    });
    let words = words.filter(move |word| (1..line.len()).contains(&word.len()));
    [line].into_iter().chain(words).chain(canonical_names)
}
