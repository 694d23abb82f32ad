//! Flattens a profile to one top-level record per function, summed over all its callers.

use sampleprof_runtime::codec::ArenaRange;

use super::duplicates::{has_duplicates, unmark_duplicates_without_base};
use crate::codecs::llvm::{Arena, Function, Line, VtableSite};
use crate::error::Result;
use crate::merge::ChecksumConflict;
use crate::parallel;
use crate::profile::Profile;
use crate::storage::FunctionEncoder;

/// The copies of a function within a chunk of this encoded size are concatenated into one record. A
/// few functions are inlined nearly everywhere, so this leaves far fewer records to merge.
const CHUNK_BYTES: usize = 256 << 10;

/// Implements [`Profile::flatten`].
pub(crate) fn flatten_profile(profile: &Profile, conflict: ChecksumConflict) -> Result<Profile> {
    if profile.flags().contexts {
        let mut draft = profile.draft_without_contexts();
        draft.extend(profile, profile.functions(), |mut function, arena, encoder| {
            function.attributes = 0;
            encoder.push(&function, arena)
        })?;
        return draft.into_unmerged().into_profile(conflict);
    }
    let profile = &*unmark_duplicates_without_base(profile)?;
    let mut draft = profile.draft_without_contexts();
    let chunks = parallel::split_into_chunks(profile.functions(), CHUNK_BYTES);
    draft.extend_chunks(&chunks, |chunk, arena, encoder| {
        arena.clear();
        let mut is_skipped = Vec::new();
        for entry in chunk {
            let function = profile.decode(entry, arena);
            if has_duplicates(profile) {
                is_skipped.resize(arena.functions.len(), false);
                find_duplicates(&function, arena, false, &mut is_skipped);
            }
            arena.functions.push(function);
        }
        outline_functions(arena, &is_skipped, encoder)
    })?;
    // A head count is estimated from the sum of the copies, not summed from their estimates.
    let mut copies = draft.into_unmerged();
    copies.estimates_heads = true;
    copies.into_profile(conflict)
}

/// Sets `is_duplicate` for each row of `arena` whose samples are also in a base profile.
fn find_duplicates(
    function: &Function,
    arena: &Arena,
    is_in_duplicate: bool,
    is_duplicate: &mut [bool],
) {
    for (row, inlinee) in function.inlinees.range().zip(&arena[function.inlinees]) {
        is_duplicate[row] = is_in_duplicate || inlinee.is_duplicated_into_base();
        find_duplicates(inlinee, arena, is_duplicate[row], is_duplicate);
    }
}

/// Encodes each function in `arena` that is not skipped, with its inlinees replaced by calls.
fn outline_functions(
    arena: &mut Arena,
    is_skipped: &[bool],
    encoder: &mut FunctionEncoder,
) -> Result<()> {
    let copies = arena.functions.iter().map(|copy| copy.name).zip(0..);
    let mut copies: Vec<_> =
        copies.filter(|&(_, row)| is_skipped.get(row) != Some(&true)).collect();
    copies.sort_unstable();
    let mut concatenated = ConcatenatedRecord::default();
    for (_, row) in copies {
        let (mut copy, line_count): (Function, _) = (arena.functions[row], arena.lines.len());
        copy.replace_inlinees_with_calls(arena);
        if !concatenated.can_append(&copy) {
            concatenated.flush_to(encoder)?;
        }
        concatenated.append_copy(&copy, arena);
        arena.lines.truncate(line_count);
    }
    concatenated.flush_to(encoder)
}

/// Copies of one function, with their lists concatenated. The merge sorts and sums the rows.
#[derive(Default)]
struct ConcatenatedRecord {
    record: Option<Function>,
    lists: Arena,
}

impl ConcatenatedRecord {
    /// Returns `false` on a checksum conflict or an overflow, so that the merge reports it.
    fn can_append(&self, copy: &Function) -> bool {
        self.record.is_none_or(|record| {
            (record.name, record.checksum) == (copy.name, copy.checksum)
                && record.total.checked_add(copy.total).is_some()
        })
    }

    fn append_copy(&mut self, copy: &Function, arena: &Arena) {
        let record = self.record.get_or_insert_default();
        (record.name, record.checksum) = (copy.name, copy.checksum);
        record.total += copy.total;
        record.attributes |= copy.attributes;
        for line in &arena[copy.lines] {
            let targets = self.lists.store(arena[line.targets].iter().copied());
            self.lists.lines.push(Line { targets, ..*line });
        }
        for site in &arena[copy.vtables] {
            let types = self.lists.store(arena[site.types].iter().copied());
            self.lists.vtable_sites.push(VtableSite { types, ..*site });
        }
    }

    /// Encodes the record, if there is one, and resets `self`.
    fn flush_to(&mut self, encoder: &mut FunctionEncoder) -> Result<()> {
        if let Some(mut record) = self.record.take() {
            record.lines = ArenaRange::new(0..self.lists.lines.len());
            record.vtables = ArenaRange::new(0..self.lists.vtable_sites.len());
            encoder.push(&record, &self.lists)?;
        }
        self.lists.clear();
        Ok(())
    }
}
