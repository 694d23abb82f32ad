//! `sampleprof show`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, ValueEnum};
use sampleprof_runtime::summary::DEFAULT_SHARES;

use crate::analysis::show::{
    BlockTable, Functions, SectionTable, ShowOptions, show, write_instrumentation,
};
use crate::cli::instrumentation::{select_pass, warn_if_ignored};
use crate::cli::messages;
use crate::cli::profile_input::{ProfileReadArgs, create_cutoff_parser};
use crate::cli::report_output::ReportOutputArgs;
use crate::instrumentation;
use crate::load::ProfileFile;
use crate::warning::Warning;

const EXAMPLES: &str = "\
Examples:
  sampleprof show app.afdo --function=main
  sampleprof show app.afdo --topn=20 --all-functions=false
  sampleprof show app.afdo --json -o app.json
  sampleprof show app.afdo --show-sec-info-only";

/// Print a profile, its summary, its hot functions or its sections.
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(in crate::cli) struct ShowCommand {
    /// Input profile; `-` is standard input.
    input: PathBuf,
    #[command(flatten)]
    output_args: ReportOutputArgs,
    /// Print JSON.
    #[arg(long)]
    json: bool,
    /// Output format.
    #[arg(long, value_enum, value_name = "FORMAT")]
    show_format: Option<ShowFormat>,

    /// Print only the function with this name or hash, or this context.
    #[arg(long, value_name = "NAME", help_heading = "What to show")]
    function: Option<OsString>,
    /// Print every function; `=false` prints only the tables [default: true unless --function].
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "true", help_heading = "What to show")]
    all_functions: Option<bool>,
    /// Append the symbol list.
    #[arg(long, help_heading = "What to show")]
    show_prof_sym_list: bool,
    /// Append the summary and its cutoffs.
    #[arg(long, help_heading = "What to show")]
    detailed_summary: bool,
    /// Append a table of the hot functions.
    #[arg(long, help_heading = "What to show")]
    hot_func_list: bool,
    /// Append the first N rows of the table of hot functions.
    #[arg(long, value_name = "N", help_heading = "What to show")]
    topn: Option<usize>,
    /// Print only the sections of an ext-binary file.
    #[arg(long, help_heading = "What to show")]
    show_sec_info_only: bool,
    /// Print only the types and sizes of the blocks in composite sections.
    #[arg(long, conflicts_with = "show_sec_info_only", help_heading = "What to show")]
    show_composite_info_only: bool,

    /// Ignored: the profile kind is detected from the file content.
    #[arg(long, help_heading = "Instrumentation profiles")]
    instr: bool,
    /// Summarize the counters of -fcs-profile-generate.
    #[arg(long, help_heading = "Instrumentation profiles")]
    showcs: bool,
    /// Percentile cutoffs for --detailed-summary, in millionths.
    #[arg(long, value_name = "N,...", value_delimiter = ',', value_parser = create_cutoff_parser())]
    #[arg(help_heading = "Instrumentation profiles")]
    detailed_summary_cutoffs: Vec<u32>,

    #[command(flatten)]
    read_args: ProfileReadArgs,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum ShowFormat {
    Text,
    Json,
}

impl ShowCommand {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let file = ProfileFile::open_with(&self.input, &self.read_args.to_read_options())?;
        if self.show_sec_info_only {
            self.show_sections(&file)?;
        } else if self.show_composite_info_only {
            self.show_blocks(&file)?;
        } else {
            self.show_functions_and_tables(&file)?;
        }
        Ok(ExitCode::SUCCESS)
    }

    fn show_functions_and_tables(&self, file: &ProfileFile) -> anyhow::Result<()> {
        let options = self.build_options();
        let requests_functions = self.all_functions.unwrap_or(self.function.is_some());
        if !(requests_functions || options.hot_list || options.symbols || options.json)
            && let Some(profile) = file.instrumentation()?
        {
            return self.show_instrumentation(&profile);
        }
        let warnings = (self.output_args)
            .write_as([&self.input], options.json, |out| show(file, &options, out));
        messages::print_warnings(warnings?);
        let has_cutoffs = !self.detailed_summary_cutoffs.is_empty();
        warn_if_ignored(self.showcs, "showcs");
        warn_if_ignored(has_cutoffs, "detailed-summary-cutoffs");
        Ok(())
    }

    fn show_instrumentation(&self, profile: &instrumentation::Profile) -> anyhow::Result<()> {
        let cutoffs = match (self.detailed_summary, &self.detailed_summary_cutoffs[..]) {
            (false, _) => &[][..],
            (true, []) => &DEFAULT_SHARES,
            (true, cutoffs) => cutoffs,
        };
        let summary = profile.summary_at(cutoffs, select_pass(self.showcs));
        messages::print_warnings(summary.saturated.then_some(Warning::SummaryOverflow));
        self.output_args.write_text([&self.input], |out| {
            Ok(write_instrumentation(profile.variant(), &summary, out)?)
        })
    }

    fn show_sections(&self, file: &ProfileFile) -> anyhow::Result<()> {
        let Some(table) = file.extensible().map(SectionTable::new) else {
            file.read()?;
            messages::print_warnings([
                "--show-sec-info-only is ignored: only ext-binary has sections",
            ]);
            return self.output_args.write_text([&self.input], |_| Ok(()));
        };
        let write_text = SectionTable::write_text;
        (self.output_args).write_report([&self.input], self.is_json(), &table, write_text)
    }

    fn show_blocks(&self, file: &ProfileFile) -> anyhow::Result<()> {
        let mut table = BlockTable::new(file)?;
        let escape_names = !self.is_json() && self.output_args.is_terminal();
        (table.functions.iter_mut()).for_each(|row| row.label.set_escaped(escape_names));
        if table.functions.is_empty() {
            messages::print_warnings([
                "the output is empty: no composite section contains a function",
            ]);
        }
        let write_text = BlockTable::write_text;
        (self.output_args).write_report([&self.input], self.is_json(), &table, write_text)
    }

    fn is_json(&self) -> bool {
        self.json || self.show_format == Some(ShowFormat::Json)
    }

    fn build_options(&self) -> ShowOptions {
        let function = self.function.clone().filter(|name| !name.is_empty());
        let hot_rows = self.topn.filter(|&rows| rows > 0);
        ShowOptions {
            functions: match (self.all_functions, function) {
                (Some(true), Some(_)) => {
                    messages::print_warnings([
                        "--function is ignored: --all-functions selects every function",
                    ]);
                    Functions::All
                }
                (_, Some(name)) => Functions::Named(name.into_encoded_bytes()),
                (Some(false), None) => Functions::None,
                (_, None) => Functions::All,
            },
            symbols: self.show_prof_sym_list,
            summary: self.detailed_summary,
            hot_list: self.hot_func_list || hot_rows.is_some(),
            hot_rows,
            summary_by_context: !self.read_args.merges_contexts(),
            json: self.is_json(),
            escape_names: self.output_args.is_terminal(),
        }
    }
}
