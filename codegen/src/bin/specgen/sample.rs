//! `specgen sample`.

use std::path::PathBuf;

use clap::Args;
use sampleprof_codegen::interpret::format_json;
use sampleprof_codegen::sample::Sampler;

use crate::errors::print_to_stderr;
use crate::files::{load_spec, write_if_changed, write_to_stdout};
use crate::settings::run_with_json_stack;

/// Write valid files, each with its JSON, that cover every version, flag and branch of a spec.
#[derive(Args)]
pub struct Sample {
    /// The spec.
    spec: PathBuf,
    /// The seed of the random numbers. The same spec and seed give the same files.
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The number of files.
    #[arg(long, value_name = "K", default_value_t = 100)]
    count: usize,
    /// The output directory. The files are 0000.bin, 0000.json, 0001.bin and so on.
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
}

impl Sample {
    pub fn run(&self) -> anyhow::Result<()> {
        let spec = load_spec(&self.spec)?;
        let (goal_count, uncovered) = run_with_json_stack(&spec, || {
            let mut sampler = Sampler::new(&spec, self.seed);
            for index in 0..self.count {
                let sample = sampler.generate_sample()?;
                let path = self.output.join(format!("{index:04}"));
                write_if_changed(&path.with_extension("bin"), &sample.bytes)?;
                write_if_changed(&path.with_extension("json"), format_json(&sample.json))?;
            }
            Ok((sampler.goal_count(), sampler.list_uncovered()))
        })?;
        let covered_count = goal_count - uncovered.len();
        let summary =
            format!("samples: {}; goals covered: {covered_count} of {goal_count}\n", self.count);
        write_to_stdout(summary.as_bytes())?;
        for goal in &uncovered {
            print_to_stderr(&format!("warning: not covered: {goal}"));
        }
        if uncovered.iter().any(|goal| goal.failure.is_none()) {
            print_to_stderr("help: pass a larger --count");
        }
        Ok(())
    }
}
