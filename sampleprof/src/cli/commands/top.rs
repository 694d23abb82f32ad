//! `sampleprof top`.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use anstyle::Style;
use clap::Args;

use crate::analysis::top::{CallEdge, Focus, Rank, Relation, Top};
use crate::cli::messages;
use crate::cli::terminal::{
    TableReportArgs, TerminalWriter, format_percent, format_thousands, text_cell,
};
use crate::display::columns::ratio;
use crate::warning::Warning;

const EXAMPLES: &str = "\
Examples:
  sampleprof top app.afdo
  sampleprof top app.afdo --sort=inclusive -n 50
  sampleprof top app.afdo Parser::next
  nm app | sampleprof top hashed.afdo --symbols=-";

/// List the hottest functions, or show the details of one.
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(in crate::cli) struct TopCommand {
    /// Input profile; `-` is standard input.
    input: PathBuf,
    /// Function to show: its linkage name, its hash, or part of its demangled name.
    name: Option<OsString>,
    /// Same as NAME.
    #[arg(long, value_name = "NAME", conflicts_with = "name")]
    function: Option<OsString>,
    /// Sort key.
    #[arg(long, value_enum, value_name = "SAMPLES", default_value_t)]
    sort: Rank,
    /// Maximum number of functions to list; 0 lists all.
    #[arg(short = 'n', long, alias = "topn", value_name = "N", default_value_t = 20)]
    limit: usize,
    #[command(flatten)]
    report_args: TableReportArgs,
}

impl TopCommand {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let inputs = [&*self.input];
        let [profile] = self.report_args.read_profiles(inputs)?;
        let limit = Some(self.limit).filter(|&limit| limit > 0);
        messages::print_warnings(profile.is_empty().then_some(Warning::Empty));
        if let Some(query) = self.name.or(self.function) {
            let focus = Focus::new(&profile, query.as_encoded_bytes())?;
            let unit = if profile.flags().probes { "Probe" } else { "Line" };
            (self.report_args).write_report(&inputs, &focus, |focus, writer| {
                write_focus(focus, unit, limit, writer)
            })?;
        } else {
            let top = Top::new(&profile, self.sort, limit);
            messages::print_warnings((top.samples == u64::MAX).then_some(Warning::SummaryOverflow));
            self.report_args.write_report(&inputs, &top, write_top)?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn write_top(top: &Top, writer: &mut TerminalWriter) -> io::Result<()> {
    let (samples, functions) =
        (format_thousands(top.samples), format_thousands(top.functions as u64));
    let title = format!("{samples} samples in {functions} functions");
    writer.write_styled_line(Style::new().bold(), title)?;
    let rows = top.hottest.iter().map(|row| {
        let inlined_percent = ratio(row.tally.inlined, row.tally.own) * 100.0;
        [
            text_cell(format_percent(row.own_share)),
            text_cell(format_percent(row.inclusive_share)),
            text_cell(format_thousands(row.tally.own)),
            text_cell(format!("{inlined_percent:.0}%")),
            writer.name_cell(String::new(), &row.function, None),
        ]
    });
    let rows = rows.collect();
    writer.write_table(["Own", "Inclusive", "Samples", "Inlined", "Function"], rows)
}

fn write_focus(
    focus: &Focus,
    unit: &str,
    limit: Option<usize>,
    writer: &mut TerminalWriter,
) -> io::Result<()> {
    let (function, tally) = (&focus.function, focus.function.tally);
    let name = writer.name_cell(String::new(), &function.function, None);
    writer.write_styled_line(Style::new().bold(), name)?;
    writer.write_line(format!(
        "Own samples: {} ({}). Inclusive: {} ({}). Copies: {}.",
        format_thousands(tally.own),
        format_percent(function.own_share),
        format_thousands(tally.inclusive),
        format_percent(function.inclusive_share),
        format_thousands(tally.copies),
    ))?;

    if let Some(max_samples) = focus.lines.iter().map(|line| line.samples).max() {
        let rows = focus.lines.iter().map(|line| {
            let bar = "#".repeat((ratio(line.samples, max_samples) * 16.0).round() as usize);
            let fraction = format_percent(ratio(line.samples, tally.own));
            [line.location.to_string(), format_thousands(line.samples), fraction, bar]
        });
        writer.write_heading(Style::new(), &format!("{unit}s"), rows.len(), rows.len() as u64)?;
        writer.write_table([unit, "Samples", "Share", ""], rows.collect())?;
    }
    let is_inlined = |edge: &&CallEdge| edge.relation == Relation::Inlined;
    let (inliners, callers) = focus.callers.iter().partition(is_inlined);
    let callees = focus.callees.iter().collect();
    for (title, edges) in [("Callees", callees), ("Inlined into", inliners), ("Callers", callers)] {
        write_call_edges(title, unit, edges, limit, writer)?;
    }

    let edges = focus.callees.iter().chain(&focus.callers);
    let locations = focus.lines.iter().map(|line| line.location);
    writer.explain_negative_offsets(locations.chain(edges.map(|edge| edge.location)))
}

fn write_call_edges(
    title: &str,
    unit: &str,
    edges: Vec<&CallEdge>,
    limit: Option<usize>,
    writer: &mut TerminalWriter,
) -> io::Result<()> {
    if edges.is_empty() {
        return Ok(());
    }
    let rows = edges.iter().take(limit.unwrap_or(usize::MAX)).map(|edge| {
        let relation = match edge.relation {
            Relation::Called => "called",
            Relation::Inlined => "inlined",
            Relation::Context => "context",
        };
        [
            text_cell(edge.location),
            text_cell(format_thousands(edge.samples)),
            text_cell(relation),
            writer.name_cell(String::new(), &edge.function, edge.top_level.as_ref()),
        ]
    });
    let rows: Vec<_> = rows.collect();
    writer.write_heading(Style::new(), title, rows.len(), edges.len() as u64)?;
    writer.write_table([unit, "Samples", "How", "Function"], rows)
}
