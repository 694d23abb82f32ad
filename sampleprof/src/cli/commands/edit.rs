//! `sampleprof edit`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;
use clap::{Args, value_parser};

use crate::cli::profile_input::ProfileReadArgs;
use crate::cli::profile_output::ProfileWriteArgs;
use crate::cli::progress::Progress;
use crate::cli::{messages, report_output};
use crate::display::escape::EscapeSyntax;
use crate::display::escaping_writer::EscapingWriter;
use crate::edit::{self, EditOptions, Edited, ElementCounts};
use crate::io::read_file;
use crate::load::ProfileFile;
use crate::merge::ChecksumConflict;
use crate::storage::Weight;
use crate::transform::Pattern;

const EXAMPLES: &str = "\
Edits are applied in the order listed above. The output keeps the encoding of the input, plus any \
output format flags. Selecting a format starts from the defaults of that format instead.

Examples:
  sampleprof edit app.afdo --keep-hottest=70000 -o small.afdo
  sampleprof edit app.afdo --remove='^_ZN7testing' --max-call-targets=2 -o app.afdo
  sampleprof edit app.afdo --normalize=1000000000 --drop-zeros --json -o even.afdo";

/// Remove, limit or scale parts of a profile, and report what was removed.
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(in crate::cli) struct EditCommand {
    /// Input profile; `-` is standard input.
    input: PathBuf,
    /// Output file. It is replaced only when complete, so it may be the input.
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Print the report as JSON.
    #[arg(long)]
    json: bool,
    /// Symbol names for matching patterns against MD5 names: one per line, or the output of nm.
    #[arg(long, value_name = "FILE")]
    symbols: Option<PathBuf>,
    /// Policy for merged records whose probe checksums differ.
    #[arg(long, value_enum, value_name = "RULE", default_value_t)]
    checksum_conflict: ChecksumConflict,
    #[command(flatten)]
    edits: EditArgs,
    #[command(flatten)]
    write_args: ProfileWriteArgs,
    #[command(flatten)]
    read_args: ProfileReadArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Edits")]
struct EditArgs {
    /// Remove groups of N or more functions with identical bodies, as code folding produces
    /// [default: 100].
    #[arg(long, value_name = "N", num_args = 0..=1, require_equals = true,
        default_missing_value = "100", value_parser = value_parser!(u32).range(2..))]
    remove_identical: Option<u32>,
    /// Remove matching functions, inlinees and call targets. May be repeated.
    #[arg(long, value_name = "REGEX", value_parser = parse_pattern)]
    remove: Vec<Pattern>,
    /// Move inlinees deeper than N to the top level, and truncate contexts to N callers.
    #[arg(long, value_name = "N")]
    max_inline_depth: Option<usize>,
    /// Keep the N hottest inlinees of each call site.
    #[arg(long, value_name = "N")]
    max_inlinees_per_site: Option<usize>,
    /// Keep the N hottest targets of each call site.
    #[arg(long, value_name = "N")]
    max_call_targets: Option<usize>,
    /// Remove all call targets and vtable counts.
    #[arg(long, conflicts_with = "max_call_targets")]
    remove_call_targets: bool,
    /// Keep at most the N hottest top-level functions. Tied functions are kept or removed together.
    #[arg(long, value_name = "N")]
    keep_hottest: Option<usize>,
    /// Multiply every count by WEIGHT, such as 3, 0.25 or 1/3.
    #[arg(long, value_name = "WEIGHT")]
    scale: Option<Weight>,
    /// Scale the profile to a total of exactly SAMPLES.
    #[arg(long, alias = "normalise", value_name = "SAMPLES", conflicts_with = "scale",
        value_parser = value_parser!(u64).range(1..))]
    normalize: Option<u64>,
    /// Remove lines, targets, inlinees and functions whose counts are 0.
    #[arg(long)]
    drop_zeros: bool,
}

fn parse_pattern(text: &str) -> anyhow::Result<Pattern> {
    // An unset shell variable expands to an empty pattern.
    ensure!(!text.is_empty(), "an empty pattern would remove everything");
    Ok(text.parse()?)
}

impl EditArgs {
    fn into_ordered_list(self) -> Vec<edit::Edit> {
        use edit::Edit::*;
        let remove_identical =
            (self.remove_identical).map(|min_copies| RemoveIdentical(min_copies as usize));
        let max_call_targets = (self.max_call_targets).or(self.remove_call_targets.then_some(0));
        let other_edits = [
            self.max_inline_depth.map(MaxInlineDepth),
            self.max_inlinees_per_site.map(MaxInlineesPerSite),
            max_call_targets.map(MaxCallTargets),
            self.keep_hottest.map(KeepHottest),
            self.scale.map(Scale),
            self.normalize.map(Normalize),
            self.drop_zeros.then_some(DropZeros),
        ];
        (remove_identical.into_iter())
            .chain(self.remove.into_iter().map(Remove))
            .chain(other_edits.into_iter().flatten())
            .collect()
    }
}

impl EditCommand {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let progress = Progress::start("reading");
        let file =
            ProfileFile::open_with(&self.input, &self.write_args.to_read_options(&self.read_args))?;
        let profile = file.read()?;
        let encoding = file.write_options(&profile)?;
        let symbols = self.symbols.as_deref().map(read_file).transpose()?;
        let options = EditOptions {
            symbols: symbols.unwrap_or_default(),
            checksum_conflict: self.checksum_conflict,
        };
        progress.start_stage("editing");
        let edited = edit::edit(&profile, &self.edits.into_ordered_list(), &options)?;
        drop(progress);

        messages::print_warnings(edited.profile.warnings());
        let profile = edited.profile.clone();
        (self.write_args).save_with_encoding(
            Some(&encoding),
            profile,
            &self.output,
            &self.read_args,
        )?;
        let output = &mut report_output::open_report_stream(Some(&self.output));
        report_output::warn_if_report_failed(print_report(&edited, self.json, output));
        Ok(ExitCode::SUCCESS)
    }
}

fn print_report(edited: &Edited, is_json: bool, output: &mut dyn Write) -> io::Result<()> {
    if is_json {
        return report_output::write_json(edited, EscapingWriter::new(output, EscapeSyntax::Json));
    }
    for step in &edited.steps {
        write!(output, "{}: removed {}", step.edit, step.removed)?;
        if step.added != ElementCounts::default() {
            write!(output, "; added {}", step.added)?;
        }
        writeln!(output)?;
        for function in &step.hottest_removed {
            writeln!(output, "    {}", function.to_string().escape_debug())?;
        }
        if (1..step.removed.functions).contains(&(step.hottest_removed.len() as u64)) {
            writeln!(output, "    ...")?;
        }
    }
    writeln!(output, "Left: {}", edited.after)
}
