//! A self-contained HTML report on a profile, optionally compared with a baseline.
//!
//! The page is `page.html` with the CSS, the scripts, the flame graph and a [`Report`] as
//! JSON inserted. Names occur only in the JSON, and the scripts insert them only as text. The page
//! loads no resources. It is limited to the widest frames and the hottest functions, so its size
//! does not grow with the profile.

mod curve;
mod flame;
mod stacks;

use std::cmp::Reverse;
use std::io::{self, Write};

use bytes::Bytes;
use rayon::prelude::*;
use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

pub use stacks::Stacks;

use sampleprof_runtime::summary::Hotness;

use self::curve::{CurvePoint, collect_points, list_percentiles, locate_threshold};
use self::flame::FlameGraph;
use super::diff::Diff;
use super::show::SectionTable;
use super::tally::{FunctionTally, Tally};
use crate::codecs::NameId;
use crate::display::demangle::abbreviate_name;
use crate::error::Result;
use crate::format::Format;
use crate::load::ProfileFile;
use crate::profile::Profile;
use crate::warning::Warning;

/// Number of functions in the table by own samples; those in the flame graph are added to them.
const MAX_HOTTEST_FUNCTIONS: usize = 2000;
/// Maximum number of listed changes of each kind.
const MAX_CHANGES: usize = 8;
/// Names are truncated to this length. Template instantiations can have thousands of bytes.
const MAX_NAME_BYTES: usize = 400;

/// Options for [`Report::new`].
#[derive(Clone, Debug, Default)]
pub struct ReportOptions {
    /// The cutoffs that define hot and cold counts.
    pub hotness: Hotness,
    /// Do not merge the contexts of each function for the hotness curve.
    pub summary_by_context: bool,
    /// A symbol list that resolves hashes, in a format that [`Profile::unhashed`] accepts.
    pub symbols: Bytes,
    /// Show linkage names instead of demangled names.
    pub no_demangle: bool,
}

/// The content of the page. It serializes as the JSON that the page embeds.
///
/// ```
/// use sampleprof::ProfileFile;
/// use sampleprof::report::{Report, ReportOptions};
///
/// let monday = ProfileFile::from_bytes("monday", "main:30:1\n 1: 10\n 2: parse:20\n  1: 20\n")?;
/// let tuesday = ProfileFile::from_bytes("tuesday", "main:90:1\n 1: 10\n 2: parse:80\n  1: 80\n")?;
/// let mut page = Vec::new();
/// Report::new(&tuesday, Some(&monday), &ReportOptions::default())?.write_html(&mut page)?;
/// assert!(page.starts_with(b"<!doctype html>"));
/// # Ok::<(), sampleprof::Error>(())
/// ```
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    file: FileInfo,
    baseline: Option<FileInfo>,
    demangled: bool,
    hot: Option<CurvePoint>,
    cold: Option<CurvePoint>,
    /// The number of lines, including those with a count of 0.
    lines: u64,
    curve: Vec<CurvePoint>,
    functions: Vec<FunctionRow>,
    /// For each frame of the flame graph: its index in `functions`, its depth, its samples, and its
    /// samples in the baseline.
    frames: Vec<(usize, usize, u128, u128)>,
    omitted_frames: usize,
    diff: Option<Diff>,
    #[serde(skip)]
    flame_graph: String,
    #[serde(skip)]
    warnings: Vec<Warning>,
}

#[derive(Clone, Debug, Serialize)]
struct FileInfo {
    name: String,
    bytes: usize,
    format: Format,
    flags: Vec<&'static str>,
    samples: u64,
    functions: usize,
    top_level: usize,
    sections: Option<SectionTable>,
}

#[derive(Clone, Debug, Serialize)]
struct FunctionRow {
    name: String,
    /// The linkage name, if it differs from `name`.
    #[serde(skip_serializing_if = "Option::is_none")]
    linkage: Option<String>,
    #[serde(flatten)]
    tally: FunctionTally,
    /// Its own samples in the baseline.
    #[serde(skip_serializing_if = "Option::is_none")]
    before: Option<u64>,
}

/// An input file with its profile and tally.
struct ReportInput<'a> {
    file: &'a ProfileFile,
    profile: Profile,
    tally: Tally,
}

impl Report {
    /// Reports on `file` and its differences from `baseline`. Fails if either cannot be read.
    pub fn new(
        file: &ProfileFile,
        baseline: Option<&ProfileFile>,
        options: &ReportOptions,
    ) -> Result<Self> {
        let input = ReportInput::new(file, options)?;
        let baseline = baseline.map(|file| ReportInput::new(file, options)).transpose()?;
        let (profile, old) = (&input.profile, baseline.as_ref().map(|old| &old.profile));
        let contextless = !options.summary_by_context;
        let (stacks, (curve, diff)) = rayon::join(
            || Stacks::new(profile, old),
            || {
                let diff = old.map(|old| Diff::new([old, profile], Some(MAX_CHANGES)));
                (profile.summary_at(&list_percentiles(), contextless), diff)
            },
        );
        let flame = FlameGraph::new(&stacks);
        let (functions, row_indexes) =
            build_function_table(&stacks, &flame, &input, baseline.as_ref(), options);
        let frames = flame.frames.iter().map(|frame| {
            let [current, before] = frame.samples;
            (row_indexes[frame.name.index()], frame.depth, current, before)
        });

        // A compiler derives its thresholds from the stored summary.
        let (summary, hotness) = (file.summary(profile, contextless)?, &options.hotness);
        Ok(Self {
            file: input.describe_file()?,
            baseline: baseline.as_ref().map(ReportInput::describe_file).transpose()?,
            demangled: !options.no_demangle,
            hot: locate_threshold(&summary, &curve, hotness.hot_share, hotness.hot_count),
            cold: locate_threshold(&summary, &curve, hotness.cold_share, hotness.cold_count),
            lines: curve.counts,
            curve: collect_points(&curve).collect(),
            functions,
            frames: frames.collect(),
            omitted_frames: flame.omitted_count,
            diff,
            flame_graph: flame.render_svg()?,
            warnings: (old.into_iter().chain([profile]).flat_map(Profile::warnings).cloned())
                .chain(profile.is_empty().then_some(Warning::Empty))
                .collect(),
        })
    }

