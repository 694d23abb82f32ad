//! `sampleprof match`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{bail, ensure};
use clap::Args;

use crate::cli::profile_input::{ProfileReadArgs, read_with_progress};
use crate::cli::profile_output::ProfileWriteArgs;
use crate::cli::progress::Progress;
use crate::cli::terminal::escape_control_characters;
use crate::cli::{messages, report_output};
use crate::display::escape::EscapeSyntax;
use crate::display::escaping_writer::EscapingWriter;
use crate::ir::{IR_DUMP_HELP, Module};
use crate::matching::{
    self, Algorithm, CountWithSamples, FunctionReport, Options, Rename, Report, Statistics, Tally,
};

const EXAMPLES: &str = "\
Examples:
  sampleprof match old.prof ir/ --max-stale=20
  sampleprof match old.prof ir/ -o new.prof";

/// Report how stale a profile is for new code, or refit it to that code.
#[derive(Args)]
#[command(after_help = format!("{EXAMPLES}\n\n{IR_DUMP_HELP}"))]
pub(in crate::cli) struct MatchCommand {
    /// Profile of the old program; `-` reads standard input.
    profile: PathBuf,
    /// Textual LLVM IR of the new program: files, or directories of `.ll` files.
    #[arg(required = true)]
    ir: Vec<PathBuf>,
    /// Write the refitted profile to FILE, replacing it atomically.
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Algorithm that maps profile locations to IR locations.
    #[arg(long, value_enum, default_value_t)]
    algorithm: Algorithm,
    /// IR of the old program, which improves matching accuracy. May be repeated.
    #[arg(long, value_name = "PATH")]
    old_ir: Vec<PathBuf>,

    /// Print the complete report as JSON.
    #[arg(long)]
    json: bool,
    /// Maximum number of functions and of renames to list.
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,
    /// Fail if more than PERCENT of the samples are stale.
    #[arg(long, value_name = "PERCENT", value_parser = parse_percentage)]
    max_stale: Option<f64>,
    /// Fail if refitting drops more than PERCENT of the samples.
    #[arg(long, value_name = "PERCENT", value_parser = parse_percentage)]
    max_dropped: Option<f64>,

    #[command(flatten)]
    write_args: ProfileWriteArgs,
    #[command(flatten)]
    read_args: ProfileReadArgs,
}

fn parse_percentage(text: &str) -> Result<f64, &'static str> {
    let percentage = text.trim_end_matches('%').parse().ok();
    percentage
        .filter(|percentage| (0.0..=100.0).contains(percentage))
        .ok_or("expected a number from 0 to 100")
}

impl MatchCommand {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        ensure!(
            self.old_ir.is_empty() || self.algorithm != Algorithm::Llvm,
            "--old-ir cannot be used with --algorithm=llvm"
        );
        let profile =
            read_with_progress(&self.profile, &self.write_args.to_read_options(&self.read_args))?;
        let progress = Progress::start("matching");
        let (ir, old_ir) = (Module::open_all(&self.ir)?, Module::open_all(&self.old_ir)?);
        let options = Options { algorithm: self.algorithm, old_ir: &old_ir };
        let (refitted, report) = match &self.output {
            Some(path) => {
                let (refitted, report) = matching::refit(&profile, &ir, &options)?;
                (Some((refitted, path)), report)
            }
            None => (None, matching::report(&profile, &ir, &options)?),
        };
        drop(progress);

