//! Runs `sampleprof` and `llvm-profdata` on the same inputs, compares their outputs, and prints the
//! ratios of their times and peak memory.

mod cases;
mod check;
mod inputs;
mod library;
mod lower_bound;
mod measure;
mod names;
mod report;
mod synthetic;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use clap::Parser;
use sampleprof_conformance::{prerequisites, workspace_root};
use serde_json::Value;

use cases::BenchmarkCase;
use check::CheckContext;
use inputs::{Input, InputCache};
use lower_bound::LowerBound;
use measure::MeasuredCommand;
use report::{Measurements, Table};

/// Measures sampleprof against llvm-profdata. Exits with 1 if a case fails or its output is wrong.
#[derive(Parser)]
#[command(args_conflicts_with_subcommands = true)]
struct Options {
    /// Cases or sets to run, by name; a final `*` matches any suffix [default: all]
    cases: Vec<String>,
    /// List the cases without running them
    #[arg(long)]
    list: bool,
    /// Generate the inputs without running the cases
    #[arg(long)]
    prepare: bool,
    /// Directory that caches generated inputs
    #[arg(long, default_value_os_t = workspace_root().join("target/bench"))]
    dir: PathBuf,
    /// Seed of the synthetic program
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Factor for the size of every generated input
    #[arg(long, default_value_t = 1.0)]
    scale: f64,
    /// Number of runs, of which the fastest is reported; slow commands get fewer
    #[arg(long, default_value_t = 5)]
    runs: u32,
    /// Executable to measure [default: a release build of this workspace]
    #[arg(long, value_name = "PATH")]
    sampleprof: Option<PathBuf>,
    /// Baseline executable
    #[arg(long, value_name = "PATH", default_value = prerequisites::LLVM_PROFDATA)]
    llvm: PathBuf,
    /// Print the table as Markdown
    #[arg(long)]
    markdown: bool,
    /// Write a bar chart of the speedups, as SVG
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    #[command(subcommand)]
    child: Option<ChildCommand>,
}

/// The commands for which the benchmark runs itself as a child process.
#[derive(clap::Subcommand)]
enum ChildCommand {
    #[command(hide = true)]
    Measure(MeasuredCommand),
    #[command(hide = true, subcommand)]
    Library(library::LibraryCommand),
}

