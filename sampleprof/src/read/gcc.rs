//! Converts GCC's format to an unmerged profile. Locations are unchanged. The format stores no
//! totals, so they are summed from the counts.

use std::sync::Arc;

use hashbrown::HashMap;
use sampleprof_runtime::codec::{self, ErrorKind, Form, Limits, Name, Sink};

use crate::codecs::NameId;
use crate::codecs::gcc::{self, AutoFdo};
use crate::codecs::llvm::{Arena, Function, Line, Target};
use crate::error::{Error, Result};
use crate::profile::Draft;
use crate::release::GcovVersion;
use crate::storage::{GccMetadata, UnmergedProfile};
use crate::warning::Warning;

pub(super) fn convert_file(file: &AutoFdo, limits: &Limits) -> Result<UnmergedProfile> {
    let mut draft = Draft::with_limits(*limits);
    let symbols = &file.arena[file.names];
    let get_name = |id: codec::Id<_>| &file.arena[symbols[id.index()].text];
    let names = symbols.iter().map(|symbol| &file.arena[symbol.text]);
    let names: Vec<_> = names.map(|name| draft.name(Name::Text(name))).collect();
    let (mut metadata, file_tags) = read_metadata(file)?;
    let mut has_discriminators = false;
    let (input, output) = (&file.arena, Arena::default());
    let mut converter = Converter { input, names: &names, file_tags: &file_tags, output };

    let mut aliases = AliasDetector::default();
    let mut timestamps = HashMap::new();
    let mut overflowed_names = Vec::new();
    for record in &file.arena[file.functions] {
        converter.output.clear();
        let mut function = converter.convert_function(record);
        // As in LLVM, an identical record is that of an alias, so its samples count only once.
        if metadata.version == GcovVersion::V407 && aliases.is_alias(function.name, record, file)? {
            function = Function { name: function.name, head: function.head, ..Function::default() };
        }
        if let timestamp @ 1.. = u64::from(record.timestamp) {
            let earliest = timestamps.entry(record.name).or_insert(timestamp);
            *earliest = timestamp.min(*earliest);
        }
        overflowed_names.extend((function.total == u64::MAX).then(|| get_name(record.name)));
        has_discriminators = has_discriminators || function.has_discriminators(&converter.output);
        draft.push(&function, &converter.output)?;
    }
    for (name, timestamp) in timestamps {
        metadata.add_timestamp(get_name(name), timestamp);
    }

    let mut unmerged = draft.into_unmerged();
    // Version `407*` is the one that LLVM reads, and it treats the discriminators as its own.
    unmerged.metadata.has_gcc_discriminators =
        has_discriminators && metadata.version != GcovVersion::V407;
    unmerged.metadata.gcc = Some(metadata.into());
    unmerged.metadata.unknown_data.extend(describe_unknown_data(file));
    let overflow = overflowed_names.first().map(|name| Warning::Overflow {
        function: Name::Text(name).to_string(),
        function_count: overflowed_names.len(),
    });
    unmerged.metadata.warnings.extend(overflow);
    Ok(unmerged)
}

/// Whether `bytes` are text whose first name starts with the magic number, such as `gcda_dump`.
pub(super) fn is_text(bytes: &[u8]) -> bool {
    !bytes.contains(&0) && bytes.contains(&b':')
}

/// Restates an unsupported-version error with the version word as text, if it is printable.
pub(super) fn explain_version_error(error: Error, bytes: &codec::Bytes) -> Error {
    let Error::Binary(cause) = &error else {
        return error;
    };
    let Some(offset) = cause.offset().filter(|_| cause.kind() == ErrorKind::UnsupportedVersion)
    else {
        return error;
    };
    let mut word = [0; 4];
    word.copy_from_slice(&bytes[offset as usize..][..4]);
    if bytes.starts_with(b"a") {
        word.reverse();
    }
    let (version, hint) = if word.iter().all(u8::is_ascii_graphic) {
        (word.escape_ascii().to_string(), "; this looks like a .gcda file of an instrumented run")
    } else {
        (u32::from_be_bytes(word).to_string(), "")
    };
    let message = format_args!(
        "version {version} of GCC's format is not supported (supported: 407*, 1, 2, 3){hint}"
    );
    codec::Error::new(cause.kind(), message).at(offset).into()
}

