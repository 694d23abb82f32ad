//! `sampleprof merge`.

use std::ffi::{OsStr, OsString};
use std::io::{self, BufWriter, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::ensure;
use clap::{Args, ValueEnum};
use sampleprof_runtime::summary::DEFAULT_SHARES;

use crate::cli::messages;
use crate::cli::profile_input::ProfileReadArgs;
use crate::cli::profile_output::ProfileWriteArgs;
use crate::cli::progress::Progress;
use crate::error::Result;
use crate::load::{FailureMode, Input, MergeOptions, merge_with_progress};
use crate::merge::ChecksumConflict;
use crate::profile::Profile;
use crate::storage::Weight;
use crate::transform::{BaseProfiles, Pattern, Remapping};

const EXAMPLES: &str = "\
Examples:
  sampleprof merge hosts/ -o fleet.afdo
  sampleprof merge --weighted-input=0.5,total.afdo today.afdo -o total.afdo
  sampleprof merge --text --function='^_ZN4base' fleet.afdo
  sampleprof merge --use-md5 --compress-all-sections fleet.afdo -o shipped.afdo
  sampleprof merge --convert-sample-profile-layout=nest contexts.afdo -o nested.afdo";

/// Merge profiles of any format, and write the result in any format.
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(in crate::cli) struct MergeCommand {
    /// Output file. It is replaced only when complete, so it may be an input.
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    inputs: InputArgs,
    #[command(flatten)]
    names: NameArgs,
    #[command(flatten)]
    contexts: ContextArgs,
    #[command(flatten)]
    write_args: ProfileWriteArgs,
    #[command(flatten)]
    read_args: ProfileReadArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Inputs")]
struct InputArgs {
    /// Input files or directories; `-` is standard input.
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Input whose counts are multiplied by WEIGHT, such as 3, 0.25 or 1/3.
    #[arg(long, value_name = "WEIGHT,PATH")]
    weighted_input: Vec<OsString>,
    /// File that lists inputs, one `PATH` or `WEIGHT,PATH` per line.
    #[arg(short = 'f', long, value_name = "FILE")]
    input_files: Vec<PathBuf>,
    /// Print `WEIGHT,FILE` for each input instead of merging.
    #[arg(long)]
    dump_input_file_list: bool,
    /// Policy for inputs that are corrupt or are not profiles.
    #[arg(long, value_enum, value_name = "MODE", default_value_t)]
    failure_mode: FailureMode,
    /// Policy for records of one function whose probe checksums differ.
    #[arg(long, value_enum, value_name = "RULE", default_value_t)]
    checksum_conflict: ChecksumConflict,
}

#[derive(Args)]
#[command(next_help_heading = "Names")]
struct NameArgs {
    /// Keep only the top-level functions or contexts that match REGEX.
    #[arg(long, value_name = "REGEX")]
    function: Option<String>,
    /// Drop the top-level functions or contexts that match REGEX.
    #[arg(long, value_name = "REGEX")]
    no_function: Option<String>,
    /// Rename functions according to FILE, which has one `OLD NEW` pair per line.
    #[arg(short, long, value_name = "FILE")]
    remapping_file: Option<OsString>,
    /// Add the names in FILE to the symbol list: one per line, or the output of nm.
    #[arg(long, value_name = "FILE")]
    prof_sym_list: Option<OsString>,
    /// Omit the symbol lists of the inputs.
    #[arg(long)]
    drop_profile_symbol_list: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Contexts and inlinees")]
struct ContextArgs {
    /// Convert contexts to inlinees, or flatten both.
    #[arg(long, value_enum, value_name = "LAYOUT")]
    convert_sample_profile_layout: Option<Layout>,
    /// When nesting, also merge every context into the base profile of its function.
    #[arg(long)]
    generate_merged_base_profiles: bool,
    /// Truncate cold contexts to their innermost frames, and merge them.
    #[arg(long)]
    sample_merge_cold_context: bool,
    /// Number of frames to keep in a truncated cold context.
    #[arg(long, value_name = "N", default_value_t = NonZeroUsize::MIN)]
    sample_frame_depth_for_cold_context: NonZeroUsize,
    /// Drop cold contexts, after --sample-merge-cold-context if it is given.
    #[arg(long)]
    sample_trim_cold_context: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Layout {
    /// Convert each context to an inlinee of its caller.
    Nest,
    /// Merge all contexts and inlined copies of a function into one record.
    Flat,
}

impl MergeCommand {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let inputs = self.find_inputs()?;
        if self.inputs.dump_input_file_list {
            print_input_list(&inputs)?;
            return Ok(ExitCode::SUCCESS);
        }
        let parse_pattern =
            |text| filter_nonempty::<String>(text).map(|text| text.parse::<Pattern>()).transpose();
        let include = parse_pattern(&self.names.function)?;
        let exclude = parse_pattern(&self.names.no_function)?;
        let options = self.build_merge_options()?;

        let progress = Progress::start("merging");
        let report_progress = |read_count| progress.set_input_progress(read_count, inputs.len());
        let mut profile = merge_with_progress(&inputs, &options, report_progress)?;
        progress.start_stage("converting");
        profile =
            self.contexts.convert_profile(profile, &self.read_args, options.checksum_conflict)?;
        if let Some(path) = filter_nonempty(&self.names.prof_sym_list) {
            profile.add_listed_symbols(path)?;
        }
        if include.is_some() || exclude.is_some() {
            let original_count = profile.functions().len();
            profile = profile.filter(include.as_ref(), exclude.as_ref())?;
            let filtered_count = original_count - profile.functions().len();
            // Scripts parse this message, so it matches LLVM's.
            messages::print_message(format_args!(
                "{filtered_count} of {original_count} functions in the original profile are filtered."
            ));
        }
        messages::print_warnings(profile.warnings());

        progress.start_stage("writing");
        let _visible_progress = (self.output != Path::new("-")).then_some(progress);
        self.write_args.save(profile, &self.output, &self.read_args)?;
        Ok(ExitCode::SUCCESS)
    }

    /// Returns the inputs in LLVM's order: by kind of argument, then in command-line order.
    fn find_inputs(&self) -> anyhow::Result<Vec<Input>> {
        let (mut inputs, arguments) = (Vec::new(), &self.inputs);
        for path in &arguments.paths {
            inputs.extend(Input::find(path, Weight::ONE)?);
        }
        for weighted in &arguments.weighted_input {
            inputs.extend(Input::find_weighted(weighted.as_encoded_bytes())?);
        }
        for list in &arguments.input_files {
            inputs.extend(Input::find_listed(list)?);
        }
        Input::exclude_output(&mut inputs, &self.output);
        ensure!(!inputs.is_empty(), "no input files specified. See sampleprof merge --help");

        let auxiliary_files = [&self.names.remapping_file, &self.names.prof_sym_list];
        let files = (inputs.iter().map(|input| input.path.as_path()))
            .chain(arguments.input_files.iter().map(PathBuf::as_path))
            .chain(auxiliary_files.into_iter().flatten().map(Path::new));
        ensure!(
            files.filter(|&path| path == "-").count() <= 1,
            "standard input is specified twice, and can be read only once"
        );
        Ok(inputs)
    }

    fn build_merge_options(&self) -> Result<MergeOptions> {
        let mut read_options = self.write_args.to_read_options(&self.read_args);
        if self.names.drop_profile_symbol_list {
            read_options.symbol_cutoff = Some(0);
        }
        Ok(MergeOptions {
            read: read_options,
            checksum_conflict: self.inputs.checksum_conflict,
            failure_mode: self.inputs.failure_mode,
            remapping: filter_nonempty(&self.names.remapping_file)
                .map(Remapping::open)
                .transpose()?,
        })
    }
}

impl ContextArgs {
    fn convert_profile(
        &self,
        mut profile: Profile,
        read_args: &ProfileReadArgs,
        conflict: ChecksumConflict,
    ) -> anyhow::Result<Profile> {
        if profile.flags().contexts
            && (self.sample_merge_cold_context || self.sample_trim_cold_context)
        {
            let summary = profile.summary_at(&DEFAULT_SHARES, read_args.merges_contexts());
            let threshold = read_args.to_hotness().cold_threshold(&summary)?;
            if self.sample_merge_cold_context {
                let frames = self.sample_frame_depth_for_cold_context;
                profile = profile.merge_cold_contexts(threshold, frames, conflict)?;
            }
            if self.sample_trim_cold_context {
                profile = profile.trim_cold_contexts(threshold)?;
            }
        }
        let bases = if self.generate_merged_base_profiles {
            BaseProfiles::Merged
        } else {
            BaseProfiles::Unnested
        };
        Ok(match self.convert_sample_profile_layout {
            Some(Layout::Nest) => profile.nest(bases, conflict)?,
            Some(Layout::Flat) => profile.flatten(conflict)?,
            None => profile,
        })
    }
}

/// Treats an empty `value`, such as an unset shell variable, as absent, like LLVM.
fn filter_nonempty<T: AsRef<OsStr>>(value: &Option<T>) -> Option<&T> {
    value.as_ref().filter(|value| !value.as_ref().is_empty())
}

fn print_input_list(inputs: &[Input]) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    for input in inputs {
        write!(out, "{},", input.weight)?;
        out.write_all(input.path.as_os_str().as_encoded_bytes())?;
        writeln!(out)?;
    }
    out.flush()
}
