//! Selection of functions by name, hash or context.

use itertools::Itertools;
use sampleprof_runtime::codec::Name;

use crate::codecs::llvm::Frame;
use crate::error::Result;
use crate::load::ProfileFile;
use crate::profile::Profile;
use crate::storage::Entry;
use crate::text::parse_hash_name;

/// Implements [`Profile::select`].
pub(crate) fn select_functions(profile: &Profile, query: &[u8]) -> Vec<Entry> {
    let entries = profile.functions().iter();
    if let Some(name) = parse_name_query(query).find_map(|name| profile.find_name(name)) {
        return entries.filter(|entry| entry.name == name).cloned().collect();
    }
    let frames = find_context(profile, query);
    let is_selected = |entry: &&Entry| Some(profile.frames(entry)) == frames.as_deref();
    entries.filter(is_selected).cloned().collect()
}

/// Parses `context` into frames of `profile`. Returns `None` if a name is not in `profile`.
fn find_context(profile: &Profile, context: &[u8]) -> Option<Vec<Frame>> {
    let header = match context {
        [b'[', ..] => [context, b":0:0"].concat(),
        _ => [b"[", context, b"]:0:0"].concat(),
    };
    let parsed = crate::load::read_bytes(header.into()).ok()?;
    let translate_frame = |frame: &Frame| {
        let name = profile.find_name(parsed.name(frame.name))?;
        Some(Frame { name, ..*frame })
    };
    let frames = parsed.frames(parsed.functions().first()?);
    frames.iter().map(translate_frame).collect()
}

/// Reads a profile that contains the matches of `query`, using the offset table if there is one.
pub(super) fn read_matching_functions(file: &ProfileFile, query: &[u8]) -> Result<Profile> {
    if file.is_searchable() {
        for name in parse_name_query(query) {
            let found = file.function(name)?;
            if !found.is_empty() {
                return Ok(found);
            }
        }
    }
    // The offset table may be corrupt, so only a full read proves that a name is absent.
    file.read()
}

/// The interpretations of `query`: a literal name and, if it is a decimal number, a hash.
pub(crate) fn parse_name_query(query: &[u8]) -> impl Iterator<Item = Name<'_>> {
    [Name::Text(query), parse_hash_name(Name::Text(query))].into_iter().dedup()
}
