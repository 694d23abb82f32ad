//! Detects the features of a file that only some compiler releases can read.

use memchr::memmem;
use sampleprof_runtime::codec::{Content, Name, Section as _};

use super::legacy::is_unindented;
use super::parsed_file::ParsedFile;
use crate::codecs::llvm::{Arena, ExtBinary, Section, section};
use crate::io::BYTE_ORDER_MARK;
use crate::profile::Profile;
use crate::release::Feature;

/// Returns the sorted features of `file`, other than its format and version. `profile` must have
/// been read from `file`.
pub(crate) fn list_features(file: &ParsedFile, profile: &Profile) -> Vec<Feature> {
    let mut features = match file {
        ParsedFile::Extensible(file) => list_extensible_features(file, profile),
        ParsedFile::Raw(file) => {
            let has_version_100_functions = !file.spelled_functions.bytes().is_empty();
            collect_present([(
                Feature::InlineesInVersion100,
                has_version_100_functions && !file.scope.without_inlinees,
            )])
        }
        ParsedFile::Compact(file) => collect_present([
            (Feature::NoOffsetTable, file.scope.without_offsets),
            (Feature::OffsetTable, !file.scope.without_offsets),
        ]),
        ParsedFile::Gcc(file) => collect_present([
            (Feature::PaddedGcovStrings, file.scope.padded_strings),
            (Feature::NoGcovSummary, file.scope.without_summary),
            (Feature::NoTimestamps, file.scope.without_timestamps),
            (Feature::BigEndian, file.scope.big_endian),
        ]),
        ParsedFile::Text(bytes) => list_text_features(bytes, profile),
    };
    features.sort_unstable();
    features
}

fn collect_present<const N: usize>(candidates: [(Feature, bool); N]) -> Vec<Feature> {
    candidates
        .into_iter()
        .filter_map(|(feature, is_present)| is_present.then_some(feature))
        .collect()
}

fn list_extensible_features(file: &ExtBinary, profile: &Profile) -> Vec<Feature> {
    let (scope, has_contexts) = (&file.scope, profile.flags().contexts);
    let entries = || file.directory.entries().filter(|entry| entry.size > 0);
    let has_kind = |kind| entries().any(|entry| entry.kind == kind);
    let has_flag = |flag| entries().any(|entry| entry.flags & flag != 0);
    let has_nested_metadata = has_kind(section::Metadata::KIND) && !has_contexts;
    collect_present([
        (Feature::ShallowMetadata, has_nested_metadata && scope.shallow_metadata),
        (Feature::InlineeMetadata, has_nested_metadata && !scope.shallow_metadata),
        (Feature::UnflaggedNamedContexts, has_contexts && !scope.summary_context),
        (Feature::NamedContexts, scope.named_contexts),
        (Feature::ContextTable, has_kind(section::Contexts::KIND)),
        (Feature::Contexts, has_contexts),
        (Feature::Probes, scope.metadata_checksums),
        (Feature::for_attributes(has_contexts), scope.metadata_attributes),
        (Feature::FsDiscriminators, scope.summary_fs_discriminator),
        (Feature::Vtables, scope.summary_vtables),
        (Feature::SymbolList, has_kind(section::Symbols::KIND)),
        (Feature::PartialFlag, scope.summary_partial),
        (Feature::UniqFlag, scope.names_uniq),
        (Feature::PreinlinedFlag, scope.summary_preinlined),
        (Feature::Compression, has_flag(Section::COMPRESSED)),
        (Feature::Md5Names, scope.names_md5 && !scope.names_fixed_md5),
        (Feature::FixedMd5Names, scope.names_fixed_md5),
        (Feature::SplitLayout, has_flag(Section::FLAT)),
        (Feature::CustomSections, entries().any(|entry| Section::name(entry.kind).is_none())),
        (Feature::EytzingerTables, scope.names_eytzinger),
        (Feature::Md5SymbolList, profile.symbols().has_hashes()),
        (Feature::Composite, has_kind(section::Composite::KIND)),
    ])
}

fn list_text_features(bytes: &[u8], profile: &Profile) -> Vec<Feature> {
    let lines = || {
        let lines = bytes.split(|&byte| byte == b'\n');
        lines.map(|line| line.strip_suffix(b"\r").unwrap_or(line))
    };
    let has_nonstandard_whitespace = |line: &[u8]| {
        let allows_trailing_space = matches!(line.trim_ascii_start(), [] | [b'#' | b'!', ..])
            || memmem::find(line, b": vtables").is_some();
        line.starts_with(BYTE_ORDER_MARK)
            || line.starts_with(b"\t")
            || (line.last().is_some_and(u8::is_ascii_whitespace) && !allows_trailing_space)
    };
    let (flags, statistics) = (profile.flags(), &profile.statistics());
    collect_present([
        (Feature::UnindentedText, is_unindented(bytes)),
        (Feature::NonCanonicalWhitespace, lines().any(has_nonstandard_whitespace)),
        (Feature::Md5NamesInText, profile.names().has_hashes()),
        (Feature::NumericInlinees, has_numeric_inlinee(profile)),
        (Feature::InlineeMetadata, statistics.has_inlinee_metadata),
        (Feature::Contexts, flags.contexts),
        (Feature::Probes, flags.probes),
        (Feature::for_attributes(flags.contexts), statistics.attributes != 0),
        (Feature::FsDiscriminators, flags.fs_discriminator),
        (Feature::Vtables, statistics.has_vtables),
        (Feature::FlatLines, has_flat_lines(bytes)),
    ])
}

/// Whether a text profile has a `!Flat` line.
pub(crate) fn has_flat_lines(text: &[u8]) -> bool {
    const KEYWORD: &[u8] = b"!Flat";
    memmem::find_iter(text, KEYWORD).any(|start| {
        let (before, after) = (&text[..start], &text[start + KEYWORD.len()..]);
        let starts_line = before[before.trim_ascii_end().len()..].contains(&b'\n');
        starts_line && after.first().is_none_or(u8::is_ascii_whitespace)
    })
}

/// Whether the name of an inlinee starts with a digit. LLVM parses its header as a sample line.
fn has_numeric_inlinee(profile: &Profile) -> bool {
    let is_numeric = |name| matches!(name, Name::Text([b'0'..=b'9', ..]));
    let mut arena = Arena::default();
    profile.names().iter().any(is_numeric)
        && profile.functions().iter().any(|entry| {
            arena.clear();
            profile.decode(entry, &mut arena);
            (arena.functions.iter()).any(|inlinee| is_numeric(profile.name(inlinee.name)))
        })
}
