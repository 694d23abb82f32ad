//! Bounds the size of a profile as text. A binary file stores each name once, so a few bytes of
//! references to a long name can make a report or a text writer produce gigabytes.

use sampleprof_runtime::codec::{Limit, Name};

use crate::codecs::NameId;
use crate::codecs::llvm::Arena;
use crate::error::{Error, Result};
use crate::parallel;
use crate::profile::Profile;
use crate::read::ReadOptions;

/// The limit on the formatted size, as a multiple of the limit on the decompressed size.
const TEXT_TO_BINARY_RATIO: u64 = 64;
const MIN_TEXT_LIMIT: u64 = 256 << 20;

/// Fails if one context, or all references to names, would be too long when formatted.
pub(super) fn check_formatted_size(
    profile: &Profile,
    input_size: u64,
    options: &ReadOptions,
) -> Result<()> {
    let get_length = |name| match name {
        Name::Text(text) => text.len() as u64,
        Name::Hash(_) => 0,
    };
    let ratio = options.max_expansion;
    let text_limit =
        MIN_TEXT_LIMIT.max(input_size.saturating_mul(ratio).saturating_mul(TEXT_TO_BINARY_RATIO));
    let context_limit = options.limits.string_bytes as u64;

    // Upper bounds accept nearly every real profile without decoding it.
    let (contexts, rows) = (&profile.store().contexts, profile.statistics().row_counts);
    let max_name_length = profile.names().iter().map(get_length).max().unwrap_or(0);
    let max_frame_count = contexts.iter().map(<[_]>::len).max().unwrap_or(0);
    let reference_count = profile.functions().len()
        + contexts.frames.len()
        + rows.inlinees
        + rows.targets
        + rows.vtables;
    if max_name_length.saturating_mul(reference_count as u64) <= text_limit
        && max_name_length.saturating_mul(max_frame_count as u64) <= context_limit
    {
        return Ok(());
    }

    let get_length = |name: NameId| get_length(profile.name(name));
    let sizes = parallel::fold(
        profile.functions(),
        <(Arena, u64)>::default,
        |(arena, size), entry| {
            let frames = profile.frames(entry).iter();
            let context_size: u64 = frames.map(|frame| get_length(frame.name)).sum();
            if context_size > context_limit {
                return Err(Error::LimitExceeded {
                    limit: Limit::StringBytes,
                    line: None,
                    description: format!(
                        "a context of {context_size} bytes is longer than the limit of {context_limit}"
                    ),
                });
            }
            arena.clear();
            profile.decode(entry, arena);
            let inlinees = arena.functions.iter().map(|inlinee| inlinee.name);
            let names = inlinees.chain(arena.targets.iter().map(|target| target.name));
            *size += context_size.max(get_length(entry.name)) + names.map(get_length).sum::<u64>();
            Ok(())
        },
    )?;
    match sizes.iter().map(|(_, size)| size).sum::<u64>() {
        size if size > text_limit => Err(Error::ExpansionLimit {
            ratio,
            input_size,
            description: format!("the names take {size} bytes when formatted as text"),
        }),
        _ => Ok(()),
    }
}
