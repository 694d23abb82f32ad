//! `sampleprof check`.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;

use crate::check::{CheckOptions, CheckReport, check};
use crate::cli::limits::LimitArgs;
use crate::cli::messages;
use crate::cli::report_output::ReportOutputArgs;

const EXAMPLES: &str = "\
Examples:
  sampleprof check app.afdo
  sampleprof check app.afdo --min-functions=1000 --min-samples=5000000 --target-llvm=16";

/// Validate a profile, and report which compilers can read it.
///
/// In addition to the functions, this validates the data that only a compiler relies on: offset
/// tables, the order of Eytzinger tables, the stored summary and section ranges. The exit status is
/// 1 if any problem is found.
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(in crate::cli) struct CheckCommand {
    /// Input profile; `-` is standard input.
    file: PathBuf,
    /// Fail if the profile has fewer than N top-level functions or contexts.
    #[arg(long, value_name = "N", default_value_t = 0)]
    min_functions: usize,
    /// Fail if the function totals sum to less than N.
    #[arg(long, value_name = "N", default_value_t = 0)]
    min_samples: u64,
    /// Fail if LLVM release N cannot read the profile.
    #[arg(long, value_name = "N")]
    target_llvm: Option<u32>,
    /// Print JSON.
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    output_args: ReportOutputArgs,
    #[command(flatten)]
    limits: LimitArgs,
}

impl CheckCommand {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let read_options = self.limits.to_read_options();
        let options = CheckOptions {
            limits: read_options.limits,
            max_expansion: Some(read_options.max_expansion),
            min_functions: self.min_functions,
            min_samples: self.min_samples,
            target_llvm: self.target_llvm,
        };
        let report = check(&self.file, &options)?;
        let write_text = |report: &CheckReport, out: &mut dyn Write| write!(out, "{report}");
        let write_result =
            (self.output_args).write_report([&self.file], self.json, &report, write_text);
        messages::print_warnings(&report.notes);
        for problem in &report.problems {
            messages::print_error(format_args!("{}: {problem}", self.file.display()));
        }
        // A closed pipe must not turn a failed check into a success.
        if report.problems.is_empty() {
            write_result.map(|()| ExitCode::SUCCESS)
        } else {
            Ok(ExitCode::FAILURE)
        }
    }
}
