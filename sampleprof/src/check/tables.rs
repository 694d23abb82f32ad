//! Validates the section directory, the offset tables and the Eytzinger tables.
//!
//! A compiler loads only the functions that it finds through them. Each kind of problem is reported
//! once per table, with its first occurrence and the number of others.

use hashbrown::HashSet;
use sampleprof_runtime::codec::{self, Entry, Form, Id, Index, NameTable, Section as _, Stream};
use sampleprof_runtime::hooks::{eytzinger, md5};

use crate::codecs::Names;
use crate::codecs::llvm::{Arena, CompactBinary, Context, ExtBinary, Function, Section, section};
use crate::read::ParsedFile;

pub(super) fn validate_tables(file: &ParsedFile) -> Vec<String> {
    let mut problems = Vec::new();
    match file {
        ParsedFile::Extensible(file) => {
            validate_section_ranges(file, &mut problems);
            let mut validator = SectionValidator { file, index: None, problems: &mut problems };
            for entry_index in 0..file.directory.entries().len() {
                let error = validator.validate_section(entry_index).err();
                validator.problems.extend(error.map(|error| error.to_string()));
            }
        }
        ParsedFile::Compact(file) if !file.scope.without_offsets => {
            let error = validate_compact_offsets(file, &mut problems).err();
            problems.extend(error.map(|error| error.to_string()));
        }
        _ => {}
    }
    problems
}

fn validate_section_ranges(file: &ExtBinary, problems: &mut Vec<String>) {
    let entries = file.directory.entries().filter(|entry| entry.size > 0);
    let mut entries: Vec<_> = entries.collect();
    entries.sort_by_key(|entry| entry.offset);
    let (mut end, mut previous_title) = (file.directory.end(), "the directory".to_owned());
    for entry in entries {
        let (title, offset) = (format_section_title(entry), entry.offset);
        if offset < end {
            problems.push(format!(
                "{title} starts at offset {offset}, and overlaps {previous_title}, which ends at {end}"
            ));
        }
        if offset + entry.size > end {
            (end, previous_title) = (offset + entry.size, title);
        }
    }
}

fn format_section_title(entry: &Entry) -> String {
    let name = Section::name(entry.kind).map_or_else(|| entry.kind.to_string(), str::to_owned);
    let flat = if entry.flags & Section::FLAT != 0 { " (flat)" } else { "" };
    format!("section {name}{flat}")
}

/// Reads the sections in directory order, as a compiler does.
struct SectionValidator<'a> {
    file: &'a ExtBinary,
    /// The offset table for the next section of functions.
    index: Option<&'a Index>,
    problems: &'a mut Vec<String>,
}

impl<'a> SectionValidator<'a> {
    fn validate_section(&mut self, entry_index: usize) -> codec::Result<()> {
        let directory = &self.file.directory;
        let title = format_section_title(directory.entry(entry_index));
        match directory.section(entry_index)? {
            Section::Names(section) => {
                self.problems.extend(validate_eytzinger_order(&section.names, &title))
            }
            Section::Symbols(section) => {
                self.problems.extend(validate_eytzinger_order(&section.symbols, &title))
            }
            Section::Offsets(section::Offsets { index, .. })
            | Section::CompositeOffsets(section::CompositeOffsets { index, .. }) => {
                self.index = Some(index);
            }
            Section::Profiles(section) => {
                self.validate_offset_table(&section.functions, entry_index)?
            }
            Section::Composite(section) => {
                self.validate_offset_table(&section.functions, entry_index)?
            }
            _ => {}
        }
        Ok(())
    }

    fn validate_offset_table<F>(
        &mut self,
        stream: &Stream<F>,
        entry_index: usize,
    ) -> codec::Result<()>
    where
        F: Form<Row = Function>,
    {
        let (directory, scope) = (&self.file.directory, &self.file.scope);
        let title = format_section_title(directory.entry(entry_index));
        let Some(index) = self.index.take() else {
            self.problems.push(format!(
                "no offset table precedes {title} in the directory, so a compiler finds none of its functions"
            ));
            return Ok(());
        };
        let has_context_keys = scope.summary_context && !scope.named_contexts;
        let offsets = index.entries().map(|(_, offset)| offset);
        let records = stream.par_map(offsets, |record, _| {
            let key =
                if has_context_keys { record.row.context.index() } else { record.row.name.index() };
            (key as u32, record.span.start as u64)
        })?;
        let no_names = Names::default();
        let names = Section::names_before(directory, entry_index)?.unwrap_or(&no_names);
        let describe_key = |key| {
            if has_context_keys { format!("context {key}") } else { describe_name(names, key) }
        };
        let table = format!("the offset table of {title}");
        compare_offsets(index, &records, &table, describe_key, self.problems);

        if let Some(contexts) = Section::contexts_before(directory, entry_index)?
            && has_context_keys
            && (scope.offsets_ordered || scope.composite_offsets_ordered)
            && !is_sorted_by_context(index, contexts, names)
        {
            let problem = format!("{table} is marked as ordered by context, and is not");
            self.problems.push(problem);
        }
        Ok(())
    }
}

