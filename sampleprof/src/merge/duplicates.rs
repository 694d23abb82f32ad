//! Merges inlinees of which only some are duplicated into their base profile.

use crate::codecs::llvm::{Arena, Frame, Function};
use crate::error::Result;
use crate::storage::{FunctionEncoder, FunctionStore, ProfileMetadata, UnmergedProfile};

/// Where a call site has both a duplicated and a regular inlinee, duplicates the regular one too:
/// copies it to the top level and sets its attribute. The next merge can then sum the two.
pub(super) fn copy_to_base_profiles(
    store: &FunctionStore,
    metadata: ProfileMetadata,
) -> Result<UnmergedProfile> {
    let mut output = FunctionStore {
        names: store.names.clone(),
        contexts: store.contexts.clone(),
        ..FunctionStore::default()
    };
    let mut encoder = FunctionEncoder::new(metadata.flags.contexts, metadata.limits);
    let (mut arena, mut copies) = (Arena::default(), Vec::new());
    for entry in &store.entries {
        arena.clear();
        let function = store.decode(entry, &mut arena)?.function;
        mark_inlinees(&function, &mut arena, true, &mut copies);
        encoder.push(&function, &arena)?;
        for mut copy in copies.drain(..) {
            copy.head = copy.estimated_head(&arena);
            if metadata.flags.contexts {
                let (name, location) = (copy.name, Default::default());
                copy.context = output.contexts.push([Frame { name, location }]);
            }
            encoder.push(&copy, &arena)?;
        }
    }
    output.append_encoded(encoder);
    Ok(UnmergedProfile::new(output, metadata))
}

/// `is_counted` is false inside a duplicated inlinee, whose samples are all in a base profile already.
fn mark_inlinees(
    function: &Function,
    arena: &mut Arena,
    is_counted: bool,
    copies: &mut Vec<Function>,
) {
    let rows = function.inlinees.range();
    for row in rows.clone() {
        let inlinee = arena.functions[row];
        // The merge puts the regular inlinee first.
        let next = arena.functions[row + 1..rows.end].first();
        if next.is_some_and(|next| next.callsite() == inlinee.callsite()) {
            copies.extend(is_counted.then_some(inlinee));
            arena.functions[row].attributes |= Function::DUPLICATED_INTO_BASE;
        } else {
            mark_inlinees(
                &inlinee,
                arena,
                is_counted && !inlinee.is_duplicated_into_base(),
                copies,
            );
        }
    }
}
