//! Reads a text file. It is split at function headers into one part per thread, and each thread reads
//! its part in chunks, because text is about ten times as large as the profile that it encodes.

use std::ops::Range;

use rayon::prelude::*;
use sampleprof_runtime::codec::Limits;

use super::flags_comment::declares_empty_profile;
use super::grammar::{
    self, check_bytes, count_line_ends, create_syntax_error, is_header, split_lines_from,
};
use super::name_syntax;
use super::parser::parse_functions;
use crate::error::{Error, Result};
use crate::io::{FileContents, PREFIX_BYTES};
use crate::profile::Draft;
use crate::storage::{Flags, UnmergedProfile};

/// Each part builds its own name table, which costs more than a smaller part gains.
const MIN_PART_BYTES: usize = 256 << 10;
/// A chunk of this size stays in the cache between the read and the parse.
const CHUNK_BYTES: usize = 512 << 10;

/// Parses `contents`. `prefix` is its start, and must include the first header.
pub(crate) fn read_text(
    contents: &FileContents,
    prefix: &[u8],
    limits: &Limits,
) -> Result<Vec<UnmergedProfile>> {
    let first_name = find_first_name(prefix)?;
    let part_count = (contents.len() / MIN_PART_BYTES).clamp(1, rayon::current_num_threads());
    let part_size = contents.len().div_ceil(part_count);
    let mut starts = vec![0];
    let find_start = |index| find_header(contents, index * part_size..(index + 1) * part_size);
    let header_offsets: Result<Vec<_>> = (1..part_count).into_par_iter().map(find_start).collect();
    starts.extend(header_offsets?.into_iter().flatten().chain([contents.len()]));

    let parts = starts.par_windows(2).map(|bounds| {
        let mut draft = Draft::with_limits(*limits);
        draft.flags().contexts = first_name.starts_with(b"[");
        read_part(contents, bounds[0]..bounds[1], &mut draft, limits)?;
        Ok(draft.into_unmerged())
    });
    let parts: Result<Vec<_>> = parts.collect::<Vec<_>>().into_iter().collect();
    let mut parts = parts.map_err(|error| match error {
        Error::Text { .. } if is_prose(first_name, prefix) => {
            Error::Unrecognized(format!("line {error}"))
        }
        _ => error,
    })?;

    let mut flags =
        (parts.iter()).fold(Flags::default(), |flags, part| flags.union(part.metadata.flags));
    flags.md5 |= name_syntax::are_md5_hashes(parts.iter().flat_map(|part| part.store.names.iter()));
    let has_gcc_discriminators = parts.iter().any(|part| part.metadata.has_gcc_discriminators);
    for part in &mut parts {
        part.metadata.flags = flags;
        part.metadata.has_gcc_discriminators = has_gcc_discriminators;
        if flags.md5 {
            let names = part.store.names.clone();
            part.replace_names(names.iter().map(name_syntax::parse_hash_name));
        }
    }
    Ok(parts)
}

/// Whether `bytes` start like a text profile. This takes precedence over a magic number, because a
/// function name can start with one.
pub(crate) fn is_text_profile(bytes: &[u8]) -> bool {
    !bytes[..bytes.len().min(4096)].contains(&0) && find_first_name(bytes).is_ok()
}

/// Returns the name in the first header, or an empty one if the profile is marked as empty.
fn find_first_name(text: &[u8]) -> Result<&[u8]> {
    let mut is_marked_empty = false;
    for (offset, line) in split_lines_from(text, 0) {
        let to_error = |message| {
            Error::Unrecognized(format!("line {}", create_syntax_error(text, offset, message)))
        };
        if line.contains(&0) && !line.trim_ascii_start().starts_with(b"#") {
            return Err(Error::Unrecognized("there is no known magic number at offset 0".into()));
        }
        match line.trim_ascii_start() {
            [] => {}
            // With CR line endings, the whole file would be one comment.
            [b'#', ..] if line.contains(&b'\r') => check_bytes(line).map_err(to_error)?,
            comment @ [b'#', ..] => is_marked_empty |= declares_empty_profile(comment),
            _ => {
                let header = check_bytes(line).and_then(|()| grammar::parse_header(line));
                return header.map(|(name, ..)| name).map_err(to_error);
            }
        }
    }
    if is_marked_empty { Ok(&[]) } else { Err(Error::Empty) }
}

/// Whether an invalid file is not a profile at all. A sentence that ends in a time of day parses as a
/// header, but no line of samples follows it.
fn is_prose(first_name: &[u8], prefix: &[u8]) -> bool {
    let is_body_line =
        |(_, line): (_, &[u8])| grammar::parse_body_line(line.trim_ascii_start()).is_ok();
    first_name.contains(&b' ')
        && !first_name.starts_with(b"[")
        && !split_lines_from(prefix, 0).any(is_body_line)
}

/// Returns the offset of the first header that starts in `range`, which must not start at 0.
fn find_header(contents: &FileContents, range: Range<usize>) -> Result<Option<usize>> {
    // This is enough of a line to distinguish a header from a blank line or a comment.
    const LOOKAHEAD_BYTES: usize = 16;
    let mut buffer = Vec::new();
    for start in range.clone().step_by(PREFIX_BYTES) {
        let end = range.end.min(start + PREFIX_BYTES);
        let text = contents.read_range(start - 1..end + LOOKAHEAD_BYTES, &mut buffer)?;
        let lines =
            split_lines_from(text, 0).skip(1).map(|(offset, line)| (start - 1 + offset, line));
        if let Some((offset, _)) =
            lines.take_while(|&(offset, _)| offset < end).find(|(_, line)| is_header(line))
        {
            return Ok(Some(offset));
        }
    }
    Ok(None)
}

/// Adds the functions in `part`, which starts and ends at function boundaries, to `draft`.
fn read_part(
    contents: &FileContents,
    mut part: Range<usize>,
    draft: &mut Draft,
    limits: &Limits,
) -> Result<()> {
    let (mut buffer, mut chunk_bytes) = (Vec::new(), CHUNK_BYTES);
    while !part.is_empty() {
        let end = part.end.min(part.start + chunk_bytes);
        let mut text = contents.read_range(part.start..end, &mut buffer)?;
        if end < part.end {
            let Some(offset) = find_last_header(text) else {
                // One function fills the chunk.
                chunk_bytes *= 4;
                continue;
            };
            text = &text[..offset];
        }
        if let Err(error) = parse_functions(text, draft, limits) {
            return Err(error.after_lines(count_lines_before(contents, part.start)?));
        }
        (part.start, chunk_bytes) = (part.start + text.len(), CHUNK_BYTES);
    }
    Ok(())
}

/// Returns the offset of the last complete line of `text` that is a header, excluding the first line.
fn find_last_header(text: &[u8]) -> Option<usize> {
    let mut line_ends = memchr::memrchr_iter(b'\n', text);
    let end = line_ends.next()?;
    let is_header_at = |&start: &usize| {
        split_lines_from(&text[..end], start).next().is_some_and(|(_, line)| is_header(line))
    };
    line_ends.map(|end| end + 1).find(is_header_at)
}

#[cold]
fn count_lines_before(contents: &FileContents, offset: usize) -> Result<usize> {
    let mut buffer = Vec::new();
    let count_chunk = |start: usize| {
        contents
            .read_range(start..offset.min(start + CHUNK_BYTES), &mut buffer)
            .map(count_line_ends)
    };
    (0..offset).step_by(CHUNK_BYTES).map(count_chunk).sum()
}
