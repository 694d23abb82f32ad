//! The options for writing a profile.

use bytes::Bytes;

use crate::codecs::llvm::{ExtBinary, RawBinary};
use crate::format::Format;
use crate::release::{Feature, GcovVersion, Release};

/// The output format and its encoding. An option that does not apply to the format is ignored with
/// a warning.
///
/// The default options select no format: see [`format`](Self::format).
///
/// ```
/// use sampleprof::{Format, WriteOptions};
///
/// let mut options = WriteOptions::new(Format::ExtBinary);
/// options.set_use_md5(true).set_compress_all_sections(true).set_format_version(104);
/// ```
#[derive(Clone, Debug, Default)]
pub struct WriteOptions {
    pub(crate) format: Format,
    has_explicit_format: bool,
    pub(crate) version: Option<u64>,
    pub(crate) target_release: Option<u32>,
    pub(crate) gcov_version: Option<GcovVersion>,
    pub(crate) keep_discriminators: bool,
    pub(crate) use_md5: bool,
    pub(crate) compress_all: bool,
    pub(crate) compressed_kinds: Vec<u64>,
    pub(crate) split_layout: bool,
    pub(crate) vtable_flag: bool,
    pub(crate) md5_indexed_tables: bool,
    pub(crate) md5_symbol_list: bool,
    pub(crate) composite: bool,
    pub(crate) summary_by_context: bool,
    pub(crate) drop_unknown: bool,
    pub(crate) custom_sections: Vec<(u64, Bytes)>,
}

