//! The output of a command: a file, a pipe or a terminal.

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::ensure;
use clap::Args;
use serde::Serialize;

use super::messages;
use crate::display::escape::EscapeSyntax;
use crate::display::escaping_writer::EscapingWriter;
use crate::error::{Error, Result};
use crate::io::replace_file;

/// The `--output` flag of a command that writes a report.
#[derive(Args)]
pub(super) struct ReportOutputArgs {
    /// Output file; an existing file is replaced only on success.
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
}

impl ReportOutputArgs {
    pub fn is_stdout(&self) -> bool {
        self.output == Path::new("-")
    }

    /// Whether the output is a terminal. [`write_output`] cannot distinguish a line feed in a name
    /// from the end of a line, so a report that prints raw names must then escape them.
    pub fn is_terminal(&self) -> bool {
        is_terminal(&self.output)
    }

    /// Writes a text report on `inputs`. Fails if the output file is one of `inputs`.
    pub fn write_text<T>(
        &self,
        inputs: impl IntoIterator<Item = impl AsRef<Path>>,
        write: impl FnOnce(&mut (dyn Write + Send)) -> Result<T>,
    ) -> anyhow::Result<T> {
        self.write_as(inputs, false, write)
    }

    /// Writes a text or JSON report on `inputs`. Fails if the output file is one of `inputs`.
    pub fn write_as<T>(
        &self,
        inputs: impl IntoIterator<Item = impl AsRef<Path>>,
        is_json: bool,
        write: impl FnOnce(&mut (dyn Write + Send)) -> Result<T>,
    ) -> anyhow::Result<T> {
        if let Some(output) = resolve_regular_file(&self.output).filter(|_| !self.is_stdout()) {
            let is_output = |input: &Path| resolve_regular_file(input).as_ref() == Some(&output);
            ensure!(
                !inputs.into_iter().any(|input| is_output(input.as_ref())),
                "output file {} is an input; choose another --output",
                self.output.display()
            );
        }
        Ok(write_output(&self.output, is_json, write)?)
    }

    /// Writes `report` as JSON if `is_json` is set, and otherwise with `write_text`.
    pub fn write_report<R: Serialize>(
        &self,
        inputs: impl IntoIterator<Item = impl AsRef<Path>>,
        is_json: bool,
        report: &R,
        write_text: impl FnOnce(&R, &mut dyn Write) -> io::Result<()>,
    ) -> anyhow::Result<()> {
        self.write_as(inputs, is_json, |out| {
            Ok(if is_json { write_json(report, out) } else { write_text(report, out) }?)
        })
    }
}

/// Writes `report` as indented JSON, followed by a line feed.
pub(super) fn write_json(report: &impl Serialize, mut out: impl Write) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut out, report)?;
    writeln!(out)
}

/// Like [`replace_file`], but escapes control characters if `path` is a terminal.
pub(super) fn write_output<T>(
    path: &Path,
    is_json: bool,
    write: impl FnOnce(&mut (dyn Write + Send)) -> Result<T>,
) -> Result<T> {
    if !is_terminal(path) {
        return replace_file(path, write);
    }
    let syntax = if is_json { EscapeSyntax::Json } else { EscapeSyntax::Rust };
    replace_file(path, |out| {
        let mut out = EscapingWriter::new(out, syntax);
        let result = write(&mut out)?;
        out.flush()?;
        Ok(result)
    })
}

/// The stream for the report of a command that writes a profile to `profile_path`: standard error if
/// the profile goes to standard output, and otherwise standard output.
pub(super) fn open_report_stream(profile_path: Option<&Path>) -> Box<dyn Write> {
    fn escape_if_terminal(out: impl Write + IsTerminal + 'static) -> Box<dyn Write> {
        if out.is_terminal() {
            Box::new(EscapingWriter::new(out, EscapeSyntax::Rust))
        } else {
            Box::new(out)
        }
    }
    let stdout_paths = ["-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"].map(Path::new);
    if profile_path.is_some_and(|path| stdout_paths.contains(&path)) {
        escape_if_terminal(io::stderr())
    } else {
        escape_if_terminal(io::stdout())
    }
}

/// Handles the `result` of printing a report after the profile was written. Exit status 1 would claim
/// that the output is unchanged, and a retry would apply the changes twice.
pub(super) fn warn_if_report_failed(result: io::Result<()>) {
    let error = result.err().filter(|error| error.kind() != io::ErrorKind::BrokenPipe);
    let format =
        |error| format!("the profile was written, but printing the report failed: {error}");
    messages::print_warnings(error.map(format));
}

/// Whether the output `path` is a terminal, where `-` is standard output.
fn is_terminal(path: &Path) -> bool {
    if path == "-" {
        return io::stdout().is_terminal();
    }
    // Opening a named pipe just to test it would signal end of file to its reader.
    #[cfg(unix)]
    let is_device = (path.metadata()).is_ok_and(|metadata| {
        std::os::unix::fs::FileTypeExt::is_char_device(&metadata.file_type())
    });
    #[cfg(not(unix))]
    let is_device = !path.is_file();
    is_device && (File::options().write(true).open(path)).is_ok_and(|file| file.is_terminal())
}

/// The canonical path of `path` if it is a regular file, where `-` is standard input.
fn resolve_regular_file(path: &Path) -> Option<PathBuf> {
    let path = if path == "-" { Path::new("/dev/stdin") } else { path };
    path.canonicalize().ok().filter(|file| file.is_file())
}

/// Whether `error` means that the reader of standard output closed the pipe, as `head` does.
pub(super) fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let io_error = match error.downcast_ref() {
        Some(Error::File { path, .. }) if path != "-" => None,
        Some(error) if let Error::Io(io_error) = error.inner_error() => Some(io_error),
        _ => error.downcast_ref::<io::Error>(),
    };
    io_error.is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
