//! `specgen check`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;

use crate::errors::{report_warnings, run_for_each_path};
use crate::files::compile_spec;

/// Report errors and warnings in specs. Warnings do not affect the exit status.
#[derive(Args)]
pub struct Check {
    /// Paths of specs, or names of shipped ones.
    #[arg(required = true, value_name = "SPEC")]
    specs: Vec<PathBuf>,
}

impl Check {
    pub fn run(&self) -> ExitCode {
        run_for_each_path(&self.specs, |path| {
            if let Some(warnings) = compile_spec(path)?.warnings {
                report_warnings(&warnings);
            }
            Ok(())
        })
    }
}
