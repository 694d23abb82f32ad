//! The time and peak memory of a command.
//!
//! On Linux, the reported peak memory of a child process starts at the peak of its parent. The
//! benchmark process is large, because it loads whole outputs to compare them. It therefore runs a
//! new, small instance of itself, which starts and measures the command.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, io};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use wait4::Wait4;

/// A command to measure.
#[derive(clap::Args)]
pub struct MeasuredCommand {
    /// The file that receives its standard output.
    #[arg(long)]
    pub stdout: PathBuf,
    /// The expected exit status.
    #[arg(long)]
    pub status: i32,
    /// The program and its arguments.
    #[arg(last = true, required = true)]
    pub command: Vec<OsString>,
}

/// The resources that one run of a command used.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct ResourceUsage {
    pub wall: Duration,
    pub cpu: Duration,
    pub peak_bytes: u64,
}

impl MeasuredCommand {
    /// Returns the resource usage of the fastest of `runs` runs. Very short commands get more runs,
    /// and long commands fewer. `output` is the file that the command writes.
    pub fn measure_fastest_run(&self, runs: u32, output: &Path) -> Result<ResourceUsage> {
        const MIN_TIME_PER_RUN: Duration = Duration::from_millis(100);
        const MAX_TIME_PER_RUN: Duration = Duration::from_secs(2);
        let start = Instant::now();
        let mut best = self.run_in_fresh_process()?;
        for run_count in 1.. {
            let elapsed = start.elapsed();
            if elapsed > MAX_TIME_PER_RUN * runs
                || run_count >= runs && elapsed > MIN_TIME_PER_RUN * runs
            {
                break;
            }
            // If the output existed, the next run would replace it, and its time would include
            // syncing the new file and freeing the old file.
            fs::remove_file(output)?;
            best = std::cmp::min_by_key(best, self.run_in_fresh_process()?, |usage| usage.wall);
        }
        Ok(best)
    }

    fn run_in_fresh_process(&self) -> Result<ResourceUsage> {
        let mut launcher = Command::new(env::current_exe()?);
        launcher.args(["measure", "--stdout"]).arg(&self.stdout);
        launcher.args(["--status", &self.status.to_string(), "--"]);
        let stdout = capture_stdout(launcher.args(&self.command))?;
        Ok(serde_json::from_slice(&stdout)?)
    }

    /// Runs the command as a child of this process, and prints its [`ResourceUsage`].
    pub fn run_and_print_usage(&self) -> Result<()> {
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]);
        command.stdout(File::create(&self.stdout)?);
        let start = Instant::now();
        let result = command.spawn()?.wait4()?;
        let usage = ResourceUsage {
            wall: start.elapsed(),
            cpu: result.rusage.utime + result.rusage.stime,
            peak_bytes: result.rusage.maxrss,
        };
        ensure!(result.status.code() == Some(self.status), result.status);
        Ok(serde_json::to_writer(io::stdout(), &usage)?)
    }
}

/// Returns the standard output of `command`. On failure, the error is its standard error.
pub fn capture_stdout(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.stdin(Stdio::null()).output();
    let output =
        output.with_context(|| format!("cannot run {}", command.get_program().display()))?;
    let stderr = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{}", stderr.trim());
    Ok(output.stdout)
}
