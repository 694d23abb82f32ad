//! The arguments and the thread of the commands that run the interpreter.

use std::thread::{self, ScopedJoinHandle};
use std::{io, panic};

use anyhow::Context;
use clap::Args;
use sampleprof_codegen::interpret::{Error, Interpreter, Limits, MAX_JSON_DEPTH};
use sampleprof_spec::ir::Spec;
use sampleprof_spec::limits;
use sampleprof_spec::plan::Step;

/// Enough stack for one record, window, condition or JSON value, even without optimization.
const LEVEL_BYTES: usize = 4 << 10;

#[derive(Args)]
pub struct Settings {
    /// Use this kind of file, regardless of the input.
    #[arg(long = "as", value_name = "KIND")]
    kind: Option<String>,
    /// Enable an option of the spec.
    #[arg(long, value_name = "NAME")]
    option: Vec<String>,
}

impl Settings {
    pub fn create_interpreter<'a>(&self, spec: &'a Spec) -> Result<Interpreter<'a>, Error> {
        let mut interpreter = Interpreter::new(spec);
        self.kind.iter().try_for_each(|kind| interpreter.set_file(kind))?;
        self.option.iter().try_for_each(|option| interpreter.set_option(option))?;
        Ok(interpreter)
    }
}

/// Parses a decimal or `0x` hexadecimal number.
pub fn parse_version(text: &str) -> Result<u64, std::num::ParseIntError> {
    text.strip_prefix("0x").map_or_else(|| text.parse(), |hex| u64::from_str_radix(hex, 16))
}

/// An upper bound on the stack that one record uses, including its nested windows and conditions.
pub fn get_stack_bytes_per_record(spec: &Spec) -> usize {
    let step_counts = spec.forms.iter().map(|form| Step::walk_preorder(&form.plan).count());
    (step_counts.max().unwrap_or(0).min(limits::MAX_DEPTH) + 2) * LEVEL_BYTES
}

/// An upper bound on the stack that reading a file uses with the default limits.
pub fn get_stack_bytes(spec: &Spec) -> usize {
    // The depth limit counts only recursive records. Each other form can be on the stack at most
    // once.
    (Limits::default().depth as usize + spec.forms.len()) * get_stack_bytes_per_record(spec)
}

/// Runs `task` on a thread with a stack of `stack_bytes`. Fails if no thread can be started.
pub fn run_on_thread<T: Send>(
    stack_bytes: usize,
    task: impl FnOnce() -> T + Send,
) -> io::Result<T> {
    let builder = thread::Builder::new().stack_size(stack_bytes);
    let joined =
        thread::scope(|scope| builder.spawn_scoped(scope, task).map(ScopedJoinHandle::join))?;
    Ok(joined.unwrap_or_else(|panic| panic::resume_unwind(panic)))
}

/// Runs `task` with enough stack to convert between the files of `spec` and JSON.
pub fn run_with_json_stack<T: Send>(
    spec: &Spec,
    task: impl FnOnce() -> anyhow::Result<T> + Send,
) -> anyhow::Result<T> {
    let stack_bytes = get_stack_bytes(spec) + MAX_JSON_DEPTH * LEVEL_BYTES;
    run_on_thread(stack_bytes, task)
        .with_context(|| format!("cannot start a thread with a stack of {stack_bytes} bytes"))?
}
