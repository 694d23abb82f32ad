//! Derives the write options that reproduce the encoding of an existing file.

use super::profile_file::ProfileFile;
use crate::codecs::llvm::{ExtBinary, Section, section};
use crate::error::Result;
use crate::profile::Profile;
use crate::read::dialect::{has_section, has_split_layout};
use crate::read::{ParsedFile, has_flat_lines, list_features};
use crate::release::Release;
use crate::write::WriteOptions;

/// The last release that wrote compact binary without an offset table.
const LAST_RELEASE_WITHOUT_OFFSETS: u32 = 7;

impl ProfileFile {
    /// Returns the options that reproduce this file's format, version, layout, compression and
    /// table kinds. `profile` must have been [read](Self::read) from this file; it carries the
    /// profile flags. Fails if the file is corrupt.
    ///
    /// ```
    /// use sampleprof::{Format, ProfileFile};
    ///
    /// let file = ProfileFile::from_bytes("app.txt", "main:30:1\n 1: 30\n")?;
    /// assert_eq!(file.write_options(&file.read()?)?.format(), Format::Text);
    /// # Ok::<(), sampleprof::Error>(())
    /// ```
    pub fn write_options(&self, profile: &Profile) -> Result<WriteOptions> {
        let parsed_file = self.parse_file()?;
        let mut options = WriteOptions::default();
        match &parsed_file {
            ParsedFile::Extensible(file) => {
                copy_section_options(file, &mut options);
                options.target_release = detect_legacy_release(file, &parsed_file, profile);
            }
            ParsedFile::Raw(file) => options.version = Some(file.scope.version),
            ParsedFile::Compact(file) => {
                options.target_release =
                    file.scope.without_offsets.then_some(LAST_RELEASE_WITHOUT_OFFSETS);
            }
            // The gcov version and byte order are in the profile's metadata.
            ParsedFile::Gcc(_) => {}
            ParsedFile::Text(text) => options.split_layout = has_flat_lines(text),
        }
        options.set_format(parsed_file.format());
        Ok(options)
    }
}

fn copy_section_options(file: &ExtBinary, options: &mut WriteOptions) {
    let entries = || file.directory.entries();
    let compressed = entries().filter(|entry| entry.flags & Section::COMPRESSED != 0);
    if compressed.clone().count() == entries().count() {
        options.compress_all = true;
    } else {
        options.compressed_kinds.extend(compressed.map(|entry| entry.kind));
    }
    options
        .set_format_version(file.scope.version)
        .set_split_layout(has_split_layout(file))
        .set_composite(has_section::<section::Composite>(file))
        .set_vtable_flag(file.scope.summary_vtables)
        .set_md5_indexed_tables(file.scope.names_eytzinger)
        .set_md5_symbol_list(file.scope.symbols_md5);
}

/// Returns the old LLVM release whose layout `file` has, if any. That compiler may be unable to
/// read a newer layout.
fn detect_legacy_release(
    file: &ExtBinary,
    parsed_file: &ParsedFile,
    profile: &Profile,
) -> Option<u32> {
    let has_contexts = has_section::<section::Contexts>(file);
    let candidates: &[u32] = match (has_contexts, has_section::<section::Metadata>(file)) {
        (true, _) => &[],
        // The split layout has never changed, so only its metadata identifies an old release.
        _ if has_split_layout(file) && !file.scope.shallow_metadata => &[],
        (false, true) => &[13, 12],
        (false, false) => &[11],
    };
    let features = list_features(parsed_file, profile);
    let has_all_features =
        |release: Release| features.iter().all(|&feature| release.has_feature(feature));
    let mut candidates = candidates.iter().copied().filter(|_| file.scope.version == 103);
    candidates.find(|&major| Release::llvm(major).is_ok_and(has_all_features))
}
