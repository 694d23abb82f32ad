//! Renames functions according to a remapping file.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use hashbrown::HashMap;
use sampleprof_runtime::codec::Name;

use crate::error::{Error, Result};
use crate::io::{lists, read_file};
use crate::merge::ChecksumConflict;
use crate::profile::Profile;
use crate::storage::{UnmergedProfile, has_unique_suffix};
use crate::text::parse_or_compute_hash;

/// A map from old names to new names, such as the output of `llvm-cxxmap`.
///
/// It applies to functions, inlinees, call targets, vtables, the frames of contexts and
/// the symbol list. A name that is known only by hash gets the hash of its new name.
#[derive(Clone, Debug, Default)]
pub struct Remapping {
    new_names: HashMap<Vec<u8>, Vec<u8>>,
    new_names_by_hash: OnceLock<HashMap<u64, Vec<u8>>>,
}

impl Remapping {
    /// Reads the file at `path` and [parses](Self::parse) it; `-` is standard input. Fails if it
    /// cannot be read or is invalid.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::parse(&read_file(path.as_ref())?).map_err(|error| error.in_file(path))
    }

    /// Parses `OLD NEW` lines, skipping blank lines and `#` comments. Fails on any other line, or
    /// if one name is mapped to two different names.
    pub fn parse(text: &[u8]) -> Result<Self> {
        let mut new_names = HashMap::new();
        for (line, content) in lists::split_entries(text)? {
            let fail = |message| Err(Error::Text { line, message });
            let words = content.split(u8::is_ascii_whitespace);
            let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
            let [old, new] = words[..] else {
                let found = String::from_utf8_lossy(content);
                return fail(format!("expected `OLD NEW` but found `{}`", found.escape_debug()));
            };
            if let Some(other) = new_names.insert(old.to_vec(), new.to_vec())
                && other != new
            {
                let (old, other) = (Name::Text(old), Name::Text(&other));
                return fail(format!("{old} is already renamed to {other}"));
            }
        }
        Ok(Self { new_names, ..Self::default() })
    }

    pub(crate) fn apply_to(&self, unmerged: &mut UnmergedProfile) {
        let symbols = unmerged.metadata.symbols.clone();
        if symbols.iter().any(|name| self.map_name(name) != name) {
            unmerged.metadata.symbols =
                Arc::new(symbols.iter().map(|name| self.map_name(name)).collect());
        }
        let names = unmerged.store.names.clone();
        let renamed = names.iter().map(|name| {
            if let Name::Hash(old) = name {
                unmerged.metadata.flags.uniq |=
                    self.get_hash_index().get(&old).is_some_and(|new| has_unique_suffix(new));
            }
            self.map_name(name)
        });
        let renamed: Vec<_> = renamed.collect();
        if !names.iter().eq(renamed.iter().copied()) {
            unmerged.replace_names(renamed);
            if let Some(metadata) = &mut unmerged.metadata.gcc {
                *metadata = metadata.remap_names(&self.new_names).into();
            }
        }
    }

    fn map_name<'a>(&'a self, name: Name<'a>) -> Name<'a> {
        match name {
            Name::Text(old) => self.new_names.get(old).map_or(name, |new| Name::Text(new)),
            Name::Hash(old) => (self.get_hash_index().get(&old))
                .map_or(name, |new| Name::Hash(parse_or_compute_hash(new))),
        }
    }

    fn get_hash_index(&self) -> &HashMap<u64, Vec<u8>> {
        self.new_names_by_hash.get_or_init(|| {
            // A name and its hash may both be listed. Sorting makes the choice deterministic.
            let mut pairs: Vec<_> = self.new_names.iter().collect();
            pairs.sort_unstable();
            pairs.into_iter().map(|(old, new)| (parse_or_compute_hash(old), new.clone())).collect()
        })
    }
}

/// Implements [`Profile::remap`].
pub(crate) fn remap_names(
    profile: &Profile,
    remapping: &Remapping,
    conflict: ChecksumConflict,
) -> Result<Profile> {
    let mut unmerged = UnmergedProfile::from(profile);
    remapping.apply_to(&mut unmerged);
    unmerged.into_profile(conflict)
}
