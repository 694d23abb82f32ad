//! Temporary working directories for tests.
//!
//! Every function panics on an I/O error.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, thread};

use tempfile::TempDir;

use crate::command::TestCommand;
use crate::workspace::workspace_root;

/// A temporary working directory. It is removed on drop, unless the test has failed.
#[derive(Debug)]
pub struct TestDirectory(TempDir);

impl TestDirectory {
    /// Creates an empty directory.
    pub fn new() -> Self {
        Self(TempDir::with_prefix("sampleprof-").expect("cannot create a temporary directory"))
    }

    /// Creates a directory that contains `files`, given as names and contents.
    pub fn with_files(files: &[(&str, &str)]) -> Self {
        let dir = Self::new();
        for (name, contents) in files {
            dir.write(name, contents);
        }
        dir
    }

    /// Creates a directory with a copy of each file in `source_directory`.
    pub fn with_copy_of(source_directory: &Path) -> Self {
        let dir = Self::new();
        for entry in fs::read_dir(source_directory).expect("cannot open source_directory") {
            dir.copy_file(&entry.expect("cannot list source_directory").path());
        }
        dir
    }

    /// Returns the absolute path of the file `name`.
    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Writes the file `name`, creating its parent directories.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().expect("the path has a parent"))
            .expect("cannot create directory");
        fs::write(path, contents).expect("cannot write file");
        self
    }

    /// Creates a writable copy of `source_path` in the directory, and returns its file name.
    pub fn copy_file<'a>(&self, source_path: &'a Path) -> &'a str {
        let name = source_path.file_name().and_then(OsStr::to_str).expect("the file name is UTF-8");
        self.write(name, fs::read(source_path).expect("cannot read source_path"));
        name
    }

    /// Reads the file `name`.
    #[track_caller]
    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// Reads the file `name` as text, with invalid UTF-8 replaced.
    #[track_caller]
    pub fn read_text(&self, name: &str) -> String {
        String::from_utf8_lossy(&self.read(name)).into_owned()
    }

    /// Builds a `sampleprof` command. `arguments` is split at whitespace.
    pub fn sampleprof(&self, arguments: &str) -> TestCommand {
        self.command(get_binary_path("sampleprof"), arguments)
    }

    /// Builds a `cargo run` command for the crate in this directory.
    pub fn cargo_run(&self) -> TestCommand {
        self.configure_cargo(self.command(env!("CARGO"), "run --quiet"))
    }

    /// Builds a command that runs `script` in Bash and stops at the first failure. The script can
    /// call programs by the names that the manual uses.
    pub fn shell(&self, script: &str) -> TestCommand {
        const PROGRAM_ALIASES: &str = r#"
            sampleprof() { "$SAMPLEPROF" "$@"; }
            specgen() { "$SPECGEN" "$@"; }
            clang() { clang-22 "$@"; }
            clang++() { clang++-22 "$@"; }
            python() { python3 "$@"; }
            pip() { python3 -m pip "$@"; }
        "#;
        self.configure_cargo(self.command("bash", "-eo pipefail -c"))
            .arg(format!("{PROGRAM_ALIASES}{script}"))
            .env("SAMPLEPROF", get_binary_path("sampleprof"))
            .env("SPECGEN", get_binary_path("specgen"))
    }

    /// Makes Cargo build offline, with the workspace's dependency versions and a target directory
    /// that all tests share.
    fn configure_cargo(&self, command: TestCommand) -> TestCommand {
        let root = workspace_root();
        if self.path("Cargo.toml").exists() && !self.path("Cargo.lock").exists() {
            self.copy_file(&root.join("Cargo.lock"));
        }
        command
            .env("CARGO_NET_OFFLINE", "true")
            .env("CARGO_TARGET_DIR", root.join("target/outside"))
            .env("CARGO_PROFILE_DEV_DEBUG", "false")
            .env("CARGO_TERM_COLOR", "never")
    }

    /// Builds a command that runs `program` in this directory. `arguments` is split at whitespace.
    pub fn command(&self, program: impl AsRef<OsStr>, arguments: &str) -> TestCommand {
        let mut command = Command::new(program);
        command.args(arguments.split_whitespace());
        command.current_dir(self.0.path());
        TestCommand::new(command)
    }
}

impl Default for TestDirectory {
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for TestDirectory {
    fn drop(&mut self) {
        if thread::panicking() {
            self.0.disable_cleanup(true);
            eprintln!("the test's files are kept in {}", self.0.path().display());
        }
    }
}

/// Returns the path of this crate's build of the program `name`.
fn get_binary_path(name: &str) -> OsString {
    env::var_os(format!("CARGO_BIN_EXE_{name}-under-test"))
        .expect("Cargo sets CARGO_BIN_EXE_* for integration tests")
}

/// Pipes `profile` through `merge` with `flags`, asserts success, and returns the output.
#[track_caller]
pub fn convert_profile(flags: &str, profile: impl Into<Vec<u8>>) -> Vec<u8> {
    let merge = format!("merge {flags} -");
    let dir = TestDirectory::new();
    dir.sampleprof(&merge).stdin(profile).assert_success().stdout
}

/// Converts `profile` to canonical text with `merge --text`.
#[track_caller]
pub fn convert_to_text(profile: impl Into<Vec<u8>>) -> String {
    String::from_utf8(convert_profile("--text", profile)).expect("function names are UTF-8")
}
