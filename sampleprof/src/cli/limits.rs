//! The flags that set resource limits.

use clap::{Args, value_parser};
use sampleprof_runtime::codec::Limits;

use crate::read::ReadOptions;

/// The largest value of `--limit-depth`. Each level takes stack on every thread.
const MAX_DEPTH: i64 = 100_000;

/// The limits on inputs, which every command that reads a profile accepts.
#[derive(Args)]
#[command(next_help_heading = "Limits")]
pub(super) struct LimitArgs {
    /// Maximum nesting depth of inlinees.
    #[arg(long, value_name = "N", default_value_t = Limits::default().depth,
        value_parser = value_parser!(u32).range(..=MAX_DEPTH))]
    limit_depth: u32,
    /// Maximum length of a name or context.
    #[arg(long, value_name = "BYTES", default_value_t = Limits::default().string_bytes)]
    limit_string_bytes: usize,
    /// Maximum number of elements in a list or table.
    #[arg(long, value_name = "N", default_value_t = Limits::default().list_elements)]
    limit_list_elements: u32,
    /// Maximum number of sections in a file.
    #[arg(long, value_name = "N", default_value_t = Limits::default().sections)]
    limit_sections: usize,
    /// Maximum decompressed size of a file.
    #[arg(long, value_name = "BYTES", default_value_t = Limits::default().unpacked_bytes)]
    limit_unpacked_bytes: u64,
    /// Maximum ratio of a file's decompressed size to its size.
    #[arg(long, value_name = "RATIO", default_value_t = ReadOptions::default().max_expansion)]
    limit_expansion: u64,
}

impl LimitArgs {
    /// Returns the default options with these limits.
    pub fn to_read_options(&self) -> ReadOptions {
        ReadOptions {
            limits: Limits {
                depth: self.limit_depth,
                string_bytes: self.limit_string_bytes,
                list_elements: self.limit_list_elements,
                sections: self.limit_sections,
                unpacked_bytes: self.limit_unpacked_bytes,
            },
            max_expansion: self.limit_expansion,
            ..ReadOptions::default()
        }
    }
}
