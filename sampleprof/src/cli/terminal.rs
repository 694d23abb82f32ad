//! Reports for a terminal: tables that fit its width, with optional color.

use std::fmt::{self, Display};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anstream::{AutoStream, ColorChoice};
use anstyle::Style;
use clap::Args;
use console::{Term, measure_text_width, truncate_str};
use serde::Serialize;

use super::profile_input::ProfileReadArgs;
use super::report_output::ReportOutputArgs;
use crate::display::demangle::abbreviate_name;
use crate::display::escape::{EscapeSyntax, push_escaped};
use crate::display::{DemangledLabel, Place};
use crate::error::Result;
use crate::io::read_file;
use crate::profile::Profile;

/// Minimum width of the name column, even if the table then exceeds the terminal width.
const MIN_NAME_WIDTH: usize = 16;

/// A table cell that is formatted when its row is written, so that a table copies no names.
pub(super) type Cell<'a> = Box<dyn Display + 'a>;

/// The flags that `top` and `diff` share.
#[derive(Args)]
pub(super) struct TableReportArgs {
    /// Resolve MD5 names with a symbol list or the output of nm.
    #[arg(long, visible_alias = "prof-sym-list", value_name = "FILE")]
    symbols: Option<PathBuf>,
    /// Print linkage names instead of demangled names.
    #[arg(long)]
    no_demangle: bool,
    /// Print JSON.
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    output_args: ReportOutputArgs,
    #[command(flatten)]
    read_args: ProfileReadArgs,
}

/// Writes the lines and tables of a report.
pub(super) struct TerminalWriter<'a> {
    out: &'a mut dyn Write,
    width: Option<usize>,
    has_color: bool,
    demangle: bool,
}

impl TableReportArgs {
    /// Reads the profiles at `paths`, and replaces hashes with names where the names are known.
    pub fn read_profiles<const N: usize>(&self, paths: [&Path; N]) -> Result<[Profile; N]> {
        let symbols = self.symbols.as_deref().map(read_file).transpose()?;
        let mut profiles = paths.map(|_| Profile::default());
        for (profile, path) in profiles.iter_mut().zip(paths) {
            let unhashed = (self.read_args.read_profile(path)?)
                .unhashed(symbols.as_deref().unwrap_or_default());
            *profile =
                unhashed.map_err(|error| error.in_file(self.symbols.as_deref().unwrap_or(path)))?;
        }
        Ok(profiles)
    }

    /// Writes a report on `inputs`, as JSON or with `write_text`.
    pub fn write_report<R: Serialize>(
        &self,
        inputs: &[&Path],
        report: &R,
        write_text: impl FnOnce(&R, &mut TerminalWriter) -> io::Result<()>,
    ) -> anyhow::Result<()> {
        let inputs = inputs.iter().copied().chain(self.symbols.as_deref());
        (self.output_args).write_report(inputs, self.json, report, |report, out| {
            let mut writer = TerminalWriter::new(out, &self.output_args);
            writer.demangle = !self.no_demangle;
            write_text(report, &mut writer)
        })
    }
}

impl<'a> TerminalWriter<'a> {
    /// `out` must be the stream that writes to `output_args`.
    pub fn new(out: &'a mut dyn Write, output_args: &ReportOutputArgs) -> Self {
        let is_stdout = output_args.is_stdout();
        let columns = std::env::var("COLUMNS").ok().and_then(|text| text.parse().ok());
        let width = columns.or_else(|| Some(Term::stdout().size_checked()?.1.into()));
        Self {
            out,
            width: width.filter(|_| is_stdout),
            has_color: is_stdout && AutoStream::choice(&io::stdout()) != ColorChoice::Never,
            demangle: true,
        }
    }