fn main() -> ExitCode {
    run_command(&Options::parse()).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

fn run_command(options: &Options) -> Result<ExitCode> {
    match &options.child {
        Some(ChildCommand::Measure(command)) => command.run_and_print_usage()?,
        Some(ChildCommand::Library(command)) => command.run()?,
        None if options.list => list_cases(&select_cases(&options.cases)?),
        None => return run_cases(options),
    }
    Ok(ExitCode::SUCCESS)
}

fn select_cases(patterns: &[String]) -> Result<Vec<BenchmarkCase>> {
    let matches = |pattern: &String, case: &BenchmarkCase| match pattern.strip_suffix('*') {
        Some(prefix) => case.name.starts_with(prefix),
        None => [case.name, case.set].contains(&pattern.as_str()),
    };
    let mut cases = cases::list_all();
    for pattern in patterns {
        let is_known = cases.iter().any(|case| matches(pattern, case));
        ensure!(is_known, "no case or set is named {pattern}; --list prints the names");
    }
    cases.retain(|case| patterns.is_empty() || patterns.iter().any(|name| matches(name, case)));
    Ok(cases)
}

fn list_cases(cases: &[BenchmarkCase]) {
    for case in cases {
        println!("{:8} {:20} {}", case.set, case.name, case.arguments);
    }
}

fn run_cases(options: &Options) -> Result<ExitCode> {
    let cases = select_cases(&options.cases)?;
    let cache = InputCache {
        directory: options.dir.join(format!("seed-{}", options.seed)),
        seed: options.seed,
        scale: options.scale,
        llvm: options.llvm.clone(),
    };
    fs::create_dir_all(&cache.directory)?;
    if options.prepare {
        for case in cases {
            cache.prepare_files(case.input)?;
        }
        return Ok(ExitCode::SUCCESS);
    }
    let runner = BenchmarkRunner {
        cache,
        sampleprof: options.sampleprof.clone().map_or_else(build_release, Ok)?,
        runs: options.runs,
    };

    let table = Table { markdown: options.markdown };
    table.print_header();
    let mut results = Vec::new();
    let mut status = ExitCode::SUCCESS;
    for case in cases {
        match runner.measure_case(&case) {
            Ok(measurements) => {
                table.print_case(&case, &measurements);
                results.push((case, measurements));
            }
            Err(error) => {
                table.print_failure(&case, &error);
                status = ExitCode::FAILURE;
            }
        }
    }
    if let Some(path) = &options.chart {
        fs::write(path, report::render_chart(&results))?;
    }
    Ok(status)
}

/// Builds `sampleprof` in release mode and returns the path of the executable.
fn build_release() -> Result<PathBuf> {
    eprintln!("building sampleprof");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--release", "--package=sampleprof"]);
    cargo.arg("--message-format=json-render-diagnostics");
    let messages = measure::capture_stdout(cargo.current_dir(workspace_root()))?;
    serde_json::Deserializer::from_slice(&messages)
        .into_iter::<Value>()
        .find_map(|message| message.ok()?["executable"].as_str().map(PathBuf::from))
        .context("cargo reported no executable")
}

struct BenchmarkRunner {
    cache: InputCache,
    sampleprof: PathBuf,
    runs: u32,
}

impl BenchmarkRunner {
    fn measure_case(&self, case: &BenchmarkCase) -> Result<Measurements> {
        let inputs = self.cache.prepare_files(case.input)?;
        let first_input = inputs.first().context("the case has no input files")?;
        let outputs = tempfile::tempdir_in(&self.cache.directory)?;
        let context = CheckContext {
            actual_path: &outputs.path().join("sampleprof"),
            expected_path: &outputs.path().join("llvm"),
            llvm: &self.cache.llvm,
            size_limit: fs::metadata(first_input)?.len() * 9 / 10,
        };
        let measure_command = |program: &Path, template: &str, output: &Path, status| {
            let mut command = vec![OsString::from(program)];
            let mut stdout = output.to_owned();
            for argument in template.split(' ') {
                match argument {
                    "IN" => command.extend(inputs.iter().map(OsString::from)),
                    "FIRST" => command.push(first_input.clone().into()),
                    "FUNCTION" => command.push(self.get_common_function(case.input)?.into()),
                    "LIMIT" => command.push(context.size_limit.to_string().into()),
                    "SYMBOLS" => command.push(self.cache.prepare_symbol_list()?.into()),
                    "WEIGHTED" => command.push(format!("3,{}", first_input.display()).into()),
                    "RENAMES" => {
                        let renames = outputs.path().join("renames");
                        fs::write(&renames, self.get_common_function(case.input)? + " renamed\n")?;
                        command.push(renames.into());
                    }
                    "OUT" => {
                        command.push(output.into());
                        stdout.set_extension("stdout");
                    }
                    _ => command.push(argument.into()),
                }
            }
            let measured = MeasuredCommand { stdout, status, command };
            measured.measure_fastest_run(self.runs, output)
        };

        let status = case.check.get_expected_status();
        let program = if case.arguments.starts_with("library ") {
            &env::current_exe()?
        } else {
            &self.sampleprof
        };
        let sampleprof = measure_command(program, case.arguments, context.actual_path, status)?;
        let llvm_arguments = case.llvm_arguments.replacen(' ', " --sample ", 1);
        let llvm = measure_command(context.llvm, &llvm_arguments, context.expected_path, 0)
            .context("LLVM failed")?;
        case.check.verify_output(&context).context("wrong output")?;
        let lower_bound = LowerBound::measure_files(&inputs, context.actual_path)?;
        Ok(Measurements { sampleprof, llvm, lower_bound })
    }

    fn get_common_function(&self, input: Input) -> Result<String> {
        match input {
            Input::Generated(input) => {
                Ok(self.cache.generate_program(input, 0).get_common_function().to_owned())
            }
            Input::Corpus(_) => bail!("only generated inputs have a FUNCTION"),
        }
    }
}