macro_rules! define_bool_setters {
    ($($(#[$doc:meta])* $setter:ident => $field:ident;)*) => {$(
        $(#[$doc])*
        pub fn $setter(&mut self, enabled: bool) -> &mut Self {
            self.$field = enabled;
            self
        }
    )*};
}

impl WriteOptions {
    /// Creates the default options for `format`.
    pub fn new(format: Format) -> Self {
        Self { format, has_explicit_format: true, ..Self::default() }
    }

    /// Returns the format that will be written: the selected one, the one that a version implies,
    /// the default of the target release, or else ext-binary.
    ///
    /// If no format is selected or implied, a profile that was read only from GCC's format is
    /// written in that format, and ext-binary replaces a target's raw binary if that would discard
    /// data. [`Profile::output_format`](crate::Profile::output_format) accounts for both cases.
    pub fn format(&self) -> Format {
        let needs_sections = self.use_md5 || self.has_compression() || self.split_layout;
        let is_raw = self.target_has_feature(Feature::RawBinaryByDefault)
            && !(needs_sections && self.allows_feature(Feature::ExtBinary));
        let default = if is_raw { Format::RawBinary } else { Format::ExtBinary };
        self.implied_format().unwrap_or(default)
    }

    /// Returns the selected format version, if any.
    #[doc(alias = "getFormatVersion")]
    pub fn format_version(&self) -> Option<u64> {
        self.version
    }

    /// Selects the format.
    pub fn set_format(&mut self, format: Format) -> &mut Self {
        (self.format, self.has_explicit_format) = (format, true);
        self
    }

    /// Targets LLVM `release`, and reproduces the bytes that its `llvm-profdata` writes.
    ///
    /// Data that the release does not support is omitted with a warning. Writing fails if that data
    /// is essential, or if the release is not [known](Release::llvm).
    pub fn set_target_llvm(&mut self, release: u32) -> &mut Self {
        self.target_release = Some(release);
        self
    }

    /// Selects the version of GCC's format. The default is the latest among the inputs, or else 2.
    pub fn set_gcov_version(&mut self, version: GcovVersion) -> &mut Self {
        self.gcov_version = Some(version);
        self
    }

    /// Selects the version of an LLVM binary format. Writing fails if the format lacks `version`.
    #[doc(alias = "setFormatVersion")]
    pub fn set_format_version(&mut self, version: u64) -> &mut Self {
        self.version = Some(version);
        self
    }

    /// Compresses the sections of one kind, such as the `KIND` of [`crate::llvm::section::Names`].
    #[doc(alias = "setToCompressSection")]
    pub fn set_compress_section(&mut self, kind: u64) -> &mut Self {
        self.compressed_kinds.push(kind);
        self
    }

    /// Appends a section. LLVM 14 and later skip sections of an unknown `kind`. Writing fails if
    /// the format defines `kind`.
    #[doc(alias = "writeCustomSection")]
    pub fn add_custom_section(&mut self, kind: u64, content: impl Into<Bytes>) -> &mut Self {
        self.custom_sections.push((kind, content.into()));
        self
    }

    define_bool_setters! {
        /// Stores names as MD5 hashes. Names that were read as hashes remain hashes regardless.
        #[doc(alias = "setUseMD5")]
        set_use_md5 => use_md5;
        /// Compresses every section.
        #[doc(alias = "setToCompressAllSections")]
        set_compress_all_sections => compress_all;
        /// Writes functions without inlinees to separate sections, or marks them `!Flat` in text.
        #[doc(alias("setUseCtxSplitLayout", "resetSecLayout"))]
        set_split_layout => split_layout;
        /// Sets the flag for vtable counts even if the profile has none.
        set_vtable_flag => vtable_flag;
        /// Writes name and offset tables that can be searched in place. Requires MD5 names.
        #[doc(alias = "setUseMD5IndexedTables")]
        set_md5_indexed_tables => md5_indexed_tables;
        /// Stores the symbol list as MD5 hashes. Writing a list that has hashes fails without
        /// this option or a target, because no released LLVM reads them.
        #[doc(alias = "setUseMD5ProfileSymbolList")]
        set_md5_symbol_list => md5_symbol_list;
        /// Writes composite sections, which require version 105.
        set_composite => composite;
        /// Counts each context separately in the summary, instead of merging them by function.
        set_summary_by_context => summary_by_context;
        /// In GCC's format, treats all discriminators as GCC's, regardless of the input format.
        set_keep_discriminators => keep_discriminators;
        /// Discards unrecognized sections, flags and blocks of the inputs, instead of failing.
        set_drop_unknown => drop_unknown;
    }

    /// Adds the format and encoding of `base`, unless these options select or imply a format.
    pub fn inherit_encoding(&mut self, base: &Self) {
        if self.implied_format().is_some() {
            return;
        }
        // Each of these options determines the version.
        if self.target_release.is_none() && self.version.is_none() && !self.composite {
            (self.target_release, self.version) = (base.target_release, base.version);
        }
        self.set_format(base.format);
        self.compress_all |= base.compress_all;
        self.compressed_kinds.extend(&base.compressed_kinds);
        self.split_layout |= base.split_layout;
        self.vtable_flag |= base.vtable_flag;
        self.md5_indexed_tables |= base.md5_indexed_tables;
        self.md5_symbol_list |= base.md5_symbol_list;
        self.composite |= base.composite;
    }

    /// Whether the output may use `feature`: there is no target release, or it has `feature`.
    pub(crate) fn allows_feature(&self, feature: Feature) -> bool {
        self.target_release.is_none() || self.target_has_feature(feature)
    }

    /// Whether there is a target release, and it has `feature`, which may be a quirk.
    pub(crate) fn target_has_feature(&self, feature: Feature) -> bool {
        let target = self.target_release.and_then(|major| Release::llvm(major).ok());
        target.is_some_and(|release| release.has_feature(feature))
    }

    pub(crate) fn has_compression(&self) -> bool {
        self.compress_all || !self.compressed_kinds.is_empty()
    }

    /// Returns the selected format, or else the only format that has the selected version.
    pub(crate) fn implied_format(&self) -> Option<Format> {
        let is_only_raw = |version| {
            RawBinary::VERSIONS.contains(&version) && !ExtBinary::VERSIONS.contains(&version)
        };
        match self {
            Self { has_explicit_format: true, .. } => Some(self.format),
            Self { gcov_version: Some(_), .. } => Some(Format::Gcc),
            _ => self.version.is_some_and(is_only_raw).then_some(Format::RawBinary),
        }
    }
}
