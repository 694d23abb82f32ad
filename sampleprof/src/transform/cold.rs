//! Merges or removes cold contexts, which are most of a context-sensitive profile.

use std::num::NonZeroUsize;

use super::filter::retain_functions;
use crate::error::Result;
use crate::merge::ChecksumConflict;
use crate::profile::Profile;
use crate::storage::{ContextTable, Entry, FunctionStore, UnmergedProfile};

/// Implements [`Profile::merge_cold_contexts`].
pub(crate) fn merge_cold_contexts(
    profile: &Profile,
    threshold: u64,
    max_frames: NonZeroUsize,
    conflict: ChecksumConflict,
) -> Result<Profile> {
    if !profile.flags().contexts {
        return Ok(profile.clone());
    }
    let mut store = FunctionStore::clone(profile.store());
    store.contexts = ContextTable::default();
    for entry in &mut store.entries {
        let mut frames = profile.frames(entry);
        if is_cold(entry, threshold) {
            frames = &frames[frames.len().saturating_sub(max_frames.get())..];
            entry.attributes = 0;
        }
        entry.context = store.contexts.push(frames.iter().copied());
    }
    UnmergedProfile::new(store, profile.metadata().clone()).into_profile(conflict)
}

/// Implements [`Profile::trim_cold_contexts`].
pub(crate) fn trim_cold_contexts(profile: &Profile, threshold: u64) -> Result<Profile> {
    if profile.flags().contexts {
        retain_functions(profile, |entry| !is_cold(entry, threshold))
    } else {
        Ok(profile.clone())
    }
}

fn is_cold(entry: &Entry, threshold: u64) -> bool {
    entry.total < threshold
}
