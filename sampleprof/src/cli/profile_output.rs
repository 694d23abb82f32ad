//! The flags of every command that writes a profile.

use std::path::Path;

use clap::{Args, ValueEnum};
use sampleprof_runtime::pruning::{self, Strategy};

use super::profile_input::ProfileReadArgs;
use super::report_output::write_output;
use super::{hints, messages};
use crate::error::Error;
use crate::format::Format;
use crate::profile::Profile;
use crate::read::ReadOptions;
use crate::release::GcovVersion;
use crate::write::WriteOptions;

/// The flags that select a format. The last one overrides the others.
const FORMAT_FLAGS: [&str; 5] = ["extbinary", "binary", "text", "compbinary", "gcc"];

/// The output format and its encoding. Each command declares its own `--output`.
#[derive(Args)]
#[command(next_help_heading = "Output format")]
pub(super) struct ProfileWriteArgs {
    /// Write the extensible binary format (the default, unless every input is in GCC's format).
    #[arg(long, overrides_with_all = FORMAT_FLAGS)]
    extbinary: bool,
    /// Write the raw binary format.
    #[arg(long, overrides_with_all = FORMAT_FLAGS)]
    binary: bool,
    /// Write the text format.
    #[arg(long, overrides_with_all = FORMAT_FLAGS)]
    text: bool,
    /// Write the compact binary format of LLVM 7 to 16.
    #[arg(long, overrides_with_all = FORMAT_FLAGS)]
    compbinary: bool,
    /// Write GCC's AutoFDO format.
    #[arg(long, overrides_with_all = FORMAT_FLAGS)]
    gcc: bool,

    /// Write for LLVM release N, with the same output as its llvm-profdata.
    #[arg(long, value_name = "N")]
    target_llvm: Option<u32>,
    /// Version of GCC's format: 1 for GCC 5 to 11, 2 for 12 to 15, 3 for 16, 407 for LLVM [default:
    /// that of the inputs, or 2].
    #[arg(long, value_name = "VERSION")]
    gcov_version: Option<GcovVersion>,
    /// In GCC's format, keep the discriminators of inputs in other formats.
    #[arg(long)]
    gcov_keep_discriminators: bool,

    /// Store names as MD5 hashes.
    #[arg(long)]
    use_md5: bool,
    /// Compress every section.
    #[arg(long)]
    compress_all_sections: bool,
    /// Write functions without inlinees to separate sections.
    #[arg(long)]
    split_layout: bool,
    /// Mark the profile as covering only part of the program.
    #[arg(long, overrides_with = "clear_partial_profile")]
    gen_partial_profile: bool,
    /// Clear the partial flag, which is otherwise inherited from the inputs.
    #[arg(long)]
    clear_partial_profile: bool,
    /// Set the flag for vtable counts even if there are none.
    #[arg(long)]
    extbinary_write_vtable_type_prof: bool,
    /// Version of the LLVM binary format.
    #[arg(long, value_name = "N")]
    sample_profile_format_version: Option<u64>,
    /// Write name and offset tables that can be searched in place.
    #[arg(long)]
    md5_indexed_tables: bool,
    /// Store the symbol list as MD5 hashes.
    #[arg(long)]
    md5_prof_sym_list: bool,
    /// Write composite sections, which require format version 105.
    #[arg(long)]
    extbinary_composite_prof: bool,

    /// Prune the coldest data until the output is at most BYTES long; 0 disables the limit.
    #[arg(long, value_name = "BYTES")]
    output_size_limit: Option<u64>,
    /// Pruning strategy for --output-size-limit.
    #[arg(
        long,
        value_enum,
        value_name = "STRATEGY",
        default_value_t,
        requires = "output_size_limit"
    )]
    prune: PruneStrategy,

    /// Discard unrecognized sections, flags and blocks, and trailing bytes.
    #[arg(long)]
    drop_unknown: bool,
    /// Fail without writing if the result has no functions.
    #[arg(long)]
    fail_if_empty: bool,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum PruneStrategy {
    /// Drop the minimum number of the coldest functions.
    #[default]
    Exact,
    /// Drop as many of the coldest functions as llvm-profdata does.
    Llvm,
    /// Drop the functions and inlinees with the fewest samples per byte.
    Samples,
}

