//! `specgen`: checks, formats and compares specs, generates code from them, and decodes, encodes
//! and generates files.

mod check;
mod decode;
mod diff;
mod dump;
mod emit;
mod encode;
mod errors;
mod files;
mod fmt;
mod roundtrip;
mod sample;
mod settings;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use sampleprof_spec::shipped;

use errors::report_error;

/// Compile and inspect .spec files, which describe binary formats.
#[derive(Parser)]
#[command(name = "specgen", version, after_help = format_after_help())]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Check(check::Check),
    Fmt(fmt::Fmt),
    Diff(diff::Diff),
    Dump(dump::Dump),
    Emit(emit::Emit),
    Decode(decode::Decode),
    Encode(encode::Encode),
    Roundtrip(roundtrip::Roundtrip),
    Sample(sample::Sample),
}

fn format_after_help() -> String {
    format!(
        "A SPEC is the path of a file, or the name of a shipped spec: {}.",
        shipped::NAMES.join(", ")
    )
}

fn main() -> ExitCode {
    // As in diff(1), a comparison exits with 1 for a difference and with 2 for an error.
    let is_comparison =
        std::env::args_os().nth(1).is_some_and(|name| name == "diff" || name == "roundtrip");
    let error_code = ExitCode::from(if is_comparison { 2 } else { 1 });
    let command = match Arguments::try_parse() {
        Ok(arguments) => arguments.command,
        Err(usage) => {
            let _ = usage.print();
            return if usage.use_stderr() { error_code } else { ExitCode::SUCCESS };
        }
    };
    let result = match command {
        Command::Check(check) => Ok(check.run()),
        Command::Fmt(fmt) => Ok(fmt.run()),
        Command::Diff(diff) => diff.run(),
        Command::Dump(dump) => dump.run().map(|()| ExitCode::SUCCESS),
        Command::Emit(emit) => emit.run().map(|()| ExitCode::SUCCESS),
        Command::Decode(decode) => decode.run().map(|()| ExitCode::SUCCESS),
        Command::Encode(encode) => encode.run().map(|()| ExitCode::SUCCESS),
        Command::Roundtrip(roundtrip) => roundtrip.run(),
        Command::Sample(sample) => sample.run().map(|()| ExitCode::SUCCESS),
    };
    result.unwrap_or_else(|error| {
        report_error(&error);
        error_code
    })
}
