//! The features that each compiler release reads, and the quirks of its writer.
//!
//! Nearly every LLVM file has version 103, so the version does not determine which releases can
//! read it. Writers use the feature table to look up what a target release supports, and `check`
//! uses it to find the releases that support all features of a file.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;

use crate::error::{Error, Result};

/// A release of a compiler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release {
    major: u32,
    minor: u32,
}

/// The inclusive range of releases from `first` to `last`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct ReleaseRange {
    /// The oldest release in the range.
    pub first: Release,
    /// The newest release in the range, or `None` if it includes the newest known release.
    pub last: Option<Release>,
}

/// The effect of a feature on releases that do not support it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Compatibility {
    /// They reject or misread the file.
    Required,
    /// They read the rest of the file correctly.
    Ignorable,
}

macro_rules! features {
    ($($(#[$meta:meta])* $feature:ident $releases:expr, $compatibility:ident, $name:literal;)*) => {
        /// A feature of a file, or a quirk of one release's `llvm-profdata`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub(crate) enum Feature {
            $($(#[$meta])* $feature,)*
        }

        impl Feature {
            fn get_table_row(self) -> (Option<ReleaseRange>, Compatibility, &'static str) {
                match self {
                    $(Self::$feature => ($releases, Compatibility::$compatibility, $name),)*
                }
            }
        }
    };
}

features! {
    // Formats and versions.
    Text                   since(5),        Required,  "the text format";
    ExtBinary              since(10),       Required,  "the ext-binary format";
    CompactBinary          between(7, 16),  Required,  "the compact binary format";
    Gcov407                since(5),        Required,  "GCC's format";
    GcovForGcc             None,            Required,  "this version of GCC's format";
    Version100             only(3, 7),      Required,  "version 100";
    Version102             only(3, 8),      Required,  "version 102";
    Version103             since(5),        Required,  "version 103";
    Version104             since(23),       Required,  "version 104";
    Version105             since(24),       Required,  "version 105";
    UnknownVersion         None,            Required,  "this format version";

    // Changes within a version.
    UnindentedText         only(3, 7),      Required,  "text without indentation";
    NonCanonicalWhitespace None,            Required,  "a byte order mark, tabs or trailing spaces";
    Md5NamesInText         None,            Required,  "MD5 names in text";
    NumericInlinees        None,            Required,  "inlinees whose names start with a digit";
    InlineesInVersion100   None,            Required,  "inlinees in version 100";
    NoOffsetTable          between(7, 7),   Required,  "no offset table";
    OffsetTable            since(8),        Required,  "an offset table";
    MetadataSection        since(12),       Required,  "a metadata section";
    ShallowMetadata        between(12, 13), Required,  "metadata without inlinees";
    InlineeMetadata        since(14),       Required,  "checksums and attributes of inlinees";
    UnflaggedNamedContexts between(12, 12), Required,  "contexts in the name table, without the context flag";
    NamedContexts          between(13, 13), Required,  "contexts in the name table";
    ContextTable           since(14),       Required,  "a context table";
    PaddedGcovStrings      None,            Required,  "padded strings after version 1";
    NoGcovSummary          None,            Required,  "no summary";
    NoTimestamps           None,            Required,  "no timestamps";
    BigEndian              None,            Required,  "big-endian words";

    // Content.
    Contexts               since(12),       Required,  "contexts";
    Probes                 since(12),       Required,  "pseudo-probes";
    ContextAttributes      since(13),       Required,  "attributes of contexts";
    Attributes             since(14),       Required,  "function attributes";
    FsDiscriminators       since(14),       Required,  "flow-sensitive discriminators";
    Vtables                since(22),       Required,  "vtable counts";
    SymbolList             since(10),       Ignorable, "a symbol list";
    PartialFlag            since(11),       Ignorable, "the partial flag";
    UniqFlag               since(13),       Ignorable, "the uniq flag";
    PreinlinedFlag         since(14),       Ignorable, "the preinlined flag";

    // Encodings.
    Compression            since(11),       Required,  "compression";
    Md5Names               since(11),       Required,  "MD5 names";
    FixedMd5Names          since(12),       Required,  "fixed-width MD5 names";
    SplitLayout            since(12),       Required,  "the split layout";
    CustomSections         since(14),       Required,  "custom sections";
    FlatLines              since(20),       Required,  "`!Flat` lines";
    EytzingerTables        since(24),       Required,  "Eytzinger tables";
    Md5SymbolList          since(24),       Required,  "an MD5 symbol list";
    Composite              since(24),       Required,  "composite sections";

    // Writer quirks, which matter only for byte-identical output.
    RawBinaryByDefault     between(5, 16),  Ignorable, "raw binary by default";
    DescendingNameTies     between(5, 13),  Ignorable, "ties sorted by descending name";
    /// The summary has 18 cutoffs, of which two are repeated.
    DuplicateCutoffs       between(5, 6),   Ignorable, "two duplicate cutoffs";
    SummaryOmitsInlinees   between(5, 8),   Ignorable, "a summary without inlinees";
    SummaryHasDuplicates   between(5, 14),  Ignorable, "a summary with duplicated inlinees";
    ZeroAttributes         between(13, 13), Ignorable, "`!Attributes: 0` on contexts";
}

fn since(first: u32) -> Option<ReleaseRange> {
    Some(ReleaseRange { first: Release::from_major(first), last: None })
}

fn between(first: u32, last: u32) -> Option<ReleaseRange> {
    Some(ReleaseRange { first: Release::from_major(first), last: Some(Release::from_major(last)) })
}

fn only(major: u32, minor: u32) -> Option<ReleaseRange> {
    let first = Release { major, minor };
    let last = Some(first);
    Some(ReleaseRange { first, last })
}

impl Feature {
    /// The feature for `version` of LLVM's binary formats.
    pub fn for_version(version: u64) -> Self {
        match version {
            100 => Self::Version100,
            102 => Self::Version102,
            103 => Self::Version103,
            104 => Self::Version104,
            105 => Self::Version105,
            _ => Self::UnknownVersion,
        }
    }

    /// The feature that attributes require, which depends on whether the profile has contexts.
    pub fn for_attributes(has_contexts: bool) -> Self {
        if has_contexts { Self::ContextAttributes } else { Self::Attributes }
    }

    /// The releases of LLVM that have this feature.
    pub fn releases(self) -> Option<ReleaseRange> {
        self.get_table_row().0
    }

    pub fn description(self) -> &'static str {
        self.get_table_row().2
    }

    /// Whether only the feature's [releases](Self::releases) can read a file that has it.
    pub fn is_required(self) -> bool {
        self.get_table_row().1 == Compatibility::Required
    }
}

impl Release {
    /// The oldest release of LLVM that can be a target.
    pub const OLDEST_LLVM: u32 = 5;
    /// The newest known release of LLVM, which is trunk.
    pub const NEWEST_LLVM: u32 = 24;

    /// The release `major` of LLVM. Fails unless it is in `OLDEST_LLVM..=NEWEST_LLVM`.
    pub fn llvm(major: u32) -> Result<Self> {
        let (oldest, newest) = (Self::OLDEST_LLVM, Self::NEWEST_LLVM);
        if !(oldest..=newest).contains(&major) {
            return Err(Error::UnknownRelease { release: major, oldest, newest });
        }
        Ok(Self::from_major(major))
    }

    fn from_major(major: u32) -> Self {
        Self { major, minor: 0 }
    }

    pub(crate) fn has_feature(self, feature: Feature) -> bool {
        feature.releases().is_some_and(|range| range.contains(self))
    }
}

impl ReleaseRange {
    /// Whether `release` is in the range.
    pub fn contains(self, release: Release) -> bool {
        self.first <= release && self.last.is_none_or(|last| release <= last)
    }

    /// The releases of LLVM that read a file with all of `features`.
    pub(crate) fn for_features(features: impl IntoIterator<Item = Feature>) -> Option<Self> {
        let mut required = features.into_iter().filter(|feature| feature.is_required());
        required.try_fold(since(0)?, |range, feature| {
            let supported = feature.releases()?;
            let intersection = Self {
                first: range.first.max(supported.first),
                last: range.last.into_iter().chain(supported.last).min(),
            };
            intersection.contains(intersection.first).then_some(intersection)
        })
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.minor {
            0 => write!(f, "{}", self.major),
            minor => write!(f, "{}.{minor}", self.major),
        }
    }
}

impl Serialize for Release {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl fmt::Display for ReleaseRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.last {
            None => write!(f, "{} and later", self.first),
            Some(last) if last == self.first => write!(f, "{last}"),
            Some(last) => write!(f, "{} to {last}", self.first),
        }
    }
}

/// A version of GCC's format. Each compiler reads exactly one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum GcovVersion {
    /// `407*`, which LLVM reads.
    V407,
    /// For GCC 5 to 11.
    V1,
    /// For GCC 12 to 15.
    #[default]
    V2,
    /// For GCC 16.
    V3,
}

