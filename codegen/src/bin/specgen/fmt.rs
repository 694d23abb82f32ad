//! `specgen fmt`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, ensure};
use clap::Args;

use crate::errors::run_for_each_path;
use crate::files::write_if_changed;

/// Format spec files. Comments are preserved, and imported files are not formatted.
#[derive(Args)]
pub struct Fmt {
    /// The files to format in place.
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Write nothing, and fail if a file is not formatted.
    #[arg(long)]
    check: bool,
}

impl Fmt {
    pub fn run(&self) -> ExitCode {
        run_for_each_path(&self.files, |path| self.format_file(path))
    }

    fn format_file(&self, path: &Path) -> anyhow::Result<()> {
        let name = path.display().to_string();
        let text = fs::read_to_string(path).with_context(|| format!("cannot read {name}"))?;
        let formatted = sampleprof_spec::format(&name, &text)?;
        if !self.check {
            return write_if_changed(path, &formatted);
        }
        let unchanged_lines = text
            .split_inclusive('\n')
            .zip(formatted.split_inclusive('\n'))
            .take_while(|(a, b)| a == b);
        ensure!(
            text == formatted,
            "{name}:{}: not formatted; run `specgen fmt {name}`",
            unchanged_lines.count() + 1
        );
        Ok(())
    }
}
