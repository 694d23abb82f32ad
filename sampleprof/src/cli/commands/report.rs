//! `sampleprof report`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;

use crate::analysis::report::{Report, ReportOptions, Stacks};
use crate::cli::messages;
use crate::cli::profile_input::ProfileReadArgs;
use crate::cli::progress::Progress;
use crate::cli::report_output::ReportOutputArgs;
use crate::io::read_file;
use crate::load::ProfileFile;

const EXAMPLES: &str = "\
Examples:
  sampleprof report app.afdo -o app.html
  sampleprof report old.afdo new.afdo -o change.html
  sampleprof report app.afdo --folded -o app.folded";

/// Write an HTML report with a flame graph, hot functions, thresholds and section sizes.
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(in crate::cli) struct ReportCommand {
    /// Input profile, or the baseline if NEWER is given; `-` is standard input.
    input: PathBuf,
    /// Newer profile to report on and compare with INPUT.
    newer: Option<PathBuf>,
    /// Write folded stacks for other flame graph tools instead of HTML.
    #[arg(long, conflicts_with = "json")]
    folded: bool,
    /// Write the report data as JSON instead of HTML.
    #[arg(long)]
    json: bool,
    /// Resolve MD5 names with a symbol list or the output of nm.
    #[arg(long, value_name = "FILE")]
    symbols: Option<PathBuf>,
    /// Show linkage names instead of demangled names.
    #[arg(long)]
    no_demangle: bool,
    #[command(flatten)]
    output_args: ReportOutputArgs,
    #[command(flatten)]
    read_args: ProfileReadArgs,
}

impl ReportCommand {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let (path, baseline) = match &self.newer {
            Some(newer) => (newer, Some(&self.input)),
            None => (&self.input, None),
        };
        let inputs = [Some(path), baseline, self.symbols.as_ref()].into_iter().flatten();
        let symbols = self.symbols.as_deref().map(read_file).transpose()?;
        let symbols = symbols.unwrap_or_default();

        if self.folded {
            let read = |path: &PathBuf| self.read_args.read_profile(path)?.unhashed(&symbols);
            let mut stacks = Stacks::new(&read(path)?, baseline.map(read).transpose()?.as_ref());
            stacks.set_escape_names(self.output_args.is_terminal());
            let demangle = !self.no_demangle;
            (self.output_args).write_text(inputs, |out| Ok(stacks.write_folded(demangle, out)?))?;
            return Ok(ExitCode::SUCCESS);
        }
        let options = ReportOptions {
            hotness: self.read_args.to_hotness(),
            summary_by_context: !self.read_args.merges_contexts(),
            symbols,
            no_demangle: self.no_demangle,
        };
        let progress = Progress::start("reading");
        let open = |path: &PathBuf| ProfileFile::open_with(path, &self.read_args.to_read_options());
        let (file, baseline) = (open(path)?, baseline.map(open).transpose()?);
        let report = Report::new(&file, baseline.as_ref(), &options)?;
        drop(progress);
        messages::print_warnings(report.warnings());
        (self.output_args).write_report(inputs, self.json, &report, Report::write_html)?;
        Ok(ExitCode::SUCCESS)
    }
}
