//! `specgen dump`.

use std::io::{self, BufWriter};
use std::path::PathBuf;

use anyhow::Context;
use clap::Args;
use sampleprof_codegen::interpret::{Error, Interpreter, Style};

use crate::errors::ignore_broken_pipe;
use crate::files::{format_input_name, load_spec, read_input};
use crate::settings::{Settings, get_stack_bytes, get_stack_bytes_per_record, run_on_thread};

/// The part of the main thread's default stack that the interpreter may use.
const MAIN_STACK_BYTES: usize = if cfg!(windows) { 768 << 10 } else { 7 << 20 };

/// Print the offset, bytes, field path and value of each part of a file.
#[derive(Args)]
pub struct Dump {
    /// The spec.
    spec: PathBuf,
    /// The file, or `-` for standard input.
    file: PathBuf,
    #[command(flatten)]
    settings: Settings,
    /// Show only the sections of this kind.
    #[arg(long, value_name = "NAME")]
    section: Option<String>,
    /// Show only the stream records with this name, hash or index.
    #[arg(long, value_name = "KEY")]
    record: Option<String>,
    /// Print one JSON object per line.
    #[arg(long)]
    json: bool,
}

impl Dump {
    pub fn run(self) -> anyhow::Result<()> {
        let spec = load_spec(&self.spec)?;
        let mut interpreter = self.settings.create_interpreter(&spec)?;
        if let Some(section) = &self.section {
            interpreter.set_section(section)?;
        }
        interpreter.record.clone_from(&self.record);

        let bytes = read_input(&self.file)?;
        let style = if self.json { Style::Json } else { Style::Text };
        match dump_on_large_stack(&mut interpreter, &bytes, style) {
            Err(Error::Io(error)) => Ok(ignore_broken_pipe(error)?),
            result => result.with_context(|| format_input_name(&self.file)),
        }
    }
}

/// Dumps on a thread with enough stack for the depth limit. If no thread can be started, dumps on
/// the calling thread, with the depth limit lowered to fit its stack.
fn dump_on_large_stack(
    interpreter: &mut Interpreter,
    bytes: &[u8],
    style: Style,
) -> Result<(), Error> {
    let dump = |interpreter: &Interpreter| {
        interpreter.dump(bytes, style, BufWriter::new(io::stdout().lock()))
    };
    let spec = interpreter.spec;
    if let Ok(result) = run_on_thread(get_stack_bytes(spec), || dump(interpreter)) {
        return result;
    }
    let record_count = MAIN_STACK_BYTES / get_stack_bytes_per_record(spec);
    let max_depth = record_count.saturating_sub(spec.forms.len()).max(1);
    interpreter.limits.depth = interpreter.limits.depth.min(max_depth as u32);
    dump(interpreter)
}