impl GcovVersion {
    const ALL: [Self; 4] = [Self::V407, Self::V1, Self::V2, Self::V3];

    /// The version field in the file, the display name, and the releases of GCC that read it.
    fn get_table_row(self) -> (u64, &'static str, Option<ReleaseRange>) {
        match self {
            Self::V407 => (0x3430_372a, "407*", None),
            Self::V1 => (1, "1", between(5, 11)),
            Self::V2 => (2, "2", between(12, 15)),
            Self::V3 => (3, "3", since(16)),
        }
    }

    /// The releases of GCC that read this version.
    pub fn releases(self) -> Option<ReleaseRange> {
        self.get_table_row().2
    }

    pub(crate) fn to_field_value(self) -> u64 {
        self.get_table_row().0
    }

    /// Converts the version field of a file. A value that only the spec defines maps to the latest.
    pub(crate) fn from_field_value(value: u64) -> Self {
        let known = Self::ALL.into_iter().find(|known| known.to_field_value() == value);
        known.unwrap_or(Self::V3)
    }
}

impl fmt::Display for GcovVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.get_table_row().1)
    }
}

/// Parses the version's name, with or without its `*`, or its field value in hexadecimal.
impl FromStr for GcovVersion {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let matches_text = |version: &Self| {
            let (value, name, _) = version.get_table_row();
            [name, name.trim_end_matches('*'), &format!("{value:#x}")].contains(&text)
        };
        Self::ALL
            .into_iter()
            .find(matches_text)
            .ok_or_else(|| Error::UnknownGcovVersion(text.into()))
    }
}