        let mut report_bytes = Vec::new();
        if self.json {
            // JSON permits DEL and the C1 controls in strings, but a terminal interprets them.
            let out = EscapingWriter::new(&mut report_bytes, EscapeSyntax::Json);
            report_output::write_json(&report, out)?;
        } else {
            print_report(&report, profile.flags().probes, self.top, &mut report_bytes)?;
        }
        let threshold_result = self.check_thresholds(&report);
        if let (Some((refitted, path)), Ok(())) = (refitted, &threshold_result) {
            self.write_args.save(refitted, path, &self.read_args)?;
        }
        let write_result =
            report_output::open_report_stream(self.output.as_deref()).write_all(&report_bytes);
        // Report an exceeded threshold first, so that a broken pipe does not hide it.
        threshold_result?;
        if self.output.is_some() {
            report_output::warn_if_report_failed(write_result);
        } else {
            write_result?;
        }
        Ok(ExitCode::SUCCESS)
    }

    fn check_thresholds(&self, report: &Report) -> anyhow::Result<()> {
        let samples = report.samples;
        let limits = [
            (self.max_stale, samples.stale(), "stale"),
            (self.max_dropped, samples.dropped, "dropped"),
        ];
        if samples.total_in_ir() == 0 && samples.outside > 0 {
            let message = "no sample in the profile belongs to a function in the IR";
            ensure!(limits.iter().all(|(limit, ..)| limit.is_none()), message);
            messages::print_warnings([message]);
        }
        for (limit, count, kind) in limits {
            let percentage = compute_percentage(count, samples.total_in_ir());
            if let Some(limit) = limit.filter(|&limit| percentage > limit) {
                bail!(
                    "{percentage:.2}% of the samples are {kind}, which exceeds --max-{kind}={limit}"
                );
            }
        }
        Ok(())
    }
}

fn compute_percentage(part: u64, total: u64) -> f64 {
    100.0 * part as f64 / total.max(1) as f64
}

fn print_report(
    report: &Report,
    has_probes: bool,
    top: usize,
    out: &mut impl Write,
) -> io::Result<()> {
    print_samples(report.samples, out)?;
    print_statistics(report.statistics, has_probes, out)?;
    print_lists(report, top, out)
}

fn print_samples(samples: Tally, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "Samples in the IR's functions: {}", samples.total_in_ir())?;
    let rows = [
        ("in place", samples.kept),
        ("stale, moved", samples.moved),
        ("stale, dropped", samples.dropped),
        ("duplicated", samples.duplicated),
    ];
    for (label, count) in &rows[..if samples.duplicated > 0 { 4 } else { 3 }] {
        let percentage = compute_percentage(*count, samples.total_in_ir());
        writeln!(out, "  {label:14} {count:>14} {percentage:6.2}%")?;
    }
    let outside = samples.outside;
    writeln!(out, "Samples outside the IR, unchanged: {outside}")
}

fn print_statistics(
    statistics: Statistics,
    has_probes: bool,
    out: &mut impl Write,
) -> io::Result<()> {
    let sites = CountWithSamples { count: statistics.call_sites, ..statistics.functions };
    let rows = [
        ("functions with stale checksums", statistics.stale_checksums, statistics.functions),
        ("functions renamed", statistics.renamed, statistics.functions),
        ("call sites invalid", statistics.invalid_call_sites, sites),
        (
            "invalid call sites recovered",
            statistics.recovered_call_sites,
            statistics.invalid_call_sites,
        ),
    ];
    writeln!(out, "\nLLVM's statistics, summed over units:")?;
    for (label, part, total) in &rows[usize::from(!has_probes)..] {
        writeln!(
            out,
            "  {label:30} ({}/{}), samples ({}/{})",
            part.count, total.count, part.samples, total.samples
        )?;
    }
    Ok(())
}

/// Prints at most `top` stale functions and `top` renames, with control characters escaped.
fn print_lists(report: &Report, top: usize, out: &mut impl Write) -> io::Result<()> {
    let format_heading = |title: &str, total_count: usize| {
        format!("\n{title} ({} of {total_count}):", top.min(total_count))
    };
    if !report.functions.is_empty() && top > 0 {
        let title = "Functions with the most stale samples";
        writeln!(out, "{}", format_heading(title, report.functions.len()))?;
        writeln!(out, "  {:>14} {:>14}  function", "stale", "dropped")?;
        for FunctionReport { name, samples } in report.functions.iter().take(top) {
            let (stale, dropped) = (samples.stale(), samples.dropped);
            writeln!(out, "  {stale:>14} {dropped:>14}  {}", escape_control_characters(name))?;
        }
    }
    if !report.renames.is_empty() && top > 0 {
        writeln!(out, "{}", format_heading("Renames", report.renames.len()))?;
        for Rename { old, new } in report.renames.iter().take(top) {
            writeln!(
                out,
                "  {} -> {}",
                escape_control_characters(old),
                escape_control_characters(new)
            )?;
        }
    }
    Ok(())
}
