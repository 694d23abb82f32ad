//! Converts the encodings of old LLVM releases to unmerged profiles.

use sampleprof_runtime::codec::{self, ErrorKind, Limits, Name, Stream};

use crate::codecs::NameId;
use crate::codecs::llvm::{Arena, Frame, Function, Line, SpelledFunction, Target, form};
use crate::error::Result;
use crate::merge::ChecksumConflict;
use crate::profile::Draft;
use crate::storage::UnmergedProfile;
use crate::text;

/// Converts the functions of version 100, which stores names inline and has no name table.
pub(super) fn convert_version_100(
    stream: &Stream<form::SpelledFunction>,
    limits: &Limits,
) -> Result<UnmergedProfile> {
    let (mut draft, mut arena) = (Draft::with_limits(*limits), Arena::default());
    stream.for_each(|record, input| {
        arena.clear();
        let function = intern_function(&record.row, input, &mut draft, &mut arena);
        draft.push(&function, &arena)
    })?;
    Ok(draft.into_unmerged())
}

fn intern_function(
    function: &SpelledFunction,
    input: &Arena,
    draft: &mut Draft,
    output: &mut Arena,
) -> Function {
    let mut lines = Vec::new();
    for line in &input[function.lines] {
        let targets = input[line.targets].iter().map(|target| Target {
            name: draft.name(Name::Text(&input[target.name])),
            count: target.count,
        });
        lines.push(Line {
            location: line.location,
            count: line.count,
            targets: output.store(targets),
        });
    }
    let inlinees = input[function.inlinees].iter().map(|inlinee| Function {
        location: inlinee.location,
        ..intern_function(&inlinee.function, input, draft, output)
    });
    let inlinees: Vec<_> = inlinees.collect();
    Function {
        name: draft.name(Name::Text(&input[function.name])),
        total: function.total,
        head: function.head,
        lines: output.store(lines),
        inlinees: output.store(inlinees),
        ..Function::default()
    }
}

/// Whether every function name is in brackets. LLVM 12 marks contexts in no other way.
pub(super) fn names_are_contexts(unmerged: &UnmergedProfile) -> bool {
    let store = &unmerged.store;
    let is_context = |name: NameId| matches!(store.names.get(name), Name::Text([b'[', .., b']']));
    !store.entries.is_empty() && store.entries.iter().all(|entry| is_context(entry.name))
}

/// Converts function names such as `[main:2 @ parse]` to contexts.
pub(super) fn convert_names_to_contexts(unmerged: UnmergedProfile) -> Result<UnmergedProfile> {
    let profile = unmerged.into_profile(ChecksumConflict::Error)?;
    let (mut draft, mut arena) = (profile.draft(), Arena::default());
    draft.flags().contexts = true;
    // These releases write the attribute, but predate the flag.
    draft.flags().preinlined |= profile.statistics().attributes & Function::SHOULD_BE_INLINED != 0;
    for entry in profile.functions() {
        let context_name = profile.name(entry.name);
        let frames = match context_name {
            Name::Text(context_name) => {
                text::parse_context(context_name).collect::<Result<Vec<_>, _>>().ok()
            }
            Name::Hash(_) => None,
        };
        let frames = frames.ok_or_else(|| {
            let message = format_args!(
                "the profile has contexts but no context table, and the name {context_name:?} is not a context"
            );
            codec::Error::new(ErrorKind::Malformed, message).in_section(Some("names"), false)
        })?;
        let frames = frames
            .into_iter()
            .map(|(name, location)| Frame { name: draft.name(Name::Text(name)), location });
        let frames: Vec<_> = frames.collect();
        arena.clear();
        let function = Function {
            name: frames[frames.len() - 1].name,
            context: draft.context(&frames),
            ..profile.decode(entry, &mut arena)
        };
        draft.push(&function, &arena)?;
    }
    Ok(draft.into_unmerged())
}

/// Whether `text` has sample lines and no indentation, as in LLVM 3.7 and earlier.
pub(crate) fn is_unindented(text: &[u8]) -> bool {
    let is_indented = |line: &[u8]| line.starts_with(b" ") && !is_blank_or_comment(line);
    !split_lines(text).any(is_indented) && split_lines(text).any(text::is_sample_line)
}

/// Converts [unindented](is_unindented) text to the current format.
pub(super) fn indent_sample_lines(text: &[u8]) -> Vec<u8> {
    let indent = |line| [&b" "[..usize::from(text::is_sample_line(line))], line];
    split_lines(text).flat_map(indent).collect::<Vec<_>>().concat()
}

fn split_lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|&byte| byte == b'\n')
}

fn is_blank_or_comment(line: &[u8]) -> bool {
    matches!(line.trim_ascii(), [] | [b'#', ..])
}