impl PruneStrategy {
    fn to_strategy(self) -> &'static dyn Strategy {
        match self {
            Self::Exact => &pruning::Exact,
            Self::Llvm => &pruning::Llvm,
            Self::Samples => &pruning::Samples,
        }
    }
}

impl ProfileWriteArgs {
    /// Writes `profile` to `path`, and prints the writer's warnings.
    pub fn save(
        &self,
        profile: Profile,
        path: &Path,
        read_args: &ProfileReadArgs,
    ) -> anyhow::Result<()> {
        self.save_with_encoding(None, profile, path, read_args)
    }

    /// Like [`save`](Self::save), but inherits `encoding` unless a flag selects a format.
    pub fn save_with_encoding(
        &self,
        encoding: Option<&WriteOptions>,
        mut profile: Profile,
        path: &Path,
        read_args: &ProfileReadArgs,
    ) -> anyhow::Result<()> {
        let mut options = self.to_write_options(read_args);
        if let Some(encoding) = encoding {
            options.inherit_encoding(encoding);
        }
        if self.gen_partial_profile || self.clear_partial_profile {
            profile.set_partial(self.gen_partial_profile);
        }
        if self.fail_if_empty && profile.is_empty() {
            return Err(Error::Empty.into());
        }
        let limit = self.output_size_limit.filter(|&limit| limit > 0);
        let prune = |limit| profile.prune_to(limit, &options, self.prune.to_strategy());
        let pruned = limit.map(prune).transpose()?;
        let output_profile = pruned.as_ref().map_or(&profile, |pruned| &pruned.profile);
        let warnings = write_output(path, false, |out| output_profile.write_to(out, &options))?;
        messages::print_warnings(warnings.iter().map(hints::format_warning));
        pruned.into_iter().for_each(messages::print_note);
        Ok(())
    }

    /// Returns the options for reading the profile that will be written.
    pub fn to_read_options(&self, read_args: &ProfileReadArgs) -> ReadOptions {
        ReadOptions { allow_trailing_bytes: self.drop_unknown, ..read_args.to_read_options() }
    }

    fn selected_format(&self) -> Option<Format> {
        Some(match self {
            Self { text: true, .. } => Format::Text,
            Self { binary: true, .. } => Format::RawBinary,
            Self { extbinary: true, .. } => Format::ExtBinary,
            Self { compbinary: true, .. } => Format::CompactBinary,
            Self { gcc: true, .. } => Format::Gcc,
            _ => return None,
        })
    }

    fn to_write_options(&self, read_args: &ProfileReadArgs) -> WriteOptions {
        let mut options = self.selected_format().map(WriteOptions::new).unwrap_or_default();
        options
            .set_use_md5(self.use_md5)
            .set_compress_all_sections(self.compress_all_sections)
            .set_split_layout(self.split_layout)
            .set_vtable_flag(self.extbinary_write_vtable_type_prof)
            .set_md5_indexed_tables(self.md5_indexed_tables)
            .set_md5_symbol_list(self.md5_prof_sym_list)
            .set_composite(self.extbinary_composite_prof)
            .set_summary_by_context(!read_args.merges_contexts())
            .set_keep_discriminators(self.gcov_keep_discriminators)
            .set_drop_unknown(self.drop_unknown);
        if let Some(release) = self.target_llvm {
            options.set_target_llvm(release);
        }
        if let Some(version) = self.gcov_version {
            options.set_gcov_version(version);
        }
        if let Some(version) = self.sample_profile_format_version {
            options.set_format_version(version);
        }
        options
    }
}