    /// A cell with `prefix`, the escaped name of `function`, and that of the top-level function that
    /// it is inlined into.
    pub fn name_cell<'n>(
        &self,
        prefix: String,
        function: &'n DemangledLabel,
        top_level: Option<&'n DemangledLabel>,
    ) -> Cell<'n> {
        let demangle = self.demangle;
        let format_name = move |name: &DemangledLabel| {
            if demangle {
                escape_control_characters(name)
            } else {
                escape_control_characters(&name.0)
            }
        };
        Box::new(fmt::from_fn(move |f| {
            write!(f, "{prefix}{}", format_name(function))?;
            top_level.map_or(Ok(()), |name| write!(f, ", inside {}", format_name(name)))
        }))
    }

    pub fn write_styled_line(&mut self, style: Style, text: impl Display) -> io::Result<()> {
        if !self.has_color || style.is_plain() {
            return self.write_line(text);
        }
        self.write_control_sequence(format_args!("{style}"))?;
        write!(self.out, "{text}")?;
        self.write_control_sequence(format_args!("{style:#}"))?;
        writeln!(self.out)
    }

    /// Writes directly to standard output, because `out` escapes control characters on a terminal.
    fn write_control_sequence(&mut self, sequence: fmt::Arguments) -> io::Result<()> {
        self.out.flush()?;
        io::stdout().write_fmt(sequence)?;
        io::stdout().flush()
    }

    pub fn write_line(&mut self, text: impl Display) -> io::Result<()> {
        writeln!(self.out, "{text}")
    }

    /// Writes a footnote on negative line offsets, if any of `locations` has one.
    pub fn explain_negative_offsets(
        &mut self,
        mut locations: impl Iterator<Item = Place>,
    ) -> io::Result<()> {
        let Some(Place { offset, line, .. }) = locations.find(|location| location.offset < 0)
        else {
            return Ok(());
        };
        let note = format!(
            "\nA negative line offset precedes the start of the function, as in a macro.\n\
             The profile stores {offset} as {line}."
        );
        self.write_styled_line(Style::new().dimmed(), note)
    }

    /// Writes a blank line and `title`, with the number of rows that are shown and their total.
    pub fn write_heading(
        &mut self,
        style: Style,
        title: &str,
        shown_count: usize,
        total_count: u64,
    ) -> io::Result<()> {
        let mut count = format_thousands(total_count);
        if shown_count as u64 != total_count {
            count = format!("{shown_count} of {count}");
        }
        writeln!(self.out)?;
        self.write_styled_line(style.bold(), format!("{title} ({count})"))
    }

    /// Writes a table. The last column gets the remaining width, and the others are right-aligned.
    pub fn write_table<const N: usize, C: Display>(
        &mut self,
        headings: [&str; N],
        rows: Vec<[C; N]>,
    ) -> io::Result<()> {
        let widths = (0..N - 1).map(|column| {
            let lengths = rows.iter().map(|row| row[column].to_string().len());
            lengths.fold(headings[column].len(), usize::max)
        });
        let widths: Vec<_> = widths.collect();
        self.write_row(Style::new().dimmed(), &headings, &widths)?;
        (rows.iter()).try_for_each(|row| self.write_row(Style::new(), row, &widths))
    }

    fn write_row(
        &mut self,
        style: Style,
        row: &[impl Display],
        widths: &[usize],
    ) -> io::Result<()> {
        let cells = row.iter().map(ToString::to_string).take(widths.len()).zip(widths);
        let mut line: String = cells.map(|(cell, width)| format!("{cell:>width$}  ")).collect();
        let last_cell = row[widths.len()].to_string();
        line += &match self.width {
            Some(width) => {
                fit_to_width(&last_cell, width.saturating_sub(line.len()).max(MIN_NAME_WIDTH))
            }
            None => last_cell,
        };
        self.write_styled_line(style, line.trim_end())
    }
}

pub(super) fn text_cell(text: impl Display + 'static) -> Cell<'static> {
    Box::new(text)
}

/// Formats `text` with every control character escaped, including the line feed.
pub(super) fn escape_control_characters(text: impl Display) -> String {
    let mut escaped = Vec::new();
    push_escaped(text.to_string().as_bytes(), EscapeSyntax::Rust, &mut escaped);
    String::from_utf8_lossy_owned(escaped)
}

/// Formats `number` as in `1,234,567`.
pub(super) fn format_thousands(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}

pub(super) fn format_percent(fraction: f64) -> String {
    format!("{:.2}%", fraction * 100.0)
}

/// Abbreviates `text`, and truncates it if necessary, to at most `width` columns.
fn fit_to_width(text: &str, width: usize) -> String {
    let abbreviated = abbreviate_name(text, |text| measure_text_width(text) <= width);
    if measure_text_width(&abbreviated) <= width {
        abbreviated
    } else {
        truncate_str(&abbreviated, width, "…").into()
    }
}
