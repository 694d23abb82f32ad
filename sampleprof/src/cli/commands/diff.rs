//! `sampleprof diff`.

use std::fmt::{self, Display};
use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use anstyle::{AnsiColor, Style};
use clap::Args;
use itertools::Itertools;

use crate::analysis::diff::{Change, ChangeKind, Diff, SampleDelta, TopChanges};
use crate::cli::messages;
use crate::cli::report_output::is_closed_pipe;
use crate::cli::terminal::{
    Cell, TableReportArgs, TerminalWriter, escape_control_characters, format_percent,
    format_thousands, text_cell,
};

/// The exit status after an error, as for `diff(1)`.
pub(in crate::cli) const ERROR_EXIT_CODE: u8 = 2;

const EXAMPLES: &str = "\
The exit status is 0 if the profiles are the same, 1 if they differ, and 2 on error.

Examples:
  sampleprof diff old.afdo new.afdo
  sampleprof diff old.afdo new.afdo --min-similarity=90%
  sampleprof diff old.afdo new.afdo --json -n 0";

/// Report the differences between two profiles.
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(in crate::cli) struct DiffCommand {
    /// Older profile; `-` is standard input.
    before: PathBuf,
    /// Newer profile.
    after: PathBuf,
    /// Exit with status 0 if the similarity is at least FRACTION, such as 0.9 or 90%.
    #[arg(long, visible_alias = "threshold", value_name = "FRACTION", value_parser = parse_fraction)]
    min_similarity: Option<f64>,
    /// Maximum number of changes to list of each kind; 0 lists all.
    #[arg(short = 'n', long, value_name = "N", default_value_t = 10)]
    limit: usize,
    #[command(flatten)]
    report_args: TableReportArgs,
}

fn parse_fraction(text: &str) -> Result<f64, &'static str> {
    let fraction = match text.strip_suffix('%') {
        Some(percent) => format!("{percent}e-2").parse().ok(),
        None => text.parse().ok(),
    };
    (fraction.filter(|fraction| (0.0..=1.0).contains(fraction)))
        .ok_or("expected a fraction from 0 to 1, or from 0% to 100%")
}

impl DiffCommand {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let inputs = [&*self.before, &*self.after];
        let profiles = self.report_args.read_profiles(inputs)?;
        let empty = inputs.iter().zip(&profiles).filter(|(_, profile)| profile.is_empty());
        messages::print_warnings(empty.map(|(path, _)| format!("{} is empty", path.display())));

        let limit = Some(self.limit).filter(|&limit| limit > 0);
        let diff = Diff::new(profiles.each_ref(), limit);
        let is_similar_enough =
            (self.min_similarity).map_or(diff.same, |minimum| diff.similarity >= minimum);
        match self.report_args.write_report(&inputs, &diff, write_diff) {
            Err(error) if !is_closed_pipe(&error) => Err(error),
            _ => Ok(ExitCode::from(u8::from(!is_similar_enough))),
        }
    }
}

fn write_diff(diff: &Diff, writer: &mut TerminalWriter) -> io::Result<()> {
    if diff.same {
        return Ok(());
    }
    // Round down, so that a similarity below the threshold is never displayed as equal to it.
    let similarity = format_percent((diff.similarity * 1e4 + 1e-9).floor() / 1e4);
    writer.write_styled_line(Style::new().bold(), format!("Similarity: {similarity}"))?;
    writer.write_line(format!("Samples: {}", format_pair(diff.samples.map(format_thousands))))?;
    for (flags, verb) in diff.flags.iter().zip(["cleared", "set"]) {
        if !flags.is_empty() {
            writer.write_line(format!("Flags {verb}: {}", flags.join(", ")))?;
        }
    }
    if diff.symbols != [0, 0] {
        let [removed, added] = diff.symbols;
        writer.write_line(format!("Symbol list: {added} added, {removed} removed"))?;
    }

    for (title, color, deltas) in [
        ("Appeared", AnsiColor::Green, &diff.added),
        ("Vanished", AnsiColor::Magenta, &diff.removed),
        ("Warmed", AnsiColor::Red, &diff.hotter),
        ("Cooled", AnsiColor::Blue, &diff.colder),
    ] {
        let headings = ["Before", "After", "Change", "Function"];
        write_changes(title, color.on_default(), headings, deltas, build_delta_rows, writer)?;
    }
    for (title, changes) in [
        ("Call targets", &diff.targets),
        ("Inlining", &diff.inlining),
        ("Checksums", &diff.checksums),
        ("Source files", &diff.source_files),
        ("Attributes", &diff.attributes),
        ("Top-level functions that differ", &diff.records),
    ] {
        let (style, headings) = (Style::new(), ["Share", "Function"]);
        write_changes(title, style, headings, changes, build_change_rows, writer)?;
    }

    let calls = diff.targets.largest.iter().chain(&diff.inlining.largest);
    writer.explain_negative_offsets(calls.filter_map(|change| match change.kind {
        ChangeKind::Targets { location, .. } | ChangeKind::Inlining { location, .. } => {
            Some(location)
        }
        _ => None,
    }))
}

