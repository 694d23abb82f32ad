//! Legalizes a profile for one LLVM release, by removing what it would reject or misread.

use sampleprof_runtime::codec::Name;

use super::legalizer::Legalizer;
use crate::codecs::llvm::Function;
use crate::error::{Error, Result};
use crate::format::Format;
use crate::merge::ChecksumConflict;
use crate::release::{Feature, GcovVersion, Release};
use crate::storage::{UnmergedProfile, contains_unique_suffix};
use crate::warning::Warning;

/// The base bits of a flow-sensitive discriminator, which an ordinary discriminator also has.
const BASE_DISCRIMINATOR_MASK: u32 = 0xff;

impl Legalizer {
    pub(super) fn legalize_for_release(&mut self) -> Result<()> {
        let Some(target) = self.options.target_release else {
            return Ok(());
        };
        Release::llvm(target)?;
        self.legalize_format_for_release()?;
        self.drop_unsupported_options();
        self.drop_unsupported_flags()?;
        self.drop_unsupported_function_data()
    }

    /// Sums the records whose discriminators differ only in their flow-sensitive bits.
    pub(super) fn keep_base_discriminators(&mut self) -> Result<()> {
        let mut unmerged = UnmergedProfile::from(&self.profile);
        unmerged.discriminator_mask = BASE_DISCRIMINATOR_MASK;
        unmerged.metadata.flags.fs_discriminator = false;
        self.profile = unmerged.into_profile(ChecksumConflict::Error)?;
        Ok(())
    }

    fn legalize_format_for_release(&mut self) -> Result<()> {
        let (flags, format) = (self.profile.flags(), self.options.format);
        let has_hashes = self.profile.names().has_hashes();
        match format {
            Format::ExtBinary => {
                self.require_feature(true, Feature::ExtBinary)?;
                self.require_feature(has_hashes, Feature::Md5Names)?;
            }
            Format::CompactBinary => self.require_feature(true, Feature::CompactBinary)?,
            Format::Gcc => match self.options.gcov_version.get_or_insert(GcovVersion::V407) {
                GcovVersion::V407 => {}
                version => {
                    let description = format!("version {version} of GCC's format");
                    return Err(self.create_release_error(description));
                }
            },
            Format::Text => self.require_feature(has_hashes, Feature::Md5NamesInText)?,
            Format::RawBinary => {}
        }
        if let Some(version) = self.options.version
            && !matches!(format, Format::Text | Format::Gcc)
            && !self.options.allows_feature(Feature::for_version(version))
        {
            return Err(self.create_release_error(format!("version {version}")));
        }
        self.require_feature(flags.contexts, Feature::Contexts)?;
        self.require_feature(flags.probes, Feature::Probes)?;
        // These releases hash a context as one string, and cannot recover its frames.
        if flags.contexts && !self.options.allows_feature(Feature::ContextTable) {
            if has_hashes {
                return Err(self.create_release_error("contexts with MD5 names".into()));
            }
            if format == Format::ExtBinary && std::mem::take(&mut self.options.use_md5) {
                self.warn_unsupported_by_release("the hashing of contexts");
            }
        }
        Ok(())
    }

    fn drop_unsupported_options(&mut self) {
        let mut options = self.options.clone();
        let split_feature = match options.format {
            Format::Text => Feature::FlatLines,
            _ => Feature::SplitLayout,
        };
        if self.drop_if_unsupported(options.has_compression(), Feature::Compression) {
            (options.compress_all, options.compressed_kinds) = Default::default();
        }
        if self.drop_if_unsupported(!options.custom_sections.is_empty(), Feature::CustomSections) {
            options.custom_sections.clear();
        }
        let is_always_hashed = options.format == Format::CompactBinary;
        options.use_md5 &= !is_always_hashed;
        options.vtable_flag &= options.allows_feature(Feature::Vtables);
        for (is_enabled, feature) in [
            (&mut options.use_md5, Feature::Md5Names),
            (&mut options.split_layout, split_feature),
            (&mut options.md5_indexed_tables, Feature::EytzingerTables),
            (&mut options.md5_symbol_list, Feature::Md5SymbolList),
            (&mut options.composite, Feature::Composite),
        ] {
            *is_enabled &= !self.drop_if_unsupported(*is_enabled, feature);
        }
        self.options = options;
    }

