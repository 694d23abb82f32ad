//! Selects top-level functions by name.

use std::fmt;
use std::str::FromStr;

use hashbrown::HashMap;
use rayon::prelude::*;
use regex::bytes::{Regex, RegexBuilder};
use sampleprof_runtime::codec::Name;

use super::duplicates::unmark_duplicates_after_removal;
use crate::codecs::NameId;
use crate::codecs::llvm::Arena;
use crate::display::primitives::print_location;
use crate::error::{Error, Result};
use crate::merge::remove_symbols;
use crate::profile::Profile;
use crate::storage::Entry;
use crate::text::{parse_hash_name, parse_or_compute_hash};

/// A regular expression, which may match any part of a name or of a whole context.
///
/// A name that is known only by hash can match only if the pattern contains the whole name as a
/// literal, or the hash in decimal: `parse`, `^(parse|scan)$` or `main:3 @ parse`. A literal that
/// is anchored at one end only, such as `^_ZN4base`, is treated as a prefix or suffix unless the
/// profile has exactly that name.
#[derive(Clone, Debug)]
pub struct Pattern {
    text: String,
    regex: Regex,
    /// `None` unless the pattern is an alternation of literal names or contexts.
    literals: Option<LiteralNames>,
}

/// The literal names in a pattern.
#[derive(Clone, Debug, Default)]
struct LiteralNames {
    by_hash: HashMap<u64, String>,
    /// The alternatives that have an anchor at one end only.
    half_anchored: Vec<String>,
}

/// Parses a regular expression, and fails if it is invalid. Text that starts with `?` is an MSVC
/// mangled name, and is matched literally.
impl FromStr for Pattern {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (expression, literals) = if text.starts_with('?') {
            (regex::escape(text), Some(LiteralNames::from_name(text)))
        } else {
            (text.to_owned(), LiteralNames::parse_alternatives(text))
        };
        let regex = RegexBuilder::new(&expression).unicode(false).build();
        Ok(Self { text: text.to_owned(), regex: regex.map_err(Error::InvalidPattern)?, literals })
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl LiteralNames {
    fn from_name(name: &str) -> Self {
        let mut literals = Self::default();
        literals.insert_name(name);
        literals
    }

    /// Returns `None` unless `pattern` is an alternation of literal names or contexts.
    fn parse_alternatives(pattern: &str) -> Option<Self> {
        const ANCHORS: [char; 2] = ['^', '$'];
        let group = pattern.trim_matches(ANCHORS).strip_prefix('(');
        let (outer, inner) = match group.and_then(|rest| rest.strip_suffix(')')) {
            Some(inner) => (pattern, inner),
            None => ("", pattern),
        };
        let mut literals = Self::default();
        for alternative in inner.split('|') {
            let context = alternative.trim_matches(ANCHORS);
            let context = context.replace(r"\.", ".").replace(r"\$", "$");
            if context.contains(['*', '+', '?', '[', '{', '(', '\\']) {
                return None;
            }
            split_name_candidates(&context).for_each(|name| literals.insert_name(name));
            let has_start_anchor = outer.starts_with('^') || alternative.starts_with('^');
            let has_end_anchor = outer.ends_with('$') || alternative.ends_with('$');
            literals.half_anchored.extend((has_start_anchor != has_end_anchor).then_some(context));
        }
        Some(literals)
    }

    fn insert_name(&mut self, name: &str) {
        self.by_hash.insert(parse_or_compute_hash(name.as_bytes()), name.to_owned());
    }

    /// Whether the literals are whole names in `profile`, and not prefixes or suffixes.
    fn are_whole_names_in(&self, profile: &Profile) -> bool {
        let is_in_profile = |name: &str| profile.find_name(parse_hash_name(name.into())).is_some();
        (self.half_anchored.iter()).all(|context| split_name_candidates(context).any(is_in_profile))
    }
}

/// Iterates over the substrings of `context` that may be function names, including all of it.
fn split_name_candidates(context: &str) -> impl Iterator<Item = &str> {
    context.split([' ', ':']).chain([context])
}

impl Pattern {
    /// Returns, for each top-level function of `profile`, whether the pattern matches its name or
    /// context. Fails if the result depends on a name that is known only by hash.
    pub fn matches(&self, profile: &Profile) -> Result<Vec<bool>> {
        let literals = self.get_whole_names(profile);
        // Each thread clones the regex, to avoid contention on its cache pool.
        let create_state = || (self.regex.clone(), Vec::new());
        let entries = profile.functions().par_iter();
        let matches = entries.map_init(create_state, |(regex, title), entry| {
            title.clear();
            self.print_title(profile, entry, literals, title)?;
            Ok(regex.is_match(title) || title == self.text.as_bytes())
        });
        matches.collect()
    }

