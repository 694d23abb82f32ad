//! Distinguishes static functions that have the same name but different source files, in version 3
//! of GCC's format.
//!
//! The reader tags each record with a hash of its source file, in the otherwise unused checksum. The
//! merge then applies its conflict policy to them, and the tags are removed from the result.

use std::collections::BTreeMap;
use std::sync::Arc;

use sampleprof_runtime::codec::Name;

use crate::codecs::llvm::Arena;
use crate::error::{Error, Result};
use crate::profile::Profile;
use crate::storage::{GccMetadata, UnmergedProfile};

/// Restates a conflict between two tags in terms of their source files.
pub(super) fn explain_conflict(error: Error, profiles: &[UnmergedProfile]) -> Error {
    let find_file = |tag| {
        let metadata = profiles.iter().filter_map(|unmerged| unmerged.metadata.gcc.as_ref());
        let mut files = metadata.flat_map(|metadata| metadata.source_files.values().flatten());
        let file = files.find(|file| GccMetadata::hash_source_file(file) == tag)?;
        Some(String::from_utf8_lossy(file).into_owned())
    };
    if let Error::ChecksumConflict { function, checksums, inputs } = &error
        && let [Some(first), Some(second)] = checksums.map(find_file)
    {
        return Error::SourceFileConflict {
            function: function.clone(),
            source_files: Box::new([first, second]),
            inputs: inputs.clone(),
        };
    }
    error
}

/// Removes the tags, and records the source file of each top-level function that the merge kept.
pub(super) fn remove_tags(mut profile: Profile) -> Result<Profile> {
    let is_tagged = profile.statistics().has_checksums && !profile.flags().probes;
    let Some(mut metadata) = profile.metadata_mut().gcc.take_if(|_| is_tagged) else {
        return Ok(profile);
    };
    // Inlinees with one name may be from several files, at different call sites.
    let mut tags = BTreeMap::<_, Vec<_>>::new();
    let mut arena = Arena::default();
    for entry in profile.functions() {
        arena.clear();
        let function = profile.decode(entry, &mut arena);
        for record in arena.functions.iter().chain([&function]) {
            tags.entry(profile.name(record.name)).or_default().push(record.checksum);
        }
    }
    for (name, files) in &mut Arc::make_mut(&mut metadata).source_files {
        if let Some(tags) = tags.get(&Name::Text(name)).filter(|_| files.len() > 1) {
            files.retain(|file| tags.contains(&GccMetadata::hash_source_file(file)));
        }
    }
    profile.metadata_mut().gcc = Some(metadata);
    profile.transform(|mut function, arena, output| {
        function.walk_mut(arena, &mut |function, _| function.checksum = 0);
        output.push(&function, arena)
    })
}
