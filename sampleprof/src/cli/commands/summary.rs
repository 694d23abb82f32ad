//! `sampleprof summary`.

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use sampleprof_runtime::summary::SCALE;

use crate::analysis::show::{ThresholdOptions, Thresholds};
use crate::cli::instrumentation::{select_pass, warn_if_ignored};
use crate::cli::messages;
use crate::cli::profile_input::{ProfileReadArgs, create_cutoff_parser};
use crate::cli::report_output::ReportOutputArgs;
use crate::cli::terminal::{TerminalWriter, format_percent, format_thousands};
use crate::display::columns::ratio;
use crate::load::ProfileFile;

const EXAMPLES: &str = "\
Examples:
  sampleprof summary app.afdo
  sampleprof summary default.profraw --cutoffs=500000,990000 --json";

/// Print the count distribution and hotness thresholds of a sample or instrumentation profile.
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(in crate::cli) struct SummaryCommand {
    /// Input profile; `-` is standard input.
    input: PathBuf,
    /// Percentile cutoffs to list, in millionths of the total count.
    #[arg(long, value_name = "N,...", value_delimiter = ',', value_parser = create_cutoff_parser())]
    #[arg(alias = "detailed-summary-cutoffs")]
    cutoffs: Vec<u32>,
    /// Compute the summary from the counts, even if the file stores one.
    #[arg(long)]
    recompute: bool,
    /// Summarize the counters of -fcs-profile-generate.
    #[arg(long)]
    showcs: bool,
    /// Print JSON.
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    output_args: ReportOutputArgs,
    #[command(flatten)]
    read_args: ProfileReadArgs,
}

impl SummaryCommand {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let file = ProfileFile::open_with(&self.input, &self.read_args.to_read_options())?;
        let options = ThresholdOptions {
            hotness: self.read_args.to_hotness(),
            shares: self.cutoffs,
            recompute: self.recompute,
            summary_by_context: !self.read_args.merges_contexts(),
            pass: select_pass(self.showcs),
        };
        let report = Thresholds::new(&file, &options)?;
        warn_if_ignored(self.showcs && !report.is_instrumentation, "showcs");
        messages::print_warnings(&report.warnings);
        let output_args = &self.output_args;
        output_args.write_report([&self.input], self.json, &report, |report, output| {
            print_thresholds(report, &mut TerminalWriter::new(output, output_args))
        })?;
        Ok(ExitCode::SUCCESS)
    }
}

fn print_thresholds(report: &Thresholds, writer: &mut TerminalWriter) -> io::Result<()> {
    let (summary, working_set) = (&report.summary, report.working_set);
    let source = if report.is_stored { "stored" } else { "computed" };
    let size_note = if working_set.is_huge {
        ", which is huge"
    } else if working_set.is_large {
        ", which is large"
    } else {
        ""
    };
    let fields = [
        ("Profile", format!("{}, with a {source} summary", report.kind())),
        ("Functions", format_thousands(summary.functions)),
        ("Counts", format_thousands(summary.counts)),
        ("Total", format_thousands(summary.total)),
        ("Largest count", format_thousands(summary.max_count)),
        ("Largest entry", format_thousands(summary.max_head)),
        ("Hot", format!("{} or more", format_thousands(report.hot))),
        ("Cold", format!("{} or less", format_thousands(report.cold))),
        ("Working set", format!("{} counts{size_note}", format_thousands(working_set.counts))),
    ];
    for (label, value) in fields {
        writer.write_line(format!("{label:<15}{value}"))?;
    }

    let rows = summary.cutoffs.iter().map(|cutoff| {
        [
            format!("{}%", f64::from(cutoff.share) / f64::from(SCALE / 100)),
            format_thousands(cutoff.min_count),
            format_thousands(cutoff.counts),
            format_percent(ratio(cutoff.counts, summary.counts)),
            String::new(),
        ]
    });
    writer.write_line("")?;
    writer
        .write_table(["Of the total", "Least count", "Counts", "Of all counts", ""], rows.collect())
}