    /// Returns, for each name of `profile`, whether the pattern matches it, or `None` if that
    /// cannot be determined from its hash.
    pub(crate) fn matches_names(&self, profile: &Profile) -> Vec<Option<bool>> {
        let literals = self.get_whole_names(profile);
        let names = (0..profile.names().len()).into_par_iter();
        let matches = names.map_init(
            || self.regex.clone(),
            |regex, index| {
                let name = profile.name(NameId::new(index));
                let is_known = matches!(name, Name::Text(_)) || literals.is_some();
                let name = is_known.then(|| self.resolve_name(name, literals).ok())??;
                Some(regex.is_match(name) || name == self.text.as_bytes())
            },
        );
        matches.collect()
    }

    /// Returns the literals, if the pattern is meant to match only those whole names in `profile`.
    fn get_whole_names(&self, profile: &Profile) -> Option<&LiteralNames> {
        self.literals.as_ref().filter(|literals| literals.are_whole_names_in(profile))
    }

    /// Like [`Profile::print_title`], but replaces hashes with the names in `literals`.
    fn print_title(
        &self,
        profile: &Profile,
        entry: &Entry,
        literals: Option<&LiteralNames>,
        title: &mut Vec<u8>,
    ) -> Result<()> {
        for caller in profile.callers(entry) {
            title.extend_from_slice(self.resolve_name(profile.name(caller.name), literals)?);
            title.push(b':');
            print_location(caller.location, title);
            title.extend_from_slice(b" @ ");
        }
        title.extend_from_slice(self.resolve_name(profile.name(entry.name), literals)?);
        Ok(())
    }

    fn resolve_name<'a>(
        &self,
        name: Name<'a>,
        literals: Option<&'a LiteralNames>,
    ) -> Result<&'a [u8]> {
        /// Replaces a hash that is not in `literals`. Not even `.` matches it.
        const PLACEHOLDER: &str = "\n";
        match (name, literals) {
            (Name::Text(text), _) => Ok(text),
            (Name::Hash(hash), Some(literals)) => {
                Ok(literals.by_hash.get(&hash).map_or(PLACEHOLDER, String::as_str).as_bytes())
            }
            (Name::Hash(_), None) => Err(Error::PatternOnHashes(self.text.clone())),
        }
    }
}

/// Implements [`Profile::retain`].
pub(crate) fn retain_functions(
    profile: &Profile,
    keep: impl FnMut(&Entry) -> bool,
) -> Result<Profile> {
    unmark_duplicates_after_removal(profile, profile.retain_entries(keep)?)
}

/// Implements [`Profile::filter`].
pub(crate) fn filter_functions(
    profile: &Profile,
    keep: Option<&Pattern>,
    drop: Option<&Pattern>,
) -> Result<Profile> {
    let match_functions = |pattern: Option<&Pattern>, default| match pattern {
        Some(pattern) => pattern.matches(profile),
        None => Ok(vec![default; profile.functions().len()]),
    };
    let mut results = match_functions(keep, true)?.into_iter().zip(match_functions(drop, false)?);
    let mut is_removed = vec![false; profile.names().len()];
    let mut kept = retain_functions(profile, |entry| {
        let is_kept = results.next() == Some((true, false));
        is_removed[entry.name.index()] |= !is_kept && (entry.total > 0 || entry.head > 0);
        is_kept
    })?;
    // Another context of the function may remain.
    for entry in kept.functions().iter().filter(|_| profile.flags().contexts) {
        if let Some(name) = profile.find_name(kept.name(entry.name)) {
            is_removed[name.index()] = false;
        }
    }
    remove_missing_symbols(&mut kept, profile, &is_removed);
    Ok(kept)
}

/// Removes from the symbol list of `after` the names of `before` that are marked in `is_removed`, or
/// that had samples only inside a removed function. These functions did run, and a compiler treats a
/// listed function that the profile does not mention as cold.
pub(crate) fn remove_missing_symbols(after: &mut Profile, before: &Profile, is_removed: &[bool]) {
    if before.symbols().is_empty() {
        return;
    }
    let mut arena = Arena::default();
    let mut is_inlined = vec![false; is_removed.len()];
    for entry in before.functions().iter().filter(|entry| entry.has_inlinees) {
        arena.clear();
        before.decode(entry, &mut arena);
        (arena.functions.iter())
            .for_each(|inlinee| is_inlined[inlinee.name.index()] |= inlinee.total > 0);
    }
    let names = before.names().iter().enumerate().filter(|&(index, name)| {
        is_removed[index] || (is_inlined[index] && after.find_name(name).is_none())
    });
    let names: Vec<_> = names.map(|(_, name)| name).collect();
    remove_symbols(after.metadata_mut(), names.into_iter());
}
