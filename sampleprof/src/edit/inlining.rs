//! Edits that limit how much a compiler inlines.

use std::cmp::Reverse;

use crate::codecs::llvm::{Arena, Frame, Function};
use crate::codecs::{ContextId, NameId};
use crate::error::Result;
use crate::merge::ChecksumConflict;
use crate::profile::Profile;
use crate::transform::unmark_duplicates_without_base;

pub(super) fn limit_inline_depth(
    profile: &Profile,
    max_depth: usize,
    conflict: ChecksumConflict,
) -> Result<Profile> {
    let profile = &*unmark_duplicates_without_base(profile)?;
    let mut builder = profile.draft();
    let entries = profile.functions();
    // The truncation of each context that is too long, and the base context of each name.
    let mut truncated_contexts: Vec<Option<ContextId>> = Vec::new();
    let mut base_contexts = Vec::new();
    if profile.flags().contexts {
        truncated_contexts.resize(entries.len(), None);
        for entry in entries {
            let frames = profile.frames(entry);
            let excess = (frames.len() - 1).saturating_sub(max_depth);
            truncated_contexts[entry.context.index()] =
                (excess > 0).then(|| builder.context(&frames[excess..]));
        }
        if entries.iter().any(|entry| entry.has_inlinees) {
            let names = (0..profile.names().len()).map(NameId::new);
            let location = Default::default();
            base_contexts.extend(names.map(|name| builder.context(&[Frame { name, location }])));
        }
    }

    builder.extend(profile, entries, |mut function, arena, encoder| {
        if let Some(&Some(context)) = truncated_contexts.get(function.context.index()) {
            (function.context, function.attributes) = (context, 0);
        }
        let mut pending = vec![function];
        while let Some(mut function) = pending.pop() {
            outline_inlinees(&mut function, arena, max_depth, &mut |mut inlinee, arena| {
                inlinee.head = inlinee.estimated_head(arena);
                inlinee.context =
                    base_contexts.get(inlinee.name.index()).copied().unwrap_or_default();
                // The attributes applied to the former call site.
                inlinee.attributes = 0;
                pending.push(inlinee);
            });
            encoder.push(&function, arena)?;
        }
        Ok(())
    })?;
    builder.into_unmerged().into_profile(conflict)
}

/// Replaces the inlinees deeper than `max_depth` with calls. Passes each to `on_outlined`, unless
/// its samples are already duplicated into a top-level function.
fn outline_inlinees(
    function: &mut Function,
    arena: &mut Arena,
    max_depth: usize,
    on_outlined: &mut impl FnMut(Function, &Arena),
) {
    let Some(max_depth) = max_depth.checked_sub(1) else {
        (function.non_duplicated_inlinees(arena)).for_each(|&inlinee| on_outlined(inlinee, arena));
        return function.replace_inlinees_with_calls(arena);
    };
    function.update_inlinees(arena, |inlinee, arena| {
        if inlinee.is_duplicated_into_base() {
            outline_inlinees(inlinee, arena, max_depth, &mut discard_inlinee)
        } else {
            outline_inlinees(inlinee, arena, max_depth, on_outlined)
        }
    });
}

/// Not a closure, which would instantiate [`outline_inlinees`] recursively.
fn discard_inlinee(_: Function, _: &Arena) {}

pub(super) fn limit_inlinees_per_site(profile: &Profile, max_count: usize) -> Result<Profile> {
    profile.transform(|mut function, arena, encoder| {
        function.visit_post_order(arena, &|function, arena| {
            let inlinees = &mut arena[function.inlinees];
            inlinees.sort_by_key(|inlinee| (inlinee.location, Reverse(inlinee.total)));
            let (mut site, mut rank) = (None, 0);
            function.retain_inlinees(arena, |inlinee| {
                let is_same_site = site.replace(inlinee.location) == Some(inlinee.location);
                rank = if is_same_site { rank + 1 } else { 0 };
                rank < max_count
            });
        });
        encoder.push(&function, arena)
    })
}
