//! `sampleprof overlap`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use sampleprof_runtime::summary::SCALE;

use crate::analysis::overlap::{Overlap, OverlapOptions};
use crate::cli::messages;
use crate::cli::profile_input::ProfileReadArgs;
use crate::cli::report_output::ReportOutputArgs;
use crate::load::ProfileFile;

const EXAMPLES: &str = "\
Examples:
  sampleprof overlap old.afdo new.afdo
  sampleprof overlap old.afdo new.afdo --similarity-cutoff=800000
  sampleprof overlap old.afdo new.afdo --json";

/// Measure the similarity of the counts of two profiles.
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(in crate::cli) struct OverlapCommand {
    /// Base profile; `-` is standard input.
    base: PathBuf,
    /// Test profile.
    test: PathBuf,
    #[command(flatten)]
    output_args: ReportOutputArgs,
    /// Print JSON.
    #[arg(long)]
    json: bool,

    /// List functions whose name or context contains TEXT.
    #[arg(long, value_name = "TEXT", help_heading = "Functions to list")]
    function: Option<OsString>,
    /// List functions whose similarity is below N millionths.
    #[arg(long, value_name = "N", help_heading = "Functions to list")]
    similarity_cutoff: Option<u64>,
    /// List functions that have a count of at least N in the test profile.
    #[arg(long, value_name = "N", help_heading = "Functions to list")]
    value_cutoff: Option<u64>,

    #[command(flatten)]
    read_args: ProfileReadArgs,
}

impl OverlapCommand {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let function = self.function.filter(|substring| !substring.is_empty());
        let options = OverlapOptions {
            hotness: self.read_args.to_hotness(),
            summary_by_context: !self.read_args.merges_contexts(),
            function: function.map(OsString::into_encoded_bytes),
            similarity_below: self.similarity_cutoff.unwrap_or(0) as f64 / f64::from(SCALE),
            min_test_count: self.value_cutoff,
        };
        let open = |path| ProfileFile::open_with(path, &self.read_args.to_read_options());
        let mut overlap = Overlap::from_files([&open(&self.base)?, &open(&self.test)?], &options)?;
        messages::print_warnings(&overlap.warnings);
        let empty = overlap.empty_profile_names();
        messages::print_warnings(
            empty.map(|name| format!("{name} is empty: it has no samples to compare")),
        );
        let escape_names = !self.json && self.output_args.is_terminal();
        (overlap.details.iter_mut()).for_each(|row| row.label.set_escaped(escape_names));
        let (inputs, write_text) = ([&self.base, &self.test], Overlap::write_text);
        (self.output_args).write_report(inputs, self.json, &overlap, write_text)?;
        Ok(ExitCode::SUCCESS)
    }
}
