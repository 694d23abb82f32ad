//! `sampleprof completions` and `sampleprof manpage`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use clap::{Args, Command};
use clap_complete::{Generator, Shell};
use clap_mangen::Man;

use crate::io::replace_file;

/// Print a shell completion script.
#[derive(Args)]
#[command(after_help = "Example:\n  source <(sampleprof completions bash)")]
pub(in crate::cli) struct CompletionsCommand {
    /// Shell to generate the script for.
    shell: Shell,
}

/// Print the manual page, or write one for each command.
#[derive(Args)]
#[command(after_help = "Example:\n  sampleprof manpage --dir ~/.local/share/man/man1")]
pub(in crate::cli) struct ManpageCommand {
    /// Write `sampleprof.1` and a page for each command, such as `sampleprof-merge.1`, to DIR.
    #[arg(long, value_name = "DIR")]
    dir: Option<PathBuf>,
}

impl CompletionsCommand {
    pub fn run(self, program: Command) -> anyhow::Result<ExitCode> {
        let program = build_program(program);
        replace_file("-", |out| Ok(self.shell.try_generate(&program, out)?))?;
        Ok(ExitCode::SUCCESS)
    }
}

impl ManpageCommand {
    pub fn run(self, program: Command) -> anyhow::Result<ExitCode> {
        let program = build_program(program.disable_help_subcommand(true));
        let write_page = |page: Man, path: &Path| replace_file(path, |out| Ok(page.render(out)?));
        let Some(dir) = self.dir else {
            write_page(Man::new(program), Path::new("-"))?;
            return Ok(ExitCode::SUCCESS);
        };
        std::fs::create_dir_all(&dir).with_context(|| dir.display().to_string())?;
        for command in program.get_subcommands().chain([&program]) {
            let page = Man::new(command.clone());
            let path = dir.join(page.get_filename());
            write_page(page, &path)?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// Propagates the global flags and the program name to every subcommand.
fn build_program(mut program: Command) -> Command {
    program.set_bin_name("sampleprof");
    program.build();
    program
}
