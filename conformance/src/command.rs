//! Runs a command and asserts on its exit code and output.
//!
//! A failed assertion reports the command line and its standard error.

use std::ffi::OsStr;
use std::io::Write;
use std::process::{Command, Stdio};
use std::{fmt, mem, thread};

/// A builder for a command whose output is captured.
#[derive(Debug)]
#[must_use = "call `run`, `assert_success` or `assert_failure`"]
pub struct TestCommand {
    command: Command,
    stdin: Vec<u8>,
}

impl TestCommand {
    pub(crate) fn new(command: Command) -> Self {
        Self { command, stdin: Vec::new() }
    }

    /// Adds one argument, which may contain spaces.
    pub fn arg(self, argument: impl AsRef<OsStr>) -> Self {
        self.args([argument])
    }

    /// Adds arguments.
    pub fn args(mut self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        self.command.args(arguments);
        self
    }

    /// Sets an environment variable.
    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Sets the bytes that are piped to standard input.
    pub fn stdin(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.stdin = bytes.into();
        self
    }

    /// Limits the command to 256 MiB of data and 10 seconds of CPU time.
    pub fn with_resource_limits(mut self) -> Self {
        let limited_command = mem::replace(&mut self.command, Command::new("sh"));
        let variables = limited_command.get_envs().filter_map(|(name, value)| Some((name, value?)));
        (self.command)
            .args(["-c", "ulimit -d 262144 && ulimit -t 10 && exec \"$0\" \"$@\""])
            .arg(limited_command.get_program())
            .args(limited_command.get_args())
            .envs(variables)
            .current_dir(limited_command.get_current_dir().expect("the working directory is set"));
        self
    }

    /// Runs the command without checking its exit code. Panics if it cannot be spawned.
    #[track_caller]
    pub fn run(mut self) -> CommandOutput {
        let command_line = format!("{:?}", self.command);
        let mut child = (self.command)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap_or_else(|error| panic!("{command_line}: {error}"));
        let mut stdin_pipe = child.stdin.take().expect("stdin is piped");
        let output = thread::scope(|scope| {
            // The command may exit without reading its input, so a write error is ignored.
            scope.spawn(move || stdin_pipe.write_all(&self.stdin));
            child.wait_with_output().expect("cannot wait for the child process")
        });
        CommandOutput {
            command_line,
            exit_code: output.status.code(),
            stdout: output.stdout,
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    /// Runs the command and asserts that it exits with `expected_code`.
    #[track_caller]
    pub fn assert_exit_code(self, expected_code: i32) -> CommandOutput {
        let output = self.run();
        assert!(
            output.exit_code == Some(expected_code),
            "expected exit code {expected_code} from {output}"
        );
        output
    }

    /// Runs the command and asserts exit code 0.
    #[track_caller]
    pub fn assert_success(self) -> CommandOutput {
        self.assert_exit_code(0)
    }

    /// Runs the command and asserts exit code 1, which excludes a panic or a signal.
    #[track_caller]
    pub fn assert_failure(self) -> CommandOutput {
        self.assert_exit_code(1)
    }
}

/// The exit code and captured output of a command.
#[derive(Debug)]
pub struct CommandOutput {
    command_line: String,
    /// The exit code, or `None` if a signal terminated the process.
    pub exit_code: Option<i32>,
    /// The standard output.
    pub stdout: Vec<u8>,
    /// The standard error.
    pub stderr: String,
}

impl CommandOutput {
    /// Returns the standard output as text, with invalid UTF-8 replaced.
    pub fn stdout_text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).into_owned()
    }

    /// Parses the standard output. Panics if it is not valid JSON.
    #[track_caller]
    pub fn stdout_json(&self) -> serde_json::Value {
        serde_json::from_slice(&self.stdout).expect("stdout is not valid JSON")
    }

    /// Asserts that the standard output contains `expected_text`.
    #[track_caller]
    pub fn assert_stdout_contains(self, expected_text: &str) -> Self {
        let text = self.stdout_text();
        assert!(
            text.contains(expected_text),
            "expected {expected_text:?} on stdout from {self}\nstdout: {text}"
        );
        self
    }

    /// Asserts that the standard error contains `expected_text`.
    #[track_caller]
    pub fn assert_stderr_contains(self, expected_text: &str) -> Self {
        assert!(
            self.stderr.contains(expected_text),
            "expected {expected_text:?} on stderr from {self}"
        );
        self
    }

    /// Asserts that the standard error is empty.
    #[track_caller]
    pub fn assert_stderr_empty(self) -> Self {
        assert!(self.stderr.is_empty(), "expected no stderr from {self}");
        self
    }
}

impl fmt::Display for CommandOutput {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\nexit code: {:?}\nstderr: {}", self.command_line, self.exit_code, self.stderr)
    }
}
