//! The subcommands, one per file.

mod check;
mod diff;
mod edit;
mod inspect;
mod manual;
mod matching;
mod merge;
mod overlap;
mod report;
mod show;
mod summary;
mod top;

use std::process::ExitCode;

use clap::Subcommand;

pub(super) use self::diff::ERROR_EXIT_CODE as DIFF_ERROR_EXIT_CODE;

#[derive(Subcommand)]
pub(super) enum Command {
    Merge(Box<merge::MergeCommand>),
    Show(show::ShowCommand),
    Overlap(overlap::OverlapCommand),
    Summary(summary::SummaryCommand),
    Top(top::TopCommand),
    Diff(diff::DiffCommand),
    Edit(Box<edit::EditCommand>),
    Report(report::ReportCommand),
    Inspect(inspect::InspectCommand),
    Check(check::CheckCommand),
    Match(matching::MatchCommand),
    Completions(manual::CompletionsCommand),
    Manpage(manual::ManpageCommand),
}

impl Command {
    /// Runs the subcommand. `create_program` returns the description of the whole command line.
    pub fn run(self, create_program: fn() -> clap::Command) -> anyhow::Result<ExitCode> {
        match self {
            Self::Merge(command) => command.run(),
            Self::Show(command) => command.run(),
            Self::Overlap(command) => command.run(),
            Self::Summary(command) => command.run(),
            Self::Top(command) => command.run(),
            Self::Diff(command) => command.run(),
            Self::Edit(command) => command.run(),
            Self::Report(command) => command.run(),
            Self::Inspect(command) => command.run(),
            Self::Check(command) => command.run(),
            Self::Match(command) => command.run(),
            Self::Completions(command) => command.run(create_program()),
            Self::Manpage(command) => command.run(create_program()),
        }
    }
}