/// Validates the offset table against the one that the generated writer derives.
fn validate_compact_offsets(file: &CompactBinary, problems: &mut Vec<String>) -> codec::Result<()> {
    let written = file.write()?.into_bytes();
    let rewritten = CompactBinary::read_with(written, Default::default(), &codec::Limits::NONE)?;
    let records: Vec<_> = rewritten.index.entries().collect();
    let describe_key = |key| describe_name(&file.names, key);
    compare_offsets(&file.index, &records, "the offset table", describe_key, problems);
    Ok(())
}

fn describe_name(names: &Names, key: u32) -> String {
    if (key as usize) < names.len() {
        format!("function {:?}", names.get(Id::new(key as usize)))
    } else {
        format!("name {key}")
    }
}

/// Compares `index` with the key and the offset of each record.
fn compare_offsets(
    index: &Index,
    records: &[(u32, u64)],
    table: &str,
    describe_key: impl Fn(u32) -> String,
    problems: &mut Vec<String>,
) {
    let mut report_keys = |problem: &str, keys: Vec<u32>| {
        let Some(first) = keys.first().map(|&key| describe_key(key)) else {
            return;
        };
        problems.push(match keys.len() - 1 {
            0 => format!("{table} {problem} {first}"),
            other_count => format!("{table} {problem} {first} and {other_count} more"),
        });
    };
    let actual: HashSet<_> = records.iter().copied().collect();
    let mismatched = index.entries().filter(|entry| !actual.contains(entry));
    report_keys("has a wrong offset for", mismatched.map(|entry| entry.0).collect());

    let keys = || records.iter().map(|record| record.0);
    let indexed_keys: HashSet<_> = index.entries().map(|entry| entry.0).collect();
    report_keys("lacks", keys().filter(|key| !indexed_keys.contains(key)).collect());
    let mut seen = HashSet::new();
    let repeated = keys().filter(|&key| !seen.insert(key));
    report_keys("can reference only one of the records of", repeated.collect());
}

/// Whether `index` is sorted by context, so that each context directly precedes its extensions.
fn is_sorted_by_context(
    index: &Index,
    (contexts, arena): (&[Context], &Arena),
    names: &Names,
) -> bool {
    let get_sort_key = |(key, _)| {
        let frames = contexts.get(key as usize).map(|context| &arena[context.frames]);
        // Hashes are in the order of the original names, so compare them by name id.
        frames.unwrap_or_default().iter().map(|frame| {
            let is_text = frame.name.index() < names.len() && !names.has_hashes();
            (is_text.then(|| names.get(frame.name)), frame.name, frame.location)
        })
    };
    index.entries().map(get_sort_key).is_sorted_by(|a, b| a.clone().le(b.clone()))
}

/// Validates a table that is searched in place: each span is in Eytzinger order, and no hash
/// repeats.
fn validate_eytzinger_order<T: Sync>(table: &NameTable<T>, title: &str) -> Option<String> {
    table.spans().next()?;
    let mut hashes = table.digests(md5::digest);
    let unsorted_span = table.spans().enumerate().find_map(|(span, slots)| {
        let stored = &hashes[slots.start as usize..slots.end as usize];
        let mut sorted = stored.to_vec();
        sorted.sort_unstable();
        (eytzinger::arrange(&sorted) != stored).then_some(span)
    });
    if let Some(span) = unsorted_span {
        return Some(format!("span {span} of {title} is not in Eytzinger order"));
    }
    hashes.sort_unstable();
    let repeated = hashes.array_windows().find(|[a, b]| a == b)?[0];
    Some(format!("{title} has the hash {repeated} twice"))
}
