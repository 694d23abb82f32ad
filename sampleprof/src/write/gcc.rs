//! Converts a legalized profile for the generated writer of GCC's format.

use std::collections::BTreeSet;

use sampleprof_runtime::codec::{ArenaRange, Id, Output};
use sampleprof_runtime::summary::SCALE;

use crate::codecs::NameId;
use crate::codecs::gcc::{self, AutoFdo, Symbol, Trailer};
use crate::codecs::llvm::{Arena, Function, Line, Location};
use crate::error::{Error, Result, UnsupportedData};
use crate::format::Format;
use crate::profile::Profile;
use crate::release::GcovVersion;
use crate::storage::GccMetadata;

const WORKING_SET_COUNT: u32 = 128;

pub(super) fn encode_gcc(profile: &Profile, version: GcovVersion) -> Result<Output> {
    let metadata = profile.metadata().gcc.clone().unwrap_or_default();
    let mut file = AutoFdo::new();
    file.set_format_version(version.to_field_value())?;
    file.scope.big_endian = metadata.big_endian && version != GcovVersion::V407;
    file.summary = convert_summary(profile, &mut file.arena);

    // GCC interprets name index 0 as "no name".
    let mut names: Vec<_> = profile.names().strings()?.collect();
    let name_offset = usize::from(names.first().is_none_or(|first| !first.is_empty()));
    names.splice(..0, std::iter::repeat_n(&[][..], name_offset));
    store_names(&names, &metadata, &mut file);

    let mut entries: Vec<_> = profile.functions().iter().collect();
    entries.sort_unstable_by_key(|entry| entry.name);
    let mut converter = Converter { gcc_arena: &mut file.arena, name_offset };
    let (mut functions, mut arena) = (Vec::new(), Arena::default());
    for entry in entries {
        arena.clear();
        let timestamp = metadata.timestamps.get(names[entry.name.index() + name_offset]);
        functions.push(gcc::Function {
            timestamp: timestamp.map_or(0, |&timestamp| timestamp).into(),
            ..converter.convert_function(&profile.decode(entry, &mut arena), &arena)?
        });
    }

    let arena = &mut file.arena;
    let row_sizes = [
        (functions.len(), 5),
        (arena.functions.len(), 4),
        (arena.lines.len(), 4),
        (arena.targets.len(), 5),
    ];
    file.functions_length = compute_length(row_sizes.map(|(row_count, words)| row_count * words));
    file.functions = arena.store(functions);
    file.trailers = build_trailers(profile, arena);
    Ok(file.write_with(&profile.limits())?)
}

/// Returns a section's length field: the sum of `word_counts`, plus one for the element count.
fn compute_length(word_counts: impl IntoIterator<Item = usize>) -> u32 {
    (1 + word_counts.into_iter().sum::<usize>()) as u32
}

fn store_names(names: &[&[u8]], metadata: &GccMetadata, file: &mut AutoFdo) {
    let find_source_file =
        |name: &[u8]| metadata.source_files.get(name).filter(|files| files.len() == 1)?.first();
    let files: BTreeSet<_> = names.iter().filter_map(|name| find_source_file(name)).collect();
    let files = Vec::from_iter(files);

    let arena = &mut file.arena;
    let rows = files.iter().map(|path| gcc::SourceFile { text: arena.store(path.iter().copied()) });
    let rows: Vec<_> = rows.collect();
    file.files = arena.store(rows);
    let rows = names.iter().map(|name| Symbol {
        text: arena.store(name.iter().copied()),
        file: (find_source_file(name).and_then(|path| files.binary_search(&path).ok()))
            .map_or(Symbol::NO_FILE, |index| index as u32),
    });
    let rows: Vec<_> = rows.collect();
    file.names = arena.store(rows);
    file.names_length = compute_length(names.iter().map(|name| 2 + name.len() / 4));
}

fn convert_summary(profile: &Profile, arena: &mut gcc::Arena) -> gcc::Summary {
    let summary = profile.summary();
    let cutoffs = summary.cutoffs.iter().map(|cutoff| gcc::Cutoff {
        share: cutoff.share,
        min_count: cutoff.min_count.into(),
        counts: cutoff.counts.into(),
    });
    gcc::Summary {
        total: summary.total.into(),
        max_count: summary.max_count.into(),
        max_head: summary.max_head.into(),
        counts: summary.counts.into(),
        functions: summary.functions.into(),
        cutoffs: arena.store(cutoffs),
    }
}

fn build_trailers(profile: &Profile, arena: &mut gcc::Arena) -> ArenaRange<Trailer> {
    let percentiles: Vec<_> =
        (1..=WORKING_SET_COUNT).map(|index| index * SCALE / WORKING_SET_COUNT).collect();
    let cutoffs = profile.summary_at(&percentiles, true).cutoffs;
    let working_set = arena.store(cutoffs.iter().map(|cutoff| gcc::WorkingSet {
        counts: cutoff.counts.try_into().unwrap_or(u32::MAX),
        min_count: cutoff.min_count.into(),
    }));
    let empty_module_groups = arena.store([0]);
    arena.store([
        Trailer { tag: Trailer::MODULES, words: empty_module_groups, ..Trailer::default() },
        Trailer {
            tag: Trailer::WORKING_SET,
            length: 3 * WORKING_SET_COUNT,
            working_set,
            ..Trailer::default()
        },
    ])
}

struct Converter<'a> {
    gcc_arena: &'a mut gcc::Arena,
    /// The number of name table entries that precede those of the profile.
    name_offset: usize,
}

impl Converter<'_> {
    fn convert_function(&mut self, function: &Function, arena: &Arena) -> Result<gcc::Function> {
        let lines = arena[function.lines].iter().map(|line| self.convert_line(line, arena));
        let lines = lines.collect::<Result<Vec<_>>>()?;
        let inlinees = arena[function.inlinees].iter();
        let inlinees = inlinees.map(|inlinee| self.convert_function(inlinee, arena));
        let inlinees = inlinees.collect::<Result<Vec<_>>>()?;
        Ok(gcc::Function {
            name: self.convert_name(function.name),
            location: convert_location(function.location)?,
            head: function.head.into(),
            lines: self.gcc_arena.store(lines),
            inlinees: self.gcc_arena.store(inlinees),
            ..gcc::Function::default()
        })
    }

    fn convert_line(&mut self, line: &Line, arena: &Arena) -> Result<gcc::Line> {
        let targets = arena[line.targets].iter().map(|target| gcc::Target {
            name: self.convert_name(target.name),
            count: target.count.into(),
        });
        let mut targets: Vec<_> = targets.collect();
        targets.sort_unstable_by_key(|target| target.name);
        Ok(gcc::Line {
            location: convert_location(line.location)?,
            count: line.count.into(),
            targets: self.gcc_arena.store(targets),
        })
    }

    fn convert_name(&self, name: NameId) -> Id<gcc::table::Names> {
        Id::new(name.index() + self.name_offset)
    }
}

fn convert_location(location: Location) -> Result<u32> {
    gcc::pack_location(location).ok_or_else(|| Error::UnsupportedByFormat {
        format: Format::Gcc,
        data: UnsupportedData::Location(location.to_string()),
    })
}
