//! `sampleprof inspect`, which runs the spec interpreter with the shipped spec that matches the
//! file.

use std::iter;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, bail};
use clap::Args;
use sampleprof_codegen::interpret::{self, Interpreter, Style};
use sampleprof_spec::ir::Spec;
use sampleprof_spec::{compile_shipped, shipped};

use crate::cli::limits::LimitArgs;
use crate::cli::messages;
use crate::cli::report_output::ReportOutputArgs;
use crate::error::Error;
use crate::instrumentation::{Format, raw};
use crate::io::read_file;
use crate::read;

const AFTER_HELP: &str = "\
For a corrupt file, the fields before the first error are printed, followed by that error.

Examples:
  sampleprof inspect app.afdo | less
  sampleprof inspect app.afdo --section profiles --record main";

/// Annotate the bytes of a binary profile with the fields of its format.
#[derive(Args)]
#[command(after_help = AFTER_HELP)]
pub(in crate::cli) struct InspectCommand {
    /// Input profile; `-` is standard input.
    file: PathBuf,
    /// Show only the sections of this kind, such as `names` or `profiles`.
    #[arg(long, value_name = "NAME")]
    section: Option<String>,
    /// Show only the top-level functions that have this name, hash or index.
    #[arg(long, visible_alias = "function", value_name = "KEY")]
    record: Option<String>,
    /// Print one JSON object per line.
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    output_args: ReportOutputArgs,
    #[command(flatten)]
    limits: LimitArgs,
}

impl InspectCommand {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let bytes = read_file(&self.file)?;
        let file_name = self.file.display().to_string();
        let spec = detect_spec(&bytes).context(file_name.clone())?;
        let mut interpreter = Interpreter::new(&spec);
        let options = self.limits.to_read_options();
        interpreter.limits = options.limits;
        // The interpreter applies the limits but not the expansion limit, and its spec describes
        // nothing after the last section.
        let directory_error = read::open_extensible(&bytes, &options).err();
        if let Some(error @ Error::ExpansionLimit { .. }) = directory_error {
            return Err(error.in_file(&self.file).into());
        }
        interpreter.limits.list_elements = read::derive_limits(&options, bytes.len()).list_elements;
        if let Some(section) = &self.section {
            interpreter.set_section(section)?;
        }
        interpreter.record = self.record;
        if let Some(option) = interpreter.find_option(&bytes) {
            let option = &spec[option].name;
            messages::print_warnings([format!(
                "{file_name} can be decoded only with the spec option `{option}`"
            )]);
        }

        let style = if self.json { Style::Json } else { Style::Text };
        let profile_ranges: Vec<_> = match Format::detect(&bytes) {
            Some(Format::Raw) => raw::find_profile_ranges(&bytes).collect(),
            _ => iter::once(0..bytes.len()).collect(),
        };
        // Keep the report even after a decode error: it is complete up to that error.
        let result = self.output_args.write_text([&self.file], |out| {
            match interpreter.dump_concatenated(&bytes, profile_ranges, style, out) {
                Err(interpret::Error::Io(error)) => Err(error.into()),
                result => Ok(result),
            }
        })?;
        result.context(file_name)?;
        match directory_error {
            Some(error @ Error::TrailingBytes { .. }) => Err(error.in_file(&self.file).into()),
            _ => Ok(ExitCode::SUCCESS),
        }
    }
}

fn detect_spec(bytes: &[u8]) -> anyhow::Result<Spec> {
    for name in shipped::NAMES {
        let spec = compile_shipped(name)?.spec;
        if Interpreter::new(&spec).detect_file_kind(bytes).is_some() {
            return Ok(spec);
        }
    }
    bail!(
        read::describe_foreign_format(bytes)
            .unwrap_or("the file does not start with the magic number of a binary profile")
    )
}
