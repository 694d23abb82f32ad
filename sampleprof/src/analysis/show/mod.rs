//! The output of `llvm-profdata show`, as text and as JSON.
//!
//! [`show`] implements the command. Its parts are also available separately: [`write_functions`],
//! [`write_json`], [`write_summary`], [`HotList`], [`SectionTable`] and, with the `interpret`
//! feature, `BlockTable`.

#[cfg(feature = "interpret")]
mod composite;
mod hot;
mod json;
mod sections;
mod select;
mod summary;
mod text;
mod thresholds;

use std::borrow::Cow;
use std::io::Write;

#[cfg(feature = "interpret")]
pub use composite::{Block, BlockTable, FunctionBlocks};
pub use hot::{HotFunction, HotList};
pub use json::write_json;
pub use sections::{SectionInfo, SectionTable};
pub(crate) use select::{parse_name_query, select_functions};
pub use summary::{write_instrumentation, write_summary};
pub use text::write_functions;
pub use thresholds::{ThresholdOptions, Thresholds};

use sampleprof_runtime::summary::Summary;

use crate::display::Label;
use crate::error::Result;
use crate::load::ProfileFile;
use crate::profile::Profile;
use crate::storage::{Entry, Flags};
use crate::warning::Warning;

/// Which functions to show.
#[derive(Clone, Debug, Default)]
pub enum Functions {
    /// All functions.
    #[default]
    All,
    /// No functions; only the requested tables are printed.
    None,
    /// The functions that [`Profile::select`] finds. If the file has an offset table and no table
    /// is requested, only these functions are decoded.
    Named(Vec<u8>),
}

/// The parts of the report, in output order.
#[derive(Clone, Debug, Default)]
pub struct ShowOptions {
    /// The functions.
    pub functions: Functions,
    /// The symbol list.
    pub symbols: bool,
    /// The stored summary, or a computed one if the file has none.
    pub summary: bool,
    /// The table of hot functions.
    pub hot_list: bool,
    /// The maximum number of rows in the table of hot functions.
    pub hot_rows: Option<usize>,
    /// When computing a summary, do not merge the contexts of each function first.
    pub summary_by_context: bool,
    /// Write JSON: an array of functions or, if a table is requested, an object with the profile's
    /// flags, its functions and the tables.
    pub json: bool,
    /// Escape control characters in names, as in `\u{1b}`. Ignored for JSON.
    pub escape_names: bool,
}

/// Writes a report on `file`, and returns the warnings. Fails if `file` cannot be read, in which
/// case nothing is written, or if writing to `out` fails.
///
/// ```
/// use sampleprof::ProfileFile;
/// use sampleprof::show::{Functions, ShowOptions, show};
///
/// let file = ProfileFile::from_bytes("app.txt", "main:30:1\n 1: 30\nparse:7:2\n 1: 7\n")?;
/// let options = ShowOptions { functions: Functions::Named("parse".into()), ..Default::default() };
/// let mut out = Vec::new();
/// show(&file, &options, &mut out)?;
/// assert!(out.starts_with(b"Function: parse: 7, 2, 1 sampled lines\n"));
/// # Ok::<(), sampleprof::Error>(())
/// ```
pub fn show(
    file: &ProfileFile,
    options: &ShowOptions,
    out: &mut (dyn Write + Send),
) -> Result<Vec<Warning>> {
    let needs_summary = options.summary || options.hot_list;
    let has_tables = needs_summary || options.symbols;
    let profile = match &options.functions {
        Functions::Named(query) if !has_tables => select::read_matching_functions(file, query)?,
        _ => file.read()?,
    };
    let summary = needs_summary.then(|| file.summary(&profile, !options.summary_by_context));
    let summary = summary.transpose()?;
    let report = ShowReport {
        profile: &profile,
        entries: match &options.functions {
            Functions::All => profile.functions().into(),
            Functions::None => Cow::default(),
            Functions::Named(query) => select_functions(&profile, query).into(),
        },
        symbols: options.symbols,
        summary: summary.as_ref().filter(|_| options.summary),
        hot_list: (summary.as_ref().filter(|_| options.hot_list))
            .map(|summary| HotList::new(&profile, summary, options.hot_rows)),
    };
    let is_selection_empty = report.entries.is_empty();
    if !options.json {
        report.write_text(options.escape_names, out)?;
    } else if has_tables {
        report.write_json_object(out)?;
    } else {
        write_json(&profile, &report.entries, out)?;
    }

    let mut warnings = profile.warnings().to_vec();
    if profile.is_empty() {
        warnings.push(Warning::Empty);
    } else if is_selection_empty && let Functions::Named(query) = &options.functions {
        warnings.push(Warning::NoMatch(String::from_utf8_lossy(query).into()));
    }
    if summary.is_some_and(|summary| summary.saturated) {
        warnings.push(Warning::SummaryOverflow);
    }
    Ok(warnings)
}

struct ShowReport<'a> {
    profile: &'a Profile,
    entries: Cow<'a, [Entry]>,
    symbols: bool,
    summary: Option<&'a Summary>,
    hot_list: Option<HotList>,
}

impl ShowReport<'_> {
    fn write_text(self, escape_names: bool, out: &mut (dyn Write + Send)) -> Result<()> {
        text::write_function_text(self.profile, &self.entries, escape_names, out)?;
        if self.symbols {
            text::write_symbols(self.profile, escape_names, out)?;
        }
        if let Some(summary) = self.summary {
            write_summary(summary, out)?;
        }
        if let Some(mut hot_list) = self.hot_list {
            (hot_list.hottest.iter_mut()).for_each(|row| row.label.set_escaped(escape_names));
            hot_list.write_text(out)?;
        }
        Ok(())
    }

    fn write_json_object(&self, out: &mut (dyn Write + Send)) -> Result<()> {
        let flags = Flags { uniq: self.profile.has_unique_suffixes(), ..self.profile.flags() };
        let mut object = json::ObjectWriter::new(out)?;
        object.write_member("flags", &flags.list_enabled())?;
        object.write_functions(self.profile, &self.entries)?;
        if self.symbols {
            object.write_sequence("symbols", self.profile.symbols().iter().map(Label::from))?;
        }
        if let Some(summary) = self.summary {
            object.write_member("summary", &summary::summary_to_json(summary))?;
        }
        if let Some(hot_list) = &self.hot_list {
            object.write_member("hot_list", hot_list)?;
        }
        Ok(object.finish()?)
    }
}
