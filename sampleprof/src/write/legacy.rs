//! Converts a profile to the orders and encodings of old LLVM releases.

use std::cmp::Reverse;

use sampleprof_runtime::codec::{Limits, Name, Stream, StreamBuilder};

use super::options::WriteOptions;
use crate::codecs::llvm::{
    Arena, Function, Scope, SpelledFunction, SpelledLine, SpelledTarget, form,
};
use crate::codecs::{NameId, Names};
use crate::error::Result;
use crate::profile::Profile;
use crate::release::Feature;
use crate::storage::Entry;

/// Sorts the functions as the target release does. The result violates the order of a [`Profile`],
/// so it may only be written.
pub(super) fn sort_for_release(profile: &Profile, options: &WriteOptions) -> Profile {
    let mut sorted = profile.clone();
    if options.target_has_feature(Feature::DescendingNameTies) {
        let entries = sorted.functions_mut();
        for tied in entries.chunk_by_mut(|a, b| a.total == b.total) {
            if profile.flags().contexts {
                tied.sort_by_cached_key(|entry| Reverse(format_context_name(profile, entry)))
            } else {
                tied.reverse()
            }
        }
    }
    sorted
}

/// Replaces each context with a single name, as LLVM 12 and 13 store it.
pub(super) fn convert_contexts_to_names(profile: &Profile) -> Result<Profile> {
    let (mut builder, mut arena) = (profile.draft(), Arena::default());
    builder.flags().contexts = false;
    for entry in profile.functions() {
        arena.clear();
        let function = Function {
            name: builder.name(Name::Text(&format_context_name(profile, entry))),
            ..profile.decode(entry, &mut arena)
        };
        builder.push(&function, &arena)?;
    }
    builder.finish()
}

fn format_context_name(profile: &Profile, entry: &Entry) -> Vec<u8> {
    let mut name = vec![b'['];
    profile.print_title(entry, &mut name);
    name.push(b']');
    name
}

/// Returns the name table in order of first use, as in versions 101 and 102, and the map from the
/// profile's name ids to its ids.
pub(super) fn sort_names_by_first_use(profile: &Profile) -> (Names, Vec<NameId>) {
    let mut id_map = vec![None; profile.names().len()];
    let (mut names, mut arena) = (Vec::new(), Arena::default());
    for entry in profile.functions() {
        arena.clear();
        let function = profile.decode(entry, &mut arena);
        function.walk(&arena, &mut |function| {
            let targets = arena[function.lines].iter().flat_map(|line| &arena[line.targets]);
            for name in [function.name].into_iter().chain(targets.map(|target| target.name)) {
                id_map[name.index()].get_or_insert_with(|| {
                    names.push(profile.name(name));
                    NameId::new(names.len() - 1)
                });
            }
        });
    }
    let id_map = id_map.into_iter().map(Option::unwrap_or_default);
    (names.into_iter().collect(), id_map.collect())
}

/// Encodes the functions with inline name strings, as in version 100. They must have no inlinees.
pub(super) fn encode_version_100(
    profile: &Profile,
    scope: Scope,
) -> Result<Stream<form::SpelledFunction>> {
    let names: Vec<_> = profile.names().strings()?.collect();
    let mut stream = StreamBuilder::with_limits(scope, Limits::NONE);
    let (mut input_arena, mut output_arena) = (Arena::default(), Arena::default());
    for entry in profile.functions() {
        input_arena.clear();
        output_arena.clear();
        let function = profile.decode(entry, &mut input_arena);
        let store_name = |name: NameId, output_arena: &mut Arena| {
            output_arena.store(names[name.index()].iter().copied())
        };
        let mut lines = Vec::new();
        for line in &input_arena[function.lines] {
            let targets = input_arena[line.targets].iter().map(|target| SpelledTarget {
                name: store_name(target.name, &mut output_arena),
                count: target.count,
            });
            let targets: Vec<_> = targets.collect();
            lines.push(SpelledLine {
                location: line.location,
                count: line.count,
                targets: output_arena.store(targets),
            });
        }
        let row = SpelledFunction {
            name: store_name(function.name, &mut output_arena),
            total: function.total,
            head: function.head,
            lines: output_arena.store(lines),
            ..SpelledFunction::default()
        };
        stream.push(&row, &output_arena)?;
    }
    Ok(stream.finish())
}