    fn drop_unsupported_flags(&mut self) -> Result<()> {
        let mut flags = self.profile.flags();
        // Dropping a flag that the content implies needs no warning: a reader derives it again.
        let implies_preinlined = flags.contexts
            && self.profile.statistics().attributes & Function::SHOULD_BE_INLINED != 0
            && self.options.allows_feature(Feature::ContextAttributes);
        let implies_uniq = contains_unique_suffix(self.profile.names());
        flags.md5 &=
            self.profile.names().has_hashes() || self.options.allows_feature(Feature::Md5Names);
        for (flag, is_implied, feature) in [
            (&mut flags.partial, false, Feature::PartialFlag),
            (&mut flags.uniq, implies_uniq, Feature::UniqFlag),
            (&mut flags.preinlined, implies_preinlined, Feature::PreinlinedFlag),
        ] {
            self.drop_if_unsupported(*flag && !is_implied, feature);
            *flag &= self.options.allows_feature(feature);
        }
        self.profile.metadata_mut().flags = flags;
        if self.drop_if_unsupported(flags.fs_discriminator, Feature::FsDiscriminators) {
            self.keep_base_discriminators()?;
        }

        let symbols = self.profile.metadata().symbols.clone();
        if self.options.format == Format::ExtBinary
            && self.drop_if_unsupported(symbols.has_hashes(), Feature::Md5SymbolList)
        {
            let strings = symbols.iter().filter(|name| matches!(name, Name::Text(_)));
            self.profile.clear_symbols();
            self.profile.add_symbols(strings);
        }
        Ok(())
    }

    fn drop_unsupported_function_data(&mut self) -> Result<()> {
        let statistics = self.profile.statistics().clone();
        let feature = Feature::for_attributes(self.profile.flags().contexts);
        let drops_vtables = self.drop_if_unsupported(statistics.has_vtables, Feature::Vtables);
        self.strip_functions(drops_vtables, |function| function.vtables.truncate(0))?;
        let drops_attributes = self.drop_if_unsupported(statistics.attributes != 0, feature);
        if drops_attributes || !self.options.allows_feature(Feature::InlineeMetadata) {
            self.subtract_duplicates()?;
        }
        self.strip_functions(drops_attributes, |function| function.attributes = 0)?;

        if self.drop_if_unsupported(
            self.profile.statistics().has_inlinee_metadata,
            Feature::InlineeMetadata,
        ) {
            self.profile = self.profile.transform(|function, arena, encoder| {
                for inlinee in &mut arena.functions {
                    (inlinee.checksum, inlinee.attributes) = (0, 0);
                }
                encoder.push(&function, arena)
            })?;
        }
        Ok(())
    }

    /// Fails if `feature` is required and the target lacks it.
    fn require_feature(&self, is_required: bool, feature: Feature) -> Result<()> {
        if is_required && !self.options.allows_feature(feature) {
            Err(self.create_release_error(feature.description().into()))
        } else {
            Ok(())
        }
    }

    /// Warns and returns `true` if `feature` is present and the target lacks it.
    fn drop_if_unsupported(&mut self, is_present: bool, feature: Feature) -> bool {
        let is_dropped = is_present && !self.options.allows_feature(feature);
        if is_dropped {
            self.warn_unsupported_by_release(feature.description());
        }
        is_dropped
    }

    fn warn_unsupported_by_release(&mut self, description: &'static str) {
        let release = self.options.target_release.unwrap_or_default();
        self.warnings.push(Warning::UnsupportedByRelease { release, description });
    }

    fn create_release_error(&self, description: String) -> Error {
        let release = self.options.target_release.unwrap_or_default();
        Error::UnsupportedByRelease { release, description }
    }
}
