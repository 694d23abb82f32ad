//! `specgen encode`.

use std::path::PathBuf;

use anyhow::Context;
use clap::Args;
use sampleprof_codegen::interpret::{EncodeOptions, TextError};
use sampleprof_spec::program::ErrorKind;

use crate::errors::{format_loss, print_to_stderr};
use crate::files::{format_input_name, load_spec, read_input, write_if_changed, write_to_stdout};
use crate::settings::{Settings, parse_version, run_with_json_stack};

/// Write the file that JSON describes, as `decode` prints it.
#[derive(Args)]
pub struct Encode {
    /// The spec.
    spec: PathBuf,
    /// The JSON, or `-` for standard input.
    file: PathBuf,
    /// The file to write, or `-` for standard output. An error leaves it unchanged.
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Write this version instead of the version in the JSON.
    #[arg(long, value_name = "N", value_parser = parse_version)]
    format_version: Option<u64>,
    /// Omit the values that the file cannot store, and list them on standard error.
    #[arg(long)]
    allow_loss: bool,
    #[command(flatten)]
    settings: Settings,
}

impl Encode {
    pub fn run(&self) -> anyhow::Result<()> {
        let spec = load_spec(&self.spec)?;
        let interpreter = self.settings.create_interpreter(&spec)?;
        let text = read_input(&self.file)?;
        let options = EncodeOptions { version: self.format_version, allow_loss: self.allow_loss };
        let encoded = run_with_json_stack(&spec, || {
            let result = interpreter.encode_text(&text, options).map_err(add_loss_hint);
            result.with_context(|| format_input_name(&self.file))
        })?;
        if self.output.as_os_str() == "-" {
            write_to_stdout(&encoded.bytes)?;
        } else {
            write_if_changed(&self.output, &encoded.bytes)?;
        }
        for loss in &encoded.losses {
            print_to_stderr(&format!("warning: {}", format_loss(loss)));
        }
        Ok(())
    }
}

fn add_loss_hint(error: TextError) -> anyhow::Error {
    match error {
        TextError::Encode(error) if error.kind == ErrorKind::DataLoss => {
            anyhow::anyhow!("{error}\nhelp: pass --allow-loss to omit what the file cannot store")
        }
        error => error.into(),
    }
}