fn write_changes<'a, T, const N: usize>(
    title: &str,
    style: Style,
    headings: [&str; N],
    changes: &'a TopChanges<T>,
    build_rows: impl Fn(&'a T, &TerminalWriter) -> Vec<[Cell<'a>; N]>,
    writer: &mut TerminalWriter,
) -> io::Result<()> {
    if changes.count == 0 {
        return Ok(());
    }
    let rows = changes.largest.iter().flat_map(|change| build_rows(change, writer));
    let rows = rows.collect();
    writer.write_heading(style, title, changes.largest.len(), changes.count)?;
    writer.write_table(headings, rows)
}

fn build_delta_rows<'a>(delta: &'a SampleDelta, writer: &TerminalWriter) -> Vec<[Cell<'a>; 4]> {
    let [before, after] = delta.fractions;
    vec![[
        text_cell(format_percent(before)),
        text_cell(format_percent(after)),
        text_cell(format!("{:+.2}", (after - before) * 100.0)),
        writer.name_cell(String::new(), &delta.function, None),
    ]]
}

/// A row for the function, followed by indented rows with the details of `change`.
fn build_change_rows<'a>(change: &'a Change, writer: &TerminalWriter) -> Vec<[Cell<'a>; 2]> {
    let describe =
        |property: &str, values: String| vec![text_cell(format!("  {property} {values}"))];
    let details = match &change.kind {
        ChangeKind::Targets { location, targets } => {
            let cells = targets.iter().map(|target| {
                let fractions =
                    target.fractions.map(|fraction| format!("{:>7}", format_percent(fraction)));
                let prefix = format!("  at {location}: {}  ", format_pair(fractions));
                writer.name_cell(prefix, &target.function, None)
            });
            cells.collect()
        }
        ChangeKind::Inlining { location, callee, inlined } => {
            let adverb = if inlined[1] { "now" } else { "no longer" };
            vec![writer.name_cell(format!("  at {location}: {adverb} inlines "), callee, None)]
        }
        ChangeKind::Checksum { checksums } => describe("checksum", format_pair(*checksums)),
        ChangeKind::SourceFile { files } => vec![Box::new(fmt::from_fn(move |f| {
            let lists = files.each_ref().map(|files| files.iter().format(", "));
            write!(f, "  file {}", escape_control_characters(format_pair(lists)))
        })) as Cell],
        ChangeKind::Attributes { attributes } => describe("attributes", format_pair(*attributes)),
        ChangeKind::Record { totals } => {
            let totals = totals.map(|total| total.map_or("none".into(), format_thousands));
            describe("total", format_pair(totals))
        }
    };
    let function = writer.name_cell(String::new(), &change.function, change.top_level.as_ref());
    let mut rows = vec![[text_cell(format_percent(change.fraction)), function]];
    rows.extend(details.into_iter().map(|detail| [text_cell(""), detail]));
    rows
}

fn format_pair([before, after]: [impl Display; 2]) -> String {
    format!("{before} → {after}")
}
