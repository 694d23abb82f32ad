//! Compares the output of sampleprof (`actual`) with that of LLVM (`expected`).
//!
//! The outputs must be byte-identical, except for the intentional [`Difference`]s.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};
use sampleprof::llvm::{ExtBinary, Scope, Section, section};
use sampleprof::{ContextId, Location, NameId};
use sampleprof_runtime::codec::{self, Content, Entry, Section as _};

/// An intentional difference between the outputs of sampleprof and LLVM.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Difference {
    /// LLVM writes metadata entries in hash table order.
    MetadataOrder,
    /// Compressed sections are equal only after decompression.
    Compression,
    /// sampleprof stores the profile flags in a comment of the text format.
    FlagComment,
    /// LLVM drops attributes unless the profile has contexts or is pre-inlined.
    KeptAttributes,
    /// LLVM drops the `uniq` flag when it hashes names.
    KeptUniqFlag,
    /// LLVM drops the partial, flow-sensitive or pre-inlined flag of some inputs.
    KeptProfileFlag,
    /// LLVM lets the summary's total wrap around, and derives the cutoffs from the wrapped value.
    SaturatedSummary,
}

/// Checks that two outputs contain the same profile in the same encoding.
///
/// # Errors
/// Describes the first difference that is not intentional.
pub fn check_same_profile(actual: &[u8], expected: &[u8]) -> Result<()> {
    find_differences(actual, expected).map(drop)
}

/// Like [`check_same_profile`], but returns the intentional differences that occur.
///
/// # Errors
/// Describes the first difference that is not intentional.
pub fn find_differences(actual: &[u8], expected: &[u8]) -> Result<BTreeSet<Difference>> {
    if actual == expected {
        Ok(BTreeSet::new())
    } else if ExtBinary::matches(actual) && ExtBinary::matches(expected) {
        compare_ext_binary(actual, expected)
    } else {
        check_same_bytes(&strip_flag_comment(actual), expected)?;
        Ok([Difference::FlagComment].into())
    }
}

/// Checks that two outputs are identical.
///
/// # Errors
/// Shows the bytes around the first difference.
pub fn check_same_bytes(actual: &[u8], expected: &[u8]) -> Result<()> {
    if actual == expected {
        return Ok(());
    }
    let byte_offset = actual.iter().zip(expected).take_while(|(a, b)| a == b).count();
    let format_excerpt = |bytes: &[u8]| {
        let excerpt = &bytes[byte_offset.saturating_sub(40)..bytes.len().min(byte_offset + 40)];
        format!("{} bytes, ...{}...", bytes.len(), excerpt.escape_ascii())
    };
    bail!(
        "the outputs differ at byte {byte_offset}\n  actual: {}\nexpected: {}",
        format_excerpt(actual),
        format_excerpt(expected)
    )
}

/// Formats `bytes` for a snapshot: 16 per line, in hexadecimal and as ASCII.
pub fn format_hex_dump(bytes: &[u8]) -> String {
    let to_printable = |&byte: &u8| {
        if byte.is_ascii_graphic() { byte as char } else { '.' }
    };
    let format_row = |(index, row): (usize, &[u8])| {
        let hex: String = row.iter().map(|byte| format!(" {byte:02x}")).collect();
        let text: String = row.iter().map(to_printable).collect();
        format!("{:04x} {hex:48}  {text}\n", index * 16)
    };
    bytes.chunks(16).enumerate().map(format_row).collect()
}

fn strip_flag_comment(text: &[u8]) -> Vec<u8> {
    let lines = text.split_inclusive(|&byte| byte == b'\n').enumerate();
    let retained = lines.filter(|(index, line)| {
        *index > 1 || !line.trim_ascii_start().starts_with(b"# sampleprof:")
    });
    retained.map(|(_, line)| line).collect::<Vec<_>>().concat()
}