/// Returns the metadata, and each symbol's source file tag or 0. See `load::source_files`.
fn read_metadata(file: &AutoFdo) -> Result<(GccMetadata, Vec<u64>)> {
    let mut metadata = GccMetadata {
        version: GcovVersion::from_field_value(file.scope.version),
        big_endian: file.scope.big_endian,
        ..GccMetadata::default()
    };
    let files = file.arena[file.files].iter();
    let files: Vec<Arc<[u8]>> =
        files.map(|source_file| file.arena[source_file.text].into()).collect();
    let mut tags = vec![0; file.names.len()];
    for (symbol, tag) in file.arena[file.names].iter().zip(&mut tags) {
        if metadata.version < GcovVersion::V3 || symbol.file == gcc::Symbol::NO_FILE {
            continue;
        }
        let name = &file.arena[symbol.text];
        let source_file = files.get(symbol.file as usize).ok_or_else(|| {
            let (name, index, file_count) = (Name::Text(name), symbol.file, files.len());
            let message = format_args!("{name:?} refers to source file {index} of {file_count}");
            codec::Error::new(ErrorKind::BadReference, message)
        })?;
        metadata.add_source_file(name, source_file.clone());
        *tag = GccMetadata::hash_source_file(source_file);
    }
    Ok((metadata, tags))
}

/// Describes the first trailing section whose data a profile cannot represent.
fn describe_unknown_data(file: &AutoFdo) -> Option<String> {
    let mut trailers = file.arena[file.trailers].iter();
    trailers.find_map(|trailer| match (trailer.tag, &file.arena[trailer.words]) {
        (0 | gcc::Trailer::WORKING_SET, _) | (gcc::Trailer::MODULES, [] | [0]) => None,
        (gcc::Trailer::MODULES, _) => Some("the groups of modules".into()),
        (tag, _) => Some(format!("the unknown part with tag {tag:#x}")),
    })
}

/// The encoded body of the first function with each name. It excludes the name and the head count.
#[derive(Default)]
struct AliasDetector(HashMap<NameId, codec::Bytes>);

impl AliasDetector {
    /// Returns whether an earlier function has the same name and body. Stores a new name's body.
    fn is_alias(&mut self, name: NameId, function: &gcc::Function, file: &AutoFdo) -> Result<bool> {
        let body = gcc::Function { name: codec::Id::default(), ..*function };
        let mut sink = Sink::new(&Limits::NONE);
        gcc::form::Inlinee::write(&body, &file.scope, &file.arena, &mut sink)?;
        let earlier = self.0.try_insert(name, sink.finish().into_bytes()).err();
        Ok(earlier.is_some_and(|earlier| *earlier.entry.get() == earlier.value))
    }
}

struct Converter<'a> {
    input: &'a gcc::Arena,
    names: &'a [NameId],
    file_tags: &'a [u64],
    output: Arena,
}

impl Converter<'_> {
    fn convert_function(&mut self, function: &gcc::Function) -> Function {
        let input = self.input;
        let lines = input[function.lines].iter();
        let lines: Vec<_> = lines.map(|line| self.convert_line(line)).collect();
        let inlinees = input[function.inlinees].iter();
        let inlinees: Vec<_> = inlinees.map(|inlinee| self.convert_function(inlinee)).collect();
        let counts = lines.iter().map(|line| line.count);
        let counts = counts.chain(inlinees.iter().map(|inlinee| inlinee.total));
        Function {
            name: self.names[function.name.index()],
            location: gcc::unpack_location(function.location),
            checksum: self.file_tags[function.name.index()],
            head: function.head.into(),
            total: counts.fold(0, u64::saturating_add),
            lines: self.output.store(lines),
            inlinees: self.output.store(inlinees),
            ..Function::default()
        }
    }

    fn convert_line(&mut self, line: &gcc::Line) -> Line {
        let targets = self.input[line.targets].iter().map(|target| Target {
            name: self.names[target.name.index()],
            count: target.count.into(),
        });
        Line {
            location: gcc::unpack_location(line.location),
            count: line.count.into(),
            targets: self.output.store(targets),
        }
    }
}
