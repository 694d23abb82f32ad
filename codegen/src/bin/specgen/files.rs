//! Loading specs, reading input and writing output.

use std::fs;
use std::io::{self, Read, Write};
use std::path::Path;

use anyhow::Context;
use sampleprof_spec::ir::Spec;
use sampleprof_spec::{Compiled, Diagnostics, compile_file, compile_shipped};

use crate::errors::ignore_broken_pipe;

/// Returns the IR of `spec`, and ignores its warnings.
pub fn load_spec(spec: &Path) -> anyhow::Result<Spec> {
    Ok(compile_spec(spec)?.spec)
}

/// Compiles the file `spec`. An alphanumeric name that is not a file refers to a shipped spec.
pub fn compile_spec(spec: &Path) -> Result<Compiled, Diagnostics> {
    let is_shipped = |name: &&str| name.chars().all(char::is_alphanumeric) && !spec.is_file();
    spec.to_str().filter(is_shipped).map_or_else(|| compile_file(spec), compile_shipped)
}

/// Reads the file `path`, or standard input for `-`.
pub fn read_input(path: &Path) -> anyhow::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let result = if path.as_os_str() == "-" {
        io::stdin().read_to_end(&mut bytes).map(|_| bytes)
    } else {
        fs::read(path)
    };
    result.with_context(|| format_input_name(path))
}

/// Returns the name of the input `path` for a message.
pub fn format_input_name(path: &Path) -> String {
    if path.as_os_str() == "-" { "standard input".to_owned() } else { path.display().to_string() }
}

pub fn write_to_stdout(bytes: &[u8]) -> anyhow::Result<()> {
    let mut stdout = io::stdout().lock();
    let result = stdout.write_all(bytes).and_then(|()| stdout.flush());
    result.or_else(ignore_broken_pipe).context("cannot write to standard output")
}

/// Atomically replaces the contents of `path` with `contents`, unless they are already equal.
pub fn write_if_changed(path: &Path, contents: impl AsRef<[u8]>) -> anyhow::Result<()> {
    let bytes = contents.as_ref();
    let write = || {
        if path.is_file() && fs::read(path).is_ok_and(|old| old == bytes) {
            return Ok(());
        }
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        sampleprof_codec_runtime::write_atomically(path, |mut file| file.write_all(bytes))
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