fn compare_ext_binary(actual_bytes: &[u8], expected_bytes: &[u8]) -> Result<BTreeSet<Difference>> {
    let actual = ExtBinary::read(actual_bytes.to_vec()).context("sampleprof's output")?;
    let expected = ExtBinary::read(expected_bytes.to_vec()).context("LLVM's output")?;
    let mut differences = BTreeSet::new();
    let mut kept_flags = Scope::default();
    for (flag, difference) in KEPT_FLAGS {
        if *flag(&mut actual.scope.clone()) && !*flag(&mut expected.scope.clone()) {
            *flag(&mut kept_flags) = true;
            differences.insert(difference);
        }
    }
    ensure!(actual.scope.version == expected.scope.version, "the versions differ");
    let actual_layout = normalize_layout(&actual, actual_bytes.len(), kept_flags);
    let expected_layout = normalize_layout(&expected, expected_bytes.len(), kept_flags);
    ensure!(
        actual_layout == expected_layout,
        "the section headers differ\n  actual: {:?}\nexpected: {:?}",
        actual.directory.entries().collect::<Vec<_>>(),
        expected.directory.entries().collect::<Vec<_>>()
    );

    for (section_index, entry) in actual.directory.entries().enumerate() {
        let actual_section = actual.directory.unpacked(section_index)?;
        let expected_section = expected.directory.unpacked(section_index)?;
        if entry.kind == section::Metadata::KIND && actual_section != expected_section {
            let is_same_size =
                kept_flags.metadata_attributes || actual_section.len() == expected_section.len();
            let has_same_entries = collect_metadata(&actual, &expected.scope)?
                == collect_metadata(&expected, &expected.scope)?;
            ensure!(is_same_size && has_same_entries, "the metadata entries differ");
            if !kept_flags.metadata_attributes {
                differences.insert(Difference::MetadataOrder);
            }
        } else if entry.kind == section::Summary::KIND && has_saturated_summary(&actual, &expected)?
        {
            differences.insert(Difference::SaturatedSummary);
        } else {
            let name = Section::name(entry.kind).unwrap_or("of unknown kind");
            check_same_bytes(&actual_section, &expected_section)
                .with_context(|| format!("section {name}"))?;
        }
        if actual.directory.is_packed(section_index) {
            differences.insert(Difference::Compression);
        }
    }
    ensure!(!differences.is_empty(), "the files differ outside their sections");
    Ok(differences)
}

/// Returns whether the summary total of `actual` is saturated, and the fields that do not depend on
/// the total equal those of `expected`.
fn has_saturated_summary(actual: &ExtBinary, expected: &ExtBinary) -> Result<bool> {
    let read_summary_fields = |file: &ExtBinary| {
        let section = file.directory.in_group::<section::Summary>(0)?;
        let summary = &section.context("the file has no summary section")?.summary;
        let other_fields = [summary.max_count, summary.max_head, summary.counts, summary.functions];
        anyhow::Ok((summary.total, other_fields))
    };
    Ok(read_summary_fields(actual)? == (u64::MAX, read_summary_fields(expected)?.1))
}

type FlagAccessor = fn(&mut Scope) -> &mut bool;

/// The flags that sampleprof may preserve where LLVM drops them.
#[rustfmt::skip]
const KEPT_FLAGS: [(FlagAccessor, Difference); 5] = [
    (|scope| &mut scope.metadata_attributes, Difference::KeptAttributes),
    (|scope| &mut scope.names_uniq, Difference::KeptUniqFlag),
    (|scope| &mut scope.summary_partial, Difference::KeptProfileFlag),
    (|scope| &mut scope.summary_fs_discriminator, Difference::KeptProfileFlag),
    (|scope| &mut scope.summary_preinlined, Difference::KeptProfileFlag),
];

