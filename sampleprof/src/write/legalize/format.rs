//! Legalizes a profile for each of LLVM's formats.

use super::legalizer::Legalizer;
use crate::codecs::llvm::{Arena, Function};
use crate::error::{Error, Result, UnsupportedData};
use crate::format::Format;
use crate::storage::Flags;
use crate::transform::{has_duplicates, subtract_duplicates};
use crate::warning::IgnoredOption;

impl Legalizer {
    pub(super) fn legalize_ext_binary(&mut self) -> Result<()> {
        let (flags, options) = (self.profile.flags(), &self.options);
        // Every context is flat, so the ThinLTO phase that skips flat sections would load nothing.
        self.reject_if_present(
            flags.contexts && options.split_layout,
            UnsupportedData::ContextsInSplitLayout,
        )?;
        self.reject_if_present(
            flags.contexts && options.md5_indexed_tables,
            UnsupportedData::ContextsInIndexedTables,
        )?;
        if options.md5_indexed_tables && !(options.use_md5 || flags.md5) {
            return Err(Error::IndexedTablesWithoutMd5);
        }
        if self.profile.symbols().has_hashes()
            && !options.md5_symbol_list
            && options.target_release.is_none()
        {
            return Err(Error::HashedSymbolList);
        }
        if flags.contexts && self.profile.statistics().has_inlinee_metadata {
            self.warn_omitted(true, "the checksums and attributes of inlinees inside contexts");
            self.subtract_duplicates()?;
        }
        self.hash_names_if_md5()
    }

    pub(super) fn legalize_raw_binary(&mut self) -> Result<()> {
        self.legalize_for_basic_format()?;
        self.reject_md5_names()?;
        if self.options.version == Some(100) {
            let functions = self.profile.functions();
            self.reject_if_present(
                functions.iter().any(|entry| entry.has_inlinees),
                UnsupportedData::InlineesInVersion100,
            )?;
            let mut arena = Arena::default();
            let max_counts = functions.iter().flat_map(|entry| {
                arena.clear();
                self.profile.decode(entry, &mut arena);
                let lines = arena.lines.iter().map(|line| line.count);
                let targets = arena.targets.iter().map(|target| target.count);
                lines.chain(targets).chain([entry.total, entry.head]).max()
            });
            self.reject_if_present(
                max_counts.max() > Some(u32::MAX.into()),
                UnsupportedData::LargeCountsInVersion100,
            )?;
        }
        Ok(())
    }

    pub(super) fn legalize_compact_binary(&mut self) -> Result<()> {
        self.options.use_md5 = false;
        self.legalize_for_basic_format()?;
        self.hash_names_if_md5()
    }

    pub(super) fn legalize_text(&mut self) {
        self.warn_ignored_section_options();
        self.warn_ignored_option(self.options.version.is_some(), IgnoredOption::FormatVersion);
        self.warn_omitted(!self.profile.symbols().is_empty(), "the symbol list");
    }

    /// Legalizes the profile for a format that stores only names, counts and inlinees.
    pub(super) fn legalize_for_basic_format(&mut self) -> Result<()> {
        let (flags, statistics) = (self.profile.flags(), self.profile.statistics().clone());
        self.reject_if_present(flags.contexts, UnsupportedData::Contexts)?;
        self.reject_if_present(flags.probes, UnsupportedData::Probes)?;
        self.warn_ignored_section_options();
        self.warn_ignored_option(self.options.split_layout, IgnoredOption::SplitLayout);
        self.warn_omitted(!self.profile.symbols().is_empty(), "the symbol list");
        let attributes = statistics.attributes & !Function::LLVM_DISCRIMINATORS;
        self.warn_omitted(attributes != 0, "function attributes");
        self.subtract_duplicates()?;
        self.warn_omitted(
            self.profile.metadata().has_gcc_discriminators && self.options.format != Format::Gcc,
            "the gcc-discriminators flag",
        );
        self.warn_omitted(statistics.has_vtables, "vtable counts");
        // Readers of these formats keep `.__uniq.` suffixes without the flag.
        let omitted_flags = Flags { md5: false, uniq: false, ..flags };
        for flag in omitted_flags.list_enabled() {
            self.warn_omitted(true, &format!("the {flag} flag"));
        }
        self.strip_functions(statistics.has_vtables, |function| function.vtables.truncate(0))
    }

    /// Required if the output omits inlinee attributes: duplicated samples would count twice.
    pub(super) fn subtract_duplicates(&mut self) -> Result<()> {
        if has_duplicates(&self.profile) {
            self.profile = subtract_duplicates(&self.profile)?;
        }
        Ok(())
    }

    pub(super) fn reject_md5_names(&self) -> Result<()> {
        self.reject_if_present(self.profile.names().has_hashes(), UnsupportedData::Md5Names)
    }

    /// Hashes every name of an MD5 profile. If the order depended on which names are known, the
    /// output of a hierarchical merge would depend on its grouping.
    fn hash_names_if_md5(&mut self) -> Result<()> {
        if self.profile.flags().md5 {
            self.profile = self.profile.hashed()?;
        }
        Ok(())
    }

    fn warn_ignored_section_options(&mut self) {
        let options = self.options.clone();
        self.warn_ignored_option(options.use_md5, IgnoredOption::Md5Names);
        self.warn_ignored_option(options.has_compression(), IgnoredOption::Compression);
        self.warn_ignored_option(options.md5_indexed_tables, IgnoredOption::IndexedTables);
        self.warn_ignored_option(options.md5_symbol_list, IgnoredOption::Md5SymbolList);
        self.warn_ignored_option(options.composite, IgnoredOption::Composite);
        self.warn_omitted(!options.custom_sections.is_empty(), "custom sections");
    }
}
