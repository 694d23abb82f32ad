//! `specgen diff`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;
use clap::Args;
use sampleprof_spec::diff::{Side, compare_specs};

use crate::files::{load_spec, write_to_stdout};
use crate::settings::parse_version;

const AFTER_HELP: &str = "\
The exit status is 0 if the specs are compatible, 1 if a change breaks a reader, and 2 on any error.

Examples:
  specgen diff released/archive.spec archive.spec
  specgen diff archive.spec --old-version 1 --new-version 2";

/// Report wire format changes, and whether old and new readers can read each other's files.
#[derive(Args)]
#[command(after_help = AFTER_HELP)]
pub struct Diff {
    /// The old spec.
    old: PathBuf,
    /// The new spec. Defaults to the old spec.
    new: Option<PathBuf>,
    /// Use this version of the old spec. By default, each common version is compared.
    #[arg(long, value_name = "N", value_parser = parse_version)]
    old_version: Option<u64>,
    /// Use this version of the new spec. By default, each common version is compared.
    #[arg(long, value_name = "N", value_parser = parse_version)]
    new_version: Option<u64>,
    /// Enable an option of the old spec.
    #[arg(long, value_name = "NAME")]
    old_option: Vec<String>,
    /// Enable an option of the new spec.
    #[arg(long, value_name = "NAME")]
    new_option: Vec<String>,
    /// Print JSON.
    #[arg(long)]
    json: bool,
}

impl Diff {
    pub fn run(&self) -> anyhow::Result<ExitCode> {
        let has_variant =
            self.old_version.or(self.new_version).is_some() || self.old_option != self.new_option;
        ensure!(
            self.new.is_some() || has_variant,
            "nothing to compare: pass a second spec, a version or an option"
        );
        let old = load_spec(&self.old)?;
        let new = self.new.as_deref().map(load_spec).transpose()?;
        let comparison = compare_specs(
            Side { spec: &old, version: self.old_version, options: &self.old_option },
            Side {
                spec: new.as_ref().unwrap_or(&old),
                version: self.new_version,
                options: &self.new_option,
            },
        )?;
        let report = if self.json {
            serde_json::to_string_pretty(&comparison)? + "\n"
        } else {
            comparison.to_string()
        };
        write_to_stdout(report.as_bytes())?;
        Ok(ExitCode::from(u8::from(comparison.is_break())))
    }
}
