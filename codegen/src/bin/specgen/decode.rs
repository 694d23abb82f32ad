//! `specgen decode`.

use std::path::PathBuf;

use anyhow::Context;
use clap::Args;

use crate::files::{format_input_name, load_spec, read_input, write_to_stdout};
use crate::settings::{Settings, run_with_json_stack};

/// Print the values of a file as nested JSON, which `encode` converts back.
#[derive(Args)]
pub struct Decode {
    /// The spec.
    spec: PathBuf,
    /// The file, or `-` for standard input.
    file: PathBuf,
    #[command(flatten)]
    settings: Settings,
}

impl Decode {
    pub fn run(&self) -> anyhow::Result<()> {
        let spec = load_spec(&self.spec)?;
        let interpreter = self.settings.create_interpreter(&spec)?;
        let bytes = read_input(&self.file)?;
        let text = run_with_json_stack(&spec, || {
            interpreter.decode_to_text(&bytes).with_context(|| format_input_name(&self.file))
        })?;
        write_to_stdout(text.as_bytes())
    }
}