/// Returns the section headers without `kept_flags`, and the file size, normalized as if every
/// section were empty. The offsets then expose padding, and the ranks expose the section order.
fn normalize_layout(file: &ExtBinary, size: usize, mut kept_flags: Scope) -> (Vec<[u64; 4]>, u64) {
    let entries = file.directory.entries();
    let collect_sizes = |predicate: &dyn Fn(&Entry) -> bool| -> Vec<u64> {
        let nonempty = entries.clone().filter(|entry| entry.size > 0 && predicate(entry));
        nonempty.map(|entry| entry.size).collect()
    };
    let normalize_entry = |entry: &Entry| {
        let flags = Section::flags(entry.kind, &mut kept_flags).into_iter();
        let kept_mask: u64 = flags.filter(|(is_set, _)| **is_set).map(|(_, mask)| mask).sum();
        let preceding_sizes = collect_sizes(&|other| other.offset < entry.offset);
        let start = entry.offset.wrapping_sub(preceding_sizes.iter().sum());
        let rank = preceding_sizes.len() as u64;
        [entry.kind, entry.flags & !kept_mask, start, rank]
    };
    let overhead = (size as u64).wrapping_sub(collect_sizes(&|_| true).iter().sum());
    (entries.clone().map(normalize_entry).collect(), overhead)
}

/// The metadata of a function or inlinee: name, context, call site, inlinee count, checksum and
/// attributes.
type MetadataRow = (NameId, ContextId, Location, usize, u64, u32);

/// Returns the sorted metadata entries of `file`, restricted to the fields that `scope` enables.
fn collect_metadata(file: &ExtBinary, scope: &Scope) -> Result<Vec<Vec<MetadataRow>>> {
    let mut entries = Vec::new();
    if !scope.metadata_checksums && !scope.metadata_attributes {
        return Ok(entries);
    }
    for section in file.directory.all::<section::Metadata>() {
        section?.1.functions.for_each::<codec::Error>(|record, arena| {
            let mut entry = Vec::new();
            record.row.walk(arena, &mut |row| {
                let attributes = row.attributes * u32::from(scope.metadata_attributes);
                let inlinee_count = row.inlinees.len();
                entry.push((
                    row.name,
                    row.context,
                    row.location,
                    inlinee_count,
                    row.checksum,
                    attributes,
                ));
            });
            entries.push(entry);
            Ok(())
        })?;
    }
    entries.sort();
    Ok(entries)
}

#[cfg(test)]
mod tests {
    use sampleprof::{Format, Profile, WriteOptions};

    use super::*;
    use crate::profiles::encode_profile;

    const PROFILE: &str = "f:5:1\n 1: 5\n !CFGChecksum: 7\ng:3:1\n 1: 3\n !CFGChecksum: 8\n";

    fn encode_text(text: &str, options: &WriteOptions) -> Vec<u8> {
        encode_profile(&Profile::from_bytes(text.to_owned()).unwrap(), options)
    }

    #[test]
    fn comparison_ignores_only_metadata_order() {
        let expected = encode_text(PROFILE, &WriteOptions::default());
        let mut actual = expected.clone();
        // The file ends in two entries of three bytes.
        actual[expected.len() - 6..].rotate_left(3);
        let differences = find_differences(&actual, &expected).unwrap();
        assert_eq!(differences, [Difference::MetadataOrder].into());

        for byte_offset in 0..actual.len() {
            let mut corrupt = actual.clone();
            corrupt[byte_offset] ^= 8;
            assert!(check_same_profile(&corrupt, &expected).is_err(), "byte {byte_offset}");
        }
        actual.push(0);
        assert!(check_same_profile(&actual, &expected).is_err());
    }

    #[test]
    fn extra_flag_is_allowed_only_in_actual_output() {
        let partial = PROFILE.replacen('\n', "\n # sampleprof: partial\n", 1);
        for (format, difference) in [
            (Format::Text, Difference::FlagComment),
            (Format::ExtBinary, Difference::KeptProfileFlag),
        ] {
            let options = WriteOptions::new(format);
            let (with_flag, without_flag) =
                (encode_text(&partial, &options), encode_text(PROFILE, &options));
            assert_eq!(find_differences(&with_flag, &without_flag).unwrap(), [difference].into());
            assert!(check_same_profile(&without_flag, &with_flag).is_err());
        }
    }
}
