//! The flags of LLVM's profile library, which every command that reads a profile accepts.

use std::path::Path;

use clap::builder::TypedValueParser;
use clap::{Args, ValueEnum, value_parser};
use sampleprof_runtime::summary::{Hotness, SCALE};

use super::limits::LimitArgs;
use super::messages;
use super::progress::Progress;
use crate::error::Result;
use crate::profile::Profile;
use crate::read::ReadOptions;

/// The flags that control reading, and the hot and cold thresholds.
#[derive(Args)]
#[command(next_help_heading = "Reading and thresholds")]
pub(super) struct ProfileReadArgs {
    /// Treat the discriminators of all inputs as flow-sensitive.
    #[arg(long)]
    profile_isfs: bool,
    /// Keep the bits of flow-sensitive discriminators up to this pass.
    #[arg(long, value_enum, value_name = "PASS", ignore_case = true)]
    fs_discriminator_pass: Option<DiscriminatorPass>,
    /// Read only the first N names of a symbol list.
    #[arg(long, value_name = "N")]
    profile_symbol_list_cutoff: Option<usize>,

    /// Percentile cutoff for hot counts, in millionths of the total count.
    #[arg(long, value_name = "N", value_parser = create_cutoff_parser(), default_value_t = Hotness::default().hot_share)]
    profile_summary_cutoff_hot: u32,
    /// Percentile cutoff beyond which counts are cold, in millionths of the total count.
    #[arg(long, value_name = "N", value_parser = create_cutoff_parser(), default_value_t = Hotness::default().cold_share)]
    profile_summary_cutoff_cold: u32,
    /// Minimum hot count; overrides the hot cutoff.
    #[arg(long, value_name = "N")]
    profile_summary_hot_count: Option<u64>,
    /// Maximum cold count; overrides the cold cutoff.
    #[arg(long, value_name = "N")]
    profile_summary_cold_count: Option<u64>,
    /// A working set of more than N counts is large.
    #[arg(long, value_name = "N", default_value_t = Hotness::default().large_working_set)]
    profile_summary_large_working_set_size_threshold: u64,
    /// A working set of more than N counts is huge.
    #[arg(long, value_name = "N", default_value_t = Hotness::default().huge_working_set)]
    profile_summary_huge_working_set_size_threshold: u64,
    /// Merge the contexts of each function before computing a summary [default: true].
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    profile_summary_contextless: Option<bool>,

    #[command(flatten)]
    limits: LimitArgs,
}

/// A pass that adds bits to discriminators. Its value is the discriminator width after the pass.
#[derive(Clone, Copy, ValueEnum)]
#[value(rename_all = "verbatim")]
enum DiscriminatorPass {
    Base = 8,
    Pass1 = 14,
    Pass2 = 20,
    Pass3 = 26,
    #[value(name = "PassLast")]
    Last = 32,
}

pub(super) fn create_cutoff_parser() -> impl TypedValueParser<Value = u32> {
    value_parser!(u32).range(..=i64::from(SCALE))
}

impl ProfileReadArgs {
    pub fn to_read_options(&self) -> ReadOptions {
        ReadOptions {
            fs_discriminator: self.profile_isfs,
            discriminator_bits: self.fs_discriminator_pass.map(|pass| pass as u32),
            symbol_cutoff: self.profile_symbol_list_cutoff,
            ..self.limits.to_read_options()
        }
    }

    /// Reads a profile, and prints its warnings.
    pub fn read_profile(&self, path: &Path) -> Result<Profile> {
        read_with_progress(path, &self.to_read_options())
    }

    pub fn to_hotness(&self) -> Hotness {
        Hotness {
            hot_share: self.profile_summary_cutoff_hot,
            cold_share: self.profile_summary_cutoff_cold,
            hot_count: self.profile_summary_hot_count,
            cold_count: self.profile_summary_cold_count,
            large_working_set: self.profile_summary_large_working_set_size_threshold,
            huge_working_set: self.profile_summary_huge_working_set_size_threshold,
        }
    }

    /// Whether the contexts of each function are merged before a summary is computed.
    pub fn merges_contexts(&self) -> bool {
        self.profile_summary_contextless.unwrap_or(true)
    }
}

/// Reads a profile with a progress bar, and prints its warnings.
pub(super) fn read_with_progress(path: &Path, options: &ReadOptions) -> Result<Profile> {
    let _progress = Progress::start("reading");
    let profile = Profile::open_with(path, options)?;
    messages::print_warnings(profile.warnings());
    Ok(profile)
}
