//! `specgen roundtrip`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use clap::Args;
use sampleprof_codegen::interpret::Interpreter;

use crate::errors::{format_loss, report_error};
use crate::files::{format_input_name, load_spec, read_input, write_to_stdout};
use crate::settings::{Settings, run_with_json_stack};

const AFTER_HELP: &str =
    "The exit status is 0 if every file is identical, 1 if one differs, and 2 on any error.";

/// Decode and encode files, and report the first offset and field at which each one changes.
#[derive(Args)]
#[command(after_help = AFTER_HELP)]
pub struct Roundtrip {
    /// The spec.
    spec: PathBuf,
    /// The files, or `-` for standard input. They are not modified.
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    settings: Settings,
}

impl Roundtrip {
    pub fn run(&self) -> anyhow::Result<ExitCode> {
        let spec = load_spec(&self.spec)?;
        let interpreter = self.settings.create_interpreter(&spec)?;
        run_with_json_stack(&spec, || {
            let statuses = self
                .files
                .iter()
                .map(|path| report_file(&interpreter, path).inspect_err(report_error).unwrap_or(2));
            Ok(ExitCode::from(statuses.max().unwrap_or(0)))
        })
    }
}

/// Prints the result for one file, and returns its exit status.
fn report_file(interpreter: &Interpreter, path: &Path) -> anyhow::Result<u8> {
    let name = format_input_name(path);
    let difference = interpreter.check_roundtrip(&read_input(path)?).context(name.clone())?;
    let report = match &difference {
        None => format!("{name}: identical\n"),
        Some(difference) => {
            let losses = difference.losses.iter().map(|loss| format!("  {}\n", format_loss(loss)));
            format!("{name}: {difference}\n{}", String::from_iter(losses))
        }
    };
    write_to_stdout(report.as_bytes())?;
    Ok(difference.is_some().into())
}
