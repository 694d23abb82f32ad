//! The section header table of an ext-binary file, with the labels that LLVM's main branch prints.

use std::io::{self, Write};

use sampleprof_runtime::codec::{Content as _, Entry, Section as _};
use serde::Serialize;

use crate::codecs::llvm::{ExtBinary, Scope, Section, section};

/// The sections of a file. Creating the table decodes none of them.
///
/// ```
/// use sampleprof::{Profile, ProfileFile, WriteOptions, show::SectionTable};
///
/// let mut bytes = Vec::new();
/// Profile::from_bytes("main:30:1\n 1: 30\n")?.write_to(&mut bytes, &WriteOptions::default())?;
/// let file = ProfileFile::from_bytes("app.afdo", bytes)?;
/// let table = SectionTable::new(file.extensible().unwrap());
/// assert_eq!((table.sections[1].name, table.header_size), ("NameTableSection", 242));
/// # Ok::<(), sampleprof::Error>(())
/// ```
#[derive(Clone, Debug, Serialize)]
pub struct SectionTable {
    /// The sections, in the order of the section header table.
    pub sections: Vec<SectionInfo>,
    /// The number of bytes that precede the first section.
    pub header_size: u64,
    /// The total size of all sections in bytes.
    pub sections_size: u64,
    /// The end offset of the last section.
    pub file_size: u64,
}

/// A row of a [`SectionTable`].
#[derive(Clone, Debug, Serialize)]
pub struct SectionInfo {
    /// LLVM's name for the section type.
    pub name: &'static str,
    /// The numeric section type.
    pub kind: u64,
    /// The offset in the file.
    pub offset: u64,
    /// The stored size in bytes.
    pub size: u64,
    /// LLVM's labels for the flags that are set.
    pub flags: Vec<&'static str>,
}

impl SectionTable {
    /// Lists the sections of `file`.
    pub fn new(file: &ExtBinary) -> Self {
        let entries = file.directory.entries();
        let ends = entries.clone().map(|entry| entry.offset + entry.size);
        Self {
            sections: entries.clone().map(SectionInfo::new).collect(),
            header_size: entries.clone().map(|entry| entry.offset).min().unwrap_or(0),
            sections_size: entries.map(|entry| entry.size).sum(),
            file_size: ends.max().unwrap_or(0),
        }
    }

    /// Writes the table as `llvm-profdata show --show-sec-info-only` does. Fails if writing to
    /// `out` fails.
    pub fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        for section in &self.sections {
            let SectionInfo { name, offset, size, .. } = section;
            let flags = section.flags.join(",");
            writeln!(out, "{name} - Offset: {offset}, Size: {size}, Flags: {{{flags}}}")?;
        }
        writeln!(out, "Header Size: {}", self.header_size)?;
        writeln!(out, "Total Sections Size: {}", self.sections_size)?;
        writeln!(out, "File Size: {}", self.file_size)
    }
}

impl SectionInfo {
    fn new(entry: &Entry) -> Self {
        let name = match entry.kind {
            section::Summary::KIND => "ProfileSummarySection",
            section::Names::KIND => "NameTableSection",
            section::Symbols::KIND => "ProfileSymbolListSection",
            section::Offsets::KIND => "FuncOffsetTableSection",
            section::Metadata::KIND => "FunctionMetadata",
            section::Contexts::KIND => "CSNameTableSection",
            section::Profiles::KIND => "LBRProfileSection",
            section::Composite::KIND => "CompositeProfileSection",
            section::CompositeOffsets::KIND => "CompositeFuncOffsetTableSection",
            0 => "InvalidSection",
            _ => "UnknownSection",
        };
        Self {
            name,
            kind: entry.kind,
            offset: entry.offset,
            size: entry.size,
            flags: list_flag_labels(entry),
        }
    }
}

fn list_flag_labels(entry: &Entry) -> Vec<&'static str> {
    let mut scope = Scope::default();
    for (switch, mask) in Section::flags(entry.kind, &mut scope) {
        *switch = entry.flags & mask != 0;
    }
    let labels = [
        (entry.flags & Section::COMPRESSED != 0, "compressed"),
        (entry.flags & Section::FLAT != 0, "flat"),
        (scope.summary_partial, "partial"),
        (scope.summary_context, "context"),
        (scope.summary_preinlined, "preInlined"),
        (scope.summary_fs_discriminator, "fs-discriminator"),
        (scope.names_eytzinger, "eytzinger"),
        (scope.names_fixed_md5, "fixlenmd5"),
        (scope.names_md5 && !scope.names_fixed_md5, "md5"),
        (scope.names_uniq, "uniq"),
        (scope.offsets_ordered, "ordered"),
        (scope.offsets_eytzinger, "eytzinger"),
        (scope.composite_offsets_ordered, "ordered"),
        (scope.composite_offsets_eytzinger, "eytzinger"),
        (scope.symbols_md5, "md5"),
        (scope.metadata_checksums, "probe"),
        (scope.metadata_attributes, "attr"),
    ];
    let labels = labels.into_iter();
    labels.filter_map(|(is_set, label)| is_set.then_some(label)).collect()
}