    /// Warnings from reading the profiles.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// Writes the HTML page. Fails if `out` does.
    pub fn write_html(&self, out: &mut dyn Write) -> io::Result<()> {
        // The JSON can contain long names many times, so it is streamed in place of a NUL.
        let page = format!(
            include_str!("page.html"),
            style = include_str!("page.css"),
            flame_graph = self.flame_graph,
            data = '\0',
            script = concat!(
                include_str!("page.js"),
                include_str!("flame.js"),
                include_str!("panels.js")
            ),
        );
        let (prefix, suffix) = page.split_once('\0').expect("page.html contains {data}");
        out.write_all(prefix.as_bytes())?;
        self.serialize(&mut Serializer::with_formatter(&mut *out, ScriptFormatter))?;
        out.write_all(suffix.as_bytes())
    }
}

/// Escapes `<` in JSON strings, so that no name can close the enclosing `<script>` element.
struct ScriptFormatter;

impl Formatter for ScriptFormatter {
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        fragment: &str,
    ) -> io::Result<()> {
        out.write_all(fragment.replace('<', r"\u003c").as_bytes())
    }
}

impl<'a> ReportInput<'a> {
    fn new(file: &'a ProfileFile, options: &ReportOptions) -> Result<Self> {
        let profile = crate::transform::unhash_names(&file.read()?, &options.symbols)?;
        let tally = Tally::new(&profile);
        Ok(Self { file, profile, tally })
    }

    fn describe_file(&self) -> Result<FileInfo> {
        // The page is meant to be shared, so it omits the directory.
        let path = self.file.path();
        Ok(FileInfo {
            name: path.file_name().unwrap_or(path.as_os_str()).display().to_string(),
            bytes: self.file.bytes()?.len(),
            format: self.file.parse_file()?.format(),
            flags: self.profile.flags().list_enabled(),
            samples: self.tally.samples,
            functions: self.tally.iter().count(),
            top_level: self.profile.functions().len(),
            sections: self.file.extensible().map(SectionTable::new),
        })
    }

    /// The tally for each name of `stacks`. `side` is 0 for the profile and 1 for the baseline.
    fn map_tallies(&self, stacks: &Stacks, side: usize) -> Vec<FunctionTally> {
        let mut tallies = vec![FunctionTally::default(); stacks.names.len()];
        for (name, tally) in self.tally.iter() {
            tallies[stacks.id_maps[side][name.index()].index()] = tally;
        }
        tallies
    }
}

/// The table rows by descending own samples, and the row index of each name in the table.
fn build_function_table(
    stacks: &Stacks,
    flame: &FlameGraph,
    input: &ReportInput,
    baseline: Option<&ReportInput>,
    options: &ReportOptions,
) -> (Vec<FunctionRow>, Vec<usize>) {
    let tallies = input.map_tallies(stacks, 0);
    let before = baseline.map(|baseline| baseline.map_tallies(stacks, 1));
    let rank = |name: &NameId| (Reverse(tallies[name.index()].own), *name);
    let sampled = input.tally.iter().map(|(name, _)| stacks.id_maps[0][name.index()]);
    let mut names: Vec<_> = sampled.collect();
    names.par_sort_unstable_by_key(rank);
    names.truncate(MAX_HOTTEST_FUNCTIONS);
    names.extend(flame.frames.iter().map(|frame| frame.name));
    names.sort_unstable_by_key(rank);
    names.dedup();

    let mut row_indexes = vec![0; stacks.names.len()];
    for (index, name) in names.iter().enumerate() {
        row_indexes[name.index()] = index;
    }
    let rows = names.into_par_iter().map(|id| {
        let [name, linkage] = [!options.no_demangle, false]
            .map(|demangle| truncate_name(&stacks.format_name(id, demangle)));
        FunctionRow {
            linkage: (linkage != name).then_some(linkage),
            name,
            tally: tallies[id.index()],
            before: before.as_ref().map(|before| before[id.index()].own),
        }
    });
    (rows.collect(), row_indexes)
}

fn truncate_name(name: &str) -> String {
    let mut truncated = abbreviate_name(name, |name| name.len() <= MAX_NAME_BYTES);
    if truncated.len() > MAX_NAME_BYTES {
        truncated.replace_range(truncated.floor_char_boundary(MAX_NAME_BYTES).., "…");
        truncated.shrink_to_fit();
    }
    truncated
}
