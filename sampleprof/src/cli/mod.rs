//! The command line: a thin layer over the library, with a file for each command.
//!
//! Commands share groups of flags: `profile_input` to read a profile, `profile_output` to write
//! one, and `report_output` to write a report.

mod commands;
mod flag_syntax;
mod hints;
mod instrumentation;
mod limits;
mod messages;
mod profile_input;
mod profile_output;
mod progress;
mod report_output;
mod response_files;
mod terminal;
mod threads;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};

use self::commands::{Command, DIFF_ERROR_EXIT_CODE};
use self::report_output::is_closed_pipe;

const AFTER_HELP: &str = "\
Flags follow the syntax of llvm-profdata: one dash or two, `=0` to disable a flag, and `@FILE` to
read arguments from a file. Run `sampleprof COMMAND --help` for a command's flags and examples.";

/// Merge, convert and inspect sample profiles.
#[derive(Parser)]
#[command(name = "sampleprof", version, propagate_version = true, args_override_self = true)]
#[command(next_help_heading = "General", after_help = AFTER_HELP)]
struct Arguments {
    #[command(subcommand)]
    command: Command,

    /// Number of worker threads; 0 uses one per CPU core.
    #[arg(short = 'j', long, global = true, value_name = "N", default_value_t = 0)]
    num_threads: usize,
    /// Ignored: the profile kind is detected from the file content.
    #[arg(long, global = true)]
    sample: bool,
}

/// Parses the arguments of the process, and runs the subcommand.
pub fn main() -> ExitCode {
    let mut error_exit_code = ExitCode::FAILURE;
    let run_in_pool = |(arguments, max_depth): (Arguments, _)| {
        threads::run_in_pool(arguments.num_threads, max_depth, || {
            arguments.command.run(Arguments::command)
        })
    };
    match parse_arguments(&mut error_exit_code).and_then(run_in_pool) {
        Ok(exit_code) => exit_code,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => match error.downcast::<clap::Error>() {
            Ok(clap_error) => {
                let _ = clap_error.print();
                if clap_error.use_stderr() { error_exit_code } else { ExitCode::SUCCESS }
            }
            Err(error) => {
                messages::print_error(hints::format_error(&error));
                error_exit_code
            }
        },
    }
}

/// Returns the parsed arguments and the value of `--limit-depth`. Sets `error_exit_code` if the
/// subcommand has its own exit status for errors.
fn parse_arguments(error_exit_code: &mut ExitCode) -> anyhow::Result<(Arguments, u32)> {
    let mut program = Arguments::command();
    program.build();
    let arguments = response_files::expand_response_files(std::env::args_os())?;
    let command = arguments.iter().find_map(|argument| program.find_subcommand(argument));
    if command.is_some_and(|command| command.get_name() == "diff") {
        *error_exit_code = DIFF_ERROR_EXIT_CODE.into();
    }
    let arguments = flag_syntax::normalize_arguments(&program, arguments)?;
    let matches = program.try_get_matches_from(arguments)?;
    let max_depth = (matches.subcommand())
        .and_then(|(_, flags)| flags.try_get_one::<u32>("limit_depth").ok()?.copied());
    Ok((Arguments::from_arg_matches(&matches)?, max_depth.unwrap_or(0)))
}
